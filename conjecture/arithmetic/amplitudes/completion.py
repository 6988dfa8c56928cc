"""Completing a partly known symbol: by symmetry, then by linear relations, then by a model.

The unknowns are the orbits of admissible words. A relation with one unknown term determines that
term, which may leave another relation with one unknown. A model, if given, predicts the remaining
orbits.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from conjecture.arithmetic.amplitudes import relations, words
from conjecture.arithmetic.amplitudes.symbol import Symbol
from conjecture.arithmetic.amplitudes.words import Int64Array
from conjecture.errors import InputError

MAX_LOOP = 5  # loop 6 has 18 times as many unknowns
CoefficientFunction = Callable[[Int64Array], Int64Array]


def _build_equations(orbit_numbers: Symbol, orbit_count: int) -> sparse.csr_array:
    """Return the relations as a sparse matrix of (instances, orbits).

    `orbit_numbers` maps each admissible word to the 1-based number of its orbit.
    """
    blocks = []
    # An image of an instance is the same equation between orbits.
    for instances in relations.enumerate_instances(
        orbit_numbers.words, orbit_numbers.word_length, includes_images=False
    ):
        columns = orbit_numbers[instances.words] - 1
        rows, terms = np.nonzero(columns >= 0)
        entries = instances.factors[terms], (rows, columns[rows, terms])
        blocks.append(sparse.csr_array(entries, shape=(len(columns), orbit_count)))
    matrix = sparse.vstack(blocks, format="csr")
    matrix.eliminate_zeros()
    return matrix


def _propagate_values(
    matrix: sparse.csr_array, values: Int64Array, is_known: NDArray[np.bool_]
) -> int:
    """Solve equations with one unknown, updating `values` and `is_known` in place.

    Return the number of fully determined equations that are violated.
    """
    pattern = (matrix != 0).astype(np.int64)
    while True:
        unknown_counts = pattern @ ~is_known
        sums = matrix @ values
        solvable_rows = np.flatnonzero(unknown_counts == 1)
        if not len(solvable_rows):
            return int(((unknown_counts == 0) & (sums != 0)).sum())
        columns = pattern[solvable_rows] @ (np.arange(len(is_known)) * ~is_known)
        values[columns] = -sums[solvable_rows] // (matrix[solvable_rows] @ ~is_known)
        is_known[columns] = True


def _predict_by_majority(
    predict: CoefficientFunction, orbits: Int64Array, length: int
) -> Int64Array:
    """Return the most frequent prediction among the six words of each of `orbits`."""
    predictions = predict(words.compute_images(orbits, length).ravel()).reshape(6, -1)
    votes = (predictions[:, None] == predictions).sum(axis=1)
    return predictions[votes.argmax(axis=0), np.arange(len(orbits))]


def complete_symbol(
    partial: Symbol, predict: CoefficientFunction | None, name: object
) -> tuple[Symbol, Int64Array, dict[str, int]]:
    """Return the completed symbol, the words that `predict` supplied, and word counts by source.

    `name` identifies the file of `partial` in error messages.
    """
    if partial.loop > MAX_LOOP:
        raise InputError(f"{name}: this is loop {partial.loop}. Completion goes up to {MAX_LOOP}.")
    length = partial.word_length
    word_set = words.WordSet(partial.word_length)
    admissible_words = np.sort(word_set.unrank_words(np.arange(len(word_set))))
    orbits, orbit_indices = np.unique(
        words.compute_orbit_representatives(admissible_words, length), return_inverse=True
    )
    orbit_numbers = Symbol(partial.loop, admissible_words, orbit_indices + 1)
    given_orbits = orbit_numbers[partial.words] - 1
    values = np.zeros(len(orbits), np.int64)
    is_known = np.zeros(len(orbits), bool)
    is_admissible = given_orbits >= 0
    values[given_orbits[is_admissible]] = partial.coefficients[is_admissible]
    is_known[given_orbits[is_admissible]] = True
    conflicting_words = partial.words[values[given_orbits] * is_admissible != partial.coefficients]
    if len(conflicting_words):
        raise InputError(
            f"{name}: `{words.decode_word(conflicting_words[0], length)}` differs from an image of "
            "it, or is a forced zero. Correct or remove it."
        )
    given_count = int(is_admissible.sum())
    symmetric_count = 6 * int(is_known.sum())
    if violated_count := _propagate_values(
        _build_equations(orbit_numbers, len(orbits)), values, is_known
    ):
        raise InputError(
            f"{name}: the given coefficients contradict the linear relations, in "
            f"{violated_count:,} instances. Remove those that are in doubt."
        )
    derived_count = 6 * int(is_known.sum())
    is_predicted = ~is_known & bool(predict)
    if predict and is_predicted.any():
        values[is_predicted] = _predict_by_majority(predict, orbits[is_predicted], length)
    counts = {
        "given": given_count,
        "by_symmetry": symmetric_count - given_count,
        "by_relations": derived_count - symmetric_count,
        "by_model": 6 * int(is_predicted.sum()),
        "unknown": 6 * int((~is_known & ~is_predicted).sum()),
    }
    has_value = (is_known | is_predicted)[orbit_indices]
    return (
        Symbol(partial.loop, admissible_words[has_value], values[orbit_indices][has_value]),
        admissible_words[is_predicted[orbit_indices]],
        counts,
    )
