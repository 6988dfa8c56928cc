"""Factorials, binomials, orthogonal polynomials and the classical counting sequences.

Each function has its conventional mathematical name, and checks the size of its result before
computing it.
"""

import math
from collections.abc import Callable
from functools import cache

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.arithmetic import (
    create_analytic_function,
    divide,
    require_integer,
)
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import (
    Exact,
    ResourceLimitError,
    UndefinedValueError,
    Value,
    check_size,
    get_bit_size,
    is_exact,
    normalize_value,
)

MAX_INDEX = 20_000  # of Bell, Bernoulli, Stirling and similar numbers, which are slow beyond it
_MAX_DEGREE = 5_000


def require_natural(n: int, name: str, max_value: int = 1 << 30) -> int:
    """Return `n` if it is in [0, `max_value`]. `name` is the function that errors mention."""
    if n < 0:
        raise UndefinedValueError(f"{name} of a negative number is undefined")
    if n > max_value:
        raise ResourceLimitError(f"{name} is only computed up to {max_value:,}")
    return n


def factorial(n: Value) -> Value:
    """Return `n!`, which is `Gamma(n + 1)` if `n` is not an integer."""
    if type(n) is not int:
        return create_analytic_function("gamma")(n + 1)
    check_size(math.lgamma(require_natural(n, "the factorial") + 1) / math.log(2))
    return math.factorial(n)


def gamma(value: Value) -> Value:
    return factorial(normalize_value(value - 1))


