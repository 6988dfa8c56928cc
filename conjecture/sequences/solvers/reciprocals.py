"""Generating functions with a sparse denominator, such as 1/(1-x-x^15), or 1/(1+x^3+x^10) mod 2.

Their recurrences are too long to be fitted to few terms, but the reciprocal series shows them.
"""

from collections.abc import Iterator, Sequence

from flint import fmpq_poly, nmod_poly

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    add_all,
    build_coefficient,
    build_polynomial,
    define_generating_function,
    define_terms,
    n,
    x,
)

_MIN_TERM_COUNT = 12
_MAX_BITS = 62
_MAX_MONOMIAL_COUNT = 5
_MAX_BINARY_MONOMIAL_COUNT = 7
_MIN_TRAILING_ZEROS = 3
_NUMERATORS = ([1], [1, -1], [1, 1], [1, 0, -1])


def _fit_integers(series: list[int], zero_count: int, offset: int) -> Iterator[Fit]:
    """Yield the sparsest quotient for `series`, which follows `zero_count` zeros."""
    count = len(series)
    inverse = Series(0, fmpq_poly(series), count, count).invert()
    reciprocal = fmpq_poly([inverse.get_coefficient(power) for power in range(count)])
    quotients = []
    for numerator in _NUMERATORS:
        denominator = reciprocal.mul_low(fmpq_poly(numerator), count).coeffs()
        if len(denominator) <= count - _MIN_TRAILING_ZEROS:
            quotients.append((len(denominator) - denominator.count(0), numerator, denominator))
    monomial_count, numerator, denominator = min(quotients, default=(0, [], []))
    if 1 < monomial_count <= _MAX_MONOMIAL_COUNT:
        series_term = build_polynomial(numerator, offset + zero_count) / build_polynomial(
            map(int, denominator)
        )
        constant_count = 2 * monomial_count + len(numerator) + zero_count
        yield Fit(define_generating_function(series_term), Family.SPARSE, 0, 0, constant_count)


def _fit_bits(series: list[int], zero_count: int, offset: int) -> Iterator[Fit]:
    """Yield a shift register. If it starts with zeros, they fill it up to the first 1."""
    coefficients = nmod_poly(series, 2).inverse_series_trunc(len(series)).coeffs()
    lags = [lag for lag, coefficient in enumerate(coefficients) if lag and coefficient]
    if zero_count >= len(series) - 1:  # the last tap has not acted yet
        lags.append(zero_count + 1)
    elif max(lags, default=len(series)) >= len(series) - _MIN_TRAILING_ZEROS:
        return
    if 1 < len(lags) < _MAX_BINARY_MONOMIAL_COUNT:
        denominator = add_all(x**lag for lag in (0, *lags))
        quotient = x ** (offset + zero_count) / denominator
        right = build_coefficient(n, quotient) % 2
        # The usual register starts as 0, ..., 0, 1, so the zeros tell its length.
        family = Family.CLASSIC if lags[-1] == zero_count + 1 else Family.SPARSE
        yield Fit(define_terms(right), family, 0, 0, 2 * len(lags))


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield at most one fit over the integers and one modulo 2, if the first nonzero term is 1."""
    integers = [term for term in terms if type(term) is int and term.bit_length() <= _MAX_BITS]
    if len(integers) < max(len(terms), _MIN_TERM_COUNT) or next(filter(None, integers), 0) != 1:
        return
    zero_count = integers.index(1)
    yield from _fit_integers(integers[zero_count:], zero_count, offset)
    if set(integers) == {0, 1}:
        yield from _fit_bits(integers[zero_count:], zero_count, offset)
