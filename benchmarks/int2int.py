"""Our trainer beside Int2Int, in CPU seconds on one thread, so that other load matters little.

    python benchmarks/int2int.py CHECKOUT [race [TASK...] | speed | gpu]

CHECKOUT is a clone of github.com/f-charton/Int2Int at 7379f23. Start-up and validation are not
counted on either side. `gpu` measures wall time. It needs `pip install psutil`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

import conjecture

# The task's options, the accuracy to reach, our budget of examples, and Int2Int's between scores.
RACES = {
    "gcd": ({}, 0.83, 50_000, 3200),
    "modular_add": ({"maxint": 200}, 0.95, 150_000, 6400),
    "collatz": ({"base": 24}, 0.48, 100_000, 3200),
}
# Width, layers in each half, batch and rate.
TUNINGS = [(64, 1, 64, 0.003), (64, 2, 64, 0.001), (64, 1, 256, 0.006)]
TIMEOUT_FACTORS = {"tuned": 3, "defaults": 10}  # Int2Int's timeout, as a multiple of our time
CONJECTURE_COMMAND = [sys.executable, "-m", "conjecture", "int2int"]
# Int2Int masks with bytes when an answer never ends, which torch refuses.
INT2INT_LAUNCHER = """import os, runpy, sys, torch
torch.Tensor.byte = torch.Tensor.bool
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")"""


def build_model_flags(width, layers, batch_size, learning_rate, heads=4):
    halves = {"enc_emb_dim": width, "n_enc_layers": layers, "n_enc_heads": heads}
    halves |= {name.replace("enc", "dec"): value for name, value in halves.items()}
    return halves | {
        "batch_size": batch_size,
        "optimizer": f"adam_warmup,lr={learning_rate},warmup_updates=100",
    }


def time_epochs(command, flags, uses_wall_time=False):
    """Yield each epoch's training seconds, evaluation seconds and scores, for either program."""
    with tempfile.TemporaryDirectory() as directory:
        common = {"cpu": "true", "num_workers": 0, "env_base_seed": 1, "max_output_len": 16}
        flags = {"dump_path": directory, **common, **flags}
        arguments = [word for name, value in flags.items() for word in (f"--{name}", str(value))]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        process = psutil.Popen([*command, *arguments], **streams, text=True, cwd=directory)
        timestamps = []
        line = ""
        try:
            for line in process.stderr:
                if any(mark in line for mark in ("Starting epoch", "End of epoch", "__log__:")):
                    timestamps.append(
                        time.monotonic() if uses_wall_time else sum(process.cpu_times()[:2])
                    )
                if "__log__:" in line:
                    start_time, trained, scored = timestamps[-3:]
                    yield (
                        trained - start_time,
                        scored - trained,
                        json.loads(line.split("__log__:")[1]),
                    )
            assert process.wait() == 0, line
        finally:
            if process.poll() is None:
                process.kill()
            process.wait()


def time_int2int(command, flags, target, timeout):
    """Return the seconds to reach `target` (None after `timeout`), and the best accuracy."""
    seconds = best = 0
    with closing(time_epochs(command, flags)) as run:
        for training, _, scores in run:
            seconds = seconds + training
            best = max(best, scores["valid_arithmetic_acc"] / 100)
            if best >= target or seconds > timeout:
                return seconds if best >= target else None, best


def time_conjecture(task, options, target, examples, directory):
    """Return the CPU seconds to reach `target`. A validating step counts as the one before."""
    times = [0]
    reached = []
    last = None
    scored = 0

    def record_step(progress):
        nonlocal last, scored
        validated = len(progress.history) > scored
        times.append(times[-1] if validated or not last else time.process_time() - last)
        if validated and progress.history[-1]["accuracy"] >= target:
            reached.append(sum(times))
        last = time.process_time()
        scored = len(progress.history)

    progress = conjecture.train(
        task, out=directory, examples=examples, report=record_step, embedding="tokens", **options
    )
    assert reached, f"we reached only {progress.history[-1]['accuracy']:.1%}"
    return reached[0]


