import json

import pytest

from conjecture import InputError, verify
from conjecture.sequences.verification.comparison import Counterexample

FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
CATALAN = [1, 1, 2, 5, 14, 42, 132, 429]


def verify_one(claim, terms, **options):
    (result,) = verify(claim, terms, **options)
    return result


TRUE_CLAIMS = [
    ("a(n) = Fibonacci(n)", FIBONACCI),
    ("a(n) = F(n)", FIBONACCI),
    ("a(n) = a(n-1) + a(n-2)", FIBONACCI),
    ("a(n+2) = a(n+1) + a(n)", FIBONACCI),
    ("a(n) - a(n-1) - a(n-2) = 0", FIBONACCI),
    ("a(n+1)*a(n-1) - a(n)^2 = (-1)^n", FIBONACCI),
    ("a(n) = (((1+sqrt(5))/2)^n - ((1-sqrt(5))/2)^n)/sqrt(5)", FIBONACCI),
    ("G.f.: x/(1-x-x^2)", FIBONACCI),
    ("(n+1)*a(n) + 2*(1-2n)*a(n-1) = 0", CATALAN),
    ("a(n) = Sum_{k=0..n-1} a(k)*a(n-1-k) for n > 0", CATALAN),
    ("E.g.f.: exp(2x)", [1, 2, 4, 8, 16, 32]),
    ("T(n,k) = T(n-1,k-1) + T(n-1,k)", [1, 1, 1, 1, 2, 1, 1, 3, 3, 1]),
    ("T(n,k) = 2^n*3^k", [1, 2, 3, 4, 6, 9, 8, 12, 18, 27]),
    ("a(n) == 1 (mod n+2)", [1, 4, 9, 16, 25, 36]),
    ("Numbers k such that sigma(k) = 2k", [6, 28, 496]),
    ("a(n) = 1/(n+1)", ["1", "1/2", "1/3", "1/4"]),
]


@pytest.mark.parametrize(("claim", "terms"), TRUE_CLAIMS)
def test_a_true_claim_holds_until_a_term_is_changed(claim, terms):
    assert verify_one(claim, terms).verdict == "holds"
    result = verify_one(claim, [*terms[:-1], 1000])
    assert result.verdict == "fails"
    assert (result.counterexample.index, result.counterexample.expected) == (len(terms) - 1, "1000")


def test_counterexample_has_expected_and_actual_values():
    result = verify_one("a(n) = 2^n", "2,4,8,16,31,57", offset=1)
    assert (result.checked, result.counterexample) == (4, Counterexample(5, "a(5)", "31", "32"))
    implicit = verify_one("(n+1)*a(n) = (4n-2)*a(n-1)", [1, 1, 2, 6, 14])
    assert implicit.counterexample == Counterexample(3, "a(3)", "6", "5")


def test_formula_for_another_offset_fails_and_reports_that_offset():
    result = verify_one("a(n) = n^2", "1,4,9,16,25")
    assert (result.verdict, result.fits_offset) == ("fails", 1)
    assert "fits at offset 1" in result.message
    assert verify_one("a(n) = n^2", "1,4,9,16,25", offset=1).verdict == "holds"


def test_initial_values_and_each_side_of_a_chain_are_checked():
    assert verify_one("a(n) = a(n-1) + 1, a(0) = 1", "0,1,2,3").verdict == "fails"
    assert verify_one("a(n) = 2n = n^2", "0,2,4,6").verdict == "fails"


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("a(n) = 1/(n-n)", "division by zero"),
        ("a(n) = 9^9^9^9", "digits"),
        ("a(n) = n + 0/(n-2)", r"a(2), division by zero"),
        ("a(n) = a(n-9)", "none of the given terms"),
        ("a(n) = n for n > 50", "none of the given terms"),
        ("a(n) = A000045(n)", "not available"),
        ("a(n) = L(n)", "reading L() as Lucas()"),
        ("a(n) = ceiling(n + exp(-10^4)) - 1", "certainty"),
    ],
)
def test_undecidable_claim_is_unknown(claim, cause):
    result = verify_one(claim, "0,1,2,3,4")
    assert (result.verdict, result.counterexample) == ("unknown", None)
    assert cause in result.message


def test_timeout_gives_unknown():
    result = verify_one("a(n) = Sum_{k=1..10^6} k", "1,2,3", timeout=0.01)
    assert result.verdict == "unknown" and "time limit" in result.message


def test_saved_results_are_checked_against_longer_data(tmp_path):
    formulas = [{"formula": "a(n) = 2^n"}, {"formula": "a(n) = (n^2+n+2)/2"}]
    saved = [{"id": "A000002", "offset": 0, "candidates": formulas}]
    saved += [{"id": "A000001", "offset": 0, "candidates": []}]
    (tmp_path / "saved.jsonl").write_text("".join(json.dumps(line) + "\n" for line in saved))
    (tmp_path / "data").write_text("A000001 ,1,1,1,\nA000002 ,1,2,4,7,11,\n")
    results = verify(tmp_path / "saved.jsonl", tmp_path / "data")
    assert [(r.id[-1], r.verdict) for r in results] == [
        ("2", "fails"),
        ("2", "holds"),
        ("1", "unknown"),
    ]
    with pytest.raises(InputError, match="cannot be paired"):
        list(verify(tmp_path / "saved.jsonl", "1,2,4"))


def test_an_entry_is_checked_against_its_own_lines(tmp_path):
    lines = ["S 1,4,9,16,25,36", "N Squares.", "O 1,2", "F a(n) = n^2. - _A. B_, Jan 05 2011"]
    lines += [
        "F Conjectures from _A. B_: (Start)",
        "F a(n) = 3n - 2.",
        "F G.f.: x(1+x)/(1-x)^3. (End)",
    ]
    lines += ["F Dirichlet g.f.: zeta(s-2).", "F a(n) = A000290(n-1) + 2n - 1."]
    (tmp_path / "entry.seq").write_text("".join(f"%{x[0]} A000290{x[1:]}\n" for x in lines))
    outcomes = [(r.verdict, r.conjectural, bool(r.read_as)) for r in verify(tmp_path / "entry.seq")]
    assert outcomes == [
        ("holds", False, True),
        ("fails", True, True),
        ("holds", True, True),
        ("holds", False, True),
        ("holds", False, True),
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("A200083", "Empirical: a(n)"),
        ("A200083", "Empirical g.f."),
        ("A058728", "G.f.: 1/x"),
        ("A331213", "a(n) = 1 + Sum"),
        ("A021085", "a(n) = a(n-9)"),
    ],
)
def test_real_formula_lines_hold(data, name, line):
    results = verify(data / f"oeis/samples/seq/{name}.seq")
    (result,) = (r for r in results if r.claim.startswith(line))
    assert (result.verdict, result.conjectural) == ("holds", "Empirical" in line)


@pytest.mark.parametrize("claim", ["a(n+m) = a(n)*a(m)", "a(0*m) = m", "T(n+m,n-m) = T(n,m)"])
def test_identity_with_a_free_variable_is_unknown(claim):
    result = verify_one(claim, FIBONACCI)
    assert result.verdict == "unknown" and "`m` is free" in result.message
