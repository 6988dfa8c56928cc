"""Views of the terms as the rows of a triangle that two sequences determine."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator

from flint import fmpq_poly

from conjecture.sequences.fitting.fit import Family
from conjecture.sequences.formulas.arithmetic import divide
from conjecture.sequences.formulas.definitions import iterate_triangle_indices
from conjecture.sequences.formulas.formula import Equation, Form, Formula
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import Exact, normalize_value
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    Operand,
    T,
    apply_operator,
    b,
    build_equation,
    build_range,
    build_sum,
    c,
    j,
    k,
    n,
)
from conjecture.sequences.solvers.views import Terms, View

type Cells = dict[tuple[int, ...], Exact]  # (row, column) -> term
type CellFunction = tuple[Expression, Callable[[int, int], int]]  # as a term, and as a function

_MIN_TERM_COUNT = 15
_UNIT: CellFunction = ONE, lambda n, k: 1
_ROW: CellFunction = n, lambda n, k: n
_COLUMN: CellFunction = k, lambda n, k: k
_DIAGONAL: CellFunction = n - k, operator.sub
_WEIGHTS: tuple[CellFunction, ...] = (
    _UNIT,
    (apply_operator("binomial", n, k), math.comb),
    (apply_operator("binomial", n, k) ** 2, lambda n, k: math.comb(n, k) ** 2),
    (apply_operator("binomial", n + k, k), lambda n, k: math.comb(n + k, k)),
    (apply_operator("binomial", n + k, 2 * k), lambda n, k: math.comb(n + k, 2 * k)),
    (apply_operator("binomial", n + 1, k + 1), lambda n, k: math.comb(n + 1, k + 1)),
    (apply_operator("binomial", n + 1, k), lambda n, k: math.comb(n + 1, k)),
)
_HELPER_INDICES = ((_DIAGONAL, _COLUMN), (_ROW, _COLUMN), (_ROW, _DIAGONAL))  # of b and of c
_LEFT_EDGE = build_equation(T(n, 0), b(n))


def _build_view(right: Operand, helpers: list[Terms], *edges: Equation) -> View:
    formula = Formula(Form.TRIANGLE, (build_equation(T(n, k), right), *edges), start=0)
    return View(Family.TRIANGLE, formula, helpers, helper_offset=0)


def _separate_cells(
    cells: Cells, weight: CellFunction, u: CellFunction, v: CellFunction, is_product: bool
) -> list[Terms] | None:
    """Return b and c such that each cell is `weight` times b(u) + c(v), or times b(u)*c(v)."""
    combine, invert = (operator.mul, divide) if is_product else (operator.add, operator.sub)
    (_, get_weight), (_, get_u), (_, get_v) = weight, u, v
    b_values: dict[int, Exact] = {}
    c_values: dict[int, Exact] = {0: int(is_product)}
    # In each row, the cell on the edge where c is known comes first.
    for cell in sorted(cells, key=lambda cell: (cell[0], get_v(*cell))):
        value = divide(cells[cell], get_weight(*cell))
        b_value = b_values.get(get_u(*cell))
        c_value = c_values.get(get_v(*cell))
        if b_value is not None and c_value is not None:
            if combine(b_value, c_value) != value:
                return None
        elif c_value is not None and (c_value or not is_product):
            b_values[get_u(*cell)] = normalize_value(invert(value, c_value))
        elif b_value is not None and (b_value or not is_product):
            c_values[get_v(*cell)] = normalize_value(invert(value, b_value))
    helpers = b_values, c_values
    if any(sorted(values) != list(range(len(values))) for values in helpers):
        return None
    return [[values[index] for index in sorted(values)] for values in helpers]


def _find_separable_view(cells: Cells) -> Iterator[View]:
    for weight, (u, v), is_product in itertools.product(_WEIGHTS, _HELPER_INDICES, (False, True)):
        if helpers := _separate_cells(cells, weight, u, v, is_product):
            combined = b(u[0]) * c(v[0]) if is_product else b(u[0]) + c(v[0])
            yield _build_view(weight[0] * combined, helpers)
            return


def _find_riordan_view(cells: Cells, left_edge: Terms) -> Iterator[View]:
    """Test whether each column is the previous one convolved with one fixed sequence."""
    second_column = [value for (_, column), value in cells.items() if column == 1]
    count = len(second_column)
    ratio = Series(0, fmpq_poly(second_column), count, count)
    ratio /= Series(0, fmpq_poly(left_edge), count, count)
    kernel = [ratio.get_coefficient(i) for i in range(count)]
    if all(
        value == sum(kernel[i] * cells[row - i - 1, column - 1] for i in range(row - column + 1))
        for (row, column), value in cells.items()
        if column > 1
    ):
        convolution = build_sum(j, build_range(0, n - k), c(j) * T(n - j - 1, k - 1))
        yield _build_view(convolution, [left_edge, kernel], _LEFT_EDGE)


def generate_triangle_views(terms: Terms) -> Iterator[View]:
    """Yield the views that hold when `terms` are read as rows of length 1, 2, 3, ..."""
    if len(terms) < _MIN_TERM_COUNT:
        return
    cells: Cells = dict(zip(iterate_triangle_indices(0, 0), terms, strict=False))
    left_edge = [value for (_, column), value in cells.items() if column == 0]
    right_edge = [value for (row, column), value in cells.items() if column == row]
    yield from _find_separable_view(cells)
    if left_edge[0] and right_edge[1]:
        yield from _find_riordan_view(cells, left_edge)
