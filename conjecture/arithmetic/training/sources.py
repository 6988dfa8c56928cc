"""Building a task from its source: a task name, a function, a table, a token file or a corpus."""

import heapq
import itertools
import math
import random
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.arithmetic.config import (
    MAX_TEST_SIZE,
    OPTIONAL_TASK_CONFIG_KEYS,
    TASK_CONFIG_KEYS,
    TaskConfig,
    is_function_reference,
)
from conjecture.arithmetic.data import corpus, csv_reader, operations, sampling
from conjecture.arithmetic.data.codecs import (
    Codec,
    DigitEncoding,
    ExampleBatch,
    Int2IntEncoding,
    IntegerArray,
    LabelEncoding,
    OpaqueEncoding,
    Row,
    ValueEncoding,
    narrow_dtype,
    parse_data_types,
)
from conjecture.arithmetic.data.generator import ExampleGenerator, build_compact_encoding
from conjecture.arithmetic.data.sampling import TEST, TRAIN, VALID
from conjecture.arithmetic.data.token_cache import ProgressCallback, TokenStore, tokenize_file
from conjecture.arithmetic.data.values import Value
from conjecture.arithmetic.problem import Problem, TaskSource
from conjecture.arithmetic.problems.generator import ProblemGenerator, hash_values
from conjecture.arithmetic.problems.reader import read_value_examples
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.arithmetic.training.problem_task import ProblemTask, resolve_problem
from conjecture.arithmetic.training.task import (
    FileTask,
    GeneratedTask,
    IntegerTask,
    drop_seen_examples,
)
from conjecture.errors import InputError

_REPETITION_OPTIONS = ("repeated", "repeated_share")
_DEFAULT_BASE = operations.DEFAULTS["base"]
_SPLIT_FILENAMES = tuple(map(corpus.get_split_filename, (TRAIN, VALID, TEST)))
_CHUNK_ROW_COUNT = 4096  # table rows encoded per call
_MAX_LABELS = 100  # a table's signed outputs are one token each if their range is smaller


def resolve_task_name(source: str | Path) -> str | None:
    """Return the task or function that `source` names, or None if it is a file or corpus."""
    if Path(source).is_file() or corpus.is_corpus(Path(source)):
        return None
    if operations.normalize_task_name(source) in operations.OPERATIONS | PROBLEMS:
        return operations.normalize_task_name(source)
    return str(source) if is_function_reference(source) else None


def suggest_task_name(name: object) -> str:
    return operations.suggest_task_name(name, PROBLEMS)


def find_problem(source: TaskSource, config: TaskConfig) -> tuple[str, Problem] | None:
    """Return the name and the problem of `source`, or None if it is an operation or a path."""
    definition = resolve_task_name(source) if isinstance(source, str | Path) else source
    return resolve_problem(definition, config) if definition else None


def build_task_config(source: TaskSource, options: Mapping[str, Any]) -> TaskConfig:
    """Return the config with `options`, and the sampler's defaults if `source` is a problem."""
    config = TaskConfig.from_options(options, source)
    if not (named_problem := find_problem(source, config)):
        return config
    defaults = named_problem[1].sampler_defaults.items()
    return TaskConfig(**{key: value for key, value in defaults if value is not None} | {**options})


def load_integer_task(
    source: TaskSource,
    config: TaskConfig,
    seed: int,
    test_path: Path | None,
    report: ProgressCallback,
    prefers_labels: bool = False,
) -> IntegerTask:
    """Return the task for `source`. The examples of `test_path`, if given, are held out.

    `prefers_labels` is as in `ExampleGenerator.build_codec`.
    """
    path = Path(str(source))
    task: IntegerTask
    if named_problem := find_problem(source, config):
        task = ProblemTask(ProblemGenerator(*named_problem, config))
    elif name := resolve_task_name(str(source)):
        task = GeneratedTask(ExampleGenerator(name, config, seed), prefers_labels)
    elif not path.exists():
        raise InputError(
            f"`{source}` is neither a corpus directory nor a task, nor a file of examples. "
            f"{suggest_task_name(source)}"
        )
    elif path.is_dir():
        task = _load_corpus_task(path, config, report)
    elif not config.data_types and csv_reader.is_table(path):
        task = _load_table_task(path, config, test_path, report)
    else:
        config.check_applicable(
            (*_REPETITION_OPTIONS, *(("data_types", "base") if config.data_types else ())), source
        )
        codec = Codec(OpaqueEncoding(), OpaqueEncoding())
        if config.data_types:
            config = replace(config, base=config.base or _DEFAULT_BASE)
            codec = parse_data_types(config.data_types or "", config.base or _DEFAULT_BASE)
        task = FileTask(path.name, config, load_token_store(path, codec, report), not test_path)
    if test_path:
        test_batch = reserve_test_examples(task, test_path, report)
        task.held_out_batches |= {VALID: test_batch, TEST: test_batch}
    return task


