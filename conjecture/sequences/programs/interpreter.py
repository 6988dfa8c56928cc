"""A stack interpreter for encoded programs on int64, compiled by numba.

Every value is exact or `UNKNOWN`: nothing overflows or rounds. Callers fall back to the exact
evaluator on `UNKNOWN`. Throughout, `tables` is the result of `load_operator_tables`.
"""

import numpy as np

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.opcodes import (
    ARITY,
    BODY,
    HEAD,
    HEAD_NAMES,
    INITIAL,
    INITIAL_COUNT,
    MAX_MAGNITUDE,
    NUMERAL,
    ROW_WIDTH,
    SIZE,
    TABLE_SIZE,
    UNKNOWN,
    Row,
    Values,
    get_opcodes,
)
from conjecture.sequences.programs.operations import (
    PRIME_ROW,
    add_checked,
    apply_binary,
    apply_ternary,
    apply_unary,
    multiply_checked,
)
from conjecture.sequences.programs.program import HEADS, MAX_LAG

N, K, J, STATE, LAG, ABOVE, DIAGONAL, EARLIER = get_opcodes("n k j s a1 above diagonal a")
FIRST_LOOP, LAST_LOOP, ITERATE = get_opcodes("sum_range iterate iterate")
RANGE, DIVISORS, PRIMES, DIGITS, ITERATION = range(5)  # loop kinds
TRIANGLE, NUMBERS, LISTED_PRIMES, EULER = (  # the first head of each form
    HEAD_NAMES.index(name) for name in ("triangle0", "numbers0", "primes", "euler")
)
STARTS = np.array([start for _, start in HEADS.values()])

WRITE = -1  # as `trusted_count`: write the terms rather than compare with them
MISMATCH = -1
MAX_TERMS = 96
_MAX_SOLUTIONS = 3

# Offsets into the workspace, one array that callers allocate once and reuse.
STEPS_LEFT = 0
STACK = 1
LOOP_MARKS = STACK + ROW_WIDTH
EXPONENTS = LOOP_MARKS + ROW_WIDTH  # b(d) of an Euler transform
WEIGHTS = EXPONENTS + MAX_TERMS  # its divisor sums of d*b(d)
WORKSPACE_SIZE = WEIGHTS + MAX_TERMS


@jit_without_nrt
def find_subtree_end(row: Row, position: int) -> int:
    """Return the position just after the subtree that starts at `position`."""
    missing_operands = 1
    while missing_operands:
        missing_operands += ARITY[min(row[position], NUMERAL)] - 1
        position += 1
    return position


@jit_without_nrt
def mark_loops(row: Row, workspace: Values) -> bool:
    """Record in `workspace` where each loop body ends. Return whether `row` is well scoped."""
    head = row[HEAD]
    body_end = 0
    has_state = False
    for position in range(BODY, BODY + row[SIZE]):
        workspace[LOOP_MARKS + position] = 0
    for position in range(BODY, BODY + row[SIZE]):
        opcode = row[position]
        if FIRST_LOOP <= opcode <= LAST_LOOP:
            has_state = opcode == ITERATE
            if position < body_end or (has_state and head >= TRIANGLE):
                return False
            body_end = find_subtree_end(row, position + 1)
            workspace[LOOP_MARKS + body_end - 1] = position
        elif J <= opcode <= STATE:
            if position >= body_end or (opcode == STATE and not has_state):
                return False
        elif opcode == K or ABOVE <= opcode <= DIAGONAL:
            if not TRIANGLE <= head < NUMBERS:
                return False
        elif LAG <= opcode <= EARLIER and TRIANGLE <= head < EULER:
            return False
    return True


