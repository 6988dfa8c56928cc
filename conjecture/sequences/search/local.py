"""Templates from the mined programs nearest to a sequence, and from edits of those programs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from conjecture.sequences.fitting.confidence import compute_surprisal
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import hill_climbing, mining, mutation, neighbours, opcodes
from conjecture.sequences.programs.program import HOLES, Program
from conjecture.sequences.search.pool import ProgramPool
from conjecture.sequences.search.probes import build_probes
from conjecture.terms import Term

_MAX_STEPS = 20_000_000
_MIN_TERM_COUNT = 5
_SEED_COUNT = 1500
_MIN_SCORE = 0.6  # for a program to be proposed
_MAX_PROPOSALS = 5
_MODEL_OPERATOR_SHARE = 0.6  # of new operators that follow the model's probabilities
_MODEL_SEED_COUNT = 500
_MODEL_SEED_WEIGHT = 0.08  # similarity for each nat by which the model prefers a program's symbols
_MAX_SCAN_STEPS = 45_000_000
_PARENT_COUNT = 15_000  # more than a scan reaches
_PARENT_SYMBOL_PENALTY = 0.008  # a longer program has more neighbours, and slower ones
_CLIMBED_PARENT_COUNT = 12


@cache
def _count_symbols(pool: ProgramPool) -> tuple[np.ndarray, np.ndarray]:
    """Return which symbols each program has, as (programs, symbols), and their frequencies."""
    bodies = pool.rows[:, opcodes.BODY :]
    is_used = np.arange(bodies.shape[1]) < pool.rows[:, opcodes.SIZE, None]
    is_symbol = is_used & (bodies < opcodes.NUMERAL)
    symbols = bodies[is_symbol]
    has_symbol = np.zeros((len(bodies), opcodes.NUMERAL), dtype=np.float32)
    has_symbol[np.repeat(np.arange(len(bodies)), is_symbol.sum(axis=1)), symbols] = 1
    totals = np.bincount(symbols, minlength=opcodes.NUMERAL) + 1
    return has_symbol, totals / totals.sum()


def _select_best(scores: hill_climbing.Scores, count: int) -> np.ndarray:
    """Return the indices of the `count` highest `scores`, highest first."""
    indices = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    return indices[np.argsort(-scores[indices], kind="stable")]


def _encode_templates(templates: Iterable[Program]) -> opcodes.Row:
    """Return the rows of those of `templates` that fit in one, with 2 in each hole."""
    hole_values = dict.fromkeys(HOLES, Term("2"))
    programs = (Program(each.head, each.body.substitute(hole_values)) for each in templates)
    rows = map(opcodes.encode_program, programs)
    return opcodes.stack_rows([row for row in rows if row is not None])


class LocalSearch:
    """A search in `pool` for `terms`. Call `find_nearest` before any other method."""

    def __init__(self, pool: ProgramPool, terms: Sequence[Exact]) -> None:
        self.pool = pool
        self.target = opcodes.take_int64_prefix(terms[: hill_climbing.COMPARED_TERM_COUNT - 1])
        # Unpredictable terms weigh more; the first two weigh less, as they may be irregular.
        surprisal = np.minimum(compute_surprisal(self.target.tolist()), 9.0)
        weights = np.sqrt(surprisal) * np.minimum(np.arange(len(self.target)) + 1, 3)
        self.weights = weights / max(weights.sum(), 1)
        self.seeds = np.zeros((0, opcodes.ROW_WIDTH), dtype=np.int32)
        self._scores = np.zeros(0)  # of the pool's programs
        self._operators = mutation.DEFAULT_OPERATORS
        self._climbed_rows = self.seeds  # the best results of `climb_hills`

    def find_nearest(self) -> Iterator[Program]:
        """Yield the programs of the pool whose terms are most similar to the target."""
        if len(self.target) < _MIN_TERM_COUNT:
            return
        rows = self.pool.rows
        similarities = hill_climbing.score_outputs(self.pool.outputs, self.target, self.weights)
        scores = similarities - hill_climbing.SYMBOL_PENALTY * rows[:, opcodes.SIZE]
        nearest = _select_best(scores, _SEED_COUNT)
        self.seeds = rows[nearest]
        self._scores = scores
        yield from _decode_best(self.seeds, scores[nearest])

    def apply_prior(self, symbol_probabilities: Mapping[str, float]) -> None:
        """Steer the later searches by the model's `symbol_probabilities`.

        They weight the operators of mutations, and select the programs of the pool to edit.
        """
        if not (symbol_probabilities and len(self._scores)):
            return
        probabilities = np.array([symbol_probabilities.get(s, 0) + 1e-6 for s in opcodes.SYMBOLS])
        weights = probabilities * (mutation.OPERATOR_WEIGHTS > 0)
        self._operators = mutation.repeat_opcodes(
            _MODEL_OPERATOR_SHARE * weights / weights.sum()
            + (1 - _MODEL_OPERATOR_SHARE)
            * mutation.OPERATOR_WEIGHTS
            / mutation.OPERATOR_WEIGHTS.sum()
        )
        counts, frequencies = _count_symbols(self.pool)
        log_ratios = np.log(0.1 + 0.9 * probabilities / probabilities.sum() / frequencies)
        heads = np.array([symbol_probabilities.get(name, 0) + 1e-6 for name in opcodes.HEAD_NAMES])
        preferences = counts @ log_ratios.astype(np.float32)
        preferences += np.log(0.02 + heads / heads.sum())[self.pool.rows[:, opcodes.HEAD]]
        self._scores = self._scores + _MODEL_SEED_WEIGHT * preferences
        preferred = self.pool.rows[_select_best(self._scores, _MODEL_SEED_COUNT)]
        # Early seeds are mutated most, so the two rankings are interleaved.
        self.seeds = np.insert(self.seeds, np.arange(len(preferred)) + 1, preferred, axis=0)

    def climb_hills(self, hints: Iterable[Program]) -> Iterator[Program]:
        """Yield the best mutants of the templates `hints` and of the nearest programs."""
        if len(self.target) < _MIN_TERM_COUNT:
            return
        seeds = np.r_[_encode_templates(hints), self.seeds]
        tables = opcodes.load_operator_tables()
        mutation.seed_generator(0)
        rows, scores = hill_climbing.run_hill_climbing(
            seeds,
            self.pool.rows,
            self._operators,
            self.target,
            self.weights,
            _MAX_STEPS,
            tables,
        )
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(rows[:, opcodes.SIZE])]
        self._climbed_rows = np.r_[rows[order[:_CLIMBED_PARENT_COUNT]], self._climbed_rows]
        yield from _decode_best(rows[order], scores[order])

    def scan_templates(self, templates: Iterable[Program]) -> Iterator[Program]:
        """Yield the shortest programs that give the target and are one edit from `templates`."""
        yield from self._scan_neighbours(_encode_templates(templates))

    def scan_pool(self) -> Iterator[Program]:
        """Like `scan_templates`, from the results of `climb_hills` and the likeliest programs."""
        rows = self.pool.rows
        scores = self._scores - _PARENT_SYMBOL_PENALTY * rows[:, opcodes.SIZE]
        likeliest = rows[_select_best(scores, _PARENT_COUNT)]
        yield from self._scan_neighbours(np.r_[self._climbed_rows, likeliest])

    @cached_property
    def _probes(self) -> tuple[opcodes.Values, opcodes.Values]:
        return build_probes(self.target)

    def _scan_neighbours(self, parents: opcodes.Row) -> list[Program]:
        matches = neighbours.scan_neighbours(
            parents,
            *self._probes,
            self.target,
            _MAX_SCAN_STEPS,
            opcodes.load_operator_tables(),
        )
        shortest_first = sorted(matches, key=mining.compute_cost)
        programs = dict.fromkeys(opcodes.decode_program(row)[0] for row in shortest_first)
        return list(programs)[:_MAX_PROPOSALS]


def _decode_best(rows: opcodes.Row, scores: hill_climbing.Scores) -> Iterator[Program]:
    """Decode the first `rows`, which are sorted by `scores`, if they score high enough."""
    best_rows = rows[:_MAX_PROPOSALS][scores[:_MAX_PROPOSALS] > _MIN_SCORE]
    return (opcodes.decode_program(row)[0] for row in best_rows)
