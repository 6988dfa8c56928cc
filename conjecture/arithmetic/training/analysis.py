"""Scores and error analyses of predictions. An accuracy table maps a class to [correct, total]."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.data import collatz
from conjecture.arithmetic.data.codecs import (
    PAD,
    PRIMES,
    Codec,
    ExampleBatch,
    PositionalEncoding,
    Row,
    narrow_dtype,
    split_digits,
    unpad_rows,
)
from conjecture.arithmetic.problems.generator import Judge
from conjecture.model.task import TokenIds

AccuracyTable = dict[str, list[int]]

MAX_CLASSES = 100  # the most frequent; the rest are pooled as "other"
MAX_CONFUSION_CLASSES = 20
MODULI = (2, 3, 4, 5, 7, 8)
MAX_RATIOS = 10
LOOP_GRID_SIZE = 8  # k and k' from this value up share a cell
BASELINE_PRIME_COUNT = 25


@dataclass(frozen=True)
class ScoredBatch:
    """A batch of examples with the model's `predicted_ids`, decoded on demand by `codec`."""

    codec: Codec
    batch: ExampleBatch
    predicted_ids: TokenIds
    judge: Judge | None = None  # decides the predictions that differ from their targets

    @cached_property
    def is_correct(self) -> NDArray[np.bool_]:
        is_correct = self.is_exact.copy()
        if self.judge:
            rows = np.flatnonzero(~is_correct)
            triples = zip(
                self.codec.source.decode_values(self.batch.sources[rows]),
                self.codec.target.decode_values(self.predicted_ids[rows]),
                self.codec.target.decode_values(self.batch.targets[rows]),
                strict=True,
            )
            is_correct[rows] = [
                predicted is not None and self.judge(source, predicted, expected)
                for source, predicted, expected in triples
            ]
        return is_correct

    @cached_property
    def is_exact(self) -> NDArray[np.bool_]:
        width = max(self.predicted_ids.shape[1], self.batch.targets.shape[1])
        predicted, expected = (
            np.pad(ids, ((0, 0), (0, width - ids.shape[1])), constant_values=PAD)
            for ids in (self.predicted_ids, self.batch.targets)
        )
        return (predicted == expected).all(axis=1)

    @cached_property
    def inputs(self) -> list[Row | None]:
        return self.codec.source.decode(self.batch.sources)

    @cached_property
    def targets(self) -> list[Row | None]:
        return self.codec.target.decode(self.batch.targets)

    @cached_property
    def predictions(self) -> list[Row | None]:
        return self.codec.target.decode(self.predicted_ids)

    @cached_property
    def class_labels(self) -> list[str]:
        return self.format_labels(self.batch.targets)

    def format_labels(self, ids: TokenIds) -> list[str]:
        """Return each row of target `ids` as its value or, if it has none, as its tokens."""
        target = self.codec.target
        texts = zip(target.format_values(ids), target.format_tokens(ids), strict=True)
        return [value or tokens for value, tokens in texts]

    @cached_property
    def errors(self) -> list[tuple[int, int]]:
        """(prediction, target) of each wrong prediction where both are single integers."""
        rows = zip(self.predictions, self.targets, self.is_correct.tolist(), strict=True)
        return [
            (p[0], t[0])
            for p, t, is_correct in rows
            if not is_correct and p and t and len(p) == len(t) == 1
        ]


def format_row(row: Row | None) -> str | None:
    return " ".join(map(str, row)) if row else None


def compute_wilson_interval(correct_count: int, total_count: int) -> list[float]:
    """Return the 95% Wilson score interval for `correct_count` successes in `total_count`."""
    # scipy.stats.binomtest gives the same interval, but importing it costs half a second.
    z = NormalDist().inv_cdf(0.975)
    wrong_count = total_count - correct_count
    denominator = total_count + z**2
    center = (correct_count + z**2 / 2) / denominator
    radius = z * math.sqrt(correct_count * wrong_count / total_count + z**2 / 4) / denominator
    return [center - radius if correct_count else 0.0, center + radius if wrong_count else 1.0]


def tabulate_accuracy(
    classes: Iterable[Any], correct_mask: NDArray[np.bool_]
) -> dict[Any, list[int]]:
    """Return [correct, total] for each class. `classes` has one entry per example."""
    table: dict[Any, list[int]] = defaultdict(lambda: [0, 0])
    for name, is_correct in zip(classes, correct_mask.tolist(), strict=True):
        table[name][0] += is_correct
        table[name][1] += 1
    return dict(table)


