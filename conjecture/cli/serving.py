"""The command `serve`."""

from typing import Annotated

from typer import Option

from conjecture import web
from conjecture.cli import output
from conjecture.cli.app import Json, app


@app.command()
def serve(
    port: Annotated[int, Option(help="0 selects any free port.")] = web.DEFAULT_PORT,
    library: Annotated[str | None, Option(help="The library for statements.")] = None,
    timeout: Annotated[float, Option(help="Seconds for each job.")] = web.DEFAULT_TIMEOUT,
    as_json: Json = False,
) -> None:
    """Serve a web page and a JSON API to this machine, until Ctrl-C."""
    with output.show_progress() as report:
        report("loading the models")
    web.serve(
        port,
        library=library,
        timeout=timeout,
        announce=lambda url: output.print_record({"serving": url}, as_json),
    )
