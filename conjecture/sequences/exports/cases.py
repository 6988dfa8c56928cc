"""Conversion of any formula to functions defined by cases, the input of code generation."""

import itertools
from dataclasses import dataclass
from functools import reduce

from conjecture.errors import InputError
from conjecture.sequences.exports.implicit import make_explicit
from conjecture.sequences.formulas.definitions import match_linear_index
from conjecture.sequences.formulas.formula import (
    INFINITY,
    Equation,
    Form,
    Formula,
    K,
    N,
    X,
    add_constant,
    build_call,
    build_number,
    get_callee,
    get_integer_value,
)
from conjecture.sequences.formulas.operators import build_operation
from conjecture.sequences.formulas.row_shapes import RowShape, find_row_shape
from conjecture.terms import Term

Case = tuple[Term | None, Term]  # a condition and a value; the first applicable case is used
_ZERO = build_number(0)
_ONE = build_number(1)
_M = Term("m")
_EXPORTED_FORMS = (
    Form.TERMS,
    Form.TRIANGLE,
    Form.NUMBERS,
    Form.PRIMES,
    Form.EULER,
    Form.GF,
    Form.EGF,
)


@dataclass(frozen=True)
class ProgramSpec:
    """The functions that a program defines, and the terms that it prints."""

    functions: dict[Term, list[Case]]  # by their headings, such as a(n) or T(n,k)
    first_index: int  # of the first term or row
    columns: tuple[int, Term] | None  # the first and the last of row n, in a triangle
    term_count: int


def _build_case(equation: Equation, min_index: int) -> tuple[int, Case]:
    """Return the number of index variables of `equation`, and its case.

    `a(2n+1) = e` applies if n is odd, with (n-1)/2 substituted for n. For `min_index`, see
    `Rule.bind_variables`.
    """
    substitution: dict[str, Term] = {}
    conditions = []
    for parameter, index in zip((N, K), equation.left.args[1:], strict=False):
        variable, slope, intercept = match_linear_index(index) or (None, 0, 0)
        if variable is None or variable in substitution:
            conditions.append(build_operation("eq", parameter, index.substitute(substitution)))
            continue
        substitution[variable] = add_constant(parameter, -intercept)
        if slope != 1:
            residue = build_operation("mod", parameter, build_number(slope))
            conditions.append(build_operation("eq", residue, build_number(intercept % slope)))
            substitution[variable] = build_operation(
                "div", substitution[variable], build_number(slope)
            )
        if intercept > 0:
            min_value = slope * (min_index if slope == 1 else min(min_index, 0)) + intercept
            conditions.append(build_operation("ge", parameter, build_number(min_value)))
    conditions += [equation.guard.substitute(substitution)] if equation.guard else []
    condition = (
        reduce(lambda x, y: build_operation("both", x, y), conditions) if conditions else None
    )
    return len(substitution), (condition, equation.right.substitute(substitution))


def _split_pole(series: Term) -> tuple[Term, int]:
    """Return `series` without its leading negative power of x, and the exponent of that power."""
    if (
        series.head == "pow"
        and series.args[0] == X
        and (get_integer_value(series.args[1]) or 0) < 0
    ):
        return _ONE, get_integer_value(series.args[1]) or 0
    if series.head in ("mul", "div", "neg"):
        left, power = _split_pole(series.args[0])
        return Term(series.head, (left, *series.args[1:])), power
    return series, 0


def _build_list_cases(formula: Formula, body: Term, offset: int) -> list[Case]:
    """Return the cases for a list of the numbers or primes that satisfy `body`."""

    def build_search(low: Term) -> Term:
        scope = Term("range", (low, INFINITY))
        for condition in [build_operation("isprime", N)] * (formula.form is Form.PRIMES) + [body]:
            scope = Term("where", (scope, condition.substitute({"n": _M})))
        return Term("least", (_M, scope, _M))

    initial_indices = {e.initial_index for e in formula.equations if get_callee(e.left) == "a"}
    first_index = next(n for n in itertools.count(offset) if (n,) not in initial_indices)
    start = build_number(1 if formula.start is None else formula.start)
    next_number = build_search(add_constant(build_call("a", add_constant(N, -1)), 1))
    return [
        (build_operation("eq", N, build_number(first_index)), build_search(start)),
        (None, next_number),
    ]


def _build_coefficient(form: Form, body: Term, offset: int) -> Term:
    """Return a(n) as a coefficient of the series that `form` and `body` describe."""
    if form is Form.EULER:
        exponent = build_operation("neg", body.substitute({"n": _M}))
        power_of_x = add_constant(N, -offset)
        factor = build_operation(
            "pow", build_operation("sub", _ONE, build_operation("pow", X, _M)), exponent
        )
        product = Term("product", (_M, Term("range", (_ONE, power_of_x)), factor))
        return Term("coefficient", (X, power_of_x, product))
    series, power = _split_pole(body)
    coefficient = Term("coefficient", (X, add_constant(N, -power), series))
    return (
        build_operation("mul", build_operation("factorial", N), coefficient)
        if form is Form.EGF
        else coefficient
    )


def build_program_spec(formula: Formula, offset: int, term_count: int) -> ProgramSpec:
    """Return a program that prints `term_count` terms of `formula`, starting at `offset`."""
    formula = make_explicit(formula, offset)
    is_explicit = all(get_callee(equation.left) for equation in formula.equations)
    if formula.form not in _EXPORTED_FORMS or not is_explicit:
        raise InputError("this kind of formula cannot be exported as a program. Export a b-file.")
    is_triangle = formula.form is Form.TRIANGLE
    first_index = formula.start if is_triangle and formula.start is not None else offset
    shape = find_row_shape(formula) or RowShape(first_index, first_index)
    first_index = shape.first_row
    target_heading = build_call("T", N, K) if is_triangle else build_call("a", N)
    ranked_cases: dict[Term, list[tuple[int, Case]]] = {target_heading: []}
    for equation in formula.equations:
        heading = build_call(
            get_callee(equation.left) or "", *(N, K)[: len(equation.left.args) - 1]
        )
        ranked_cases.setdefault(heading, []).append(
            _build_case(equation, first_index * (heading == target_heading))
        )
    functions = {
        heading: [case for _, case in sorted(cases, key=lambda ranked_case: ranked_case[0])]
        for heading, cases in ranked_cases.items()
    }
    if is_triangle:
        is_outside = build_operation(
            "either",
            build_operation("lt", K, build_number(shape.first_column)),
            build_operation("gt", K, shape.last_column),
        )
        functions[target_heading].insert(0, (is_outside, _ZERO))
    elif formula.body and formula.form in (Form.NUMBERS, Form.PRIMES):
        functions[target_heading] += _build_list_cases(formula, formula.body, offset)
    elif formula.body:
        functions[target_heading].append(
            (None, _build_coefficient(formula.form, formula.body, offset))
        )
    columns = (shape.first_column, shape.last_column) if is_triangle else None
    return ProgramSpec(functions, first_index, columns, term_count)
