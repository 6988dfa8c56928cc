"""Values: the inputs and answers of a problem, as Python objects and as text.

A value is an int, a Fraction, a float, a complex number, a symbol (str), or a list or tuple of
values. A matrix is a list of rows, and a prefix tree is a tuple such as `("add", "x", 1)`.
"""

import ast
import cmath
import numbers
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

type Value = Any

MAX_DEPTH = 100
MAX_TEXT_LENGTH = 100_000  # characters
MAX_EXPONENT = 40  # of a float; a smaller magnitude than 10^-40 rounds to zero
ABSOLUTE_TOLERANCE = 1e-4  # lets a prediction match an expected value of zero
_SPACE_SEPARATOR = re.compile(r"(?<=[\w\])])\s+(?=[-+]?[\w.\[(])")


def normalize_value(value: Any, precision: int, depth: int = 0) -> Value:
    """Return `value` in built-in types, with floats rounded to `precision` significant digits.

    Raise ValueError if it is not a value.
    """
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested over {MAX_DEPTH} levels deep")
    match value:
        case list() | tuple():
            items = [
                item if type(item) is int else normalize_value(item, precision, depth + 1)
                for item in value
            ]
            return items if isinstance(value, list) else tuple(items)
        case float():
            rounded = float(f"{value:.{precision - 1}e}")
            if not abs(rounded) < 10.0 ** (MAX_EXPONENT + 1):
                raise ValueError(f"{value} is not a finite float below 1e{MAX_EXPONENT + 1}")
            return rounded if abs(rounded) >= 10.0**-MAX_EXPONENT else 0.0
        case np.ndarray() | np.generic():
            items = value.tolist()
            return items if value.dtype.kind in "iu" else normalize_value(items, precision, depth)
        case str():
            if not re.fullmatch(r"[^\s']+", value):
                raise ValueError(f"the symbol {value!r} is empty or has a space or a quote")
            return value
        case complex():
            return complex(*normalize_value([value.real, value.imag], precision))
        case numbers.Integral():
            return int(value)
        case numbers.Rational():
            return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "__index__"):
        return int(value)
    raise ValueError(f"{type(value).__name__} is not a number, a string, a list or a tuple")


def iterate_leaves(value: Value) -> Iterator[Value]:
    """Yield the numbers and symbols of `value`, from left to right."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from iterate_leaves(item)
    else:
        yield value


def is_close(predicted: Value, expected: Value, tolerance: float) -> bool:
    """Return whether the values are equal, except for a relative `tolerance` on each float."""
    if isinstance(expected, list | tuple):
        return (
            type(predicted) is type(expected)
            and len(predicted) == len(expected)
            and all(is_close(*pair, tolerance) for pair in zip(predicted, expected, strict=True))
        )
    if isinstance(expected, float | complex) and isinstance(predicted, float | complex):
        max_error = ABSOLUTE_TOLERANCE + tolerance * abs(expected)
        return cmath.isclose(predicted, expected, rel_tol=0, abs_tol=max_error)
    return bool(predicted == expected)


def format_value(value: Value) -> str:
    """Return the text that `parse_value` reads as `value`."""
    match value:
        case list():
            return f"[{', '.join(map(format_value, value))}]"
        case tuple():
            return f"({', '.join(map(format_value, value))}{',' * (len(value) == 1)})"
        case Fraction():
            return f"{value.numerator}/{value.denominator}"
    return repr(value)


def parse_value(text: str) -> Value:
    """Parse a Python literal, without executing it. Raise ValueError if `text` is not one.

    `2/3` is a Fraction, a bare name is a symbol, and spaces may separate items.
    """
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the value has over {MAX_TEXT_LENGTH:,} characters")
    try:
        return _convert_node(ast.parse(_SPACE_SEPARATOR.sub(",", text.strip()), mode="eval").body)
    except SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError:
        raise ValueError(f"`{text[:40]}` is not a value such as 7, 2/3, 0.5 or [1, 2]") from None


def _convert_node(node: ast.expr) -> Value:
    match node:
        case ast.List(items):
            return list(map(_convert_node, items))
        case ast.Tuple(items):
            return tuple(map(_convert_node, items))
        case ast.Name(name):
            return name
        case ast.BinOp(numerator, ast.Div(), denominator):
            return Fraction(ast.literal_eval(numerator), ast.literal_eval(denominator))
    return ast.literal_eval(node)
