"""The experiments on the form factor's symbol.

    python benchmarks/amplitudes.py DATA WORK [NAME[:MINUTES]...]

DATA holds loop3.tsv.xz to loop5.tsv.xz and octuple_endings.txt. Runs are kept in WORK, so a
repeated command resumes. Scores are of the top answer, on each corpus's test. MINUTES replaces
an experiment's budget of examples, and counts CPU time. The names `relations-word` and
`relations-orbit` train nothing: they derive the test coefficients from the training split.
"""

import sys
import time
from pathlib import Path

import numpy as np
from race import use_cpu_clock

import conjecture
from conjecture.arithmetic.amplitudes.completion import complete_symbol
from conjecture.arithmetic.amplitudes.reader import read_symbols
from conjecture.arithmetic.amplitudes.symbol import Symbol
from conjecture.arithmetic.amplitudes.words import encode_word

LONG_BUDGET = {"examples": 12_000_000, "batch": 1024}
SHORT_BUDGET = {"examples": 1_000_000}
CLASSIFIER_OPTIONS = {
    "examples": 10_000_000,
    "batch": 1024,
    "encoder_only": True,
    "embedding": "tokens",
}
ZEROS = {"experiment": "zeros", "count": 300_000}
PARENTS = {"experiment": "parents"}
JOINED = {"sign": "joined", "test_share": 0.37}
SPLITS_BY_DERIVATION = {"relations-word": "word", "relations-orbit": "orbit"}
# The loop, the options of `build-pairs`, and those of `train`.
EXPERIMENTS = {
    "loop4-orbit": (4, {}, {"minutes": 5, "device": "cpu"}),
    "loop5-word": (5, {"split": "word", "test_share": 0.37}, LONG_BUDGET),
    "loop5-orbit": (5, {"test_share": 0.37}, LONG_BUDGET),
    "loop5-joined-word": (5, JOINED | {"split": "word"}, {"minutes": 2.5}),
    "loop5-joined-steps": (
        5,
        JOINED | {"encoding": "steps"},
        {"minutes": 1.25, "width": 128, "layers": 2, "rate": 0.01, "dropout": 0.2},
    ),
    "zeros-steps": (5, {"experiment": "zeros", "encoding": "steps"}, {"minutes": 0.75}),
    "zeros-word": (5, ZEROS | {"split": "word"}, CLASSIFIER_OPTIONS),
    "zeros-orbit": (5, ZEROS, CLASSIFIER_OPTIONS),
    "zeros-easy": (5, ZEROS | {"negatives": "easy"}, CLASSIFIER_OPTIONS | SHORT_BUDGET),
    "quad": (5, {"compression": "quad"}, SHORT_BUDGET),
    "octuple": (5, {"compression": "octuple"}, SHORT_BUDGET),
    "parents": (5, PARENTS, SHORT_BUDGET),
    "parents-distance-2": (5, PARENTS | {"distance": 2}, SHORT_BUDGET),
    **{
        f"parents-{view}": (5, PARENTS | {"distance": 2, "parents": view}, SHORT_BUDGET)
        for view in ("shuffled", "sorted", "signs", "magnitudes")
    },
}


def run_experiment(name, data_directory, work_directory):
    name, _, minutes = name.partition(":")
    loop, corpus_options, train_options = EXPERIMENTS[name]
    if minutes:
        train_options = train_options | {"examples": None, "batch": None, "minutes": float(minutes)}
    corpus = work_directory / name / "corpus"
    model = work_directory / name / "model"
    if corpus_options.get("experiment") == "parents":
        corpus_options = corpus_options | {"lower": str(data_directory / f"loop{loop - 1}.tsv.xz")}
    if corpus_options.get("compression") == "octuple":
        corpus_options = corpus_options | {"endings": str(data_directory / "octuple_endings.txt")}
    summary = conjecture.build_pairs(
        "amplitudes", data_directory / f"loop{loop}.tsv.xz", out=corpus, **corpus_options
    )
    with use_cpu_clock():
        progress = conjecture.train(corpus, out=model, threads=1, **train_options)
    scores = conjecture.evaluate(model).scores
    percentages = ", ".join(
        f"{key} {value:.2%}" for key, value in scores.items() if isinstance(value, float)
    )
    print(
        f"{name}: {summary['train']:,} for training, {progress.examples:,} seen in "
        f"{progress.seconds:.0f} s; of {scores['examples']:,}, {percentages}",
        flush=True,
    )


def derive_test_coefficients(name, data_directory, work_directory):
    """Print how many test coefficients follow from the training split by symmetry and relations."""
    path, corpus = data_directory / "loop5.tsv.xz", work_directory / name / "corpus"
    split = SPLITS_BY_DERIVATION[name]
    conjecture.build_pairs("amplitudes", path, out=corpus, split=split, test_share=0.37)
    symbol = read_symbols(path)[5]

    def read_words(filename):
        lines = (corpus / filename).read_text().replace(" ", "").splitlines()
        return np.sort([encode_word(line.partition("\t")[0]) for line in lines])

    train, test = read_words("train.txt"), read_words("test.txt")
    start = time.process_time()
    completed, _, counts = complete_symbol(Symbol(5, train, symbol[train]), None, name)
    print(
        f"{name}: {len(train):,} given; in {time.process_time() - start:.0f} s, of {len(test):,}, "
        f"accuracy {np.mean(completed[test] == symbol[test]):.3%}; {counts}",
        flush=True,
    )


if __name__ == "__main__":
    data_directory, work_directory, *names = sys.argv[1:]
    for name in names or [*EXPERIMENTS, *SPLITS_BY_DERIVATION]:
        run = derive_test_coefficients if name in SPLITS_BY_DERIVATION else run_experiment
        run(name, Path(data_directory), Path(work_directory))
