"""Printing of formulas in OEIS notation. Parsing the output gives the same formula."""

from conjecture.sequences.formulas.formula import (
    BINDERS,
    Equation,
    Form,
    Formula,
    flatten_conjunction,
    get_integer_value,
)
from conjecture.sequences.formulas.operators import (
    ATOM,
    LOGIC,
    MODULO,
    OPERATORS,
    POSTFIX,
    POWER,
    PRODUCT,
    RELATION,
    SIGN,
    SUM,
)
from conjecture.sequences.formulas.polynomial_roots import build_polynomial_term
from conjecture.sequences.formulas.words import format_substitution
from conjecture.terms import Term


def format_expression(term: Term, min_precedence: int = MODULO, is_compact: bool = False) -> str:
    """Return `term` as text, in brackets if its precedence is below `min_precedence`.

    If `is_compact`, there are no spaces around `+` and `-`.
    """
    text, precedence = _format_with_precedence(term, is_compact or min_precedence > PRODUCT)
    if precedence >= min_precedence:
        return text
    return f"[{text}]" if precedence == RELATION else f"({text})"


def _format_arguments(args: tuple[Term, ...]) -> str:
    return ",".join(format_expression(arg, is_compact=True) for arg in args)


def _format_with_precedence(term: Term, is_compact: bool) -> tuple[str, int]:
    """Return the text of `term` without outer brackets, and the precedence of that text."""
    match term:
        case Term(name, ()) if name != "list":
            return name, ATOM
        case Term("list", items):
            return f"[{_format_arguments(items)}]", ATOM
        case Term("substitution"):
            return format_substitution(term), ATOM
        case Term("rootof", (coefficients, index)):
            return (
                f"RootOf({_format_arguments((build_polynomial_term(coefficients), index))})",
                ATOM,
            )
        case Term("call", (name, *args)):
            return f"{name.head}({_format_arguments(tuple(args))})", ATOM
        case Term("derivative", args):
            return f"diff({_format_arguments(args)})", ATOM
        case Term("asymptotic" | "limit" as head, args):
            separator = " ~ " if head == "asymptotic" else " -> "
            return separator.join(map(format_expression, args)), LOGIC
        case Term("integral", (variable, Term("range", (low, high)), body)):
            ends = "..".join(format_expression(end, SUM, is_compact=True) for end in (low, high))
            integrand = format_expression(body, SUM)
            return f"Integral_{{{variable.head}={ends}}} {integrand} d{variable.head}", MODULO
        case Term("neg", (value,)):
            return "-" + format_expression(value, POWER), SIGN
        case Term("sigma_k" | "log_b" as head, (value, index)):
            subscript = format_expression(index, is_compact=True)
            if "{" not in subscript:  # subscripts do not nest
                subscript = subscript if subscript.isdigit() else f"{{{subscript}}}"
                return f"{head[:-1]}{subscript}({_format_arguments((value,))})", ATOM
        case Term(head, (variable, scope, body)) if head in BINDERS:
            if head == "coefficient":
                prefix = f"[{variable.head}^{format_expression(scope, ATOM)}]"
            else:
                name = "Min" if head == "least" else head.title()
                prefix = f"{name}_{{{_format_scope(variable.head, scope)}}}"
            inner = (
                _format_with_precedence(body, is_compact)[0]
                if body.head in BINDERS
                else format_expression(body, PRODUCT)
            )
            return f"{prefix} {inner}", MODULO
        case Term("mod", (value, modulus)) if get_integer_value(value) is not None:
            if modulus.head.isdigit():  # unbracketed, `x = 1 mod 4` would be a congruence
                return f"({format_expression(value)} mod {modulus.head})", ATOM
    operator = OPERATORS[term.head]
    if not operator.symbol:
        return f"{operator.spellings.split()[0]}({_format_arguments(term.args)})", ATOM
    if operator.precedence == POSTFIX:
        return format_expression(term.args[0], ATOM) + operator.symbol, POSTFIX
    # A reader should not need to know the precedence of `mod` or the associativity of `^`.
    min_precedences = {
        POWER: (POSTFIX, ATOM),
        MODULO: (SIGN, SIGN),
        RELATION: (MODULO, MODULO),
    }.get(operator.precedence, (operator.precedence, operator.precedence + 1))
    if term.head == "mod" and term.args[0].head in ("mul", "div"):
        min_precedences = PRODUCT, SIGN
    if "either" in (heads := (term.head, term.args[0].head)) and heads[0] != heads[1]:
        min_precedences = max(min_precedences[0], RELATION), min_precedences[1]
    left, right = (
        format_expression(arg, level, is_compact)
        for arg, level in zip(term.args, min_precedences, strict=True)
    )
    if right.startswith("-") and operator.precedence >= SUM:
        right = f"({right})"
    has_spaces = operator.precedence < SUM or (operator.precedence == SUM and not is_compact)
    separator = f" {operator.symbol} " if has_spaces else operator.symbol
    return left + separator + right, operator.precedence


