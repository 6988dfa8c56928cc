"""Reserve sequences for validation, together with their near-duplicates.

Two sequences are near-duplicates if they share a shingle: a run of consecutive early terms, in
absolute value.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import networkx as nx

from conjecture.sequences.formulas.values import Exact

RESERVED_FRACTION = 0.05
_SHINGLE_LENGTH = 20
_SHINGLE_COUNT = 8
_MAX_RESERVED_GROUP_SIZE = 100


def extract_shingles(terms: Sequence[Exact]) -> Iterator[tuple[Exact, ...]]:
    magnitudes = tuple(map(abs, terms[: _SHINGLE_LENGTH + _SHINGLE_COUNT]))
    for start in range(_SHINGLE_COUNT):
        shingle = magnitudes[start : start + _SHINGLE_LENGTH]
        if len(shingle) == _SHINGLE_LENGTH or start == 0:
            yield shingle
        # Fast-growing sequences are listed with few terms, and a few large ones identify them.
        if len(shingle) >= 6 and shingle[5] > 10**6:
            yield shingle[:6]


def group_near_duplicates(sequences: Sequence[Sequence[Exact]]) -> list[list[int]]:
    """Return the connected components of near-duplicate `sequences`, as sorted indices."""
    indices_by_shingle: defaultdict[tuple[Exact, ...], list[int]] = defaultdict(list)
    for index, terms in enumerate(sequences):
        for shingle in extract_shingles(terms):
            indices_by_shingle[shingle].append(index)
    groups = nx.utils.UnionFind(range(len(sequences)))
    for indices in indices_by_shingle.values():
        if len(indices) > 1:
            groups.union(*indices)
    return [sorted(group) for group in groups.to_sets()]


def is_reserved(min_id: str, group_size: int) -> bool:
    """Return whether the group with the lowest A-number `min_id` is reserved. This is a pure hash.

    The few huge groups, which start with runs such as 1, 2, 3, ..., would dominate the sample.
    """
    is_selected = zlib.crc32(min_id.encode()) < RESERVED_FRACTION * 2**32
    return is_selected and group_size <= _MAX_RESERVED_GROUP_SIZE
