"""Irrational values, as complex balls (a midpoint and a radius) that contain them.

A ball decides `floor(n*sqrt(2))` exactly, and can prove that two numbers differ. It cannot prove
that `sqrt(2)^2` is 2. A ball within 10^-300 of a rational number is assumed to equal it, and the
assumption is recorded so that no refutation depends on it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from flint import acb, arb, ctx

from conjecture.sequences.formulas.values import (
    MAX_BITS,
    Exact,
    ResourceLimitError,
    UndefinedValueError,
    Value,
    is_exact,
)

AGREEMENT_BITS = 1000
_assumed_values: ContextVar[list[Exact]] = ContextVar("assumed_values")

_agreement_bits: ContextVar[int] = ContextVar("agreement_bits", default=AGREEMENT_BITS)


class PrecisionError(ResourceLimitError):
    """The working precision is too low to decide a comparison or a rounding."""

    def __init__(self) -> None:
        super().__init__("the precision is too low to determine an irrational value")


@contextmanager
def use_precision(bits: int, agreement_bits: int = AGREEMENT_BITS) -> Iterator[list[Exact]]:
    """Set the working precision to `bits`, and yield a list to which `record_assumption` appends.

    A ball within `2^-agreement_bits` of a rational number is assumed to equal it.
    """
    agreement_token = _agreement_bits.set(agreement_bits)
    assumed_values: list[Exact] = []
    token = _assumed_values.set(assumed_values)
    previous_precision = ctx.prec
    ctx.prec = bits
    try:
        yield assumed_values
    finally:
        ctx.prec = previous_precision
        _assumed_values.reset(token)
        _agreement_bits.reset(agreement_token)


def record_assumption(value: Value) -> None:
    """Record that `value` is not certain, so that no refutation depends on it."""
    _assumed_values.get([]).append(value)


def to_ball(value: Value) -> acb:
    """Return a ball that contains the number `value`."""
    if type(value) is acb:
        return value
    if not is_exact(value):
        raise UndefinedValueError("expected a number, got a power series")
    return acb(arb(value))


def is_equal(value: acb, exact_value: Exact) -> bool:
    """Return whether the ball `value` equals `exact_value`.

    False is certain. If True is only assumed, `exact_value` is appended to the list that
    `use_precision` yielded. Raises PrecisionError if the ball is too wide to decide.
    """
    difference = value - to_ball(exact_value)
    if not difference.contains(0):
        return False
    if not difference.rad() < arb(2) ** -_agreement_bits.get():
        raise PrecisionError
    if not difference.is_zero():
        record_assumption(exact_value)
    return True


def is_negligible(value: Value) -> bool:
    """Return whether `|value|` is certainly below the working precision."""
    return bool(abs(to_ball(value)) < arb(2) ** -ctx.prec)


def require_real(value: acb) -> arb:
    """Return the real part of `value`. Raises UndefinedValueError if `value` is not real."""
    if not value.is_finite():
        raise PrecisionError
    if not is_equal(acb(value.imag), 0):
        raise UndefinedValueError("the value is not real")
    if not abs(value.real) < arb(2) ** MAX_BITS:
        raise PrecisionError
    return value.real


def floor(value: acb) -> int:
    """Return the floor of `value`. Raises PrecisionError if the ball does not determine it."""
    real_part = require_real(value)
    if (lower_integer := real_part.floor().unique_fmpz()) is not None:
        return int(lower_integer)
    if (enclosed_integer := real_part.unique_fmpz()) is None or not is_equal(
        value, int(enclosed_integer)
    ):
        raise PrecisionError
    return int(enclosed_integer)


def sign(value: acb) -> int:
    """Return -1, 0 or 1, the sign of the real number `value`."""
    return 0 if is_equal(value, 0) else 1 if require_real(value) > 0 else -1
