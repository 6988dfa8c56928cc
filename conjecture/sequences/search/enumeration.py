"""Exhaustive search, in floating point, for short integer recurrences in d'Ascoli's operators."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from conjecture.sequences.approximate.interpreter import FloatProgram, Floats
from conjecture.sequences.approximate.meet_in_middle import INTEGERS, search_expressions
from conjecture.sequences.formulas.values import Exact, to_float
from conjecture.sequences.programs.dascoli_generator import MAX_DEGREE
from conjecture.sequences.programs.program import Program
from conjecture.terms import Term

_MAX_STEPS = 4_000_000
_PRECISION = 30  # bits
_MAX_PROPOSALS = 4  # for each cost
_MAX_LEVELS = 3  # costs to search, from the first that has a match
_MIN_CHECKED_COUNT = 3
_MIN_SELECTIVE_COUNT = 7  # fewer checked terms have many coincidental matches


def _search_recurrences(values: Floats, max_lag: int, max_steps: int) -> Iterator[Program]:
    """Yield the cheapest recurrences for `values` that have no lag above `max_lag`."""
    checked_indices = np.arange(max_lag, len(values))
    # Large steps carry more information, so fewer terms are needed to exclude a coincidence.
    sample_size = 5 if np.abs(np.diff(values[checked_indices])).min(initial=1e9) > 50 else 9
    ranks = np.unique(np.geomspace(1, len(checked_indices), sample_size).round().astype(int))
    indices = checked_indices[ranks - 1]

    def matches_terms(body: Term) -> bool:
        program = FloatProgram.from_term(body)
        start = max_lag if len(checked_indices) >= _MIN_SELECTIVE_COUNT else program.order
        return np.allclose(program.predict_one_step(values, 0)[start:], values[start:], 1e-12, 0)

    level_count = 0
    for bodies in search_expressions(INTEGERS, values, 0, indices, max_lag, _PRECISION, max_steps):
        matches = list(itertools.islice(filter(matches_terms, bodies), _MAX_PROPOSALS))
        yield from (Program("terms0", body) for body in matches)
        if matches or level_count:
            level_count += 1
        if level_count == _MAX_LEVELS:
            return


def enumerate_recurrences(terms: Sequence[Exact]) -> Iterator[Program]:
    """Yield the cheapest recurrences that match `terms` in floating point."""
    if not all(type(term) is int for term in terms):
        return
    values = np.array([to_float(term) for term in terms])
    # Terms above 2^53 are rounded, but are used if fewer than six others would remain.
    exact_count = int(np.argmax(np.abs(np.r_[values, np.inf]) > 2**53))
    values = values[: max(exact_count, 6)]
    # A random recurrence soon has a negative term, and sequences of other kinds seldom do.
    max_steps = _MAX_STEPS if min(terms) < 0 else _MAX_STEPS // 6
    # A greater lag leaves fewer terms to check, so with few terms each limit is searched in turn.
    greatest_lag = min(max(len(values) - _MIN_CHECKED_COUNT, 0), MAX_DEGREE)
    lags = range(min(max(len(values) - _MIN_SELECTIVE_COUNT, 2), greatest_lag), greatest_lag + 1)
    for max_lag in lags:
        yield from _search_recurrences(values, max_lag, max_steps // len(lags))
