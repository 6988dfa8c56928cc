"""Reading rows of decimal integers from a CSV file, a workbook or a plain list."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from conjecture.arithmetic.data import axolver
from conjecture.arithmetic.data.codecs import Row
from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.tables import drop_empty_columns, make_cell_error, normalize_integer, read_table

MAX_DIGITS = 1000
MAX_ROW_LENGTH = 100_000  # characters


def parse_integer(cell: str, location: str) -> int:
    """Parse the decimal integer in `cell`. `location` prefixes any error message."""
    if len(cell) > MAX_DIGITS:
        raise InputError(
            f"{location}: an integer has over {MAX_DIGITS:,} digits. Give smaller ones."
        )
    if digits := normalize_integer(cell):
        return int(digits)
    raise make_cell_error(cell, location, "is not an integer. Give plain decimal digits")


def _read_bounded_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    for line_number, line in read_lines(path):
        if len(line) > MAX_ROW_LENGTH:
            raise InputError(
                f"{path}:{line_number}: the row is over {MAX_ROW_LENGTH:,} characters. Give one a "
                "line."
            )
        yield line_number, line


def read_cell_rows(
    path: Path | str, data_pattern: str | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield the location and non-empty cells of each row, without a data frame's index.

    The rows start at the first line with a number or a match of `data_pattern`.
    """
    if not (table := read_table(path, _read_bounded_lines(path), data_pattern)):
        return
    location, first_cells, _ = table.first_row
    # A named column without values would shift which column is the output.
    if len(table.header) >= len(first_cells) and sum(map(bool, table.header)) > 1:
        columns = itertools.zip_longest(table.header, first_cells)
        empty_names = [name for name, cell in columns if name and not cell]
        if empty_names and (len(table.header) == len(first_cells) or "\t" in table.first_row.text):
            raise InputError(
                f"{location}: the column `{empty_names[0][:40]}` is empty. Fill or remove it."
            )
    for location, cells in drop_empty_columns(table.rows):
        yield location, cells[1:] if table.has_index else cells


def read_integer_rows(path: Path | str) -> Iterator[tuple[str, Row]]:
    """Yield the location (`path:line`) and the integers of each row of `path`."""
    is_empty = True
    for location, cells in read_cell_rows(path):
        is_empty = False
        yield location, tuple(parse_integer(cell, location) for cell in cells)
    if is_empty:
        raise InputError(f"{path}: there are no integers. Give one row of them a line.")


def has_table_suffix(path: Path) -> bool:
    return bool({".csv", ".xlsx", ".xls", ".ods"} & {suffix.lower() for suffix in path.suffixes})


def is_table(path: Path) -> bool:
    """Return whether `path` is a table of integers rather than a file of tokens.

    A file of tokens has one tab per line, and something other than a number on one side of it.
    """
    if has_table_suffix(path):
        return True
    lines = (line.strip() for _, line in read_lines(path))
    first_lines = [line.split("\t") for line in itertools.islice(filter(None, lines), 20)]
    pairs = [sides for sides in first_lines if len(sides) == 2]
    if 2 * len(pairs) < len(first_lines):
        return not any(
            re.match(r"(\d+\|)?(V\d|[-+] \d)", sides[0]) or axolver.LINE_START.match(sides[0])
            for sides in first_lines
        )
    return all(normalize_integer(side.strip()) for sides in pairs[-3:] for side in sides)