def warn_of_overlap(path: object, seen_count: int, total_count: int) -> None:
    warnings.warn(
        f"{path}: {seen_count:,} of {total_count:,} inputs are among the training examples. They "
        "are left out of the score.",
        stacklevel=1,
    )


def load_token_store(
    path: Path, codec: Codec, report: ProgressCallback, max_count: int | None = None
) -> TokenStore:
    """Return the store of the first `max_count` examples of `path`, and emit its warnings."""
    store = tokenize_file(path, codec, report, max_count)
    for text in store.warnings:
        warnings.warn(f"{path}:{text}", stacklevel=1)
    return store


def reserve_test_examples(
    task: IntegerTask, path: Path, report: ProgressCallback, max_count: int | None = None
) -> ExampleBatch:
    """Read test examples from `path`, and keep them disjoint from the training set of `task`.

    A file task drops the overlapping test examples. A generated task excludes their inputs from
    training.
    """
    batch = read_examples(path, task.codec, task.file_codec, task.generator, report, max_count)
    if isinstance(task, FileTask):
        if (is_seen := task.store.contains_sources(batch.sources)).any():
            warn_of_overlap(path, int(is_seen.sum()), len(is_seen))
        return drop_seen_examples(batch, is_seen, path)
    if isinstance(task, ProblemTask):
        generator = task.problem_generator
        check_answers(generator, task.codec, batch, path)
        generator.excluded_hashes = np.unique(
            hash_values(task.codec.source.decode_values(batch.sources))
        )
        task.settings["excluded"] = int(generator.excluded_hashes.sum())
        return batch
    assert task.generator
    hashes = sampling.hash_rows(decode_inputs(task.codec, batch, path))
    task.generator.excluded_hashes = np.union1d(task.generator.excluded_hashes, hashes)
    task.settings["excluded"] = int(task.generator.excluded_hashes.sum())
    return batch


def decode_inputs(codec: Codec, batch: ExampleBatch, name: object) -> IntegerArray:
    """Decode the sources of `batch` into one array. `name` prefixes any error message."""
    return _stack_rows(codec.source.decode(batch.sources), name)


def _stack_rows(rows: list[Row | None], name: object) -> IntegerArray:
    for number, row in enumerate(rows, 1):
        if row is None or len(row) != len(rows[0] or ()):
            raise InputError(
                f"{name}: example {number} does not have the task's shape. Correct it."
            )
    return narrow_dtype(rows)


