"""The counters of a training run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Progress:
    """The totals of a run over all ranks. A checkpoint stores them."""

    step: int = 0
    examples: int = 0
    seconds: float = 0
    data_seconds: float = 0  # the part of `seconds` spent waiting for examples
    budget_fraction: float = 0
    loss: float = 0  # per token, as an exponential moving average
    history: list[dict[str, Any]] = field(default_factory=list)  # one entry per validation

    def to_history_entry(self) -> dict[str, Any]:
        """Return the counters that a `history` entry has beside its metrics."""
        return {"examples": self.examples, "seconds": self.seconds, "loss": self.loss}


@dataclass
class LossAccumulator:
    """The loss and the token counts of this rank since the last `reset`."""

    loss: Tensor | float = 0  # a sum; it stays on the device, to avoid a synchronization
    target_token_count: float = 0
    source_token_count: int = 0

    def add(self, loss: Tensor, target_token_count: float, source_token_count: int) -> None:
        self.loss = self.loss + loss
        self.target_token_count += target_token_count
        self.source_token_count += source_token_count

    def reset(self) -> None:
        self.loss = 0
        self.target_token_count = 0
        self.source_token_count = 0
