"""The ranges of sums and products: from the conditions under a sum sign to nested loops.

`Sum_{d|n, d odd}` is one loop over the divisors with a filter, and `Sum_{i+j=n}` is two loops.
"""

from conjecture.sequences.formulas.formula import (
    INFINITY,
    FormulaError,
    N,
    add_constant,
    build_number,
    find_free_variables,
    flatten_conjunction,
    get_integer_value,
    is_integer_polynomial,
)
from conjecture.terms import Term

_MAX_LIST_ITEMS = 16  # variables and separators in a list such as `i, j, k >= 0`
_ALL_INTEGERS = Term("range", (Term("neg", (INFINITY,)), INFINITY))
_ALWAYS_TRUE = Term("eq", (build_number(0), build_number(0)))


def _is_variable(item: Term | str) -> bool:
    return isinstance(item, Term) and not item.args and item.head.isalpha() and len(item.head) == 1


def expand_declarations[Item: Term | str](items: list[Item]) -> list[Item | Term | str]:
    """Return `items` with each declaration, or list of variables, as ordinary conditions.

    `positive integers n and k` and `n, k >= 1` both give `n >= 1` and `k >= 1`.
    """
    expanded: list[Item | Term | str] = []
    template = None  # the condition on `_0` of the declaration that the last statement is part of
    for index, item in enumerate(items):
        if isinstance(item, str):
            template = template if item in (",", "and") else None
            expanded.append(item)
        elif item.head == "declared":
            template, variable, restriction = item.args
            expanded.append(template.substitute({"_0": variable}))
            expanded += ["and", restriction] if restriction != _ALWAYS_TRUE else []
        elif _is_variable(item):
            if (
                index
                and items[index - 1] == "for"
                and not _find_shared_bound(items[index + 1 : index + _MAX_LIST_ITEMS])
            ):
                is_last = all(
                    other in (".", "and") or _is_variable(other)
                    for other in items[index : index + _MAX_LIST_ITEMS]
                )
                template = Term("le", (Term("_0"),) * 2) if is_last else None  # `for any k`
            condition = template or _find_shared_bound(items[index + 1 : index + _MAX_LIST_ITEMS])
            expanded.append(condition.substitute({"_0": item}) if condition else item)
        else:
            template = None
            expanded.append(item)
    return expanded


def _find_shared_bound[Item: Term | str](items: list[Item]) -> Term | None:
    """Return `_0 >= c` if `items` continue a list of variables that ends with `k >= c`."""
    match next((item for item in items if item not in (",", "and") and not _is_variable(item)), 0):
        case Term("ge" | "gt" as head, (variable, bound)) if _is_variable(variable):
            return Term(head, (Term("_0"), bound))
    return None


def _adjust_bound(bound: Term, step: int) -> Term:
    """Return the nearest integer above (`step` 1) or below (-1) `bound`, or `bound` for 0."""
    if step and INFINITY in bound.iter_subterms():
        return bound
    if step and not is_integer_polynomial(bound):
        bound = Term("floor" if step > 0 else "ceiling", (bound,))
    return add_constant(bound, step)


