"""Train the shipped premise ranker on the recorded proofs of the training split.

python corpora/ranker.py MML mizar40.p.xz mizar40-proof-premises.tsv.xz
"""

import argparse
from pathlib import Path

from conjecture.statements.loading import load_library
from conjecture.statements.provers.proof_data import Chronology, read_proofs
from conjecture.statements.provers.ranker import RANKER_PATH, save_ranker
from conjecture.statements.provers.ranker_training import RankerConfig, train_ranker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mml", "export", "proofs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--theorems", type=int, default=RankerConfig.theorem_count)
    parser.add_argument("--out", type=Path, default=RANKER_PATH)
    arguments = parser.parse_args()
    library = load_library(arguments.mml)
    ranker = train_ranker(
        library,
        Chronology(library, arguments.export),
        read_proofs(library, arguments.proofs, "training"),
        RankerConfig(theorem_count=arguments.theorems),
    )
    save_ranker(ranker, arguments.out)


if __name__ == "__main__":
    main()
