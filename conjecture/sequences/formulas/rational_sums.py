"""Infinite sums of rational functions, such as `Sum_{k>=1} 1/k^2`, optionally with `(-1)^k`.

They converge too slowly for the ratio test of `tails`. By partial fractions, each is a combination
of Hurwitz zeta and digamma values, which FLINT encloses rigorously.
"""

from typing import NamedTuple

from flint import acb, acb_poly, fmpq_poly

from conjecture.sequences.formulas.intervals import IndexRange
from conjecture.sequences.formulas.polynomials import SERIES_FUNCTIONS, ValuePolynomial
from conjecture.sequences.formulas.values import UndefinedValueError
from conjecture.terms import Term

_MAX_DEGREE = 60
_ONE = fmpq_poly([1])


class _Summand(NamedTuple):
    """`(-1)^t * numerator/denominator` if `is_alternating`, and else without the sign."""

    numerator: fmpq_poly
    denominator: fmpq_poly
    is_alternating: bool = False


def _convert_power(indices: IndexRange, base: Term, exponent: Term) -> _Summand | None:
    power = indices.get_polynomial(exponent)
    if power is None or power.denom() != 1 or not (inner := _convert_summand(indices, base)):
        return None
    count = int(power[0].p)
    if inner == _Summand(-_ONE, _ONE) and power.degree() == 1:
        return _Summand(_ONE * (-1) ** (count % 2), _ONE, int(power[1].p) % 2 == 1)
    degree = max(inner.numerator.degree(), inner.denominator.degree(), 1)
    if power.degree() > 0 or abs(count) * degree > _MAX_DEGREE:
        return None
    top, bottom = inner[:2] if count >= 0 else (inner.denominator, inner.numerator)
    return _Summand(top ** abs(count), bottom ** abs(count), inner.is_alternating and count % 2 > 0)


def _convert_summand(indices: IndexRange, term: Term) -> _Summand | None:
    """Return `term` as a function of `t = index - start`, or None if it is not rational."""
    if indices.is_constant(term) or not term.args:
        polynomial = indices.get_polynomial(term)
        return None if polynomial is None else _Summand(polynomial, _ONE)
    if term.head == "pow":
        return _convert_power(indices, *term.args)
    if term.head not in ("add", "sub", "mul", "div", "neg"):
        return None
    if not (left := _convert_summand(indices, term.args[0])):
        return None
    if term.head == "neg":
        return left._replace(numerator=-left.numerator)
    if not (right := _convert_summand(indices, term.args[1])):
        return None
    (p, q, left_sign), (r, s, right_sign) = left, right
    if term.head in ("mul", "div"):
        r, s = (r, s) if term.head == "mul" else (s, r)
        return _Summand(p * r, q * s, left_sign != right_sign)
    numerator = p * s + r * q if term.head == "add" else p * s - r * q
    return _Summand(numerator, q * s, left_sign) if left_sign == right_sign else None


def _sum_partial_fractions(numerator: fmpq_poly, denominator: fmpq_poly) -> acb:
    """Return the sum over t >= 0 of `numerator/denominator`, which must be O(1/t^2)."""
    total = acb(0)
    for root, multiplicity in denominator.numer().complex_roots():
        shift = acb_poly([root, 1])
        top = ValuePolynomial(acb_poly(numerator)(shift).coeffs())
        bottom = ValuePolynomial(acb_poly(denominator)(shift).coeffs()[multiplicity:])
        expansion = top.mul_low(SERIES_FUNCTIONS["inv"](bottom, multiplicity), multiplicity)
        # The residues sum to 0, so the divergent parts of the simple poles cancel.
        total -= expansion[multiplicity - 1] * (-root).digamma()
        for order in range(2, multiplicity + 1):
            total += expansion[multiplicity - order] * acb(order).zeta(-root)
    return total


def sum_rational_function(indices: IndexRange, term: Term) -> acb | None:
    """Return the sum of `term` over `indices`, or None unless it is rational and converges."""
    if not (summand := _convert_summand(indices, term)) or summand.numerator.is_zero():
        return None
    numerator, denominator, is_alternating = summand
    degree = denominator.degree()
    if not numerator.degree() + 2 - is_alternating <= degree <= _MAX_DEGREE:
        return None
    if any(root >= 0 and root.q == 1 for root, _ in denominator.roots()):
        raise UndefinedValueError("division by zero")
    if is_alternating:
        even, odd = fmpq_poly([0, 2]), fmpq_poly([1, 2])
        numerator = numerator(even) * denominator(odd) - numerator(odd) * denominator(even)
        denominator = denominator(even) * denominator(odd)
    return _sum_partial_fractions(numerator, denominator)
