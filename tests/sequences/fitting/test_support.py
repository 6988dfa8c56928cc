"""Support counts the terms that each operation affects, and bounds confidence."""

import pytest

from conjecture.sequences.config import Proposer
from conjecture.sequences.fitting import confidence
from conjecture.sequences.fitting.candidates import CandidateRanker, extend_sequence
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.support import Support, measure_support, simplify_formula
from conjecture.sequences.formulas.parser import parse_formula


def compute_terms(rule, count):
    return extend_sequence(parse_formula(rule), [], 0, count)


@pytest.mark.parametrize(
    ("rule", "count", "expected"),
    [
        ("n^2 + floor(n/19)", 20, 1),
        ("n^2 + floor(n/19)", 21, 2),
        ("n^2 + [n = 19]", 20, 1),
        ("n^2 mod 400", 20, 0),
        ("a(n) = a(n-1) + 3 + floor(n/18), a(0) = 1", 20, 2),
        ("G.f.: 1/(1-x)^2 + x^19", 20, 1),
        ("Primes n such that n mod 10 >= 3 and n mod 23 >= 2", 12, 1),
        ("Primes n such that n mod 10 >= 3 and n mod 11 >= 2", 25, 1),
        ("floor(55*n/34)", 60, 1),
    ],
)
def test_a_poorly_supported_part_bounds_confidence_under_any_weights(
    rule, count, expected, monkeypatch
):
    terms = compute_terms(rule, count + 10)
    assert (
        measure_support(parse_formula(rule), terms[:count], terms[count:], 0).term_count == expected
    )
    monkeypatch.setattr(confidence, "compute_score", lambda *_: 50)
    ranker = CandidateRanker(terms[:count], 0, 10)
    ranker.add_fit(Fit(parse_formula(rule), Family.PROGRAM, 0, 0, 0), Proposer.MODEL)
    assert ranker.compute_max_confidence() == (0.6 if expected == 2 else 0.3)


@pytest.mark.parametrize("rule", ["n^2 + floor(n/3)", "max(n,1)", "floor(3*n/2)", "2^n - 0^n"])
def test_ordinary_formulas_have_full_support(rule):
    terms = compute_terms(rule, 30)
    assert measure_support(parse_formula(rule), terms[:20], terms[20:], 0) == Support()


def test_a_constant_that_the_terms_do_not_determine_is_ambiguous():
    terms = compute_terms("min(n,22)", 30)
    assert measure_support(parse_formula("min(n,22)"), terms[:20], terms[20:], 0).is_ambiguous


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("n^2*(1+0)", "n^2"),
        ("abs(n*(2+1))", "n*3"),
        ("abs(n-3)", "abs(n-3)"),
        ("n^3 mod prime(27)", "n^3 mod 103"),
        ("n + tau(sigma(11))", "n + 6"),
        ("n + 10^9", "n + 10^9"),
        ("floor(n*sqrt(2))", "floor(n*sqrt(2))"),
    ],
)
def test_simplification_removes_only_redundant_operations(rule, expected):
    assert simplify_formula(parse_formula(rule), compute_terms(rule, 20), 0) == parse_formula(
        expected
    )


def test_a_shorter_irrational_slope_outranks_its_convergent():
    ranker = CandidateRanker([22 * n // 7 - (n % 7 == 0) for n in range(1, 106)], 1, 10)
    for text, family in (("ceiling(22*n/7) - 1", Family.LINEAR), ("floor(n*Pi)", Family.MULTIPLE)):
        ranker.add_fit(Fit(parse_formula(text), family, 0, 0, 1), Proposer.SOLVERS)
    irrational, rational = ranker.rank_candidates()
    assert irrational.formula == "a(n) = floor(n*Pi)"
    assert rational.features["missing support"] > 0.5
