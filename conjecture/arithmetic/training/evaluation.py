"""The `evaluate` command for a model of an integer task."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.arithmetic.config import MAX_TEST_SIZE, is_function_reference
from conjecture.arithmetic.data.codecs import (
    ValueEncoding,
)
from conjecture.arithmetic.data.token_cache import ProgressCallback
from conjecture.arithmetic.problem import TaskSource
from conjecture.arithmetic.training import analysis
from conjecture.arithmetic.training.analysis import ScoredBatch
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.errors import InputError
from conjecture.model.config import MAX_BEAM, check_range
from conjecture.model.task import TokenIds

_CORPUS_METADATA_KEYS = ("experiment", "held_out")  # reported with the scores


@dataclass(frozen=True)
class Evaluation:
    """Scalar `scores` and tabular `analyses`, each under its key in the JSON output."""

    scores: Mapping[str, Any]
    analyses: Mapping[str, Any]

    @property
    def accuracy(self) -> float:
        return self.scores["accuracy"]

    @property
    def majority_baseline(self) -> float:
        return self.scores["majority_baseline"]

    def to_json(self) -> dict[str, Any]:
        return {**self.scores, **self.analyses}


def is_correct_in_beam(scored: ScoredBatch, beams: list[TokenIds]) -> np.ndarray:
    """Return a mask of the examples of `scored` whose target is in any rank of `beams`."""
    return np.any([replace(scored, predicted_ids=ids).is_correct for ids in beams], axis=0)


def evaluate_integer_model(
    predictor: IntegerPredictor,
    data: TaskSource | None = None,
    beam: int = 1,
    limit: int | None = None,
    seed: int | None = None,
    sampling: str | None = None,
    outcomes: str | None = None,
    report: ProgressCallback = lambda _: None,
    ranges: Mapping[str, int | None] | None = None,
) -> Evaluation:
    """Score `predictor` on at most `limit` examples that it has not trained on.

    `data` is a file, a corpus or the function or problem that the model learned. Without it, the
    saved test is used. `seed`, `sampling`, `outcomes` and `ranges` (fields of TaskConfig, such as
    `maxint`) generate a new test instead.
    """
    check_range("beam", beam, 1, MAX_BEAM)
    check_range("limit", limit, 1, MAX_TEST_SIZE)
    check_range("seed", seed, 0)
    is_object = not isinstance(data, str | Path | None)
    is_reference = is_function_reference(data) and not Path(str(data)).exists()
    function = str(data) if is_object or is_reference else None
    if data and function and (is_object or isinstance(predictor.codec.source, ValueEncoding)):
        predictor = predictor.with_problem(data)
    if predictor.settings.get("judged") and not predictor.problem_generator:
        warnings.warn(
            f"a model does not store the judge of `{predictor.task_name}`, so other valid answers "
            "count as errors. Name the problem after the model to use its judge.",
            stacklevel=1,
        )
    given_ranges = {name: value for name, value in (ranges or {}).items() if value is not None}
    distributions = {"sampling": sampling, "outcomes": outcomes}
    options = {name: value for name, value in distributions.items() if value} | given_ranges
    has_sampling_options = seed is not None or bool(options)
    extra_scores: dict[str, Any] = {name: str(value) for name, value in given_ranges.items()}
    if data and not function:
        if has_sampling_options:
            raise InputError(
                "--seed, --sampling, --outcomes and ranges apply to generated examples, not to a "
                "file."
            )
        batch, extra_scores["overlap"] = predictor.sample_unseen_examples(
            Path(str(data)), limit, report
        )
    elif (
        function
        or has_sampling_options
        or (limit and (predictor.generator or predictor.problem_generator))
    ):
        batch = predictor.generate_test_examples(function, limit, seed or 0, options)
    else:
        batch = predictor.load_test_examples(limit)
    report(f"predicting {len(batch):,} examples")
    beams = predictor.predict_beams(batch, beam)
    scored = ScoredBatch(predictor.codec, batch, beams[0], predictor.judge)
    if beam > 1:
        extra_scores |= {
            "beam": beam,
            "any_in_beam": float(is_correct_in_beam(scored, beams).mean()),
        }
    extra_scores |= {
        name: predictor.settings[name]
        for name in _CORPUS_METADATA_KEYS
        if name in predictor.settings
    }
    analyses = analysis.run_analyses(
        scored, predictor.generator.operation.analyses if predictor.generator else ()
    )
    return Evaluation(
        {"task": predictor.task_name, **analysis.summarize_scores(scored), **extra_scores}, analyses
    )
