"""Polynomials whose coefficients are balls, or power series in another variable.

`series` uses them where FLINT's rational polynomials do not suffice: `sinh(sqrt(2)*x)` has
irrational coefficients, and those of `1/(1-x-x*y)` are series in y. The methods have the names and
meanings of those of `fmpq_poly`.
"""

from collections.abc import Callable, Iterable
from itertools import zip_longest

from flint import acb, fmpq, fmpq_poly

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.values import (
    ResourceLimitError,
    UndefinedValueError,
    Value,
    is_exact,
)

_MAX_LENGTH = 400  # multiplication is quadratic, and does not check the time limit


def _is_exact_zero(value: Value) -> bool:
    return is_exact(value) and value == 0


def invert_value(value: Value) -> Value:
    """Return `1/value`, exactly if `value` is an `int`."""
    if _is_exact_zero(value):
        raise UndefinedValueError("division by zero")
    return fmpq(1, value) if type(value) is int else 1 / value


class ValuePolynomial:
    """A polynomial with the given `coefficients`, starting at the constant term."""

    def __init__(self, coefficients: Iterable[Value]) -> None:
        self._coefficients = list(coefficients)
        while self._coefficients and _is_exact_zero(self._coefficients[-1]):
            self._coefficients.pop()

    def __getitem__(self, power: int) -> Value:
        return self._coefficients[power] if power < len(self._coefficients) else 0

    def coeffs(self) -> list[Value]:
        return self._coefficients

    def length(self) -> int:
        return len(self._coefficients)

    def is_zero(self) -> bool:
        return not self._coefficients

    def is_one(self) -> bool:
        return self.length() == 1 and is_exact(self[0]) and self[0] == 1

    def truncate(self, length: int) -> ValuePolynomial:
        return ValuePolynomial(self._coefficients[:length])

    def left_shift(self, count: int) -> ValuePolynomial:
        return ValuePolynomial([0] * count + self._coefficients)

    def right_shift(self, count: int) -> ValuePolynomial:
        return ValuePolynomial(self._coefficients[count:])

    def __add__(self, other: Polynomial) -> ValuePolynomial:
        pairs = zip_longest(self._coefficients, other.coeffs(), fillvalue=0)
        return ValuePolynomial(left + right for left, right in pairs)

    def __mul__(self, scalar: Value) -> ValuePolynomial:
        return ValuePolynomial(0 if _is_exact_zero(c) else c * scalar for c in self._coefficients)

    def __neg__(self) -> ValuePolynomial:
        return ValuePolynomial(-coefficient for coefficient in self._coefficients)

    __radd__ = __add__

    def derivative(self) -> ValuePolynomial:
        return ValuePolynomial(n * c for n, c in enumerate(self._coefficients) if n)

    def integral(self) -> ValuePolynomial:
        return ValuePolynomial([0, *(c * fmpq(1, n) for n, c in enumerate(self._coefficients, 1))])

    def convolve(self, values: list[Value], power: int) -> Value:
        """Return the coefficient of `x^power` in the product with the polynomial `values`."""
        if power > _MAX_LENGTH:
            raise ResourceLimitError(f"such a series is only expanded to {_MAX_LENGTH} terms")
        total = 0
        for index in range(max(power - len(values) + 1, 0), min(power + 1, self.length())):
            left, right = self._coefficients[index], values[power - index]
            if not (_is_exact_zero(left) or _is_exact_zero(right)):
                total = left * right + total
        return total

    def mul_low(self, other: Polynomial, length: int) -> ValuePolynomial:
        values = other.coeffs()
        length = min(length, self.length() + len(values) - 1)
        return ValuePolynomial(self.convolve(values, power) for power in range(length))


type Polynomial = fmpq_poly | ValuePolynomial


