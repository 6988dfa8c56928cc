"""Beatty sequences floor(slope*n + intercept), and their differences, the Sturmian words.

The terms confine the slope to an interval, and for each slope in it, the intercept. Slopes and
intercepts come from tables with a cost in bits.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    apply_operator,
    build_index,
    define_terms,
    prepend_factor,
    to_expression,
)
from conjecture.sequences.solvers.rounding import get_common_slopes

_MIN_TERM_COUNT = 14
_MAX_TERM_COUNT = 5000
_MAX_RIVAL_BITS = 3
_MAX_FIT_COUNT = 4
# (cost, u, v, w): the argument of floor is slope*(n + u/w) + v/w.
_PHASES = [
    (math.log2(w * (1 + abs(u)) * (1 + bool(v))) * 1.5, u, v, w)
    for w in (1, 2, 3, 4)
    for u in range(-2 * w, 2 * w + 1)
    for v in range(w)
    if math.gcd(u, v, w) == 1
]


class _Slope(NamedTuple):
    cost: float
    value: float
    expression: Expression


class _Line(NamedTuple):
    """floor(slope*(position + u/w) + v/w) + constant, where the first position is 1."""

    cost: float
    slope: Expression
    phase: tuple[int, int, int]
    constant: int

    def build_floor(self, shift: int, constant: int = 0) -> Expression:
        """Return the floor at the position n + `shift`, plus `constant`."""
        u, v, w = self.phase
        index = build_index(shift + u) if w == 1 else w * build_index(0) + (w * shift + u)
        return apply_operator("floor", (prepend_factor(index, self.slope) + v) / w) + constant


@cache
def _get_roots() -> list[tuple[int, int, int, float]]:
    """Return (d, q, r, cost) for the irrational parts q*sqrt(d)/r of quadratic slopes."""
    radicands = [d for d in range(2, 40) if all(d % (p * p) for p in (2, 3, 5))]
    return [
        (d, q, r, math.log2(d * q * q * r * r) + 2)
        for d, q, r in itertools.product(radicands, (1, -1, 2, -2, 3, -3), range(1, 9))
    ]


def _generate_slopes(low: float, high: float) -> Iterator[_Slope]:
    """Yield the common constants and quadratic irrationals between `low` and `high`."""
    values, expressions = get_common_slopes()
    for rank in np.flatnonzero((values > low) & (values < high)):
        yield _Slope(math.log2(rank + 2) + 1, values[rank], expressions[rank])
    for d, q, r, cost in _get_roots():
        root = q * math.sqrt(d)
        p = math.ceil(low * r - root)
        if (p + root) / r < high and math.gcd(p, q, r) == 1:
            expression = (to_expression(p) + q * apply_operator("sqrt", d)) / r
            yield _Slope(cost + math.log2(1 + abs(p)) / 2, (p + root) / r, expression)


def _find_lines(values: NDArray[np.float64]) -> list[_Line]:
    """Return the cheapest lines whose floors are `values`."""
    gaps = np.diff(values)
    if np.ptp(gaps) != 1:
        return []
    positions = np.arange(1, len(values) + 1)
    rises = [(values[lag:] - values[:-lag], lag) for lag in range(1, len(values))]
    low = max((rise.max() - 1) / lag for rise, lag in rises)
    high = min((rise.min() + 1) / lag for rise, lag in rises)
    lines = []
    for slope in _generate_slopes(low, high) if low < high else ():
        residuals = values - slope.value * positions
        min_intercept, max_intercept = residuals.max(), residuals.min() + 1
        for cost, u, v, w in _PHASES:
            phase = (slope.value * u + v) / w
            constant = math.ceil(min_intercept - phase - 1e-9)
            if phase + constant < max_intercept - 1e-9:
                lines.append(_Line(slope.cost + cost, slope.expression, (u, v, w), constant))
    return sorted(lines, key=lambda line: line.cost)


def _fit_lines(
    values: NDArray[np.float64], build_right: Callable[[_Line], Expression]
) -> Iterator[Fit]:
    lines = _find_lines(values)
    # There are about n^3/pi^2 balanced words of length n, so a costlier line is a coincidence.
    information = math.log2(len(values) ** 3 / math.pi**2)
    for line in lines[:_MAX_FIT_COUNT]:
        if line.cost <= min(lines[0].cost + _MAX_RIVAL_BITS, information + 2):
            constant_count = math.ceil(min(line.cost / information, 1) * len(values) * 0.7)
            yield Fit(define_terms(build_right(line)), Family.STURMIAN, 0, 0, constant_count)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the cheapest lines for `terms`, and for their partial sums."""
    terms = terms[:_MAX_TERM_COUNT]
    if len(terms) < _MIN_TERM_COUNT or not all(type(t) is int and abs(t) < 10**7 for t in terms):
        return
    values = np.array(terms, dtype=float)
    yield from _fit_lines(values, lambda line: line.build_floor(1 - offset, line.constant))
    yield from _fit_lines(
        np.cumsum(np.r_[0, values]),
        lambda line: line.build_floor(2 - offset) - line.build_floor(1 - offset),
    )
