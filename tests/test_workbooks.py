import zipfile

import pytest

from conjecture import InputError
from conjecture.files import read_lines


def test_sheet_with_a_distant_cell_is_refused_before_it_is_loaded(tmp_path):
    path = tmp_path / "sparse.xlsx"
    cells = '<c r="A1"><v>1</v></c><c r="XFD1048576"><v>2</v></c>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", cells)
    with pytest.raises(InputError, match="spans over 20,000,000 cells"):
        list(read_lines(path))


def test_damaged_workbook_is_reported(tmp_path):
    path = tmp_path / "damaged.xlsx"
    path.write_bytes(b"PK\x03\x04 truncated")
    with pytest.raises(InputError, match="not a readable workbook"):
        list(read_lines(path))
