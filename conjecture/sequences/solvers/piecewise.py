"""Recurrences that choose an affine rule by a condition, as Collatz's and Recamán's do.

A selector is an integer expression in the earlier terms. The terms are grouped by its value, and
each group gets the affine rule in a(n-1), a(n-2) and n that has the fewest coefficients.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import Definitions, MultiIndex
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    a,
    add_all,
    apply_operator,
    build_index,
    build_initial_values,
    build_occurrence_count,
    define_terms,
    k,
    n,
    prepend_factor,
)
from conjecture.sequences.solvers.relations import solve_columns

_MIN_DISTINCT_COUNT = 12
_MAX_TERM_BITS = 64
_MAX_INITIAL_COUNT = 3
_MIN_SPARE_ROWS = 2  # for each rule
_MAX_COEFFICIENT_BITS = 6
_SELECTOR_CONSTANT_COUNT = 2  # that the choice of a selector counts as
_VARIABLES = (a(n - 1), a(n - 2), n, ONE)

type _Row = tuple[Exact, ...]  # the values of `_VARIABLES`, then the term
type _Rule = dict[Expression, Exact]  # the coefficient of each variable that it uses


def _generate_selectors(offset: int) -> Iterator[tuple[Expression, int]]:
    """Yield each selector, and the number of its values, which start at 0."""
    previous = a(n - 1)
    for modulus in (2, 3, 4):
        yield previous % modulus, modulus
    yield a(n - 2) % 2, 2
    yield (previous + a(n - 2)) % 2, 2
    yield apply_operator("isprime", previous), 2
    yield apply_operator("gt", previous, a(n - 2)), 2
    for index in (build_index(-offset), build_index(1 - offset)):
        is_greater = apply_operator("gt", previous, index)
        is_new = apply_operator("eq", build_occurrence_count(k, offset, previous - index), 0)
        yield is_greater, 2
        yield apply_operator("both", is_greater, is_new), 2
        yield apply_operator("gt", build_occurrence_count(k, offset, index), 0), 2
        yield apply_operator("gt", apply_operator("gcd", previous, index), 1), 2


def _fit_rule(rows: list[_Row], variables: Sequence[Expression]) -> _Rule | None:
    """Return the rule for `rows` with the fewest of `variables`, if enough rows are spare."""
    *values, target = zip(*rows, strict=True)
    columns = dict(zip(_VARIABLES, values, strict=True))
    if solve_columns([columns[variable] for variable in variables], target) is None:
        return None
    for size in range(1, len(rows) - _MIN_SPARE_ROWS + 1):
        for subset in itertools.combinations(variables, size):
            solution = solve_columns([columns[variable] for variable in subset], target)
            if solution and max(map(get_bit_size, solution)) <= _MAX_COEFFICIENT_BITS:
                return dict(zip(subset, solution, strict=True))
    return None


def _fit_rules(
    rows: Sequence[_Row], keys: list[int], key_count: int, variables: Sequence[Expression]
) -> list[_Rule]:
    """Return a rule for each key below `key_count`, or [] unless all exist and two differ."""
    groups = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        groups[key].append(row)
    rules = []
    for key in range(key_count):
        if not (groups[key] and (rule := _fit_rule(groups[key], variables))):
            return []
        rules.append(rule)
    return rules if any(rule != rules[0] for rule in rules) else []


def _build_branch(rule: _Rule) -> Expression:
    """Return `rule` over a common denominator."""
    denominator = math.lcm(*(int(c.denominator) for c in rule.values()))
    summands = (prepend_factor(c * denominator, variable) for variable, c in rule.items() if c)
    return add_all(summands) / denominator


def _build_choice(selector: Expression, rules: list[_Rule]) -> Expression:
    choice, *branches = map(_build_branch, rules)
    for key, branch in enumerate(branches, 1):
        is_residue = selector.term.head == "mod"
        condition = apply_operator("eq", selector, key) if is_residue else selector
        choice = apply_operator("ifelse", condition, branch, choice)
    return choice


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a fit for each selector that has rules, with the fewest initial values."""
    are_small_integers = all(type(t) is int and t.bit_length() <= _MAX_TERM_BITS for t in terms)
    if not are_small_integers or len(set(terms)) < _MIN_DISTINCT_COUNT:
        return
    known_terms: dict[MultiIndex, Exact] = {(i,): term for i, term in enumerate(terms, offset)}
    definitions = Definitions(Formula(Form.TERMS, ()), known_terms, (offset,), Budget())
    rows = [(terms[i - 1], terms[i - 2], offset + i, 1, terms[i]) for i in range(len(terms))]
    for selector, key_count in _generate_selectors(offset):
        evaluate = definitions.compile(selector.term)
        order = 1 + (a(n - 2).term in selector.term.iter_subterms())
        keys = [evaluate({"n": offset + i}) for i in range(order, len(terms))]
        for start in range(order, _MAX_INITIAL_COUNT + 1):
            variables = [v for v in _VARIABLES if start > 1 or v != a(n - 2)]
            if rules := _fit_rules(rows[start:], keys[start - order :], key_count, variables):
                initial_values = build_initial_values("a", offset, terms[:start])
                formula = define_terms(_build_choice(selector, rules), *initial_values)
                constant_count = sum(map(len, rules)) + _SELECTOR_CONSTANT_COUNT
                yield Fit(formula, Family.PROGRAM, start, 0, constant_count)
                break
