"""A problem: a function, a sampler of its inputs and, optionally, a judge of answers.

    Problem(sorted, lambda rng, max_size=8: rng.integers(100, size=max_size))

`conjecture` imports this module at start-up, so it must stay cheap to import.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conjecture.errors import InputError

# The task options that a sampler receives if it has parameters with these names.
SAMPLER_OPTIONS = ("minint", "maxint", "min_size", "max_size", "dim1", "dim2", "modulus")


@dataclass(frozen=True)
class Vectorized:
    """Marks a sampler `(rng, count)` or a function `(inputs)` that returns a whole batch."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)


def list_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Return the parameters of `function`; none if it is a builtin without a signature."""
    try:
        signature = inspect.signature(
            function.function if isinstance(function, Vectorized) else function
        )
    except ValueError:
        return []
    return list(signature.parameters.values())


def count_required_arguments(function: Callable[..., Any]) -> int:
    return sum(
        parameter.default is parameter.empty and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        for parameter in list_parameters(function)
    )


@dataclass(frozen=True)
class Problem:
    """A task for `train`, on integers, fractions, floats, symbols, and lists or tuples of them.

    `sampler(rng)` returns an input, or None to skip one, and draws only on the NumPy generator
    `rng`. Its parameters named in SAMPLER_OPTIONS become options. Without a sampler, each argument
    is an integer from `minint` to `maxint`.

    `function` returns the answer, or None to skip the input. If it has several parameters, the
    input is the tuple of its arguments. Without a function, the sampler returns (input, answer).

    `judge(input, predicted, expected)` accepts answers other than the expected one. By default,
    floats must be within the relative `tolerance`, and all else must be equal.
    """

    function: Callable[..., Any] | None = None
    sampler: Callable[..., Any] | None = None
    judge: Callable[[Any, Any, Any], Any] | None = None
    symbols: Sequence[str] = ()  # those too rare to occur in a sample of `test_size` examples
    tolerance: float = 0.05
    test_size: int = 2000  # examples in each held-out split; the sampler is called 20 times each

    def __post_init__(self) -> None:
        parts = [part for part in (self.function, self.sampler, self.judge) if part is not None]
        if not (self.function or self.sampler) or not all(map(callable, parts)):
            raise InputError("a Problem needs a callable `function`, a callable `sampler` or both.")
        if self.test_size < 1:
            raise InputError(f"test_size is {self.test_size}. Give a positive integer.")

    @property
    def name(self) -> str:
        """`module:name` of the function, or else of the sampler."""
        function: Any = self.function or self.sampler
        function = function.function if isinstance(function, Vectorized) else function
        name = getattr(function, "__name__", type(function).__name__)
        return f"{getattr(function, '__module__', None) or 'builtins'}:{name}"

    @property
    def arity(self) -> int:
        """The number of arguments of `function`; 1 if it takes the input whole."""
        return max(count_required_arguments(self.function), 1) if self.function else 1

    @property
    def sampler_defaults(self) -> dict[str, Any]:
        """The options that the sampler accepts, with their defaults or None."""
        if not self.sampler:
            return {"minint": 1, "maxint": 10**6}
        return {
            parameter.name: None if parameter.default is parameter.empty else parameter.default
            for parameter in list_parameters(self.sampler)
            if parameter.name in SAMPLER_OPTIONS
        }


type TaskSource = str | Path | Problem | Callable[..., Any]
