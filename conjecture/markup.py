"""Markdown for notebooks. Text that came from a user is escaped, so it is never markup."""

import re
from collections.abc import Iterable, Sequence

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def escape_text(text: str) -> str:
    """Return `text` on one line, with each ASCII punctuation mark as a character reference."""
    return _PUNCTUATION.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def format_code(text: str) -> str:
    """Return `text` in a monospace element, which MathJax skips."""
    return f"<code>{escape_text(text)}</code>"


def format_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table. The cells are Markdown, and must not contain a bare `|`."""
    lines = [headings, [":--"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
