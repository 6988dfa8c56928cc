"""CPU seconds to equal accuracy on one shared test file, beside Axolver.

    python benchmarks/race.py AXOLVER_CHECKOUT WORK [TASK...] [--seconds 16]

Axolver writes the test file, and neither side trains on its inputs. Axolver trains for `--seconds`
with each of TUNINGS, and conjecture for half of that with its defaults. Each side's time is that of
its first evaluation at Axolver's best accuracy; start-up and evaluation are not counted. Axolver's
results are kept in WORK.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import conjecture
from conjecture.model.clock import StepClock

TEST_SIZE = 1000
EVALUATION_COUNT = 4  # of Axolver
WARMUP_FRACTION = 0.05
DECAY_FRACTION = 0.4
# Without --top_k 1, Axolver's accuracy also counts a random sample after a wrong greedy answer.
AXOLVER_FLAGS = (
    "--top_k 1 "
    "--cpu true --num_workers 0 --env_base_seed 1 --max_output_len 24 --batch_size_eval 500 "
    "--enc_emb_dim 64 --dec_emb_dim 64 --n_enc_layers 2 --n_dec_layers 1 --n_enc_heads 4 "
    "--n_dec_heads 4 --batch_size 64 --optimizer adam,lr=0.002"
)
SMALL_MODEL = "--enc_emb_dim 32 --dec_emb_dim 32 --batch_size 128 --optimizer adam,lr=0.006"
# Axolver's base, and flags that override AXOLVER_FLAGS. conjecture always reads base 10.
TUNINGS = ((10, SMALL_MODEL), (100, ""), (100, SMALL_MODEL))
# The flags of Axolver, and the options of `train`.
TASKS = {
    "gcd": ("--task gcd --maxint 10000", {"maxint": 10_000, "outcomes": "uniform"}),
    "modular_mul": ("--task modular_product", {"maxint": 100, "modulus": 97}),
    "matrix_rank": ("--task matrix_rank", {"dim1": 4, "dim2": 4, "maxint": 5}),
    "matrix_determinant": ("--task matrix_determinant", {"min_size": 2}),
    "matrix_eigenvalues": (
        "--task matrix_eigenvalues --dim1 3 --dim2 3 --rtol 0.05 --float_precision 2",
        {"min_size": 2},
    ),
}


def use_cpu_clock():
    """Return a context in which training budgets count CPU time, which ignores machine load."""
    return mock.patch.object(
        StepClock, "charge_step", lambda _, wall_seconds, cpu_seconds: cpu_seconds
    )


def parse_axolver_flags(flags):
    with np.errstate():  # the import makes every floating-point warning an exception
        from train import get_parser
    sys.argv[1:] = flags.split()  # `get_parser` reads the task from here
    parameters = get_parser().parse_args()
    parameters.device, parameters.multi_gpu, parameters.is_master = "cpu", False, True
    parameters.global_rank = parameters.local_rank = 0
    parameters.world_size = parameters.n_gpu_per_node = 1
    return parameters


def reserve_test_file(environment, test_path):
    """Write `TEST_SIZE` distinct examples, and exclude them from Axolver's training stream."""
    generate = environment.generator.generate
    rng = np.random.default_rng(0)
    lines = {}
    while len(lines) < TEST_SIZE:
        if example := generate(rng, is_train=False):
            source = " ".join(environment.problem_tokenizer.encode(example[0]))
            try:
                target = " ".join(environment.answer_tokenizer.encode(example[2]))
            except ValueError:  # a float outside its exponent range
                continue
            lines[np.asarray(example[0]).tobytes()] = f"{source}\t{target}\n"
    test_path.write_text("".join(lines.values()))

    def generate_unseen(rng, is_train):
        example = generate(rng, is_train)
        return None if example and np.asarray(example[0]).tobytes() in lines else example

    environment.generator.generate = generate_unseen


