"""Recurrences of a table, whose coefficients are polynomials in n and k, or in q^k and q^(n-k).

A stencil lists the cells that T(n,k) depends on. A cell outside the rows is 0. An edge on which the
recurrence fails is solved as a sequence of its own.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from flint import fmpz_mpoly

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import add_constant
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.order_basis import Residues
from conjecture.sequences.guessing.relations import compute_max_bit_length, reduce_terms
from conjecture.sequences.guessing.tables import bivariate
from conjecture.sequences.guessing.tables.table import Cell, Table
from conjecture.sequences.solvers import transforms
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    T,
    add_all,
    build_equation,
    declare_sequence,
    k,
    n,
    to_expression,
)
from conjecture.sequences.solvers.views import HELPER_NAMES, View

_MIN_SPARE_COUNT = 3
_MAX_UNKNOWN_COUNT = 120
_MAX_DEGREE = 6
_MAX_MONIC_DEGREE = 2
_MAX_BASE = 1000


@dataclass(frozen=True, slots=True)
class Neighbour:
    """The cell `T(n - lag - k_lag*k, k - shift - n_shift*n)`."""

    lag: int
    shift: int
    k_lag: int = 0
    n_shift: int = 0

    def locate(self, cell: Cell) -> Cell:
        row, column = cell
        return row - self.lag - self.k_lag * column, column - self.shift - self.n_shift * row

    def build_expression(self) -> Expression:
        row, column = (
            n + -self.k_lag * k if self.k_lag else n,
            k + -self.n_shift * n if self.n_shift else k,
        )
        return T(add_constant(row.term, -self.lag), add_constant(column.term, -self.shift))


type Stencil = tuple[Neighbour | None, ...]  # None is the constant 1
_CENTER = Neighbour(0, 0)


def _create_stencil(*offsets: tuple[int, int]) -> Stencil:
    return tuple(itertools.starmap(Neighbour, offsets))


def _create_box(max_lag: int, max_shift: int, min_lag: int = 0, min_shift: int = 0) -> Stencil:
    offsets = itertools.product(range(min_lag, max_lag + 1), range(min_shift, max_shift + 1))
    return _create_stencil(*(offset for offset in offsets if offset > (0, 0)))


@cache
def _list_stencils(first_column: int, is_regular: bool) -> list[Stencil]:
    pascal = _create_stencil((1, 0), (1, 1))
    stencils: list[Stencil] = [
        (None,),
        *(_create_stencil(offset) for offset in ((0, 1), (1, 0), (1, 1))),
        pascal,
        (*pascal, None),
        _create_stencil((0, 1), (1, 0)),
        _create_stencil((0, 1), (1, 1)),
        _create_stencil((0, 1), (0, 2)),
        _create_stencil((1, 1), (2, 0)),  # as for orthogonal polynomials
        *((*pascal, Neighbour(*offset)) for offset in ((2, 0), (2, 1), (2, 2), (0, 1), (1, -1))),
        (Neighbour(1, 1), Neighbour(1 - first_column, 0, k_lag=1)),  # as for partitions
        *(_create_box(size, size, min_lag=1) for size in (2, 3, 4)),
        _create_box(2, 2),
        _create_box(2, 2, min_lag=1, min_shift=-1),
    ]
    if not is_regular:
        stencils += [_create_stencil((1, 0), (2, 1)), _create_stencil((1, 0), (2, 0), (2, 1))]
        stencils += [_create_box(1, size, min_lag=1) for size in (2, 4, 6)]
        # In a row polynomial, a shift by n is a factor q^n.
        for max_lag, max_n_shift in ((1, 1), (2, 1), (1, 2), (2, 2), (3, 1)):
            ranges = range(1, max_lag + 1), range(-2, 3), range(1, max_n_shift + 1)
            shifted = (Neighbour(i, j, n_shift=m) for i, j, m in itertools.product(*ranges))
            stencils.append((*_create_box(max_lag, max_n_shift), *shifted))
    return stencils


@dataclass(frozen=True, slots=True)
class Ansatz:
    stencil: Stencil
    degree: int
    is_interior: bool  # whether the edges are left out of the equations
    is_monic: bool = True  # whether the coefficient of T(n,k) is a constant
    base: int | None = None  # q, if the coefficients are polynomials in q^k and q^(n-k)

    @property
    def exponents(self) -> list[bivariate.Exponents]:
        return [(i, total - i) for total in range(self.degree + 1) for i in range(total + 1)]

    @property
    def unknown_count(self) -> int:
        monomial_count = math.comb(self.degree + 2, 2)
        return len(self.stencil) * monomial_count + (1 if self.is_monic else monomial_count)

    def evaluate_variables(self, cell: Cell) -> tuple[int, int]:
        return (
            cell if self.base is None else (self.base ** (cell[0] - cell[1]), self.base ** cell[1])
        )

    def build_variables(self) -> bivariate.Variables:
        if self.base is None:
            return n, k
        return to_expression(self.base) ** (n - k), to_expression(self.base) ** k


@dataclass(frozen=True, slots=True)
class TableRecurrence:
    """The equation `leading * T(n,k) + sum(polynomial * neighbour) = 0`."""

    ansatz: Ansatz
    leading: fmpz_mpoly
    summands: list[tuple[Neighbour | None, fmpz_mpoly]]


def _get_value(table: Table, neighbour: Neighbour | None, cell: Cell) -> Exact | None:
    """Return the value of `neighbour` at `cell`, or None if it is not an earlier term or 0."""
    if neighbour is None:
        return 1
    located = neighbour.locate(cell)
    is_defined = located[0] >= table.shape.first_row and (located < cell or neighbour == _CENTER)
    return table.cells.get(located, 0) if is_defined else None


def _list_ansatzes(table: Table) -> list[Ansatz]:
    """Return the ansatzes that `table` may have enough cells for, smallest first."""
    stencils = _list_stencils(table.shape.first_column, table.shape.is_regular)
    choices = list(itertools.product(stencils, range(_MAX_DEGREE + 1)))
    ansatzes = [
        Ansatz(stencil, degree, is_interior, is_monic)
        for stencil, degree in choices
        for is_interior, is_monic in ((False, True), (True, True), (False, False))
        if (degree <= _MAX_MONIC_DEGREE + (None in stencil) if is_monic else degree > 0)
    ]
    if table.shape.is_regular:
        middle = table.rows[2][1]  # which is 1 + q among the Gaussian binomial coefficients
        bases = {
            2,
            3,
            *([middle - 1] if type(middle) is int and 2 < abs(middle) < _MAX_BASE else []),
        }
        ansatzes += [
            Ansatz(stencil, degree, False, base=base)
            for stencil, degree, base in itertools.product(stencils[4:5], (1, 2), sorted(bases))
        ]
    limit = min(len(table.cells) - _MIN_SPARE_COUNT, _MAX_UNKNOWN_COUNT)
    return sorted((x for x in ansatzes if x.unknown_count <= limit), key=lambda x: x.unknown_count)


def guess_recurrences(table: Table) -> Iterator[TableRecurrence]:
    """Yield recurrences that hold in `table` after its first rows, fewest unknowns first."""
    cells = list(table.cells)[1:]
    max_bit_length = compute_max_bit_length(list(table.cells.values()))
    first_column = table.shape.first_column
    is_interior = np.array([first_column < j < table.get_last_column(i) for i, j in cells])

    @cache
    def get_values(neighbour: Neighbour | None, prime: int) -> Residues:
        """Return the residues of `neighbour` at `cells`, with -1 where it is undefined."""
        values = [_get_value(table, neighbour, cell) for cell in cells]
        return np.where(
            [v is None for v in values], -1, reduce_terms([v or 0 for v in values], prime)
        )

    @cache
    def get_monomials(ansatz: Ansatz, prime: int) -> Residues:
        points = list(map(ansatz.evaluate_variables, cells))
        return np.array(
            [reduce_terms([u**i * v**j for u, v in points], prime) for i, j in ansatz.exponents]
        )

    seen = []
    for ansatz in _list_ansatzes(table):

        def build_columns(prime: int, ansatz: Ansatz = ansatz) -> Residues:
            values = np.array([get_values(x, prime) for x in (_CENTER, *ansatz.stencil)])
            is_used = (values >= 0).all(axis=0) & (is_interior | (not ansatz.is_interior))
            monomials = get_monomials(Ansatz((), ansatz.degree, False, base=ansatz.base), prime)
            return values[:, None, is_used] * monomials[None, :, is_used] % prime

        polynomials = bivariate.guess_polynomials(
            build_columns, ansatz.exponents, max_bit_length, _MIN_SPARE_COUNT, ansatz.is_monic
        )
        if polynomials and polynomials[0] != 0:
            sign = 1 if polynomials[0].leading_coefficient() > 0 else -1
            pairs = zip(ansatz.stencil, polynomials[1:], strict=True)
            summands = [(x, sign * p) for x, p in pairs if p != 0]
            if summands and summands not in seen:
                seen.append(summands)
                yield TableRecurrence(ansatz, sign * polynomials[0], summands)


def _find_exceptions(recurrence: TableRecurrence, table: Table) -> Iterator[Cell]:
    """Yield the cells whose value `recurrence` does not give."""
    for cell, value in table.cells.items():
        point = recurrence.ansatz.evaluate_variables(cell)
        values = [_get_value(table, neighbour, cell) for neighbour, _ in recurrence.summands]
        total = sum(
            p(*point) * (v or 0) for v, (_, p) in zip(values, recurrence.summands, strict=True)
        )
        leading = recurrence.leading(*point)
        if any(v is None for v in values) or leading == 0 or leading * value + total != 0:
            yield cell


def _solve_for_cell(recurrence: TableRecurrence) -> Expression:
    variables = recurrence.ansatz.build_variables()
    summands = [
        bivariate.build_factored(-p, variables, neighbour.build_expression() if neighbour else ONE)
        for neighbour, p in recurrence.summands
    ]
    return add_all(summands) / bivariate.build_factored(recurrence.leading, variables)


def build_fits(
    recurrence: TableRecurrence, table: Table, solve_helper: transforms.HelperSolver
) -> Iterator[Fit]:
    """Yield `recurrence` with rules for the edges that it fails on, which `solve_helper` finds."""
    shape = table.shape
    exceptions = list(_find_exceptions(recurrence, table))
    max_lag = max((x.lag for x, _ in recurrence.summands if x), default=0)
    first_regular_row = shape.first_row + max(max_lag, 2)
    rows = range(shape.first_row, shape.first_row + len(table.rows) + 1)
    edges = (
        (to_expression(shape.first_column), [(row, shape.first_column) for row in rows]),
        (Expression(shape.last_column), [(row, table.get_last_column(row)) for row in rows]),
    )
    equations = []
    helpers: list[list[Exact]] = []
    for column, edge in edges:
        if any(cell in edge and cell[0] >= first_regular_row for cell in exceptions):
            helper = declare_sequence(HELPER_NAMES[len(helpers)])
            equations.append(build_equation(T(n, column), helper(n)))
            helpers.append([table.cells[cell] for cell in edge if cell in table.cells])
            exceptions = [cell for cell in exceptions if cell not in edge]
    if any(row >= first_regular_row for row, _ in exceptions):
        return
    formula = table.define(_solve_for_cell(recurrence), equations, exceptions)
    view = View(Family.TRIANGLE, formula, helpers, shape.first_row)
    terms: Sequence[Exact] = list(table.cells.values())
    constant_count = len(recurrence.leading) + sum(len(p) for _, p in recurrence.summands) - 1
    for fit in transforms.find_fits(view, terms, shape.first_row, solve_helper):
        total = constant_count + 2 * len(helpers)
        yield replace(fit, initial_count=len(exceptions), constant_count=total)
