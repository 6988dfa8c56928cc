"""`generate` and `verify`, and `fetch` for the data that they use."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from conjecture.api.options import Jobs, Option, Scheduler, check_options, to_optional_path
from conjecture.api.results import ResultStream
from conjecture.api.routing import (
    Subject,
    is_typed_identity,
    resolve_input_subject,
    resolve_prompt_subject,
)
from conjecture.errors import InputError
from conjecture.parallel import ExecutionConfig
from conjecture.sequences.config import (
    PLOT_SUFFIXES,
    GenerateConfig,
    resolve_model_directory,
)
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import TIMEOUT, ConjectureConfig

if TYPE_CHECKING:
    from conjecture.sequences.io.inputs import SequenceInput
    from conjecture.sequences.results import SequenceResult
    from conjecture.sequences.verification.verdicts import SequenceVerdict
    from conjecture.statements.conjecturing.results import StatementResult
    from conjecture.statements.verification import StatementVerdict

_SEQUENCES = (Subject.SEQUENCES,)
_STATEMENTS = (Subject.STATEMENTS,)
_PROPOSERS_HELP = f"Which of {','.join(GenerateConfig.proposers)} to use [default: all]."

Offset = Annotated[int | None, Option("Index of the first term [default: the input's, or 0].")]
Lookup = Annotated[bool, Option("Use no OEIS data and no network.")]
Library = Annotated[
    str | Path | None,
    Option("The library that defines a statement's symbols.", _STATEMENTS, accepts_name=True),
]
Premises = Annotated[int, Option("Maximum number of premises for a prover.", _STATEMENTS)]
ResultsFile = Annotated[
    str | Path | None, Option("Append results to this file, and resume from it.")
]


def generate(
    source: SequenceInput,
    *,
    beam: Annotated[int, Option("Beam size of the model.")] = GenerateConfig.beam,
    next: Annotated[
        int, Option("Number of further terms to give.", _SEQUENCES)
    ] = GenerateConfig.next,
    offset: Offset = None,
    array: Annotated[bool, Option("Read the rows as one rectangular array.", _SEQUENCES)] = False,
    proposers: Annotated[
        Sequence[str] | None, Option(_PROPOSERS_HELP, is_comma_separated=True)
    ] = None,
    lookup: Lookup = True,
    fill: Annotated[bool, Option("Do not refit the model's constants.")] = True,
    model: Annotated[
        str | Path | None, Option("A directory that `train` wrote.", accepts_name=True)
    ] = None,
    timeout: Annotated[float | None, Option("Seconds for each sequence or proof.")] = None,
    time_limit: Annotated[
        float, Option("CPU seconds for the search from each statement.", _STATEMENTS)
    ] = ConjectureConfig.time_limit,
    library: Library = None,
    toward: Annotated[
        Sequence[str], Option("A symbol or article to steer toward.", _STATEMENTS)
    ] = (),
    premises: Premises = Effort.premises,
    plot: Annotated[
        str | Path | None, Option("Plot the terms in this PNG, SVG or PDF.", _SEQUENCES)
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: ResultsFile = None,
) -> ResultStream[SequenceResult] | ResultStream[StatementResult]:
    """Propose formulas for each sequence in `source`, or analogues of each statement in it.

    `source` is terms, an A-number, a statement, a file, `-`, or a library or the name of one of its
    theorems or articles. `timeout` is in seconds for each sequence, or for each conjecture's proof.
    `time_limit` is in CPU seconds for the whole search from one statement.

    A long run uses `jobs` processes (by default, every core) or the Dask cluster at `scheduler`.
    It appends its results to the file `out`, and skips the items that already have one there.
    """
    execution = ExecutionConfig(jobs, scheduler, to_optional_path(out))
    subject = resolve_prompt_subject(source, library, toward)
    check_options(generate, locals(), subject)
    proposer_names = None if proposers is None else tuple(proposers)
    if subject is Subject.STATEMENTS:
        assert isinstance(source, str | Path)
        conjecture_config = ConjectureConfig(
            beam, proposer_names, tuple(toward), to_optional_path(model), time_limit
        )
        effort = Effort(premises, TIMEOUT if timeout is None else timeout)

        from conjecture.statements.conjecturing.pipeline import generate_statements

        return ResultStream(
            subject, generate_statements(source, library, conjecture_config, effort, execution)
        )
    config = GenerateConfig(
        beam=beam,
        next=next,
        offset=offset,
        proposers=GenerateConfig.proposers if proposer_names is None else proposer_names,
        lookup=lookup,
        fill=fill,
        model=resolve_model_directory(model),
        timeout=GenerateConfig.timeout if timeout is None else timeout,
    )
    return ResultStream(
        subject, _generate_formulas(source, config, execution, to_optional_path(plot), array)
    )


def _generate_formulas(
    source: SequenceInput,
    config: GenerateConfig,
    execution: ExecutionConfig,
    plot_path: Path | None,
    is_array: bool,
) -> Iterator[SequenceResult]:
    if plot_path and plot_path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"--plot is {plot_path}. Use the suffix {', '.join(PLOT_SUFFIXES)}.")

    from conjecture.sequences.io.inputs import combine_array, read_input

    entries = read_input(source, config.offset, config.lookup)
    if is_array:
        entries = iter([combine_array(entries)])
    # Reading ahead rejects invalid input before the slow import below.
    first_entries = list(itertools.islice(entries, 2 if plot_path else 1))
    if len(first_entries) > 1:
        raise InputError("--plot draws one sequence, and the input has several. Give one.")

    from conjecture.sequences.generation.pipeline import generate_sequences

    results = generate_sequences(itertools.chain(first_entries, entries), config, execution)
    return _plot_results(results, plot_path) if plot_path else results


def _plot_results(results: Iterator[SequenceResult], path: Path) -> Iterator[SequenceResult]:
    from conjecture.reporting.sequence_plot import save_sequence_plot

    for result in results:
        save_sequence_plot(result, path)
        yield result


def verify(
    claim: SequenceInput,
    source: SequenceInput | None = None,
    *,
    offset: Offset = None,
    lookup: Lookup = True,
    library: Library = None,
    premises: Premises = Effort.premises,
    timeout: Annotated[float | None, Option("Seconds for each claim.")] = None,
    export: Annotated[
        str | Path | None, Option("Write the TPTP problems here.", _STATEMENTS)
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: ResultsFile = None,
) -> ResultStream[SequenceVerdict] | ResultStream[StatementVerdict]:
    """Check the formula `claim` against the sequences in `source`.

    Without `source`, `claim` is a statement, a file of statements, an identity in n, or an OEIS
    entry whose own formulas are checked.

    `timeout` is in seconds for each claim. `jobs`, `scheduler` and `out` are
    as for `generate`.
    """
    execution = ExecutionConfig(jobs, scheduler, to_optional_path(out))
    is_identity = source is None and is_typed_identity(claim, library)
    is_formula = is_identity or source is not None
    subject = Subject.SEQUENCES if is_formula else resolve_input_subject(claim, library)
    if subject is Subject.SEQUENCES and library is not None:
        # The usual cause is a statement that the shell split into several arguments.
        raise InputError("--library takes one statement, in quotes, or one file.")
    check_options(verify, locals(), subject)
    if subject is Subject.STATEMENTS:
        from conjecture.statements.verification import verify_statements

        verdicts = verify_statements(
            str(claim),
            library=library,
            premises=premises,
            timeout=Effort.timeout if timeout is None else timeout,
            export=to_optional_path(export),
            execution=execution,
        )
        return ResultStream(subject, verdicts)

    from conjecture.sequences.verification.pipeline import verify_identity, verify_sequences

    if is_identity:
        results = verify_identity(str(claim), offset=offset, timeout=timeout, execution=execution)
        return ResultStream(subject, results)
    check = partial(
        verify_sequences, offset=offset, lookup=lookup, timeout=timeout, execution=execution
    )
    if source is None:
        return ResultStream(subject, check(None, claim))
    if not isinstance(claim, str | Path):
        raise InputError("`claim` must be text or a path. Give the claim first, then the terms.")
    return ResultStream(subject, check(claim, source))


def fetch(source: str, *entries: str) -> list[Path]:
    """Download `source` to the user's cache, and return the paths of its files.

    `source` is `mizar`, or `oeis` for the bulk files or only the A-numbers in `entries`.
    """
    if source.lower() == "mizar" and not entries:
        from conjecture.statements.loaders.fetch import fetch_mizar

        return [fetch_mizar()]
    if source.lower() != "oeis":
        name = " ".join((source, *entries))
        raise InputError(f"there is nothing called `{name}` to fetch. Use `oeis` or `mizar`.")

    from conjecture.sequences.io import oeis

    a_numbers = []
    for entry in entries:
        if not (a_number := oeis.parse_a_number(entry)):
            raise InputError(f"`{entry}` is not an A-number. Write it as A000045.")
        a_numbers.append(a_number)
    return list(map(oeis.fetch_entry, a_numbers)) or oeis.fetch_bulk_files()
