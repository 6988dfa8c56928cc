"""Evaluation by the protocol of d'Ascoli et al.: given only the first terms, predict the next.

Their metric acc(n_pred, tolerance) is the fraction of sequences whose largest relative error, over
the n_pred predicted terms, is within the tolerance.
"""

import itertools
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flint import fmpq

from conjecture.errors import InputError
from conjecture.model.config import check_range
from conjecture.parallel import ExecutionConfig
from conjecture.sequences.config import (
    DEFAULT_INPUT_TERM_COUNT,
    NUMERIC,
    REALS,
    EvaluationConfig,
    GenerateConfig,
    resolve_model_directory,
)
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.generation.inference import load_sequence_model, predict_next_terms
from conjecture.sequences.generation.pipeline import generate_sequences
from conjecture.sequences.io.numerals import parse_row
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs import dascoli_generator
from conjecture.sequences.tasks import reals

Terms = tuple[Exact, ...]
Trial = tuple[Terms, Terms]  # the input terms, and the expected next terms

PAPER_TOLERANCE = 1e-10
_DEFAULT_TRIAL_COUNT = 500
_BATCH_SIZE = 256


@dataclass(frozen=True)
class Score:
    """The result of `evaluate` for a sequence model. The first five fields are fractions."""

    accuracy: float  # the top formula predicts all `next` terms
    majority_baseline: float  # the accuracy of always giving the most frequent continuation
    next_one: float  # the top formula predicts the first of them
    answered: float
    with_guesses: float  # the accuracy if the numeric model answers where there is no formula
    sequences: int
    too_short: int  # sequences skipped because they have too few terms
    next: int
    tolerance: float
    seconds: float

    def to_json(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "majority_baseline": self.majority_baseline,
            "next_one": self.next_one,
            "answered": self.answered,
            "with_guesses": self.with_guesses,
            "sequences": self.sequences,
            "too_short": self.too_short,
            "next": self.next,
            "tolerance": self.tolerance,
            "seconds": self.seconds,
        }


def _convert_to_fraction(value: Exact | float) -> fmpq:
    return fmpq(*value.as_integer_ratio()) if isinstance(value, float) else fmpq(value)


def is_within_tolerance(predicted: Sequence[Exact], expected: Terms, tolerance: float) -> bool:
    """Return whether `predicted` starts with `expected`, up to the relative error `tolerance`."""
    bound = _convert_to_fraction(float(tolerance))
    xs = map(_convert_to_fraction, predicted)
    ys = map(_convert_to_fraction, expected)
    is_close = all(abs(x - y) <= bound * abs(y) for x, y in zip(xs, ys, strict=False))
    return is_close and len(predicted) >= len(expected)


def round_to_digits(values: Sequence[float], digit_count: int) -> Terms:
    """Return `values` as the reader parses them when printed with `digit_count` digits."""
    texts = [f"{value * (abs(value) > 1e-150):.{digit_count - 1}e}" for value in values]
    return parse_row(texts, "the generator")


def sample_trials(
    is_real: bool,
    count: int,
    next_count: int,
    max_operators: int,
    input_length: int | None = None,
    seed: str = "evaluation",
) -> Iterator[Trial]:
    """Yield `count` trials from d'Ascoli's real or integer generator. No training uses `seed`.

    Each has `input_length` input terms (a random number if None) and `next_count` next terms.
    """
    check_range("terms and --next together", (input_length or 0) + next_count, 1, 200)
    rng = random.Random(seed)
    generator = reals if is_real else dascoli_generator
    for _ in range(count):
        *_, terms = generator.sample_recurrence(rng, next_count, max_operators, input_length)
        inputs = terms[:-next_count]
        yield round_to_digits(inputs, 17) if is_real else tuple(inputs), tuple(terms[-next_count:])


def _predict_continuations(
    inputs: list[Terms], config: GenerateConfig
) -> Iterator[tuple[Terms, Terms]]:
    """Yield, for each input, the top answer's next terms and the numeric model's fallback."""
    if load_sequence_model(config.model).signature.task == NUMERIC:
        for batch in itertools.batched(inputs, _BATCH_SIZE, strict=False):
            yield from ((tuple(terms), ()) for terms in predict_next_terms(batch, config))
    else:
        for result in generate_sequences(map(Entry, inputs), config, ExecutionConfig()):
            yield result.candidates[0].next if result.candidates else (), result.guess


def evaluate_trials(
    trials: list[Trial], config: GenerateConfig, tolerance: float, report: Callable[[str], None]
) -> Score:
    """Run `generate` with `config` on `trials`. `report` receives progress messages."""
    start_time = time.monotonic()
    correct_count = first_correct_count = answered_count = fallback_correct_count = 0
    continuations = [expected for _, expected in trials]
    predictions = _predict_continuations([inputs for inputs, _ in trials], config)
    outcomes = zip(continuations, predictions, strict=True)
    for done_count, (expected, (predicted, fallback)) in enumerate(outcomes, 1):
        correct_count += is_within_tolerance(predicted, expected, tolerance)
        first_correct_count += is_within_tolerance(predicted, expected[:1], tolerance)
        answered_count += bool(predicted)
        fallback_correct_count += is_within_tolerance(predicted or fallback, expected, tolerance)
        accuracy = correct_count / done_count
        report(f"{done_count:,} of {len(trials):,} sequences, {accuracy:.1%} correct")
    return Score(
        accuracy=correct_count / len(trials),
        majority_baseline=max(Counter(continuations).values()) / len(trials),
        next_one=first_correct_count / len(trials),
        answered=answered_count / len(trials),
        with_guesses=fallback_correct_count / len(trials),
        sequences=len(trials),
        too_short=0,
        next=config.next,
        tolerance=tolerance,
        seconds=round(time.monotonic() - start_time, 2),
    )


def evaluate_sequence_model(
    model: str | Path,
    data_path: Path | None,
    generate_config: GenerateConfig,
    config: EvaluationConfig,
    report: Callable[[str], None],
) -> Score:
    """Evaluate `model` on the sequences in `data_path`.

    If that is None, use random recurrences: real ones for a `reals` model, and otherwise integers.
    """
    next_count = generate_config.next
    check_range("next", next_count, 1)
    generate_config = replace(generate_config, model=resolve_model_directory(model))
    if data_path is None:
        is_real = load_sequence_model(generate_config.model).signature.task == REALS
        count = config.limit or _DEFAULT_TRIAL_COUNT
        trials = list(sample_trials(is_real, count, next_count, config.operators, config.terms))
        default_tolerance = PAPER_TOLERANCE
    else:
        entries = list(read_entries(data_path))
        count = min(config.limit or len(entries), len(entries))
        input_length = config.terms or DEFAULT_INPUT_TERM_COUNT
        length = input_length + next_count
        sample = [entries[i * len(entries) // count].terms[:length] for i in range(count)]
        trials = [(t[:input_length], t[input_length:]) for t in sample if len(t) == length]
        if not trials:
            raise InputError(f"no sequence has the {length} terms needed. Lower --terms or --next.")
        default_tolerance = PAPER_TOLERANCE if entries[0].is_real else 0.0
    tolerance = default_tolerance if config.tolerance is None else config.tolerance
    score = evaluate_trials(trials, generate_config, tolerance, report)
    return replace(score, too_short=count - len(trials))
