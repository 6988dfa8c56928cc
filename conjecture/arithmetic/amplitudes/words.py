"""Words in the letters a to f, encoded as integers in base 6: `aaaf` is 5.

The dihedral group permutes a, b, c and d, e, f in the same way, and preserves coefficients. A word
is admissible if its first letter, last letter and adjacent pairs do not force a zero coefficient.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Int64Array = NDArray[np.int64]

LETTERS = "abcdef"
MAX_LOOP = 12  # so that a word fits a machine integer
QUAD_ENDINGS = ("dddd", "bbbd", "bdbd", "bbdd", "dbdd", "fbdd", "dbbd", "cddd")
DIHEDRAL_GROUP = np.array([[*p, *(3 + i for i in p)] for p in itertools.permutations(range(3))])
_FORBIDDEN_PAIRS = ("ad", "be", "cf", "de", "df", "ef")
_MAY_FOLLOW = np.array(
    [[not {a + b, b + a} & set(_FORBIDDEN_PAIRS) for b in LETTERS] for a in LETTERS]
)
_LETTER_TO_DIGIT = str.maketrans(LETTERS, "012345")


def encode_word(word: str) -> int:
    return int("0" + word.translate(_LETTER_TO_DIGIT), 6)


def decode_word(code: int, length: int) -> str:
    return decode_words(np.array([code]), length)[0]


def split_letters(codes: Int64Array, length: int) -> Int64Array:
    """Return the letters of `codes` as (words, length), with 0 for `a`."""
    return codes[:, None] // 6 ** np.arange(length)[::-1] % 6


def decode_words(codes: Int64Array, length: int) -> list[str]:
    characters = (split_letters(codes, length) + ord("a")).astype(np.uint8)
    return characters.view(f"S{length}")[:, 0].astype(str).tolist()


def compute_images(codes: Int64Array, length: int) -> Int64Array:
    """Return (6, words): each word under each group element, the identity first."""
    images = np.zeros((len(DIHEDRAL_GROUP), len(codes)), np.int64)
    for position in range(length):
        images += (DIHEDRAL_GROUP * 6**position)[:, codes // 6**position % 6]
    return images


def compute_orbit_representatives(codes: Int64Array, length: int) -> Int64Array:
    """Return the smallest word in the orbit of each word of `codes`."""
    return compute_images(codes, length).min(axis=0)


def is_admissible(codes: Int64Array, length: int) -> NDArray[np.bool_]:
    mask = (codes // 6 ** (length - 1) < 3) & (codes % 6 >= 3)
    for position in range(length - 1):
        mask &= _MAY_FOLLOW.ravel()[codes // 6**position % 36]
    return mask


def find_ending_indices(codes: Int64Array, endings: Sequence[str]) -> Int64Array:
    """Return the index in `endings` of each word's ending, or -1 if it has none of them."""
    suffixes = codes % 6 ** len(endings[0])
    indices = np.full(len(codes), -1)
    for index, ending in enumerate(endings):
        indices[suffixes == encode_word(ending)] = index
    return indices


@dataclass(frozen=True)
class WordSet:
    """The words of `length` with one of `endings`, optionally only the admissible ones.

    The set is never materialized: `unrank_words` computes words from their ranks.
    """

    length: int
    endings: Sequence[str] = tuple(LETTERS)
    is_admissible_only: bool = True

    @cached_property
    def _may_follow(self) -> NDArray[np.bool_]:
        return _MAY_FOLLOW | (not self.is_admissible_only)

    @cached_property
    def _prefix_counts(self) -> list[Int64Array]:
        """For each position up to the ending's first, the number of prefixes per last letter."""
        prefix_counts = [((np.arange(6) < 3) | (not self.is_admissible_only)).astype(np.int64)]
        for _ in range(self.length - len(self.endings[0])):
            prefix_counts.append(prefix_counts[-1] @ self._may_follow)
        return prefix_counts

    @cached_property
    def _counts_by_ending(self) -> Int64Array:
        rows = split_letters(np.array(list(map(encode_word, self.endings))), len(self.endings[0]))
        is_valid = self._may_follow[rows[:, :-1], rows[:, 1:]].all(axis=1)
        return (
            self._prefix_counts[-1][rows[:, 0]]
            * is_valid
            * ((rows[:, -1] >= 3) | (not self.is_admissible_only))
        )

    def __len__(self) -> int:
        return int(self._counts_by_ending.sum())

    def unrank_words(self, ranks: Int64Array) -> Int64Array:
        """Return the word of each of `ranks`: a bijection from range(len(self)) to the set."""
        ends = np.cumsum(self._counts_by_ending)
        ending_length = len(self.endings[0])
        ending_indices = np.searchsorted(ends, ranks, side="right")
        remainders = ranks - (ends - self._counts_by_ending)[ending_indices]
        codes = np.array(list(map(encode_word, self.endings)))[ending_indices]
        next_letter = codes // 6 ** (ending_length - 1)
        for position, prefix_counts in enumerate(self._prefix_counts[-2::-1], ending_length):
            counts = (
                self._may_follow * prefix_counts[:, None]
            ).T  # by the following letter, then by this one
            bounds = counts.cumsum(axis=1)
            letter = (remainders[:, None] >= bounds[next_letter]).sum(axis=1)
            remainders = remainders - (bounds - counts)[next_letter, letter]
            codes = codes + letter * 6**position
            next_letter = letter
        return codes
