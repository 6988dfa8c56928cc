"""Mining: find short programs for many sequences at once, by mutating those already found.

Each mutant is run for a few terms and looked up in a hash table of the sequences. The hash ignores
the first terms and is invariant under affine maps, so one run of a program e tests every
`(p*e + q)/r`, also with irregular first terms.
"""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.interpreter import NUMBERS, WORKSPACE_SIZE, WRITE, run_program
from conjecture.sequences.programs.mutation import (
    STEPS_PER_TERM,
    sample_program,
    seed_generator,
    shrink_program,
)
from conjecture.sequences.programs.opcodes import (
    BODY,
    HEAD,
    INITIAL_COUNT,
    NUMERAL,
    ROW_WIDTH,
    SIZE,
    UNKNOWN,
    Row,
    Values,
    load_operator_tables,
)
from conjecture.sequences.programs.operations import (
    ADD,
    DIV,
    MUL,
    SUB,
    add_checked,
    multiply_checked,
)
from conjecture.sequences.programs.program import MAX_SIZE

COMPARED_TERM_COUNT = 64
HASH_START, HASH_STOP = 2, 13  # the slice of terms that is hashed
_PROBE_COUNT = 22  # terms that are compared before the rest are computed
_HASH_MULTIPLIER = 6364136223846793005
_BUCKET_COUNT = 1 << 21
_HASH_STEPS = HASH_STOP * STEPS_PER_TERM // 2
_COMPARISON_STEPS = 8 * COMPARED_TERM_COUNT * STEPS_PER_TERM
_UNSOLVED_COST = np.float32(1e9)
_IRREGULARITY_COST = 2.5  # for a skipped first term, and again for wrong first terms
_RECENT_COUNT = 1000
_RECENT_WEIGHT = 20
_MAX_ROUND_SIZE = 1_000_000  # mutants for each thread between merges


@jit_without_nrt
def hash_terms(terms: Values) -> int:
    """Return a 31-bit hash of the differences of `terms`, divided by their gcd.

    Return -1 for an arithmetic progression, whose bucket would be too large to be useful.
    """
    divisor = 0
    is_nonlinear = False
    for i in range(HASH_START + 1, HASH_STOP):
        step = terms[i] - terms[i - 1]
        is_nonlinear |= step != terms[HASH_START + 1] - terms[HASH_START]
        if divisor == 0:
            divisor = step
        elif abs(divisor) > 1:
            divisor = math.gcd(divisor, step) * (1 if divisor > 0 else -1)
    if not is_nonlinear:
        return -1
    state = 0
    for i in range(HASH_START + 1, HASH_STOP):
        state = (state ^ (state >> 29)) * _HASH_MULTIPLIER + (terms[i] - terms[i - 1]) // divisor
    return (state * _HASH_MULTIPLIER >> 32) & (2**31 - 1)


@jit_without_nrt
def _compute_bucket(terms: Values) -> int:
    digest = hash_terms(terms)
    return digest & (_BUCKET_COUNT - 1) if digest >= 0 else -1


@jit
def _build_hash_table(terms: Values, lengths: Values) -> tuple[Values, Values]:
    """Return a chained hash table: each bucket's first entry, and each entry's successor.

    Entry 2*s + d is sequence s without its first d terms. A chain ends with -1.
    """
    first_entry = np.full(_BUCKET_COUNT, -1)
    next_entry = np.full(2 * len(terms), -1)
    for entry in range(2 * len(terms)):
        sequence, skipped = divmod(entry, 2)
        is_long_enough = lengths[sequence] - skipped > HASH_STOP
        bucket = _compute_bucket(terms[sequence, skipped:]) if is_long_enough else -1
        if bucket >= 0:
            next_entry[entry] = first_entry[bucket]
            first_entry[bucket] = entry
    return first_entry, next_entry


