"""Score floating-point bodies against rounded terms, and turn the best into candidates.

A fit either agrees with the terms to the digits given, or is labelled as only near the later ones.
All fits are compared by their saved bits: the bits of the terms that they explain, minus their own.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from conjecture.sequences.approximate import formatting
from conjecture.sequences.approximate.interpreter import FloatProgram, Floats
from conjecture.sequences.approximate.meet_in_middle import REALS as REAL_LANGUAGE
from conjecture.sequences.approximate.regression import is_free_constant
from conjecture.sequences.config import REALS, Proposer, resolve_model_directory
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting import confidence, evidence
from conjecture.sequences.fitting.candidates import HORIZON
from conjecture.sequences.fitting.ranking import rank_by_confidence
from conjecture.sequences.fitting.support import Support
from conjecture.sequences.formulas.parser import parse_claim
from conjecture.sequences.formulas.printer import format_expression, format_formula
from conjecture.sequences.formulas.values import RoundedFloat
from conjecture.sequences.results import Candidate
from conjecture.sequences.verification.verdicts import Verdict, judge_claim
from conjecture.terms import Term, to_prefix

CALIBRATION_PATH = resolve_model_directory(None).with_name(REALS) / confidence.CALIBRATION_PATH.name
TOLERANCE_FACTOR = 10  # a predicted term is correct within this multiple of the fit's error
WINDOW_SIZE = 48  # terms that count towards the saved bits
_MAX_CANDIDATES = 4
_MAX_RELATIVE_ERROR = 0.05
_CONCLUSIVE_RATIO = 6  # of saved bits to description length
_PERTURBATION_COUNT = 6
_VERIFY_TIMEOUT = 2


class RealFeature(StrEnum):
    """The features of an approximation. Each value is a key in `calibration.json`."""

    BIAS = "constant"
    SAVED_BITS = "saved"
    LOG_SAVED_BITS = "much saved"
    LOG_GAP_TO_BEST = "behind"
    IS_WITHIN_DIGITS = "within digits"
    HAS_DECIMALS = "decimals"
    IS_RECURSIVE = "recursive"
    LOG_PREDICTED_COUNT = "rows"
    DESCRIPTION_LENGTH = "length"
    INSTABILITY = "unstable"
    TOLERANCE = "tolerance"


@dataclass(frozen=True)
class _RealFit:
    body: Term
    closed_forms: dict[str, Term]  # for those constants of `body` that have one
    source: Proposer
    initial_count: int
    within_digits: bool
    error: float  # relative
    saved_bits: float
    min_logit: float = -math.inf
    equivalents: tuple[str, ...] = ()

    @property
    def constant_count(self) -> int:
        return sum(map(is_free_constant, to_prefix(self.body)))

    @property
    def has_decimals(self) -> bool:
        """Whether a fitted constant has no closed form."""
        constants = filter(is_free_constant, to_prefix(self.body))
        return any(constant not in self.closed_forms for constant in constants)


class RealRanker:
    """Collects the fits of the rounded `terms`, of which the first has n = `offset`."""

    def __init__(self, terms: Sequence[RoundedFloat], offset: int) -> None:
        self.terms = terms
        self.offset = offset
        self.values = np.array(terms)
        self.errors = np.array([term.error for term in terms])
        # Near a zero of an oscillation, errors are relative to the amplitude and not to the term.
        padded = np.pad(np.abs(self.values), 1, mode="edge")
        neighbours = np.minimum(padded[2:], padded[:-2])
        self.scales = np.maximum(np.abs(self.values), neighbours) + self.errors
        # Rerunning a body on perturbed terms estimates how it propagates rounding errors.
        signs = np.random.default_rng(0).choice((-1, 1), (_PERTURBATION_COUNT, len(terms)))
        self._perturbed_values = self.values + self.errors * signs
        self._fits: dict[Term, _RealFit] = {}

    def add_body(
        self, body: Term, source: Proposer, closed_forms: dict[str, Term] | None = None
    ) -> None:
        """Keep `body` if it agrees with the terms to their digits, or is a useful approximation."""
        closed_forms = closed_forms or {}
        program = FloatProgram.from_term(body)
        predictions = program.predict_one_step(self.values, self.offset)
        start = max(program.order, int(not math.isfinite(predictions[0])))
        residuals = np.abs(predictions - self.values)[start:]
        if start >= len(self.values) or not np.isfinite(residuals).all():
            return
        deviations = [
            program.predict_one_step(values, self.offset) - predictions
            for values in self._perturbed_values
        ]
        tolerances = (self.errors + 1.5 * np.nan_to_num(np.abs(deviations)).max(axis=0))[start:]
        within_digits = bool((residuals <= tolerances).all())
        scales = self.scales[start:]
        # The largest relative error from each term onwards.
        suffix_errors = np.maximum.accumulate((residuals / scales)[::-1])[::-1]
        error = float(suffix_errors[0 if within_digits else len(suffix_errors) // 2])
        if not within_digits:
            tolerances = np.maximum(2 * suffix_errors * scales, tolerances)
        # Without a formula, a term would be predicted by 0 or by the previous term.
        baseline_errors = np.minimum(np.abs(self.values), np.abs(np.diff(self.values, prepend=0)))
        explained_bits = np.log2((baseline_errors + self.errors)[start:] / tolerances)
        saved_bits = explained_bits[:WINDOW_SIZE].sum() - _compute_cost(body, closed_forms)
        if within_digits or (error < _MAX_RELATIVE_ERROR and saved_bits > 0):
            fit = _RealFit(body, closed_forms, source, start, within_digits, error, saved_bits)
            self._fits.setdefault(body, fit)

    def add_closed_form(self, closed_form: Term, saved_bits: float, also: Sequence[Term]) -> None:
        """Keep the constant `closed_form`, which saves `saved_bits` of all the given digits."""
        body = Term(repr(formatting.evaluate_constant(closed_form)))
        error = float(np.abs(self.values / float(body.head) - 1).max())
        equivalents = tuple(f"a(n) = {format_expression(term)}" for term in also)
        min_logit = evidence.convert_margin_to_logit(saved_bits)
        self._fits[body] = _RealFit(
            body,
            {body.head: closed_form},
            Proposer.SOLVERS,
            0,
            True,
            error,
            saved_bits,
            min_logit,
            equivalents,
        )

    def has_conclusive_fit(self) -> bool:
        """Return whether a fit without fitted decimals saves many times its own length."""
        return any(
            fit.saved_bits > _CONCLUSIVE_RATIO * REAL_LANGUAGE.compute_cost(fit.body)
            for fit in self._fits.values()
            if fit.within_digits and not fit.has_decimals
        )

    def _compute_features(
        self, fit: _RealFit, within_digits: bool, relative_error: float, continuations: Floats
    ) -> confidence.Features:
        """Return the features of `fit`.

        Row 0 of `continuations` continues the terms, and the other rows the perturbed terms.
        """
        next_terms, perturbed = continuations[0, :HORIZON], continuations[1:, :HORIZON]
        drift = np.nan_to_num(np.abs(perturbed - next_terms) / (np.abs(next_terms) + 1e-300), nan=1)
        max_saved_bits = max(other.saved_bits for other in self._fits.values())
        return {
            RealFeature.BIAS: 1,
            RealFeature.SAVED_BITS: math.tanh(fit.saved_bits / 25),
            RealFeature.LOG_SAVED_BITS: math.asinh(fit.saved_bits / 10),
            RealFeature.LOG_GAP_TO_BEST: math.log1p(max_saved_bits - fit.saved_bits),
            RealFeature.IS_WITHIN_DIGITS: within_digits,
            RealFeature.HAS_DECIMALS: fit.has_decimals,
            RealFeature.IS_RECURSIVE: fit.initial_count > 0,
            RealFeature.LOG_PREDICTED_COUNT: math.log(
                min(len(self.values) - fit.initial_count, 30)
            ),
            RealFeature.DESCRIPTION_LENGTH: REAL_LANGUAGE.compute_cost(fit.body) / 50,
            RealFeature.INSTABILITY: min(
                math.log1p(drift.max() / relative_error / TOLERANCE_FACTOR), 4
            ),
            RealFeature.TOLERANCE: TOLERANCE_FACTOR * relative_error,
        }

    def _is_refuted(self, formula: str) -> bool:
        entry = Entry(tuple(self.terms), offset=self.offset)
        result = judge_claim(formula, parse_claim(formula), entry, {}, _VERIFY_TIMEOUT)
        return result.verdict == Verdict.FAILS

    def _build_candidate(self, fit: _RealFit, count: int) -> Candidate | None:
        """Return `fit` with up to `count` next terms and no confidence, or None if it is unusable.

        It is labelled as agreeing to the digits only if `verify` does not refute it as printed.
        """
        spare_count = len(self.values) - fit.initial_count - fit.constant_count
        if fit.has_decimals and spare_count <= 0:
            return None  # its constants only restate the terms
        program = FloatProgram.from_term(fit.body)
        inputs = (self.values, *self._perturbed_values)
        extended = np.array([program.extend_sequence(x, self.offset, count) for x in inputs])
        continuations = extended[:, len(self.values) :]
        next_terms = list(itertools.takewhile(math.isfinite, continuations[0].tolist()))
        if len(next_terms) < HORIZON:
            return None
        initial = self.values[: fit.initial_count].tolist()
        formula = format_formula(
            formatting.build_formula(fit.body, fit.closed_forms, self.offset, initial)
        )
        within_digits = fit.within_digits and not self._is_refuted(formula)
        input_error = float(np.median(self.errors / self.scales))
        relative_error = max(input_error, 0 if within_digits else fit.error)
        if relative_error > 1e-10:
            next_terms = [formatting.round_to_error(x, abs(x) * relative_error) for x in next_terms]
        return Candidate(
            formula=formula,
            next=tuple(next_terms),
            confidence=0,
            source=fit.source,
            initial=tuple(self.terms[: fit.initial_count]),
            spare=max(spare_count, 0),
            also=fit.equivalents,
            error=fit.error,
            within_digits=within_digits,
            features=self._compute_features(fit, within_digits, relative_error, continuations),
        )

    def rank_candidates(self, count: int) -> list[Candidate]:
        """Return one candidate for each distinct continuation, best first, with `count` terms."""
        candidates: list[Candidate] = []
        supports = []
        fits = sorted(self._fits.values(), key=lambda fit: -fit.saved_bits)
        for fit in fits[: 3 * _MAX_CANDIDATES]:
            candidate = self._build_candidate(fit, max(count, HORIZON))
            if candidate and not any(matches_continuation(c, candidate.next) for c in candidates):
                candidates.append(candidate)
                # Only spare terms support fitted decimals; its digits support a closed form.
                support = Support(candidate.spare) if fit.has_decimals else Support()
                supports.append(replace(support, min_logit=fit.min_logit))
            if len(candidates) == _MAX_CANDIDATES:
                break
        ranked = rank_by_confidence(candidates, supports, CALIBRATION_PATH)
        return [replace(candidate, next=candidate.next[:count]) for candidate in ranked]


def _compute_cost(body: Term, closed_forms: dict[str, Term]) -> float:
    """Return the bits of `body`. A closed form costs as much as `Pi`, plus one for each symbol."""
    abbreviated = body.substitute(dict.fromkeys(closed_forms, Term("Pi")))
    symbol_count = sum(len(to_prefix(closed_form)) for closed_form in closed_forms.values())
    return REAL_LANGUAGE.compute_cost(abbreviated) + symbol_count


def matches_continuation(candidate: Candidate, next_terms: Sequence[float]) -> bool:
    """Return whether `candidate` predicts the first `HORIZON` `next_terms` within its tolerance."""
    predicted = np.array(candidate.next[:HORIZON])
    expected = np.array(next_terms[:HORIZON])
    min_scale = 0 if candidate.within_digits else np.median(np.abs(expected))
    scales = np.maximum(np.abs(expected), min_scale)
    return bool(
        (np.abs(predicted - expected) <= candidate.features[RealFeature.TOLERANCE] * scales).all()
    )
