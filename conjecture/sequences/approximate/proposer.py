"""Run the proposers for a sequence of decimals, until a fit is conclusive or the time is up."""

from collections.abc import Iterator, Sequence

import numpy as np

from conjecture.sequences.approximate import formatting, meet_in_middle, regression
from conjecture.sequences.approximate.constant import add_constant
from conjecture.sequences.approximate.interpreter import Floats
from conjecture.sequences.approximate.ranker import WINDOW_SIZE, RealRanker
from conjecture.sequences.approximate.sinusoids import propose_sinusoids
from conjecture.sequences.config import GenerateConfig, Proposer
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.formulas.values import RoundedFloat
from conjecture.sequences.programs.dascoli_generator import MAX_DEGREE
from conjecture.sequences.results import Candidate
from conjecture.terms import Term

_MAX_SEARCH_STEPS = 10_000_000


def _build_residual_scales(ranker: RealRanker) -> list[Floats]:
    """Return the units for residuals in an exact fit, then in an asymptotic fit.

    The first are the rounding errors of the early terms; the second, a fraction of the later terms.
    """
    indices = np.arange(len(ranker.values))
    exact_scales = np.where(indices < WINDOW_SIZE, ranker.errors, np.inf)
    stride = 1 + len(indices) // WINDOW_SIZE
    is_late = (indices >= len(indices) // 3) & (indices % stride == 0)
    asymptotic_scales = np.where(is_late, np.maximum(1e-6 * ranker.scales, ranker.errors), np.inf)
    return [exact_scales, asymptotic_scales]


def _add_refined(ranker: RealRanker, body: Term, source: Proposer) -> None:
    """Fit the free constants of `body`; add it with rounded, shortest and closed-form constants."""
    for scales in _build_residual_scales(ranker):
        estimates = regression.fit_constants(body, ranker.values, ranker.offset, scales)
        if not estimates:
            continue
        rounded = [Term(repr(formatting.round_to_error(x, error / 4))) for x, error in estimates]
        ranker.add_body(regression.substitute_constants(body, rounded), source)
        shortest = [Term(repr(formatting.find_shortest_decimal(*each))) for each in estimates]
        ranker.add_body(regression.substitute_constants(body, shortest), source)
        identified = {
            decimal: closed_form
            for decimal, (value, error) in zip(rounded, estimates, strict=True)
            if (closed_form := formatting.identify_constant(value, error))
        }
        exact = {
            decimal: Term(repr(formatting.evaluate_constant(closed_form)))
            for decimal, closed_form in identified.items()
        }
        constants = [exact.get(decimal, decimal) for decimal in rounded]
        closed_forms = {exact[decimal].head: identified[decimal] for decimal in identified}
        ranker.add_body(regression.substitute_constants(body, constants), source, closed_forms)


def _search_bodies(ranker: RealRanker) -> Iterator[list[Term]]:
    """Yield the results of the meet-in-the-middle search, cost by cost."""
    values = ranker.values
    max_lag = min(MAX_DEGREE, max(len(values) - 3, 0))
    indices = np.arange(max_lag, min(len(values), 20))
    known_bits = -np.log2(ranker.errors / (np.abs(values) + ranker.errors))[indices]
    precision = int(np.clip(np.median(known_bits) - 8, 6, 24))
    # Use the most precise terms, and among those the first, as later ones may have converged.
    order = np.argsort(-np.minimum(known_bits, precision + 8), kind="stable")
    indices = np.sort(indices[order[: 60 // precision + 1]])
    return meet_in_middle.search_expressions(
        meet_in_middle.REALS, values, ranker.offset, indices, max_lag, precision, _MAX_SEARCH_STEPS
    )


def _solve_for_bodies(ranker: RealRanker) -> Iterator[Term]:
    """Yield sinusoids, explicit sums, recursive sums and exponentials of sums."""
    values = ranker.values
    offset = ranker.offset
    yield from propose_sinusoids(values, offset)
    for scales in _build_residual_scales(ranker):
        if len(values) >= 5:
            scales[0] = np.inf  # many expressions are undefined at n = 0
        max_lag = min(3, len(values) // 4)
        yield from regression.propose_sums(values, offset, values, scales, 0, 12_000)
        yield from regression.propose_sums(values, offset, values, scales, max_lag, 2_000)
        if values.min() > 0:
            sums = regression.propose_sums(values, offset, np.log(values), scales / values, 0, 1000)
            yield from (Term("exp", (total,)) for total in sums)


def propose_real_candidates(
    terms: Sequence[RoundedFloat],
    offset: int,
    beam: Sequence[Term],
    config: GenerateConfig,
    deadline: Deadline,
) -> list[Candidate]:
    """Return the candidates for `terms`, best first. `beam` holds the bodies from the model."""
    ranker = RealRanker(terms, offset)

    def should_run(proposer: Proposer) -> bool:
        is_needed = proposer in config.proposers and not ranker.has_conclusive_fit()
        return is_needed and not deadline.check_expired()

    with np.errstate(all="ignore"):
        for body in beam if len(terms) > 2 else ():
            ranker.add_body(body, Proposer.MODEL)
        if should_run(Proposer.SOLVERS) and np.ptp(ranker.values) <= ranker.errors.max():
            add_constant(ranker)
        elif len(terms) > 2:
            for bodies in _search_bodies(ranker):
                if not should_run(Proposer.SEARCH):
                    break
                for body in bodies:
                    ranker.add_body(formatting.simplify_body(body), Proposer.SEARCH)
            for body in _solve_for_bodies(ranker) if should_run(Proposer.SOLVERS) else ():
                if should_run(Proposer.SOLVERS):
                    _add_refined(ranker, body, Proposer.SOLVERS)
            for body in beam if config.fill else ():
                if should_run(Proposer.MODEL):
                    _add_refined(ranker, regression.make_constants_free(body), Proposer.MODEL)
        return ranker.rank_candidates(config.next)
