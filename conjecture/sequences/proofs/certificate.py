"""Certificates, and the checker that decides whether one proves a claim.

The hypothesis is that the sequence starts with the listed terms, and continues as the source
description says. The conclusion is that the claim holds at every index from some listed one on.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conjecture.sequences.formulas.definitions import MultiIndex
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.proofs.algebra import Element, combine_elements
from conjecture.sequences.proofs.descriptions import (
    Description,
    GeneratingFunction,
    Recurrence,
    find_last_exception,
)
from conjecture.sequences.proofs.rational import NoProofError, Rational, parse_polynomial
from conjecture.sequences.proofs.residuals import (
    ResidualEvaluator,
    Witnesses,
    get_order,
    normalize_residual,
    split_linear_residual,
)
from conjecture.sequences.proofs.sequence_ring import SequenceRing
from conjecture.sequences.proofs.series_ring import SeriesRing
from conjecture.sequences.proofs.sums import Summand, Telescoper

_MAX_CHECKED_TERMS = 2000


@dataclass(frozen=True)
class Problem:
    """Whether `claim` follows from `source`, for a sequence with `terms` from index `offset`."""

    source: Description
    claim: Description
    terms: Sequence[Exact]
    offset: int


@dataclass(frozen=True)
class Certificate:
    """The witnesses of a proof, in the order in which the checker needs them.

    A recurrence is a list of polynomials p_j(n), and stands for Sum_j p_j(n)*u(n+j).
    """

    sums: tuple[Telescoper, ...]  # one for each hypergeometric term under a sum
    series: tuple[tuple[Rational, ...], ...]  # a recurrence for each generating function
    annihilator: tuple[Rational, ...]  # a recurrence for the claim's residual

    def to_json(self) -> dict[str, Any]:
        return {
            "sums": [
                {
                    "recurrence": _format_polynomials(telescoper.recurrence),
                    "multiplier": _format_polynomials(telescoper.multiplier.split_fraction()),
                }
                for telescoper in self.sums
            ],
            "series": list(map(_format_polynomials, self.series)),
            "annihilator": _format_polynomials(self.annihilator),
        }

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> Certificate:
        sums = []
        for item in record["sums"]:
            numerator, denominator = _parse_polynomials(item["multiplier"])
            sums.append(Telescoper(_parse_polynomials(item["recurrence"]), numerator / denominator))
        series = tuple(map(_parse_polynomials, record["series"]))
        return Certificate(tuple(sums), series, _parse_polynomials(record["annihilator"]))


def check_certificate(problem: Problem, certificate: Certificate, budget: Budget) -> int:
    """Return the n from which `certificate` proves the claim. Raises NoProofError if it fails."""
    recurrences = [certificate.annihilator, *certificate.series]
    recurrences += [telescoper.recurrence for telescoper in certificate.sums]
    if not all(recurrences) or any(
        p.depends_on_k for polynomials in recurrences for p in polynomials
    ):
        raise NoProofError("a recurrence is not a list of polynomials in n")
    ring, order = derive_annihilator(problem, _StoredWitnesses(certificate), budget)
    values: dict[MultiIndex, Exact] = {
        (n,): term for n, term in enumerate(problem.terms, problem.offset)
    }
    source = ResidualEvaluator(problem.source, values, problem.offset, budget)
    claim = ResidualEvaluator(problem.claim, values, problem.offset, budget)
    last_listed = problem.offset + len(problem.terms) - 1
    exceptions = [find_last_exception(problem.source)]
    # The residual omits the claim's initial values, so only listed terms can confirm them.
    exceptions += [i[0] for e in problem.claim.formula.equations if (i := e.initial_index)]
    if isinstance(problem.claim, GeneratingFunction):  # its initial values replace coefficients
        exceptions.append(find_last_exception(problem.claim))
        ring.require_index(exceptions[-1] + 1)
    source_start = _find_first_zero(source, problem.offset, last_listed - source.order)
    if max(*exceptions, source_start + source.order) > last_listed:
        raise NoProofError("a formula starts after the listed terms")
    ring.require_index(source_start)

    # From `ring.start` on, each run of `order` zeros of the residual forces another zero.
    last_index = max(ring.start + order, last_listed - claim.order)
    if last_index - problem.offset > _MAX_CHECKED_TERMS:
        raise NoProofError(f"the last singular index is over {_MAX_CHECKED_TERMS}")
    source.extend_values(last_index + claim.order)
    first_index = _find_first_zero(claim, problem.offset, last_index)
    if first_index > min(ring.start, last_listed - claim.order):
        raise NoProofError(f"the claim fails at index {first_index - 1}")
    return first_index - (problem.claim.min_shift if isinstance(problem.claim, Recurrence) else 0)


def derive_annihilator(
    problem: Problem, witnesses: Witnesses, budget: Budget
) -> tuple[SequenceRing, int]:
    """Check that the claim's residual satisfies the recurrence that `witnesses` give for it.

    Returns its order, and a ring from whose `start` on it holds and is not singular.
    """
    if isinstance(problem.claim, GeneratingFunction) and problem.claim.is_implicit:
        raise NoProofError("an equation for the generating function cannot be the claim")
    ring = SequenceRing(budget)
    sequence = ring.define_sequence(*split_linear_residual(problem.source, ring, witnesses))
    terms = list(itertools.islice(ring.iterate_shifts(sequence), get_order(problem.claim) + 1))
    residual = normalize_residual(problem.claim, terms, ring, witnesses)
    annihilator = witnesses.certify_sequence(ring, residual)
    if not annihilator[-1] or combine_elements(annihilator, ring.iterate_shifts(residual)):
        raise NoProofError("the recurrence does not annihilate the residual")
    ring.require_nonzero(annihilator[-1])
    return ring, len(annihilator) - 1


def _find_first_zero(evaluator: ResidualEvaluator, first_index: int, last_index: int) -> int:
    """Return the least index from which the residual is 0 up to `last_index`."""
    if last_index < first_index:
        raise NoProofError("too few terms are listed")
    indices = range(last_index, first_index - 1, -1)
    return next((index + 1 for index in indices if not evaluator.is_zero(index)), first_index)


class _StoredWitnesses:
    def __init__(self, certificate: Certificate) -> None:
        self._sums = iter(certificate.sums)
        self._series = iter(certificate.series)
        self._annihilator = certificate.annihilator

    def certify_sum(self, summand: Summand) -> Telescoper:
        return _take_witness(self._sums)

    def certify_series(self, ring: SeriesRing, series: Element) -> Sequence[Rational]:
        return _take_witness(self._series)

    def certify_sequence(self, ring: SequenceRing, sequence: Element) -> Sequence[Rational]:
        return self._annihilator


def _take_witness[Witness](witnesses: Iterator[Witness]) -> Witness:
    for witness in witnesses:
        return witness
    raise NoProofError("the certificate is incomplete")


def _format_polynomials(polynomials: Sequence[Rational]) -> list[str]:
    return [str(polynomial.numerator) for polynomial in polynomials]


def _parse_polynomials(texts: Sequence[str]) -> tuple[Rational, ...]:
    return tuple(map(parse_polynomial, texts))
