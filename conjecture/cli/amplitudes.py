"""The commands `relations` and `complete`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from conjecture.api import amplitudes as api
from conjecture.cli import output
from conjecture.cli.app import Json, app
from conjecture.cli.options import add_options

SymbolFile = Annotated[Path, Argument(help="A table of words and coefficients, or Maple text.")]


def _format_relation_counts(counts: Mapping[str, list[int]]) -> dict[str, str]:
    return {
        family: f"{satisfied:,} of {total:,} hold ({satisfied / total:.2%})"
        for family, (satisfied, total) in counts.items()
    }


@app.command()
@add_options(api.relations)
def relations(file: SymbolFile, as_json: Json = False, **options: Any) -> None:
    """Check an amplitude's symbol, or a model of it, against its symmetry and linear relations."""
    counts = api.relations(file, **options)
    output.print_record(counts if as_json else _format_relation_counts(counts), as_json)
    raise Exit(int(any(satisfied < total for satisfied, total in counts.values())))


@app.command()
@add_options(api.complete)
def complete(file: SymbolFile, as_json: Json = False, **options: Any) -> None:
    """Complete a partly known symbol by its symmetry and relations, then by a model."""
    record = api.complete(file, **options)
    if not as_json:
        record |= _format_relation_counts(record.pop("rules", {}))
    output.print_record(record, as_json)
