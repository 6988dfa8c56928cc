"""Simple properties of the given terms, which a plausible continuation keeps."""

import math
from collections.abc import Callable, Sequence

from flint import fmpz

from conjecture.sequences.formulas.values import Exact

_SKIPPED_COUNT = 2  # first terms, which are often exceptions
_MIN_TERM_COUNT = 6
_MAX_TERM_COUNT = 40
_MAX_BITS = 200

_INVARIANTS: tuple[Callable[[Sequence[int]], bool], ...] = (
    lambda terms: all(fmpz(term).is_probable_prime() for term in terms),
    lambda terms: not any(fmpz(term).is_probable_prime() for term in terms),
    lambda terms: math.gcd(*(term - terms[0] for term in terms)) > 1,
    lambda terms: len(set(terms)) == len(terms),
    lambda terms: len(set(terms)) <= 3,
    lambda terms: max(terms) <= 9,
    all,
)


def count_broken_invariants(terms: Sequence[Exact], next_terms: Sequence[Exact]) -> int:
    """Return how many invariants hold for the last of `terms`, but not with `next_terms` added."""
    given = terms[_SKIPPED_COUNT:][-_MAX_TERM_COUNT:]
    extended = [t for t in (*given, *next_terms) if type(t) is int and t.bit_length() < _MAX_BITS]
    if len(given) < _MIN_TERM_COUNT or len(extended) < len(given) + len(next_terms):
        return 0
    return sum(holds(extended[: len(given)]) and not holds(extended) for holds in _INVARIANTS)
