"""Terms that are polynomials in one parameter, such as `1, q, q^2 + 1`: the rows of a triangle."""

import re

from conjecture.errors import InputError
from conjecture.sequences.entry import Entry, Parameter
from conjecture.sequences.formulas.common_shapes import list_irregular_shapes
from conjecture.sequences.formulas.expansion import expand_polynomial
from conjecture.sequences.formulas.row_shapes import RowShape
from conjecture.sequences.formulas.syntax import FormulaError, parse_expression
from conjecture.sequences.formulas.values import MAX_BITS, normalize_value
from conjecture.tables import Lines

MAX_DEGREE = 2000
MAX_COEFFICIENT_COUNT = 100_000


def _select_shape(lengths: list[int], location: str) -> RowShape:
    """Return the regular shape if it has room for rows of `lengths`, or else the smallest one."""
    shapes = [
        shape
        for shape in (RowShape(0, 0), *list_irregular_shapes(0))
        if all(length <= shape.get_row_length(i) for i, length in enumerate(lengths))
    ]
    if not shapes:
        raise InputError(f"{location}: the degrees start too high. Give earlier polynomials too.")
    if shapes[0].is_regular:
        return shapes[0]
    return min(shapes, key=lambda shape: sum(map(shape.get_row_length, range(len(lengths)))))


def parse_polynomials(path: str, lines: Lines) -> Entry:
    """Return the coefficients of the polynomials in `lines`, lowest power first, by rows."""
    name = None
    rows = []
    for number, line in lines:
        for field in filter(str.strip, re.split(r"[,;]", line.strip("[]{} "))):
            location = f"{path}:{number}"
            for word in re.findall(r"[^\W\d]+", field):
                if word != (name := name or word):
                    raise InputError(
                        f"{location}: `{word}` is a second parameter. Use only {name}."
                    )
            try:
                text = field.replace("**", "^").replace(name or "x", "x")
                polynomial = expand_polynomial(parse_expression(text), MAX_DEGREE, MAX_BITS)
                rows.append(polynomial.coeffs())
            except FormulaError as error:
                raise InputError(
                    f"{location}: cannot read `{field.strip()[:40]}`: {error}."
                ) from None
    shape = _select_shape(list(map(len, rows)), path)
    lengths = list(map(shape.get_row_length, range(len(rows))))
    if sum(lengths) > MAX_COEFFICIENT_COUNT:
        raise InputError(
            f"{path}: there are over {MAX_COEFFICIENT_COUNT:,} coefficients. Give fewer."
        )
    padded = ([*row, *[0] * (length - len(row))] for row, length in zip(rows, lengths, strict=True))
    terms = tuple(normalize_value(value) for row in padded for value in row)
    return Entry(terms, parameter=Parameter(name or "x", shape, len(rows)))
