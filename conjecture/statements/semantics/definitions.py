"""A library's definitions, split into cases that can be evaluated."""

from collections.abc import Iterator
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor, Library
from conjecture.statements.core.logic import Binder
from conjecture.terms import Term


@dataclass(frozen=True)
class DefinitionCase:
    """Where `condition` holds, `body` defines the constructor applied to its loci (parameters).

    Without a `subject`, `body` is its value: a term or a formula. With one, `body` is a formula
    that holds of the subject if and only if it is the functor's value, or belongs to the mode.
    """

    condition: Term
    subject: Binder | None
    body: Term


def get_definition_cases(library: Library, constructor: Constructor) -> list[DefinitionCase]:
    """Return the cases of the first definition that covers all well-typed arguments, if any."""
    locus_count = len(constructor.loci)
    for fact_index in library.tables.definitions.get(constructor.name, []):
        binders, body = logic.split_binders(library.facts[fact_index].formula)
        if binders[:locus_count] == logic.make_numbered_binders(constructor.loci):
            definition = logic.make_forall(binders[locus_count:], body)
            if cases := list(_iter_cases(constructor, definition, logic.TRUE, None)):
                return cases
    return []


def _iter_cases(
    constructor: Constructor, formula: Term, condition: Term, subject: Binder | None
) -> Iterator[DefinitionCase]:
    form = constructor.form
    if subject and constructor.kind == "mode":
        definiendum = Term("is", (subject[0], logic.make_type([form])))
    else:
        definiendum = logic.make_equation(subject[0], form) if subject else form
    match formula:
        case Term("iff", (left, body)) if left == definiendum:
            yield DefinitionCase(condition, subject, body)
        case Term("=", (left, body)) if left == form and not subject:
            yield DefinitionCase(condition, None, body)
        case Term("for", (variable, variable_type, body)) if not subject:
            yield from _iter_cases(constructor, body, condition, (variable, variable_type))
        case Term("and", conjuncts):
            for conjunct in conjuncts:
                yield from _iter_cases(constructor, conjunct, condition, subject)
        case Term("not", (Term("and", (*hypotheses, Term("not", (conclusion,)))),)):
            condition = logic.conjoin([condition, *hypotheses])
            yield from _iter_cases(constructor, conclusion, condition, subject)
