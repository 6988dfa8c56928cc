"""`holds` and `fails` are given only where they are certain."""

import json
import math
from pathlib import Path

import pytest
from flint import arb

from conjecture import verify
from conjecture.sequences.formulas import reals

CASES = (Path(__file__).parent / "data/formula-verdicts.jsonl").read_text().splitlines()
PI = "3.14159265358979323846264338327950288419716939937510"
QUADRINOMIALS = [1, 1, 1, 1, 1, 1, 2, 3, 4, 3, 2, 1, 1, 3, 6, 10, 12, 12, 10, 6, 3, 1]


def get_verdict(claim, terms, **options):
    (result,) = verify(claim, terms, **options)
    return result.verdict


def verify_lines(directory, lines, terms, name="A sequence."):
    entry = {"number": 1, "name": name, "offset": "0", "data": ",".join(map(str, terms))}
    path = directory / "entry.json"
    path.write_text(json.dumps(entry | {"formula": lines}))
    return [result.verdict for result in verify(path, lookup=False)]


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["claim"][:40])
def test_each_case_gets_its_expected_verdict(case, tmp_path):
    entry = {"number": 1, "offset": str(case["offset"]), "formula": [case["claim"]]}
    if any("." in term for term in case["terms"]):
        verdict = get_verdict(case["claim"], case["terms"])
    else:  # a line of an entry that cannot be read is unknown, not an error
        (tmp_path / "entry.json").write_text(json.dumps(entry | {"data": ",".join(case["terms"])}))
        (verdict,) = (result.verdict for result in verify(tmp_path / "entry.json"))
    assert verdict == case["expected"]


@pytest.mark.parametrize(
    ("claim", "terms", "expected"),
    [
        ("a(n) = Sum_{k>=1} [k = 100*(n+1)]", [0, 0, 0], "fails"),
        ("a(n) = Sum_{k>=1} [k = 100*(n+1)]", [1, 1, 1], "holds"),
        ("a(n) = Product_{k>=1} (1 + [k = 500])", [1, 1], "fails"),
        ("a(n) = Sum_{k>=1, k <= 100*n} 1", [0, 100, 200], "holds"),
        ("a(n) = Sum_{k>=1} floor(k/1000)", [0, 0], "unknown"),
        ("a(n) = Sum_{k>=1} [k = 10^9]", [0], "unknown"),
        ("a(n) = Sum_{k>=0} k!/10^(40000*k)", [1], "unknown"),
        ("a(n) = Sum_{k>=0} binomial(n,2*k)", [1, 1, 2, 4, 8], "holds"),
        ("a(n) = Sum_{k>=1} floor(n/2^k)", [0, 0, 1, 1, 3, 3, 4], "holds"),
        ("a(n) = Sum_{k>=0} k^n/k!/e", [1, 1, 2, 5, 15, 52], "holds"),
        ("a(n) = Sum_{k>=0} k^n/k!/e", [1, 1, 2, 5, 15, 53], "fails"),
        ("a(n) = Sum_{k>=0} k^n/2^(k+1)", [1, 1, 3, 13, 75], "holds"),
        ("a(n) = Product_{k>=0} (1 + 1/2^(2^k))", [3], "unknown"),
        ("a(n) = (Product_{k>=1} exp((n+1)/k!))/exp((n+1)*(e-1))", [1], "holds"),
        ("G.f.: Sum_{k>=0} x^((k-200)^2)", [1, 2, 0, 0, 2, 0], "holds"),
        ("G.f.: Sum_{k>=0} x^((k-200)^2)", [0, 0, 0, 0, 0, 0], "fails"),
        ("G.f.: Product_{k>=0} (1 + x^(1 + abs(k-200)))", [1, 0, 0], "fails"),
        ("G.f.: Sum_{k>=1} [k = 300]*x", [0, 1, 0], "holds"),
        ("G.f.: Sum_{k>=1} x^(1 + (-k mod 500))", [0, 0, 0], "unknown"),
        ("G.f.: Sum_{k>=1} x^k/(1 - x^k)", [0, 1, 2, 2, 3, 2, 4], "holds"),
        ("G.f.: Sum_{k>=0} x^(2^k)*(k!)!", [0, 1, 1, 0, 2, 0], "holds"),
        ("G.f.: Product_{k>=1} 1/(1 - x^prime(k))", [1, 0, 1, 1, 1, 2, 2, 3], "holds"),
    ],
)
def test_an_infinite_sum_decides_only_with_a_tail_bound(claim, terms, expected):
    assert get_verdict(claim, terms) == expected


@pytest.mark.parametrize("scope", ["k=1..10^15", "k=1..10^15, k odd", "k=-10^15..0"])
def test_finite_sum_over_the_step_limit_is_rejected(scope):
    (result,) = verify(f"a(n) = Sum_{{{scope}}} k", "1,2,3")
    assert result.verdict == "unknown" and "over 2,000,000 terms" in result.message


