import itertools

import numpy as np
import pytest

import conjecture
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import format_number
from conjecture.sequences.programs import mutation, opcodes
from conjecture.sequences.programs.execution import compute_exact_terms
from conjecture.sequences.tasks import corpus

FORMULAS = ["{c}*sigma(n+1) + n", "n^2 + {c}*n + {c}^2", "{c}*prime(n+1) - 7", "n^3 mod ({c}+40)"]


@pytest.fixture(scope="session")
def sampled_programs():
    """Random programs and mutants of the shipped ones, unfiltered, with their initial values."""
    mutation.seed_generator(0)
    shipped = corpus.read_programs(DEFAULT_MODEL_DIRECTORY / corpus.PROGRAMS_FILE)
    child, buffer = np.zeros((2, 3 * opcodes.ROW_WIDTH), dtype=np.int32)
    pools = itertools.islice(itertools.cycle([shipped, shipped[:0]]), 6000)
    return [
        opcodes.decode_program(child)
        for pool in pools
        if mutation.sample_program(pool, child, buffer)
    ]


@pytest.fixture(scope="session")
def format_formula_terms():
    def format_terms(formula, count):
        return ",".join(map(format_number, compute_exact_terms(parse_formula(formula), 0, count)))

    return format_terms


@pytest.fixture(scope="session")
def corpus_directory(tmp_path_factory, format_formula_terms):
    """A corpus of 120 sequences. Its benchmark names A000000 and nearly duplicates A000001."""
    directory = tmp_path_factory.mktemp("corpus")
    formulas = [formula.format(c=c) for c in range(2, 32) for formula in FORMULAS]
    rows = [format_formula_terms(formula, 40) for formula in formulas]
    lines = [f"A{index:06} ,{row},\n" for index, row in enumerate(rows)]
    names = [f"A{index:06} a(n) = {formula}.\n" for index, formula in enumerate(formulas)]
    (directory / "stripped").write_text("".join(lines))
    (directory / "names").write_text("".join(names))
    (directory / "benchmark").write_text(f"{lines[0]}A900000 ,77,{rows[1]},\n")
    conjecture.build_pairs(
        "recurrences",
        directory / "stripped",
        out=directory / "out",
        minutes=0.002,
        count=300,
        formulas=[directory / "names"],
        exclude=[directory / "benchmark"],
    )
    return directory / "out"
