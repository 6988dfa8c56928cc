"""Nested recurrences, such as Hofstadter's a(n) = a(n - a(n-1)) + a(n - a(n-2)).

Every nested call up to a size is evaluated on the given terms. A lookup then finds one call, or
two, that add up to the terms.
"""

from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    apply_operator,
    build_equation,
    build_initial_values,
    define_reindexed,
    n,
)

type _Values = tuple[int, ...]

_MIN_TERM_COUNT = 14
_MAX_DEPTH = 6
_MAX_CALL_COUNT = 600
_INITIAL_COUNTS = (1, 2, 3, 4, 6)


def _list_calls(terms: list[int], start: int, initial_count: int) -> dict[_Values, Expression]:
    """Return the smallest call for each tuple of values that one takes after the initial terms."""
    indices = range(start + initial_count, start + len(terms))
    calls: dict[_Values, Expression] = {}
    arguments = [(n - lag, [i - lag for i in indices]) for lag in range(1, initial_count + 1)]
    for name, shift in (("floor", 0), ("ceiling", 1)):
        arguments.append((apply_operator(name, n / 2), [(i + shift) // 2 for i in indices]))
    for depth in range(_MAX_DEPTH):
        next_arguments = []
        for argument, positions in arguments:
            if not all(start <= p < i for p, i in zip(positions, indices, strict=True)):
                continue
            values = tuple(terms[position - start] for position in positions)
            if values not in calls and len(calls) < _MAX_CALL_COUNT:
                call = calls[values] = a(argument)
                next_arguments.append((call, list(values)))
                for lag in range(3 if depth == 0 else 1):
                    differences = [i - lag - v for i, v in zip(indices, values, strict=True)]
                    next_arguments.append((n + -lag - call, differences))
        arguments = next_arguments
    return calls


def _find_rule(terms: list[int], start: int, initial_count: int) -> Expression | None:
    calls = _list_calls(terms, start, initial_count)
    target = terms[initial_count:]
    indices = range(start + initial_count, start + len(terms))
    addends = {(c,) * len(target): c for c in (0, 1)} | calls
    for values, call in calls.items():
        if call.term.compute_depth() < 4:
            continue  # not nested
        if tuple(t + v for t, v in zip(target, values, strict=True)) == tuple(indices):
            return n - call
        remainder = tuple(t - v for t, v in zip(target, values, strict=True))
        if remainder in addends:
            return call + addends[remainder]
    return None


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the rule with the fewest initial values, for terms that can serve as indices."""
    integers = [term for term in terms if type(term) is int and 0 <= term <= len(terms) + 1]
    if len(integers) < max(len(terms), _MIN_TERM_COUNT) or len(set(integers)) < 5:
        return
    for initial_count in _INITIAL_COUNTS:
        for start in sorted({0, 1}, key=lambda start: start != offset):
            if rule := _find_rule(integers, start, initial_count):
                initial_values = build_initial_values("a", start, terms[:initial_count])
                equations = [build_equation(a(n), rule), *initial_values]
                formula = define_reindexed(equations, start, offset)
                yield Fit(formula, Family.NESTED, initial_count, 0, 3)
                return
