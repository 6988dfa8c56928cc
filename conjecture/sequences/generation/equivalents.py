"""Equivalent forms of a candidate: closed form, recurrence and generating function.

They are fitted to the candidate's own terms. Each is simplified, differs in kind from the others,
and is compared with the candidate on many further terms.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cache

from flint import fmpz_poly

from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.candidates import HORIZON, extend_sequence
from conjecture.sequences.fitting.early_powers import subtract_early_powers
from conjecture.sequences.fitting.support import simplify_formula
from conjecture.sequences.fitting.template_fitter import WINDOW_SIZE, TemplateFitter
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import (
    EQUATION_FORMS,
    Form,
    Formula,
    N,
    get_callee,
)
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.generation.factoring import factor_formula
from conjecture.sequences.guessing import engine
from conjecture.sequences.programs.execution import build_formula
from conjecture.sequences.programs.program import Program
from conjecture.sequences.proofs.search import prove_formula
from conjecture.sequences.results import Candidate
from conjecture.sequences.solvers import algebraic
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    apply_operator,
    build_index,
    define_terms,
)
from conjecture.sequences.verification.interpretations import find_best_comparison

_MAX_TERM_BITS = 1500
_PROOF_SECONDS = 0.5  # for all the forms of a candidate
_MAX_TERM_COUNT = 200
_MAX_ORDER = 16
_SERIES_FORMS = (Form.GF, Form.GF_EQUATION, Form.EGF_EQUATION, Form.BIVARIATE_GF)
_MAX_FORMULA_LENGTH = 200  # characters
_MAX_FACTORED_LENGTH = 2000
_COMPARED_COUNT = 200  # further terms, if they are cheap to compute
_MIN_COMPARED_COUNT = 40
_MAX_ATTEMPTS_PER_KIND = 4
_IFELSE_PENALTY = 20  # characters


class FormulaKind(Enum):
    CLOSED_FORM = auto()
    RECURRENCE = auto()
    LIST = auto()


def classify_formula(formula: Formula) -> FormulaKind | Form:
    """Return the kind of `formula`. A generating function or Euler transform has its `Form`."""
    if formula.form in (Form.NUMBERS, Form.PRIMES):
        return FormulaKind.LIST
    if formula.form not in (Form.TERMS, Form.TRIANGLE):
        return formula.form
    subterms = (term for equation in formula.equations for term in equation.right.iter_subterms())
    return FormulaKind.RECURRENCE if any(map(get_callee, subterms)) else FormulaKind.CLOSED_FORM


def _find_basis(factor: fmpz_poly) -> list[Expression]:
    """Return closed forms that span the recurrences with denominator `factor`, or [] if unknown."""
    if factor == fmpz_poly([-1, 1, 1]):
        return [apply_operator("fibonacci", build_index(shift)) for shift in (0, 1)]
    if factor.degree() == 1 and abs(factor[0]) == 1:
        base = int(-factor[1] * factor[0])
        return [apply_operator("pow", base, N) if base != 1 else ONE]
    if 0 < (period := factor.is_cyclotomic()) <= 6:
        return [*(build_index(shift) % period for shift in range(period - 1)), ONE]
    return []


def _fit_closed_form(
    terms: list[Exact], offset: int, order: int, irregular_count: int
) -> Iterator[Formula]:
    """Fit polynomials times powers, Fibonacci numbers or residues of n to a linear recurrence."""
    _, factors = algebraic.compute_denominator(terms, order, irregular_count).factor()
    bases = [_find_basis(factor) for factor, _ in factors]
    if not bases or not all(bases):
        return
    indices = range(offset + irregular_count, offset + len(terms))
    columns = []
    for expression in dict.fromkeys(itertools.chain(*bases)):
        values = extend_sequence(define_terms(expression), (), indices[0], len(indices))
        columns.append(linear.Column(expression.term, values[::-1], is_polynomial=True))
    if solution := linear.solve_combination(terms[irregular_count:], indices, columns):
        yield build_formula(Form.TERMS, solution.expression, 0, terms[:irregular_count], offset)


def _fit_forms(terms: list[Exact], offset: int) -> Iterator[Formula]:
    """Yield the forms of `terms` that follow from a linear or a holonomic recurrence."""
    order, irregular_count = linear.compute_recurrence_order(terms)
    fitter = TemplateFitter(terms, offset)
    if 0 < order <= _MAX_ORDER and 3 * (order + irregular_count) < len(terms):
        yield from (fit.formula for fit in algebraic.fit_rational_series(terms, offset))
        yield from (fit.formula for fit in fitter.fit_template(Program.parse("terms0 ?linear")))
        if irregular_count < 3 and 0 <= offset < 100:
            yield from _fit_closed_form(terms, offset, order, irregular_count)
    else:
        yield from (fit.formula for fit in engine.find_linear_recurrences(terms, offset))
        yield from (fit.formula for fit in engine.find_algebraic_equations(terms, offset))


def _derive_forms(formula: Formula, terms: list[Exact], offset: int) -> Iterator[Formula]:
    """Extend `terms` with `formula`, and fit other forms to the longer sequence."""
    if (
        formula.form in (Form.TERMS, Form.GF, Form.GF_EQUATION)
        and get_bit_size(terms[-1]) <= _MAX_TERM_BITS
    ):
        count = max(WINDOW_SIZE - len(terms), 20)
        next_terms = extend_sequence(formula, terms, offset, count, timeout=0.1)
        if len(next_terms) == count and get_bit_size(next_terms[-1]) <= _MAX_TERM_BITS:
            yield from _fit_forms(terms + next_terms, offset)


def _measure_length(formula: Formula) -> int:
    """Return the printed length, with a penalty for `ifelse`: initial values read better."""
    text = format_formula(formula)
    return len(text) + _IFELSE_PENALTY * text.count("ifelse(")


def _gives_terms(formula: Formula, terms: list[Exact], offset: int, expected: list[Exact]) -> bool:
    """Return whether `formula` continues `terms` with `expected`.

    Solving a series equation takes one expansion for each term, so the later ones are substituted.
    """
    count = _MIN_COMPARED_COUNT if formula.form in EQUATION_FORMS else len(expected)
    if extend_sequence(formula, terms, offset, count, timeout=1) != expected[:count]:
        return False
    if count == len(expected):
        return True
    all_terms = (*terms, *expected)
    result = find_best_comparison(formula, all_terms, offset, {}, Budget(seconds=1))
    return result.holds and result.checked_count == len(all_terms)


def _select_forms(
    formula: Formula, alternatives: list[Formula], terms: list[Exact], offset: int, count: int
) -> list[Formula]:
    """Return the shortest form of each kind that equals `formula` on `count` or more next terms."""
    selected = {classify_formula(formula): formula}
    attempt_counts = Counter[FormulaKind | Form]()

    @cache
    def compute_expected_terms() -> list[Exact]:
        return extend_sequence(formula, terms, offset, max(count, _COMPARED_COUNT), timeout=0.3)

    def is_shorter(other: Formula) -> bool:
        current = selected.get(classify_formula(other))
        max_length = _measure_length(current) if current else _MAX_FORMULA_LENGTH
        return _measure_length(other) < max_length

    for other in filter(is_shorter, sorted(alternatives, key=_measure_length)):
        kind = classify_formula(other)
        attempt_counts[kind] += 1
        if attempt_counts[kind] > _MAX_ATTEMPTS_PER_KIND:
            continue
        expected = compute_expected_terms()
        if len(expected) < max(count, _MIN_COMPARED_COUNT):
            continue
        if _gives_terms(other, terms, offset, expected):
            simplified = simplify_formula(other, terms + expected, offset)
            if is_shorter(simplified):
                selected[classify_formula(simplified)] = simplified
    return list(selected.values())


def _factor_checked(formula: Formula, terms: list[Exact], offset: int) -> Formula:
    """Return the factored `formula`, if it is evaluated to the same next terms."""
    factored = factor_formula(formula)
    if factored == formula:
        return formula
    next_terms, expected = (extend_sequence(f, terms, offset, HORIZON) for f in (factored, formula))
    return factored if next_terms == expected else formula


def factor_candidate(candidate: Candidate, terms: list[Exact], offset: int) -> Candidate:
    """Return `candidate` with its formula factored, and without other forms."""
    if len(candidate.formula) > _MAX_FACTORED_LENGTH:
        return replace(candidate, also=())
    formula = _factor_checked(parse_formula(candidate.formula), terms, offset)
    return replace(candidate, formula=format_formula(formula), also=())


def add_equivalent_forms(candidate: Candidate, terms: list[Exact], offset: int) -> Candidate:
    """Return `candidate` under its shortest form, with the shortest of other kinds in `also`."""
    if len(terms) > _MAX_TERM_COUNT or len(candidate.formula) > _MAX_FACTORED_LENGTH:
        return factor_candidate(candidate, terms, offset)
    formula = parse_formula(candidate.formula)
    count = max(len(candidate.next), HORIZON)
    next_terms = extend_sequence(formula, terms, offset, count)
    if len(next_terms) == count:
        formula = simplify_formula(formula, terms + next_terms, offset)
    alternatives = [*map(parse_formula, candidate.also), *_derive_forms(formula, terms, offset)]
    selected = _select_forms(formula, alternatives, terms, offset, count)
    factored = (subtract_early_powers(_factor_checked(f, terms, offset), offset) for f in selected)
    forms = {format_formula(form): form for form in factored}
    # A generating function counts double, because its terms are harder to read off.
    best, *others = sorted(
        forms, key=lambda text: len(text) * (1 + (forms[text].form in _SERIES_FORMS))
    )
    initial_count = sum(
        equation.initial_index is not None and get_callee(equation.left) in ("a", "T")
        for equation in forms[best].equations
    )
    initial = candidate.initial if best == candidate.formula else tuple(terms[:initial_count])
    budget = Budget(seconds=_PROOF_SECONDS)
    proved = [
        text for text in others if prove_formula(forms[text], forms[best], terms, offset, budget)
    ]
    return replace(
        candidate, formula=best, also=tuple(others), also_proved=tuple(proved), initial=initial
    )
