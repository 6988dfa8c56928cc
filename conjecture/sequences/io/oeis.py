"""OEIS entries by A-number: from the user's cache, or else by one rate-limited request."""

import os
import re
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from conjecture.errors import ConnectionFailedError, InputError
from conjecture.files import read_lines
from conjecture.sequences.entry import Entry
from conjecture.sequences.io import oeis_index
from conjecture.sequences.io.oeis_index import get_cache_directory
from conjecture.sequences.io.reader import read_entries

DEFAULT_URL = "https://oeis.org"
REQUEST_INTERVAL = 10.0  # seconds between requests, as the site's robots.txt asks
_A_NUMBER = re.compile(r"[Aa]([0-9]{1,7})")
_BULK_LINE = re.compile(r"A[0-9]{6,7} ")


def parse_a_number(text: str) -> str | None:
    """Return `text` as a normalized A-number (`a45` gives `A000045`), or None if it is not one."""
    match = _A_NUMBER.fullmatch(text.strip())
    return f"A{int(match[1]):06}" if match else None


def _download(url_path: str, path: Path, validate: Callable[[Path], object]) -> Path:
    from conjecture.download import download_file  # httpx is slow to import

    base_url = os.environ.get("CONJECTURE_OEIS_URL", DEFAULT_URL).rstrip("/")
    return download_file(f"{base_url}/{url_path}", path, validate)


def _validate_bulk_file(path: Path) -> None:
    line_validity = [
        bool(_BULK_LINE.match(text)) for _, text in read_lines(path) if text[:1] not in "#"
    ]
    if sum(line_validity) < max(1, 0.99 * len(line_validity)):
        raise InputError(f"{path}: this is not an OEIS bulk file. Try again later.")


def fetch_bulk_files() -> list[Path]:
    """Download the terms and names of every sequence, and index them."""
    paths = [
        _download(file_name, get_cache_directory() / file_name, _validate_bulk_file)
        for file_name in oeis_index.BULK_FILE_NAMES
    ]
    with oeis_index.open_index():
        return paths


def fetch_entry(a_number: str) -> Path:
    """Download the entry `a_number`, at least `REQUEST_INTERVAL` after the previous request."""

    def validate(path: Path) -> None:
        if [entry.id for entry in read_entries(path)] != [a_number]:
            raise InputError(f"{path}: the response is not the entry {a_number}. Try again later.")

    path = get_cache_directory() / f"{a_number}.json"
    return _download_at_permitted_rate(f"{a_number}?fmt=json", path, validate)


def _download_at_permitted_rate(
    url_path: str, path: Path, validate: Callable[[Path], object]
) -> Path:
    timestamp_path = get_cache_directory() / "last-request"
    if timestamp_path.exists():
        remaining_seconds = timestamp_path.stat().st_mtime + REQUEST_INTERVAL - time.time()
        time.sleep(min(REQUEST_INTERVAL, max(0, remaining_seconds)))
    timestamp_path.parent.mkdir(parents=True, exist_ok=True)
    timestamp_path.touch()
    try:
        return _download(url_path, path, validate)
    except ConnectionFailedError:
        timestamp_path.unlink(missing_ok=True)  # so that an offline user does not wait
        raise


def _get_bfile_path(a_number: str) -> Path:
    return get_cache_directory() / f"b{a_number[1:]}.txt"


def has_bfile(a_number: str) -> bool:
    """Return whether the entry `a_number` is cached and links to a b-file, a longer term list."""
    path = get_cache_directory() / f"{a_number}.json"
    is_cached = parse_a_number(a_number) == a_number and path.exists()
    return is_cached and _get_bfile_path(a_number).name.encode() in path.read_bytes()


def fetch_bfile(a_number: str) -> Path:
    """Download the b-file of `a_number`, at least `REQUEST_INTERVAL` after the previous request."""
    path = _get_bfile_path(a_number)
    return _download_at_permitted_rate(
        f"{a_number}/{path.name}", path, lambda file: list(read_entries(file))
    )


def read_cached_bfile(a_number: str) -> Entry | None:
    """Return the terms and offset of the b-file of `a_number`, or None if it is not cached."""
    path = _get_bfile_path(a_number)
    is_cached = parse_a_number(a_number) == a_number and path.exists()
    return _read_bfile(path, path.stat().st_mtime_ns) if is_cached else None


@lru_cache(maxsize=16)
def _read_bfile(path: Path, modification_time: int) -> Entry | None:
    return next(read_entries(path), None)


def read_cached_entry(a_number: str) -> Entry | None:
    """Return the entry `a_number` with its offset and formulas, or None if it is not cached."""
    path = get_cache_directory() / f"{a_number}.json"
    return (
        next(read_entries(path)) if parse_a_number(a_number) == a_number and path.exists() else None
    )


def find_offline_entry(a_number: str) -> Entry | None:
    """Return the cached entry `a_number`, else its terms from the bulk files, else None."""
    if entry := read_cached_entry(a_number):
        return entry
    with oeis_index.open_index() as index:
        return index.get_entry(int(a_number[1:])) if index else None


def resolve_entry(a_number: str, needs_metadata: bool = True) -> Entry:
    """Return the entry `a_number`, fetching it if it is not cached.

    The bulk files have no offsets or formulas. They are used only if `needs_metadata` is False or
    the request fails.
    """
    entry = find_offline_entry(a_number)
    if entry and (entry.offset is not None or not needs_metadata):
        return entry
    try:
        return next(read_entries(fetch_entry(a_number)))
    except InputError as error:
        if entry:
            return entry
        advice = "Or give the terms, or run `conjecture fetch oeis` to work offline."
        raise InputError(f"cannot look up {a_number}: {error} {advice}") from None
