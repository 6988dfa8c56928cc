import random

import pytest

from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import build_number
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.programs.execution import (
    compute_int64_terms,
    compute_program_terms,
    convert_to_formula,
)
from conjecture.sequences.programs.opcodes import load_operator_tables
from conjecture.sequences.programs.operations import ISPRIME, apply_unary
from conjecture.sequences.programs.program import Program
from conjecture.terms import Term

BOUNDARY_VALUES = [0, 1, 2, 3, 8, 10, 61, 89, 90, 97, 8099, 8100, 10**9 - 200]


def test_int64_interpreter_equals_exact_evaluation(sampled_programs):
    compared_count = 0
    for program, initial in sampled_programs:
        terms = compute_int64_terms(program, initial, 14)
        assert program.is_well_scoped or not terms, program
        if terms:
            formula = convert_to_formula(program, initial)
            expected = list(compute_terms(formula, program.start, len(terms), Budget()))
            assert terms == expected, program
        compared_count += len(terms)
    assert compared_count > 25_000


@pytest.mark.parametrize("name", [name for name, operator in OPERATORS.items() if operator.weight])
def test_operator_is_exact_on_boundary_values(name):
    rng = random.Random(name)
    operator = OPERATORS[name]
    known_count = 0
    for _ in range(300):
        factors = [
            (rng.choice(BOUNDARY_VALUES), rng.choice([1, 1, 1, -1, *BOUNDARY_VALUES]))
            for _ in range(operator.arity)
        ]
        factors[0] = factors[0][0], factors[0][1] * rng.choice([1, 1, 1, -1])
        args = tuple(Term("mul", (build_number(x), build_number(y))) for x, y in factors)
        for value in compute_int64_terms(Program("terms0", Term(name, args)), (), 1):
            assert value == operator.evaluate(*(x * y for x, y in factors)), factors
            known_count += 1
    assert known_count > 5


def test_overflow_falls_back_to_exact_evaluation():
    program = Program.parse("terms0 mul 3 a1")
    assert len(compute_int64_terms(program, (1,), 60)) == 39
    assert compute_program_terms(program, (1,), 60) == [3**n for n in range(60)]


def test_compiled_primality_test_decides_every_number_below_two_to_the_31():
    pseudoprimes = [1373653, 25326001, 916327, 2269093, 4181921, 161304001, 1157839381]
    numbers = [*pseudoprimes, *range(94_000, 97_500), *range(2**31 - 500, 2**31)]
    tables = load_operator_tables()
    for n in numbers:
        assert apply_unary(ISPRIME, n, tables) == OPERATORS["isprime"].evaluate(n)
