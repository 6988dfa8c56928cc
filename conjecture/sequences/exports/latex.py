"""Export to LaTeX, for math mode with amsmath."""

from conjecture.sequences.formulas.formula import BINDERS, Equation, Form, Formula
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

_TEMPLATES = {name: rf"\{name}\left({{}}\right)" for name in ("sigma", "tau", "mu", "psi", "zeta")}
_TEMPLATES |= {
    "floor": r"\left\lfloor {} \right\rfloor",
    "ceiling": r"\left\lceil {} \right\rceil",
    "abs": r"\left| {} \right|",
    "sqrt": r"\sqrt{{{}}}",
    "binomial": r"\binom{{{}}}{{{}}}",
    "fibonacci": "F_{{{}}}",
    "lucas": "L_{{{}}}",
    "phi": r"\varphi\left({}\right)",
    "sigma_k": r"\sigma_{{{1}}}\left({0}\right)",
    "log_b": r"\log_{{{1}}}\left({0}\right)",
    "Pi": r"\pi",
    "E": "e",
    "I": "i",
    "EulerGamma": r"\gamma",
    "CatalanG": "G",
    "GoldenRatio": r"\phi",
    "infinity": r"\infty",
    "...": r"\cdots",
    "derivative": r"\operatorname{{diff}}\left({}, {}\right)",
    "asymptotic": r"{} \sim {}",
    "limit": r"{} \to {}",
}
_SYMBOLS = {"ne": r"\ne", "le": r"\le", "ge": r"\ge", "mod": r"\bmod"}
_SYMBOLS |= {"both": r"\text{ and }", "either": r"\text{ or }"}
_LOOP_SYMBOLS = {"sum": r"\sum", "product": r"\prod", "least": r"\min", "integral": r"\int"}


def format_expression(term: Term, min_precedence: int = MODULO) -> str:
    """Return `term` as LaTeX, in brackets if its precedence is below `min_precedence`."""
    text, precedence = _format_with_precedence(term)
    if precedence >= min_precedence:
        return text
    return rf"\left[{text}\right]" if precedence == RELATION else rf"\left({text}\right)"


def _format_application(name: str, args: tuple[Term, ...]) -> str:
    return rf"{name}\left({', '.join(map(format_expression, args))}\right)"


def _format_with_precedence(term: Term) -> tuple[str, int]:
    match term:
        case Term(head, args) if head in _TEMPLATES:
            return _TEMPLATES[head].format(*map(format_expression, args)), ATOM
        case Term("list", items):
            return rf"\left[{', '.join(map(format_expression, items))}\right]", ATOM
        case Term("substitution"):
            return format_substitution(term, r" \mapsto "), ATOM
        case Term("rootof", (coefficients, index)):
            args = build_polynomial_term(coefficients), index
            return _format_application(r"\operatorname{RootOf}", args), ATOM
        case Term(name, ()):
            return name, ATOM
        case Term("call", (name, *args)):
            return f"{name.head}({', '.join(map(format_expression, args))})", ATOM
        case Term("neg", (value,)):
            return "-" + format_expression(value, PRODUCT), SIGN
        case Term("div", (Term("neg", (numerator,)), denominator)):
            return "-" + format_expression(Term("div", (numerator, denominator))), SIGN
        case Term("div", (numerator, denominator)):
            return (
                rf"\frac{{{format_expression(numerator)}}}{{{format_expression(denominator)}}}",
                POWER,
            )
        case Term("pow", (base, exponent)):
            return (
                f"{{{format_expression(base, POSTFIX)}}}^{{{format_expression(exponent)}}}",
                POWER,
            )
        case Term("mul", (left, right)):
            second = format_expression(right, POWER)
            is_numeral = second.lstrip("{")[0].isdigit() or second.startswith(r"\frac")
            separator = r" \cdot " if is_numeral else r"\,"
            return format_expression(left, PRODUCT) + separator + second, PRODUCT
        case Term("coefficient", (variable, power, body)):
            prefix = rf"\left[{variable.head}^{{{format_expression(power)}}}\right]"
            return f"{prefix} {format_expression(body, PRODUCT)}", MODULO
        case Term(head, (variable, scope, body)) if head in BINDERS:
            inner = (
                _format_with_precedence(body)[0]
                if body.head in BINDERS
                else format_expression(body, PRODUCT)
            )
            return f"{_LOOP_SYMBOLS[head]}{_format_scope(variable.head, scope)} {inner}", MODULO
    operator = OPERATORS[term.head]
    if not operator.symbol:
        name = operator.spellings.split()[0].replace("_", r"\_")
        return _format_application(rf"\operatorname{{{name}}}", term.args), ATOM
    if operator.precedence == POSTFIX:
        return format_expression(term.args[0], ATOM) + operator.symbol, POSTFIX
    levels = {MODULO: (PRODUCT, POWER), RELATION: (MODULO, MODULO), SUM: (SUM, PRODUCT)}
    first, second = map(
        format_expression,
        term.args,
        levels.get(operator.precedence, (RELATION, RELATION)),
        strict=True,
    )
    if second.startswith("-") and operator.precedence == SUM:
        second = rf"\left({second}\right)"
    return f"{first} {_SYMBOLS.get(term.head, operator.symbol)} {second}", operator.precedence


