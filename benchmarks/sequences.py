"""Accuracy on OEIS: given the first terms, the top candidate must predict the next ten exactly.

    python benchmarks/sequences.py default DATA/oeis          next 1 and 10 terms; calibration
    python benchmarks/sequences.py reserved DATA/oeis         calibration on harder sequences
    python benchmarks/sequences.py model DATA/oeis [CORPUS]   the model, beside fixed templates
    python benchmarks/sequences.py proposers DATA/oeis        each proposer alone, and ablated
    python benchmarks/sequences.py time DATA/oeis             accuracy against --timeout
    python benchmarks/sequences.py showcase DATA/oeis

CORPUS is the directory that the model was trained from. `--every N` scores every Nth sequence, and
`default` and `reserved` use every core.
"""

import argparse
import itertools
import math
import random
import time
from collections import Counter
from pathlib import Path

from conjecture.parallel import SERIAL, ExecutionConfig
from conjecture.sequences.config import PROPOSERS, GenerateConfig
from conjecture.sequences.entry import Entry
from conjecture.sequences.generation.inference import predict_templates
from conjecture.sequences.generation.pipeline import generate_sequences
from conjecture.sequences.generation.proposer import propose_candidates
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.templates import abstract_constants
from conjecture.sequences.tasks.corpus import read_pairs
from conjecture.sequences.training.datasets import load_dataset

PAPER_SCALE = 0.7738  # the fraction of the paper's test sequences whose terms are available
STABILITY_DIVISOR = 13  # a correct answer is rerun with one more term for each so many sequences
BEAM_SECONDS = 0.02
MIN_RESERVED_TERM_COUNT = 15
CONFIDENCE_BINS = ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1))


def build_config(*proposers, **options):
    return GenerateConfig(proposers=proposers or PROPOSERS, lookup=False, **options)


def generate_results(sequences, config, input_length=25, execution=SERIAL):
    entries = (Entry(terms[:input_length]) for terms in sequences)
    return generate_sequences(entries, config, execution)


def generate_answers(sequences, config, input_length=25):
    """Yield the top candidate, or None, for each sequence."""
    for result in generate_results(sequences, config, input_length):
        yield next(iter(result.candidates), None)


def fit_fixed_templates(sequences, templates):
    """Yield the top candidate, or None, with `templates` in place of the model's beam."""
    beam = [(template, -2.0) for template in templates]
    config = build_config("model")
    for terms in sequences:
        yield next(iter(propose_candidates(terms[:25], 0, beam, config)), None)


def fit_written_templates(sequences):
    """Yield the top candidate, or None, from a beam that names no solver."""
    for chunk in itertools.batched((terms[:25] for terms in sequences), 64, strict=False):
        for terms, beam in zip(chunk, predict_templates(chunk, build_config()), strict=True):
            yield next(iter(propose_candidates(terms, 0, beam, build_config("model"))), None)


def check_answers(sequences, answers, input_length=25, next_count=10):
    return [
        bool(answer) and answer.next[:next_count] == terms[input_length:][:next_count]
        for terms, answer in zip(sequences, answers, strict=True)
    ]


def format_accuracy(outcomes):
    """Return the mean of `outcomes` with the half-width of its 95% interval."""
    mean = sum(outcomes) / len(outcomes)
    return f"{mean:6.1%} ±{196 * math.sqrt(mean * (1 - mean) / len(outcomes)):.1f}"


def measure_answers(label, sequences, answers, is_nonlinear=None):
    """Print the accuracy and CPU time of the lazy `answers`, and return which were correct."""
    start_time = time.process_time()
    outcomes = check_answers(sequences, answers)
    seconds = (time.process_time() - start_time) / len(outcomes)
    line = f"{label:30}{format_accuracy(outcomes)}{seconds:8.3f} CPU s each"
    if is_nonlinear:
        accuracy = format_accuracy(list(itertools.compress(outcomes, is_nonlinear)))
        line += f"{accuracy:>14} of the nonlinear"
    print(line, flush=True)
    return outcomes


def print_changes(before, after):
    changes = Counter(new - old for old, new in zip(before, after, strict=True))
    print(f"  {changes[-1]} lost, {changes[1]} gained")


def print_calibration(answers, outcomes):
    for low, high in CONFIDENCE_BINS:
        is_in_bin = (answer and low <= answer.confidence < high for answer in answers)
        binned = list(itertools.compress(outcomes, is_in_bin))
        print(f"  confidence {low} to {high}: {sum(binned)} correct of {len(binned)}", flush=True)


