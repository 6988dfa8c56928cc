"""What other programs print is one whole sequence: in a file, on standard input, or as text."""

import io
from pathlib import Path

import pytest
from flint import fmpq

from conjecture import InputError
from conjecture.api.routing import is_statement
from conjecture.files import read_lines
from conjecture.sequences.io.inputs import parse_text_input, read_input
from conjecture.sequences.io.reader import read_entries

SAMPLES = Path(__file__).parent / "terms"
TERM_COUNTS = {
    "excel-two-rows": 12,
    "excel-utf16": 30,
    "excel": 30,
    "mathematica-pairs": 10,
    "numpy-scalars": 8,
    "pandas-index": 19,
    "python-assignment": 6,
    "sage-pairs": 10,
    "windows-1252-comment": 30,
    "windows-1252": 30,
}
SQUARES = {
    "julia": "julia> [n^2 for n in 0:4]\n5-element Vector{Int64}:\n  0\n  1\n  4\n  9\n 16",
    "julia-typed": "BigInt[0, 1, 4, 9, 16]",
    "julia-matrix": "[0 0; 1 1; 2 4; 3 9; 4 16]",
    "r": "> (0:4)^2\n[1]  0  1  4\n[4]  9 16",
    "r-source": "a <- c(0L, 1L, 4L, 9L, 16L)",
    "r-csv": '"","n","sq"\n"1",0,0\n"2",1,1\n"3",2,4\n"4",3,9\n"5",4,16',
    "matlab": ">> a\na =\n\n  Columns 1 through 3\n\n  0  1  4\n\n  Columns 4 and 5\n\n  9  16",
    "matlab-row": "ans =\n\n     0     1     4     9    16\n",
    "gap": "gap> List([0..4], n -> n^2);\n[ 0, 1, 4,\n  9, 1\\\n6 ]",
    "magma": "[\n    0,\n    1,\n    4,\n    9,\n    16\n]",
    "maxima": "(%i1) makelist(n^2,n,0,4);\n(%o1)     [0, 1, 4, 9, 16]",
    "maple": "L := 0, 1, 4, 9, 16",
    "haskell": "ghci> take 5 squares\n[0,1,4,9,16]",
    "lisp": "(0 1 4 9 16)",
    "mathematica": "In[1]:= LinearRecurrence[{3, -3, 1}, {0, 1, 4}, 5]\nOut[1]= {0, 1, 4, 9, 16}",
    "pari": "? vector(5,n,(n-1)^2)\n%1 = [0, 1, 4, 9, 16]",
    "python-dict": "{0: 0, 1: 1, 2: 4, 3: 9, 4: 16}",
    "python-strings": "['0', '1', '4', '9', '16']",
    "python-prompt": ">>> a = [0, 1, 4, 9, 16]",
    "numpy-floats": "[ 0.  1.  4.  9. 16.]",
    "numpy-column": "array([[ 0],\n [ 1],\n [ 4],\n [ 9],\n [16]], dtype=int32)",
    "numpy-dtype": "array([0, 1, 4, 9, 16], dtype=object)",
    "torch": "tensor([ 0.,  1.,  4.,  9., 16.])",
    "printf": "0.000 1.000 4.000 9.000 16.000",
    "series": "0     0\n1     1\n2     4\n3     9\n4    16\nName: a, dtype: int64",
    "series-csv": ",0\n0,0\n1,1\n2,4\n3,9\n4,16",
    "data-frame": "   n  sq\n0  0   0\n1  1   1\n2  2   4\n3  3   9\n4  4  16",
    "latex": r"$\left\{0, 1,\ 4, 9, 16, \ldots\right\}$",
    "latex-rows": "\\begin{tabular}{c|ccccc}\n$n$ & 0 & 1 & 2 & 3 & 4 \\\\ \\hline\n"
    "$a_n$ & 0 & 1 & 4 & 9 & 16 \\\\\n\\end{tabular}",
    "markdown": "| n | a(n) |\n|--:|:--|\n| 0 | 0 |\n| 1 | 1 |\n| 2 | 4 |\n| 3 | 9 |\n| 4 | 16 |",
    "equations": "a(0) = 0\na(1) = 1\na(2) = 4\na(3) = 9\na(4) = 16",
    "equations-inline": "a(0)=0, a(1)=1, a(2)=4, a(3)=9, a(4)=16",
    "colons": "0: 0\n1: 1\n2: 4\n3: 9\n4: 16",
    "association": "<|0 -> 0, 1 -> 1, 2 -> 4, 3 -> 9, 4 -> 16|>",
    "r-matrix": "     [,1] [,2]\n[1,] 0 0\n[2,] 1 1\n[3,] 2 4\n[4,] 3 9\n[5,] 4 16",
    "magma-timed": "[ 0, 1, 4, 9, 16 ]\nTime: 0.010",
    "unindented-data-frame": "n  a(n)\n0  1  1\n1  2  4\n2  3  9\n3  4  16\n4  5  25",
    "leading-commas": "0, 1, 4\n, 9, 16",
    "backslash": "0, 1, 4, \\\n9, 16",
    "final-ellipsis": "0 # zero\n1\n4\n9\n16\n...",
    "label": "The squares: 0, 1,\n4, 9, 16",
    "labelled-row": "a(n),0,1,4,9,16",
    "many-titles": "Some text\n" * 30 + "0, 1, 4, 9, 16",
}


