"""Find the programs that give a target sequence and are one edit from a known program.

An edit replaces one symbol, replaces every occurrence of a symbol, or applies a new operator to a
subtree. The edits are enumerated, not sampled. A neighbour is evaluated on one probe at a time, so
most are rejected after a single term. Recurrences are evaluated on the target's earlier terms.
"""

import numpy as np

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.interpreter import (
    ABOVE,
    DIAGONAL,
    EARLIER,
    FIRST_LOOP,
    LAG,
    LAST_LOOP,
    NUMBERS,
    STATE,
    STEPS_LEFT,
    WORKSPACE_SIZE,
    J,
    K,
    N,
    evaluate_body,
    find_subtree_end,
    mark_loops,
)
from conjecture.sequences.programs.mutation import OPERATOR_WEIGHTS, append_slice
from conjecture.sequences.programs.opcodes import (
    ARITY,
    BODY,
    HEAD,
    NUMERAL,
    ROW_WIDTH,
    SIZE,
    UNKNOWN,
    Row,
    Values,
    get_opcodes,
)
from conjecture.sequences.programs.program import MAX_SIZE

# The columns of a probe. From `EXPECTED` on, each has the value under one shift of the target.
PROBE_N, PROBE_K, PROBE_INDEX, EXPECTED = range(4)
_MAX_STEPS = 400  # for one probe
_PROBE_STEPS = 6  # the overhead of one probe, in interpreter steps
_MAX_MATCH_COUNT = 200
_MIN_KNOWN_PROBE_COUNT = 8  # after these, a probe whose value is `UNKNOWN` is skipped
_MIN_KNOWN_MEMBERSHIP_COUNT = 28  # the same for a list, whose probes give one bit each
_THOROUGH_COUNT = 30  # first parents, which get every binary operator and not only arithmetic

_LEAVES = [N, K, J, STATE, LAG, LAG + 1, ABOVE, DIAGONAL, *range(NUMERAL, NUMERAL + 17)]
_OPERATORS = [np.flatnonzero(OPERATOR_WEIGHTS * (ARITY[:-1] == arity)) for arity in (1, 2, 3)]
_SYMBOLS = np.concatenate([_LEAVES, *_OPERATORS])
_ARITY_BOUNDS = np.cumsum([0, len(_LEAVES), *map(len, _OPERATORS)])  # indices into `_SYMBOLS`
_UNARY, _BINARY, _ = (opcodes[opcodes > LAST_LOOP] for opcodes in _OPERATORS)
_ARITHMETIC = np.array(get_opcodes("add sub mul floordiv mod"))
_OPERANDS = np.array([N, NUMERAL + 1, NUMERAL + 2, J, K, LAG, NUMERAL + 3, NUMERAL + 10])
_COMMON_OPERAND_COUNT = 3
_STEP_COUNT, _MATCH_COUNT = range(2)  # indices into `counters`

# The probes, the target, the matches, the counters, the workspace and the operator tables.
type _Scan = tuple[Values, Values, Row, Values, Values, Values]


@jit_without_nrt
def _test_neighbour(row: Row, scan: _Scan) -> None:
    """Append `row` to the matches if it passes every probe under one shift."""
    probes, target, matches, counters, workspace, tables = scan
    shift_count = probes.shape[1] - EXPECTED
    mask = (1 << shift_count) - 1  # bit i is set while shift i is possible
    is_list = row[HEAD] >= NUMBERS
    for i in range(len(probes)):
        workspace[STEPS_LEFT] = _MAX_STEPS
        n, k, index = probes[i, PROBE_N], probes[i, PROBE_K], probes[i, PROBE_INDEX]
        value = evaluate_body(row, n, k, target, index, workspace, tables)
        counters[_STEP_COUNT] += _PROBE_STEPS + _MAX_STEPS - workspace[STEPS_LEFT]
        if value == UNKNOWN:
            if i < (_MIN_KNOWN_MEMBERSHIP_COUNT if is_list else _MIN_KNOWN_PROBE_COUNT):
                return
            continue
        value = int(value != 0) if is_list else value
        for shift in range(shift_count):
            expected = probes[i, EXPECTED + shift]
            mask &= ~(int(value != expected != UNKNOWN) << shift)
        if not mask:
            return
    for position in range(BODY, BODY + row[SIZE]):
        if LAG <= row[position] <= EARLIER:  # earlier terms were read without a shift
            mask &= 1
    if mask and counters[_MATCH_COUNT] < len(matches):
        append_slice(matches[counters[_MATCH_COUNT]], 0, row, 0, BODY + row[SIZE])
        counters[_MATCH_COUNT] += 1


