"""Linear relations between columns of numbers: exact, modular, and with small coefficients."""

from collections.abc import Sequence

from flint import fmpq_mat, fmpz_mat, nmod_mat

from conjecture.sequences.formulas.values import Exact, normalize_value

type Column = Sequence[Exact]


def solve_columns(
    columns: Sequence[Column], target: Column, modulus: int = 0
) -> list[Exact] | None:
    """Return coefficients that combine `columns` into `target`, or None if there are none.

    Earlier columns are preferred. A nonzero `modulus` must be prime. Longer columns are truncated.
    """
    rows = [list(row) for row in zip(*columns, target, strict=False)]
    reduced, rank = (nmod_mat(rows, modulus) if modulus else fmpq_mat(rows)).rref()
    coefficients: list[Exact] = [0] * len(columns)
    pivot = 0
    for row in range(rank):
        while reduced[row, pivot] == 0:
            pivot += 1
        if pivot == len(columns):
            return None
        value = reduced[row, len(columns)]
        coefficients[pivot] = int(value) if modulus else normalize_value(value)
    return coefficients


def find_short_relation(columns: Sequence[Sequence[int]]) -> list[int]:
    """Return small integers, not all 0, whose combination of `columns` is small too, by LLL."""
    size = len(columns)
    rows = [[*(int(i == j) for j in range(size)), *column] for i, column in enumerate(columns)]
    reduced = fmpz_mat(rows).lll()
    return [int(reduced[0, index]) for index in range(size)]
