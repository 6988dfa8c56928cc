import json

import numpy as np
import pytest
from typer.testing import CliRunner

from conjecture.sequences.approximate.ranker import RealFeature
from conjecture.sequences.fitting.confidence import compute_softmax
from conjecture.sequences.training.calibration import app, fit_weights


def test_fitted_probabilities_equal_the_observed_frequencies():
    cases = [[({"likely": 1}, n % 10 > 0), ({"unlikely": 1}, n % 20 == 0)] for n in range(2000)]
    weights = fit_weights([*cases, []])
    probabilities = compute_softmax(np.array([weights["likely"], weights["unlikely"]]))
    assert probabilities == pytest.approx([0.9, 0.05], abs=0.01)


def test_weights_stay_bounded_when_two_candidates_are_correct():
    weights = fit_weights([[({"x": 1}, True), ({"x": 1}, True)]] * 50)
    assert 0 < weights["x"] < 5


def test_command_writes_a_weight_for_every_real_feature(tmp_path):
    output_path = tmp_path / "calibration.json"
    arguments = ["reals", str(tmp_path / "cases.jsonl"), "--count", "3", "--out", str(output_path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    stored = json.loads(output_path.read_text())
    assert stored["cases"] == 2  # one of the three sequences has only integers
    assert set(stored["weights"]) == set(RealFeature)
