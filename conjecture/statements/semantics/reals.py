"""Real arithmetic: exact on rationals and surds, and in ball arithmetic otherwise.

`sqrt 2 * sqrt 3` is the Surd `sqrt 6`. `sin 1` is a Ball, whose enclosure is rigorous: it decides
a comparison with any number outside the enclosure, and leaves the others unknown.
"""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx, fmpq, fmpz

from conjecture.statements.semantics.values import (
    MAX_BITS,
    Ball,
    Surd,
    UnknownValueError,
    Value,
    is_rational,
    normalize_number,
    require_explicit,
    require_known,
    require_rational,
)

PRECISION_BITS = 160
MAX_SURD_TERMS = 16
MAX_RADICAND_BITS = 64  # a radicand is factored
MAX_ROOT_DEGREE = 100

_RATIONAL_TYPES = (int, Fraction)


def is_real(value: Value) -> bool:
    return isinstance(value, Surd | Ball) or is_rational(value)


def is_extended_real(value: Value) -> bool:
    return isinstance(value, float) or is_real(value)


def enclose_number(value: Value) -> arb:
    """Return a ball that contains the real number `value`."""
    if isinstance(value, Ball):
        return value.enclosure
    return _enclose_terms(_get_terms(value))


def _enclose_terms(terms: Mapping[int, Fraction]) -> arb:
    with ctx.workprec(PRECISION_BITS):
        summands = (
            arb(radicand).sqrt() * fmpq(x.numerator, x.denominator) for radicand, x in terms.items()
        )
        return sum(summands, arb(0))


@lru_cache(maxsize=1 << 12)  # equal calls return one Ball, which is equal to itself
def apply_ball_function(function: Callable[..., arb], *arguments: Value) -> Value:
    """Return `function` of the real `arguments`: a rational if it is exact, or else a Ball."""
    with ctx.workprec(PRECISION_BITS):
        result = function(*map(enclose_number, arguments))
    if not result.is_finite():
        raise UnknownValueError
    mantissa, exponent = map(int, result.mid().man_exp())
    if abs(exponent) > MAX_BITS:
        raise UnknownValueError
    if result.is_exact():
        return normalize_number(mantissa * Fraction(2) ** exponent)
    return Ball(result)


def _get_terms(value: Value) -> dict[int, Fraction]:
    """Return the coefficient of the square root of each radicand in the exact number `value`."""
    return dict(value.terms) if isinstance(value, Surd) else {1: Fraction(require_rational(value))}


def _sum_terms(terms: Mapping[int, Fraction]) -> Value:
    terms = {radicand: x for radicand, x in sorted(terms.items()) if normalize_number(x)}
    if terms.keys() <= {1}:
        return normalize_number(terms.get(1, 0))
    if len(terms) > MAX_SURD_TERMS or max(terms).bit_length() > MAX_RADICAND_BITS:
        raise UnknownValueError
    return Surd(tuple(terms.items()), _get_sign(_enclose_terms(terms)) > 0)


def _get_sign(enclosure: arb) -> int:
    if enclosure.contains(0):
        raise UnknownValueError
    return 1 if enclosure > 0 else -1


def add_reals(left: Value, right: Value) -> Value:
    if isinstance(left, Ball) or isinstance(right, Ball):
        if 0 in (left, right):
            return right if left == 0 else left
        return apply_ball_function(operator.add, left, right)
    terms = _get_terms(left)
    for radicand, coefficient in _get_terms(right).items():
        terms[radicand] = terms.get(radicand, 0) + coefficient
    return _sum_terms(terms)


def multiply_reals(left: Value, right: Value) -> Value:
    if isinstance(left, Ball) or isinstance(right, Ball):
        if 1 in (left, right):
            return right if left == 1 else left
        return apply_ball_function(operator.mul, left, right)
    terms: dict[int, Fraction] = {}
    for left_radicand, x in _get_terms(left).items():
        for right_radicand, y in _get_terms(right).items():
            divisor = math.gcd(left_radicand, right_radicand)
            radicand = left_radicand * right_radicand // divisor**2
            terms[radicand] = terms.get(radicand, 0) + x * y * divisor
    return _sum_terms(terms)


