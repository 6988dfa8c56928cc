"""Numba kernels on packed bits. Bit i of an example is bit i % 64 of its word i // 64."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from conjecture.cache_directories import compile_with_cache

PackedBits = NDArray[np.uint64]  # (examples, words)
Int64Array = NDArray[np.int64]

_LANES = np.uint64(0x0101010101010101)  # the lowest bit of each byte


def pack_bits(bits: NDArray[np.bool_]) -> PackedBits:
    """Pack the last axis of `bits` into 64-bit words."""
    octets = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64) * 8), np.uint8)
    octets[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return octets.view(np.uint64)


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@compile_with_cache
def compute_activations(words: PackedBits, plus: PackedBits, minus: PackedBits) -> Int64Array:
    """Return each example's weighted sum. `plus` and `minus` mask the weights 1 and -1."""
    sums = np.empty(len(words), np.int64)
    nonzero_words = np.flatnonzero(plus | minus)
    is_sparse = 4 * len(nonzero_words) < len(
        plus
    )  # otherwise, a loop over all the words is vectorised
    for row in range(len(words)):
        total = 0
        if is_sparse:
            for i in nonzero_words:
                total += _popcount(words[row, i] & plus[i]) - _popcount(words[row, i] & minus[i])
        else:
            for j in range(len(plus)):
                total += _popcount(words[row, j] & plus[j]) - _popcount(words[row, j] & minus[j])
        sums[row] = total
    return sums


@compile_with_cache
def _flush_lanes(lanes: PackedBits, counts: Int64Array) -> None:
    for shift in range(8):
        for i in range(lanes.shape[1]):
            for byte in range(8):
                count = lanes[shift, i] >> np.uint64(8 * byte) & np.uint64(255)
                counts[64 * i + 8 * byte + shift] += np.int64(count)
    lanes[:] = 0


@compile_with_cache
def count_bits(words: PackedBits, groups: Int64Array, counts: Int64Array) -> None:
    """Add each example's bits to the row of `counts` for its group, unless that is negative.

    Eight bits are added at once, each in its own byte, and carried over before a byte can overflow.
    """
    lanes = np.zeros((len(counts), 8, words.shape[1]), np.uint64)
    pending = np.zeros(len(counts), np.int64)
    for row, group in enumerate(groups):
        if group < 0:
            continue
        for shift in range(8):
            for i in range(words.shape[1]):
                lanes[group, shift, i] += words[row, i] >> np.uint64(shift) & _LANES
        pending[group] += 1
        if pending[group] == 255:
            _flush_lanes(lanes[group], counts[group])
            pending[group] = 0
    for group in np.flatnonzero(pending):
        _flush_lanes(lanes[group], counts[group])


@compile_with_cache
def gather_bit_patterns(words: PackedBits, bit_indices: Int64Array) -> Int64Array:
    """Return the bits `bit_indices` of each example, packed into one integer."""
    patterns = np.zeros(len(words), np.int64)
    for row in range(len(words)):
        for position, bit in enumerate(bit_indices):
            patterns[row] |= (
                np.int64(words[row, bit >> 6] >> np.uint64(bit & 63) & np.uint64(1)) << position
            )
    return patterns


@compile_with_cache
def encode_one_hot(ids: NDArray[np.uint16], bits: NDArray[np.int32], width: int) -> PackedBits:
    """Return `width` words per row of `ids`. A token sets `bits[position, token]`, unless -1."""
    words = np.zeros((len(ids), width), np.uint64)
    for row in range(len(ids)):
        for position in range(min(ids.shape[1], len(bits))):
            bit = bits[position, ids[row, position]]
            if bit >= 0:
                words[row, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return words


@compile_with_cache
def combine_margins(margins: Int64Array, steps: Int64Array) -> Int64Array:
    """Turn `margins[pattern, activation]` into margins by activation for each subset of changes.

    Change j shifts the examples whose pattern has bit j by `steps[j]`. The result is padded by
    `sum(abs(steps))` activations on each side.
    """
    size = len(margins)
    span = margins.shape[1]
    max_shift = np.abs(steps).sum()
    shifts = np.zeros(size, np.int64)
    for position, step in enumerate(steps):
        shifts[1 << position : 2 << position] = shifts[: 1 << position] + step
    combined = np.zeros((size, span + 2 * max_shift), np.int64)
    for pattern in range(size):
        if margins[pattern].any():
            for subset in range(size):
                start = max_shift + shifts[subset & pattern]
                for i in range(span):
                    combined[subset, start + i] += margins[pattern, i]
    return combined