def _format_scope(variable: str, scope: Term) -> str:
    match scope:
        case Term("range", (low, Term("infinity"))):
            return f"{variable}>={format_expression(low, SUM, is_compact=True)}"
        case Term("range", (low, high)):
            endpoints = (format_expression(end, SUM, is_compact=True) for end in (low, high))
            return f"{variable}={'..'.join(endpoints)}"
        case Term("divisors", args):
            return f"{variable}|{_format_arguments(args)}"
        case Term("primedivisors", args):
            return f"{variable}|{_format_arguments(args)}, {variable} prime"
        case Term("where", (domain, condition)):
            return f"{_format_scope(variable, domain)}, ({_format_condition(condition)})"
    return f"{variable} in {scope.head}({_format_arguments(scope.args)})"


def _format_condition(term: Term) -> str:
    match flatten_conjunction(term):
        case [first, Term("le", (low, Term("k"))), Term("le", (Term("k"), high))]:
            bounds = (format_expression(bound, is_compact=True) for bound in (low, high))
            return f"{_format_condition(first)} and {' <= k <= '.join(bounds)}"
    if term.head == "isprime":
        return f"{format_expression(term.args[0])} is prime"
    return format_expression(term, RELATION if term.head == "either" else LOGIC)


def _format_equation(equation: Equation) -> str:
    text = f"{format_expression(equation.left)} = {format_expression(equation.right)}"
    if equation.guard is None:
        return text
    is_range = not any(t.head in ("call", "eq", "isprime") for t in equation.guard.iter_subterms())
    return f"{text} {'for' if is_range else 'if'} {_format_condition(equation.guard)}"


def format_formula(formula: Formula) -> str:
    """Return `formula` as one line of text."""
    parts = [_format_equation(equation) for equation in formula.equations]
    if formula.form is Form.TRIANGLE and formula.start is not None:
        shape_index = next(
            (i for i, e in enumerate(formula.equations) if not (e.guard or e.initial_index)), 0
        )
        parts[shape_index] += f" for {formula.start} <= k <= n"
    if formula.form is Form.EULER:
        parts[0] = f"Euler transform of {parts[0]}"
    elif formula.body and formula.form not in (Form.NUMBERS, Form.PRIMES):
        statements = flatten_conjunction(formula.body)
        text = " and ".join(format_expression(statement, LOGIC) for statement in statements)
        conditions = flatten_conjunction(formula.condition) if formula.condition else []
        text += f" for {' and '.join(map(_format_condition, conditions))}" if conditions else ""
        parts.insert(0, formula.form.value.removesuffix("e") + text)
    elif formula.body:
        start = "" if formula.start is None else f" >= {formula.start}"
        kind = formula.form.name.title()
        parts.insert(0, f"{kind} n{start} such that {_format_condition(formula.body)}")
    return ", with ".join(filter(None, (parts[0], ", ".join(parts[1:]))))
