import json

import pytest

import conjecture

CATALAN = "1,1,2,5,14,42,132,429,1430,4862,16796,58786"
GENERATING_FUNCTION = "G.f.: (1-sqrt(1-4*x))/(2*x)."
RECURRENCE = "Conjecture: (n+1)*a(n) + 2*(1-2*n)*a(n-1) = 0."


@pytest.fixture
def write_entry(tmp_path):
    def write(*lines):
        path = tmp_path / "entry.json"
        record = {"number": 9000001, "offset": "0", "data": CATALAN, "formula": lines}
        path.write_text(json.dumps(record))
        return path

    return write


def test_entry_line_names_the_line_that_it_is_proved_from(write_entry):
    _, result = conjecture.verify(write_entry(GENERATING_FUNCTION, RECURRENCE), lookup=False)
    record = result.to_json()
    assert (record["verdict"], record["proved_from"]) == ("holds", GENERATING_FUNCTION)
    assert record["proofs"][0]["start"] == 1
    assert record["proofs"][0]["certificate"]["series"]


def test_line_that_fails_is_not_a_source(write_entry):
    wrong = "G.f.: (1-sqrt(1-4*x))/(2*x) + x^2."
    first, second = conjecture.verify(write_entry(wrong, RECURRENCE), lookup=False)
    assert (first.verdict, second.verdict, second.proved_from) == ("fails", "holds", None)


def test_typed_claim_is_proved_from_the_entry(write_entry):
    claim = "a(n) = binomial(2*n,n) - binomial(2*n,n+1)"
    [result] = conjecture.verify(claim, write_entry(GENERATING_FUNCTION), lookup=False)
    assert result.proved_from == GENERATING_FUNCTION


def test_claim_with_a_value_beyond_the_listed_terms_is_not_proved(write_entry):
    claim = "a(n) = Catalan(n), a(100) = 5"
    [result] = conjecture.verify(claim, write_entry(GENERATING_FUNCTION), lookup=False)
    assert result.proved_from is None


def test_lines_of_a_file_are_proved_from_each_other(tmp_path):
    path = tmp_path / "formulas.txt"
    path.write_text(f"{GENERATING_FUNCTION}\na(n) = Catalan(n)\n")
    sources = [result.proved_from for result in conjecture.verify(path, CATALAN)]
    assert sources == ["a(n) = Catalan(n)", GENERATING_FUNCTION]


@pytest.mark.parametrize(
    ("identity", "verdict", "is_proved"),
    [
        ("Sum_{k=0..n} binomial(n,k)^2 = binomial(2*n,n)", "holds", True),
        ("Sum_{k=1..n} 1/(k*(k+1)) = n/(n+1) for n >= 1", "holds", True),
        ("Sum_{d|n} phi(d) = n", "holds", False),
        ("Sum_{k=0..n} binomial(n,k) = 2^n + binomial(n,70)", "holds", False),
        ("Sum_{k=1..n} k = binomial(n,2)", "fails", False),
        ("Sum_{k=0..n} (k-60)/(k-60) = n+1", "holds", False),
        ("Sum_{k=0..n} (k+n-90)*(k+n-90)^(-1) = n+1", "holds", False),
        ("Sum_{k=0..n} (k+60)/(k+60) = n+1", "holds", True),
    ],
)
def test_bare_identity(identity, verdict, is_proved):
    [result] = conjecture.verify(identity)
    assert (result.claim, result.verdict, bool(result.proofs)) == (identity, verdict, is_proved)


def test_generate_marks_the_forms_that_are_proved_equal():
    [result] = conjecture.generate("1,2,4,7,11,16,22,29,37", proposers=["solvers"], lookup=False)
    best = result.candidates[0]
    assert best.also
    assert best.to_json()["also_proved"] == list(best.also)
