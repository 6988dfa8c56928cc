"""The encoder's input for the real and numeric models: one bag of features for each term.

The features are magnitudes, leading digits, and the error of each of a few simple extrapolations.
Trained weights depend on their order and ranges.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from conjecture.model.task import TokenIds
from conjecture.sequences.tasks.features import (
    Feature,
    Floats,
    quantize_magnitude,
    quantize_uniform,
    shift_right,
    stack_features,
)

MAX_LAG = 6
ERROR_ID_COUNT = 21  # feature ids for each extrapolation
_MAX_MAGNITUDE = 1e100


def generate_extrapolations(a: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Yield predictions of the next term as (numerator, denominator); `a[0]` is the last term."""
    step = a[0] - a[1]
    previous_step = a[1] - a[2]
    linear = [0 * a[0], *a[:MAX_LAG], -a[0], -a[1], 2 * a[0], a[0] + a[1], 2 * a[1] - a[3]]
    linear += [a[0] + a[period - 1] - a[period] for period in range(1, MAX_LAG)]  # periodic steps
    linear += [3 * step + a[2], 4 * (a[0] + a[2]) - 6 * a[1] - a[3]]  # quadratic, cubic
    yield from ((prediction, 1) for prediction in linear)
    yield a[0] * a[0], a[1]  # geometric
    yield a[1] * a[1], a[3]  # two interleaved geometric sequences
    yield a[0] * previous_step + step * step, previous_step  # geometric steps
    yield a[0] * (2 * a[0] * a[2] - a[1] * a[1]), a[1] * a[2]  # linear ratios


def compute_extrapolations(values: Floats, others: Iterable[Floats] = ()) -> Floats:
    """Return the simple extrapolations, then `others`, as (extrapolations, sequences, positions).

    They are rounded for sequences of integers.
    """
    with np.errstate(all="ignore"):
        lagged = [shift_right(values, lag) for lag in range(1, MAX_LAG + 1)]
        predictions = np.array(
            [
                np.where(denominator != 0, numerator / denominator, 0)
                for numerator, denominator in generate_extrapolations(lagged)
            ]
            + list(others)
        )
    predictions = np.nan_to_num(predictions).clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    is_integral = (values % 1 == 0).all(axis=1, keepdims=True)
    return np.where(is_integral, np.floor(predictions + 0.5), predictions)


def _compute_features(values: Floats, predictions: Floats) -> Iterator[Feature]:
    differences = values - shift_right(values)
    logarithms = np.log10(np.abs(values) + 1e-30)
    yield quantize_magnitude(values, 64, 10)
    yield quantize_magnitude(differences, 32, 6)
    yield quantize_magnitude(differences - shift_right(differences), 16, 4)
    yield quantize_uniform(np.arcsinh(8 * values), -6, 6, 160)
    yield quantize_uniform(np.arcsinh(logarithms), -4, 5, 48)
    yield quantize_uniform(logarithms % 1, 0, 1, 40)
    yield quantize_uniform(np.arcsinh(2 * (logarithms - shift_right(logarithms))), -4, 4, 64)
    yield quantize_uniform(np.arcsinh(values / (np.arange(values.shape[1]) + 1) * 4), -6, 6, 96)
    yield (values % 1 == 0).astype(np.int64), 2
    # Ids 0 to 4 are the exact errors -2 to 2; the rest give the sign and the correct digits.
    errors = values - predictions
    correct_digits = -np.log10(np.abs(errors) / (np.abs(values) + 1e-30) + 1e-15)
    coarse_ids = 5 + np.digitize(correct_digits, (0, 0.5, 1, 2, 4, 8, 11)) * 2 + (errors > 0)
    is_small_integer = (errors == np.floor(errors)) & (np.abs(errors) <= 2)
    for ids in np.where(is_small_integer, errors + 2, coarse_ids).astype(np.int64):
        yield ids, ERROR_ID_COUNT


@cache
def count_features() -> int:
    """Return the total number of feature ids."""
    values = np.zeros((1, MAX_LAG + 1))
    return sum(count for _, count in _compute_features(values, compute_extrapolations(values)))


def pad_sequences(sequences: Sequence[Sequence[float]]) -> Floats:
    """Return `sequences` as (sequences, positions), clipped, and padded with zeros."""
    values = np.zeros((len(sequences), max(MAX_LAG + 1, *map(len, sequences))))
    for row, terms in zip(values, sequences, strict=True):
        row[: len(terms)] = terms
    return values.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)


def encode_values(values: Floats, predictions: Floats) -> TokenIds:
    """Return (sequences, positions, features), with an error for each of the `predictions`."""
    return stack_features(_compute_features(values, predictions))


def encode_sequences(sequences: Sequence[Sequence[float]]) -> list[TokenIds]:
    """Return the features of each sequence, as (positions, features)."""
    values = pad_sequences(sequences)
    encoded = encode_values(values, compute_extrapolations(values))
    return [ids[: len(terms)] for ids, terms in zip(encoded, sequences, strict=True)]
