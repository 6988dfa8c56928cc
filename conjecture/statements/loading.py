"""Loading the library that `--library` names: resolving its path, detecting its format, caching."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import get_packaged_path, read_lines
from conjecture.statements.core.index import build_index
from conjecture.statements.core.library import Library
from conjecture.statements.core.source import Source
from conjecture.statements.loaders.cache import load_cached_library, save_cached_library
from conjecture.statements.loaders.mml import read_mml
from conjecture.statements.loaders.mml_files import (
    get_mml_archive_path,
    is_archive,
    list_mml_paths,
    read_mml_files,
)
from conjecture.statements.loaders.theory import read_theory
from conjecture.statements.syntax import tptp, tptp_signature
from conjecture.statements.syntax.tptp_problem import resolve_sorts

MAX_TEXT_LENGTH = 200_000_000  # characters in one file
_TEXT_SUFFIXES = (".miz", ".p", ".ax", ".tptp")


def resolve_library_path(name: str | Path | None) -> Path:
    """Return the path of the library `name`: `starter` (or None), `mizar`, or an existing path.

    A directory that is itself called `mizar` must be given as `./mizar`.
    """
    if name is None or name == "starter":
        return get_packaged_path("corpora/starter")
    if name == "mizar":
        if not get_mml_archive_path().is_file():
            raise InputError("the MML has not been downloaded. Run `conjecture fetch mizar`.")
        return get_mml_archive_path()
    if not str(name) or not Path(name).expanduser().exists():
        raise InputError(
            f"{name}: no such library. Give `starter`, `mizar`, or the path of an MML, a TPTP file "
            "or a theory."
        )
    return Path(name).expanduser()


def load_library(name: str | Path | None = None) -> Library:
    """Return the indexed library `name`, from the cache if its files are unchanged.

    `name` is `starter` (the default), `mizar`, an MML directory or archive, or a file or directory
    of TPTP or Mizar-like text.
    """
    path = resolve_library_path(name)
    if library := load_cached_library(path):
        return library
    with disable_garbage_collection():
        library, input_paths = read_library(path)
        build_index(library)
    if all(input_path.is_file() for input_path in input_paths):  # a pipe cannot be fingerprinted
        save_cached_library(path, library, input_paths)
    return library


@contextmanager
def disable_garbage_collection() -> Iterator[None]:
    """Suspend the cycle collector: loading allocates millions of small trees and no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_source(path: Path | str) -> Source:
    """Return the text of the file at `path`, or of standard input if `path` is `-`."""
    lines = []
    length = 0
    for _, line in read_lines(path):
        lines.append(line)
        length += len(line) + 1
        if length > MAX_TEXT_LENGTH:
            raise InputError(f"{path}: over {MAX_TEXT_LENGTH:,} characters. Split it.")
    return Source("\n".join(lines), "standard input" if str(path) == "-" else str(path))


def read_library(path: Path) -> tuple[Library, list[Path]]:
    """Return the library at `path`, without its index, and the files that were read."""
    if is_archive(path):
        return read_mml(read_mml_files(path), str(path)), [path]
    for root in (path, path.parent) if path.name == "prel" else (path, *path.glob("*/")):
        if (root / "prel").is_dir():
            return read_mml(read_mml_files(root), str(path)), list_mml_paths(root)
    return _read_text_library(path)


def _read_text_library(path: Path) -> tuple[Library, list[Path]]:
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in _TEXT_SUFFIXES)
    sources = [read_source(file) for file in files]
    if any(tptp.has_entries(source.text) for source in sources):
        reader = tptp.EntryReader()
        library = Library.create_empty(str(path), is_typed=False)
        entries = chain.from_iterable(map(reader.read_source, sources, files, strict=True))
        tptp_signature.add_entries(library, resolve_sorts(list(entries)))
        included_files = reader.files
    else:
        library, included_files = read_theory(sources, str(path))
        library.tables.is_trusted = path == resolve_library_path("starter")
    if len(library.constructors) == 1 and not library.facts:  # only `=`
        suffixes = ", ".join(_TEXT_SUFFIXES)
        raise InputError(
            f"{path}: it declares and states nothing. Give an MML, or files: {suffixes}."
        )
    return library, [*files, *included_files]
