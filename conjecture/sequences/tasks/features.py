"""The encoder's input for exact terms: one position for each term, as a bag of features.

Features are computed from a term's float value and its residue modulo one smooth number, so their
cost does not depend on the term's size. They describe the term, its differences and ratios, its
small factors, and its relation to its index. Trained weights depend on their order and ranges.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from conjecture.model.task import TokenIds
from conjecture.sequences.formulas.values import Exact

MAX_INPUT_TERMS = 25
_MODULUS = 2**6 * 3**3 * 5**2 * 7 * 11 * 13 * 17 * 19 * 23 * 29 * 31 * 37
_MAX_MAGNITUDE = 10**290

Floats = NDArray[np.float64]
Feature = tuple[TokenIds, int]  # ids as (sequences, positions), and the number of possible ids


def quantize_magnitude(x: Floats, exact_limit: int, resolution: int) -> Feature:
    """Bin `x` with its sign: by integer part below `exact_limit`, and by log log above it.

    Above the limit, there are `resolution` bins for each doubling of the logarithm.
    """
    magnitude = np.abs(x)
    excess = np.log2(1 + np.log2(np.maximum(magnitude, exact_limit) / exact_limit)) * resolution
    max_level = exact_limit + 6 * resolution
    coarse_level = np.minimum(exact_limit + excess, max_level)
    level = np.where(magnitude < exact_limit, magnitude, coarse_level)
    return (max_level + np.sign(x) * np.floor(level)).astype(np.int64), 2 * max_level + 1


def quantize_uniform(x: Floats, low: float, high: float, bin_count: int) -> Feature:
    """Bin `x` into `bin_count` equal bins from `low` to `high`, clipping values outside."""
    bins = np.clip((x - low) / (high - low) * bin_count, 0, bin_count - 1)
    return bins.astype(np.int64), bin_count


def shift_right(x: NDArray, lag: int = 1) -> NDArray:
    """Return `x` shifted by `lag` along axis 1, padded with zeros."""
    shifted = np.zeros_like(x)
    shifted[:, lag:] = x[:, :-lag]
    return shifted


def _pack_bits(flags: list[NDArray[np.bool_]]) -> Feature:
    return np.sum([flag << bit for bit, flag in enumerate(flags)], axis=0), 2 ** len(flags)


def _compute_log_ratio(numerator: Floats, denominator: NDArray) -> Floats:
    return np.log2((np.abs(numerator) + 1e-3) / (np.abs(denominator) + 1e-3))


def _compute_features(values: Floats, residues: TokenIds) -> Iterator[Feature]:
    index = np.broadcast_to(np.arange(values.shape[1]), values.shape)
    differences = values - shift_right(values)
    second_differences = differences - shift_right(differences)
    growth = _compute_log_ratio(values, shift_right(values))
    difference_growth = _compute_log_ratio(differences, shift_right(differences))
    yield quantize_magnitude(values, 128, 10)
    yield quantize_magnitude(differences, 48, 6)
    yield quantize_magnitude(second_differences, 20, 4)
    yield quantize_magnitude(second_differences - shift_right(second_differences), 10, 2)
    yield quantize_magnitude(values - shift_right(values, 2), 16, 2)
    yield quantize_magnitude(differences - shift_right(values, 2), 8, 2)
    yield quantize_magnitude(values - index, 20, 2)
    yield quantize_uniform(np.arcsinh(4 * growth), -4, 5.5, 96)
    yield quantize_uniform(np.arcsinh(4 * index * (growth - shift_right(growth))), -6, 6, 48)
    yield quantize_uniform(np.arcsinh(_compute_log_ratio(values, index + 1.0) * 4), -4, 6, 64)
    yield quantize_uniform(np.arcsinh(4 * difference_growth), -4, 5, 36)

    for modulus in (16, 9, 10, 7):
        yield residues % modulus, modulus
    yield (residues - shift_right(residues)) % 12, 12
    is_divisible = [residues % divisor == 0 for divisor in (11, 13, 17, 19, 23, 25, 27, 32, 64)]
    yield _pack_bits(is_divisible[:5])
    yield _pack_bits(is_divisible[5:])

    # Magnitudes that a float holds exactly, and 0 for the others.
    integers = np.where(np.abs(values) < 2**53, np.abs(values), 0).astype(np.int64)
    is_known = integers > 0
    has_no_small_factor = np.gcd(residues, _MODULUS) == 1
    roots = np.sqrt(integers).round().astype(np.int64)
    is_square = is_known & (roots * roots == integers)
    divisors = (shift_right(integers), index, index + 1, index + 2)
    is_multiple = [is_known & (integers % np.maximum(divisor, 1) == 0) for divisor in divisors]
    yield _pack_bits([has_no_small_factor, is_square, *is_multiple])
    yield np.minimum(np.bitwise_count(integers), 15).astype(np.int64), 16
    yield quantize_magnitude(np.gcd(integers, shift_right(integers)).astype(np.float64), 10, 2)
    yield quantize_magnitude((integers % (index + 1)).astype(np.float64), 4, 0)

    # Pairs of an index and a small value identify sequences such as the divisor count.
    yield index * 24 + np.clip(values + 3, 0, 23).astype(np.int64), 24 * MAX_INPUT_TERMS
    yield index * 10 + np.clip(differences + 3, 0, 9).astype(np.int64), 10 * MAX_INPUT_TERMS


@cache
def count_features() -> int:
    """Return the total number of feature ids."""
    features = _compute_features(np.zeros((1, 3)), np.zeros((1, 3), dtype=np.int64))
    return sum(id_count for _, id_count in features)


def stack_features(features: Iterator[Feature]) -> TokenIds:
    """Return (sequences, positions, features), giving each feature a disjoint range of ids."""
    ids, id_counts = zip(*features, strict=True)
    return np.stack(ids, axis=-1) + np.cumsum([0, *id_counts[:-1]])


def _convert_to_integer(term: Exact) -> int:
    """Map a fraction to its numerator times its denominator, which keeps the factors of both."""
    return term if isinstance(term, int) else int(term.p * term.q)


def encode_sequences(sequences: Sequence[Sequence[Exact]]) -> list[TokenIds]:
    """Return the features of each sequence's first `MAX_INPUT_TERMS`, as (positions, features)."""
    values = np.zeros((len(sequences), MAX_INPUT_TERMS))
    residues = np.zeros(values.shape, dtype=np.int64)
    for row, sequence in enumerate(sequences):
        terms = [_convert_to_integer(term) for term in sequence[:MAX_INPUT_TERMS]]
        values[row, : len(terms)] = [
            term if abs(term) < _MAX_MAGNITUDE else math.copysign(_MAX_MAGNITUDE, term > 0 or -1)
            for term in terms
        ]
        residues[row, : len(terms)] = [term % _MODULUS for term in terms]
    encoded = stack_features(_compute_features(values, residues))
    return [ids[: len(sequence)] for ids, sequence in zip(encoded, sequences, strict=True)]
