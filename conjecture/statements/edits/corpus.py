"""A corpus directory of pairs of analogous statements.

statements.tsv     name, article, split (the column `part`), tokens
pairs.tsv          source, target, level of their pattern, and the edit if they were aligned
analogies.json.xz  what was mined from the pairs
pieces.model       the sentencepiece model
corpus.json        the format version and `CorpusSummary`
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import read_lines, write_atomically
from conjecture.statements.core.library import Library
from conjecture.statements.edits.edit import format_edit, parse_edit
from conjecture.statements.edits.mining import Translation
from conjecture.statements.edits.pairing import LEVEL_NAMES, Level, Pairing, get_pair_level
from conjecture.statements.edits.prefix_form import PrefixForm

FORMAT = 1
STATEMENTS_FILE = "statements.tsv"
PAIRS_FILE = "pairs.tsv"
TRAINING_SPLIT = "training"
RANDOM_SPLIT = "random"  # statements held out at random
ARTICLE_SPLIT = "articles"  # statements of the articles that are held out whole
CONJECTURE_ARTICLE = "conjectures"  # the article name given to proved conjectures
_COLUMNS = {
    STATEMENTS_FILE: ("name", "article", "part", "tokens"),
    PAIRS_FILE: ("source", "target", "level", "edit"),
}


@dataclass(frozen=True, slots=True)
class Statement:
    name: str
    article: str
    split: str
    form: PrefixForm


@dataclass(frozen=True)
class CorpusSummary:
    corpus_digest: str
    library_fingerprint: str
    statement_counts: Mapping[str, int]  # by split
    conjecture_count: int  # proved conjectures among the training statements
    paired_count: int  # statements that are in at least one pair
    pattern_counts: Mapping[Level, int]
    pair_counts: Mapping[Level, int]  # of ordered pairs
    edit_count: int
    frequent_analogies: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        """Return the fields under their keys in `corpus.json`."""
        return {
            "digest": self.corpus_digest,
            "library": self.library_fingerprint,
            "statements": dict(self.statement_counts),
            "fed_back": self.conjecture_count,
            "with_a_partner": self.paired_count,
            "patterns": {LEVEL_NAMES[x]: count for x, count in self.pattern_counts.items()},
            "pairs": {LEVEL_NAMES[x]: count for x, count in sorted(self.pair_counts.items())},
            "edits": self.edit_count,
            "analogies": list(self.frequent_analogies),
        }


def compute_library_fingerprint(library: Library) -> str:
    """Return a digest of the constructor names, equal for libraries that declare the same ones."""
    base_indices = set(library.list_base_indices()[0])
    names = (name for name, x in library.tables.constructor_indices.items() if x in base_indices)
    return hashlib.sha256(" ".join(sorted(names)).encode()).hexdigest()[:16]


def compute_corpus_digest(directory: Path) -> str:
    """Return a digest of the statements and pairs in `directory`."""
    combined = hashlib.sha256()
    for name in (STATEMENTS_FILE, PAIRS_FILE):
        with (directory / name).open("rb") as file:
            combined.update(hashlib.file_digest(file, "sha256").digest())
    return combined.hexdigest()[:16]


def _write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        print(*_COLUMNS[path.name], sep="\t", file=file)
        file.writelines("\t".join(row) + "\n" for row in rows)


def _read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    columns = _COLUMNS[path.name]
    for line_number, line in read_lines(path):
        fields = line.split("\t")
        if not line.strip() or (line_number == 1 and tuple(map(str.lower, fields)) == columns):
            continue
        if len(fields) != len(columns):
            raise InputError(
                f"{path}:{line_number}: expected {len(columns)} tab-separated fields, found "
                f"{len(fields)}. Write the {', '.join(columns)}."
            )
        yield line_number, fields


def write_statements(directory: Path, statements: Iterable[Statement]) -> None:
    rows = ((x.name, x.article, x.split, " ".join(x.form.tokens)) for x in statements)
    _write_rows(directory / STATEMENTS_FILE, rows)


def _parse_form(text: str) -> PrefixForm | None:
    try:
        form = PrefixForm(text.split())
        is_valid = form.tokens[0].startswith("and/") and all(x[0] == "?" for x in form.type_starts)
    except IndexError:
        return None
    return form if is_valid else None


def read_statements(directory: Path) -> list[Statement]:
    path = directory / STATEMENTS_FILE
    statements = []
    for line_number, (name, article, split, text) in _read_rows(path):
        if (form := _parse_form(text)) is None:
            raise InputError(
                f"{path}:{line_number}: the tokens are not a statement. Run `build-pairs` again."
            )
        statements.append(Statement(name, article, split, form))
    return statements


def write_pairs(
    directory: Path,
    training: Sequence[Statement],
    pairing: Pairing,
    translations: Iterable[Translation],
) -> None:
    """Write each pair of `pairing` in both directions, with its edit from `translations` if any."""
    edits = {(source, target): format_edit(edit) for source, target, edit in translations}

    def generate_rows() -> Iterator[tuple[str, ...]]:
        for (i, j), pair in pairing.pairs.items():
            level = LEVEL_NAMES[get_pair_level(pair)]
            yield training[i].name, training[j].name, level, edits.get((i, j), "")
            yield training[j].name, training[i].name, level, edits.get((j, i), "")

    _write_rows(directory / PAIRS_FILE, generate_rows())


def read_translations(directory: Path, training: Sequence[Statement]) -> list[Translation]:
    """Return the pairs in `directory` that have an edit, with indices into `training`."""
    path = directory / PAIRS_FILE
    indices = {statement.name: index for index, statement in enumerate(training)}
    translations = []
    for line_number, (source, target, _, text) in _read_rows(path):
        try:
            if text:
                translations.append(Translation(indices[source], indices[target], parse_edit(text)))
        except KeyError, ValueError, IndexError:
            raise InputError(
                f"{path}:{line_number}: expected the names of two training statements and an "
                "edit. Fix or remove the line."
            ) from None
    return translations
