"""A problem as the trainer sees it, and the resolution of a source to a problem."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data import operations
from conjecture.arithmetic.data.codecs import ExampleBatch
from conjecture.arithmetic.data.sampling import IntegerSampler
from conjecture.arithmetic.data.values import normalize_value
from conjecture.arithmetic.problem import Problem, count_required_arguments
from conjecture.arithmetic.problems.generator import DEFAULT_PRECISION, ProblemGenerator
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.arithmetic.training.task import IntegerTask
from conjecture.errors import InputError
from conjecture.model.task import TokenIds

_TYPE_SAMPLE_SIZE = 50  # calls that decide whether a function returns a fixed number of integers


def _returns_other_values(function: Callable[..., Any], config: TaskConfig) -> bool:
    """Return whether `function` returns values other than a fixed number of integers."""
    low = operations.DEFAULTS["minint"] if config.minint is None else config.minint
    high = operations.DEFAULTS["maxint"] if config.maxint is None else config.maxint
    rng = np.random.default_rng(0)
    try:
        sampler = IntegerSampler(rng, low, high)
        rows = sampler.sample_operands(_TYPE_SAMPLE_SIZE, count_required_arguments(function))
        results = [normalize_value(function(*row), DEFAULT_PRECISION) for row in rows.tolist()]
    except Exception:  # the integer operation reports the failure, with the input
        return False
    outputs = [result if isinstance(result, list | tuple) else [result] for result in results]
    is_integral = all(type(item) is int for output in outputs for item in output)
    return not is_integral or len(set(map(len, outputs))) > 1


def resolve_problem(source: Any, config: TaskConfig) -> tuple[str, Problem] | None:
    """Return the name and the problem of `source`, or None if it is an integer operation.

    `source` is a Problem, a callable, a task name, or `module:name`, which is imported.
    """
    if isinstance(source, Problem) or callable(source):
        problem = source if isinstance(source, Problem) else Problem(source)
        return problem.name, problem
    if source in PROBLEMS:
        return source, PROBLEMS[source]
    if source in operations.OPERATIONS:
        return None
    definition = operations.import_definition(source)
    if isinstance(definition, Problem):
        return source, definition
    return (source, Problem(definition)) if _returns_other_values(definition, config) else None


class ProblemTask(IntegerTask):
    """A task whose examples come from a `ProblemGenerator`."""

    def __init__(self, generator: ProblemGenerator) -> None:
        codec = generator.codec
        super().__init__(
            generator.name, generator.config, codec, codec, generator.max_lengths, None
        )
        self.problem_generator = generator
        self.judge = generator.judge
        self.settings |= {"arity": generator.arity, "judged": bool(generator.problem.judge)}
        if generator.name not in PROBLEMS:
            self.settings["fingerprint"] = generator.fingerprint

    def sample_arrays(
        self, rng: np.random.Generator, step: int, count: int
    ) -> tuple[TokenIds, TokenIds]:
        batch = self._encode(self.problem_generator.sample_pairs(rng, count))
        return batch.sources, batch.targets

    def _sample_reserved(self, split: str, count: int) -> ExampleBatch:
        count = min(count, self.problem_generator.problem.test_size)
        return self._encode(self.problem_generator.sample_held_out_pairs(split, count))

    def _encode(self, pairs: list[Any]) -> ExampleBatch:
        batch = self.problem_generator.encode_pairs(pairs)
        signature = self.signature
        lengths = batch.sources.shape[1], batch.targets.shape[1]
        if lengths[0] > signature.max_source_length or lengths[1] >= signature.max_target_length:
            raise InputError(
                f"`{self.name}` gave an example of {max(lengths):,} tokens, far longer than its "
                "first ones. Make its sampler return None for such inputs."
            )
        return batch
