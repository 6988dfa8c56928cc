from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conjecture.arithmetic.data.axolver import parse_axolver_value
from conjecture.arithmetic.data.codecs import ValueEncoding
from conjecture.arithmetic.data.value_tokens import ValueTokenizer
from conjecture.arithmetic.data.values import format_value, is_close, normalize_value, parse_value

FLOATS = st.floats(-1e40, 1e40)
VALUES = st.recursive(
    st.integers() | st.fractions() | FLOATS | st.builds(complex, FLOATS, FLOATS) | st.just("x"),
    lambda items: st.lists(items, max_size=3) | st.lists(items, max_size=3).map(tuple),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(VALUES, st.sampled_from([2, 10, 97]))
def test_decoding_undoes_encoding_and_parsing_undoes_formatting(value, base):
    value = normalize_value(value, 3)
    tokenizer = ValueTokenizer(base, 3, ["x"])
    assert repr(tokenizer.decode(tokenizer.encode(value))) == repr(value)
    assert parse_value(format_value(value)) == value


def test_random_tokens_decode_to_a_value_or_to_none():
    tokenizer = ValueTokenizer(2, 0, ["x"])
    rng = np.random.default_rng(0)
    rows = [rng.integers(len(tokenizer.tokens) + 1, size=n % 6).tolist() for n in range(3000)]
    values = [value for value in map(tokenizer.decode, rows) if value is not None]
    assert 0 < len(values) < len(rows)
    assert all(tokenizer.decode(tokenizer.encode(value)) == value for value in values)


def test_a_matrix_has_three_tokens_besides_its_entries():
    assert len(ValueTokenizer(10, 0, []).encode([[1, -2, 3], [4, 5, -9]])) == 6 + 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [("3 -7", (3, -7)), ("[1 2] 2/3", ([1, 2], Fraction(2, 3))), ("(sin x)", ("sin", "x"))],
)
def test_spaces_separate_items(text, expected):
    assert parse_value(text) == expected


@pytest.mark.parametrize("text", ["print(1)", "1/0", "[1", "[" * 5000, "9**9**9"])
def test_other_expressions_are_refused(text):
    with pytest.raises(ValueError, match="is not a value"):
        parse_value(text)


def test_tolerance_applies_to_floats_only():
    assert is_close([1.04, 0.0], [1.0, 0.0], 0.05)
    assert not is_close([1.06, 0.0], [1.0, 0.0], 0.05)
    assert not is_close([1.0], [1.0, 0.0], 0.05)
    assert not is_close([101], [100], 0.05)


def test_inputs_are_coerced_to_the_types_of_training():
    encoding = ValueEncoding.from_sample([[0.5]], 10, 3, ())
    assert repr(encoding.coerce_value((1, Fraction(1, 3)))) == "[1.0, 0.333]"
    with pytest.raises(ValueError, match=r"expected int, found 0\.5"):
        ValueEncoding.from_sample([[1]], 10, 3, ()).coerce_value([0.5])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("V2 V1 INT+ 1 2 INT- 7", [[12], [-7]]),
        ("V2 FLOAT+ 3 1 4 E-2 FLOAT- 5 E1", [3.14, -50.0]),
        ("V1 Re FLOAT+ 2 E0 Im FLOAT- 1 5 E-1", [2 - 1.5j]),
        ("V3 0 11 2", [0, 11, 2]),
    ],
)
def test_axolver_notation(text, expected):
    assert parse_axolver_value(text, 10) == expected


@pytest.mark.parametrize("text", ["V2 INT+ 1", "INT+ 12", "INT+", "V1 1 2", "V99999999999 1"])
def test_malformed_axolver_notation_is_refused(text):
    with pytest.raises(ValueError, match="Axolver's notation"):
        parse_axolver_value(text, 10)
