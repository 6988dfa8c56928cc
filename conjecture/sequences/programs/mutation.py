"""Sample, mutate and shrink encoded programs, in compiled code.

Random numbers come from numba's generator, which `seed_generator` seeds for the calling thread.
An output row (`child`, `buffer`) has length `3 * ROW_WIDTH`, as a mutant can exceed `MAX_SIZE`
before it is rejected. New operators are drawn from `operators`, a result of `repeat_opcodes`.
`loop` is the opcode of the enclosing loop, or 0 if there is none.
"""

import numpy as np

from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.composition import compose_programs
from conjecture.sequences.programs.interpreter import (
    ABOVE,
    DIAGONAL,
    EARLIER,
    FIRST_LOOP,
    ITERATE,
    LAG,
    LAST_LOOP,
    NUMBERS,
    STATE,
    TRIANGLE,
    WORKSPACE_SIZE,
    WRITE,
    J,
    K,
    N,
    find_subtree_end,
    run_program,
)
from conjecture.sequences.programs.opcodes import (
    ARITY,
    BODY,
    HEAD,
    HEAD_NAMES,
    INITIAL,
    INITIAL_COUNT,
    MAX_INITIAL_VALUES,
    NUMERAL,
    ROW_WIDTH,
    SIZE,
    SYMBOLS,
    Row,
    Values,
)
from conjecture.sequences.programs.operations import ADD, MUL, SUB
from conjecture.sequences.programs.program import MAX_CONSTANT, MAX_SIZE

STEPS_PER_TERM = 400
_EXTRA_WEIGHTS = {"a": 1.5, "sum_range": 2, "sum_divisors": 1.2, "product_range": 0.4, "iterate": 1}
OPERATOR_WEIGHTS = np.array(
    [
        OPERATORS[name].weight if name in OPERATORS else _EXTRA_WEIGHTS.get(name, 0.2 * bool(arity))
        for name, arity in zip(SYMBOLS, ARITY, strict=False)
    ]
)
_SMALL_CONSTANTS = np.repeat(np.arange(11), [1, 5, 5, 3, 2, 2, 1, 1, 1, 1, 2])
_HEAD_COUNT = len(HEAD_NAMES)
# Cumulative percentages of the mutation kinds. The remainder changes the head or initial values.
_POINT, _REGROW, _CROSSOVER, _HOIST, _WRAP, _REINDEX = 24, 38, 50, 58, 87, 94
_COMPOSITION_PERCENTAGE = 25  # of the results of `sample_program`


def repeat_opcodes(weights: np.ndarray) -> Values:
    """Repeat each opcode in proportion to its weight, so a uniform index samples by weight."""
    return np.repeat(np.arange(NUMERAL), np.ceil(weights / weights.sum() * 2000).astype(int))


DEFAULT_OPERATORS = repeat_opcodes(OPERATOR_WEIGHTS)


@jit
def seed_generator(seed: int) -> None:
    np.random.seed(seed)


@jit_without_nrt
def sample_index(count: int) -> int:
    """Return a uniform random integer in [0, `count`)."""
    return int(np.random.random() * count)


@jit_without_nrt
def _sample_operator(operators: Values) -> int:
    return operators[sample_index(len(operators))]


@jit_without_nrt
def _sample_leaf(head: int, loop: int) -> int:
    """Return the opcode of a random leaf that is in scope."""
    quantile = np.random.random()
    if quantile < 0.39:
        return NUMERAL + _SMALL_CONSTANTS[sample_index(len(_SMALL_CONSTANTS))]
    if quantile < 0.42:
        return NUMERAL + 11 + sample_index(54)
    if loop and quantile < 0.8:
        return STATE if loop == ITERATE and quantile < 0.65 else J
    if TRIANGLE <= head < NUMBERS and quantile < 0.75:
        return K if quantile < 0.7 else ABOVE if quantile < 0.725 else DIAGONAL
    if head < TRIANGLE and quantile < 0.55:
        return LAG + sample_index(1 + sample_index(4))
    return N


