"""Read files of sequences for training: exclude benchmarks, then reserve a part of each file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.training import split

_FIRST_UNNAMED_ID = 9_000_000  # far above every A-number, for sequences that have none

type _Shingles = set[tuple[Exact, ...]]


@dataclass(frozen=True)
class Dataset:
    training: list[Entry]  # sorted by A-number, as is `reserved`
    reserved: list[Entry]
    excluded_count: int


def get_id(entry: Entry) -> str:
    return entry.id or ""


def load_dataset(paths: Sequence[Path], benchmark_paths: Sequence[Path]) -> Dataset:
    """Split the sequences in `paths`, without those in `benchmark_paths` or their near-duplicates.

    Each file is split separately, so its reserved part does not depend on the other files. No
    training sequence is a near-duplicate of a reserved one, and none is listed twice.
    """
    excluded_ids, excluded_shingles = _read_benchmarks(benchmark_paths) if paths else (set(), set())
    training: list[Entry] = []
    reserved: list[Entry] = []
    entry_count = 0
    for path in paths:
        entries = _read_exact_entries(path, _FIRST_UNNAMED_ID + entry_count)
        entry_count += len(entries)
        included = _remove_entries(entries, excluded_ids, excluded_shingles)
        for indices in split.group_near_duplicates([entry.terms for entry in included]):
            group = [included[index] for index in indices]
            is_reserved = split.is_reserved(min(map(get_id, group)), len(group))
            (reserved if is_reserved else training).extend(group)
    if len(paths) > 1:
        training = _remove_entries(
            training, set(map(get_id, reserved)), _collect_shingles(reserved)
        )
        training = list({get_id(entry): entry for entry in reversed(training)}.values())
    return Dataset(
        sorted(training, key=get_id),
        sorted((entry for entry in reserved if entry.terms), key=get_id),
        entry_count - len(training) - len(reserved),
    )


def _read_exact_entries(path: Path, last_unnamed_id: int) -> list[Entry]:
    entries = [
        entry if entry.id else replace(entry, id=f"A{number}")
        for number, entry in enumerate(read_entries(path), last_unnamed_id + 1)
    ]
    if any(entry.is_real for entry in entries):
        raise InputError(f"{path}: a sequence has decimals. Give only integers and fractions.")
    return entries


def _collect_shingles(entries: Iterable[Entry]) -> _Shingles:
    return {shingle for entry in entries for shingle in split.extract_shingles(entry.terms)}


def _read_benchmarks(paths: Sequence[Path]) -> tuple[set[str], _Shingles]:
    """Return the A-numbers in the files `paths`, and the shingles of those that have terms."""
    all_ids: set[str] = set()
    shingles: _Shingles = set()
    for path in paths:
        lines = [line for _, line in read_lines(path)]
        ids = {name.upper() for line in lines for name in re.findall(r"\b[Aa][0-9]{6,7}\b", line)}
        if not ids:
            raise InputError(f"{path}: there are no A-numbers to leave out. Give a file of them.")
        all_ids |= ids
        if any(re.match(r"[Aa][0-9]+\s*,\s*-?[0-9]", line) for line in lines):
            shingles |= _collect_shingles(read_entries(path))
    return all_ids, shingles


def _remove_entries(entries: list[Entry], ids: set[str], shingles: _Shingles) -> list[Entry]:
    return [
        entry
        for entry in entries
        if entry.id not in ids and shingles.isdisjoint(split.extract_shingles(entry.terms))
    ]
