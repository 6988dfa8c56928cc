"""Vectorized sampling of integers of any size, and the hash that assigns inputs to splits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.data.codecs import IntegerArray, narrow_dtype

Hashes = NDArray[np.uint64]

TRAIN = "train"
VALID = "valid"
TEST = "test"
_BUCKET_COUNT = 20  # one each for validation and test
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_to_int = np.frompyfunc(int, 1, 1)


@dataclass(frozen=True)
class IntegerSampler:
    """Samples integers from [`low`, `high`], uniformly or log-uniformly."""

    rng: np.random.Generator
    low: int
    high: int
    is_log_uniform: bool = False
    uses_big_integers: bool = False  # return Python integers, because later steps overflow int64

    def sample_operands(self, *shape: int) -> IntegerArray:
        return self.sample_range(self.low, self.high, shape)

    def sample_range(self, low: Any, high: Any, shape: tuple[int, ...]) -> IntegerArray:
        """Return an array of `shape` sampled from [`low`, `high`]. The bounds may be arrays."""
        low, high = (narrow_dtype(np.array(bound, dtype=object, ndmin=1)) for bound in (low, high))
        if self.is_log_uniform:
            log_bounds = np.log(np.maximum(low, 1).astype(float)), np.log(high.astype(float) + 1)
            coarse = narrow_dtype(_to_int(np.exp(self.rng.uniform(*log_bounds, shape))))
            # A float has too few bits for a large integer, whose last digits must be random too.
            samples = np.clip(coarse + self._sample_below(1 + (coarse >> 32), shape), low, high)
        else:
            samples = low + self._sample_below(narrow_dtype(high - low + 1), shape)
        return samples.astype(object) if self.uses_big_integers else narrow_dtype(samples)

    def _sample_below(self, span: IntegerArray, shape: tuple[int, ...]) -> IntegerArray:
        """Return an array of `shape` sampled uniformly from [0, `span`)."""
        if span.dtype != object:
            return self.rng.integers(span, size=shape)
        # One limb more than the span needs leaves a bias below 2^-62.
        samples = np.zeros(shape, dtype=object)
        for _ in range(int(span.max()).bit_length() // 62 + 2):
            samples = (samples << 62) + self.rng.integers(2**62, size=shape).astype(object)
        return samples % span


def hash_splitmix64(hashes: Hashes) -> Hashes:
    """Apply the SplitMix64 finalizer, a bijection on 64-bit words, to each element."""
    hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return hashes ^ (hashes >> np.uint64(31))


def hash_rows(values: IntegerArray) -> Hashes:
    """Return a 64-bit hash of each row of `values`, independent of the array's dtype."""
    words = (values % (2**61 - 1)).astype(np.uint64)
    columns = np.arange(1, values.shape[1] + 1, dtype=np.uint64) * _GOLDEN_GAMMA
    return hash_splitmix64(hash_splitmix64(words + columns).sum(axis=1, dtype=np.uint64))


def is_in_split(hashes: Hashes, split: str) -> NDArray[np.bool_]:
    """Return a mask of the `hashes` in `split`: 90% train, 5% valid, 5% test.

    The split depends on the hash alone, so no run can train on another run's test input.
    """
    buckets = hashes % np.uint64(_BUCKET_COUNT)
    return buckets > 1 if split == TRAIN else buckets == (VALID, TEST).index(split)


def sample_indices(total: int, count: int | None) -> NDArray[np.int64]:
    """Return a fixed uniform sample of at most `count` of range(`total`), in ascending order."""
    if count is None or count >= total:
        return np.arange(total)
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False))


def is_in_sorted(hashes: Hashes, sorted_hashes: Hashes) -> NDArray[np.bool_]:
    """Return a mask of the `hashes` that occur in the non-empty `sorted_hashes`."""
    nearest = np.searchsorted(sorted_hashes, hashes).clip(max=len(sorted_hashes) - 1)
    return sorted_hashes[nearest] == hashes


def is_in_chunks(hashes: Hashes, chunks: Iterable[Hashes]) -> NDArray[np.bool_]:
    """Return a mask of the `hashes` that occur in any of `chunks`."""
    unique_hashes, inverse = np.unique(hashes, return_inverse=True)
    is_present = np.zeros(len(unique_hashes), bool)
    for chunk in chunks:
        nearest = np.searchsorted(unique_hashes, chunk).clip(max=len(unique_hashes) - 1)
        is_present[nearest[unique_hashes[nearest] == chunk]] = True
    return is_present[inverse]


def permute_indices(indices: Hashes, size: int, seed: int) -> Hashes:
    """Map `indices` through a permutation of range(`size`) chosen by `seed`.

    A Feistel network permutes the next power of four and is reapplied until the result is below
    `size` (cycle walking), so the permutation is never stored.
    """
    half_bits = np.uint64((max(size - 1, 1).bit_length() + 1) // 2)
    mask = (np.uint64(1) << half_bits) - np.uint64(1)
    round_keys = np.random.default_rng(seed).integers(2**63, size=4, dtype=np.uint64)
    permuted = indices % np.uint64(size)
    out_of_range = np.arange(len(indices))
    while len(out_of_range):
        left, right = permuted[out_of_range] >> half_bits, permuted[out_of_range] & mask
        for key in round_keys:
            left, right = right, left ^ (hash_splitmix64(right + key) & mask)
        permuted[out_of_range] = (left << half_bits) | right
        out_of_range = out_of_range[permuted[out_of_range] >= size]
    return permuted
