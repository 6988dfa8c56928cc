"""Ranking fits: each is evaluated exactly on every given term, and grouped by its next terms."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from conjecture.sequences.config import Proposer
from conjecture.sequences.fitting import confidence, evidence
from conjecture.sequences.fitting.early_powers import subtract_early_powers
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.ranking import compute_confidences, rank_by_confidence
from conjecture.sequences.fitting.support import Support, find_slope_period, measure_support
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import (
    MAX_BITS,
    EvaluationError,
    Exact,
    get_bit_size,
    is_exact,
)
from conjecture.sequences.programs.program import Program
from conjecture.sequences.results import Candidate

HORIZON = 10  # the number of next terms that confidence refers to, and that define a group
_STEPS_PER_TERM = 100_000
_TIMEOUT = 5  # seconds for one formula
_MAX_MEASURED_COUNT = 3  # formulas in a group whose support is measured
_MIN_MEASURED_SCORE = -3  # below it, the confidence is already under every bound from support
_INITIAL_VALUE_BITS = 5


def extend_sequence(
    formula: Formula, terms: Sequence[Exact], offset: int, count: int, timeout: float = _TIMEOUT
) -> list[Exact]:
    """Return up to `count` terms of `formula` after `terms`, or [] if it does not give `terms`.

    The result ends before an inexact value, and before a fraction if `terms` are all integers.
    """
    next_terms = []
    is_integral = all(type(term) is int for term in terms)
    length = len(terms) + count
    precision = 2 * reals.AGREEMENT_BITS + 8 * length
    with suppress(EvaluationError), reals.use_precision(precision) as assumptions:
        values = compute_terms(formula, offset, length, Budget(_STEPS_PER_TERM, timeout))
        for index, value in enumerate(values):
            if assumptions or not is_exact(value) or (is_integral and type(value) is not int):
                break
            if index >= len(terms):
                next_terms.append(value)
            elif value != terms[index]:
                break
    return next_terms


def _measure_bits(fit: Fit) -> float:
    """Return the description length of `fit`, with its initial values."""
    return confidence.compute_description_length(fit) + _INITIAL_VALUE_BITS * fit.initial_count


@dataclass(frozen=True, slots=True)
class _CheckedFit:
    fit: Fit
    proposer: Proposer
    next_terms: list[Exact]
    features: confidence.Features
    min_logit: float
    is_restatement: bool

    def compute_score(self) -> float:
        return confidence.compute_score(self.features)


type _Group = list[_CheckedFit]  # fits with the same next `HORIZON` terms
# (next terms, templates of their fits) -> the features that the models give them
type GroupScorer = Callable[[tuple[Exact, ...], Sequence[Program]], confidence.Features]


class CandidateRanker:
    """Collects and ranks the fits for `terms`. A candidate gets `next_count` next terms."""

    def __init__(
        self,
        terms: Sequence[Exact],
        offset: int,
        next_count: int,
        score_group: GroupScorer | None = None,
    ) -> None:
        self.score_group = score_group
        self.terms = terms
        self.offset = offset
        self.next_count = next_count
        self._groups: dict[tuple[Exact, ...], _Group] = {}
        self._code_lengths = evidence.compute_code_lengths(terms)
        self._seen: set[Formula] = set()
        self._supports: dict[Formula, Support] = {}

    def add_fit(self, fit: Fit, proposer: Proposer, log_probability: float = 0) -> None:
        """Keep `fit` if its formula alone gives every term and at least `HORIZON` more.

        Fewer next terms suffice if they approach the size limit, as doubly exponential ones do.
        """
        if fit.formula in self._seen:
            return
        self._seen.add(fit.formula)
        count = max(self.next_count, HORIZON)
        next_terms = extend_sequence(fit.formula, self.terms, self.offset, count)
        if len(next_terms) >= HORIZON or any(get_bit_size(t) > MAX_BITS // 8 for t in next_terms):
            key = tuple(next_terms[:HORIZON])
            features = confidence.compute_features(fit, proposer, self.terms, key, log_probability)
            min_logit = evidence.compute_min_logit(fit, self._code_lengths)
            is_restatement = evidence.is_restatement(fit, self._code_lengths)
            self._groups.setdefault(key, []).append(
                _CheckedFit(fit, proposer, next_terms, features, min_logit, is_restatement)
            )

    def _get_support(self, group: _Group) -> Support:
        """Return the best support among the highest-scoring formulas of `group`."""
        supports = []
        min_logit = max(member.min_logit for member in group)
        for member in sorted(group, key=_CheckedFit.compute_score, reverse=True)[
            :_MAX_MEASURED_COUNT
        ]:
            if max(member.compute_score() + math.log(len(group)), min_logit) < _MIN_MEASURED_SCORE:
                break
            if (formula := member.fit.formula) not in self._supports:
                next_terms = member.next_terms[:HORIZON]
                support = measure_support(formula, self.terms, next_terms, self.offset)
                self._supports[formula] = support
            supports.append(self._supports[formula])
            if supports[-1] == Support():
                break
        best = max(
            supports,
            key=lambda support: (confidence.get_max_confidence(support), support.term_count),
            default=Support(),
        )
        if all(member.is_restatement for member in group):
            best = replace(best, is_patched=True)
        if self._imitates_irrational_slope(group):
            best = replace(best, term_count=min(best.term_count, 1))
        return replace(best, min_logit=min_logit)

    def _imitates_irrational_slope(self, group: _Group) -> bool:
        """Return whether `group` has a slope such as 22/7, and a rival a shorter irrational one."""
        rivals = [
            member.fit
            for other in self._groups.values()
            for member in other
            if other is not group and member.fit.family is Family.MULTIPLE
        ]
        periods = (find_slope_period(member.fit.formula, min_residue=1) for member in group)
        if not rivals or not any(periods):
            return False
        return min(map(_measure_bits, rivals)) < min(_measure_bits(m.fit) for m in group)

    def _compute_features(self, group: _Group) -> confidence.Features:
        best = max(group, key=_CheckedFit.compute_score)
        support = self._get_support(group)
        features = best.features | confidence.compute_group_features(
            len(group), len(self._groups), support
        )
        if self.score_group:
            templates = [member.fit.template for member in group if member.fit.template]
            features |= self.score_group(tuple(best.next_terms[:HORIZON]), templates)
        return features

    def compute_max_confidence(self) -> float:
        """Return the confidence of the best candidate so far, or 0 if there is none."""
        groups = self._groups.values()
        features = list(map(self._compute_features, groups))
        return max(compute_confidences(features, list(map(self._get_support, groups))), default=0)

    def _build_candidate(self, group: _Group) -> Candidate:
        members = {
            format_formula(subtract_early_powers(member.fit.formula, self.offset)): member
            for member in group
        }
        # `55*n/34` has fewer characters than `n*GoldenRatio`, but takes more bits to describe.
        compares_bits = any(find_slope_period(member.fit.formula) for member in group)

        def measure_length(text: str) -> float:
            fit = members[text].fit
            if compares_bits:
                return _measure_bits(fit)
            return len(text) + 8 * fit.irregular_count

        shortest, *others = sorted(members, key=measure_length)
        best = members[shortest]
        return Candidate(
            formula=shortest,
            next=tuple(best.next_terms[: self.next_count]),
            confidence=0,  # set by `rank_by_confidence`
            source=best.proposer,
            initial=tuple(self.terms[: best.fit.initial_count]),
            spare=len(self.terms) - best.fit.initial_count - best.fit.constant_count,
            irregular_count=best.fit.irregular_count,
            also=tuple(text for text in others if members[text].next_terms == best.next_terms),
            features=self._compute_features(group),
        )

    def rank_candidates(self) -> list[Candidate]:
        """Return one candidate for each group, most probable first, under its shortest formula.

        `also` holds the group's other formulas, for `equivalents` to select from.
        """
        # Confidences are capped, so they can tie; the higher score then comes first.
        groups = sorted(
            self._groups.values(),
            key=lambda group: -confidence.compute_score(self._compute_features(group)),
        )
        candidates = list(map(self._build_candidate, groups))
        return rank_by_confidence(candidates, list(map(self._get_support, groups)))
