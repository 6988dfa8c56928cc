"""Corpora of integer tasks: a file of tokens for each split, and `corpus.json`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conjecture.arithmetic.config import TASK_NAME, TEST_SIZE, TaskConfig
from conjecture.arithmetic.data.codecs import Codec, ExampleBatch
from conjecture.arithmetic.data.generator import SAMPLING_OPTIONS, ExampleGenerator
from conjecture.arithmetic.data.sampling import TEST, TRAIN, VALID
from conjecture.errors import InputError
from conjecture.files import write_atomically
from conjecture.model.corpus import METADATA_FILE, read_corpus_metadata, write_corpus_metadata
from conjecture.model.task import make_step_rng
from conjecture.outputs import stage_directory

FORMAT = 1
DEFAULT_EXAMPLE_COUNT = 200_000  # in the training split
_CHUNK_SIZE = 2000  # examples


@dataclass(frozen=True)
class Corpus:
    """The description of a corpus: its task `name`, options and codec."""

    name: str
    config: TaskConfig
    codec: Codec
    metadata: Mapping[str, Any] = field(default_factory=dict)  # such as the experiment


def get_split_filename(split: str) -> str:
    return f"{split}.txt"


def is_corpus(directory: Path) -> bool:
    return (directory / METADATA_FILE).is_file()


def read_corpus(directory: Path) -> Corpus:
    """Read the `corpus.json` of `directory`. Raise InputError if it is damaged."""
    metadata = read_corpus_metadata(directory, FORMAT)
    try:
        if metadata["task"] != TASK_NAME:
            raise InputError(
                f"{directory}: this is a corpus of {metadata['task']}, not of an integer task."
            )
        config = TaskConfig.from_json(metadata["config"])
        codec = Codec.from_json(metadata["codec"])
        return Corpus(str(metadata["name"]), config, codec, dict(metadata["notes"]))
    except KeyError, TypeError, AttributeError:
        raise InputError(
            f"{directory / METADATA_FILE}: it is damaged. Run `build-pairs` again."
        ) from None


def write_corpus(
    output_directory: Path,
    corpus: Corpus,
    splits: Mapping[str, Iterable[ExampleBatch]],
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Write `splits` and `corpus.json`, and return a summary with the example counts.

    Nothing in `output_directory` changes until every file is complete.
    """
    counts = dict.fromkeys(splits, 0)
    with stage_directory(output_directory, METADATA_FILE) as staging_directory:
        for split, chunks in splits.items():
            with (
                write_atomically(staging_directory / get_split_filename(split)) as path,
                path.open("w", encoding="utf-8") as file,
            ):
                for batch in chunks:
                    file.writelines(corpus.codec.format_lines(batch))
                    counts[split] += len(batch)
                    report(f"{counts[split]:,} examples in {get_split_filename(split)}")
        metadata = {"task": TASK_NAME, "name": corpus.name, **counts, "notes": corpus.metadata}
        metadata |= {"config": corpus.config.to_json(), "codec": corpus.codec.to_json()}
        write_corpus_metadata(staging_directory, metadata, FORMAT)
    return {"task": corpus.name, **counts, **corpus.metadata}


def build_corpus(
    name: str,
    config: TaskConfig,
    count: int | None,
    seed: int,
    output_directory: Path,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Generate a corpus of the task `name` with `count` training examples; return its summary."""
    generator = ExampleGenerator(name, config, seed)
    total = count or DEFAULT_EXAMPLE_COUNT
    config.check_applicable(
        (*SAMPLING_OPTIONS, *generator.operation.options, "repeated", "repeated_share"),
        "build-pairs",
    )
    codec = generator.build_codec("int2int")

    def generate_training_batches() -> Iterator[ExampleBatch]:
        for step, start in enumerate(range(0, total, _CHUNK_SIZE)):
            inputs = generator.sample_training_inputs(make_step_rng(seed, step), step, _CHUNK_SIZE)[
                : total - start
            ]
            yield codec.encode(inputs, generator.compute_outputs(inputs))

    def generate_held_out_batches(split: str) -> Iterator[ExampleBatch]:
        inputs = generator.with_distributions().sample_held_out_inputs(
            split, min(TEST_SIZE, max(total // 2, 100)), seed
        )
        yield codec.encode(inputs, generator.compute_outputs(inputs))

    splits = {
        TRAIN: generate_training_batches(),
        VALID: generate_held_out_batches(VALID),
        TEST: generate_held_out_batches(TEST),
    }
    corpus = Corpus(name, replace(generator.config, layout="int2int"), codec)
    return write_corpus(output_directory, corpus, splits, report)
