"""Rational functions of n and k over the rationals. In a generating function, n stands for x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from conjecture.sequences.formulas.values import Exact

MAX_DEGREE = 3000
_CONTEXT = fmpq_mpoly_ctx.get(("n", "k"), "lex")
_ONE = _CONTEXT.constant(1)


class NoProofError(Exception):
    """A formula is outside the supported classes, or a certificate is invalid."""


@dataclass(frozen=True, slots=True)
class Rational:
    """A reduced fraction of polynomials, whose denominator has the leading coefficient 1."""

    numerator: fmpq_mpoly
    denominator: fmpq_mpoly

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return f"({self.numerator})/({self.denominator})"

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __add__(self, other: Rational | Exact) -> Rational:
        other = to_rational(other)
        if self.denominator == other.denominator:
            return _reduce_fraction(self.numerator + other.numerator, self.denominator)
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return _reduce_fraction(numerator, self.denominator * other.denominator)

    def __neg__(self) -> Rational:
        return Rational(-self.numerator, self.denominator)

    def __sub__(self, other: Rational | Exact) -> Rational:
        return self + -other

    def __mul__(self, other: Rational | Exact) -> Rational:
        other = to_rational(other)
        return _reduce_fraction(
            self.numerator * other.numerator, self.denominator * other.denominator
        )

    def __truediv__(self, other: Rational | Exact) -> Rational:
        return self * to_rational(other) ** -1

    def __pow__(self, exponent: int) -> Rational:
        if abs(exponent) * max(self.degree, 1) > MAX_DEGREE:
            raise NoProofError(f"a power has a degree over {MAX_DEGREE}")
        if exponent >= 0:
            return Rational(self.numerator**exponent, self.denominator**exponent)
        if not self:
            raise NoProofError("division by zero")
        return _reduce_fraction(self.denominator**-exponent, self.numerator**-exponent)

    @property
    def degree(self) -> int:
        """The larger of the total degrees of the numerator and the denominator."""
        return int(max(self.numerator.total_degree(), self.denominator.total_degree()))

    @property
    def is_polynomial(self) -> bool:
        return bool(self.denominator.is_one())

    @property
    def depends_on_k(self) -> bool:
        return bool(max(self.numerator.degrees()[1], self.denominator.degrees()[1]) > 0)

    def get_constant(self) -> fmpq:
        """Return the value of a constant function. Raises NoProofError for any other."""
        if self.degree:
            raise NoProofError(f"{self} is not constant")
        return self.numerator[0, 0]

    def get_linear_coefficients(self) -> tuple[fmpq, fmpq, fmpq]:
        """Return (a, b, c) for `a*n + b*k + c`. Raises NoProofError for any other function."""
        if self.degree > 1 or not self.is_polynomial:
            raise NoProofError(f"{self} is not linear")
        return self.numerator[1, 0], self.numerator[0, 1], self.numerator[0, 0]

    def substitute(self, n: Rational, k: Rational | None = None) -> Rational:
        """Return the function at the polynomials `n` and `k`. By default k is unchanged."""
        if not self.degree:
            return self
        images = n.numerator, (K if k is None else k).numerator
        return _reduce_fraction(self.numerator.compose(*images), self.denominator.compose(*images))

    def differentiate(self) -> Rational:
        """Return the derivative with respect to n."""
        top, bottom = self.numerator, self.denominator
        return _reduce_fraction(top.derivative(0) * bottom - top * bottom.derivative(0), bottom**2)

    def split_fraction(self) -> tuple[Rational, Rational]:
        """Return the numerator and the denominator."""
        return Rational(self.numerator, _ONE), Rational(self.denominator, _ONE)

    def list_factors(self) -> list[tuple[Rational, int]]:
        """Return the irreducible factors with their exponents, negative in the denominator."""
        return [
            (Rational(factor, _ONE), sign * int(exponent))
            for sign, polynomial in ((1, self.numerator), (-1, self.denominator))
            for factor, exponent in polynomial.factor()[1]
        ]

    def collect_powers(self, variable_index: int) -> dict[int, Rational]:
        """Return the numerator's coefficient of each power of n (index 0) or of k (index 1)."""
        groups: dict[int, dict[tuple[int, int], fmpq]] = {}
        for (n_degree, k_degree), coefficient in self.numerator.to_dict().items():
            power = k_degree if variable_index else n_degree
            remaining = (n_degree, 0) if variable_index else (0, k_degree)
            groups.setdefault(int(power), {})[remaining] = coefficient
        return {power: Rational(_CONTEXT.from_dict(terms), _ONE) for power, terms in groups.items()}


def _reduce_fraction(numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> Rational:
    if denominator.is_one():
        return Rational(numerator, denominator)
    if denominator.is_zero():
        raise NoProofError("division by zero")
    if max(numerator.total_degree(), denominator.total_degree()) > MAX_DEGREE:
        raise NoProofError(f"a fraction has a degree over {MAX_DEGREE}")
    divisor = numerator.gcd(denominator) * denominator.leading_coefficient()
    return Rational(numerator / divisor, denominator / divisor)


def to_rational(value: Rational | Exact) -> Rational:
    return value if isinstance(value, Rational) else Rational(_CONTEXT.constant(value), _ONE)


def parse_polynomial(text: str) -> Rational:
    """Parse `text`, a polynomial in n and k as FLINT prints it."""
    return Rational(fmpq_mpoly(text, _CONTEXT), _ONE)


def require_integer(value: fmpq, max_size: int = MAX_DEGREE) -> int:
    """Return `value` as an `int`. Raises NoProofError for a fraction, or past `max_size`."""
    if value.q != 1 or abs(value) > max_size:
        raise NoProofError(f"{value} is not an integer of size at most {max_size}")
    return int(value.p)


def compute_gamma_ratio(argument: Rational, step: int) -> Rational:
    """Return Gamma(argument + step)/Gamma(argument)."""
    if step < 0:
        return compute_gamma_ratio(argument + step, -step) ** -1
    return math.prod((argument + i for i in range(step)), start=ONE)


def find_common_denominator(values: Sequence[Rational]) -> Rational:
    """Return the least common multiple of the denominators of `values`."""
    return reduce(lambda lcm, value: lcm * (value * lcm).split_fraction()[1], values, ONE)


N, K = (Rational(generator, _ONE) for generator in _CONTEXT.gens())
ZERO = to_rational(0)
ONE = to_rational(1)
