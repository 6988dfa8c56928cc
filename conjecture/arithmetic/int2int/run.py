"""Training in epochs, and evaluation, as Int2Int runs them.

The `.pth` files have Int2Int's names but hold safetensors, never pickles.
"""

import random
import signal
import time
import warnings
import zlib
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from conjecture.arithmetic.config import TEST_SIZE
from conjecture.arithmetic.data.codecs import ExampleBatch, parse_data_types
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.sampling import TEST, VALID
from conjecture.arithmetic.data.token_cache import ProgressCallback
from conjecture.arithmetic.int2int.evaluation import evaluate_split
from conjecture.arithmetic.int2int.flags import (
    FILE_OPERATION,
    build_task_config,
    build_train_config,
    parse_eval_files,
    parse_stopping_criterion,
    parse_validation_metrics,
)
from conjecture.arithmetic.int2int.log import LOG_FILENAME, RunLog, read_log
from conjecture.arithmetic.int2int.run_directory import CHECKPOINT_FILENAME, open_run_log
from conjecture.arithmetic.training import sources
from conjecture.arithmetic.training.predictor import IntegerPredictor, check_lengths
from conjecture.arithmetic.training.task import FileTask, GeneratedTask, IntegerTask
from conjecture.arithmetic.training.train import open_integer_trainer
from conjecture.errors import InputError
from conjecture.files import write_atomically
from conjecture.model import distributed
from conjecture.model.checkpoint import WEIGHTS_FILE, save_weights
from conjecture.model.progress import Progress
from conjecture.model.trainer import Trainer

_ACCURACY_KEY = "valid_arithmetic_acc"
Scores = dict[str, float]


@contextmanager
def _record_warnings() -> Iterator[list[warnings.WarningMessage]]:
    """Collect warnings for the log, which is opened only after the inputs are validated."""
    with warnings.catch_warnings(record=True) as recorded_warnings:
        warnings.simplefilter("always", UserWarning)
        yield recorded_warnings


def _open_log(flags: Namespace, recorded_warnings: Sequence[warnings.WarningMessage]) -> RunLog:
    log = open_run_log(flags)
    for warning in recorded_warnings:
        log(str(warning.message), "WARNING")
    return log


def _get_eval_size(flags: Namespace) -> int | None:
    return None if flags.eval_size == -1 else flags.eval_size


def _load_task(flags: Namespace, seed: int, report: ProgressCallback) -> IntegerTask:
    config = build_task_config(flags)
    eval_paths = parse_eval_files(flags)
    generator = (
        None
        if flags.operation == FILE_OPERATION
        else ExampleGenerator(flags.operation, config, seed)
    )
    task: IntegerTask
    if generator and not flags.train_data:
        task = GeneratedTask(generator)
    else:
        codec = (
            generator.build_codec("int2int")
            if generator
            else parse_data_types(flags.data_types, flags.base)
        )
        max_count = flags.reload_size if flags.reload_size > 0 and not flags.batch_load else None
        store = sources.load_token_store(Path(flags.train_data), codec, report, max_count)
        is_hash_split = not (eval_paths or generator)
        task = FileTask(
            flags.operation, config, store, is_hash_split, None, generator, flags.batch_load
        )
    for split, path in eval_paths.items():
        task.held_out_batches[split] = sources.reserve_test_examples(
            task, Path(path), report, _get_eval_size(flags)
        )
    if eval_paths:
        task.held_out_batches.setdefault(TEST, task.held_out_batches[VALID])
    return task


def _choose_seed(flags: Namespace, checkpoint_path: Path) -> int:
    """Return `--env_base_seed` or, if it is negative, a random seed that resuming keeps."""
    if flags.env_base_seed >= 0:
        return flags.env_base_seed
    if checkpoint_path.exists():
        return IntegerPredictor.load(checkpoint_path).settings["seed"]
    if distributed.get_world_size() > 1:
        return zlib.crc32(flags.dump_path.encode())
    return random.SystemRandom().randrange(2**31)