@jit_without_nrt
def _replace_symbol(child: Row, parent: Row, start: int, stop: int, scan: _Scan) -> None:
    """Test each replacement for the symbol at `start` and its occurrences before `stop`."""
    workspace = scan[4]
    old_symbol = parent[start]
    arity = ARITY[min(old_symbol, NUMERAL)]
    is_loop = FIRST_LOOP <= old_symbol <= LAST_LOOP
    append_slice(child, 0, parent, 0, BODY + parent[SIZE])
    mark_loops(child, workspace)
    for symbol in _SYMBOLS[_ARITY_BOUNDS[arity] : _ARITY_BOUNDS[arity + 1]]:
        if symbol != old_symbol and (FIRST_LOOP <= symbol <= LAST_LOOP) == is_loop:
            for position in range(start, stop):
                if parent[position] == old_symbol:
                    child[position] = symbol
            # Only a variable or a loop can change whether the program is well scoped.
            if (symbol > LAST_LOOP and arity) or mark_loops(child, workspace):
                _test_neighbour(child, scan)


@jit_without_nrt
def _wrap_subtree(
    child: Row, parent: Row, start: int, operand: int, is_left: bool, operators: Values, scan: _Scan
) -> None:
    """Test each of `operators` on the subtree at `start`, and the leaf `operand` unless it is -1.

    If `is_left`, `operand` is the first operand.
    """
    stop = find_subtree_end(parent, start)
    end = append_slice(child, 0, parent, 0, start) + 1
    child[start] = operators[0]
    child[end] = operand
    end = append_slice(child, end + (operand >= 0 and is_left), parent, start, stop)
    child[end] = operand
    end += operand >= 0 and not is_left
    child[SIZE] = append_slice(child, end, parent, stop, BODY + parent[SIZE]) - BODY
    if mark_loops(child, scan[4]):
        for operator in operators:
            child[start] = operator
            _test_neighbour(child, scan)


@jit_without_nrt
def _scan_parent(child: Row, parent: Row, is_thorough: bool, scan: _Scan) -> None:
    """Test `parent`, and unless it matches, which most of its edits would too, its neighbours."""
    counters, workspace = scan[3], scan[4]
    match_count = counters[_MATCH_COUNT]
    if mark_loops(parent, workspace):
        _test_neighbour(parent, scan)
    if counters[_MATCH_COUNT] > match_count:
        return
    end = BODY + parent[SIZE]
    for start in range(BODY, end):
        _replace_symbol(child, parent, start, start + 1, scan)
        earlier_count = later_count = 0
        for position in range(BODY, end):
            earlier_count += parent[position] == parent[start] and position < start
            later_count += parent[position] == parent[start] and position > start
        if later_count and not earlier_count:
            _replace_symbol(child, parent, start, end, scan)
        if parent[start] >= NUMERAL or parent[SIZE] + 2 > MAX_SIZE:
            continue
        _wrap_subtree(child, parent, start, -1, False, _UNARY, scan)
        if is_thorough:
            for operand in _OPERANDS:
                for is_left in (False, True):
                    _wrap_subtree(child, parent, start, operand, is_left, _BINARY, scan)
        else:
            for operand in _OPERANDS[:_COMMON_OPERAND_COUNT]:
                _wrap_subtree(child, parent, start, operand, False, _ARITHMETIC, scan)


@jit
def scan_neighbours(
    parents: Row,
    probes: Values,
    probe_bounds: Values,
    target: Values,
    max_steps: int,
    tables: Values,
) -> Row:
    """Return the neighbours of `parents` that pass their probes, within about `max_steps`.

    The probes for head h are `probes[probe_bounds[h] : probe_bounds[h + 1]]`.
    """
    matches = np.zeros((_MAX_MATCH_COUNT, ROW_WIDTH), dtype=np.int32)
    counters = np.zeros(2, dtype=np.int64)
    child = np.zeros(ROW_WIDTH + 1, dtype=np.int32)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for rank in range(len(parents)):
        if counters[_STEP_COUNT] > max_steps or counters[_MATCH_COUNT] == len(matches):
            break
        head = parents[rank, HEAD]
        own_probes = probes[probe_bounds[head] : probe_bounds[head + 1]]
        if len(own_probes):
            scan = own_probes, target, matches, counters, workspace, tables
            _scan_parent(child, parents[rank], rank < _THOROUGH_COUNT, scan)
    return matches[: counters[_MATCH_COUNT]]
