"""Extracting sequences from the rows of a table or of a nested list.

One column is a sequence, two are n and a(n), and longer rows are a sequence each.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.sequences.entry import UNKNOWN_TERM, Entry
from conjecture.sequences.io import numerals
from conjecture.tables import Row, Table, drop_empty_columns

_INDEX_NAMES = ("n", "index", "i", "k")
_SAMPLE_ROW_COUNT = 8
_VALUE_NAME = re.compile(r"[a-z]\(n\)|[a-z]_\{?n\}?|an?|values?|terms?")


def _get_a_number(path: Path | str) -> str | None:
    match = re.fullmatch(r"b([0-9]{6,7})\.txt(\.gz)?", Path(path).name, re.I)
    return f"A{match[1]}" if match else None


def _collect_rows[T](path: Path | str, rows: Iterable[T]) -> list[T]:
    collected = list(itertools.islice(rows, numerals.MAX_TERMS + 1))
    if len(collected) > numerals.MAX_TERMS:
        raise InputError(f"{path}: there are over {numerals.MAX_TERMS:,} terms. Give fewer.")
    return collected


def _get_fields(row: Row) -> list[str]:
    """Return the terms of a row that is a whole list, in which a comma may be ambiguous."""
    return numerals.split_fields(row.text.replace("&", " ")) if row.text else row.cells


def _join_rows(path: Path | str, rows: Iterable[tuple[str, list[str]]]) -> Entry:
    fields = _collect_rows(path, ((cell, location) for location, cells in rows for cell in cells))
    return numerals.parse_located_entry(fields, str(path))


def _build_indexed_entry(path: Path | str, rows: Iterable[tuple[str, list[str]]]) -> Entry:
    """Read rows of n and a(n), in which n rises or, as in b-files of constants, falls by one.

    An index that is skipped is an unknown term.
    """
    pairs = _collect_rows(path, rows)
    indices = [numerals.parse_integer(cells[0], location, "the index") for location, cells in pairs]
    step = -1 if indices[1:2] == [indices[0] - 1] else 1
    fields: list[tuple[str, str]] = []
    for rank, ((location, cells), index) in enumerate(zip(pairs, indices, strict=True)):
        expected = indices[0] + step * len(fields)
        if index != expected and (step < 0 or index < expected):
            raise InputError(
                f"{location}: expected the index {expected}, found {index}. "
                "Two columns are read as n and a(n), with each n once and in order."
            )
        numerals.check_unknown_count(abs(index - indices[0]) - rank, location)
        fields += [(UNKNOWN_TERM, location)] * (index - expected) + [(cells[1], location)]
    entry = numerals.parse_located_entry(fields[::step], pairs[0][0])
    return replace(entry, id=_get_a_number(path), offset=min(indices))


def _select_columns(table: Table, columns: tuple[int, int]) -> Iterator[tuple[str, list[str]]]:
    width = len(table.header)
    for location, cells, _ in table.rows:
        if any(cells[width:]):
            raise InputError(
                f"{location}: there are {len(cells)} cells under {width} names. "
                "Give every row the same columns, and no thousands separators."
            )
        pair = [cells[index] if index < len(cells) else "" for index in columns]
        if not pair[1]:
            raise InputError(f"{location}: this row has n, but no term. Give a(n) beside each n.")
        yield location, pair


def _find_columns(path: Path | str, table: Table) -> tuple[int, int] | None:
    """Return the indices of the columns of n and a(n), or None if the header names no columns."""
    names = [name.lower().strip("*`") for name in table.header]
    named = [index for index, name in enumerate(names) if name]
    filled = [index for index, cell in enumerate(table.first_row.cells) if cell]
    values = [index for index in named if _VALUE_NAME.fullmatch(names[index])]
    indices = [names.index(name) for name in _INDEX_NAMES if name in names]
    if table.has_index and len(names) == 2:
        return 0, 1
    if table.has_index:
        filled = filled[1:]
    is_prose = not re.search(r"[\t;|&,]", table.first_row.text) and not table.has_index
    if len(named) < 2 or (is_prose and not (indices and values and named == filled)):
        return None
    if len(values) == 1 and (indices or values[0] > 0):
        return (indices[0] if indices else named[0]), values[0]
    if len(named) == 2 and named == filled:
        return (named[1], named[0]) if names[named[1]] == "n" else (named[0], named[1])
    if named == filled:
        raise InputError(f"{path}: there are {len(named)} columns. Keep two: n, then a(n).")
    return None


def _transpose_labelled_rows(path: Path | str, rows: Iterator[Row]) -> Entry:
    """Read a row `n, 0, 1, 2` above a row `a(n), 0, 1, 4`."""
    labelled = list(itertools.islice(rows, 3))
    if len(labelled) != 2:
        raise InputError(f"{labelled[-1].location}: expected two rows. Keep n, then a(n).")
    (_, indices), (location, terms) = drop_empty_columns(labelled)
    pairs = zip(indices[1:], terms[1:], strict=True)
    return _build_indexed_entry(path, ((location, list(pair)) for pair in pairs))


def _drop_final_ellipsis(rows: Iterator[Row]) -> Iterator[Row]:
    yield next(rows)
    for row in rows:
        if not set(row.cells) <= {"...", ""}:
            yield row
        elif next(rows, None):
            numerals.parse_exact_term("...", row.location)


def _split_row(row: Row) -> list[str]:
    return [field for cell in row.cells for field in numerals.split_fields(cell)]


def _is_triangle(first_rows: list[Row]) -> bool:
    """Return whether `first_rows` grow in length, and not as digits in groups of three would."""
    rows = list(map(_split_row, first_rows))
    lengths = list(map(len, rows))
    lengths[-1] = max(lengths)  # the last row may be incomplete
    is_grouped = all(re.fullmatch(r"\d{3}", field) for row in rows for field in row[2:])
    return lengths == sorted(lengths) and len(set(lengths)) > 2 and not is_grouped


def extract_from_rows(
    path: Path | str, rows: Iterator[Row], has_header: bool = False
) -> Iterator[Entry]:
    """Stream the sequences in `rows`, whose columns have no known names."""
    first_rows = list(itertools.islice(rows, 2))
    if sum(map(bool, first_rows[0].cells)) <= 2:
        first_rows += itertools.islice(rows, _SAMPLE_ROW_COUNT - 2)
    rows = itertools.chain(first_rows, rows)
    width = sum(map(bool, first_rows[0].cells))
    is_single_list = len(first_rows) == 1 and not (has_header or _get_a_number(path))
    if width > 2 or width == 0 or is_single_list:
        yield from (numerals.parse_entry(_get_fields(row), row.location) for row in rows)
    elif _is_triangle(first_rows):
        yield _join_rows(path, ((row.location, _split_row(row)) for row in rows))
    elif width == 2:
        yield _build_indexed_entry(path, drop_empty_columns(rows))
    else:
        yield _join_rows(path, drop_empty_columns(rows))


def extract_from_table(path: Path | str, table: Table) -> Iterator[Entry]:
    """Stream the sequences in `table`. `path` names it in messages."""
    table = replace(table, rows=_drop_final_ellipsis(table.rows))
    first_row = table.first_row
    rows = table.rows
    filled = [cell for cell in first_row.cells if cell]
    if len(filled) > 2 and filled[0].lower().strip("*`:") in _INDEX_NAMES:
        yield _transpose_labelled_rows(path, rows)
    elif len(filled) > 2 and _VALUE_NAME.fullmatch(filled[0].lower()):
        for location, cells, _ in rows:
            values = [cell for cell in cells if not _VALUE_NAME.fullmatch(cell.lower())]
            yield numerals.parse_entry(numerals.split_fields("\t".join(values)), location)
    elif columns := _find_columns(path, table):
        yield _build_indexed_entry(path, _select_columns(table, columns))
    elif re.search(r"[^,],$", first_row.text):
        lines = _collect_rows(path, rows)
        if len(filled) == 2 and len(lines) > 1 and lines[-1].text.endswith(","):
            yield from extract_from_rows(path, iter(lines))  # two columns and an empty third
        else:
            yield _join_rows(path, ((row.location, _get_fields(row)) for row in lines))
    else:
        yield from extract_from_rows(path, rows, any(table.header))
