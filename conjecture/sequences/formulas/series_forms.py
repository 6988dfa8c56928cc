"""Parsing of generating functions: explicit, bivariate, or given by an equation.

Whatever the author calls them, the result has the variables x and y and the function A, so
`G.f. y(z) satisfies y = 1 + z*y^2` is `A(x) = 1 + x*A(x)^2`.
"""

import math
from dataclasses import replace
from itertools import pairwise

from conjecture.sequences.formulas.clauses import is_relation
from conjecture.sequences.formulas.formula import (
    ELLIPSIS,
    GF_NAME,
    INFINITY,
    Equation,
    Form,
    Formula,
    FormulaError,
    N,
    X,
    Y,
    build_call,
    build_conjunction,
    build_number,
    find_callees,
    find_free_variables,
    flatten_conjunction,
    get_callee,
)
from conjecture.sequences.formulas.names import NameResolver, is_known_constant, is_known_function
from conjecture.sequences.formulas.resolution import Item, pass_series_variables, resolve_equations
from conjecture.terms import Term

_VARIABLES = "xzqtyuw"  # in order of preference, if a line uses several
_ROW_VARIABLES = "zxtqyuw"  # the same for the variable that marks the row of a triangle
_SERIES = build_call(GF_NAME, X)
_SIDES = {False: (Form.GF, Form.GF_EQUATION), True: (Form.EGF, Form.EGF_EQUATION)}


def _list_sides(statement: Term) -> list[Term]:
    """Return the sides of a chain of equalities, or a bare expression by itself."""
    if not is_relation(statement):
        return [statement]
    parts = flatten_conjunction(statement)
    if any(part.head != "eq" for part in parts):
        raise FormulaError("a generating function must be given by an equation")
    return [parts[0].args[0], *(part.args[1] for part in parts)]


def _get_name(term: Term) -> str | None:
    """Return the name of `term` if it is a variable, or a function of variables such as F(x)."""
    if get_callee(term) and all(not arg.args and arg.head.isalpha() for arg in term.args[1:]):
        return get_callee(term)
    return term.head if not term.args and term.head.isalpha() else None


def _list_defined_names(items: list[Item]) -> set[str]:
    statements = (item for item in items if isinstance(item, Term) and is_relation(item))
    left_sides = (flatten_conjunction(statement)[0].args[0] for statement in statements)
    return {get_callee(side) or side.head for side in left_sides}


def _find_function_name(sides: list[Term], definitions: list[Item]) -> str | None:
    """Return what the line calls its generating function, if it names it."""
    defined_names = _list_defined_names(definitions) | {"a"}
    if len(sides) == 1:
        return None
    first = _get_name(sides[0])
    if first and first not in "xzq" and not is_known_function(first):
        return first if first not in defined_names else None
    callees = {name.rstrip("'") for side in sides for name in find_callees(side)}
    variables = {name.rstrip("'") for side in sides for name in find_free_variables(side)}
    names = {name for name in callees if not is_known_function(name)}
    names |= {name for name in variables if name not in "xzqt" and not is_known_constant(name)}
    names = {name for name in names - defined_names if len(name) == 1}
    if GF_NAME in names:
        return GF_NAME
    return min(names) if len(names) == 1 and "a" not in callees else None


def _rename(term: Term, function_name: str | None, variables: dict[str, Term]) -> Term:
    """Return `term` with `variables` substituted, and A for `function_name`."""
    name = get_callee(term) or term.head
    args = [_rename(arg, function_name, variables) for arg in term.args[term.head == "call" :]]
    if name.rstrip("'") == function_name:
        return build_call(GF_NAME + "'" * name.count("'"), *(args or [X]))
    if term.head == "call":
        return build_call(name, *args)
    return Term(name, tuple(args)) if args else variables.get(name, term)


def _convert_initial_condition(item: Item, is_exponential: bool) -> Item:
    """Return `A''(0) = v` as an equation for a(2). Any other `item` is returned unchanged."""
    match item:
        case Term("eq", (Term("call", (Term(name), Term("0"))), value)) if (
            name.rstrip("'") == GF_NAME
        ):
            order = name.count("'")
            if order > 1 and not is_exponential:
                value = Term("div", (value, build_number(math.factorial(order))))
            return Term("eq", (build_call("a", build_number(order)), value))
    return item


def _split_products(term: Term, defined_names: set[str]) -> Term:
    """Return `term` with `*` inserted in `tz`, `zG^2`, `xA(x)` and `t(1-z)`."""
    name = get_callee(term) or term.head
    if not term.args and len(name) != 2:
        return term
    args = tuple(_split_products(arg, defined_names) for arg in term.args)
    is_pair = len(name) == 2 and name.isalpha() and name[0] in "xzqty" and name not in defined_names
    match term:
        case Term("pow", (Term(_, ()), _)) if args[0].head == "mul":
            return Term("mul", (args[0].args[0], Term("pow", (args[0].args[1], args[1]))))
        case Term(_, ()) if is_pair:
            return Term("mul", (Term(name[0]), Term(name[1])))
        case Term("call") if is_pair:
            return Term(
                "mul",
                (Term(name[0]), _split_products(build_call(name[1], *args[1:]), defined_names)),
            )
        case Term("call", (_, Term("add" | "sub"))) if name in "tq" and name not in defined_names:
            return Term("mul", args)
        case Term("call", (_, Term("add" | "sub") as argument)) if Term(name) in argument.args:
            return Term("mul", args)  # as in `g(g-1)`
        case Term("call", (callee, *_)):
            return Term("call", (callee, *args[1:]))
    return Term(term.head, args)


