"""Explicit formulas, for programs, from an equation for A(x) or a generating function A(x,y)."""

from dataclasses import replace

from conjecture.errors import InputError
from conjecture.sequences.formulas.definitions import Definitions, compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import (
    EQUATION_FORMS,
    GF_NAME,
    Equation,
    Form,
    Formula,
    build_call,
    build_number,
    get_callee,
)
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.syntax import flatten_conjunction
from conjecture.sequences.formulas.values import EvaluationError
from conjecture.terms import Term

_MIN_INITIAL_COUNT = 8  # after which the equation is linear in the next term


def _fill_template(text: str, **parts: Term) -> Term:
    """Parse `text`, an expression in n, k and x, and substitute `parts` for its other letters."""
    formula = parse_formula(f"a(n) = 0, b({','.join([*'nkx', *parts])}) = {text}")
    return formula.equations[1].right.substitute(parts)


def _truncate_series(term: Term, offset: int, is_exponential: bool) -> Term:
    """Return `term` with each A(u) or derivative cut after a(n-1), and k in the role of a(n)."""
    args = tuple(_truncate_series(arg, offset, is_exponential) for arg in term.args)
    if (name := get_callee(term) or "").rstrip("'") != GF_NAME:
        return Term(term.head, args)
    order = name.count("'")
    weight = "1/({0}-{1})!" if is_exponential else "FallingFactorial({0},{1})"
    earlier, last = (f"{weight.format(i, order)}*u^({i}-{order})" for i in "mn")
    return _fill_template(
        f"k*{last} + Sum_{{m={max(offset, order)}..n-1}} a(m)*{earlier}", u=args[1]
    )


def _solve_series_equation(formula: Formula, body: Term, offset: int) -> Formula:
    """Return the recurrence that makes one coefficient r(n,k) of the residual zero at k = a(n)."""
    equation = flatten_conjunction(body)[0]
    terms = list(
        compute_terms(formula, offset, len(formula.equations) + _MIN_INITIAL_COUNT, Budget())
    )
    compiled = Definitions(formula, {}, (offset,), Budget()).compile_series_equation(equation)
    shift = (compiled.find_determined_order(terms) or 0) - offset - len(terms)
    residual = _truncate_series(
        Term("sub", equation.args), offset, formula.form is Form.EGF_EQUATION
    )
    rule, helper = parse_formula("a(n) = r(n,0)/(r(n,0) - r(n,1)), r(n,k) = 0").equations
    coefficient = _fill_template(f"[x^(n + ({shift}))] u", u=residual)
    initial_values = (
        Equation(build_call("a", build_number(index)), build_number(term))
        for index, term in enumerate(terms, offset)
    )
    return Formula(Form.TERMS, (rule, replace(helper, right=coefficient), *initial_values))


def make_explicit(formula: Formula, offset: int) -> Formula:
    """Return `formula` with equations for its terms, if it is a series equation or A(x,y).

    Raises InputError if the equation does not determine the terms.
    """
    if formula.body is not None and formula.form is Form.BIVARIATE_GF:
        # No row up to n has over n + 1 terms, so this substitution keeps their cells apart.
        series = formula.body.substitute({"x": _fill_template("x^(n+2)"), "y": Term("x")})
        rule = Equation(
            build_call("T", Term("n"), Term("k")), _fill_template("[x^(n*(n+2)+k)] u", u=series)
        )
        return Formula(Form.TRIANGLE, (rule, *formula.equations), start=formula.start)
    if formula.body is None or formula.form not in EQUATION_FORMS:
        return formula
    try:
        return _solve_series_equation(formula, formula.body, offset)
    except EvaluationError as error:
        raise InputError(f"the equation cannot be exported as a program: {error}.") from None
