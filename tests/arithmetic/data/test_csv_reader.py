"""Tables of integers are read in any dialect, or rejected with their line."""

import pytest

from conjecture import InputError
from conjecture.arithmetic.data import csv_reader


@pytest.mark.parametrize(
    "text",
    [
        "12,-18,6\n5,7,1\n",
        "\ufeffa;b;gcd\r\n12;\u221218;6\r\n;;\r\n5;7;1\r\n",
        'Results\n\n"a","b","gcd"\n"12","-18","6"\n5.0, 7.0, 1.0',
        ",a,b,gcd\n0,12,-18,6\n1,5,7,1\n",
        "    a   b  gcd\n0  12 -18    6\n1   5   7    1\n",
        "| a | b | gcd |\n|---|--:|---|\n| 12 | -18 | 6 |\n| 5 | 7 | 1 |\n",
        "1.200e+01 -1.800e+01 6.000e+00\n5. 7. 1.\n",
        "Table 1\n12 -18 6\n5 7 1\n",
        "# a, b, gcd\n12\t-18\t6\t\n5\t7\t1\t\n",
    ],
)
def test_tables_are_read_however_they_were_saved(write_file, text):
    assert [row for _, row in csv_reader.read_integer_rows(write_file(text))] == [
        (12, -18, 6),
        (5, 7, 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('1,2\n"1,000",2\n', ":2: .*thousands"),
        ("1;2\n1.500;2\n", ":2: .*thousands"),
        ("1,000\n", ":1: .*leading zero"),
        ("1,2\n1.2E+13,2\n", ":2: .*rounded"),
        ("1,2\n3\n", ":2: 1 cells"),
        ("1,2\ntotal,2\n", ":2: `total` is not an integer"),
        ("1,2\n#N/A,2\n", ":2: `#N/A` is not an integer"),
        ("n\nNaN\n3\n", ":2: `NaN` is not an integer"),
        ("a,b,gcd\n4,6,\n", ":2: the column `gcd` is empty"),
        ("a,b\n", "no integers"),
    ],
)
def test_an_ambiguous_table_is_rejected(write_file, text, cause):
    with pytest.raises(InputError, match=cause):
        list(csv_reader.read_integer_rows(write_file(text)))