def tabulate_by_class(scored: ScoredBatch) -> AccuracyTable:
    """Return accuracy by target. Targets that occur once are pooled as `other`."""
    class_counts = Counter(scored.class_labels).most_common(MAX_CLASSES)
    names = sorted((name for name, count in class_counts if count > 1), key=lambda n: (len(n), n))
    if not (listed_names := set(names)):
        return {}
    table = tabulate_accuracy(
        (name if name in listed_names else "other" for name in scored.class_labels),
        scored.is_correct,
    )
    return {name: table[name] for name in (*names, "other") if name in table}


def count_confusions(scored: ScoredBatch) -> dict[str, dict[str, int]]:
    """Return the counts by target and then by prediction, if the targets fall into classes.

    Classes beyond the MAX_CONFUSION_CLASSES most frequent targets are pooled as `other`.
    """
    class_counts = Counter(scored.class_labels)
    if 2 * len(class_counts) > len(scored.class_labels):
        return {}
    frequent = {name for name, _ in class_counts.most_common(MAX_CONFUSION_CLASSES)}
    names = [*sorted(frequent, key=lambda name: (len(name), name)), "other"]
    pairs = zip(scored.class_labels, scored.format_labels(scored.predicted_ids), strict=True)
    counts = Counter(tuple(x if x in frequent else "other" for x in pair) for pair in pairs)
    table = {row: {name: counts[row, name] for name in names if counts[row, name]} for row in names}
    return {row: cells for row, cells in table.items() if cells}


def tabulate_by_residue(scored: ScoredBatch) -> dict[str, AccuracyTable]:
    """Return accuracy by the residue of each of the first two inputs, for each of MODULI."""
    rows = [row or () for row in scored.inputs]
    count = min(2, *map(len, rows))
    names = ["n"] if max(map(len, rows)) == 1 else ["first", "second"]
    return {
        f"{names[index]} mod {modulus}": _sort_table(
            tabulate_accuracy((row[index] % modulus for row in rows), scored.is_correct)
        )
        for index in range(count)
        for modulus in MODULI
    }


def _sort_table(table: dict[Any, list[int]]) -> AccuracyTable:
    return {str(name): table[name] for name in sorted(table)}


def count_error_ratios(scored: ScoredBatch) -> dict[str, int]:
    """Count the most frequent ratios of prediction to target: exact if simple, else rounded."""

    def format_ratio(ratio: Fraction) -> str:
        if max(abs(ratio.numerator), ratio.denominator) <= 1000:
            return str(ratio)
        return f"~{float(ratio):.3g}" if abs(ratio) < 1e300 else "huge"

    counts = Counter(
        format_ratio(Fraction(predicted, expected))
        for predicted, expected in scored.errors
        if expected
    )
    return dict(counts.most_common(MAX_RATIOS))


def _get_target_base(scored: ScoredBatch) -> int | None:
    target = scored.codec.target
    return target.base if isinstance(target, PositionalEncoding) else None


