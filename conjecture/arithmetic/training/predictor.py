"""A trained integer model: its predictions, and test examples that it has not trained on."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.config import (
    MAX_TEST_SIZE,
    TASK_NAME,
    TEST_SIZE,
    TaskConfig,
    is_function_reference,
    reject_options,
)
from conjecture.arithmetic.data import operations
from conjecture.arithmetic.data.codecs import (
    PAD,
    Codec,
    DigitEncoding,
    ExampleBatch,
    IntegerArray,
    OpaqueEncoding,
    ValueEncoding,
    pad_rows,
    unpad_rows,
)
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.sampling import (
    TEST,
    TRAIN,
    Hashes,
    hash_rows,
    is_in_chunks,
    is_in_split,
    sample_indices,
)
from conjecture.arithmetic.data.token_cache import ProgressCallback, TokenStore, hash_sources
from conjecture.arithmetic.problem import TaskSource
from conjecture.arithmetic.problems.generator import (
    Judge,
    ProblemGenerator,
    build_tolerance_judge,
    hash_values,
)
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.arithmetic.training import sources
from conjecture.arithmetic.training.task import drop_seen_examples
from conjecture.arithmetic.training.train import TEST_FILENAME, TRAINING_HASHES_KEY
from conjecture.errors import InputError
from conjecture.model import checkpoint
from conjecture.model.beam import beam_search
from conjecture.model.devices import choose_device
from conjecture.model.greedy import decode_greedy
from conjecture.model.task import END, TokenIds, make_step_rng
from conjecture.model.transformer import Transformer

_OVERSAMPLING = 20  # rows read from a file for each row that is scored
_REPAIR_HINT = "Copy the model directory again, or train a new model."


def check_lengths(model: Transformer, sources: TokenIds, targets: TokenIds | None = None) -> None:
    """Raise InputError if `model` does not accept the lengths of `sources` or `targets`."""
    if layout := model.architecture.windows:
        expected_length = layout.field_count * layout.field_length
        lengths = (sources != PAD).sum(axis=1)
        if len(other_lengths := lengths[lengths != expected_length]):
            raise InputError(
                f"an input has {other_lengths[0]:,} tokens, but the model reads exactly "
                f"{expected_length:,}. Correct or remove it."
            )
    max_lengths = model.signature.max_source_length, model.signature.max_target_length - 1
    for name, ids, max_length in zip(
        ("input", "output"), (sources, targets), max_lengths, strict=True
    ):
        if ids is not None and ids.shape[1] > max_length:
            raise InputError(
                f"an {name} has {ids.shape[1]:,} tokens, but the model accepts at most "
                f"{max_length:,}. Remove it."
            )


def _check_encodable(codec: Codec, inputs: IntegerArray, outputs: IntegerArray) -> None:
    """Raise InputError if `codec` cannot encode an example from another range."""
    for encoding, rows in ((codec.source, inputs), (codec.target, outputs)):
        for row in rows.tolist():
            if cause := encoding.find_encoding_error(tuple(row)):
                raise InputError(
                    f"this range cannot be tested: {cause}. To test on longer inputs, train with "
                    "--layout variable and --positions relative."
                )


def decode_beams(
    model: Transformer,
    sources: TokenIds,
    beam_size: int,
    max_length: int,
    length_penalty: float = 0,
) -> list[TokenIds]:
    """Return one array of token ids for each rank in the beam, best first.

    A `beam_size` of 1 is greedy decoding. With a `length_penalty`, finished hypotheses are ranked
    by log-probability divided by length to that power.
    """
    if beam_size == 1:
        return [decode_greedy(model, sources, max_length)]
    vocabulary_size = len(model.signature.vocabulary)

    def compute_token_mask(prefixes: TokenIds, remaining_length: int) -> NDArray[np.bool_]:
        token_mask = np.full(
            (len(prefixes), vocabulary_size),
            prefixes.shape[1] < max_length and remaining_length > 1,
        )
        token_mask[:, END] = prefixes.shape[1] > 0
        return token_mask

    beams = beam_search(
        model,
        [np.array(row)[:, None] for row in unpad_rows(sources)],
        compute_token_mask,
        beam_size,
    )
    for hypotheses in beams if length_penalty else ():
        hypotheses.sort(
            key=lambda hypothesis: (
                -hypothesis.score / (len(hypothesis.tokens) + 1) ** length_penalty
            )
        )
    return [
        pad_rows(
            [hypotheses[rank].tokens if rank < len(hypotheses) else () for hypotheses in beams]
        )
        for rank in range(beam_size)
    ]


@dataclass(frozen=True)
class IntegerPredictor:
    """A trained transformer with the stored description of its integer task."""

    model: Transformer
    model_directory: Path
    settings: dict[str, Any]
    progress: dict[str, Any]
    config: TaskConfig
    codec: Codec
    file_codec: Codec
    problem_generator: ProblemGenerator | None = None  # of a built-in problem, or from the user

    @staticmethod
    def load(path: Path) -> IntegerPredictor:
        """Load the model directory or weights file `path`, on the GPU if there is one."""
        model, metadata = checkpoint.load_model_with_metadata(path)
        if model.signature.task != TASK_NAME:
            raise InputError(
                f"{path} is a model of {model.signature.task}, not of an integer task. Use it with "
                "`generate`."
            )
        try:
            settings = dict(metadata["settings"])
            progress = dict(metadata["progress"])
            codec, file_codec = (Codec.from_json(settings[name]) for name in ("codec", "exchange"))
            sides = len(codec.source.vocabulary), codec.target.vocabulary
            counts = settings["seed"], settings["batch"], settings["longest"], progress["step"]
            if sides != (model.signature.feature_count, model.signature.vocabulary) or not (
                isinstance(settings["task"], str) and all(type(n) is int and n >= 0 for n in counts)
            ):
                raise ValueError
            config = sources.deserialize_config(settings)
        except KeyError, TypeError, ValueError, AttributeError:
            raise InputError(
                f"{path}: its description of the task is damaged. {_REPAIR_HINT}"
            ) from None
        model.to(choose_device())
        model_directory = path.parent if path.is_file() else path
        problem_generator = None
        if isinstance(codec.source, ValueEncoding) and (name := settings["task"]) in PROBLEMS:
            problem_generator = ProblemGenerator(name, PROBLEMS[name], config)
        return IntegerPredictor(
            model, model_directory, settings, progress, config, codec, file_codec, problem_generator
        )

    def with_problem(self, source: TaskSource) -> IntegerPredictor:
        """Return a copy that samples and judges with `source`, the problem that it learned."""
        named_problem = sources.find_problem(source, self.config)
        generator = named_problem and ProblemGenerator(*named_problem, self.config)
        fingerprint = self.settings.get("fingerprint")
        if not generator or (
            generator.fingerprint != fingerprint
            if fingerprint
            else generator.name != self.task_name
        ):
            raise InputError(
                f"the model learned `{self.task_name}`, whose examples differ from those of this "
                "problem. Give the problem as it was in training."
            )
        return replace(self, problem_generator=generator)

    def with_tolerance(self, tolerance: float) -> IntegerPredictor:
        """Return a copy whose default judge accepts the relative error `tolerance`."""
        if self.settings.get("judged") or not self.judge:
            reject_options(["tolerance"], self.task_name)
        return replace(self, config=replace(self.config, tolerance=tolerance))

    @property
    def judge(self) -> Judge | None:
        """The problem's judge if it is known, else the tolerance judge. None is exact match."""
        if self.problem_generator and self.problem_generator.problem.judge:
            return self.problem_generator.judge
        return build_tolerance_judge(self.config, self.codec)

    @property
    def task_name(self) -> str:
        return self.settings["task"]

    @cached_property
    def generator(self) -> ExampleGenerator | None:
        """The generator of a built-in task. A function named in a model is never imported."""
        if self.settings.get("solved") and self.task_name in operations.OPERATIONS:
            return ExampleGenerator(self.task_name, self.config, self.settings["seed"])
        return None

    def predict_beams(
        self, batch: ExampleBatch, beam_size: int = 1, length_penalty: float = 0
    ) -> list[TokenIds]:
        """Return the predictions for `batch.sources`, as `decode_beams` does."""
        check_lengths(self.model, batch.sources, batch.targets)
        max_length = max(self.settings["longest"], batch.targets.shape[1]) + 1
        if not batch.targets.size and isinstance(self.codec.source, DigitEncoding | ValueEncoding):
            max_length += 4 * batch.sources.shape[1]  # a longer input may have a longer output
        return decode_beams(self.model, batch.sources, beam_size, max_length, length_penalty)

    @cached_property
    def _saved_tensors(self) -> dict[str, NDArray[Any]]:
        """The validated tensors of the model's saved test file."""
        path = self.model_directory / TEST_FILENAME
        if not path.is_file():
            raise InputError(
                f"{self.model_directory}: there is no {TEST_FILENAME}. Give a file of examples."
            )
        tensors = {
            name: ids.numpy()
            for name, ids in checkpoint.read_tensors(path, _REPAIR_HINT)[0].items()
        }
        for name, side in (("sources", self.codec.source), ("targets", self.codec.target)):
            ids = tensors.get(name, np.zeros(0))
            has_valid_shape = ids.dtype == np.int32 and ids.ndim == 2 and ids.size
            if not (
                has_valid_shape and len(ids) == len(tensors["sources"]) and ids[:, 0].min() > PAD
            ) or (ids.min() < PAD or ids.max() >= len(side.vocabulary)):
                raise InputError(f"{path}: these are not examples for this model. {_REPAIR_HINT}")
        return tensors

    def load_test_examples(self, limit: int | None = None) -> ExampleBatch:
        """Return the test examples saved with the model, or a uniform sample of `limit`."""
        indices = sample_indices(len(self._saved_tensors["sources"]), limit)
        sides = (
            self._saved_tensors[name][indices].astype(np.int64) for name in ("sources", "targets")
        )
        return ExampleBatch(*sides)[:]

    def generate_test_examples(
        self, function: str | None, limit: int | None, seed: int, options: Mapping[str, Any]
    ) -> ExampleBatch:
        """Generate `limit` examples of the test split. `function` is the user's, if any.

        `options` replace fields of the training config, such as `maxint`.
        """
        if problem_generator := self.problem_generator:
            name, problem = problem_generator.name, problem_generator.problem
            problem_generator = ProblemGenerator(name, problem, replace(self.config, **options))
            pairs = problem_generator.sample_held_out_pairs(TEST, limit or problem.test_size, seed)
            return problem_generator.encode_pairs(pairs, self.codec)
        if function and function != self.task_name:
            raise InputError(
                f"the model learned `{self.task_name}`, not `{function}`. Name that one."
            )
        generator = ExampleGenerator(function, self.config) if function else self.generator
        if not generator:
            raise InputError(
                f"new examples of `{self.task_name}` cannot be generated from the model alone. "
                "Name the function after it, or leave out the options that generate examples."
            )
        config = replace(generator.with_distributions().config, **options)
        generator = ExampleGenerator(generator.name, config, generator.seed, generator.operation)
        inputs = generator.sample_held_out_inputs(TEST, limit or TEST_SIZE, seed)
        outputs = generator.compute_outputs(inputs)
        if options.keys() - {"sampling", "outcomes"}:
            _check_encodable(self.codec, inputs, outputs)
        batch = self.codec.encode(inputs, outputs)
        if "data" in self.settings:
            batch, _ = self.drop_training_examples(batch, self.task_name)
        return batch

    def read_unseen_examples(
        self, path: Path, limit: int | None, report: ProgressCallback
    ) -> tuple[ExampleBatch, int | None]:
        """Read the first `limit` examples of `path`, then apply `drop_training_examples`."""
        batch = sources.read_examples(
            path, self.codec, self.file_codec, self.generator, report, limit
        )
        return self.drop_training_examples(batch, path)

    def sample_unseen_examples(
        self, path: Path, limit: int | None, report: ProgressCallback
    ) -> tuple[ExampleBatch, int | None]:
        """Like `read_unseen_examples`, but `limit` takes a uniform sample of the result."""
        # Training examples are dropped after reading, and may be nine tenths of the file.
        read_count = limit and min(max(_OVERSAMPLING * limit, TEST_SIZE), MAX_TEST_SIZE)
        batch = sources.read_examples(
            path,
            self.codec,
            self.file_codec,
            self.generator,
            report,
            read_count,
            sample=bool(limit),
        )
        if self.problem_generator:
            sources.check_answers(self.problem_generator, self.codec, batch, path)
        batch, overlap_count = self.drop_training_examples(batch, path)
        return batch[sample_indices(len(batch), limit)], overlap_count

    def drop_training_examples(
        self, batch: ExampleBatch, name: object
    ) -> tuple[ExampleBatch, int | None]:
        """Return `batch` without the training inputs, and their count (None if unknown)."""
        is_seen = (
            self._is_in_training_file(batch, name)
            if "data" in self.settings
            else self._is_in_generated_stream(batch, name)
        )
        if is_seen is None or self.settings.get("start"):
            warnings.warn(
                f"{name}: the model's training inputs are not all known, so the score may include "
                "examples that it has seen.",
                stacklevel=1,
            )
        if is_seen is None:
            return batch, None
        return drop_seen_examples(batch, is_seen, name), int(is_seen.sum())

    def _is_in_training_file(self, batch: ExampleBatch, name: object) -> NDArray[np.bool_] | None:
        """Return a mask of the inputs of `batch` in the training file, or None if unknown."""
        hashes = hash_sources(batch.sources)
        is_split = self.settings.get("split")
        is_trainable = is_in_split(hashes, TRAIN) if is_split else np.ones(len(hashes), bool)
        has_test = (self.model_directory / TEST_FILENAME).is_file()
        if has_test and TRAINING_HASHES_KEY in self._saved_tensors:
            return is_trainable & is_in_chunks(hashes, [self._saved_tensors[TRAINING_HASHES_KEY]])
        if store := TokenStore.load_cached(self.settings["data"], require_checksum=False):
            return is_trainable & store.contains_sources(batch.sources)
        if not (is_split or Path(str(name)).name == self.task_name):
            return None
        # With no record of the training inputs, every input that could be one is excluded.
        if is_trainable.all():
            raise InputError(
                f"{name}: the model may have trained on every input, and the token cache no longer "
                "says which. Repeat its `train` command to restore that record."
            )
        return is_trainable

    def _is_in_generated_stream(
        self, batch: ExampleBatch, name: object
    ) -> NDArray[np.bool_] | None:
        """Return a mask of the inputs of `batch` that training generated, or None if unknown.

        Generation is deterministic given the seed, so the training inputs are replayed.
        """
        if isinstance(self.codec.source, ValueEncoding):
            return self._is_in_problem_stream(batch)
        inputs = sources.decode_inputs(self.codec, batch, name)
        generator = self.generator
        hashes = hash_rows(inputs)
        seed = self.settings["seed"]
        if not is_in_split(hashes, TRAIN).any():
            return np.zeros(len(hashes), bool)
        needs_outputs = self.config.outcomes != "natural" or self.config.max_len
        if not generator and is_function_reference(self.task_name) and not needs_outputs:
            generator = ExampleGenerator(
                self.task_name,
                self.config,
                seed,
                operations.build_input_only_operation(inputs.shape[1]),
            )
        if not generator or isinstance(self.codec.source, OpaqueEncoding):
            return None
        generator.excluded_hashes = self._saved_tensors.get("excluded", generator.excluded_hashes)

        def replay_training_hashes() -> Iterator[Hashes]:
            for step in range(self.progress["step"]):
                rng = make_step_rng(seed, step)
                yield hash_rows(generator.sample_training_inputs(rng, step, self.settings["batch"]))

        return is_in_chunks(hashes, replay_training_hashes())

    def _is_in_problem_stream(self, batch: ExampleBatch) -> NDArray[np.bool_] | None:
        """Like `_is_in_generated_stream`, for a problem."""
        hashes = hash_values(self.codec.source.decode_values(batch.sources))
        excluded_hashes = self._saved_tensors.get("excluded", hashes[:0])
        if not (is_in_split(hashes, TRAIN) & ~np.isin(hashes, excluded_hashes)).any():
            return np.zeros(len(hashes), bool)
        if not (generator := self.problem_generator):
            return None
        generator.excluded_hashes = excluded_hashes
        steps = (
            generator.sample_pairs(
                make_step_rng(self.settings["seed"], step), self.settings["batch"]
            )
            for step in range(self.progress["step"])
        )
        return is_in_chunks(hashes, (hash_values([x for x, _ in pairs]) for pairs in steps))
