"""Arithmetic on an integer that is known only by its residue class and its bounds.

If `n` is 5 modulo 6, then `n |^ 3 - n` is 0 modulo 6, and `6 divides n |^ 3 - n` is true. This is
abstract interpretation in the product of the congruence and interval domains.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from conjecture.statements.semantics import interpretations as symbols
from conjecture.statements.semantics.interpretations import INTERPRETATIONS, Interpretation
from conjecture.statements.semantics.values import (
    OpaqueValue,
    UnknownValueError,
    Value,
    require_integer,
    require_known,
)

MAX_BOUND = 10**18  # a larger bound is weakened, so that it can be combined with an infinite one


@dataclass(frozen=True, eq=False)
class AbstractInteger(OpaqueValue):
    """One integer in [low, high] that is congruent to `residue`; equal to it if `modulus` is 0."""

    residue: int
    modulus: int
    low: float
    high: float


def _make_integer(residue: int, modulus: int, low: float, high: float) -> Value:
    if not modulus:
        return residue
    low = min(low, MAX_BOUND) if low >= -MAX_BOUND else -math.inf
    high = max(high, -MAX_BOUND) if high <= MAX_BOUND else math.inf
    return AbstractInteger(residue % modulus, modulus, low, high)


def _lift_integer(value: Value) -> AbstractInteger:
    if isinstance(value, AbstractInteger):
        return value
    if abs(require_integer(value)) > MAX_BOUND:
        raise UnknownValueError
    return AbstractInteger(value, 0, value, value)


def _add_integers(x: AbstractInteger, y: AbstractInteger) -> Value:
    modulus = math.gcd(x.modulus, y.modulus)
    return _make_integer(x.residue + y.residue, modulus, x.low + y.low, x.high + y.high)


def _multiply_integers(x: AbstractInteger, y: AbstractInteger) -> Value:
    modulus = math.gcd(x.modulus * y.modulus, x.residue * y.modulus, y.residue * x.modulus)
    bounds = [a * b if a and b else 0 for a in (x.low, x.high) for b in (y.low, y.high)]
    return _make_integer(x.residue * y.residue, modulus, min(bounds), max(bounds))


def _negate_integer(x: AbstractInteger) -> AbstractInteger:
    return AbstractInteger(-x.residue, x.modulus, -x.high, -x.low)


def _is_less_equal(x: AbstractInteger, y: AbstractInteger) -> bool:
    return x.high <= y.low or require_known(False if x.low > y.high else None)


def _is_prime(x: AbstractInteger) -> bool:
    has_proper_divisor = 1 < math.gcd(x.residue, x.modulus) < x.low
    return require_known(False if has_proper_divisor or x.high < 2 else None)


class ResidueArithmetic:
    """Interpretations on AbstractIntegers, which record what a finer case split would need."""

    def __init__(self) -> None:
        self.reset(1)

    def reset(self, modulus: int) -> None:
        """Start a case split by `modulus`, which is also the modulus of powers."""
        self.modulus = modulus
        self.required_modulus = 1  # a multiple of each divisor whose remainder was unknown
        self.has_variable_exponent = False
        self.has_undecided_equation = False

    def build_interpretations(self) -> dict[str, Interpretation]:
        """Return `INTERPRETATIONS`, extended to AbstractIntegers."""
        zero, two = _lift_integer(0), _lift_integer(2)
        number_types = (symbols.INTEGER, symbols.RATIONAL, symbols.REAL, symbols.COMPLEX)
        extensions: dict[str, Interpretation] = {
            "=": self._are_equal,
            symbols.EMPTY: partial(self._are_equal, zero),
            symbols.LESS_EQUAL: _is_less_equal,
            symbols.NATURAL: partial(_is_less_equal, zero),
            **dict.fromkeys((*number_types, symbols.EXTENDED_REAL), lambda x: True),
            symbols.ADDITION: _add_integers,
            symbols.NEGATION: _negate_integer,
            symbols.SUBTRACTION: lambda x, y: _add_integers(x, _negate_integer(y)),
            symbols.MULTIPLICATION: _multiply_integers,
            symbols.SQUARE: lambda x: _multiply_integers(x, x),
            symbols.POWER: self._compute_power,
            symbols.DIVIDES: lambda divisor, x: self._compute_remainder(x, divisor) == 0,
            symbols.DIVISION: self._divide_exactly,
            "k5_int_1": self._compute_quotient,
            "k6_int_1": self._compute_remainder,
            "k3_int_2": self._compute_gcd,
            "v1_abian": lambda x: self._compute_remainder(x, two) == 0,
            "v1_int_2": _is_prime,
        }
        return INTERPRETATIONS | {
            name: partial(_dispatch_operation, INTERPRETATIONS[name], extension)
            for name, extension in extensions.items()
        }

    def _are_equal(self, x: AbstractInteger, y: AbstractInteger) -> bool:
        are_congruent = (x.residue - y.residue) % math.gcd(x.modulus, y.modulus) == 0
        if x is y or not are_congruent or x.high < y.low or y.high < x.low:
            return x is y
        self.has_undecided_equation = True
        raise UnknownValueError

    def _compute_remainder(self, x: AbstractInteger, divisor: AbstractInteger) -> int:
        if divisor.modulus or divisor.residue <= 0:
            raise UnknownValueError
        if x.modulus % divisor.residue:
            self.required_modulus = math.lcm(self.required_modulus, divisor.residue)
            raise UnknownValueError
        return x.residue % divisor.residue

    def _compute_quotient(self, x: AbstractInteger, divisor: AbstractInteger) -> Value:
        self._compute_remainder(x, divisor)
        d = divisor.residue
        low, high = (bound if math.isinf(bound) else bound // d for bound in (x.low, x.high))
        return _make_integer(x.residue // d, x.modulus // d, low, high)

    def _divide_exactly(self, x: AbstractInteger, divisor: AbstractInteger) -> Value:
        if self._compute_remainder(x, divisor):
            raise UnknownValueError
        return self._compute_quotient(x, divisor)

    def _compute_gcd(self, x: AbstractInteger, y: AbstractInteger) -> int:
        x, constant = (x, y) if x.modulus else (y, x)
        return math.gcd(self._compute_remainder(x, constant), constant.residue)

    def _compute_power(self, base: AbstractInteger, exponent: AbstractInteger) -> Value:
        if exponent.low < 0:
            raise UnknownValueError
        modulus = base.modulus or self.modulus
        least_exponent = int(exponent.low)
        if period := exponent.modulus:
            self.has_variable_exponent = True
            least_exponent += (exponent.residue - least_exponent) % period
        residue = pow(base.residue, least_exponent, modulus)
        # Modulo a divisor of this difference, adding `period` to the exponent changes nothing.
        difference = residue * (pow(base.residue, period, modulus) - 1)
        low = min(base.low, 1) if base.low >= 0 else -math.inf
        return _make_integer(residue, math.gcd(modulus, difference), low, math.inf)


def _dispatch_operation(
    concrete: Interpretation, abstract: Callable[..., Value], *arguments: Value
) -> Value:
    if any(isinstance(argument, AbstractInteger) for argument in arguments):
        return abstract(*map(_lift_integer, arguments))
    return concrete(*arguments)
