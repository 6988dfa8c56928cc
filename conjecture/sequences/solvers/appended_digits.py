"""Views in which each term extends the digits of the previous one, as in 2, 23, 235, 2357."""

import itertools
from collections.abc import Iterator

from conjecture.sequences.fitting.fit import Family
from conjecture.sequences.formulas.number_theory import from_digits, to_digits
from conjecture.sequences.solvers.builder import (
    Expression,
    a,
    apply_operator,
    b,
    define_terms,
    n,
    to_expression,
)
from conjecture.sequences.solvers.views import Terms, View

_MIN_TERM_COUNT = 8
_MAX_BITS = 2000
_MAX_BASE = 16


def _concatenate(left: Expression, right: Expression, base: int) -> Expression:
    return left * to_expression(base) ** (apply_operator("logint", right, base) + 1) + right


def _generate_block_views(terms: list[int], offset: int, base: int) -> Iterator[View]:
    """Yield the view that appends a positive number to each term, or that prepends one."""
    numerals = [to_digits(term, base)[::-1] for term in terms]
    pairs = list(itertools.pairwise(numerals))
    suffixes = [new[len(old) :] for old, new in pairs if new[: len(old)] == old]
    prefixes = [new[: -len(old)] for old, new in pairs if new[-len(old) :] == old]
    for blocks, operands in ((suffixes, (a(n - 1), b(n))), (prefixes, (b(n), a(n - 1)))):
        if len(blocks) == len(pairs) and all(block and block[0] for block in blocks):
            helper: Terms = [from_digits(block[::-1], base) for block in blocks]
            formula = define_terms(_concatenate(*operands, base))
            yield View(Family.DECODED, formula, [helper], offset + 1, 1)


def generate_views(terms: Terms, offset: int) -> Iterator[View]:
    """Yield `terms` by the digit that each appends in any base, or the block in base 10 or 2."""
    integers = [t for t in terms if type(t) is int and t >= 0 and t.bit_length() < _MAX_BITS]
    if not len(terms) == len(integers) >= _MIN_TERM_COUNT or not integers[-2]:
        return
    base = integers[-1] // integers[-2]
    digits: Terms = [new - base * old for old, new in itertools.pairwise(integers)]
    if 2 <= base <= _MAX_BASE and all(0 <= digit < base for digit in digits):
        yield View(Family.DECODED, define_terms(base * a(n - 1) + b(n)), [digits], offset + 1, 1)
    elif all(integers):
        for base in (10, 2):
            yield from _generate_block_views(integers, offset, base)
