"""Convert programs to formulas and compute their terms, in int64 where that is exact."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from conjecture.sequences.formulas.definitions import compute_terms, iterate_triangle_indices
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import (
    Equation,
    Form,
    Formula,
    K,
    N,
    add_constant,
    build_call,
    build_number,
)
from conjecture.sequences.formulas.values import EvaluationError, Exact, is_exact
from conjecture.sequences.programs import interpreter
from conjecture.sequences.programs.helpers import extract_helpers
from conjecture.sequences.programs.opcodes import encode_program, load_operator_tables
from conjecture.sequences.programs.program import LIST_FORMS, Program, expand_body
from conjecture.terms import Term

STEPS_PER_TERM = 5_000
_INT64_STEPS_PER_TERM = 1_000


def build_formula(
    form: Form, expression: Term, start: int, initial: Sequence[Exact], offset: int
) -> Formula:
    """Return the formula of this `form` with the rule `expression` and the `initial` values.

    `start` is a triangle's first row, or the first number that a list tests. `offset` is the index
    of the first term. For an Euler transform, `initial` holds the first exponents.
    """
    name = {Form.TRIANGLE: "T", Form.EULER: "b"}.get(form, "a")
    offset = 1 if form is Form.EULER else offset
    term_indices = ((n,) for n in range(offset, offset + len(initial)))
    indices = iterate_triangle_indices(start, start) if form is Form.TRIANGLE else term_indices
    initial_conditions = tuple(
        Equation(build_call(name, *map(build_number, index)), build_number(value))
        for value, index in zip(initial, indices, strict=False)
    )
    if form is Form.TRIANGLE:
        rule = Equation(build_call(name, N, K), expression)
        return Formula(form, (rule, *initial_conditions), start=start)
    if form in LIST_FORMS:
        is_default_start = form is Form.PRIMES and start == 2
        return Formula(form, initial_conditions, expression, None if is_default_start else start)
    guard = (
        Term("gt", (N, add_constant(build_number(offset), len(initial) - 1))) if initial else None
    )
    expression, helpers = extract_helpers(expression)
    equations = (Equation(build_call(name, N), expression, guard), *initial_conditions, *helpers)
    return Formula(form, equations, build_call(name, N) if form is Form.EULER else None)


def convert_to_formula(program: Program, initial: Sequence[Exact]) -> Formula:
    """Return the formula equivalent to `program` with the `initial` values."""
    expression = expand_body(program.body, program.form)
    return build_formula(program.form, expression, program.start, initial, program.start)


def compute_exact_terms(
    formula: Formula, offset: int, count: int, bound: int | None = None
) -> list[Exact]:
    """Return up to `count` terms of `formula`, from index `offset`.

    Stop before a term that is undefined, inexact, past the step limit or above `bound` in size.
    """
    terms: list[Exact] = []
    with suppress(EvaluationError):
        for term in compute_terms(formula, offset, count, Budget(STEPS_PER_TERM)):
            if not is_exact(term) or (bound and abs(term) > bound):
                break
            terms.append(term)
    return terms


def compute_int64_terms(program: Program, initial: tuple[int, ...], count: int) -> list[Exact]:
    """Return as many of the first `count` terms of `program` as the int64 interpreter can."""
    if (row := encode_program(program, initial)) is None:
        return []
    count = min(count, interpreter.MAX_TERMS)
    terms = np.zeros(count, dtype=np.int64)
    workspace = np.zeros(interpreter.WORKSPACE_SIZE, dtype=np.int64)
    max_steps = count * _INT64_STEPS_PER_TERM
    length = interpreter.run_program(
        row, terms, count, interpreter.WRITE, max_steps, workspace, load_operator_tables()
    )
    return terms[:length].tolist()


def compute_program_terms(
    program: Program, initial: tuple[int, ...], count: int, bound: int | None = None
) -> list[Exact]:
    """Return up to `count` terms of `program`, falling back from int64 to exact evaluation."""
    terms = compute_int64_terms(program, initial, count)
    if len(terms) == count:
        return terms
    return compute_exact_terms(convert_to_formula(program, initial), program.start, count, bound)
