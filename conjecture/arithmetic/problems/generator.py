"""Example generation for a problem, in disjoint train, validation and test splits."""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data import sampling
from conjecture.arithmetic.data.codecs import Codec, ExampleBatch, ValueEncoding
from conjecture.arithmetic.data.sampling import TEST, TRAIN, Hashes, IntegerSampler
from conjecture.arithmetic.data.values import Value, format_value, is_close, normalize_value
from conjecture.arithmetic.problem import Problem, Vectorized
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.errors import InputError
from conjecture.model.config import check_range

type Judge = Callable[[Value, Value, Value], bool]  # of the input, predicted and expected values
type Pair = tuple[Value, Value]  # an input and its answer, which is None until it is computed

DEFAULT_BASE = 10
DEFAULT_PRECISION = 3
_COMMON_OPTIONS = ("base", "precision", "tolerance")
_MAX_CHUNK_SIZE = 4000  # inputs
_MAX_FRUITLESS_SAMPLES = 4000  # consecutive ones, after which a split counts as exhausted
_JUDGE_CHECK_COUNT = 5  # examples on which a judge must accept the expected answer


def hash_values(values: Sequence[Value]) -> Hashes:
    """Return a 64-bit hash of each normalized value, independent of its tokens."""
    digests = (hashlib.blake2b(repr(value).encode(), digest_size=8).digest() for value in values)
    return np.frombuffer(b"".join(digests), "<u8")


def build_tolerance_judge(config: TaskConfig, codec: Codec) -> Judge | None:
    """Return the default judge, or None if the answers have no floats and so must be exact."""
    if not (isinstance(codec.target, ValueEncoding) and codec.target.precision):
        return None
    return lambda _, predicted, expected: is_close(predicted, expected, config.tolerance or 0)


