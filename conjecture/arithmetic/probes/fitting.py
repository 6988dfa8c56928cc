"""Local search for ternary weights, in passes over a stream of examples.

The first pass initializes the weights from correlations. Then two passes alternate: one scores
every change of a single weight, and one tries all combinations of the best few changes. Only counts
are kept, so memory does not depend on the number of examples.

An activation is the weighted sum of an example's bits. The margin at an activation is the number of
positive minus negative examples there, and the best threshold maximizes the sum of the margins from
it upward.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.probes import kernels
from conjecture.arithmetic.probes.kernels import Int64Array, PackedBits

Labels = NDArray[np.bool_]
BatchStream = Callable[[], Iterable[tuple[PackedBits, Labels]]]  # inputs; (examples, target bits)

_MIN_Z_SCORE = 3.0  # for a correlation to set an initial weight
_MIN_RELATIVE_Z_SCORE = 1 / 3  # as a fraction of the largest z-score
# A change by 2, with the threshold moved by 2, affects only activations this close to it.
_THRESHOLD_WINDOW = 4


@dataclass(frozen=True, eq=False)
class TernaryRule:
    """Predicts True when the weighted sum of the input bits is at least `threshold`."""

    weights: NDArray[np.int8]
    threshold: int = 0
    correct_count: int = 0  # of the training examples

    @cached_property
    def _masks(self) -> tuple[PackedBits, PackedBits]:
        return kernels.pack_bits(self.weights > 0), kernels.pack_bits(self.weights < 0)

    @property
    def nonzero_count(self) -> int:
        return int(np.count_nonzero(self.weights))

    def compute_activations(self, words: PackedBits) -> Int64Array:
        return kernels.compute_activations(words, *self._masks)

    def __call__(self, words: PackedBits) -> Labels:
        return self.compute_activations(words) >= self.threshold


def _compute_gains(margins: Int64Array) -> Int64Array:
    """Return the gain over always predicting False, for each threshold on the last axis.

    The last entry is for the threshold above every activation.
    """
    padded = np.pad(margins, [(0, 0)] * (margins.ndim - 1) + [(0, 1)])
    return padded[..., ::-1].cumsum(axis=-1)[..., ::-1]


def _count_margins(bins: Int64Array, labels: Labels, size: int) -> Int64Array:
    negative_count, positive_count = (
        np.bincount(2 * bins + labels, minlength=2 * size).reshape(-1, 2).T
    )
    return positive_count - negative_count


class _CorrelationAccumulator:
    """Counts each bit by class, to initialize weights from significant correlations."""

    def __init__(self, bit_count: int) -> None:
        self.bit_count = bit_count
        self.class_counts = np.zeros(2, np.int64)
        self.counts = np.zeros((2, -(-bit_count // 64) * 64), np.int64)

    def add_batch(self, words: PackedBits, labels: Labels) -> None:
        self.class_counts += np.bincount(labels, minlength=2)
        kernels.count_bits(words, labels.astype(np.int64), self.counts)

    def build_rule(self) -> TernaryRule:
        negative_count, positive_count = self.class_counts.astype(float)
        counts = self.counts[:, : self.bit_count].astype(float)
        total = negative_count + positive_count
        set_counts = counts.sum(axis=0)
        standard_errors = np.sqrt(
            negative_count * positive_count * set_counts * (total - set_counts) / total
        )
        z_scores = (counts[1] * negative_count - counts[0] * positive_count) / np.maximum(
            standard_errors, 1e-9
        )
        is_significant = abs(z_scores) >= max(
            _MIN_Z_SCORE, _MIN_RELATIVE_Z_SCORE * abs(z_scores).max()
        )
        return TernaryRule((np.sign(z_scores) * is_significant).astype(np.int8))


class _ThresholdAccumulator:
    """Finds the optimal threshold for fixed weights."""

    def __init__(self, rule: TernaryRule) -> None:
        self.weights = rule.weights
        self.min_activation = -int((rule.weights < 0).sum())
        self.margins = np.zeros(rule.nonzero_count + 1, np.int64)
        self.negative_count = 0

    def add_batch(self, activations: Int64Array, labels: Labels) -> None:
        self.margins += _count_margins(activations - self.min_activation, labels, len(self.margins))
        self.negative_count += len(labels) - int(labels.sum())

    def build_rule(self) -> TernaryRule:
        gains = _compute_gains(self.margins)
        return TernaryRule(
            self.weights,
            self.min_activation + int(gains.argmax()),
            self.negative_count + int(gains.max()),
        )


class _ChangeAccumulator:
    """Scores each change of one weight, letting the threshold move by up to 2."""

    def __init__(self, rule: TernaryRule) -> None:
        self.initial_rule = rule
        self.threshold_accumulator = _ThresholdAccumulator(rule)
        self.counts = np.zeros((4 * _THRESHOLD_WINDOW, -(-len(rule.weights) // 64) * 64), np.int64)
        self.margins = np.zeros(2 * _THRESHOLD_WINDOW, np.int64)

    def add_batch(self, words: PackedBits, labels: Labels) -> None:
        activations = self.initial_rule.compute_activations(words)
        self.threshold_accumulator.add_batch(activations, labels)
        bins = activations - (self.initial_rule.threshold - _THRESHOLD_WINDOW)
        is_near = (bins >= 0) & (bins < 2 * _THRESHOLD_WINDOW)
        self.margins += _count_margins(bins[is_near], labels[is_near], 2 * _THRESHOLD_WINDOW)
        kernels.count_bits(words, np.where(is_near, 2 * bins + labels, -1), self.counts)

    def select_best(self, count: int) -> tuple[Int64Array, Int64Array]:
        """Return the bits and steps of the best `count` changes, at most one per bit.

        Ties favor setting a weight to 0.
        """
        weights = self.initial_rule.weights
        steps = np.array([-2, -1, 1, 2])
        gains_with_bit = _compute_gains((self.counts[1::2] - self.counts[::2]).T[: len(weights)])
        gains_without_bit = _compute_gains(self.margins) - gains_with_bit
        thresholds = np.arange(2, 2 * _THRESHOLD_WINDOW - 1)
        gains = np.stack(
            [
                (gains_without_bit[:, thresholds] + gains_with_bit[:, thresholds - s]).max(axis=1)
                for s in steps
            ],
            axis=1,
        )
        new_magnitudes = abs(weights[:, None] + steps)
        scores = np.where(
            new_magnitudes <= 1, 4 * gains + abs(weights[:, None]) - new_magnitudes, -np.inf
        )
        # Adding a weight cannot help if no example near the threshold has the bit set.
        scores[~gains_with_bit.any(axis=1) & (weights == 0)] = -np.inf
        bits = np.argsort(-scores.max(axis=1), kind="stable")[:count]
        bits = bits[scores[bits].max(axis=1) > -np.inf]
        return bits, steps[scores[bits].argmax(axis=1)]


class _CombinationAccumulator:
    """Scores every subset of some weight changes, each with its best nearby threshold."""

    def __init__(self, rule: TernaryRule, bits: Int64Array, steps: Int64Array) -> None:
        self.initial_rule = rule
        self.bits = bits
        self.steps = steps
        self.max_shift = int(abs(steps).sum())
        # An activation beyond twice `max_shift` is on the same side of every threshold tried.
        self.half_width = 2 * self.max_shift + 3
        self.negative_count = 0
        self.margins = np.zeros((2 ** len(bits), 2 * self.half_width + 1), np.int64)

    def add_batch(self, words: PackedBits, labels: Labels) -> None:
        offsets = self.initial_rule.compute_activations(words) - self.initial_rule.threshold
        columns = offsets.clip(-self.half_width, self.half_width) + self.half_width
        bins = kernels.gather_bit_patterns(words, self.bits) * self.margins.shape[1] + columns
        np.add.at(self.margins.ravel(), bins, 2 * labels - 1)
        self.negative_count += len(labels) - int(labels.sum())

    def build_rule(self) -> TernaryRule:
        shifts = np.arange(-self.max_shift - 2, self.max_shift + 3)
        margins = kernels.combine_margins(self.margins, self.steps)
        gains = _compute_gains(margins)[:, self.half_width + self.max_shift + shifts]
        subsets = np.arange(len(gains))[:, None] >> np.arange(len(self.bits)) & 1
        trial_weights = self.initial_rule.weights[self.bits] + subsets * self.steps
        best = np.lexsort((abs(trial_weights).sum(axis=1), -gains.max(axis=1)))[0]
        weights = self.initial_rule.weights.copy()
        weights[self.bits] = trial_weights[best]
        threshold = self.initial_rule.threshold + int(shifts[gains[best].argmax()])
        return TernaryRule(weights, threshold, self.negative_count + int(gains[best].max()))


def _run_pass(
    stream: BatchStream, callbacks: dict[int, Callable[[PackedBits, Labels], None]]
) -> None:
    """Make one pass over `stream`, giving each callback the labels of its target bit."""
    for words, labels in stream():
        for target, add in callbacks.items():
            add(words, labels[:, target])


def _initialize_rules(stream: BatchStream, bit_count: int, target_count: int) -> list[TernaryRule]:
    """Return initial rules from two passes: one for the weights, one for the thresholds."""
    correlations = [_CorrelationAccumulator(bit_count) for _ in range(target_count)]
    _run_pass(
        stream, {target: accumulator.add_batch for target, accumulator in enumerate(correlations)}
    )
    rules = [accumulator.build_rule() for accumulator in correlations]
    thresholds = list(map(_ThresholdAccumulator, rules))
    for words, labels in stream():
        for rule, accumulator, column in zip(rules, thresholds, labels.T, strict=True):
            accumulator.add_batch(rule.compute_activations(words), column)
    return [accumulator.build_rule() for accumulator in thresholds]


def fit_rules(
    stream: BatchStream, bit_count: int, target_count: int, top_k: int
) -> Iterator[list[TernaryRule]]:
    """Yield one rule per target bit after every two passes, until no rule improves.

    `top_k` is the number of single-weight changes whose combinations are tried.
    """
    rules = _initialize_rules(stream, bit_count, target_count)
    active = list(range(target_count))
    while active:
        yield list(rules)
        changes = {target: _ChangeAccumulator(rules[target]) for target in active}
        _run_pass(
            stream, {target: accumulator.add_batch for target, accumulator in changes.items()}
        )
        trials = {
            target: _CombinationAccumulator(rules[target], *accumulator.select_best(top_k))
            for target, accumulator in changes.items()
        }
        _run_pass(stream, {target: accumulator.add_batch for target, accumulator in trials.items()})
        active = []
        for target, accumulator in trials.items():
            candidates = (
                rules[target],
                changes[target].threshold_accumulator.build_rule(),
                accumulator.build_rule(),
            )
            rules[target] = max(
                candidates, key=lambda rule: (rule.correct_count, -rule.nonzero_count)
            )
            if rules[target] is not candidates[0]:
                active.append(target)
