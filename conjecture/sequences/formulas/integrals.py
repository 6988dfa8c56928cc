"""Integrals: exact for power series, and estimated by double-exponential quadrature for numbers.

The error of a quadrature is estimated and not bounded, so its result is recorded as an assumption,
and refutes nothing. (Takahasi and Mori, Publ. RIMS 9, 1974.)
"""

import itertools
from collections.abc import Callable
from functools import lru_cache

from flint import acb, arb, ctx

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import ResourceLimitError, Value, is_exact

type Integrand = Callable[[Value], Value]

_MAX_LEVEL = 8  # the smallest step is 2^-8
_MAX_ABSCISSA = 7


def integrate(integrand: Integrand, low: Value | None, high: Value | None, level: int) -> Value:
    """Return the integral of `integrand` from `low` to `high`. None is an infinite endpoint.

    If `high` is a power series, the variable of integration is a series of `level`.
    """
    if isinstance(high, Series):
        if not (is_exact(low) and low == 0):
            raise ResourceLimitError("the integral of a power series must start at 0")
        variable = Series.create_variable(high.max_precision, level)
        return variable.coerce(integrand(variable)).integrate().compose(high)
    if low is None:
        reflected_low = 0 if high is None else -high
        left = integrate(lambda x: integrand(-x), reflected_low, None, level)
        return left + integrate(integrand, 0, None, level) if high is None else left
    result = _estimate_integral(integrand, reals.to_ball(low), high)
    reals.record_assumption(result)
    return result


@lru_cache(maxsize=1 << 15)
def _get_node(abscissa: float, is_infinite: bool, precision: int) -> tuple[acb, acb]:
    """Return the point and weight at `abscissa`, for the interval (0, oo) or (0, 1)."""
    scale = arb.pi() / 2 if is_infinite else arb.pi()
    growth = (scale * arb(abscissa).sinh()).exp()
    weight = scale * arb(abscissa).cosh() * growth
    if is_infinite:
        return acb(growth), acb(weight)
    return acb(growth / (1 + growth)), acb(weight / (1 + growth) ** 2)


def _estimate_integral(integrand: Integrand, low: acb, high: Value | None) -> acb:
    # Half of the working precision is lost at an endpoint with an inverse square root.
    tolerance = arb(2) ** -(ctx.prec // 3)
    min_distance = arb(2) ** -(ctx.prec * 5 // 6)  # nearer to an endpoint, cancellation dominates
    width = 1 if high is None else high - low
    total = previous = acb(0)
    magnitude = arb(0)
    for level in range(1, _MAX_LEVEL + 1):
        step = 2.0**-level
        stride = 1 if level == 1 else 2
        for direction in (1, -1):
            first = 0 if level == direction == 1 else 1
            for index in itertools.count(first, stride):
                point, weight = _get_node(direction * index * step, high is None, ctx.prec)
                if point.real < min_distance or (
                    high is not None and 1 - point.real < min_distance
                ):
                    break
                value = weight * integrand(low + width * point)
                if not value.is_finite() or index * step > _MAX_ABSCISSA:
                    raise ResourceLimitError("the integral could not be estimated")
                total += value
                magnitude += abs(value)
                if index * step > 2 and abs(value) <= tolerance * magnitude * step:
                    break
        estimate = total * step
        error = abs(estimate - previous).upper()
        # Each level doubles the number of correct digits, so this one has about twice as many.
        if level > 2 and error**3 <= tolerance**2 * (magnitude * step) ** 3:
            radius = arb(0, (4 * tolerance * magnitude * step).upper())
            return (estimate + acb(radius, radius)) * width
        previous = estimate
    raise ResourceLimitError("the integral could not be estimated")
