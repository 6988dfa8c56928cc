"""Parsing of claims that are not plain definitions of the terms.

These are properties (`a(p) == 1 (mod p) for primes p`), asymptotics (`a(n) ~ 2^n`), multiplicative
definitions, and closed forms of a constant whose digits are the terms.
"""

from conjecture.sequences.formulas.clauses import is_relation, is_target_term, mentions_target
from conjecture.sequences.formulas.formula import (
    ELLIPSIS,
    INFINITY,
    Equation,
    Form,
    Formula,
    FormulaError,
    N,
    add_constant,
    build_call,
    build_conjunction,
    build_number,
    find_callees,
    find_free_variables,
    flatten_conjunction,
    get_callee,
    get_integer_value,
)
from conjecture.sequences.formulas.names import NameResolver, is_known_constant, is_known_function
from conjecture.sequences.formulas.number_theory import factorize
from conjecture.sequences.formulas.resolution import Item, resolve_equations
from conjecture.terms import Term

_P = Term("p")
_ONE = build_number(1)
_LOCAL_FACTOR = "f"  # `f(p,e)` is `a(p^e)`
_MAX_VARIABLES = 4
_DEFINING_WORDS = ("where", "with", "let")


def _is_definition(statement: Term, follows_keyword: bool) -> bool:
    """Return whether `statement` defines a helper or, if it `follows_keyword`, a constant."""
    first = flatten_conjunction(statement)[0]
    if first.head != "eq" or is_target_term(left := first.args[0]):
        return False
    if name := get_callee(left):
        return len(name) < 3 and not is_known_function(name)
    return follows_keyword and not left.args and left.head.isalpha()


def parse_property(items: list[Item], resolver: NameResolver) -> Formula:
    """Parse `items` as one relation that holds for all values of its variables."""
    claims: list[Term] = []
    conditions: list[Term] = []
    definitions: list[Item] = []
    target = claims  # the list that the last statement went to
    words: list[str] = []
    is_defining = is_supposing = False
    for item in items:
        if isinstance(item, str):
            words.append(item)
            is_defining |= item in _DEFINING_WORDS
            is_supposing = item in ("if", "when") or (is_supposing and item in ("and", "or"))
            continue
        if not is_relation(item) or {"else", "otherwise"} & set(words):
            raise FormulaError("part of it is neither a relation nor a range")
        if _is_definition(item, is_defining):
            definitions += [",", item]
        elif "iff" in words or "or" in words:
            if not target:
                raise FormulaError("`iff` and `or` must stand between two statements")
            if "or" in words and target[-1].head == "iff":
                left, right = target[-1].args
                target[-1] = Term("iff", (left, Term("either", (right, item))))
            else:
                target[-1] = Term("iff" if "iff" in words else "either", (target[-1], item))
        elif words == ["and"] and target and target[-1].head == "iff":
            left, right = target[-1].args
            target[-1] = Term("iff", (left, Term("both", (right, item))))
        else:
            is_claim = "then" in words or (mentions_target(item) and not is_supposing)
            target = claims if is_claim else conditions
            target.append(item)
        words = []
    equivalences = [condition for condition in conditions if condition.head == "iff"]
    claims += equivalences
    conditions = [condition for condition in conditions if condition.head != "iff"]
    if not any(map(mentions_target, claims + conditions)) or not claims:
        raise FormulaError("it says nothing about a(n). Write it as `a(n) = ...`")
    if len(claims) > 1 and conditions:
        raise FormulaError("it is not clear which relation a range belongs to")
    equations = resolve_equations(definitions, resolver)
    if len(claims) == 1 and claims[0].head == "iff":
        claims[0], conditions = _bind_existentials(claims[0], conditions, resolver)
    claims = [Term("eq", claim.args) if claim.head == "iff" else claim for claim in claims]
    return _build_property(build_conjunction(claims), conditions, equations, resolver)


def _bind_existentials(
    equivalence: Term, conditions: list[Term], resolver: NameResolver
) -> tuple[Term, list[Term]]:
    """Read k in `a(n) = 0 iff n = 2^k, k >= 1` as `for some k`; return the other conditions too."""
    left, right = equivalence.args
    names = set(
        filter(resolver.is_variable, find_free_variables(right) - find_free_variables(left))
    )
    names -= {"n"}
    if not names:
        return equivalence, conditions
    inner = [condition for condition in conditions if names & find_free_variables(condition)]
    count = build_conjunction([*inner, right])
    for name in sorted(names):
        resolver.guesses.append(f"`{name}` as some integer from 0 to n + 1")
        count = Term(
            "sum", (Term(name), Term("range", (build_number(0), add_constant(N, 1))), count)
        )
    exists = Term("gt", (count, build_number(0)))
    return Term("iff", (left, exists)), [c for c in conditions if c not in inner]


def _build_property(
    claim: Term, conditions: list[Term], equations: tuple[Equation, ...], resolver: NameResolver
) -> Formula:
    index_names = set().union(
        *(find_free_variables(term) for term in claim.iter_subterms() if is_target_term(term))
    )
    restricted_names = set().union(*map(find_free_variables, conditions))
    names = index_names | (restricted_names - {"e"}) | (find_free_variables(claim) & {"n"})
    names = {name for name in names if len(name) == 1} - set(resolver.constants)
    if len(names) > _MAX_VARIABLES:
        raise FormulaError(f"it has over {_MAX_VARIABLES} variables")
    for name in sorted(names - restricted_names - {"n"}):
        resolver.guesses.append(f"it for every positive integer, since `{name}` is free")
    equations_names = (find_free_variables(c) for c in conditions if c.head == "eq")
    for name in sorted(names - find_free_variables(claim).union(*equations_names)):
        resolver.guesses.append(f"`{name}` as independent of the other variables")
    body = resolver.resolve(claim, frozenset(names))
    resolved = [resolver.resolve(condition, frozenset(names)) for condition in conditions]
    condition = build_conjunction(resolved) if resolved else None
    return Formula(Form.PROPERTY, equations, body, condition=condition)


