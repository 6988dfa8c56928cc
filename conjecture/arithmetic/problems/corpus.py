"""Corpora of a problem, in the tokens of its values."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from conjecture.arithmetic.data.codecs import ExampleBatch
from conjecture.arithmetic.data.corpus import DEFAULT_EXAMPLE_COUNT, Corpus, write_corpus
from conjecture.arithmetic.data.sampling import TEST, TRAIN, VALID
from conjecture.arithmetic.problems.generator import ProblemGenerator
from conjecture.model.task import make_step_rng

_CHUNK_SIZE = 2000  # examples


def build_problem_corpus(
    generator: ProblemGenerator,
    count: int | None,
    seed: int,
    output_directory: Path,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Generate a corpus with `count` training examples, and return its summary."""
    total = count or DEFAULT_EXAMPLE_COUNT
    test_size = min(generator.problem.test_size, max(total // 2, 100))

    def generate_batches(split: str) -> Iterator[ExampleBatch]:
        if split != TRAIN:
            yield generator.encode_pairs(generator.sample_held_out_pairs(split, test_size, seed))
            return
        for step, start in enumerate(range(0, total, _CHUNK_SIZE)):
            size = min(_CHUNK_SIZE, total - start)
            yield generator.encode_pairs(generator.sample_pairs(make_step_rng(seed, step), size))

    metadata = {"arity": generator.arity, "judged": bool(generator.problem.judge)}
    corpus = Corpus(generator.name, generator.config, generator.codec, metadata)
    splits = {split: generate_batches(split) for split in (TRAIN, VALID, TEST)}
    return write_corpus(output_directory, corpus, splits, report)
