"""Recurrences that add or subtract one distant term, such as a(n) = a(n-1) + a(n - 2^logint(n,2)).

The index of that term is a fraction of n, or restarts at each power of 2.
"""

import itertools
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    apply_operator,
    build_equation,
    build_index,
    build_initial_values,
    build_range,
    build_sum,
    define_reindexed,
    k,
    n,
    to_expression,
)

_MIN_TERM_COUNT = 14
_MAX_INITIAL_COUNT = 4
_FRACTIONS = ((1, 2), (1, 3), (1, 4), (2, 3), (3, 4))
_POWER_COEFFICIENTS = ((1, -1), (-1, 2), (2, -2))  # of n and of the power of 2
_CONSTANTS = range(-3, 4)


def _generate_indices(numbers: range) -> Iterator[tuple[Expression, list[int]]]:
    """Yield each index as an expression in n, with its values at `numbers`, less a constant."""
    for p, q in _FRACTIONS:
        for shift in range(q):
            index = apply_operator("floor", (p * n + shift) / q)
            yield index, [(p * i + shift) // q for i in numbers]
    for (slope, factor), lag in itertools.product(_POWER_COEFFICIENTS, range(3)):
        power = to_expression(2) ** apply_operator("logint", build_index(-lag), 2)
        summands = (slope * n, abs(factor) * power) if slope > 0 else (factor * power, n)
        values = [slope * i + factor * (1 << max(i - lag, 1).bit_length() - 1) for i in numbers]
        yield summands[0] - summands[1], values


def _generate_remainders(terms: Sequence[Exact]) -> Iterator[tuple[Expression, list[Exact]]]:
    """Yield each simple function of the earlier terms, with the terms minus it. a(1) is first."""
    previous, before = [0, *terms], [0, 0, *terms]
    for base, values in (
        (a(n - 1), previous),
        (2 * a(n - 1), [2 * value for value in previous]),
        (a(n - 1) + a(n - 2), [x + y for x, y in zip(previous, before, strict=False)]),
        (build_sum(k, build_range(1, n - 1), a(k)), itertools.accumulate(previous)),
    ):
        yield base, [term - value for term, value in zip(terms, values, strict=False)]


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first rule that gives all of `terms` after a few initial values."""
    if len(terms) < _MIN_TERM_COUNT:
        return
    numbers = range(len(terms), 0, -1)
    indices = list(_generate_indices(numbers))
    for base, remainders in _generate_remainders(terms):
        if abs(remainders[-1]) not in map(abs, terms):
            continue
        for (index, values), constant, sign in itertools.product(indices, _CONSTANTS, (1, -1)):
            mismatches = (
                i
                for i, value in zip(numbers, values, strict=True)
                if not 0 < value + constant < i
                or sign * terms[value + constant - 1] != remainders[i - 1]
            )
            if (initial_count := max(next(mismatches), 2)) <= _MAX_INITIAL_COUNT:
                call = a(index + constant)
                rule = build_equation(a(n), base + call if sign > 0 else base - call)
                equations = [rule, *build_initial_values("a", 1, terms[:initial_count])]
                formula = define_reindexed(equations, 1, offset)
                yield Fit(formula, Family.NESTED, initial_count, 0, 3)
                return
