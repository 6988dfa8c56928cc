"""Lists pasted from other programs, parsed with `grammars/lists.lark`.

`Out[3]: [0, 1, 4]` is one row of fields, and `{{0, 0}, {1, 1}}` is two.
"""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjecture.errors import InputError
from conjecture.files import MAX_LINE_LENGTH
from conjecture.sequences.io import numerals
from conjecture.tables import Lines, Row

if TYPE_CHECKING:
    from lark import Lark

type Item = str | list[Item]

MAX_DEPTH = 20


@cache
def _get_parser() -> Lark:
    from conjecture.grammar import load_parser  # imports lark

    return load_parser("lists", lexer="basic")


def _split_expressions(path: Path | str, lines: Lines) -> Iterator[tuple[int, str]]:
    """Yield the first line number and text of each list. One without brackets takes all lines."""
    parts: list[str] = []
    first_number = previous_number = depth = size = 0
    for number, line in lines:
        if not parts:
            first_number = previous_number = number
            size = 0
        parts.append("\n" * (number - previous_number) + line.strip())
        previous_number = number
        size += len(line)
        if size > MAX_LINE_LENGTH:
            raise InputError(
                f"{path}:{number}: the list is over {MAX_LINE_LENGTH:,} characters. Shorten it."
            )
        for bracket in re.findall(r"[][(){}]", line):
            depth += 1 if bracket in "[({" else -1
            if depth > MAX_DEPTH:
                raise InputError(f"{path}:{number}: the list is nested too deeply. Flatten it.")
        if depth <= 0 and line.rstrip(";:~'.$ ").endswith(("]", ")", "}")):
            yield first_number, "".join(parts)
            parts = []
            depth = 0
    if parts:
        # A list that was copied without its end still has its first terms.
        yield first_number, "".join(parts) + "]" * depth


def _convert_tree(tree: Any, location: str) -> list[Item]:
    """Return the fields and sublists of `tree`. `a, b; c, d` and `a: b, c: d` give two sublists."""
    types = [getattr(child, "type", "group") for child in tree.children]
    if ("COMMA", "COMMA") in itertools.pairwise(types):
        numerals.parse_exact_term("", location)
    has_rows = "SEMICOLON" in types[:-1]
    rows: list[list[Item]] = [[]]
    for kind, child in zip(types, tree.children, strict=True):
        if kind == "group":
            sublist = _convert_tree(child, location)
            rows[-1].append(sublist[0] if len(sublist) == 1 else sublist)
        elif kind == "NUMBERS":
            text = re.sub(r"\\\n|[Ln]", "", child).replace("//", "/").replace(" % ", "/")
            text = re.sub(r"'(?=[\s,])|(?<=[\s,])'", "", text)
            may_be_decimal = has_rows and re.fullmatch(r"[-+]?\d+,\d+", text)
            rows[-1] += [text] if may_be_decimal else numerals.split_fields(text)
        elif kind == "FRACTION":
            rows[-1].append("/".join(re.findall(r"-?\d+", child)))
        elif kind == "ELLIPSIS":
            rows[-1].append("...")
        elif kind == "UNKNOWN":
            rows[-1].append(str(child))
        elif kind == "SEMICOLON":
            rows.append([])
    rows = [row for row in rows if row]
    if rows and rows[-1][-1] == "...":
        rows[-1].pop()
    items = [item for row in rows for item in row]
    if arrow_count := types.count("ARROW"):
        if len(items) != 2 * arrow_count:
            raise InputError(f"{location}: expected `n: a(n)` pairs. Write out the terms.")
        return [list(pair) for pair in itertools.batched(items, 2, strict=True)]
    return list(rows) if len(items) > len(rows) > 1 else items


def _convert_to_rows(items: list[Item], location: str) -> list[Row]:
    while len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    sublists = [item if isinstance(item, list) else [item] for item in items]
    if all(isinstance(item, str) for item in items):
        sublists = [items]
    elif [len(sublist) for sublist in sublists] == list(range(1, len(items) + 1)):
        sublists = [[item for sublist in sublists for item in sublist]]  # a triangle, by rows
    if any(isinstance(item, list) for sublist in sublists for item in sublist):
        raise InputError(f"{location}: the list is nested too deeply. Flatten it.")
    return [Row(location, [str(item) for item in sublist], "") for sublist in sublists]


def parse_lists(path: Path | str, lines: Lines) -> Iterator[Row]:
    """Stream one row for each flat list in `lines`, and for each sublist of a nested list."""
    from lark import UnexpectedInput

    for number, text in _split_expressions(path, lines):
        location = f"{path}:{number}"
        if re.fullmatch(r"\[[-\d, ]*\d\]", text):  # a file may hold millions of such lines
            yield Row(location, numerals.split_fields(text), "")
            continue
        if match := re.search(r"(?<![\w\]])\([\d.]+\)", text):
            raise InputError(
                f"{location}: `{match[0][:40]}` may be a negative number, as accountants write it. "
                "Remove the parentheses, and add a minus sign if so."
            )
        try:
            tree = _get_parser().parse(text)
        except UnexpectedInput as error:
            word = re.split(r"[\s,]", text[error.pos_in_stream or 0 :][:40])[0]
            raise InputError(
                f"{path}:{number + max(error.line, 1) - 1}: `{word}` is not a number. "
                "Give a list of integers or fractions, such as [1, 2, 4, 7]."
            ) from None
        yield from _convert_to_rows(_convert_tree(tree, location), location)