@contextmanager
def _copy_initial_checkpoint(flags: Namespace, checkpoint_path: Path) -> Iterator[None]:
    """Copy `--reload_checkpoint` to `checkpoint_path`; remove the copy if the run rejects it."""
    is_copied = bool(flags.reload_checkpoint) and not checkpoint_path.exists()
    if is_copied:
        source_path = Path(flags.reload_checkpoint)
        if source_path.is_dir():
            source_path /= CHECKPOINT_FILENAME
        IntegerPredictor.load(source_path)  # rejects pickles and damaged files
        with write_atomically(checkpoint_path) as temporary_path:
            temporary_path.write_bytes(source_path.read_bytes())
    try:
        yield
    except InputError:
        if is_copied and not (checkpoint_path.parent / WEIGHTS_FILE).exists():
            checkpoint_path.unlink(missing_ok=True)
        raise


def run_training(flags: Namespace, report: ProgressCallback) -> list[Scores]:
    """Train for `--max_epoch` more epochs, and return the scores of each."""
    run_directory = Path(flags.dump_path)
    if flags.local_gpu >= 0 and not flags.cpu and torch.cuda.is_available():
        device_count = torch.cuda.device_count()
        if flags.local_gpu >= device_count:
            raise InputError(
                f"--local_gpu is {flags.local_gpu}, but there are {device_count} devices."
            )
        torch.cuda.set_device(flags.local_gpu)
    with _copy_initial_checkpoint(flags, run_directory / CHECKPOINT_FILENAME):
        config = build_train_config(flags, _choose_seed(flags, run_directory / CHECKPOINT_FILENAME))
        with _record_warnings() as recorded_warnings:
            task = _load_task(flags, config.seed, report)
            batches = {split: task.held_out_batches[split] for split in parse_eval_files(flags)}
            batches = batches or {
                VALID: task.sample_held_out(VALID, _get_eval_size(flags) or TEST_SIZE)
            }
        with open_integer_trainer(
            task, config, run_directory, CHECKPOINT_FILENAME, allow_new_test=True
        ) as trainer:
            for batch in batches.values():
                check_lengths(trainer.model, batch.sources, batch.targets)
            log = _open_log(flags, recorded_warnings)
            parameter_count = sum(parameter.numel() for parameter in trainer.model.parameters())
            log(
                f"Training {parameter_count} parameters on {trainer.device}, with seed "
                f"{config.seed}."
            )
            try:
                return list(_run_epochs(trainer, task, batches, flags, log))
            except KeyboardInterrupt:
                signal_number = trainer.stop_signal or int(signal.SIGINT)
                log(f"Signal handler called with signal {signal_number}", "WARNING")
                raise


def _run_epochs(
    trainer: Trainer,
    task: IntegerTask,
    batches: Mapping[str, ExampleBatch],
    flags: Namespace,
    log: RunLog,
) -> Iterator[Scores]:
    """Train, evaluate on `batches` and save, yielding the scores of each epoch."""
    history = trainer.progress.history
    criterion = parse_stopping_criterion(flags)
    saved_metrics = parse_validation_metrics(flags)
    tracked_keys = {key.lstrip("_") for key in (*saved_metrics, *(criterion or ())[:1])}
    for epoch in range(len(history), len(history) + flags.max_epoch):
        log(f"============ Starting epoch {epoch} ... ============")
        end_example_count = (history[-1]["examples"] if history else 0) + flags.epoch_size
        progress = trainer.run_steps(
            _ThroughputLogger(trainer, flags.report_loss_every, log), end_example_count
        )
        log(f"============ End of epoch {epoch} ============")
        scores: Scores = {"epoch": epoch}
        for split, batch in batches.items() if distributed.is_main_process() else ():
            scores |= evaluate_split(
                trainer.model, task.codec, task.name, split, batch, epoch, flags, log
            )
        log.write_scores(scores)
        history.append(
            {"examples": progress.examples, "seconds": progress.seconds, "loss": progress.loss}
            | {"accuracy": scores.get(_ACCURACY_KEY, 0) / 100}
            | {key: scores[key] for key in tracked_keys & scores.keys()}
        )
        names = [
            f"best-{key.lstrip('_')}"
            for key in saved_metrics
            if _count_epochs_since_best(history, key) == 0
        ]
        if flags.save_periodic and epoch % flags.save_periodic == 0:
            names.append(f"periodic-{epoch}")
        for name in names if distributed.is_main_process() else ():
            log(f"Saving {name} to {trainer.output_directory / name}.pth ...")
            save_weights(trainer.output_directory / f"{name}.pth", trainer.model, trainer.metadata)
        trainer.save_checkpoint()
        yield scores
        should_stop = bool(
            criterion and (_count_epochs_since_best(history, criterion[0]) or 0) > criterion[1]
        )
        if distributed.all_reduce_max(should_stop)[0]:
            log(
                "Stopping criterion has been below its best value for more than "
                f"{criterion and criterion[1]} epochs. Ending the experiment..."
            )
            return


