"""The Typer application, and the argument handling that its commands share."""

from typing import Annotated, Any

import typer

from conjecture.cli.help import GroupedCommands, GroupedOptions
from conjecture.errors import InputError


class _Application(typer.Typer):
    def command(self, *arguments: Any, **settings: Any) -> Any:
        settings.setdefault("cls", GroupedOptions)
        return super().command(*arguments, **settings)


app = _Application(
    cls=GroupedCommands,
    epilog="`conjecture COMMAND --help` gives a command's options and examples.",
    help="Propose formulas and statements with a transformer, and check them exactly.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help"]},
)
# For commands whose arguments may look like options, as the terms `-1,2,-3` do.
ALLOW_DASH_ARGUMENTS = {"ignore_unknown_options": True}

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"conjecture {version('conjecture')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version),
    ] = False,
) -> None:
    """Each option acts through its own callback."""


def check_positional(arguments: list[str]) -> list[str]:
    """Return `arguments`, rejecting the unknown options that ALLOW_DASH_ARGUMENTS let through."""
    for argument in arguments:
        if argument.startswith("--") and argument[2:3].isalpha():
            raise InputError(f"there is no option {argument}. See --help.")
    return arguments
