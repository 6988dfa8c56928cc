"""The primes of a given form, and the arguments at which a polynomial is prime.

The forms are quadratic polynomials and shifted powers, of every integer or of the primes, and the
numerals that use only a few digits.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from flint import fmpz_poly
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.linear import build_combination
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.number_theory import from_digits, is_prime, sieve_primes
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import ONE, Expression, apply_operator, define_terms
from conjecture.sequences.solvers.subsequences import build_subsequence

_MIN_TERM_COUNT = 8
_COMPARED_TERM_COUNT = 16
_MAX_TERM = 2**44
_SIEVE_BITS = 22
_MAX_LINEAR_COEFFICIENT = 250
_QUADRATIC_RANGES = (range(1, 7), range(-45, 46), range(-80, 81))  # from the highest power
_MAX_FORM_COEFFICIENT = 12  # of m^2
_MAX_FIRST_ROOT = 600
_MAX_DIGIT_COUNT = 4
_MAX_GAP = 500  # between the indices of two prime values


@dataclass(frozen=True)
class _Form:
    """An increasing function of the index, in Python and as the text of `build_subsequence`."""

    evaluate: Callable[[int], int]
    text: str
    first_index: int
    constant_count: int
    helpers: tuple[str, ...] = ()


def _build_polynomial(coefficients: Sequence[int]) -> Expression:
    """Return the polynomial in n whose `coefficients` are in order of increasing power."""
    return Expression(build_combination([(fmpz_poly(list(coefficients)), ONE.term)]))


def _create_polynomial_form(coefficients: Sequence[int], first_index: int) -> _Form:
    polynomial = fmpz_poly(list(coefficients))
    text = format_formula(define_terms(_build_polynomial(coefficients))).removeprefix("a(n) = ")
    return _Form(lambda m: int(polynomial(m)), text.replace("n", "{m}"), first_index, 3)


def _generate_polynomial_forms(terms: Sequence[int]) -> Iterator[_Form]:
    """Yield polynomials that take the first of `terms`; a quadratic one takes them all.

    The values t of u*m^2 + v*m + w are those for which 4*u*t plus the discriminant is a square.
    """
    steps = np.array(terms) - terms[0]
    roots = np.arange(_MAX_FIRST_ROOT)
    for u in range(1, _MAX_FORM_COEFFICIENT + 1):
        squares = roots[:, None] ** 2 + 4 * u * steps
        for root in roots[(np.sqrt(squares).round() ** 2 == squares).all(axis=1)].tolist():
            for m in (root // (2 * u), root // (2 * u) + 1):
                v = root - 2 * u * m
                yield _create_polynomial_form((terms[0] - u * m * m - v * m, v, u), m)
    for degree in (3, 4):
        shift = terms[-1] - round(terms[-1] ** (1 / degree)) ** degree
        m = round(abs(terms[0] - shift) ** (1 / degree))
        if m**degree + shift == terms[0]:
            yield _create_polynomial_form((shift, *[0] * (degree - 1), 1), m)


def _spell_numeral(digits: Sequence[int], index: int) -> int:
    """Return the `index`-th positive number that has only `digits`, which are increasing."""
    if not index:
        return 0
    quotient, position = divmod(index - (digits[0] > 0), len(digits))
    return 10 * _spell_numeral(digits, quotient) + digits[position]


def _generate_numeral_forms(terms: Sequence[int]) -> Iterator[_Form]:
    digits = sorted({int(digit) for term in terms for digit in str(term)})
    if not 1 < len(digits) <= _MAX_DIGIT_COUNT or terms[0] > 10**6:
        return
    evaluate = partial(_spell_numeral, digits)
    index = "(n-1)" if digits[0] else "n"
    digit = f"(floor({from_digits(digits, 10)}/10^({index} mod {len(digits)})) mod 10)"
    helpers = f"c(n) = 10*c(floor({index}/{len(digits)})) + {digit}", "c(0) = 0"
    first_index = next(m for m in itertools.count() if evaluate(m) >= terms[0])
    yield _Form(evaluate, "c({m})", first_index, len(digits), helpers)


def _lists_prime_values(form: _Form, has_prime_indices: bool, terms: Sequence[int]) -> bool:
    indices = itertools.count(form.first_index)
    for term in terms:
        allowed = filter(is_prime, indices) if has_prime_indices else indices
        values = map(form.evaluate, itertools.islice(allowed, _MAX_GAP))
        if next(filter(is_prime, values), None) != term:
            return False
    return True


def _fit_forms(terms: Sequence[int], offset: int) -> Iterator[Fit]:
    """Yield the first form whose prime values are `terms`."""
    forms = itertools.chain(_generate_polynomial_forms(terms), _generate_numeral_forms(terms))
    for form, has_prime_indices in itertools.product(forms, (False, True)):
        if _lists_prime_values(form, has_prime_indices, terms):
            conditions = ["isprime({m})"] * has_prime_indices + [f"isprime({form.text})"]
            formula = build_subsequence(
                form.text, conditions, form.first_index, offset, form.helpers
            )
            yield Fit(formula, Family.SUBSEQUENCE, 0, 0, form.constant_count)
            return


@cache
def _tabulate_candidates() -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the coefficients of n^2, n and 1 as (3, polynomials), and a table of primality."""
    bound = _MAX_LINEAR_COEFFICIENT
    linear_ranges = range(1), range(1, bound + 1), range(-bound, bound + 1)
    grids = (np.reshape(np.meshgrid(*r), (3, -1)) for r in (linear_ranges, _QUADRATIC_RANGES))
    is_listed_prime = np.zeros(1 << _SIEVE_BITS, dtype=bool)
    is_listed_prime[np.asarray(sieve_primes(_SIEVE_BITS))] = True
    return np.concatenate(list(grids), axis=1), is_listed_prime


def _fit_arguments(terms: Sequence[int]) -> Iterator[Fit]:
    """Yield the least polynomial that is prime at `terms` and at no number between them."""
    coefficients, is_listed_prime = _tabulate_candidates()
    members = set(terms)
    nonmembers = (n for n in range(terms[0], terms[-1]) if n not in members)
    for n in [*terms, *itertools.islice(nonmembers, _MAX_GAP)]:
        values = (coefficients[0] * n + coefficients[1]) * n + coefficients[2]
        is_listed = values < len(is_listed_prime)
        matches = is_listed_prime.take(values, mode="clip") == (n in members)
        coefficients = coefficients[:, matches & is_listed]
        if not coefficients.size:
            return
    least = min(coefficients.T.tolist(), key=lambda row: math.prod(1 + abs(c) for c in row))
    test = apply_operator("isprime", _build_polynomial(least[::-1])).term
    for start in dict.fromkeys((min(terms[0], 1), terms[0])):
        yield Fit(Formula(Form.NUMBERS, (), test, start), Family.SIEVE, 0, 0, 3)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield fits of the first of `terms`, if they are increasing natural numbers."""
    first = terms[:_COMPARED_TERM_COUNT]
    integers = sorted({term for term in first if type(term) is int and 0 <= term < _MAX_TERM})
    if len(integers) < _MIN_TERM_COUNT or integers != list(first):
        return
    if all(map(is_prime, integers)):
        yield from _fit_forms(integers, offset)
    if len(integers) < integers[-1] - integers[0] < 1 << _SIEVE_BITS:
        yield from _fit_arguments(integers)
