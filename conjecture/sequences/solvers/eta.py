"""Infinite products with few independent exponents: eta quotients and restricted partitions.

Any series that starts with 1 is a product of factors (1 - x^n)^-b(n). It is an eta quotient if the
Moebius transform of b is mostly 0.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.arithmetic import divide
from conjecture.sequences.formulas.number_theory import moebius_mu
from conjecture.sequences.formulas.series import inverse_euler_transform
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    apply_operator,
    build_divisors,
    build_product,
    build_quotient,
    build_range,
    build_sum,
    d,
    define_generating_function,
    k,
    prepend_factor,
    to_expression,
    x,
)
from conjecture.sequences.solvers.views import deconvolve

type Denormalizer = Callable[[Expression], Expression]
type Product = tuple[Expression, int]  # with its constant count

_MIN_TERM_COUNT = 7
_SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_MAX_EXCEPTION_COUNT = 3


def _remove_constant_term(scale: int, series: Expression) -> Expression:
    return (series - 1) / (scale * x)


def _add_linear_term(coefficient: Exact, series: Expression) -> Expression:
    return to_expression(coefficient) * x + series


def _normalize_series(terms: Sequence[Exact]) -> Iterator[tuple[list[Exact], Denormalizer, int]]:
    """Yield series that start with 1, each with the map back to `terms` and its constant count."""
    first = terms[0]
    yield [divide(term, first) for term in terms], partial(prepend_factor, first), int(first != 1)
    if all(type(term) is int for term in terms):
        for scale in (*_SCALES, *(-scale for scale in _SCALES)):
            yield [1, *(scale * term for term in terms)], partial(_remove_constant_term, scale), 2
        # The constant term of a modular function is a matter of convention.
        for second in range(-24, 25) if first == 1 else ():
            yield [1, second, *terms[2:]], partial(_add_linear_term, terms[1] - second), 2


def _build_finite_product(exponents: Sequence[Exact], stride: Expression = ONE) -> Expression:
    """Return the product of (1 - x^(n*stride))^-e over the nth of `exponents`, e, from n = 1."""
    return build_quotient([(ONE - x ** (n * stride), -e) for n, e in enumerate(exponents, 1)])


def _build_eta_quotient(exponents: Sequence[Exact]) -> Expression:
    return build_product(k, build_range(1), _build_finite_product(exponents, k))


def _find_mode(values: Iterator[Exact]) -> Exact:
    return Counter(values).most_common(1)[0][0]


def _find_products(exponents: list[Exact]) -> Iterator[Product]:
    """Yield an eta quotient, a finite product, and products that are periodic with exceptions."""
    count = len(exponents)
    eta_exponents = deconvolve(exponents, lambda _: 1)
    nonzero_count = count - eta_exponents.count(0)
    if 0 < 2.5 * nonzero_count <= count - 2:
        yield _build_eta_quotient(eta_exponents), 2 * nonzero_count
    nonzero_count = count - exponents.count(0)
    if 2 * nonzero_count <= count and not any(exponents[-3:]):
        yield _build_finite_product(exponents), nonzero_count + 2
    for period in range(2, 7) if len(set(exponents)) < 5 and count > 12 else ():
        default = _find_mode(e for n, e in enumerate(exponents, 1) if n % period)
        at_multiples = _find_mode(e for n, e in enumerate(exponents, 1) if n % period == 0)
        exceptions = [
            e - (default if n % period else at_multiples) for n, e in enumerate(exponents, 1)
        ]
        nonzero_count = count - exceptions.count(0)
        if (default or at_multiples) and 0 < nonzero_count <= _MAX_EXCEPTION_COUNT:
            periodic = _build_eta_quotient([default, *[0] * (period - 2), at_multiples - default])
            yield _build_finite_product(exceptions) * periodic, 2 * nonzero_count + 3


def _get_theta_weight(n: int) -> Exact:
    """Return half the exponent b(n) of theta_3(x)."""
    return divide((-1, 2, -3, 2)[n % 4], 2)


def _find_theta_product(exponents: list[Exact]) -> Iterator[Product]:
    """Yield a product of theta_3(x^k)^e, as for the representations by a diagonal quadratic form.

    As an eta quotient, each factor has three times the constants, and some lie past the terms.
    """
    powers = deconvolve([divide(e, 2) for e in exponents], _get_theta_weight)
    nonzero_count = len(powers) - powers.count(0)
    if 0 < 4 * nonzero_count <= len(powers) and all(type(e) is int and e >= 0 for e in powers):
        factors = [
            (ONE + 2 * build_sum(k, build_range(1), x ** (stride * k**2)), power)
            for stride, power in enumerate(powers, 1)
        ]
        yield build_quotient(factors), 2 * nonzero_count


def _find_periodic(exponents: list[Exact]) -> Iterator[Product]:
    """Yield a product whose exponents are periodic and even, as in the Rogers-Ramanujan identities.

    The symmetry b(n) = b(period - n) halves the unknowns, so a single period is evidence.
    """
    count = len(exponents)
    for period in range(5, count + 1) if len(set(exponents)) > 1 else ():
        by_residue: dict[int, Exact] = {}
        if all(
            by_residue.setdefault(min(n % period, -n % period), exponent) == exponent
            for n, exponent in enumerate(exponents, 1)
        ):
            if 3 * len(by_residue) > 2 * count:
                return
            powers = [
                (ONE - x ** (period * k + (n - period)), -exponents[n - 1])
                for n in range(1, period + 1)
            ]
            yield build_product(k, build_range(1), build_quotient(powers)), len(by_residue) + 1
            return


def _find_cyclotomic(exponents: list[Exact]) -> Iterator[Product]:
    """Yield a cyclotomic polynomial or its inverse. `exponents` show only its small primes."""
    indices = [n for n, exponent in enumerate(exponents, 1) if exponent]
    if len(indices) < 2 or set(exponents) - {-1, 0, 1}:
        return
    order = math.lcm(*indices)
    for sign in (1, -1) if order < 10**4 else ():
        expected = [
            0 if order % n else sign * moebius_mu(order // n) for n in range(1, len(exponents) + 1)
        ]
        if exponents == expected:
            exponent = -sign * apply_operator("mu", to_expression(order) / d)
            yield build_product(d, build_divisors(order), (ONE - x**d) ** exponent), 2


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the product with fewest constants. Evenly spaced zeros give a series in x^stride."""
    indices = [index for index, term in enumerate(terms) if term]
    if len(indices) < 4 or max(map(get_bit_size, terms)) > 200:
        return
    stride = math.gcd(*(right - left for left, right in itertools.pairwise(indices)))
    section = terms[indices[0] :: stride]
    if len(section) < _MIN_TERM_COUNT:
        return
    for series, denormalize, constant_count in _normalize_series(section):
        exponents = inverse_euler_transform(series)
        if not all(abs(e) < 1000 and e.denominator < 13 for e in exponents):
            continue
        cyclotomic = list(_find_cyclotomic(exponents))
        if products := cyclotomic or [
            *_find_products(exponents),
            *_find_theta_product(exponents),
            *_find_periodic(exponents),
        ]:
            product, product_constant_count = min(products, key=lambda product: product[1])
            body = denormalize(product).term.substitute({"x": (x**stride).term})
            formula = define_generating_function(prepend_factor(x ** (offset + indices[0]), body))
            constant_count += product_constant_count + len(terms) - len(section)
            yield Fit(formula, Family.CLASSIC if cyclotomic else Family.ETA, 0, 0, constant_count)
            return
