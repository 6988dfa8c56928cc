"""Verify textbook statements with known truth values. Times are CPU seconds.

python benchmarks/statements_cases.py statements.jsonl [--mml PATH] [--timeout 5]

Each line has a `statement`, its `library` (`starter` or `mml`) and its `truth`. Without `--mml`,
the statements about the MML are skipped.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from statements_magmas import VERDICT_TRUTH, get_cpu_seconds

from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.core.source import Source
from conjecture.statements.loading import load_library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--mml", type=Path)
    parser.add_argument("--timeout", type=float, default=Effort.timeout)
    arguments = parser.parse_args()
    paths = {"starter": "starter"} | ({"mml": arguments.mml} if arguments.mml else {})
    effort = Effort(timeout=arguments.timeout)
    checkers = {name: Checker(load_library(path), effort) for name, path in paths.items()}
    counts = Counter[str]()
    for case in map(json.loads, arguments.path.read_text(encoding="utf-8").splitlines()):
        if not (checker := checkers.get(case["library"])):
            continue
        start = get_cpu_seconds()
        judgement = checker.check(checker.language.read_statement(Source(case["statement"])))
        truth = VERDICT_TRUTH.get(judgement.verdict)
        outcome = "undecided" if truth is None else "right" if truth == case["truth"] else "WRONG"
        counts[outcome] += 1
        seconds = get_cpu_seconds() - start
        print(f"{outcome} {seconds:.1f} s {case['statement']}: {judgement.evidence}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
