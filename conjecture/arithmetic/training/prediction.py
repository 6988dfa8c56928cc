"""The `predict` command: a model's outputs for the lines of a file, or for Python values."""

import itertools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.arithmetic.data import csv_reader
from conjecture.arithmetic.data.codecs import (
    ExampleBatch,
    OpaqueEncoding,
    StepEncoding,
    ValueEncoding,
    narrow_dtype,
    pad_rows,
)
from conjecture.arithmetic.data.values import Value, format_value
from conjecture.arithmetic.problems.reader import read_value_inputs
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.model.task import TokenIds

_CHUNK_SIZE = 2000  # inputs decoded per call


@dataclass(frozen=True)
class Prediction:
    """The model's output for one input: as text, as tokens and as a Python `value`."""

    input: str
    output: str | None  # None if the tokens are malformed, as is `value`
    tokens: str
    value: Value | None = None

    def to_json(self) -> dict[str, Any]:
        return {"input": self.input, "output": self.output, "tokens": self.tokens}


def _convert_tokens(encoding: OpaqueEncoding, value: Any) -> tuple[str, list[int]]:
    ids = encoding.token_ids
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()
    if isinstance(encoding, StepEncoding):
        return text, encoding.encode_word(text)
    tokens = text.split()
    if len(tokens) == 1 and tokens[0] not in ids and all(letter in ids for letter in tokens[0]):
        tokens = list(tokens[0])
    if not tokens:
        raise ValueError("the input has no tokens")
    if unknown := [token for token in tokens if token not in ids]:
        raise ValueError(f"the model has never seen the token `{unknown[0][:40]}`")
    return text, [ids[token] for token in tokens]


def _convert_integers(predictor: IntegerPredictor, value: Any) -> tuple[str, tuple[int, ...]]:
    try:
        row = tuple(map(operator.index, np.array(value, object).ravel()))
    except TypeError, ValueError:
        row = ()
    if not row:
        raise ValueError(f"expected integers, found {value!r:.40}")
    cause = predictor.codec.source.find_encoding_error(row)
    if predictor.generator and not cause:
        cause = predictor.generator.find_domain_error(row)
    if cause:
        raise ValueError(cause)
    return " ".join(map(str, row)), row


def _convert_value(predictor: IntegerPredictor, value: Any) -> tuple[str, Value]:
    encoding = predictor.codec.source
    assert isinstance(encoding, ValueEncoding)
    value = encoding.coerce_value(value)
    if (arity := predictor.settings.get("arity", 1)) > 1 and len(value) != arity:
        raise ValueError(f"expected {arity} arguments, found {len(value)}")
    return format_value(value), value


def encode_inputs(
    predictor: IntegerPredictor, inputs: Iterable[tuple[str, Any]]
) -> tuple[list[str], TokenIds]:
    """Return the texts and the token ids of `inputs`, which are (location, value) pairs."""
    encoding = predictor.codec.source
    texts = []
    rows: Any = []
    for location, value in inputs:
        try:
            if isinstance(encoding, OpaqueEncoding):
                text, row = _convert_tokens(encoding, value)
            elif isinstance(encoding, ValueEncoding):
                text, row = _convert_value(predictor, value)
            else:
                text, row = _convert_integers(predictor, value)  # type: ignore[assignment]
        except ValueError as error:
            raise InputError(f"{location}: {error}. Give inputs like those in training.") from None
        texts.append(text)
        rows.append(row)
    if isinstance(encoding, OpaqueEncoding):
        return texts, pad_rows(rows)
    if isinstance(encoding, ValueEncoding):
        return texts, encoding.encode(rows)
    if len(set(map(len, rows))) > 1:
        return texts, pad_rows([encoding.encode(narrow_dtype([row]))[0].tolist() for row in rows])
    return texts, encoding.encode(narrow_dtype(rows))


def _read_inputs(predictor: IntegerPredictor, path: Path | str) -> Iterator[tuple[str, Any]]:
    match predictor.codec.source:
        case OpaqueEncoding():
            return ((f"{path}:{number}", line) for number, line in read_lines(path) if line.strip())
        case ValueEncoding(base):
            return read_value_inputs(path, base)
    return csv_reader.read_integer_rows(path)


def predict_outputs(
    predictor: IntegerPredictor, inputs: Path | str | Iterable[Any]
) -> Iterator[Prediction]:
    """Yield a prediction for each line of the file `inputs`, or for each of its values."""
    is_file = isinstance(inputs, str | PathLike)
    if isinstance(inputs, str | PathLike):
        located_inputs = _read_inputs(predictor, inputs)
    elif isinstance(inputs, Iterable):
        located_inputs = ((f"inputs[{index}]", value) for index, value in enumerate(inputs))
    else:
        raise InputError(f"`inputs` is {inputs!r:.40}. Give a list of inputs, or a file.")
    target = predictor.codec.target
    is_empty = True
    for chunk in itertools.batched(located_inputs, _CHUNK_SIZE, strict=False):
        is_empty = False
        texts, sources = encode_inputs(predictor, chunk)
        (ids,) = predictor.predict_beams(ExampleBatch(sources, sources[:, :0]))
        tokens = target.format_tokens(ids)
        if isinstance(target, OpaqueEncoding):
            yield from map(Prediction, texts, tokens, tokens, tokens, strict=True)
        else:
            yield from map(
                Prediction,
                texts,
                target.format_values(ids),
                tokens,
                target.decode_values(ids),
                strict=True,
            )
    if is_file and is_empty:
        raise InputError(f"{inputs}: there are no inputs. Give one a line.")
