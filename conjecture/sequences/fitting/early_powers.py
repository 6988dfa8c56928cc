"""Generating functions with coefficients before the offset, which match no term.

A solver may fit `1/(1-x)` to 1, 1, 1 at offset 2. It is printed as `1/(1-x) - 1 - x`.
"""

from contextlib import suppress
from dataclasses import replace

from conjecture.sequences.formulas.definitions import Definitions
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Form, Formula, X, build_number
from conjecture.sequences.formulas.values import EvaluationError, Exact, is_exact
from conjecture.terms import Term


def _build_monomial(coefficient: Exact, power: int) -> Term:
    """Return `coefficient * x^power`, for a positive `coefficient`."""
    numerator, denominator = map(
        build_number, map(int, (coefficient.numerator, coefficient.denominator))
    )
    monomial = numerator
    if power:
        factor = X if abs(power) == 1 else Term("pow", (X, build_number(abs(power))))
        is_bare = power > 0 and coefficient.numerator == 1
        monomial = factor if is_bare else Term("mul" if power > 0 else "div", (numerator, factor))
    return monomial if coefficient.denominator == 1 else Term("div", (monomial, denominator))


def subtract_early_powers(formula: Formula, offset: int) -> Formula:
    """Return `formula` without its powers of x below `offset`, if it is a generating function."""
    if formula.form not in (Form.GF, Form.EGF) or (body := formula.body) is None:
        return formula
    definitions = Definitions(formula, {}, (offset,), Budget(seconds=1))
    with suppress(EvaluationError):
        next(definitions.iterate_body_terms(1))
    for power, coefficient in definitions.early_powers:
        if is_exact(coefficient):
            monomial = _build_monomial(abs(coefficient), power)
            body = Term("sub" if coefficient > 0 else "add", (body, monomial))
    return replace(formula, body=body)
