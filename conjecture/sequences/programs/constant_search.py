"""Instantiate a template's constants by exhaustive search on int64, cheapest searches first."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conjecture.sequences.formulas.formula import Form
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.interpreter import search_constants
from conjecture.sequences.programs.program import CONSTANT, LIST_FORMS, Program
from conjecture.sequences.programs.templates import MAX_HOLES, ONE
from conjecture.terms import Term, to_prefix

_MAX_STEPS = 400_000  # for each search space
_HOLE_LIMITS = (0, 2000, 100, 24)  # exclusive bound on a hole's value, by the number of holes

# A shift of n, and an exclusive bound for the constant at each position that varies.
SearchSpace = tuple[int, dict[int, int]]


@dataclass(frozen=True, slots=True)
class Instantiation:
    """A body that the int64 interpreter did not refute. It still needs an exact check."""

    body: Term
    shift: int  # index of the first term, minus the head's first value of n
    constant_count: int  # constants that were searched for


def _generate_search_spaces(
    template: Program, symbols: list[str], fits_constants: bool
) -> Iterator[SearchSpace]:
    """Vary the holes alone; then also the shift, one numeral, or two numerals."""
    holes = [position for position, symbol in enumerate(symbols) if symbol == CONSTANT]
    numerals = [position for position, symbol in enumerate(symbols) if symbol.isdigit()]
    if len(holes) > (MAX_HOLES if fits_constants else 0):
        return
    yield 0, dict.fromkeys(holes, _HOLE_LIMITS[len(holes)])
    if not fits_constants or len(holes) > 1:
        return
    if template.form in (Form.TERMS, *LIST_FORMS):
        for shift in (-1, 1, -2, 2):
            yield shift, dict.fromkeys(holes, _HOLE_LIMITS[1] // 4)
    for position in numerals:
        yield 0, {position: 13 if holes else 200} | dict.fromkeys(holes, 100)
    if not holes and len(numerals) < 7:
        for pair in itertools.combinations(numerals, 2):
            yield 0, dict.fromkeys(pair, 13)


def _replace_symbols(head: str, symbols: list[str], constants: dict[int, int]) -> Term:
    """Return the body `symbols` with the `constants` at their positions."""
    replaced = (str(constants.get(position, symbol)) for position, symbol in enumerate(symbols))
    return Program.parse(" ".join([head, *replaced])).body


def find_instantiations(
    template: Program, values: opcodes.Values, irregular_count: int, fits_constants: bool
) -> Iterator[list[Instantiation]]:
    """Yield, for each search space in turn, the instantiations of `template` that match `values`.

    The first `irregular_count` values need not match. For an Euler transform, `values` are the
    exponents. Unless `fits_constants`, `template` is only checked as written.
    """
    symbols = to_prefix(template.body)
    head = "terms1" if template.form is Form.EULER else template.head
    row = opcodes.encode_program(Program(head, template.body.substitute({CONSTANT: ONE})))
    if row is None:
        yield [] if CONSTANT in symbols else [Instantiation(template.body, 0, 0)]
        return
    is_list = template.form in LIST_FORMS
    trusted_count = 0 if is_list else irregular_count + template.order
    # Terms that the input lacks are unknown; in a list, no number may be too large for them.
    padding_value = opcodes.MAX_MAGNITUDE if is_list else opcodes.UNKNOWN
    for shift, limits in _generate_search_spaces(template, symbols, fits_constants):
        shifted_values = np.append(np.full(max(shift, 0), padding_value), values[max(-shift, 0) :])
        skipped_count = max(trusted_count + shift, 0)
        if limits and len(shifted_values) < skipped_count + 2:
            continue
        positions = np.array(list(limits), dtype=np.int64) + opcodes.BODY
        bounds = np.array(list(limits.values()), dtype=np.int64)
        tables = opcodes.load_operator_tables()
        solutions = search_constants(
            row, positions, bounds, shifted_values, skipped_count, _MAX_STEPS, tables
        )
        assignments = (dict(zip(limits, solution, strict=True)) for solution in solutions)
        yield [
            Instantiation(_replace_symbols(head, symbols, constants), shift, len(limits))
            for constants in assignments
        ]
