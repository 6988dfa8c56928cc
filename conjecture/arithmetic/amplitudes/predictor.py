"""A trained model as a function from words to coefficients, and the relations it satisfies."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from conjecture.arithmetic.amplitudes import relations, words
from conjecture.arithmetic.amplitudes.reader import MAX_COEFFICIENT
from conjecture.arithmetic.amplitudes.symbol import Symbol, slice_chunks
from conjecture.arithmetic.amplitudes.words import Int64Array
from conjecture.arithmetic.data.codecs import ExampleBatch, StepEncoding
from conjecture.arithmetic.data.steps import decode_steps, encode_steps
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.errors import InputError


@dataclass(frozen=True)
class CoefficientPredictor:
    predictor: IntegerPredictor
    word_length: int

    @staticmethod
    def load(model_directory: Path, loop: int) -> CoefficientPredictor:
        """Load a model, which must have learned the coefficients of whole words at `loop`."""
        predictor = IntegerPredictor.load(model_directory)
        experiment = [predictor.settings.get(name) for name in ("experiment", "endings", "loop")]
        if experiment != ["coefficients", "all", loop]:
            raise InputError(
                f"{model_directory} did not learn the coefficients of whole words at loop {loop}. "
                "Train on `build-pairs amplitudes` at that loop, with no --experiment or "
                "--compression."
            )
        return CoefficientPredictor(predictor, 2 * loop)

    @property
    def _uses_steps(self) -> bool:
        return isinstance(self.predictor.codec.source, StepEncoding)

    def __call__(self, codes: Int64Array) -> Int64Array:
        """Predict the coefficient of each word in `codes`. An undecodable prediction gives 0."""
        coefficients: list[int] = []
        for chunk in slice_chunks(len(codes)):
            letters = words.split_letters(codes[chunk], self.word_length)
            sources = encode_steps(letters) if self._uses_steps else letters + 1
            (predicted_ids,) = self.predictor.predict_beams(ExampleBatch(sources, sources[:, :0]))
            rows = self.predictor.codec.target.decode(predicted_ids)
            coefficients += [
                row[0] if row and abs(row[0]) <= MAX_COEFFICIENT else 0 for row in rows
            ]
        return np.array(coefficients, np.int64)

    def check_relations(self, symbol: Symbol) -> dict[str, list[int]]:
        """Check the relation instances that contain a held-out word, on predicted values.

        Words that `symbol` does not list keep the coefficient 0.
        """
        sources = self.predictor.load_test_examples().sources
        letters = decode_steps(sources, self.word_length) if self._uses_steps else sources - 1
        held_out = letters @ 6 ** np.arange(self.word_length)[::-1]
        if self._uses_steps:  # an example stands for its whole orbit
            held_out = words.compute_images(held_out, self.word_length).ravel()
        related_words = relations.collect_related_words(held_out, self.word_length)
        queried_words = np.union1d(held_out, related_words[symbol.find_indices(related_words)[1]])
        predicted = replace(symbol, words=queried_words, coefficients=self(queried_words))
        return relations.check_relations(predicted.__getitem__, held_out, self.word_length)
