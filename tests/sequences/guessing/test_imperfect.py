"""Unknown terms are filled in, and wrong ones are reported apart from exact candidates."""

import math

import pytest
from flint import fmpz

import conjecture
from conjecture.sequences.io.inputs import read_input

APERY = [sum((math.comb(n, k) * math.comb(n + k, k)) ** 2 for k in range(n + 1)) for n in range(40)]
FIBONACCI = [int(fmpz.fib_ui(n)) for n in range(110)]


def generate_result(source):
    (result,) = conjecture.generate(source, lookup=False, proposers=["solvers"], timeout=600)
    return result


@pytest.mark.parametrize(
    "source",
    [
        "0,1,?,9,?,25",
        "[0, 1, ?, 9, ?, 25]",
        "0 1 ? 9 ? 25 ?",
        "0 0\n1 1\n3 9\n5 25\n",
        '{"terms": [0, 1, null, 9, "?", 25]}',
        [0, 1, None, 9, None, 25],
    ],
)
def test_unknown_terms_keep_their_indices(source):
    (entry,) = read_input(source, None, lookup=False)
    assert entry.all_terms == (0, 1, None, 9, None, 25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1 1\n2 4\n1000000000 9", "missing"), ("0.5,?,1.5", "decimals"), ("?,?", "no terms")],
)
def test_unusable_gaps_are_refused(text, cause):
    with pytest.raises(conjecture.InputError, match=cause):
        list(read_input(text, None, lookup=False))


@pytest.mark.parametrize("unknown", [(0,), (3, 4, 20), (1, 28)])
def test_unknown_terms_are_filled_in(unknown):
    terms = [None if index in unknown else term for index, term in enumerate(APERY[:30])]
    result = generate_result(terms)
    best = result.candidates[0]
    assert [(change.index, change.value) for change in best.filled] == [
        (i, APERY[i]) for i in unknown
    ]
    assert list(best.next) == APERY[30:]
    assert result.export("bfile").endswith(f"39 {APERY[39]}")
    (verdict,) = conjecture.verify(best.formula, terms, lookup=False)
    assert (verdict.verdict, verdict.checked) == ("holds", 30 - len(unknown))


@pytest.mark.parametrize(
    ("claim", "terms", "expected"),
    [
        ("a(n) = n^2", "0,1,?,9,17", "fails"),
        ("a(n) = a(n-1) + a(n-2)", "0,1,1,2,?,5,8,13,21,34,55,89", "holds"),
        ("a(n) = a(n-1) + a(n-2)", "0,1,1,2,?,6,9", "fails"),
        ("a(n) = a(n-1) + a(n-2)", "0,?,1,2,3,6", "unknown"),
        ("G.f.: 1/(1-2*x)", "?,2,?,8", "holds"),
    ],
)
def test_verify_checks_the_terms_after_a_gap(claim, terms, expected):
    (verdict,) = conjecture.verify(claim, terms, lookup=False)
    assert verdict.verdict == expected


@pytest.mark.parametrize(
    ("values", "wrong"), [(APERY, (2, 17)), (FIBONACCI[:30], (19,)), (FIBONACCI, (55, 71))]
)
def test_wrong_terms_are_located_and_corrected(values, wrong):
    terms = [term + index * (index in wrong) for index, term in enumerate(values[:-10])]
    result = generate_result(terms)
    (correction,) = result.corrections
    assert [(c.index, c.given, c.value) for c in correction.changes] == [
        (i, terms[i], values[i]) for i in wrong
    ]
    assert list(correction.candidate.next) == values[-10:]
    assert all(candidate.confidence < 0.9 for candidate in result.candidates)


def test_digits_lost_to_floating_point_are_restored():
    (correction,) = generate_result([int(float(term)) for term in FIBONACCI[:100]]).corrections
    assert list(correction.candidate.next) == FIBONACCI[100:]


def test_three_wrong_terms_get_exclusions_and_no_correction():
    result = generate_result(
        [term + (index in (5, 12, 19)) for index, term in enumerate(APERY[:22])]
    )
    assert not result.corrections
    assert {"kind": "recurrence", "order": 2, "degree": 5} in result.to_json()["ruled_out"]


def test_an_early_error_is_reported_beside_the_irregular_start_that_it_causes():
    result = generate_result([term + (index == 6) for index, term in enumerate(FIBONACCI[:50])])
    assert list(result.candidates[0].next) == FIBONACCI[50:60]
    assert [(change.index, change.value) for change in result.corrections[0].changes] == [(6, 8)]
