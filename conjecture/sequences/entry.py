"""An input sequence: its terms, and the metadata that its source provides."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import fmpq_poly

from conjecture.sequences.formulas.values import Exact, RoundedFloat, format_number

if TYPE_CHECKING:
    from conjecture.sequences.formulas.row_shapes import RowShape

UNKNOWN_TERM = "?"


@dataclass(frozen=True, slots=True)
class Parameter:
    """The variable of `row_count` polynomials, whose coefficients are the rows of `shape`."""

    name: str
    shape: RowShape
    row_count: int

    def count_next_terms(self, row_count: int) -> int:
        """Return the number of coefficients of the next `row_count` polynomials."""
        return sum(self.shape.get_row_length(self.row_count + i) for i in range(row_count))

    def format_next_rows(self, next_terms: Sequence[Exact]) -> Iterator[str]:
        """Yield the polynomials whose coefficients are complete in `next_terms`."""
        start = 0
        for row_index in itertools.count(self.row_count):
            end = start + self.shape.get_row_length(row_index)
            if end > len(next_terms):
                return
            text = fmpq_poly(list(next_terms[start:end])).str(var=self.name)
            yield re.sub(r"\(-([\d/]+)\)", r"-\1", text).replace("+ -", "- ")
            start = end


@dataclass(frozen=True, slots=True)
class Entry:
    terms: tuple[Exact, ...]  # up to the first unknown one
    id: str | None = None  # the A-number
    offset: int | None = None  # the index of the first term, if the source gives it
    name: str | None = None
    formulas: tuple[str, ...] = ()  # an OEIS entry's formula lines
    later_terms: tuple[Exact | None, ...] = ()  # from the first unknown term, which is None
    parameter: Parameter | None = None  # set if the terms are the coefficients of polynomials

    @property
    def all_terms(self) -> tuple[Exact | None, ...]:
        return self.terms + self.later_terms

    @property
    def known_count(self) -> int:
        return len(self.terms) + sum(term is not None for term in self.later_terms)

    def format_terms(self) -> list[str]:
        """Return `all_terms` as text, with `?` for an unknown one."""
        return [UNKNOWN_TERM if term is None else format_number(term) for term in self.all_terms]

    @property
    def is_real(self) -> bool:
        """Whether the terms were given as decimals. Each is then a `RoundedFloat`."""
        return bool(self.terms) and isinstance(self.terms[0], RoundedFloat)

    def serialize(self) -> str:
        """Return the text that the `run` digest hashes. It is part of result format 1."""
        terms = ",".join(self.format_terms()) + (
            f" in {self.parameter.name}" if self.parameter else ""
        )
        return f"Entry({terms}; {self.id!r}, {self.offset}, {self.name!r}, {self.formulas})"

    def __repr__(self) -> str:
        # The generated repr raises ValueError for an integer of over 4,300 digits.
        return self.serialize()


def create_entry(terms: Sequence[Exact | None]) -> Entry:
    """Return the entry of `terms`, where None is unknown. Unknown terms at the end are dropped."""
    known = [(index, term) for index, term in enumerate(terms) if term is not None]
    end = known[-1][0] + 1 if known else 0
    prefix = tuple(term for rank, (index, term) in enumerate(known) if rank == index)
    return Entry(prefix, later_terms=tuple(terms[len(prefix) : end]))
