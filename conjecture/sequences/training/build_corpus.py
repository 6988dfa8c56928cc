"""`build-pairs recurrences`: split the sequences, mine programs, label, and add synthetic pairs."""

import itertools
import multiprocessing
import os
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.errors import InputError
from conjecture.model.corpus import METADATA_FILE
from conjecture.outputs import check_replaceable, stage_directory
from conjecture.processes import exit_with_parent
from conjecture.sequences.config import PairsConfig, resolve_model_directory
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.programs import mining, opcodes
from conjecture.sequences.programs.execution import convert_to_formula
from conjecture.sequences.programs.program import Program
from conjecture.sequences.tasks import corpus, synthetic
from conjecture.sequences.tasks.corpus import Pair
from conjecture.sequences.training import labels
from conjecture.sequences.training.datasets import get_id, load_dataset

_LABEL_CHUNK_SIZE = 500
_SYNTHETIC_CHUNK_SIZE = 5000


@dataclass(frozen=True)
class _TrainingSequence:
    entry: Entry
    programs: list[Program]  # unchecked; from its formulas, and from mining


def build_recurrence_corpus(
    path: Path | None, output_directory: Path, config: PairsConfig, report: Callable[[str], None]
) -> dict[str, Any]:
    """Build a corpus in `output_directory` from the sequences in `path`; return its metadata.

    If `path` is None, all pairs are synthetic. `report` receives progress messages.
    """
    if (output_directory / METADATA_FILE).exists():
        raise InputError(f"{output_directory} already holds a corpus. Choose another --out.")
    for file_name in (corpus.PAIRS_FILE, corpus.PROGRAMS_FILE, corpus.RESERVED_FILE):
        check_replaceable(output_directory / file_name)
    dataset = load_dataset([path] if path else [], config.exclude)
    training, reserved = dataset.training, dataset.reserved
    report(f"{len(training):,} sequences to train on, {len(reserved):,} reserved")
    texts = labels.collect_formula_texts(training, config.formulas)
    sequences = [
        _TrainingSequence(
            entry, [each for text in texts[get_id(entry)] for each in labels.extract_programs(text)]
        )
        for entry in training
    ]
    # The shipped programs may come from sequences that the caller wants to exclude.
    programs = (
        _read_seed_programs(config.programs)
        if config.programs or not path
        else opcodes.stack_rows([])
    )
    mined_count = 0
    if sequences:
        programs, mined_count = _mine_programs(sequences, programs, config, report)
    summary = corpus.BuildSummary(
        training_count=len(training),
        reserved_count=len(reserved),
        excluded_count=dataset.excluded_count,
        mined_count=mined_count,
        program_count=len(programs),
        seed=config.seed,
    )
    pairs = itertools.chain(
        _generate_labelled_pairs(sequences, report),
        _generate_synthetic_pairs(programs, config, report),
    )
    with stage_directory(output_directory, METADATA_FILE) as staging_directory:
        return corpus.write_corpus(staging_directory, pairs, programs, reserved, summary)


def _read_seed_programs(source: Path | None) -> opcodes.Row:
    """Read the programs of `source`: a file, a corpus or model, or None for the shipped model."""
    path = resolve_model_directory(source)
    return corpus.read_programs(path / corpus.PROGRAMS_FILE if path.is_dir() else path)


def _mine_programs(
    sequences: list[_TrainingSequence],
    seed_rows: opcodes.Row,
    config: PairsConfig,
    report: Callable[[str], None],
) -> tuple[opcodes.Row, int]:
    """Append to each sequence its mined program, if one is found.

    Return the programs to store in the corpus, and the number of sequences solved.
    """
    formula_rows = []
    for sequence in sequences:
        for program in sequence.programs[:1]:
            row = opcodes.encode_program(program, sequence.entry.terms[: program.order])
            if row is not None and program.is_well_scoped:
                formula_rows.append(row)
    targets = [sequence for sequence in sequences if labels.is_mining_target(sequence.entry)]

    def report_progress(tried_count: int, solved_count: int) -> None:
        report(f"mining: {tried_count:,} programs tried, {solved_count:,} sequences solved")

    mined_rows = mining.mine_programs(
        [opcodes.take_int64_prefix(t.entry.terms[: mining.COMPARED_TERM_COUNT]) for t in targets],
        seeds=opcodes.stack_rows([*seed_rows, *formula_rows]),
        seconds=60 * config.minutes,
        rng=np.random.default_rng(config.seed),
        thread_count=os.cpu_count() or 1,
        report=report_progress,
    )
    for index, row in mined_rows.items():
        targets[index].programs.append(opcodes.decode_program(row)[0])
    short_rows = [row for row in formula_rows if row[opcodes.SIZE] <= labels.MAX_KEPT_SIZE]
    rows = opcodes.stack_rows([*seed_rows, *mined_rows.values(), *short_rows])
    return np.unique(rows, axis=0), len(mined_rows)


def _label_sequences(sequences: Sequence[_TrainingSequence]) -> list[Pair]:
    pairs = []
    for sequence in sequences:
        terms = sequence.entry.terms[: labels.CHECKED_TERM_COUNT]
        if len(terms) >= labels.MIN_TERM_COUNT:
            pairs += [
                Pair(get_id(sequence.entry), terms, fit.template, format_formula(fit.formula))
                for fit in labels.find_labels(terms, sequence.programs)
                if fit.template
            ]
    return pairs


def _create_executor(chunk_count: int) -> Executor:
    # Forked workers share the compiled code, and do not rerun the caller's script.
    if chunk_count > 2 and "fork" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(
            mp_context=context, initializer=exit_with_parent, initargs=(os.getpid(),)
        )
    return ThreadPoolExecutor(1)


def _generate_labelled_pairs(
    sequences: list[_TrainingSequence], report: Callable[[str], None]
) -> Iterator[Pair]:
    chunks = list(itertools.batched(sequences, _LABEL_CHUNK_SIZE, strict=False))
    with _create_executor(len(chunks)) as executor:
        for done_count, pairs in enumerate(executor.map(_label_sequences, chunks), 1):
            report(f"labelling: {done_count / len(chunks):.0%}")
            yield from pairs


def _generate_synthetic_pairs(
    programs: opcodes.Row, config: PairsConfig, report: Callable[[str], None]
) -> Iterator[Pair]:
    rng = random.Random(config.seed)
    pool = synthetic.MutationPool(programs)
    for done_count in range(0, config.count, _SYNTHETIC_CHUNK_SIZE):
        report(f"sampling: {done_count:,} of {config.count:,} pairs")
        count = min(_SYNTHETIC_CHUNK_SIZE, config.count - done_count)
        for pair in synthetic.sample_pairs(pool, rng, count, config.paper):
            formula = format_formula(convert_to_formula(pair.program, pair.initial))
            yield Pair(pair.source, tuple(pair.terms), pair.program, formula)
