"""Increasing terms as the numbers that satisfy up to three predicates, such as `n + 2 is prime`.

Among the predicates that every term satisfies, a greedy set cover selects the cheapest that reject
every other number. It runs on a sample of those numbers, to which false positives are added.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.formulas.formula import Form, build_number
from conjecture.sequences.formulas.operators import parse_pattern
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.interpreter import ITERATE
from conjecture.sequences.programs.predicates import (
    PREDICATE_PATTERNS,
    compute_rejection_matrix,
    evaluate_programs,
    find_satisfied_predicates,
)
from conjecture.sequences.programs.program import expand_body
from conjecture.sequences.search.pool import ProgramPool
from conjecture.sequences.solvers.subsequences import build_list_fit
from conjecture.terms import Term

_MIN_TERM_COUNT = 7
_MAX_TERM = 60_000
_SAMPLE_SIZE = 64
_MAX_ROUNDS = 5
_RESTART_COUNT = 8  # of the greedy cover
_MAX_CONJUNCTS = 3
_MAX_MINED_SIZE = 11  # symbols
_PROPERTY_PATTERNS = [PREDICATE_PATTERNS.index(p) for p in ("isprime f", "issquare f")]
_FUNCTION_OPCODES = [
    opcode
    for name, opcode in opcodes.OPCODES.items()
    if opcodes.ARITY[opcode] and name not in ("add", "sub", "mul")
]


@cache
def _select_programs(pool: ProgramPool) -> tuple[opcodes.Row, NDArray[np.bool_]]:
    """Return the systematic programs, then the short explicit ones, and which are systematic."""
    is_short = pool.rows[:, opcodes.SIZE] <= _MAX_MINED_SIZE
    is_short &= (pool.rows[:, opcodes.BODY :] != ITERATE).all(axis=1)  # a list has no helpers
    indices = np.flatnonzero(pool.is_systematic | (pool.is_explicit & is_short))
    indices = indices[np.argsort(~pool.is_systematic[indices], kind="stable")]
    return pool.rows[indices], pool.is_systematic[indices]


def _compute_costs(
    rows: opcodes.Row, is_systematic: NDArray[np.bool_], patterns: opcodes.Values, last_term: int
) -> NDArray[np.float64]:
    """Return the cost of each predicate, given its program and the index of its pattern."""
    sizes = rows[:, opcodes.SIZE]
    costs = np.where(is_systematic, np.minimum(sizes, 5), sizes + 1) + 3 + sizes / 100
    # On small values, a test for primes or squares is merely an arbitrary subset.
    values = evaluate_programs(rows, last_term, opcodes.load_operator_tables())
    is_arbitrary = np.isin(patterns, _PROPERTY_PATTERNS) & (np.abs(values) < last_term // 4)
    return costs + 2 * (patterns >= PREDICATE_PATTERNS.index("ge f c")) + 2.5 * is_arbitrary


def _compute_discounts(rows: opcodes.Row, indices: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return, for each of `indices`, how much cheaper each of `rows` is as a further condition.

    A definition tends to repeat its functions, as in `tau(n) = 4 and tau(n+1) = 4`, and its base.
    """
    bodies = rows[:, opcodes.BODY :]
    functions = np.where(np.isin(bodies, _FUNCTION_OPCODES), bodies**2, 0).sum(axis=1)
    last_symbols = bodies[np.arange(len(rows)), rows[:, opcodes.SIZE] - 1]
    is_related = (functions == functions[indices, None]) & (functions > 0)
    return is_related * (2 + 0.5 * (last_symbols == last_symbols[indices, None]))


