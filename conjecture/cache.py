"""An on-disk cache for arrays that are slow to compute. A corrupt entry is recomputed."""

import hashlib
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from conjecture.files import get_cache_directory, write_atomically

type Arrays = dict[str, np.ndarray]

_computation_durations: list[float] = []  # in seconds, one for each cache miss


def get_computation_seconds() -> float:
    """Return the time that this process has spent computing arrays that were not cached."""
    return sum(_computation_durations)


@cache
def compute_source_digest(package: str) -> str:
    """Return a digest of the source files of `package`, for a key that changes with the code."""
    paths = sorted(Path(__file__).with_name(package).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:16]


def load_or_compute_arrays(
    key: str, compute: Callable[[], Arrays], is_compressed: bool = True
) -> Arrays:
    """Return `compute()`, cached under `key`, which must identify all that it depends on."""
    path = get_cache_directory() / f"{key}.npz"
    with (
        suppress(OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error),
        path.open("rb") as stream,
        np.load(stream, allow_pickle=False) as archive,
    ):
        return dict(archive)
    start_time = time.monotonic()
    arrays = compute()
    _computation_durations.append(time.monotonic() - start_time)
    with suppress(OSError), write_atomically(path) as temporary_path:
        save = np.savez_compressed if is_compressed else np.savez
        save(temporary_path, allow_pickle=False, **arrays)
    return arrays
