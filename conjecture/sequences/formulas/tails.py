"""Rigorous bounds on the tail of an infinite sum or product of numbers, by the ratio test.

For k >= 10, `|1/k!| <= (1/10!) * (1/10)^(k-10)`, so the tail is at most `(1/10!) / (1 - 1/10)`.
An expression without a rule gets no bound, and the sum stays undecided.
"""

import math
from dataclasses import dataclass

from flint import arb, fmpq

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.formula import build_number
from conjecture.sequences.formulas.intervals import IndexRange
from conjecture.terms import Term

_ONE = build_number(1)
_MAX_SLOPE = 100  # of the argument of a factorial


@dataclass(frozen=True)
class GrowthBound:
    """A function g with `g(start) = size` and `g(k+1)/g(k) = ratio * (k/start)^degree`."""

    size: arb
    ratio: arb
    degree: fmpq

    def __mul__(self, other: GrowthBound) -> GrowthBound:
        size = self.size * other.size
        ratio = self.ratio * other.ratio
        return GrowthBound(size, ratio, self.degree + other.degree)

    def __pow__(self, exponent: fmpq) -> GrowthBound:
        power = arb(exponent)
        return GrowthBound(self.size**power, self.ratio**power, self.degree * exponent)


def _create_geometric(size: arb | fmpq | int, ratio: arb | int = 1) -> GrowthBound:
    return GrowthBound(arb(size), arb(ratio), fmpq(0))


def is_eventually_zero(indices: IndexRange, term: Term) -> bool:
    """Return whether `term` is 0 at every index of `indices`."""
    match term:
        case Term("mul", args):
            return any(is_eventually_zero(indices, arg) for arg in args)
        case Term("add" | "sub" | "neg" | "abs", args):
            if all(is_eventually_zero(indices, arg) for arg in args):
                return True
        case Term("div", (numerator, _)):
            return is_eventually_zero(indices, numerator)
        case Term("pow", (base, exponent)) if indices.get_interval(exponent)[0] > 0:
            return is_eventually_zero(indices, base)
        case Term("binomial" | "stirling1" | "stirling2", (top, bottom)):
            if _is_integer(indices, bottom) and _is_integer(indices, top):
                is_outside = indices.get_interval(Term("sub", (top, bottom)))[1] < 0
                is_outside |= indices.get_interval(bottom)[1] < 0
                return is_outside and indices.get_interval(top)[0] >= 0
    return indices.get_interval(term) == (0, 0)


def _is_integer(indices: IndexRange, term: Term) -> bool:
    polynomial = indices.get_polynomial(term)
    return polynomial is not None and polynomial.denom() == 1


def _get_linear(indices: IndexRange, term: Term) -> tuple[fmpq, fmpq] | None:
    """Return the value at `indices.start` and the slope, if `term` is linear in the index."""
    polynomial = indices.get_polynomial(term)
    return None if polynomial is None or polynomial.degree() > 1 else (polynomial[0], polynomial[1])


def bound_growth(indices: IndexRange, term: Term, is_upper: bool) -> GrowthBound | None:
    """Return an upper or a lower bound on `|term|` over `indices`, where `indices.start >= 1`."""
    if indices.is_constant(term):
        return _create_geometric(abs(reals.to_ball(indices.evaluate(term))))
    if (polynomial := indices.get_polynomial(term)) is not None:
        coefficients = polynomial.coeffs() or [fmpq(0)]
        if not is_upper:
            has_one_sign = all(c * coefficients[0] >= 0 for c in coefficients)
            return _create_geometric(abs(coefficients[0])) if has_one_sign else None
        # With t = k - start, t^i <= start^i * (1 + 1/start)^(i*t).
        size = sum(abs(c) * indices.start**i for i, c in enumerate(coefficients))
        return _create_geometric(size, (1 + 1 / arb(indices.start)) ** (len(coefficients) - 1))
    match term:
        case Term("neg" | "abs", (argument,)):
            return bound_growth(indices, argument, is_upper)
        case Term("mul" | "div", (left, right)):
            is_product = term.head == "mul"
            first = bound_growth(indices, left, is_upper)
            second = bound_growth(indices, right, is_upper == is_product)
            return first and second and first * second ** fmpq(1 if is_product else -1)
        case Term("add" | "sub", (left, right)):
            return _bound_addition(indices, left, right, is_upper)
        case Term("pow", (base, exponent)):
            return _bound_power(indices, base, exponent, is_upper)
        case Term("sqrt", (argument,)):
            return _bound_power(indices, argument, build_number(fmpq(1, 2)), is_upper)
        case Term("exp", (argument,)):
            return _bound_power(indices, Term("E"), argument, is_upper)
        case Term("factorial", (argument,)):
            return _bound_factorial(indices, argument, is_upper)
        case Term("binomial", (top, bottom)):
            parts = [top, bottom, Term("sub", (top, bottom))]
            if all(indices.get_interval(part)[0] >= 0 for part in parts):
                top, *divisors = (Term("factorial", (part,)) for part in parts)
                quotient = Term("div", (top, Term("mul", tuple(divisors))))
                return bound_growth(indices, quotient, is_upper)
        case Term("fibonacci" | "lucas", (index,)) if indices.get_interval(index)[0] >= 1:
            power = _bound_power(indices, Term("GoldenRatio"), index, is_upper)
            return power and power * _create_geometric(2 if is_upper else fmpq(1, 3))
        case Term("tau" | "phi" | "sigma", (argument,)) if is_upper:
            return _bound_power(indices, argument, build_number(2), is_upper)
    low, high = indices.get_interval(term)
    magnitude = max(-low, high) if is_upper else max(low, -high, 0)
    if isinstance(magnitude, float):
        return None
    return _create_geometric(fmpq(magnitude.numerator, magnitude.denominator))


