"""Training is deterministic, resumable and bounded by its budget."""

import os
import signal
from dataclasses import replace

import pytest
import torch

from conjecture import InputError
from conjecture.model import checkpoint
from conjecture.model.config import TrainConfig
from conjecture.model.trainer import train_model
from conjecture.model.validation import compute_accuracy

CONFIG = TrainConfig(examples=640, width=32, layers=1, batch=32, threads=1, device="cpu")


def read_checkpoint(directory):
    tensors, _ = checkpoint.read_tensors(directory / checkpoint.CHECKPOINT_FILE, "")
    return tensors


def are_tensors_equal(left, right):
    return left.keys() == right.keys() and all(torch.equal(left[k], right[k]) for k in left)


def test_a_tiny_model_learns_and_survives_saving(task, tmp_path):
    progress = train_model(task, replace(CONFIG, examples=8000, rate=0.01), tmp_path)
    assert len(progress.history) == CONFIG.validations
    assert (
        progress.history[-1]["accuracy"]
        == compute_accuracy(checkpoint.load_model(tmp_path), task)
        == 1
    )


def test_training_is_deterministic(task, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_model(task, replace(CONFIG, seed=seed), tmp_path / name)
    assert are_tensors_equal(read_checkpoint(tmp_path / "a"), read_checkpoint(tmp_path / "b"))
    assert not are_tensors_equal(read_checkpoint(tmp_path / "a"), read_checkpoint(tmp_path / "c"))


def send_sigint(progress):
    if progress.step == 7:
        os.kill(os.getpid(), signal.SIGINT)


def raise_system_exit(progress):
    if progress.step == 7:
        raise SystemExit


@pytest.mark.parametrize(
    ("stop", "checkpoint_seconds"), [(send_sigint, 60), (raise_system_exit, 0)]
)
def test_a_resumed_run_equals_an_uninterrupted_one(task, tmp_path, stop, checkpoint_seconds):
    train_model(task, CONFIG, tmp_path / "uninterrupted")
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        train_model(
            task, replace(CONFIG, checkpoint_seconds=checkpoint_seconds), tmp_path / "resumed", stop
        )
    steps = []
    train_model(task, CONFIG, tmp_path / "resumed", lambda progress: steps.append(progress.step))
    assert steps[0] > 7
    assert are_tensors_equal(
        read_checkpoint(tmp_path / "uninterrupted"), read_checkpoint(tmp_path / "resumed")
    )


def test_a_time_budget_ends_the_run(task, tmp_path):
    progress = train_model(task, replace(CONFIG, examples=None, minutes=0.005), tmp_path)
    assert progress.budget_fraction == 1 and progress.seconds >= 0.3


def test_a_run_is_not_resumed_under_other_settings(task, tmp_path):
    train_model(task, CONFIG, tmp_path)
    with pytest.raises(InputError, match="seed is 0, not 5"):
        train_model(task, replace(CONFIG, seed=5), tmp_path)
    (tmp_path / checkpoint.CHECKPOINT_FILE).unlink()
    with pytest.raises(InputError, match="already holds a model"):
        train_model(task, CONFIG, tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_tiny_model_learns_on_cuda(task, tmp_path):
    progress = train_model(task, replace(CONFIG, examples=8000, rate=0.01, device="cuda"), tmp_path)
    assert progress.history[-1]["accuracy"] == 1
