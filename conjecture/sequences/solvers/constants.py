"""Sequences that encode one real number: its digits, or its continued fraction."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from flint import arb, fmpq

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers import closed_forms
from conjecture.sequences.solvers.builder import (
    apply_operator,
    build_index,
    define_terms,
    to_expression,
)
from conjecture.sequences.solvers.integer_relations import ClosedForm

_MIN_PRECISION_BITS = 20
_MARGIN_BITS = 16  # the cost of choosing a pattern and a position for the point
_MIN_DISTINCT_DIGITS = 7  # with fewer, the terms are unlikely to be a decimal expansion


def _identify_interval(low: fmpq, high: fmpq, is_thorough: bool) -> list[ClosedForm]:
    if abs(high - low) >= fmpq(1, 2**_MIN_PRECISION_BITS):
        return []
    return closed_forms.find_closed_forms(arb(low).union(arb(high)), _MARGIN_BITS, is_thorough)


def _measure_digit_bits(digits: list[int]) -> float:
    """Return the bits that name the distinct `digits` and their arrangement."""
    counts = Counter(digits).values()
    arrangement_count = math.factorial(len(digits)) // math.prod(map(math.factorial, counts))
    return math.log2(arrangement_count) + len(counts) * math.log2(10)


def _fit_digits(digits: list[int], offset: int, is_thorough: bool) -> Iterator[ClosedForm]:
    max_digit = max(digits)
    is_thorough &= len(set(digits)) >= _MIN_DISTINCT_DIGITS and digits != sorted(digits)
    for base in sorted({10, max_digit + 1} if max_digit > 6 else {max_digit + 1}):
        # Bits that any description saves if one digit dominates are no evidence for a form.
        redundant_bits = len(digits) * math.log2(base) - _measure_digit_bits(digits)
        significand = sum(digit * base**power for power, digit in enumerate(reversed(digits)))
        # In the OEIS, the offset of a decimal expansion is the length of its integer part.
        for integer_length in range(-1, 4) if base == 10 else range(3 if digits[0] else 2):
            unit = fmpq(base) ** (integer_length - len(digits))
            scale = to_expression(base) ** build_index(1 - integer_length - offset)
            is_likely = is_thorough and base == 10 and integer_length in (0, 1, offset)
            low = significand * unit
            for bits, constant in _identify_interval(low, low + unit, is_likely):
                if bits > redundant_bits:
                    yield ClosedForm(bits, apply_operator("floor", scale * constant) % base)


def _fit_continued_fraction(
    quotients: list[int], offset: int, is_thorough: bool
) -> Iterator[ClosedForm]:
    bounds = [fmpq(quotients[-1]), fmpq(quotients[-1] + 1)]
    for quotient in reversed(quotients[:-1]):
        bounds = [quotient + 1 / bound for bound in bounds]
    # By the Gauss-Kuzmin law, 42% of the quotients of a typical number are 1, and 14% exceed 9.
    is_typical = 4 * quotients[len(quotients) // 2 :].count(1) > len(quotients) / 2
    is_thorough &= is_typical and max(quotients) > 9
    for bits, constant in _identify_interval(bounds[0], bounds[1], is_thorough):
        yield ClosedForm(bits, apply_operator("contfrac", constant, build_index(-offset)))


def find_fits(terms: Sequence[Exact], offset: int, is_thorough: bool = False) -> Iterator[Fit]:
    """Yield the best reading of `terms` as the digits or partial quotients of a constant.

    If `is_thorough`, integer relations are tried too.
    """
    terms = terms[: closed_forms.MAX_DIGIT_COUNT]
    integers = [term for term in terms if type(term) is int and 0 <= term < 10**6]
    if len(integers) < len(terms) or len(set(integers)) < 2:
        return
    with reals.use_precision(closed_forms.PRECISION_BITS):
        forms = list(_fit_digits(integers, offset, is_thorough)) if max(integers) < 10 else []
        if min(integers[1:]) > 0 and sorted(integers)[len(integers) // 2] < 30:
            forms += _fit_continued_fraction(integers[:100], offset, is_thorough)
    if best := closed_forms.select_best(forms):
        yield Fit(define_terms(best.expression), Family.CONSTANT, 0, 0, 2)
