"""Invertible transforms. A view defines the terms by a formula over helper sequences.

If the differences of the terms are the primes, the view `a(n) = a(n-1) + b(n)` has the helper
`b(n) = prime(n)`.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from flint import fmpq_poly

from conjecture.sequences.fitting.fit import Family
from conjecture.sequences.formulas import number_theory
from conjecture.sequences.formulas.arithmetic import divide, sign
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.number_theory import from_digits, to_digits, valuation
from conjecture.sequences.formulas.series import Series, inverse_euler_transform
from conjecture.sequences.formulas.values import Exact, get_bit_size, normalize_value
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    a,
    apply_operator,
    b,
    build_coefficient,
    build_divisors,
    build_equation,
    build_index,
    build_range,
    build_sum,
    c,
    d,
    declare_sequence,
    define_terms,
    k,
    n,
    to_expression,
    x,
)

type Terms = list[Exact]
HELPER_NAMES = "bcfg"
_MAX_ROOT_DEGREE = 40


@dataclass(frozen=True)
class View:
    family: Family
    formula: Formula  # calls the helpers, by `HELPER_NAMES` in order, without defining them
    helpers: list[Terms]
    helper_offset: int
    initial_count: int = 0  # first terms that must be listed as initial values


def deconvolve(terms: Terms, weight: Callable[[int], Exact]) -> Terms:
    """Return the b with terms(n) = Sum_{d|n} weight(n/d)*b(d), for n >= 1. `weight(1)` is 1."""
    result = list(terms)
    for divisor in range(1, len(terms) // 2 + 1):
        for multiple in range(2 * divisor, len(terms) + 1, divisor):
            result[multiple - 1] -= weight(multiple // divisor) * result[divisor - 1]
    return list(map(normalize_value, result))


def _are_integers(terms: Terms) -> bool:
    return all(type(term) is int for term in terms)


def _compute_differences(terms: Terms) -> Terms:
    return [normalize_value(right - left) for left, right in itertools.pairwise(terms)]


def _generate_preimages(terms: list[int]) -> Iterator[tuple[Expression, Terms]]:
    """Yield each invertible f, as the term f(b(n)), with the b for which it gives `terms`."""
    if (step := math.gcd(*(term - terms[0] for term in terms))) > 1:
        yield step * b(n) + terms[0] % step, [term // step for term in terms]
    if min(terms) < 0 or max(terms) < 10:
        return
    for base, shift in itertools.product((2, 3, 5, 10), (0, 1, -1)):
        powers = [term - shift for term in terms]
        if all(power > 0 and base ** valuation(power, base) == power for power in powers):
            yield to_expression(base) ** b(n) + shift, [valuation(power, base) for power in powers]
    if max(terms) > 10**100:
        return
    for power, shift in ((2, 0), (3, 0), (2, 1), (2, -1)):
        roots = [number_theory.floor_root(max(term - shift, 0), power) for term in terms]
        if [root**power + shift for root in roots] == terms:
            yield b(n) ** power + shift, list(roots)
    roots = [math.isqrt(2 * term) for term in terms]
    if [root * (root + 1) // 2 for root in roots] == terms:
        yield b(n) * (b(n) + 1) / 2, list(roots)
    if max(terms) < 10**6 and all(map(number_theory.is_prime, terms)):
        yield apply_operator("prime", b(n)), list(map(number_theory.prime_pi, terms))
    if 1 < (base := 1 + max(max(to_digits(term)) for term in terms)) < 10:
        rebased: Terms = [from_digits(to_digits(term), base) for term in terms]
        yield apply_operator("rebase", b(n), base, 10), rebased
    reversals: Terms = [from_digits(to_digits(term)[::-1], 10) for term in terms]
    if all(term % 10 for term in terms[1:]) and terms != sorted(terms) and reversals != terms:
        yield apply_operator("reverse", b(n), 10), reversals


def generate_local_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the views in which a term depends on at most two others. They succeed most often."""
    if not _are_integers(terms):
        helpers = [[int(t.numerator) for t in terms], [int(t.denominator) for t in terms]]
        yield View(Family.PARTS, define_terms(b(n) / c(n)), helpers, offset)
    differences = _compute_differences(terms)
    yield View(Family.DIFFERENCE, define_terms(a(n - 1) + b(n)), [differences], offset + 1, 1)
    if all(terms[:-1]):
        ratios = [divide(right, left) for left, right in itertools.pairwise(terms)]
        yield View(Family.RATIO, define_terms(a(n - 1) * b(n)), [ratios], offset + 1, 1)
        if get_bit_size(terms[-1]) > 4 * len(terms) and ratios[-1]:
            second_ratios = [divide(right, left) for left, right in itertools.pairwise(ratios)]
            formula = define_terms(b(n) * a(n - 1) ** 2 / a(n - 2))
            yield View(Family.RATIO, formula, [second_ratios], offset + 2, 2)
    if all(terms[1:-1]):
        quotients = [divide(terms[i] - terms[i - 2], terms[i - 1]) for i in range(2, len(terms))]
        if _are_integers(quotients):
            continuant = define_terms(b(n) * a(n - 1) + a(n - 2))
            yield View(Family.RATIO, continuant, [quotients], offset + 2, 2)
    if min(terms) < 0:
        helpers = [list(map(sign, terms)), list(map(abs, terms))]
        yield View(Family.PARTS, define_terms(b(n) * c(n)), helpers, offset)
    if _are_integers(terms):
        for function, preimage in _generate_preimages([int(term) for term in terms]):
            yield View(Family.DECODED, define_terms(function), [preimage], offset)


