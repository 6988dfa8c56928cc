"""Collation of examples into padded tensors. A step's batch depends only on the seed and step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from conjecture.model.task import END, ArrayTask, Example, Task, TokenIds, make_step_rng

type Microbatch = tuple[Tensor, Tensor]  # source and target

# Microbatches are small enough for their activations to stay in a CPU's cache.
_MICROBATCH_EXAMPLES = 64  # for a Task
_MICROBATCH_TOKENS = 4096  # for an ArrayTask, whose examples may be very short or very long
_MAX_GROWN_LENGTH = 511  # within the positions of every model whose examples may grow


def pad_sources(sources: Sequence[TokenIds], length: int = 0) -> Tensor:
    """Return (batch, length, features), padded with -1. `length` defaults to the longest."""
    length = length or max(map(len, sources))
    padded = np.full((len(sources), length, sources[0].shape[1]), -1)
    for row, source in zip(padded, sources, strict=True):
        row[: len(source)] = source
    return torch.from_numpy(padded)


def pad_targets(targets: Sequence[Sequence[int]], length: int = 0) -> Tensor:
    """Return (batch, 1 + length) rows of END, the target, END, then -1 as padding."""
    length = length or 1 + max(map(len, targets))
    padded = np.full((len(targets), 1 + length), -1)
    for row, target in zip(padded, targets, strict=True):
        row[: len(target) + 2] = END, *target, END
    return torch.from_numpy(padded)


def split_microbatches(
    sources: TokenIds,
    targets: TokenIds,
    fixed_lengths: tuple[int, int] | None = None,
    position_count: int | None = None,
) -> list[tuple[TokenIds, Tensor, Tensor]]:
    """Split an ArrayTask's examples by length into (row indices, source, target) triples.

    With `fixed_lengths`, return one triple padded to that source and target length.
    `position_count` is the encoder's length, if that is less than the source's.
    """
    count = len(sources)
    target_lengths = (targets >= 0).sum(axis=1)
    positions, steps = sources.shape[1], targets.shape[1]
    if fixed_lengths:
        # A longer example needs another compiled shape, so both lengths grow by a power of 2.
        ratio = max(1, positions / fixed_lengths[0], steps / fixed_lengths[1])
        factor = 2 ** math.ceil(math.log2(ratio))
        positions, steps = (
            max(actual, min(factor * fixed, _MAX_GROWN_LENGTH), fixed)
            for actual, fixed in zip((positions, steps), fixed_lengths, strict=True)
        )
    source = np.full((count, positions, 1), -1)
    source[:, : sources.shape[1], 0] = sources
    target = np.full((count, steps + 2), -1)
    target[:, 1 : 1 + targets.shape[1]] = targets
    target[:, 0] = target[np.arange(count), target_lengths + 1] = END
    if fixed_lengths:
        return [(np.arange(count), torch.from_numpy(source), torch.from_numpy(target))]
    source_lengths = (sources >= 0).sum(axis=1)
    token_count = count * ((position_count or positions) + steps)
    microbatch_count = min(
        count, 1 + token_count // (_MICROBATCH_TOKENS * (2 if position_count else 1))
    )
    return [
        (
            rows,
            torch.from_numpy(source[rows, : source_lengths[rows].max()]),
            torch.from_numpy(target[rows, : target_lengths[rows].max() + 2]),
        )
        for rows in np.array_split(np.lexsort((source_lengths, target_lengths)), microbatch_count)
    ]


@dataclass(frozen=True)
class BatchDataset(Dataset[list[Microbatch]]):
    """Maps a step to its examples, as microbatches whose gradients are accumulated.

    CUDA graphs need a `fixed_shape`. On a CPU, microbatches sorted by length need less padding.
    Every rank samples the same examples and keeps its own `shard` of them.
    """

    task: Task | ArrayTask
    seed: int
    batch_size: int
    fixed_shape: bool
    shard: tuple[int, int] = (0, 1)  # rank and world size
    position_count: int | None = None  # as in `split_microbatches`

    @cached_property
    def _array_task(self) -> ArrayTask | None:
        return self.task if isinstance(self.task, ArrayTask) else None

    def __getitem__(self, step: int) -> list[Microbatch]:
        rng = make_step_rng(self.seed, step)
        rank, world_size = self.shard
        rows = slice(rank, None, world_size)
        if task := self._array_task:
            sources, targets = task.sample_arrays(rng, step, self.batch_size)
            fixed_lengths = task.max_lengths if self.fixed_shape else None
            triples = split_microbatches(
                sources[rows], targets[rows], fixed_lengths, self.position_count
            )
            return [(source, target) for _, source, target in triples]
        examples = cast(Task, self.task).sample_examples(rng, self.batch_size)[rows]
        if self.fixed_shape:
            signature = self.task.signature
            return [_collate(examples, signature.max_source_length, signature.max_target_length)]
        examples.sort(key=lambda example: len(example.target))
        return [
            _collate(examples[start : start + _MICROBATCH_EXAMPLES])
            for start in range(0, len(examples), _MICROBATCH_EXAMPLES)
        ]


def _collate(examples: list[Example], source_length: int = 0, target_length: int = 0) -> Microbatch:
    return (
        pad_sources([example.source for example in examples], source_length),
        pad_targets([example.target for example in examples], target_length),
    )
