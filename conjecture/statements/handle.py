"""A picklable reference to a library, for worker processes and as a cache key."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.statements.core.library import Library, RecordList
from conjecture.statements.loading import load_library, resolve_library_path

LIBRARY_CACHE_SIZE = 2  # libraries that a process keeps loaded, with their inferred types


def compute_library_digest(library: Library) -> str:
    """Return a hash of the records of `library`. Results files store it (format version 1)."""
    digest = hashlib.sha256()
    record_lists: tuple[RecordList[Any], ...] = (
        library.constructors,
        library.notations,
        library.facts,
    )
    for records, indices in zip(record_lists, library.list_base_indices(), strict=True):
        digest.update("\n".join([records.lines[index] for index in indices]).encode())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class LibraryHandle:
    """Handles are equal if their digests are.

    A handle with a `name` is pickled without its library, which the worker loads by that name.
    """

    digest: str
    name: str | Path | None = field(compare=False)
    _library: Library | None = field(compare=False, repr=False)

    @classmethod
    def from_library(cls, library: Library) -> LibraryHandle:
        """Return a handle that is pickled with the whole of `library`."""
        return cls(compute_library_digest(library), None, library)

    @classmethod
    def load(cls, name: str | Path | None) -> LibraryHandle:
        """Return a handle to `load_library(name)`."""
        path = resolve_library_path(name)
        handle = cls.from_library(load_library(name))
        if name in (None, "starter", "mizar"):
            return replace(handle, name=name or "starter")
        if path.is_file() or path.is_dir():
            return replace(handle, name=path.resolve())
        return handle  # a pipe cannot be read again

    def get_library(self) -> Library:
        """Return the library. Raise InputError if `name` now loads one with another digest."""
        if self._library:
            return self._library
        library = load_library(self.name)
        if (digest := compute_library_digest(library)) != self.digest:
            raise InputError(
                f"{self.name}: a worker finds another library there (digest {digest}, expected "
                f"{self.digest}). Give every machine the same one, and leave it unchanged during "
                "a run."
            )
        return library

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return LibraryHandle, (self.digest, self.name, None if self.name else self._library)
