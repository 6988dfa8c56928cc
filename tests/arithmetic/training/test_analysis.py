"""Confidence intervals, baselines and error analyses."""

import math
from collections import Counter

import numpy as np
import pytest

from conjecture.arithmetic.data import collatz
from conjecture.arithmetic.data.codecs import Codec, DigitEncoding, Int2IntEncoding, narrow_dtype
from conjecture.arithmetic.training import analysis


@pytest.mark.parametrize(("correct_count", "total_count"), [(37, 120), (0, 9), (9, 9)])
def test_the_interval_is_wilsons(correct_count, total_count):
    z = 1.959964
    center = (correct_count + z**2 / 2) / (total_count + z**2)
    variance = correct_count * (total_count - correct_count) / total_count
    radius = z * math.sqrt(variance + z**2 / 4) / (total_count + z**2)
    interval = analysis.compute_wilson_interval(correct_count, total_count)
    assert interval == pytest.approx([center - radius, center + radius], abs=1e-6)


def test_divisibility_baseline_matches_a_direct_count():
    accuracies = [analysis.compute_divisibility_baseline(count) for count in (1, 25)]
    assert accuracies == pytest.approx([0.70264, 0.70342], abs=5e-6)
    counts = Counter(
        (n % 2, all(n % d**2 for d in range(2, math.isqrt(n) + 1))) for n in range(1, 20_001)
    )
    assert (counts[1, True] + counts[0, False]) / 20_000 == pytest.approx(accuracies[0], abs=1e-3)


@pytest.mark.parametrize(
    ("ratio", "kind"),
    [(8, 0), (4.001, 1), (1 / 24, 1), (4 / 9, 2), (2 / 3 / 24, 2), (7, 3), (-1, 3)],
)
def test_collatz_errors_are_classified_by_ratio(ratio, kind):
    target = 987_654_321
    assert collatz.classify_error(int(ratio * target), target, 24) == collatz.ERROR_CLASSES[kind]


def test_errors_are_analysed_by_residue_ratio_digits_and_loops():
    codec = Codec(Int2IntEncoding(10), DigitEncoding(10))
    inputs = np.array([[27], [9], [1001], [4003]])
    batch = codec.encode(inputs, narrow_dtype([[31], [7], [751], [563]]))
    scored = analysis.ScoredBatch(
        codec, batch, codec.target.encode(narrow_dtype([[31], [14], [751], [593]]))
    )
    analyses = analysis.run_analyses(scored, ["loops", "collatz_errors"])
    assert analyses["by_residue"]["n mod 3"] == {"0": [1, 2], "1": [0, 1], "2": [1, 1]}
    assert analyses["ratios"] == {"2": 1, "593/563": 1}
    assert analyses["shared_digits"] == {"prefix": {"0": 1, "1": 1}, "suffix": {"0": 1, "1": 1}}
    assert analyses["loops"] == {"1,1": [1, 2], "2,1": [1, 1], "2,4": [0, 1]}
    assert list(analyses["collatz_errors"].values()) == [1, 0, 0, 1]
