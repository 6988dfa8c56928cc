"""Polynomials in two variables: as the solution of a linear system, and as factored terms."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from flint import fmpz_mpoly, fmpz_mpoly_ctx

from conjecture.sequences.guessing.order_basis import Residues, System
from conjecture.sequences.guessing.relations import find_relation
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    add_all,
    multiply_all,
    prepend_factor,
    to_expression,
)

type Exponents = tuple[int, int]
type Variables = tuple[Expression, Expression]


def create_polynomial(coefficients: dict[Exponents, int]) -> fmpz_mpoly:
    return fmpz_mpoly_ctx.get(("u", "v"), "deglex").from_dict(coefficients)


def guess_polynomials(
    build_columns: Callable[[int], Residues],
    exponents: Sequence[Exponents],
    max_bit_length: int,
    min_spare_count: int,
    is_monic: bool = False,
) -> list[fmpz_mpoly]:
    """Return coprime polynomials whose coefficients make the columns sum to zero, or [].

    `build_columns(prime)` has the axes (polynomial, monomial, equation), and `exponents` lists the
    monomials, 1 first. If `is_monic`, the first polynomial is a constant.
    """
    omitted_count = is_monic * (len(exponents) - 1)

    def build_system(prime: int) -> System:
        columns = np.concatenate(build_columns(prime))
        columns = np.concatenate([columns[:1], columns[1 + omitted_count :]])
        return System(columns, np.zeros(columns.shape[1], np.int64), prime)

    if not (relation := find_relation(build_system, max_bit_length, min_spare_count, max_degree=0)):
        return []
    vector = [int(polynomial[0]) for polynomial in relation.polynomials]
    vector[1:1] = [0] * omitted_count
    polynomials = [
        create_polynomial(dict(zip(exponents, vector[start:], strict=False)))
        for start in range(0, len(vector), len(exponents))
    ]
    divisor = reduce(fmpz_mpoly.gcd, polynomials)
    return [polynomial / divisor for polynomial in polynomials]


def build_expanded(polynomial: fmpz_mpoly, variables: Variables, is_ascending: bool) -> Expression:
    """Return the sum of the monomials of `polynomial`, ordered by total degree."""
    u, v = variables
    monomials = sorted(
        polynomial.terms(), key=lambda term: sum(term[0]) * (1 if is_ascending else -1)
    )
    return add_all(int(value) * u ** int(i) * v ** int(j) for (i, j), value in monomials)


def build_factored(
    polynomial: fmpz_mpoly,
    variables: Variables,
    cofactor: Expression = ONE,
    is_ascending: bool = False,
) -> Expression:
    """Return `polynomial` as a product of irreducible factors, times `cofactor`."""
    content, factors = polynomial.factor()
    if polynomial == 0:
        return to_expression(0)
    powers = []
    for factor, power in sorted(factors, key=lambda pair: len(pair[0])):
        sign = -1 if is_ascending and min(factor.terms(), key=lambda t: sum(t[0]))[1] < 0 else 1
        content *= sign**power
        powers.append(build_expanded(sign * factor, variables, is_ascending) ** int(power))
    return prepend_factor(int(content), multiply_all([*powers, cofactor]))
