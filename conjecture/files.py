"""File locations, line-by-line reading of text and workbooks, and atomic writes."""

import gzip
import io
import itertools
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

from platformdirs import user_cache_path

from conjecture.errors import InputError
from conjecture.workbooks import MAX_WORKBOOK_BYTES, WORKBOOK_SIGNATURES, read_workbook

MAX_LINE_LENGTH = 50_000_000  # characters; five times 10,000 terms of 1,000 digits
_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".xz": lzma.open}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE_BYTES = 200_000  # the prefix that determines the encoding
_peeked_pipes: dict[object, Iterator[tuple[int, str]]] = {}


def get_packaged_path(relative_path: str) -> Path:
    """Locate a file of `grammars/` or `corpora/`, in an installed wheel or in a checkout."""
    package = Path(__file__).parent
    installed = package / "_data"
    return (installed if installed.is_dir() else package.parent) / relative_path


def get_cache_directory() -> Path:
    """Return `CONJECTURE_CACHE` or the user's cache directory. It may not exist yet."""
    return Path(os.environ.get("CONJECTURE_CACHE") or user_cache_path("conjecture"))


def is_file_argument(text: str) -> bool:
    """Return whether `text` is `-` or an existing path, rather than literal input."""
    return text == "-" or os.path.exists(text)  # noqa: PTH110 - Path.exists raises on long text


def _decode_lines(path: Path | str, stream: io.BufferedReader[Any]) -> Iterator[str]:
    """Yield the lines of `stream`. Only its first buffer is examined, so memory stays flat."""
    import chardet

    sample = stream.peek()
    if sample.startswith(WORKBOOK_SIGNATURES):
        yield from read_workbook(path, stream.read(MAX_WORKBOOK_BYTES + 1))
        return
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(0x80, 0x100)))  # it may end inside a character
    detected = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if not detected["encoding"]:
        raise InputError(f"{path}: this is not text. Save it as plain text in UTF-8.")
    with io.TextIOWrapper(stream, encoding=detected["encoding"]) as text:
        yield from iter(partial(text.readline, MAX_LINE_LENGTH), "")


def _stream_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    opener = _OPENERS.get(Path(path).suffix.lower(), partial(open, buffering=0))
    try:
        with (
            cast("io.BufferedReader", sys.stdin.buffer)
            if str(path) == "-"
            else io.BufferedReader(cast("io.RawIOBase", opener(path, "rb")), _SAMPLE_BYTES)
        ) as stream:
            for number, line in enumerate(_decode_lines(path, stream), 1):
                if len(line) >= MAX_LINE_LENGTH:
                    raise InputError(
                        f"{path}:{number}: the line is over {MAX_LINE_LENGTH:,} characters. "
                        "Split it."
                    )
                yield number, line.rstrip("\n")
    except UnicodeError:
        raise InputError(f"{path}: the encoding is mixed or damaged. Save it as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: damaged archive ({error}). Download it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def read_lines(path: Path | str, peek: bool = False) -> Iterator[tuple[int, str]]:
    """Stream numbered lines, without their ends, from a file (plain, `.gz`, `.xz`) or `-`.

    The content is text in UTF-8, UTF-16 or Windows-1252, or a workbook, whose rows become lines.
    With `peek`, the lines taken from a pipe are kept, and the next call yields them again.
    """
    key = sys.stdin if str(path) == "-" else str(path)
    lines = _peeked_pipes.pop(key, None) or _stream_lines(path)
    if peek and (str(path) == "-" or Path(path).is_fifo()):
        _peeked_pipes[key], lines = itertools.tee(lines)
    return lines


def check_format_version(path: Path, metadata: Any, supported_version: int) -> None:
    """Raise InputError unless `metadata`, the JSON header of `path`, has `supported_version`."""
    version = metadata.get("format") if isinstance(metadata, dict) else None
    if version != supported_version:
        raise InputError(
            f"{path}: its format version is {version}, and this release reads "
            f"{supported_version}. Upgrade conjecture, or regenerate the file."
        )


_TEMPORARY_PREFIX = ".conjecture-partial-"


@cache
def _remove_stale_temporary_files(directory: Path) -> None:
    """Remove the temporary files and directories that killed processes left in `directory`."""
    for path in directory.glob(f"{_TEMPORARY_PREFIX}*"):
        import psutil

        with suppress(OSError, ValueError, OverflowError):
            pid = int(path.name.removeprefix(_TEMPORARY_PREFIX).partition(".")[0])
            if psutil.pid_exists(pid):
                continue
            if path.is_dir(follow_symlinks=False):
                shutil.rmtree(path)
            else:
                path.unlink()


def create_temporary_directory(parent: Path) -> TemporaryDirectory[str]:
    """Create a directory in `parent`. If this process is killed, the next writer removes it."""
    _remove_stale_temporary_files(parent)
    return TemporaryDirectory(prefix=f"{_TEMPORARY_PREFIX}{os.getpid()}.", dir=parent)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success, and is deleted on an exception."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_stale_temporary_files(path.parent)
    temporary_path = path.with_name(f"{_TEMPORARY_PREFIX}{os.getpid()}.{path.name}")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace `path` atomically with `text`, in UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
