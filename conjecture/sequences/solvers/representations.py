"""Sums of k like powers: the numbers with so many representations, and the number of those."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas import power_sums
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    apply_operator,
    build_index,
    define_terms,
    n,
)
from conjecture.sequences.solvers.subsequences import build_list_fit

_MIN_TERM_COUNT = 10
_MIN_NONZERO_COUNT = 3
_MAX_COMPARED_COUNT = 40
_COUNTS = range(2, power_sums.MAX_COUNT + 1)
_MAX_LISTED_EXPONENT = 12
_COUNTED_EXPONENTS = (2, 3, 4)
_COUNTED_BITS = 12
_MAX_FIT_COUNT = 2
_RELATIONS = {"eq": np.equal, "ge": np.greater_equal}

type _Integers = NDArray[np.int64]


def _fit_sums(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the sums in increasing order. The least is `count*min_base`, and 0 may be omitted."""
    for count, exponent in itertools.product(_COUNTS, range(2, _MAX_LISTED_EXPONENT + 1)):
        for min_base, start in ((1, 1), (0, 1), (0, 2)):
            parameters = count, exponent, min_base
            sums = (power_sums.find_nth_sum(i, *parameters) for i in itertools.count(start))
            is_possible = terms[0] == count * min_base + start - 1 and 2**exponent <= terms[-1] + 1
            if is_possible and all(x == y for x, y in zip(terms, sums, strict=False)):
                right = apply_operator("powersum", build_index(start - offset), *parameters)
                yield Fit(define_terms(right), Family.CLASSIC, 0, 0, 2)


def _generate_counts(index: Expression) -> Iterator[tuple[Expression, _Integers]]:
    """Yield each counting function of `index`, and its values from 0."""
    for exponent, is_distinct, min_base in itertools.product(_COUNTED_EXPONENTS, (0, 1), (1, 0)):
        table = power_sums.tabulate_representations(exponent, min_base, is_distinct, _COUNTED_BITS)
        name = "distinctpowersumcount" if is_distinct else "powersumcount"
        for count in _COUNTS:
            yield apply_operator(name, index, count, exponent, min_base), np.asarray(table[count])


def _fit_counts(values: _Integers, offset: int) -> Iterator[Fit]:
    for start in (0, 1):
        for function, counts in _generate_counts(build_index(start - offset)):
            if np.array_equal(counts[start : start + len(values)], values):
                yield Fit(define_terms(function), Family.CLASSIC, 0, 0, 2)


def _fit_lists(members: _Integers, terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    for function, counts in _generate_counts(n):
        least_count = int(counts[members].min())
        for name, compare in _RELATIONS.items():
            accepted = np.flatnonzero(compare(counts[: members[-1] + 1], least_count))
            if np.array_equal(accepted[accepted >= min(members[0], 1)], members):
                condition = apply_operator(name, function, least_count).term
                fit = build_list_fit([condition], [int(members[0])], terms, offset)
                yield replace(fit, family=Family.CONDITION)


def _generate_fits(values: _Integers, terms: Sequence[Exact], offset: int) -> Iterable[Fit]:
    if np.diff(values).min() <= 0:
        return _fit_counts(values, offset) if np.count_nonzero(values) >= _MIN_NONZERO_COUNT else ()
    if values[-1] - values[0] < len(values):  # consecutive integers
        return ()
    fits = list(_fit_sums(terms[: len(values)], offset))
    return fits if fits or values[-1] >> _COUNTED_BITS else _fit_lists(values, terms, offset)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first such sequences that start like `terms`."""
    first = terms[:_MAX_COMPARED_COUNT]
    if len(first) < _MIN_TERM_COUNT or not all(type(t) is int and 0 <= t < 2**62 for t in first):
        return
    values = np.array(first)
    yield from itertools.islice(_generate_fits(values, terms, offset), _MAX_FIT_COUNT)
