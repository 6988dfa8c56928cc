"""The search for certificates, by linear algebra over the rational functions."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.proofs.algebra import Element, find_dependency, to_element
from conjecture.sequences.proofs.certificate import (
    Certificate,
    Problem,
    check_certificate,
    derive_annihilator,
)
from conjecture.sequences.proofs.descriptions import describe_formula, find_last_exception
from conjecture.sequences.proofs.rational import (
    ZERO,
    N,
    NoProofError,
    Rational,
    compute_gamma_ratio,
    find_common_denominator,
)
from conjecture.sequences.proofs.residuals import get_order, split_linear_residual
from conjecture.sequences.proofs.sequence_ring import SequenceRing
from conjecture.sequences.proofs.series_ring import SeriesRing
from conjecture.sequences.proofs.sums import Summand, Telescoper
from conjecture.sequences.proofs.telescoping import find_telescoper


@dataclass(frozen=True)
class Proof:
    """A checked `certificate` that `claim` follows from `source` for every n >= `start`."""

    claim: str
    source: str
    start: int
    certificate: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return {
            "claim": self.claim,
            "source": self.source,
            "start": self.start,
            "certificate": self.certificate,
        }


def prove_formula(
    claim: Formula, source: Formula, terms: Sequence[Exact], offset: int, budget: Budget
) -> Proof | None:
    """Return a proof of `claim` for the sequence that starts with `terms` and satisfies `source`.

    None means only that no proof was found within `budget`.
    """
    try:
        problem = Problem(describe_formula(source), describe_formula(claim), terms, offset)
        find_last_exception(problem.source)
        search = _Search(budget)
        search.collect_hints(problem)
        derive_annihilator(problem, search, budget)
        record = search.create_certificate().to_json()
        start = check_certificate(problem, Certificate.from_json(record), budget)
    except NoProofError, EvaluationError:
        return None
    return Proof(format_formula(claim), format_formula(source), start, record)


class _Search:
    """Finds the witnesses of one proof, and records them."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._hints: list[tuple[Rational, ...]] = []
        self._sums: list[Telescoper] = []
        self._series: list[tuple[Rational, ...]] = []
        self._annihilator: tuple[Rational, ...] = ()

    def collect_hints(self, problem: Problem) -> None:
        """Keep the stated recurrences: checking one on a series is cheaper than deriving one."""
        for description in filter(get_order, (problem.source, problem.claim)):
            with suppress(NoProofError):
                ring = SequenceRing(self._budget)
                recurrence, _ = split_linear_residual(description, ring, _Search(self._budget))
                exponential = [p * compute_gamma_ratio(N + 1, j) for j, p in enumerate(recurrence)]
                self._hints += [_clear_denominators(recurrence), _clear_denominators(exponential)]

    def create_certificate(self) -> Certificate:
        return Certificate(tuple(self._sums), tuple(self._series), self._annihilator)

    def certify_sum(self, summand: Summand) -> Telescoper:
        self._sums.append(find_telescoper(summand, self._budget))
        return self._sums[-1]

    def certify_series(self, ring: SeriesRing, series: Element) -> Sequence[Rational]:
        hints = (hint for hint in (*self._series, *self._hints) if _is_valid(hint, ring, series))
        self._series.append(next(hints, ()) or self._derive_recurrence(ring, series))
        return self._series[-1]

    def certify_sequence(self, ring: SequenceRing, sequence: Element) -> Sequence[Rational]:
        weights = find_dependency(ring.iterate_shifts(sequence), self._budget)
        self._annihilator = _clear_denominators(weights)
        return self._annihilator

    def _derive_recurrence(self, ring: SeriesRing, series: Element) -> tuple[Rational, ...]:
        """Return the recurrence of the least inhomogeneous differential equation of `series`."""
        elements = itertools.chain([to_element(1)], ring.iterate_euler_derivatives(series))
        _, *operator = _clear_denominators(find_dependency(elements, self._budget))
        monomials = [
            (x_power, derivative_order, coefficient)
            for derivative_order, polynomial in enumerate(operator)
            for x_power, coefficient in polynomial.collect_powers(0).items()
        ]
        x_powers = [x_power for x_power, _, _ in monomials]
        recurrence = [ZERO] * (max(x_powers) - min(x_powers) + 1)
        for x_power, derivative_order, coefficient in monomials:
            shift = max(x_powers) - x_power
            recurrence[shift] += (N + shift) ** derivative_order * coefficient
        return tuple(recurrence)


def _is_valid(recurrence: Sequence[Rational], ring: SeriesRing, series: Element) -> bool:
    with suppress(NoProofError):
        ring.find_recurrence_start(series, recurrence)
        return bool(recurrence[-1])
    return False


def _clear_denominators(weights: Sequence[Rational]) -> tuple[Rational, ...]:
    denominator = find_common_denominator(weights)
    return tuple(weight * denominator for weight in weights)
