"""Truncated Laurent series: the values of generating functions.

Coefficients are rational where possible. Otherwise they are balls, or series in another variable
(see `polynomials`).
"""

from dataclasses import dataclass
from typing import Any

from flint import ctx, fmpq, fmpq_poly, fmpq_series

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.polynomials import (
    SERIES_FUNCTIONS,
    Polynomial,
    ValuePolynomial,
    invert_value,
)
from conjecture.sequences.formulas.values import (
    Exact,
    ResourceLimitError,
    UndefinedValueError,
    Value,
    is_exact,
    normalize_value,
)

MAX_SERIES_BITS = 1 << 31


class TruncationError(ResourceLimitError):
    """A coefficient is beyond the precision of its series."""

    def __init__(self) -> None:
        super().__init__("too many leading terms of the series cancel")


class FractionalPowerError(ResourceLimitError):
    """A series has powers of its variable that are not integers."""

    def __init__(self) -> None:
        super().__init__("the series has fractional powers")


@dataclass(frozen=True, slots=True)
class Series:
    """`x^shift * (unit + O(x^precision))`, where `unit` has a nonzero constant term or is 0."""

    shift: Exact  # a fraction in a factor such as q^(1/24)
    unit: Any  # a `Polynomial`
    precision: int
    max_precision: int  # no series derived from this one keeps more coefficients
    level: int = 0  # identifies the variable; a series of a lower level is a coefficient

    @staticmethod
    def create_variable(max_precision: int, level: int = 0) -> Series:
        """Return the series x. Series derived from it keep at most `max_precision` coefficients."""
        return Series(1, fmpq_poly([1]), max_precision, max_precision, level)

    def create_error_term(self, power: Exact) -> Series:
        """Return `O(x^power)`, in the variable of this series."""
        return Series(power, fmpq_poly(), 0, self.max_precision, self.level)

    def get_coefficient(self, power: int) -> Value:
        """Return the coefficient of `x^power`. Raises TruncationError if it was truncated."""
        if power >= self.shift + self.precision:
            raise TruncationError
        if self.unit.is_zero():
            return 0
        shift = _require_integer_power(self.shift)
        return normalize_value(self.unit[power - shift]) if power >= shift else 0

    def create_normalized(self, shift: Exact, polynomial: Polynomial, precision: int) -> Series:
        """Return `x^shift * (polynomial + O(x^precision))`, in the variable of this series."""
        polynomial = polynomial.truncate(precision)
        length = polynomial.length()
        if (
            isinstance(polynomial, fmpq_poly)
            and polynomial.numer().height_bits() * length > MAX_SERIES_BITS
        ):
            raise ResourceLimitError("the coefficients of a series grow too large")
        zero_count = 0
        while zero_count < length and _is_zero(polynomial[zero_count]):
            zero_count += 1
        if zero_count == length:
            return self.create_error_term(shift + precision)
        unit = polynomial.right_shift(zero_count) if zero_count else polynomial
        return Series(
            shift + zero_count, unit, precision - zero_count, self.max_precision, self.level
        )

    def coerce(self, other: Value) -> Series:
        """Return `other`, a number or a series, as a series in the variable of this one."""
        if isinstance(other, Series) and other.level == self.level:
            return other
        polynomial = fmpq_poly([other]) if is_exact(other) else ValuePolynomial([other])
        return self.create_normalized(0, polynomial, self.max_precision)

    def __add__(self, other: Value) -> Series:
        if is_exact(other) and other == 0:
            return self
        if isinstance(other, Series) and other.level > self.level:
            return other + self
        other = self.coerce(other)
        low, high = (self, other) if self.shift <= other.shift else (other, self)
        if high.shift - low.shift >= low.precision:
            return low
        gap = _require_integer_power(normalize_value(high.shift - low.shift))
        precision = min(low.precision, gap + high.precision)
        return self.create_normalized(low.shift, low.unit + high.unit.left_shift(gap), precision)

    def __mul__(self, other: Value) -> Series:
        if is_exact(other) and other != 0 and type(self.unit) is fmpq_poly:
            return self.create_normalized(self.shift, self.unit * other, self.precision)
        if isinstance(other, Series) and other.level > self.level:
            return other * self
        other = self.coerce(other)
        precision = min(self.precision, other.precision)
        left, right = (other, self) if type(self.unit) is fmpq_poly else (self, other)
        return self.create_normalized(
            normalize_value(self.shift + other.shift),
            left.unit.mul_low(right.unit, precision),
            precision,
        )

    def __neg__(self) -> Series:
        return Series(self.shift, -self.unit, self.precision, self.max_precision, self.level)

    def __sub__(self, other: Value) -> Series:
        return self + -other

    def __rsub__(self, other: Value) -> Series:
        return -self + other

    def __truediv__(self, other: Value) -> Series:
        return self * (other.invert() if isinstance(other, Series) else invert_value(other))

    def __rtruediv__(self, other: Value) -> Series:
        return self.invert() * other

    __radd__ = __add__
    __rmul__ = __mul__

    def invert(self) -> Series:
        """Return the multiplicative inverse."""
        if self.unit.is_zero():
            raise UndefinedValueError("division by zero")
        inverse = _apply_series_function("inv", self.unit, self.precision)
        return self.create_normalized(-self.shift, inverse, self.precision)

    def split_leading_term(self) -> tuple[Value, Series]:
        """Return the leading coefficient, and the series divided by its leading term."""
        if self.unit.is_zero():
            raise UndefinedValueError("a power of the zero series")
        leading_coefficient = self.unit[0]
        unit = self.unit * invert_value(leading_coefficient)
        if isinstance(unit, ValuePolynomial):
            unit = ValuePolynomial([1, *unit.coeffs()[1:]])
        return normalize_value(leading_coefficient), self.create_normalized(0, unit, self.precision)

    def shift_by(self, power: Exact) -> Series:
        """Return the series multiplied by `x^power`."""
        shift = normalize_value(self.shift + power)
        return Series(shift, self.unit, self.precision, self.max_precision, self.level)

    def power(self, exponent: int) -> Series:
        """Return the power for `exponent` >= 0. Repeated squaring checks the size at each step."""
        if exponent.bit_length() > 4096:
            raise ResourceLimitError("the exponent of a series is too large")
        if self.unit.is_one():
            return self.shift_by(self.shift * (exponent - 1))
        result = self if exponent else self.coerce(1)
        for bit in bin(exponent)[3:]:
            result = result * result * self if bit == "1" else result * result
        return result

    def differentiate(self) -> Series:
        """Return the derivative."""
        unit = self.unit * self.shift + self.unit.derivative().left_shift(1)
        return self.create_normalized(self.shift - 1, unit, self.precision)

    def integrate(self) -> Series:
        """Return the antiderivative that has no constant term."""
        if self.shift < 0:
            raise ResourceLimitError("the integral of a series with a pole is not supported")
        polynomial, precision = self._expand()
        return self.create_normalized(0, polynomial.integral(), precision + 1)

    def compose(self, inner: Series) -> Series:
        """Return this series with `inner`, which has no constant term, for its variable."""
        if inner.shift <= 0:
            raise UndefinedValueError("a series with a constant term is substituted into another")
        if inner.unit.is_one() and inner.shift == 1 and inner.level == self.level:
            return self
        polynomial, precision = inner._expand()
        precision = min(precision, inner.shift * self.precision)
        if polynomial.is_zero():
            result = inner.create_error_term(precision) + self.unit[0]
        elif type(self.unit) is type(polynomial) is fmpq_poly:
            outer = self.unit.truncate(precision // inner.shift + 1)
            composed = _call_flint_series("__call__", precision, outer, polynomial)
            result = inner.create_normalized(0, composed, precision)
        else:
            result = inner.create_error_term(0)
            for power in reversed(range(self.precision)):
                result = result * inner + self.unit[power]
        shift = _require_integer_power(self.shift)
        return result * (inner if shift >= 0 else inner.invert()).power(abs(shift))

    def _expand(self) -> tuple[Polynomial, int]:
        """Return the coefficients from x^0 on, and the number of them that are known."""
        shift = _require_integer_power(self.shift)
        precision = min(self.max_precision, shift + self.precision)
        return self.unit.left_shift(min(shift, precision)).truncate(precision), precision

    def apply_function(self, name: str) -> Series:
        """Apply the FLINT series method `name`, such as `exp` or `reversion`."""
        if self.shift < 0:
            raise UndefinedValueError(f"{name} of a series with a pole")
        if name == "lambertw" and self.shift > 0:
            value = self.coerce(0)
            # Newton's method doubles the precision.
            for _ in range(self.max_precision.bit_length() + 1):
                value = value - (value - self * (-value).apply_function("exp")) / (value + 1)
            return value
        polynomial, precision = self._expand()
        if precision == 0:
            raise TruncationError
        if name == "log" and self.shift > 0:
            raise UndefinedValueError("log of a series without a constant term")
        result = _apply_series_function(name, polynomial, precision)
        return self.create_normalized(0, result, precision)


def _require_integer_power(power: Exact) -> int:
    if type(power) is not int:
        raise FractionalPowerError
    return power


def _is_zero(coefficient: Value) -> bool:
    if is_exact(coefficient):
        return coefficient == 0
    if not isinstance(coefficient, Series):
        return reals.is_equal(coefficient, 0)
    if coefficient.unit.is_zero() and 2 * coefficient.shift < coefficient.max_precision:
        raise TruncationError
    return coefficient.unit.is_zero()


def _call_flint_series(name: str, precision: int, *polynomials: fmpq_poly) -> fmpq_poly:
    """Call the FLINT series method `name` of the first of `polynomials` on the others."""
    bit_count = max(p.numer().height_bits() + p.denom().bit_length() for p in polynomials)
    if bit_count * precision**2 > MAX_SERIES_BITS * 4:
        raise ResourceLimitError("the coefficients of a series grow too large")
    previous_cap = ctx.cap
    ctx.cap = precision
    try:
        first, *others = (fmpq_series(p.numer(), p.denom(), prec=precision) for p in polynomials)
        result = getattr(first, name)(*others)
        return fmpq_poly(result.numer().coeffs(), result.denom())
    finally:
        ctx.cap = previous_cap


def _apply_series_function(name: str, polynomial: Polynomial, precision: int) -> Polynomial:
    try:
        if isinstance(polynomial, fmpq_poly):
            return _call_flint_series(name, precision, polynomial)
    except AttributeError, ValueError, ZeroDivisionError:
        pass  # the constant term of the result is irrational
    if name not in SERIES_FUNCTIONS:
        raise ResourceLimitError(f"{name} of this series is not supported")
    return SERIES_FUNCTIONS[name](ValuePolynomial(polynomial.coeffs()), precision)


def euler_transform(exponents: list[Exact]) -> list[Exact]:
    """Return coefficients 0..N of Product_{n=1..N} (1 - x^n)^-b(n), for `exponents` b(1..N)."""
    precision = len(exponents) + 1
    logarithm = [fmpq(0)] * precision
    for n, exponent in enumerate(exponents, 1):
        for multiple in range(n, precision, n):
            logarithm[multiple] += fmpq(exponent) * n / multiple
    product = _apply_series_function("exp", fmpq_poly(logarithm), precision)
    return [normalize_value(product[n]) for n in range(precision)]


def inverse_euler_transform(terms: list[Exact]) -> list[Exact]:
    """Return the exponents whose Euler transform is `terms`, which must start with 1."""
    logarithm = _apply_series_function("log", fmpq_poly(terms), len(terms))
    weighted = [logarithm[n] * n for n in range(len(terms))]
    for n in range(1, len(terms)):
        for multiple in range(2 * n, len(terms), n):
            weighted[multiple] -= weighted[n]
    return [normalize_value(weighted[n] / n) for n in range(1, len(terms))]
