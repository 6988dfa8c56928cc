"""The many-sorted signature of a theory, and its unconditional equations."""

from collections.abc import Collection
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.library import Library, TypingRule
from conjecture.terms import Term

type Equation = tuple[Term, Term]


@dataclass(frozen=True)
class Operation:
    """A functor whose argument and result types, its sorts, have no variables."""

    name: str
    argument_sorts: tuple[Term, ...]
    result_sort: Term


def list_operations(library: Library, names: Collection[str] | None = None) -> list[Operation]:
    """Return the operations of `library` that are in `names`, or all if that is None."""
    operations = []
    for constructor in library.constructors:
        if constructor.kind != "functor" or (names is not None and constructor.name not in names):
            continue
        result_sort = logic.SET
        if (index := library.tables.fact_indices.get(f"dt_{constructor.name}")) is not None:
            result_sort = TypingRule.from_formula(library.facts[index].formula).inferred_type
        if not any(logic.iter_free_variables(Term("and", (*constructor.loci, result_sort)))):
            operations.append(Operation(constructor.name, constructor.loci, result_sort))
    return operations


def list_equations(library: Library) -> list[Equation]:
    """Return the two sides of each fact that is a universally quantified equation."""
    bodies = (logic.split_binders(fact.formula)[1] for fact in library.facts)
    parts = (part for body in bodies for part in logic.get_conjuncts(body))
    return [(part.args[0], part.args[1]) for part in parts if part.head == "="]
