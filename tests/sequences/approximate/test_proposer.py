import math
import random

import numpy as np
import pytest
from scipy.special import j0

from conjecture import generate, verify


def generate_top_candidate(terms, **options):
    (result,) = generate(terms, **{"timeout": 60} | options)
    return result.candidates[0]


def compute_verdicts(formula, terms):
    return [result.verdict for result in verify(formula, terms, offset=1)]


@pytest.mark.parametrize(("decimal", "expected"), [("1.64493", "Pi^2/6"), ("0.33333", "1/3")])
def test_constant_is_identified_and_labelled_as_approximate(decimal, expected):
    record = generate_top_candidate(decimal).to_json()
    assert record["formula"] == f"a(n) = {expected}"
    assert record["approximate"]
    assert 0 < record["error"] < 2e-5


def test_arcsinh_is_expressed_with_log_and_sqrt():
    candidate = generate_top_candidate([math.asinh(n) for n in range(20)])
    assert "log(" in candidate.formula
    assert "sqrt(" in candidate.formula
    assert candidate.next == pytest.approx([math.asinh(n) for n in range(20, 30)], 1e-9)


def test_constants_are_fitted_and_the_formula_verifies_as_printed():
    terms = [f"{1.37 * math.sqrt(n) + 0.291:.6f}" for n in range(1, 31)]
    candidate = generate_top_candidate(terms[:20], offset=1)
    assert candidate.next == pytest.approx(list(map(float, terms[20:])), 1e-5)
    assert compute_verdicts(candidate.formula, terms[:20]) == ["holds"]


def test_asymptotic_form_is_not_labelled_as_within_digits():
    candidate = generate_top_candidate(j0(np.arange(1, 31)).tolist(), offset=1)
    assert "sin(" in candidate.formula
    assert candidate.formula.endswith("/sqrt(n)")
    assert not candidate.within_digits
    assert candidate.error > 1e-6
    assert candidate.next == pytest.approx(j0(np.arange(31, 41)), abs=2e-3)


def test_tolerance_depends_on_the_digits_given():
    assert compute_verdicts("a(n) = Pi*n", "3.14, 6.28, 9.42") == ["holds"]
    assert compute_verdicts("a(n) = Pi*n", "3.140, 6.280") == ["fails"]


def test_noise_gets_no_confident_formula():
    rng = random.Random(0)
    (result,) = generate([rng.random() for _ in range(15)])
    assert all(candidate.confidence < 0.5 for candidate in result.candidates)
