"""Validated options of integer tasks and amplitude experiments, with their defaults.

Each field is a command-line option of `train` and `build-pairs`, and carries its help text. The
command imports this module at start-up, so it must stay cheap to import.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import Field, astuple, dataclass, field, fields
from typing import Any, Self

from conjecture.errors import InputError
from conjecture.model.config import check_range

TASK_NAME = "arithmetic"  # the `task` value stored in corpora and models of this subject
AMPLITUDES = "amplitudes"
MAX_BASE = 60_000
MAX_OPERAND = 10**100
MAX_REPEATED = 10**7
MAX_MATRIX_DIMENSION = 100  # rows or columns of a matrix
DEFAULT_TOP_K = 8
MAX_TOP_K = 12  # single-weight changes whose combinations a probe tries
DEFAULT_PASSES = 40  # of a probe over its training examples
MAX_CONTEXT = 512  # bytes
TEST_SIZE = 10_000
MAX_TEST_SIZE = 1_000_000
# The keys of a stored TaskConfig in format 1, in stored order.
TASK_CONFIG_KEYS = (
    *("base", "minint", "maxint", "modulus", "dim1", "dim2", "to_base", "inputs", "layout"),
    *("sampling", "outcomes", "repeated", "repeated_share", "max_len", "data_types", "outputs"),
)
# The keys of later fields. Stored data may lack them, which means None.
OPTIONAL_TASK_CONFIG_KEYS = ("min_size", "max_size", "precision", "tolerance")
MAX_SIZE = 1000  # items in a sampled list
MAX_PRECISION = 15  # significant digits that a float always preserves


def declare_option(default: Any, help_text: str, *choices: str) -> Any:
    """Return a dataclass field with `help_text` and, if any are given, its valid `choices`."""
    return field(default=default, metadata={"help": help_text, "choices": choices})


def format_flag(name: str) -> str:
    """Return the command-line flag of the option `name`: `max_len` gives `--max-len`."""
    return "--" + name.replace("_", "-")


def is_function_reference(source: object) -> bool:
    """Return whether `source` has the form `module:function`."""
    return bool(re.fullmatch(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*", str(source)))


@dataclass(frozen=True)
class OptionGroup:
    """Base of option dataclasses: validates choices and integer types on construction."""

    def __post_init__(self) -> None:
        for option_field in fields(self):
            value = getattr(self, option_field.name)
            choices = option_field.metadata["choices"]
            if choices and value not in choices:
                raise InputError(
                    f"{format_flag(option_field.name)} is `{value}`. Use {', '.join(choices)}."
                )
            if option_field.type in (int, int | None) and not isinstance(value, int | None):
                raise InputError(f"{format_flag(option_field.name)} is `{value}`. Give an integer.")

    @classmethod
    def from_options(cls, options: Mapping[str, Any], source: object) -> Self:
        """Build the group from `options`, rejecting other names as inapplicable to `source`."""
        reject_options(options.keys() - {option_field.name for option_field in fields(cls)}, source)
        return cls(**options)

    def check_applicable(self, names: Collection[str], source: object) -> None:
        """Raise InputError if an option outside `names` is set, since `source` would ignore it."""

        def is_set(option_field: Field[Any]) -> bool:
            return getattr(self, option_field.name) != option_field.default

        reject_options(
            {option_field.name for option_field in fields(self) if is_set(option_field)}
            - set(names),
            source,
        )


def reject_options(names: Collection[str], source: object) -> None:
    """Raise InputError if there are any option `names`, since none applies to `source`."""
    if names:
        raise InputError(f"{format_flag(min(names))} does not apply to `{source}`. Leave it out.")


@dataclass(frozen=True)
class TaskConfig(OptionGroup):
    """Options of an integer task. None selects the task's own default."""

    base: int | None = declare_option(None, "Base of the digits [default: by task].")
    minint: int | None = declare_option(None, "Smallest operand [default: 1].")
    maxint: int | None = declare_option(None, "Largest operand, such as 10^12 [default: by task].")
    modulus: int = declare_option(67, "Modulus of modular_add and modular_mul.")
    dim1: int = declare_option(10, "Rows of a matrix; 3 or 4 for tasks other than matrix_rank.")
    dim2: int = declare_option(10, "Columns of a matrix.")
    to_base: int = declare_option(2, "Output base of base_conversion.")
    inputs: str = declare_option("digits", "How n is encoded.", "digits", "residues")
    layout: str = declare_option(
        "compact", "How digits are laid out.", "compact", "variable", "int2int"
    )
    sampling: str = declare_option(
        "uniform", "Distribution of the operands.", "uniform", "log-uniform"
    )
    outcomes: str = declare_option(
        "natural",
        "Distribution of the outputs, or of k.",
        "natural",
        "uniform",
        "log-uniform",
        "capped",
    )
    repeated: int = declare_option(0, "Size of a fixed subset that training repeats.")
    repeated_share: float = declare_option(0.25, "Fraction of examples from that subset.")
    max_len: int | None = declare_option(None, "Reject examples of this many tokens or more.")
    data_types: str | None = declare_option(None, "Types in a file of tokens, such as int[2]:int.")
    outputs: int = declare_option(1, "Number of final CSV columns that are the output.")
    min_size: int | None = declare_option(None, "Smallest list length, degree or matrix side.")
    max_size: int | None = declare_option(None, "Largest list length or degree.")
    precision: int | None = declare_option(None, "Significant digits of a float [default: 3].")
    tolerance: float | None = declare_option(None, "Relative error of a float [default: 0.05].")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("base", self.base, 2, MAX_BASE)
        check_range("to-base", self.to_base, 2, MAX_BASE)
        check_range("dim1", self.dim1, 1, MAX_MATRIX_DIMENSION)
        check_range("dim2", self.dim2, 1, MAX_MATRIX_DIMENSION)
        check_range("modulus", self.modulus, 2)
        check_range("repeated", self.repeated, 0)
        check_range("repeated-share", self.repeated_share, 0, 1)
        check_range("max-len", self.max_len, 2)
        check_range("outputs", self.outputs, 1)
        check_range("min-size", self.min_size, 0, MAX_SIZE)
        check_range("max-size", self.max_size, 1, MAX_SIZE)
        check_range("precision", self.precision, 1, MAX_PRECISION)
        check_range("tolerance", self.tolerance, 0, 1)
        operands = {"minint": self.minint, "maxint": self.maxint, "modulus": self.modulus}
        for name, value in operands.items():
            if abs(value or 0) > MAX_OPERAND:
                raise InputError(f"--{name} is beyond 10^100. Give a smaller number.")

    def to_json(self) -> dict[str, Any]:
        """Serialize under the stored keys, which match the fields by position."""
        keys = (*TASK_CONFIG_KEYS, *OPTIONAL_TASK_CONFIG_KEYS)
        return dict(zip(keys, astuple(self), strict=True))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Invert `to_json`. Raise KeyError for a missing or unknown key."""
        if unknown_keys := stored.keys() - {*TASK_CONFIG_KEYS, *OPTIONAL_TASK_CONFIG_KEYS}:
            raise KeyError(min(unknown_keys))
        optional_values = map(stored.get, OPTIONAL_TASK_CONFIG_KEYS)
        return cls(*(stored[key] for key in TASK_CONFIG_KEYS), *optional_values)


@dataclass(frozen=True)
class SymbolConfig(OptionGroup):
    """Options of an experiment on the symbol of an amplitude."""

    experiment: str = declare_option(
        "coefficients", "What to predict.", "coefficients", "zeros", "parents"
    )
    loop: int | None = declare_option(None, "Loop order [default: the highest in the file].")
    split: str = declare_option("orbit", "What is held out together.", "orbit", "word")
    test_share: float = declare_option(0.1, "Fraction held out for the test.")
    compression: str = declare_option("none", "Which endings to keep.", "none", "quad", "octuple")
    endings: str | None = declare_option(None, "A file of the octuple endings, in order.")
    negatives: str = declare_option("hard", "Which zeros to sample.", "hard", "easy")
    lower: str | None = declare_option(None, "The symbol one loop down, if in another file.")
    distance: int | None = declare_option(None, "Maximum distance between the deleted letters.")
    parents: str = declare_option(
        "plain", "How parents are shown.", "plain", "shuffled", "sorted", "signs", "magnitudes"
    )
    encoding: str = declare_option(
        "letters", "How a word is encoded; steps uses the dihedral symmetry.", "letters", "steps"
    )
    sign: str = declare_option(
        "first",
        "Position of a coefficient's sign token; joined makes a coefficient one token.",
        "first",
        "last",
        "joined",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("loop", self.loop, 1)
        check_range("distance", self.distance, 1)
        check_range("test-share", self.test_share, 0.001, 0.9)
        if self.encoding == "steps" and self.split == "word":
            raise InputError(
                "--encoding steps gives the six words of an orbit the same tokens, so --split word "
                "would test on training inputs. Use --split orbit."
            )