def _find_cover(
    is_rejected: NDArray[np.bool_], rows: opcodes.Row, full_costs: NDArray[np.float64]
) -> list[int] | None:
    """Return cheap rows of `is_rejected` that together are True in every column, or None."""
    covers = [(full_costs[row], [int(row)]) for row in np.flatnonzero(is_rejected.all(axis=1))]
    firsts = np.argsort(-is_rejected.sum(axis=1) / full_costs)[:_RESTART_COUNT]
    discounted_costs = full_costs - _compute_discounts(rows, firsts)
    for first, costs in zip(firsts.tolist(), discounted_costs, strict=True):
        cover = [first]
        uncovered = is_rejected[:, ~is_rejected[first]]
        while uncovered.shape[1] and len(cover) < _MAX_CONJUNCTS:
            # A row that completes the cover counts three times.
            gains = uncovered.sum(axis=1) * (1 + 2 * uncovered.all(axis=1))
            cover.append(int((gains / costs).argmax()))
            uncovered = uncovered[:, ~uncovered[cover[-1]]]
        if uncovered.shape[1] == 0:
            covers.append((full_costs[first] + costs[cover[1:]].sum(), cover))
    return min(covers)[1] if covers else None


def _sample_nonmembers(
    members: opcodes.Values, nonmembers: opcodes.Values, rng: np.random.Generator
) -> opcodes.Values:
    """Interleave `nonmembers` next to `members`, which are hard to reject, with random ones."""
    adjacent = np.intersect1d(nonmembers, [members - 1, members + 1, members + 2])
    adjacent_sample = rng.permutation(adjacent)[: _SAMPLE_SIZE // 2]
    uniform_sample = rng.permutation(nonmembers)[: _SAMPLE_SIZE // 2].tolist()
    pairs = itertools.zip_longest(adjacent_sample, uniform_sample, fillvalue=uniform_sample[0])
    return np.array(list(dict.fromkeys(itertools.chain(*pairs))))


def _decode_predicate(rows: opcodes.Row, predicate: opcodes.Values) -> Term:
    row_index, pattern_index, constant = predicate.tolist()
    program, _ = opcodes.decode_program(rows[row_index])
    pattern = parse_pattern(PREDICATE_PATTERNS[pattern_index])
    body = pattern.substitute({"f": program.body, "c": build_number(constant)})
    return expand_body(body, Form.NUMBERS)


def fit_predicates(pool: ProgramPool, terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield at most one fit of `terms` as the numbers that satisfy predicates from `pool`."""
    members = opcodes.take_int64_prefix(terms)
    if not len(terms) == len(members) >= _MIN_TERM_COUNT:
        return
    if not 0 <= members[0] < members[-1] < _MAX_TERM or np.diff(members).min() <= 0:
        return
    # The first term is often included by convention, so the predicates need not accept it.
    nonmembers = np.setdiff1d(np.arange(members[1], members[-1]), members)
    if len(nonmembers) < 4:
        return
    rng = np.random.default_rng(0)
    tables = opcodes.load_operator_tables()
    sample = _sample_nonmembers(members, nonmembers, rng)
    rows, is_systematic = _select_programs(pool)
    predicates = find_satisfied_predicates(rows, is_systematic, members[1:], sample, tables)
    programs = rows[predicates[:, 0]]
    costs = _compute_costs(programs, is_systematic[predicates[:, 0]], predicates[:, 1], members[-1])
    is_rejected = compute_rejection_matrix(rows, predicates, sample, tables)
    numbers = np.arange(members[-1])
    for _ in range(_MAX_ROUNDS):
        if not (cover := _find_cover(is_rejected, programs, costs)):
            return
        rejections = compute_rejection_matrix(rows, predicates[cover], numbers, tables)
        accepted = numbers[~rejections.any(axis=0)]
        false_positives = rng.permutation(np.intersect1d(accepted, nonmembers))[: _SAMPLE_SIZE // 4]
        if not len(false_positives):
            conditions = [_decode_predicate(rows, predicate) for predicate in predicates[cover]]
            early = accepted[accepted < members[1]]
            if opcodes.UNKNOWN in evaluate_programs(programs[cover], 0, tables):
                early = early[early > 0]
            yield build_list_fit(conditions, early.tolist(), terms, offset)
            return
        new_columns = compute_rejection_matrix(rows, predicates, false_positives, tables)
        is_rejected = np.c_[is_rejected, new_columns]
