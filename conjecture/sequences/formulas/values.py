"""The types of a formula's value, and the errors that evaluation raises.

An exact number is an `int` or, if it is not an integer, a reduced `fmpq`. Irrational values are
balls (see `reals`), and generating functions are power series (see `series`).
"""

from typing import Any

from flint import fmpq, fmpz

type Exact = int | fmpq
type Value = Any  # an exact number, a ball or a series; all support + - * and /

MAX_BITS = 1 << 19
MAX_DIGITS = MAX_BITS * 3 // 10
_LARGEST_FLOAT = 10**300


class EvaluationError(Exception):
    """An expression could not be evaluated. The message gives the cause."""


class UndefinedValueError(EvaluationError):
    """The expression is mathematically undefined, as 1/0 is."""


class ResourceLimitError(EvaluationError):
    """The expression may have a value, but it is unsupported or exceeds a size or time limit."""


class MissingTermError(EvaluationError):
    """The expression depends on a sequence term that is not available."""


class RoundedFloat(float):
    """A term that was given as a decimal, and so is known only to within `error`.

    `error` includes floating-point error. `text` has every given digit, and a unit in its last
    digit is `10^exponent`.
    """

    error: float
    text: str | None
    exponent: int

    def __new__(
        cls, value: float, error: float = 0, text: str | None = None, exponent: int = 0
    ) -> RoundedFloat:
        term = super().__new__(cls, value)
        term.error = error
        term.text = text
        term.exponent = exponent
        return term


def to_float(value: Exact | float) -> float:
    """Return the float nearest to `value`, clamped to [-1e300, 1e300] if `value` is exact."""
    if isinstance(value, float):
        return value
    return float(max(min(value, _LARGEST_FLOAT), -_LARGEST_FLOAT))


def check_size(bit_count: float) -> None:
    """Raise ResourceLimitError if `bit_count` exceeds `MAX_BITS`."""
    if bit_count > MAX_BITS:
        raise ResourceLimitError(f"a value would have over {MAX_DIGITS:,} digits")


def get_bit_size(value: Exact) -> int:
    """Return the bit length of the numerator or denominator of `value`, whichever is longer."""
    return value.bit_length() if isinstance(value, int) else value.height_bits()


def is_exact(value: Value) -> bool:
    """Return whether `value` is an integer or a rational number."""
    return type(value) is int or type(value) is fmpq


def normalize_value(value: Value) -> Value:
    """Return `value`, as an `int` if it is an exact integer, after checking its size."""
    if type(value) is int:
        check_size(value.bit_length())
    elif type(value) is fmpq:
        check_size(value.height_bits())
        if value.q == 1:
            return int(value.p)
    return value


def parse_number(text: str) -> Exact:
    """Parse `text`, such as `-12` or `3/4`. Unlike `int`, FLINT has no limit on the digit count."""
    numerator, _, denominator = text.removeprefix("+").partition("/")
    return normalize_value(fmpq(fmpz(numerator), fmpz(denominator or 1)))


def format_number(value: Exact | float) -> str:
    """Return `value` as text, such as `-12`, `3/4` or `0.5`, with no limit on the digit count."""
    return repr(value) if isinstance(value, float) else str(fmpq(value))


def abbreviate_digits(text: str) -> str:
    """Return `text` for use in a message, with its middle elided if it has over 60 characters."""
    return text if len(text) <= 60 else f"{text[:25]}...{text[-25:]}"
