"""Running the proposers, cheapest first, until a candidate is confident or the deadline passes."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from conjecture.sequences.config import GenerateConfig, Proposer
from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.candidates import CandidateRanker
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.fitting.template_fitter import WINDOW_SIZE, TemplateFitter
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.generation import equivalents
from conjecture.sequences.generation.schedule import (
    Attempt,
    Tier,
    has_large_terms,
    schedule_attempts,
    search_helper,
)
from conjecture.sequences.guessing.catalog import SolverInput, solve_helper
from conjecture.sequences.guessing.tables import search as table_search
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole
from conjecture.sequences.results import Candidate, ColumnFormula
from conjecture.sequences.search.pool import load_pool
from conjecture.sequences.solvers import algebraic, template_families

if TYPE_CHECKING:
    from conjecture.sequences.generation.guidance import Guide

type TemplateBeam = list[tuple[Program, float]]  # templates and their log-probabilities

# The confidence at which the attempts of a tier, and all later ones, are skipped.
_STOP_CONFIDENCES = {Tier.CHEAP: 0.97, Tier.COSTLY: 0.94, Tier.EXHAUSTIVE: 0.8}
_MIN_CONCLUSIVE_CONFIDENCE = 0.9
_MIN_EQUIVALENTS_CONFIDENCE = 0.3
_MIN_CONCLUSIVE_SPARE_COUNT = 4


def propose_quick_formulas(
    terms: list[Exact], offset: int, config: GenerateConfig
) -> Iterator[Formula]:
    """Yield unchecked formulas for a few `terms`, from the cheapest solvers and search."""
    if Proposer.SOLVERS in config.proposers and (fit := solve_helper(True, terms, offset)):
        yield fit.formula
    if Proposer.SEARCH in config.proposers and (
        fit := search_helper(load_pool(config.model), False, terms, offset)
    ):
        yield fit.formula


def propose_column_formulas(terms: Sequence[Exact], offset: int) -> tuple[ColumnFormula, ...]:
    """Return formulas for the first columns of `terms`, if they form a table."""
    return table_search.find_column_formulas(terms, offset, partial(solve_helper, False))


def _create_guide(terms: Sequence[Exact], beam: TemplateBeam, config: GenerateConfig) -> Guide:
    from conjecture.sequences.generation.guidance import Guide  # imports torch

    return Guide(terms, [template for template, _ in beam if not template.solver_hole], config)


def _is_conclusive(fit: Fit, term_count: int) -> bool:
    # A recurrence of order r has r coefficients to choose, even if most are 0.
    spare_count = term_count - fit.initial_count - max(fit.constant_count, fit.initial_count)
    return not fit.irregular_count and spare_count >= _MIN_CONCLUSIVE_SPARE_COUNT


def _is_quasi_polynomial(terms: Sequence[Exact]) -> bool:
    """Return whether `terms` are a polynomial in n on each residue class, but not overall."""
    order, irregular_count = linear.compute_recurrence_order(terms)
    if not 0 < 2 * order < len(terms) - irregular_count:
        return False
    _, factors = algebraic.compute_denominator(terms, order, irregular_count).factor()
    periods = {factor.is_cyclotomic() or (-factor).is_cyclotomic() for factor, _ in factors}
    return all(periods) and periods != {1}


def propose_conclusive_candidates(
    terms: Sequence[Exact], offset: int, config: GenerateConfig
) -> list[Candidate]:
    """Return the candidates for `terms` if a classical recurrence settles them, and otherwise [].

    The recurrence must have no irregular term and leave `_MIN_CONCLUSIVE_SPARE_COUNT` spare terms,
    and the best candidate must reach `_MIN_CONCLUSIVE_CONFIDENCE`. No model is loaded.
    Quasi-polynomials are excluded: the model often writes them far shorter, with `floor` or `gcd`.
    """
    if has_large_terms(terms) or _is_quasi_polynomial(terms[:WINDOW_SIZE]):
        return []
    fitter = TemplateFitter(terms, offset, config.fill)
    ranker = CandidateRanker(terms, offset, config.next)
    with suppress(EvaluationError):
        fits = list(fitter.fit_templates(template_families.get_classical_templates()))
        if not any(_is_conclusive(fit, len(terms)) for fit in fits):
            return []
        fits += fitter.fit_templates(template_families.generate_named_templates(terms))
        given = SolverInput(fitter, Deadline(config.timeout))
        fits += [*given.run_solver(SolverHole.PRODUCT), *given.run_solver(SolverHole.APERIODIC)]
        for fit in fits:
            ranker.add_fit(fit, Proposer.SOLVERS)
        if ranker.compute_max_confidence() >= _MIN_CONCLUSIVE_CONFIDENCE:
            return _finish_candidates(ranker, config)
    return []


def propose_candidates(
    terms: Sequence[Exact],
    offset: int,
    beam: TemplateBeam,
    config: GenerateConfig,
    deadline: Deadline | None = None,
    *,
    is_thorough: bool = True,
) -> list[Candidate]:
    """Return the candidates for `terms`, best first. `beam` holds the model's templates.

    Unless `is_thorough`, only the cheap attempts run.
    """
    deadline = deadline or Deadline(config.timeout)
    guide = _create_guide(terms, beam, config) if beam else None
    ranker = CandidateRanker(terms, offset, config.next, guide.compute_features if guide else None)
    given = SolverInput(TemplateFitter(terms, offset, config.fill), deadline)
    named_solvers = []
    for index, (template, log_probability) in enumerate(beam):
        fits = given.fit_template(template)
        if template.solver_hole:
            named_solvers.append(Attempt(Proposer.MODEL, fits, log_probability=log_probability))
        elif not (index and deadline.check_expired()):
            for fit in fits:
                ranker.add_fit(fit, Proposer.MODEL, log_probability)
    for attempt in itertools.chain(named_solvers, schedule_attempts(given, config, guide)):
        threshold = _STOP_CONFIDENCES.get(attempt.tier)
        if threshold and ranker.compute_max_confidence() >= threshold:
            break
        if (attempt.tier > Tier.CHEAP and not is_thorough) or deadline.check_expired():
            break
        with suppress(EvaluationError):  # a transform that exceeds a limit ends only this attempt
            for fit in attempt.fits:
                ranker.add_fit(fit, attempt.proposer, attempt.log_probability)
                if deadline.check_expired():  # one fit can take seconds on a long input
                    break
    return _finish_candidates(ranker, config)


def _finish_candidates(ranker: CandidateRanker, config: GenerateConfig) -> list[Candidate]:
    """Return the candidates of `ranker`, best first, factored and with their equivalent forms."""
    terms, offset = ranker.terms, ranker.offset

    def finish_candidate(rank: int, candidate: Candidate) -> Candidate:
        if not config.find_equivalents or candidate.confidence < config.min_confidence:
            return replace(candidate, also=())
        if rank == 0 and candidate.confidence >= _MIN_EQUIVALENTS_CONFIDENCE:
            return equivalents.add_equivalent_forms(candidate, list(terms), offset)
        return equivalents.factor_candidate(candidate, list(terms), offset)

    return list(itertools.starmap(finish_candidate, enumerate(ranker.rank_candidates())))
