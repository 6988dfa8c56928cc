"""Programs encoded as rows of int32, and the lookup tables that compiled code reads.

A row holds the head, the body's size, the initial values, then the body in prefix order. A
symbol's opcode is its index in `SYMBOLS`; the constant c is encoded as `NUMERAL + c`.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product, takewhile

import numpy as np
from numpy.typing import NDArray

from conjecture.cache import compute_source_digest, load_or_compute_arrays
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import EvaluationError
from conjecture.sequences.programs.program import (
    ARITIES,
    HEADS,
    MAX_CONSTANT,
    MAX_SIZE,
    Program,
    get_arity,
)
from conjecture.terms import from_prefix, to_prefix

Row = NDArray[np.int32]  # one encoded program, or a matrix with one in each row
Values = NDArray[np.int64]

MAX_INITIAL_VALUES = 6
HEAD, SIZE, INITIAL_COUNT, INITIAL = range(4)  # the initial values start at column INITIAL
BODY = INITIAL + MAX_INITIAL_VALUES
ROW_WIDTH = BODY + MAX_SIZE

MAX_MAGNITUDE = 4 * 10**18  # below 2^62, so that a sum of two values cannot overflow
UNKNOWN = -(2**63)  # undefined, fractional, too large, or past the step limit

SYMBOLS = tuple(ARITIES)
OPCODES = {symbol: opcode for opcode, symbol in enumerate(SYMBOLS)}
NUMERAL = len(SYMBOLS)
ARITY = np.array([*ARITIES.values(), 0])  # index with min(opcode, NUMERAL)
HEAD_NAMES = tuple(HEADS)

TABLE_SIDE = 90  # a binary operator is tabulated for both arguments below this
TABLE_SIZE = TABLE_SIDE * TABLE_SIDE
_TABULATED = [name for name in SYMBOLS if name in OPERATORS and OPERATORS[name].is_tabulated]
# Opcode -> row of the operator tables, or -1 if the operator is not tabulated.
TABLE_ROW = np.array([_TABULATED.index(name) if name in _TABULATED else -1 for name in SYMBOLS])


def get_opcodes(names: str) -> list[int]:
    """Return the opcode of each of the space-separated `names`."""
    return [OPCODES[name] for name in names.split()]


@cache
def load_operator_tables() -> Values:
    """Return the exact values of the tabulated operators, as (operators, TABLE_SIZE)."""
    key = f"sequences/{compute_source_digest('sequences')}-tables"
    return load_or_compute_arrays(key, lambda: {"values": _compute_operator_tables()})["values"]


def _compute_operator_tables() -> Values:
    tables = np.full((len(_TABULATED), TABLE_SIZE), UNKNOWN)
    for table, name in zip(tables, _TABULATED, strict=True):
        operator = OPERATORS[name]
        side = TABLE_SIZE if operator.arity == 1 else TABLE_SIDE
        for index, args in enumerate(product(range(side), repeat=operator.arity)):
            try:
                value = operator.evaluate(*args)
            except EvaluationError:
                continue
            if abs(value) < MAX_MAGNITUDE:
                table[index] = value
            elif operator.arity == 1:
                break  # the unary operators that overflow are increasing
    return tables


def take_int64_prefix(terms: Sequence[object]) -> Values:
    """Return the longest prefix of `terms` that has only integers below `MAX_MAGNITUDE`."""
    prefix = takewhile(lambda term: type(term) is int and abs(term) < MAX_MAGNITUDE, terms)
    return np.array(list(prefix), dtype=np.int64)


def encode_symbols(symbols: Sequence[str], initial: Sequence[object]) -> list[int] | None:
    """Encode `symbols` (a head, then a body in prefix order) with the `initial` values.

    Return None if they do not form a program without holes that fits in a row.
    """
    if not 1 < len(symbols) <= MAX_SIZE + 1 or symbols[0] not in HEADS:
        return None
    body = []
    missing_operands = 1
    for symbol in symbols[1:]:
        is_numeral = symbol.isascii() and symbol.isdigit() and len(symbol) <= 10
        if missing_operands == 0 or not (is_numeral or symbol in OPCODES):
            return None
        body.append(NUMERAL + int(symbol) if is_numeral else OPCODES[symbol])
        missing_operands += ARITIES.get(symbol, 0) - 1
    if missing_operands or max(body) > MAX_CONSTANT:
        return None
    values = [value for value in initial if type(value) is int and abs(value) <= MAX_CONSTANT]
    if not len(initial) == len(values) <= MAX_INITIAL_VALUES:
        return None
    header = [HEAD_NAMES.index(symbols[0]), len(body), len(values), *values]
    return header + [0] * (BODY - len(header)) + body + [0] * (MAX_SIZE - len(body))


def encode_program(program: Program, initial: Sequence[object] = ()) -> Row | None:
    """Return the row of `program`, or None if it has holes or does not fit in a row."""
    row = encode_symbols([program.head, *to_prefix(program.body)], initial)
    return None if row is None else np.array(row, dtype=np.int32)


def stack_rows(rows: Sequence[Row | list[int]]) -> Row:
    """Return `rows` as a matrix, which has `ROW_WIDTH` columns even if it is empty."""
    return np.array(rows, dtype=np.int32).reshape(-1, ROW_WIDTH)


def encode_bodies(bodies: Iterable[str]) -> Row:
    """Return the rows of `bodies`, which are expressions in n >= 1, in prefix order."""
    return np.array([encode_symbols(["terms1", *body.split()], ()) for body in bodies], np.int32)


def decode_program(row: Row) -> tuple[Program, tuple[int, ...]]:
    """Return the program in `row` and its initial values. This inverts `encode_program`."""
    cells = row.tolist()
    symbols = [
        SYMBOLS[opcode] if opcode < NUMERAL else str(opcode - NUMERAL)
        for opcode in cells[BODY : BODY + cells[SIZE]]
    ]
    program = Program(HEAD_NAMES[cells[HEAD]], from_prefix(symbols, get_arity))
    return program, tuple(cells[INITIAL : INITIAL + cells[INITIAL_COUNT]])
