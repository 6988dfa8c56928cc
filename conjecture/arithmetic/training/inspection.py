"""The `inspect` command: what a model computes for one input."""

from dataclasses import dataclass
from typing import Any

from conjecture.arithmetic.data.codecs import ExampleBatch, OpaqueEncoding, unpad_rows
from conjecture.arithmetic.data.values import parse_value
from conjecture.arithmetic.training.prediction import encode_inputs
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.errors import InputError
from conjecture.model.tracing import Arrays, trace_model


@dataclass(frozen=True)
class Inspection:
    """The tokens of an input and of the model's output, with the arrays of `trace_model`."""

    input_tokens: list[str]  # of each encoder position; with windows, one has several
    output_tokens: list[str]  # the last is `<end>`
    attention: Arrays
    activations: Arrays

    def to_json(self) -> dict[str, Any]:
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "attention": {name: array.tolist() for name, array in self.attention.items()},
            "activations": {name: array.tolist() for name, array in self.activations.items()},
        }


def inspect_prediction(predictor: IntegerPredictor, value: Any) -> Inspection:
    """Trace the greedy prediction for `value`, a Python value or its text."""
    codec = predictor.codec
    if isinstance(value, str) and not isinstance(codec.source, OpaqueEncoding):
        try:
            value = parse_value(value)
        except ValueError as error:
            raise InputError(f"{error}. Give one input of the model.") from None
    _, sources = encode_inputs(predictor, [("the input", value)])
    (predicted_ids,) = predictor.predict_beams(ExampleBatch(sources, sources[:, :0]))
    target = next(unpad_rows(predicted_ids))[: predictor.model.signature.max_target_length - 1]
    layout = predictor.model.architecture.windows
    position_count = layout.position_count if layout else sources.shape[1]
    return Inspection(
        codec.source.format_tokens(sources.reshape(position_count, -1)),
        [codec.target.vocabulary[token_id] for token_id in (*target, 0)],
        *trace_model(predictor.model, sources[0][:, None], target),
    )
