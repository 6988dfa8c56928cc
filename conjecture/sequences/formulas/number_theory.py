"""The number-theoretic functions of the formula language: primes, divisors and digits."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache

from flint import fmpz

from conjecture.sequences.formulas.arithmetic import power
from conjecture.sequences.formulas.values import (
    Exact,
    ResourceLimitError,
    UndefinedValueError,
    check_size,
    normalize_value,
)

MAX_SIEVE = 1 << 27
MAX_FACTOR_BITS = 150  # of the cofactor that remains after trial division
MAX_PROVED_BITS = 700
MAX_DIVISORS = 1_000_000
_MAX_LISTED_BITS = 20  # of `LISTED_NUMBERS`
_MAX_ITERATED_BITS = 4096  # of an argument that is processed one bit at a time
_MAX_COLLATZ_STEPS = 200_000
_MAX_RADICAND = 10**10


def require_short(n: int, minimum: int, name: str) -> None:
    """Raise unless `n` is at least `minimum`, and short enough for the function `name` to loop."""
    if n < minimum:
        raise UndefinedValueError(f"{name} needs an integer of at least {minimum}")
    if n.bit_length() > _MAX_ITERATED_BITS:
        raise ResourceLimitError(f"{name} is only computed up to {_MAX_ITERATED_BITS} bits")


@lru_cache(maxsize=8)
def sieve_primes(bits: int) -> Sequence[int]:
    """Return the primes below `2^bits`, in increasing order."""
    import numpy as np  # most formulas never need it, and it is slow to load

    if bits >= MAX_SIEVE.bit_length():
        raise ResourceLimitError(f"primes are only listed up to {MAX_SIEVE:,}")
    is_candidate = np.ones(1 << bits, dtype=bool)
    is_candidate[:2] = False
    for p in range(2, math.isqrt(len(is_candidate)) + 1):
        if is_candidate[p]:
            is_candidate[p * p :: p] = False
    return np.flatnonzero(is_candidate).data


def nth_prime(n: int) -> int:
    """Return the `n`-th prime, counting from prime(1) = 2."""
    if n < 1:
        raise UndefinedValueError("primes are numbered from prime(1) = 2")
    bits = max(17, (n * n.bit_length() * 3 // 4).bit_length())
    return sieve_primes(bits + (n > len(sieve_primes(bits))))[n - 1]


def prime_pi(n: int) -> int:
    """Return the number of primes <= `n`."""
    return bisect_right(sieve_primes(max(17, n.bit_length())), n) if n > 1 else 0


def primorial(n: int) -> int:
    """Return the product of the first `n` primes."""
    if n < 0:
        raise UndefinedValueError("the primorial of a negative number is undefined")
    check_size(n * n.bit_length())
    return int(fmpz.primorial_ui(nth_prime(n))) if n else 1


def nth_nonprime(n: int) -> int:
    """Return the `n`-th of 1, 4, 6, 8, 9, ..."""
    if n < 1:
        raise UndefinedValueError("nonprimes are numbered from 1")
    value = n
    while value - prime_pi(value) < n:
        value = n + prime_pi(value)
    return value


@lru_cache(maxsize=4)
def _sieve_factor_patterns(bits: int) -> dict[str, Sequence[int]]:
    """Return the semiprimes and the squarefree numbers below `2^bits`, in increasing order."""
    import numpy as np

    factor_counts = np.zeros(1 << bits, dtype=np.int8)
    is_squarefree = np.arange(1 << bits) > 0
    for p in sieve_primes(bits):
        is_squarefree[:: p * p] = False
        for exponent in range(1, bits // (p.bit_length() - 1) + 1):
            factor_counts[p**exponent :: p**exponent] += 1
    masks = {"semiprime": factor_counts == 2, "squarefree": is_squarefree}
    return {name: np.flatnonzero(mask).data for name, mask in masks.items()}


@lru_cache(maxsize=4)
def _sieve_lucky_numbers(bits: int) -> Sequence[int]:
    """Return the lucky numbers below `2^bits`: each survivor m deletes every m-th survivor."""
    survivors = list(range(1, 1 << bits, 2))
    index = 1
    while (step := survivors[index]) <= len(survivors):
        del survivors[step - 1 :: step]
        index += 1
    return survivors


LISTED_NUMBERS: dict[str, Callable[[int], Sequence[int]]] = {  # those below 2^bits, by kind
    "semiprime": lambda bits: _sieve_factor_patterns(bits)["semiprime"],
    "squarefree": lambda bits: _sieve_factor_patterns(bits)["squarefree"],
    "lucky": _sieve_lucky_numbers,
}


def find_listed_number(name: str, n: int) -> int:
    """Return the `n`-th number, from 1, of the kind `name`, which is a key of `LISTED_NUMBERS`."""
    if n < 1:
        raise UndefinedValueError(f"{name} is numbered from 1")
    for bits in (10, 17, _MAX_LISTED_BITS):
        if n <= len(numbers := LISTED_NUMBERS[name](bits)):
            return numbers[n - 1]
    raise ResourceLimitError(f"{name} is only listed up to {1 << _MAX_LISTED_BITS:,}")


def is_prime(n: int) -> int:
    """Return 1 if `n` is proved to be prime, and 0 if it is not prime."""
    if n < 2:
        return 0
    if n.bit_length() > MAX_PROVED_BITS:
        if n.bit_length() < 20_000 and not fmpz(n).is_probable_prime():
            return 0
        raise ResourceLimitError(f"primality is only proved up to {MAX_PROVED_BITS} bits")
    return int(fmpz(n).is_prime())


def next_prime(n: int) -> int:
    """Return the least prime greater than `n`."""
    n = max(n + 1, 2)
    while not is_prime(n):
        n += 1
    return n


def previous_prime(n: int) -> int:
    """Return the greatest prime less than `n`."""
    if n < 3:
        raise UndefinedValueError("there is no prime below 2")
    return next(m for m in range(n - 1, 1, -1) if is_prime(m))


@lru_cache(maxsize=1 << 14)
def factorize(n: int) -> tuple[tuple[int, int], ...]:
    """Return the (prime, exponent) pairs of `n`, in increasing order."""
    if n < 1:
        raise UndefinedValueError("only positive integers have a factorisation")
    if n.bit_length() <= MAX_FACTOR_BITS:
        return tuple(sorted((int(p), int(e)) for p, e in fmpz(n).factor()))
    small_factors = []
    for p in sieve_primes(17):
        if exponent := valuation(n, p):
            small_factors.append((p, exponent))
            n //= p**exponent
            if n.bit_length() <= MAX_FACTOR_BITS:
                return (*small_factors, *factorize(n))
    raise ResourceLimitError(f"numbers over {MAX_FACTOR_BITS} bits are not factorised")


def list_prime_divisors(n: int) -> list[int]:
    """Return the distinct prime divisors of `n`, in increasing order."""
    return [p for p, _ in factorize(n)]


def list_divisors(n: int) -> list[int]:
    """Return the positive divisors of `n`, in increasing order."""
    if divisor_sigma(n, 0) > MAX_DIVISORS:
        raise ResourceLimitError(f"a number has over {MAX_DIVISORS:,} divisors")
    divisors = [1]
    for p, exponent in factorize(n):
        divisors = [d * p**i for i in range(exponent + 1) for d in divisors]
    return sorted(divisors)


def divisor_sigma(n: int, k: int = 1) -> Exact:
    """Return the sum of the `k`-th powers of the divisors of `n`."""
    if k == 0:
        return math.prod(e + 1 for _, e in factorize(n))
    if k < 0:
        return normalize_value(divisor_sigma(n, -k) * power(n, k))
    check_size(k * (n.bit_length() - 1))
    return math.prod((p ** (k * (e + 1)) - 1) // (p**k - 1) for p, e in factorize(n))


def euler_phi(n: int) -> int:
    return math.prod(p ** (e - 1) * (p - 1) for p, e in factorize(n))


def dedekind_psi(n: int) -> int:
    return math.prod(p ** (e - 1) * (p + 1) for p, e in factorize(n))


def carmichael_lambda(n: int) -> int:
    """Return the exponent of the multiplicative group modulo `n`."""
    return math.lcm(*(p ** (e - 1 - (p == 2 and e > 2)) * (p - 1) for p, e in factorize(n)))


def compute_multiplicative_order(base: int, modulus: int) -> int:
    """Return the least e > 0 with `base^e` = 1 modulo `modulus`, or 0 if there is none."""
    order = carmichael_lambda(modulus)
    if math.gcd(base, modulus) > 1:
        return 0
    for p in list_prime_divisors(order):
        while order % p == 0 and pow(base, order // p, modulus) == 1:
            order //= p
    return order


def compute_sqrt_period(n: int) -> int:
    """Return the period of the continued fraction of sqrt(`n`), or 0 if `n` is a square."""
    root = floor_root(n, 2)
    if n > _MAX_RADICAND:
        raise ResourceLimitError(f"SqrtPeriod is only computed up to {_MAX_RADICAND:,}")
    period, addend, divisor = 0, root, n - root * root
    while divisor > 1:
        addend = (root + addend) // divisor * divisor - addend
        divisor = (n - addend * addend) // divisor
        period += 1
    return period + divisor


def arithmetic_derivative(n: int) -> int:
    return sum(n // p * e for p, e in factorize(n)) if n else 0


def count_collatz_steps(n: int) -> int:
    """Return the number of halvings and triplings that take `n` to 1."""
    require_short(n, 1, "CollatzSteps")
    for count in range(_MAX_COLLATZ_STEPS):
        if n == 1:
            return count
        n = 3 * n + 1 if n & 1 else n >> 1
    raise ResourceLimitError(f"CollatzSteps follows at most {_MAX_COLLATZ_STEPS:,} steps")


def moebius_mu(n: int) -> int:
    return math.prod(-1 if e == 1 else 0 for _, e in factorize(n))


def kronecker_symbol(a: int, n: int) -> int:
    if n == 0:
        return int(abs(a) == 1)
    two_exponent = valuation(n, 2)
    two_factor = (0, 1, 0, -1, 0, -1, 0, 1)[a % 8] ** two_exponent
    return (-1 if a < 0 and n < 0 else 1) * two_factor * int(fmpz(a).jacobi(abs(n) >> two_exponent))


def valuation(n: int, base: int) -> int:
    """Return the greatest e such that `base^e` divides `n`."""
    if n == 0 or base < 2:
        raise UndefinedValueError("a valuation needs a nonzero number and a base of at least 2")
    if n % base:
        return 0
    square_valuation = valuation(n, base * base)
    return 2 * square_valuation + (n % base ** (2 * square_valuation + 1) == 0)


def to_digits(n: int, base: int = 10) -> list[int]:
    """Return the digits of `n` in `base`, least significant first. For 0, return [0]."""
    if n < 0 or base < 2:
        raise UndefinedValueError("digits need a natural number and a base of at least 2")
    if n < base:
        return [n]
    digits = [digit for pair in to_digits(n, base * base) for digit in (pair % base, pair // base)]
    return digits if digits[-1] else digits[:-1]


def from_digits(digits: Sequence[int], base: int) -> int:
    """Return the number with `digits` in `base`, least significant first. `base` may be <= 1."""
    check_size(len(digits) * (abs(base).bit_length() - 1))
    value = 0
    for digit in reversed(digits):
        value = value * base + digit
    return value


def floor_root(n: int, degree: int) -> int:
    """Return the floor of the `degree`-th root of `n`."""
    if n < 0 or degree < 1:
        raise UndefinedValueError("an integer root needs a natural number and a positive degree")
    return min(n, 1) if degree > n.bit_length() else int(fmpz(n).root(degree))


def floor_log(n: int, base: int) -> int:
    """Return the floor of the logarithm of `n` to `base`."""
    if n < 1:
        raise UndefinedValueError("only positive numbers have a logarithm")
    return len(to_digits(n, base)) - 1


def champernowne_digit(index: int, base: int, is_reversed: bool = False) -> int:
    """Return the digit at `index` (from 0) of the concatenation of 0, 1, 2, ... in `base`.

    If `is_reversed`, each number is written with its least significant digit first.
    """
    to_digits(index, base)  # validates both arguments
    if index == 0:
        return 0
    width = 1
    first_number = 1
    while index > (block_length := width * first_number * (base - 1)):
        index -= block_length
        width += 1
        first_number *= base
    number_offset, digit_index = divmod(index - 1, width)
    return (
        (first_number + number_offset)
        // base ** (digit_index if is_reversed else width - 1 - digit_index)
        % base
    )
