"""The tokens of a value. No token states a list's length, so any length can be encoded.

In base 10 with 3 significant digits:

    -125              5_ 2_ -1           least significant first; the last digit has the sign
    2/3               / 2 3
    -31.4             -e1 .3 .1 .4       sign and exponent, then the digits
    1j                complex +e0 .0 .0 .0 +e0 .1 .0 .0
    [1, 2]            [ 1 2 ]
    [[1, 2], [3, 4]]  matrix 2 1 2 3 4 ] the column count, then the entries
    ("sin", "x")      ( 'sin' 'x' )
"""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from conjecture.arithmetic.data.values import MAX_DEPTH, MAX_EXPONENT, Value

_MARKERS = ("[", "]", "(", ")", "/", "complex", "matrix")
_SCALAR_CACHE_SIZE = 2**16


def _is_matrix(rows: list[Value]) -> bool:
    """Return whether `rows` holds at least two lists of one nonzero length."""
    if len(rows) < 2 or type(rows[0]) is not list or not rows[0]:
        return False
    return all(type(row) is list and len(row) == len(rows[0]) for row in rows)


class ValueTokenizer:
    """Converts between normalized values and token ids, which start at 1.

    A `precision` of 0 omits the tokens of floats from the vocabulary.
    """

    def __init__(self, base: int, precision: int, symbols: Sequence[str]) -> None:
        self.base = base
        self.precision = precision
        self.tokens = [*map(str, range(1 - base, base)), *(f"{d}_" for d in range(base)), *_MARKERS]
        if precision:
            exponents = range(-MAX_EXPONENT, MAX_EXPONENT + 1)
            self.tokens += [f"{sign}e{exponent}" for sign in "+-" for exponent in exponents]
            self.tokens += [f".{digit}" for digit in range(10)]
        self.tokens += [f"'{symbol}'" for symbol in symbols]
        self._ids = {token: token_id for token_id, token in enumerate(self.tokens, 1)}
        self._encode_scalar = lru_cache(_SCALAR_CACHE_SIZE, typed=True)(self._compute_scalar_ids)

    def encode(self, value: Value) -> list[int]:
        """Return the ids of `value`. Raise ValueError if the vocabulary lacks a token of it."""
        if type(value) is tuple:
            return [self._ids["("], *self._encode_items(value), self._ids[")"]]
        if type(value) is not list:
            return list(self._encode_scalar(value))
        if _is_matrix(value):
            items = [len(value[0]), *(entry for row in value for entry in row)]
            return [self._ids["matrix"], *self._encode_items(items), self._ids["]"]]
        return [self._ids["["], *self._encode_items(value), self._ids["]"]]

    def _encode_items(self, items: Sequence[Value]) -> list[int]:
        ids: list[int] = []
        for item in items:
            ids += self._encode_scalar(item) if type(item) is int else self.encode(item)
        return ids

    def _compute_scalar_ids(self, value: Value) -> tuple[int, ...]:
        try:
            return tuple(self._ids[token] for token in self._list_scalar_tokens(value))
        except KeyError:
            raise ValueError(f"the vocabulary has no token for {value!r:.40}") from None

    def _list_scalar_tokens(self, value: Value) -> list[str]:
        match value:
            case str():
                return [f"'{value}'"]
            case Fraction():
                marker, parts = "/", value.as_integer_ratio()
            case complex():
                marker, parts = "complex", (value.real, value.imag)  # type: ignore[assignment]
            case float():
                mantissa, exponent = f"{abs(value):.{max(self.precision - 1, 0)}e}".split("e")
                digits = [f".{digit}" for digit in mantissa.replace(".", "")]
                return [f"{'-' if value < 0 else '+'}e{int(exponent)}", *digits]
            case _:
                digits = []
                magnitude = abs(value)
                while magnitude >= self.base:
                    magnitude, digit = divmod(magnitude, self.base)
                    digits.append(f"{digit}_")
                return [*digits, str(-magnitude if value < 0 else magnitude)]
        return [marker, *(token for part in parts for token in self._list_scalar_tokens(part))]

    def decode(self, ids: Sequence[int]) -> Value | None:
        """Return the value that `ids` encode, or None if they are malformed."""
        if not ids or min(ids) < 1:
            return None
        tokens = deque(self.tokens[token_id - 1] for token_id in ids)
        try:
            value = self._pop_value(tokens, 0)
        except IndexError, ValueError, TypeError, ArithmeticError:
            return None
        return None if tokens else value

    def _pop_items(self, tokens: deque[str], terminator: str, depth: int) -> list[Value]:
        items = []
        while tokens[0] != terminator:
            items.append(self._pop_value(tokens, depth + 1))
        tokens.popleft()
        return items

    def _pop_integer(self, tokens: deque[str]) -> int:
        low_digits = []
        while tokens[0].endswith("_"):
            low_digits.append(int(tokens.popleft()[:-1]))
        leading_digit = int(tokens.popleft())
        magnitude = abs(leading_digit)
        for digit in reversed(low_digits):
            magnitude = magnitude * self.base + digit
        return -magnitude if leading_digit < 0 else magnitude

    def _pop_float(self, tokens: deque[str]) -> float:
        sign, exponent = tokens.popleft().split("e")
        digits = [tokens.popleft() for _ in range(self.precision)]
        if not all(digit.startswith(".") for digit in digits):
            raise ValueError("expected the digits of a mantissa")
        mantissa = "".join(digit[1:] for digit in digits)
        return float(f"{sign}{mantissa}e{int(exponent) - self.precision + 1}")

    def _pop_value(self, tokens: deque[str], depth: int) -> Value:
        if depth > MAX_DEPTH:
            raise ValueError("the value is nested too deeply")
        if tokens[0].startswith(("+e", "-e")):
            return self._pop_float(tokens)
        if tokens[0].startswith("'"):
            return tokens.popleft()[1:-1]
        if tokens[0] not in _MARKERS:
            return self._pop_integer(tokens)
        match tokens.popleft():
            case "[":
                return self._pop_items(tokens, "]", depth)
            case "(":
                return tuple(self._pop_items(tokens, ")", depth))
            case "/":
                return Fraction(self._pop_integer(tokens), self._pop_integer(tokens))
            case "complex":
                return complex(self._pop_float(tokens), self._pop_float(tokens))
            case "matrix":
                column_count = self._pop_integer(tokens)
                entries = self._pop_items(tokens, "]", depth)
                if column_count > 0 and entries and not len(entries) % column_count:
                    starts = range(0, len(entries), column_count)
                    return [entries[start : start + column_count] for start in starts]
        raise ValueError("expected a value")
