"""Fit the weights of the confidence score to the outcomes of `generate` on known sequences.

    python -m conjecture.sequences.training.calibration recurrences CASES SEQUENCES EXTRA
    python -m conjecture.sequences.training.calibration reals CASES

Each command overwrites the shipped weights, unless `--out` names another file. Trials are slow and
fitting is quick, so each trial's outcome, a case, is appended to the file CASES. A rerun resumes
that file, and `refit_weights` fits it again without running any trial.
"""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import typer
from scipy.optimize import minimize

from conjecture.parallel import ExecutionConfig
from conjecture.sequences.approximate import ranker as real_ranker
from conjecture.sequences.fitting import confidence
from conjecture.sequences.fitting.confidence import Features
from conjecture.sequences.training.calibration_trials import (
    CalibrationTrial,
    Case,
    build_mixed_trials,
    run_trials,
    sample_real_trials,
)

_RIDGE_PENALTY = 1.0


def fit_weights(cases: list[Case]) -> Features:
    """Return the weights that maximize the likelihood of `cases`, with a ridge penalty.

    If two approximations in a case are both correct, the first is the label.
    """
    names = sorted({name for case in cases for features, _ in case for name in features})
    samples = []
    for case in filter(None, cases):
        matrix = np.array([[row.get(name, 0) for name in names] for row, _ in case], float)
        labels = np.array([is_correct for _, is_correct in case])
        samples.append((matrix, matrix[labels][:1].sum(axis=0)))  # zeros if none is correct

    def compute_loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss = _RIDGE_PENALTY / 2 * weights @ weights
        gradient = _RIDGE_PENALTY * weights
        for matrix, correct_features in samples:
            scores = matrix @ weights
            loss += np.logaddexp.reduce([0, *scores]) - correct_features @ weights
            gradient += confidence.compute_softmax(scores) @ matrix - correct_features
        return loss, gradient

    weights = minimize(compute_loss_and_gradient, np.zeros(len(names)), jac=True).x
    return dict(zip(names, weights.round(4).tolist(), strict=True))


def read_cases(cases_file: Path) -> list[Case]:
    """Read one case from each line, ignoring a last line that an interrupted run left partial."""
    *lines, _ = cases_file.read_text(encoding="utf-8").split("\n")
    return [[(features, is_correct) for features, is_correct in json.loads(line)] for line in lines]


def refit_weights(cases_file: Path, path: Path) -> None:
    """Fit the cases in `cases_file`, and write the weights to `path`."""
    cases = read_cases(cases_file)
    confidence.save_calibration(fit_weights(cases), len(cases), path)


def calibrate_confidence(trials: Iterable[CalibrationTrial], path: Path, cases_file: Path) -> None:
    """Run the `trials` that `cases_file` lacks, then write the fitted weights to `path`.

    Cases depend on the model and on the order of `trials`: after changing either, use a new file.
    """
    with cases_file.open("a", encoding="utf-8", newline="\n", buffering=1) as file:
        file.truncate(cases_file.read_bytes().rfind(b"\n") + 1)
        for case in run_trials(list(trials)[len(read_cases(cases_file)) :], ExecutionConfig()):
            file.write(json.dumps(case, default=float) + "\n")
    refit_weights(cases_file, path)


app = typer.Typer(add_completion=False, help="Fit the weights of the confidence score.")


@app.command("recurrences")
def calibrate_exact_terms(
    cases: Path,
    sequences: Path,
    extra: Path,
    exclude: list[Path] | None = None,
    out: Path = confidence.CALIBRATION_PATH,
    limit: int | None = None,
) -> None:
    """Calibrate on LIMIT trials from SEQUENCES and the harder EXTRA, resuming CASES.

    EXCLUDE names the benchmark files that the model's training excluded.
    """
    trials = build_mixed_trials(sequences, extra, exclude or ())
    calibrate_confidence(itertools.islice(trials, limit), out, cases)


@app.command("reals")
def calibrate_decimals(
    cases: Path, count: int = 240, out: Path = real_ranker.CALIBRATION_PATH
) -> None:
    """Calibrate on random real recurrences, resuming CASES."""
    calibrate_confidence(sample_real_trials(count), out, cases)


if __name__ == "__main__":
    app()
