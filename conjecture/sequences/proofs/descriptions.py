"""A formula as a description of a sequence: one equation in a(n), or a generating function."""

import graphlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from conjecture.sequences.formulas.definitions import match_linear_index
from conjecture.sequences.formulas.formula import (
    EQUATION_FORMS,
    EXPONENTIAL_FORMS,
    GF_NAME,
    Equation,
    Form,
    Formula,
    X,
    build_call,
    find_free_variables,
    flatten_conjunction,
    get_callee,
    get_integer_value,
)
from conjecture.sequences.proofs.rational import NoProofError
from conjecture.sequences.proofs.rewriting import rewrite_term
from conjecture.terms import Term


@dataclass(frozen=True)
class Recurrence:
    """The equation `residual` = 0 in a(`variable` + shift). A closed form has only one shift."""

    formula: Formula
    residual: Term  # as it was written, for evaluation
    rewritten: Term  # for the normal form
    variable: str
    min_shift: int
    max_shift: int
    guard: Term | None


@dataclass(frozen=True)
class GeneratingFunction:
    """The series `body` in x. `equations` has a term that is 0 for each implicit function."""

    formula: Formula
    body: Term
    equations: Mapping[str, Term]

    @property
    def is_exponential(self) -> bool:
        return self.formula.form in EXPONENTIAL_FORMS

    @property
    def is_implicit(self) -> bool:
        """Whether the series is known only as the solution that starts with the listed terms."""
        return self.formula.form in EQUATION_FORMS


type Description = Recurrence | GeneratingFunction


@lru_cache(maxsize=256)
def describe_formula(formula: Formula) -> Description:
    """Return `formula` as a description. Raises NoProofError if it has another form."""
    own = _list_own_equations(formula)
    helpers = [e for e in formula.equations if "a" not in _list_callees(e.left, e.right)]
    functions, implicit_functions = _split_helpers(helpers)
    if formula.form is Form.TERMS and len(own) == 1:
        return _describe_recurrence(formula, own[0], functions)
    if formula.form not in (Form.GF, Form.EGF, *EQUATION_FORMS) or formula.body is None or own:
        raise NoProofError("the formula is not a generating function or a single equation")
    body = formula.body
    if formula.form in EQUATION_FORMS:
        if body.head != "eq":
            raise NoProofError("the generating function has several equations")
        implicit_functions[GF_NAME] = Term("sub", body.args)
        body = build_call(GF_NAME, X)
    equations = {name: rewrite_term(term, functions) for name, term in implicit_functions.items()}
    return GeneratingFunction(formula, rewrite_term(body, functions), equations)


def is_supported(formula: Formula) -> bool:
    """Return whether `formula` has the form of a description."""
    try:
        describe_formula(formula)
    except NoProofError:
        return False
    return True


def split_chain(formula: Formula) -> list[Formula]:
    """Return a formula for each statement in `formula`, such as each right side of a(n) = x = y."""
    own = _list_own_equations(formula)
    others = tuple(equation for equation in formula.equations if equation not in own)
    if len({(equation.left, equation.guard) for equation in own}) > 1:  # a definition by cases
        return [formula]
    parts = [Formula(Form.TERMS, (equation, *others)) for equation in own]
    if formula.form is Form.TERMS or formula.body is None:
        return parts if formula.form is Form.TERMS and parts else [formula]
    if formula.form in (Form.GF, Form.EGF):
        return [replace(formula, equations=others), *parts]
    if formula.form in EQUATION_FORMS and not own:
        return [replace(formula, body=body) for body in flatten_conjunction(formula.body)]
    return [formula]


def find_last_exception(description: Description) -> int:
    """Return an index past which `description` has no initial value, and its guard holds.

    Raises NoProofError for a guard that is not a lower bound, such as `n even`.
    """
    indices = [index[0] for e in description.formula.equations if (index := e.initial_index)]
    if isinstance(description, Recurrence) and description.guard is not None:
        variable = Term(description.variable)
        match description.guard:
            case Term("gt" | "ge", (large, small)) | Term("lt" | "le", (small, large)) if (
                large == variable and (bound := get_integer_value(small)) is not None
            ):
                indices.append(bound + description.max_shift)
            case _:
                raise NoProofError("the formula does not apply to all large n")
    return max(indices, default=-1)


def _list_own_equations(formula: Formula) -> list[Equation]:
    """Return the equations about the sequence a, other than its initial values."""
    general = [equation for equation in formula.equations if equation.initial_index is None]
    return [e for e in general if "a" in _list_callees(e.left, e.right)]


def _list_callees(*terms: Term) -> set[str]:
    return {name for term in terms for part in term.iter_subterms() if (name := get_callee(part))}


def _split_helpers(helpers: list[Equation]) -> tuple[dict[str, Equation], dict[str, Term]]:
    """Return the explicit functions, and the residuals in x of those that refer to themselves."""
    functions: dict[str, Equation] = {}
    implicit_functions: dict[str, Term] = {}
    dependencies: dict[str, set[str]] = {}
    for equation in helpers:
        name = get_callee(equation.left)
        parameters = equation.left.args[1:]
        is_general = all(find_free_variables(p) == {p.head} for p in parameters)
        if name is None or name in dependencies or equation.guard or not is_general:
            raise NoProofError("a helper is not defined by a single equation")
        callees = _list_callees(equation.right)
        dependencies[name] = callees - {name}
        if name in callees:
            residual = Term("sub", (equation.left, equation.right))
            implicit_functions[name] = residual.substitute({parameters[0].head: X})
        else:
            functions[name] = equation
    try:
        graphlib.TopologicalSorter(dependencies).prepare()
    except graphlib.CycleError:
        raise NoProofError("helpers are defined by each other") from None
    return functions, implicit_functions


def _describe_recurrence(
    formula: Formula, equation: Equation, functions: Mapping[str, Equation]
) -> Recurrence:
    residual = Term("sub", (equation.left, equation.right))
    calls = [part for part in residual.iter_subterms() if get_callee(part) == "a"]
    indices = [match_linear_index(call.args[1]) or (None, 0, 0) for call in calls]
    variable = indices[0][0]
    if variable is None or any(index[:2] != (variable, 1) for index in indices):
        raise NoProofError("an index is not of the form n + constant")
    shifts = [shift for _, _, shift in indices]
    rewritten = rewrite_term(residual, functions)
    return Recurrence(
        formula, residual, rewritten, variable, min(shifts), max(shifts), equation.guard
    )
