"""`build_pairs`, `train` and `evaluate`: building corpora, and training and scoring models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from conjecture.api.options import (
    BatchSize,
    DecoderLayers,
    Device,
    Exclusions,
    FormulaFiles,
    Option,
    OutputDirectory,
    Seed,
    check_options,
    to_optional_path,
)
from conjecture.api.routing import (
    Subject,
    resolve_corpus_subject,
    resolve_model_subject,
    resolve_training_subject,
)
from conjecture.arithmetic.config import AMPLITUDES, SymbolConfig, reject_options
from conjecture.arithmetic.problem import TaskSource
from conjecture.errors import InputError
from conjecture.model.config import DEFAULT_MINUTES, TrainConfig, check_range
from conjecture.model.distributed import lock_output_directory
from conjecture.model.progress import Progress
from conjecture.outputs import lock_directory
from conjecture.sequences.config import (
    DEFAULT_FRESH_FRACTION,
    EvaluationConfig,
    GenerateConfig,
    PairsConfig,
    resolve_model_directory,
)
from conjecture.statements.conjecturing.config import SplitConfig

if TYPE_CHECKING:
    from conjecture.arithmetic.training.evaluation import Evaluation
    from conjecture.sequences.training.evaluation import Score
    from conjecture.statements.conjecturing.evaluation import Accuracy

ProgressCallback = Callable[[str], None]  # receives one line of progress

_SEQUENCES = (Subject.SEQUENCES,)
_STATEMENTS = (Subject.STATEMENTS,)
_INTEGERS = (Subject.INTEGERS,)
_SAMPLED_CORPORA = (Subject.SEQUENCES, Subject.INTEGERS, Subject.AMPLITUDES)
_FORMULA_MODELS = (Subject.SEQUENCES, Subject.REALS)
_SEQUENCE_MODELS = (*_FORMULA_MODELS, Subject.NUMERIC)


def ignore_progress(_: object) -> None:
    pass


def format_progress(progress: Progress) -> str:
    """Return a line with the budget used, the loss and the latest validation accuracy."""
    line = (
        f"{progress.budget_fraction:.0%}: {progress.examples:,} examples, loss {progress.loss:.3f}"
    )
    if progress.history:
        line += f", validation {progress.history[-1]['accuracy']:.1%}"
    return line


def build_pairs(
    source: str | Path,
    file: str | Path | None = None,
    *,
    out: OutputDirectory,
    minutes: Annotated[float, Option("Time for mining.", _SEQUENCES)] = PairsConfig.minutes,
    count: Annotated[
        int | None, Option("Number of pairs to sample [default: by source].", _SAMPLED_CORPORA)
    ] = None,
    paper: Annotated[
        float, Option("Fraction of them from the generator of d'Ascoli et al.", _SEQUENCES)
    ] = PairsConfig.paper,
    seed: Seed = PairsConfig.seed,
    exclude: Exclusions = (),
    formulas: FormulaFiles = (),
    programs: Annotated[
        str | Path | None, Option("Mined programs to start from.", _SEQUENCES)
    ] = None,
    hold_out: Annotated[
        float, Option("Fraction of theorems to hold out.", _STATEMENTS)
    ] = SplitConfig.hold_out,
    hold_out_articles: Annotated[
        float, Option("Fraction of articles to hold out.", _STATEMENTS)
    ] = SplitConfig.hold_out_articles,
    pairing: Annotated[
        str, Option("How statements are paired.", _STATEMENTS)
    ] = SplitConfig.pairing,
    report: ProgressCallback = ignore_progress,
    **task: Any,
) -> dict[str, Any]:
    """Write a corpus of training pairs to `out`, and return its counts.

    `source` is `recurrences`, with a `file` of sequences to mine, or a library, with a `file` of
    results from `generate` whose proved conjectures are to be paired too. It may also be an integer
    task, or `amplitudes` with the `file` of a symbol; `task` takes the fields of `TaskConfig` or
    `SymbolConfig`.
    """
    subject = resolve_corpus_subject(source)
    check_options(build_pairs, locals(), subject, source)
    path = to_optional_path(file)
    directory = Path(out)
    if subject in (Subject.INTEGERS, Subject.AMPLITUDES):
        check_range("count", count, 1)
        build = _build_integer_corpus if subject is Subject.INTEGERS else _build_amplitude_corpus
        with lock_directory(directory):
            return build(source, path, directory, count, seed, task, report)
    reject_options(task, source)
    if subject is Subject.STATEMENTS:
        split_config = SplitConfig(hold_out, hold_out_articles, seed, pairing)

        from conjecture.statements.conjecturing.build_corpus import build_corpus

        with lock_directory(directory):
            return build_corpus(source, path, directory, split_config, report)
    config = PairsConfig(
        minutes=minutes,
        count=PairsConfig.count if count is None else count,
        paper=paper,
        seed=seed,
        exclude=tuple(map(Path, exclude)),
        formulas=tuple(map(Path, formulas)),
        programs=to_optional_path(programs),
    )

    from conjecture.sequences.training.build_corpus import build_recurrence_corpus

    with lock_directory(directory):
        return build_recurrence_corpus(path, directory, config, report)


def _build_integer_corpus(
    source: str | Path,
    path: Path | None,
    output_directory: Path,
    count: int | None,
    seed: int,
    task_options: dict[str, Any],
    report: ProgressCallback,
) -> dict[str, Any]:
    from conjecture.arithmetic.data.corpus import build_corpus
    from conjecture.arithmetic.problems.corpus import build_problem_corpus
    from conjecture.arithmetic.problems.generator import ProblemGenerator
    from conjecture.arithmetic.training.sources import (
        build_task_config,
        find_problem,
        resolve_task_name,
    )

    task_name = resolve_task_name(source)
    assert task_name
    if path:
        raise InputError(f"`{task_name}` generates its own examples. Omit {path}.")
    config = build_task_config(task_name, task_options)
    if named_problem := find_problem(task_name, config):
        generator = ProblemGenerator(*named_problem, config)
        return build_problem_corpus(generator, count, seed, output_directory, report)
    return build_corpus(task_name, config, count, seed, output_directory, report)


def _build_amplitude_corpus(
    source: str | Path,
    path: Path | None,
    output_directory: Path,
    count: int | None,
    seed: int,
    task_options: dict[str, Any],
    report: ProgressCallback,
) -> dict[str, Any]:
    if not path:
        raise InputError(f"`{source}` needs the file of a symbol. Give it after `{AMPLITUDES}`.")

    from conjecture.arithmetic.amplitudes.experiments import build_experiment

    config = SymbolConfig.from_options(task_options, source)
    return build_experiment(path, config, count, seed, output_directory, report)


def train(
    source: TaskSource,
    *,
    out: OutputDirectory,
    minutes: Annotated[
        float | None, Option(f"Time to train for [default: {DEFAULT_MINUTES:g}].")
    ] = None,
    examples: Annotated[int | None, Option("Examples to train on.")] = None,
    width: Annotated[int | None, Option("Model width [default: by budget].")] = None,
    layers: Annotated[
        int | None, Option("Layers in the encoder and in the decoder [default: by budget].")
    ] = None,
    batch: BatchSize = None,
    rate: Annotated[float | None, Option("Peak learning rate [default: by task].")] = None,
    seed: Seed = TrainConfig.seed,
    device: Device = None,
    threads: Annotated[int | None, Option("CPU threads [default: all].")] = None,
    start: Annotated[
        str | Path | None, Option("A model that supplies the initial weights.", accepts_name=True)
    ] = None,
    fresh: Annotated[
        float, Option("Fraction of examples generated on the fly.", _SEQUENCES)
    ] = DEFAULT_FRESH_FRACTION,
    heads: Annotated[int | None, Option("Attention heads [default: by width].")] = None,
    decoder_layers: DecoderLayers = None,
    encoder_only: Annotated[bool, Option("Classify, with no decoder.")] = False,
    optimizer: Annotated[
        str | None, Option("As in Int2Int, such as adam,lr=1e-4 [default: Muon].")
    ] = None,
    positions: Annotated[
        str | None, Option("learned, sinusoidal, rotary, relative or none [default: learned].")
    ] = None,
    embedding: Annotated[
        str | None,
        Option("windows of digits, or plain tokens [default: windows where possible].", _INTEGERS),
    ] = None,
    dropout: Annotated[float, Option("Dropout probability in each residual branch.")] = 0.0,
    extend: Annotated[bool, Option("Continue the run in --out to a larger total budget.")] = False,
    tensorboard: Annotated[bool, Option("Write TensorBoard logs in --out.")] = False,
    test: Annotated[
        str | Path | None, Option("Examples to score an integer task on.", _INTEGERS)
    ] = None,
    report: Callable[[Progress], None] = ignore_progress,
    preparing: ProgressCallback = ignore_progress,
    **task: Any,
) -> Progress:
    """Train a model into `out`. Repeat a call to resume it.

    `source` is a corpus directory, `recurrences`, a built-in task, a function or Problem (itself or
    as `module:name`), a CSV file of integers or a file of token pairs. For all but the first two,
    `task` takes the fields of `TaskConfig`, and `test` a file of examples to score on. `preparing`
    receives progress while the data loads, and `report` after each step.
    """
    subject = (
        resolve_training_subject(source) if isinstance(source, str | Path) else Subject.INTEGERS
    )
    check_options(train, locals(), subject, source)
    if optimizer and rate:
        raise InputError("--optimizer sets its own rate, as in adam,lr=0.001. Omit --rate.")
    config = TrainConfig(
        minutes=minutes,
        examples=examples,
        width=width,
        layers=layers,
        batch=batch,
        rate=TrainConfig.rate if rate is None else rate,
        seed=seed,
        device=device,
        threads=threads,
        start=str(resolve_model_directory(start)) if start else None,
        heads=heads,
        decoder_layers=0 if encoder_only else decoder_layers,
        optimizer=optimizer,
        positions=None if positions == "learned" else positions,
        dropout=dropout or None,
        extend=extend,
        tensorboard=tensorboard,
    )
    directory = Path(out)
    if extend or directory.is_dir():
        from conjecture.model.checkpoint import CHECKPOINT_FILE
        from conjecture.model.resuming import inherit_settings

        config = inherit_settings(config, directory / CHECKPOINT_FILE)
    if subject is Subject.INTEGERS:
        from conjecture.arithmetic.training.embedding import TOKENS, resolve_embedding
        from conjecture.arithmetic.training.sources import build_task_config, load_integer_task

        embedding = resolve_embedding(embedding, config, directory)
        task_config = build_task_config(source, task)
        test_path = to_optional_path(test)
        integer_task = load_integer_task(
            source, task_config, seed, test_path, preparing, prefers_labels=embedding != TOKENS
        )

        from conjecture.arithmetic.training.train import train_integer_model

        with lock_output_directory(directory):
            return train_integer_model(integer_task, config, rate, embedding, directory, report)
    assert isinstance(source, str | Path)
    reject_options(task, source)
    if subject is Subject.STATEMENTS:
        return _train_statement_model(Path(source), config, directory, report, preparing)

    from conjecture.sequences.training.train import train_sequence_model

    with lock_output_directory(directory):
        return train_sequence_model(source, fresh, config, directory, report)


def _train_statement_model(
    corpus_directory: Path,
    config: TrainConfig,
    output_directory: Path,
    report: Callable[[Progress], None],
    preparing: ProgressCallback,
) -> Progress:
    from conjecture.model.trainer import train_model
    from conjecture.statements.conjecturing.task import StatementTask

    task = StatementTask(corpus_directory, preparing)
    with lock_output_directory(output_directory):
        task.check_output_directory(output_directory)
        progress = train_model(task, task.apply_defaults(config), output_directory, report)
        task.copy_artifacts(output_directory)
    return progress


def evaluate(
    model: str | Path,
    data: TaskSource | None = None,
    *,
    terms: Annotated[int | None, Option("Number of input terms.", _SEQUENCE_MODELS)] = None,
    next: Annotated[
        int, Option("Number of further terms to score.", _SEQUENCE_MODELS)
    ] = GenerateConfig.next,
    beam: Annotated[
        int | None, Option(f"Beam size [default: {GenerateConfig.beam}; 1 for integers].")
    ] = None,
    proposers: Annotated[
        Sequence[str],
        Option("Proposers, separated by commas.", _FORMULA_MODELS, is_comma_separated=True),
    ] = GenerateConfig.proposers,
    fill: Annotated[bool, Option("Do not refit the model's constants.", _FORMULA_MODELS)] = True,
    limit: Annotated[
        int | None, Option("Score an evenly spaced sample of this size.", minimum=1)
    ] = None,
    timeout: Annotated[
        float, Option("Seconds for each sequence.", _FORMULA_MODELS)
    ] = GenerateConfig.timeout,
    operators: Annotated[
        int, Option("Maximum number of operators in a random sequence.", _SEQUENCE_MODELS)
    ] = EvaluationConfig.operators,
    tolerance: Annotated[
        float | None,
        Option("Relative error that counts as correct.", (*_SEQUENCE_MODELS, *_INTEGERS)),
    ] = None,
    sampling: Annotated[
        str | None, Option("Distribution of new operands, as in `train`.", _INTEGERS)
    ] = None,
    outcomes: Annotated[
        str | None, Option("Distribution of new answers, as in `train`.", _INTEGERS)
    ] = None,
    seed: Annotated[
        int | None, Option("Seed of new examples of an integer task.", _INTEGERS)
    ] = None,
    minint: Annotated[int | None, Option("Smallest new operand.", _INTEGERS)] = None,
    maxint: Annotated[int | None, Option("Largest new operand.", _INTEGERS)] = None,
    min_size: Annotated[int | None, Option("Smallest new list length.", _INTEGERS)] = None,
    max_size: Annotated[int | None, Option("Largest new list length.", _INTEGERS)] = None,
    dim1: Annotated[int | None, Option("Rows of a new matrix.", _INTEGERS)] = None,
    dim2: Annotated[int | None, Option("Columns of a new matrix.", _INTEGERS)] = None,
    report: ProgressCallback = ignore_progress,
) -> Score | Accuracy | Evaluation:
    """Score `model` on `data`, or on a sample of `limit` of its items.

    A sequence model gets `terms` terms of each sequence, and its top answer is scored on the `next`
    ones. Without `data`, the sequences come from the generator of d'Ascoli et al. For a statement
    model, `data` is the corpus that it was trained on.

    An integer model decodes greedily unless `beam` is given. Without `data`, it is scored on inputs
    that it was not trained on, which `sampling`, `outcomes` and `seed` generate anew, in the
    range of training or from `minint` to `maxint`, with the given sizes. `data` may be the
    function or Problem that it learned.
    """
    subject = resolve_model_subject(model)
    check_options(evaluate, locals(), subject, model)
    if subject is Subject.INTEGERS:
        from conjecture.arithmetic.training.evaluation import evaluate_integer_model
        from conjecture.arithmetic.training.predictor import IntegerPredictor

        predictor = IntegerPredictor.load(Path(model))
        if tolerance is not None:
            predictor = predictor.with_tolerance(tolerance)
        beam_size = 1 if beam is None else beam
        ranges = {"minint": minint, "maxint": maxint, "min_size": min_size, "max_size": max_size}
        ranges |= {"dim1": dim1, "dim2": dim2}
        return evaluate_integer_model(
            predictor, data, beam_size, limit, seed, sampling, outcomes, report, ranges
        )
    if not isinstance(data, str | Path | None):
        raise InputError(f"`{model}` is not a model of a function. Give `data` as a path.")
    beam_size = GenerateConfig.beam if beam is None else beam
    data_path = to_optional_path(data)
    if subject is Subject.STATEMENTS:
        from conjecture.statements.conjecturing.evaluation import evaluate_model

        return evaluate_model(Path(model), data_path, beam_size, limit, report)
    if data and operators != EvaluationConfig.operators:
        reject_options(["operators"], data)
    generate_config = GenerateConfig(
        beam=beam_size,
        next=next,
        proposers=tuple(proposers),
        lookup=False,
        fill=fill,
        timeout=timeout,
    )
    config = EvaluationConfig(terms, limit, operators, tolerance)

    from conjecture.sequences.training.evaluation import evaluate_sequence_model

    return evaluate_sequence_model(model, data_path, generate_config, config, report)
