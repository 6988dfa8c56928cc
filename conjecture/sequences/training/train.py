"""Train a sequence model, given a task name or a corpus directory."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from conjecture.files import create_temporary_directory, write_atomically
from conjecture.model import checkpoint, trainer
from conjecture.model.config import TrainConfig
from conjecture.model.progress import Progress
from conjecture.model.serialization import deserialize_fields
from conjecture.model.task import Signature, Task
from conjecture.outputs import check_copyable
from conjecture.sequences.config import NUMERIC, REALS
from conjecture.sequences.tasks.corpus import PROGRAMS_FILE
from conjecture.sequences.tasks.numeric import NumericTask
from conjecture.sequences.tasks.reals import RealsTask
from conjecture.sequences.tasks.recurrences import RecurrencesTask
from conjecture.sequences.training.warm_start import extend_model


def train_sequence_model(
    source: str | Path,
    fresh_fraction: float,
    config: TrainConfig,
    output_directory: Path,
    report: Callable[[Progress], None],
) -> Progress:
    """Train on `source`, and save the model in `output_directory`.

    If `source` is a corpus, `fresh_fraction` of the examples are synthetic, and its mined programs
    are copied beside the weights for the `search` proposer. A resumed run keeps the signature of
    its checkpoint, which an earlier release may have written.
    """
    checkpoint_path = output_directory / checkpoint.CHECKPOINT_FILE
    resumed = _read_signature(checkpoint_path) if checkpoint_path.is_file() else None
    if source in (REALS, NUMERIC):
        task = RealsTask() if source == REALS else NumericTask.from_signature(resumed)
        return _train_task(task, config, output_directory, report)
    corpus_directory = Path(source) if Path(source).is_dir() else None
    if corpus_directory:
        check_copyable(corpus_directory / PROGRAMS_FILE, output_directory / PROGRAMS_FILE)
    base = resumed or (_read_signature(Path(config.start)) if config.start else None)
    progress = _train_task(
        RecurrencesTask(corpus_directory, fresh_fraction, base, extends_base=not resumed),
        config,
        output_directory,
        report,
    )
    if corpus_directory:
        with write_atomically(output_directory / PROGRAMS_FILE) as temporary_path:
            shutil.copyfile(corpus_directory / PROGRAMS_FILE, temporary_path)
    return progress


def read_finished_progress(model_directory: Path) -> Progress | None:
    """Return the progress of the run on a corpus in `model_directory`, if it has finished."""
    if not (model_directory / PROGRAMS_FILE).is_file():
        return None
    _, metadata = checkpoint.load_model_with_metadata(model_directory)
    return deserialize_fields(Progress, metadata["progress"])


def _read_signature(path: Path) -> Signature:
    return checkpoint.load_model(path).signature


def _is_extension(new: Signature, old: Signature) -> bool:
    """Return whether `new` is `old` with more tokens or features."""
    prefix = new.vocabulary[: len(old.vocabulary)]
    truncated = replace(
        new, vocabulary=prefix, feature_count=min(new.feature_count, old.feature_count)
    )
    return new != old == truncated


def _train_task(
    task: Task, config: TrainConfig, output_directory: Path, report: Callable[[Progress], None]
) -> Progress:
    """Train on `task`, extending the model `config.start` to its signature if necessary."""
    start = Path(config.start) if config.start else None
    if not (start and _is_extension(task.signature, _read_signature(start))):
        return trainer.train_model(task, config, output_directory, report)
    output_directory.mkdir(parents=True, exist_ok=True)
    with create_temporary_directory(output_directory) as temporary_directory:
        extended_path = Path(temporary_directory) / start.name  # a checkpoint records this name
        extended = extend_model(checkpoint.load_model(start), task.signature)
        checkpoint.save_weights(extended_path, extended, {})
        config = replace(config, start=str(extended_path))
        return trainer.train_model(task, config, output_directory, report)
