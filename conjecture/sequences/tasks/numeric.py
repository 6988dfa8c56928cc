"""The `numeric` task, which predicts the next term and gives no formula.

The target is the index of an extrapolation, then the sign, decimal exponent and leading digits of
its error. Further terms are predicted autoregressively.
"""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from conjecture.model.task import END, Example, Hypothesis, Signature, TokenIds
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY, NUMERIC
from conjecture.sequences.formulas.values import Exact, normalize_value, to_float
from conjecture.sequences.programs import dascoli_generator
from conjecture.sequences.tasks import corpus, real_features, reals, synthetic
from conjecture.sequences.tasks.features import Floats
from conjecture.sequences.tasks.fitted_extrapolations import (
    FITTED_COUNT,
    compute_fitted_extrapolations,
)
from conjecture.sequences.tasks.real_features import MAX_LAG, generate_extrapolations

MAX_INPUT_TERMS = 14
MAX_PREDICTED_TERMS = 20
_DIGIT_COUNT = 3
_EXAMPLES_PER_SEQUENCE = 4
_EXTRA_TERM_COUNT = 9  # after the generators' inputs, since predictions extend them
_VALIDATION_SIZE = 600
_NEGLIGIBLE_ERROR = 1e-12  # relative
_FITTED_ERROR_FACTOR = 30  # an inexact fitted extrapolation is a target only if this much nearer
_EXPONENTS = range(-16, 40)

_SIMPLE_COUNT = len(list(generate_extrapolations([1] * MAX_LAG)))
_EXTRAPOLATION_TOKENS = [f"way{index}" for index in range(_SIMPLE_COUNT + FITTED_COUNT)]  # stored
_DIGIT_TOKENS = list("0123456789")
_SCALE_TOKENS = [f"{sign}1e{exponent}" for sign in "+-" for exponent in _EXPONENTS]
_TOKENS = (
    "<end>",
    *_EXTRAPOLATION_TOKENS[:_SIMPLE_COUNT],
    *_DIGIT_TOKENS,
    *_SCALE_TOKENS,
    *_EXTRAPOLATION_TOKENS[_SIMPLE_COUNT:],
)
_TOKEN_IDS = {token: index for index, token in enumerate(_TOKENS)}
# The tokens allowed at steps 0, 1, and 2 or later, as (steps, vocabulary).
_STEP_MASKS = np.array(
    [np.isin(_TOKENS, tokens) for tokens in (_EXTRAPOLATION_TOKENS, _SCALE_TOKENS, _DIGIT_TOKENS)]
)

type Terms = Sequence[Exact | float]


def _encode_target(extrapolation_index: int, error: float) -> list[int]:
    digits, _, exponent = f"{abs(error):.{_DIGIT_COUNT - 1}e}".replace(".", "").partition("e")
    tokens = [_EXTRAPOLATION_TOKENS[extrapolation_index]]
    if error != 0 and int(exponent) in _EXPONENTS:
        tokens += [f"{'+' if error > 0 else '-'}1e{int(exponent)}", *digits.rstrip("0")]
    return [_TOKEN_IDS[token] for token in tokens]


def _choose_extrapolations(errors: Floats) -> TokenIds:
    """Return each term's target: the extrapolation that has been exact longest, else the nearest.

    `errors` is (extrapolations, sequences, positions), and the result lacks the first axis.
    """
    positions = np.arange(errors.shape[2])
    run_lengths = positions - np.maximum.accumulate(np.where(errors != 0, positions, -1), axis=2)
    distances = np.abs(errors)
    distances[_SIMPLE_COUNT:] *= _FITTED_ERROR_FACTOR
    # The encoder sees only the latest terms, so longer runs tie.
    return np.where(errors == 0, -np.minimum(run_lengths, 8), distances).argmin(axis=0)


def _decode_term(terms: Terms, predictions: Floats, ids: Sequence[int]) -> Exact | float:
    """Return the term after `terms` that `ids` describe: a float, fraction or integer like them.

    `predictions` holds the value of each extrapolation. The simple ones are recomputed exactly.
    """
    terms = terms[-MAX_LAG:]
    latest_first = [fmpq(*t.as_integer_ratio()) if isinstance(t, float) else t for t in terms[::-1]]
    extrapolations = list(generate_extrapolations([*latest_first, *[0] * MAX_LAG]))
    index = int(_TOKENS[ids[0]].removeprefix("way"))
    numerator, denominator = (
        extrapolations[index] if index < _SIMPLE_COUNT else predictions[index].as_integer_ratio()
    )
    value = fmpq(numerator) / denominator if denominator else fmpq(0)
    is_integral = all(type(term) is int for term in terms)
    if is_integral:
        value = fmpq((value + fmpq(1, 2)).floor())
    if len(ids) > 1:
        sign, _, exponent = _TOKENS[ids[1]].partition("1e")
        digits = "".join(_TOKENS[index] for index in ids[2:])
        value += int(sign + digits) * fmpq(10) ** (int(exponent) + 1 - len(digits))
    if isinstance(terms[-1], float):
        return to_float(value)
    return int(value.floor()) if is_integral else normalize_value(value)


def _select_input(encoded: TokenIds) -> TokenIds:
    """Keep the last terms, latest first, so that a position always means the same lag."""
    return encoded[: -MAX_INPUT_TERMS - 1 : -1]


