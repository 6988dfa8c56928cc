"""Ternary probes beside the exhaustive optimum, logistic regression and plain numpy.

    OMP_NUM_THREADS=1 python benchmarks/probes.py

Examples are uniform random bits. Labels follow a hidden threshold rule, with 5% of them flipped.
"""

import itertools
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from conjecture.arithmetic.config import DEFAULT_TOP_K
from conjecture.arithmetic.probes import kernels
from conjecture.arithmetic.probes.fitting import fit_rules

NOISE = 0.05
CHUNK = 4096
WEIGHTS = {
    "ternary": lambda rng, bit_count: rng.integers(-1, 2, bit_count),
    "Gaussian": lambda rng, bit_count: rng.normal(size=bit_count),
}


def generate_examples(seed, count, bit_count, kind):
    rng = np.random.default_rng(seed)
    bits = rng.integers(2, size=(count, bit_count), dtype=np.int8)
    activations = np.concatenate(
        [part @ w for w in [WEIGHTS[kind](rng, bit_count)] for part in split_chunks(bits)]
    )
    return bits, (activations >= np.median(activations)) ^ (rng.random(count) < NOISE)


def split_chunks(rows):
    return np.array_split(rows, 1 + len(rows) // CHUNK)


def iterate_rules(bits, labels):
    """The rule after every two passes."""
    parts = list(
        zip(split_chunks(kernels.pack_bits(bits)), split_chunks(labels[:, None]), strict=True)
    )
    return (rule for (rule,) in fit_rules(lambda: parts, bits.shape[1], 1, DEFAULT_TOP_K))


def compute_optimum(bits, labels):
    """Return the highest correct count of any ternary weights and threshold."""
    bit_count = bits.shape[1]
    rows, numbers = np.unique(bits, axis=0, return_inverse=True)
    margins = np.bincount(numbers, 2 * labels - 1).astype(np.float32)
    all_weights = np.array(list(itertools.product((-1, 0, 1), repeat=bit_count)), np.float32)
    activations = (all_weights @ rows.T.astype(np.float32)).astype(np.int8)
    gains = (
        ((activations >= threshold) @ margins).max()
        for threshold in range(-bit_count, bit_count + 2)
    )
    return int((~labels).sum() + max(gains))


def compare_with_optimum(problems=10, count=500):
    for kind in WEIGHTS:
        datasets = [generate_examples(seed, count, 10, kind) for seed in range(problems)]
        gaps = np.array(
            [
                compute_optimum(*pair) - list(iterate_rules(*pair))[-1].correct_count
                for pair in datasets
            ]
        )
        print(
            f"10 inputs, {kind}: the optimum in {(gaps == 0).sum()} of {problems}; gap "
            f"{gaps.mean() / count:.2%} on average, {gaps.max() / count:.2%} at most"
        )


def compare_with_logistic_regression(count=50_000, bit_count=256, passes=(2, 4, 8, 16, 40)):
    """An iteration of L-BFGS takes at least one pass."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    for kind in WEIGHTS:
        bits, labels = generate_examples(0, count + 10_000, bit_count, kind)
        training = (bits[:count], labels[:count])
        held_out = (bits[count:], labels[count:])
        rules = list(itertools.islice(iterate_rules(*training), max(passes) // 2))
        for number in passes:
            predicted = rules[: number // 2][-1](kernels.pack_bits(held_out[0]))
            logistic = LogisticRegression(max_iter=number).fit(*training).score(*held_out)
            probe = (predicted == held_out[1]).mean()
            print(f"{kind}, {number} passes: probe {probe:.1%}, logistic regression {logistic:.1%}")


def score_best_threshold(activations, labels):
    """Return the correct count of the best threshold on `activations`."""
    margins = np.bincount(activations - activations.min(), 2 * labels - 1)
    return (~labels).sum() + max(margins[::-1].cumsum().max(), 0)


def run_numpy_round(bits, labels, weights):
    """Two passes in plain numpy, with a row of bytes for each input bit."""
    activations = (weights.astype(np.int16) @ bits).astype(np.int16)
    changes = [(bit, step) for bit, w in enumerate(weights) for step in {-1 - w, -w, 1 - w} - {0}]
    changes.sort(key=lambda c: -score_best_threshold(activations + c[1] * bits[c[0]], labels))
    best = list(dict(changes[:DEFAULT_TOP_K][::-1]).items())
    subsets = (itertools.compress(best, s) for s in itertools.product((0, 1), repeat=len(best)))
    moved = (sum((step * bits[bit] for bit, step in subset), activations) for subset in subsets)
    return max(score_best_threshold(each, labels) for each in moved)


def compare_speed(count=100_000, bit_count=1024):
    """One round from the same weights."""
    bits, labels = generate_examples(0, count, bit_count, "Gaussian")
    rules = iterate_rules(bits, labels)
    columns = np.ascontiguousarray(bits.T)
    start = list(itertools.islice(rules, 2))[-1]
    timestamps = [time.process_time()]
    packed_correct_count = next(rules).correct_count
    timestamps.append(time.process_time())
    numpy_correct_count = run_numpy_round(columns, labels, start.weights)
    packed_seconds, numpy_seconds = np.diff([*timestamps, time.process_time()])
    print(
        f"{bit_count:,} bits, {count:,} examples: {packed_seconds:.3f} s for a round, against "
        f"{numpy_seconds:.2f} s "
        f"in numpy, {numpy_seconds / packed_seconds:.0f}x; from {start.correct_count:,} right to "
        f"{packed_correct_count:,} "
        f"and {numpy_correct_count:,.0f}"
    )


if __name__ == "__main__":
    compare_with_optimum()
    compare_with_logistic_regression()
    compare_speed()
