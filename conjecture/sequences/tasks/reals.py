"""The `reals` task, which translates decimals into a recurrence, and its data generator."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.model.task import Example, Hypothesis, Signature, TokenIds, compute_tree_mask
from conjecture.sequences.approximate import meet_in_middle
from conjecture.sequences.approximate.interpreter import BINARY, NAMED_CONSTANTS, FloatProgram
from conjecture.sequences.config import REALS
from conjecture.sequences.programs.dascoli_generator import (
    INPUT_LENGTH_RANGE,
    MAX_DEGREE,
    MAX_LEAF,
    MAX_OPERATORS,
    MAX_TERM_MAGNITUDE,
    sample_input_length,
    sample_tree,
)
from conjecture.sequences.tasks.real_features import count_features, encode_sequences
from conjecture.terms import Term, from_prefix, to_prefix

MAX_INPUT_TERMS = 20
_MAX_TARGET_LENGTH = 24
_VALIDATION_SIZE = 200
_OPERATORS = meet_in_middle.REALS.operators
_CONSTANTS = [Term(str(c)) for c in (*range(-MAX_LEAF, MAX_LEAF + 1), *NAMED_CONSTANTS)]
_LEAVES = ["n", *(f"a{lag}" for lag in range(1, MAX_DEGREE + 1)), *(c.head for c in _CONSTANTS)]
_ARITIES = {name: 2 if name in BINARY else 1 for name in _OPERATORS} | dict.fromkeys(_LEAVES, 0)
_TOKENS = ("<end>", *_ARITIES)
_TOKEN_ARITIES = np.array([0, *_ARITIES.values()])


def sample_recurrence(
    rng: random.Random,
    extra_count: int = 0,
    max_operators: int = MAX_OPERATORS,
    input_length: int | None = None,
) -> tuple[Term, list[float]]:
    """Return a random real recurrence of d'Ascoli et al., and its terms.

    There are `input_length` terms (a random number if None), followed by `extra_count` more.
    """
    operator_count = rng.randint(1, max_operators)
    while True:
        body = sample_tree(rng, operator_count, _OPERATORS, _ARITIES.__getitem__, _CONSTANTS)
        program = FloatProgram.from_term(body)
        initial = [rng.uniform(-MAX_LEAF, MAX_LEAF) for _ in range(program.order)]
        count = (input_length or sample_input_length(rng, program.order)) + extra_count
        terms = program.extend_sequence(initial, 0, max(count - len(initial), 0))[:count]
        if np.abs(terms).max() <= MAX_TERM_MAGNITUDE:
            return body, terms.tolist()


def decode_tokens(tokens: Sequence[int]) -> Term:
    return from_prefix([_TOKENS[token] for token in tokens], _ARITIES.__getitem__)


class RealsTask:
    """A `Task` whose examples all come from `sample_recurrence`."""

    @property
    def signature(self) -> Signature:
        return Signature(REALS, count_features(), _TOKENS, MAX_INPUT_TERMS, _MAX_TARGET_LENGTH)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    def sample_examples(self, rng: np.random.Generator, count: int) -> list[Example]:
        python_rng = random.Random(int(rng.integers(2**63)))
        input_length = python_rng.randint(INPUT_LENGTH_RANGE[0], MAX_INPUT_TERMS)
        # A small model learns little from the longest formulas, so they are sampled less often.
        samples = [
            sample_recurrence(python_rng, 0, python_rng.choice((3, 5, 10)), input_length)
            for _ in range(count)
        ]
        sources = encode_sequences([terms for _, terms in samples])
        targets = ([_TOKENS.index(symbol) for symbol in to_prefix(body)] for body, _ in samples)
        return list(map(Example, sources, targets, strict=True))

    def get_validation_examples(self) -> list[Example]:
        rng = random.Random("validation")
        sequences = [
            sample_recurrence(rng, input_length=MAX_INPUT_TERMS)[1] for _ in range(_VALIDATION_SIZE)
        ]
        return [
            Example(source, (), np.array(terms))
            for source, terms in zip(encode_sequences(sequences), sequences, strict=True)
        ]

    def compute_token_mask(self, prefixes: TokenIds, remaining_length: int) -> NDArray[np.bool_]:
        return compute_tree_mask(_TOKEN_ARITIES, prefixes, remaining_length)

    def is_correct(self, example: Example, hypotheses: Sequence[Hypothesis]) -> bool:
        """Return whether any of the `hypotheses` reproduces the terms after the initial values."""
        terms = example.truth
        expected = terms[MAX_DEGREE:]
        programs = (FloatProgram.from_term(decode_tokens(each.tokens)) for each in hypotheses)
        return any(
            np.allclose(program.predict_one_step(terms, 0)[MAX_DEGREE:], expected, 1e-10, 0)
            for program in programs
        )
