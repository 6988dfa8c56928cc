"""Parsing reservations: `reserve x, y for real number, n for Nat` gives variables default types."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core.source import Source
from conjecture.statements.syntax.elaborator import Elaborator
from conjecture.statements.syntax.lexer import Tokenization
from conjecture.statements.syntax.parser import parse_tree
from conjecture.statements.types.overloads import OverloadResolver
from conjecture.statements.types.typecheck import IllTypedError

_NAME = re.compile(r"\d*[A-Za-z][\w']*")
_MAX_MODE_ARITY = 10
_TYPE_KEYWORD = re.compile(r"\b(?:for|be|being)\b")


def parse_reservations(
    body: Source, overloads: OverloadResolver, reserved_types: Mapping[str, Tree]
) -> Iterator[tuple[str, str, Tree]]:
    """Yield each name in the `body` of a `reserve` or `let`, with its type's text and tree."""
    keywords = list(_TYPE_KEYWORD.finditer(body.text))
    if not keywords:
        raise body.make_start_error("a type is missing. Write `reserve x, y for set;`.")
    types = dict(reserved_types)
    start = 0
    for keyword, next_keyword in zip(keywords, [*keywords[1:], None], strict=True):
        names = [name.strip() for name in body.text[start : keyword.start()].split(",")]
        if not all(map(_NAME.fullmatch, names)):
            raise body.make_error(start, "names are expected here. Write `reserve x, y for set;`.")
        ends = [len(body.text)]
        if next_keyword:
            ends = _list_type_ends(body, keyword.end(), next_keyword.start(), {*types, *names})
        sources = {end: body.extract_span(keyword.end(), end) for end in ends}
        end = ends[0]
        if len(ends) > 1:
            end = next((each for each in ends if _is_type(sources[each], overloads, types)), end)
        tree = _parse_type(sources[end], overloads, {*types, *names})
        types |= dict.fromkeys(names, tree)
        start = end + 1
        yield from ((name, " ".join(sources[end].text.split()), tree) for name in names)


def _parse_type(source: Source, overloads: OverloadResolver, names: Collection[str]) -> Tree:
    """Return the tree of the type in `source`, splitting one symbol if it does not parse."""
    tokenization = Tokenization()
    try:
        return parse_tree(source, overloads, "type", names, tokenization)
    except InputError:
        for alternative in dict.fromkeys(tokenization.encountered):
            with suppress(InputError):
                split = Tokenization(frozenset([alternative]))
                return parse_tree(source, overloads, "type", names, split)
        raise


def _is_type(source: Source, overloads: OverloadResolver, types: Mapping[str, Tree]) -> bool:
    """Return whether `source` is a well-typed type whose variables are all in `types`."""
    try:
        tree = _parse_type(source, overloads, types)
        Elaborator(overloads, source, types.__getitem__).elaborate_type(tree, {})
    except InputError, IllTypedError, KeyError:
        return False
    return True


def _list_type_ends(body: Source, start: int, stop: int, known_names: Collection[str]) -> list[int]:
    """Return the offsets of the commas that may end the type at `start`, most likely first.

    In `Function of X, Y, a, b`, a name is probably an argument of the type if it is in
    `known_names`, or if its letter case differs from that of the last name before `stop`.
    """
    *segments, last_name = body.text[start:stop].split(",")
    if not segments:
        raise body.make_error(stop, "a `,` or a `;` is missing before this.")
    has_arguments = re.search(r"\b(?:of|over)\b", segments[0])
    likely_ends = []
    ends = []
    while len(segments) > 1 and _NAME.fullmatch(name := segments[-1].strip()):
        if has_arguments and len(segments) <= _MAX_MODE_ARITY:
            ends.append(start + len(",".join(segments)))
            if name in known_names or name.isupper() != last_name.strip().isupper():
                likely_ends.append(ends[-1])
        segments.pop()
    return list(dict.fromkeys([*likely_ends, start + len(",".join(segments)), *ends]))