@pytest.mark.parametrize(
    ("claim", "terms", "expected"),
    [
        ("a(n) = Pi", [PI], "holds"),
        ("a(n) = Pi", [PI[:-2] + "30"], "fails"),
        ("a(n) = Pi", ["3.1415926535899"], "fails"),
        ("a(n) = 833719/265381", [PI[:37]], "fails"),
        ("a(n) = n^2/10", "0.0, 0.1, 0.5, 0.8", "fails"),
        ("a(n) = n^2", "0. 1. 5. 8. 17.", "fails"),
        ("a(n) = n/3", "0, 0.333, 0.666, 1", "holds"),
        ("a(n) = n/10", [n * 0.1 for n in range(9)], "holds"),
        ("a(n) = sqrt(n)", [f"{math.sqrt(n):.18e}" for n in range(9)], "holds"),
        ("a(n) = Pi", [math.pi + 1e-13], "unknown"),
        ("a(n) = Pi", [math.pi + 1e-9], "fails"),
    ],
)
def test_decimals_are_compared_with_every_digit(claim, terms, expected):
    assert get_verdict(claim, terms) == expected


def test_a_decimal_longer_than_the_default_precision_is_compared_in_full():
    with reals.use_precision(20_000):
        text = arb.pi().str(5000, radius=False)
    assert get_verdict("a(n) = Pi", [text]) == "holds"
    assert get_verdict("a(n) = Pi + 10^(-4990)", [text]) == "fails"


@pytest.mark.parametrize(
    "lines",
    [
        ["31415926535"],
        ["1/Pi"],
        ["-0.871341341681075,"],
        ["A000002: a(n) = n."],
        ["a(n+1) - a(n) = 0 or 1."],
        ["a(n) = 2*a(n-1)", "+ 2."],
    ],
)
def test_entry_line_that_is_not_a_claim_is_unknown(lines, tmp_path):
    assert set(verify_lines(tmp_path, lines, [1, 3, 7, 15, 31])) == {"unknown"}


@pytest.mark.parametrize(
    "line",
    [
        "(2) a(n) = 2^(n+1) - 1.",
        "Conjecture 7: a(n) = 2^(n+1) - 1.",
        "a(n) = 4*a(n-2) + 3 (n odd).",
        "a(n) == 3^n mod 2.",
        "If n = 0 or 9 then a(n) = 1; if n = 1 or 8 then a(n) = 3; otherwise a(n) = 2*a(n-1) + 1.",
    ],
)
def test_labels_and_bracketed_conditions_are_not_parsed_as_factors(line, tmp_path):
    assert verify_lines(tmp_path, [line], [1, 3, 7, 15, 31]) == ["holds"]


def test_a_rule_of_an_irregular_triangle_is_read_in_its_shape():
    rule = "T(n,k) = T(n-1,k) + T(n-1,k-1) + T(n-1,k-2) + T(n-1,k-3)"
    assert get_verdict(rule, QUADRINOMIALS) == "holds"
    assert get_verdict("T(n,k) = [x^k] (1+x+x^2+x^3)^n", QUADRINOMIALS[:21]) == "holds"


def test_mismatch_under_an_assumed_shape_is_unknown(tmp_path):
    divisors = [d for n in range(1, 8) for d in range(1, n + 1) if n % d == 0]
    assert get_verdict("T(n,1) = 1", divisors, offset=1) == "unknown"
    name = "Irregular triangle read by rows."
    assert verify_lines(tmp_path, ["T(n,0) = 1."], divisors[:15], name) == ["unknown"]
    assert get_verdict("T(n,k) = binomial(n,k) + 1", [1, 1, 1, 1, 2, 1]) == "fails"


def test_cube_root_of_a_negative_number_is_real():
    assert get_verdict("a(n) = cbrt(-n^3)", "0,-1,-2,-3") == "holds"


def test_the_cube_root_of_a_series_is_real():
    assert get_verdict("G.f.: cbrt(1-9x)", "1,-3,-9,-45") == "holds"
    assert get_verdict("G.f.: cbrt(9x^4-x^3)", "0,-1,3,9,45") == "holds"
    assert get_verdict("G.f.: cbrt(1-9x)", "1,-3,-9,45") == "fails"


@pytest.mark.parametrize(
    ("claim", "terms", "offset", "monomial"),
    [
        ("G.f.: 1/x + 1/(1-x)", "1,1,1,1,1,1", 0, "x^-1"),
        ("G.f.: 5 + x/(1-x)", "1,1,1,1,1,1", 1, "x^0"),
        ("E.g.f.: exp(x)", "1,1,1,1,1,1", 2, "x^0"),
        ("G.f.: A(x) = 5", "0,0,0,0", 1, "x^0"),
        ("G.f.: 1/(1-x-x*y) + x*y^3", "1,1,1,1,2,1,1,3,3,1,1,4,6,4,1", 0, "x^1*y^3"),
    ],
)
def test_a_coefficient_that_matches_no_term_prevents_holds(claim, terms, offset, monomial):
    (result,) = verify(claim, terms, offset=offset)
    assert result.verdict == "unknown"
    assert monomial in result.message


def test_a_constant_term_of_one_before_offset_one_is_a_reported_convention():
    (result,) = verify("G.f.: 1/(1-2x)", "2,4,8,16", offset=1)
    assert (result.verdict, result.convention) == ("holds", "after the constant term 1")


def test_a_remark_on_catalan_numbers_leaves_binomial_coefficients():
    claim = "a(n) = C_n*C(n,2) where C_n is n-th Catalan number."
    assert get_verdict(claim, "0,0,2,15,84") == "holds"
