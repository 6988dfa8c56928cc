"""The command `report`."""

from typing import Annotated, Any

from typer import Argument

from conjecture.api import reports as api
from conjecture.cli import output
from conjecture.cli.app import Json, app
from conjecture.cli.options import add_options


@app.command()
@add_options(api.report)
def report(
    runs: Annotated[
        list[str], Argument(help="Run directories, Int2Int logs, probes or libraries.")
    ],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write one HTML page with learning curves, settings and error analysis."""
    with output.show_progress() as report_progress:
        path = api.report(*runs, progress=report_progress, **options)
    output.print_record({"report": str(path)}, as_json)
