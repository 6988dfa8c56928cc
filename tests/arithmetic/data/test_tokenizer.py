"""Files of tokens are read in any dialect, or rejected with their line."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjecture import InputError
from conjecture.api.training import ignore_progress
from conjecture.arithmetic.data import csv_reader
from conjecture.arithmetic.data.codecs import parse_data_types
from conjecture.arithmetic.data.tokenizer import Tokenizer
from conjecture.arithmetic.training.sources import load_token_store

CODEC = parse_data_types("int[2]:range(-1,2)", 10)
LINES = "V2 + 1 2 - 7\t-1\nV1 + 0\t1\n"


def read_through_cache(path):
    store = load_token_store(path, CODEC, ignore_progress)
    return "".join(CODEC.format_lines(store.read_batch(np.arange(store.example_count))))


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", " \r\n"),
        "\n" + LINES.replace(" ", "  ").replace("\n", "\t\n\n"),
        "1|V2 + 1 2 - 7\t-1\n2|V1 + 0\t1",
    ],
)
def test_tokens_are_read_however_they_were_saved(write_file, text):
    assert read_through_cache(write_file(text)) == LINES


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("V1 + 1 1", "one tab, found 0"),
        ("V1 + 1\t1\t1", "one tab, found 2"),
        ("V1 + 1\t2", "token `2`.*from -1 to 1"),
        ("V1 + 1\t- 1", "token `-`"),
        ("V1 + 10\t1", "token `10`.*from 0 to 9"),
        ("V3 + 1 + 1 + 1\t1", "token `V3`"),
        ("V1 1\t1", "is `V1 1`"),
    ],
)
def test_a_bad_line_is_reported_with_its_number(write_file, line, cause):
    with pytest.raises(InputError, match=f"data.txt:3: .*{cause}"):
        read_through_cache(write_file(LINES + line))


def test_a_miscounting_v_token_is_only_a_warning(write_file):
    with pytest.warns(UserWarning, match="data.txt:3: a V token miscounts"):
        assert read_through_cache(write_file(text := LINES + "V1 + 1 + 2\t0\n")) == text


def test_a_file_is_tokenized_once_until_it_changes(write_file):
    path = write_file(LINES)
    messages = []
    counts = [load_token_store(path, CODEC, messages.append).example_count for _ in range(2)]
    assert (counts, len(messages)) == ([2, 2], 1)
    assert load_token_store(write_file(LINES * 2), CODEC, ignore_progress).example_count == 4


@given(st.lists(st.text('V12+- \t|0,;"\u0663', max_size=12), max_size=4))
def test_any_lines_are_read_whole_or_rejected(tmp_path_factory, lines):
    nonempty_lines = [line for line in lines if line.strip()]
    with suppress(InputError):
        chunks = Tokenizer("file", parse_data_types("int:int", 10)).tokenize_lines(
            enumerate(lines, 1)
        )
        assert sum(len(lengths) for _, lengths in chunks) == len(nonempty_lines)
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text("\n".join(lines), "utf-8")
    with suppress(InputError):
        assert len({len(row) for _, row in csv_reader.read_integer_rows(path)}) == 1
