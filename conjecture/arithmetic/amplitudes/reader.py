"""Streaming readers of symbols: tables of words and coefficients, and Maple text."""

import itertools
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from conjecture.arithmetic.amplitudes import maple, words
from conjecture.arithmetic.amplitudes.symbol import Symbol
from conjecture.arithmetic.data import csv_reader
from conjecture.errors import InputError
from conjecture.files import read_lines

MAX_COEFFICIENT = 10**17  # so that a relation's sum fits a machine integer
_WORD_PATTERN = re.compile(f"(?:[a-f]{{2}}){{1,{words.MAX_LOOP}}}")
_DETECTION_LINE_COUNT = 200  # a file is Maple text if a block starts within these lines


@dataclass
class _TermArrays:
    codes: array = field(default_factory=lambda: array("q"))
    coefficients: array = field(default_factory=lambda: array("q"))


def _read_table_terms(path: Path) -> Iterator[maple.SymbolTerm]:
    for location, cells in csv_reader.read_cell_rows(
        path, rf'(?i)^[\s"|]*{_WORD_PATTERN.pattern}"?\s*([\t;|,]|$| -?\d)'
    ):
        if len(cells) != 2:
            raise InputError(
                f"{location}: there are {len(cells)} cells. Give a word, a tab and its coefficient."
            )
        word, coefficient = reversed(cells) if _WORD_PATTERN.fullmatch(cells[1].lower()) else cells
        yield location, "none", word.lower(), csv_reader.parse_integer(coefficient, location)


def _read_terms(path: Path, endings: Sequence[str] | None) -> Iterator[maple.SymbolTerm]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a plain file. Give the file of a symbol.")
    first_lines = itertools.islice(read_lines(path), _DETECTION_LINE_COUNT)
    if any(line.lstrip().startswith(maple.BLOCK_PREFIX) for _, line in first_lines):
        return maple.parse_terms(str(path), read_lines(path), endings)
    return _read_table_terms(path)


def read_symbols(path: Path, endings: Sequence[str] | None = None) -> dict[int, Symbol]:
    """Return the symbols of `path` by loop order. `endings` are those of octuple blocks.

    If a loop appears in several compressions, the one with the most terms is returned.
    """
    terms_by_form: dict[tuple[int, str], _TermArrays] = {}
    for location, compression, word, coefficient in _read_terms(path, endings):
        if not _WORD_PATTERN.fullmatch(word):
            raise InputError(
                f"{location}: `{word[:40]}` is not a word. Give an even number of the letters a to "
                f"f, at most {2 * words.MAX_LOOP}."
            )
        if abs(coefficient) > MAX_COEFFICIENT:
            raise InputError(f"{location}: the coefficient is beyond 10^17. Rescale the symbol.")
        key = len(word) // 2, compression
        terms = terms_by_form.get(key) or terms_by_form.setdefault(key, _TermArrays())
        terms.codes.append(words.encode_word(word))
        terms.coefficients.append(coefficient)
    if not terms_by_form:
        raise InputError(f"{path}: there are no terms. Give a word and its coefficient a line.")
    forms_by_size = sorted(terms_by_form, key=lambda key: len(terms_by_form[key].codes))
    return {
        loop: _build_symbol(path, loop, compression, terms_by_form[loop, compression])
        for loop, compression in forms_by_size
    }


def _build_symbol(path: Path, loop: int, compression: str, terms: _TermArrays) -> Symbol:
    codes, coefficients = (
        np.frombuffer(part, np.int64) for part in (terms.codes, terms.coefficients)
    )
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    coefficients = coefficients[order]
    if len(duplicates := codes[1:][codes[1:] == codes[:-1]]):
        word = words.decode_word(duplicates[0], 2 * loop)
        raise InputError(f"{path}: `{word}` is listed twice. Give each word once.")
    return Symbol(loop, codes, coefficients, compression)


def select_loop(symbols: dict[int, Symbol], loop: int | None, path: object) -> Symbol:
    """Return the symbol at `loop`, or the highest one if None. `path` is for error messages."""
    if loop and loop not in symbols:
        available_loops = ", ".join(map(str, sorted(symbols)))
        raise InputError(
            f"{path}: there is no loop {loop}, only {available_loops}. Give a file that has it."
        )
    return symbols[loop or max(symbols)]


def require_uncompressed(symbol: Symbol, path: object) -> Symbol:
    """Return `symbol`, or raise InputError if it lists only some endings."""
    if symbol.compression != "none":
        raise InputError(
            f"{path}: loop {symbol.loop} has only its {symbol.compression} endings. Give the "
            "symbol in full."
        )
    return symbol


def read_endings(path: Path) -> list[str]:
    """Read the 93 distinct octuple endings of `path`, in order."""
    endings: list[str] = []
    for line_number, line in read_lines(path):
        for ending in re.findall(r"[^\s,;\"']+", line.lower()):
            if not re.fullmatch("[a-f]{8}", ending) or ending in endings:
                raise InputError(
                    f"{path}:{line_number}: `{ending[:40]}` is not a new ending. Give each once, "
                    "as eight of the letters a to f."
                )
            endings.append(ending)
        if len(endings) > maple.OCTUPLE_COUNT:
            break
    if len(endings) != maple.OCTUPLE_COUNT:
        raise InputError(
            f"{path}: these are not {maple.OCTUPLE_COUNT} endings. Give them all, in order."
        )
    return endings