def read_examples(
    path: Path,
    codec: Codec,
    file_codec: Codec,
    generator: ExampleGenerator | None,
    report: ProgressCallback,
    max_count: int | None = None,
    sample: bool = False,
) -> ExampleBatch:
    """Read a table, a token file in `file_codec` or a corpus test split; encode it in `codec`.

    `max_count` keeps the first examples or, with `sample`, a uniform sample of the whole file. If
    there is a `generator`, the outputs are checked against it.
    """
    if path.is_dir():
        file_codec = corpus.read_corpus(path).codec
        path = path / corpus.get_split_filename(TEST)
    read_count = max_count or MAX_TEST_SIZE + 1
    rng = random.Random(0)

    def select_rows[T](rows: Iterator[T]) -> list[T]:
        if sample:
            return heapq.nsmallest(read_count, rows, key=lambda _: rng.random())
        return list(itertools.islice(rows, read_count))

    locations: tuple[str, ...] = ()
    if isinstance(codec.source, ValueEncoding):
        is_corpus_split = corpus.is_corpus(path.parent) and path.name in _SPLIT_FILENAMES
        if is_corpus_split:
            store = load_token_store(path, codec, report, None if sample else read_count)
            batch = store.read_batch(sampling.sample_indices(store.example_count, read_count))
        else:
            examples = select_rows(read_value_examples(path, codec.source.base))
            batch = _encode_value_examples(codec, examples, path)
    elif not isinstance(codec.source, OpaqueEncoding) and csv_reader.is_table(path):
        selected_rows = select_rows(csv_reader.read_integer_rows(path))
        target = file_codec.target
        output_count = math.prod(target.shape) if isinstance(target, Int2IntEncoding) else 1
        locations = tuple(location for location, _ in selected_rows)
        inputs = [row[:-output_count] for _, row in selected_rows]
        outputs = [row[-output_count:] for _, row in selected_rows]
        batch = _encode_examples(codec, locations, inputs, outputs)
    else:
        store = load_token_store(path, file_codec, report, None if sample else read_count)
        indices = sampling.sample_indices(store.example_count, read_count)
        batch = store.read_batch(indices)
        locations = tuple(f"{path}: example {index + 1}" for index in indices.tolist())
        if file_codec != codec:
            decoded_outputs = _stack_rows(file_codec.target.decode(batch.targets), path)
            inputs = decode_inputs(file_codec, batch, path).tolist()
            batch = _encode_examples(codec, locations, inputs, decoded_outputs.tolist())
    if len(batch) > MAX_TEST_SIZE:
        raise InputError(f"{path}: there are over {MAX_TEST_SIZE:,} examples. Score fewer.")
    if generator:
        _check_outputs(generator, codec, batch, locations)
    return batch


def _encode_examples(codec: Codec, locations: Any, inputs: Any, outputs: Any) -> ExampleBatch:
    for location, source, target in zip(locations, inputs, outputs, strict=True):
        if cause := codec.source.find_encoding_error(source):
            raise InputError(f"{location}: in the input, {cause}. Correct or remove the example.")
        if cause := codec.target.find_encoding_error(target):
            raise InputError(f"{location}: in the output, {cause}. Correct or remove the example.")
    return codec.encode(narrow_dtype(inputs), narrow_dtype(outputs))


def _encode_value_examples(
    codec: Codec, examples: list[tuple[str, Value, Value]], path: Path
) -> ExampleBatch:
    if not examples:
        raise InputError(f"{path}: there are no examples. Give one per line.")
    sides: list[Any] = [[], []]
    for location, *values in examples:
        for side, encoding, value in zip(sides, (codec.source, codec.target), values, strict=True):
            assert isinstance(encoding, ValueEncoding)
            try:
                side.append(encoding.coerce_value(value))
            except ValueError as error:
                raise InputError(f"{location}: {error}. Correct or remove the example.") from None
    return codec.encode(*sides)


def check_answers(
    generator: ProblemGenerator, codec: Codec, batch: ExampleBatch, path: Path
) -> None:
    """Raise InputError if most of the first 200 examples of `batch` disagree with `generator`."""
    if not generator.problem.function:
        return
    inputs = codec.source.decode_values(batch.sources[:200])
    provided = codec.target.decode_values(batch.targets[:200])
    judge = generator.judge or (lambda *_: False)
    try:
        triples = zip(inputs, provided, generator.compute_answers(inputs), strict=True)
    except InputError as error:
        raise InputError(f"{path}: this is no file of `{generator.name}`: {error}") from None
    if 2 * sum(triple[1] == triple[2] or judge(*triple) for triple in triples) < len(inputs):
        raise InputError(
            f"{path}: most answers are not those of `{generator.name}`. Give a file of that task, "
            f"with any tokens in base {generator.config.base}."
        )


def _check_outputs(
    generator: ExampleGenerator, codec: Codec, batch: ExampleBatch, locations: Any
) -> None:
    """Raise InputError if most of the first 200 examples disagree with `generator`.

    A file in another base, or of another task, parses correctly; only its outputs reveal it.
    """
    sample = batch[:200]
    inputs = decode_inputs(codec, sample, locations[0])
    outputs = codec.target.decode(sample.targets)
    wrong_locations = [
        location
        for location, row, output in zip(locations, inputs.tolist(), outputs, strict=False)
        if generator.find_domain_error(row)
        or tuple(generator.compute_outputs(narrow_dtype([row]))[0]) != output
    ]
    if 2 * len(wrong_locations) > len(sample):
        raise InputError(
            f"{wrong_locations[0]}: like most rows of the file, this is no example of "
            f"`{generator.name}`. Give a file of that task, with any tokens in base "
            f"{generator.base}."
        )