def _bound_addition(
    indices: IndexRange, left: Term, right: Term, is_upper: bool
) -> GrowthBound | None:
    for dominant, rest in ((left, right), (right, left)):
        first = bound_growth(indices, dominant, is_upper)
        second = bound_growth(indices, rest, True)
        if first and second and is_upper:
            ratio = max(first.ratio.upper(), second.ratio.upper())
            return GrowthBound(first.size + second.size, ratio, max(first.degree, second.degree))
        if is_upper:
            break
        if not (first and second and first.size > second.size):
            continue
        if first.ratio >= second.ratio and first.degree >= second.degree:
            return GrowthBound(first.size - second.size, first.ratio, first.degree)
    return None


def _bound_power(
    indices: IndexRange, base: Term, exponent: Term, is_upper: bool
) -> GrowthBound | None:
    linear = _get_linear(indices, exponent)
    if linear and linear[1] == 0:
        bound = bound_growth(indices, base, is_upper == (linear[0] >= 0))
        return bound and bound ** linear[0]
    if (polynomial := indices.get_polynomial(exponent)) is None:
        return None
    # Superlinear parts of the exponent, and growth of the base, must only strengthen the bound.
    if indices.is_constant(base):
        modulus = abs(reals.to_ball(indices.evaluate(base)))
        is_valid = all(
            (arb(c) * modulus.log() * (1 if is_upper else -1) <= 0) for c in polynomial.coeffs()[2:]
        )
    else:
        modulus = arb(math.floor(max(indices.get_interval(base)[0], 0)))
        is_valid = modulus >= 1 and all(c <= 0 if is_upper else c >= 0 for c in polynomial.coeffs())
    size = modulus ** arb(polynomial[0])
    ratio = modulus ** arb(polynomial[1])
    return _create_geometric(size, ratio) if is_valid else None


def _bound_factorial(indices: IndexRange, argument: Term, is_upper: bool) -> GrowthBound | None:
    linear = _get_linear(indices, argument)
    if linear is None or linear[0] < 0 or linear[1].q != 1 or not 0 <= linear[1] <= _MAX_SLOPE:
        return None
    first = linear[0]
    slope = int(linear[1].p)
    # Each new factor, divided by k/start, moves monotonically from `first + i` to `slope * start`.
    select = max if is_upper else min
    ratio = math.prod(select(first + i + 1, fmpq(slope * indices.start)) for i in range(slope))
    return GrowthBound(arb(first + 1).gamma(), arb(ratio), fmpq(slope))


def bound_sum_tail(indices: IndexRange, term: Term) -> arb | None:
    """Return an upper bound on the sum of `|term|` over `indices`, or None if none is found."""
    if is_eventually_zero(indices, term):
        return arb(0)
    bound = bound_growth(indices, term, True) if indices.start >= 1 else None
    if bound is None or bound.degree > 0 or not bound.ratio < 1:
        return None
    return (bound.size / (1 - bound.ratio)).upper()


def bound_product_tail(indices: IndexRange, term: Term) -> arb | None:
    """Return an upper bound on the sum of `|log(term)|` over `indices`, or None."""
    if indices.get_interval(term) == (1, 1):
        return arb(0)
    match term:
        case Term("add" | "sub", args) if _ONE in args[: 1 + (term.head == "add")]:
            bound = bound_sum_tail(indices, args[args[0] == _ONE])
            return 2 * bound if bound is not None and 2 * bound < 1 else None
        case Term("mul" | "div", args):
            left, right = (bound_product_tail(indices, arg) for arg in args)
            return None if left is None or right is None else left + right
        case Term("pow", (base, exponent)) if indices.is_constant(exponent):
            bound = bound_product_tail(indices, base)
            return None if bound is None else bound * abs(reals.to_ball(indices.evaluate(exponent)))
        case Term("pow", (_, exponent)) if is_eventually_zero(indices, exponent):
            return arb(0)
        case Term("exp", (argument,)):
            return bound_sum_tail(indices, argument)
    return None
