"""Induction schemes: the cases whose conjunction implies a statement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import Binder
from conjecture.statements.semantics.interpretations import ADDITION, EMPTY_SET, NATURAL
from conjecture.statements.types.inference import Typer
from conjecture.statements.types.typecheck import IllTypedError, type_check
from conjecture.terms import Term

NATURAL_TYPE = logic.make_type([Term(NATURAL)])
FRESH_DEPTH = 10_000  # variables that are numbered from here capture no numbered outer variable


@dataclass(frozen=True)
class InductionCase:
    """For all `binders`: if the statement holds at `predecessors`, then it holds at `value`."""

    binders: Sequence[Binder]
    predecessors: Sequence[Term]
    value: Term


@dataclass(frozen=True)
class Induction:
    variable: Term
    cases: Sequence[Term]  # closed, well-typed formulas


def list_constructor_cases(library: Library, type_: Term, prefix: str) -> list[InductionCase]:
    """Return a case for each constructor of `type_`, or none if it is not an inductive type.

    The names of the cases' variables start with `prefix`.
    """
    mode = type_.args[0].head if len(type_.args) == 1 else ""
    cases = []
    for name in library.tables.inductive_types.get(mode, []):
        constructor = library.get_constructor(name)
        assert constructor is not None
        binders = [
            (logic.make_variable(f"{prefix}{number}"), locus)
            for number, locus in enumerate(constructor.loci)
        ]
        predecessors = [variable for variable, locus in binders if locus == type_]
        value = Term(name, tuple(variable for variable, _ in binders))
        cases.append(InductionCase(binders, predecessors, value))
    return cases


def _list_natural_cases() -> list[InductionCase]:
    n = logic.make_variable("$n")
    step = InductionCase([(n, NATURAL_TYPE)], [n], Term(ADDITION, (n, Term("1"))))
    return [InductionCase([], [], Term(EMPTY_SET)), step]


def iter_inductions(typer: Typer, formula: Term) -> Iterator[Induction]:
    """Yield an induction on each outer variable of `formula` that has a suitable type."""
    binders, literals = logic.split_negation(formula)
    scope = typer.bind_variables(binders)
    has_naturals = {NATURAL, ADDITION} <= set(typer.library.tables.builtin_constructors)
    for variable, type_ in binders:
        if cases := list_constructor_cases(typer.library, type_, "$x"):
            inner_heads = {other.head for other, _ in binders}
            guards = []
        elif has_naturals and NATURAL in typer.infer_types(scope[variable.head]).literals_by_key:
            cases = _list_natural_cases()
            inner_heads = _collect_dependent_heads(variable, binders)
            guards = [] if type_ == NATURAL_TYPE else [Term("is", (variable, type_))]
        else:
            continue
        formulas = (
            _make_case_formula(binders, [*guards, *literals], variable, inner_heads, case)
            for case in cases
        )
        try:
            yield Induction(variable, [type_check(typer, case) for case in formulas])
        except IllTypedError:
            continue  # the statement needs a narrower type than the induction ranges over


def _collect_dependent_heads(variable: Term, binders: Sequence[Binder]) -> set[str]:
    """Return `variable` and the variables whose types depend on it."""
    heads = {variable.head}
    for other, type_ in binders:
        if not heads.isdisjoint(logic.iter_free_variables(type_)):
            heads.add(other.head)
    return heads


def _make_case_formula(
    binders: Sequence[Binder],
    literals: Sequence[Term],
    variable: Term,
    inner_heads: set[str],
    case: InductionCase,
) -> Term:
    """Return `case` as a formula. The induction hypothesis quantifies over `inner_heads`."""
    outer_binders = [binder for binder in binders if binder[0].head not in inner_heads]
    inner_binders = [x for x in binders if x[0].head in inner_heads and x[0] != variable]
    outer_literals = [x for x in literals if inner_heads.isdisjoint(logic.iter_free_variables(x))]
    inner_literals = [literal for literal in literals if literal not in outer_literals]
    statement = logic.make_forall(inner_binders, logic.negate(logic.conjoin(inner_literals)))
    *hypotheses, conclusion = (
        logic.renumber_variables(statement, {variable.head: value}, depth=FRESH_DEPTH)
        for value in (*case.predecessors, case.value)
    )
    body = logic.make_implication(logic.conjoin([*outer_literals, *hypotheses]), conclusion)
    return logic.renumber_variables(logic.make_forall([*outer_binders, *case.binders], body))
