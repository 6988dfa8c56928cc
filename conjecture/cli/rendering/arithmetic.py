"""Text output for the evaluation and inspection of an integer model, and for a probe."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conjecture.reporting import score_tables

if TYPE_CHECKING:
    from conjecture.arithmetic.probes.results import Probe
    from conjecture.arithmetic.training.evaluation import Evaluation
    from conjecture.arithmetic.training.inspection import Inspection

_MAX_ENTRIES = 12  # per table; --json has them all


def _show_rows(console: Console, rows: Iterable[score_tables.Row]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    for title, cells in rows:
        grid.add_row(Text(title), Columns(map(Text, cells), padding=(0, 3)))
    console.print(grid, soft_wrap=False)


def show_evaluation(console: Console, evaluation: Evaluation) -> None:
    _show_rows(console, score_tables.format_evaluation_rows(evaluation, _MAX_ENTRIES))


def show_inspection(console: Console, inspection: Inspection) -> None:
    """Show the input token with the largest weight, for each head and each querying token."""
    inputs = [f"{index}:{token}" for index, token in enumerate(inspection.input_tokens)]
    _show_rows(console, [("input", inputs), ("output", inspection.output_tokens)])
    if not inspection.attention:
        console.print("This model has no attention. To study it, train with --embedding tokens.")
    names = [name for name in inspection.attention if name.endswith("cross_attention")]
    query_tokens = inspection.output_tokens if names else inputs
    for name in names or inspection.attention:
        weights = inspection.attention[name]
        heads = (f"head {head}" for head in range(len(weights)))
        table = Table("token", *heads, title=name, title_justify="left", box=None)
        for token, rows in zip(query_tokens, weights.swapaxes(0, 1), strict=True):
            cells = (f"{inputs[row.argmax()]} {row.max():.0%}" for row in rows)
            table.add_row(*map(Text, (token, *cells)))
        console.print(table)


def show_probe(console: Console, probe: Probe) -> None:
    _show_rows(console, score_tables.format_probe_rows(probe))
    for line in score_tables.format_rule_lines(probe):
        console.print(f"\n{line}")
