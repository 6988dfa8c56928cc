"""Recurrences with polynomial coefficients: holonomic, q-holonomic, bilinear and quadratic ones.

A monomial is a tuple of lags: `(0, 4)` is a(n)*a(n-4), and `()` is 1. No monomial has the lag 0
twice, so a relation can be solved for a(n).
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from flint import fmpz_poly

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.linear import build_quotient
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.order_basis import Residues, System
from conjecture.sequences.guessing.relations import (
    Relation,
    compute_max_bit_length,
    create_relation,
    evaluate_polynomial,
    find_relation,
    get_prime,
    reduce_terms,
)
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    build_equation,
    build_index,
    define_terms,
    multiply_all,
    n,
    to_expression,
)

type Monomial = tuple[int, ...]

MAX_IRREGULAR_COUNT = 3
_MAX_EXTENDED_COUNT = 3000  # terms that the search for a lower order computes


@dataclass(frozen=True, slots=True)
class Sample:
    """Consecutive terms from the index `offset`, as residues modulo any prime."""

    get_residues: Callable[[int], Residues]
    term_count: int
    offset: int
    max_bit_length: int  # of a plausible relation


def create_sample(terms: Sequence[Exact], offset: int) -> Sample:
    get_residues = cache(partial(reduce_terms, terms))
    return Sample(get_residues, len(terms), offset, compute_max_bit_length(terms))


@dataclass(frozen=True, slots=True)
class Ansatz:
    """The `monomials` of a recurrence. Its coefficients are polynomials in n, or in `base^n`."""

    monomials: tuple[Monomial, ...]
    base: int | None = None

    @property
    def order(self) -> int:
        return max(itertools.chain(*self.monomials), default=0)

    def compute_points(self, offset: int, indices: Residues, prime: int) -> Residues:
        """Return the variable of the coefficients at each n = `offset` + index, modulo `prime`."""
        if self.base is None:
            return (offset % prime + indices) % prime
        return np.array([pow(self.base, offset + i, prime) for i in indices.tolist()], np.int64)

    def build_system(self, sample: Sample, indices: Residues, prime: int) -> System:
        """Return the equations for the terms of `sample` at the 0-based `indices`."""
        residues = sample.get_residues(prime)
        columns = np.ones((len(self.monomials), len(indices)), np.int64)
        for column, monomial in zip(columns, self.monomials, strict=True):
            for lag in monomial:
                column[:] = column * residues[indices - lag] % prime
        return System(columns, self.compute_points(sample.offset, indices, prime), prime)


def create_linear_ansatz(order: int, stride: int = 1, is_homogeneous: bool = True) -> Ansatz:
    """Return the ansatz a(n), a(n - stride), ..., a(n - order*stride)."""
    monomials = [(lag * stride,) for lag in range(order + 1)]
    return Ansatz(tuple(monomials if is_homogeneous else [*monomials, ()]))


def create_bilinear_ansatz(order: int) -> Ansatz:
    """Return the ansatz of Somos sequences: the products a(n-i)*a(n-j) with i + j = `order`."""
    return Ansatz(tuple((lag, order - lag) for lag in range(order // 2 + 1)))


def create_polynomial_ansatz(order: int, degree: int) -> Ansatz:
    """Return every monomial up to `degree` in a(n), ..., a(n-order) that is linear in a(n)."""
    products = (
        itertools.combinations_with_replacement(range(order + 1), size)
        for size in range(degree + 1)
    )
    return Ansatz(tuple(m for m in itertools.chain(*products) if m.count(0) < 2))


@dataclass(frozen=True, slots=True)
class Recurrence:
    """The equation `sum(polynomial * monomial) = 0`. No polynomial is zero."""

    ansatz: Ansatz
    relation: Relation

    @property
    def is_linear(self) -> bool:
        return all(len(monomial) < 2 for monomial in self.ansatz.monomials)

    def list_summands(self) -> list[tuple[Monomial, fmpz_poly]]:
        return list(zip(self.ansatz.monomials, self.relation.polynomials, strict=True))


def create_recurrence(ansatz: Ansatz, relation: Relation) -> Recurrence | None:
    """Return `relation` without its zero summands, or None if it does not involve a(n)."""
    pairs = [(m, p) for m, p in zip(ansatz.monomials, relation.polynomials, strict=True) if p != 0]
    if len(pairs) < 2 or not any(0 in monomial for monomial, _ in pairs):
        return None
    monomials, polynomials = zip(*pairs, strict=True)
    return Recurrence(Ansatz(monomials, ansatz.base), replace(relation, polynomials=polynomials))


def guess_recurrence(
    sample: Sample, ansatz: Ansatz, max_equation_count: int, min_spare_count: int
) -> Recurrence | None:
    """Return a recurrence that the last `max_equation_count` terms of `sample` satisfy, or None."""
    # The last terms come first, so that the equations which may be skipped are the earliest.
    indices = np.arange(sample.term_count - 1, ansatz.order - 1, -1)[:max_equation_count]
    build_system = partial(ansatz.build_system, sample, indices)
    max_skip_count = min(MAX_IRREGULAR_COUNT, sample.term_count // 5)
    relation = find_relation(build_system, sample.max_bit_length, min_spare_count, max_skip_count)
    return create_recurrence(ansatz, relation) if relation else None


def find_exceptions(recurrence: Recurrence, sample: Sample) -> list[int]:
    """Return the 0-based indices, from the order on, of terms that `recurrence` does not give."""
    prime = get_prime()
    indices = np.arange(recurrence.ansatz.order, sample.term_count)
    system = recurrence.ansatz.build_system(sample, indices, prime)
    assert system.points is not None
    residuals = np.zeros_like(indices)
    leading = np.zeros_like(indices)
    for column, (monomial, polynomial) in zip(
        system.columns, recurrence.list_summands(), strict=True
    ):
        values = evaluate_polynomial(polynomial, system.points, prime)
        residuals += values * column % prime
        if 0 in monomial:
            cofactor = Ansatz((tuple(lag for lag in monomial if lag),))
            leading += values * cofactor.build_system(sample, indices, prime).columns[0] % prime
    return indices[(residuals % prime != 0) | (leading % prime == 0)].tolist()


def _extend_sample(recurrence: Recurrence, sample: Sample, term_count: int) -> Sample:
    """Continue `sample` to `term_count` terms with a homogeneous linear `recurrence`."""
    lags = np.array([lag for (lag,) in recurrence.ansatz.monomials[1:]])
    indices = np.arange(sample.term_count, term_count)

    @cache
    def get_residues(prime: int) -> Residues:
        residues = np.resize(sample.get_residues(prime), term_count)
        points = recurrence.ansatz.compute_points(sample.offset, indices, prime)
        leading, *others = (
            evaluate_polynomial(p, points, prime) for p in recurrence.relation.polynomials
        )
        for index, divisor, row in zip(indices, leading.tolist(), np.array(others).T, strict=True):
            inverse = pow(divisor, -1, prime) if divisor else 0
            residues[index] = -int(row @ residues[index - lags]) * inverse % prime
        return residues

    return Sample(get_residues, term_count, sample.offset, 10 * sample.max_bit_length)


def minimize_order(recurrence: Recurrence, sample: Sample) -> Recurrence:
    """Return the recurrence of the lowest order that is found for the solution of `recurrence`.

    On the order-degree curve, a higher order has a lower degree and needs fewer terms. The terms
    that `recurrence` defines then determine the next lower order, of up to twice the degree.
    """
    monomials = recurrence.ansatz.monomials
    order, degree = recurrence.ansatz.order, recurrence.relation.degree
    equation_count = order * (2 * degree + 4) + 20
    is_applicable = all(len(monomial) == 1 for monomial in monomials) and order > 1 and degree > 0
    if not is_applicable or equation_count > _MAX_EXTENDED_COUNT:
        return recurrence
    term_count = max(sample.term_count, order + equation_count)
    extended = _extend_sample(recurrence, sample, term_count)
    ansatz = replace(create_linear_ansatz(order - 1), base=recurrence.ansatz.base)
    if not (lower := guess_recurrence(extended, ansatz, equation_count, 10)):
        return recurrence
    # The given terms were fitted with the constants of the first recurrence only.
    constant_count = recurrence.relation.constant_count + order - lower.ansatz.order
    relation = replace(lower.relation, constant_count=constant_count)
    return minimize_order(replace(lower, relation=relation), sample)


def build_monomial(monomial: Monomial) -> Expression:
    powers = ((lag, len(list(group))) for lag, group in itertools.groupby(monomial))
    return multiply_all(a(build_index(-lag)) ** exponent for lag, exponent in powers)


def _solve_for_term(recurrence: Recurrence) -> Expression:
    """Return the right side of `a(n) = ...`."""
    variable = n
    if base := recurrence.ansatz.base:
        # The shift of the exponent that gives the smallest coefficients: 3^(n-1), not 3^n/3.
        relations = [
            create_relation([p(fmpz_poly([0, base**lag])) for p in recurrence.relation.polynomials])
            for lag in range(recurrence.ansatz.order + 1)
        ]
        lag = min(range(len(relations)), key=lambda lag: relations[lag].bit_length)
        variable = to_expression(base) ** build_index(-lag)
        recurrence = replace(recurrence, relation=relations[lag])
    summands = sorted(recurrence.list_summands(), key=lambda summand: not summand[0])
    numerator = [(-p, build_monomial(m).term) for m, p in summands if 0 not in m]
    denominator = [(p, build_monomial(m[1:]).term) for m, p in summands if 0 in m]
    return Expression(build_quotient(numerator, denominator, variable.term))


def _is_singular_later(recurrence: Recurrence, sample: Sample) -> bool:
    """Return whether the coefficient of a(n) vanishes at an integer after the given terms."""
    if not recurrence.is_linear or recurrence.ansatz.base:
        return False
    leading = dict(recurrence.list_summands())[0,]
    return any(root >= sample.offset + sample.term_count for root, _ in leading.roots())


def build_fits(recurrence: Recurrence, terms: Sequence[Exact], sample: Sample) -> Iterator[Fit]:
    """Yield `recurrence` with its initial values, unless it has too many or late exceptions."""
    order = recurrence.ansatz.order
    exceptions = find_exceptions(recurrence, sample)
    initial_count = exceptions[-1] + 1 if exceptions else order
    constant_count = recurrence.relation.constant_count
    is_plausible = initial_count - order <= max(MAX_IRREGULAR_COUNT, len(terms) // 4)
    if not is_plausible or initial_count >= len(terms) or _is_singular_later(recurrence, sample):
        return
    initial_values = (build_equation(a(sample.offset + i), terms[i]) for i in range(initial_count))
    is_constant = recurrence.is_linear and recurrence.relation.degree == 0
    yield Fit(
        define_terms(_solve_for_term(recurrence), *initial_values),
        Family.LINEAR if is_constant else Family.HOLONOMIC,
        initial_count,
        len(exceptions),
        constant_count,
    )


def build_minimal_fits(
    recurrence: Recurrence, terms: Sequence[Exact], sample: Sample
) -> Iterator[Fit]:
    """Yield the fit of `recurrence` and then, if there is one, that of a lower order."""
    for fit in build_fits(recurrence, terms, sample):
        yield fit
        if (minimal := minimize_order(recurrence, sample)) is not recurrence:
            yield from build_fits(minimal, terms, sample)
