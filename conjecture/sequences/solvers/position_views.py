"""Views whose helpers are positions: of runs, of one value, or of the omitted numbers."""

import itertools
from collections.abc import Iterator

from conjecture.sequences.fitting.fit import Family
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    apply_operator,
    b,
    build_index,
    build_least,
    build_range,
    build_sum,
    c,
    define_terms,
    j,
    k,
    n,
)
from conjecture.sequences.solvers.views import Terms, View

_MIN_HELPER_COUNT = 5
_MAX_RUN_FRACTION = 0.6  # of the number of terms


def _build_next_member(value: Expression) -> Expression:
    """Return the least term of the increasing helper b that is at least `value`."""
    return b(build_least(j, 1, apply_operator("ge", b(j), value)))


def _generate_run_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the terms as b(1), b(2), ..., each repeated c(k) times, or up to the index c(k)."""
    runs = [(value, len(list(run))) for value, run in itertools.groupby(terms)]
    if not _MIN_HELPER_COUNT < len(runs) <= _MAX_RUN_FRACTION * len(terms):
        return
    values: Terms = [value for value, _ in runs]
    lengths: Terms = [length for _, length in runs[:-1]]  # the last run may be cut off
    starts: Terms = [offset + total for total in itertools.accumulate(lengths)]
    for test, helper in (
        (
            apply_operator("gt", build_sum(j, build_range(1, k), c(j)), build_index(-offset)),
            lengths,
        ),
        (apply_operator("gt", c(k), n), starts),
    ):
        yield View(Family.POSITIONS, define_terms(b(build_least(k, 1, test))), [values, helper], 1)


def _generate_indicator_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield terms with two values by the indices of the rarer one."""
    if len(set(terms)) == 2:
        rare, common = sorted(set(terms), key=terms.count)
        indices: Terms = [index for index, term in enumerate(terms, offset) if term == rare]
        is_listed = apply_operator("eq", _build_next_member(n), n)
        right = (rare - common) * is_listed + common
        if len(indices) >= _MIN_HELPER_COUNT:
            yield View(Family.POSITIONS, define_terms(right), [indices], 1)


def _generate_complement_views(terms: Terms) -> Iterator[View]:
    """Yield increasing terms, which are most of the positive integers, by the others."""
    is_dense = all(type(term) is int and 0 <= term < 2 * len(terms) for term in terms)
    if is_dense and terms == sorted(set(terms)):
        omitted: Terms = [m for m in range(1, int(terms[-1])) if m not in terms]
        right = build_least(k, a(n - 1) + 1, apply_operator("ne", _build_next_member(k), k))
        if len(omitted) >= _MIN_HELPER_COUNT:
            yield View(Family.POSITIONS, define_terms(right), [omitted], 1, 1)


def generate_position_views(terms: Terms, offset: int) -> Iterator[View]:
    yield from _generate_indicator_views(terms, offset)
    yield from _generate_run_views(terms, offset)
    yield from _generate_complement_views(terms)