def build_data_flags(task, options, directory):
    """Int2Int has no Collatz step, so it reads files that it is too slow to exhaust."""
    if task != "collatz":
        return {"operation": task, **options}
    conjecture.build_pairs(task, out=directory, count=200_000, **options)
    files = {"train_data": directory / "train.txt", "eval_data": directory / "valid.txt"}
    return {"data_types": "int:int", **files, **options}


def compare_time_to_accuracy(peer, directory, *tasks):
    for task in tasks or RACES:
        options, target, examples, epoch = RACES[task]
        own_result = time_conjecture(task, options, target, examples, directory / task)
        print(f"{task} to {target:.0%}: conjecture {own_result:.1f} s", flush=True)
        data = build_data_flags(task, options, directory / "data") | {"epoch_size": epoch}
        settings = [
            ("tuned", size, build_model_flags(*size) | {"eval_size": 1000}) for size in TUNINGS
        ]
        for kind, size, flags in [*settings, ("defaults", "", {"eval_size": 200})]:
            seconds, best = time_int2int(
                peer, data | flags, target, TIMEOUT_FACTORS[kind] * own_result
            )
            ratio = (
                f"{seconds:.1f} s, {seconds / own_result:.1f}x"
                if seconds
                else f">{TIMEOUT_FACTORS[kind]}x"
            )
            print(f"  Int2Int {kind} {size}: {ratio} (best {best:.1%})", flush=True)


def compare_throughput(peer, directory):
    """The same command line for both. The model is partly trained, so that answers end."""
    data = build_data_flags("collatz", {"base": 24}, directory / "data") | {"max_epoch": 1}
    small = data | build_model_flags(64, 2, 64, 0.002) | {"epoch_size": 16_000}
    beams = {"beam_eval": "true", "beam_size": 4, "eval_size": 1000}
    large = data | {"epoch_size": 640, "eval_size": 32}
    throughputs = {}
    for name, command in (("conjecture", CONJECTURE_COMMAND), ("Int2Int", peer)):
        directory_flags = {"dump_path": directory / name, "exp_id": "one"}
        ((training, greedy, _),) = time_epochs(
            command, small | directory_flags | {"eval_size": 5000}
        )
        ((_, beam, _),) = time_epochs(command, small | directory_flags | beams | {"epoch_size": 64})
        ((default, _, _),) = time_epochs(command, large)
        throughputs[name] = 16_000 / training, 640 / default, 5000 / greedy, 1000 / beam
    titles = "training, width 64", "training, default size", "greedy scoring", "beam 4 scoring"
    for title, own_result, peer_result in zip(titles, *throughputs.values(), strict=True):
        print(
            f"{title}: {own_result:,.0f} against {peer_result:,.0f} examples a second, "
            f"{own_result / peer_result:.1f}x"
        )


def compare_gpu_throughput(peer, directory):
    """Int2Int's default model, on gcd. The first epoch, in which we compile, is left out."""
    flags = {"operation": "gcd", "cpu": "false", "num_workers": 8, "max_epoch": 2, "eval_size": 128}
    for batch_size in (32, 1024):
        sizes = {"batch_size": batch_size, "epoch_size": 300 * batch_size}
        runs = (
            list(time_epochs(command, flags | sizes, uses_wall_time=True))
            for command in (CONJECTURE_COMMAND, peer)
        )
        own_result, peer_result = (sizes["epoch_size"] / run[-1][0] for run in runs)
        print(
            f"batch {batch_size}: {own_result:,.0f} against {peer_result:,.0f} examples a second, "
            f"{own_result / peer_result:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    checkout, *chosen = sys.argv[1:]
    program = [sys.executable, "-c", INT2INT_LAUNCHER, str(Path(checkout).resolve() / "train.py")]
    for job, *arguments in [chosen] if chosen else [["speed"], ["race"]]:
        with tempfile.TemporaryDirectory() as temporary_directory:
            {
                "race": compare_time_to_accuracy,
                "speed": compare_throughput,
                "gpu": compare_gpu_throughput,
            }[job](program, Path(temporary_directory), *arguments)
