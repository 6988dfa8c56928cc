"""Resolution of the subject that an input, a corpus or a model belongs to."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from conjecture.arithmetic.config import AMPLITUDES, TASK_NAME
from conjecture.errors import InputError
from conjecture.files import is_file_argument, read_lines
from conjecture.model.corpus import METADATA_FILE, read_corpus_metadata
from conjecture.sequences.config import NUMERIC, REALS, RECURRENCES
from conjecture.sequences.detection import is_identity, is_sequence_line
from conjecture.statements import detection
from conjecture.statements.conjecturing.config import TASK, is_library_source

if TYPE_CHECKING:
    from conjecture.sequences.io.inputs import SequenceInput


class Subject(StrEnum):
    """What a command operates on. Only training and evaluation distinguish the sequence models."""

    SEQUENCES = "sequences"
    REALS = "reals"  # the model of formulas for real sequences
    NUMERIC = "numeric"  # the model that predicts the next term directly
    STATEMENTS = "statements"
    INTEGERS = "integers"
    AMPLITUDES = "amplitudes"


_SEQUENCE_TASKS = {RECURRENCES: Subject.SEQUENCES, REALS: Subject.REALS, NUMERIC: Subject.NUMERIC}
_SAMPLE_LINE_COUNT = 12
# `%S A000045` is a line of an OEIS entry, and `%1 =` is a result of PARI/GP.
_COMMENT = re.compile(r"#|::|//|```|%(?!\w\s+A\d{6}|\d+ =)")


def _skip_comments(texts: Iterable[str]) -> Iterator[str]:
    in_block_comment = False
    for line in (line.strip() for text in texts for line in text.lstrip("\ufeff").splitlines()):
        if in_block_comment or line.startswith("/*"):
            _, terminator, remainder = line.partition("*/")
            in_block_comment, line = not terminator, remainder.strip()
        if line and not _COMMENT.match(line):
            yield line


def is_statement(lines: Iterable[str]) -> bool:
    """Classify `lines` by the first that are not comments. An item may hold several lines."""
    sample = list(itertools.islice(_skip_comments(lines), _SAMPLE_LINE_COUNT))
    if not sample:
        return False
    if detection.starts_statement_file(sample[0]):
        return True
    return detection.is_statement(sample[0]) and not any(map(is_sequence_line, sample))


def resolve_input_subject(source: SequenceInput, library: str | Path | None) -> Subject:
    """Return STATEMENTS if `library` is given or `source` holds statements, else SEQUENCES."""
    if library is not None:
        return Subject.STATEMENTS
    if not isinstance(source, str | Path):
        return Subject.SEQUENCES
    lines: Iterable[str]
    if isinstance(source, Path) or is_file_argument(source):
        lines = (line for _, line in read_lines(source, peek=True))
    else:
        lines = [source]
    return Subject.STATEMENTS if is_statement(lines) else Subject.SEQUENCES


def is_typed_identity(source: SequenceInput, library: str | Path | None) -> bool:
    """Return whether `source` is an identity such as `Sum_{k=0..n} k = binomial(n+1,2)`."""
    is_typed = isinstance(source, str) and not is_file_argument(source)
    return library is None and is_typed and is_identity(str(source))


def resolve_prompt_subject(
    source: SequenceInput, library: str | Path | None, toward: Iterable[str]
) -> Subject:
    """Return the subject of `generate`, whose `source` may also be a whole library."""
    if not isinstance(source, str | Path):
        return Subject.SEQUENCES
    if toward or is_library_source(source):
        return Subject.STATEMENTS
    return resolve_input_subject(source, library)


def resolve_corpus_subject(source: str | Path) -> Subject:
    """Return the subject of the corpus that `build_pairs` builds from `source`."""
    if source == RECURRENCES:
        return Subject.SEQUENCES
    if is_library_source(source):
        return Subject.STATEMENTS
    if source == AMPLITUDES:
        return Subject.AMPLITUDES

    from conjecture.arithmetic.training.sources import resolve_task_name, suggest_task_name

    if resolve_task_name(source):
        return Subject.INTEGERS
    if not Path(source).expanduser().exists():
        raise InputError(
            f"there is no source `{source}`. Use `{RECURRENCES}`, `starter`, `mizar`, "
            f"`{AMPLITUDES}`, the path of a library, or a task. {suggest_task_name(source)}"
        )
    return Subject.STATEMENTS


def resolve_training_subject(source: str | Path) -> Subject:
    """Return the subject of `source`: a corpus directory, a task name or a file of examples."""
    if not (Path(source) / METADATA_FILE).is_file():
        if isinstance(source, str) and source in _SEQUENCE_TASKS:
            return _SEQUENCE_TASKS[source]
        return Subject.INTEGERS
    task_name = read_corpus_metadata(Path(source)).get("task")
    if task_name == TASK_NAME:
        return Subject.INTEGERS
    return Subject.STATEMENTS if task_name == TASK else Subject.SEQUENCES


def resolve_model_subject(model: str | Path) -> Subject:
    """Return the subject of `model`: a directory, a weights file or a shipped model's name."""
    from conjecture.model.checkpoint import read_task_name

    path = Path(model)
    task_name = read_task_name(path)
    if task_name == TASK_NAME:
        return Subject.INTEGERS
    if (path / METADATA_FILE).is_file() and read_corpus_metadata(path).get("task") == TASK:
        return Subject.STATEMENTS
    return _SEQUENCE_TASKS.get(task_name or str(model), Subject.SEQUENCES)