def _solve_by_reversion(item: Item) -> Item:
    """Return `g*(1-g)^5 = x` as a definition of g. Any other `item` is returned unchanged."""
    match item:
        case Term("eq", sides) if X in sides:
            function = sides[sides[0] == X]
            names = find_free_variables(function)
            if len(names) == 1 and names != {"x"} and not _get_name(function):
                inverse = build_call("Series_Reversion", function.substitute({min(names): X}))
                return Term("eq", (Term(min(names)), inverse))
    return item


def _scale_ellipsis(side: Term) -> Term:
    """Return `u + 5*x^3 + ...` as `u + 5*x^3 + x^3*...`, because `...` alone is O(x)."""
    match side:
        case Term("add" | "sub", (Term("add" | "sub", (_, last)) as known, rest)) if (
            rest == ELLIPSIS
        ):
            return Term("add", (known, Term("mul", (last, ELLIPSIS))))
    return side


def parse_series(
    items: list[Item], resolver: NameResolver, is_exponential: bool, heading: Term | None = None
) -> list[Formula]:
    """Return the possible meanings of the generating function in `items`, the likeliest first.

    `heading` is its declared name, such as `A(x)` in `G.f. A(x) satisfies`.
    """
    if not items or not isinstance(items[0], Term):
        raise FormulaError("nothing follows its opening words")
    defined_names = _list_defined_names(items[1:])
    first = _split_products(items[0], defined_names)
    definitions: list[Item] = [
        _solve_by_reversion(_split_products(item, defined_names))
        if isinstance(item, Term)
        else item
        for item in items[1:]
    ]
    sides = _list_sides(first)
    function_name = (heading and _get_name(heading)) or _find_function_name(sides, definitions)
    items = [first, *definitions]
    if function_name != GF_NAME and GF_NAME in defined_names:
        helper = {GF_NAME: Term(f"{GF_NAME}_1")}  # a helper must not take the reserved name
        items = [item.substitute(helper) if isinstance(item, Term) else item for item in items]
        return parse_series(items, resolver, is_exponential, heading)
    variables = _find_variables([*sides, *filter(None, [heading])], definitions, function_name)
    if len(variables) < 2:
        variable = variables[0] if variables else "x"
        renaming = {variable: X} | ({"x": Term(variable)} if variable != "x" else {})
        renamed = [
            _convert_initial_condition(_rename(item, function_name, renaming), is_exponential)
            if isinstance(item, Term)
            else item
            for item in items
        ]
        return [_build_univariate(renamed, resolver, is_exponential)]
    if len(variables) > 2:
        raise FormulaError("a generating function has at most two variables")
    row, column = sorted(variables, key=_ROW_VARIABLES.index)
    orders = (row, column), (column, row)
    others = [side for side in sides if function_name is None or _get_name(side) != function_name]
    if function_name and any(Term(function_name) in side.iter_subterms() for side in others):
        if len(sides) == 1:
            raise FormulaError("the equation for the generating function has no `=`")
        return [
            _build_bivariate([*fixed_point, *definitions], resolver, is_exponential, order)
            for order in orders
            for fixed_point in _list_fixed_points(sides, function_name, order)
        ]
    sides = others
    sides = [side for side in sides if ELLIPSIS not in side.iter_subterms()]
    if len(sides) != 1:
        raise FormulaError("a bivariate generating function must be one explicit expression")
    items = [sides[0], *definitions]
    return [_build_bivariate(items, resolver, is_exponential, order) for order in orders]


def _list_fixed_points(sides: list[Term], name: str, order: tuple[str, str]) -> list[list[Item]]:
    """Return the equation `sides` for `name` as definitions `G = G + u - v` and `G = G + v - u`.

    If the coefficient of G is 1 or -1 at the origin, one of them converges to the solution.
    """
    function = build_call(name, *map(Term, order))

    def insert_function(term: Term) -> Term:
        if _get_name(term) == name:
            return function
        return (
            term
            if get_callee(term) == name
            else Term(term.head, tuple(map(insert_function, term.args)))
        )

    left, right = map(insert_function, sides[:2])
    differences = (Term("sub", (right, left)), Term("sub", (left, right)))
    values = [right] if left == function else [Term("add", (function, d)) for d in differences]
    return [[function, "where", Term("eq", (function, value))] for value in values]