def invert_real(value: Value) -> Value:
    """Return `1 / value`, which is 0 if `value` is 0."""
    if isinstance(value, Ball):
        return apply_ball_function(operator.truediv, 1, value)
    if not isinstance(value, Surd):
        return normalize_number(1 / Fraction(value)) if require_rational(value) else 0
    # No radicand of the product of `value` and `conjugate` is divisible by `prime`.
    prime = int(fmpz(value.terms[-1][0]).factor()[0][0])
    conjugate = _sum_terms({r: x if r % prime else -x for r, x in value.terms})
    return multiply_reals(conjugate, invert_real(multiply_reals(value, conjugate)))


def compare_reals(left: Value, right: Value) -> int:
    """Return the sign of `left - right`, for extended real numbers."""
    if not isinstance(left, _RATIONAL_TYPES) or not isinstance(right, _RATIONAL_TYPES):
        if not is_extended_real(left) or not is_extended_real(right):
            raise UnknownValueError
        if left == right:
            return 0
        if not isinstance(left, float) and not isinstance(right, float):
            return _get_sign(enclose_number(left) - enclose_number(right))
        left, right = (x if isinstance(x, float) else 0 for x in (left, right))
    return (left > right) - (left < right)


def compute_floor(value: Value) -> int:
    if isinstance(value, _RATIONAL_TYPES):
        return math.floor(value)
    with ctx.workprec(PRECISION_BITS):
        return int(require_known(enclose_number(value).floor().unique_fmpz()))


def compute_square_root(value: Value) -> Value:
    """Return the square root of `value`. That of a negative number is unspecified."""
    if compare_reals(value, 0) < 0:
        raise UnknownValueError
    if isinstance(value, _RATIONAL_TYPES):
        radicand = fmpz(value.numerator * value.denominator)
        if radicand.is_square():
            return normalize_number(Fraction(int(radicand.isqrt()), value.denominator))
        if radicand.bit_length() <= MAX_RADICAND_BITS:
            root = math.prod(int(prime) ** (count // 2) for prime, count in radicand.factor())
            return _sum_terms({int(radicand) // root**2: Fraction(root, value.denominator)})
    elif isinstance(value, Surd) and (root := _denest_square_root(value)):
        return root
    return apply_ball_function(arb.sqrt, value)


def _denest_square_root(value: Surd) -> Value | None:
    """Return `sqrt (a + b sqrt r)` as a Surd if `a^2 - r b^2` is the square of a rational."""
    match value.terms:
        case ((1, a), (radicand, b)) if a * a >= radicand * b * b:
            d = compute_square_root(normalize_number(a * a - radicand * b * b))
            if isinstance(d, _RATIONAL_TYPES):
                x, y = (compute_square_root(normalize_number((a + z) / 2)) for z in (d, -d))
                return add_reals(x, multiply_reals(1 if b > 0 else -1, y))
    return None


def compute_root(degree: Value, value: Value) -> Value:
    """Return the non-negative root of `value` >= 0, for `degree` >= 1."""
    if not isinstance(degree, int) or not 1 <= degree <= MAX_ROOT_DEGREE:
        raise UnknownValueError
    if compare_reals(value, 0) < 0:
        raise UnknownValueError
    if degree <= 2:
        return value if degree == 1 else compute_square_root(value)
    if isinstance(value, _RATIONAL_TYPES):
        root = Fraction(*(int(fmpz(x).root(degree)) for x in value.as_integer_ratio()))
        if root**degree == value:
            return normalize_number(root)
    return apply_ball_function(operator.pow, value, Fraction(1, degree))


def compute_logarithm(base: Value, value: Value) -> Value:
    """Return the logarithm of `value` > 0, for a positive `base` other than 1."""
    if min(compare_reals(base, 0), compare_reals(value, 0)) <= 0 or not compare_reals(base, 1):
        raise UnknownValueError
    if base == value:
        return 1
    logarithm = apply_ball_function(_divide_logarithms, value, base)
    if isinstance(logarithm, Ball) and isinstance(base, _RATIONAL_TYPES):
        exponent = logarithm.enclosure.unique_fmpz()
        is_small = exponent is not None and abs(exponent) <= MAX_ROOT_DEGREE
        if is_small and Fraction(base) ** int(exponent) == require_explicit(value):
            return int(exponent)
    return logarithm


def _divide_logarithms(value: arb, base: arb) -> arb:
    return value.log() / base.log()
