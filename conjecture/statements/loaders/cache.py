"""The on-disk cache of loaded libraries: one `.npz` file for each library path.

An entry is valid only for the input files and the source code that produced it, so its layout can
change freely between releases.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from conjecture.cache import compute_source_digest
from conjecture.files import get_cache_directory, write_atomically
from conjecture.statements.core.library import (
    Constructor,
    Fact,
    Library,
    LibraryTables,
    Notation,
    RecordList,
)
from conjecture.statements.loaders.mml_files import ARCHIVE_ERRORS

FORMAT_VERSION = 1


def compute_fingerprint(paths: Iterable[Path]) -> str:
    """Return a hash of the metadata of `paths`. It changes if a file is modified or removed."""
    digest = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            stat = path.stat()
            metadata = (str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            digest.update(repr(metadata).encode())
    return digest.hexdigest()


def save_cached_library(library_path: Path, library: Library, input_paths: list[Path]) -> None:
    """Cache `library`, which was read from `input_paths`. Do nothing if writing fails."""
    input_paths = [path.resolve() for path in input_paths]
    header = {
        "version": _compute_loader_version(),
        "files": list(map(str, input_paths)),
        "fingerprint": compute_fingerprint([library_path.resolve(), *input_paths]),
        "tables": vars(library.tables),
    }
    arrays = {
        "header": _encode_lines([json.dumps(header)]),
        "constructors": _encode_lines(library.constructors.lines),
        "notations": _encode_lines(library.notations.lines),
        "facts": _encode_lines(library.facts.lines),
        **library.arrays,
    }
    with suppress(OSError), write_atomically(_get_cache_path(library_path)) as temporary_path:
        np.savez(temporary_path, allow_pickle=False, **arrays)


def load_cached_library(library_path: Path) -> Library | None:
    """Return the library cached for `library_path`, or None if it is missing, corrupt or stale."""
    cache_path = _get_cache_path(library_path)
    try:
        with cache_path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            fingerprint = compute_fingerprint([library_path.resolve(), *map(Path, header["files"])])
            version = _compute_loader_version()
            if header["version"] != version or header["fingerprint"] != fingerprint:
                return None
            arrays = {name: archive[name] for name in archive.files if name != "header"}
        constructors = RecordList(Constructor, _decode_lines(arrays.pop("constructors")))
        notations = RecordList(Notation, _decode_lines(arrays.pop("notations")))
        facts = RecordList(Fact, _decode_lines(arrays.pop("facts")))
        return Library(LibraryTables(**header["tables"]), constructors, notations, facts, arrays)
    except (*ARCHIVE_ERRORS, ValueError, KeyError, TypeError):
        return None


def _compute_loader_version() -> str:
    return f"{FORMAT_VERSION}-{compute_source_digest('statements')}"


def _get_cache_path(library_path: Path) -> Path:
    name = hashlib.sha256(bytes(library_path.resolve())).hexdigest()[:24]
    return get_cache_directory() / "libraries" / f"{name}.npz"


def _encode_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), dtype=np.uint8)


def _decode_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().splitlines()
