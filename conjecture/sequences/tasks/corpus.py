"""The directory format of a corpus of (sequence, formula) pairs.

`pairs.tsv` holds the pairs, `programs.txt.xz` the mined programs that are mutated for synthetic
pairs, `reserved.txt` the held-out sequences, and `corpus.json` the format version and the counts.
"""

import hashlib
import lzma
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.errors import InputError
from conjecture.files import check_format_version, read_lines, write_atomically, write_text
from conjecture.model.corpus import read_corpus_metadata, write_corpus_metadata
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY, RECURRENCES
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import Exact, format_number
from conjecture.sequences.io.numerals import parse_exact_terms
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.program import Program

FORMAT_VERSION = 1
PAIRS_FILE = "pairs.tsv"
PROGRAMS_FILE = "programs.txt.xz"
RESERVED_FILE = "reserved.txt"
_PAIRS_HEADER = "source\tterms\ttarget\tformula"
_PROGRAMS_HEADER_PREFIX = "# programs, format "
_INITIAL_VALUE_PATTERN = re.compile(r"-?[0-9]{1,10}")


@dataclass(frozen=True, slots=True)
class Pair:
    source: str  # an A-number, `mutant` or `paper`
    terms: tuple[Exact, ...]
    target: Program
    formula: str = ""


@dataclass(frozen=True)
class BuildSummary:
    """How a corpus was built."""

    training_count: int
    reserved_count: int
    excluded_count: int
    mined_count: int  # sequences for which mining found a program
    program_count: int
    seed: int

    def to_json(self) -> dict[str, int]:
        """Return the entries for `corpus.json`, under their format 1 keys."""
        return {
            "training": self.training_count,
            "reserved": self.reserved_count,
            "excluded": self.excluded_count,
            "mined": self.mined_count,
            "programs": self.program_count,
            "seed": self.seed,
        }


def _format_terms(terms: Iterable[Exact]) -> str:
    return ",".join(map(format_number, terms))


def format_program(row: opcodes.Row) -> str:
    """Return the program in `row`, then `|` and its initial values."""
    program, initial = opcodes.decode_program(row)
    return f"{program} | {_format_terms(initial)}"


def parse_program(text: str, location: str) -> opcodes.Row:
    """Invert `format_program`. An InputError names `location`."""
    program_text, _, initial_text = text.partition("|")
    initial = [
        int(field) if _INITIAL_VALUE_PATTERN.fullmatch(field) else None
        for field in initial_text.replace(",", " ").split()
    ]
    row = opcodes.encode_symbols(program_text.split(), initial)
    if row is None:
        raise InputError(
            f"{location}: expected a program without holes, then `|` and its initial values. "
            "Fix or remove the line."
        )
    return np.array(row, dtype=np.int32)


def _write_programs(path: Path, rows: opcodes.Row) -> None:
    lines = sorted(f"{format_program(row)}\n" for row in rows)
    text = f"{_PROGRAMS_HEADER_PREFIX}{FORMAT_VERSION}\n{''.join(lines)}"
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(lzma.compress(text.encode()))


def write_corpus(
    directory: Path,
    pairs: Iterable[Pair],
    programs: opcodes.Row,
    reserved: list[Entry],
    summary: BuildSummary,
) -> dict[str, Any]:
    """Write a corpus to `directory`, and return its metadata.

    The metadata is written last, so that its presence means that the corpus is complete.
    """
    pair_counts: Counter[str] = Counter()
    digest = hashlib.sha256(programs.tobytes())
    with (
        write_atomically(directory / PAIRS_FILE) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        print(_PAIRS_HEADER, file=file)
        for pair in pairs:
            pair_counts["real" if pair.source.startswith("A") else pair.source] += 1
            line = f"{pair.source}\t{_format_terms(pair.terms)}\t{pair.target}\t{pair.formula}\n"
            digest.update(line.encode())
            file.write(line)
    _write_programs(directory / PROGRAMS_FILE, programs)
    reserved_lines = (f"{entry.id} ,{_format_terms(entry.terms)},\n" for entry in reserved)
    write_text(directory / RESERVED_FILE, "".join(reserved_lines))
    metadata = {
        "task": RECURRENCES,
        "digest": digest.hexdigest()[:16],
        "pairs": dict(pair_counts),
        **summary.to_json(),
    }
    return write_corpus_metadata(directory, metadata, FORMAT_VERSION)


def read_digest(directory: Path) -> str:
    """Return the stored digest of the pairs and programs of the corpus in `directory`."""
    return str(read_corpus_metadata(directory, FORMAT_VERSION).get("digest"))


def _parse_target(text: str, location: str) -> Program:
    try:
        return Program.parse(text)
    except ValueError as error:
        raise InputError(
            f"{location}: the target is not a program: {error}. Fix or remove the line."
        ) from None


def read_pairs(directory: Path) -> Iterator[Pair]:
    """Yield the pairs of the corpus in `directory`."""
    path = directory / PAIRS_FILE
    for line_number, line in read_lines(path):
        if not line.strip() or line.lower() == _PAIRS_HEADER:
            continue
        location = f"{path}:{line_number}"
        fields = line.split("\t")
        if len(fields) != 4:
            raise InputError(
                f"{location}: expected 4 tab-separated fields, found {len(fields)}. "
                "Write the source, terms, target and formula."
            )
        source, terms_text, target_text, formula = fields
        terms = parse_exact_terms(terms_text.strip('"').split(","), location)
        yield Pair(source, terms, _parse_target(target_text, location), formula)


def read_programs(path: Path) -> opcodes.Row:
    """Return the programs in the file `path`, encoded with one in each row."""
    rows = []
    for line_number, line in read_lines(path):
        if line_number == 1:
            version = line.removeprefix(_PROGRAMS_HEADER_PREFIX)
            header = {"format": int(version) if version.isdigit() else None}
            check_format_version(path, header, FORMAT_VERSION)
        elif line.strip():
            rows.append(parse_program(line, f"{path}:{line_number}"))
    return opcodes.stack_rows(rows)


def locate_programs(model_directory: Path) -> Path:
    """Return the programs file in `model_directory`, or the shipped one if it has none."""
    path = model_directory / PROGRAMS_FILE
    return path if path.is_file() else DEFAULT_MODEL_DIRECTORY / PROGRAMS_FILE