def train_axolver(flags, budget_seconds, test_path):
    """Return Axolver's history, with a warm-up and a final decay fitted to `budget_seconds`."""
    from src.envs import build_env
    from src.evaluator import Evaluator
    from src.model import build_model, check_model_params
    from src.trainer import Trainer

    parameters = parse_axolver_flags(flags)
    parameters.eval_data, parameters.dump_path = str(test_path), str(test_path.parent)
    parameters.eval_size = TEST_SIZE
    check_model_params(parameters)
    environment = build_env(parameters)
    reserve_test_file(environment, test_path)
    torch.manual_seed(0)
    trainer = Trainer(build_model(parameters), environment, parameters)
    (group,) = trainer.optimizer.param_groups
    peak_rate, seconds, history = group["lr"], 0, []
    for index in range(1, EVALUATION_COUNT + 1):
        trainer.model.train()
        while (fraction := seconds / budget_seconds) < index / EVALUATION_COUNT:
            rate_factor = min(fraction / WARMUP_FRACTION, 1, (1 - fraction) / DECAY_FRACTION)
            group["lr"] = peak_rate * rate_factor
            start = time.process_time()
            trainer.enc_dec_step()
            trainer.iter()
            seconds += time.process_time() - start
        with torch.no_grad():
            scores = Evaluator(trainer).run_all_evals()
        accuracy = scores[f"valid_{parameters.task.upper()}_acc"] / 100
        history.append({"seconds": seconds, "accuracy": round(accuracy, 6)})
    return history


def find_seconds_to_accuracy(history, accuracy):
    return next((entry["seconds"] for entry in history if entry["accuracy"] >= accuracy), None)


def tune_axolver(name, arguments):
    """Train Axolver with each of TUNINGS. Return its best accuracy, and the least time to it."""
    results_path = arguments.work / f"{name}.json"
    histories = json.loads(results_path.read_text()) if results_path.exists() else {}
    results = []
    for base, tuning in TUNINGS:
        flags = f"{AXOLVER_FLAGS} {TASKS[name][0]} --base {base} {tuning}"
        key = f"{flags} for {arguments.seconds:g} s"
        if key not in histories:
            test_path = arguments.work / f"{name}-{base}.txt"
            histories[key] = train_axolver(flags, arguments.seconds, test_path)
            results_path.write_text(json.dumps(histories))
        accuracy = max(entry["accuracy"] for entry in histories[key])
        seconds = find_seconds_to_accuracy(histories[key], accuracy)
        print(
            f"{name}: Axolver {accuracy:.1%} at {seconds:.1f} s: --base {base} {tuning}", flush=True
        )
        results.append((accuracy, seconds))
    return max(results, key=lambda result: (result[0], -result[1]))


def run_race(name, arguments):
    peer_accuracy, peer_seconds = tune_axolver(name, arguments)
    if arguments.axolver_only:
        return
    test_path = arguments.work / f"{name}-10.txt"
    options = TASKS[name][1] | {"base": 10, "minutes": arguments.seconds / 120} | arguments.options
    with tempfile.TemporaryDirectory() as directory, use_cpu_clock():
        progress = conjecture.train(
            name, out=directory, test=test_path, device="cpu", threads=1, **options
        )
    seconds = find_seconds_to_accuracy(progress.history, peer_accuracy)
    outcome = f"at {seconds:.1f} s, ratio {peer_seconds / seconds:.1f}" if seconds else "never"
    print(
        f"{name}: conjecture {progress.history[-1]['accuracy']:.1%} at {progress.seconds:.1f} s "
        f"and {progress.examples:,} examples; equal accuracy {outcome}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", nargs="*", choices=TASKS)
    parser.add_argument("--seconds", type=float, default=16)
    parser.add_argument("--axolver-only", action="store_true")
    parser.add_argument("--options", type=json.loads, default={}, help="of `train`, as JSON")
    arguments = parser.parse_args()
    sys.path.insert(0, arguments.checkout)
    torch.set_num_threads(1)
    logging.disable()  # Axolver logs each example that it cannot encode
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.tasks or TASKS:
        run_race(name, arguments)
