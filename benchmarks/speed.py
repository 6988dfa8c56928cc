"""Every command and its Python function, on a small input and on ten times as much.

    python -m benchmarks.speed DATA [WORD...]      only the rows whose names contain a WORD

A command's CPU time and peak memory are those of its whole process, start-up included. The function
is called in one long-lived worker, after a call that loads its code and fills the disk caches.
Each row is printed as it ends.
"""

import contextlib
import io
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.speed_cases import TINY, build_cases, copy_model, write_inputs

# Directory name -> (scale, seed). The warm-up has other statements, since verdicts are cached.
INPUTS = {
    "warm-up": (1, 0),
    "command": (1, 1),
    "command-10": (10, 2),
    "function": (1, 1),
    "function-10": (10, 2),
}
MODEL_COMMANDS = ("evaluate", "predict", "inspect", "report")


def measure_process(directory, *arguments):
    with tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=directory, stdout=subprocess.DEVNULL, stderr=stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        stderr.seek(0)
        message = stderr.read()
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3) or "Traceback" in message:
        raise RuntimeError(f"{arguments} failed: {message}")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"


def measure_command(directory, function, args, options):
    arguments = [item for arg in args for item in (arg if isinstance(arg, list) else [arg])]
    for name, value in options.items():
        flag = name.replace("_", "-")
        text = ",".join(map(str, value if isinstance(value, list) else [value]))
        arguments += [f"--no-{flag}"] if value is False else [f"--{flag}", text]
    return measure_process(directory, "-m", "conjecture", function.replace("_", "-"), *arguments)


def measure_function(directory, function, args, options):
    import conjecture

    start_seconds = sum(os.times()[:4])
    with contextlib.chdir(directory), contextlib.redirect_stderr(io.StringIO()):
        result = getattr(conjecture, function)(*args, **options)
        for _ in result if isinstance(result, Iterator) else ():
            pass
    return f"{sum(os.times()[:4]) - start_seconds:.2f} s"


def measure_row(name, root, worker):
    """Yield the cells of the row `name`."""
    for directory_name, (scale, _) in INPUTS.items():
        arguments = root / directory_name, *build_cases(scale)[name]
        if directory_name.startswith("command"):
            yield measure_command(*arguments)
        else:
            cell = worker.submit(measure_function, *arguments).result()
            yield from [cell] * (directory_name != "warm-up")


def main(data, *words):
    names = [name for name in build_cases(1) if not words or any(word in name for word in words)]
    # This process stays small, because a child's peak memory starts from its parent's.
    worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as temporary_directory, worker:
        root = Path(temporary_directory)
        print("import torch and numba:", measure_process(root, "-c", "import torch, numba"))
        print("--help:", measure_process(root, "-m", "conjecture", "--help"))
        needs_model = any(name.startswith(MODEL_COMMANDS) for name in names)
        if needs_model:
            measure_command(root, "train", ["gcd"], {"examples": 2000, "out": "model", **TINY})
        for name, (scale, seed) in INPUTS.items():
            worker.submit(write_inputs, root / name, scale, seed, Path(data).resolve()).result()
            if needs_model:
                copy_model(root / "model", root / name, scale)
        print("| Input | Command | 10x | Function | 10x |")
        for name in names:
            print("|", " | ".join([name, *measure_row(name, root, worker)]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
