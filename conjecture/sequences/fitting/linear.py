"""Fitting a template that is linear in its holes, by exact linear algebra.

`a(n) = (?poly*a(n-1) + ?)/?poly` gives one linear equation in the unknown coefficients for each
term. A rank modulo a prime rejects most templates; a null space over the integers fits the rest.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from flint import fmpq_mat, fmpz, fmpz_mod_poly_ctx, fmpz_poly, nmod_mat

from conjecture.sequences.formulas.formula import N, add_constant, build_call, build_number
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.terms import Term

PRIME = 2**31 - 1  # a product of two residues fits in int64
MAX_DEGREE = 14
_MAX_FLAT_SUM_LENGTH = 40
_ONE = Term("1")

type SignedTerm = tuple[bool, Term]  # True if the term is subtracted
type Products = Sequence[tuple[fmpz_poly, Term]]  # each polynomial multiplies its term


@dataclass(frozen=True, slots=True)
class Column:
    """One summand of a linear combination, without its coefficient."""

    expression: Term
    values: Sequence[Exact]  # from the last target backwards, as far as they are defined
    is_polynomial: bool = False  # whether the coefficient is a polynomial in n


@dataclass(frozen=True, slots=True)
class Solution:
    expression: Term
    constant_count: int  # degrees of freedom
    bit_length: int = 0  # of all the coefficients together


@cache
def _get_polynomial_ring() -> fmpz_mod_poly_ctx:
    return fmpz_mod_poly_ctx(PRIME)


def _compute_residues(values: Sequence[Exact]) -> list[int]:
    return [
        v % PRIME if isinstance(v, int) else int(v.p * pow(v.q, PRIME - 2, PRIME) % PRIME)
        for v in values
    ]


def compute_null_space(rows: Sequence[Sequence[Exact]]) -> list[list[fmpz]]:
    """Return a basis of integer vectors that are orthogonal to all `rows`."""
    basis, nullity = fmpq_mat([list(row) for row in rows]).numer_denom()[0].nullspace()
    return basis.transpose().tolist()[:nullity]


def compute_recurrence_order(terms: Sequence[Exact]) -> tuple[int, int]:
    """Return the order of the shortest linear recurrence modulo `PRIME`, and its irregular count.

    The irregular terms are those before the recurrence's initial values.
    """
    if not any(residues := _compute_residues(terms)):
        return 0, 0
    coefficients = _get_polynomial_ring().minpoly(residues).coeffs()
    irregular_count = next(i for i, coefficient in enumerate(coefficients) if coefficient != 0)
    return len(coefficients) - 1 - irregular_count, irregular_count


def solve_recurrence(
    terms: Sequence[Exact], name: str, max_irregular_count: int
) -> Solution | None:
    """Return the shortest linear recurrence for the sequence `name`, if it leaves a spare term."""
    skip_counts = {0, min(2, max_irregular_count), max_irregular_count // 2, max_irregular_count}
    for skip_count in sorted(skip_counts):
        order, irregular_count = compute_recurrence_order(terms[skip_count:])
        if 2 * (order + irregular_count) < len(terms) - skip_count:
            irregular_count += skip_count
            break
    else:
        return None
    if irregular_count > max_irregular_count:
        return None
    if order == 0:
        return Solution(build_number(0), 1)
    window = terms[irregular_count : irregular_count + 2 * order + 2]
    columns = [
        Column(build_call(name, add_constant(N, -lag)), window[-lag - 1 :: -1])
        for lag in range(1, order + 1)
    ]
    return solve_combination(window, range(len(window)), columns)


def solve_combination(
    targets: Sequence[Exact],
    indices: Sequence[int],
    columns: Sequence[Column],
    has_denominator: bool = False,
    max_irregular_count: int = 0,
) -> Solution | None:
    """Solve `d*target = sum(c*column)` for coefficients of minimal degree, leaving a spare term.

    `indices` gives n for each target. d is a polynomial in n if `has_denominator`, else a constant.
    Up to `max_irregular_count` first equations are omitted, if enough remain.
    """
    row_count = min(len(column.values) for column in columns)
    if row_count <= len(columns):
        return None
    rows = range(len(targets) - 1, len(targets) - 1 - row_count, -1)
    columns = [Column(_ONE, [-targets[i] for i in rows], has_denominator), *columns]
    polynomial_count = sum(column.is_polynomial for column in columns)
    max_degree = reduced_degree = 0
    if polynomial_count:
        max_degree = min(MAX_DEGREE, (row_count - len(columns)) // polynomial_count)
        # The widest system has no rows left for irregular terms, so a narrower one is tested too.
        degree_reduction = math.ceil((max_irregular_count + 1) / polynomial_count)
        reduced_degree = max(0, max_degree - degree_reduction)

    def count_equations(degree: int, spare_count: int) -> int:
        width = len(columns) + polynomial_count * degree
        return max(width - 1 + spare_count, min(row_count - max_irregular_count, width + 8))

    residues = np.array([_compute_residues(c.values[:row_count]) for c in columns]).T
    powers = np.ones((row_count, max_degree + 1), dtype=np.int64)
    bases = np.array([indices[i] % PRIME for i in rows])
    for power in range(max_degree):
        powers[:, power + 1] = powers[:, power] * bases % PRIME
    cells = residues[:, :, None] * powers[:, None, :] % PRIME  # (row, column, power)
    is_polynomial = [[column.is_polynomial] for column in columns]
    degrees = np.where(is_polynomial, np.arange(max_degree + 1), MAX_DEGREE + 1)  # (column, power)
    degrees[:, 0] = 0

    def is_singular(degree: int, spare_count: int) -> bool:
        matrix = cells[: count_equations(degree, spare_count), degrees <= degree]
        return nmod_mat(*matrix.shape, matrix.ravel().tolist(), PRIME).rank() < matrix.shape[1]

    def solve_exactly(degree: int) -> Solution | None:
        matrix = [
            [c.values[row] * n**p for c in columns for p in range(degree * c.is_polynomial + 1)]
            for row, n in enumerate(indices[i] for i in rows[: count_equations(degree, 2)])
        ]
        solutions = (_build_solution(v, columns, degree) for v in compute_null_space(matrix))
        return next(filter(None, solutions), None)

    if not any(is_singular(degree, 1) for degree in {max_degree, reduced_degree}):
        return None
    for degree in range(max_degree + 1):
        if is_singular(degree, 2) and (solution := solve_exactly(degree)):
            # Piecewise smooth terms fit by accident, with coefficients as long as the terms.
            max_bit_length = 24 + 0.6 * sum(get_bit_size(target) + 1 for target in targets)
            return solution if solution.bit_length <= max_bit_length else None
    return None


def _build_solution(vector: list[fmpz], columns: Sequence[Column], degree: int) -> Solution | None:
    """Convert a null `vector` to a quotient. The first of `columns` is the targets'."""
    coefficients = iter(vector)
    polynomials = [
        fmpz_poly(list(itertools.islice(coefficients, degree + 1 if column.is_polynomial else 1)))
        for column in columns
    ]
    if polynomials[0] == 0:
        return None
    divisor = reduce(fmpz_poly.gcd, polynomials)
    reduced = [polynomial // divisor for polynomial in polynomials]
    products = [(p, column.expression) for p, column in zip(reduced, columns, strict=True)]
    constant_count = sum(polynomial.length() for polynomial in polynomials) - 1
    return Solution(
        expression=build_quotient(products[1:], products[:1]),
        constant_count=max(constant_count, 1),
        bit_length=sum(c.bit_length() for polynomial in reduced for c in polynomial.coeffs()),
    )


def build_signed_sum(summands: list[SignedTerm]) -> Term:
    """Add `summands`. A long sum is a balanced tree, to stay within the depth limit of terms."""
    if len(summands) > _MAX_FLAT_SUM_LENGTH:
        middle = len(summands) // 2
        halves = summands[:middle], summands[middle:]
        return Term("add", tuple(map(build_signed_sum, halves)))
    (is_negative, total), *rest = summands or [(False, build_number(0))]
    total = _negate_first_factor(total) if is_negative else total
    for is_negative, summand in rest:
        total = Term("sub" if is_negative else "add", (total, summand))
    return total


def _negate_first_factor(term: Term) -> Term:
    if term.head == "mul":
        return Term("mul", (_negate_first_factor(term.args[0]), term.args[1]))
    return Term("neg", (term,))


def _build_product(factors: list[Term]) -> Term:
    return reduce(lambda x, y: Term("mul", (x, y)), [f for f in factors if f != _ONE] or [_ONE])


def _build_power(base: Term, exponent: int) -> Term:
    if exponent == 0:
        return _ONE
    return base if exponent == 1 else Term("pow", (base, build_number(exponent)))


def _build_variable_power(variable: Term, exponent: int) -> Term:
    """Return `variable^exponent`. The square of `q^n` is `q^(2*n)`."""
    if variable.head == "pow" and exponent > 1:
        base, index = variable.args
        return Term("pow", (base, Term("mul", (build_number(exponent), index))))
    return _build_power(variable, exponent)


def _list_monomials(polynomial: fmpz_poly, variable: Term) -> list[SignedTerm]:
    """Return the nonzero monomials of `polynomial` in `variable`, highest power first."""
    return [
        (
            value < 0,
            _build_product([build_number(abs(value)), _build_variable_power(variable, power)]),
        )
        for power, value in reversed(list(enumerate(map(int, polynomial.coeffs()))))
        if value
    ]


def build_combination(products: Products, variable: Term = N) -> Term:
    """Return the sum of polynomial times expression over `products`, with factored polynomials."""
    summands = []
    for polynomial, expression in products:
        content, factors = polynomial.factor()
        if expression == _ONE and sum(multiplicity for _, multiplicity in factors) <= 1:
            summands += _list_monomials(polynomial, variable)
        elif polynomial != 0:
            factors.sort(key=lambda factor: (factor[0].degree(), abs(factor[0][0])))
            powers = [
                _build_variable_power(build_signed_sum(_list_monomials(factor, variable)), power)
                for factor, power in factors
            ]
            product = _build_product([build_number(abs(int(content))), *powers, expression])
            summands.append((content < 0, product))
    return build_signed_sum(summands)


def build_quotient(numerator: Products, denominator: Products, variable: Term = N) -> Term:
    """Return the quotient of two combinations, with a denominator that starts with a plus sign."""
    sign = 1 if denominator[0][0].leading_coefficient() > 0 else -1
    dividend, divisor = (
        build_combination([(sign * polynomial, term) for polynomial, term in products], variable)
        for products in (numerator, denominator)
    )
    return dividend if divisor == _ONE else Term("div", (dividend, divisor))
