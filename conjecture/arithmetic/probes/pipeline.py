"""The probe pipeline: fit rules, select the simplest by validation, and score them on the test."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from conjecture.arithmetic.data.token_cache import ProgressCallback
from conjecture.arithmetic.probes import lookup
from conjecture.arithmetic.probes.features import BitDataset
from conjecture.arithmetic.probes.fitting import Labels, TernaryRule, fit_rules
from conjecture.arithmetic.probes.kernels import PackedBits
from conjecture.arithmetic.probes.results import BitRule, Probe
from conjecture.arithmetic.training.analysis import compute_wilson_interval

_MAX_STANDARD_ERRORS = 2  # standard errors of the difference between two rules
_MAX_PRUNED_WEIGHTS = 24  # a rule with more weights is unreadable even after pruning


def _select_simplest(rules: Sequence[TernaryRule], is_correct: Labels) -> TernaryRule:
    """Return the sparsest of the `rules` whose validation accuracy is within noise of the best.

    `is_correct` is (rules, examples). Later passes overfit by a few weights each.
    """
    best = is_correct[is_correct.sum(axis=1).argmax()]
    is_close = best.sum() - is_correct.sum(axis=1) <= _MAX_STANDARD_ERRORS * np.sqrt(
        (is_correct != best).sum(axis=1)
    )
    return min(
        itertools.compress(rules, is_close),
        key=lambda rule: (rule.nonzero_count, -rule.correct_count),
    )


def _prune_weights(rule: TernaryRule, words: PackedBits) -> TernaryRule:
    """Remove the weights of a short `rule` that change no prediction on `words`."""
    predicted = rule(words)
    if rule.nonzero_count > _MAX_PRUNED_WEIGHTS or predicted.all() or not predicted.any():
        return rule
    for bit in np.flatnonzero(rule.weights)[::-1]:
        weights = rule.weights.copy()
        weights[bit] = 0
        activations = TernaryRule(weights).compute_activations(words)
        if activations[predicted].min() > activations[~predicted].max():
            rule = TernaryRule(weights, int(activations[predicted].min()))
    return rule


def _describe_rule(
    dataset: BitDataset, target: str, rule: TernaryRule, predicted: Labels, labels: Labels
) -> BitRule:
    plus, minus = (
        list(itertools.compress(dataset.input_names, rule.weights == w)) for w in (1, -1)
    )
    accuracy = float((predicted == labels).mean())
    positive_fraction = float(labels.mean())
    return BitRule(
        target, plus, minus, rule.threshold, accuracy, max(positive_fraction, 1 - positive_fraction)
    )


def _predict_bits(rules: Sequence[TernaryRule], words: PackedBits) -> Labels:
    return np.stack([rule(words) for rule in rules], axis=1)


def run_probe(
    dataset: BitDataset, source: str, top_k: int, max_passes: int, report: ProgressCallback
) -> Probe:
    """Fit and score a probe on `dataset`. `source` names the data in the result."""

    def iterate_batches() -> Iterator[tuple[PackedBits, Labels]]:
        return (
            (dataset.pack_tokens(tokens), labels) for tokens, labels in dataset.iterate_training()
        )

    example_count = sum(len(tokens) for tokens, _ in dataset.iterate_training())
    words = dataset.pack_tokens(dataset.valid[0])
    rounds = []
    is_correct = []
    history = list[dict[str, float]]()
    for rules in itertools.islice(
        fit_rules(iterate_batches, len(dataset.input_names), len(dataset.target_names), top_k),
        max_passes // 2,
    ):
        rounds.append(rules)
        is_correct.append(_predict_bits(rules, words) == dataset.valid[1])
        training_accuracy = sum(rule.correct_count for rule in rules) / len(rules) / example_count
        scores = {"training": training_accuracy, "validation": float(is_correct[-1].mean())}
        history.append({"passes": 2 * len(rounds), **scores})
        report(f"{2 * len(rounds)} passes: {training_accuracy:.2%} of bits right")
    by_target = zip(zip(*rounds, strict=True), np.array(is_correct).transpose(2, 0, 1), strict=True)
    selected_rules = [
        _prune_weights(_select_simplest(rules, target_correct), words)
        for rules, target_correct in by_target
    ]
    predicted = _predict_bits(selected_rules, dataset.pack_tokens(dataset.test[0]))
    labels = dataset.test[1]
    exact_count = int((predicted == labels).all(axis=1).sum())
    total = len(labels)
    majority = int(np.unique(labels, axis=0, return_counts=True)[1].max()) / total
    parts = zip(dataset.target_names, selected_rules, predicted.T, labels.T, strict=True)
    return Probe(
        source=source,
        examples=example_count,
        bits=len(dataset.input_names),
        accuracy=exact_count / total,
        interval=compute_wilson_interval(exact_count, total),
        majority_baseline=majority,
        rules=[_describe_rule(dataset, *part) for part in parts],
        history=history,
        lookup=lookup.score_lookup_tables(dataset),
    )
