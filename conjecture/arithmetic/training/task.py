"""Integer tasks as the trainer sees them: examples generated on demand or read from a file."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from conjecture.arithmetic.config import TASK_NAME, TEST_SIZE, TaskConfig
from conjecture.arithmetic.data import sampling
from conjecture.arithmetic.data.codecs import Codec, ExampleBatch
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.sampling import TEST, TRAIN, VALID
from conjecture.arithmetic.data.token_cache import TokenStore
from conjecture.arithmetic.problems.generator import build_tolerance_judge
from conjecture.arithmetic.training.analysis import ScoredBatch, tabulate_by_loop_lengths
from conjecture.errors import InputError
from conjecture.model.task import Predict, Signature, TokenIds

VALIDATION_SIZE = 2000
_MIN_POSITIONS = 512  # lets a model be evaluated on examples longer than those it trained on


class IntegerTask:
    """Base of integer tasks. `settings` is stored with the model, so its keys are format 1.

    The model uses `codec`. Files of tokens for the task use `file_codec`, which may differ.
    """

    def __init__(
        self,
        name: str,
        config: TaskConfig,
        codec: Codec,
        file_codec: Codec,
        max_lengths: tuple[int, int],
        generator: ExampleGenerator | None,
    ) -> None:
        self.name = name
        self.config = config
        self.generator = generator
        self.codec = codec
        self.file_codec = file_codec
        self.max_lengths = max_lengths
        max_source, max_target = (max(length + 1, _MIN_POSITIONS) for length in max_lengths)
        feature_count = len(codec.source.vocabulary)
        self.signature = Signature(
            TASK_NAME, feature_count, codec.target.vocabulary, max_source, max_target
        )
        self.settings: dict[str, Any] = {"task": name, **config.to_json()}
        self.settings |= {"codec": codec.to_json(), "exchange": file_codec.to_json()}
        self.settings |= {"longest": max_lengths[1], "solved": bool(generator)}
        self.held_out_batches: dict[str, ExampleBatch] = {}  # from the user's files, by split
        self.judge = build_tolerance_judge(config, codec)

    def sample_arrays(
        self, rng: np.random.Generator, step: int, count: int
    ) -> tuple[TokenIds, TokenIds]:
        """Return the source and target ids of the `count` examples of training step `step`."""
        raise NotImplementedError

    def _sample_reserved(self, split: str, count: int) -> ExampleBatch:
        raise NotImplementedError

    def sample_held_out(self, split: str, count: int = TEST_SIZE) -> ExampleBatch:
        """Return at most `count` examples of `split`, from the user's file if there is one."""
        provided = self.held_out_batches.get(split)
        if provided is None:
            return self._sample_reserved(split, count)
        return provided[sampling.sample_indices(len(provided), count)]

    def _generate_held_out(self, split: str, count: int) -> ExampleBatch:
        assert self.generator
        inputs = self.generator.with_distributions().sample_held_out_inputs(split, count)
        return self.codec.encode(inputs, self.generator.compute_outputs(inputs))

    @cached_property
    def _validation_batch(self) -> ExampleBatch:
        return self.sample_held_out(VALID, VALIDATION_SIZE)

    def compute_metrics(self, predict: Predict) -> dict[str, Any]:
        """Return the validation metrics of `predict`, which maps sources and targets to ids."""
        batch = self._validation_batch
        # A judge reads whole answers, and teacher forcing is valid only up to the first error.
        predicted_ids = predict(batch.sources, batch.targets, is_greedy=bool(self.judge))
        scored = ScoredBatch(self.codec, batch, predicted_ids, self.judge)
        scores: dict[str, Any] = {"accuracy": float(scored.is_correct.mean())}
        if self.generator and "loops" in self.generator.operation.analyses:
            scores["loops"] = tabulate_by_loop_lengths(scored)
        return scores


class GeneratedTask(IntegerTask):
    """A task whose examples come from an `ExampleGenerator`."""

    def __init__(self, generator: ExampleGenerator, prefers_labels: bool = False) -> None:
        codec = generator.build_codec(generator.config.layout, prefers_labels)
        longest = generator.build_longest_example(codec)
        max_lengths = longest.sources.shape[1], longest.targets.shape[1]
        file_codec = generator.build_codec("int2int")
        super().__init__(
            generator.name, generator.config, codec, file_codec, max_lengths, generator
        )

    def sample_arrays(
        self, rng: np.random.Generator, step: int, count: int
    ) -> tuple[TokenIds, TokenIds]:
        assert self.generator
        inputs = self.generator.sample_training_inputs(rng, step, count)
        batch = self.codec.encode(inputs, self.generator.compute_outputs(inputs))
        if batch.targets.shape[1] > self.max_lengths[1]:
            raise InputError(
                f"`{self.name}` returned an output of {batch.targets.shape[1]} tokens, far longer "
                "than any of its first 2,000. Write its examples to a CSV file, and train on that."
            )
        return batch.sources, batch.targets

    def _sample_reserved(self, split: str, count: int) -> ExampleBatch:
        return self._generate_held_out(split, count)


