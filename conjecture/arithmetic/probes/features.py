"""Examples as bit vectors: one bit per token of an integer task, or 256 per byte of a text."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from conjecture.arithmetic.config import TEST_SIZE
from conjecture.arithmetic.data.codecs import (
    PRIMES,
    Encoding,
    ExampleBatch,
    FixedWidthEncoding,
    ResidueEncoding,
    narrow_dtype,
)
from conjecture.arithmetic.data.sampling import TEST, VALID
from conjecture.arithmetic.data.token_cache import ProgressCallback
from conjecture.arithmetic.probes import kernels
from conjecture.arithmetic.probes.fitting import Labels
from conjecture.arithmetic.probes.kernels import PackedBits
from conjecture.arithmetic.training.analysis import format_row
from conjecture.arithmetic.training.task import FileTask, IntegerTask
from conjecture.errors import InputError
from conjecture.model.task import TokenIds, make_step_rng

Tokens = NDArray[np.uint16]  # (examples, positions)
LabeledBatch = tuple[Tokens, Labels]

MAX_BITS = 2**17  # of an input
MAX_TARGETS = 32  # bits of an output, the lowest first
MAX_CLASSES = 16  # up to this many distinct outputs get one target bit each
DEFAULT_EXAMPLE_COUNT = 200_000  # for a generated task
_MAX_CONTEXT_SIZE = 8
_CHUNK_SIZE = 4096  # examples
_MIN_TEXT_EXAMPLES = 100
# Bit j of the code of byte b is the parity of b & j. Any two codes differ in half their bits.
HADAMARD = np.bitwise_count(np.arange(256)[:, None] & np.arange(256)) % 2 == 1


@dataclass(frozen=True)
class BitDataset:
    """Labeled token batches, with the function that packs them into bits.

    `contexts` lists increasingly large sets of token positions, for the lookup tables.
    """

    iterate_training: Callable[[], Iterable[LabeledBatch]]
    valid: LabeledBatch
    test: LabeledBatch
    pack_tokens: Callable[[Tokens], PackedBits]
    input_names: Sequence[str]  # the condition that each bit represents
    target_names: Sequence[str]
    contexts: Sequence[Sequence[int]]


def build_text_dataset(path: Path, context: int, max_examples: int | None) -> BitDataset:
    """Return the dataset that predicts each byte of `path` from the `context` bytes before it.

    The validation and test examples come from the end of the file.
    """
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give the path of a text.")
    count = path.stat().st_size - context
    if count < _MIN_TEXT_EXAMPLES:
        raise InputError(
            f"{path}: the text is too short. Give over {_MIN_TEXT_EXAMPLES + context} bytes."
        )
    held_out_count = min(count // 20, TEST_SIZE)
    codes = kernels.pack_bits(HADAMARD)
    end = min(count - 2 * held_out_count, max_examples or count)

    def read_batch(start: int, size: int) -> LabeledBatch:
        text = np.fromfile(path, np.uint8, size + context, offset=start)
        grams = sliding_window_view(text, context + 1)
        next_bits = np.unpackbits(grams[:, -1:], axis=1, bitorder="little")
        return grams[:, -2::-1].astype(np.uint16), next_bits.astype(bool)

    return BitDataset(
        lambda: (
            read_batch(start, min(_CHUNK_SIZE, end - start)) for start in range(0, end, _CHUNK_SIZE)
        ),
        read_batch(count - 2 * held_out_count, held_out_count),
        read_batch(count - held_out_count, held_out_count),
        lambda grams: codes[grams].reshape(len(grams), -1),
        [f"byte -{n + 1} & {j:#04x} has odd parity" for n in range(context) for j in range(256)],
        [f"bit {position} of the next byte is set" for position in range(8)],
        [range(size) for size in range(min(context, _MAX_CONTEXT_SIZE) + 1)],
    )


def _choose_target_bits(
    encoding: Encoding, sample: TokenIds
) -> tuple[list[str], Callable[[TokenIds], Labels]]:
    """Return the names of the target bits, and a function that computes them from target ids.

    If `sample` has at most MAX_CLASSES distinct outputs, there is one bit per output. Otherwise the
    bits are signs and binary digits.
    """
    distinct = np.unique(sample, axis=0)
    if len(distinct) <= MAX_CLASSES:
        classes = distinct[-1:] if len(distinct) == 2 else distinct
        decoded_classes = zip(
            encoding.decode(classes), encoding.format_tokens(classes), strict=True
        )

        def match_classes(targets: TokenIds) -> Labels:
            width = max(targets.shape[1], classes.shape[1])
            actual, expected = (_resize_rows(ids + 1, width) for ids in (targets, classes))
            return (actual[:, None] == expected).all(axis=2)

        class_names = [format_row(row) or tokens for row, tokens in decoded_classes]
        return [f"the answer is {name}" for name in class_names], match_classes

    def decode_integers(targets: TokenIds) -> np.ndarray:
        rows = encoding.decode(targets)
        if None in rows or len({len(row or ()) for row in rows}) > 1:
            raise InputError(
                f"a probe needs at most {MAX_CLASSES} distinct outputs, or outputs that all have "
                "the same number of integers. For a file of tokens, give --data-types."
            )
        return narrow_dtype(rows)

    values = decode_integers(distinct)
    columns = range(values.shape[1])
    bit_lengths = [int(abs(column).max()).bit_length() for column in values.T]
    signs = [(-1, column) for column in columns if values[:, column].min() < 0]
    digit_bits = [
        (n, column)
        for n in range(max(bit_lengths))
        for column in columns
        if n < bit_lengths[column]
    ]
    target_bits = [*signs, *digit_bits][:MAX_TARGETS]

    def extract_bits(targets: TokenIds) -> Labels:
        actual = decode_integers(targets).T
        bits = [actual[c] < 0 if n < 0 else abs(actual[c]) >> n & 1 for n, c in target_bits]
        return np.stack(bits, axis=1).astype(bool)

    names = ["the answer"] if len(columns) == 1 else [f"answer {c + 1}" for c in columns]
    target_names = [
        f"{names[c]} is negative" if n < 0 else f"bit {n} of {names[c]} is set"
        for n, c in target_bits
    ]
    return target_names, extract_bits


def _resize_rows(ids: NDArray[np.integer], width: int) -> Tokens:
    """Truncate or zero-pad the rows of `ids` to `width`."""
    return np.pad(ids[:, :width], ((0, 0), (0, max(width - ids.shape[1], 0)))).astype(np.uint16)


def _describe_positions(source: Encoding, length: int) -> tuple[list[str], list[int]]:
    """Return the name of each token position, and the smallest context size that includes it."""
    if isinstance(source, ResidueEncoding) and not source.base:
        return [f"n mod {p}" for p in PRIMES], list(range(1, length + 1))
    if not isinstance(source, FixedWidthEncoding):
        return [f"token {n + 1}" for n in range(length)], list(range(1, length + 1))
    names = ["n"] if source.count == 1 else [f"input {n + 1}" for n in range(source.count)]
    templates = ["the sign of {}"] * source.signed + [f"{{}} mod {source.base}"]
    templates += [f"digit {n} of {{}} in base {source.base}" for n in range(1, source.width)]
    context_sizes = [1] * source.signed + list(range(1, source.width + 1))
    position_names = [template.format(name) for name in names for template in templates]
    return position_names, context_sizes * source.count


def _iterate_examples(
    task: IntegerTask, max_examples: int | None, seed: int
) -> Iterator[ExampleBatch]:
    """Yield the training batches: one pass over a file, or generated examples."""
    if isinstance(task, FileTask):
        yield from task.iterate_training_batches(_CHUNK_SIZE, max_examples)
        return
    total = max_examples or DEFAULT_EXAMPLE_COUNT
    for step, start in enumerate(range(0, total, _CHUNK_SIZE)):
        batch = ExampleBatch(*task.sample_arrays(make_step_rng(seed, step), step, _CHUNK_SIZE))
        yield batch[: total - start]


def build_task_dataset(
    task: IntegerTask,
    max_examples: int | None,
    seed: int,
    spool: IO[bytes],
    report: ProgressCallback,
) -> BitDataset:
    """Return the dataset of `task`, with one input bit per (position, token) seen in training.

    The examples are generated once and kept in the temporary file `spool`.
    """
    length = task.max_lengths[0]
    vocabulary = task.codec.source.vocabulary
    if length * len(vocabulary) > 128 * MAX_BITS:
        raise _make_width_error()
    examples = _iterate_examples(task, max_examples, seed)
    valid = task.sample_held_out(VALID)
    first_batch = next(examples)
    width = max(first_batch.targets.shape[1], valid.targets.shape[1])
    sample = np.vstack([_resize_rows(batch.targets + 1, width) for batch in (first_batch, valid)])
    target_names, compute_labels = _choose_target_bits(
        task.codec.target, sample.astype(np.int64) - 1
    )

    def label_batch(batch: ExampleBatch) -> LabeledBatch:
        return _resize_rows(batch.sources.clip(min=0), length), compute_labels(batch.targets)

    is_seen = np.zeros((length, len(vocabulary)), bool)
    chunk_count = 0
    for chunk_count, arrays in enumerate(
        map(label_batch, itertools.chain([first_batch], examples)), 1
    ):
        is_seen[np.arange(length), arrays[0]] = True
        for array in arrays:
            np.save(spool, array)
        report(f"about {chunk_count * _CHUNK_SIZE:,} examples encoded")
    is_seen[:, 0] = False
    if (bit_count := int(is_seen.sum())) > MAX_BITS:
        raise _make_width_error()
    bit_indices = np.where(is_seen, is_seen.cumsum().reshape(is_seen.shape) - 1, -1).astype(
        np.int32
    )
    names, context_sizes = _describe_positions(task.codec.source, length)

    def iterate_training() -> Iterator[LabeledBatch]:
        spool.seek(0)
        return ((np.load(spool), np.load(spool)) for _ in range(chunk_count))

    return BitDataset(
        iterate_training,
        label_batch(valid),
        label_batch(task.sample_held_out(TEST)),
        lambda ids: kernels.encode_one_hot(ids, bit_indices, -(-bit_count // 64)),
        [f"{names[position]} is {vocabulary[token]}" for position, token in np.argwhere(is_seen)],
        target_names,
        [
            np.flatnonzero(np.array(context_sizes) <= n).tolist()
            for n in range(min(max(context_sizes), _MAX_CONTEXT_SIZE) + 1)
        ],
    )


def _make_width_error() -> InputError:
    return InputError(f"the inputs need over {MAX_BITS:,} bits. Use a smaller --base.")
