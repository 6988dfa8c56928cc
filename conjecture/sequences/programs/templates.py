"""A template is a program with holes, whose values the template fitter computes from the terms.

`?` is a constant, `?poly` a polynomial in n and `?linear` any linear recurrence. The model predicts
the 137 in `137*prime(n) - 60` poorly, so it is trained to write `?*prime(n) + ?`.
"""

from dataclasses import dataclass
from functools import reduce

from conjecture.sequences.formulas.formula import Form
from conjecture.sequences.programs.program import CONSTANT, HOLES, LINEAR, POLYNOMIAL, Program
from conjecture.terms import Term, to_prefix

ONE = Term("1")
MAX_HOLES = 3  # that are filled by exhaustive search rather than by linear algebra


@dataclass(frozen=True, slots=True)
class LinearCombination:
    """`(c1*e1 + c2*e2 + ...)/d`, where each c, and d, is a constant or a polynomial in n."""

    parts: tuple[tuple[Term, bool], ...]  # each e, and whether its c is a polynomial
    has_denominator: bool = False  # whether d is a polynomial

    def to_template(self) -> Term:
        """Return the template body with a hole for each coefficient."""
        summands = []
        for part, is_polynomial in self.parts:
            hole = Term(POLYNOMIAL if is_polynomial else CONSTANT)
            summands.append(hole if part == ONE else Term("mul", (hole, part)))
        total = reduce(lambda rest, summand: Term("add", (summand, rest)), reversed(summands))
        return Term("div", (total, Term(POLYNOMIAL))) if self.has_denominator else total


def _classify_polynomial(term: Term) -> int | None:
    """Return 0 if `term` is constant, 1 if it is another polynomial in n, and otherwise None."""
    if not term.args:
        if term.head.isdigit() or term.head == CONSTANT:
            return 0
        return 1 if term.head in ("n", POLYNOMIAL) else None
    if term.head in ("pow", "binomial", "div"):
        operand = term.args[1].head
        is_fixed = operand.isdigit() and (term.head == "div" or int(operand) < 13)
        return _classify_polynomial(term.args[0]) if is_fixed else None
    if term.head not in ("add", "sub", "mul", "neg", "square"):
        return None
    classes = [_classify_polynomial(arg) for arg in term.args]
    return None if None in classes else int(any(classes))


def _collect_parts(term: Term, is_polynomial: bool) -> list[tuple[Term, bool]]:
    """Return the summands of `term`; `is_polynomial` describes the factor already removed."""
    if (kind := _classify_polynomial(term)) is not None:
        return [(ONE, is_polynomial or kind > 0)]
    if term.head in ("add", "sub", "neg"):
        return [part for arg in term.args for part in _collect_parts(arg, is_polynomial)]
    if term.head == "mul":
        for factor, cofactor in (term.args, term.args[::-1]):
            if (kind := _classify_polynomial(factor)) is not None:
                return _collect_parts(cofactor, is_polynomial or kind > 0)
    if term.head == "div" and _classify_polynomial(term.args[1]) == 0:
        return _collect_parts(term.args[0], is_polynomial)
    return [(term, is_polynomial)]


def decompose_linear_combination(body: Term) -> LinearCombination:
    """Return `body` as a linear combination, discarding the coefficients."""
    has_denominator = body.head == "div" and _classify_polynomial(body.args[1]) == 1
    merged: dict[Term, bool] = {}
    for part, is_polynomial in _collect_parts(body.args[0] if has_denominator else body, False):
        merged[part] = merged.get(part, False) or is_polynomial
    parts = sorted(merged, key=lambda part: (part == ONE, to_prefix(part)))
    return LinearCombination(tuple((part, merged[part]) for part in parts), has_denominator)


def has_holes(term: Term) -> bool:
    return any(subterm.head in HOLES for subterm in term.iter_subterms())


def _collect_numerals(term: Term) -> list[int]:
    return [int(subterm.head) for subterm in term.iter_subterms() if subterm.head.isdigit()]


def abstract_constants(program: Program) -> Program:
    """Replace with holes the constants of `program` that are hard to predict and easy to fit."""
    numerals = _collect_numerals(program.body)
    if program.form in (Form.TERMS, Form.TRIANGLE, Form.EULER):
        combination = decompose_linear_combination(program.body)
        remaining = [
            value
            for part, _ in combination.parts
            if part != ONE
            for value in _collect_numerals(part)
        ]
        removes_many = len(numerals) - len(remaining) > 2
        removes_large = sum(v > 4 for v in numerals) > sum(v > 4 for v in remaining)
        is_simple = len(combination.parts) <= 5 and max(remaining, default=0) <= 12
        if (removes_many or removes_large) and is_simple:
            return Program(program.head, combination.to_template())
    large = [value for value in numerals if value > 6 and value != 10]
    if not large or len(large) > MAX_HOLES or (len(large) == MAX_HOLES and len(set(large)) > 1):
        return program
    if max(large) >= (2000 if len(large) == 1 else 100):
        return program
    holes = dict.fromkeys(map(str, large), Term(CONSTANT))
    return Program(program.head, program.body.substitute(holes))


def build_linear_template(head: str, *parts: str, polynomial: bool = False) -> Program:
    """Return the linear combination of `parts`, each in prefix order, with unknown coefficients.

    The coefficients are polynomials in n if `polynomial`, and otherwise constants.
    """
    summands = tuple((Program.parse(f"{head} {part}").body, polynomial) for part in parts)
    has_denominator = polynomial and head != "euler"
    return Program(head, LinearCombination(summands, has_denominator).to_template())


def build_common_templates() -> list[Program]:
    """Return templates that fit large families of sequences, in the order tried for labels."""
    lags = [f"a{lag}" for lag in range(1, 5)]
    return [
        Program("terms0", Term(POLYNOMIAL)),
        Program("terms0", Term(LINEAR)),
        Program("euler", Term(LINEAR)),
        build_linear_template("terms0", "a1", polynomial=True),
        build_linear_template("terms0", "a2", polynomial=True),
        build_linear_template("terms0", "a1", "1", polynomial=True),
        build_linear_template("terms0", "a1", "a2", polynomial=True),
        build_linear_template("terms0", *lags[:3], polynomial=True),
        build_linear_template("terms0", *lags, polynomial=True),
        Program.parse("terms0 add mul ? a12 ?poly"),
        build_linear_template("terms0", "a1", "a2", "mul a1 a2", "square a1", "1"),
    ]
