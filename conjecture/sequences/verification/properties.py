"""Comparison of terms with a property, such as `a(n*p) == a(n) (mod p)` for primes p.

The property is evaluated at each small value of its variables for which the terms are given.
"""

import itertools
from collections.abc import Iterator, Sequence

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.clauses import is_target_term
from conjecture.sequences.formulas.definitions import (
    Definitions,
    ReferenceLookup,
    format_term_label,
)
from conjecture.sequences.formulas.evaluation import Budget, Variables, is_true
from conjecture.sequences.formulas.formula import (
    Formula,
    build_conjunction,
    build_divisibility,
    find_callees,
    find_free_variables,
    flatten_conjunction,
)
from conjecture.sequences.formulas.values import EvaluationError, Exact, MissingTermError, is_exact
from conjecture.sequences.verification.comparison import (
    Comparison,
    Counterexample,
    format_value,
    get_working_precision,
)
from conjecture.sequences.verification.indexing import Layout, list_table_layouts
from conjecture.terms import Term

_RANGE_LENGTHS = (0, 48, 14, 6)  # of each variable but the main one, by the number of them
_PARAMETER_RANGE_LENGTH = 6  # of a variable that selects no term
_MAX_CONSECUTIVE_MISSES = 12  # instances without their terms, after which later ones have none
_TRUE = Term("1")


def _convert_congruences(term: Term) -> Term:
    """Return `term` with `u mod m = v mod m` in the form that also suits fractions u and v."""
    match term:
        case Term("eq", (Term("mod", (left, modulus)), Term("mod", (right, other)))) if (
            modulus == other
        ):
            return build_divisibility(modulus, Term("numerator", (Term("sub", (left, right)),)))
        case Term("both" | "either" | "eq", args):
            return Term(term.head, tuple(map(_convert_congruences, args)))
    return term


def compare_property(
    formula: Formula, terms: Sequence[Exact], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Comparison:
    """Check the relation of `formula` at the instances for which `terms` suffice."""
    if not all(map(is_exact, terms)):
        return Comparison(undecided_reason="a property needs exact terms")
    callees = set().union(*map(find_callees, formula.list_expressions()))
    layout = Layout(offset, (offset,)) if "a" in callees else list_table_layouts(offset)[0]
    values = dict(zip(layout.iterate_indices(), terms, strict=False))
    positions = {index: position for position, index in enumerate(values, offset)}
    definitions = Definitions(formula, values, layout.first_index, budget, lookup)
    checked_indices = set()
    with reals.use_precision(get_working_precision(terms)) as assumed_values:
        for variables, holds in _iterate_instances(definitions, offset, max(values)[0]):
            if holds:
                checked_indices.update(definitions.accessed_indices)
                assumed_values.clear()
            elif definitions.accessed_indices:
                index = max(definitions.accessed_indices, key=positions.__getitem__)
                assignment = ", ".join(f"{name} = {variables[name]}" for name in sorted(variables))
                found = "a false statement" + f" at {assignment}" * bool(variables)
                if assumed_values:
                    return Comparison(undecided_reason=f"it may give {found}")
                label = format_term_label(definitions.target_name, index)
                failure = Counterexample(
                    positions[index], label, format_value(values[index]), found
                )
                return Comparison(len(checked_indices - {index}), failure)
    return Comparison(len(checked_indices), agreeing_count=len(checked_indices))


def _iterate_instances(
    definitions: Definitions, offset: int, last_index: int
) -> Iterator[tuple[Variables, bool]]:
    """Yield the values of the variables that meet the condition, and whether the relation holds."""
    formula = definitions.formula
    assert formula.body is not None
    conditions = flatten_conjunction(formula.condition) if formula.condition else []
    names = set().union(*map(find_free_variables, [formula.body, *conditions]))
    main_name = "n" if "n" in names else "p" if "p" in names else min(names, default=None)
    other_names = sorted(names - {main_name})
    bounded_names = {
        n for c in conditions if c.head in ("ge", "le") for n in find_free_variables(c)
    }
    outer_conditions = [c for c in conditions if main_name not in find_free_variables(c)]
    meets_outer = definitions.compile(build_conjunction([_TRUE, *outer_conditions]))
    meets_all = definitions.compile(_convert_congruences(build_conjunction([_TRUE, *conditions])))
    evaluate = definitions.compile(_convert_congruences(formula.body))
    length = _RANGE_LENGTHS[len(other_names)]
    calls = (term for term in formula.body.iter_subterms() if is_target_term(term))
    index_names = set().union(
        *map(find_free_variables, [*calls, *(c for c in conditions if c.head == "eq")])
    )
    ranges = [
        range(name not in bounded_names, length if name in index_names else _PARAMETER_RANGE_LENGTH)
        for name in other_names
    ]
    first = min(offset, 1) if main_name == "n" else int(main_name not in bounded_names)
    for other_values in itertools.product(*ranges):
        variables: Variables = dict(zip(other_names, other_values, strict=True))
        miss_count = 0
        for value in range(first, last_index + 2) if main_name else (0,):
            variables |= {main_name: value} if main_name else {}
            definitions.budget.reset_steps()
            definitions.accessed_indices.clear()
            try:
                if miss_count > _MAX_CONSECUTIVE_MISSES or not is_true(meets_outer(variables)):
                    break
                if is_true(meets_all(variables)):
                    yield variables, is_true(evaluate(variables))
                    miss_count = 0
            except MissingTermError:
                miss_count += value >= offset
            except EvaluationError:
                if main_name != "n" or value >= max(offset, 1):
                    raise
