"""The result of `learn` for one round."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class RoundReport:
    """The outcome of one round. Counts are of training sequences."""

    round: int
    new: dict[str, int]  # first solved in this round, by stage
    solved: int  # in all rounds so far
    with_program: int  # those of them that have a program without holes
    sequences: int
    accuracy: float | None = None  # of the round's model alone, on reserved sequences
    model: str | None = None  # its directory

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
