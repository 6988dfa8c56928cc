"""Text output for the tables of a finite model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conjecture.statements.provers.models.tables import ModelTables, OperationTable


def format_model(model: ModelTables) -> list[str]:
    """Return the lines of all the tables of `model`."""
    return [line for table in model.tables for line in _format_table(table)]


def _format_table(table: OperationTable) -> list[str]:
    """Format a predicate as the set on which it holds, and a binary functor as a Cayley table."""
    values = dict(table.entries)
    if () in values:
        return [f"{table.symbol} = {str(values[()]).lower()}"]
    if table.kind != "functor":
        members = ", ".join(_format_arguments(args) for args, value in values.items() if value)
        return [f"{table.symbol} = {{{members}}}"]
    if all(len(args) == 2 for args in values) and values:
        rows, columns = (sorted(set(axis)) for axis in zip(*values, strict=True))
        cells = [[values.get((row, column), "") for column in columns] for row in rows]
        return _format_grid([table.symbol, *rows], [columns, *cells])
    pairs = (f"{_format_arguments(args)} -> {value}" for args, value in values.items())
    return [f"{table.symbol}: {', '.join(pairs)}"]


def _format_arguments(args: Sequence[int]) -> str:
    return str(args[0]) if len(args) == 1 else str(tuple(args))


def _format_grid(labels: Sequence[object], rows: Sequence[Sequence[object]]) -> list[str]:
    """Return aligned `rows`, each after its label, with a rule under the first."""
    label_width = max(len(str(label)) for label in labels)
    width = max(len(str(cell)) for row in rows for cell in row)
    header, *lines = (
        f"{label!s:>{label_width}} | {' '.join(f'{cell!s:>{width}}' for cell in row)}"
        for label, row in zip(labels, rows, strict=True)
    )
    return [header, f"{'-' * label_width}-+".ljust(len(header), "-"), *lines]
