"""Batches prefetched by worker processes, so that a GPU does not wait for its examples."""

import itertools
import os
import sys
from collections.abc import Generator
from dataclasses import dataclass

from torch.utils.data import DataLoader, Dataset

from conjecture.errors import InputError
from conjecture.model.collation import BatchDataset, Microbatch

type Batch = list[Microbatch]

MAX_WORKERS = 32


def choose_worker_count(world_size: int) -> int:
    """Return the worker count for each of `world_size` ranks: 0 where forking is unsafe."""
    if sys.platform != "linux":
        return 0
    return min(max((os.process_cpu_count() or 1) // world_size - 1, 0), MAX_WORKERS)


@dataclass(frozen=True)
class _BatchesOrErrors(Dataset[Batch | InputError]):
    """Returns an InputError as a value: DataLoader would put a traceback in its message."""

    batches: BatchDataset

    def __getitem__(self, step: int) -> Batch | InputError:
        try:
            return self.batches[step]
        except InputError as error:
            return error


def _leave_process_group(worker_id: int) -> None:
    """A signal to the trainer's process group must not kill workers before the checkpoint."""
    os.setpgid(0, 0)


def load_batches(
    batches: BatchDataset, first_step: int, worker_count: int, pin_memory: bool = False
) -> Generator[Batch]:
    """Yield the batch of each step from `first_step` on. Closing it stops the workers."""
    steps = itertools.count(first_step)
    if not worker_count:
        yield from map(batches.__getitem__, steps)
        return
    # Python's default start method, forkserver, pickles the task, which may hold lambdas or a
    # user's function, and reruns the caller's script. Forked workers never call CUDA.
    loader = DataLoader(
        _BatchesOrErrors(batches),
        batch_size=None,
        sampler=steps,
        num_workers=worker_count,
        pin_memory=pin_memory,
        worker_init_fn=_leave_process_group,
        multiprocessing_context="fork",
    )
    for batch in loader:
        if isinstance(batch, InputError):
            raise InputError(str(batch))
        yield batch
