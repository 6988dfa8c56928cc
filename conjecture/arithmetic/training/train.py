"""Training on an integer task, and saving its test examples beside the weights."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from conjecture.arithmetic.config import TEST_SIZE, is_function_reference
from conjecture.arithmetic.data.codecs import ExampleBatch
from conjecture.arithmetic.data.sampling import TEST
from conjecture.arithmetic.training.embedding import choose_window_layout
from conjecture.arithmetic.training.model_size import adapt_to_training_file, complete_train_config
from conjecture.arithmetic.training.problem_task import ProblemTask
from conjecture.arithmetic.training.sources import decode_inputs
from conjecture.arithmetic.training.task import FileTask, GeneratedTask, IntegerTask
from conjecture.errors import InputError
from conjecture.model import checkpoint, distributed
from conjecture.model.config import TrainConfig
from conjecture.model.devices import choose_device
from conjecture.model.progress import Progress
from conjecture.model.trainer import Trainer, open_trainer
from conjecture.outputs import check_replaceable

TEST_FILENAME = "test.safetensors"
TRAINING_HASHES_KEY = "training_keys"  # the tensor of input hashes of a training file
_MAX_SAVED_HASHES = 2**22  # 32 MB; the inputs of a longer file are traced through the token cache
_FINGERPRINT_SIZE = 2000  # inputs


def _is_user_function(task: IntegerTask) -> bool:
    return isinstance(task, GeneratedTask) and is_function_reference(task.name)


def _fingerprint_function(task: IntegerTask) -> str | None:
    """Return a digest of a user function's outputs, which covers the code that it calls too."""
    if not (task.generator and _is_user_function(task)):
        return None
    inputs = task.generator.sample_unsplit_inputs(np.random.default_rng(0), _FINGERPRINT_SIZE)
    output_ids = task.codec.encode(inputs, task.generator.compute_outputs(inputs)).targets
    return hashlib.sha256(str(output_ids.tolist()).encode()).hexdigest()[:16]


def _is_saved_test(path: Path) -> bool:
    with suppress(InputError):
        return "targets" in checkpoint.read_tensors(path, "")[0]
    return False


def _check_saved_test(task: IntegerTask, path: Path, allow_new_test: bool) -> None:
    """Raise InputError if `task` has another function or test than the run that saved `path`."""
    tensors, header = checkpoint.read_tensors(path, "Delete it, and repeat the command.")
    sources, targets = (tensors[name].numpy().astype(np.int64) for name in ("sources", "targets"))
    if task.generator and _is_user_function(task):
        inputs = decode_inputs(task.codec, ExampleBatch(sources, targets), path)
        output_ids = task.codec.encode(inputs, task.generator.compute_outputs(inputs)).targets
        # A test file may hold outputs that the function does not give.
        has_same_outputs = TEST in task.held_out_batches or np.array_equal(output_ids, targets)
        has_same_fingerprint = header.get("function") in (None, _fingerprint_function(task))
        if not (has_same_outputs and has_same_fingerprint):
            raise InputError(
                f"`{task.name}` returns different outputs than when {path.parent} was trained. "
                "Restore the function to resume that run, or choose another output directory."
            )
    if TEST in task.held_out_batches and not allow_new_test:
        provided = task.held_out_batches[TEST]
        examples = set(task.codec.format_lines(provided))
        saved_examples = list(task.codec.format_lines(ExampleBatch(sources, targets)))
        if len(sources) != min(len(provided), TEST_SIZE) or not examples.issuperset(saved_examples):
            raise InputError(
                f"{path.parent} holds a run with another test. Repeat its command to resume it, or "
                "score the new test with `evaluate`."
            )


def _save_test(task: IntegerTask, path: Path) -> None:
    """Write the test examples of `task`, and the hashes that identify its training inputs."""
    batch = task.sample_held_out(TEST)
    arrays = {"sources": batch.sources, "targets": batch.targets}
    tensors = {name: torch.tensor(ids, dtype=torch.int32) for name, ids in arrays.items()}
    if task.generator:
        tensors["excluded"] = torch.tensor(task.generator.excluded_hashes)
    if isinstance(task, ProblemTask):
        tensors["excluded"] = torch.tensor(task.problem_generator.excluded_hashes)
    if isinstance(task, FileTask) and task.store.example_count <= _MAX_SAVED_HASHES:
        tensors[TRAINING_HASHES_KEY] = torch.tensor(
            np.unique(task.store.read_hashes(np.arange(task.store.example_count)))
        )
    fingerprint = _fingerprint_function(task)
    checkpoint.write_tensors(path, tensors, {"function": fingerprint} if fingerprint else {})


@contextmanager
def open_integer_trainer(
    task: IntegerTask,
    config: TrainConfig,
    output_directory: Path,
    checkpoint_name: str = checkpoint.CHECKPOINT_FILE,
    allow_new_test: bool = False,
) -> Iterator[Trainer]:
    """Yield a trainer for `task`, after saving the test examples in `output_directory`.

    The saved test lets the model be scored without its data files and without importing user code.
    A resumed run must have the same test file, unless `allow_new_test`.
    """
    with open_trainer(task, config, output_directory, checkpoint_name) as trainer:
        if distributed.is_main_process():
            test_path = output_directory / TEST_FILENAME
            check_replaceable(test_path, _is_saved_test)
            if trainer.progress.step and test_path.exists():
                _check_saved_test(task, test_path, allow_new_test)
            _save_test(task, test_path)
        yield trainer


def train_integer_model(
    task: IntegerTask,
    config: TrainConfig,
    learning_rate: float | None,
    embedding: str | None,
    output_directory: Path,
    report: Callable[[Progress], None],
) -> Progress:
    """Train on `task` until the budget is spent. A `learning_rate` of None is derived.

    `embedding` is the result of `resolve_embedding`.
    """
    config = replace(config, windows=choose_window_layout(task, embedding, config))
    config = complete_train_config(
        config, task.max_lengths, learning_rate, choose_device(config.device)
    )
    if config.windows and isinstance(task, FileTask):
        config = adapt_to_training_file(config, task.store.example_count)
    with open_integer_trainer(task, config, output_directory) as trainer:
        return trainer.run_steps(report)
