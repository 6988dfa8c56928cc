"""Equations modulo an unknown number, such as `a(n) = (a(n-1) + n*a(n-2)) mod 17`.

A recurrence must have the coefficient 1 on a(n), since any polynomial vanishes at some residue.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

from flint import fmpz_mat, fmpz_mod_poly_ctx, fmpz_poly, nmod_poly

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.linear import build_combination
from conjecture.sequences.formulas.number_theory import next_prime
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.recurrences import Monomial, build_monomial, create_sample
from conjecture.sequences.guessing.relations import find_min_degree, solve_modular, split_vector
from conjecture.sequences.guessing.series_equations import Factor, GeneratingFunction, create_ansatz
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    add_all,
    build_coefficient,
    build_index,
    build_initial_values,
    build_polynomial,
    build_range,
    build_sum,
    define_terms,
    k,
    n,
    x,
)

type _Column = tuple[Monomial, int]  # with the power of n that multiplies it

_MAX_ORDER = 16
_MAX_WINDOW_SIZE = 64  # terms for a Hermite normal form
_MIN_PREDICTED_BITS = 5  # in the terms that a recurrence was not fitted to
_MIN_PRIME_PREDICTED_BITS = 20  # where many more equations are tried
_MAX_SERIES_TERM_COUNT = 300
_MAX_SERIES_PRIME = 31
_MAX_ALGEBRAIC_DEGREE = 12


def _list_column_sets() -> list[list[_Column]]:
    """Return the right sides of the recurrences that are tried, shortest first."""
    sets: list[list[_Column]] = [
        [*(((lag,), 0) for lag in range(1, order + 1)), *(((), p) for p in range(power_count))]
        for order, power_count in itertools.product(range(_MAX_ORDER + 1), range(4))
        if order + power_count and (power_count < 2 or order < 2)
    ]
    for order, degree in itertools.product((1, 2, 3), (1, 2)):
        lags = range(1, order + 1)
        linear: list[Monomial] = [*((lag,) for lag in lags), ()]
        sets.append(list(itertools.product(linear, range(degree + 1))))
        if degree == 2:
            products = itertools.combinations_with_replacement(lags, 2)
            sets.append([(monomial, 0) for monomial in (*products, *linear)])
    return sorted(sets, key=len)


def _build_fit(
    columns: list[_Column], coefficients: list[int], modulus: int, terms: list[int], offset: int
) -> Fit:
    polynomials: dict[Monomial, fmpz_poly] = {}
    for (monomial, power), coefficient in zip(columns, coefficients, strict=True):
        polynomials[monomial] = polynomials.get(monomial, 0) + fmpz_poly(
            [0] * power + [coefficient]
        )
    total = build_combination([(p, build_monomial(m).term) for m, p in polynomials.items()])
    order = max(itertools.chain(*polynomials), default=0)
    formula = define_terms(
        Expression(total) % modulus, *build_initial_values("a", offset, terms[:order])
    )
    return Fit(formula, Family.MODULAR, order, 0, len(columns) + 1)


def _fit_unknown_modulus(terms: list[int], offset: int) -> Iterator[Fit]:
    """Yield the recurrence with the fewest coefficients.

    The rows (columns, term) span a lattice, whose Hermite normal form has the coefficients and the
    modulus in its last column.
    """
    for columns in _list_column_sets():
        width = len(columns)
        order = max((lag for monomial, _ in columns for lag in monomial), default=0)
        if len(terms) - order < width + 3:
            continue
        rows = [
            [
                *(math.prod(terms[i - lag] for lag in m) * (offset + i) ** p for m, p in columns),
                term,
            ]
            for i, term in enumerate(terms[order:], order)
        ]
        hermite = fmpz_mat(rows).hnf()
        modulus = int(hermite[width, width])
        if modulus <= max(terms) or any(hermite[i, i] != 1 for i in range(width)):
            continue
        if (len(rows) - width - 1) * math.log2(modulus) >= _MIN_PREDICTED_BITS:
            coefficients = [int(hermite[i, width]) for i in range(width)]
            yield _build_fit(columns, coefficients, modulus, terms, offset)
            return


def _fit_long_recurrence(terms: list[int], offset: int, prime: int) -> Iterator[Fit]:
    """Yield a linear recurrence of an order above `_MAX_ORDER`, by Berlekamp and Massey."""
    *others, _ = fmpz_mod_poly_ctx(prime).minpoly(terms).coeffs()
    predicted_bits = (len(terms) - 2 * len(others)) * math.log2(prime)
    if len(others) > _MAX_ORDER and predicted_bits >= _MIN_PRIME_PREDICTED_BITS:
        columns: list[_Column] = [((lag,), 0) for lag in range(1, len(others) + 1)]
        yield _build_fit(columns, [int(-value) for value in others[::-1]], prime, terms, offset)


def _fit_algebraic_series(terms: list[int], offset: int, prime: int) -> Iterator[Fit]:
    """Yield the recurrence that Hensel's lemma gives for P(x, A) = 0 modulo `prime`.

    If dP/dA starts with c*x^v, then a(n) is -1/c times the coefficient of x^(n+v) in P(x, B), where
    B has the terms before a(n).
    """
    series = GeneratingFunction(create_sample(terms, 0), len(terms))
    spare_count = math.ceil(_MIN_PRIME_PREDICTED_BITS / math.log2(prime))
    for degree in range(2, _MAX_ALGEBRAIC_DEGREE + 1):
        system = series.build_system(create_ansatz([Factor()], degree), prime)
        if not (shape := find_min_degree(system, spare_count)):
            continue
        vector = solve_modular(system, *shape)
        polynomials = [nmod_poly(p, prime) for p in split_vector(vector, shape[0])]
        powers = [nmod_poly(column, prime) for column in system.columns.tolist()]
        derivative: nmod_poly = sum(
            i * polynomials[i] * powers[i - 1] for i in range(1, degree + 1)
        )
        valuation = next((i for i in range(len(terms) // 4) if derivative[i] != 0), None)
        if valuation is None or not any(polynomials[2:]):
            return
        prefix = build_sum(k, build_range(0, build_index(-offset - 1)), a(k + offset) * x**k)
        total = add_all(
            build_polynomial(map(int, (p * (-1 / derivative[valuation])).coeffs())) * prefix**power
            for power, p in enumerate(polynomials)
            if p
        )
        power = n + (valuation - offset)
        right = build_coefficient(power, total) % prime
        initial_values = build_initial_values("a", offset, terms[: valuation + 1])
        yield Fit(
            define_terms(right, *initial_values), Family.MODULAR, valuation + 1, 0, len(vector)
        )
        return


def _convert_to_residues(terms: Sequence[Exact]) -> list[int]:
    """Return `terms` if they may be residues, and otherwise []."""
    residues = [term for term in terms if isinstance(term, int) and 0 <= term < 2**64]
    return residues if len(residues) == len(terms) and any(residues) else []


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a short recurrence modulo any number above the terms."""
    if residues := _convert_to_residues(terms[:_MAX_WINDOW_SIZE]):
        yield from _fit_unknown_modulus(residues, offset)


def find_prime_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a long recurrence or an algebraic equation modulo the least prime above the terms."""
    if residues := _convert_to_residues(terms):
        prime = next_prime(max(residues))
        yield from _fit_long_recurrence(residues, offset, prime)
        if prime <= _MAX_SERIES_PRIME and len(terms) <= _MAX_SERIES_TERM_COUNT:
            yield from _fit_algebraic_series(residues, offset, prime)
