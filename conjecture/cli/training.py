"""The commands `build-pairs`, `train` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from conjecture.api import training as api
from conjecture.arithmetic.config import SymbolConfig, TaskConfig
from conjecture.cli import output
from conjecture.cli.app import Json, app
from conjecture.cli.help import TaskListingCommand
from conjecture.cli.options import add_options


@app.command("build-pairs", cls=TaskListingCommand)
@add_options(api.build_pairs, TaskConfig, SymbolConfig)
def build_pairs(
    source: Annotated[
        str, Argument(help="`recurrences`, a library, an integer task or `amplitudes`.")
    ],
    file: Annotated[
        Path | None,
        Argument(help="Sequences like stripped.gz, results of `generate`, or a symbol."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Build a corpus of training pairs."""
    with output.show_progress() as report:
        metadata = api.build_pairs(source, file, report=report, **options)
    output.print_record(metadata, as_json)


@app.command(cls=TaskListingCommand)
@add_options(api.train, TaskConfig)
def train(
    source: Annotated[
        str, Argument(help="A corpus, `recurrences`, an integer task, module:function or a file.")
    ],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Train a model. Repeat the command to resume a run that was stopped."""
    with output.print_resume_hint_on_interrupt(), output.show_progress() as report:
        progress = api.train(
            source,
            report=lambda progress: report(api.format_progress(progress)),
            preparing=report,
            **options,
        )
    metrics = {
        name: value for name, value in progress.history[-1].items() if not isinstance(value, dict)
    }
    output.print_record({"model": str(options["out"]), "steps": progress.step, **metrics}, as_json)


@app.command()
@add_options(api.evaluate)
def evaluate(
    model: Annotated[
        str, Argument(help="A model directory, or `recurrences` for the shipped one.")
    ],
    data: Annotated[
        Path | None, Argument(help="Sequences, examples or a corpus [default: generated ones].")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score a model: how often its top answer is exactly correct."""
    with output.show_progress() as report:
        result = api.evaluate(model, data, report=report, **options)

    from conjecture.arithmetic.training.evaluation import Evaluation

    if isinstance(result, Evaluation):
        from conjecture.cli.rendering.arithmetic import show_evaluation

        output.print_result(result, show_evaluation, as_json)
    else:
        output.print_record(result.to_json(), as_json)
