"""The shape of a triangle: which indices (n, k) it has, in reading order.

An irregular triangle states it as the range of an equation: `for n >= 1 and 0 <= k <= n*(n-1)/2`.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from conjecture.sequences.formulas.arithmetic import floor
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.formula import (
    Form,
    Formula,
    K,
    N,
    build_number,
    find_free_variables,
    get_integer_value,
)
from conjecture.sequences.formulas.syntax import flatten_conjunction
from conjecture.sequences.formulas.values import UndefinedValueError
from conjecture.terms import Term

_MAX_EMPTY_ROW_COUNT = 10
_ARITHMETIC_OPERATORS = ("add", "sub", "mul", "div", "pow", "floor", "ceiling", "binomial")


@lru_cache(maxsize=4096)
def _evaluate_bound(bound: Term, row: int) -> int:
    return floor(Evaluator(lambda *_: 0, Budget()).compile(bound)({"n": row}))


@dataclass(frozen=True, slots=True)
class RowShape:
    """Rows from n = `first_row`, each with k from `first_column` to `last_column`, a term in n."""

    first_row: int
    first_column: int
    last_column: Term = N

    @property
    def is_regular(self) -> bool:
        """Whether the rows have 1, 2, 3, ... terms, and the last column is n."""
        return self.last_column == N and self.first_row == self.first_column

    def get_row_length(self, row_index: int) -> int:
        """Return the number of terms in the row at the 0-based `row_index`."""
        last_column = _evaluate_bound(self.last_column, self.first_row + row_index)
        return max(last_column - self.first_column + 1, 0)

    def iterate_indices(self) -> Iterator[tuple[int, int]]:
        """Yield each (n, k), without end. Raises UndefinedValueError if many rows are empty."""
        empty_row_count = 0
        for row_index in itertools.count():
            length = self.get_row_length(row_index)
            if (empty_row_count := empty_row_count + (length == 0)) > _MAX_EMPTY_ROW_COUNT:
                raise UndefinedValueError("the range of k is empty in too many rows")
            yield from ((self.first_row + row_index, self.first_column + i) for i in range(length))

    def build_guard(self) -> Term:
        """Return the range that `find_row_shape` reads as this shape."""
        bounds = Term("le", (build_number(self.first_column), K)), Term("le", (K, self.last_column))
        return Term("both", (Term("ge", (N, build_number(self.first_row))), Term("both", bounds)))


def find_row_shape(formula: Formula) -> RowShape | None:
    """Return the shape that a range such as `n >= 1 and 0 <= k <= 2*n` gives `formula`, or None."""
    guards = [equation.guard for equation in formula.equations if equation.guard]
    for guard in guards if formula.form is Form.TRIANGLE and formula.start is None else ():
        match flatten_conjunction(guard):
            case [
                Term("ge", (Term("n"), row)),
                Term("le", (column, Term("k"))),
                Term("le", (Term("k"), bound)),
            ] if find_free_variables(bound) == {"n"}:
                first_row, first_column = get_integer_value(row), get_integer_value(column)
                heads = {term.head for term in bound.iter_subterms() if term.args}
                is_arithmetic = heads.issubset(_ARITHMETIC_OPERATORS)
                if first_row is not None and first_column is not None and is_arithmetic:
                    return RowShape(first_row, first_column, bound)
    return None
