"""The row lengths of common irregular triangles, such as 1, 3, 5, ... or 1, 2, 4, 7, ..."""

import itertools
from functools import cache

from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.row_shapes import RowShape

_MAX_FIRST_ROW_LENGTH = 3
_LAST_COLUMNS = """n n+1 n+2 n-1 2*n 2*n-1 2*n-2 2*n+1 2*n+2 3*n 3*n-3 4*n 4*n-4 5*n 6*n floor(n/2)
    floor((n+1)/2) floor((n-1)/2) floor(n/3) floor(2*n/3) floor(3*n/2) n*(n-1)/2 n*(n+1)/2
    (n-1)*(n-2)/2 (n+1)*(n+2)/2 n^2 (n-1)^2 n*(n-1) n*(n+1) floor(n^2/4) 2^n-1"""


@cache
def list_irregular_shapes(first_row: int) -> list[RowShape]:
    """Return shapes with distinct row lengths, preferably from `first_row`, which is 0 or 1."""
    shapes = {tuple(range(1, 8)): RowShape(first_row, first_row)}
    for row, text in itertools.product((first_row, 1 - first_row), _LAST_COLUMNS.split()):
        shape = RowShape(row, 0, parse_formula(f"a(n) = {text}").equations[0].right)
        lengths = tuple(map(shape.get_row_length, range(7)))
        if 0 < lengths[0] <= _MAX_FIRST_ROW_LENGTH:
            shapes.setdefault(lengths, shape)
    return list(shapes.values())[1:]
