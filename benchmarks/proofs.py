"""The share of conjectured recurrences that `verify` proves, and of mutated ones that it proves.

    python benchmarks/proofs.py DATA/oeis/entries.jsonl.xz DATA/oeis/conjectures.jsonl.xz

A recurrence counts if it is labelled as conjectured, holds, and its entry has another line that
holds and gives a generating function, a single sum or a closed form without other A-numbers.
Each proved recurrence is then mutated so that it still holds on all the listed terms.
"""

import argparse
import re
import time
from collections import Counter
from dataclasses import replace

from oeis_split import is_held_out

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import N, build_number
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.io.inputs import read_input
from conjecture.sequences.proofs.search import prove_formula
from conjecture.sequences.verification.pipeline import verify_entries
from conjecture.terms import Term

RECURRENCE = re.compile(r"a\(n ?[-+] ?\d+\)")
CONJECTURED = re.compile(r"onjectur|mpirical")


def is_recurrence(verdict):
    text = verdict.read_as or ""
    is_linear = RECURRENCE.search(text) and not re.search(r"A\d{6}|Sum_|a\([^n]|g\.f|G\.f", text)
    return verdict.conjectural and verdict.verdict == "holds" and is_linear


def is_source(verdict):
    text = verdict.read_as or ""
    is_self_contained = not re.search(r"A\d{6}|a\(n ?[-+]|Product_|Sum_.*Sum_", text)
    is_formula = re.match(r"(G\.f|E\.g\.f|a\(n\) =)", text)
    return verdict.verdict == "holds" and is_self_contained and is_formula


def mutate_recurrence(formula, first_index):
    """Return `formula` plus binomial(n, `first_index`), which is 0 below that index."""
    error = Term("binomial", (N, build_number(first_index)))
    equations = [
        equation
        if equation.initial_index
        else replace(equation, right=Term("add", (equation.right, error)))
        for equation in formula.equations
    ]
    return replace(formula, equations=tuple(equations))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--development", action="store_true", help="use the other four fifths")
    parser.add_argument("--every", type=int, default=1, help="take every n-th entry")
    parser.add_argument("--failures", action="store_true", help="print what is not proved")
    arguments = parser.parse_args()
    for path in arguments.files:
        entries = [
            entry
            for entry in read_input(path, None, False, needs_formulas=True)
            if is_held_out(entry.id) != arguments.development
            and len(entry.formulas) > ("conjectures" in path)
            and any(RECURRENCE.search(line) for line in entry.formulas)
            and any(CONJECTURED.search(line) for line in entry.formulas)
        ]
        counts = Counter()
        start_time = time.process_time()
        for entry in entries[:: arguments.every]:
            verdicts = list(verify_entries(None, [entry]))
            sources = [verdict.read_as for verdict in verdicts if is_source(verdict)]
            for verdict in filter(is_recurrence, verdicts if sources else []):
                counts["recurrences"] += 1
                counts["proved"] += bool(verdict.proofs)
                for proof in verdict.proofs:
                    mutant = mutate_recurrence(
                        parse_formula(proof.claim), verdict.offset + len(entry.terms) + 3
                    )
                    source = parse_formula(proof.source)
                    counts["mutants"] += 1
                    counts["mutants proved"] += bool(
                        prove_formula(
                            mutant, source, entry.terms, verdict.offset, Budget(seconds=3)
                        )
                    )
                if arguments.failures and not verdict.proofs:
                    print(entry.id, verdict.read_as[:80], *(s[:130] for s in sources), sep="\n  ")
        print(path, dict(counts), f"{time.process_time() - start_time:.0f} CPU s")


if __name__ == "__main__":
    main()