@jit_without_nrt
def evaluate_body(
    row: Row, n: int, k: int, terms: Values, index: int, workspace: Values, tables: Values
) -> int:
    """Return the body's value at `n` (and column `k`); `terms[index]` is the term being defined.

    Call `mark_loops` first. The prefix code is read from right to left, so operands are on the
    stack before their operator. A loop's body is its first operand, and is reread for each j.
    """
    top = STACK - 1
    position = BODY + row[SIZE] - 1
    # The state of the active loop; `loop_position` is 0 outside a loop.
    loop_position = body_last = kind = j = first_operand = bound = total = 0
    while position >= BODY:
        enters_loop = loop_position == 0 and workspace[LOOP_MARKS + position] != 0
        if enters_loop or position == loop_position:
            if enters_loop:
                loop_position = workspace[LOOP_MARKS + position]
                body_last = position
                # Sums and products alternate, so the remainder is the fold's identity.
                kind, total = divmod(row[loop_position] - FIRST_LOOP, 2)
                first_operand = workspace[top]
                top -= ARITY[row[loop_position]] - 1
                bound = workspace[top + 1]
                j = first_operand - 1 if kind == RANGE else 0 if kind == DIVISORS else 1
                min_operand = -MAX_MAGNITUDE if kind == RANGE else 0 if kind == DIGITS else 1
                if min(first_operand, bound) < min_operand or (kind == DIGITS and bound < 2):
                    total = UNKNOWN
                if kind == ITERATION:
                    j = 0
                    total = first_operand if bound >= 0 else UNKNOWN
            else:
                if kind == ITERATION:
                    total = workspace[top]
                elif (row[loop_position] - FIRST_LOOP) & 1:
                    total = multiply_checked(total, workspace[top])
                else:
                    total = add_checked(total, workspace[top])
                top -= 1
            has_next = False
            if total != UNKNOWN and kind == DIGITS:
                has_next = enters_loop or first_operand > 0
                first_operand, j = divmod(first_operand, bound)
            while total != UNKNOWN and kind != DIGITS and not has_next and j < bound:
                j += 1
                has_next = kind in (RANGE, ITERATION) or bound % j == 0
                while has_next and kind == PRIMES and bound % j == 0:
                    bound //= j
                workspace[STEPS_LEFT] -= 1
                if workspace[STEPS_LEFT] < 0:
                    return UNKNOWN
            if not has_next:
                top += 1
                workspace[top] = total
                position = loop_position - 1
                loop_position = 0
                continue
            position = body_last
        opcode = row[position]
        position -= 1
        workspace[STEPS_LEFT] -= 1
        if opcode >= NUMERAL:
            value = opcode - NUMERAL
        elif opcode <= STATE:
            value = n if opcode == N else k if opcode == K else j if opcode == J else total
        elif opcode < LAG + MAX_LAG:
            value = terms[index - 1 - opcode + LAG] if index > opcode - LAG else UNKNOWN
        elif opcode <= DIAGONAL:
            start = STARTS[row[HEAD]]
            is_outside = k == n if opcode == ABOVE else k == start
            value = 0 if is_outside else terms[index - (n - start) - (opcode - ABOVE)]
        else:
            x = workspace[top]
            top -= ARITY[opcode]
            if ARITY[opcode] == 3:
                value = apply_ternary(opcode, x, workspace[top + 2], workspace[top + 1])
            elif x == UNKNOWN or workspace[top + 1] == UNKNOWN:
                value = UNKNOWN
            elif ARITY[opcode] == 2:
                value = apply_binary(opcode, x, workspace[top + 1], tables)
            elif opcode == EARLIER:
                value = terms[index - n + x] if 0 < n - x <= index else UNKNOWN
            else:
                value = apply_unary(opcode, x, tables)
        top += 1
        workspace[top] = value
    return workspace[top] if workspace[STEPS_LEFT] >= 0 else UNKNOWN


