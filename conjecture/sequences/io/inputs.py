"""Resolving the INPUT of a sequence command: terms, an A-number, a file, or `-`."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Rational
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import is_file_argument
from conjecture.sequences.detection import is_polynomial_list
from conjecture.sequences.entry import UNKNOWN_TERM, Entry, create_entry
from conjecture.sequences.formulas.values import MAX_DIGITS, Exact, format_number
from conjecture.sequences.io import numerals, oeis
from conjecture.sequences.io.reader import parse_entries, read_entries

type SequenceInput = str | Path | Sequence[int | float | Rational | Exact | str | None]

MAX_ARRAY_SIZE = 40
_FILE_NAME = re.compile(r"[^,\n]*\.[A-Za-z]{2,5}|[~.]*/.*")
_LOCATION = "the input"


def is_file(source: SequenceInput) -> bool:
    return isinstance(source, Path) or (isinstance(source, str) and is_file_argument(source))


def _format_value(value: object) -> str:
    if isinstance(value, Rational):
        return "/".join(format_number(int(part)) for part in (value.numerator, value.denominator))
    return UNKNOWN_TERM if value is None else str(value)


def _is_valid_integer(value: object) -> bool:
    return type(value) is int and value.bit_length() < 3 * MAX_DIGITS


def _override_offset(entries: Iterable[Entry], offset: int | None) -> Iterator[Entry]:
    return (entry if offset is None else replace(entry, offset=offset) for entry in entries)


def parse_text_input(
    text: str, offset: int | None, lookup: bool, needs_formulas: bool = False
) -> Iterator[Entry]:
    """Yield the sequences in `text`: terms, an A-number or a file's content, never a file name.

    The other parameters are those of `read_input`.
    """
    entries: Iterable[Entry]
    if a_number := oeis.parse_a_number(text):
        if not lookup:
            raise InputError(f"--no-lookup forbids looking up {a_number}. Give its terms instead.")
        entries = [oeis.resolve_entry(a_number, needs_formulas or offset is None)]
    elif text.strip():
        entries = parse_entries(_LOCATION, enumerate(text.lstrip("\ufeff").splitlines(), 1))
    else:
        raise InputError(f"{_LOCATION}: there are no terms. Give some, such as 1,2,4,7,11,16.")
    return _override_offset(entries, offset)


def read_input(
    source: SequenceInput, offset: int | None, lookup: bool, needs_formulas: bool = False
) -> Iterator[Entry]:
    """Yield the sequences in `source`. `offset`, unless None, replaces their own.

    An A-number is refused unless `lookup`. With `needs_formulas`, its full entry is fetched even if
    the bulk files have its terms.
    """
    if not isinstance(source, str | Path):
        if 0 < len(source) <= numerals.MAX_TERMS and all(map(_is_valid_integer, source)):
            return _override_offset([Entry(tuple(source))], offset)  # large terms print slowly
        if is_polynomial_list(",".join(map(_format_value, source[:4]))):
            return parse_text_input(",".join(map(_format_value, source)), offset, lookup)
        return _override_offset(
            [numerals.parse_entry([_format_value(value) for value in source], _LOCATION)],
            offset,
        )
    if isinstance(source, Path) or is_file(source) or _FILE_NAME.fullmatch(source):
        return _override_offset(read_entries(source), offset)
    return parse_text_input(source, offset, lookup, needs_formulas)


def combine_array(rows: Iterable[Entry]) -> Entry:
    """Return the array that has `rows` by upward antidiagonals: A(0,0), A(1,0), A(0,1), ...

    The cells that `rows` lack are unknown terms.
    """
    entries = list(itertools.islice(rows, MAX_ARRAY_SIZE + 1))
    cells = {(i, j): t for i, row in enumerate(entries) for j, t in enumerate(row.all_terms)}
    if len(entries) < 3 or max(map(max, cells), default=0) >= MAX_ARRAY_SIZE or entries[0].is_real:
        raise InputError(
            f"--array needs 3 to {MAX_ARRAY_SIZE} rows and columns of exact terms. "
            "Put each row on a line or in a sublist."
        )
    diagonals = range(max(map(sum, cells)) + 1)
    entry = create_entry([cells.get((n - k, k)) for n in diagonals for k in range(n + 1)])
    return replace(entry, offset=entries[0].offset)
