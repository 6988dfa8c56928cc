"""The inputs of `report`: model directories, Int2Int logs, probes, their parents, and libraries."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conjecture.arithmetic.config import TASK_NAME
from conjecture.arithmetic.int2int import log
from conjecture.arithmetic.probes import results
from conjecture.errors import InputError
from conjecture.model import checkpoint
from conjecture.statements.conjecturing.config import is_library_source

Curve = dict[float, float]  # by the count of training examples
LoopGrid = Mapping[tuple[int, int], float]  # accuracy by the Collatz loop lengths (k, k')

MAX_RUNS = 200
_MARKER_FILES = (
    checkpoint.WEIGHTS_FILE,
    log.LOG_FILENAME,
    results.PROBE_FILENAME,
)  # any of them identifies a run directory
_LIBRARY_SUFFIXES = (".miz", ".p", ".ax", ".tptp")
# Stored settings that differ between runs but are not hyperparameters.
_IGNORED_SETTINGS = {"codec", "exchange", "longest", "solved", "excluded", "command"}
_IGNORED_SETTINGS |= {"arity", "judged", "fingerprint"}
_IGNORED_SETTINGS |= {"dump_path", "exp_id", "exp_name", "hostname", "job_id", "master_port"}
_VALIDATION_LOSS_KEY = "valid_arithmetic_xe_loss"
_CLASS_SCORE = re.compile(r"valid_arithmetic_(?P<metric>acc|beam_acc)_(?!d[123])(?P<label>.+)")


@dataclass(frozen=True)
class TrainingRun:
    name: str
    settings: Mapping[str, str]
    accuracy: Curve  # of the top answer, from 0 to 1
    loss: Curve
    validation_loss: Curve = field(default_factory=dict)  # per token; in a log, per example
    class_curves: Mapping[str, Curve] = field(default_factory=dict)  # accuracy by class
    loop_grids: Mapping[float, LoopGrid] = field(default_factory=dict)  # by example count
    credits_beam: bool = False  # whether `class_curves` count any answer in the beam as correct
    model_directory: Path | None = None  # set only for an integer task


def _read_log_run(name: str, path: Path) -> TrainingRun:
    training_log = log.read_log(path)
    uses_beam = training_log.settings.get("beam_eval") == "True"
    # With beam search, Int2Int's `acc` is absent or credits the whole beam; `perfect` does not.
    accuracy_key = "valid_arithmetic_perfect" if uses_beam else "valid_arithmetic_acc"
    accuracy: Curve = {}
    curves_by_metric: dict[str, dict[str, Curve]] = {}
    for scores in training_log.epochs.values():
        if (percentage := scores.get(accuracy_key)) is not None:
            accuracy[scores["examples"]] = percentage / 100
        for match in filter(None, map(_CLASS_SCORE.fullmatch, scores)):
            curve = curves_by_metric.setdefault(match["metric"], {}).setdefault(match["label"], {})
            curve[scores["examples"]] = scores[match[0]] / 100
    return TrainingRun(
        name,
        training_log.settings,
        accuracy,
        loss=Curve(training_log.losses.items()),
        validation_loss={
            scores["examples"]: scores[_VALIDATION_LOSS_KEY]
            for scores in training_log.epochs.values()
            if _VALIDATION_LOSS_KEY in scores
        },
        class_curves=curves_by_metric.get("acc") or curves_by_metric.get("beam_acc", {}),
        credits_beam=uses_beam and len(curves_by_metric) == 1,
    )


def _parse_loop_grid(cells: Mapping[str, Sequence[int]]) -> LoopGrid:
    """`cells` maps "k,k'" to the counts of correct and of all answers."""
    grid = {}
    for key, (correct_count, total_count) in cells.items():
        k, k_prime = map(int, key.split(","))
        grid[k, k_prime] = correct_count / total_count
    return grid


def _read_model_run(name: str, directory: Path) -> TrainingRun:
    model, training = checkpoint.load_model_with_metadata(directory)
    try:
        history = {float(entry["examples"]): entry for entry in training["progress"]["history"]}
        settings: dict[str, Any] = {
            "task": model.signature.task,
            **training["settings"],
            "width": model.architecture.width,
            "layers": model.architecture.encoder_layers,
            "heads": model.architecture.head_count,
            "decoder_layers": model.architecture.decoder_layers,
        }
        return TrainingRun(
            name,
            {key: "" if value is None else str(value) for key, value in settings.items()},
            accuracy={count: float(entry["accuracy"]) for count, entry in history.items()},
            loss={count: float(entry["loss"]) for count, entry in history.items()},
            validation_loss={
                count: float(entry["validation_loss"])
                for count, entry in history.items()
                if "validation_loss" in entry
            },
            loop_grids={
                count: _parse_loop_grid(entry["loops"])
                for count, entry in history.items()
                if "loops" in entry
            },
            model_directory=directory if model.signature.task == TASK_NAME else None,
        )
    except KeyError, TypeError, ValueError, AttributeError, ArithmeticError:
        raise InputError(
            f"{directory}: the training history is damaged. Copy the model again."
        ) from None


def read_run(name: str, path: Path) -> TrainingRun | results.Probe:
    """Read `path`: a probe file, an Int2Int log, or a directory with a log or a model."""
    if path.is_file():
        return (
            results.Probe.load(path)
            if path.name == results.PROBE_FILENAME
            else _read_log_run(name, path)
        )
    if (path / log.LOG_FILENAME).is_file():
        run = _read_log_run(name, path / log.LOG_FILENAME)
        return (
            replace(run, model_directory=path)
            if (path / checkpoint.WEIGHTS_FILE).is_file()
            else run
        )
    return _read_model_run(name, path)


def _find_run_paths(path: Path, max_depth: int = 2) -> Iterator[Path]:
    """A sweep stores its runs one directory level down, and Int2Int two."""
    if path.is_file():
        yield (
            path.parent
            if path.name in (checkpoint.WEIGHTS_FILE, checkpoint.MODEL_CARD_FILE)
            else path
        )
    elif markers := [name for name in _MARKER_FILES if (path / name).is_file()]:
        if markers != [results.PROBE_FILENAME]:
            yield path
        if results.PROBE_FILENAME in markers:
            yield path / results.PROBE_FILENAME
    elif max_depth and path.is_dir():
        for directory in sorted(filter(Path.is_dir, path.iterdir()), key=_get_natural_sort_key):
            yield from _find_run_paths(directory, max_depth - 1)


def _get_natural_sort_key(path: Path) -> list[str]:
    """Sort `base=9` before `base=10`."""
    return [part.zfill(30) for part in re.split("([0-9]+)", path.name)]


def _assign_names(paths: Collection[Path]) -> dict[str, Path]:
    """Name each of `paths` by its last components, as few as make the names distinct."""
    parts = {path: path.parts[:-1] if path.name in _MARKER_FILES else path.parts for path in paths}
    if len(set(parts.values())) < len(paths):
        parts = {path: path.parts for path in paths}
    depth = 1
    while len({components[-depth:] for components in parts.values()}) < len(paths):
        depth += 1
    return {"/".join(components[-depth:]): path for path, components in parts.items()}


def locate_runs(sources: Sequence[str | Path]) -> tuple[dict[str, Path], list[str | Path]]:
    """Return the paths of the runs in `sources` by name, and the `sources` that are libraries."""
    run_paths: dict[Path, None] = {}
    libraries = []
    for source in sources:
        path = Path(source)
        is_library = is_library_source(source) or (
            path.is_file() and path.suffix in _LIBRARY_SUFFIXES
        )
        paths = [] if is_library and not path.is_dir() else list(_find_run_paths(path))
        if paths:
            run_paths |= dict.fromkeys(map(Path.resolve, paths))
        elif is_library:
            libraries.append(source)
        else:
            raise InputError(
                f"{source}: there is no run here. Give a directory that `train`, `sweep`, `probe` "
                f"or Int2Int wrote, a {log.LOG_FILENAME}, or a library."
            )
    if len(run_paths) > MAX_RUNS:
        raise InputError(f"a report takes at most {MAX_RUNS} runs, got {len(run_paths):,}.")
    return _assign_names(run_paths), libraries


def find_varying_settings(runs: Sequence[TrainingRun]) -> list[str]:
    """Return the names of the settings that have several values among the `runs` that set them."""
    names = sorted({name for run in runs for name in run.settings} - _IGNORED_SETTINGS)
    return [x for x in names if len({run.settings[x] for run in runs if x in run.settings}) > 1]


def get_final_point(curve: Curve) -> tuple[float, float]:
    return max(curve.items(), default=(0, math.nan))
