"""Measure the premise ranker's recall on the recorded proofs of the test split.

python benchmarks/statements_ranker.py MML mizar40.p.xz mizar40-proof-premises.tsv.xz
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from conjecture.statements.loading import load_library
from conjecture.statements.provers.premise_selection import (
    FEATURE_NAMES,
    USAGE_FEATURE_COUNT,
    PremiseSelector,
)
from conjecture.statements.provers.proof_data import Chronology, Proofs, read_proofs
from conjecture.statements.provers.ranker import RANKER_PATH, load_ranker, score_premises
from conjecture.statements.types.inference import Typer

SAMPLE_SIZE = 300


def report_recall(selector: PremiseSelector, chronology: Chronology, proofs: Proofs) -> None:
    """Print how often all the theorems and definitions of a proof are among the top facts."""
    library = selector.library
    typer = Typer(library)
    worst_ranks = defaultdict(list)
    for theorem in sorted(proofs)[:: max(1, len(proofs) // SAMPLE_SIZE)]:
        allowed_mask = chronology.compute_earlier_mask(theorem)
        premises = [n for n in proofs[theorem] if allowed_mask[n] and chronology.is_citable[n]]
        if not premises:
            continue
        features = selector.extractor.compute_features(
            typer, library.facts[theorem].formula, allowed_mask, selector.usage_statistics
        )
        without_usage = features.copy()
        without_usage[:, -USAGE_FEATURE_COUNT:] = 0
        scores_by_method = {
            "ranker": score_premises(selector.ranker.weights, features),
            "ranker without usage": score_premises(selector.ranker.weights, without_usage),
            "similarity alone": features[:, FEATURE_NAMES.index("similarity")],
        }
        for method, scores in scores_by_method.items():
            worst_ranks[method].append((scores[allowed_mask] > scores[premises].min()).sum())
    for method, ranks in worst_ranks.items():
        recalls = (f"{np.mean(np.array(ranks) < top):.0%} in the top {top}" for top in (32, 128))
        print(f"{method}: {', '.join(recalls)} ({len(ranks)} proofs)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mml", "export", "proofs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ranker", type=Path, default=RANKER_PATH)
    arguments = parser.parse_args()
    library = load_library(arguments.mml)
    report_recall(
        PremiseSelector(library, load_ranker(arguments.ranker)),
        Chronology(library, arguments.export),
        read_proofs(library, arguments.proofs, "test"),
    )


if __name__ == "__main__":
    main()
