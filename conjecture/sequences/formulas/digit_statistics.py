"""Functions of the digits of a natural number, in a positional base or in Fibonacci numbers."""

import itertools

from conjecture.sequences.formulas.number_theory import from_digits, require_short, to_digits


def count_distinct_digits(n: int, base: int) -> int:
    return len(set(to_digits(n, base)))


def find_max_digit(n: int, base: int) -> int:
    return max(to_digits(n, base))


def sort_digits(n: int, base: int) -> int:
    """Return the greatest number with the digits of `n` in `base`."""
    return from_digits(sorted(to_digits(n, base)), base)


def reverse_digits(n: int, base: int) -> int:
    return from_digits(to_digits(n, base)[::-1], base)


def list_run_lengths(n: int, base: int) -> list[int]:
    """Return the length of each maximal run of equal digits of `n` in `base`."""
    return [len(list(run)) for _, run in itertools.groupby(to_digits(n, base))]


def count_zeckendorf_terms(n: int) -> int:
    """Return the least number of Fibonacci numbers whose sum is `n`."""
    require_short(n, 0, "ZeckendorfWeight")
    smaller, larger = 1, 2
    while larger <= n:
        smaller, larger = larger, smaller + larger
    count = 0
    while n:
        if smaller <= n:
            n -= smaller
            count += 1
        smaller, larger = larger - smaller, smaller
    return count


def compute_stern_term(n: int) -> int:
    """Return term `n` of Stern's diatomic sequence 0, 1, 1, 2, 1, 3, 2, 3, ..."""
    require_short(n, 0, "Stern")
    left, right = 1, 0
    for bit in to_digits(n, 2):
        left, right = (left, left + right) if bit else (left + right, right)
    return right