@jit_without_nrt
def _append_random_tree(
    row: Row, end: int, operator_count: int, loop: int, operators: Values
) -> int:
    """Write a random tree with up to `operator_count` operators at `end`; return the new end."""
    missing_operands = 1
    while missing_operands:
        is_operator = operator_count > 0 and sample_index(missing_operands) == 0
        row[end] = _sample_operator(operators) if is_operator else _sample_leaf(row[HEAD], loop)
        loop = row[end] if FIRST_LOOP <= row[end] <= LAST_LOOP else loop
        missing_operands += ARITY[min(row[end], NUMERAL)] - 1
        operator_count -= is_operator
        end += 1
    return end


@jit_without_nrt
def append_slice(row: Row, end: int, source: Row, start: int, stop: int) -> int:
    """Copy `source[start:stop]` into `row` at `end`; return the new end."""
    for position in range(start, stop):
        row[end + position - start] = source[position]
    return end + stop - start


@jit_without_nrt
def _append_subtree(row: Row, end: int, source: Row, root: int) -> int:
    """Copy the subtree of `source` at `root` into `row` at `end`; return the new end."""
    return append_slice(row, end, source, root, find_subtree_end(source, root))


@jit_without_nrt
def _find_enclosing_loop(row: Row, position: int) -> int:
    for earlier in range(BODY, position):
        is_loop = FIRST_LOOP <= row[earlier] <= LAST_LOOP
        if is_loop and find_subtree_end(row, earlier + 1) > position:
            return row[earlier]
    return 0


@jit_without_nrt
def _sample_replacement(opcode: int, head: int, loop: int, operators: Values) -> int:
    """Return a symbol with the arity of `opcode`; for a constant, usually a nearby constant."""
    if opcode >= NUMERAL and sample_index(4):
        value = opcode - NUMERAL
        if sample_index(2):
            new_value = value + sample_index(7) - 3
        else:
            new_value = sample_index(2 * min(value, 500) + 12)
        return NUMERAL + min(abs(new_value), MAX_CONSTANT - NUMERAL)
    if ARITY[min(opcode, NUMERAL)] == 0:
        return _sample_leaf(head, loop)
    while True:
        replacement = _sample_operator(operators)
        if ARITY[replacement] == ARITY[opcode]:
            return replacement


