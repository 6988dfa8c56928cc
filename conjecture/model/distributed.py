"""Data-parallel training under `torchrun`. A single process is rank 0 in a world of size 1.

Commands that do not train also query the rank, so torch is imported only where it is needed.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from conjecture.outputs import lock_directory


def get_rank() -> int:
    return int(os.environ.get("RANK", 0)) if get_world_size() > 1 else 0


def get_world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    """Return whether this is rank 0, the only rank that validates, writes files and prints."""
    return get_rank() == 0


def lock_output_directory(directory: Path) -> AbstractContextManager[None]:
    """Lock `directory` on behalf of all ranks. Only rank 0 writes, so only it holds the lock."""
    return lock_directory(directory) if is_main_process() else nullcontext()


@contextmanager
def join_process_group(device: str) -> Iterator[None]:
    """Initialize torch's default process group for `device`, if there is more than one rank."""
    if get_world_size() <= 1:
        yield
        return

    import torch

    if device == "cuda":
        # A scheduler may expose only its own device to each rank.
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    # Elapsed times and signal numbers are reduced as CPU tensors, so gloo is always needed.
    torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    try:
        yield
    finally:
        torch.distributed.destroy_process_group()


def all_reduce_max(*values: float) -> list[float]:
    """Return the element-wise maximum of `values` over all ranks. Every rank must call it."""
    if get_world_size() <= 1:
        return list(values)

    import torch

    tensor = torch.tensor(values, dtype=torch.float64)
    torch.distributed.all_reduce(tensor, torch.distributed.ReduceOp.MAX)
    return tensor.tolist()


def all_reduce_mean(value: float) -> float:
    """Return the mean of `value` over all ranks. Every rank must call it."""
    if get_world_size() <= 1:
        return value

    import torch

    tensor = torch.tensor(value)
    torch.distributed.all_reduce(tensor)
    return float(tensor) / get_world_size()