@jit_without_nrt
def _compute_euler_term(terms: Values, index: int, workspace: Values) -> int:
    """Return a(n) for n = `index`, by n*a(n) = Sum_{i=1..n} (Sum_{d|i} d*b(d)) * a(n-i)."""
    weight = total = 0
    for d in range(1, index + 1):
        if index % d == 0:
            weight = add_checked(weight, multiply_checked(d, workspace[EXPONENTS + d - 1]))
    workspace[WEIGHTS + index] = weight
    for i in range(1, index + 1):
        total = add_checked(total, multiply_checked(workspace[WEIGHTS + i], terms[index - i]))
    return total // index if total != UNKNOWN else UNKNOWN


@jit_without_nrt
def run_program(
    row: Row,
    terms: Values,
    count: int,
    trusted_count: int,
    max_steps: int,
    workspace: Values,
    tables: Values,
) -> int:
    """Compute up to `count` terms, and return how many precede the first `UNKNOWN`.

    If `trusted_count` is `WRITE`, they are written to `terms`. Otherwise the first `trusted_count`
    of `terms` are taken as given, and the result is `MISMATCH` if a later one differs.
    """
    workspace[STEPS_LEFT] = max_steps
    if not mark_loops(row, workspace):
        return 0
    head = row[HEAD]
    n = k = start = STARTS[head]
    rank = 1  # of the next number or prime that a list tests
    exponents = workspace[EXPONENTS:]
    for index in range(count):
        value = 1
        if head == EULER:
            if 0 < index <= row[INITIAL_COUNT]:
                exponents[index - 1] = row[INITIAL + index - 1]
            elif index:
                exponents[index - 1] = evaluate_body(
                    row, index, k, exponents, index - 1, workspace, tables
                )
            value = _compute_euler_term(terms, index, workspace) if index else 1
        elif head >= NUMBERS:
            truth_value = 0
            while truth_value == 0 and rank < TABLE_SIZE:
                value = tables[PRIME_ROW, rank] if head == LISTED_PRIMES else start + rank - 1
                if trusted_count != WRITE and value > terms[index]:
                    return MISMATCH
                truth_value = evaluate_body(row, value, k, terms, index, workspace, tables)
                rank += 1
            value = UNKNOWN if truth_value == 0 or truth_value == UNKNOWN else value
        else:
            if index < row[INITIAL_COUNT]:
                value = row[INITIAL + index]
            elif index >= trusted_count:
                value = evaluate_body(row, n, k, terms, index, workspace, tables)
            n, k = (n, k + 1) if head >= TRIANGLE and k < n else (n + 1, start)
        if index < trusted_count:
            continue
        if value == UNKNOWN:
            return index
        if trusted_count != WRITE and value != terms[index]:
            return MISMATCH
        terms[index] = value
    return count


@jit
def search_constants(
    row: Row,
    positions: Values,
    limits: Values,
    terms: Values,
    trusted_count: int,
    max_steps: int,
    tables: Values,
) -> Values:
    """Try every value below `limits` for the numerals at `positions`, within `max_steps`.

    Return the first few assignments that `terms` do not contradict, as (assignments, positions).
    One that ends in `UNKNOWN` counts only if it first matched 8 terms, or is the only assignment.
    """
    row = row.copy()
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    solutions = np.zeros((_MAX_SOLUTIONS, len(positions)), dtype=np.int64)
    solution_count = 0
    assignment_count = 1
    for limit in limits:
        assignment_count *= limit
    min_length = min(len(terms), trusted_count + 8) if assignment_count > 1 else 0
    steps_left = max_steps
    for assignment in range(assignment_count):
        digits = assignment  # in the mixed radix `limits`
        for slot in range(len(positions)):
            solutions[solution_count, slot] = digits % limits[slot]
            row[positions[slot]] = NUMERAL + digits % limits[slot]
            digits //= limits[slot]
        step_limit = min(steps_left, 1000 * len(terms))
        length = run_program(row, terms, len(terms), trusted_count, step_limit, workspace, tables)
        solution_count += length >= min_length
        steps_left -= step_limit - workspace[STEPS_LEFT] + 10
        if steps_left <= 0 or solution_count == len(solutions):
            break
    return solutions[:solution_count]
