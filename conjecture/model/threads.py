"""A scoped setting of torch's thread count, which leaves the calling program's own unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def use_thread_count(count: int | None) -> Iterator[None]:
    """Run the block with `count` intra-op threads. None keeps the current count."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(count or previous_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
