"""Cached against uncached decoding, and int64 against exact evaluation.

python benchmarks/decoding.py DATA/oeis
"""

import sys
import time
from itertools import islice
from pathlib import Path

from conjecture.model.beam import beam_search
from conjecture.model.checkpoint import load_model
from conjecture.model.threads import use_thread_count
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs import hill_climbing, opcodes
from conjecture.sequences.programs.execution import compute_exact_terms, convert_to_formula
from conjecture.sequences.tasks import features, vocabulary
from conjecture.sequences.tasks.corpus import PROGRAMS_FILE, read_programs


def benchmark_decoding(entries):
    model = load_model(DEFAULT_MODEL_DIRECTORY)
    sources = features.encode_sequences([entry.terms for entry in entries])
    token_mask = vocabulary.Vocabulary(model.signature.vocabulary).compute_token_mask
    seconds = {}
    tokens = {}
    for use_cache in (True, False):
        start_time = time.process_time()
        with use_thread_count(1):
            beams = beam_search(model, sources, token_mask, 10, use_cache)
        seconds[use_cache] = time.process_time() - start_time
        tokens[use_cache] = [[hypothesis.tokens for hypothesis in beam] for beam in beams]
    print(
        f"beam 10: {len(sources) / seconds[True]:.0f} sequences a second cached, "
        f"{seconds[False] / seconds[True]:.1f}x uncached; "
        f"same output: {tokens[True] == tokens[False]}"
    )


def benchmark_evaluation():
    programs = read_programs(DEFAULT_MODEL_DIRECTORY / PROGRAMS_FILE)[::50].copy()
    tables = opcodes.load_operator_tables()
    hill_climbing.compute_outputs(programs[:1], tables)  # compiles the interpreter
    start_time = time.process_time()
    outputs = hill_climbing.compute_outputs(programs, tables)
    term_counts = (outputs != opcodes.UNKNOWN).sum(axis=1).tolist()
    int64_seconds = time.process_time() - start_time
    formulas = [
        (convert_to_formula(program, initial_values), program.start)
        for program, initial_values in map(opcodes.decode_program, programs)
    ]
    start_time = time.process_time()
    for (formula, start), term_count in zip(formulas, term_counts, strict=True):
        compute_exact_terms(formula, start, term_count)
    speedup = (time.process_time() - start_time) / int64_seconds
    print(
        f"machine integers: {sum(term_counts) / int64_seconds:,.0f} terms a second, "
        f"{speedup:.0f}x exact evaluation"
    )


if __name__ == "__main__":
    entries = read_entries(Path(sys.argv[1]) / "stripped.gz")
    benchmark_decoding(list(islice(entries, 0, 256 * 200, 200)))
    benchmark_evaluation()
