"""Rounded multiples and powers of an irrational number, such as `floor(n*sqrt(2))`.

Floating point only selects the constant. The formula is then checked exactly, like any other.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    PI,
    E,
    Expression,
    apply_operator,
    build_index,
    define_terms,
    to_expression,
)

type Constant = tuple[float, Expression]

# For each rounding operator, how far below its result the argument may lie.
_ROUNDING_GAPS = {"floor": 0.0, "round": 0.5, "ceiling": 1.0}
_MIN_TERM_COUNT = 10
_MAX_ROOT_DEGREE = 12


def _derive_slopes(constants: list[Constant]) -> list[Constant]:
    """Return `constants`, their Beatty complements, and other simple functions of them."""
    return [
        *constants,
        *((x / (x - 1), term / (term - 1)) for x, term in constants if x > 1),
        *((1 / x, ONE / term) for x, term in constants),
        *((x + k, term + k) for k in (1, 2) for x, term in constants),
        *((x - 1, term - 1) for x, term in constants if x > 1),
        *((x * 2, 2 * term) for x, term in constants),
        *(((x + 1) / 2, (term + 1) / 2) for x, term in constants),
        *((x / 2 + k, term / 2 + k) for k in (0, 1) for x, term in constants),
    ]


@cache
def get_common_slopes() -> tuple[NDArray[np.float64], list[Expression]]:
    """Return the values and terms of common irrational slopes, most common first."""
    phi = (1 + 5**0.5) / 2
    golden_ratio = apply_operator("GoldenRatio")
    roots = [(k**0.5, apply_operator("sqrt", k)) for k in range(2, 25) if math.isqrt(k) ** 2 != k]
    bases = (2, 3, 5, 10)
    common = [(phi, golden_ratio), (math.pi, PI), (math.e, E), *roots[:4]]
    rare = [
        *((phi**k, golden_ratio**k) for k in range(2, 21)),
        *roots[4:],
        *((math.log(k), apply_operator("log", k)) for k in bases),
        *(
            (math.log(k, base), apply_operator("log_b", k, base))
            for base, k in itertools.permutations(bases, 2)
        ),
        *((k ** (1 / 3), to_expression(k) ** (ONE / 3)) for k in (2, 3)),
    ]
    rare += [
        *((1 + 1 / x, ONE / term + 1) for x, term in common),
        (np.euler_gamma, apply_operator("EulerGamma")),
        (math.pi**2, PI**2),
        (math.pi**2 / 6, PI**2 / 6),
        (math.pi**0.5, apply_operator("sqrt", PI)),
        (math.log(math.pi), apply_operator("log", PI)),
        (math.e**2, E**2),
        (math.e**0.5, apply_operator("sqrt", E)),
    ]
    slopes = _derive_slopes(common) + _derive_slopes(rare)
    return np.array([value for value, _ in slopes]), [term for _, term in slopes]


def _find_multiple(terms: NDArray[np.float64], offset: int) -> Expression | None:
    """Return the rounded multiple of n that gives `terms`, preferring common slopes and `floor`."""
    values, slopes = get_common_slopes()
    matches = []
    for start, (rounding, gap) in itertools.product((0, 1), _ROUNDING_GAPS.items()):
        indices = np.arange(1, start + len(terms))
        lower_bounds = terms[1 - start :] - gap
        mask = values > (lower_bounds / indices).max()
        mask &= values < ((lower_bounds + 1) / indices).min()
        if mask.any() and (start or terms[0] == 0):
            rank = int(mask.argmax())
            cost = (rank + 1) * (4 if gap else 1)
            multiple = apply_operator(rounding, build_index(start - offset) * slopes[rank])
            matches.append(((cost, rounding), multiple))
    return min(matches, key=lambda match: match[0])[1] if matches else None


def _find_power(terms: NDArray[np.float64], offset: int) -> Expression | None:
    """Return a rounded `base^(n/degree)` that gives `terms`."""
    if terms[0] != 1 or terms[-1] < 20:
        return None
    indices = np.arange(len(terms))
    for degree in range(2, _MAX_ROOT_DEGREE + 1):
        base = round(terms[-1] ** (degree / indices[-1]))
        residuals = float(base) ** (indices / degree) - terms if 1 < base < 1000 else np.ones(1) * 2
        for rounding, gap in _ROUNDING_GAPS.items():
            if np.all(np.abs(residuals + gap - 0.5) < 0.5 + 1e-12 * terms):
                power = to_expression(int(base)) ** (build_index(-offset) / degree)
                return apply_operator(rounding, power)
    return None


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield at most one rounded multiple and one rounded power."""
    if len(terms) >= _MIN_TERM_COUNT and all(type(t) is int and 0 <= t < 10**100 for t in terms):
        values = np.array(terms, dtype=float)
        if multiple := _find_multiple(values, offset):
            yield Fit(define_terms(multiple), Family.MULTIPLE, 0, 0, 1)
        if power := _find_power(values, offset):
            yield Fit(define_terms(power), Family.POWER, 0, 0, 1)