class NumericTask:
    """A `Task` on d'Ascoli's integer and real generators, and on mutants of mined programs.

    A model uses the first `fitted_count` fitted extrapolations, and an older one has fewer.
    """

    def __init__(self, fitted_count: int = FITTED_COUNT) -> None:
        self._fitted_count = fitted_count
        # One feature depends on a term's index, so the context must be as long as in training.
        self.context_length = 40 if fitted_count else MAX_INPUT_TERMS + MAX_LAG
        self.signature = Signature(
            NUMERIC,
            real_features.count_features() + real_features.ERROR_ID_COUNT * self._fitted_count,
            _TOKENS[: len(_TOKENS) - FITTED_COUNT + self._fitted_count],
            MAX_INPUT_TERMS,
            _DIGIT_COUNT + 3,
        )

    @staticmethod
    def from_signature(signature: Signature | None) -> NumericTask:
        """Return the task that a model with `signature` was trained on, or else the current one."""
        missing_count = len(_TOKENS) - len(signature.vocabulary) if signature else 0
        return NumericTask(FITTED_COUNT - missing_count * (0 <= missing_count <= FITTED_COUNT))

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    @cached_property
    def _pool(self) -> synthetic.MutationPool:
        rows = corpus.read_programs(DEFAULT_MODEL_DIRECTORY / corpus.PROGRAMS_FILE)
        return synthetic.MutationPool(rows)

    def _encode_sequences(
        self, sequences: Sequence[Terms], first_positions: Sequence[int]
    ) -> tuple[Floats, Floats, TokenIds]:
        """Return the values, extrapolations and features at each position, and one past the end.

        They are complete for predicting each sequence from its entry in `first_positions` on.
        """
        values = real_features.pad_sequences([[*map(to_float, terms), 0] for terms in sequences])
        starts = np.maximum(np.array(first_positions) - MAX_INPUT_TERMS, 0)
        stops = np.array(list(map(len, sequences))) + 1
        fitted = compute_fitted_extrapolations(values, starts, stops)[: self._fitted_count]
        predictions = real_features.compute_extrapolations(values, fitted)
        return values, predictions, real_features.encode_values(values, predictions)

    def build_examples(
        self, sequences: Sequence[Terms], positions: Sequence[Sequence[int]]
    ) -> list[Example]:
        """Return an example that predicts each of `sequences` at each of its `positions`."""
        values, predictions, encoded = self._encode_sequences(sequences, list(map(min, positions)))
        errors = values - predictions
        errors[np.abs(errors) < _NEGLIGIBLE_ERROR * np.abs(values)] = 0
        choices = _choose_extrapolations(errors)
        return [
            Example(
                _select_input(encoded[row, :position]),
                _encode_target(choice := choices[row, position], errors[choice, row, position]),
                (terms[: position + 1], predictions[:, row, position]),
            )
            for row, terms in enumerate(sequences)
            for position in positions[row]
        ]

    def predict_continuations(
        self,
        sequences: Sequence[Terms],
        count: int,
        run_beam_search: Callable[[list[TokenIds]], list[list[Hypothesis]]],
    ) -> list[list[Exact | float]]:
        """Return the next `count` terms of each sequence, from the model's `run_beam_search`."""
        extended = [list(terms[-self.context_length :]) for terms in sequences]
        for _ in range(count if extended else 0):
            contexts = [terms[-self.context_length :] for terms in extended]
            lengths = list(map(len, contexts))
            _, predictions, encoded = self._encode_sequences(contexts, lengths)
            beams = run_beam_search([_select_input(encoded[i, :n]) for i, n in enumerate(lengths)])
            for row, (terms, beam) in enumerate(zip(extended, beams, strict=True)):
                terms.append(_decode_term(terms, predictions[:, row, lengths[row]], beam[0].tokens))
        return [terms[len(terms) - count :] for terms in extended]

    def _generate_examples(self, rng: random.Random, count: int) -> list[Example]:
        """Return `count` examples. Each sequence gives several, which amortizes its cost."""
        source_size = math.ceil(count / _EXAMPLES_PER_SEQUENCE / 3)
        pairs = synthetic.sample_pairs(self._pool, rng, source_size, dascoli_fraction=0)
        sequences: list[Terms] = [pair.terms for pair in pairs]
        for generator in (dascoli_generator, reals):
            sequences += [
                generator.sample_recurrence(rng, extra_count=_EXTRA_TERM_COUNT)[-1]
                for _ in range(source_size)
            ]
        positions = [
            rng.choices(range(4, len(terms)), k=_EXAMPLES_PER_SEQUENCE) for terms in sequences
        ]
        return rng.sample(self.build_examples(sequences, positions), count)

    def sample_examples(self, rng: np.random.Generator, count: int) -> list[Example]:
        return self._generate_examples(random.Random(int(rng.integers(2**63))), count)

    def get_validation_examples(self) -> list[Example]:
        return self._generate_examples(random.Random("validation"), _VALIDATION_SIZE)

    def compute_token_mask(self, prefixes: TokenIds, remaining_length: int) -> NDArray[np.bool_]:
        step = prefixes.shape[1]
        mask = _STEP_MASKS[min(step, 2), : len(self.signature.vocabulary)] & (remaining_length > 1)
        mask[END] = step not in (0, 2)  # a scale needs at least one digit
        return np.tile(mask, (len(prefixes), 1))

    def is_correct(self, example: Example, hypotheses: Sequence[Hypothesis]) -> bool:
        (*terms, expected), predictions = example.truth
        term = _decode_term(terms, predictions, hypotheses[0].tokens)
        return math.isclose(to_float(term), to_float(expected), rel_tol=1e-10)