def _extract_domains(condition: Term) -> list[tuple[Term, Term]]:
    """Return the (variable, domain) pairs that `condition` introduces under a sum sign."""
    match condition:
        case Term("counted", (variable, domain)):
            return [(variable, domain)]
        case Term(_, ()):
            return [(condition, _ALL_INTEGERS)]
        case Term("isprime", (Term(_, ()) as variable,)):
            return [(variable, Term("where", (Term("range", (Term("2"), INFINITY)), condition)))]
        case Term("eq", (Term("mod", (multiple, Term(name, ()) as divisor)), Term("0"))):
            return [(divisor, Term("primedivisors" if name == "p" else "divisors", (multiple,)))]
        case Term("eq", (Term("mod", (multiple, Term("pow", (Term(_, ()) as d, _)))), Term("0"))):
            return [(d, Term("where", (Term("divisors", (multiple,)), condition)))]
        case Term("eq", (Term("add") as left, total)) if _is_partition_sum(left):
            # The solutions in nonnegative integers, whose sum is at most the total.
            scopes = []
            for name in sorted(find_free_variables(left)):
                scopes.append((Term(name), Term("range", (build_number(0), total))))
                total = Term("sub", (total, Term(name)))
            last, bounds = scopes.pop()
            return [*scopes, (last, Term("where", (bounds, condition)))]
        case Term("gt", (Term(_, ()) as variable, Term("neg", (Term("infinity"),)))):
            return [(variable, _ALL_INTEGERS)]
        case Term("ge" | "gt" as relation, (Term(_, ()) as variable, low)):
            return [(variable, Term("range", (_adjust_bound(low, relation == "gt"), INFINITY)))]
    inequalities = flatten_conjunction(condition)
    if len(inequalities) < 2 or any(
        inequality.head not in ("lt", "le") for inequality in inequalities
    ):
        return []
    domains = []
    high = inequalities[-1].args[1]
    for index, inequality in enumerate(inequalities[:-1]):
        is_strict = index == len(inequalities) - 2 and inequalities[-1].head == "lt"
        bounds = Term(
            "range",
            (
                _adjust_bound(inequality.args[0], inequality.head == "lt"),
                _adjust_bound(high, -is_strict),
            ),
        )
        domains.append((inequality.args[1], bounds))
    return domains if not any(variable.args for variable, _ in domains) else []


def _is_partition_sum(term: Term) -> bool:
    """Return whether `term` is a sum of positive multiples of variables, such as `i + 2*j`."""
    match term:
        case Term("add", args):
            return all(map(_is_partition_sum, args))
        case Term("mul", (Term(factor, ()), variable)):
            return factor.isdigit() and factor != "0" and _is_variable(variable)
    return _is_variable(term) and term != N


def _normalize_conditions(conditions: list[Term]) -> list[Term]:
    """Expand lists of variables, and put the conditions that bound a variable first."""
    match conditions:
        case [Term("le", (low, first)), *middle, Term("le", (last, high))] if (
            all(map(_is_variable, (first, *middle, last))) and first != last
        ):
            return [
                Term("counted", (v, Term("range", (low, high)))) for v in (first, *middle, last)
            ]
    conditions = [item for item in expand_declarations(conditions) if isinstance(item, Term)]
    has_ranges = any(condition.head == "counted" for condition in conditions)
    for index, condition in enumerate(() if has_ranges else conditions):
        if (
            condition.head == "eq"
            and _is_partition_sum(condition.args[0])
            and condition.args[0].args
        ):
            others = [*conditions[:index], *conditions[index + 1 :]]
            bounds = (other.args[1] for other in others if other.head in ("ge", "gt"))
            if any((get_integer_value(bound) or 0) < 0 for bound in bounds):
                raise FormulaError("a negative index is not supported in a sum over `i+j=n`")
            return [condition, *(other for other in others if not _is_variable(other))]
    match conditions:
        case [Term("isprime") as condition, scope, *rest] if _extract_domains(scope):
            return [scope, condition, *rest]
        case [Term("eq", (Term("mod", (_, Term("2"))), _)) as parity, scope, *rest]:
            return [scope, parity, *rest]
        case [Term(_, ()), scope, *rest] if not _is_variable(scope):
            return [scope, *rest]
    return conditions


def build_loops(fold: str, conditions: list[Term], body: Term) -> Term:
    """Return nested `fold` loops over `body`, one for each variable that `conditions` introduce."""
    scopes: list[tuple[Term, Term]] = []
    for condition in _normalize_conditions(conditions):
        new_scopes = _extract_domains(condition)
        used_variables = {variable for variable, _ in scopes} | ({N} if scopes else set())
        if new_scopes and not any(v in used_variables or v.head.isdigit() for v, _ in new_scopes):
            scopes += new_scopes
        elif not scopes or scopes[-1][1] == _ALL_INTEGERS:
            raise FormulaError("the range of a sum or product is not clear. Write it as `k=0..n`")
        else:
            variable, domain = scopes.pop()
            if condition == Term("isprime", (variable,)) and domain.head.endswith("divisors"):
                scopes.append((variable, Term("primedivisors", domain.args)))
            else:
                scopes.append((variable, Term("where", (domain, condition))))
    for variable, domain in reversed(scopes):
        body = Term(fold, (variable, domain, body))
    return body
