"""acc(10, 1e-10) on the generators of d'Ascoli et al., beside the figures that they published.

python benchmarks/recurrences.py [EXAMPLES [NUMERIC_EXAMPLES]]

A count of 0 skips its rows.
"""

import sys
from dataclasses import replace

from conjecture.sequences.config import NUMERIC, GenerateConfig, resolve_model_directory
from conjecture.sequences.training.evaluation import PAPER_TOLERANCE, evaluate_trials, sample_trials

PUBLISHED_ACCURACIES = {  # percent, for up to 5 and up to 10 operators
    ("integer", "symbolic"): (92.7, 78.4),
    ("integer", "numeric"): (83.6, 70.3),
    ("real", "symbolic"): (74.2, 43.3),
    ("real", "numeric"): (45.6, 29.0),
}


def main(symbolic_count=10_000, numeric_count=10_000):
    symbolic_config = GenerateConfig(lookup=False, find_equivalents=False)
    numeric_config = replace(symbolic_config, model=resolve_model_directory(NUMERIC))
    for (domain, method), accuracies in PUBLISHED_ACCURACIES.items():
        config = numeric_config if method == "numeric" else symbolic_config
        count = numeric_count if method == "numeric" else symbolic_count
        for max_operators, published in zip((5, 10), accuracies, strict=True) if count else ():
            trials = list(sample_trials(domain == "real", count, config.next, max_operators))
            score = evaluate_trials(trials, config, PAPER_TOLERANCE, lambda _: None)
            print(
                f"{domain} {method}, up to {max_operators} operators: {score.accuracy:.1%} of "
                f"{count:,} (published {published}%), {score.with_guesses:.1%} with guesses",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
