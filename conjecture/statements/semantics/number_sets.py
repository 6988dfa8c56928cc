"""The sets NAT, INT, RAT, REAL, COMPLEX and ExtREAL, intervals, and bounds of sets of numbers."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key
from random import Random

from conjecture.statements.semantics import arithmetic, reals
from conjecture.statements.semantics.values import (
    LazySet,
    UnknownValueError,
    Value,
    get_members,
    is_integer,
    is_natural,
    is_rational,
    make_set,
    normalize_number,
)


def _sample_natural(rng: Random, size: int) -> int:
    return rng.randrange(2 + (size if rng.random() < 0.7 else size * size))


def _sample_integer(rng: Random, size: int) -> int:
    return _sample_natural(rng, size) * rng.choice((1, -1))


def _sample_rational(rng: Random, size: int) -> Value:
    numerator = _sample_integer(rng, size)
    return normalize_number(Fraction(numerator, rng.choice((1, 1, 2, 2, 3, 2 + size))))


def _sample_real(rng: Random, size: int) -> Value:
    if size > 5 and rng.random() < 0.04:
        return reals.compute_square_root(2)
    return _sample_rational(rng, size)


def _sample_complex(rng: Random, size: int) -> Value:
    imaginary_part = _sample_integer(rng, size // 3) if size > 1 and rng.random() < 0.4 else 0
    return arithmetic.make_complex(_sample_rational(rng, size), imaginary_part)


def _sample_extended_real(rng: Random, size: int) -> Value:
    return rng.choice((math.inf, -math.inf)) if rng.random() < 0.15 else _sample_rational(rng, size)


def _make_number_set(
    name: str,
    contains: Callable[[Value], bool],
    sample: Callable[[Random, int], Value],
    *supersets: LazySet,
) -> LazySet:
    return LazySet(name, contains, sample, is_infinite=True, supersets=supersets)


EXTENDED_REALS = _make_number_set("ExtREAL", reals.is_extended_real, _sample_extended_real)
COMPLEXES = _make_number_set("COMPLEX", arithmetic.is_complex, _sample_complex)
REALS = _make_number_set("REAL", reals.is_real, _sample_real, COMPLEXES, EXTENDED_REALS)
RATIONALS = _make_number_set("RAT", is_rational, _sample_rational, REALS)
INTEGERS = _make_number_set("INT", is_integer, _sample_integer, RATIONALS)
NATURALS = _make_number_set("NAT", is_natural, _sample_natural, INTEGERS)


def make_interval(includes_low: bool, includes_high: bool, low: Value, high: Value) -> Value:
    """Return the extended real numbers between `low` and `high`."""
    if (order := reals.compare_reals(low, high)) >= 0:
        return make_set([low] if order == 0 and includes_low and includes_high else [])
    endpoints = [
        x for x, is_included in ((low, includes_low), (high, includes_high)) if is_included
    ]
    if (low, high) == (-math.inf, math.inf) and not endpoints:
        return REALS

    def contains(value: Value) -> bool:
        return reals.is_extended_real(value) and (
            value in endpoints
            or (reals.compare_reals(low, value) < 0 and reals.compare_reals(value, high) < 0)
        )

    def sample(rng: Random, size: int) -> Value:
        return rng.choice([*endpoints, _sample_between(low, high, rng, size)])

    is_real = not any(isinstance(endpoint, float) for endpoint in endpoints)
    properties = {"k1_xxreal_2": high, "k2_xxreal_2": low}  # sup and inf
    if not isinstance(low, float) and not isinstance(high, float):
        is_closed = includes_low and includes_high
        properties |= {"k2_seq_4": high, "k3_seq_4": low}  # upper_bound and lower_bound
        properties |= {"v1_rcomp_1": is_closed, "v2_rcomp_1": is_closed}  # compact and closed
        properties["v2_measure5"] = is_closed  # closed_interval
    if is_real:
        properties["v3_rcomp_1"] = not endpoints  # open
        properties["v3_xxreal_2"] = not isinstance(low, float)  # bounded_below
        properties["v4_xxreal_2"] = not isinstance(high, float)  # bounded_above
    return LazySet(
        ("interval", includes_low, includes_high, low, high),
        contains,
        sample,
        is_infinite=True,
        supersets=(REALS if is_real else EXTENDED_REALS,),
        properties=properties,
    )


def _sample_between(low: Value, high: Value, rng: Random, size: int) -> Value:
    """Return a real number strictly between `low` and `high`, where `low < high`."""
    if isinstance(low, float):
        low = arithmetic.add_numbers(1 if isinstance(high, float) else high, -2 - size)
    if isinstance(high, float):
        high = arithmetic.add_numbers(low, 4 + size)
    width = arithmetic.subtract_numbers(high, low)
    return arithmetic.add_numbers(
        low, arithmetic.multiply_numbers(width, Fraction(rng.randrange(1, 4), 4))
    )


def find_extremum(select: Callable[..., Value], default: Value | None, numbers: Value) -> Value:
    """Return `select`, min or max, of the finite set `numbers`; `default` if it is empty."""
    members = get_members(numbers)
    if not all(map(reals.is_extended_real, members)) or (not members and default is None):
        raise UnknownValueError
    return select(members, key=cmp_to_key(reals.compare_reals), default=default)
