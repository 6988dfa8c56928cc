import random

import pytest

from conjecture import generate


def test_prediction_is_integral_and_separate_from_the_candidates():
    rng = random.Random(1)
    (result,) = generate([1000 * n + rng.randrange(9) for n in range(1, 21)], next=2)
    assert not result.candidates
    assert result.to_json()["guess"]["source"] == "numeric"
    assert all(type(term) is int for term in result.guess)
    assert result.guess == pytest.approx((21_000, 22_000), rel=0.01)
