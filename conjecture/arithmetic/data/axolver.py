"""The notation of Axolver's data files, in which `V2 INT+ 1 2 INT- 7` is [12, -7] in base 10."""

import math
import re
from collections import deque

from conjecture.arithmetic.data.values import Value

SIGN_TOKENS = {"INT+": "+", "INT-": "-"}  # with their spelling in Int2Int
QUERY_TOKEN = "<query>"  # joins the problem and the query of a line with three columns
LINE_START = re.compile(r"\s*(V\d+ |G\d+ N\d|INT[-+] |FLOAT[-+] )")
_MAX_AXES = 8


def parse_axolver_value(text: str, base: int) -> Value:
    """Parse a number or an array whose digits are in `base`. Raise ValueError if malformed."""
    tokens = deque(text.split())
    try:
        shape: list[int] = []
        while tokens[0].startswith("V") and len(shape) < _MAX_AXES:
            shape.append(int(tokens.popleft()[1:]))
        entries = [_pop_number(tokens, base) for _ in range(math.prod(shape))]
        if tokens or not entries:
            raise ValueError
    except IndexError, ValueError, OverflowError:
        raise ValueError(
            f"`{text[:40]}` is not a number or an array in Axolver's notation, in base {base}"
        ) from None
    for size in reversed(shape):
        entries = [entries[start : start + size] for start in range(0, len(entries), size)]
    return entries[0]


def _pop_magnitude(tokens: deque[str], base: int) -> int:
    if not tokens[0].isdigit():
        raise ValueError
    magnitude = 0
    while tokens and tokens[0].isdigit():
        if (digit := int(tokens.popleft())) >= base:
            raise ValueError
        magnitude = magnitude * base + digit
    return magnitude


def _pop_number(tokens: deque[str], base: int) -> Value:
    match token := tokens.popleft():
        case "INT+" | "INT-":
            return _pop_magnitude(tokens, base) * (-1 if token == "INT-" else 1)
        case "FLOAT+" | "FLOAT-":
            return float(f"{token[-1]}{_pop_magnitude(tokens, base)}{tokens.popleft()}")
        case "Re" if tokens[0].startswith("FLOAT"):
            real = _pop_number(tokens, base)
            if tokens.popleft() != "Im" or not tokens[0].startswith("FLOAT"):
                raise ValueError
            return complex(real, _pop_number(tokens, base))
    return int(token)
