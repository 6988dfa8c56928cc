"""An index of the OEIS bulk files, by A-number and by the pattern of a few consecutive terms.

A pattern is the differences of a window of terms divided by their gcd, so it is invariant under
scaling and adding a constant. The index is a cache, and is rebuilt when the files change.
"""

import itertools
import math
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import get_cache_directory as cache_dir
from conjecture.files import read_lines, write_atomically
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import parse_number

FORMAT = 1
WINDOW_SIZE = 6
_WINDOWS_PER_ENTRY = 10
BULK_FILE_NAMES = ("stripped.gz", "names.gz")


def get_cache_directory() -> Path:
    return cache_dir() / "oeis"


def _hash_windows(terms: Sequence[int]) -> Iterator[int]:
    """Yield a hash of the pattern of each leading window of `terms`."""
    differences = [
        y - x for x, y in itertools.pairwise(terms[: WINDOW_SIZE + _WINDOWS_PER_ENTRY - 1])
    ]
    for start in range(len(differences) - WINDOW_SIZE + 2):
        window = differences[start : start + WINDOW_SIZE - 1]
        divisor = math.gcd(*window) * (1 if next(filter(None, window), 0) > 0 else -1) or 1
        yield zlib.crc32(
            b"%x,%x,%x,%x,%x" % tuple([difference // divisor for difference in window])
        )


def _read_bulk_file(path: Path) -> Iterator[tuple[int, str]]:
    for _, line in read_lines(path) if path.exists() else ():
        name, _, rest = line.partition(" ")
        if name[:1] == "A" and name[1:].isdecimal():
            yield int(name[1:]), rest.strip(", ")


def _parse_terms(text: str) -> tuple[int, ...]:
    return tuple(parse_number(x) if len(x) > 4000 else int(x) for x in text.split(",") if x)


def _generate_window_rows(rows: Iterator[tuple[int, str]]) -> Iterator[tuple[int, int, int]]:
    for number, text in rows:
        prefix = ",".join(
            text.split(",", WINDOW_SIZE + _WINDOWS_PER_ENTRY)[: WINDOW_SIZE + _WINDOWS_PER_ENTRY]
        )
        yield from zip(
            _hash_windows(_parse_terms(prefix)), itertools.repeat(number), itertools.count()
        )


def _build_index(path: Path) -> None:
    with (
        write_atomically(path) as temporary_path,
        closing(sqlite3.connect(temporary_path)) as connection,
        connection,
    ):
        connection.executescript(
            """PRAGMA journal_mode = OFF;
            CREATE TABLE terms (number INTEGER PRIMARY KEY, text TEXT);
            CREATE TABLE names (number INTEGER PRIMARY KEY, text TEXT);
            CREATE TABLE windows (pattern, number, start, PRIMARY KEY (pattern, number, start))
                WITHOUT ROWID;
            CREATE TEMP TABLE unsorted (pattern, number, start);"""
        )
        for table, name in zip(("terms", "names"), BULK_FILE_NAMES, strict=True):
            connection.executemany(
                f"REPLACE INTO {table} VALUES (?, ?)", _read_bulk_file(get_cache_directory() / name)
            )
        rows = connection.execute("SELECT number, text FROM terms WHERE text NOT GLOB '*[^0-9,-]*'")
        connection.executemany("INSERT INTO unsorted VALUES (?, ?, ?)", _generate_window_rows(rows))
        connection.execute("INSERT INTO windows SELECT * FROM unsorted ORDER BY 1, 2, 3")


class OeisIndex:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def get_entry(self, number: int) -> Entry | None:
        """Return the entry whose A-number has the digits `number`, or None."""
        query = "SELECT terms.text, names.text FROM terms LEFT JOIN names USING (number)"
        row = self.connection.execute(f"{query} WHERE number = ?", (number,)).fetchone()
        return row and Entry(_parse_terms(row[0]), f"A{number:06}", name=row[1])

    def find_similar_entries(
        self, terms: Sequence[int], max_count: int
    ) -> Iterator[tuple[Entry, int]]:
        """Yield up to `max_count` entries that share a pattern with `terms`, with their shifts.

        `terms[i]` corresponds to the entry's term i + shift. Rarer patterns come first, and
        within a pattern lower A-numbers do.
        """
        query = "SELECT number, start - ? FROM windows WHERE pattern = ? LIMIT ?"
        postings = [
            self.connection.execute(query, (*x, max_count)).fetchall()
            for x in enumerate(_hash_windows(terms))
        ]
        candidates = dict.fromkeys(itertools.chain(*sorted(postings, key=len)))
        for number, shift in itertools.islice(candidates, max_count):
            if entry := self.get_entry(number):
                yield entry, shift


@contextmanager
def open_index() -> Iterator[OeisIndex | None]:
    """Yield the index, built if it is stale, or None if the bulk files were never fetched."""
    bulk_paths = [get_cache_directory() / name for name in BULK_FILE_NAMES]
    if not bulk_paths[0].exists():
        yield None
        return
    path = get_cache_directory() / f"index-{FORMAT}.sqlite"
    source_time = max(file.stat().st_mtime_ns for file in bulk_paths if file.exists())
    try:
        if not path.exists() or path.stat().st_mtime_ns < source_time:
            _build_index(path)
        with closing(sqlite3.connect(path)) as connection:
            yield OeisIndex(connection)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Free some disk space, or delete the file.") from None
