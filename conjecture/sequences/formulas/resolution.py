"""Resolution of a line's equations: its constants, its helper sequences and its claims."""

from collections.abc import Iterable

from conjecture.sequences.formulas.clauses import (
    NotDefinitionError,
    assemble_equations,
    is_target_term,
    mentions_target,
)
from conjecture.sequences.formulas.formula import (
    ELLIPSIS,
    Equation,
    FormulaError,
    X,
    build_call,
    find_callees,
    find_free_variables,
    get_callee,
)
from conjecture.sequences.formulas.macros import get_macro_arities
from conjecture.sequences.formulas.names import (
    A_NUMBER,
    NameResolver,
    is_builtin_function,
    is_known_constant,
)
from conjecture.terms import Term

type Item = Term | str  # a statement, or a connecting word or punctuation mark


def split_body_and_equations(
    items: list[Item], resolver: NameResolver
) -> tuple[Term, tuple[Equation, ...]]:
    """Return the first statement of `items`, unresolved, and the equations that follow it."""
    if not items or not isinstance(body := items[0], Term):
        raise FormulaError("nothing follows its opening words")
    items = items[1:]
    while len(items) > 1 and items[0] == "and" and isinstance(items[1], Term):
        body = Term("both", (body, items[1]))
        items = items[2:]
    return body, resolve_equations(items, resolver)


def resolve_equations(items: list[Item], resolver: NameResolver) -> tuple[Equation, ...]:
    """Return the equations of `items`, adding the names that they define to `resolver`."""
    clauses = []
    all_clauses = assemble_equations(items)
    complete_names = {c.left for c in all_clauses if ELLIPSIS not in c.right.iter_subterms()}
    for clause in all_clauses:
        name = clause.left.head
        if (
            clause.left in complete_names
            and ELLIPSIS in clause.right.iter_subterms()
            and not mentions_target(clause.left)
        ):
            continue  # in `F(x) = u = 1 + 4*x + ...`, the expansion only illustrates u
        is_about_target = mentions_target(clause.left) or mentions_target(clause.right)
        if A_NUMBER.fullmatch(get_callee(clause.left) or "") and not is_about_target:
            continue  # `A000045(n) = ...` only recalls another entry
        callee = get_callee(clause.left)
        if callee and callee == get_callee(clause.right) and get_macro_arities(callee):
            continue  # `AGM(x,y) = AGM((x+y)/2,sqrt(x*y))` only recalls a property
        if clause.left.args or name.isdigit():
            clauses.append(clause)
        elif clause.guard:
            raise FormulaError(f"`{name}` is defined by cases. Write it as `{name}(n)`")
        elif name in find_free_variables(clause.right) and "x" in resolver.series_variables:
            resolver.constants[name] = build_call(name, X)  # as in `g = 1 + x*g^3`
            clauses.append(Equation(build_call(name, X), clause.right))
        elif A_NUMBER.fullmatch(clause.right.head):
            resolver.aliases.setdefault(name, clause.right.head)
        else:
            resolver.constants.setdefault(name, clause.right)
    resolver.sequences |= {"a"} | {callee for c in clauses if (callee := get_callee(c.left))}
    resolver.sequences -= {n for n in resolver.sequences if is_builtin_function(n)}
    equations = []
    for clause in clauses:
        indices = find_free_variables(clause.left) - set(resolver.constants)
        if not get_callee(clause.left):
            indices = {index for index in indices if not is_known_constant(index)}
            indices |= find_free_variables(clause.right) & {"n", "k"} - set(resolver.constants)
        bound_names = frozenset(index for index in indices if len(index) == 1)
        bound_names |= resolver.series_variables
        parameters = find_free_variables(clause.guard) - bound_names if clause.guard else set()
        if get_callee(clause.left) == "a" and any(
            map(is_target_term, clause.right.iter_subterms())
        ):
            parameters |= find_free_variables(clause.right) & set("km") - bound_names
        if mentions_target(clause.left) and any(map(resolver.is_variable, parameters)):
            raise NotDefinitionError("its range has a variable that its left side lacks")
        left = resolver.resolve(clause.left, bound_names)
        right = resolver.resolve(clause.right, bound_names)
        if not (get_callee(left) or mentions_target(left) or mentions_target(right)):
            continue  # `phi(n) = A000010(n)` only explains a name
        guard = clause.guard and resolver.resolve(clause.guard, bound_names)
        equations.append(Equation(left, right, guard))
    return tuple(equations)


def pass_series_variables(
    body: Term, equations: tuple[Equation, ...], variables: Iterable[str] = "xy"
) -> tuple[Term, tuple[Equation, ...]]:
    """Make `variables` parameters of the helpers that use them: `G(k)` becomes `G(k,x)`."""
    targets = {None, "a"} | {get_callee(e.left) for e in equations if is_target_term(e.left)}
    for variable in variables:
        helpers: set[str | None] = set()
        for _ in equations:  # until the callers of such helpers are included too
            helpers |= {
                get_callee(equation.left)
                for equation in equations
                if variable not in find_free_variables(equation.left)
                and (
                    variable in find_free_variables(equation.right)
                    or helpers & find_callees(equation.right)
                )
            } - targets
        if helpers:
            body = _append_argument(body, helpers, variable)
            equations = tuple(
                Equation(
                    _append_argument(e.left, helpers, variable),
                    _append_argument(e.right, helpers, variable),
                    e.guard,
                )
                for e in equations
            )
    return body, equations


def _append_argument(term: Term, callees: set[str | None], variable: str) -> Term:
    args = tuple(_append_argument(arg, callees, variable) for arg in term.args)
    return Term(term.head, (*args, Term(variable)) if get_callee(term) in callees else args)
