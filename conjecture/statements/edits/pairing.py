"""Pairing: two statements count as analogous if they share a pattern.

A pattern numbers the symbols and variables by first occurrence, so `X \\/ Y = Y \\/ X` and
`x + y = y + x` have the same one. `Level` lists the kinds of pattern, from finest to coarsest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from conjecture.statements.edits.prefix_form import (
    NOT,
    PrefixForm,
    compute_subterm_ends,
    get_arity,
    is_symbol,
    is_type,
    list_variables,
)
from conjecture.statements.edits.signature import Signature

WINDOW = 16  # partners on each side, in each of two orders, within a large cluster
MAX_VARIANT_LENGTH = 120  # tokens; a longer statement gets only TYPED and STRIPPED patterns


class Level(IntEnum):
    TYPED = 0  # the whole statement, with its types
    STRIPPED = 1  # without types, hidden arguments and the signs of atoms
    MIRRORED = 2  # stripped, with the two arguments of one symbol swapped
    WILDCARD = 3  # stripped, with one subterm replaced by a wildcard
    EMBEDDING = 4  # no pattern: the statements have similar vectors


# As stored in corpus.json and pairs.tsv.
LEVEL_NAMES = {
    Level.TYPED: "whole",
    Level.STRIPPED: "bare",
    Level.MIRRORED: "mirrored",
    Level.WILDCARD: "open",
    Level.EMBEDDING: "close",
}


class Member(NamedTuple):
    """A statement within a cluster of statements that share a pattern."""

    statement_index: int
    level: Level
    variables: list[str]  # in pattern order


@dataclass(frozen=True)
class Pairing:
    pairs: dict[tuple[int, int], tuple[Member, Member]]  # each unordered pair, at its finest level
    pattern_counts: dict[Level, int]  # of the patterns that several statements share


def get_pair_level(pair: tuple[Member, Member]) -> Level:
    return max(pair[0].level, pair[1].level)


@cache
def _get_token_class(token: str) -> str | int:
    return get_arity(token) if is_symbol(token) else "?" if token[0] == "?" else token


def _hash_pattern(tokens: list[str]) -> int:
    return hash((*map(tokens.index, tokens), *map(_get_token_class, tokens)))


def strip_statement(form: PrefixForm, signature: Signature, start: int = 0) -> list[str]:
    """Return the subterm at `start` without types, hidden arguments and the signs of atoms."""
    head = form.tokens[start]
    if head == NOT and is_symbol(form.tokens[start + 1]):
        return strip_statement(form, signature, start + 1)
    if is_type(head):
        return ["type/0"]
    children = form.get_argument_starts(start)
    if (declaration := signature.get(head)) and len(declaration.visible_indices) < len(children):
        children = [children[index] for index in declaration.visible_indices]
        head = f"{head}/{len(children)}"
    return [head, *(x for child in children for x in strip_statement(form, signature, child))]


def _enumerate_variants(stripped: list[str]) -> Iterator[tuple[Level, list[str]]]:
    yield Level.STRIPPED, stripped
    if len(stripped) > MAX_VARIANT_LENGTH:
        return
    ends = compute_subterm_ends(stripped)
    starts_by_subterm: dict[tuple[str, ...], list[int]] = {}
    starts_by_binary_symbol: dict[str, list[int]] = {}
    for start, head in enumerate(stripped):
        if is_symbol(head):
            starts_by_subterm.setdefault(tuple(stripped[start : ends[start]]), []).append(start)
            if get_arity(head) == 2:
                starts_by_binary_symbol.setdefault(head, []).append(start)
    for starts in starts_by_binary_symbol.values():
        variant = list(stripped)
        for start in reversed(starts):
            middle = ends[start + 1]
            end = ends[start]
            variant[start + 1 : end] = variant[middle:end] + variant[start + 1 : middle]
        yield Level.MIRRORED, variant
    for subterm, starts in starts_by_subterm.items():
        if 3 * len(subterm) * len(starts) <= 2 * len(stripped):  # a third of the tokens remain
            variant = list(stripped)
            for start in reversed(starts):
                variant[start : ends[start]] = ["#"]
            yield Level.WILDCARD, variant


def _enumerate_pairs(
    cluster: list[Member], stripped: Sequence[list[str]]
) -> Iterator[tuple[Member, Member]]:
    """Yield all pairs of a small `cluster`; of a large one, neighbours by index or by tokens."""
    is_small = len(cluster) <= 4 * WINDOW
    orders = [cluster]
    if not is_small:
        orders.append(sorted(cluster, key=lambda member: stripped[member.statement_index]))
    for order in orders:
        for position, first in enumerate(order, 1):
            for second in order[position : None if is_small else position + WINDOW]:
                if first.level == second.level == Level.MIRRORED:
                    continue
                if first.statement_index < second.statement_index:
                    yield first, second
                elif first.statement_index > second.statement_index:
                    yield second, first


def pair_by_patterns(forms: Sequence[PrefixForm], signature: Signature) -> Pairing:
    """Return the pairs of indices into `forms` whose statements share a pattern."""
    stripped = [strip_statement(form, signature) for form in forms]
    clusters: dict[tuple[Level, int], list[Member]] = {}
    for index, form in enumerate(forms):
        member = Member(index, Level.TYPED, list_variables(stripped[index]))
        clusters.setdefault((Level.TYPED, _hash_pattern(list(form.tokens))), []).append(member)
        for level, tokens in _enumerate_variants(stripped[index]):
            # A mirrored variant is matched against the other statements' stripped forms.
            key = (Level.STRIPPED if level == Level.MIRRORED else level, _hash_pattern(tokens))
            clusters.setdefault(key, []).append(Member(index, level, list_variables(tokens)))
    pairs: dict[tuple[int, int], tuple[Member, Member]] = {}
    pattern_counts: Counter[Level] = Counter()
    for (level, _), cluster in sorted(clusters.items(), key=lambda item: item[0][0]):
        is_shared = False
        for pair in _enumerate_pairs(cluster, stripped) if len(cluster) > 1 else ():
            is_shared = True
            indices = pair[0].statement_index, pair[1].statement_index
            if indices not in pairs or get_pair_level(pair) < get_pair_level(pairs[indices]):
                pairs[indices] = pair
        pattern_counts[level] += is_shared
    return Pairing(pairs, dict(pattern_counts))
