"""The choice of device: CUDA, Apple's MPS or the CPU."""

import torch

from conjecture.errors import InputError
from conjecture.model import distributed


def choose_device(requested: str | None = None) -> str:
    """Return the `requested` device, or else the first available of `cuda`, `mps` and `cpu`."""
    is_available = {
        "cuda": torch.cuda.is_available(),
        # MPS has no collective operations.
        "mps": torch.backends.mps.is_available() and distributed.get_world_size() == 1,
        "cpu": True,
    }
    if requested and not is_available[requested]:
        raise InputError(f"torch finds no {requested.upper()} device. Use --device cpu.")
    return requested or next(filter(is_available.__getitem__, is_available))
