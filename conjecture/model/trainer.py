"""The training loop: it runs within a budget of time or examples, and resumes at the exact step."""

import json
import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils._triton import has_triton

from conjecture.errors import InputError
from conjecture.model import checkpoint, distributed
from conjecture.model.clock import StepClock
from conjecture.model.collation import BatchDataset, Microbatch
from conjecture.model.config import TrainConfig
from conjecture.model.data_loader import choose_worker_count, load_batches
from conjecture.model.devices import choose_device
from conjecture.model.optimizer import ScheduledOptimizer
from conjecture.model.precision import get_compute_dtype
from conjecture.model.progress import LossAccumulator, Progress
from conjecture.model.resuming import BUDGET_SETTINGS
from conjecture.model.serialization import serialize_fields
from conjecture.model.signals import defer_interrupts
from conjecture.model.task import ArrayTask, Task
from conjecture.model.tensorboard import TensorBoardLog
from conjecture.model.threads import use_thread_count
from conjecture.model.transformer import Transformer
from conjecture.model.validation import compute_validation_metrics

_COMPILATION_STEPS = 3  # on a GPU: one to compile, then two to warm up and record the CUDA graphs
_GPU_LOSS_INTERVAL = 16  # steps; reading the loss makes the host wait for the GPU
# Settings that do not affect the weights, so they may change when a run is resumed.
_RUNTIME_SETTINGS = ("threads", "validations", "checkpoint_seconds", "extend", "tensorboard")
_LOG_INTERVAL = 16  # steps between TensorBoard records of the training loss


def train_model(
    task: Task | ArrayTask,
    config: TrainConfig,
    output_directory: Path,
    report: Callable[[Progress], None] = lambda _: None,
) -> Progress:
    """Train into `output_directory`, resuming its checkpoint if any. See `Trainer.run_steps`."""
    with open_trainer(task, config, output_directory) as trainer:
        return trainer.run_steps(report)


@contextmanager
def open_trainer(
    task: Task | ArrayTask,
    config: TrainConfig,
    output_directory: Path,
    checkpoint_name: str = checkpoint.CHECKPOINT_FILE,
) -> Iterator[Trainer]:
    """Yield a Trainer, with the thread count set and the process group initialized."""
    device = choose_device(config.device)
    if device == "mps" and not config.device:
        warnings.warn(
            "training on Apple's MPS, whose speed is unmeasured. Compare with --device cpu.",
            stacklevel=1,
        )
    with (
        use_thread_count(config.threads),
        distributed.join_process_group(device),
        closing(Trainer(task, config, output_directory / checkpoint_name, device)) as trainer,
    ):
        yield trainer


def _create_model(task: Task | ArrayTask, config: TrainConfig, device: str) -> Transformer:
    """Load the model `config.start`, or initialize one from `config.seed`."""
    if config.start:
        model = checkpoint.load_model(Path(config.start))
        if model.signature != task.signature:
            raise InputError(
                f"{config.start} is a model of another task. Start from a model of this task."
            )
        if config.positions not in (None, model.architecture.positions or "learned"):
            raise InputError(f"{config.start} has other positions. Omit --positions.")
    else:
        architecture = config.choose_architecture(device)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            model = Transformer(architecture, task.signature, config.hyperparameters)
    has_single_token_targets = isinstance(task, ArrayTask) and task.max_lengths[1] == 1
    if not (model.architecture.decoder_layers or has_single_token_targets):
        raise InputError(
            "an encoder-only model writes one token, and this task's answers may be longer. Keep "
            "the decoder, or use a base or a range type that makes each answer one token."
        )
    return model.to(device)


def _serialize_settings(
    task: Task | ArrayTask, config: TrainConfig, device: str, batch_size: int
) -> dict[str, Any]:
    """Return the JSON values that must be equal for a checkpoint to be resumed."""
    settings = serialize_fields(config)
    for key in _RUNTIME_SETTINGS:
        del settings[key]
    settings |= {"device": device, "batch": batch_size, **task.settings}
    settings["start"] = config.start and Path(config.start).name  # models must not leak paths
    return json.loads(json.dumps(settings))


