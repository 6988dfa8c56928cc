"""q-hypergeometric sums, such as the mock theta function Sum_k q^(k^2)/(-q;q)_k^2.

A summand is a sign, a quadratic power of q, and up to two q-Pochhammer symbols. The first
coefficients of every such sum are tabulated, so one comparison tests them all.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    Expression,
    build_product,
    build_range,
    build_sum,
    define_generating_function,
    j,
    k,
    prepend_factor,
    to_expression,
    x,
)

_ORDER = 20
_MIN_TERM_COUNT = 12
_MIN_NONZERO_COUNT = 7
_MAX_FIT_COUNT = 3


class _Symbol(NamedTuple):
    """Product_{j=1..k+extra} (1 + sign*x^(step*j - lag))^exponent."""

    step: int
    lag: int
    sign: int
    extra: int
    exponent: int

    def build_product(self) -> Expression:
        factor = ONE + self.sign * x ** (self.step * j + -self.lag)
        return build_product(j, build_range(1, k + self.extra), factor ** abs(self.exponent))


_SYMBOLS = [
    _Symbol(step, lag, sign, extra, exponent)
    for exponent, extra in itertools.product((-1, 1, -2), (0, 1))
    for step, lag in ((1, 0), (2, 0), (2, 1), (3, 0), (4, 0))[: 5 if exponent == -1 else 3]
    for sign in (-1, 1)
]
_PRODUCTS = [(), *((symbol,) for symbol in _SYMBOLS), *itertools.combinations(_SYMBOLS, 2)]
# (sign, u, v): the summand has the factor sign^k*x^((u*k^2 + v*k)/2).
_WEIGHTS = [
    (sign, u, v)
    for u in (0, 1, 2, 3, 4, 6)
    for v in range(-u + 2, max(u, 2) + 5, 2)
    for sign in (1, -1)
]


def _expand_symbol(symbol: _Symbol) -> NDArray[np.int64]:  # (k, power)
    series = np.eye(1, _ORDER, dtype=np.int64)[0]
    rows = [series]
    for index in range(1, _ORDER + 1):
        degree = symbol.step * index - symbol.lag
        factor = np.zeros(_ORDER, dtype=np.int64)
        count = len(factor[::degree]) if symbol.exponent < 0 else min(len(factor[::degree]), 2)
        ratio = symbol.sign if symbol.exponent > 0 else -symbol.sign
        factor[::degree][:count] = ratio ** np.arange(count)
        for _ in range(abs(symbol.exponent)):
            series = np.convolve(series, factor)[:_ORDER]
        rows.append(series)
    return np.array(rows[symbol.extra :][:_ORDER])


@cache
def _get_table() -> NDArray[np.int64]:  # (product, weight, power)
    unit = np.tile(np.eye(1, _ORDER, dtype=np.int64), (_ORDER, 1))
    expansions = {symbol: _expand_symbol(symbol) for symbol in _SYMBOLS}
    pairs = np.array([[*map(expansions.get, symbols), unit, unit][:2] for symbols in _PRODUCTS])
    products = np.zeros_like(pairs[:, 0])  # (product, k, power)
    for power in range(_ORDER):
        products[..., power:] += pairs[:, 0, :, power, None] * pairs[:, 1, :, : _ORDER - power]
    table = np.zeros((len(_PRODUCTS), len(_WEIGHTS), _ORDER), dtype=np.int64)
    for column, (sign, u, v) in enumerate(_WEIGHTS):
        for index in range(_ORDER):
            if (power := (u * index + v) * index // 2) < _ORDER:
                table[:, column, power:] += sign**index * products[:, index, : _ORDER - power]
    return table


def _build_sum(symbols: Sequence[_Symbol], weight: tuple[int, int, int]) -> Expression:
    sign, u, v = weight
    divisor = 2 if u % 2 else 1
    u, v = u * divisor // 2, v * divisor // 2
    exponent = (prepend_factor(k, u * k + v) if u and v else u * k**2 if u else v * k) / divisor
    summand = (to_expression(-1) ** k if sign < 0 else ONE) * x**exponent
    for symbol in sorted(symbols, key=lambda symbol: -symbol.exponent):
        product = symbol.build_product()
        summand = summand * product if symbol.exponent > 0 else summand / product
    return build_sum(k, build_range(0), summand)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the simplest sums that give `terms`, whose constant term may differ or be omitted."""
    window = terms[:_ORDER]
    if len(terms) < _MIN_TERM_COUNT or not all(type(t) is int and abs(t) < 10**7 for t in window):
        return
    if sum(map(bool, window)) < _MIN_NONZERO_COUNT or max(map(abs, window[:3])) > 8:
        return
    table = _get_table()
    for first_power in (0, 1):
        expected = np.array(window[1 - first_power :][: _ORDER - 1])
        matches = np.argwhere((table[..., 1 : len(expected) + 1] == expected).all(axis=-1))
        for row, column in matches[:_MAX_FIT_COUNT].tolist():
            constant = (0 if first_power else terms[0]) - 1
            series = to_expression(constant) + _build_sum(_PRODUCTS[row], _WEIGHTS[column])
            formula = define_generating_function(x ** (offset - first_power) * series)
            yield Fit(formula, Family.SERIES, 0, 0, 3 + 2 * len(_PRODUCTS[row]))
