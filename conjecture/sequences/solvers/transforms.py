"""Solving a sequence through a `View`: each helper sequence is solved, and the formulas joined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.template_fitter import shift_index
from conjecture.sequences.formulas.formula import (
    BINDERS,
    Equation,
    Form,
    Formula,
    N,
    build_call,
    get_callee,
)
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs.execution import build_formula
from conjecture.sequences.solvers.builder import Expression, a, build_initial_values, build_least, n
from conjecture.sequences.solvers.views import HELPER_NAMES, Terms, View
from conjecture.terms import Term

HELPER_FORMS = (Form.TERMS, Form.NUMBERS, Form.PRIMES)
type HelperSolver = Callable[[Terms, int], Fit | None]  # (terms, offset), in one of HELPER_FORMS

_MIN_TERM_COUNT = 4


def _convert_to_recurrence(fit: Fit, terms: Terms, offset: int) -> Formula:
    """Rewrite `Numbers n such that ...` as the least such number above the previous term."""
    if fit.formula.body is None:
        return fit.formula
    m = Term("m")
    conditions = [Term("isprime", (m,))] if fit.formula.form is Form.PRIMES else []
    conditions.append(fit.formula.body.substitute({"n": m}))
    minimum = build_least(Expression(m), a(n - 1) + 1, *conditions).term
    return build_formula(Form.TERMS, minimum, 0, terms[: fit.initial_count + 1], offset)


def rename_sequence(formula: Formula, old_name: str, new_name: str) -> Iterator[Equation]:
    """Yield the equations of `formula` with the sequence `old_name` renamed to `new_name`."""
    renaming = {old_name: Term(new_name)}
    for equation in formula.equations:
        left = equation.left.substitute(renaming)
        yield Equation(left, equation.right.substitute(renaming), equation.guard)


def _expand_calls(term: Term, name: str, body: Term) -> Term:
    if get_callee(term) == name:
        return shift_index(body.substitute({"n": term.args[1]}), 0)
    return Term(term.head, tuple(_expand_calls(arg, name, body) for arg in term.args))


def _inline_helper(formula: Formula, name: str) -> Formula:
    """Substitute the helper `name` into `formula`, if it is a closed form that is called once."""
    definitions = [e for e in formula.equations if get_callee(e.left) == name]
    others = [e for e in formula.equations if e not in definitions]
    calls = [t for e in others for t in e.right.iter_subterms() if get_callee(t) == name]
    if len(definitions) != 1 or len(calls) != 1:
        return formula
    (definition,) = definitions
    if definition.guard or definition.left != build_call(name, N):
        return formula
    # A binder in the helper could capture a variable of the call's argument.
    forbidden_heads = {"call", *(BINDERS if calls[0] != definition.left else ())}
    if any(term.head in forbidden_heads for term in definition.right.iter_subterms()):
        return formula
    inlined = (replace(e, right=_expand_calls(e.right, name, definition.right)) for e in others)
    return replace(formula, equations=tuple(inlined))


def find_fits(
    view: View, terms: Sequence[Exact], offset: int, solve_helper: HelperSolver
) -> Iterator[Fit]:
    """Yield a fit for `terms` if `solve_helper` finds a formula for every helper of `view`."""
    equations = list(view.formula.equations)
    family = view.family
    spare_counts = []
    irregular_count = 0
    for helper, name in zip(view.helpers, HELPER_NAMES, strict=False):
        if len(helper) < _MIN_TERM_COUNT or not (fit := solve_helper(helper, view.helper_offset)):
            return
        recurrence = _convert_to_recurrence(fit, helper, view.helper_offset)
        equations += rename_sequence(recurrence, "a", name)
        spare_counts.append(len(helper) - fit.initial_count - fit.constant_count)
        irregular_count += fit.irregular_count
        if fit.family is Family.CONSTANT:
            family = Family.CONSTANT
    # Sections partition the terms, so their evidence adds up. Other helpers each cover all terms.
    if view.family is Family.SECTIONS:
        spare_count = sum(spare_counts)
    else:
        spare_count = min(spare_counts, default=len(terms) - 3)
    equations += build_initial_values("a", offset, terms[: view.initial_count])
    formula = replace(view.formula, equations=tuple(equations))
    formula = reduce(_inline_helper, HELPER_NAMES, formula)
    constant_count = max(len(terms) - view.initial_count - spare_count, 0)
    yield Fit(formula, family, view.initial_count, irregular_count, constant_count)
