"""Convolutions of two classical sequences, whole or up to the middle.

For each kind, one matrix product gives one term of the convolution of every pair.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    apply_operator,
    build_index,
    build_range,
    build_sum,
    define_terms,
    k,
    parse_table_entry,
)
from conjecture.terms import Term

_INDICATORS = ("issquare(n)", "issquare(8*n+1)", "isprime(n)", "Sum_{j=1..n} [binomial(j+2,3) = n]")
_FACTORS = (
    *("n", "2*n-1", "n^2", "prime(n)", "composite(n)", "ifelse(n = 1,1,prime(n-1))"),
    *("Fibonacci(n)", "Lucas(n)", "2^(n-1)", "Catalan(n-1)", "partitions(n-1)"),
    *("tau(n)", "sigma(n)", "phi(n)", "mu(n)", "primepi(n)", "1 + (hammingweight(n-1) mod 2)"),
    *("floor(n*GoldenRatio)", "floor(n*GoldenRatio^2)", "floor(n*sqrt(2))"),
    *_INDICATORS,
    *(f"1 - ({indicator})" for indicator in _INDICATORS),
)
_SHIFT_COUNT = 3  # a factor may omit up to two of its first terms
_STARTS = (1, 0, 2)  # the m of the first term, in Sum_{k=1..m} s(k)*t(m+1-k)
_UPPER_LIMITS = ((0, 1), (1, 2), (0, 2))  # (c, d) for the upper limit floor((m + c)/d)
_MIN_TERM_COUNT = 10
_MAX_TERM_COUNT = 16  # that are compared here, so that every sum fits in 64 bits
_MAX_FIT_COUNT = 2


@cache
def _tabulate_factors() -> tuple[list[Term], NDArray[np.int64]]:
    """Return the factors, and their values from n = 1 as (shifts * factors, terms)."""
    bodies = [parse_table_entry(text, "n") for text in _FACTORS]
    length = _MAX_TERM_COUNT + max(_STARTS)
    with reals.use_precision(2 * reals.AGREEMENT_BITS):
        functions = [Evaluator(reject_reference, Budget()).compile(body) for body in bodies]
        values = np.array(
            [[f({"n": n}) for n in range(1, length + _SHIFT_COUNT)] for f in functions], np.int64
        )
    return bodies, np.concatenate([values[:, s : s + length] for s in range(_SHIFT_COUNT)])


def _find_pairs(terms: Sequence[Exact], start: int, limit: tuple[int, int]) -> NDArray[np.intp]:
    """Return the row indices, as (pairs, 2), of the factors whose convolution gives `terms`."""
    _, values = _tabulate_factors()

    def select_operands(m: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        positions = np.arange((m + limit[0]) // limit[1])
        return values[:, positions], values[:, m - 1 - positions]

    left, right = select_operands(start + len(terms) - 1)
    pairs = np.argwhere(left @ right.T == terms[-1])
    for m, term in enumerate(terms, start):
        if not len(pairs):
            break
        left, right = select_operands(m)
        pairs = pairs[(left[pairs[:, 0]] * right[pairs[:, 1]]).sum(axis=1) == term]
    return pairs


def _build_fit(pair: Sequence[int], m_shift: int, limit: tuple[int, int]) -> Fit:
    """Return the convolution of the factors in the rows `pair`, for m = n + `m_shift`."""
    bodies, _ = _tabulate_factors()
    (left_shift, left), (right_shift, right) = (divmod(row, len(bodies)) for row in pair)
    summand = Expression(bodies[left].substitute({"n": (k + left_shift).term}))
    summand *= bodies[right].substitute({"n": (build_index(m_shift + 1 + right_shift) - k).term})
    high = build_index(m_shift + limit[0])
    high = apply_operator("floor", high / limit[1]) if limit[1] > 1 else high
    return Fit(define_terms(build_sum(k, build_range(1, high), summand)), Family.CLASSIC, 0, 0, 3)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first convolutions that give the first `terms`."""
    terms = terms[:_MAX_TERM_COUNT]
    if len(terms) < _MIN_TERM_COUNT or not all(type(t) is int and abs(t) < 2**62 for t in terms):
        return
    fits = (
        _build_fit(pair, start - offset, limit)
        for limit, start in itertools.product(_UPPER_LIMITS, _STARTS)
        for pair in _find_pairs(terms, start, limit).tolist()
    )
    yield from itertools.islice(fits, _MAX_FIT_COUNT)
