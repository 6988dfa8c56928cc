"""Generating functions over a product of factors 1 - x^k, as for partitions and Molien series.

Their recurrences are too long to be fitted to few terms, but there are few enough denominators to
try them all.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    build_polynomial,
    define_generating_function,
    multiply_all,
    x,
)

_MAX_FACTOR_COUNT = 5
_MAX_DEGREE = 16  # of one factor
_MIN_TRAILING_ZEROS = 4
_MAX_PALINDROME_FACTOR_COUNT = 3
_MAX_PALINDROME_DEGREE = 24
_MIN_MIRRORED_COUNT = 4

type _Integers = NDArray[np.int64]
type _Quotient = tuple[list[int], list[int], int]  # numerator, each factor's k, and constant count


def _generate_products(
    terms: Sequence[Exact], max_factor_count: int, max_degree: int
) -> Iterator[tuple[_Integers, _Integers]]:
    """Yield the series times every multiset of 1, 2, ... factors, and the k of those factors."""
    numerators = np.array([terms], dtype=np.int64)  # (multiset, coefficient)
    degrees = np.zeros((1, 0), dtype=np.int64)  # (multiset, factor), nondecreasing in each row
    for _ in range(max_factor_count if max_degree > 0 else 0):
        extensions = []
        for degree in range(1, max_degree + 1):
            mask = degrees.max(axis=1, initial=1) <= degree
            product = numerators[mask]
            product[:, degree:] -= numerators[mask, :-degree]
            extensions.append((product, np.c_[degrees[mask], np.full(len(product), degree)]))
        numerators, degrees = map(np.concatenate, zip(*extensions, strict=True))
        yield numerators, degrees


def _measure_gap(numerator: _Integers) -> int:
    """Return how many trailing zeros may be only a gap: the longest earlier run of zeros.

    A palindrome is evidently complete, so it has no such gap.
    """
    magnitudes = np.abs(np.trim_zeros(numerator))
    if np.array_equal(magnitudes, magnitudes[::-1]):
        return 0
    return int(np.diff(np.flatnonzero(magnitudes)).max()) - 1


def _find_short_numerator(terms: Sequence[Exact]) -> _Quotient | None:
    """Return the quotient whose numerator is sparse and ends in many zeros, with few factors."""
    best = None
    best_score = -np.inf
    max_degree = min(_MAX_DEGREE, len(terms) - _MIN_TRAILING_ZEROS)
    for numerators, degrees in _generate_products(terms, _MAX_FACTOR_COUNT, max_degree):
        factor_count = degrees.shape[1]
        zero_counts = (numerators[:, ::-1] != 0).argmax(axis=1)
        scores = zero_counts - 1.5 * factor_count - 0.3 * np.count_nonzero(numerators, axis=1)
        scores[zero_counts < _MIN_TRAILING_ZEROS] = -np.inf
        row = int(scores.argmax())
        if scores[row] > best_score:
            best_score = scores[row]
            spare_count = int(zero_counts[row]) - factor_count
            spare_count = min(spare_count, max(spare_count - _measure_gap(numerators[row]), 1))
            best = numerators[row].tolist(), degrees[row].tolist(), len(terms) - spare_count
    return best


def _find_palindromic_numerator(terms: Sequence[Exact]) -> _Quotient | None:
    """Return the quotient whose numerator is a palindrome of the same degree as its denominator.

    The coordination sequences of tilings often have this reciprocity, which determines the
    coefficients that `terms` do not reach.
    """
    count = len(terms)
    if terms[0] != 1 or not 2 * count < terms[-1] < count**4 or list(terms) != sorted(terms):
        return None
    best = None
    max_degree = min(_MAX_PALINDROME_DEGREE, count - 1)
    for numerators, degrees in _generate_products(terms, _MAX_PALINDROME_FACTOR_COUNT, max_degree):
        factor_count = degrees.shape[1]
        denominator_degrees = degrees.sum(axis=1)
        for degree in range(
            count - _MIN_TRAILING_ZEROS, 2 * (count - _MIN_MIRRORED_COUNT - factor_count)
        ):
            # Zeros make a palindrome of any series in x^k, so only nonzero coefficients count.
            center = numerators[:, max(degree - count + 1, 0) : degree + 1]
            rows = np.flatnonzero(denominator_degrees == degree)
            rows = rows[(center[rows] == center[rows, ::-1]).all(axis=1)]
            rows = rows[~numerators[rows, degree + 1 :].any(axis=1)]
            for row in rows[:1]:
                spare_count = np.count_nonzero(center[row]) // 2 + max(count - degree - 1, 0)
                constant_count = count - int(spare_count) + factor_count
                if best is None or constant_count < best[2]:
                    half = numerators[row, : degree // 2 + 1].tolist()
                    palindrome = half + half[: (degree + 1) // 2][::-1]
                    best = palindrome, degrees[row].tolist(), constant_count
    return best if best and best[2] + _MIN_MIRRORED_COUNT <= count else None


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the best such generating functions that have fewer constants than there are `terms`."""
    if not all(type(term) is int and abs(term) < 2**50 for term in terms):
        return
    quotients = _find_short_numerator(terms), _find_palindromic_numerator(terms)
    for coefficients, degrees, constant_count in filter(None, quotients):
        if constant_count < len(terms):
            factors = ((ONE - x**degree) ** count for degree, count in Counter(degrees).items())
            series = build_polynomial(coefficients, offset) / multiply_all(factors)
            yield Fit(define_generating_function(series), Family.PRODUCT, 0, 0, constant_count)
