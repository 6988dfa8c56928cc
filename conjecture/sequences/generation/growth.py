"""Estimation of asymptotic growth, for terms that have no formula.

log|a(n)| is interpolated by log(C) + n*log(mu) + alpha*log(n) + beta*log(n!) + Sum_j c_j/n^j on
the last terms, which is Richardson extrapolation. An error bar is a multiple of the largest change
when the order or the window changes. It is a heuristic, not a bound.
"""

import itertools
import math
from collections.abc import Sequence

from flint import arb, arb_mat

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.results import Estimate, Growth

_MIN_TERM_COUNT = 12
_MAX_OFFSET = 10**6
_PRECISION_BITS = 600
_ORDERS = (1, 2, 3, 4, 6, 8, 12)  # the number of corrections c_j
_STRIDES = (1, 2, 3, 4, 6)  # a stride cancels a periodic correction, as in 3^n + (-2)^n
_SAFETY_FACTOR = 4
_MAX_ALPHA_ERROR = 0.3
_MAX_BETA_ERROR = 0.2
_MIN_RELATIVE_ERROR = 1e-13
_BETA_DENOMINATORS = (1, 2, 3, 4)


def _interpolate(
    terms: Sequence[Exact], offset: int, positions: range, order: int, beta: float | None
) -> list[float] | None:
    """Return log(C), log(mu), alpha and, if `beta` is None, its fitted value."""
    positions = positions[: order + 3 + (beta is None)]
    if len(positions) < order + 3 + (beta is None) or not all(terms[i] for i in positions):
        return None
    rows = []
    targets = []
    for position in positions:
        n = arb(position + offset)
        log_factorial = (n + 1).lgamma()
        leading = [arb(1), n, n.log(), *[log_factorial] * (beta is None)]
        rows.append([*leading, *(n**-power for power in range(1, order + 1))])
        targets.append([abs(arb(terms[position])).log() - (beta or 0) * log_factorial])
    solution = arb_mat(rows).solve(arb_mat(targets), nonstop=True)
    values = [float(solution[index, 0]) for index in range(3 + (beta is None))]
    return values if all(map(math.isfinite, values)) else None


def _extrapolate(terms: Sequence[Exact], offset: int, beta: float | None) -> list[Estimate] | None:
    """Return the values of `_interpolate` at the most stable order and stride."""
    last = len(terms) - 1
    first = max(1 - offset, 0)
    best = None
    for stride, order in itertools.product(_STRIDES, _ORDERS):
        earlier = last - stride * max(1, last // (4 * stride))
        variants = [(last, order), (last, order - 1), (last - stride, order), (earlier, order)]
        if terms[last - 1]:  # every residue class must grow alike
            variants.append((last - 1, order))
        fits = [
            _interpolate(terms, offset, range(end, first - 1, -stride), variant_order, beta)
            for end, variant_order in variants
        ]
        if all(fits):
            estimates = [
                Estimate(values[0], _SAFETY_FACTOR * max(abs(v - values[0]) for v in values))
                for values in zip(*filter(None, fits), strict=True)
            ]
            if best is None or estimates[2].error < best[2].error:
                best = estimates
    return best


def _round_estimate(value: float, error: float) -> Estimate:
    """Round `error` up to one significant digit, and `value` to the digit after it."""
    error = max(error, _MIN_RELATIVE_ERROR * max(abs(value), 1e-2))
    exponent = math.floor(math.log10(error))
    rounded_error = float(f"{math.ceil(error / 10**exponent)}e{exponent}")
    return Estimate(round(value, 1 - exponent) + 0.0, rounded_error)


def _exponentiate(estimate: Estimate) -> Estimate:
    value = math.exp(estimate.value)
    return _round_estimate(value, value * math.expm1(estimate.error))


def _select_factorial_power(terms: Sequence[Exact], offset: int) -> Estimate:
    """Return the simplest fraction within the error of the fitted beta, or else 0."""
    estimates = _extrapolate(terms, offset, None)
    if estimates and (beta := estimates[3]).error < _MAX_BETA_ERROR:
        for denominator in _BETA_DENOMINATORS:
            nearest = round(beta.value * denominator) / denominator
            if abs(nearest - beta.value) <= max(beta.error, 1e-9):
                return Estimate(nearest + 0.0, _round_estimate(nearest, beta.error).error)
    return Estimate(0, 0)


def estimate_growth(terms: Sequence[Exact], offset: int) -> Growth | None:
    """Return the growth of `terms`, or None if they are too few or the estimates do not settle."""
    terms = terms[:-1] if terms and not terms[-1] else terms  # every second term may be 0
    if len(terms) < _MIN_TERM_COUNT or abs(offset) > _MAX_OFFSET:
        return None
    with reals.use_precision(_PRECISION_BITS):
        beta = _select_factorial_power(terms, offset)
        estimates = _extrapolate(terms, offset, beta.value)
    if not estimates or any(abs(e.value) + e.error > 300 for e in estimates):
        return None
    log_constant, log_mu, alpha = estimates
    is_constant = max(abs(log_mu.value), abs(alpha.value), abs(beta.value)) < 1e-9
    if alpha.error > _MAX_ALPHA_ERROR or is_constant:
        return None
    rounded_alpha = _round_estimate(alpha.value, alpha.error)
    return Growth(_exponentiate(log_constant), _exponentiate(log_mu), rounded_alpha, beta)
