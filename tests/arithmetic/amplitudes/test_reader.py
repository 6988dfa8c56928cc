"""Symbol files give the same symbol in every format, or an error with its line."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjecture import InputError
from conjecture.arithmetic.amplitudes import maple
from conjecture.arithmetic.amplitudes.reader import read_symbols

LOOP_1 = dict.fromkeys(["ae", "af", "bd", "bf", "cd", "ce"], -2)
LOOP_2 = dict.fromkeys(["aaae", "aaaf", "bbbd", "bbbf", "cccd", "ccce"], 16)
LOOP_2 |= dict.fromkeys(["aeee", "afff", "bddd", "bfff", "cddd", "ceee"], 8)


def format_table(terms):
    return "".join(f"{word}\t{coefficient}\n" for word, coefficient in sorted(terms.items()))


def format_maple_block(loop, terms):
    body = "".join(f"{value:+}*SB({','.join(word)})" for word, value in terms.items())
    return f"Esymb[{loop}] := {body}:\n"


def test_every_file_format_gives_the_same_symbol(write_file, tmp_path):
    text = format_maple_block(1, LOOP_1) + format_maple_block(2, LOOP_2)
    wrapped_text = "".join(
        "\\\n".join(line[i : i + 7] for i in range(0, len(line), 7)) + "\n"
        for line in text.splitlines()
    )
    spreadsheet_text = "\ufeffLoop two\r\nWord;Coefficient\r\n" + format_table(
        LOOP_2
    ).upper().replace("\t", ";")
    (tmp_path / "a.gz").write_bytes(gzip.compress(format_table(LOOP_2).encode()))
    for path in (
        write_file(text, "b"),
        write_file(wrapped_text, "c"),
        write_file(spreadsheet_text, "d"),
        tmp_path / "a.gz",
    ):
        assert "".join(read_symbols(path)[2].format_lines()) == format_table(LOOP_2)


def test_quads_in_maple_are_stems_by_ending(write_file):
    path = write_file("Esymbquad[3] := [SB(a,f)-4*SB(b,d),0,0,0,0,0,0,-SB(c,c)]:")
    assert "".join(read_symbols(path)[3].format_lines()) == "afdddd\t1\nbddddd\t-4\ncccddd\t-1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ae\t1\nag\t2\n", ":2: `ag` is not a word"),
        ("ae\tunknown\naf\t2\n", ":1: `unknown` is not an integer"),
        ("ae\t1\nae\t1\n", "`ae` is listed twice"),
        ("ae\t1\naf\t1/2\n", ":2: `1/2` is not an integer"),
        ("Esymb[1] := 2*SB(a,e)+\n3*SB(a,", ":2: the file ends inside loop 1"),
        ("Esymb[2] := 2*SB(a,e):", ":1: .*makes 2 letters"),
        ("Esymb[1] := 1/2*SB(a,e):", ":1: cannot read"),
        ("Esymbquad[2] := [1,2]:", "exactly 8 sums"),
    ],
)
def test_a_bad_symbol_is_rejected(write_file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_symbols(write_file(text))


@given(st.lists(st.sampled_from([*"+-,:]\\", "2*", "SB(a,e)", "Esymb[1]:=", "Esymbquad[3]:=["])))
def test_any_maple_text_is_read_or_rejected(pieces):
    with suppress(InputError):
        assert len(list(maple.parse_terms("file", enumerate(pieces), None))) == pieces.count(
            "SB(a,e)"
        )


def test_a_table_may_list_the_coefficient_first(write_file):
    symbol = read_symbols(write_file("coefficient,word\n-2,bd\n16,ce\n"))[1]
    assert symbol.coefficients.tolist() == [-2, 16]
