"""The order in which the solvers and the search are tried: cheapest first, or as the model says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from conjecture.sequences.config import GenerateConfig, Proposer
from conjecture.sequences.fitting.fit import Fit, SearchMethod
from conjecture.sequences.fitting.template_fitter import WINDOW_SIZE, TemplateFitter
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.guessing import catalog
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole
from conjecture.sequences.search import compositions, enumeration, pairs, prime_filters, sieve
from conjecture.sequences.search.local import LocalSearch
from conjecture.sequences.search.pool import ProgramPool, load_pool
from conjecture.sequences.solvers import template_families, transforms

if TYPE_CHECKING:
    from conjecture.sequences.generation.guidance import Guide

_MAX_TEMPLATE_FIRST_BITS = 350
_MIN_PROMOTED_PROBABILITY = 0.02  # below it, a solver keeps its default position
_WIDE_BEAM_LOG_PROBABILITY = -8.0  # typical of a template past the default beam
_MIN_EXHAUSTIVE_TERM_COUNT = 12  # on fewer terms, nearly all such fits are coincidences


class Tier(IntEnum):
    """The cost of an attempt. A costlier one is skipped at a lower confidence."""

    REQUIRED = auto()
    CHEAP = auto()
    COSTLY = auto()
    EXHAUSTIVE = auto()


class Attempt(NamedTuple):
    proposer: Proposer
    fits: Iterator[Fit]  # lazy: it does no work until it is iterated
    tier: Tier = Tier.CHEAP
    log_probability: float = 0  # the model's, if it is the proposer


def has_large_terms(terms: Sequence[Exact]) -> bool:
    """Return whether templates, which give short forms but are solved over integers, are slow."""
    return get_bit_size(terms[:WINDOW_SIZE][-1]) > _MAX_TEMPLATE_FIRST_BITS


def search_helper(
    pool: ProgramPool, is_thorough: bool, terms: list[Exact], offset: int
) -> Fit | None:
    """Return a fit from `pool` that can define the helper sequence `terms`."""
    fitter = TemplateFitter(terms, offset)
    attempts = [
        fitter.fit_templates(template_families.get_basic_templates()[:2]),
        fitter.fit_templates(pairs.propose_singles(pool, terms)),
    ]
    if is_thorough or len(terms) < 14:
        attempts.append(fitter.fit_templates(LocalSearch(pool, terms).find_nearest()))
    if is_thorough:
        attempts.append(sieve.fit_predicates(pool, terms, offset))
        attempts.append(fitter.fit_templates(pairs.propose_pairs(pool, terms)))
    attempts.append(compositions.find_fits(pool, terms, offset, is_helper=True))
    return catalog.select_helper_fit(terms, attempts)


def _tag_fits(method: SearchMethod, fits: Iterator[Fit]) -> Iterator[Fit]:
    return (replace(fit, method=method) for fit in fits)


def _list_required_holes(given: SolverInput) -> list[SolverHole]:
    """Return the solvers whose sequences a linear recurrence can imitate for many terms."""
    holes = [SolverHole.APERIODIC, SolverHole.CLASSIC, SolverHole.CONDITION]
    return holes + [SolverHole.DECODED_VIEW] * bool(given.appended_digit_views)


def _iterate_early_holes(terms: Sequence[Exact], guide: Guide | None) -> Iterator[SolverHole]:
    """Yield the linear solvers, those that `guide` prefers, then the other cheap ones."""
    linear_holes = [SolverHole.FIXED_TEMPLATE, SolverHole.HOLONOMIC]
    yield from reversed(linear_holes) if has_large_terms(terms) else linear_holes
    probabilities = guide.solver_probabilities if guide else {}
    for hole in sorted(probabilities, key=probabilities.__getitem__, reverse=True):
        if probabilities[hole] >= _MIN_PROMOTED_PROBABILITY:
            yield hole
    yield from catalog.CHEAP_HOLES


def _schedule_view_searches(
    given: SolverInput, pool: ProgramPool, guide: Guide | None
) -> Iterator[Iterator[Fit]]:
    probabilities = guide.solver_probabilities if guide else {}

    def get_priority(family_hole: SolverHole) -> float:
        probability = probabilities.get(family_hole, 0)
        return -probability * (probability >= _MIN_PROMOTED_PROBABILITY)

    for view, is_thorough in sorted(
        given.views, key=lambda pair: get_priority(catalog.VIEW_HOLES[pair[0].family])
    ):
        solve = partial(search_helper, pool, is_thorough)
        fits = transforms.find_fits(view, given.window, given.offset, solve)
        yield _tag_fits(SearchMethod.HELPER, fits)


def _schedule_cheap_searches(given: SolverInput, search: LocalSearch) -> Iterator[Iterator[Fit]]:
    pool, terms, fit_templates = search.pool, given.window, given.fitter.fit_templates
    yield _tag_fits(SearchMethod.NEAREST, fit_templates(search.find_nearest()))
    singles = pairs.propose_singles(pool, terms, recurring=True)
    yield _tag_fits(SearchMethod.SINGLE, fit_templates(singles))
    yield compositions.find_fits(pool, terms, given.offset)
    yield sieve.fit_predicates(pool, terms, given.offset)
    yield prime_filters.find_fits(pool, terms, given.offset)
    yield _tag_fits(SearchMethod.PAIR, fit_templates(pairs.propose_pairs(pool, terms)))


def _schedule_costly_searches(
    given: SolverInput, search: LocalSearch, guide: Guide | None
) -> Iterator[Iterator[Fit]]:
    fit_templates = given.fitter.fit_templates
    yield from _schedule_view_searches(given, search.pool, guide)
    recurrences = enumeration.enumerate_recurrences(given.window)
    yield _tag_fits(SearchMethod.ENUMERATION, fit_templates(recurrences))
    exponent_programs = LocalSearch(search.pool, given.fitter.euler_exponents).find_nearest()
    yield fit_templates(Program("euler", program.body) for program in exponent_programs)
    if guide:
        search.apply_prior(guide.symbol_probabilities)
    mutants = search.climb_hills(guide.templates if guide else ())
    yield _tag_fits(SearchMethod.MUTATION, fit_templates(mutants))


def _schedule_exhaustive_searches(
    given: SolverInput, search: LocalSearch, guide: Guide | None
) -> Iterator[Iterator[Fit]]:
    """Yield the searches around a wide beam of the model, then the scan of the pool."""
    fit_templates = given.fitter.fit_templates
    if guide:
        edits = search.scan_templates(guide.generate_parent_templates())
        yield _tag_fits(SearchMethod.NEIGHBOUR, fit_templates(edits))
        mutants = search.climb_hills(guide.generate_parent_templates())
        yield _tag_fits(SearchMethod.MUTATION, fit_templates(mutants))
    yield _tag_fits(SearchMethod.NEIGHBOUR, fit_templates(search.scan_pool()))


def schedule_attempts(
    given: SolverInput, config: GenerateConfig, guide: Guide | None
) -> Iterator[Attempt]:
    """Yield the attempts of the solvers and the search that `config` enables, in order of tier.

    With all proposers, a wider beam of the model follows the costly attempts.
    """
    uses_solvers = Proposer.SOLVERS in config.proposers
    uses_search = Proposer.SEARCH in config.proposers
    tried_holes = set()
    if uses_solvers:
        for hole in _list_required_holes(given):
            tried_holes.add(hole)
            yield Attempt(Proposer.SOLVERS, given.run_solver(hole), Tier.REQUIRED)
        for hole in _iterate_early_holes(given.terms, guide):
            if hole not in tried_holes:
                tried_holes.add(hole)
                yield Attempt(Proposer.SOLVERS, given.run_solver(hole))
    if uses_search:
        search = LocalSearch(load_pool(config.model), given.window)
        for fits in _schedule_cheap_searches(given, search):
            yield Attempt(Proposer.SEARCH, fits)
    for hole in catalog.COSTLY_HOLES if uses_solvers else ():
        if hole not in tried_holes:
            yield Attempt(Proposer.SOLVERS, given.run_solver(hole), Tier.COSTLY)
    for fits in _schedule_costly_searches(given, search, guide) if uses_search else ():
        yield Attempt(Proposer.SEARCH, fits, Tier.COSTLY)
    if not uses_search or len(given.window) < _MIN_EXHAUSTIVE_TERM_COUNT:
        return
    if guide and uses_solvers:
        further_fits = given.fitter.fit_templates(guide.generate_further_templates())
        fits = _tag_fits(SearchMethod.WIDE_BEAM, further_fits)
        yield Attempt(Proposer.MODEL, fits, Tier.EXHAUSTIVE, _WIDE_BEAM_LOG_PROBABILITY)
    if len(search.target) >= _MIN_EXHAUSTIVE_TERM_COUNT:  # terms that fit in int64
        for fits in _schedule_exhaustive_searches(given, search, guide):
            yield Attempt(Proposer.SEARCH, fits, Tier.EXHAUSTIVE)
