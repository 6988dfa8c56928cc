"""The token cache: each file of examples is tokenized once, then read through memory maps.

A store is a directory named by the digest of its contents. It holds `tokens.bin` (uint16 ids),
`ends.bin` (int64 end offset of each input and output), `keys.bin` (uint64 hash of each input) and
`store.json`. A pointer file, named by a digest of the source file's path, size and timestamps,
holds the name of the store.
"""

import hashlib
import itertools
import json
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.data import sampling
from conjecture.arithmetic.data.codecs import PAD, Codec, ExampleBatch
from conjecture.arithmetic.data.sampling import Hashes
from conjecture.arithmetic.data.tokenizer import Tokenizer
from conjecture.errors import InputError
from conjecture.files import get_cache_directory, read_lines, write_text
from conjecture.model.task import TokenIds

FORMAT = 1
_METADATA_FILENAME = "store.json"
_ARRAY_DTYPES = {"tokens": np.uint16, "ends": np.int64, "keys": np.uint64}
_SCAN_CHUNK_SIZE = 2**22  # hashes
_ROWS_PER_MAP = 256

ProgressCallback = Callable[[str], None]
NumberedLines = Iterable[tuple[int, str]]


def _get_cache_root() -> Path:
    return get_cache_directory() / "tokens"


def _hash_sequences(ids: NDArray[Any], lengths: TokenIds) -> Hashes:
    """Return a hash of each token sequence in `ids`, a concatenation with these `lengths`."""
    starts = np.cumsum(lengths) - lengths
    positions = np.arange(len(ids)) - np.repeat(starts, lengths)
    words = sampling.hash_splitmix64(((positions + 1 << 16) + ids).astype(np.uint64))
    return sampling.hash_splitmix64(np.add.reduceat(words, starts))


def hash_sources(sources: TokenIds) -> Hashes:
    """Return a hash of each padded row of `sources`, equal to the one in `keys.bin`."""
    return _hash_sequences(sources[sources != PAD], (sources != PAD).sum(axis=1))


def _compute_checksum(directory: Path, metadata: dict[str, Any]) -> int:
    """Return the CRC-32 of `metadata` and of the store's arrays in `directory`."""
    checksum = zlib.crc32(json.dumps(metadata).encode())
    for name in _ARRAY_DTYPES:
        with (directory / f"{name}.bin").open("rb") as file:
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
    return checksum


@dataclass(frozen=True)
class TokenStore:
    """A tokenized file of examples in the cache, with random access by row."""

    digest: str
    codec: Codec
    example_count: int
    max_lengths: tuple[int, int]  # of the longest input and output
    warnings: tuple[str, ...]

    @staticmethod
    def load_cached(digest: object, require_checksum: bool = True) -> TokenStore | None:
        """Return the store named `digest`, or None if it is absent or damaged.

        Without `require_checksum`, a store that has no checksum is accepted.
        """
        if not re.fullmatch("[0-9a-f]{32}", str(digest)):
            return None
        directory = _get_cache_root() / str(digest)
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            metadata = json.loads((directory / _METADATA_FILENAME).read_text())
            sizes = [(directory / f"{name}.bin").stat().st_size for name in _ARRAY_DTYPES]
            checksum = metadata.pop("checksum", None)
            is_checked = require_checksum or checksum is not None
            if is_checked and checksum != _compute_checksum(directory, metadata):
                return None
            if metadata["format"] == FORMAT and sizes == metadata["sizes"]:
                codec = Codec.from_json(metadata["codec"])
                source, target = metadata["lengths"]
                warnings = tuple(metadata["warnings"])
                return TokenStore(str(digest), codec, metadata["count"], (source, target), warnings)
        return None

    def _map_array(self, name: str) -> NDArray[Any]:
        """Map the array `name` anew, so that pages read earlier leave the resident set."""
        return np.asarray(
            np.memmap(_get_cache_root() / self.digest / f"{name}.bin", _ARRAY_DTYPES[name], "r")
        )

    def read_hashes(self, rows: TokenIds) -> Hashes:
        groups = np.array_split(rows, 1 + len(rows) // _ROWS_PER_MAP)
        return np.concatenate([self._map_array("keys")[group] for group in groups])

    def read_batch(self, rows: TokenIds) -> ExampleBatch:
        sides = [np.full((len(rows), max_length), PAD) for max_length in self.max_lengths]
        used_widths = [0, 0]
        for start in range(0, len(rows), _ROWS_PER_MAP):
            group = slice(start, start + _ROWS_PER_MAP)
            tokens = self._map_array("tokens")
            ends = self._map_array("ends")[2 * rows[group, None] + np.arange(3)]
            for side, ids in enumerate(sides):
                positions = ends[:, side, None] + np.arange(ids.shape[1])
                is_token = positions < ends[:, side + 1, None]
                ids[group][is_token] = tokens[positions[is_token]]
                used_widths[side] = max(used_widths[side], is_token.sum(axis=1).max())
        return ExampleBatch(sides[0][:, : used_widths[0]], sides[1][:, : used_widths[1]])

    def _scan_hashes(self) -> Iterator[tuple[int, Hashes]]:
        for start in range(0, self.example_count, _SCAN_CHUNK_SIZE):
            yield start, np.array(self._map_array("keys")[start : start + _SCAN_CHUNK_SIZE])

    def find_split_rows(self, split: str, max_count: int) -> TokenIds:
        """Return the indices of the first `max_count` rows whose inputs are in `split`."""
        row_chunks = (
            start + np.flatnonzero(sampling.is_in_split(hashes, split))
            for start, hashes in self._scan_hashes()
        )
        return np.fromiter(
            itertools.islice(itertools.chain.from_iterable(row_chunks), max_count), np.int64
        )

    def sample_split_rows(self, split: str, count: int) -> TokenIds:
        """Return a fixed uniform sample of at most `count` rows of `split`, in file order."""
        rows = np.zeros(0, np.int64)
        for start, hashes in self._scan_hashes():
            is_in_split = sampling.is_in_split(hashes, split)
            rows = np.concatenate([rows, start + np.flatnonzero(is_in_split)])
            priorities = sampling.hash_splitmix64(rows.astype(np.uint64) + np.uint64(1))
            rows = rows[np.argsort(priorities)[:count]]
        return np.sort(rows)

    def contains_sources(self, sources: TokenIds) -> NDArray[np.bool_]:
        """Return a mask of the rows of `sources` that occur as inputs in the file."""
        return sampling.is_in_chunks(
            hash_sources(sources), (hashes for _, hashes in self._scan_hashes())
        )


def tokenize_file(
    path: Path,
    codec: Codec,
    report: ProgressCallback,
    max_count: int | None = None,
    lines: Callable[[], NumberedLines] | None = None,
) -> TokenStore:
    """Return the store of the first `max_count` examples of `path`, tokenizing on a cache miss.

    If given, `lines` supplies the numbered lines in place of the file's own.
    """
    if not path.is_file():
        cause = "this is not a plain file" if path.exists() else "there is no such file"
        raise InputError(f"{path}: {cause}. Give the path of a file of examples.")
    status = path.stat()
    identity = [FORMAT, str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    cache_key = json.dumps([*identity, codec.to_json(), max_count])
    pointer_path = _get_cache_root() / f"{hashlib.sha256(cache_key.encode()).hexdigest()[:32]}.txt"
    if pointer_path.is_file() and (
        store := TokenStore.load_cached(pointer_path.read_text("ascii", errors="replace"))
    ):
        return store
    source = lines() if lines else read_lines(path)
    if max_count:
        source = itertools.islice((entry for entry in source if entry[1].strip()), max_count)
    _get_cache_root().mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        # These files have no name, so the operating system frees them even after SIGKILL.
        files: dict[str, IO[bytes]] = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=_get_cache_root()))
            for name in _ARRAY_DTYPES
        }
        digest, metadata = _write_arrays(files, Tokenizer(str(path), codec), source, report)
        _publish_store(digest, files, metadata)
    write_text(pointer_path, digest)
    store = TokenStore.load_cached(digest)
    if not store:
        raise InputError(
            f"{_get_cache_root() / digest}: the token cache is damaged. Delete this path."
        )
    return store


