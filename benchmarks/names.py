"""How many OEIS names that are only a formula does `verify` confirm, and reject when altered?

    python benchmarks/names.py DATA/oeis [--every N] [--show]

A name counts if it starts with `a(n) =`, mentions no other A-number, and has no prose: each word
of three or more letters is applied to arguments, or is one of the few that join clauses. That
test does not use the parser, so a name with an unsupported function counts as not read.
"""

import argparse
import random
import re
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.sequences.formulas.parser import parse_claim
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.verification.verdicts import judge_claim

CONNECTING_WORDS = {
    "for",
    "with",
    "and",
    "mod",
    "otherwise",
    "else",
    "even",
    "odd",
    "prime",
    "XOR",
    "AND",
}


def is_formula(name):
    """Return whether the OEIS `name` is a formula without prose, by a test that uses no parser."""
    if not re.match(r"a\(n\) *=", name) or re.search(
        r"A\d{6}|\.\.\.|-th|\b(is|of|in|to|by|as|at)\b", name
    ):
        return False
    return (
        set(re.findall(r"(?<![A-Za-z_])[A-Za-z]{3,}(?![A-Za-z0-9_]*[({\[])\b", name))
        <= CONNECTING_WORDS
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth name")
    parser.add_argument("--show", action="store_true", help="print each name that is not confirmed")
    args = parser.parse_args()
    names = dict(line.split(" ", 1) for _, line in read_lines(args.data / "names.gz"))
    selected_ids = set(
        [a_number for a_number, name in names.items() if is_formula(name)][:: args.every]
    )
    rows = (line.split("\t") for _, line in read_lines(args.data / "formulas.tsv.xz"))
    offsets = {row[0]: int(row[1]) for row in rows}
    entries = [e for e in read_entries(args.data / "stripped.gz") if e.id in selected_ids]
    counts = Counter()
    rng = random.Random(0)
    start_time = time.process_time()
    for entry in entries:
        name = names[entry.id]
        entry = replace(entry, offset=offsets[entry.id])
        try:
            claim = parse_claim(name)
        except InputError as error:
            outcome = "not read"
            detail = str(error).partition("`: ")[2]
        else:
            result = judge_claim(name, claim, entry, {}, 5)
            outcome = result.verdict if result.fits_offset is None else "fits another offset"
            detail = result.message
        counts[outcome] += 1
        if outcome == "holds":
            terms = list(entry.terms)
            index = rng.randrange(len(entry.terms) // 2, len(entry.terms))
            terms[index] += rng.choice((-1, 1))
            altered_verdict = judge_claim(
                name, claim, replace(entry, terms=tuple(terms)), {}, 5
            ).verdict
            counts[f"altered: {altered_verdict}"] += 1
            outcome = outcome if altered_verdict == "fails" else f"altered: {altered_verdict}"
        if args.show and outcome != "holds":
            print(f"{outcome:8} {entry.id} {name}  ==> {detail}")
    print(f"{len(entries):,} names, {time.process_time() - start_time:.0f} CPU seconds")
    for outcome, count in sorted(counts.items()):
        total = counts["holds"] if outcome.startswith("altered") else len(entries)
        print(f"{outcome:22}{count:7,}{count / total:8.2%}")


if __name__ == "__main__":
    main()
