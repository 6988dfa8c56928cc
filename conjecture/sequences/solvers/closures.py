"""Sorted sets that a few affine maps generate, such as the numbers 2^i*3^j (Hamming's problem).

The next term is the least image of an earlier term that exceeds the last one.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from functools import partial, reduce

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.number_theory import list_prime_divisors, valuation
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    add_all,
    apply_operator,
    b,
    build_initial_values,
    build_least,
    define_terms,
    k,
    n,
)
from conjecture.sequences.solvers.transforms import rename_sequence

type _AffineMap = tuple[int, int]  # the factor and the addend

_MIN_TERM_COUNT = 12
_MAX_FACTOR_COUNT = 4
_MAX_GENERATOR = 11
_SMALL_MAPS = tuple(itertools.product(range(2, 7), range(-3, 6)))


def _count_generated(terms: Sequence[int], maps: Sequence[_AffineMap]) -> int:
    """Return the length of the prefix of `terms` that `maps` generate from the first."""
    images: list[int] = []
    for count, (previous, term) in enumerate(itertools.pairwise(terms), 1):
        for factor, addend in maps:
            heapq.heappush(images, factor * previous + addend)
        while images and images[0] <= previous:
            heapq.heappop(images)
        if images[:1] != [term]:
            return count
    return len(terms)


def _find_multiplications(terms: Sequence[int]) -> list[_AffineMap]:
    """Return the maps from the first term to each term that the earlier maps do not generate."""
    maps: list[_AffineMap] = []
    while len(maps) < _MAX_FACTOR_COUNT and (count := _count_generated(terms, maps)) < len(terms):
        maps.append((terms[count] // terms[0], 0))
    return maps


def _generate_map_sets(terms: Sequence[int]) -> Iterator[Sequence[_AffineMap]]:
    yield _find_multiplications(terms)
    # Each map takes every term to a term, unless its image is past the last.
    members = set(terms)
    maps = [
        (factor, addend)
        for factor, addend in _SMALL_MAPS
        if all((x := factor * term + addend) in members or x > terms[-1] for term in terms)
    ]
    yield from itertools.combinations(maps, 2)


def _build_formula(maps: Sequence[_AffineMap], first_term: int, offset: int) -> Formula:
    def build_least_image(factor: int, addend: int) -> Expression:
        image = factor * a(k) + addend
        return factor * a(build_least(k, offset, apply_operator("gt", image, a(n - 1)))) + addend

    least = reduce(partial(apply_operator, "min"), itertools.starmap(build_least_image, maps))
    return define_terms(least, *build_initial_values("a", offset, [first_term]))


def _matches_exponents(terms: Sequence[Exact], p: int, q: int) -> bool:
    """Return whether `terms` are the exponents i of the numbers p^i*q^j, in increasing order."""
    queue = [(1, 0)]
    for term in terms:
        value, exponent = heapq.heappop(queue)
        if exponent != term:
            return False
        heapq.heappush(queue, (value * p, exponent + 1))
        if not exponent:
            heapq.heappush(queue, (value * q, 0))
    return True


def _fit_exponents(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the exponent of p in the numbers p^i*q^j, from the valuations at two primes."""
    for p, q in itertools.permutations(range(2, _MAX_GENERATOR + 1), 2):
        primes = list_prime_divisors(p * q)
        if len(primes) < 2 or not _matches_exponents(terms, p, q):
            continue
        r, s = max(
            itertools.permutations(primes, 2),
            key=lambda pair: (
                valuation(p, pair[0]) * valuation(q, pair[1]) > 0,
                -valuation(q, pair[0]),
            ),
        )
        weights = {r: valuation(q, s), s: -valuation(q, r)}
        determinant = sum(weight * valuation(p, prime) for prime, weight in weights.items())
        total = add_all(w * apply_operator("valuation", b(n), t) for t, w in weights.items() if w)
        products = rename_sequence(_build_formula([(p, 0), (q, 0)], 1, offset), "a", "b")
        yield Fit(define_terms(total / determinant, *products), Family.CLASSIC, 0, 0, 3)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first set of maps that generates `terms`, or one in which they are exponents."""
    if len(terms) >= _MIN_TERM_COUNT and terms[0] == 0:
        yield from _fit_exponents(terms, offset)
    integers = [term for term in terms if type(term) is int and term > 0]
    if len(terms) < _MIN_TERM_COUNT or sorted(set(integers)) != list(terms):
        return
    for maps in _generate_map_sets(integers):
        if len(maps) > 1 and _count_generated(integers, maps) == len(terms):
            constant_count = sum(1 + bool(addend) for _, addend in maps)
            formula = _build_formula(maps, integers[0], offset)
            yield Fit(formula, Family.CLASSIC, 1, 0, constant_count)
            return
