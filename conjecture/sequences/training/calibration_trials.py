"""The inputs that confidence is calibrated on, and the outcomes of `generate` on them."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Never

from conjecture.parallel import Batch, ExecutionConfig
from conjecture.sequences.approximate import ranker as real_ranker
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting import confidence
from conjecture.sequences.fitting.candidates import HORIZON
from conjecture.sequences.fitting.confidence import Features
from conjecture.sequences.generation.pipeline import search_chunk
from conjecture.sequences.generation.proposer import propose_candidates
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.results import Candidate
from conjecture.sequences.training.datasets import load_dataset
from conjecture.sequences.training.evaluation import Terms, round_to_digits, sample_trials

_INPUT_LENGTHS = (5, 7, 9, 12, 15, 15, 20, 25, 25, 40)
_MIN_LONG_LENGTH = 12
_MAX_LONG_LENGTH = 25
_DIGIT_COUNTS = (4, 6, 9, 17)
_MAX_OPERATORS = 7
_SEED = "confidence"
_CHUNK_SIZE = 8
_CONFIG = GenerateConfig(next=HORIZON, lookup=False, find_equivalents=False, min_confidence=0)

type Case = list[tuple[Features, bool]]  # for each candidate, its features and if it was correct


class CalibrationTrial(NamedTuple):
    inputs: Terms
    expected: Terms
    is_screened: bool = False  # skipped unless a cheap attempt fits, as few harder sequences do


def _build_exact_trials(
    entries: Sequence[Entry], max_lengths: Sequence[int], is_screened: bool
) -> Iterator[CalibrationTrial]:
    """Yield trials from `entries` in a seeded random order, cycling through `max_lengths`."""
    shuffled = random.Random(_SEED).sample(entries, len(entries))
    for entry, max_length in zip(shuffled, itertools.cycle(max_lengths)):
        length = min(max_length, len(entry.terms) - HORIZON)
        if length >= _INPUT_LENGTHS[0]:
            expected = entry.terms[length : length + HORIZON]
            yield CalibrationTrial(entry.terms[:length], expected, is_screened)


def build_mixed_trials(
    sequences_file: Path, extra_file: Path, benchmark_files: Sequence[Path]
) -> Iterator[CalibrationTrial]:
    """Yield trials from `sequences_file`, the harder `extra_file` and the generator, as 17:15:3.

    Those from `sequences_file` are reserved. The reserved part of `extra_file` is only large enough
    to test on, so its training part is used.
    """
    dataset = load_dataset([sequences_file, extra_file], benchmark_files)
    extra_ids = {entry.id for entry in read_entries(extra_file)}
    easier = [entry for entry in dataset.reserved if entry.id not in extra_ids]
    harder = [entry for entry in dataset.training if entry.id in extra_ids]
    # Only long inputs get confident answers, whose errors are rare, so they need more trials.
    long_harder = [entry for entry in harder if len(entry.terms) >= _MIN_LONG_LENGTH + HORIZON]
    generated = sample_trials(False, len(easier), HORIZON, _MAX_OPERATORS, seed=_SEED)
    streams = (
        (_build_exact_trials(easier, _INPUT_LENGTHS, is_screened=False), 17),
        (_build_exact_trials(harder, _INPUT_LENGTHS, is_screened=True), 6),
        (_build_exact_trials(long_harder, [_MAX_LONG_LENGTH], is_screened=True), 9),
        (itertools.starmap(CalibrationTrial, generated), 3),
    )
    batches = (itertools.batched(trials, size, strict=False) for trials, size in streams)
    for group in zip(*batches, strict=False):
        yield from itertools.chain(*group)


def sample_real_trials(count: int) -> Iterator[CalibrationTrial]:
    """Yield up to `count` random real recurrences, cycling through the numbers of digits."""
    trials = sample_trials(True, count, HORIZON, _MAX_OPERATORS, seed=_SEED)
    for (inputs, expected), digit_count in zip(trials, itertools.cycle(_DIGIT_COUNTS)):
        terms = round_to_digits(inputs, digit_count)
        # Decimals that are all integers are read as exact terms, which have other features.
        if Entry(terms).is_real:
            yield CalibrationTrial(terms, expected)


def _is_correct(candidate: Candidate, expected: Terms) -> bool:
    if candidate.error is None:
        return candidate.next == expected
    return real_ranker.matches_continuation(candidate, expected)


def _run_trial(trial: CalibrationTrial) -> Case:
    if trial.is_screened and not propose_candidates(
        trial.inputs, 0, [], _CONFIG, is_thorough=False
    ):
        return []
    ((candidates, _),) = search_chunk(_CONFIG, [Entry(trial.inputs)])
    return [(each.features, _is_correct(each, trial.expected)) for each in candidates]


def _run_chunk(trials: Sequence[CalibrationTrial]) -> list[Case]:
    return list(map(_run_trial, trials))


def _raise_failure(trial: CalibrationTrial, cause: str) -> Never:
    raise RuntimeError(f"the trial with inputs {trial.inputs} failed: {cause}")


def run_trials(trials: Iterable[CalibrationTrial], execution: ExecutionConfig) -> Iterator[Case]:
    """Yield the case of each of `trials`, with candidates of any confidence."""
    batch: Batch[CalibrationTrial, Case] = Batch(
        process_chunk=_run_chunk,
        make_failure=_raise_failure,
        chunk_size=_CHUNK_SIZE,
        settings={},
        format_version=confidence.FORMAT,
        serialize_item=repr,
    )
    return batch.run_items(trials, execution)
