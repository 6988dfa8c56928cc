"""Equations for the generating function A(x): algebraic, differential, q-difference and Mahler.

A monomial is a product of `Factor`s, such as A(x)*A''(x) or A(x)*A(2*x).
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from flint import fmpz_poly, nmod_poly

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import GF_NAME, Form, Formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing import recurrences
from conjecture.sequences.guessing.order_basis import System
from conjecture.sequences.guessing.recurrences import Recurrence, Sample
from conjecture.sequences.guessing.relations import Relation, create_relation, find_relation
from conjecture.sequences.solvers import algebraic
from conjecture.sequences.solvers.builder import (
    Expression,
    add_all,
    apply_operator,
    build_initial_values,
    declare_sequence,
    multiply_all,
    prepend_factor,
    x,
)

_MAX_OFFSET = 4  # above it, the series of the ansatz starts at x^0 whatever the offset
_MAX_INITIAL_COUNT = 8
_SCREENED_TERM_COUNT = 16
_MAX_LINEAR_TERM_COUNT = 100  # above it, a linear equation is given only as a recurrence


@dataclass(frozen=True, slots=True)
class Factor:
    """The derivative of A of `order`, at `scale * x^exponent`."""

    order: int = 0
    scale: int = 1
    exponent: int = 1

    def build_expression(self) -> Expression:
        return declare_sequence(GF_NAME + "'" * self.order)(self.scale * x**self.exponent)


type Monomial = tuple[Factor, ...]


@dataclass(frozen=True, slots=True)
class SeriesAnsatz:
    monomials: tuple[Monomial, ...]  # simplest first
    is_exponential: bool = False

    @property
    def order(self) -> int:
        """The order of the highest derivative."""
        return max(factor.order for factor in itertools.chain(*self.monomials))


def create_ansatz(
    factors: Sequence[Factor], degree: int, min_degree: int = 0, is_exponential: bool = False
) -> SeriesAnsatz:
    """Return the products of `min_degree` to `degree` of `factors`."""
    sizes = range(min_degree, degree + 1)
    products = (itertools.combinations_with_replacement(factors, size) for size in sizes)
    return SeriesAnsatz(tuple(itertools.chain(*products)), is_exponential)


def list_derivatives(order: int) -> list[Factor]:
    """Return A, A', ..., up to the derivative of `order`."""
    return list(map(Factor, range(order + 1)))


class GeneratingFunction:
    """The first `max_term_count` terms of `sample` as a series, with its monomials cached."""

    def __init__(self, sample: Sample, max_term_count: int) -> None:
        self.sample = sample
        self.origin = sample.offset if 0 <= sample.offset <= _MAX_OFFSET else 0
        self.precision = self.origin + min(sample.term_count, max_term_count)
        self._get_product = cache(self._compute_product)

    def _compute_factor(self, factor: Factor, is_exponential: bool, prime: int) -> nmod_poly:
        residues = self.sample.get_residues(prime)[: self.precision - self.origin].tolist()
        coefficients = [0] * self.origin + residues
        if is_exponential:
            factorials = itertools.accumulate(
                range(1, self.precision), lambda product, i: product * i % prime, initial=1
            )
            coefficients = [
                value * pow(factorial, -1, prime)
                for value, factorial in zip(coefficients, factorials, strict=True)
            ]
        series = nmod_poly(coefficients, prime)
        for _ in range(factor.order):
            series = series.derivative()
        if (factor.scale, factor.exponent) == (1, 1):
            return series
        values = [0] * (factor.exponent * self.precision)
        values[:: factor.exponent] = (
            series[i] * pow(factor.scale, i, prime) for i in range(self.precision)
        )
        return nmod_poly(values[: self.precision], prime)

    def _compute_product(
        self, monomial: Monomial, is_exponential: bool, prime: int
    ) -> tuple[nmod_poly, list[int]]:
        if len(monomial) > 1:
            left, right = (
                self._get_product(part, is_exponential, prime)[0]
                for part in (monomial[:-1], monomial[-1:])
            )
            series = left.mul_low(right, self.precision)
        elif monomial:
            series = self._compute_factor(monomial[0], is_exponential, prime)
        else:
            series = nmod_poly([1], prime)
        return series, [*map(int, series.coeffs()), *[0] * (self.precision - series.length())]

    def build_system(self, ansatz: SeriesAnsatz, prime: int) -> System:
        """Return the equations for the coefficients of x that the terms determine."""
        rows = [self._get_product(m, ansatz.is_exponential, prime)[1] for m in ansatz.monomials]
        return System(np.array(rows, np.int64)[:, : self.precision - ansatz.order], None, prime)

    def guess_relation(self, ansatz: SeriesAnsatz, min_spare_count: int) -> Relation | None:
        """Return the coefficients of the monomials of `ansatz` in an equation, or None."""
        spare_count = min_spare_count + self.origin
        if len(ansatz.monomials) - 1 + spare_count > self.precision - ansatz.order:
            return None
        build_system = partial(self.build_system, ansatz)
        return find_relation(build_system, self.sample.max_bit_length, spare_count)