def _generate_section_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the terms as 2, 3 and 4 interleaved sequences."""
    index = build_index(-offset)
    for stride in (2, 3, 4):
        equations = tuple(
            build_equation(
                a(n),
                declare_sequence(name)(apply_operator("floor", index / stride)),
                guard=apply_operator("eq", index % stride, residue),
            )
            for residue, name in enumerate(HELPER_NAMES[:stride])
        )
        sections = [terms[residue::stride] for residue in range(stride)]
        yield View(Family.SECTIONS, Formula(Form.TERMS, equations), sections, 0)


def _generate_dirichlet_views(terms: Terms, offset: int) -> Iterator[View]:
    for initial_count in (0, 1):
        index = build_index(1 - offset - initial_count)
        tail = terms[initial_count:]
        scaled = [normalize_value(term * i) for i, term in enumerate(tail, 1)]
        divisors = build_divisors(index)
        moebius_sum = build_sum(d, divisors, apply_operator("mu", index / d) * b(d))
        totient_sum = build_sum(d, divisors, apply_operator("phi", index / d) * b(d))
        for right, helper in (
            (build_sum(d, divisors, b(d)), deconvolve(tail, lambda _: 1)),
            (moebius_sum, deconvolve(tail, number_theory.moebius_mu)),
            (build_sum(d, divisors, index / d * b(d)), deconvolve(tail, lambda i: i)),
            (moebius_sum / index, deconvolve(scaled, number_theory.moebius_mu)),
            (totient_sum / index, deconvolve(scaled, number_theory.euler_phi)),
        ):
            yield View(Family.DIVISORS, define_terms(right), [helper], 1, initial_count)


def _generate_series_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the invert, logarithmic-derivative, Euler and weigh transforms."""
    index = build_index(-offset)
    count = len(terms)
    series = Series(0, fmpq_poly(terms), count, count)

    def list_coefficients(series: Series) -> Terms:
        return [series.get_coefficient(i) for i in range(count)]

    convolution = build_sum(k, build_range(1, index), b(k) * a(n - k))
    inverse = [-value for value in list_coefficients(series.invert() * terms[0])[1:]]
    yield View(Family.SERIES, define_terms(convolution), [inverse], 1, 1)
    logarithm = (series / terms[0]).apply_function("log")
    weights = [normalize_value(i * value) for i, value in enumerate(list_coefficients(logarithm))]
    yield View(Family.SERIES, define_terms(convolution / index), [weights[1:]], 1, 1)
    exponents = inverse_euler_transform([divide(term, terms[0]) for term in terms])
    summand = a(n - k) * build_sum(d, build_divisors(k), d * b(d))
    euler_transform = build_sum(k, build_range(1, index), summand) / index
    yield View(Family.SERIES, define_terms(euler_transform), [exponents], 1, 1)
    # The weigh transform is the product of (1 + x^k)^b(k), and 1 + x^k = (1 - x^2k)/(1 - x^k).
    multiplicities: Terms = []
    for size, exponent in enumerate(exponents, 1):
        carry = 0 if size % 2 else multiplicities[size // 2 - 1]
        multiplicities.append(normalize_value(exponent + carry))
    signed_size = to_expression(-1) ** (k / d + 1) * d
    summand = a(n - k) * build_sum(d, build_divisors(k), signed_size * b(d))
    weigh_transform = build_sum(k, build_range(1, index), summand) / index
    yield View(Family.SERIES, define_terms(weigh_transform), [multiplicities], 1, 1)


def generate_root_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the terms as the highest power of an integer series, if its coefficients are smaller.

    Congruences alone give many series an integer root, but its coefficients then grow faster.
    """
    if terms[0] != 1 or not _are_integers(terms):
        return
    count = len(terms)
    logarithm = Series(0, fmpq_poly(terms), count, count).apply_function("log")
    first_coefficient = next(filter(None, terms[1:]), 1)
    for degree in (m for m in range(_MAX_ROOT_DEGREE, 1, -1) if first_coefficient % m == 0):
        series = (logarithm / degree).apply_function("exp")
        root = [series.get_coefficient(i) for i in range(count)]
        if _are_integers(root) and max(map(abs, root)) <= max(map(abs, terms)):
            index = build_index(-offset)
            power = build_sum(k, build_range(0, index), b(k) * x**k) ** degree
            yield View(Family.SERIES, define_terms(build_coefficient(index, power)), [root], 0)
            return


def _generate_exponential_views(terms: Terms, offset: int) -> Iterator[View]:
    for shift in (0, 1):
        scaled = [divide(term, math.factorial(i + shift)) for i, term in enumerate(terms)]
        right = apply_operator("factorial", build_index(shift - offset)) * b(n)
        yield View(Family.FACTORIAL, define_terms(right), [scaled], offset)
    for lag in (0, 1) if terms[0] else ():
        # The exponential generating function is 1/(1 - B) for lag 0, and exp(B) for lag 1.
        helper: Terms = []
        for i in range(1, len(terms)):
            partial_sum = sum(
                math.comb(i - lag, j - lag) * value * terms[i - j]
                for j, value in enumerate(helper, 1)
            )
            helper.append(divide(normalize_value(terms[i] - partial_sum), terms[0]))
        binomial = apply_operator("binomial", build_index(-offset - lag), k + -lag)
        right = build_sum(k, build_range(1, build_index(-offset)), binomial * b(k) * a(n - k))
        yield View(Family.FACTORIAL, define_terms(right), [helper], 1, 1)


def _generate_connected_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the terms as the connected structures among those that the helper counts.

    The helper's exponential generating function is exp(A), or its ordinary one is 1/(1 - A).
    """
    for initial_count, is_labelled in itertools.product((0, 1), (True, False)):
        tail = terms[initial_count:]
        totals: Terms = [1]
        for size in range(1, len(tail) + 1):
            weights = (math.comb(size - 1, i) if is_labelled else 1 for i in range(size))
            parts = zip(weights, tail, reversed(totals), strict=False)
            totals.append(normalize_value(sum(map(math.prod, parts))))
        shift = 1 - offset - initial_count
        weight = apply_operator("binomial", build_index(shift - 1), k - 1) if is_labelled else ONE
        summand = weight * a(k + -shift) * b(build_index(shift) - k)
        right = b(build_index(shift)) - build_sum(
            k, build_range(1, build_index(shift - 1)), summand
        )
        yield View(Family.SERIES, define_terms(right), [totals[1:]], 1, initial_count)


def _build_binomial_view(terms: Terms, offset: int) -> View:
    leading_differences = []
    row = terms
    while row:
        leading_differences.append(row[0])
        row = _compute_differences(row)
    index = build_index(-offset)
    right = build_sum(k, build_range(0, index), apply_operator("binomial", index, k) * b(k))
    return View(Family.BINOMIAL, define_terms(right), [leading_differences], 0)


def generate_global_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield the remaining views, in most of which a term depends on many others."""
    partial_sums = list(map(normalize_value, itertools.accumulate(terms)))
    yield View(Family.SUMS, define_terms(b(n) - b(n - 1)), [partial_sums], offset, 1)
    second_differences = _compute_differences(_compute_differences(terms))
    formula = define_terms(2 * a(n - 1) - a(n - 2) + b(n))
    yield View(Family.DIFFERENCE, formula, [second_differences], offset + 2, 2)
    yield from _generate_section_views(terms, offset)
    yield from _generate_dirichlet_views(terms, offset)
    if abs(terms[-1]) > math.factorial(len(terms) // 2):
        yield from _generate_exponential_views(terms, offset)
        yield from _generate_connected_views(terms, offset)
    if abs(terms[-1]) > int(1.3 ** min(len(terms), 100)):
        yield _build_binomial_view(terms, offset)
    if terms[0]:
        yield from _generate_series_views(terms, offset)
