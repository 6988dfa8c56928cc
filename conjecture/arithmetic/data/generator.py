"""Example generation for an operation, in disjoint train, validation and test splits."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from conjecture.arithmetic.config import MAX_REPEATED, TaskConfig, is_function_reference
from conjecture.arithmetic.data import operations, sampling
from conjecture.arithmetic.data.codecs import (
    PAD,
    Codec,
    DigitEncoding,
    Encoding,
    ExampleBatch,
    FixedWidthEncoding,
    Int2IntEncoding,
    IntegerArray,
    LabelEncoding,
    ResidueEncoding,
    count_digits,
    narrow_dtype,
)
from conjecture.arithmetic.data.operations import Operation
from conjecture.arithmetic.data.sampling import TRAIN, Hashes, IntegerSampler
from conjecture.errors import InputError
from conjecture.model.config import check_range

SAMPLING_OPTIONS = ("base", "minint", "maxint", "sampling", "outcomes", "max_len")
_COMMON_OPTIONS = (*SAMPLING_OPTIONS, "layout", "repeated", "repeated_share")
_PILOT_SAMPLE_SIZE = 20_000  # examples used to estimate the distribution of the outputs
_MAX_BALANCED_OUTPUTS = 1000
_MAX_LABELS = 1000
_MAX_CAPPED_PROBABILITY = 1 / 128  # `capped` makes all more probable outcomes equally frequent
_CAPPED_CANDIDATES = 5  # for each input, since `capped` rejects most of a skewed distribution
_MAX_OVERSAMPLING = 50  # factor by which rejection sampling may favor a rare output
_MAX_EMPTY_ROUNDS = 400  # consecutive empty chunks after which a split counts as exhausted
_MAX_CHUNK_SIZE = 2**20  # integers


def build_compact_encoding(
    base: int, count: int, max_value: int, signed: bool
) -> FixedWidthEncoding:
    """Return the smallest fixed-width encoding of `count` integers up to `max_value`."""
    return FixedWidthEncoding(
        min(base, max(max_value + 1, 2)), count, count_digits(max_value, base), signed
    )


class ExampleGenerator:
    """Samples the inputs of an operation and computes their outputs."""

    def __init__(
        self, name: str, config: TaskConfig, seed: int = 0, operation: Operation | None = None
    ) -> None:
        """Look up `name` in OPERATIONS, or import `module:function`, unless given `operation`."""
        if operation is None and is_function_reference(name):
            operation = operations.import_operation(name)
        self.name = name
        self.seed = seed
        self.operation = operation = operation or operations.OPERATIONS[name]
        config.check_applicable((*_COMMON_OPTIONS, *operation.options), name)
        defaults = operations.DEFAULTS | dict(operation.defaults)
        resolved: dict[str, Any] = {
            key: default if getattr(config, key) is None else getattr(config, key)
            for key, default in defaults.items()
        }
        self.base = resolved["base"]
        self.low = resolved["minint"]
        self.high = resolved["maxint"]
        self.config = replace(config, **resolved)
        min_operand = 1 if config.sampling == "log-uniform" else operation.min_operand
        if min_operand is not None:
            check_range("minint", self.low, min_operand)
        check_range("maxint", self.high, self.low + 1, operation.max_operand or math.inf)
        check_range("repeated", config.repeated, 0, MAX_REPEATED)
        self.input_shape = operation.input_shape(self.config)
        self.max_magnitude = max(-self.low, self.high)
        self.max_input = operation.max_input(self.max_magnitude, self.config)
        self.uses_big_integers = (
            max(self.max_input, self.max_magnitude**2, config.modulus**2) >= 2**60
        )
        self.excluded_hashes: Hashes = np.empty(0, np.uint64)  # of test file inputs, sorted

    def find_domain_error(self, row: Sequence[int]) -> str | None:
        """Return the reason why the operation is undefined on `row`, or None if it is defined."""
        operation = self.operation
        if len(row) != math.prod(self.input_shape):
            return f"`{self.name}` takes {math.prod(self.input_shape)} integers, not {len(row)}"
        if operation.requires_odd_inputs and row[0] % 2 == 0:
            return f"`{self.name}` takes odd numbers"
        if operation.min_operand and not operation.has_signed_inputs and min(row) < 1:
            return f"`{self.name}` takes positive integers"
        if operation.max_operand and max(row) > operation.max_operand:
            return f"`{self.name}` takes integers up to {operation.max_operand:,}"
        return None

    def compute_outputs(self, inputs: IntegerArray) -> IntegerArray:
        """Return the exact outputs of `inputs`, as (examples, integers per output)."""
        inputs = narrow_dtype(inputs)
        exact = self.uses_big_integers or int(abs(inputs).max(initial=0)) > self.max_input
        output = self.operation.compute(inputs.astype(object) if exact else inputs, self.config)
        return narrow_dtype(np.stack(output if isinstance(output, tuple) else [output], axis=1))

    @cached_property
    def _output_bounds(self) -> tuple[int, int]:
        """The number of integers in an output, and a bound on their magnitude.

        For a user's function, the bound is the square of the maximum in a sample, and at least
        2^64.
        """
        bound = self.operation.max_output
        rng = np.random.default_rng(0)
        sample = self.compute_outputs(
            self._sample_natural(self._create_sampler(rng), 1 if bound else 2000)
        )
        max_value = bound(self.max_magnitude, self.config) if bound else int(abs(sample).max()) ** 2
        return sample.shape[1], max_value if bound else max(max_value, 2**64)

    def build_codec(self, layout: str, prefers_labels: bool = False) -> Codec:
        """Return the codec for `layout`, which is `compact`, `variable` or `int2int`.

        With `prefers_labels`, a compact output that has few possible values is one token.
        """
        operation = self.operation
        config = self.config
        is_compact = layout == "compact"
        count, max_value = self._output_bounds
        base = operation.output_base(config) or self.base
        source: Encoding = Int2IntEncoding(self.base, self.input_shape)
        if config.inputs == "residues":
            source = ResidueEncoding(self.base if layout == "int2int" else None)
        elif layout == "variable":
            source = DigitEncoding(self.base)
        elif is_compact:
            signed = operation.has_signed_inputs or self.low < 0
            source = build_compact_encoding(
                self.base, math.prod(self.input_shape), self.max_input, signed
            )
        if operation.label_range:
            return Codec(source, LabelEncoding(*operation.label_range(config)))
        if is_compact:
            is_natural_number = count == 1 and not operation.has_negative_outputs(self.low)
            has_few_values = is_natural_number and base <= max_value < _MAX_LABELS
            if prefers_labels and has_few_values and "to_base" not in operation.options:
                return Codec(source, LabelEncoding(0, max_value + 1))
            return Codec(source, DigitEncoding(min(base, max_value + 1)))
        if layout == "variable":
            return Codec(source, DigitEncoding(base))
        return Codec(source, Int2IntEncoding(base, (count,) if count > 1 else ()))

    def build_longest_example(self, codec: Codec) -> ExampleBatch:
        """Return one example with the maximum source and target lengths in `codec`."""
        count, max_value = self._output_bounds
        # No number has larger residues than -1.
        max_input = -1 if isinstance(codec.source, ResidueEncoding) else self.max_input
        if isinstance(codec.source, DigitEncoding) and (
            self.operation.has_signed_inputs or self.low < 0
        ):
            max_input = -max_input
        inputs = np.full((1, math.prod(self.input_shape)), max_input, object)
        if self.operation.label_range:
            return codec.encode(inputs, np.zeros((1, 1), int))
        sign = -1 if self.operation.has_negative_outputs(self.low) else 1
        return codec.encode(inputs, np.full((1, count), sign * max_value, object))

    def _create_sampler(self, rng: np.random.Generator) -> IntegerSampler:
        return IntegerSampler(
            rng, self.low, self.high, self.config.sampling == "log-uniform", self.uses_big_integers
        )

    def _sample_natural(self, sampler: IntegerSampler, count: int) -> IntegerArray:
        if self.operation.sample_inputs:
            return self.operation.sample_inputs(sampler, count, self.config)
        return sampler.sample_operands(count, math.prod(self.input_shape))

    def _compute_output_distribution(self, outcome_count: int) -> np.ndarray:
        weights = 1 / np.arange(1, outcome_count + 1) ** (self.config.outcomes == "log-uniform")
        return weights / weights.sum()

    def _compute_outcomes(self, inputs: IntegerArray) -> IntegerArray:
        """Return the rows whose distribution `config.outcomes` sets: by default the outputs."""
        classify = self.operation.classify_inputs
        return np.stack(classify(inputs), axis=1) if classify else self.compute_outputs(inputs)

    @cached_property
    def _acceptance_probabilities(self) -> tuple[Hashes, np.ndarray]:
        """The sorted hashes of outcomes, and the probabilities that yield `config.outcomes`."""
        sampler = self._create_sampler(np.random.default_rng(0))
        sample = self._compute_outcomes(self._sample_natural(sampler, _PILOT_SAMPLE_SIZE))
        outcomes, counts = zip(*sorted(Counter(map(tuple, sample.tolist())).items()), strict=True)
        if self.config.outcomes == "capped":
            probabilities = _MAX_CAPPED_PROBABILITY * _PILOT_SAMPLE_SIZE / np.array(counts)
        elif len(outcomes) > _MAX_BALANCED_OUTPUTS:
            raise InputError(
                f"`{self.name}` has over {_MAX_BALANCED_OUTPUTS:,} distinct outputs, too many to "
                "balance. Leave out --outcomes."
            )
        else:
            distribution = self._compute_output_distribution(len(outcomes))
            oversampling = distribution * _PILOT_SAMPLE_SIZE / np.array(counts)
            probabilities = oversampling / min(oversampling.max(), _MAX_OVERSAMPLING)
        hashes = sampling.hash_rows(narrow_dtype(outcomes))
        return np.sort(hashes), probabilities[np.argsort(hashes)]

    def _sample_candidates(self, rng: np.random.Generator, count: int) -> IntegerArray:
        """Return at most `count` inputs from all splits, distributed by `config.outcomes`."""
        sampler = self._create_sampler(rng)
        if self.config.outcomes == "natural":
            return self._sample_natural(sampler, count)
        if self.operation.conditional_sampler and self.config.outcomes != "capped":
            sample_for_outcomes, outcome_count = self.operation.conditional_sampler
            distribution = self._compute_output_distribution(outcome_count)
            outcomes = 1 + rng.choice(outcome_count, count, p=distribution)
            return sample_for_outcomes(sampler, outcomes)
        hashes, probabilities = self._acceptance_probabilities
        candidate_count = count * (_CAPPED_CANDIDATES if self.config.outcomes == "capped" else 1)
        inputs = self._sample_natural(sampler, candidate_count)
        outcome_hashes = sampling.hash_rows(self._compute_outcomes(inputs))
        indices = np.searchsorted(hashes, outcome_hashes).clip(max=len(hashes) - 1)
        thresholds = np.where(hashes[indices] == outcome_hashes, probabilities[indices], 1)
        return inputs[rng.random(candidate_count) < thresholds][:count]

    @cached_property
    def _length_limit_codec(self) -> Codec | None:
        """The codec in which `config.max_len` is checked, or None if no example exceeds it."""
        if not self.config.max_len:
            return None
        longest = self.build_longest_example(codec := self.build_codec(self.config.layout))
        fits = max(longest.sources.shape[1], longest.targets.shape[1]) < self.config.max_len
        return None if fits else codec

    def _filter_inputs(self, inputs: IntegerArray, split: str | None) -> IntegerArray:
        """Keep the `inputs` that are in `split`, not excluded, and within `config.max_len`."""
        hashes = sampling.hash_rows(inputs)
        is_accepted = sampling.is_in_split(hashes, split) if split else np.ones(len(hashes), bool)
        if split == TRAIN and len(self.excluded_hashes):
            is_accepted &= ~sampling.is_in_sorted(hashes, self.excluded_hashes)
        inputs = inputs[is_accepted]
        if self._length_limit_codec and len(inputs):
            batch = self._length_limit_codec.encode(inputs, self.compute_outputs(inputs))
            lengths = ((ids != PAD).sum(axis=1) for ids in (batch.sources, batch.targets))
            return inputs[np.maximum(*lengths) < self.config.max_len]
        return inputs

    def _collect_inputs(
        self, sample_chunk: Callable[[int], IntegerArray], count: int
    ) -> IntegerArray:
        """Call `sample_chunk` until there are `count` inputs or it is exhausted."""
        chunks = []
        collected_count = 0
        empty_rounds = 0
        while collected_count < count and empty_rounds < _MAX_EMPTY_ROUNDS:
            chunks.append(sample_chunk(count - collected_count))
            collected_count += len(chunks[-1])
            empty_rounds = 0 if len(chunks[-1]) else empty_rounds + 1
        if not collected_count:
            raise InputError(
                f"`{self.name}` has too few inputs from {self.low} to {self.high} to hold some "
                "out. Widen --minint and --maxint, or raise --max-len."
            )
        return np.concatenate(chunks)[:count]

    def _limit_chunk_size(self, requested_count: int) -> int:
        return min(requested_count, 1 + _MAX_CHUNK_SIZE // math.prod(self.input_shape))

    def sample_unsplit_inputs(self, rng: np.random.Generator, count: int) -> IntegerArray:
        """Return `count` inputs, regardless of their split."""
        return self._sample_inputs(rng, count, None)

    def _sample_inputs(
        self, rng: np.random.Generator, count: int, split: str | None = TRAIN
    ) -> IntegerArray:
        def sample_chunk(requested_count: int) -> IntegerArray:
            chunk_size = self._limit_chunk_size(requested_count * 5 // 4 + 16)
            return self._filter_inputs(self._sample_candidates(rng, chunk_size), split)

        return self._collect_inputs(sample_chunk, count)

    def _sample_without_replacement(
        self, rng: np.random.Generator, step: int, count: int
    ) -> IntegerArray:
        """Return `count` inputs from block `step` of a seeded permutation of all inputs."""
        block_size = count * 5 // 4 + 32
        indices = np.arange(step * block_size, (step + 1) * block_size, dtype=np.uint64)
        offsets = sampling.permute_indices(indices, self.high - self.low + 1, self.seed)
        inputs = self._filter_inputs(self.low + offsets.astype(int)[:, None], TRAIN)[:count]
        if missing_count := count - len(inputs):
            return np.concatenate([inputs, self._sample_inputs(rng, missing_count)])
        return inputs

    @cached_property
    def _repeated_subset(self) -> IntegerArray:
        return self._sample_inputs(np.random.default_rng([self.seed, 0, 1]), self.config.repeated)

    def sample_training_inputs(
        self, rng: np.random.Generator, step: int, count: int
    ) -> IntegerArray:
        """Return the `count` inputs of training step `step`."""
        config = self.config
        has_default_distributions = (config.sampling, config.outcomes) == ("uniform", "natural")
        if self.operation.samples_without_replacement and has_default_distributions:
            inputs = self._sample_without_replacement(rng, step, count)
        else:
            inputs = self._sample_inputs(rng, count)
        if config.repeated:
            repeated_inputs = self._repeated_subset[rng.integers(config.repeated, size=count)]
            inputs = np.where(
                rng.random((count, 1)) < config.repeated_share, repeated_inputs, inputs
            )
        return inputs

    def sample_held_out_inputs(self, split: str, count: int, seed: int = 0) -> IntegerArray:
        """Return `count` distinct inputs of `split`, or all that can be found if fewer."""
        rng = np.random.default_rng([seed, 0, 2, split == sampling.TEST])
        seen_hashes = set[int]()

        def sample_chunk(requested_count: int) -> IntegerArray:
            # A held-out split has 1 in 20 of the inputs.
            chunk_size = self._limit_chunk_size(min(22 * requested_count, 4000))
            inputs = self._filter_inputs(self._sample_candidates(rng, chunk_size), split)
            new_rows = []
            for row, input_hash in enumerate(sampling.hash_rows(inputs).tolist()):
                if input_hash not in seen_hashes:
                    seen_hashes.add(input_hash)
                    new_rows.append(row)
            return inputs[new_rows]

        return self._collect_inputs(sample_chunk, count)

    def with_distributions(
        self, sampling: str = "uniform", outcomes: str = "natural"
    ) -> ExampleGenerator:
        """Return the same task with other distributions and no repeated subset.

        Scores use the default distributions, so that runs are comparable.
        """
        config = replace(self.config, sampling=sampling, outcomes=outcomes, repeated=0)
        return ExampleGenerator(self.name, config, self.seed, self.operation)