def _apply_to_constant(name: str, value: Value) -> Value:
    if not is_exact(value) and type(value) is not acb:
        return value.apply_function(name)
    result = getattr(reals.to_ball(value), name)()
    return int(result.unique_fmpz()) if result in (0, 1) else result


def _invert(argument: ValuePolynomial, length: int) -> ValuePolynomial:
    values = [invert_value(argument[0])]
    for power in range(1, length):
        total = argument.convolve(values, power)
        values.append(0 if _is_exact_zero(total) else -total * values[0])
    return ValuePolynomial(values)


def _exponentiate(argument: ValuePolynomial, length: int) -> ValuePolynomial:
    slope = argument.derivative()
    values = [_apply_to_constant("exp", argument[0])]
    for power in range(1, length):
        values.append(slope.convolve(values, power - 1) * fmpq(1, power))
    return ValuePolynomial(values)


def _integrate_chain(
    name: str, argument: ValuePolynomial, outer_derivative: ValuePolynomial, length: int
) -> ValuePolynomial:
    """Return the function `name` of `argument`, given its derivative at `argument`."""
    integral = argument.derivative().mul_low(outer_derivative, length - 1).integral()
    return integral + ValuePolynomial([_apply_to_constant(name, argument[0])])


def _take_logarithm(argument: ValuePolynomial, length: int) -> ValuePolynomial:
    return _integrate_chain("log", argument, _invert(argument, length), length)


def _compute_sine_pair(
    argument: ValuePolynomial, length: int, is_hyperbolic: bool
) -> tuple[ValuePolynomial, ValuePolynomial]:
    slope = argument.derivative()
    sine, cosine = (
        [_apply_to_constant(name + "h" * is_hyperbolic, argument[0])] for name in ("sin", "cos")
    )
    for power in range(1, length):
        sine.append(slope.convolve(cosine, power - 1) * fmpq(1, power))
        cosine.append(slope.convolve(sine, power - 1) * fmpq(1 if is_hyperbolic else -1, power))
    return ValuePolynomial(sine), ValuePolynomial(cosine)


type _SeriesFunction = Callable[[ValuePolynomial, int], ValuePolynomial]


def _define_trigonometric(suffix: str) -> dict[str, _SeriesFunction]:
    """Return sin, cos, tan, asin and atan, or the hyperbolic functions if `suffix` is `h`."""
    is_hyperbolic = bool(suffix)
    sign = 1 if is_hyperbolic else -1
    one = ValuePolynomial([1])

    def tangent(argument: ValuePolynomial, length: int) -> ValuePolynomial:
        sine, cosine = _compute_sine_pair(argument, length, is_hyperbolic)
        return sine.mul_low(_invert(cosine, length), length)

    def arcsine(argument: ValuePolynomial, length: int) -> ValuePolynomial:
        logarithm = _take_logarithm(one + argument.mul_low(argument, length) * sign, length)
        outer_derivative = _exponentiate(logarithm * fmpq(-1, 2), length)
        return _integrate_chain(f"asin{suffix}", argument, outer_derivative, length)

    def arctangent(argument: ValuePolynomial, length: int) -> ValuePolynomial:
        outer_derivative = _invert(one + argument.mul_low(argument, length) * -sign, length)
        return _integrate_chain(f"atan{suffix}", argument, outer_derivative, length)

    return {
        f"sin{suffix}": lambda f, length: _compute_sine_pair(f, length, is_hyperbolic)[0],
        f"cos{suffix}": lambda f, length: _compute_sine_pair(f, length, is_hyperbolic)[1],
        f"tan{suffix}": tangent,
        f"asin{suffix}": arcsine,
        f"atan{suffix}": arctangent,
    }


# By the name of the FLINT series method; each takes the argument and the number of coefficients.
SERIES_FUNCTIONS: dict[str, _SeriesFunction] = {
    "inv": _invert,
    "exp": _exponentiate,
    "log": _take_logarithm,
    **_define_trigonometric(""),
    **_define_trigonometric("h"),
}
