"""Confidence uses exactly the stored weights, and stays low without evidence."""

import json
from math import comb
from random import Random

import pytest
from rich.console import Console

from conjecture import InputError, generate
from conjecture.cli.rendering.sequences import show_result
from conjecture.sequences.config import Proposer
from conjecture.sequences.fitting import confidence
from conjecture.sequences.fitting.candidates import CandidateRanker
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.support import Support
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.generation.pipeline import _cap_unrivaled_confidence
from conjecture.sequences.results import Candidate


def test_a_wrong_last_term_is_not_confidently_patched():
    (result,) = generate([n * n + (n == 19) for n in range(20)], lookup=False)
    assert all(candidate.confidence <= 0.3 for candidate in result.candidates)


def test_a_decimal_is_not_its_own_formula():
    (result,) = generate("1.2873461", lookup=False)
    assert not result.candidates and "more digits" in result.reason
    (result,) = generate("1.2873461, 1.2873461", lookup=False)
    assert all(candidate.confidence <= 0.3 for candidate in result.candidates)


@pytest.mark.parametrize("terms", ["0,1,4,9,16,25,36,49", "0.5,1.5,2.5,3.5,4.5,5.5"])
@pytest.mark.parametrize(("timeout", "expected"), [(0, True), (600, False)])
def test_a_search_that_times_out_is_marked(terms, timeout, expected):
    (result,) = generate(terms, timeout=timeout, lookup=False)
    console = Console(record=True, width=200)
    show_result(console, result)
    assert result.to_json()["timed_out"] is expected
    assert ("timed out" in console.export_text()) is expected


@pytest.mark.parametrize(("confidence", "expected"), [(0.5, 0.5), (0.94, 0.85), (0.99, 0.99)])
def test_a_timeout_caps_a_confidence_that_rivals_could_lower(confidence, expected):
    candidate = Candidate("a(n) = n", (), confidence, Proposer.SOLVERS, (), 3)
    assert _cap_unrivaled_confidence(candidate).confidence == expected


def compute_example_features():
    fit = Fit(parse_formula("n"), Family.POLYNOMIAL, 0, 0, 1)
    features = confidence.compute_features(fit, Proposer.SOLVERS, range(20), range(20, 30), 0)
    return features | confidence.compute_group_features(1, 1, Support())


def read_shipped_calibration():
    return json.loads(confidence.CALIBRATION_PATH.read_text(encoding="utf-8"))


def test_every_feature_is_computed_and_has_a_shipped_weight():
    features = compute_example_features()
    assert (
        set(confidence.Feature) <= features.keys() <= read_shipped_calibration()["weights"].keys()
    )
    assert 0.5 < confidence.compute_probabilities([features])[0] < 1


@pytest.mark.parametrize(
    ("key", "problem"), [("livelier", "missing"), ("source model", "missing"), ("new", "unknown")]
)
def test_a_missing_or_unknown_weight_is_an_error(tmp_path, key, problem):
    stored = read_shipped_calibration()
    if stored["weights"].pop(key, None) is None:
        stored["weights"][key] = 1.0
    (path := tmp_path / "calibration.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"`{key}` is {problem}"):
        confidence.compute_probabilities([compute_example_features()], path)


def test_a_calibration_on_one_family_stores_every_category(tmp_path):
    weights = dict.fromkeys(compute_example_features(), 1.0)
    confidence.save_calibration(weights, 1, path := tmp_path / "calibration.json")
    assert {f"family {family}" for family in Family} < json.loads(path.read_text())[
        "weights"
    ].keys()


def test_a_calibration_without_a_family_gives_it_weight_zero(tmp_path):
    stored = read_shipped_calibration()
    weight = stored["weights"].pop("family polynomial")
    (path := tmp_path / "calibration.json").write_text(json.dumps(stored))
    features = compute_example_features()
    expected = confidence.compute_score(features) - weight
    assert confidence.compute_score(features, path) == pytest.approx(expected)


def test_a_long_recurrence_with_large_spare_terms_is_confident():
    rng = Random(0)
    coefficients = [rng.randrange(-(10**9), 10**9) for _ in range(40)]
    terms = [rng.randrange(100) for _ in coefficients]
    initial_values = ", ".join(f"a({n}) = {term}" for n, term in enumerate(terms))
    while len(terms) < 86:
        terms.append(sum(c * terms[-lag] for lag, c in enumerate(coefficients, 1)))
    rule = " + ".join(f"({c})*a(n-{lag})" for lag, c in enumerate(coefficients, 1))
    ranker = CandidateRanker(terms, 0, 10)
    fit = Fit(parse_formula(f"a(n) = {rule}, {initial_values}"), Family.LINEAR, 40, 0, 40)
    ranker.add_fit(fit, Proposer.SOLVERS)
    assert ranker.rank_candidates()[0].confidence > 0.99


def test_six_rows_of_binomials_are_confident():
    (result,) = generate([comb(n, k) for n in range(6) for k in range(n + 1)], lookup=False)
    assert result.candidates[0].confidence > 0.9