def convert_to_recurrence(
    ansatz: SeriesAnsatz, relation: Relation, shift: int
) -> Recurrence | None:
    """Return the recurrence of a linear differential equation, whose x^i has the index i + `shift`.

    A polynomial on the right side changes only the first terms.
    """
    summands = [
        (monomial[0].order, power, coefficient)
        for monomial, polynomial in zip(ansatz.monomials, relation.polynomials, strict=True)
        for power, coefficient in enumerate(polynomial.coeffs())
        if monomial and coefficient
    ]
    lags = [power - order for order, power, _ in summands]
    polynomials = [fmpz_poly()] * (max(lags) - min(lags) + 1)
    for order, power, coefficient in summands:
        lag = power - order - min(lags)
        factors = (fmpz_poly([-shift - lag - i, 1]) for i in range(order))
        polynomials[lag] = polynomials[lag] + math.prod(factors, start=coefficient)
    reduced = Relation(create_relation(polynomials).polynomials, relation.constant_count)
    linear_ansatz = recurrences.create_linear_ansatz(len(polynomials) - 1)
    return recurrences.create_recurrence(linear_ansatz, reduced)


def _build_equation(ansatz: SeriesAnsatz, relation: Relation) -> Expression:
    """Return `relation` with the summand that has the lowest power of x alone on the left."""
    summands = [(m, p) for m, p in zip(ansatz.monomials, relation.polynomials, strict=True) if p]

    def rank_summand(summand: tuple[Monomial, fmpz_poly]) -> tuple[bool, int]:
        monomial, polynomial = summand
        valuation = next(i for i, value in enumerate(polynomial.coeffs()) if value)
        return not monomial, valuation - sum(factor.order for factor in monomial)

    def build_summand(monomial: Monomial, polynomial: fmpz_poly) -> Expression:
        if not monomial:
            return algebraic.build_factored(polynomial)
        powers = (f.build_expression() ** len(list(g)) for f, g in itertools.groupby(monomial))
        return prepend_factor(algebraic.build_factored(polynomial), multiply_all(powers))

    left_monomial, left_polynomial = min(summands, key=rank_summand)
    sign = 1 if next(filter(None, left_polynomial.coeffs())) > 0 else -1
    right = add_all(build_summand(m, -sign * p) for m, p in summands if m != left_monomial)
    return apply_operator("eq", build_summand(left_monomial, sign * left_polynomial), right)


def build_equation_fits(
    ansatz: SeriesAnsatz, relation: Relation, terms: Sequence[Exact], offset: int
) -> Iterator[Fit]:
    """Yield the equation, with the fewest initial values that select its solution `terms`."""
    form = Form.EGF_EQUATION if ansatz.is_exponential else Form.GF_EQUATION
    equation = _build_equation(ansatz, relation).term
    for count in range(min(_MAX_INITIAL_COUNT, len(terms) // 2)):
        formula = Formula(form, build_initial_values("a", offset, terms[:count]), equation)
        if extend_sequence(formula, terms[:_SCREENED_TERM_COUNT], offset, 1):
            yield Fit(formula, Family.ALGEBRAIC, count, 0, relation.constant_count)
            return


def build_fits(
    ansatz: SeriesAnsatz, relation: Relation, terms: Sequence[Exact], series: GeneratingFunction
) -> Iterator[Fit]:
    """Yield the equation `relation`, and its explicit solution or its recurrence if it has one."""
    offset = series.sample.offset
    shift = offset - series.origin
    factors = set(itertools.chain(*ansatz.monomials))
    is_linear = all(len(monomial) < 2 for monomial in ansatz.monomials)
    if factors == {Factor()}:
        constant_term = 0 if series.origin else terms[0]
        yield from algebraic.solve_algebraic_equation(relation.polynomials, constant_term, shift)
    elif is_linear and ansatz.order:
        if recurrence := convert_to_recurrence(ansatz, relation, shift):
            yield from recurrences.build_minimal_fits(recurrence, terms, series.sample)
        if len(terms) > _MAX_LINEAR_TERM_COUNT:
            return
    if shift == 0:
        yield from build_equation_fits(ansatz, relation, terms, offset)
