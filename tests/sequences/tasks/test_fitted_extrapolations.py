import math

import numpy as np
import pytest

from conjecture.sequences.tasks.fitted_extrapolations import compute_fitted_extrapolations


@pytest.mark.parametrize(
    "function",
    [lambda n: 1.5**n + 2 * n, math.sin, lambda n: n**4 - n, lambda n: (n + 3) / (2 * n + 1)],
)
def test_some_extrapolation_predicts_a_term_without_reading_it(function):
    values = np.array([[*map(function, range(16)), -777.0]])
    predictions = compute_fitted_extrapolations(values, np.array([16]), np.array([17]))[:, 0, 16]
    assert np.abs(predictions / function(16) - 1).min() < 1e-10