def benchmark_model(sequences, corpus_directory):
    answers = fit_fixed_templates(sequences, [Program.parse("terms0 ?linear")])
    is_linear = measure_answers("one linear template", sequences, answers)
    is_nonlinear = [not outcome for outcome in is_linear]
    if corpus_directory:
        counts = Counter(abstract_constants(pair.target) for pair in read_pairs(corpus_directory))
        answers = fit_fixed_templates(sequences, [each for each, _ in counts.most_common(10)])
        measure_answers("ten most frequent templates", sequences, answers, is_nonlinear)
    for label, answers in {
        "model, beam 10": generate_answers(sequences, build_config("model")),
        "model, naming no solver": fit_written_templates(sequences),
        "model, no fitting": generate_answers(sequences, build_config("model", fill=False)),
        "all solvers, no model": generate_answers(sequences, build_config("solvers")),
    }.items():
        measure_answers(label, sequences, answers, is_nonlinear)


def benchmark_proposers(sequences):
    baseline = measure_answers("all three", sequences, generate_answers(sequences, build_config()))
    for name in PROPOSERS:
        measure_answers(f"{name} alone", sequences, generate_answers(sequences, build_config(name)))
        config = build_config(*(other for other in PROPOSERS if other != name))
        answers = generate_answers(sequences, config)
        print_changes(baseline, measure_answers(f"without {name}", sequences, answers))


def benchmark_timeouts(sequences):
    for timeout in (0.03, 0.1, 0.3, 10):
        answers = generate_answers(sequences, build_config(timeout=timeout))
        baseline = measure_answers(f"--timeout {timeout}", sequences, answers)
        # Beam search runs before the timeout starts, so the other proposers get its time too.
        config = build_config("solvers", "search", timeout=timeout + BEAM_SECONDS)
        answers = generate_answers(sequences, config)
        print_changes(baseline, measure_answers("  without the model", sequences, answers))


def benchmark_defaults(sequences, input_length):
    start_time = time.monotonic()
    results = list(generate_results(sequences, build_config(), input_length, ExecutionConfig()))
    seconds = (time.monotonic() - start_time) / len(results)
    crash_count = sum("failed:" in (result.reason or "") for result in results)
    print(f"{input_length} terms in, {seconds:.3f} s of wall time each, {crash_count} crashed")
    answers = [next(iter(result.candidates), None) for result in results]
    for next_count in (1, 10):
        outcomes = check_answers(sequences, answers, input_length, next_count)
        guessed_count = sum(
            result.guess[:next_count] == terms[input_length:][:next_count]
            for result, terms in zip(results, sequences, strict=True)
        )
        scaled_accuracy = sum(outcomes) / len(outcomes) * PAPER_SCALE
        print(
            f"  next {next_count:2}: {format_accuracy(outcomes)}, {scaled_accuracy:.1%} on "
            f"the paper's scale; guesses would add {guessed_count / len(outcomes):.1%}"
        )
    print_calibration(answers, outcomes)
    solved = list(itertools.compress(sequences, outcomes))[: len(sequences) // STABILITY_DIVISOR]
    answers = generate_answers(solved, build_config(), input_length + 1)
    stable_count = sum(check_answers(solved, answers, input_length + 1, 9))
    print(f"correct from {input_length} terms, and from one more: {stable_count} of {len(solved)}")


def benchmark_reserved(sequences):
    """Score sequences of any length: the last ten terms are withheld."""
    entries = (Entry(terms[:-10]) for terms in sequences)
    results = generate_sequences(entries, build_config(), ExecutionConfig())
    answers = [next(iter(result.candidates), None) for result in results]
    outcomes = check_answers(sequences, answers, input_length=-10)
    print(f"{sum(outcomes)} correct")
    print_calibration(answers, outcomes)


def benchmark_showcase(sequences):
    for config in (build_config("model"), build_config()):
        answers = list(generate_answers(sequences, config))
        outcomes = check_answers(sequences, answers)
        print(f"{','.join(config.proposers)}: {sum(outcomes)} of {len(outcomes)}")
        for answer, is_correct in zip(answers, outcomes, strict=True):
            print(f"  {'correct' if is_correct else 'wrong'} {answer.formula if answer else ''}")


def main():
    benchmarks = {
        "default": lambda sequences: benchmark_defaults(sequences, args.terms),
        "reserved": benchmark_reserved,
        "model": lambda sequences: benchmark_model(sequences, args.corpus),
        "proposers": benchmark_proposers,
        "time": benchmark_timeouts,
        "showcase": benchmark_showcase,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--terms", type=int, default=25, help="the input length for `default`")
    args = parser.parse_args()
    file_name = "showcase.txt" if args.benchmark == "showcase" else "benchmark.txt"
    if args.benchmark == "reserved":
        dataset = load_dataset([args.data / "stripped-extra.gz"], [args.data / "benchmark.txt"])
        entries = [
            entry for entry in dataset.reserved if len(entry.terms) >= MIN_RESERVED_TERM_COUNT
        ]
    else:
        entries = read_entries(args.data / file_name)
    sequences = [entry.terms[:35] for entry in entries][:: args.every]
    print(f"{len(sequences):,} sequences")
    warmup_terms = random.Random(0).sample(range(100), 25)  # unsolvable, so every proposer loads
    list(generate_results([warmup_terms], build_config()))
    benchmarks[args.benchmark](sequences)


if __name__ == "__main__":
    main()
