"""The table of integer operations. Each entry samples inputs and computes exact outputs."""

import importlib
import inspect
import operator
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat

from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data import collatz
from conjecture.arithmetic.data.codecs import IntegerArray, narrow_dtype
from conjecture.arithmetic.data.sampling import IntegerSampler
from conjecture.arithmetic.problem import Problem, count_required_arguments
from conjecture.errors import InputError

MAX_FACTORED = 10**18
BALANCED_GCDS = 100
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Operation:
    """A function of integers, with the sampling rules and bounds that its codec needs.

    In the bounds, `magnitude` is the maximum absolute value of an operand.
    """

    compute: Callable[[IntegerArray, TaskConfig], Any]  # returns a column or a tuple of columns
    input_shape: Callable[[TaskConfig], Shape] = lambda config: ()  # () is a single integer
    # None samples each input integer as an independent operand.
    sample_inputs: Callable[[IntegerSampler, int, TaskConfig], IntegerArray] | None = None
    max_input: Callable[[int, TaskConfig], int] = lambda magnitude, config: magnitude
    max_output: Callable[[int, TaskConfig], int] | None = lambda magnitude, config: magnitude
    label_range: Callable[[TaskConfig], tuple[int, int]] | None = None  # of a one-token output
    output_base: Callable[[TaskConfig], int | None] = lambda config: config.base
    # A function that samples an input for each given outcome in 1..n, and n.
    conditional_sampler: (
        tuple[Callable[[IntegerSampler, IntegerArray], IntegerArray], int] | None
    ) = None
    # Returns the columns of the outcome that rejection sampling balances. None uses the output.
    classify_inputs: Callable[[IntegerArray], tuple[IntegerArray, ...]] | None = None
    min_operand: int | None = 1
    max_operand: int | None = None
    requires_odd_inputs: bool = False
    has_signed_inputs: bool = False  # whether inputs are negative even when operands are not
    has_negative_outputs: Callable[[int], bool] = lambda low: False  # given --minint
    samples_without_replacement: bool = False
    options: tuple[str, ...] = ()  # accepted by this operation only
    defaults: Mapping[str, int] = field(default_factory=dict)
    analyses: tuple[str, ...] = ()  # keys of analysis.TASK_ANALYSES


def _make_vector_shape(size: int) -> Callable[[TaskConfig], Shape]:
    return lambda _: (size,)


def _reduce_fraction(
    numerator: IntegerArray, denominator: IntegerArray
) -> tuple[IntegerArray, IntegerArray]:
    divisor = np.gcd(numerator, denominator)
    return numerator // divisor, denominator // divisor


def _compute_determinant(inputs: IntegerArray) -> IntegerArray:
    return inputs[:, 0] * inputs[:, 3] - inputs[:, 1] * inputs[:, 2]


def _sample_unreduced_fractions(sampler: IntegerSampler, count: int, _: TaskConfig) -> IntegerArray:
    factors = sampler.sample_range(max(sampler.low, 2), max(sampler.high, 2), (count, 1))
    return np.stack(_reduce_fraction(*sampler.sample_operands(2, count)), axis=1) * factors


def _sample_improper_fractions(sampler: IntegerSampler, count: int, _: TaskConfig) -> IntegerArray:
    remainder, divisor = np.sort(sampler.sample_operands(2, count), axis=0)
    remainder = np.minimum(remainder, divisor - 1)
    return np.stack([sampler.sample_operands(count) * divisor + remainder, divisor], axis=1)


def _sample_low_rank_matrices(
    sampler: IntegerSampler, count: int, config: TaskConfig
) -> IntegerArray:
    max_rank = min(config.dim1, config.dim2)
    rank_mask = np.arange(max_rank) < sampler.rng.integers(1, max_rank + 1, (count, 1, 1))
    entry_sampler = replace(sampler, low=-sampler.high, is_log_uniform=False)
    left = entry_sampler.sample_operands(count, config.dim1, max_rank)
    right = entry_sampler.sample_operands(count, max_rank, config.dim2)
    return ((left * rank_mask) @ right).reshape(count, -1)


def _compute_ranks(inputs: IntegerArray, config: TaskConfig) -> IntegerArray:
    return np.array(
        [fmpz_mat(config.dim1, config.dim2, row).rank() for row in inputs.tolist()], np.int64
    )


