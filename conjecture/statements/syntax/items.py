"""Splitting Mizar-like text into items. They end at `;` or, in a text with none, at line ends.

A line end does not count if the statement is plainly incomplete there.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from conjecture.statements.core.source import Source
from conjecture.statements.syntax.articles import SkippedParts, blank_blocks, find_justification

_MAX_PADDING = 500  # columns; keeps a text with many items on one line from being quadratic
_COMMENT = re.compile(r"::.*|^[ \t]*(?:%|#(?=[\s#]|$)).*", re.M)
# `[;]`, `";"` and `\;` are symbols of the MML.
_SEMICOLON = re.compile(r"""(?<![\\["']);|;(?=\s|$)(?<!\\;)""")
_RESERVATION = re.compile(r"\breserve\b[^;]*;")
_BLOCK_OPENING = re.compile(r"\s*(?:(?:begin|definition|registration|notation|environ)\b\s*)*")
_LABEL = re.compile(
    r"\s*(?:(?:theorem|axiom|then)\b)?"
    r"\s*(?:([A-Za-z]\w*)\s*:(?=[\s(]|[A-Za-z]+\s))?",
    re.I,
)
_KEYWORD = re.compile(r"\s*([a-z]+(?=\s|$)|struct(?=\())")
_DECLARATION_KEYWORDS = ("func", "pred", "attr", "mode", "synonym", "antonym", "include")
_CONNECTIVES = (
    r"holds|st|implies|iff|or|and|being|then|such\s+that|&|=>|->|<=>|[<>]?=|[<>+]|<>|\\/|/\\"
    r"|[⇒⇔∧\N{LOGICAL OR}→≤≥≠]"
)
_CONTINUED_LINE = re.compile(rf"(?:(?<![^\s)])(?:{_CONNECTIVES}|not|of|is|in|be|divides|-)|[,:])\Z")
_CONTINUING_LINE = re.compile(rf"\s*(?:{_CONNECTIVES}|\*(?=\s+\S+\s))(?!\S)")
_OPEN_QUANTIFIER = re.compile(
    r"\bfor\s(?!all\b|every\b|each\b|any\b)(?!.*\b(?:holds|ex)\b)|\bex\s(?!.*\bst\b)"
    r"|(?:\b(?:forall|for\s+all|exists)|[∀∃])[\w\s]*(?:,\s*\w+)*\.?\Z"
)
_MAX_CONTEXT_LENGTH = 500  # characters of a statement that decide whether it continues


@dataclass(frozen=True)
class Item:
    keyword: str  # empty for a statement
    label: str  # of a statement, or empty
    body: Source  # the text after the keyword or label


def split_items(
    source: Source, keywords: Collection[str], skipped: SkippedParts, symbols: Collection[str] = ()
) -> Iterator[Item]:
    """Yield the items of `source`. One that starts with none of `keywords` is a statement.

    Environments, schemes, proofs and justifications are added to `skipped`. `by` and `from` start
    no justification if they are among `symbols`.
    """
    text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)
    text = blank_blocks(replace(source, text=text), skipped)
    start = 0
    line = source.line
    for end in [*_iter_end_offsets(text), len(text)]:
        column = start - text.rfind("\n", max(0, start - _MAX_PADDING), start) - 1
        span = Source(" " * min(column, _MAX_PADDING) + text[start:end], source.file, line)
        if item := _parse_item(span, keywords):
            justification = find_justification(item.body.text)
            can_justify = item.keyword not in _DECLARATION_KEYWORDS
            if justification and can_justify and justification[1] not in symbols:
                skipped.add("justification")
                item = replace(item, body=item.body.extract_span(0, justification.start()))
            yield item
        line += text.count("\n", start, end + 1)
        start = end + 1


def _iter_end_offsets(text: str) -> Iterator[int]:
    """Yield the offset of the character that terminates each item of `text`."""
    # The `;` of a reservation does not count, so one can precede statements on plain lines.
    if _SEMICOLON.search(_RESERVATION.sub("", text)):
        yield from (match.end() - 1 for match in _SEMICOLON.finditer(text))
        return
    start = 0
    terminator = rf"{_RESERVATION.pattern}|\n" if _SEMICOLON.search(text) else r"\n"
    for match in re.finditer(terminator, text):
        end = match.end() - 1
        statement = text[max(start, end - _MAX_CONTEXT_LENGTH) : end]
        following = text[end : end + _MAX_CONTEXT_LENGTH]
        if text[end] == ";" or not _is_continued(" ".join(statement.split()), following):
            yield end
            start = end + 1


def _is_continued(statement: str, following: str) -> bool:
    """Return whether the `following` lines belong to `statement`."""
    if not statement or not following.strip() or statement.startswith("reserve"):
        return False
    return (
        statement.count("(") > statement.count(")")
        or bool(_CONTINUED_LINE.search(statement) or _OPEN_QUANTIFIER.search(statement))
        or bool(_CONTINUING_LINE.match(following))
    )


def _parse_item(span: Source, keywords: Collection[str]) -> Item | None:
    opening = _BLOCK_OPENING.match(span.text)
    assert opening is not None
    if opening.end() == len(span.text):
        return None
    word = _KEYWORD.match(span.text, opening.end())
    if word and word[1] == "then":
        word = _KEYWORD.match(span.text, word.end())
    if word and word[1] in keywords:
        return Item(word[1], "", span.extract_span(word.end()))
    label = _LABEL.match(span.text, opening.end())
    assert label is not None
    return Item("", label[1] or "", span.extract_span(label.end()))
