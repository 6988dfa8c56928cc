"""Splitting a statement into clauses: one for each conclusion that it asserts.

`for x st P holds Q & R` has two clauses. A clause is stored negated: as typed variables, and
literals that cannot all hold for them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from conjecture.statements.core import logic
from conjecture.statements.core.logic import Binder, negate
from conjecture.terms import Term

MAX_CLAUSES = 64  # a formula that has more is kept as one clause


@dataclass(frozen=True)
class Clause:
    """Its variables are `?c1`, `?c2`, ...; those bound inside a literal are `?1`, `?2`, ..."""

    binders: tuple[Binder, ...]
    literals: tuple[Term, ...]  # the hypotheses, then the negated conclusion


def split_clauses(formula: Term) -> list[Clause]:
    """Return clauses whose conjunction is equivalent to `formula`."""
    formula = _expand_type_assertions(formula)
    clauses = list(islice(_iter_clauses(formula), MAX_CLAUSES + 1))
    if len(clauses) > MAX_CLAUSES:
        return [make_clause(*logic.split_negation(formula))]
    return clauses


def _expand_type_assertions(term: Term) -> Term:
    """Replace each `t is T` in `term` by the literals of `T`, applied to `t`."""
    if term.head == "is":
        return logic.make_type_guard(term.args[1], term.args[0])
    if term.head in ("not", "and", "iff", "for"):
        args = [_expand_type_assertions(arg) for arg in term.args]
        return logic.build_normalized(term.head, args)
    return term


def _iter_clauses(formula: Term) -> Iterator[Clause]:
    binders, literals = logic.split_negation(formula)
    conclusion = negate(literals[-1]) if literals else logic.FALSE
    conjuncts = conclusion.args if conclusion.head == "and" else ()
    if conclusion.head == "iff":
        left, right = conclusion.args
        conjuncts = logic.make_implication(left, right), logic.make_implication(right, left)
    for conjunct in conjuncts:
        negation = Term("and", (*literals[:-1], negate(conjunct)))
        yield from _iter_clauses(logic.make_forall(binders, negate(negation)))
    if not conjuncts:
        yield make_clause(binders, literals)


def make_clause(binders: list[Binder], literals: list[Term]) -> Clause:
    """Return the Clause of `binders` and `literals`, with its variables renamed."""
    renaming = {
        variable.head: logic.make_variable(f"c{number}")
        for number, (variable, _) in enumerate(binders, 1)
    }
    return Clause(
        tuple(
            (renaming[variable.head], logic.renumber_variables(type_, renaming))
            for variable, type_ in binders
        ),
        tuple(logic.renumber_variables(literal, renaming) for literal in literals),
    )