def _sample_pairs_with_gcd(sampler: IntegerSampler, gcds: IntegerArray) -> IntegerArray:
    """Sample a pair for each of `gcds` by rejection; fewer pairs may be returned."""
    gcds = gcds.astype(object)[:, None]
    low, high = np.maximum(-(-sampler.low // gcds), 1), sampler.high // gcds
    gcds, low, high = (column[(low <= high)[:, 0]] for column in (gcds, low, high))
    pairs = sampler.sample_range(low, high, (len(gcds), 2))
    return (pairs * gcds)[np.gcd(*pairs.T) == 1]


def _compute_moebius(inputs: IntegerArray, _: TaskConfig) -> IntegerArray:
    return np.array([int(fmpz(n).moebius_mu()) for n in inputs[:, 0].tolist()], np.int64)


def _make_modular_operation(
    combine: Callable[[IntegerArray, IntegerArray], IntegerArray],
) -> Operation:
    return Operation(
        lambda inputs, config: combine(*(inputs % config.modulus).T) % config.modulus,
        _make_vector_shape(2),
        max_output=lambda magnitude, config: config.modulus - 1,
        min_operand=None,
        options=("modulus",),
    )


_FRACTIONS = Operation(
    lambda inputs, config: _compute_determinant(inputs),
    _make_vector_shape(4),
    max_output=lambda magnitude, config: 2 * magnitude * magnitude,
)
_COLLATZ = Operation(
    lambda inputs, config: collatz.compute_long_step(inputs[:, 0])[0],
    sample_inputs=lambda sampler, count, config: collatz.sample_odd_inputs(sampler, count),
    max_output=lambda magnitude, config: collatz.compute_successor_bound(magnitude),
    requires_odd_inputs=True,
    conditional_sampler=(collatz.sample_inputs_with_k, collatz.MAX_K),
    classify_inputs=lambda inputs: collatz.compute_long_step(inputs[:, 0])[1:],
    defaults={"base": 24, "maxint": 10**12},
    analyses=("loops", "collatz_errors"),
)
_MOEBIUS = Operation(
    _compute_moebius,
    label_range=lambda config: (-1, 2),
    max_operand=MAX_FACTORED,
    samples_without_replacement=True,
    options=("inputs",),
    defaults={"maxint": 10**13},
)

OPERATIONS = {
    "gcd": Operation(
        lambda inputs, config: np.gcd(*inputs.T),
        _make_vector_shape(2),
        conditional_sampler=(_sample_pairs_with_gcd, BALANCED_GCDS),
        min_operand=None,
    ),
    "modular_add": _make_modular_operation(operator.add),
    "modular_mul": _make_modular_operation(operator.mul),
    "fraction_add": replace(
        _FRACTIONS,
        compute=lambda inputs, config: _reduce_fraction(
            inputs[:, 0] * inputs[:, 3] + inputs[:, 1] * inputs[:, 2], inputs[:, 1] * inputs[:, 3]
        ),
    ),
    "fraction_product": replace(
        _FRACTIONS,
        compute=lambda inputs, config: _reduce_fraction(
            inputs[:, 0] * inputs[:, 2], inputs[:, 1] * inputs[:, 3]
        ),
    ),
    "fraction_compare": replace(
        _FRACTIONS,
        compute=lambda inputs, config: (_compute_determinant(inputs) > 0) * 1,
        label_range=lambda config: (0, 2),
    ),
    "fraction_determinant": replace(_FRACTIONS, has_negative_outputs=lambda low: True),
    "fraction_simplify": Operation(
        lambda inputs, config: _reduce_fraction(*inputs.T),
        _make_vector_shape(2),
        _sample_unreduced_fractions,
        lambda magnitude, config: magnitude * max(magnitude, 2),
    ),
    "fraction_round": Operation(
        lambda inputs, config: inputs[:, 0] // inputs[:, 1],
        _make_vector_shape(2),
        _sample_improper_fractions,
        lambda magnitude, config: magnitude * magnitude + magnitude,
    ),
    "matrix_rank": Operation(
        _compute_ranks,
        lambda config: (config.dim1, config.dim2),
        _sample_low_rank_matrices,
        lambda magnitude, config: min(config.dim1, config.dim2) * magnitude * magnitude,
        label_range=lambda config: (0, min(config.dim1, config.dim2) + 1),
        has_signed_inputs=True,
        options=("dim1", "dim2"),
    ),
    "base_conversion": Operation(
        lambda inputs, config: inputs[:, 0],
        output_base=lambda config: config.to_base,
        min_operand=None,
        has_negative_outputs=lambda low: low < 0,
        options=("to_base",),
        defaults={"base": 10},
    ),
    "collatz": _COLLATZ,
    "collatz_loops": replace(
        _COLLATZ,
        compute=lambda inputs, config: collatz.compute_long_step(inputs[:, 0])[1:],
        max_output=lambda magnitude, config: (
            collatz.compute_successor_bound(magnitude).bit_length() + 1
        ),
        analyses=("loops",),
    ),
    "moebius": _MOEBIUS,
    "squarefree": replace(
        _MOEBIUS,
        compute=lambda inputs, config: abs(_compute_moebius(inputs, config)),
        label_range=lambda config: (0, 2),
        analyses=("divisibility_baseline",),
    ),
}
DEFAULTS = {"base": 1000, "minint": 1, "maxint": 10**6}
_AXOLVER_NAMES = {"modular_product": "modular_mul"}


def normalize_task_name(name: object) -> str:
    name = str(name).lower().replace("-", "_")
    return _AXOLVER_NAMES.get(name, name)


def suggest_task_name(name: object, other_names: Iterable[str] = ()) -> str:
    """Return a sentence with the operation or one of `other_names` closest to `name`, or all."""
    names = [*OPERATIONS, *other_names]
    matches = get_close_matches(normalize_task_name(name), names, 1)
    return f"Did you mean `{matches[0]}`?" if matches else f"Integer tasks: {', '.join(names)}."


_IMPORTED_SOURCES: dict[str, bytes] = {}  # by module name, as last imported here


def _import_current_module(name: str) -> ModuleType:
    """Import the module `name`, reloading it if its file was edited since the previous call."""
    importlib.invalidate_caches()
    module = importlib.import_module(name)
    path = Path(getattr(module, "__file__", None) or "")
    if name != "__main__" and path.is_file():
        source = path.read_bytes()
        if _IMPORTED_SOURCES.get(name, source) != source:
            module = importlib.reload(module)
        _IMPORTED_SOURCES[name] = source
    return module


def import_definition(name: str) -> Any:
    """Import `module:name`, which is a function or a Problem.

    The module is searched in the current directory, then on `sys.path`. Importing executes it, so
    `name` must come from the user and never from a stored file.
    """
    module, _, attribute = name.partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        definition = getattr(_import_current_module(module), attribute)
        if not isinstance(definition, Problem):
            inspect.signature(definition)
    except Exception as error:
        raise InputError(
            f"cannot load `{name}` ({type(error).__name__}: {error}). Name a Python function in a "
            "module of the current directory."
        ) from error
    finally:
        sys.path.pop(0)
    return definition


def import_operation(name: str) -> Operation:
    """Import `module:function`, which maps integers to an integer or a tuple of integers."""
    function = import_definition(name)
    if isinstance(function, Problem):
        raise InputError(f"`{name}` is a Problem. Use it with `train`, or name a plain function.")
    arity = count_required_arguments(function)
    if not arity:
        raise InputError(f"`{name}` has no required argument. Give it one for each integer.")
    output_lengths: set[int] = set()

    def call_function(row: list[int]) -> list[int]:
        try:
            result = function(*row)
            parts = result if isinstance(result, tuple | list) else [result]
            numbers = [int(p) if isinstance(p, np.bool_) else operator.index(p) for p in parts]
            output_lengths.add(len(numbers))
            if len(output_lengths) > 1 or not numbers:
                raise ValueError(f"the output has {len(numbers)} integers")
        except Exception as error:
            raise InputError(
                f"`{name}` fails on {', '.join(map(str, row))} ({type(error).__name__}: {error}). "
                "It must return an integer, or a tuple of fixed length, for all arguments from "
                "--minint to --maxint."
            ) from error
        return numbers

    return replace(
        build_input_only_operation(arity),
        compute=lambda inputs, config: tuple(
            narrow_dtype([call_function(row) for row in inputs.tolist()]).T
        ),
    )


def build_input_only_operation(arity: int) -> Operation:
    """Return an operation that samples inputs for a function of `arity`, but has no outputs."""
    return Operation(
        lambda inputs, config: (),
        lambda config: (arity,) if arity > 1 else (),
        max_output=None,
        min_operand=None,
        has_negative_outputs=lambda low: True,
    )
