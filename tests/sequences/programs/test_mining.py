import numpy as np

from conjecture.sequences.programs.execution import compute_program_terms
from conjecture.sequences.programs.mining import mine_programs
from conjecture.sequences.programs.opcodes import decode_program, encode_program, take_int64_prefix
from conjecture.sequences.programs.program import Program


def test_mining_finds_affine_maps_and_shrinks_the_seed():
    expected = Program.parse("terms1 add mul 5 sigma n 3")
    seed = encode_program(Program.parse("terms1 sigma mul 1 add n 0"))
    sequences = [compute_program_terms(expected, (), 40), list(range(40))]
    values = list(map(take_int64_prefix, sequences))
    rows = mine_programs(values, seed[None], 0, np.random.default_rng(0), 1, print)
    assert {index: decode_program(row)[0] for index, row in rows.items()} == {0: expected}
