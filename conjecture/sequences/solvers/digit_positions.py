"""The positions of one digit in the concatenation of 1, 2, 3, ..., in any base up to 10."""

import itertools
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.number_theory import champernowne_digit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import apply_operator, build_index, build_initial_values

_MIN_TERM_COUNT = 8
_MAX_POSITION = 5000


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield each match twice: with the first of `terms` derived, and with it listed."""
    are_positions = all(type(term) is int and 0 <= term < _MAX_POSITION for term in terms)
    if len(terms) < _MIN_TERM_COUNT or not are_positions:
        return
    for base, is_reversed, shift in itertools.product(range(2, 11), (False, True), (0, -1, 1)):
        digit = champernowne_digit(max(terms[-1] + shift, 0), base, is_reversed)
        positions = (
            position
            for position in range(terms[1], terms[-1] + 1)
            if champernowne_digit(max(position + shift, 0), base, is_reversed) == digit
        )
        if all(x == y for x, y in itertools.zip_longest(positions, terms[1:])):
            name = "champernownereversed" if is_reversed else "champernowne"
            test = apply_operator("eq", apply_operator(name, build_index(shift), base), digit).term
            yield Fit(Formula(Form.NUMBERS, (), test, min(terms[0], 1)), Family.CLASSIC, 0, 0, 2)
            initial_values = build_initial_values("a", offset, terms[:1])
            formula = Formula(Form.NUMBERS, initial_values, test, terms[1])
            yield Fit(formula, Family.CLASSIC, 1, 1, 2)
