"""Sums of a fixed number of like powers, such as the sums of three positive cubes.

Throughout, a sum has `count` summands i^`exponent` with i >= `min_base`, in any order.
"""

import itertools
from collections.abc import Sequence
from functools import lru_cache

from conjecture.sequences.formulas.values import ResourceLimitError, UndefinedValueError

MAX_COUNT = 12  # so that the number of representations fits in 64 bits
_MAX_EXPONENT = 32
_MAX_MIN_BASE = 100
_MAX_COUNTED_BITS = 16
_MAX_RANK = 4000


def _check_parameters(count: int, exponent: int, min_base: int) -> None:
    if count < 1 or exponent < 2 or min_base < 0:
        raise UndefinedValueError("a sum of powers needs k >= 1, e >= 2 and m >= 0")
    if count > MAX_COUNT or exponent > _MAX_EXPONENT or min_base > _MAX_MIN_BASE:
        raise ResourceLimitError(
            f"sums of powers are only computed for k <= {MAX_COUNT}, e <= {_MAX_EXPONENT} "
            f"and m <= {_MAX_MIN_BASE}"
        )


def _list_powers(exponent: int, min_base: int, bound: int) -> list[int]:
    powers = (base**exponent for base in itertools.count(min_base))
    return list(itertools.takewhile(bound.__gt__, powers))


@lru_cache(maxsize=16)
def tabulate_representations(
    exponent: int, min_base: int, is_distinct: bool, bits: int
) -> Sequence[Sequence[int]]:
    """Return the number of representations of each n < 2^`bits`, indexed by count and then n."""
    import numpy as np  # most formulas never need it, and it is slow to load

    table = np.zeros((MAX_COUNT + 1, 1 << bits), dtype=np.int64)
    table[0, 0] = 1
    counts = range(1, MAX_COUNT + 1)
    for power in _list_powers(exponent, min_base, 1 << bits):
        for count in reversed(counts) if is_distinct else counts:
            table[count, power:] += table[count - 1, : (1 << bits) - power]
    return [row.data for row in table]


def count_representations(
    n: int, count: int, exponent: int, min_base: int, is_distinct: bool = False
) -> int:
    """Return the number of sums that equal `n`. If `is_distinct`, no summand is repeated."""
    _check_parameters(count, exponent, min_base)
    if n < 0:
        return 0
    if n.bit_length() > _MAX_COUNTED_BITS:
        raise ResourceLimitError(f"sums of powers are only counted below {2**_MAX_COUNTED_BITS:,}")
    bits = max(n.bit_length(), 10)
    return tabulate_representations(exponent, min_base, is_distinct, bits)[count][n]


@lru_cache(maxsize=1024)
def _list_sums(count: int, exponent: int, min_base: int, rank_bits: int) -> list[int]:
    """Return at least the 2^`rank_bits` least sums, in increasing order."""
    least_power = min_base**exponent
    bound = 1 << exponent  # of the excess over the least sum
    while True:
        excesses = [p - least_power for p in _list_powers(exponent, min_base, least_power + bound)]
        totals = {0}
        for _ in range(count):
            totals = {total + x for total in totals for x in excesses if total + x < bound}
        if len(totals) >= 1 << rank_bits:
            return sorted(total + count * least_power for total in totals)
        bound *= 2


def find_nth_sum(n: int, count: int, exponent: int, min_base: int) -> int:
    """Return the `n`-th smallest number, from 1, that is a sum."""
    _check_parameters(count, exponent, min_base)
    if n < 1:
        raise UndefinedValueError("sums of powers are numbered from 1")
    if n > _MAX_RANK:
        raise ResourceLimitError(f"only the first {_MAX_RANK:,} sums of powers are listed")
    return _list_sums(count, exponent, min_base, n.bit_length())[n - 1]