@jit_without_nrt
def _append_wrapped(
    child: Row, parent: Row, donor: Row, start: int, stop: int, loop: int, operators: Values
) -> int:
    """Write at `start` a random operator that has `parent[start:stop]` as an operand.

    Return the new end of `child`, or -1 if it has become too long.
    """
    opcode = _sample_operator(operators)
    child[start] = opcode
    end = start + 1
    wrapped_operand = sample_index(ARITY[opcode])
    is_loop = FIRST_LOOP <= opcode <= LAST_LOOP
    for operand in range(ARITY[opcode]):
        if is_loop and operand == 0:
            variable = STATE if opcode == ITERATE else J
            for position in range(start, stop):
                symbol = parent[position]
                if symbol == N and sample_index(4):
                    symbol = variable if sample_index(3) else J
                child[end] = STATE if symbol == LAG and opcode == ITERATE else symbol
                end += 1
        elif opcode == ITERATE:  # the initial state, then the number of iterations
            child[end] = NUMERAL + operand + sample_index(2) if sample_index(2) else N
            end += 1
        elif is_loop:
            is_lower_bound = operand == 1 and opcode <= FIRST_LOOP + 1
            child[end] = NUMERAL + sample_index(2) if is_lower_bound else N
            if operand == 2 and opcode >= ITERATE - 2:  # the base of a loop over digits
                child[end] = NUMERAL + (10 if sample_index(2) else 2 + sample_index(8))
            end += 1
        elif operand == wrapped_operand:
            end = append_slice(child, end, parent, start, stop)
        elif sample_index(7) == 0:
            root = BODY + sample_index(donor[SIZE]) * sample_index(2)
            end = _append_subtree(child, end, donor, root)
            if end > ROW_WIDTH:
                return -1
        else:
            end = _append_random_tree(child, end, sample_index(5) // 4, loop, operators)
    return end


@jit_without_nrt
def _append_reindexed(
    child: Row, parent: Row, start: int, stop: int, loop: int, operators: Values
) -> int:
    """Copy `parent[start:stop]` with every n replaced by one small expression; return the end."""
    expression_start = 3 * ROW_WIDTH - 8  # the unused tail of `child`
    child[expression_start] = (ADD, SUB, MUL, ADD)[sample_index(4)]
    child[expression_start + 1] = N
    child[expression_start + 2] = NUMERAL + 1 + sample_index(2)
    expression_end = expression_start + 3
    if sample_index(3) == 0:
        expression_end = _append_random_tree(child, expression_start, 1, loop, operators)
    end = start
    for position in range(start, stop):
        if parent[position] == N and end < ROW_WIDTH:
            end = append_slice(child, end, child, expression_start, expression_end)
        else:
            end = append_slice(child, end, parent, position, position + 1)
    return end


@jit_without_nrt
def mutate_program(parent: Row, donor: Row, child: Row, operators: Values) -> bool:
    """Write a mutant of `parent` to `child`, and return whether it is within `MAX_SIZE`.

    One random subtree is changed. Crossover takes its subtree from `donor`.
    """
    head = parent[HEAD]
    start = BODY + sample_index(parent[SIZE]) if sample_index(8) else BODY
    stop = find_subtree_end(parent, start)
    loop = _find_enclosing_loop(parent, start)
    append_slice(child, 0, parent, 0, start)
    kind = sample_index(100)
    if kind < _POINT:
        child[start] = _sample_replacement(parent[start], head, loop, operators)
        end = append_slice(child, start + 1, parent, start + 1, stop)
    elif kind < _REGROW:
        end = _append_random_tree(child, start, sample_index(3), loop, operators)
    elif kind < _CROSSOVER:
        end = _append_subtree(child, start, donor, BODY + sample_index(donor[SIZE]))
    elif kind < _HOIST:
        end = _append_subtree(child, start, parent, start + sample_index(stop - start))
    elif kind < _WRAP:
        end = _append_wrapped(child, parent, donor, start, stop, loop, operators)
        if end < 0:
            return False
    elif kind < _REINDEX:
        end = _append_reindexed(child, parent, start, stop, loop, operators)
    else:
        end = append_slice(child, start, parent, start, stop)
        if sample_index(2):
            child[HEAD] = head ^ 1 if sample_index(2) else sample_index(_HEAD_COUNT)
        elif parent[INITIAL_COUNT]:
            value = sample_index(4) if sample_index(3) else sample_index(14) - 3
            child[INITIAL + sample_index(parent[INITIAL_COUNT])] = value
    child[SIZE] = append_slice(child, end, parent, stop, BODY + parent[SIZE]) - BODY
    if child[SIZE] > MAX_SIZE:
        return False
    _update_initial_values(child)
    return True


@jit_without_nrt
def _update_initial_values(row: Row) -> None:
    """Give `row` as many initial values as its body needs, sampling any that are missing."""
    required_count = 0
    for position in range(BODY, BODY + row[SIZE]):
        if LAG <= row[position] < LAG + MAX_INITIAL_VALUES:
            required_count = max(required_count, row[position] - LAG + 1)
        elif ABOVE <= row[position] <= EARLIER:
            required_count = max(required_count, 1, min(row[INITIAL_COUNT], 2))
    for index in range(row[INITIAL_COUNT], required_count):
        row[INITIAL + index] = min(sample_index(4), 1)
    row[INITIAL_COUNT] = required_count


@jit_without_nrt
def _sample_short_index(pool: Row) -> int:
    """Return the index of the shortest of 1 to 8 random programs of `pool`."""
    best = sample_index(len(pool))
    for _ in range(sample_index(8)):
        other = sample_index(len(pool))
        best = other if pool[other, SIZE] < pool[best, SIZE] else best
    return best


@jit_without_nrt
def sample_program(pool: Row, child: Row, buffer: Row) -> bool:
    """Write to `child` a mutant or a composition of programs in `pool`, or rarely a random one.

    Return whether it is within `MAX_SIZE`.
    """
    operators = DEFAULT_OPERATORS
    if len(pool) == 0 or sample_index(25) == 0:
        child[HEAD] = sample_index(_HEAD_COUNT) if sample_index(2) else sample_index(2)
        child[INITIAL_COUNT] = 0
        child[SIZE] = _append_random_tree(child, BODY, 1 + sample_index(4), 0, operators) - BODY
        _update_initial_values(child)
        return True
    parent = pool[sample_index(len(pool))]
    donor = pool[sample_index(len(pool))]
    if sample_index(100) < _COMPOSITION_PERCENTAGE:
        first, second = pool[_sample_short_index(pool)], pool[_sample_short_index(pool)]
        is_valid = compose_programs(first, second, child, buffer)
        if is_valid:
            _update_initial_values(child)
        return is_valid
    if sample_index(3):
        return mutate_program(parent, donor, child, operators)
    is_valid = mutate_program(parent, donor, buffer, operators)
    return is_valid and mutate_program(buffer, donor, child, operators)


@jit_without_nrt
def shrink_program(
    row: Row, terms: Values, count: int, buffer: Row, workspace: Values, tables: Values
) -> None:
    """Shorten `row` in place, as long as it still computes the first `count` of `terms`.

    Each subtree is replaced in turn by its own subtrees, by n, and by small numerals.
    """
    max_steps = count * STEPS_PER_TERM
    start = BODY
    while start < BODY + row[SIZE]:
        stop = find_subtree_end(row, start)
        is_shrunk = False
        is_constant = True
        for position in range(start, stop):
            is_constant &= row[position] > EARLIER
        leaf_count = (13 if is_constant else 4) * (stop > start + 1)
        # Choices below `stop` are subtrees; `stop` stands for n, and later ones for 0, 1, 2, ...
        for choice in range(start + 1, stop + leaf_count):
            end = append_slice(buffer, 0, row, 0, start)
            if choice < stop:
                end = _append_subtree(buffer, end, row, choice)
            else:
                buffer[end] = N if choice == stop else NUMERAL + choice - stop - 1
                end += 1
            buffer[SIZE] = append_slice(buffer, end, row, stop, BODY + row[SIZE]) - BODY
            _update_initial_values(buffer)
            if run_program(buffer, terms, count, 0, max_steps, workspace, tables) == count:
                append_slice(row, 0, buffer, 0, BODY + buffer[SIZE])
                is_shrunk = True
                break
        start += not is_shrunk


@jit_without_nrt
def _encode_trigram(row: Row, position: int) -> int:
    """Return the index of the three symbols at `position`, treating all numerals as equal."""
    key = 0
    for opcode in row[position : position + 3]:
        key = key * (NUMERAL + 1) + min(opcode, NUMERAL)
    return key


@jit
def count_trigrams(pool: Row) -> Row:
    """Return how often each run of three symbols occurs in `pool`."""
    counts = np.zeros((NUMERAL + 1) ** 3, dtype=np.int32)
    for row in pool:
        for position in range(BODY, BODY + row[SIZE] - 2):
            counts[_encode_trigram(row, position)] += 1
    return counts


@jit_without_nrt
def _compute_acceptance_probability(row: Row, trigram_counts: Row) -> float:
    """Return a probability that is low if `row` is long or contains rare trigrams."""
    probability = min(1.0, 0.8 ** (row[SIZE] - 12.0))
    for position in range(BODY, BODY + row[SIZE] - 2):
        probability *= min(1.0, (trigram_counts[_encode_trigram(row, position)] + 1) / 12)
    return probability


@jit
def sample_mutants(
    pool: Row, trigram_counts: Row, count: int, max_length: int, tables: Values
) -> tuple[Row, Values, Values]:
    """Sample `count` shrunk mutants of `pool` whose terms are not eventually constant.

    Return their rows, their terms as (count, max_length), and the number of terms of each.
    """
    rows = np.zeros((count, ROW_WIDTH), dtype=np.int32)
    terms = np.zeros((count, max_length), dtype=np.int64)
    lengths = np.zeros(count, dtype=np.int64)
    child = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    buffer = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    max_steps = max_length * STEPS_PER_TERM
    accepted_count = 0
    while accepted_count < count:
        if not sample_program(pool, child, buffer):
            continue
        if np.random.random() > _compute_acceptance_probability(child, trigram_counts):
            continue
        output = terms[accepted_count]
        length = run_program(child, output, max_length, WRITE, max_steps, workspace, tables)
        # A short output is accepted only if it has probably ended by overflowing.
        if length < max_length and (length < 12 or abs(output[length - 1]) < 10**9):
            continue
        change_count = 0
        for index in range(length // 2, length):
            change_count += output[index] != output[index - 1]
        if change_count >= 2:
            shrink_program(child, output, length, buffer, workspace, tables)
            append_slice(rows[accepted_count], 0, child, 0, BODY + child[SIZE])
            lengths[accepted_count] = length
            accepted_count += 1
    return rows, terms, lengths