class ProblemGenerator:
    """Samples the inputs of `problem` and computes their answers. `name` appears in messages."""

    def __init__(self, name: str, problem: Problem, config: TaskConfig) -> None:
        self.name = name
        self.problem = problem
        self.arity = problem.arity
        defaults = problem.sampler_defaults
        config.check_applicable((*_COMMON_OPTIONS, *defaults), name)
        common = {"base": DEFAULT_BASE, "precision": DEFAULT_PRECISION}
        resolved: dict[str, Any] = {
            key: default if getattr(config, key) is None else getattr(config, key)
            for key, default in (defaults | common | {"tolerance": problem.tolerance}).items()
        }
        self.config = replace(config, **resolved)
        self.precision: int = resolved["precision"]
        self._sampler_options = {
            key: resolved[key] for key in defaults if resolved[key] is not None
        }
        for low, high in (("minint", "maxint"), ("min_size", "max_size")):
            if low in self._sampler_options:
                check_range(high.replace("_", "-"), resolved.get(high), resolved[low])
        self.excluded_hashes: Hashes = np.empty(0, np.uint64)  # of test file inputs, sorted

    @contextmanager
    def _translate_errors(
        self, part: str, describe_input: Callable[[], str] = str
    ) -> Iterator[None]:
        """Report an exception in the problem's `part` as bad input."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the {part} of `{self.name}` fails{describe_input()} ({type(error).__name__}: "
                f"{error}). Correct it, or the options of the task."
            ) from error

    def _call_sampler(self, rng: np.random.Generator, count: int) -> list[Any]:
        sampler = self.problem.sampler
        options = self._sampler_options
        if sampler is None:
            integers = IntegerSampler(rng, options["minint"], options["maxint"])
            rows = integers.sample_operands(count, self.arity).tolist()
            return [tuple(row) if self.arity > 1 else row[0] for row in rows]
        if isinstance(sampler, Vectorized):
            return list(sampler(rng, count, **options))
        return [sampler(rng, **options) for _ in range(count)]

    def _sample_candidates(self, rng: np.random.Generator, count: int) -> list[Pair]:
        with self._translate_errors("sampler"):
            values = [
                normalize_value(value, self.precision)
                for value in self._call_sampler(rng, count)
                if value is not None
            ]
            if not self.problem.function:
                return [(source, answer) for source, answer in values]
            return [(tuple(value) if self.arity > 1 else value, None) for value in values]

    @cached_property
    def _array_flags(self) -> list[bool]:
        """For each argument, whether a user's sampler returns it as a NumPy array."""
        if self.name not in PROBLEMS and not isinstance(self.problem.function, Vectorized):
            with self._translate_errors("sampler"):
                samples = self._call_sampler(np.random.default_rng(0), 100)
            for sample in filter(lambda sample: sample is not None, samples):
                if not self.problem.function:
                    return [isinstance(sample[0], np.ndarray)]
                return [isinstance(x, np.ndarray) for x in (sample if self.arity > 1 else [sample])]
        return [False] * self.arity

    def _build_arguments(self, source: Value) -> list[Any]:
        """Return the arguments of the input `source`, as copies in the sampler's types."""
        arguments = source if self.arity > 1 else [source]
        if self.name in PROBLEMS:
            return arguments
        return [
            np.array(argument) if is_array else normalize_value(argument, self.precision)
            for argument, is_array in zip(arguments, self._array_flags, strict=True)
        ]

    def compute_answers(self, sources: Sequence[Value]) -> list[Value | None]:
        """Return the normalized answer of each of `sources`, or None where there is none."""
        function = self.problem.function
        assert function
        answers: list[Any] = []

        def describe_input() -> str:
            index = min(len(answers), len(sources) - 1)
            is_batch = isinstance(function, Vectorized)
            return " on a batch" if is_batch else f" on {format_value(sources[index]):.200}"

        with self._translate_errors("function", describe_input):
            results = (
                function(sources)
                if isinstance(function, Vectorized)
                else (function(*self._build_arguments(source)) for source in sources)
            )
            for _, result in zip(sources, results, strict=True):
                answers.append(None if result is None else normalize_value(result, self.precision))
        return answers

    def sample_pairs(
        self, rng: np.random.Generator, count: int, split: str | None = TRAIN
    ) -> list[Pair]:
        """Return `count` examples of `split`, or of any split if it is None.

        Those of a held-out split are distinct, and are fewer if no more can be found.
        """
        is_held_out = split not in (TRAIN, None)
        pairs: list[Pair] = []
        seen_hashes = set[int]()
        fruitless_count = 0
        while len(pairs) < count and fruitless_count < _MAX_FRUITLESS_SAMPLES:
            missing_count = count - len(pairs)
            size = int(missing_count * (21 if is_held_out else 1.15)) + 8
            candidates = self._sample_candidates(rng, size := min(size, _MAX_CHUNK_SIZE))
            if split:
                hashes = hash_values([source for source, _ in candidates])
                is_accepted = sampling.is_in_split(hashes, split)
                if is_held_out:
                    for index in np.flatnonzero(is_accepted):
                        is_accepted[index] = hashes[index] not in seen_hashes
                        seen_hashes.add(int(hashes[index]))
                elif len(self.excluded_hashes):
                    is_accepted &= ~sampling.is_in_sorted(hashes, self.excluded_hashes)
                candidates = list(itertools.compress(candidates, is_accepted))
            solved = self._solve_candidates(candidates[:missing_count])
            pairs += solved
            fruitless_count = 0 if solved else fruitless_count + size
        if not pairs or (split == TRAIN and len(pairs) < count):
            raise InputError(
                f"`{self.name}` has too few distinct inputs with an answer to hold some out. "
                "Widen the range of its sampler."
            )
        return pairs

    def _solve_candidates(self, candidates: list[Pair]) -> list[Pair]:
        if not (self.problem.function and candidates):
            return candidates
        sources = [source for source, _ in candidates]
        pairs = zip(sources, self.compute_answers(sources), strict=True)
        return [pair for pair in pairs if pair[1] is not None]

    def sample_held_out_pairs(self, split: str, count: int, seed: int = 0) -> list[Pair]:
        return self.sample_pairs(np.random.default_rng([seed, 0, 2, split == TEST]), count, split)

    @cached_property
    def _pilot_pairs(self) -> list[Pair]:
        """A fixed sample, from which the vocabulary and the typical lengths are taken."""
        return self.sample_pairs(np.random.default_rng(0), self.problem.test_size, None)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the pilot sample, which changes with the sampler or the function."""
        return hashlib.sha256(repr(self._pilot_pairs).encode()).hexdigest()[:16]

    @cached_property
    def codec(self) -> Codec:
        base = self.config.base or DEFAULT_BASE
        source, target = (
            ValueEncoding.from_sample(values, base, self.precision, self.problem.symbols)
            for values in zip(*self._pilot_pairs, strict=True)
        )
        return Codec(source, target)

    @cached_property
    def max_lengths(self) -> tuple[int, int]:
        """The token counts of the longest input and answer in the pilot sample."""
        batch = self.encode_pairs(self._pilot_pairs)
        return batch.sources.shape[1], batch.targets.shape[1]

    def encode_pairs(self, pairs: Sequence[Pair], codec: Codec | None = None) -> ExampleBatch:
        """Encode `pairs` in `codec`, by default the problem's own."""
        sides: list[Any] = list(zip(*pairs, strict=True))
        try:
            return (codec or self.codec).encode(*sides)
        except ValueError as error:
            raise InputError(
                f"`{self.name}`: {error}, which its first {self.problem.test_size:,} examples "
                "lack. List rare symbols in the Problem's `symbols`, and return floats always or "
                "never."
            ) from None

    @cached_property
    def judge(self) -> Judge | None:
        """The judge of predictions, or None if they must match exactly."""
        if not (user_judge := self.problem.judge):
            return build_tolerance_judge(self.config, self.codec)

        def call_judge(source: Value, predicted: Value, expected: Value) -> bool:
            arguments = self._build_arguments(source)
            return bool(
                user_judge(
                    tuple(arguments) if self.arity > 1 else arguments[0], predicted, expected
                )
            )

        with self._translate_errors("judge"):
            pairs = self._pilot_pairs[:_JUDGE_CHECK_COUNT]
            if not any(call_judge(source, answer, answer) for source, answer in pairs):
                raise ValueError("it rejects the expected answers")

        def is_accepted(source: Value, predicted: Value, expected: Value) -> bool:
            try:
                return call_judge(source, predicted, expected)
            except Exception:  # a prediction may have any type and shape
                return False

        return is_accepted