def count_shared_digits(scored: ScoredBatch) -> dict[str, dict[str, int]]:
    """Return histograms of how many leading and trailing digits wrong predictions get right."""
    base = _get_target_base(scored)
    if not (base and scored.errors):
        return {}
    sides = [
        list(unpad_rows(split_digits(narrow_dtype(side), base)))
        for side in zip(*scored.errors, strict=True)
    ]

    def count_common_prefix(left: Sequence[int], right: Sequence[int]) -> int:
        differing = (n for n, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
        return next(differing, min(len(left), len(right)))

    counts = {
        end: Counter(count_common_prefix(a[::step], b[::step]) for a, b in zip(*sides, strict=True))
        for end, step in (("prefix", -1), ("suffix", 1))
    }
    return {
        end: {str(n): histogram[n] for n in sorted(histogram)} for end, histogram in counts.items()
    }


def score_sign_and_magnitude(scored: ScoredBatch) -> dict[str, float]:
    """Score sign and magnitude separately, if the targets are single integers of both signs."""
    targets = [row[0] for row in scored.targets if row and len(row) == 1]
    if len(targets) < len(scored.targets) or not min(targets) < 0 < max(targets):
        return {}
    pairs = [(p[0], t) for p, t in zip(scored.predictions, targets, strict=True) if p and not p[1:]]
    signs = sum((p > 0, p < 0) == (t > 0, t < 0) for p, t in pairs)
    magnitudes = sum(abs(p) == abs(t) for p, t in pairs)
    return {"sign_accuracy": signs / len(targets), "magnitude_accuracy": magnitudes / len(targets)}


def tabulate_by_loop_lengths(scored: ScoredBatch) -> AccuracyTable:
    """Return accuracy by `k,k'` of the long Collatz step."""
    numbers = np.array([row[0] if row and row[0] > 0 else 1 for row in scored.inputs], object)
    _, k, halvings = collatz.compute_long_step(numbers)
    cells = zip(
        np.minimum(k, LOOP_GRID_SIZE).tolist(),
        np.minimum(halvings, LOOP_GRID_SIZE).tolist(),
        strict=True,
    )
    table = tabulate_accuracy(cells, scored.is_correct)
    return {f"{k},{halvings}": table[k, halvings] for k, halvings in sorted(table)}


def count_collatz_errors(scored: ScoredBatch) -> dict[str, int]:
    """Count wrong predictions by `collatz.classify_error`; undecodable ones are `other`."""
    base = _get_target_base(scored) or 2
    kinds = Counter(
        collatz.classify_error(predicted, expected, base) for predicted, expected in scored.errors
    )
    kinds[collatz.ERROR_CLASSES[-1]] += int((~scored.is_correct).sum()) - len(scored.errors)
    return {kind: kinds[kind] for kind in collatz.ERROR_CLASSES}


def compute_divisibility_baseline(prime_count: int) -> float:
    """Return the best squarefreeness accuracy from divisibility by `prime_count` small primes.

    For large uniform n divisible by exactly the primes in S, n is squarefree with probability
    q = c * prod(1 - 1/p for p in S), where c accounts for the larger primes. Predicting yes when
    q > 1/2 gains 2q - 1 over always predicting no. The sum over S uses meet-in-the-middle.
    """
    primes = PRIMES[:prime_count]

    def enumerate_subsets(half: list[int]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        probabilities = np.ones(1)
        factors = np.ones(1)
        for p in half:
            probabilities = np.concatenate([probabilities * (1 - 1 / p), probabilities / p])
            factors = np.concatenate([factors, factors * (1 - 1 / p)])
        order = np.argsort(-factors)
        return probabilities[order], factors[order]

    density = 6 / math.pi**2
    large_prime_factor = density / math.prod(1 - 1 / p**2 for p in primes)
    probabilities, factors = enumerate_subsets(primes[::2])
    other_probabilities, other_factors = enumerate_subsets(primes[1::2])
    cutoffs = np.searchsorted(-other_factors, -0.5 / (large_prime_factor * factors))
    mass, weighted = (
        np.append(0, np.cumsum(x))[cutoffs]
        for x in (other_probabilities, other_probabilities * other_factors)
    )
    return float(1 - density + probabilities @ (2 * large_prime_factor * factors * weighted - mass))


def _list_divisibility_baselines(_: ScoredBatch) -> dict[str, float]:
    return {
        f"{n} prime{'s' * (n > 1)}": compute_divisibility_baseline(n)
        for n in (1, BASELINE_PRIME_COUNT)
    }


COMMON_ANALYSES: dict[str, Callable[[ScoredBatch], Any]] = {
    "by_class": tabulate_by_class,
    "confusion": count_confusions,
    "by_residue": tabulate_by_residue,
    "ratios": count_error_ratios,
    "shared_digits": count_shared_digits,
}
TASK_ANALYSES: dict[str, Callable[[ScoredBatch], Any]] = {
    "loops": tabulate_by_loop_lengths,
    "collatz_errors": count_collatz_errors,
    "divisibility_baseline": _list_divisibility_baselines,
}


def summarize_scores(scored: ScoredBatch) -> dict[str, Any]:
    """Return the scalar scores. The majority baseline predicts the most frequent target."""
    correct_count = int(scored.is_correct.sum())
    total_count = len(scored.is_correct)
    return {
        "accuracy": correct_count / total_count,
        "interval": compute_wilson_interval(correct_count, total_count),
        "examples": total_count,
        "majority_baseline": max(Counter(scored.class_labels).values()) / total_count,
        **({"exact_accuracy": float(scored.is_exact.mean())} if scored.judge else {}),
        **score_sign_and_magnitude(scored),
    }


def run_analyses(scored: ScoredBatch, task_analyses: Iterable[str] = ()) -> dict[str, Any]:
    """Return the non-empty results of COMMON_ANALYSES and of the named `task_analyses`."""
    selected = {name: TASK_ANALYSES[name] for name in task_analyses} | COMMON_ANALYSES
    return {name: result for name, analyze in selected.items() if (result := analyze(scored))}