def convert_to_limit(statement: Term) -> Term:
    """Return a claim about all the terms, such as `Sum_{n>=1} 1/a(n) = 2`, as a limit.

    `a(n) = u + O(v)` becomes `a(n) ~ u`. Any other `statement` is returned unchanged.
    """
    match flatten_conjunction(statement)[0]:
        case Term("eq", (left, Term("add", (right, Term("call", (Term("O" | "o"), _)))))):
            return Term("asymptotic", (left, right))
        case Term("eq", sides) as equation if all(
            is_known_constant(name) for name in find_free_variables(equation)
        ):
            for loop, value in (sides, sides[::-1]):
                match loop:
                    case Term("sum" | "product", (index, Term("range", (low, high)), body)) if (
                        high == INFINITY and mentions_target(body) and not mentions_target(value)
                    ):
                        k = Term("k") if index == N else index
                        scope = Term("range", (low, N))
                        partial = Term(loop.head, (k, scope, body.substitute({index.head: k})))
                        return Term("limit", (partial, value))
    return statement


def parse_asymptotic(items: list[Item], resolver: NameResolver) -> Formula:
    """Parse `items`, whose first statement is `u ~ v` or a limit."""
    statement, *definitions = items
    assert isinstance(statement, Term)
    if not mentions_target(statement) or "T" in find_callees(statement):
        raise FormulaError("it says nothing about a(n). Write it as `a(n) ~ ...`")
    equations = resolve_equations(definitions, resolver)
    sides = tuple(resolver.resolve(side, frozenset("n")) for side in statement.args)
    return Formula(Form.ASYMPTOTIC, equations, Term(statement.head, sides))


def parse_constant(items: list[Item], resolver: NameResolver) -> Formula:
    """Parse `items` as expressions for the constant whose decimal digits are the terms."""
    if not items or not isinstance(statement := items[0], Term):
        raise FormulaError("nothing follows its opening words")
    sides = [statement]
    if is_relation(statement):
        parts = flatten_conjunction(statement)
        if any(part.head != "eq" for part in parts):
            raise FormulaError("a constant must be given by an equation")
        sides = [parts[0].args[0], *(part.args[1] for part in parts)]
    equations = resolve_equations(items[1:], resolver)
    exact_sides = [
        resolver.resolve(side, frozenset())
        for side in sides
        if side.head != "approximate" and ELLIPSIS not in side.iter_subterms()
    ]
    if not exact_sides or any(map(mentions_target, exact_sides)):
        raise FormulaError("it gives no expression for the constant")
    return Formula(Form.CONSTANT, equations, build_conjunction(exact_sides))


def _convert_prime_power(term: Term, is_complete: bool) -> Term:
    """Return `a(p^e)` as `f(p,e)`, or `a(p)` as `f(p)` if the function `is_complete`."""
    index = term.args[1]
    while index.head == "group":
        index = index.args[0]
    base, exponent = index.args if index.head == "pow" else (index, _ONE)
    exponent = exponent.args[0] if exponent.head == "group" else exponent
    if (number := get_integer_value(index)) is not None and 0 < number < 10**9:
        if len(factors := list(factorize(number))) != 1:
            return term
        base, exponent = map(build_number, factors[0])
    if base.args or (is_complete and exponent != _ONE):
        raise FormulaError("the rule must be given at prime powers, as in `a(p^e) = ...`")
    return build_call(_LOCAL_FACTOR, base, *[exponent] * (not is_complete))


def _convert_left_sides(statement: Term, is_complete: bool) -> Term:
    match statement:
        case Term("both", (left, right)):
            return Term("both", (_convert_left_sides(left, is_complete), right))
        case Term("eq", (left, right)) if get_callee(left) == "a" and len(left.args) == 2:
            return Term("eq", (_convert_prime_power(left, is_complete), right))
    return statement


def parse_multiplicative(
    items: list[Item], resolver: NameResolver, is_additive: bool, is_complete: bool
) -> Formula:
    """Parse `items`, the values at prime powers, as a product or sum over the primes of n."""
    statements = [item for item in items if isinstance(item, Term)]
    if any(_LOCAL_FACTOR in find_callees(statement) for statement in statements):
        raise FormulaError(f"`{_LOCAL_FACTOR}` is reserved in such a rule. Rename it")
    is_complete &= not any(
        get_callee(term) == "a" and term.args[1].head == "pow"
        for statement in statements
        for term in statement.iter_subterms()
    )
    converted = [_convert_left_sides(i, is_complete) if isinstance(i, Term) else i for i in items]
    equations = resolve_equations(converted, resolver)
    if _LOCAL_FACTOR not in resolver.sequences:
        raise FormulaError("the rule must be given at prime powers, as in `a(p^e) = ...`")
    exponent = Term("valuation", (N, _P))
    factor = build_call(_LOCAL_FACTOR, _P, exponent)
    if is_complete:
        factor = Term("mul" if is_additive else "pow", (build_call(_LOCAL_FACTOR, _P), exponent))
    fold = "sum" if is_additive else "product"
    right = Term(fold, (_P, Term("primedivisors", (N,)), factor))
    rule = Equation(build_call("a", N), right, Term("ge", (N, _ONE)))
    return Formula(Form.TERMS, (rule, *equations))
