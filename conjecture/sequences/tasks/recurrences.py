"""The `recurrences` task, which translates exact terms into a template for the template fitter."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.errors import InputError
from conjecture.model.config import check_range
from conjecture.model.task import Example, Hypothesis, Signature
from conjecture.sequences.config import (
    DEFAULT_FRESH_FRACTION,
    DEFAULT_MODEL_DIRECTORY,
    RECURRENCES,
    Proposer,
)
from conjecture.sequences.fitting.candidates import HORIZON, CandidateRanker
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.formula import Form
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.program import LINEAR, POLYNOMIAL, Program
from conjecture.sequences.programs.templates import (
    ONE,
    abstract_constants,
    decompose_linear_combination,
)
from conjecture.sequences.tasks import corpus, synthetic
from conjecture.sequences.tasks.features import MAX_INPUT_TERMS, encode_sequences
from conjecture.sequences.tasks.vocabulary import Vocabulary, build_signature
from conjecture.terms import Term

_KEEP_CONSTANTS_PROBABILITY = 0.12  # so that the model also works without the template fitter
_LINEAR_TEMPLATE_PROBABILITY = 0.6  # that a mutant with linear terms gets a one-hole target
_ONE_HOLE_WEIGHT = 0.4  # sampling weight of a stored pair whose target is a single hole
_SOLVER_WEIGHT_RATIO = 0.4  # of all pairs whose target is a solver's hole, to the other pairs
_MAX_SOLVER_WEIGHT = 20
_VALIDATION_TIMEOUT = 10  # seconds for one sequence
_VALIDATION_SIZE = 200
_SUBPROGRAM_SAMPLE_SIZE = 20_000


def _choose_target(pair: synthetic.SyntheticPair, rng: random.Random) -> Program:
    """Return the program of `pair` or, if its terms are linear, often a one-hole template."""
    if pair.is_linear and rng.random() < _LINEAR_TEMPLATE_PROBABILITY:
        parts = [part for part, _ in decompose_linear_combination(pair.program.body).parts]
        is_polynomial = parts == [ONE] and pair.program.form is Form.TERMS
        return Program("terms0", Term(POLYNOMIAL if is_polynomial else LINEAR))
    return pair.program


def _compute_weights(pairs: Sequence[corpus.Pair]) -> NDArray[np.float64]:
    """Return the sampling weight of each of `pairs`.

    The solvers are slow and label only a sample of the sequences, so their pairs weigh more.
    """
    weights = np.array([1 if pair.target.body.args else _ONE_HOLE_WEIGHT for pair in pairs], float)
    names_solver = np.array([bool(pair.target.solver_hole) for pair in pairs], bool)
    solver_weight = _SOLVER_WEIGHT_RATIO * weights[~names_solver].sum() / (names_solver.sum() or 1)
    weights[names_solver] = np.clip(solver_weight, 1, _MAX_SOLVER_WEIGHT)
    return weights


class RecurrencesTask:
    """A `Task` that mixes the pairs in `corpus_directory` with fresh synthetic ones.

    `fresh_fraction` of the examples are synthetic. Without a corpus, all are. The vocabulary is
    that of the signature `base`, with the symbols and subprograms that it lacks if `extends_base`.
    """

    def __init__(
        self,
        corpus_directory: Path | None,
        fresh_fraction: float = DEFAULT_FRESH_FRACTION,
        base: Signature | None = None,
        extends_base: bool = True,
    ) -> None:
        check_range("fresh", fresh_fraction, 0, 1)
        self.corpus_directory = corpus_directory
        self._corpus_digest = corpus.read_digest(corpus_directory) if corpus_directory else None
        pairs = list(corpus.read_pairs(corpus_directory)) if corpus_directory else []
        if base and base.task != RECURRENCES:
            base = None  # the trainer reports the mismatch
        sample = pairs[:: 1 + len(pairs) // _SUBPROGRAM_SAMPLE_SIZE]
        templates = (abstract_constants(pair.target) for pair in sample)
        self.signature = (
            build_signature(base.vocabulary if base else (), templates)
            if extends_base or not base
            else base
        )
        self.vocabulary = Vocabulary(self.signature.vocabulary)
        self.compute_token_mask = self.vocabulary.compute_token_mask
        programs_path = (corpus_directory or DEFAULT_MODEL_DIRECTORY) / corpus.PROGRAMS_FILE
        self._pool = synthetic.MutationPool(corpus.read_programs(programs_path))
        self._pairs = [pair for pair in pairs if self.vocabulary.encode_target(pair.target)]
        if not self._pairs and fresh_fraction == 0:
            raise InputError("fresh is 0, but there are no stored pairs. Raise --fresh above 0.")
        self.fresh_fraction = fresh_fraction if self._pairs else 1.0
        self._cumulative_weights = np.cumsum(_compute_weights(self._pairs))

    @property
    def settings(self) -> Mapping[str, Any]:
        """The identity of the data, under the keys that format 1 checkpoints store."""
        return {"corpus": self._corpus_digest, "fresh": self.fresh_fraction}

    def sample_examples(self, rng: np.random.Generator, count: int) -> list[Example]:
        python_rng = random.Random(int(rng.integers(2**63)))
        # One input length for the whole batch avoids padding in the encoder.
        random_lengths = python_rng.choices(range(5, MAX_INPUT_TERMS + 1), k=2)
        input_length = python_rng.choice([MAX_INPUT_TERMS, MAX_INPUT_TERMS, 15, *random_lengths])
        sequences: list[Sequence[Exact]] = []
        targets: list[list[int]] = []
        while missing_count := count - len(targets):
            fresh_count = rng.binomial(missing_count, self.fresh_fraction)
            samples: list[tuple[Sequence[Exact], Program]] = [
                (pair.terms, _choose_target(pair, python_rng))
                for pair in synthetic.sample_pairs(self._pool, python_rng, fresh_count)
            ]
            samples += [self._sample_stored(python_rng) for _ in range(missing_count - fresh_count)]
            for terms, program in samples:
                keeps_constants = python_rng.random() < _KEEP_CONSTANTS_PROBABILITY
                template = program if keeps_constants else abstract_constants(program)
                if target := self.vocabulary.encode_target(template):
                    sequences.append(terms[:input_length])
                    targets.append(target)
        return list(map(Example, encode_sequences(sequences), targets, strict=True))

    def _sample_stored(self, rng: random.Random) -> tuple[Sequence[Exact], Program]:
        weights = self._cumulative_weights
        pair = self._pairs[np.searchsorted(weights, rng.random() * weights[-1])]
        target = pair.target
        # Augmentation: such a template still fits when the first terms are dropped.
        is_shift_invariant = target.form is Form.TERMS and target.contains_any(LINEAR, POLYNOMIAL)
        start = rng.choice((0, 0, 0, 1, 2)) if is_shift_invariant and len(pair.terms) > 5 else 0
        return pair.terms[start:], target

    def _read_reserved_sequences(self) -> list[Sequence[Exact]]:
        if self.corpus_directory is None:
            return []
        path = self.corpus_directory / corpus.RESERVED_FILE
        entries = read_entries(path) if path.is_file() and path.stat().st_size else ()
        length = MAX_INPUT_TERMS + HORIZON
        return [entry.terms[:length] for entry in entries if len(entry.terms) >= length]

    def get_validation_examples(self) -> list[Example]:
        """Return the corpus's reserved sequences or, if it has none, synthetic ones."""
        sequences = self._read_reserved_sequences()
        if not sequences:
            rng = random.Random("validation")
            pairs = synthetic.sample_pairs(self._pool, rng, _VALIDATION_SIZE // 2)
            sequences = [pair.terms for pair in pairs if len(pair.terms) >= 2 * HORIZON]
        sequences = sequences[:: 1 + len(sequences) // _VALIDATION_SIZE]
        sources = encode_sequences([terms[:-HORIZON] for terms in sequences])
        return [
            Example(source, (), terms) for source, terms in zip(sources, sequences, strict=True)
        ]

    def is_correct(self, example: Example, hypotheses: Sequence[Hypothesis]) -> bool:
        """Return whether the top candidate from `hypotheses` predicts the held-out terms."""
        terms = example.truth[:-HORIZON]
        expected = tuple(example.truth[-HORIZON:])
        given = SolverInput(TemplateFitter(terms), Deadline(_VALIDATION_TIMEOUT))
        ranker = CandidateRanker(terms, 0, HORIZON)
        for hypothesis in hypotheses:
            for fit in given.fit_template(self.vocabulary.decode(hypothesis.tokens)):
                ranker.add_fit(fit, Proposer.MODEL, hypothesis.score)
        candidates = ranker.rank_candidates()
        return bool(candidates) and candidates[0].next == expected
