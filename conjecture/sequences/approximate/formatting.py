"""Convert floating-point bodies to formulas, with closed forms for constants where justified."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.formula import (
    Equation,
    Form,
    Formula,
    N,
    build_call,
    build_number,
)
from conjecture.sequences.programs.program import expand_body
from conjecture.sequences.solvers.closed_forms import identify_constant as identify_positive
from conjecture.terms import Term


def round_to_error(value: float, error: float) -> float:
    """Round `value` to one decimal place after the leading digit of `error`."""
    return round(value, 1 - math.floor(math.log10(error))) if 0 < error < math.inf else value


def find_shortest_decimal(value: float, error: float) -> float:
    """Return the decimal with the fewest digits that is within `error` of `value`."""
    roundings = (float(f"{value:.{digit_count}g}") for digit_count in range(1, 17))
    return next((rounded for rounded in roundings if abs(rounded - value) <= error), value)


def build_decimal_term(value: float) -> Term:
    """Return `value` as a decimal literal, times a power of ten if it is very large or small."""
    if value < 0:
        return Term("neg", (build_decimal_term(-value),))
    if value == 0 or 1e-6 <= value < 1e15:
        return Term(np.format_float_positional(abs(value), trim="-"))
    mantissa, _, exponent = np.format_float_scientific(value, trim="-").partition("e")
    return Term("mul", (Term(mantissa), Term("pow", (Term("10"), build_number(int(exponent))))))


def identify_constant(value: float, error: float) -> Term | None:
    """Return a closed form within `error` of `value`, such as Pi^2/6 for 1.64493.

    Return None unless `value` has too many digits for the match to be a coincidence.
    """
    if not error < abs(value) < math.inf:
        return None
    closed_form = identify_positive(abs(value), error)
    return Term("neg", (closed_form,)) if closed_form and value < 0 else closed_form


def evaluate_constant(closed_form: Term) -> float:
    value = Evaluator(reject_reference, Budget()).compile(closed_form)({})
    return float(reals.to_ball(value).real)


def simplify_body(body: Term) -> Term:
    """Rewrite sin(atan(x)) and cos(atan(x)) with square roots, and cancel double inverses."""

    def build_hypotenuse(x: Term) -> Term:
        return Term("sqrt", (Term("add", (Term("square", (x,)), Term("1"))),))

    match body := Term(body.head, tuple(map(simplify_body, body.args))):
        case Term("sin", (Term("atan", (x,)),)):
            return Term("div", (x, build_hypotenuse(x)))
        case Term("cos", (Term("atan", (x,)),)):
            return Term("inv", (build_hypotenuse(x),))
        case Term("inv", (Term("inv", (x,)),)):
            return x
        case Term("div", (x, Term("div", (numerator, denominator)))) if x == numerator:
            return denominator
    return body


def convert_to_expression(body: Term, closed_forms: Mapping[str, Term]) -> Term:
    """Return `body` with each float replaced by its entry in `closed_forms`, or by a decimal."""
    args = tuple(convert_to_expression(arg, closed_forms) for arg in body.args)
    if body.head[-1].isdigit() and not body.head[0].isalpha():
        return closed_forms.get(body.head) or build_decimal_term(float(body.head))
    match body.head, args:
        case "inv", _:
            return Term("div", (build_number(1), *args))
        case "mul", (Term("1"), factor):
            return factor
        case "mul", (Term("neg", (magnitude,)), factor):
            product = factor if magnitude.head == "1" else Term("mul", (magnitude, factor))
            return Term("neg", (product,))
        case "add" | "sub", (left, Term("neg", (right,))):
            return Term("sub" if body.head == "add" else "add", (left, right))
    return Term(body.head, args)


def build_formula(
    body: Term, closed_forms: Mapping[str, Term], offset: int, initial: Sequence[float]
) -> Formula:
    """Return the formula a(n) = `body`, with the `initial` values from n = `offset`."""
    guard = Term("gt", (N, build_number(offset + len(initial) - 1))) if initial else None
    expression = expand_body(convert_to_expression(body, closed_forms), Form.TERMS)
    initial_conditions = (
        Equation(build_call("a", build_number(n)), build_decimal_term(value))
        for n, value in enumerate(initial, offset)
    )
    rule = Equation(build_call("a", N), expression, guard)
    return Formula(Form.TERMS, (rule, *initial_conditions))
