"""The sample of theorems that the statement benchmarks share."""

from random import Random

from conjecture.statements.core.library import Library
from conjecture.statements.provers.proof_data import get_split


def sample_theorems(library: Library, count: int, split: str | None = None) -> list[int]:
    """Return the indices of `count` theorems of `split`, or of all if `count` is 0; seeded."""
    tables = library.tables
    indices = [
        index
        for name, index in tables.fact_indices.items()
        if tables.fact_kinds[index] == "theorem" and split in (None, get_split(name))
    ]
    Random(0).shuffle(indices)
    return indices[: count or None]
