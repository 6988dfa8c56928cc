"""The packed kernels against plain sums, and the search against the optimum."""

import itertools

import numpy as np
import pytest

from conjecture.arithmetic.probes import kernels
from conjecture.arithmetic.probes.fitting import TernaryRule, fit_rules


def generate_planted_rule(seed, count, size, noise=0.0):
    rng = np.random.default_rng(seed)
    bits = rng.random((count, size)) < 0.5
    weights = rng.integers(-1, 2, size)
    activations = bits @ weights
    return bits, weights, (activations >= np.median(activations)) ^ (rng.random(count) < noise)


def fit_single_target(bits, labels, chunk_count=1):
    parts = (
        np.array_split(kernels.pack_bits(bits), chunk_count),
        np.array_split(labels[:, None], chunk_count),
    )
    return [rule for (rule,) in fit_rules(lambda: zip(*parts, strict=True), bits.shape[1], 1, 8)]


def test_packed_sums_equal_plain_ones():
    bits, weights, labels = generate_planted_rule(0, 1500, 200)
    words = kernels.pack_bits(bits)
    counts = np.zeros((2, 256), np.int64)
    assert (TernaryRule(weights.astype(np.int8)).compute_activations(words) == bits @ weights).all()
    kernels.count_bits(words, labels.astype(np.int64), counts)
    assert (counts[:, :200] == [bits[~labels].sum(axis=0), bits[labels].sum(axis=0)]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_exhaustive_optimum_is_reached_on_a_noisy_rule(seed):
    bits, _, labels = generate_planted_rule(seed, 400, 7, noise=0.1)
    activations = np.array(list(itertools.product((-1, 0, 1), repeat=7))) @ bits.T
    best = max(
        ((activations >= threshold) == labels).sum(axis=1).max() for threshold in range(-7, 9)
    )
    assert fit_single_target(bits, labels)[-1].correct_count == best


def test_correct_counts_are_exact_monotonic_and_independent_of_chunking():
    bits, _, labels = generate_planted_rule(1, 3000, 150, noise=0.05)
    rules = fit_single_target(bits, labels)
    counts = [int((rule(kernels.pack_bits(bits)) == labels).sum()) for rule in rules]
    assert (
        counts == sorted(counts) == [rule.correct_count for rule in rules]
        and counts[0] < counts[-1]
    )
    assert [rule.correct_count for rule in fit_single_target(bits, labels, chunk_count=7)] == counts