def _find_variables(sides: list[Term], definitions: list[Item], name: str | None) -> list[str]:
    """Return the variables of the series, which the line uses and does not define."""
    used_names = {variable for side in sides for variable in find_free_variables(side)}
    for item in definitions:
        if isinstance(item, Term) and item.head == "eq":
            used_names |= find_free_variables(item.args[1]) - find_free_variables(item.args[0])
    used_names -= _list_defined_names(definitions) | {name}
    return [variable for variable in _VARIABLES if variable in used_names]


def _build_univariate(items: list[Item], resolver: NameResolver, is_exponential: bool) -> Formula:
    assert isinstance(items[0], Term)
    resolver.series_variables = frozenset("x")
    resolver.sequences |= {GF_NAME + "'" * order for order in range(10)}
    further = [item for item in items[1:] if isinstance(item, Term) and _is_further_equation(item)]
    equations = resolve_equations([item for item in items[1:] if item not in further], resolver)
    sides = [
        _scale_ellipsis(resolver.resolve(side, resolver.series_variables))
        for side in _list_sides(items[0])
    ]
    mentions = [mentions_sequence(side, equations) for side in sides]
    if not any(mentions):
        sides.insert(0, _SERIES)
    elif len(sides) == 1:
        raise FormulaError("the equation for the generating function has no `=`")
    first = (
        _SERIES if _SERIES in sides else next(s for s in sides if mentions_sequence(s, equations))
    )
    others = [side for side in sides if side != first] or [first]
    explicit_form, equation_form = _SIDES[is_exponential]
    if first == _SERIES and len(others) == 1 and not mentions_sequence(others[0], equations):
        form, body = explicit_form, others[0]
    elif len(sides) == 2:
        form, body = equation_form, Term("eq", tuple(sides))
    else:
        form, body = equation_form, build_conjunction([Term("eq", (first, s)) for s in others])
    if further:
        body = body if form is equation_form else Term("eq", (_SERIES, body))
        resolved = [resolver.resolve(item, resolver.series_variables) for item in further]
        form, body = equation_form, build_conjunction([body, *resolved])
    body, equations = pass_series_variables(body, equations)
    return Formula(form, equations, body)


def _is_further_equation(statement: Term) -> bool:
    """Return whether `statement` constrains A, and does not define a helper."""
    if not is_relation(statement) or not any(
        n.rstrip("'") == GF_NAME for n in find_callees(statement)
    ):
        return False
    name = _get_name(_list_sides(statement)[0])
    return name is None or name.rstrip("'") == GF_NAME


def mentions_sequence(term: Term, equations: tuple[Equation, ...]) -> bool:
    """Return whether `term` depends on A or a(n), directly or through the helpers `equations`."""
    names = find_callees(term)
    if names:
        names = names.union(*(find_callees(equation.right) for equation in equations))
    return any(name.rstrip("'") in (GF_NAME, "a") for name in names)


def _build_bivariate(
    items: list[Item], resolver: NameResolver, is_exponential: bool, variables: tuple[str, str]
) -> Formula:
    renaming = dict(zip(variables, (X, Y), strict=True))
    # A bound variable that is already called x or y takes a name that has become free.
    free_names = (Term(name) for name in variables if name not in "xy")
    renaming |= dict(zip((name for name in "xy" if name not in variables), free_names, strict=True))
    body, *definitions = (_rename(i, None, renaming) if isinstance(i, Term) else i for i in items)
    assert isinstance(body, Term)
    resolver = replace(resolver, constants={}, series_variables=frozenset("xy"))
    equations = resolve_equations(definitions, resolver)
    body = resolver.resolve(body, resolver.series_variables)
    body, equations = pass_series_variables(body, equations)
    return Formula(Form.BIVARIATE_EGF if is_exponential else Form.BIVARIATE_GF, equations, body)


def parse_logarithmic_series(items: list[Item], resolver: NameResolver) -> list[Formula]:
    """Return the meanings of an l.g.f., which is the sum of `a(n)*x^n/n` or of `-a(n)*(-x)^n/n`."""
    if not items or not isinstance(statement := items[0], Term):
        raise FormulaError("nothing follows its opening words")
    sides = _list_sides(statement)
    if "a" in find_callees(statement):
        sides = [side for side in sides if not _get_name(side)]
        candidates = [sides]
    else:
        sides = [side for side in sides if not _get_name(side) and ELLIPSIS not in side.args]
        resolver.guesses.append("the signs of the l.g.f. as regular")
        candidates = [
            [_build_logarithmic_sum(X), *sides],
            [Term("neg", (_build_logarithmic_sum(Term("neg", (X,))),)), *sides],
        ]
    if len(candidates[0]) < 2:
        raise FormulaError("the l.g.f. is not given by an expression")
    chains = (build_conjunction([Term("eq", pair) for pair in pairwise(c)]) for c in candidates)
    return [parse_series([chain, *items[1:]], resolver, False)[0] for chain in chains]


def _build_logarithmic_sum(variable: Term) -> Term:
    numerator = Term("mul", (build_call("a", N), Term("pow", (variable, N))))
    return Term("sum", (N, Term("range", (build_number(1), INFINITY)), Term("div", (numerator, N))))