class FileTask(IntegerTask):
    """A task whose examples are the rows of `store`.

    Rows are sampled with replacement, or read in order if `is_sequential`. If `is_hash_split`, the
    rows whose inputs hash to the validation or test split are held out.
    """

    def __init__(
        self,
        name: str,
        config: TaskConfig,
        store: TokenStore,
        is_hash_split: bool,
        file_codec: Codec | None = None,
        generator: ExampleGenerator | None = None,
        is_sequential: bool = False,
    ) -> None:
        file_codec = file_codec or store.codec
        super().__init__(name, config, store.codec, file_codec, store.max_lengths, generator)
        self.store = store
        self.is_hash_split = is_hash_split
        self.is_sequential = is_sequential
        self.settings |= {"data": store.digest, "split": is_hash_split, "in_order": is_sequential}
        if config.repeated >= store.example_count:
            raise InputError(
                f"the repeated subset has {config.repeated:,} examples, and {name} only "
                f"{store.example_count:,}. Make the subset smaller."
            )
        if is_hash_split and not (
            len(store.find_split_rows(TRAIN, 1)) and len(self._sample_reserved(TEST, 1))
        ):
            raise InputError(
                f"{name} has too few different inputs to hold some out. Add examples, or give a "
                "file of test examples."
            )

    def _sample_rows(self, rng: np.random.Generator, count: int) -> TokenIds:
        subset_size = self.config.repeated
        row_count = self.store.example_count
        is_repeated = rng.random(count) < (self.config.repeated_share if subset_size else 0)
        return rng.integers(
            np.where(is_repeated, 0, subset_size), np.where(is_repeated, subset_size, row_count)
        )

    def sample_arrays(
        self, rng: np.random.Generator, step: int, count: int
    ) -> tuple[TokenIds, TokenIds]:
        sequential_rows = (step * count + np.arange(count)) % self.store.example_count
        rows = sequential_rows if self.is_sequential else self._sample_rows(rng, count)
        pending = np.arange(count if self.is_hash_split else 0)
        while len(pending):  # resample the rows that belong to a held-out split
            pending = pending[~sampling.is_in_split(self.store.read_hashes(rows[pending]), TRAIN)]
            rows[pending] = rng.integers(self.store.example_count, size=len(pending))
        batch = self.store.read_batch(rows)
        return batch.sources, batch.targets

    def iterate_training_batches(
        self, batch_size: int, limit: int | None = None
    ) -> Iterator[ExampleBatch]:
        """Yield each training example once, or a uniform sample of `limit` of them."""
        if limit:
            sample = (
                self.store.sample_split_rows(TRAIN, limit)
                if self.is_hash_split
                else sampling.sample_indices(self.store.example_count, limit)
            )
            for start in range(0, len(sample), batch_size):
                yield self.store.read_batch(sample[start : start + batch_size])
            return
        for start in range(0, self.store.example_count, batch_size):
            rows = np.arange(start, min(start + batch_size, self.store.example_count))
            if self.is_hash_split:
                rows = rows[sampling.is_in_split(self.store.read_hashes(rows), TRAIN)]
            if len(rows):
                yield self.store.read_batch(rows)

    def _sample_reserved(self, split: str, count: int) -> ExampleBatch:
        if not self.is_hash_split:
            batch = self._generate_held_out(split, count)
            return drop_seen_examples(
                batch, self.store.contains_sources(batch.sources), "the generated test"
            )
        # In a short file, one of the two held-out splits may be empty.
        samples = (self.store.sample_split_rows(name, count) for name in (split, VALID, TEST))
        return self.store.read_batch(next(filter(len, samples), np.zeros(0, np.int64)))


def drop_seen_examples(batch: ExampleBatch, is_seen: np.ndarray, name: object) -> ExampleBatch:
    """Return the examples of `batch` not marked in `is_seen`; raise InputError if none remain."""
    if is_seen.all():
        raise InputError(
            f"{name}: all {len(is_seen):,} inputs are among the training examples, so none can be "
            "scored. Give examples that were held out."
        )
    return batch[~is_seen]
