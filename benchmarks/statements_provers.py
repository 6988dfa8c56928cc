"""Measure the provers, on samples that are the same on every run. Limits are CPU seconds.

python benchmarks/statements_provers.py bushy DIRECTORY [--sample 100] [--timeout 2]
python benchmarks/statements_provers.py reprove MML --export mizar40.p.xz [--timeout 5]
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random

from statements_data import sample_theorems

from conjecture.statements.checker import Checker
from conjecture.statements.claims import read_claims
from conjecture.statements.config import Effort
from conjecture.statements.loading import load_library
from conjecture.statements.provers.premise_selection import PremiseSelector
from conjecture.statements.provers.proof_data import Chronology
from conjecture.statements.provers.runner import make_cvc5, run_prover_on_text
from conjecture.statements.syntax.export import format_smt_problem
from conjecture.terms import Term

ACCEPTED_VERDICTS = ("proved", "known", "trivial")


def score_problem(checker: Checker, name: str, formula: Term, baseline: bool) -> list[str]:
    """Return the counters to increment. `baseline` also runs cvc5 once on the same premises."""
    judgement = checker.check(formula)
    effort = checker.effort
    print(name, judgement.verdict, judgement.evidence[:100], flush=True)
    labels = ["problems", str(judgement.verdict)] + ["ours"] * (
        judgement.verdict in ACCEPTED_VERDICTS
    )
    if baseline:
        prover = make_cvc5("full-saturate-quant=true")
        text = format_smt_problem(checker.build_problem(formula))
        result = run_prover_on_text(prover, text, effort.timeout, effort.memory)
        labels += ["cvc5 alone"] * (result.status == "proved")
    return labels


def measure_bushy(arguments: argparse.Namespace, effort: Effort) -> Counter[str]:
    paths = sorted(arguments.path.iterdir())
    counts = Counter[str]()
    for path in Random(0).sample(paths, arguments.sample):
        handle, (claim,) = read_claims(path)
        assert isinstance(claim.formula, Term)
        checker = Checker(handle.get_library(), effort)
        counts.update(score_problem(checker, path.name, claim.formula, arguments.baseline))
    return counts


def measure_reproving(arguments: argparse.Namespace, effort: Effort) -> Counter[str]:
    library = load_library(arguments.path)
    counts = Counter[str]()
    chronology = Chronology(library, arguments.export)
    selector = PremiseSelector(library)
    for index in sample_theorems(library, arguments.sample, arguments.split):
        checker = Checker(library, effort, chronology.compute_earlier_mask(index))
        fact = library.facts[index]
        checker.selector = selector
        counts.update(score_problem(checker, fact.name, fact.formula, arguments.baseline))
    return counts


def main() -> None:
    measures = {"bushy": measure_bushy, "reprove": measure_reproving}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("path", type=Path)
    parser.add_argument("--export", type=Path)
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--split", choices=("test", "tuning"), default="test")
    parser.add_argument("--timeout", type=float, default=Effort.timeout)
    parser.add_argument("--baseline", action="store_true", help="also run cvc5 alone")
    arguments = parser.parse_args()
    counts = measures[arguments.measure](arguments, Effort(timeout=arguments.timeout))
    print({label: f"{n} ({n / counts['problems']:.0%})" for label, n in counts.items()})


if __name__ == "__main__":
    main()
