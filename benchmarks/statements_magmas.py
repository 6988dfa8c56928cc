"""Decide implications between magma laws, beside E and plain cvc5. Limits are CPU seconds.

python benchmarks/statements_magmas.py implications.tsv [--sample 100] [--timeout 2] [--peers]
"""

import argparse
import csv
import os
import re
from collections import Counter
from pathlib import Path
from random import Random

from conjecture.statements.checker import Checker
from conjecture.statements.claims import parse_claims
from conjecture.statements.config import Effort
from conjecture.statements.provers.runner import (
    ProverStatus,
    make_cvc5,
    make_eprover,
    run_prover,
)
from conjecture.terms import Term

PEERS = {"E": make_eprover("--auto"), "cvc5": make_cvc5("full-saturate-quant=true")}
VERDICT_TRUTH = {"proved": True, "known": True, "trivial": True, "refuted": False}
STATUS_TRUTH = {ProverStatus.PROVED: True, ProverStatus.COUNTERMODEL: False}


def format_law(law: str) -> str:
    """Return the TPTP of a law such as `x = (y * x) * y`."""
    sides = [f"({side})" if "*" in side else side for side in law.upper().split(" = ")]
    text = " = ".join(sides)
    while "*" in text:
        text = re.sub(r"\(([^()*]+) \* ([^()*]+)\)", r"m[\1, \2]", text)
    variables = ", ".join(sorted(set(re.findall("[A-Z]", text))))
    return f"! [{variables}] : {text.replace('[', '(').replace(']', ')')}"


def get_cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="implications; 0 takes them all")
    parser.add_argument("--timeout", type=float, default=2)
    parser.add_argument("--peers", action="store_true", help="also run E and cvc5 alone")
    arguments = parser.parse_args()
    with arguments.path.open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    rows = Random(0).sample(rows, len(rows))[: arguments.sample or None]
    effort = Effort(timeout=arguments.timeout)
    peers = {name: peer for name, peer in PEERS.items() if arguments.peers and peer.is_available()}
    counts = {name: Counter[str]() for name in ("ours", *peers)}
    seconds = dict.fromkeys(counts, 0.0)
    for row in rows:
        expected = row["implies"] == "true"
        premise, conclusion = format_law(row["premise"]), format_law(row["conclusion"])
        for name in counts:
            start = get_cpu_seconds()
            handle, (claim,) = parse_claims(
                f"fof(premise, axiom, {premise}). fof(conclusion, conjecture, {conclusion})."
            )
            assert isinstance(claim.formula, Term)
            checker = Checker(handle.get_library(), effort)
            if name in peers:
                problem = checker.build_problem(claim.formula)
                run = run_prover(peers[name], problem, effort.timeout, effort.memory)
                truth = STATUS_TRUTH.get(run.status)
            else:
                truth = VERDICT_TRUTH.get(checker.check(claim.formula).verdict)
            seconds[name] += get_cpu_seconds() - start
            outcome = "undecided" if truth is None else "right" if truth == expected else "WRONG"
            counts[name][f"{row['implies']} {outcome}"] += 1
            if name == "ours" and outcome != "right":
                print(outcome, *row.values(), sep="\t", flush=True)
    for name, counter in counts.items():
        fraction = (counter["true right"] + counter["false right"]) / len(rows)
        print(f"{name}: {fraction:.1%}, {seconds[name] / len(rows):.2f} s each, {dict(counter)}")


if __name__ == "__main__":
    main()
