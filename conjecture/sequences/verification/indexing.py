"""The assignment of indices to a flat list of terms: as a sequence, a triangle or an array."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from conjecture.sequences.formulas.definitions import MultiIndex, iterate_triangle_indices
from conjecture.sequences.formulas.row_shapes import RowShape
from conjecture.sequences.formulas.values import Exact


class ReadingOrder(Enum):
    """The order in which the terms of a table are listed."""

    ROWS = auto()
    ANTIDIAGONALS_UP = auto()  # T(0,0), T(1,0), T(0,1), ...
    ANTIDIAGONALS_DOWN = auto()  # T(0,0), T(0,1), T(1,0), ...


@dataclass(frozen=True)
class Layout:
    """The indices of terms. The first term has position `offset` and index `first_index`."""

    offset: int
    first_index: MultiIndex
    order: ReadingOrder = ReadingOrder.ROWS
    row_slope: Fraction = Fraction(1)  # row i has floor(row_slope * i + row_intercept) terms
    row_intercept: Fraction = Fraction(1)
    earlier_terms: tuple[Exact, ...] = ()  # at `offset - 1`, `offset - 2`, ...; not compared
    shape: RowShape | None = None  # the row lengths, if the formula states them

    def get_row_length(self, row_index: int) -> int:
        if self.shape:
            return self.shape.get_row_length(row_index)
        return int(self.row_slope * row_index + self.row_intercept)

    def iterate_indices(self) -> Iterator[MultiIndex]:
        """Yield the index of each term, in the order of the list, without end."""
        if len(self.first_index) == 1:
            return ((n,) for n in itertools.count(self.first_index[0]))
        if self.shape:
            return self.shape.iterate_indices()
        row, column = self.first_index
        if self.order is ReadingOrder.ROWS:
            return (
                (row + i, column + j)
                for i in itertools.count()
                for j in range(self.get_row_length(i))
            )
        pairs = iterate_triangle_indices(0, 0)
        if self.order is ReadingOrder.ANTIDIAGONALS_UP:
            return ((row + n - k, column + k) for n, k in pairs)
        return ((row + k, column + n - k) for n, k in pairs)


def list_table_layouts(offset: int) -> list[Layout]:
    """Return the layouts of a regular triangle or a square array, the most common first."""
    columns = (1, 0) if offset > 0 else (0, 1)
    return [Layout(offset, (offset, column), order) for order in ReadingOrder for column in columns]
