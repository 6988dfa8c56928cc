"""Lookup tables, which predict the most frequent training output of each context.

No function of the context is more accurate on the training examples. The gap to the held-out
accuracy shows how much of that is memorization.
"""

from collections.abc import Iterator

import numpy as np

from conjecture.arithmetic.data.sampling import Hashes, hash_rows
from conjecture.arithmetic.probes.features import BitDataset, LabeledBatch
from conjecture.arithmetic.probes.kernels import Int64Array, pack_bits

MAX_TRAINING_EXAMPLES = 1_000_000  # bounds the size of a table


def _hash_contexts(dataset: BitDataset, batch: LabeledBatch) -> tuple[Hashes, Hashes]:
    """Return the hashes (examples, contexts) of `batch`, and each output as one integer."""
    tokens, labels = batch
    hashes = [
        hash_rows(tokens[:, list(positions)].astype(np.int64)) for positions in dataset.contexts
    ]
    return np.stack(hashes, axis=1), pack_bits(labels)[:, 0]


def _iterate_hashed_training(dataset: BitDataset) -> Iterator[tuple[Hashes, Hashes]]:
    remaining_count = MAX_TRAINING_EXAMPLES
    for tokens, labels in dataset.iterate_training():
        yield _hash_contexts(dataset, (tokens[:remaining_count], labels[:remaining_count]))
        if (remaining_count := remaining_count - len(tokens)) <= 0:
            return


def _build_table(hashes: Hashes, classes: Int64Array) -> tuple[Hashes, Int64Array, int]:
    """Return the sorted contexts, their majority classes, and the number of examples correct."""
    contexts, context_indices = np.unique(hashes, return_inverse=True)
    class_count = classes.max() + 1
    cells, counts = np.unique(context_indices * class_count + classes, return_counts=True)
    order = np.lexsort((-counts, cells // class_count))
    best = order[np.unique(cells[order] // class_count, return_index=True)[1]]
    return contexts, cells[best] % class_count, int(counts[best].sum())


def score_lookup_tables(dataset: BitDataset) -> list[dict[str, float]]:
    """Return the training and held-out accuracy of a table for each context size.

    A context that is absent from training gets the overall majority class.
    """
    hashes, outputs = map(np.concatenate, zip(*_iterate_hashed_training(dataset), strict=True))
    distinct, classes = np.unique(outputs, return_inverse=True)
    test_hashes, expected = _hash_contexts(dataset, dataset.test)
    scores = []
    for context_size, (training_column, test_column) in enumerate(
        zip(hashes.T, test_hashes.T, strict=True)
    ):
        contexts, majority_classes, correct_count = _build_table(training_column, classes)
        nearest = np.searchsorted(contexts, test_column).clip(max=len(contexts) - 1)
        predicted = np.where(
            contexts[nearest] == test_column,
            majority_classes[nearest],
            np.bincount(classes).argmax(),
        )
        held_out = float((distinct[predicted] == expected).mean())
        scores.append(
            {
                "context": context_size,
                "training": correct_count / len(training_column),
                "held_out": held_out,
            }
        )
    return scores
