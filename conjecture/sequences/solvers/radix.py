"""Recurrences on the last digit of n, such as `a(2n) = 2*a(n) - 1, a(2n+1) = 2*a(n) + 1`."""

import itertools
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    a,
    apply_operator,
    build_equation,
    build_index,
    build_initial_values,
    define_reindexed,
    n,
)

_BASES = range(2, 11)
_SHIFT_SETS = ((0,), (0, 1), (0, -1))


def _solve_digit_case(
    values: dict[int, Exact], base: int, digit: int, shifts: tuple[int, ...]
) -> linear.Solution | None:
    """Fit `a(base*n + digit)` to a polynomial in n and `a(n + shift)` for all `shifts`."""
    indices = list(range(len(shifts), (max(values) - digit) // base + 1))
    if len(indices) < len(shifts) + 3:
        return None
    columns = [
        linear.Column(a(build_index(shift)).term, [values[i + shift] for i in indices[::-1]])
        for shift in shifts
    ]
    columns.append(linear.Column(ONE.term, [1] * len(indices), is_polynomial=True))
    targets = [values[base * i + digit] for i in indices]
    solution = linear.solve_combination(targets, indices, columns)
    return solution if solution and solution.constant_count + 2 <= len(indices) else None


def _fit_fractional_base(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield n written in base p/q, if the first of `terms` that is not n has two digits."""
    p = next((index for index, term in enumerate(terms) if term != index), 0)
    q, remainder = divmod(terms[p], 10) if type(terms[p]) is int else (0, 0)
    if 1 < q < p <= 10 and not remainder:
        rule = build_equation(a(n), 10 * a(q * apply_operator("floor", n / p)) + n % p)
        formula = define_reindexed((rule, *build_initial_values("a", 0, [0])), 0, offset)
        yield Fit(formula, Family.RADIX, 1, 0, 2)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Index `terms` from 0 and from 1. If that is not `offset`, the rule defines a helper b."""
    yield from _fit_fractional_base(terms, offset)
    for base, start, shifts in itertools.product(_BASES, (0, 1), _SHIFT_SETS):
        values = dict(enumerate(terms, start))
        solutions = []
        for digit in range(base):
            if not (solution := _solve_digit_case(values, base, digit, shifts)):
                break
            solutions.append(solution)
        else:
            equations = [
                build_equation(a(base * n + digit), solution.expression)
                for digit, solution in enumerate(solutions)
            ]
            initial_values = build_initial_values("a", start, terms[: base * len(shifts) - start])
            formula = define_reindexed((*equations, *initial_values), start, offset)
            constant_count = sum(solution.constant_count for solution in solutions)
            yield Fit(formula, Family.RADIX, len(initial_values), 0, constant_count)
