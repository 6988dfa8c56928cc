"""Training under torchrun, after SIGKILL, and on a full disk."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import torch

import conjecture
from conjecture.model import checkpoint

SINGLE_THREAD_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}
TASK_OPTIONS = {"base": 10, "maxint": 999}


def format_flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", str(value))]


def load_flat_weights(path):
    return torch.cat([w.flatten() for w in checkpoint.load_model(path).state_dict().values()])


def test_two_processes_train_as_one(tmp_path, tiny_options):
    # Plain descent shows a wrongly scaled gradient, which Adam and Muon would hide.
    options = tiny_options | TASK_OPTIONS | {"optimizer": "sgd,lr=0.1", "batch": 33}
    conjecture.train("gcd", out=tmp_path / "start", **options | {"examples": 33})
    progress = conjecture.train("gcd", out=tmp_path / "one", **options)
    launcher = ["-m", "torch.distributed.run", "--standalone", "--nproc-per-node", "2"]
    arguments = ["-m", "conjecture", "train", "gcd", "--json", "--out", tmp_path / "two"]
    result = subprocess.run(
        [sys.executable, *launcher, *arguments, *format_flags(options)],
        capture_output=True,
        text=True,
        env=SINGLE_THREAD_ENVIRONMENT,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(f'"steps": {progress.step}') == 1
    initial, single_process, two_processes = (
        load_flat_weights(tmp_path / name / checkpoint.CHECKPOINT_FILE)
        for name in ("start", "one", "two")
    )
    assert (single_process - two_processes).norm() < 0.01 * (single_process - initial).norm()


def test_a_killed_run_resumes_to_the_same_scores(tmp_path):
    sizes = {f"n_{half}_layers": 1 for half in ("enc", "dec")} | {"enc_emb_dim": 16}
    options = {"operation": "gcd", "epoch_size": 640, "eval_size": 20, "env_base_seed": 1}
    arguments = format_flags(
        TASK_OPTIONS | sizes | options | {"dec_emb_dim": 16, "dump_path": tmp_path}
    )
    command = [sys.executable, "-m", "conjecture", "int2int", *arguments, "--exp_id", "killed"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=SINGLE_THREAD_ENVIRONMENT
    ) as process:
        assert any("Starting epoch 1" in line for line in process.stderr)
        process.kill()
    (resumed,) = conjecture.int2int([*arguments, "--exp_id", "killed", "--max_epoch", "1"])
    epochs = str(resumed["epoch"] + 1)
    uninterrupted = conjecture.int2int([*arguments, "--exp_id", "whole", "--max_epoch", epochs])
    assert resumed["epoch"] >= 1 and resumed == pytest.approx(uninterrupted[-1], rel=1e-3)


@contextmanager
def simulate_full_disk():
    """No file can grow beyond a few thousand bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_a_full_disk_leaves_a_corpus_and_a_model_intact(tmp_path, tiny_options):
    def interrupt_after_one_step(progress):
        if progress.step == 1:
            signal.raise_signal(signal.SIGINT)

    conjecture.build_pairs("gcd", out=tmp_path / "corpus", count=100)
    with pytest.raises(KeyboardInterrupt):
        conjecture.train(
            "gcd",
            out=tmp_path / "model",
            maxint=30,
            report=interrupt_after_one_step,
            **tiny_options,
        )
    before = read_tree(tmp_path)
    with simulate_full_disk(), pytest.raises(OSError):
        conjecture.build_pairs("gcd", out=tmp_path / "corpus", count=5000, base=10)
    with simulate_full_disk(), pytest.raises(OSError):
        conjecture.train("gcd", out=tmp_path / "model", maxint=30, **tiny_options)
    assert read_tree(tmp_path) == before


def test_a_full_disk_leaves_no_part_of_an_exported_line(tmp_path):
    options = {"operation": "gcd", "export_data": "true", "epoch_size": 2000, "exp_id": "a"}
    with simulate_full_disk(), pytest.raises(OSError):
        conjecture.int2int(format_flags(options | {"dump_path": tmp_path}))
    assert (tmp_path / "debug/a/data.prefix").read_text() == ""


def test_building_pairs_imports_no_torch(tmp_path):
    code = "import sys, conjecture; conjecture.build_pairs('gcd', out=sys.argv[1], count=9)"
    check = "; assert 'torch' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code + check, tmp_path]).returncode == 0