def _load_corpus_task(directory: Path, config: TaskConfig, report: ProgressCallback) -> FileTask:
    config.check_applicable(_REPETITION_OPTIONS, directory)
    description = corpus.read_corpus(directory)
    config = replace(
        description.config, repeated=config.repeated, repeated_share=config.repeated_share
    )
    store = load_token_store(
        directory / corpus.get_split_filename(TRAIN), description.codec, report
    )
    generator = (
        ExampleGenerator(description.name, description.config)
        if description.name in operations.OPERATIONS
        else None
    )
    task = FileTask(description.name, config, store, False, generator=generator)
    task.settings |= description.metadata
    for split in (VALID, TEST):
        task.held_out_batches[split] = reserve_test_examples(
            task, directory / corpus.get_split_filename(split), report, MAX_TEST_SIZE
        )
    return task


def _load_table_task(
    path: Path, config: TaskConfig, test_path: Path | None, report: ProgressCallback
) -> FileTask:
    """Load a table in two passes: one finds the range of each side, and one tokenizes.

    The range covers `test_path` too, so that the codec can encode the test examples.
    """
    config.check_applicable((*_REPETITION_OPTIONS, "base", "layout", "outputs"), path)
    config = replace(config, base=config.base or _DEFAULT_BASE)
    output_start = -config.outputs
    low, high = [math.inf] * 2, [-math.inf] * 2
    table_paths = (
        [test_path, path]
        if test_path and test_path.is_file() and csv_reader.is_table(test_path)
        else [path]
    )
    all_rows = itertools.chain.from_iterable(map(csv_reader.read_integer_rows, table_paths))
    for count, (location, row) in enumerate(all_rows):
        if len(row) <= config.outputs:
            raise InputError(
                f"{location}: there are {len(row)} columns, and --outputs is {config.outputs}. "
                "Give the inputs, then the outputs."
            )
        for side, side_values in enumerate((row[:output_start], row[output_start:])):
            low[side] = min(low[side], *side_values)
            high[side] = max(high[side], *side_values)
        if count % 100_000 == 0:
            report(f"{path}: {count:,} rows checked")
    base = config.base or _DEFAULT_BASE
    sizes = (len(row) + output_start, config.outputs)
    file_codec = codec = Codec(*(Int2IntEncoding(base, (size,) * (size > 1)) for size in sizes))
    if config.layout == "compact":
        source = build_compact_encoding(base, sizes[0], int(max(high[0], -low[0])), low[0] < 0)
        uses_labels = config.outputs == 1 and low[1] < 0 and high[1] - low[1] < _MAX_LABELS
        codec = Codec(
            source,
            LabelEncoding(int(low[1]), int(high[1]) + 1) if uses_labels else DigitEncoding(base),
        )
    elif config.layout == "variable":
        codec = Codec(DigitEncoding(base), DigitEncoding(base))

    def format_lines() -> Iterator[tuple[int, str]]:
        rows = csv_reader.read_integer_rows(path)
        while chunk := list(itertools.islice(rows, _CHUNK_ROW_COUNT)):
            values = narrow_dtype([row for _, row in chunk])
            line_numbers = (int(location.rpartition(":")[2]) for location, _ in chunk)
            texts = codec.format_lines(
                codec.encode(values[:, :output_start], values[:, output_start:])
            )
            yield from zip(line_numbers, texts, strict=True)

    store = tokenize_file(path, codec, report, None, format_lines)
    return FileTask(path.name, config, store, not test_path, file_codec)


def deserialize_config(settings: Mapping[str, Any]) -> TaskConfig:
    """Return the TaskConfig in a model's `settings`, which also hold the trainer's keys."""
    keys = settings.keys() & {*TASK_CONFIG_KEYS, *OPTIONAL_TASK_CONFIG_KEYS}
    return TaskConfig.from_json({key: settings[key] for key in keys})
