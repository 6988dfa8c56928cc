"""Zeilberger's algorithm, which finds the certificate that `sums` checks.

See Petkovsek, Wilf and Zeilberger, A = B, chapters 5 and 6.
"""

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.proofs.algebra import EchelonBasis
from conjecture.sequences.proofs.rational import (
    ONE,
    ZERO,
    K,
    N,
    NoProofError,
    Rational,
    find_common_denominator,
    require_integer,
)
from conjecture.sequences.proofs.sums import Summand, Telescoper

_MAX_ORDER = 8
_MAX_DISPERSION = 100


def find_telescoper(summand: Summand, budget: Budget) -> Telescoper:
    """Return a telescoper of minimal order for `summand`. Raises NoProofError if there is none."""
    for order in range(_MAX_ORDER + 1):
        if telescoper := _solve_at_order(summand, order, budget):
            return telescoper
    raise NoProofError(f"a sum has no recurrence of order at most {_MAX_ORDER}")


def _solve_at_order(summand: Summand, order: int, budget: Budget) -> Telescoper | None:
    """Solve Gosper's equation a(k)*x(k+1) - b(k-1)*x(k) = c(k)*Sum_j p_j*numerator_j(k)."""
    shifts = [summand.compute_shifted(step) for step in range(order + 1)]
    denominator = find_common_denominator(shifts)
    ratio = summand.compute_ratio(0, 1) * denominator / denominator.substitute(N, K + 1)
    a, b, c = _compute_gosper_form(ratio)
    previous_b = b.substitute(N, K - 1)
    right_sides = [c * shifted * denominator for shifted in shifts]
    degree = _bound_degree(a, previous_b, max(map(_get_k_degree, right_sides)))
    basis = EchelonBasis(budget)
    for power in range(degree + 1):
        basis.insert((a * (K + 1) ** power - previous_b * K**power).collect_powers(1))
    for right_side in right_sides:
        if weights := basis.insert((-right_side).collect_powers(1)):
            scale = find_common_denominator(weights[degree + 1 :])
            x = sum((weights[power] * K**power for power in range(degree + 1)), ZERO)
            recurrence = tuple(weight * scale for weight in weights[degree + 1 :])
            return Telescoper(recurrence, previous_b * x * scale / (c * denominator))
    return None


def _compute_gosper_form(ratio: Rational) -> tuple[Rational, Rational, Rational]:
    """Return polynomials with `ratio` = a(k)/b(k) * c(k+1)/c(k), and a(k), b(k+h) coprime."""
    a, b = ratio.split_fraction()
    c = ONE
    while match := _find_shifted_factor(a, b):
        factor, distance = match
        a /= factor
        b /= factor.substitute(N, K - distance)
        for step in range(1, distance + 1):
            c *= factor.substitute(N, K - step)
    return a, b, c


def _find_shifted_factor(a: Rational, b: Rational) -> tuple[Rational, int] | None:
    """Return a linear factor f(k) of `a` and the least h >= 0 such that f(k-h) divides `b`."""
    a_factors, b_factors = (
        [
            f / f.collect_powers(1)[1]
            for f, _ in p.list_factors()
            if f.degree == _get_k_degree(f) == 1
        ]
        for p in (a, b)
    )
    matches = [
        (factor, require_integer(distance, _MAX_DISPERSION))
        for factor in a_factors
        for other in b_factors
        if not (factor - other).degree
        and (distance := (factor - other).get_constant()).q == 1
        and distance >= 0
    ]
    return min(matches, key=lambda match: match[1], default=None)


def _bound_degree(a: Rational, b: Rational, right_degree: int) -> int:
    """Return a bound, at least -1, on the degree of x in a*x(k+1) - b*x(k) = a polynomial."""
    degree = max(_get_k_degree(a), _get_k_degree(b))
    difference = (b - a).collect_powers(1)
    if degree in difference:
        return max(right_degree - degree, -1)
    bound = max(right_degree - degree + 1, -1)
    # At this one degree of x, the two leading terms of the left side cancel.
    critical = difference.get(degree - 1, ZERO) / a.collect_powers(1)[degree]
    if not critical.degree and critical.get_constant().q == 1:
        return max(bound, min(int(critical.get_constant().p), _MAX_DISPERSION))
    return bound


def _get_k_degree(polynomial: Rational) -> int:
    return max(polynomial.collect_powers(1), default=0)
