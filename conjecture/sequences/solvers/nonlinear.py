"""Polynomial recurrences with doubly exponential growth, such as a(n) = a(n-1)^3 - 3*a(n-1).

There are fewer terms than monomials, but the terms are large. So the relation with small
coefficients is unique, and lattice reduction finds it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from operator import mul

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    a,
    add_all,
    build_initial_values,
    define_terms,
    multiply_all,
    n,
    prepend_factor,
)
from conjecture.sequences.solvers.relations import find_short_relation

type _Monomial = tuple[int, ...]  # the exponents of n, a(n-1), a(n-2), ...

_MAX_TERM_BITS = 1200
_MIN_TERM_BITS = 24
_WEIGHT = 2**64  # of the equations, against the size of the coefficients
# (order, degree in the previous terms, degree in n, lag of a previous term that multiplies a(n))
_SHAPES = (
    *((1, 2, 0, 0), (1, 5, 0, 0), (2, 2, 0, 0), (1, 3, 1, 0), (2, 3, 0, 0)),
    *((3, 2, 0, 0), (2, 2, 1, 0), (1, 2, 2, 0), (3, 3, 0, 0), (4, 2, 0, 0)),
    *((2, 4, 0, 2), (3, 3, 0, 3)),
)


def _list_monomials(order: int, degree: int, index_degree: int) -> list[_Monomial]:
    """Return the monomials of a shape, highest degree first."""
    powers = itertools.product(range(degree, -1, -1), repeat=order)
    bounded = sorted((p for p in powers if sum(p) <= degree), key=sum, reverse=True)
    return [(i, *p) for p in bounded for i in range(index_degree, -1, -1)]


def _fit_shape(terms: list[int], offset: int, shape: tuple[int, int, int, int]) -> Fit | None:
    order, degree, index_degree, divisor_lag = shape
    monomials = _list_monomials(order, degree, index_degree)
    rows = []
    for i in range(order, len(terms)):
        variables = [offset + i, *terms[i - order : i][::-1]]
        left = terms[i] * (terms[i - divisor_lag] if divisor_lag else 1)
        rows.append(
            [-left, *(math.prod(map(pow, variables, powers, strict=True)) for powers in monomials)]
        )
    if len(rows) < 3:
        return None
    columns = [[_WEIGHT * value for value in column] for column in zip(*rows, strict=True)]
    relation = find_short_relation(columns)
    if not relation[0] or any(sum(map(mul, relation, row, strict=True)) for row in rows):
        return None
    cost = sum(abs(c).bit_length() + 4 for c in relation if c) + len(relation) / 2
    term_bits = sum(term.bit_length() for term in terms[order:])
    if 2 * cost > term_bits:
        return None
    leading, *coefficients = (c if relation[0] > 0 else -c for c in relation)
    bases = [n, *(a(n - lag) for lag in range(1, order + 1))]
    total = add_all(
        prepend_factor(c, multiply_all(base**e for base, e in zip(bases, powers, strict=True)))
        for c, powers in zip(coefficients, monomials, strict=True)
        if c
    )
    right = total / (leading * a(n - divisor_lag) if divisor_lag else leading)
    formula = define_terms(right, *build_initial_values("a", offset, terms[:order]))
    return Fit(formula, Family.PROGRAM, order, 0, math.ceil(len(rows) * cost / term_bits))


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first shape that fits, if the bit size of `terms` grows geometrically."""
    if not all(type(term) is int for term in terms):
        return
    window = list(itertools.takewhile(lambda t: t.bit_length() < _MAX_TERM_BITS, map(int, terms)))
    sizes = [term.bit_length() for term in window]
    if len(sizes) >= 4 and sizes[-1] > max(_MIN_TERM_BITS, 1.5 * sizes[-3]):
        fits = (_fit_shape(window, offset, shape) for shape in _SHAPES)
        yield from itertools.islice(filter(None, fits), 1)