class Trainer:
    """The state of one training run, restored from `checkpoint_path` if that exists.

    Under `torchrun`, each rank trains on its shard of every batch. Create it with `open_trainer`.
    """

    def __init__(
        self, task: Task | ArrayTask, config: TrainConfig, checkpoint_path: Path, device: str
    ) -> None:
        self.task = task
        self.config = config
        self.device = device
        self.checkpoint_path = checkpoint_path
        self.output_directory = checkpoint_path.parent
        self.model = _create_model(task, config, device)
        self.batch_size = config.choose_batch_size(self.model.architecture, device)
        world_size = distributed.get_world_size()
        if self.batch_size < world_size:
            raise InputError(
                f"{world_size} processes cannot share --batch {self.batch_size}. Increase it."
            )
        self.optimizer = ScheduledOptimizer(self.model, config)
        self.settings = _serialize_settings(task, config, device, self.batch_size)
        fixed_settings = {
            name: value
            for name, value in self.settings.items()
            if not (config.extend and name in BUDGET_SETTINGS)
        }
        self.progress = checkpoint.restore_checkpoint(
            checkpoint_path, self.model, self.optimizer, fixed_settings
        )
        if config.extend:
            self._charge_budget(0)
        self._log = None
        if config.tensorboard and distributed.is_main_process():
            self._log = TensorBoardLog(self.output_directory, self.progress.examples)
        self.loss_accumulator = LossAccumulator()
        self.stop_signal = 0  # the number of the signal that stopped the run, if any

        self._is_cuda = device == "cuda"
        self._uses_bfloat16 = get_compute_dtype(device) == torch.bfloat16
        self._ddp_model = DistributedDataParallel(self.model) if world_size > 1 else None
        self._compute_loss: Callable[..., Tensor] = self._ddp_model or self.model
        if self._is_cuda and has_triton():  # older GPUs run in eager mode
            torch.compiler.reset()  # otherwise a sweep exceeds torch's recompilation limit
            self._compute_loss = torch.compile(
                self._compute_loss, mode="reduce-overhead", dynamic=False
            )

        shard = distributed.get_rank(), world_size
        windows = self.model.architecture.windows
        position_count = windows.position_count if windows else None
        dataset = BatchDataset(
            task, config.seed, self.batch_size, self._is_cuda, shard, position_count
        )
        # Training on a CPU leaves no idle cores for workers.
        worker_count = choose_worker_count(world_size) if self._is_cuda else 0
        self._batches = load_batches(dataset, self.progress.step, worker_count, self._is_cuda)
        self._clock = StepClock()
        # Compilation is not charged to the budget, or it would consume the learning-rate warmup.
        self._first_charged_step = self.progress.step + _COMPILATION_STEPS * self._is_cuda

    @property
    def metadata(self) -> dict[str, Any]:
        """The settings and progress, as a model's header stores them."""
        return {"settings": self.settings, "progress": serialize_fields(self.progress)}

    def close(self) -> None:
        """Stop the data loader's workers, and flush the TensorBoard log."""
        self._batches.close()
        if self._log:
            self._log.close()

    def save_checkpoint(self) -> None:
        """Write the checkpoint and the model, on rank 0."""
        if distributed.is_main_process():
            metadata = self.metadata
            checkpoint.write_checkpoint(self.checkpoint_path, self.model, self.optimizer, metadata)
            checkpoint.save_model(self.output_directory, self.model, metadata)

    def run_steps(
        self, report: Callable[[Progress], None] = lambda _: None, max_examples: float = math.inf
    ) -> Progress:
        """Train until the budget ends or the run's total reaches `max_examples`, then save.

        `report` is called after each step. On SIGINT or SIGTERM, finish the step, save, and raise
        KeyboardInterrupt.
        """
        progress = self.progress
        saved_at_seconds = progress.seconds

        def is_finished() -> bool:
            return progress.budget_fraction >= 1 or progress.examples >= max_examples

        with defer_interrupts() as received_signals:
            while not is_finished():
                step_seconds = self._run_timed_step()
                # All ranks must follow the same schedule and stop at the same step.
                step_seconds, stop_signal = distributed.all_reduce_max(
                    step_seconds, max(received_signals, default=0)
                )
                self.stop_signal = int(stop_signal)
                self._check_loss_is_finite()
                validation_index = int(progress.budget_fraction * self.config.validations)
                self._charge_budget(step_seconds)
                if self._log and progress.step % _LOG_INTERVAL == 1:
                    scalars = {"loss": progress.loss, "learning_rate": self.optimizer.learning_rate}
                    self._log.write_scalars("training", scalars, progress.examples)
                if progress.budget_fraction * self.config.validations >= validation_index + 1:
                    self._record_validation()
                is_save_due = progress.seconds - saved_at_seconds >= self.config.checkpoint_seconds
                if self.stop_signal or is_finished() or is_save_due:
                    self.save_checkpoint()
                    saved_at_seconds = progress.seconds
                report(progress)
                if self.stop_signal and progress.budget_fraction < 1:
                    raise KeyboardInterrupt
        return progress

    def _run_timed_step(self) -> float:
        """Load the next batch and train on it. Return the seconds to charge to the budget."""
        wall_start, cpu_start = time.monotonic(), time.process_time()
        microbatches = next(self._batches)
        if not self.progress.step:  # the first batch also compiles the sampler
            wall_start, cpu_start = time.monotonic(), time.process_time()
        data_seconds = time.monotonic() - wall_start
        is_charged = self.progress.step >= self._first_charged_step
        self._train_on_batch(microbatches)
        if not is_charged:
            return 0
        step_seconds = self._clock.charge_step(
            time.monotonic() - wall_start, time.process_time() - cpu_start
        )
        self.progress.data_seconds += min(data_seconds, step_seconds)
        return step_seconds

    def _train_on_batch(self, microbatches: list[Microbatch]) -> None:
        progress = self.progress
        source_count = sum(int((source[..., 0] >= 0).sum()) for source, _ in microbatches)
        target_count = float(sum(int((target[:, 1:] >= 0).sum()) for _, target in microbatches))
        # Gradients are averaged over the ranks, so each rank divides by the mean token count.
        token_count = distributed.all_reduce_mean(target_count)
        with self._use_seeded_dropout() if self.config.dropout else nullcontext():
            loss = self._accumulate_gradients(microbatches, token_count)
        self.optimizer.step(progress.budget_fraction, progress.step)
        self.loss_accumulator.add(loss, target_count, source_count)
        if not self._is_cuda or progress.step % _GPU_LOSS_INTERVAL == 0:
            smoothing = max(0.02, 1 / (progress.step + 1))
            progress.loss += smoothing * (float(loss) / target_count - progress.loss)
        progress.step += 1
        progress.examples += self.batch_size

    @contextmanager
    def _use_seeded_dropout(self) -> Iterator[None]:
        """Enable dropout with masks that depend on the seed, step and rank, for exact resuming."""
        rng = np.random.default_rng(
            [self.config.seed, self.progress.step, distributed.get_rank(), 1]
        )
        with torch.random.fork_rng(devices=[]), self.model.use_dropout(self.config.dropout or 0):
            torch.manual_seed(rng.integers(2**63))
            yield

    def _accumulate_gradients(self, microbatches: list[Microbatch], token_count: float) -> Tensor:
        """Backpropagate the summed loss divided by `token_count`, and return the summed loss."""
        if self._is_cuda:
            torch.compiler.cudagraph_mark_step_begin()
        summed_loss = torch.zeros((), device=self.device)
        for microbatch in microbatches:
            is_last = microbatch is microbatches[-1]
            with self._ddp_model.no_sync() if self._ddp_model and not is_last else nullcontext():
                source, target = (x.to(self.device, non_blocking=True) for x in microbatch)
                with torch.autocast(self.device, torch.bfloat16, enabled=self._uses_bfloat16):
                    loss = self._compute_loss(source, target)
                (loss / token_count).backward()
            summed_loss += loss.detach()
        return summed_loss

    def _check_loss_is_finite(self) -> None:
        if not math.isfinite(self.progress.loss):
            raise InputError(
                f"training diverged at step {self.progress.step:,}: the loss is "
                f"{self.progress.loss}. Lower the learning rate, and use another output directory."
            )

    def _charge_budget(self, step_seconds: float) -> None:
        progress = self.progress
        progress.seconds += step_seconds
        progress.budget_fraction = self.config.compute_budget_fraction(
            progress.seconds, progress.examples
        )

    def _record_validation(self) -> None:
        if distributed.is_main_process():
            metrics = compute_validation_metrics(self.model, self.task)
        else:
            metrics = {"accuracy": math.nan}
        self.progress.history.append(self.progress.to_history_entry() | metrics)
        if self._log:
            scalars = {name.removeprefix("validation_"): value for name, value in metrics.items()}
            self._log.write_scalars("validation", scalars, self.progress.examples)
