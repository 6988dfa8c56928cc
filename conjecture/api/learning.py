"""`learn`: self-learning on files of sequences."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

from conjecture.api.options import (
    BatchSize,
    DecoderLayers,
    Device,
    Exclusions,
    FormulaFiles,
    Jobs,
    Option,
    OutputDirectory,
    Scheduler,
    Seed,
    check_options,
)
from conjecture.api.training import ProgressCallback, ignore_progress
from conjecture.model.config import DEFAULT_MINUTES, TrainConfig
from conjecture.outputs import lock_directory
from conjecture.parallel import ExecutionConfig
from conjecture.sequences.config import RECURRENCES, LearnConfig, resolve_model_directory
from conjecture.sequences.training.round_report import RoundReport


def learn(
    files: str | Path | Sequence[str | Path],
    *,
    out: OutputDirectory,
    rounds: Annotated[int, Option("Rounds of proposing and retraining.")] = LearnConfig.rounds,
    start: Annotated[
        str | Path, Option("The model and programs to start from.", accepts_name=True)
    ] = RECURRENCES,
    formulas: FormulaFiles = (),
    exclude: Exclusions = (),
    mutants: Annotated[int, Option("Programs to mine in each round.")] = LearnConfig.mutant_count,
    family_sequences: Annotated[
        int, Option("Sequences to label in each round with the solver that suits them.")
    ] = LearnConfig.family_sequence_count,
    model_sequences: Annotated[
        int, Option("Unsolved sequences for the model in each round.")
    ] = LearnConfig.model_sequence_count,
    solver_sequences: Annotated[
        int, Option("Unsolved sequences for the solvers and the search in each round.")
    ] = LearnConfig.solver_sequence_count,
    beam: Annotated[int, Option("Beam size.")] = LearnConfig.beam,
    fresh: Annotated[
        float, Option("The fraction of training examples that are synthetic.")
    ] = LearnConfig.fresh_fraction,
    minutes: Annotated[
        float | None, Option(f"Time to train for in each round [default: {DEFAULT_MINUTES:g}].")
    ] = None,
    examples: Annotated[int | None, Option("Examples to train on in each round.")] = None,
    width: Annotated[int | None, Option("Train a new model of this width.")] = None,
    layers: Annotated[int | None, Option("Train a new model with this many layers.")] = None,
    decoder_layers: DecoderLayers = None,
    batch: BatchSize = None,
    rate: Annotated[float, Option("Peak learning rate.")] = 0.0015,
    seed: Seed = LearnConfig.seed,
    device: Device = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    report: ProgressCallback = ignore_progress,
    on_round: Callable[[RoundReport], None] = ignore_progress,
) -> list[RoundReport]:
    """Run self-learning on the sequences in `files`, and return a report of each round.

    Repeat a call to resume it, with more `rounds` if needed. `on_round` receives each report when
    its round ends. The last report names the final model, which `generate` takes as `model`.
    """
    check_options(learn, locals())
    config = LearnConfig(
        paths=tuple(map(Path, [files] if isinstance(files, str | Path) else files)),
        formulas=tuple(map(Path, formulas)),
        exclude=tuple(map(Path, exclude)),
        start=resolve_model_directory(start),
        rounds=rounds,
        mutant_count=mutants,
        family_sequence_count=family_sequences,
        model_sequence_count=model_sequences,
        solver_sequence_count=solver_sequences,
        beam=beam,
        fresh_fraction=fresh,
        seed=seed,
    )
    training = TrainConfig(
        minutes=minutes,
        examples=examples,
        width=width,
        layers=layers,
        decoder_layers=decoder_layers,
        batch=batch,
        rate=rate,
        device=device,
        threads=jobs,
    )
    execution = ExecutionConfig(jobs, scheduler)

    from conjecture.sequences.training.self_learning import SelfLearning

    reports = []
    with lock_directory(Path(out)):
        for each in SelfLearning(Path(out), config, training, execution, report).run_rounds():
            on_round(each)
            reports.append(each)
    return reports
