"""The command `learn`."""

from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument

from conjecture.api import learning as api
from conjecture.cli import output
from conjecture.cli.app import Json, app
from conjecture.cli.options import add_options
from conjecture.sequences.training.round_report import RoundReport


def _show_round(console: Console, report: RoundReport) -> None:
    stages = ", ".join(f"{count:,} by {stage}" for stage, count in report.new.items())
    console.print(
        f"round {report.round}: {report.solved:,} of {report.sequences:,} solved; new: {stages}"
    )
    if report.model:
        console.print(f"  {report.model} solves {report.accuracy:.1%} of the reserved sample")


@app.command()
@add_options(api.learn)
def learn(
    files: Annotated[list[Path], Argument(help="Sequences, as in stripped.gz.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find programs for sequences and retrain on them. Repeat the command to resume."""
    with output.print_resume_hint_on_interrupt(), output.show_progress() as report:
        api.learn(
            files,
            report=report,
            on_round=lambda each: output.print_result(each, _show_round, as_json),
            **options,
        )