def double_factorial(n: int) -> Exact:
    """Return `n!!`, extended to negative odd `n` by `n!! = (n + 2)!!/(n + 2)`."""
    if n < 0 and n % 2:
        return divide((-1) ** ((1 - n) // 2 % 2) * n, double_factorial(-n))
    return multifactorial(n, 2)


def multifactorial(n: int, step: int) -> int:
    """Return the product of the positive numbers `n`, `n - step`, `n - 2*step`, ..."""
    if step < 1 or n <= -step:
        raise UndefinedValueError("a multifactorial requires step >= 1 and n > -step")
    check_size(n * max(n.bit_length() - 2, 0) // step)
    return math.prod(range(n, 0, -step))


def rising_factorial(value: Value, count: Value) -> Value:
    """Return `value * (value + 1) * ... * (value + count - 1)`."""
    count = require_natural(require_integer(count), "a rising factorial", MAX_INDEX)
    check_size(count * get_bit_size(value) if is_exact(value) else 0)
    return normalize_value(math.prod(value + i for i in range(count)))


def binomial(n: Value, k: Value) -> Value:
    """Return `n` choose `k`. For negative `n`, binomial(n, k) = binomial(n, n-k) still holds."""
    if type(k) is not int:
        complement = normalize_value(n - k)
        if type(complement) is int:
            return binomial(n, complement)
        return divide(factorial(n), factorial(k) * factorial(complement))
    if type(n) is not int:
        return divide(rising_factorial(n - k + 1, k), factorial(k)) if k >= 0 else 0
    if n < 0:
        k = k if k >= 0 else n - k
        return (-1) ** (k % 2) * binomial(k - n - 1, k) if k >= 0 else 0
    k = min(k, n - k)
    if k <= 0:
        return int(k == 0)
    check_size(k * (n // k).bit_length())
    return math.comb(n, k) if n < 500 or n >> 63 else int(fmpz.bin_uiui(n, k))


def fibonacci(n: int) -> int:
    check_size(abs(n) * 2 // 3)
    return int(fmpz.fib_ui(abs(n))) * (-1 if n < 0 and n % 2 == 0 else 1)


def lucas(n: int) -> int:
    return fibonacci(n - 1) + fibonacci(n + 1)


def create_orthogonal_polynomial(
    slope: int, get_coefficients: Callable[[int], tuple[Value, Value]]
) -> Callable[[Value, Value], Value]:
    """Return the function `(n, x) -> P(n)` of a three-term recurrence.

    P(0) = 1, P(1) = slope*x and P(k+1) = u*x*P(k) - v*P(k-1), where u, v = get_coefficients(k).
    """

    def evaluate_polynomial(n: Value, x: Value) -> Value:
        previous = 1
        value = slope * x
        for k in range(
            1, require_natural(require_integer(n), "an orthogonal polynomial", _MAX_DEGREE) + 1
        ):
            u, v = get_coefficients(k)
            previous, value = value, normalize_value(u * x * value - v * previous)
        return previous

    return evaluate_polynomial


def get_legendre_coefficients(k: int) -> tuple[Value, Value]:
    """Return the coefficients u, v of the recurrence for the Legendre polynomial of degree k+1."""
    return fmpq(2 * k + 1, k + 1), fmpq(k, k + 1)


def laguerre(n: Value, alpha: Value, x: Value) -> Value:
    """Return the generalized Laguerre polynomial of degree `n` and parameter `alpha` at `x`."""
    previous = 0
    value = 1
    for k in range(require_natural(require_integer(n), "a Laguerre polynomial", _MAX_DEGREE)):
        previous, value = (
            value,
            divide(
                normalize_value((2 * k + 1 + alpha - x) * value - (k + alpha) * previous), k + 1
            ),
        )
    return value


def pell(n: int) -> int:
    previous = 1
    value = 0
    for _ in range(require_natural(abs(n), "Pell", MAX_INDEX)):
        previous, value = value, 2 * value + previous
    return -value if n < 0 and n % 2 == 0 else value


def motzkin(n: int) -> int:
    previous = 0
    value = 1
    for k in range(1, require_natural(n, "Motzkin", MAX_INDEX) + 1):
        previous, value = value, ((2 * k + 1) * value + 3 * (k - 1) * previous) // (k + 2)
    return value


def zeta(s: Value) -> Value:
    """Return the Riemann zeta function at `s`, exactly if `s` is an integer <= 0."""
    if type(s) is not int or s > 0:
        return create_analytic_function("zeta")(s)
    return normalize_value(
        (-1) ** -s * fmpq.bernoulli(require_natural(1 - s, "zeta", MAX_INDEX)) / (1 - s)
    )


def catalan(n: int) -> int:
    return binomial(2 * require_natural(n, "Catalan"), n) // (n + 1)


def wrap_flint_sequence(
    name: str, function: Callable[[int], object], max_index: int
) -> Callable[[int], Exact]:
    """Restrict the FLINT sequence `function` to [0, `max_index`]. Errors refer to it as `name`."""
    return lambda n: normalize_value(fmpq(function(require_natural(n, name, max_index))))


def wrap_stirling_function(function: Callable[[int, int], object]) -> Callable[[int, int], int]:
    """Extend FLINT's Stirling numbers `function` with 0 outside 0 <= k <= n."""

    def compute_number(n: int, k: int) -> int:
        if n >= 0 and not 0 <= k <= n:
            return 0
        return int(fmpz(function(require_natural(n, "a Stirling number", MAX_INDEX), k)))

    return compute_number


def hypergeometric(
    upper_parameters: tuple[Value, ...], lower_parameters: tuple[Value, ...], argument: Value
) -> Value:
    """Return the sum of a hypergeometric series, exactly if finitely many terms are relevant.

    They are if one of `upper_parameters` is an integer <= 0, or if `argument` is a power series
    without a constant term.
    """
    max_powers = [-upper for upper in upper_parameters if type(upper) is int and upper <= 0]
    if isinstance(argument, Series) and argument.shift > 0:
        max_powers.append(int(argument.max_precision / argument.shift) + 1)
    if not max_powers:
        return _enclose_hypergeometric(upper_parameters, lower_parameters, argument)
    total = term = 1
    for k in range(require_natural(min(max_powers), "a hypergeometric series", MAX_INDEX)):
        numerator = normalize_value(
            term * argument * math.prod(upper + k for upper in upper_parameters)
        )
        term = divide(
            numerator, normalize_value((k + 1) * math.prod(lower + k for lower in lower_parameters))
        )
        total = normalize_value(total + term)
    return total


def _enclose_hypergeometric(
    upper_parameters: tuple[Value, ...], lower_parameters: tuple[Value, ...], argument: Value
) -> Value:
    upper, lower = (list(map(reals.to_ball, p)) for p in (upper_parameters, lower_parameters))
    point = reals.to_ball(argument)
    # FLINT cannot be interrupted, and its time grows with these magnitudes.
    is_small = all(abs(value) < _MAX_DEGREE for value in (*upper, *lower, point))
    if len(upper) == 2 and len(lower) == 1 and is_small:
        result = point.hypgeom_2f1(*upper, *lower)
    elif is_small and (len(upper) <= len(lower) or abs(point) < 0.9):
        result = point.hypgeom(upper, lower)
    else:
        raise ResourceLimitError("this hypergeometric series converges too slowly")
    if len(upper) > len(lower) + 1 or not result.is_finite():
        raise ResourceLimitError("this hypergeometric series could not be evaluated")
    return result


@cache
def _expand_distinct_partitions(length: int) -> Series:
    """Return Product (1 + x^k) to `length` terms, as Product (1 - x^2k) / Product (1 - x^k)."""
    pentagonal = fmpz_poly()
    for k in range(-math.isqrt(length), math.isqrt(length) + 1):
        pentagonal[k * (3 * k - 1) // 2] = -1 if k % 2 else 1
    x = Series.create_variable(length)
    numerator = x.create_normalized(0, fmpq_poly(pentagonal.inflate(2)), length)
    return numerator / x.create_normalized(0, fmpq_poly(pentagonal), length)


def count_distinct_partitions(n: int) -> int:
    """Return the number of partitions of `n` into distinct parts."""
    require_natural(n, "PartitionsQ", MAX_INDEX)
    return _expand_distinct_partitions(1 << max(n.bit_length(), 10)).get_coefficient(n)