@jit_without_nrt
def compute_cost(row: Row) -> float:
    """Return the size of `row`, with extra cost for initial values and large constants."""
    cost = 0.5 * row[INITIAL_COUNT]
    for position in range(BODY, BODY + row[SIZE]):
        opcode = row[position]
        cost += 1 + (0.3 * math.log2(opcode - NUMERAL + 1) if opcode > NUMERAL else 0)
    return cost


@jit_without_nrt
def _fit_affine_map(row: Row, output: Values, target: Values, count: int, scaled: Row) -> bool:
    """Find p, q and r such that `(p*output + q)/r` equals `target[HASH_START:count]`.

    On success, write that map of `row` to `scaled` and return True.
    """
    i = HASH_START + 1
    while output[i] == output[HASH_START]:
        i += 1
    p = target[i] - target[HASH_START]
    r = output[i] - output[HASH_START]
    divisor = math.gcd(p, r) * (1 if r > 0 else -1)
    p //= divisor
    r //= divisor
    q = add_checked(multiply_checked(r, target[i]), multiply_checked(-p, output[i]))
    if q == UNKNOWN or p == 0 or max(abs(p), abs(q), r) > 9999:
        return False
    for i in range(HASH_START, count):
        if multiply_checked(r, target[i]) != add_checked(multiply_checked(p, output[i]), q):
            return False
    is_identity = p == 1 and q == 0 and r == 1
    is_scalable = row[INITIAL_COUNT] == 0 and row[HEAD] < NUMBERS and row[SIZE] + 6 <= MAX_SIZE
    if not (is_identity or is_scalable) or (p < 0 and q < 0):
        return False
    for position in range(BODY):
        scaled[position] = row[position]
    end = BODY
    for opcode, is_needed in (
        (DIV, r != 1),
        (SUB if p < 0 or q < 0 else ADD, q != 0 or p < 0),
        (NUMERAL + q, p < 0),
        (MUL, abs(p) != 1),
        (NUMERAL + abs(p), abs(p) != 1),
    ):
        scaled[end] = opcode
        end += is_needed
    for position in range(BODY, BODY + row[SIZE]):
        scaled[end] = row[position]
        end += 1
    for opcode, is_needed in ((NUMERAL + abs(q), q != 0 and p > 0), (NUMERAL + r, r != 1)):
        scaled[end] = opcode
        end += is_needed
    scaled[SIZE] = end - BODY
    return True


@jit
def _search_programs(
    pool: Row,
    mutant_count: int,
    terms: Values,
    lengths: Values,
    hash_table: tuple[Values, Values],
    best_rows: Row,
    best_costs: np.ndarray,
    tables: Values,
) -> None:
    """Try `mutant_count` mutants of `pool`, or if that is 0 the programs of `pool` themselves.

    `best_rows` and `best_costs` have one entry for each sequence, and are updated in place.
    """
    first_entry, next_entry = hash_table
    child = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    buffer = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    output = np.zeros(COMPARED_TERM_COUNT, dtype=np.int64)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for attempt in range(mutant_count or len(pool)):
        if mutant_count == 0:
            child[:ROW_WIDTH] = pool[attempt]
        elif not sample_program(pool, child, buffer):
            continue
        length = run_program(child, output, HASH_STOP, WRITE, _HASH_STEPS, workspace, tables)
        if length < HASH_STOP:
            continue
        bucket = _compute_bucket(output)
        child_cost = compute_cost(child)
        requested_count = HASH_STOP
        entry = first_entry[bucket] if bucket >= 0 else -1
        while entry >= 0:
            sequence, skipped = divmod(entry, 2)
            entry = next_entry[entry]
            if child_cost + _IRREGULARITY_COST * skipped >= best_costs[sequence] - 0.01:
                continue
            target = terms[sequence, skipped:]
            target_length = lengths[sequence] - skipped
            # Most entries differ soon, so the output is extended only while it matches.
            is_match = _fit_affine_map(child, output, target, min(length, target_length), buffer)
            while is_match and length == requested_count < COMPARED_TERM_COUNT:
                requested_count = _PROBE_COUNT if length < _PROBE_COUNT else COMPARED_TERM_COUNT
                length = run_program(
                    child, output, requested_count, WRITE, _COMPARISON_STEPS, workspace, tables
                )
                count = min(length, target_length)
                is_match = _fit_affine_map(child, output, target, count, buffer)
            is_cut_short = length < min(target_length, 36) and abs(output[length - 1]) < 10**7
            if is_cut_short or not is_match:
                continue
            count = min(length, target_length)
            shrink_program(child, output, length, buffer, workspace, tables)
            child_cost = compute_cost(child)
            _fit_affine_map(child, output, target, count, buffer)
            cost = compute_cost(buffer) + _IRREGULARITY_COST * skipped
            if run_program(buffer, target, HASH_START, 0, 10**4, workspace, tables) != HASH_START:
                cost += _IRREGULARITY_COST
            if cost < best_costs[sequence]:
                best_costs[sequence] = cost
                best_rows[sequence] = buffer[:ROW_WIDTH]
                best_rows[sequence, BODY + buffer[SIZE] :] = 0


