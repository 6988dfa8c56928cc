"""Command-line options, generated from the declarations of the API and of the task configs."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

from typer import BadParameter, Option

from conjecture.api.options import OptionParameter, get_option_parameters
from conjecture.api.routing import Subject
from conjecture.arithmetic.config import OptionGroup, SymbolConfig, TaskConfig, format_flag
from conjecture.cli.help import OPTION_HEADINGS

type Command = Callable[..., None]

_SUBJECT_HEADINGS = {
    **dict.fromkeys((Subject.SEQUENCES, Subject.REALS, Subject.NUMERIC), "Sequences"),
    Subject.STATEMENTS: "Statements",
    Subject.INTEGERS: "Arithmetic tasks",
    Subject.AMPLITUDES: "Amplitudes",
}
_CONFIG_SUBJECTS: dict[type[OptionGroup], Subject] = {
    TaskConfig: Subject.INTEGERS,
    SymbolConfig: Subject.AMPLITUDES,
}


def parse_integer(text: str | int) -> int:
    """Parse a decimal integer, or a power such as 10^12, 2**40 or 3e5."""
    text = str(text).replace("_", "")
    if power := re.fullmatch(r"(-?)([0-9]{1,20})(\^|\*\*|[eE])([0-9]{1,3})", text):
        sign, base, operator, exponent = power.groups()
        if operator in "eE":
            magnitude = int(base) * 10 ** int(exponent)
        else:
            magnitude = int(base) ** int(exponent)
        return -magnitude if sign else magnitude
    try:
        return int(text)
    except ValueError:
        raise BadParameter(f"`{text[:40]}` is not an integer.") from None


def _split_names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",")]


def _choose_cli_type(value_type: Any) -> Any:
    """Return the type that Typer parses for `value_type`: `str | Path | None` gives Path."""
    members = get_args(value_type) if get_origin(value_type) is Union else (value_type,)
    if Path in members:
        return Path
    (member,) = (member for member in members if member is not NoneType)
    if get_origin(member) is Sequence:
        return list[_choose_cli_type(get_args(member)[0])]  # type: ignore[misc]
    return member


def _create_parameter(
    name: str, cli_type: Any, default: Any, flag: str, **settings: Any
) -> inspect.Parameter:
    if cli_type is int:
        settings |= {"parser": parse_integer, "metavar": "INTEGER"}
    annotation = Annotated[cli_type | None, Option(flag, **settings)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _choose_heading(parameter: OptionParameter) -> str | None:
    """Return the section of `--help` for `parameter`, or None for the general one."""
    headings = {_SUBJECT_HEADINGS[subject] for subject in parameter.option.subjects}
    return headings.pop() if len(headings) == 1 else OPTION_HEADINGS.get(parameter.name)


def _convert_api_option(parameter: OptionParameter) -> inspect.Parameter:
    name, value_type, default, option = parameter
    cli_type = str if option.accepts_name else _choose_cli_type(value_type)
    flag = f"--{parameter.flag_name}"
    settings: dict[str, Any] = {"help": option.help, "rich_help_panel": _choose_heading(parameter)}
    if option.is_comma_separated:
        cli_type = str
        default = ",".join(default) if default else None
        settings |= {"parser": _split_names, "metavar": "NAMES"}
    elif default == ():
        default = None
    elif default is True:
        flag = f" /{flag}"  # Typer's syntax for a boolean that has only a negative flag
        settings["show_default"] = False
    return _create_parameter(name, cli_type, default, flag, **settings)


def _convert_config_field(field: Field[Any], subject: Subject) -> inspect.Parameter:
    """Return a parameter that defaults to None, since the config may not apply to the input."""
    help_text = field.metadata["help"]
    if field.default not in (None, False):
        help_text = f"{help_text.removesuffix('.')} [default: {field.default}]."
    return _create_parameter(
        field.name,
        _choose_cli_type(field.type),
        None,
        format_flag(field.name),
        help=help_text,
        rich_help_panel=_SUBJECT_HEADINGS[subject],
        metavar="|".join(field.metadata["choices"]) or None,
    )


def add_options(
    api_function: Callable[..., Any], *config_classes: type[OptionGroup]
) -> Callable[[Command], Command]:
    """Replace a command's `**options` with those of `api_function` and of `config_classes`.

    An option that is not given and has no default is left out of `options`.
    """
    options = [_convert_api_option(option) for option in get_option_parameters(api_function)]
    options += [
        _convert_config_field(field, _CONFIG_SUBJECTS[cls])
        for cls in config_classes
        for field in fields(cls)
    ]

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        *own_parameters, _ = signature.parameters.values()
        parameters = [*own_parameters, *options]

        @wraps(command)
        def run_command(**arguments: Any) -> None:
            command(**{name: value for name, value in arguments.items() if value is not None})

        run_command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run_command.__annotations__ = {each.name: each.annotation for each in parameters}
        return run_command

    return decorate
