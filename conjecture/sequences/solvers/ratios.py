"""Iterated ratios that split into linear factors, as for MacMahon's product formula.

Such a ratio often has too high a degree to be interpolated. But the exponent of each prime in each
ratio is one linear equation for the exponents of the factors, so few terms give many equations.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

from flint import fmpq

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.number_theory import is_prime, valuation
from conjecture.sequences.formulas.values import Exact, normalize_value
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    a,
    apply_operator,
    build_index,
    build_initial_values,
    build_quotient,
    define_terms,
    multiply_all,
    n,
    to_expression,
)
from conjecture.sequences.solvers.relations import solve_columns

type _Powers = list[tuple[Expression, int]]

_MAX_DEPTH = 3
_MAX_SLOPE = 6
_MAX_RATIO_COUNT = 24
_MIN_RATIO_COUNT = 4
_CONSTANT_PRIMES = (2, 3, 5, 7)


def _list_linear_factors(depth: int, max_slope: int) -> list[tuple[int, int]]:
    """Return (slope, intercept) of factors that are positive from position `depth` on."""
    factors = [
        (slope, intercept)
        for slope in range(1, max_slope + 1)
        for intercept in range(1 - depth * slope, 3 * slope + 1)
        if math.gcd(slope, intercept) == 1
    ]
    return sorted(factors, key=lambda factor: (factor[0], abs(factor[1])))


def _factor_ratios(ratios: list[fmpq], depth: int, offset: int) -> _Powers | None:
    """Return `ratios`, of which the first is at position `depth`, as a product of powers."""
    positions = range(depth, depth + len(ratios))
    primes = list(filter(is_prime, range(_MAX_SLOPE * (positions[-1] + 4))))
    target: list[Exact] = []
    for ratio in ratios:
        exponents = [valuation(int(ratio.p), p) - valuation(int(ratio.q), p) for p in primes]
        if math.prod(fmpq(p) ** e for p, e in zip(primes, exponents, strict=True)) != abs(ratio):
            return None
        target += exponents
    for max_slope in (2, 4, _MAX_SLOPE):
        factors = [*((0, p) for p in _CONSTANT_PRIMES), *_list_linear_factors(depth, max_slope)]
        columns = [
            [valuation(slope * i + intercept, p) for i in positions for p in primes]
            for slope, intercept in factors
        ]
        solution = solve_columns(columns, target)
        if solution is None or any(type(exponent) is not int for exponent in solution):
            continue
        if 2 * sum(map(bool, solution)) > sum(map(bool, target)):
            return None
        pairs = list(zip(factors, map(int, solution), strict=True))
        constant = fmpq(math.prod(fmpq(p) ** e for (slope, p), e in pairs if not slope))
        return [
            (to_expression(int(constant.p) * (1 if ratios[0] > 0 else -1)), 1),
            (to_expression(int(constant.q)), -1),
            *((u * n + (v - u * offset), e) for (u, v), e in pairs if u and e),
        ]
    return None


def _build_closed_form(leading_ratios: list[fmpq], offset: int) -> Expression:
    """Return the product of ratio^binomial(n,i) over the first ith iterated ratios."""
    index = build_index(-offset)
    exponents = [ONE, index, *(apply_operator("binomial", index, i) for i in (2, 3))]
    pairs = zip(leading_ratios, exponents, strict=False)
    return multiply_all(to_expression(normalize_value(r)) ** e for r, e in pairs if r != 1)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a fit for the first iterated ratio of `terms` that is constant or splits."""
    ratios = [fmpq(term) for term in terms[:_MAX_RATIO_COUNT]]
    if not all(ratios) or max(ratio.height_bits() for ratio in ratios) < len(ratios):
        return
    leading_ratios = [ratios[0]]
    for depth in range(1, min(_MAX_DEPTH, len(ratios) - _MIN_RATIO_COUNT) + 1):
        ratios = [right / left for left, right in itertools.pairwise(ratios)]
        leading_ratios.append(ratios[0])
        if len(set(ratios)) == 1:
            formula = define_terms(_build_closed_form(leading_ratios, offset))
            yield Fit(formula, Family.POWER, 0, 0, depth + 1)
            return
        if len({ratio > 0 for ratio in ratios}) == 1 and (
            powers := _factor_ratios(ratios, depth, offset)
        ):
            lags = range(1, depth + 1)
            previous = [(a(n - lag), -((-1) ** lag) * math.comb(depth, lag)) for lag in lags]
            initial_values = build_initial_values("a", offset, terms[:depth])
            formula = define_terms(build_quotient(powers + previous), *initial_values)
            yield Fit(formula, Family.RATIO, depth, 0, min(len(powers) // 2, len(ratios) - 1))
            return