def mine_programs(
    sequences: Sequence[Values],
    seeds: Row,
    seconds: float,
    rng: np.random.Generator,
    thread_count: int,
    report: Callable[[int, int], None],
    max_mutant_count: float = math.inf,
) -> dict[int, Row]:
    """Search for `seconds` from the programs `seeds`; return the cheapest for each sequence index.

    The search also ends after about `max_mutant_count` mutants. The results still need an exact
    check. After each round, `report` receives the numbers of mutants and of sequences solved.
    """
    terms = np.zeros((len(sequences), COMPARED_TERM_COUNT), dtype=np.int64)
    lengths = np.zeros(len(sequences), dtype=np.int64)
    for index, values in enumerate(sequences):
        lengths[index] = min(len(values), COMPARED_TERM_COUNT)
        terms[index, : lengths[index]] = values[: lengths[index]]
    hash_table = _build_hash_table(terms, lengths)
    tables = load_operator_tables()
    best_rows = np.zeros((len(sequences), ROW_WIDTH), dtype=np.int32)
    best_costs = np.full(len(sequences), _UNSOLVED_COST)

    def run_round(pool: Row, mutant_count: int, seed: int) -> tuple[Row, np.ndarray]:
        seed_generator(seed)
        rows = best_rows.copy()
        costs = best_costs.copy()
        _search_programs(pool, mutant_count, terms, lengths, hash_table, rows, costs, tables)
        return rows, costs

    best_rows, best_costs = run_round(seeds, 0, 0)
    deadline = time.monotonic() + seconds
    tried_count = 0
    seed_sample = seeds[:: 1 + len(seeds) // 10_000]
    recent_indices = np.zeros(0, dtype=np.int64)  # of the sequences solved last
    with ThreadPoolExecutor(thread_count) as executor:
        while time.monotonic() < deadline and tried_count < max_mutant_count:
            was_solved = best_costs < _UNSOLVED_COST
            # The neighbours of a new program are unexplored, so it is mutated more often.
            recent_rows = np.tile(best_rows[recent_indices], (_RECENT_WEIGHT, 1))
            pool = np.concatenate([best_rows[was_solved], seed_sample, recent_rows])
            mutant_count = min(_MAX_ROUND_SIZE, max(tried_count, 10_000))
            thread_seeds = rng.integers(2**31, size=thread_count).tolist()
            # All threads must finish before the shared arrays change.
            results = list(executor.map(partial(run_round, pool, mutant_count), thread_seeds))
            for rows, costs in results:
                is_better = costs < best_costs
                best_rows[is_better] = rows[is_better]
                best_costs[is_better] = costs[is_better]
            new_indices = np.flatnonzero((best_costs < _UNSOLVED_COST) & ~was_solved)
            recent_indices = np.concatenate([new_indices, recent_indices])[:_RECENT_COUNT]
            tried_count += mutant_count * thread_count
            report(tried_count, int((best_costs < _UNSOLVED_COST).sum()))
    return {int(index): best_rows[index] for index in np.flatnonzero(best_costs < _UNSOLVED_COST)}