def parse_entry(text):
    (entry,) = parse_text_input(text, None, lookup=False)
    return entry


def set_standard_input(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))


def assert_squares(entry, term_count):
    offset = entry.offset or 0
    assert entry.terms == tuple(n * n for n in range(offset, offset + term_count))
    assert {type(term) for term in entry.terms} == {int}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("[a-z]*")), ids=lambda path: path.name)
def test_saved_output_is_one_exact_sequence(path, monkeypatch):
    set_standard_input(monkeypatch, path.read_bytes())
    for source in (path, "-"):
        assert not is_statement(line for _, line in read_lines(source, peek=True))
        (entry,) = read_entries(source)
        assert_squares(entry, TERM_COUNTS.get(path.stem, 40))


@pytest.mark.parametrize("name", SQUARES)
def test_pasted_output_is_one_exact_sequence(name):
    assert not is_statement([SQUARES[name]])
    (entry,) = read_input(SQUARES[name], None, lookup=False)
    assert_squares(entry, 5)


@pytest.mark.parametrize(
    "text",
    ["[1//2, 3//4]", "[1 % 2,3 % 4]", "[Fraction(1, 2), Fraction(3, 4)]", r"\frac{1}{2}, 3/4"],
)
def test_fractions_are_exact(text):
    assert parse_entry(text).terms == (fmpq(1, 2), fmpq(3, 4))


def test_a_nested_triangle_is_read_by_rows():
    assert parse_entry("{{1}, {1, 1}, {1, 2, 1}}").terms == (1, 1, 1, 1, 2, 1)


def test_a_leading_point_is_part_of_the_first_term():
    assert parse_entry(".5, .25, .125").terms == (0.5, 0.25, 0.125)


def test_ten_thousand_large_terms_are_read():
    terms = tuple(10**300 + n for n in range(10_000))
    assert parse_entry("Out[1]: [" + ",\n ".join(map(str, terms)) + "]").terms == terms


@pytest.mark.parametrize("last", ["1.52e+03", "5.109094217170944000e+19", "9007199254740994."])
def test_a_float_that_lost_digits_is_not_exact(last):
    assert parse_entry(f"[1.00e+00 2.00e+00 {last}]").is_real


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("array([0, 1, 4, ..., 81, 100])", "omitted"),
        ("[0, 1,\n sqrt(2), 3]", ":2: `sqrt"),
        ("[1, 2^3, 4]", "not a number"),
        ("[1, 2-3, 4]", "not a number"),
        ("[1,234, 2,345]", "thousands"),
        ("n,a(n)\n1,(1)\n2,(32)", "may be a negative"),
        ("0\n1\n...\n81", ":3: .*omitted"),
        ("{1,5; 2,5}", "decimal comma"),
        ("{{1, 1}, {2, 4}, {2, 16}}", "expected the index 3"),
        ("Terms: 0\n1\n4", "title or the first term"),
        ("the squares 0 1 4\n9 16 25", "`the` is not a number"),
    ],
)
def test_no_term_is_dropped_or_guessed(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_entry(text)


@pytest.mark.parametrize(
    "comments", ["% A comment\n" * 30_000, "/* 1, 2, 3\n" + "4\n" * 20 + "*/\n"], ids=["%", "/*"]
)
def test_the_subject_is_detected_after_leading_comments(comments, monkeypatch):
    text = comments + "fof(a, conjecture, p).\n"
    set_standard_input(monkeypatch, text.encode())
    assert is_statement(line for _, line in read_lines("-", peek=True))
    assert [line for _, line in read_lines("-")] == text.splitlines()


@pytest.mark.parametrize("text", ["{1,2,3} = {3,2,1}", "x = 1", "1 + 2 = 3", "1 in {1, 2, 3}"])
def test_a_statement_with_numbers_is_not_a_list(text):
    assert is_statement([text])


@pytest.mark.parametrize("padding", [0, 199_998, 199_999, 300_000])
def test_utf8_is_decoded_wherever_its_first_multibyte_character_is(tmp_path, padding):
    (path := tmp_path / "text").write_text(text := "x" * padding + "\u2208 y", encoding="utf-8")
    assert list(read_lines(path)) == [(1, text)]
