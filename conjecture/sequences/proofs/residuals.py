"""The residual of a description, left side minus right side: as a normal form, and as exact values.

A residual is indexed by the lowest index of a that it uses, so that it is a function of a(n), ...,
a(n + order).
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Protocol

from conjecture.sequences.formulas.definitions import Definitions, MultiIndex, compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import get_callee
from conjecture.sequences.formulas.values import (
    Exact,
    MissingTermError,
    UndefinedValueError,
    is_exact,
    normalize_value,
)
from conjecture.sequences.proofs.algebra import Element, Generator, to_element
from conjecture.sequences.proofs.descriptions import Description, GeneratingFunction, Recurrence
from conjecture.sequences.proofs.rational import (
    ZERO,
    N,
    NoProofError,
    Rational,
    require_integer,
    to_rational,
)
from conjecture.sequences.proofs.rewriting import expand_hypergeometric
from conjecture.sequences.proofs.sequence_ring import Bindings, SequenceRing
from conjecture.sequences.proofs.series_ring import SeriesRing
from conjecture.sequences.proofs.sums import Summand, Telescoper, normalize_sum
from conjecture.terms import Term


class Witnesses(Protocol):
    """The untrusted parts of a proof. A search finds them, and a certificate stores them."""

    def certify_sum(self, summand: Summand) -> Telescoper: ...

    def certify_series(self, ring: SeriesRing, series: Element) -> Sequence[Rational]:
        """Return a recurrence for the coefficients of `series`."""

    def certify_sequence(self, ring: SequenceRing, sequence: Element) -> Sequence[Rational]:
        """Return a recurrence for `sequence`."""


def get_order(description: Description) -> int:
    """Return the distance between the lowest and the highest index of a in the residual."""
    return (
        description.max_shift - description.min_shift if isinstance(description, Recurrence) else 0
    )


def normalize_residual(
    description: Description, terms: Sequence[Element], ring: SequenceRing, witnesses: Witnesses
) -> Element:
    """Return the residual in `ring`, where `terms` are a(n), ..., a(n + order)."""
    if isinstance(description, GeneratingFunction):
        return terms[0] - _normalize_coefficient(description, ring, witnesses)

    def normalize_series(term: Term, bindings: Bindings) -> Element:
        """A hypergeometric series ends where an upper parameter -last is a negative integer."""
        for parameter in term.args[0].args:
            slope, _, intercept = ring.normalize_rational(
                parameter, bindings
            ).get_linear_coefficients()
            if slope < 0 and slope.q == intercept.q == 1:
                ring.is_eventually_natural(N * slope + intercept)
                upper, lower, argument = term.args
                series = expand_hypergeometric(upper, lower, argument, Term("neg", (parameter,)))
                return ring.normalize(series, bindings)
        raise NoProofError("a hypergeometric series does not terminate")

    ring.extensions = {
        "call": _create_call_normalizer(ring, N, terms),
        "sum": lambda term, bindings: normalize_sum(ring, term, bindings, witnesses.certify_sum),
        "hypergeom": normalize_series,
    }
    return ring.normalize(description.rewritten, {description.variable: N - description.min_shift})


def split_linear_residual(
    description: Description, ring: SequenceRing, witnesses: Witnesses
) -> tuple[list[Rational], Element]:
    """Return (recurrence, right side) such that the description is that linear recurrence."""
    generators = [Generator() for _ in range(get_order(description) + 1)]
    residual = normalize_residual(description, list(map(to_element, generators)), ring, witnesses)
    others = dict(residual.coefficients)
    recurrence = [others.pop(frozenset({(generator, 1)}), ZERO) for generator in generators]
    if any(generator in generators for monomial in others for generator, _ in monomial):
        raise NoProofError("the recurrence is not linear over the rational functions")
    return recurrence, -Element(others)


def _create_call_normalizer(
    ring: SequenceRing, first_index: Rational, terms: Sequence[Element]
) -> Callable[[Term, Bindings], Element]:
    def normalize_call(term: Term, bindings: Bindings) -> Element:
        if get_callee(term) != "a":
            raise NoProofError("the formula refers to another sequence")
        position = ring.normalize_rational(term.args[1], bindings) - first_index
        return terms[require_integer(position.get_constant())]

    return normalize_call


def _normalize_coefficient(
    description: GeneratingFunction, ring: SequenceRing, witnesses: Witnesses
) -> Element:
    series_ring = SeriesRing(description.equations, ring.budget)
    series = series_ring.normalize(description.body)
    recurrence = witnesses.certify_series(series_ring, series)
    ring.require_index(series_ring.find_recurrence_start(series, recurrence))
    coefficient = ring.define_sequence(recurrence, to_element(0))
    if description.is_exponential:
        return coefficient * ring.normalize(Term("factorial", (Term("n"),)), {"n": N})
    return coefficient


class ResidualEvaluator:
    """Evaluates the residual of `description` exactly, on the terms in the mutable `values`."""

    def __init__(
        self, description: Description, values: dict[MultiIndex, Exact], offset: int, budget: Budget
    ) -> None:
        self.description = description
        self.order = get_order(description)
        self._values = values
        self._offset = offset
        self._budget = budget
        self._coefficients: list[Exact] = []
        definitions = Definitions(description.formula, values, (offset,), budget)
        if isinstance(description, Recurrence):
            self._evaluate = definitions.compile(description.residual)
        elif description.is_implicit and description.formula.body is not None:
            equation = definitions.compile_series_equation(description.formula.body)
            if equation.find_determined_order(list(values.values())) is None:
                raise NoProofError("the terms do not satisfy the equation")

    def is_zero(self, index: int) -> bool:
        """Return whether the residual at `index` is defined and is certainly 0."""
        try:
            return not self._compute_residual(index)
        except MissingTermError, UndefinedValueError:
            return False

    def extend_values(self, last_index: int) -> None:
        """Add to `values` the terms up to `last_index` that make the linear residual 0."""
        for index in range(self._offset + len(self._values), last_index + 1):
            if isinstance(self.description, GeneratingFunction) and self.description.is_implicit:
                raise NoProofError("too few terms are listed")
            self._values[index,] = 0
            at_zero = self._compute_residual(index - self.order)
            self._values[index,] = 1
            slope = self._compute_residual(index - self.order) - at_zero
            value = -at_zero.get_rational() / slope.get_rational()
            self._values[index,] = normalize_value(value.get_constant())

    def _compute_residual(self, index: int) -> Element:
        self._budget.reset_steps()
        description = self.description
        if isinstance(description, GeneratingFunction):
            if description.is_implicit:  # its series is, by definition, that of the terms
                return to_element(0)
            return to_element(self._values[index,] - self._get_coefficient(index))
        n = index - description.min_shift
        value = self._evaluate({description.variable: n})
        if is_exact(value):
            return to_element(value)
        # The evaluator has only balls for square roots, which the ring represents exactly.
        ring = SequenceRing(self._budget)
        terms = [to_element(self._values[index + j,]) for j in range(self.order + 1)]
        ring.extensions = {"call": _create_call_normalizer(ring, to_rational(index), terms)}
        return ring.normalize(description.rewritten, {description.variable: to_rational(n)})

    def _get_coefficient(self, index: int) -> Exact:
        position = index - self._offset
        if position >= len(self._coefficients):
            count = max(2 * position, len(self._values))
            terms = compute_terms(self.description.formula, self._offset, count, self._budget)
            self._coefficients = list(itertools.takewhile(is_exact, terms))
        if position >= len(self._coefficients):
            raise NoProofError("a coefficient is not exact")
        return self._coefficients[position]
