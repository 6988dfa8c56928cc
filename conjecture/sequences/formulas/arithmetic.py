"""Field operations, powers, rounding and analytic functions on exact numbers, balls and series.

A function that implements a mathematical operator has that operator's conventional name.
"""

import math
from collections.abc import Callable

from flint import acb, fmpq, fmpz

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import (
    ResourceLimitError,
    UndefinedValueError,
    Value,
    abbreviate_digits,
    check_size,
    format_number,
    get_bit_size,
    is_exact,
    normalize_value,
)

HALF = fmpq(1, 2)


def require_integer(value: Value) -> int:
    """Return `value` as an `int`. Raises UndefinedValueError if it is not an integer."""
    if type(value) is int:
        return value
    if is_exact(value):
        raise UndefinedValueError(
            f"expected an integer, got {abbreviate_digits(format_number(value))}"
        )
    nearest = floor(value + HALF)
    if not reals.is_equal(value, nearest):
        raise UndefinedValueError("expected an integer, got an irrational number")
    return nearest


def is_number(value: Value) -> bool:
    """Return whether `value` is an exact number or a ball, and not a series."""
    return is_exact(value) or type(value) is acb


def divide(numerator: Value, denominator: Value) -> Value:
    """Return `numerator / denominator`, exactly if both are exact."""
    if is_number(denominator) and not is_nonzero(denominator):
        raise UndefinedValueError("division by zero")
    return normalize_value((fmpq(numerator) if type(numerator) is int else numerator) / denominator)


def is_nonzero(value: Value) -> int:
    """Return 0 if `value` is zero and otherwise 1. Unlike `sign`, it accepts complex values."""
    return int(value != 0 if is_exact(value) else not reals.is_equal(value, 0))


def sign(value: Value) -> int:
    return (value > 0) - (value < 0) if is_exact(value) else reals.sign(reals.to_ball(value))


def absolute(value: Value) -> Value:
    return abs(value) if is_exact(value) else acb(abs(reals.to_ball(value)))


def floor(value: Value) -> int:
    if type(value) is int:
        return value
    return int(value.floor()) if is_exact(value) else reals.floor(reals.to_ball(value))


def floor_divide(numerator: Value, denominator: Value) -> int:
    if type(numerator) is int and type(denominator) is int and denominator:
        return numerator // denominator
    return floor(divide(numerator, denominator))


def modulo(value: Value, modulus: Value) -> Value:
    """Return `value` modulo `modulus`. The result has the sign of `modulus`."""
    if type(value) is int and type(modulus) is int and modulus:
        return value % modulus
    return normalize_value(value - modulus * floor_divide(value, modulus))


def modular_power(base: Value, exponent: Value, modulus: Value) -> Value:
    """Return `base^exponent` modulo `modulus`, without computing the full power of integers."""
    if all(type(x) is int for x in (base, exponent, modulus)) and exponent >= 0 and modulus > 0:
        if exponent.bit_length() * modulus.bit_length() > 1 << 28:
            raise ResourceLimitError("a modular power is too large")
        return int(pow(fmpz(base), exponent, modulus))
    return modulo(power(base, exponent), modulus)


def power(base: Value, exponent: Value) -> Value:
    """Return `base^exponent`, exactly if it is rational and both arguments are exact. 0^0 is 1."""
    if type(exponent) is int:
        return _integer_power(base, exponent)
    if isinstance(exponent, Series):
        if type(base) is acb and base.overlaps(acb(1).exp()):
            return exponent.apply_function("exp")
        return (exponent * create_analytic_function("log")(base)).apply_function("exp")
    if isinstance(base, Series):
        leading_coefficient, unit = base.split_leading_term()
        scaled = (unit.apply_function("log") * exponent).apply_function("exp") * power(
            leading_coefficient, exponent
        )
        if base.shift and not is_exact(exponent):
            raise ResourceLimitError("an irrational power of the variable is not supported")
        return scaled.shift_by(base.shift and base.shift * exponent)
    if is_exact(base) and is_exact(exponent) and base >= 0 and exponent.q < 1 << 20:
        degree = int(exponent.q)
        rational_base = fmpq(base)
        root = fmpq(rational_base.p.root(degree), rational_base.q.root(degree))
        if root**degree == rational_base:
            return _integer_power(normalize_value(root), int(exponent.p))
    return reals.to_ball(base) ** reals.to_ball(exponent)


def _integer_power(base: Value, exponent: int) -> Value:
    if exponent < 0:
        return _integer_power(divide(1, base), -exponent)
    if isinstance(base, Series):
        return base.power(exponent)
    if type(base) is int and -1 <= base <= 1:
        return base ** (2 - exponent % 2) if exponent else 1
    check_size(exponent * max(get_bit_size(base) - 1, 1) if is_exact(base) else exponent)
    return normalize_value(base**exponent)


def cube_root(value: Value) -> Value:
    """Return the real cube root. That of a series has the sign of its leading coefficient."""
    leading_coefficient = value
    while isinstance(leading_coefficient, Series):
        leading_coefficient, _ = leading_coefficient.split_leading_term()
    leading_sign = sign(leading_coefficient)
    return leading_sign and power(value * leading_sign, fmpq(1, 3)) * leading_sign


def floor_sqrt(value: Value) -> int:
    """Return the floor of the square root of `value`."""
    if not is_exact(value):
        return floor(power(value, HALF))
    if value < 0:
        raise UndefinedValueError("the square root of a negative number is not real")
    return math.isqrt(floor(value))


def compute_partial_quotient(value: Value, index: Value) -> int:
    """Return the term of the continued fraction of `value` at `index`, counting from 0."""
    if not 0 <= (index := require_integer(index)) <= 20_000:
        raise ResourceLimitError("continued fractions are only expanded from term 0 to term 20,000")
    for _ in range(index):
        value = divide(1, normalize_value(value - floor(value)))
    return floor(value)


def logarithm(value: Value, base: Value) -> Value:
    """Return the logarithm of `value` to `base`.

    The result is exact if `value` is an integer power of `base`, so that its floor is certain.
    """
    if type(value) is int and type(base) is int and value >= 1 and base >= 2:
        exponent = round(math.log(value, base))
        if base**exponent == value:
            return exponent
    return divide(create_analytic_function("log")(value), create_analytic_function("log")(base))


def create_analytic_function(name: str) -> Callable[[Value], Value]:
    """Return a function that applies the FLINT method `name` to a number or a series."""

    def evaluate(value: Value) -> Value:
        if isinstance(value, Series):
            return value.apply_function(name)
        result = getattr(reals.to_ball(value), name)()
        if not result.is_finite() and is_exact(value) and get_bit_size(value) < 32:
            raise UndefinedValueError(
                f"{name}({abbreviate_digits(format_number(value))}) is undefined"
            )
        integer = result.unique_fmpz() if result.is_exact() and abs(result) < 2 else None
        return result if integer is None else int(integer)

    return evaluate


def create_fraction_getter(name: str) -> Callable[[Value], int]:
    """Return a function that gives a value's `name`, which is `numerator` or `denominator`."""
    return lambda value: int(getattr(value if is_exact(value) else require_integer(value), name))


def revert_series(value: Value) -> Series:
    """Return the compositional inverse of the power series `value`."""
    if not isinstance(value, Series):
        raise UndefinedValueError("only a power series can be reverted")
    return value.apply_function("reversion")
