"""The pool of programs that the searches use: the mined ones and the systematic ones."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conjecture.cache import Arrays, compute_source_digest, load_or_compute_arrays
from conjecture.sequences.programs import hill_climbing, interpreter, opcodes
from conjecture.sequences.search.systematic import generate_systematic_bodies
from conjecture.sequences.tasks.corpus import locate_programs, read_programs


@dataclass(frozen=True, eq=False)
class ProgramPool:
    key: str  # in the cache, for the arrays that are derived from the pool
    rows: opcodes.Row  # shortest first
    outputs: opcodes.Values  # (programs, terms)
    is_explicit: NDArray[np.bool_]  # whether the program is an expression in n alone
    is_systematic: NDArray[np.bool_]


def _compute_arrays(programs_path: Path) -> Arrays:
    systematic_rows = opcodes.encode_bodies(generate_systematic_bodies())
    rows = np.concatenate([systematic_rows, read_programs(programs_path)])
    order = np.argsort(rows[:, opcodes.SIZE], kind="stable")
    rows = rows[order]
    bodies = rows[:, opcodes.BODY :]
    is_recursive = ((bodies >= interpreter.LAG) & (bodies <= interpreter.EARLIER)).any(axis=1)
    return {
        "rows": rows,
        "outputs": hill_climbing.compute_outputs(rows, opcodes.load_operator_tables()),
        "is_explicit": (rows[:, opcodes.HEAD] < interpreter.TRIANGLE) & ~is_recursive,
        "is_systematic": order < len(systematic_rows),
    }


@cache
def _load_cached_pool(programs_path: Path) -> ProgramPool:
    # The key includes the source digest, so renaming a field cannot load stale arrays.
    programs_digest = hashlib.sha256(programs_path.read_bytes()).hexdigest()[:16]
    key = f"sequences/{compute_source_digest('sequences')}-{programs_digest}"
    return ProgramPool(key, **load_or_compute_arrays(key, lambda: _compute_arrays(programs_path)))


def load_pool(model_directory: Path) -> ProgramPool:
    """Load the programs in `model_directory`, or the shipped ones if it has none."""
    return _load_cached_pool(locate_programs(model_directory))
