"""The commands `neighbours` and `analogy`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from conjecture.api import embeddings as api
from conjecture.cli import output
from conjecture.cli.app import ALLOW_DASH_ARGUMENTS, Json, app, check_positional
from conjecture.cli.options import add_options

if TYPE_CHECKING:
    from conjecture.statements.embeddings.queries import Neighbour


def _print_neighbours(results: Sequence[Neighbour], as_json: bool) -> None:
    name_width = max((len(result.name) for result in results), default=0)
    console = output.create_console()
    for result in results:
        if as_json:
            output.print_json(result.to_json())
        else:
            console.print(f"{result.cosine:.2f}  {result.name:{name_width}}  {result.text}")


@app.command(context_settings=ALLOW_DASH_ARGUMENTS)
@add_options(api.neighbours)
def neighbours(
    query: Annotated[list[str], Argument(help="A symbol, a statement or a theorem's name.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """List the symbols or theorems of a library whose embeddings are nearest."""
    _print_neighbours(api.neighbours(" ".join(check_positional(query)), **options), as_json)


@app.command(context_settings=ALLOW_DASH_ARGUMENTS)
@add_options(api.analogy)
def analogy(
    query: Annotated[list[str], Argument(help="Such as 'positive : negative :: <= : ?'.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Complete an analogy between symbols, using their embeddings."""
    _print_neighbours(api.analogy(" ".join(check_positional(query)), **options), as_json)
