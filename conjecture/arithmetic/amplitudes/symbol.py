"""A symbol at one loop order, and the parents of a word in the symbol one loop lower."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.amplitudes.words import Int64Array, decode_words

CHUNK_SIZE = 2**16  # words


@dataclass(frozen=True)
class Symbol:
    """Sorted encoded `words` with their `coefficients`. `compression` names the endings kept."""

    loop: int
    words: Int64Array
    coefficients: Int64Array
    compression: str = "none"

    @property
    def word_length(self) -> int:
        return 2 * self.loop

    def __len__(self) -> int:
        return len(self.words)

    def find_indices(self, codes: Int64Array) -> tuple[Int64Array, NDArray[np.bool_]]:
        """Return the index of each word of `codes`, and a mask of those that are listed."""
        nearest = np.searchsorted(self.words, codes).clip(max=len(self) - 1)
        return nearest, self.words[nearest] == codes

    def __getitem__(self, codes: Int64Array) -> Int64Array:
        """Return the coefficient of each word of `codes`, or 0 if it is not listed."""
        nearest, is_listed = self.find_indices(codes)
        return self.coefficients[nearest] * is_listed

    def format_lines(self) -> Iterator[str]:
        for chunk in slice_chunks(len(self)):
            terms = zip(
                decode_words(self.words[chunk], self.word_length),
                self.coefficients[chunk],
                strict=True,
            )
            yield from (f"{word}\t{coefficient}\n" for word, coefficient in terms)


def slice_chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK_SIZE) for start in range(0, count, CHUNK_SIZE))


def lookup_parent_coefficients(
    codes: Int64Array, lower: Symbol, distance: int | None = None
) -> Int64Array:
    """Return (words, pairs): the coefficient in `lower` of each word without letters i < j.

    Pairs are ordered by i and then j, and have j - i at most `distance`.
    """
    length = lower.word_length + 2

    def delete_letter(words: Int64Array, position: int) -> Int64Array:
        return words // 6 ** (position + 1) * 6**position + words % 6**position

    pairs = itertools.combinations(range(length), 2)
    close_pairs = [(i, j) for i, j in pairs if j - i <= (distance or length)]
    columns = (
        lower[delete_letter(delete_letter(codes, length - 1 - i), length - 1 - j)]
        for i, j in close_pairs
    )
    return np.stack(list(columns), axis=1)
