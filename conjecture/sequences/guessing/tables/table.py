"""A flat list of terms as a table, under the row lengths that make its edges smoothest."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from conjecture.sequences.formulas.common_shapes import list_irregular_shapes
from conjecture.sequences.formulas.formula import Equation, Form, Formula
from conjecture.sequences.formulas.row_shapes import RowShape
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Operand,
    T,
    build_equation,
    k,
    n,
)

type Cell = tuple[int, int]  # (n, k)

MIN_TERM_COUNT = 10
MAX_TERM_COUNT = 700
_MIN_ROW_COUNT = 4
_MAX_IRREGULAR_SHAPE_COUNT = 3


@dataclass(frozen=True, slots=True)
class Table:
    shape: RowShape
    cells: dict[Cell, Exact]  # in reading order
    rows: list[list[Exact]]  # the complete ones

    def get_last_column(self, row: int) -> int:
        shape = self.shape
        return shape.first_column + shape.get_row_length(row - shape.first_row) - 1

    def get_column(self, column_index: int) -> list[Exact]:
        """Return the given terms of the column at the 0-based `column_index`."""
        column = self.shape.first_column + column_index
        return [value for cell, value in self.cells.items() if cell[1] == column]

    def define(
        self, right: Operand, equations: Sequence[Equation], cells: Sequence[Cell]
    ) -> Formula:
        """Return `T(n,k) = right` in this shape, with `equations` and the values of `cells`."""
        rule = build_equation(T(n, k), right)
        others = (*equations, *(build_equation(T(*cell), self.cells[cell]) for cell in cells))
        if self.shape.is_regular:
            return Formula(Form.TRIANGLE, (rule, *others), start=self.shape.first_row)
        return Formula(Form.TRIANGLE, (replace(rule, guard=self.shape.build_guard()), *others))


def create_table(terms: Sequence[Exact], shape: RowShape) -> Table:
    cells = dict(zip(shape.iterate_indices(), terms, strict=False))
    rows = [[cells[c] for c in row] for _, row in itertools.groupby(cells, lambda cell: cell[0])]
    is_complete = len(rows[-1]) == shape.get_row_length(len(rows) - 1)
    return Table(shape, cells, rows if is_complete else rows[:-1])


def _measure_curvature(edge: Sequence[float], stride: int) -> float:
    """Return the mean second difference of `edge` at `stride`, which is 2 for alternating rows."""
    # Neighbours in a row are alike too, so only later rows, which are longer, tell shapes apart.
    differences = [
        abs(edge[i] - 2 * edge[i - stride] + edge[i - 2 * stride])
        for i in range(max(2 * stride, len(edge) // 2), len(edge))
    ]
    return sum(differences) / len(differences) if len(differences) >= stride else math.inf


def _measure_roughness(logs: Sequence[float], shape: RowShape) -> float:
    """Return the curvature of `logs` along both edges of `shape`."""
    ends = itertools.accumulate(map(shape.get_row_length, itertools.count()), initial=0)
    bounds = list(itertools.takewhile(lambda end: end <= len(logs), ends))
    if len(bounds) <= _MIN_ROW_COUNT:
        return math.inf
    edges = [logs[i] for i in bounds if i < len(logs)], [logs[i - 1] for i in bounds[1:]]
    return sum(min(_measure_curvature(edge, stride) for stride in (1, 2)) for edge in edges)


def list_tables(terms: Sequence[Exact], offset: int) -> list[Table]:
    """Return the regular triangle of `terms`, and irregular ones whose edges are smoother.

    The result is empty if the magnitudes of `terms` never fall, as they do where a row ends.
    """
    terms = terms[:MAX_TERM_COUNT]
    logs = [math.log(abs(int(t.numerator)) + int(t.denominator)) for t in terms]
    if len(terms) < MIN_TERM_COUNT or logs[2:] == sorted(logs[2:]):
        return []
    first_row = int(offset == 1)
    regular = RowShape(first_row, first_row)
    limit = _measure_roughness(logs, regular)
    scores = {shape: _measure_roughness(logs, shape) for shape in list_irregular_shapes(first_row)}
    irregular = sorted((s for s in scores if scores[s] < limit), key=scores.__getitem__)
    shapes = [regular, *irregular[:_MAX_IRREGULAR_SHAPE_COUNT]]
    return [create_table(terms, shape) for shape in shapes]