def _write_arrays(
    files: dict[str, IO[bytes]],
    tokenizer: Tokenizer,
    lines: NumberedLines,
    report: ProgressCallback,
) -> tuple[str, dict[str, Any]]:
    """Tokenize `lines` into `files`, one per array. Return the store's digest and metadata."""
    digest = hashlib.sha256()
    example_count = 0
    token_count = 0
    max_lengths = np.zeros(2, np.int64)
    files["ends"].write(np.zeros(1, np.int64).tobytes())
    for ids, lengths in tokenizer.tokenize_lines(lines):
        ends = token_count + np.cumsum(lengths)
        source_hashes = _hash_sequences(ids, lengths.ravel())[::2]
        arrays: dict[str, np.ndarray] = {"tokens": ids, "ends": ends, "keys": source_hashes}
        for name, array in arrays.items():
            data = array.tobytes()
            files[name].write(data)
            digest.update(data)
        example_count += len(lengths)
        token_count = ends[-1]
        max_lengths = np.maximum(max_lengths, lengths.max(axis=0))
        report(f"{tokenizer.name}: {example_count:,} examples checked")
    if not example_count:
        raise InputError(f"{tokenizer.name}: there are no examples. Give one per line.")
    codec = tokenizer.build_codec()
    metadata = {"format": FORMAT, "codec": codec.to_json(), "count": example_count}
    digest.update(json.dumps(metadata).encode())
    metadata |= {
        "lengths": max_lengths.tolist(),
        "sizes": [file.tell() for file in files.values()],
        "warnings": tokenizer.format_warnings(),
    }
    return digest.hexdigest()[:32], metadata


def _publish_store(digest: str, files: dict[str, IO[bytes]], metadata: dict[str, Any]) -> None:
    """Copy `files` into the store `digest`, unless the cache already holds it undamaged.

    The metadata is written last, so an interrupted copy is never loaded and is later replaced.
    """
    from filelock import FileLock

    directory = _get_cache_root() / digest
    with FileLock(_get_cache_root().with_suffix(".lock")):
        if TokenStore.load_cached(digest):
            return
        shutil.rmtree(directory, ignore_errors=True)
        if directory.exists():  # not a removable directory; the caller reports it as damaged
            return
        directory.mkdir()
        try:
            for name, file in files.items():
                file.seek(0)
                with (directory / f"{name}.bin").open("wb") as destination:
                    shutil.copyfileobj(file, destination)
                file.close()  # frees its disk space before the next copy
            checksum = _compute_checksum(directory, metadata)
            write_text(
                directory / _METADATA_FILENAME, json.dumps(metadata | {"checksum": checksum})
            )
        except BaseException:
            shutil.rmtree(directory, ignore_errors=True)
            raise
