"""Infinite words: fixed points of substitutions, and Kolakoski sequences.

As a `Term`, the substitution `0->01,1->0` has the head `substitution`, and its arguments are the
words 0, 01, 1 and 0, each a list of digits.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from conjecture.sequences.formulas.arithmetic import require_integer
from conjecture.sequences.formulas.values import ResourceLimitError, UndefinedValueError, Value
from conjecture.terms import Term

type Words = tuple[str, ...]  # each rule's pattern, followed by its image

MAX_WORD_LENGTH = 100_000
_MAX_PROCESSED_LETTERS = 20_000_000
_MAX_ITERATIONS = 5_000
_MIN_CACHED_LENGTH = 128


def build_substitution(words: Iterable[str]) -> Term:
    return Term("substitution", tuple(Term("list", tuple(map(Term, word))) for word in words))


def format_substitution(substitution: Term, arrow: str = "->") -> str:
    words = ("".join(letter.head for letter in word.args) for word in substitution.args)
    return ",".join(map(arrow.join, itertools.batched(words, 2, strict=True)))


def _compile_substitution(words: Words) -> Callable[[str], str]:
    images = dict(zip(words[-2::-2], words[::-2], strict=True))  # the first of equal patterns wins
    if all(len(pattern) == 1 for pattern in images):
        table = str.maketrans(images)
        return lambda word: word.translate(table)
    return partial(re.compile("|".join(words[::2])).sub, lambda match: images[match[0]])


def compute_fixed_point(words: Words, length: int, max_iterations: int = _MAX_ITERATIONS) -> str:
    """Return the first `length` letters of the limit of a substitution, or "" if none is found.

    The substitution is iterated on its first pattern. The limit is that of the iterates with the
    same first letter, so `0->10,1->011` has one too.
    """
    substitute = _compile_substitution(words)
    is_morphism = all(len(pattern) == 1 for pattern in words[::2])
    max_image_length = max(map(len, words))
    word = previous = words[0]
    processed_count = 0
    for _ in range(max_iterations):
        processed_count += len(word) * max_image_length
        if processed_count > _MAX_PROCESSED_LETTERS:
            break
        # A prefix of a word determines a prefix of its image only under a morphism.
        word = substitute(word)[: length if is_morphism else None]
        if word[0] == previous[0]:
            if len(word) >= length and word[:length] == previous[:length]:
                return word[:length]
            previous = word
    return ""


def compute_kolakoski(first: int, second: int, length: int) -> list[int]:
    """Return `length` terms of the sequence of alternating runs that is its own run lengths."""
    terms: list[int] = []
    for index, value in enumerate(itertools.cycle((first, second))):
        if len(terms) >= length:
            break
        terms += [value] * min(terms[index] if index < len(terms) else value, length)
    return terms[:length]


_get_fixed_point = lru_cache(64)(compute_fixed_point)
_get_kolakoski = lru_cache(8)(compute_kolakoski)


def _get_prefix_length(index: int) -> int:
    """Return a length that covers `index`. It is a power of 2, so few prefixes are computed."""
    if index < 0:
        raise UndefinedValueError("a word has no letter before its first one")
    if index >= MAX_WORD_LENGTH:
        raise ResourceLimitError(f"words are only expanded to {MAX_WORD_LENGTH:,} letters")
    return max(1 << index.bit_length(), _MIN_CACHED_LENGTH)


def get_fixed_point_letter(substitution: Sequence[Sequence[int]], index: Value) -> int:
    """Return the letter of the fixed point of `substitution` at `index`, counting from 0."""
    words = tuple("".join(map(str, word)) for word in substitution)
    index = require_integer(index)
    if not (prefix := _get_fixed_point(words, _get_prefix_length(index))):
        raise ResourceLimitError("the substitution does not converge to an infinite word")
    return int(prefix[index])


def get_kolakoski_term(first: int, second: int, index: int) -> int:
    """Return the term at `index`, counting from 1, of the Kolakoski sequence on two values."""
    if min(first, second) < 1:
        raise UndefinedValueError("Kolakoski needs two positive integers")
    return _get_kolakoski(first, second, _get_prefix_length(index - 1))[index - 1]
