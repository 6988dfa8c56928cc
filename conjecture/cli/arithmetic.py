"""The commands `predict`, `inspect`, `sweep`, `int2int` and `probe`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context

from conjecture.api import arithmetic as api
from conjecture.arithmetic.config import TaskConfig
from conjecture.cli import output
from conjecture.cli.app import Json, app
from conjecture.cli.options import add_options
from conjecture.errors import InputError
from conjecture.model.distributed import is_main_process

_ALLOW_ANY_ARGUMENTS = {"ignore_unknown_options": True, "allow_extra_args": True}
_OPTIONS_WITH_COMMAS = ("optimizer", "data_types")  # a comma does not separate their values


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A directory that `train` or `int2int` wrote.")],
    file: Annotated[str, Argument(help="One input per line, in decimal, or `-`.")],
    as_json: Json = False,
) -> None:
    """Predict the outputs for a file of inputs, with a model of an integer task."""
    for prediction in api.predict(model, file):
        if as_json:
            output.print_json(prediction.to_json())
        else:
            print(prediction.input, prediction.output or f"? {prediction.tokens}", sep="\t")


@app.command()
def inspect(
    model: Annotated[Path, Argument(help="A directory that `train` or `int2int` wrote.")],
    value: Annotated[str, Argument(metavar="INPUT", help="One input, such as 12,18.")],
    as_json: Json = False,
) -> None:
    """Show what each attention head reads for one input; --json has weights and activations."""
    inspection = api.inspect(model, value)

    from conjecture.cli.rendering.arithmetic import show_inspection

    output.print_result(inspection, show_inspection, as_json)


def _parse_train_arguments(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Return the positional arguments and the options, parsed as `train` parses them.

    Comma-separated values, or a repeated option, give a list.
    """
    command: Any = typer.main.get_group(app).commands["train"]
    parameters = {flag: parameter for parameter in command.params for flag in parameter.opts}
    positional = []
    options: dict[str, list[Any]] = {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, _, text = argument.partition("=")
        if not argument.startswith("--"):
            positional.append(argument)
        elif not (parameter := parameters.get(flag)):
            raise InputError(f"`train` has no option {flag}. See `conjecture train --help`.")
        elif parameter.is_flag:
            options[parameter.name] = [True]
        elif not (text := text or next(remaining, "")):
            raise InputError(f"{flag} has no value. Give one, or several separated by commas.")
        else:
            for value in [text] if parameter.name in _OPTIONS_WITH_COMMAS else text.split(","):
                context = command.make_context("train", ["-", "--out=-", f"{flag}={value.strip()}"])
                options.setdefault(parameter.name, []).append(context.params[parameter.name])
    return positional, {
        name: values if len(values) > 1 else values[0] for name, values in options.items()
    }


@app.command(context_settings=_ALLOW_ANY_ARGUMENTS, options_metavar="SOURCE [OPTIONS OF TRAIN]")
@add_options(api.sweep)
def sweep(context: Context, as_json: Json = False, **options: Any) -> None:
    """Train once for each combination of values, as in `sweep gcd --base 10,30 --seed 0,1`.

    It takes any option of `train`. Repeat the command to resume it, or to add values.
    """
    sources, train_options = _parse_train_arguments(context.args)
    if len(sources) != 1:
        raise InputError("give one source, as in `sweep collatz --base 10,11,12 --out runs`.")
    with output.print_resume_hint_on_interrupt(), output.show_progress() as report:
        for run in api.sweep(sources[0], report=report, **options, **train_options):
            if as_json:
                output.print_json(run)
            elif is_main_process():
                print(f"{run['accuracy']:6.1%}  {run['model']}", flush=True)


@app.command(context_settings=_ALLOW_ANY_ARGUMENTS | {"help_option_names": []})
def int2int(context: Context) -> None:
    """Train or evaluate with the flags, files and logs of Int2Int."""
    with output.print_resume_hint_on_interrupt():
        api.int2int(context.args, output.create_progress_logger())


@app.command()
@add_options(api.probe, TaskConfig)
def probe(
    source: Annotated[str, Argument(help="An integer task, module:function, a corpus or a file.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Fit a readable rule with weights -1, 0 and 1, as a baseline for a model."""
    with output.show_progress() as report:
        result = api.probe(source, report=report, **options)

    from conjecture.cli.rendering.arithmetic import show_probe

    output.print_result(result, show_probe, as_json)
