"""Find, in compiled code, the predicates that every member of a set of integers satisfies.

A predicate is a row of three integers: the index of a program, the index of a pattern in
`PREDICATE_PATTERNS`, and a constant.
"""

import math

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.interpreter import (
    STEPS_LEFT,
    WORKSPACE_SIZE,
    evaluate_body,
    mark_loops,
)
from conjecture.sequences.programs.opcodes import UNKNOWN, Row, Values
from conjecture.sequences.programs.operations import ISPRIME, ISSQUARE, apply_unary

# `f` is the program's value and `c` the constant. The inequalities need a systematic program.
PREDICATE_PATTERNS = (
    "eq f c",
    "isprime f",
    "issquare f",
    "eq mod f n 0",
    "eq mod n f 0",
    "eq gcd n f 1",
    "ne f c",
    "eq isprime f 0",
    "ge f c",
    "le f c",
)
_PATTERN_COUNT = len(PREDICATE_PATTERNS)
(
    _EQUAL,
    _PRIME,
    _SQUARE,
    _MULTIPLE,
    _DIVISOR,
    _COPRIME,
    _NOT_EQUAL,
    _NONPRIME,
    _AT_LEAST,
    _AT_MOST,
) = range(_PATTERN_COUNT)
_MAX_STEPS = 600
_NONMEMBER_SAMPLE_SIZE = 24  # a predicate that rejects none of this many is discarded
_MAX_PREDICATES = 3000


@jit_without_nrt
def evaluate_at(row: Row, n: int, workspace: Values, tables: Values) -> int:
    """Return the value at `n` of `row`, which must not refer to earlier terms."""
    workspace[STEPS_LEFT] = _MAX_STEPS
    return evaluate_body(row, n, 0, workspace, 0, workspace, tables)


@jit_without_nrt
def _apply_pattern(kind: int, value: int, constant: int, n: int, tables: Values) -> int:
    """Return 1 if `value` satisfies the pattern `kind`, 0 if it does not, or `UNKNOWN`."""
    if value == UNKNOWN or (kind == _DIVISOR and value == 0) or (kind == _MULTIPLE and n == 0):
        return UNKNOWN
    if kind in (_EQUAL, _NOT_EQUAL):
        return int((value == constant) == (kind == _EQUAL))
    if kind in (_PRIME, _SQUARE, _NONPRIME):
        holds = apply_unary(ISSQUARE if kind == _SQUARE else ISPRIME, value, tables)
        return 1 - holds if kind == _NONPRIME and holds != UNKNOWN else holds
    if kind == _COPRIME:
        return int(math.gcd(n, value) == 1)
    if kind >= _AT_LEAST:
        return int(value >= constant if kind == _AT_LEAST else value <= constant)
    return int(value % n == 0 if kind == _MULTIPLE else n % value == 0)


@jit
def evaluate_programs(rows: Row, n: int, tables: Values) -> Values:
    """Return the value at `n` of each of `rows`."""
    values = np.zeros(len(rows), dtype=np.int64)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for index in range(len(rows)):
        mark_loops(rows[index], workspace)
        values[index] = evaluate_at(rows[index], n, workspace, tables)
    return values


@jit
def find_satisfied_predicates(
    rows: Row, is_systematic: NDArray[np.bool_], members: Values, nonmembers: Values, tables: Values
) -> Values:
    """Return the predicates on `rows` that accept all `members` and reject some `nonmembers`."""
    predicates = np.zeros((_MAX_PREDICATES + _PATTERN_COUNT, 3), dtype=np.int64)
    predicate_count = 0
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    constants = np.zeros(_PATTERN_COUNT, dtype=np.int64)
    for index in range(len(rows)):
        row = rows[index]
        mark_loops(row, workspace)
        constants[:] = evaluate_at(row, members[-1], workspace, tables)
        if constants[0] == UNKNOWN or predicate_count >= _MAX_PREDICATES:
            continue
        # Bit i is set while pattern i is still possible.
        mask = (1 << (_PATTERN_COUNT if is_systematic[index] else _AT_LEAST)) - 1
        # Negated patterns accept almost anything, so they must first reject three nonmembers.
        for n in nonmembers[: 0 if is_systematic[index] else 3]:
            value = evaluate_at(row, n, workspace, tables)
            constants[_NOT_EQUAL] = value if n == nonmembers[0] else constants[_NOT_EQUAL]
            for kind in (_NOT_EQUAL, _NONPRIME):
                if mask >> kind & 1 and _apply_pattern(kind, value, constants[kind], n, tables):
                    mask ^= 1 << kind
            if not mask >> _NOT_EQUAL:
                break
        constants[_NOT_EQUAL] *= not is_systematic[index]
        for n in members[::-1]:
            value = evaluate_at(row, n, workspace, tables)
            constants[_AT_LEAST] = min(constants[_AT_LEAST], value)
            constants[_AT_MOST] = max(constants[_AT_MOST], value)
            for kind in range(_PATTERN_COUNT):
                is_possible = mask >> kind & 1
                if is_possible and _apply_pattern(kind, value, constants[kind], n, tables) != 1:
                    mask ^= 1 << kind
            if not mask:
                break
        for n in nonmembers[: _NONMEMBER_SAMPLE_SIZE if mask else 0]:
            value = evaluate_at(row, n, workspace, tables)
            for kind in range(_PATTERN_COUNT):
                is_simple = kind < _AT_LEAST or abs(constants[kind]) < 10
                is_possible = mask >> kind & is_simple
                if is_possible and not _apply_pattern(kind, value, constants[kind], n, tables):
                    predicates[predicate_count] = index, kind, constants[kind]
                    predicate_count += 1
                    mask ^= 1 << kind
    return predicates[:predicate_count]


@jit
def compute_rejection_matrix(
    rows: Row, predicates: Values, numbers: Values, tables: Values
) -> NDArray[np.bool_]:
    """Return a (predicates, numbers) mask, True where the predicate is known to be false."""
    is_rejected = np.zeros((len(predicates), len(numbers)), dtype=np.bool_)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for i in range(len(predicates)):
        index, kind, constant = predicates[i]
        mark_loops(rows[index], workspace)
        for column, n in enumerate(numbers):
            value = evaluate_at(rows[index], n, workspace, tables)
            is_rejected[i, column] = _apply_pattern(kind, value, constant, n, tables) == 0
    return is_rejected


@jit
def compare_conditions(
    rows: Row, numbers: Values, is_member: NDArray[np.bool_], min_member_count: int, tables: Values
) -> Values:
    """Return 1 for each of `rows` whose truth on `numbers` is `is_member`, -1 for the opposite.

    The comparison ends at an `UNKNOWN`. The result is 0 after a mismatch, or if fewer than
    `min_member_count` members were compared.
    """
    signs = np.zeros(len(rows), dtype=np.int64)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for index in range(len(rows)):
        mark_loops(rows[index], workspace)
        sign = member_count = 0
        for column, n in enumerate(numbers):
            value = evaluate_at(rows[index], n, workspace, tables)
            if value == UNKNOWN:
                break
            agreement = 1 if (value != 0) == is_member[column] else -1
            if agreement == -sign:
                member_count = 0
                break
            sign = agreement
            member_count += is_member[column]
        signs[index] = sign * (member_count >= min_member_count)
    return signs
