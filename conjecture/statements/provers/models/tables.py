"""The tables of a finite model in a library's notation, restricted to well-typed arguments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor, Library
from conjecture.statements.provers.models.model import FiniteModel


@dataclass(frozen=True)
class OperationTable:
    symbol: str  # as it is written
    constructor: str  # its name in TPTP
    kind: str  # functor, predicate, adjective or mode; a mode's first argument is its member
    entries: Sequence[tuple[tuple[int, ...], int | bool]]  # arguments and value

    def to_json(self) -> dict[str, Any]:
        return {
            "symbol": self.symbol,
            "constructor": self.constructor,
            "kind": self.kind,
            "entries": [{"arguments": list(args), "value": value} for args, value in self.entries],
        }


@dataclass(frozen=True)
class ModelTables:
    size: int  # the elements are 0, ..., size - 1
    tables: Sequence[OperationTable]

    def to_json(self) -> dict[str, Any]:
        return {"size": self.size, "tables": [table.to_json() for table in self.tables]}


def tabulate_model(library: Library, model: FiniteModel) -> ModelTables:
    """Return the tables of `model`, in the order in which `library` declares their symbols."""
    indices = library.tables.constructor_indices
    tables = []
    for name in sorted(model.tables, key=lambda name: indices.get(name, len(indices))):
        table = model.tables[name]
        constructor = library.get_constructor(name)  # None for a numeral
        if not constructor and table.ndim:
            continue  # an auxiliary predicate
        arguments = _iter_arguments(model, constructor) if constructor else [()]
        entries = [(args, table[args].item()) for args in arguments]
        kind = constructor.kind if constructor else "functor"
        tables.append(OperationTable(_get_symbol(library, name), name, kind, entries))
    return ModelTables(model.size, tables)


def _get_symbol(library: Library, name: str) -> str:
    """Return the symbol with which `name` was declared, or `name` if it has no notation."""
    if not (notation_indices := library.tables.notations_by_head.get(name)):
        return name
    notation = library.notations[notation_indices[0]]
    return f"{notation.symbol} {notation.closing_symbol}".strip()


def _iter_arguments(model: FiniteModel, constructor: Constructor) -> Iterator[tuple[int, ...]]:
    """Yield the well-typed argument tuples of `constructor`, in lexicographic order of its loci."""
    assignments: list[dict[str, int]] = [{}]
    for variable, type_ in logic.make_numbered_binders(constructor.loci):
        has_tables = logic.collect_symbols(type_) <= model.tables.keys()
        assignments = [
            {**assignment, variable.head: element}
            for assignment in assignments
            for element in model.list_members(type_ if has_tables else logic.SET, assignment)
        ]
    subjects = product(range(model.size), repeat=int(constructor.kind == "mode"))
    for subject, assignment in product(subjects, assignments):
        yield (*subject, *(assignment[variable.head] for variable in constructor.parameters))