def _count_epochs_since_best(history: Sequence[Mapping[str, Any]], key: str) -> int | None:
    """Return the epochs since the metric `key` was best. A leading `_` means lower is better."""
    name = key.lstrip("_")
    sign = -1 if key.startswith("_") else 1
    scored = [
        (sign * entry[name], len(history) - 1 - n)
        for n, entry in enumerate(history)
        if name in entry
    ]
    return max(scored)[1] if scored else None


class _ThroughputLogger:
    """A step callback that logs the throughput and mean loss per token every `interval` steps."""

    def __init__(self, trainer: Trainer, interval: int, log: RunLog) -> None:
        self.trainer = trainer
        self.interval = interval
        self.log = log
        self._reset()

    def _reset(self) -> None:
        self.start_time = time.monotonic()
        self.start_example_count = self.trainer.progress.examples
        self.trainer.loss_accumulator.reset()

    def __call__(self, progress: Progress) -> None:
        if progress.step % self.interval:
            return
        seconds = time.monotonic() - self.start_time
        totals = self.trainer.loss_accumulator
        example_count = progress.examples - self.start_example_count
        rank_token_count = totals.target_token_count + totals.source_token_count
        token_count = rank_token_count * distributed.get_world_size()
        mean_loss = float(totals.loss) / totals.target_token_count
        self.log(
            f"{progress.step:7d} - {example_count / seconds:7.2f} equations/s - "
            f"{token_count / seconds:8.2f} words/s - ARITHMETIC: {mean_loss:7.4f} - LR: "
            f"{self.trainer.optimizer.learning_rate:.4e}"
        )
        self._reset()


def _find_model_to_evaluate(flags: Namespace) -> Path:
    if flags.eval_from_exp:
        run_directory = Path(flags.eval_from_exp)
        settings = read_log(run_directory / LOG_FILENAME).settings
        keys = settings.get("validation_metrics", "").split(",")
        best_path = run_directory / f"best-{Path(keys[0].lstrip('_')).name}.pth"
        return best_path if best_path.is_file() else run_directory / CHECKPOINT_FILENAME
    own_checkpoint = Path(flags.dump_path) / CHECKPOINT_FILENAME
    if flags.reload_model:
        return Path(flags.reload_model)
    if own_checkpoint.exists():
        return own_checkpoint
    if flags.reload_checkpoint:
        return Path(flags.reload_checkpoint)
    raise InputError(
        f"{own_checkpoint}: there is no checkpoint to evaluate. Give the --dump_path, --exp_name "
        "and --exp_id of a run, or --reload_model."
    )


def run_evaluation(flags: Namespace, report: ProgressCallback) -> list[Scores]:
    """Evaluate a saved model. Its own task and architecture override the flags."""
    predictor = IntegerPredictor.load(_find_model_to_evaluate(flags))
    eval_size = _get_eval_size(flags)
    batches = dict[str, ExampleBatch]()
    epoch = len(predictor.progress.get("history", ()))
    with _record_warnings() as recorded_warnings:
        for split, path in parse_eval_files(flags).items():
            batches[split], overlap_count = predictor.read_unseen_examples(
                Path(path), eval_size, report
            )
            if overlap_count:
                sources.warn_of_overlap(path, overlap_count, len(batches[split]) + overlap_count)
    batches = batches or {VALID: predictor.load_test_examples(eval_size)}
    log = _open_log(flags, recorded_warnings)
    scores = dict[str, float](epoch=epoch)
    for split, batch in batches.items():
        scores |= evaluate_split(
            predictor.model, predictor.codec, predictor.task_name, split, batch, epoch, flags, log
        )
    log.write_scores(scores)
    return [scores]
