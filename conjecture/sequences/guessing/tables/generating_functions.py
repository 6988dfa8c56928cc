"""Rational and quadratic generating functions A(x,y), whose coefficient of x^n*y^k is T(n,k)."""

import itertools
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from flint import fmpz_mpoly, nmod_poly

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Form, Formula, Y
from conjecture.sequences.guessing.order_basis import Residues
from conjecture.sequences.guessing.relations import compute_max_bit_length, reduce_terms
from conjecture.sequences.guessing.tables import bivariate
from conjecture.sequences.guessing.tables.table import Table
from conjecture.sequences.solvers.algebraic import split_square
from conjecture.sequences.solvers.builder import Expression, apply_operator, x

_MAX_DEGREE = 5
_MAX_ROW_COUNT = 20
_MIN_SPARE_COUNT = 3
_build_factored = partial(bivariate.build_factored, variables=(x, Expression(Y)), is_ascending=True)


def _solve_equation(polynomials: list[fmpz_mpoly], monomial: fmpz_mpoly) -> Iterator[Expression]:
    """Yield `monomial * A` for each root A of the linear or quadratic equation `polynomials`."""
    c, b, a = [*polynomials, 0 * monomial][:3]
    if a == 0:
        if b != 0:
            sign = 1 if b(0, 0) > 0 else -1
            yield _build_factored(-sign * c * monomial) / _build_factored(sign * b)
        return
    if b * b == 4 * a * c:
        return
    coefficient, radicand = split_square(b * b - 4 * a * c)
    if a.coeffs()[-1] < 0:
        a, b = -a, -b
    root = _build_factored(coefficient, cofactor=apply_operator("sqrt", _build_factored(radicand)))
    divisor = a.gcd(monomial)
    for numerator in (_build_factored(-b) + root, _build_factored(-b) - root):
        yield _build_factored(monomial / divisor) * numerator / _build_factored(2 * a / divisor)


def find_fits(table: Table) -> Iterator[Fit]:
    """Yield the generating function of the complete rows of a regular `table`."""
    rows = table.rows[:_MAX_ROW_COUNT]
    terms = list(itertools.chain(*rows))
    size = len(rows)
    width = size + _MAX_DEGREE  # x is z^width and y is z, in a series in z

    @cache
    def get_powers(prime: int) -> Residues:
        """Return A^0, A^1 and A^2, with the axes (power, n, k), after `_MAX_DEGREE` zero rows."""
        padded = [value for row in rows for value in [*row, *[0] * (width - len(row))]]
        series = nmod_poly(reduce_terms(padded, prime).tolist(), prime)
        powers = np.zeros((3, (_MAX_DEGREE + size) * width), np.int64)
        for power, values in enumerate(powers[:, _MAX_DEGREE * width :]):
            coefficients = series.pow_trunc(power, size * width).coeffs()
            values[: len(coefficients)] = list(map(int, coefficients))
        return powers.reshape(3, -1, width)

    def build_columns(power_count: int, exponents: list[tuple[int, int]], prime: int) -> Residues:
        powers = get_powers(prime)[:power_count]
        shifted = [np.roll(powers, shift, (1, 2))[:, _MAX_DEGREE:] for shift in exponents]
        return np.stack(shifted, axis=1).reshape(power_count, len(exponents), -1)

    start = table.shape.first_row
    # In a triangle, the power of y in a monomial does not exceed that of x.
    shapes = itertools.product(range(1, _MAX_DEGREE + 1), (2, 3))
    for degree, power_count in sorted(shapes, key=lambda s: s[1] * (s[0] + 1) * (s[0] + 2)):
        exponents = [(i, j) for i in range(degree + 1) for j in range(i + 1)]
        if power_count * len(exponents) - 1 + _MIN_SPARE_COUNT > len(terms):
            return
        build = partial(build_columns, power_count, exponents)
        max_bit_length = compute_max_bit_length(terms)
        if polynomials := bivariate.guess_polynomials(
            build, exponents, max_bit_length, _MIN_SPARE_COUNT
        ):
            constant_count = sum(map(len, polynomials)) - 1
            for body in _solve_equation(
                polynomials, bivariate.create_polynomial({(start, start): 1})
            ):
                formula = Formula(Form.BIVARIATE_GF, body=body.term)
                yield Fit(formula, Family.TRIANGLE, 0, 0, constant_count)
            return
