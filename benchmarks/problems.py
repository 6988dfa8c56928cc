"""Built-in problems: sampling speed, and accuracy on longer inputs than training saw.

python benchmarks/problems.py speed [AXOLVER_CHECKOUT]
python benchmarks/problems.py lengths [TASK [POSITIONS...]]
"""

import argparse
import sys
import tempfile
import time

import numpy as np

import conjecture
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.arithmetic.training.sources import build_task_config, load_integer_task
from conjecture.model.config import POSITION_ENCODINGS

BATCH_SIZE = 256
BATCH_COUNT = 8
# Axolver samples matrix sides from 2 up, so both sides do here.
MATRIX_OPTIONS = {"min_size": 2, "dim1": 4}


def measure_rate(generate_batch):
    """Return the examples per CPU second of `generate_batch(rng)`, after one warm-up call."""
    rng = np.random.default_rng(0)
    generate_batch(rng)
    start = time.process_time()
    for _ in range(BATCH_COUNT):
        generate_batch(rng)
    return BATCH_COUNT * BATCH_SIZE / (time.process_time() - start)


def measure_axolver_rate(name):
    """Return Axolver's rate of generating and tokenizing `name`, or None if it has no such task."""
    from src.envs import REGISTRY

    if name not in REGISTRY:
        return None
    parser = argparse.ArgumentParser()
    REGISTRY[name]["register_args"](parser)
    parts = REGISTRY[name]["build"](parser.parse_args([]))

    def generate_batch(rng):
        count = 0
        while count < BATCH_SIZE:
            if example := parts["generator"].generate(rng, True):
                try:
                    parts["problem_tokenizer"].encode(example[0])
                    parts["answer_tokenizer"].encode(example[2])
                except ValueError:  # a float outside its exponent range
                    continue
                count += 1

    return measure_rate(generate_batch)


def compare_speeds(axolver_checkout=None):
    if axolver_checkout:
        sys.path.insert(0, axolver_checkout)
    for name in PROBLEMS:
        config = build_task_config(name, MATRIX_OPTIONS if name.startswith("matrix") else {})
        task = load_integer_task(name, config, 0, None, print)
        rate = measure_rate(lambda rng, task=task: task.sample_arrays(rng, 0, BATCH_SIZE))
        peer_rate = measure_axolver_rate(name) if axolver_checkout else None
        ratio = f"{rate / peer_rate:6.1f} x Axolver" if peer_rate else ""
        print(f"{name:20} {rate:9,.0f} examples/s {ratio}")


def compare_positions(task="copy", *encodings):
    for positions in encodings or POSITION_ENCODINGS:
        with tempfile.TemporaryDirectory() as directory:
            options = {"examples": 40_000, "threads": 1, "width": 48, "layers": 1}
            conjecture.train(task, out=directory, max_size=10, positions=positions, **options)
            scores = {
                size: conjecture.evaluate(directory, min_size=size, max_size=size, limit=500)
                for size in (10, 12, 15, 20)
            }
        print(f"{positions:11}", *(f"{n}: {score.accuracy:6.1%}" for n, score in scores.items()))


if __name__ == "__main__":
    {"speed": compare_speeds, "lengths": compare_positions}[sys.argv[1]](*sys.argv[2:])
