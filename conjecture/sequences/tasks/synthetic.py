"""Synthetic training pairs: mutants of mined programs, and d'Ascoli's random recurrences."""

import random
from dataclasses import dataclass

from conjecture.sequences.fitting.linear import compute_recurrence_order
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import dascoli_generator, mutation, opcodes
from conjecture.sequences.programs.program import Program
from conjecture.terms import to_prefix

DASCOLI_FRACTION = 0.06
_MAX_TERM_COUNT = 30
_LINEAR_KEEP_PROBABILITY = 0.25


@dataclass(frozen=True, slots=True)
class SyntheticPair:
    terms: list[Exact]
    program: Program
    initial: tuple[int, ...]
    source: str  # `paper` (d'Ascoli's generator) or `mutant`, as stored in a corpus
    is_linear: bool = False  # whether a short linear recurrence also gives the terms


class MutationPool:
    """The encoded programs to mutate, and their trigram counts."""

    def __init__(self, rows: opcodes.Row) -> None:
        self.rows = rows
        self.trigram_counts = mutation.count_trigrams(rows)


def _count_symbols(pair: SyntheticPair) -> int:
    return len(to_prefix(pair.program.body))


def sample_pairs(
    pool: MutationPool, rng: random.Random, count: int, dascoli_fraction: float = DASCOLI_FRACTION
) -> list[SyntheticPair]:
    """Sample `count` pairs: about `dascoli_fraction` from that generator, the rest from `pool`.

    Mutants have distinct terms, each with the shortest program sampled for them. Most satisfy a
    linear recurrence, which a single template covers, so those are subsampled.
    """
    recurrences = []
    for _ in range(sum(rng.random() < dascoli_fraction for _ in range(count))):
        program, initial, terms = dascoli_generator.sample_recurrence(rng)
        recurrences.append(SyntheticPair(terms, program, initial, "paper"))
    mutants: dict[tuple[int, ...], SyntheticPair] = {}
    mutation.seed_generator(rng.getrandbits(31))
    tables = opcodes.load_operator_tables()
    while missing_count := count - len(recurrences) - len(mutants):
        samples = mutation.sample_mutants(
            pool.rows, pool.trigram_counts, missing_count, _MAX_TERM_COUNT, tables
        )
        for row, values, length in zip(*samples, strict=True):
            terms = values[:length].tolist()
            is_linear = 2 * sum(compute_recurrence_order(terms)) + 4 < len(terms)
            if not is_linear or rng.random() < _LINEAR_KEEP_PROBABILITY:
                mutant = SyntheticPair(terms, *opcodes.decode_program(row), "mutant", is_linear)
                key = tuple(terms)
                mutants[key] = min(mutants.get(key, mutant), mutant, key=_count_symbols)
    return [*recurrences, *mutants.values()]
