"""Fixed points of substitutions, such as the Fibonacci word, and Kolakoski sequences.

The word may be the terms, their differences, or the characteristic sequence of increasing terms.
A long word determines its morphism, which is inferred. A short one is looked up among the fixed
points of all small substitutions.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Equation, Form, Formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.formulas.words import (
    Words,
    build_substitution,
    compute_fixed_point,
    compute_kolakoski,
)
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    apply_operator,
    b,
    build_equation,
    build_index,
    build_initial_values,
    define_terms,
    n,
    to_expression,
)

_MIN_WORD_LENGTH = 12
_MAX_WORD_LENGTH = 4000
_MAX_LETTER_COUNT = 6
_MAX_IMAGE_LENGTH = 12
_MAX_INFERENCE_STEPS = 3000
_MAX_TABULATED_LENGTH = 9  # of both images together
_KEY_LENGTH = 48
_MAX_TABLE_ITERATIONS = 14  # excludes slow growth, whose fixed points are nearly periodic
_MAX_MEAN_GAP = 12
_MIN_SAVED_BITS = 6
_MAX_FIT_COUNT = 3


@dataclass(frozen=True)
class _Reading:
    """A word that determines the terms."""

    values: list[Exact]
    # Given the value at a position, as a function of the shift from n to that position.
    build_formula: Callable[[Callable[[int], Expression], list[Equation]], Formula]
    initial_count: int = 0
    cost: float = 0  # bits


def _list_binary_words(min_length: int, max_length: int) -> list[str]:
    lengths = range(min_length, max_length + 1)
    return ["".join(word) for size in lengths for word in itertools.product("01", repeat=size)]


def _generate_small_substitutions() -> Iterator[Words]:
    """Yield binary morphisms, and rules on pairs of letters. All start with the letter 0."""
    for first in _list_binary_words(1, 6):
        for second in _list_binary_words(1, min(_MAX_TABULATED_LENGTH - len(first), 6)):
            if "1" in first and "0" in (first[0], second[0]):
                yield "0", first, "1", second
    for first, pattern, second in itertools.product(
        _list_binary_words(4, 4), ("1", "01", "10"), _list_binary_words(1, 3)
    ):
        yield "00", first, pattern, second


@cache
def _get_table() -> list[tuple[str, Words]]:
    """Return the aperiodic fixed points of the small substitutions, sorted by their prefix."""
    prefixes = (
        (compute_fixed_point(words, _KEY_LENGTH, _count_table_iterations(words)), words)
        for words in _generate_small_substitutions()
    )
    return sorted(entry for entry in prefixes if entry[0] and not _is_periodic(entry[0]))


def _count_table_iterations(words: Words) -> int:
    # Iterates of rules on pairs are not truncated, so those that diverge are costly.
    return _MAX_TABLE_ITERATIONS if len(words[0]) == 1 else 9


def _is_periodic(word: str) -> bool:
    """Return whether `word` ends in at least four repetitions that cover most of it."""
    tail = word[len(word) // 5 :]
    return any(tail[period:] == tail[:-period] for period in range(1, len(tail) // 4 + 1))


def _look_up_substitutions(word: str) -> Iterator[Words]:
    """Yield the small substitutions whose fixed point starts like `word`, which starts with 0."""
    table = _get_table()
    key = word[:_KEY_LENGTH]
    start = bisect.bisect_left(table, (key,))
    for _, words in table[start : bisect.bisect_left(table, (key + "2",))]:
        yield words


def _infer_morphisms(word: str) -> Iterator[Words]:
    """Yield morphisms that map `word` to itself. Only the lengths of the images are searched."""
    pending: list[tuple[dict[str, str], int, int]] = [({}, 0, 0)]
    letter_count = len(set(word))
    max_length = min(_MAX_IMAGE_LENGTH, len(word) // 3)
    for _ in range(_MAX_INFERENCE_STEPS):
        if not pending:
            return
        images, source, target = pending.pop()
        while (image := images.get(word[source])) and word.startswith(image, target):
            source, target = source + 1, target + len(image)
        if image is None:
            lengths = range(min(max_length, len(word) - target), int(source == 0), -1)
            pending += [
                (images | {word[source]: word[target : target + size]}, source + 1, target + size)
                for size in lengths
            ]
        elif image.startswith(word[target:]) and len(images) == letter_count:
            yield tuple(itertools.chain.from_iterable(images.items()))


def _find_substitutions(word: str) -> list[tuple[float, Words]]:
    """Return the substitutions that generate `word`, with their cost in bits, cheapest first."""
    letter_count = len(set(word))
    candidates = set(_infer_morphisms(word))
    if letter_count == 2:
        candidates.update(_look_up_substitutions(word))

    def compute_cost(words: Words) -> float:
        letter_bits = sum(map(len, words[1::2])) * math.log2(letter_count)
        return letter_bits + len(words) + 2 * (len(words[0]) > 1)

    matches = (
        (compute_cost(words), words)
        for words in sorted(candidates, key=lambda words: (compute_cost(words), words))
        if compute_fixed_point(words, len(word)) == word
    )
    return list(itertools.islice(matches, _MAX_FIT_COUNT))


def _generate_readings(terms: Sequence[Exact], offset: int) -> Iterator[_Reading]:
    yield _Reading(list(terms), lambda value, helpers: define_terms(value(-offset), *helpers))
    first = build_initial_values("a", offset, terms[:1])
    yield _Reading(
        [right - left for left, right in itertools.pairwise(terms)],
        lambda value, helpers: define_terms(a(n - 1) + value(-offset - 1), *helpers, *first),
        initial_count=1,
        cost=3,
    )
    is_increasing = all(type(t) is int for t in terms) and list(terms) == sorted(set(terms))
    if is_increasing and terms[0] >= 0 and terms[-1] < _MAX_MEAN_GAP * len(terms):
        members = set(terms)
        for start in (1, 0) if terms[0] else (0,):

            def build_list(
                value: Callable[[int], Expression], _: list[Equation], start: int = start
            ) -> Formula:
                test = apply_operator("eq", value(-start), 1)
                return Formula(Form.NUMBERS, (), test.term, None if start else 0)

            indicator: list[Exact] = [int(i in members) for i in range(start, int(terms[-1]) + 1)]
            yield _Reading(indicator, build_list, cost=3 - 2 * start)


def _build_fixed_point(words: Words, values: list[Exact], reading: _Reading) -> Formula:
    """Return the formula for `reading`, in which the letter i of `words` stands for `values[i]`."""
    letters = values
    helpers: list[Equation] = []
    if not all(type(value) is int and 0 <= value <= 9 for value in values):
        letters = [sorted(values).index(value) for value in values]
        if len(values) > 2:
            helpers = [build_equation(b(i), value) for i, value in enumerate(sorted(values))]
    renaming = str.maketrans({str(index): str(letter) for index, letter in enumerate(letters)})
    substitution = build_substitution(word.translate(renaming) for word in words)

    def build_value(shift: int) -> Expression:
        letter = apply_operator("fixedpoint", substitution, build_index(shift))
        if helpers or letters is values:
            return b(letter) if helpers else letter
        return to_expression(max(values) - min(values)) * letter + min(values)

    return reading.build_formula(build_value, helpers)


def _count_constants(cost: float, word: str, term_count: int) -> int | None:
    """Return how many terms `cost` bits are worth, or None if `word` has too few bits for it."""
    word_bits = -sum(word.count(c) * math.log2(word.count(c) / len(word)) for c in set(word))
    is_supported = word_bits - cost >= _MIN_SAVED_BITS
    return math.ceil(term_count * cost / word_bits) if is_supported else None


def _fit_reading(reading: _Reading, term_count: int) -> Iterator[Fit]:
    sample = reading.values[:_MAX_WORD_LENGTH]
    values = list(dict.fromkeys(sample))
    if len(sample) < _MIN_WORD_LENGTH or not 2 <= len(values) <= _MAX_LETTER_COUNT:
        return
    word = "".join(str(values.index(value)) for value in sample)
    if _is_periodic(word):
        return
    initial_count = reading.initial_count
    for cost, words in _find_substitutions(word):
        if constant_count := _count_constants(cost + reading.cost, word, term_count):
            formula = _build_fixed_point(words, values, reading)
            yield Fit(formula, Family.MORPHIC, initial_count, 0, constant_count)
    if len(values) == 2 and all(type(value) is int and value > 0 for value in values):
        first, second = map(int, values)
        if compute_kolakoski(first, second, len(sample)) == sample:
            formula = reading.build_formula(
                lambda shift: apply_operator("kolakoski", first, second, build_index(shift + 1)), []
            )
            yield Fit(formula, Family.MORPHIC, initial_count, 0, 2)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the cheapest few substitutions for each word that determines `terms`."""
    for reading in _generate_readings(terms, offset):
        fits = list(_fit_reading(reading, len(terms)))
        yield from fits
        if fits and not reading.cost:
            return  # the differences of a fixed point would only restate it
