"""Spreadsheet workbooks as lines of text, for every reader of tables."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from conjecture.errors import InputError

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
MAX_WORKBOOK_BYTES = 500 << 20  # unpacked
MAX_CELL_COUNT = 20_000_000  # from A1 to the last row and column in use
_CELL_REFERENCE = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"')


def read_workbook(path: Path | str, content: bytes) -> Iterator[str]:
    """Yield the rows of the worksheet that holds numbers, with tabs between their cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(path, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in workbook.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it as CSV.") from None
    names = [name for name, rows in sheets.items() if any(map(any, rows))]
    numeric = [n for n in names if any(type(c) in (int, float) for row in sheets[n] for c in row)]
    if len(names := numeric or names) > 1:
        raise InputError(f"{path}: the sheets {', '.join(names)} all hold data. Keep one.")
    for name in names:
        yield from ("\t".join(map(_format_cell, row)) for row in sheets[name])


def _format_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # A spreadsheet keeps 15 digits, so a longer integer must not look exact.
        return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
    return " ".join(str(value).split())


def _check_size(path: Path | str, content: bytes) -> None:
    """Refuse a huge workbook. A sheet is loaded as a dense array, even if few cells are filled."""
    too_large = InputError(
        f"{path}: the workbook is over {MAX_WORKBOOK_BYTES >> 20} MiB, or a sheet spans over "
        f"{MAX_CELL_COUNT:,} cells. Delete stray cells, or save it as CSV."
    )
    if len(content) > MAX_WORKBOOK_BYTES:
        raise too_large
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise too_large
        for member in archive.infolist():
            columns: set[bytes] = set()
            row_count = 0
            for reference in _CELL_REFERENCE.finditer(archive.read(member)):
                columns.add(reference[1])
                row_count = max(row_count, int(reference[2]))
            if row_count * max(map(_parse_column, columns), default=0) > MAX_CELL_COUNT:
                raise too_large


def _parse_column(letters: bytes) -> int:
    """Return the number of a column: 1 for `A`, and 27 for `AA`."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
