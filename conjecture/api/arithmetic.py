"""Experiments on integer tasks: predictions, sweeps, Int2Int's command line and probes."""

from __future__ import annotations

import itertools
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from conjecture.api.options import Option, OutputDirectory, Seed, check_options, to_optional_path
from conjecture.api.training import ProgressCallback, format_progress, ignore_progress, train
from conjecture.arithmetic.config import (
    DEFAULT_PASSES,
    DEFAULT_TOP_K,
    MAX_CONTEXT,
    MAX_TOP_K,
    reject_options,
)
from conjecture.arithmetic.problem import TaskSource
from conjecture.errors import InputError
from conjecture.model import distributed
from conjecture.model.progress import Progress
from conjecture.outputs import compute_job_stamp, lock_directory

if TYPE_CHECKING:
    from conjecture.arithmetic.probes.results import Probe
    from conjecture.arithmetic.training.inspection import Inspection
    from conjecture.arithmetic.training.prediction import Prediction

MAX_SWEEP_RUNS = 10_000


def predict(model: str | Path, file: str | Path | Iterable[Any]) -> Iterator[Prediction]:
    """Yield the prediction of `model` for each line of `file` (or `-`), an input in decimal.

    In place of a file, give the inputs as Python values: `predict(model, [(12, 18), (5, 7)])`.
    """
    from conjecture.arithmetic.training.prediction import predict_outputs
    from conjecture.arithmetic.training.predictor import IntegerPredictor

    return predict_outputs(IntegerPredictor.load(Path(model)), file)


def inspect(model: str | Path, input: Any) -> Inspection:
    """Return the attention weights and activations of `model` on `input`, a value or its text."""
    from conjecture.arithmetic.training.inspection import inspect_prediction
    from conjecture.arithmetic.training.predictor import IntegerPredictor

    return inspect_prediction(IntegerPredictor.load(Path(model)), input)


def sweep(
    source: TaskSource,
    *,
    out: OutputDirectory,
    report: ProgressCallback = ignore_progress,
    **options: Any,
) -> Iterator[dict[str, Any]]:
    """Train once for each combination of the `options` of `train` that are given as lists.

    Each run has a directory in `out`, such as `base=10,seed=1`. Repeat a call to resume it.
    """
    grid = {
        name: list(dict.fromkeys(values))
        for name, values in options.items()
        if isinstance(values, list | tuple)
    }
    if not grid or not all(grid.values()):
        raise InputError("nothing varies. Give an option several values, as in --base 10,11,12.")
    run_count = math.prod(map(len, grid.values()))
    if run_count > MAX_SWEEP_RUNS:
        raise InputError(f"the sweep has over {MAX_SWEEP_RUNS:,} runs. Give fewer values.")
    if "base" in grid:  # windows of digits would blur the differences between the bases
        options["embedding"] = options.get("embedding") or "tokens"
    for run_number, values in enumerate(itertools.product(*grid.values()), 1):
        run_options = dict(zip(grid, values, strict=True))
        run_name = ",".join(
            f"{name}={quote(str(value), safe='')}" for name, value in run_options.items()
        )
        run_directory = Path(out) / run_name
        label = f"run {run_number} of {run_count}, {run_name}"
        progress = train(
            source,
            out=run_directory,
            report=partial(_report_run_progress, report, label),
            preparing=report,
            **options | run_options,
        )
        metrics = {key: progress.history[-1][key] for key in ("examples", "seconds", "accuracy")}
        yield {"model": str(run_directory), **run_options, **metrics}


def _report_run_progress(report: ProgressCallback, label: str, progress: Progress) -> None:
    report(f"{label}: {format_progress(progress)}")


def int2int(
    flags: Sequence[str], report: ProgressCallback = ignore_progress
) -> list[dict[str, float]]:
    """Train or evaluate with Int2Int's `flags`. Return the `__log__` record of each epoch."""
    from conjecture.arithmetic.int2int import run_directory
    from conjecture.arithmetic.int2int.flags import parse_flags
    from conjecture.arithmetic.int2int.slurm import join_slurm_step

    arguments = list(map(str, flags))
    parsed_flags = parse_flags(arguments)
    with (
        nullcontext() if parsed_flags.debug_slurm else join_slurm_step(parsed_flags.master_port),
        distributed.lock_output_directory(
            run_directory.resolve_run_directory(parsed_flags, arguments)
        ),
    ):
        run_directory.check_run_directory(parsed_flags)
        if parsed_flags.export_data and not parsed_flags.eval_only:
            run_directory.export_examples(parsed_flags)
            return []

        from conjecture.arithmetic.int2int import run

        return (run.run_evaluation if parsed_flags.eval_only else run.run_training)(
            parsed_flags, report
        )


def probe(
    source: str | Path,
    *,
    text: Annotated[
        int | None,
        Option("Predict each byte from this many before it.", minimum=1, maximum=MAX_CONTEXT),
    ] = None,
    examples: Annotated[
        int | None, Option("Examples to fit [default: a file's, or 200000].", minimum=1)
    ] = None,
    top: Annotated[
        int, Option("Weight changes to try in all combinations.", minimum=1, maximum=MAX_TOP_K)
    ] = DEFAULT_TOP_K,
    passes: Annotated[
        int, Option("Maximum number of passes over the examples.", minimum=2, maximum=10**6)
    ] = DEFAULT_PASSES,
    seed: Seed = 0,
    test: Annotated[str | Path | None, Option("Examples to score on.")] = None,
    out: Annotated[str | Path | None, Option("A directory to save it in, for `report`.")] = None,
    report: ProgressCallback = ignore_progress,
    **task: Any,
) -> Probe:
    """Fit a readable rule to each bit of the answers, and score it on the test that `train` uses.

    `source`, `test` and `task` are as in `train`. With `text`, `source` is any file, and each byte
    is predicted from that many before it. `out` is a directory for `report` to read.
    """
    check_options(probe, locals())

    from conjecture.arithmetic.probes import features
    from conjecture.arithmetic.probes.pipeline import run_probe
    from conjecture.arithmetic.probes.results import check_probe_directory
    from conjecture.arithmetic.training.sources import build_task_config, load_integer_task

    input_paths = [
        Path(path).resolve() if path and Path(path).exists() else path for path in (source, test)
    ]
    job_stamp = compute_job_stamp("probe", input_paths, text, examples, top, passes, seed, task)
    with lock_directory(Path(out)) if out else nullcontext(), tempfile.TemporaryFile() as spool:
        if out:
            check_probe_directory(Path(out), job_stamp, Path(source).name)
        if text:
            reject_options([*task, *["test"] * bool(test)], "--text")
            dataset = features.build_text_dataset(Path(source), text, examples)
        else:
            config = build_task_config(source, task)
            integer_task = load_integer_task(source, config, seed, to_optional_path(test), report)
            dataset = features.build_task_dataset(integer_task, examples, seed, spool, report)
        result = run_probe(dataset, Path(source).name, top, passes, report)
        if out:
            result.save(Path(out), job_stamp)
    return result
