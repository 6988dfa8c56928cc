"""Decoding inverts encoding, and stored records keep their keys."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjecture.arithmetic.data.codecs import (
    Codec,
    DigitEncoding,
    FixedWidthEncoding,
    Int2IntEncoding,
    LabelEncoding,
    OpaqueEncoding,
    ResidueEncoding,
    narrow_dtype,
)


@given(st.lists(st.integers(-(10**40), 10**40), min_size=1, max_size=4), st.integers(2, 3000))
def test_decoding_inverts_encoding(row, base):
    for encoding in (
        Int2IntEncoding(base, (4,)),
        FixedWidthEncoding(base, len(row), 140, True),
        DigitEncoding(base),
    ):
        assert encoding.decode(encoding.encode(narrow_dtype([row]))) == [tuple(row)]


@given(st.lists(st.integers(0, 14), max_size=8))
def test_any_tokens_decode_to_integers_or_none(ids):
    for encoding in (
        Int2IntEncoding(10),
        Int2IntEncoding(10, (2,)),
        FixedWidthEncoding(10, 2, 2, True),
        DigitEncoding(10),
    ):
        row = encoding.decode_row(list(ids))
        assert row is None or all(type(number) is int for number in row)


def test_residues_are_written_as_in_the_moebius_study():
    encoding = ResidueEncoding(1000)
    ids = encoding.encode(np.array([[10**13 - 1]]))
    assert encoding.format_tokens(ids)[0].startswith("V200 + 1 + 2 + 0 + 3 + 4 + 5 ")
    assert encoding.decode(ids) == [(10**13 - 1,)]


@pytest.mark.parametrize(
    ("encoding", "record"),
    [
        (OpaqueEncoding(("a", "b")), '{"kind": "Words", "words": ["a", "b"]}'),
        (LabelEncoding(-1, 2), '{"kind": "Label", "low": -1, "high": 2}'),
        (Int2IntEncoding(10, (2,)), '{"kind": "Signed", "base": 10, "shape": [2]}'),
        (
            FixedWidthEncoding(10, 2, 3, True),
            '{"kind": "Fields", "base": 10, "count": 2, "width": 3, "signed": true}',
        ),
        (DigitEncoding(7), '{"kind": "Digits", "base": 7}'),
        (ResidueEncoding(None), '{"kind": "Residues", "base": null}'),
    ],
)
def test_codecs_keep_their_format_1_records(encoding, record):
    codec = Codec(encoding, encoding)
    assert json.dumps(codec.to_json()) == f"[{record}, {record}]"
    assert Codec.from_json([json.loads(record)] * 2) == codec
    with pytest.raises(KeyError, match="extra"):
        Codec.from_json([json.loads(record) | {"extra": 1}] * 2)
