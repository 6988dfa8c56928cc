"""Corrections on OEIS sequences: false alarms on true terms, and recall of one planted error.

    python benchmarks/corrections.py stripped.gz [--count 200] [--seed 1]

The engine's own recurrence for the true terms decides whether a planted error can be recovered.
"""

import argparse
import random
import time

from conjecture.sequences.config import GenerateConfig, Proposer
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.generation.imperfect import propose_corrections
from conjecture.sequences.guessing.engine import find_linear_recurrences
from conjecture.sequences.io.reader import read_entries

TERM_COUNT = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="an OEIS `stripped` file")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    entries = [entry for entry in read_entries(options.path) if len(entry.terms) >= TERM_COUNT]
    config = GenerateConfig(proposers=(Proposer.SOLVERS,), find_equivalents=False)
    alarm_count = planted_count = recovered_count = 0
    start_time = time.process_time()
    for entry in rng.sample(entries, options.count):
        terms = list(entry.terms[:TERM_COUNT])
        if any(find_linear_recurrences(terms, 0)):
            index = rng.randrange(2, TERM_COUNT)
            terms[index] += rng.choice((-1, 1)) * rng.randint(1, 9)
            found = propose_corrections(terms, 0, config, Deadline(60))
            changes = [(c.index, c.value) for correction in found for c in correction.changes]
            planted_count += 1
            recovered_count += changes == [(index, entry.terms[index])]
        else:
            for correction in propose_corrections(terms, 0, config, Deadline(60)):
                alarm_count += 1
                print("false alarm", entry.id, correction.to_json())
    print(f"false alarms: {alarm_count} of {options.count - planted_count}")
    print(f"planted errors recovered: {recovered_count} of {planted_count}")
    print(f"CPU seconds: {time.process_time() - start_time:.1f}")


if __name__ == "__main__":
    main()
