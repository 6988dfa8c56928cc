"""Sequences that are defined by the numbers that they omit.

In a greedy sequence, each term is the least unused number that satisfies a condition, as in the
EKG sequence. A complementary equation is a recurrence on the terms and on their complement.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, CompiledTerm, Evaluator, is_true
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    a,
    add_all,
    apply_operator,
    b,
    build_equation,
    build_index,
    build_initial_values,
    build_least,
    build_occurrence_count,
    build_range,
    build_sum,
    define_terms,
    j,
    k,
    n,
    parse_table_entry,
    prepend_factor,
)
from conjecture.sequences.solvers.relations import solve_columns
from conjecture.terms import Term

_MIN_TERM_COUNT = 14
_MAX_TERM = 2000
_MAX_INITIAL_COUNT = 4
_MAX_LAG = 3
_MIN_SPARE_ROWS = 5
_MIN_DESCENT_COUNT = 3
# k is the next term, u and v are the last two terms, s is the sum of all terms, and n the position.
_QUANTITIES = (
    "k+u; abs(k-u); k+n; k*u+1; k*u-1; k+u+v; k+s; k^2+u^2; k*n+1; k*n-1; k+u+1; k+u-1; 2*k+u; "
    "k+2*u; k*u+k+u; abs(k-n); k*u; k*u+2"
)
_PROPERTIES = (
    "isprime(w); isprime(w) = 0; issquare(w); issquare(8*w+1); mu(w) != 0; mu(w) = 0; "
    "bigomega(w) = 2; w mod n = 0; w mod 3 = 0; w mod 3 != 0; reverse(w) = w; w > 1; w > 2; w >= n"
)
_OTHERS = "u; v; n; s; u+v; u+1; u-1; u*v; n+1; u+n"
_RELATIONS = (
    "gcd(k,w) = 1; gcd(k,w) > 1; k mod w = 0; w mod k = 0; k mod w != 0; bitand(k,w) = 0; "
    "bitand(k,w) > 0; k != w; hammingweight(bitxor(k,w)) = 1; hammingweight(k) = hammingweight(w)"
)


@cache
def _get_conditions() -> list[tuple[Term, CompiledTerm]]:
    def parse_entries(text: str) -> list[Term]:
        return [parse_table_entry(f"({entry})", "nkuvsw") for entry in text.split(";")]

    conditions = [
        pattern.substitute({"w": argument})
        for patterns, arguments in ((_RELATIONS, _OTHERS), (_PROPERTIES, _QUANTITIES))
        for argument, pattern in itertools.product(*map(parse_entries, (arguments, patterns)))
    ]
    evaluator = Evaluator(reject_reference, Budget())
    return [(condition, evaluator.compile(condition)) for condition in conditions]


def _build_least_unused(low: Expression | int, offset: int, conditions: list[Term]) -> Expression:
    """Return the least k >= `low` that satisfies `conditions` and is no term before a(n)."""
    count = build_occurrence_count(j, offset, k)
    return build_least(k, low, *conditions, apply_operator("eq", count, 0))


def _find_conditions(terms: list[int], initial_count: int, low: int) -> list[Term]:
    """Return one or two conditions that accept each term, and no smaller unused number."""
    contexts = [
        {"n": i + 1, "u": terms[i - 1], "v": terms[max(i - 2, 0)], "s": sum(terms[:i])}
        for i in range(len(terms))
    ]
    positions = range(initial_count, len(terms))
    accepted = [contexts[i] | {"k": terms[i]} for i in reversed(positions)]
    valid = []
    for condition, evaluate in _get_conditions():
        with suppress(EvaluationError):
            if all(is_true(evaluate(variables)) for variables in accepted):
                valid.append((condition, evaluate))
    skipped = [
        contexts[i] | {"k": value}
        for i in positions
        for value in sorted(set(range(low, terms[i])).difference(terms[:i]))
    ]
    for selection in itertools.chain(*(itertools.combinations(valid, size) for size in (1, 2))):
        with suppress(EvaluationError):
            if not any(all(is_true(f(row)) for _, f in selection) for row in skipped):
                return [condition for condition, _ in selection]
    return []


def _fit_greedy(terms: list[int], offset: int) -> Iterator[Fit]:
    descent_count = sum(right < left for left, right in itertools.pairwise(terms))
    if descent_count < _MIN_DESCENT_COUNT or max(terms) > _MAX_TERM:
        return
    low = max(min(terms), 1)
    if not _find_conditions(terms, _MAX_INITIAL_COUNT, low):
        return
    replacements = {
        "n": build_index(1 - offset).term,
        "u": a(n - 1).term,
        "v": a(n - 2).term,
        "s": build_sum(j, build_range(offset, n - 1), a(j)).term,
    }
    for initial_count in range(1, _MAX_INITIAL_COUNT + 1):
        if conditions := _find_conditions(terms, initial_count, low):
            tests = [condition.substitute(replacements) for condition in conditions]
            initial_values = build_initial_values("a", offset, terms[:initial_count])
            formula = define_terms(_build_least_unused(low, offset, tests), *initial_values)
            yield Fit(formula, Family.GREEDY, initial_count, 0, 2 * len(conditions))


def _fit_complementary(terms: list[int], offset: int) -> Iterator[Fit]:
    members = set(terms)
    complement = [value for value in range(1, 2 * len(terms) + 1) if value not in members]
    if terms != sorted(terms) or terms[-2] <= complement[len(terms) - 1]:
        return
    for order in range(1, _MAX_LAG + 2):
        rows = range(order, len(terms))
        columns: dict[Expression, list[int]] = {
            ONE: [1] * len(rows),
            n: [offset + i for i in rows],
            **{a(n - lag): [terms[i - lag] for i in rows] for lag in range(1, min(order, 3) + 1)},
            **{b(n + -lag): [complement[i - lag] for i in rows] for lag in range(order + 1)},
        }
        if len(rows) < len(columns) + _MIN_SPARE_ROWS:
            return
        solution = solve_columns(list(columns.values()), terms[order:])
        if solution and any(solution[-order - 1 :]) and max(map(abs, solution)) < 20:
            summands = [prepend_factor(c, e) for c, e in zip(solution, columns, strict=True) if c]
            count = sum(t <= c for t, c in zip([0, *terms], complement, strict=False))
            formula = define_terms(
                add_all(summands),
                build_equation(b(n), _build_least_unused(b(n - 1) + 1, offset, [])),
                *build_initial_values("a", offset, terms[:order]),
                *build_initial_values("b", offset, complement[: max(count, order)]),
            )
            yield Fit(formula, Family.GREEDY, order, 0, len(summands) + 2)
            return


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield greedy rules and complementary equations for distinct nonnegative integers."""
    integers = [term for term in terms if type(term) is int and term >= 0]
    if len(set(integers)) >= max(len(terms), _MIN_TERM_COUNT):
        yield from _fit_greedy(integers, offset)
        yield from _fit_complementary(integers, offset)
