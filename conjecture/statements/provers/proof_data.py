"""Recorded proofs of MML theorems: their premises, their splits, and the order of the facts."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.statements.core.library import Library

type Proofs = dict[int, list[int]]  # theorem index -> the indices of the facts in its proof

_MAX_LEMMA_DEPTH = 2


def get_split(theorem_name: str) -> str:
    """Return "training", "tuning" or "test", for 80%, 10% and 10% of the names."""
    return {0: "test", 1: "tuning"}.get(zlib.crc32(theorem_name.encode()) % 10, "training")


def read_proofs(library: Library, path: Path, split: str) -> Proofs:
    """Read the proofs of `split` from lines of the form `THEOREM<tab>PREMISE PREMISE ...`.

    A private lemma is not in `library`, so it is replaced by the premises of its own proof.
    """
    premises_by_name = {}
    for line_number, line in read_lines(path):
        if not line.strip():
            continue
        fields = line.split("\t")
        if len(fields) != 2:
            raise InputError(
                f"{path}:{line_number}: expected 2 tab-separated fields, found {len(fields)}. "
                "Write each proof as the theorem's name, one tab, then its premises."
            )
        premises_by_name[fields[0]] = fields[1].split()
    fact_indices = library.tables.fact_indices

    def iter_premises(name: str, depth: int) -> Iterator[int]:
        for premise in premises_by_name.get(name, []):
            if premise in fact_indices:
                yield fact_indices[premise]
            elif depth < _MAX_LEMMA_DEPTH:
                yield from iter_premises(premise, depth + 1)

    return {
        fact_indices[name]: premises
        for name in premises_by_name
        if name in fact_indices and get_split(name) == split
        if (premises := sorted(set(iter_premises(name, 0))))
    }


class Chronology:
    """The order in which the facts of `library` were stated.

    The MML's database does not record where registrations stand among theorems, but the line order
    of its TPTP export (`mizar40.p`) does for most. Within a theorem's own article, a fact of
    unknown position counts as later.
    """

    def __init__(self, library: Library, export_path: Path) -> None:
        line_numbers = {
            match[1]: line_number
            for line_number, line in read_lines(export_path)
            if (match := re.match(r"\w+\((\w+)", line))
        }
        names = list(library.tables.fact_indices)
        self.articles = library.arrays["articles"]
        self.is_citable = np.isin(library.tables.fact_kinds, ["theorem", "definition"])
        self.line_numbers = np.array([line_numbers.get(name, np.inf) for name in names])
        # A fact that is declared with a new constructor precedes every use of it.
        for index, name in enumerate(names):
            constructor = library.get_constructor(name.partition("_")[2])
            if constructor and constructor.form.head == constructor.name:
                self.line_numbers[index] = 0

    def compute_earlier_mask(self, theorem_index: int) -> np.ndarray:
        """Return a mask of the facts that the proof of the theorem could have used."""
        indices = np.arange(len(self.articles))
        article = self.articles[theorem_index]
        in_article = self.articles == article
        lines = self.line_numbers[in_article & self.is_citable & (indices <= theorem_index)]
        last_line = lines[np.isfinite(lines)].max(initial=1)
        is_earlier = np.where(
            self.is_citable, indices < theorem_index, self.line_numbers < last_line
        )
        return (self.articles < article) | (in_article & is_earlier)
