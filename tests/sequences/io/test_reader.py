import gzip

import pytest
from flint import fmpq

from conjecture import InputError
from conjecture.sequences.io.inputs import read_input
from conjecture.sequences.io.reader import read_entries

TERMS = (-1, 20, 300, 4000)


def parse_terms(text):
    (entry,) = read_input(text, None, lookup=False)
    return entry.terms


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, name="terms.txt"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return list(read_entries(tmp_path / name))

    return read_text


@pytest.mark.parametrize(
    "text",
    ["-1,20,300,4000", "-1, 20, 300, 4000, ...", "{\u22121; 20; 300; 4000}", "[-1 20  300\t4000]"],
)
def test_typed_terms_are_parsed(text):
    assert parse_terms(text) == TERMS


def test_fractions_and_very_long_terms_are_exact():
    assert parse_terms("2/4, 6/3, " + "1" + "0" * 5000) == (fmpq(1, 2), 2, 10**5000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no terms"),
        ("1,2,x,4", "`x` is not a number"),
        ("1,,2", "empty cell"),
        ("1,000, 2,000", "thousands"),
        ("1,000,2,000", "thousands"),
        ("1,5; 2,5", "decimal comma"),
        ("512, 1.024, 2.048", "thousands separator"),
        ("1, 1.2E+15", "rounded"),
        ("1, 2/0", "division by zero"),
        ("missing.csv", "No such file"),
    ],
)
def test_ambiguous_terms_are_rejected_with_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_terms(text)


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("-1,20,300,4000", None),
        ("-1, 20,\n300, 4000\n", None),
        ("My terms\n\n-1\n20\n300\n4000\n", None),
        ("[-1, 20, 300, 4000]", None),
        ('[\n "-1",\n "20",\n 300,\n 4000\n]\n', None),
        ('{"terms": [-1, 20, 300, 4000], "offset": 3}', 3),
        ("n,a(n)\n3,-1\n4,20\n5,300\n6,4000\n", 3),
        ('\ufeffTable 1;\r\n"N";"A(N)"\r\n3;-1\r\n;\r\n4;20\r\n5;300\r\n6;"4000"', 3),
        ("n,note,a(n)\n3,0,-1\n4,0,20\n5,0,300\n6,0,4000\n", 3),
        ("# b-file\n3 -1\n4\t20\n\n5  300\n6 4000", 3),
        ("6 4000\n5 300\n4 20\n3 -1", 3),
        ("%I A000001\n%S A000001 -1,20,\n%T A000001 300,4000\n%O A000001 3,2\n", 3),
        ('[{"number": 1, "data": "-1,20,300,4000", "offset": "3,2"}]', 3),
        ("# header\nA000001 ,-1,20,300,4000,\n", None),
    ],
)
def test_every_layout_gives_the_same_terms(read_text, text, offset):
    assert [(entry.terms, entry.offset) for entry in read_text(text)] == [(TERMS, offset)]


def test_rows_of_terms_are_separate_sequences(read_text):
    assert [entry.terms for entry in read_text("1,2,3\n4,5,6,7\n")] == [(1, 2, 3), (4, 5, 6, 7)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no terms"),
        ("just some words\n", ":1: `just` is not a number"),
        ("1 1\n2 4\n2 16\n", ":3: expected the index 3, found 2"),
        ("1 1\n2 4\n3\n", ":3: 1 cells"),
        ("1\n2\noops\n4\n", ":3: `oops`"),
        ("n,a(n)\nNaN,1\n2,4\n3,9\n", ":2: `NaN`"),
        ("1\n#DIV/0!\n3\n", ":2: `#DIV/0!`"),
        ("n,a(n)\n1,\n2,\n", ":2: this row has n, but no term"),
        ("A000001 ,n/a,2,\nA000002 ,1,2,\n", ":1: `n/a`"),
        ("999\n1,234\n", ":2: `1,234` .*thousands"),
        ("A000001 ,1,2,\nA000002 ,1,b,\n", ":2: `b`"),
        ('{"data": "1,2",\n "offset": }', ":2: not valid JSON"),
        ("null", "no sequence"),
        ("[" * 100_000, "nested too deeply"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04 truncated", "not a readable workbook"),
    ],
)
def test_invalid_files_report_line_and_cause(read_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


def test_a_truncated_archive_streams_then_raises(tmp_path):
    archive = gzip.compress("".join(f"A{n:06} ,{n},{n**9},\n" for n in range(20_000)).encode())
    (tmp_path / "stripped.gz").write_bytes(archive[:-9000])
    stream = read_entries(tmp_path / "stripped.gz")
    assert next(stream).id == "A000000"
    with pytest.raises(InputError, match="damaged archive"):
        list(stream)


@pytest.mark.parametrize(
    ("name", "offset", "start"),
    [
        ("bfiles/b056923.txt", 0, (0, 2, 60)),
        ("seq/A056923.seq", 0, (0, 2, 60)),
        ("seq/A058728.seq", -1, (1, 0, -1)),
        ("text/A000290.txt", 0, (0, 1, 4)),
        ("json/old-id-A153080.json", 0, (2, 15, 28)),
    ],
)
def test_oeis_samples_have_their_offset_and_terms(data, name, offset, start):
    (entry,) = read_entries(data / "oeis/samples" / name)
    assert (entry.offset, entry.terms[:3]) == (offset, start)
    assert entry.id[1:] in name


def test_every_sample_is_read(data):
    paths = list((data / "oeis/samples").glob("*/*"))
    assert len(paths) > 15
    assert all(entry.terms and entry.id for path in paths for entry in read_entries(path))


@pytest.mark.parametrize("label", ["first 0", "First term 0", "a0 -1", "start: 0"])
def test_a_labelled_number_above_a_column_is_not_dropped(read_text, label):
    with pytest.raises(InputError, match=r"terms.txt:1"):
        read_text(f"{label}\n1\n4\n9\n")


@pytest.mark.parametrize("title", ["Table 1", "Results 2026", "Squares up to 100"])
def test_a_numbered_title_above_a_column_is_skipped(read_text, title):
    assert read_text(f"{title}\n1\n4\n9\n")[0].terms == (1, 4, 9)
