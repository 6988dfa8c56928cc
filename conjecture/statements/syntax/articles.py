"""The parts of a Mizar article that state nothing: its environment, proofs and justifications.

They are replaced by spaces, so that the rest keeps its lines and columns, and they are counted.
"""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field

from conjecture.statements.core.source import Source

_MAX_LISTED_LINES = 5
_MAX_ITEM_GAP = 500  # characters that are searched for the end of the previous item
_ENVIRONMENT = re.compile(r"\s*environ\b.*?(?=\bbegin\b)", re.S)
_BLOCK_KEYWORD = re.compile(
    r"(?<![\w'-])(?:@?proof|now|hereby|suppose|case|scheme|end(?=\s*(?:;|\Z)))(?![\w'-])"
)
_SCHEME_ASSUMPTIONS_END = re.compile(r"(?<![\w'-])proof\b|;")
_ITEM_START = re.compile(r"(?:\A|;|\bbegin|\bthen)\s*(?:\w+\s*:\s*)?\Z")
_REFERENCE = r"(?:def\s+)?[\w']+(?:\s*:\s*(?:def\s*|sch\s*)?\d+)?"
_REFERENCES = rf"{_REFERENCE}(?:\s*,\s*{_REFERENCE}){{0,99}}"
_JUSTIFICATION = re.compile(
    rf"(?<![\w'-])(by|from)\s+{_REFERENCES}(?:\s*\(\s*{_REFERENCES}\s*\))?\s*\Z"
)


@dataclass
class SkippedParts:
    """What was skipped in one file."""

    file: str
    counts: Counter[str] = field(default_factory=Counter)  # by the kind of part
    lines: dict[str, list[int]] = field(default_factory=dict)  # of those that state something

    def add(self, kind: str, source: Source | None = None) -> None:
        """Count a part of `kind`. The line of `source` is reported, if it is given."""
        self.counts[kind] += 1
        if source:
            line = source.line + source.text.count("\n", 0, source.start_offset)
            self.lines.setdefault(kind, []).append(line)

    def warn(self) -> None:
        """Issue one warning that lists the skipped parts, if there are any."""
        if self.counts:
            parts = ", ".join(map(self._format_kind, self.counts))
            warnings.warn(f"{self.file or 'the input'}: skipped {parts}.", stacklevel=1)

    def _format_kind(self, kind: str) -> str:
        plural = "s" * (self.counts[kind] > 1)
        text = f"{self.counts[kind]} {kind}{plural}"
        if lines := self.lines.get(kind):
            listed = ", ".join(map(str, lines[:_MAX_LISTED_LINES]))
            text += f" (line{plural} {listed}{', ...' * (len(lines) > _MAX_LISTED_LINES)})"
        return text


def is_article(text: str) -> bool:
    """Return whether `text` has a line that opens an environment or a section."""
    return bool(re.search(r"^[ \t]*(?:environ|begin)\b", text, re.M))


def blank_text(text: str) -> str:
    return re.sub(r"[^\n]+", lambda line: " " * len(line[0]), text)


def blank_blocks(source: Source, skipped: SkippedParts) -> str:
    """Return the text of `source`, which has no comments, without its environment and blocks."""
    text = source.text
    pieces = []
    offset = 0
    if environment := _ENVIRONMENT.match(text):
        pieces.append(blank_text(environment[0]))
        offset = environment.end()
        skipped.add("environment")
    line, counted_offset = source.line, 0
    for keyword in _BLOCK_KEYWORD.finditer(text, offset):
        start = keyword.start()
        if start < offset:
            continue
        if keyword[0].endswith("proof"):
            end = _find_block_end(source, start)
            skipped.add("proof")
        elif keyword[0] in ("scheme", "now") and _starts_item(text, start):
            scheme_end = _find_scheme_end(source, start) if keyword[0] == "scheme" else None
            end = scheme_end or _find_block_end(source, start)
            line, counted_offset = line + text.count("\n", counted_offset, start), start
            kind = "scheme" if keyword[0] == "scheme" else "`now` block"
            skipped.add(kind, Source("", line=line))
            start = offset + len(re.sub(r"\b\w+\s*:\s*\Z", "", text[offset:start]))  # its label
        else:
            continue
        pieces += [text[offset:start], blank_text(text[start:end])]
        offset = end
    return "".join(pieces) + text[offset:]


def _starts_item(text: str, offset: int) -> bool:
    return bool(_ITEM_START.search(text[max(0, offset - _MAX_ITEM_GAP) : offset]))


def _find_block_end(source: Source, start: int) -> int:
    """Return the offset after the `end` of the block that opens at or after `start`."""
    depth = 0
    for keyword in _BLOCK_KEYWORD.finditer(source.text, start):
        depth += -1 if keyword[0] == "end" else 1
        if not depth:
            return keyword.end()
    raise source.make_error(start, "this block is not closed. Add `end;` after it.")


def _find_scheme_end(source: Source, start: int) -> int:
    if not (match := _SCHEME_ASSUMPTIONS_END.search(source.text, start)):
        raise source.make_error(start, "this scheme has no end. Add `;` after it.")
    return match.start() if match[0] == ";" else _find_block_end(source, match.start())


def find_justification(text: str) -> re.Match[str] | None:
    """Return the `by ...` or `from ...` that ends `text`. Its group 1 is the keyword."""
    return _JUSTIFICATION.search(text)
