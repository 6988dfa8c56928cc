import json

import pytest

from conjecture import verify
from conjecture.sequences.entry import Entry
from conjecture.sequences.verification.checks import NO_FORMULA_REASON, FormulaCheck


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (
            FormulaCheck("n", Entry((1, 2), "A000027", 1), True, is_entry_line=True),
            "_Check(text='n', entry=Entry(1,2; 'A000027', 1, None, ()), "
            "conjectural=True, impossible=None)",
        ),
        (
            FormulaCheck("", Entry((1, 2)), skip_reason=NO_FORMULA_REASON),
            "_Check(text='', entry=Entry(1,2; None, None, None, ()), "
            "conjectural=False, impossible='no name or formula of it is at hand')",
        ),
    ],
)
def test_digest_text_is_that_of_format_1(check, expected):
    assert check.serialize_for_digest() == expected


def test_verdict_json_is_that_of_format_1():
    (result,) = verify("a(n) = 2^n", "1,2,5")
    assert json.dumps(result.to_json()).startswith(
        '{"id": null, "claim": "a(n) = 2^n", "verdict": "fails", "checked": 2, '
        '"counterexample": {"index": 2, "term": "a(2)", "expected": "5", "found": "4"}, '
        '"message": "a(2) is 5, but the formula gives 4", "offset": 0, "read_as": "a(n) = 2^n", '
        '"conjectural": false, "fits_offset": null, "term_count": 3, '
    )
