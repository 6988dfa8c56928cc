"""The schedule of the two-dimensional ansatzes, and formulas for single columns."""

import itertools
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.tables import factorials, generating_functions, stencils
from conjecture.sequences.guessing.tables.table import Table, list_tables
from conjecture.sequences.results import ColumnFormula
from conjecture.sequences.solvers.transforms import HelperSolver

_MAX_TRIED_COUNT = 8  # recurrences of one table that are converted to fits
_MAX_FIT_COUNT = 2
_MAX_COLUMN_COUNT = 8
_MIN_COLUMN_LENGTH = 5
_MIN_SOLVED_COLUMN_COUNT = 2  # not counting constant ones


def find_fits(terms: Sequence[Exact], offset: int, solve_helper: HelperSolver) -> Iterator[Fit]:
    """Yield formulas for `terms` as a table. `solve_helper` finds the formula of an edge."""
    for table in list_tables(terms, offset):
        yield from factorials.find_fits(table)
        guesses = itertools.islice(stencils.guess_recurrences(table), _MAX_TRIED_COUNT)
        fits = (fit for guess in guesses for fit in stencils.build_fits(guess, table, solve_helper))
        yield from itertools.islice(fits, _MAX_FIT_COUNT)
        if table.shape.is_regular and offset == table.shape.first_row:
            yield from generating_functions.find_fits(table)


def _solve_columns(table: Table, solve_column: HelperSolver) -> Iterator[ColumnFormula]:
    for index in range(_MAX_COLUMN_COUNT):
        if len(terms := table.get_column(index)) < _MIN_COLUMN_LENGTH:
            return
        column = table.shape.first_column + index
        offset = next(row for row, other in table.cells if other == column)
        if (fit := solve_column(terms, offset)) and extend_sequence(fit.formula, terms, offset, 1):
            yield ColumnFormula(column, offset, format_formula(fit.formula), tuple(terms))


def find_column_formulas(
    terms: Sequence[Exact], offset: int, solve_column: HelperSolver
) -> tuple[ColumnFormula, ...]:
    """Return formulas for the first columns of `terms` as a table, if several have one."""
    for table in list_tables(terms, offset):
        columns = tuple(_solve_columns(table, solve_column))
        if sum(len(set(column.terms)) > 3 for column in columns) >= _MIN_SOLVED_COLUMN_COUNT:
            return columns
    return ()
