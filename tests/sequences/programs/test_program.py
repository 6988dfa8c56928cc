from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.programs.execution import convert_to_formula
from conjecture.sequences.programs.program import Program, convert_to_body, expand_body


def test_programs_and_their_formulas_round_trip_through_text(sampled_programs):
    for program, initial in sampled_programs[:1500]:
        if program.is_well_scoped:
            assert Program.parse(str(program)) == program
            formula = convert_to_formula(program, initial)
            assert parse_formula(format_formula(formula)) == formula, format_formula(formula)


def test_convert_to_body_inverts_expand_body():
    program = Program.parse("terms1 add a2 sum_divisors floordiv square j a isqrt n n")
    assert convert_to_body(expand_body(program.body, program.form)) == program.body
