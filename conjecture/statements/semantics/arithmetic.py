"""Arithmetic on complex numbers and integers, with Mizar's conventions: `x / 0` is 0.

A non-real number is the function `{[0, a], [1, b]}`, so its parts are exact, never Balls.
"""

import math
import operator
from fractions import Fraction

from flint import fmpz

from conjecture.statements.semantics import reals
from conjecture.statements.semantics.values import (
    MAX_BITS,
    MAX_MEMBERS,
    UnknownValueError,
    Value,
    get_graph,
    is_natural,
    make_relation,
    normalize_number,
    require_integer,
    require_known,
)

MAX_PRIME_BITS = 200  # a primality proof of this size takes milliseconds

_RATIONAL_TYPES = (int, Fraction)


def make_complex(real_part: Value, imaginary_part: Value) -> Value:
    if imaginary_part == 0:
        return real_part
    return make_relation([(0, real_part), (1, imaginary_part)])


def find_complex_parts(value: Value) -> tuple[Value, Value] | None:
    """Return the real and imaginary parts of `value`, or None if it is not a complex number."""
    if not isinstance(value, frozenset):
        return (value, 0) if reals.is_real(value) else None
    if len(value) != 2 or (graph := get_graph(value)).keys() != {0, 1} or graph[1] == 0:
        return None
    return (graph[0], graph[1]) if all(map(reals.is_real, graph.values())) else None


def get_complex_parts(value: Value) -> tuple[Value, Value]:
    return require_known(find_complex_parts(value))


def is_complex(value: Value) -> bool:
    return find_complex_parts(value) is not None


def add_numbers(left: Value, right: Value) -> Value:
    if isinstance(left, _RATIONAL_TYPES) and isinstance(right, _RATIONAL_TYPES):
        return normalize_number(left + right)
    (a, b), (c, d) = get_complex_parts(left), get_complex_parts(right)
    if b == d == 0:
        return reals.add_reals(a, c)
    return make_complex(add_numbers(a, c), add_numbers(b, d))


def multiply_numbers(left: Value, right: Value) -> Value:
    if isinstance(left, _RATIONAL_TYPES) and isinstance(right, _RATIONAL_TYPES):
        return normalize_number(left * right)
    (a, b), (c, d) = get_complex_parts(left), get_complex_parts(right)
    if b == d == 0:
        return reals.multiply_reals(a, c)
    return make_complex(
        subtract_numbers(multiply_numbers(a, c), multiply_numbers(b, d)),
        add_numbers(multiply_numbers(a, d), multiply_numbers(b, c)),
    )


def negate_number(value: Value) -> Value:
    return multiply_numbers(-1, value)


def subtract_numbers(left: Value, right: Value) -> Value:
    return add_numbers(left, negate_number(right))


def conjugate_number(value: Value) -> Value:
    real_part, imaginary_part = get_complex_parts(value)
    return make_complex(real_part, negate_number(imaginary_part))


def invert_number(value: Value) -> Value:
    if not isinstance(value, frozenset):
        return reals.invert_real(value)
    conjugate = conjugate_number(value)
    return multiply_numbers(conjugate, reals.invert_real(multiply_numbers(value, conjugate)))


def divide_numbers(dividend: Value, divisor: Value) -> Value:
    return multiply_numbers(dividend, invert_number(divisor))


def compute_absolute_value(value: Value) -> Value:
    if isinstance(value, frozenset):
        return reals.compute_square_root(multiply_numbers(value, conjugate_number(value)))
    return negate_number(value) if reals.compare_reals(value, 0) < 0 else value


def compute_power(base: Value, exponent: Value) -> Value:
    """Return `base` to the natural `exponent`."""
    if not is_natural(exponent) or not is_complex(base):
        raise UnknownValueError
    if isinstance(base, _RATIONAL_TYPES):
        if (max(map(int.bit_length, base.as_integer_ratio())) - 1) * exponent > MAX_BITS:
            raise UnknownValueError
        return normalize_number(base**exponent)
    if require_small_natural(exponent) == 0:
        return 1
    half = compute_power(base, exponent // 2)
    return multiply_numbers(multiply_numbers(half, half), base if exponent % 2 else 1)


def compute_real_power(base: Value, exponent: Value) -> Value:
    """Return `base` > 0 to the real `exponent`."""
    if reals.compare_reals(base, 0) <= 0:
        raise UnknownValueError
    if not isinstance(exponent, _RATIONAL_TYPES) or exponent.denominator > reals.MAX_ROOT_DEGREE:
        return reals.apply_ball_function(operator.pow, base, exponent)
    power = compute_power(base, abs(exponent.numerator))
    return reals.compute_root(exponent.denominator, invert_number(power) if exponent < 0 else power)


def require_small_natural(value: Value) -> int:
    if not is_natural(value) or value > MAX_MEMBERS // 2:
        raise UnknownValueError
    return value


def compute_binomial(subset_size: Value, set_size: Value) -> int:
    return math.comb(require_small_natural(set_size), require_small_natural(subset_size))


def is_divisor(divisor: Value, dividend: Value) -> bool:
    if not require_integer(divisor):
        return require_integer(dividend) == 0
    return require_integer(dividend) % divisor == 0


def is_prime(value: Value) -> bool:
    if require_integer(value) < 2:
        return False
    if value.bit_length() > MAX_BITS // 10:
        if any(value % divisor == 0 for divisor in range(2, MAX_MEMBERS)):
            return False
    elif not fmpz(value).is_probable_prime():  # a negative answer is a proof
        return False
    if value.bit_length() > MAX_PRIME_BITS:
        raise UnknownValueError
    return bool(fmpz(value).is_prime())
