import numpy as np
import pytest

from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.programs import mutation, opcodes
from conjecture.sequences.programs.composition import compose_programs
from conjecture.sequences.programs.execution import (
    compute_exact_terms,
    compute_int64_terms,
    convert_to_formula,
)
from conjecture.sequences.programs.program import Program


@pytest.mark.parametrize(
    ("text", "formula", "terms"),
    [
        (
            "terms1 iterate add s j 0 prime n",
            "a(n) = f(prime(n)), with f(n) = f(n-1) + n for n > 0, f(0) = 0",
            [3, 6, 15, 28, 66],
        ),
        (
            "terms1 iterate phi s square n 2",
            "a(n) = f(n,2), with f(n,j) = phi(f(n,j-1)) for j > 0, f(n,0) = n^2",
            [1, 1, 2, 4, 8],
        ),
    ],
)
def test_loop_with_state_is_written_as_a_helper_sequence(text, formula, terms):
    program = Program.parse(text)
    assert format_formula(convert_to_formula(program, ())) == formula
    assert compute_int64_terms(program, (), 5) == terms
    assert compute_exact_terms(convert_to_formula(program, ()), 1, 5) == terms


def test_state_is_in_scope_only_in_the_body_of_iterate():
    for text in (
        "terms0 s",
        "terms0 sum_range s 0 n",
        "terms0 iterate j s n",
        "primes iterate s 1 n",
    ):
        program = Program.parse(text)
        assert not program.is_well_scoped
        assert not compute_int64_terms(program, (), 3)


def test_composition_inlines_closed_forms_and_recurrences():
    recurrence = opcodes.encode_program(Program.parse("terms0 add a1 n"), (5,))
    closed_form = opcodes.encode_program(Program.parse("terms1 prime n"))
    child, buffer = np.zeros((2, 3 * opcodes.ROW_WIDTH), dtype=np.int32)
    mutation.seed_generator(0)
    programs = {
        str(opcodes.decode_program(child)[0])
        for first, second in [(recurrence, closed_form), (closed_form, closed_form)] * 1000
        if compose_programs(first, second, child, buffer)
    }
    assert "terms1 iterate add s j 5 prime n" in programs
    assert "terms0 sum_range mul prime j a sub n j 1 n" in programs
