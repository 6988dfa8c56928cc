"""A large margin bounds the confidence of a formula from below, unless the formula is a list."""

import math

import pytest

from conjecture.sequences.config import Proposer
from conjecture.sequences.fitting import evidence
from conjecture.sequences.fitting.candidates import CandidateRanker, extend_sequence
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.solvers import products


@pytest.mark.parametrize(
    ("text", "is_bounded"),
    [
        ("a(n) = prime(n^2+1)", True),
        ("a(n) = Min_{m>=n^4+1, (omega(m) = 3)} m", True),
        ("Numbers n >= 1 such that omega(n) = 4", False),
        ("a(n) = 2*b(n), b(n) = Min_{m>=b(n-1)+1, (omega(2*m) = 4)} m, b(0) = 105", False),
    ],
)
def test_a_list_has_no_lower_bound_even_in_a_helper(text, is_bounded):
    formula = parse_formula(text)
    code_lengths = evidence.compute_code_lengths(extend_sequence(formula, (), 0, 60))
    fit = Fit(formula, Family.PROGRAM, 0, 0, 1)
    assert evidence.compute_margin(fit, code_lengths) > 50
    assert math.isfinite(evidence.compute_min_logit(fit, code_lengths)) == is_bounded


def test_a_long_numerator_is_not_confident():
    rule = "G.f.: (4 + 3*x + 3*x^2 + 5*x^3 + 3*x^4 + 5*x^5 - x^6 + 2*x^7 - 7*x^9)/((1-x)*(1-x^6))"
    terms = extend_sequence(parse_formula(rule), (), 0, 60)
    for count, is_confident in ((22, False), (60, True)):
        ranker = CandidateRanker(terms[:count], 0, 10)
        for fit in products.find_fits(terms[:count], 0):
            ranker.add_fit(fit, Proposer.SOLVERS)
        assert (ranker.rank_candidates()[0].confidence >= 0.9) == is_confident
