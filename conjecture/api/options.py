"""Option declarations, shared by the Python API and the command line.

A keyword parameter annotated with `Option` is an option of the function and of its command:

    limit: Annotated[int | None, Option("Examples to score.", minimum=1)] = None

If a subject's config has a field for the option, that config holds its default and its range.
"""

import inspect
import math
from annotationlib import ForwardRef
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from conjecture.api.routing import Subject
from conjecture.arithmetic.config import reject_options
from conjecture.model.config import check_range


@dataclass(frozen=True)
class Option:
    help: str
    subjects: Collection[Subject] = tuple(Subject)  # the others accept only the default value
    minimum: float | None = None
    maximum: float = math.inf  # checked only together with `minimum`
    accepts_name: bool = False  # the value is a name or a path, so it is not parsed as a path
    is_comma_separated: bool = False  # on the command line; other sequences repeat the flag


class OptionParameter(NamedTuple):
    """A keyword parameter and its declaration."""

    name: str
    value_type: Any
    default: Any  # `inspect.Parameter.empty` if the option is required
    option: Option

    @property
    def flag_name(self) -> str:
        """The name on the command line, where `--no-NAME` disables a boolean that is True."""
        return f"no-{self.name}" if self.default is True else self.name.replace("_", "-")

    def is_default(self, value: Any) -> bool:
        if isinstance(self.default, tuple) and isinstance(value, Sequence | None):
            value = tuple(value or ())
        return value == self.default


@cache
def get_option_parameters(function: Callable[..., Any]) -> list[OptionParameter]:
    """Return the options that the signature of `function` declares, in order."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is not parameter.KEYWORD_ONLY:
            continue  # other annotations may name types that are imported only for type checking
        annotation = parameter.annotation
        if isinstance(annotation, str):
            annotation = ForwardRef(annotation, module=function.__module__).evaluate()
        if get_origin(annotation) is Annotated:
            value_type, option = get_args(annotation)
            parameters.append(
                OptionParameter(parameter.name, value_type, parameter.default, option)
            )
    return parameters


def check_options(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    subject: Subject | None = None,
    source: object = None,
) -> None:
    """Raise InputError if an option of `function` is out of range or does not apply to `subject`.

    `arguments` are the call's values by name. The message names `source`, or else `subject`.
    """
    for parameter in get_option_parameters(function):
        option = parameter.option
        value = arguments[parameter.name]
        if subject and subject not in option.subjects and not parameter.is_default(value):
            reject_options([parameter.flag_name], source or subject)
        if option.minimum is not None:
            check_range(parameter.flag_name, value, option.minimum, option.maximum)


def to_optional_path(value: str | Path | None) -> Path | None:
    return Path(value) if value else None


OutputDirectory = Annotated[str | Path, Option("The output directory.")]
Seed = Annotated[int, Option("Seed of every random choice.", minimum=0)]
Jobs = Annotated[int | None, Option("Processes to use [default: every core, in a long run].")]
Scheduler = Annotated[str | None, Option("The address of a Dask scheduler to run on.")]
BatchSize = Annotated[int | None, Option("Examples per step [default: by budget].")]
DecoderLayers = Annotated[int | None, Option("Layers in a new model's decoder alone.")]
Device = Annotated[str | None, Option("cuda, mps or cpu [default: the first available].")]
Exclusions = Annotated[
    Sequence[str | Path], Option("A benchmark to exclude.", (Subject.SEQUENCES,))
]
FormulaFiles = Annotated[
    Sequence[str | Path], Option("Names or formulas to learn from.", (Subject.SEQUENCES,))
]
