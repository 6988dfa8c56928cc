"""Hill climbing: mutate the programs most similar to a target sequence, and keep improvements.

Recurrences are evaluated with teacher forcing (on the target's earlier terms), so one wrong term
does not affect the later ones.
"""

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.interpreter import (
    NUMBERS,
    STARTS,
    STEPS_LEFT,
    TRIANGLE,
    WORKSPACE_SIZE,
    WRITE,
    evaluate_body,
    mark_loops,
    run_program,
)
from conjecture.sequences.programs.mutation import mutate_program, sample_index
from conjecture.sequences.programs.opcodes import BODY, HEAD, ROW_WIDTH, SIZE, UNKNOWN, Row, Values

Scores = NDArray[np.float64]

COMPARED_TERM_COUNT = 26
SYMBOL_PENALTY = 0.004  # subtracted from the similarity for each symbol
_SHIFT_PENALTY = 0.02
_PREFIX_LENGTH = 11  # a mutant with low similarity on this many terms is rejected early
_MAX_STEPS = 5_000
_OUTPUT_STEPS = 15_000  # more than for a mutant, since the outputs of a pool are cached
_MUTATION_STEPS = 60  # the cost of one mutation, in interpreter steps
_POPULATION_SIZE = 48


@jit
def compute_outputs(pool: Row, tables: Values) -> Values:
    """Return the first terms of each program in `pool`, padded with `UNKNOWN`."""
    outputs = np.full((len(pool), COMPARED_TERM_COUNT), UNKNOWN)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for i in range(len(pool)):
        run_program(
            pool[i], outputs[i], COMPARED_TERM_COUNT, WRITE, _OUTPUT_STEPS, workspace, tables
        )
    return outputs


@jit_without_nrt
def _compute_similarity(output: Values, target: Values, weights: Scores, count: int) -> float:
    """Sum the `weights` of those of the first `count` terms that match `target`.

    A wrong term gets partial credit for a similar magnitude, or an equal or proportional step.
    """
    total = 0.0
    for i in range(count):
        if output[i] == target[i]:
            total += weights[i]
        elif output[i] != UNKNOWN:
            x = abs(float(output[i])) + 1
            y = abs(float(target[i])) + 1
            credit = 0.25 * min(x, y) / max(x, y)
            if i > 1 and output[i - 1] != UNKNOWN and output[i - 2] != UNKNOWN:
                step = output[i] - output[i - 1]
                expected_step = target[i] - target[i - 1]
                left = float(step) * float(target[i - 1] - target[i - 2])
                right = float(expected_step) * float(output[i - 1] - output[i - 2])
                is_proportional = left != 0 and left == right
                if is_proportional or step == expected_step:
                    credit = 0.8 if is_proportional or step != 0 else 0.5
            total += credit * weights[i]
    return total


@jit
def score_outputs(outputs: Values, target: Values, weights: Scores) -> Scores:
    """Return each output's similarity to `target`, allowing either one an extra first term."""
    scores = np.zeros(len(outputs))
    count = min(len(target), COMPARED_TERM_COUNT - 1)
    for i in range(len(outputs)):
        scores[i] = max(
            _compute_similarity(outputs[i], target, weights, count),
            _compute_similarity(outputs[i, 1:], target, weights, count) - _SHIFT_PENALTY,
            _compute_similarity(outputs[i], target[1:], weights[1:], count - 1) - _SHIFT_PENALTY,
        )
    return scores


@jit_without_nrt
def _predict_terms(
    row: Row,
    target: Values,
    start: int,
    stop: int,
    output: Values,
    workspace: Values,
    tables: Values,
) -> int:
    """Write the predictions of `row` to `output[start:stop]`, and return the steps used."""
    head = row[HEAD]
    if head >= NUMBERS:
        length = run_program(row, output, stop, WRITE, _MAX_STEPS // 3, workspace, tables)
        for i in range(max(length, 0), stop):
            output[i] = UNKNOWN
        return _MAX_STEPS // 3 - workspace[STEPS_LEFT]
    workspace[STEPS_LEFT] = _MAX_STEPS
    n = k = STARTS[head]
    for i in range(stop):
        if i >= start:
            output[i] = evaluate_body(row, n, k, target, i, workspace, tables)
        n, k = (n, k + 1) if head >= TRIANGLE and k < n else (n + 1, STARTS[head])
    return _MAX_STEPS - workspace[STEPS_LEFT]


@jit
def run_hill_climbing(
    seeds: Row,
    pool: Row,
    operators: Values,
    target: Values,
    weights: Scores,
    max_steps: int,
    tables: Values,
) -> tuple[Row, Scores]:
    """Return the best programs found from `seeds` within `max_steps`, and their scores.

    Crossover takes subtrees from `seeds` and `pool`, and new operators come from `operators`. An
    unused row of the result has size 0.
    """
    population = np.zeros((_POPULATION_SIZE, ROW_WIDTH), dtype=np.int32)
    scores = np.full(_POPULATION_SIZE, -1.0)
    similarities = np.full(_POPULATION_SIZE, -1.0)
    prefix_similarities = np.zeros(_POPULATION_SIZE)
    child = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    buffer = np.zeros(3 * ROW_WIDTH, dtype=np.int32)
    output = np.zeros(COMPARED_TERM_COUNT, dtype=np.int64)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    count = len(target)
    prefix_length = min(count, _PREFIX_LENGTH)
    prefix_threshold = 0.0
    worst_slot = 0
    attempt = -1
    steps_left = max_steps
    while steps_left > 0:
        attempt += 1
        steps_left -= _MUTATION_STEPS
        if attempt < min(len(seeds), _POPULATION_SIZE):
            child[:ROW_WIDTH] = seeds[attempt]
        else:
            parent = population[sample_index(_POPULATION_SIZE)]
            donor = pool[sample_index(len(pool))]
            if sample_index(2) or parent[SIZE] == 0:
                parent = seeds[sample_index(1 + sample_index(len(seeds)))]
            donor = seeds[sample_index(len(seeds))] if sample_index(2) else donor
            mutates_twice = sample_index(4) == 0
            if not mutate_program(parent, donor, buffer if mutates_twice else child, operators):
                continue
            if mutates_twice and not mutate_program(buffer, donor, child, operators):
                continue
        if not mark_loops(child, workspace):
            continue
        steps_left -= _predict_terms(child, target, 0, prefix_length, output, workspace, tables)
        prefix_similarity = _compute_similarity(output, target, weights, prefix_length)
        if prefix_similarity < prefix_threshold:
            continue
        steps_left -= _predict_terms(child, target, prefix_length, count, output, workspace, tables)
        similarity = _compute_similarity(output, target, weights, count)
        score = similarity - SYMBOL_PENALTY * child[SIZE]
        if score <= scores[worst_slot]:
            continue
        slot = worst_slot
        for other in range(_POPULATION_SIZE):  # programs of equal similarity count as duplicates
            slot = other if similarities[other] == similarity else slot
        if score > scores[slot]:
            population[slot] = child[:ROW_WIDTH]
            population[slot, BODY + child[SIZE] :] = 0
            scores[slot] = score
            similarities[slot] = similarity
            prefix_similarities[slot] = prefix_similarity
            worst_slot = int(np.argmin(scores))
            prefix_threshold = 0.9 * prefix_similarities.min()
    return population, scores
