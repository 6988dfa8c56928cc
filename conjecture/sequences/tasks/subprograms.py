"""Learn frequent subprograms as tokens, by byte-pair encoding of programs in prefix order.

A subprogram such as `add mul ?` is the top of a tree whose last operands are missing. It is a token
whose arity is their number, so a target is still a tree, and the token's text is its definition.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable

from conjecture.sequences.programs.program import Program, get_arity
from conjecture.terms import to_prefix

SUBPROGRAM_COUNT = 48
_MIN_OCCURRENCE_COUNT = 50


def count_missing_operands(token: str) -> int:
    """Return the arity of `token`, which is a symbol or a subprogram."""
    return 1 + sum(get_arity(symbol) - 1 for symbol in token.split())


def _merge_pair(tokens: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for token in tokens:
        if token == pair[1] and merged and merged[-1] == pair[0]:
            merged[-1] = " ".join(pair)
        else:
            merged.append(token)
    return merged


def learn_subprograms(programs: Iterable[Program], symbols: Collection[str]) -> list[str]:
    """Return up to `SUBPROGRAM_COUNT` frequent subprograms of `programs`, made of `symbols`."""
    bodies = [to_prefix(program.body) for program in programs]
    subprograms: list[str] = []
    while len(subprograms) < SUBPROGRAM_COUNT:
        known_tokens = {*symbols, *subprograms}
        counts = Counter(itertools.chain.from_iterable(map(itertools.pairwise, bodies)))
        pairs = (
            pair
            for pair, count in counts.most_common()
            if count >= _MIN_OCCURRENCE_COUNT
            and known_tokens.issuperset(pair)
            and count_missing_operands(pair[0]) > 0
            and " ".join(pair) not in known_tokens
        )
        if (pair := next(pairs, None)) is None:
            break
        subprograms.append(" ".join(pair))
        bodies = [_merge_pair(body, pair) if pair[0] in body else body for body in bodies]
    return subprograms