def _format_scope(variable: str, scope: Term, conditions: str = "") -> str:
    match scope:
        case Term("where", (domain, condition)):
            return _format_scope(
                variable, domain, rf",\ {_format_condition(condition)}{conditions}"
            )
        case Term("range", (low, Term("infinity"))):
            return rf"_{{{variable} \ge {format_expression(low)}{conditions}}}"
        case Term("range", (low, high)):
            subscript = f"{variable} = {format_expression(low)}{conditions}"
            return f"_{{{subscript}}}^{{{format_expression(high)}}}"
        case Term("divisors" | "primedivisors" as kind, (multiple,)):
            prime_condition = rf",\ {variable} \text{{ prime}}" * (kind == "primedivisors")
            divisibility = rf"{variable} \mid {format_expression(multiple)}"
            return f"_{{{divisibility}{prime_condition}{conditions}}}"
    domain_text = _format_application(rf"\operatorname{{{scope.head}}}", scope.args)
    return rf"_{{{variable} \in {domain_text}{conditions}}}"


def _format_condition(term: Term) -> str:
    if term.head == "isprime":
        return rf"{format_expression(term.args[0])} \text{{ is prime}}"
    return format_expression(term, LOGIC)


def _format_equation(equation: Equation) -> str:
    guard = rf"\ \text{{ for }} {_format_condition(equation.guard)}" if equation.guard else ""
    return f"{format_expression(equation.left)} = {format_expression(equation.right)}{guard}"


def format_clauses(formula: Formula) -> list[str]:
    """Return the clauses of `formula` as LaTeX. A line may break between them."""
    parts = list(map(_format_equation, formula.equations))
    form = formula.form
    body = formula.body
    if form is Form.TRIANGLE and formula.start is not None:
        return [*parts, rf"{formula.start} \le k \le n"]
    if form is Form.EULER:
        return [rf"\text{{Euler transform of }} {parts[0]}", *parts[1:]]
    if body and form in (Form.GF, Form.EGF):
        power = r"\frac{x^n}{n!}" if form is Form.EGF else "x^n"
        return [rf"\sum_n a(n)\,{power} = {format_expression(body)}", *parts]
    if body and form not in (Form.NUMBERS, Form.PRIMES):
        prefix = rf"\text{{{form.value.removesuffix('e')}}}"
        guard = (
            rf"\ \text{{ for }} {_format_condition(formula.condition)}" if formula.condition else ""
        )
        return [f"{prefix} {_format_condition(body)}{guard}", *parts]
    if body:
        start = "" if formula.start is None else rf" \ge {formula.start}"
        prefix = rf"\text{{{form.name.title()} }} n{start} \text{{ such that }}"
        return [f"{prefix} {_format_condition(body)}", *parts]
    return parts
