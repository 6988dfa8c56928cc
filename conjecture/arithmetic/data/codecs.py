"""Encodings of a row of integers as token ids, and codecs that pair two of them.

In base 10, the row (120, -7) is `V2 + 1 2 0 - 7` in Int2Int's encoding, `+ 0 2 1 - 7 0 0` in the
fixed-width encoding, and `0 2 1 , - 7` in the digit encoding. Arrays of token ids are padded with
`PAD`. Arrays of integers have dtype int64 or, for larger values, object.
"""

import itertools
import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.config import MAX_BASE, MAX_PRECISION
from conjecture.arithmetic.data.steps import encode_steps, list_step_tokens
from conjecture.arithmetic.data.value_tokens import ValueTokenizer
from conjecture.arithmetic.data.values import Value, format_value, iterate_leaves, normalize_value
from conjecture.errors import InputError
from conjecture.model.config import check_range
from conjecture.model.task import TokenIds

IntegerArray = NDArray[Any]  # (rows, integers in a row)
Row = tuple[int, ...]

PAD = -1
MAX_VOCABULARY = 65_000  # so that an id fits two bytes
_MAX_WORD_LENGTH = 100  # letters, so that the step tokens fit MAX_VOCABULARY
PRIMES = [p for p in range(2, 542) if all(p % d for d in range(2, p))]  # the first 100


def narrow_dtype(values: Any) -> IntegerArray:
    """Return `values` as int64 if they can be negated and added safely, else as dtype object."""
    values = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    fits_int64 = values.size == 0 or -(2**62) < values.min() <= values.max() < 2**62
    return values.astype(np.int64 if fits_int64 else object, copy=False)


def count_digits(value: int, base: int) -> int:
    """Return the number of digits of the non-negative `value` in `base`."""
    count = 1
    while value >= base**count:
        count += 1
    return count


def split_digits(values: IntegerArray, base: int) -> TokenIds:
    """Add a last axis of digits in `base`, least significant first, with PAD for leading zeros."""
    remaining = abs(narrow_dtype(values))
    digits = np.empty(
        (*remaining.shape, count_digits(int(remaining.max(initial=0)), base)), np.int64
    )
    for index in range(digits.shape[-1]):
        digits[..., index] = np.where(remaining > 0, remaining % base, PAD if index else 0)
        remaining = remaining // base
    return digits


def pack_left(ids: TokenIds) -> TokenIds:
    """Flatten each row of `ids`, move its PAD entries to the end, and drop all-PAD columns."""
    ids = ids.reshape(len(ids), math.prod(ids.shape[1:]))
    is_token = ids != PAD
    lengths = is_token.sum(axis=1)
    packed = np.full((len(ids), lengths.max(initial=0)), PAD)
    packed[np.arange(packed.shape[1]) < lengths[:, None]] = ids[is_token]
    return packed


def pad_rows(rows: Sequence[Sequence[int]]) -> TokenIds:
    """Stack `rows` of different lengths into one array, padded on the right with PAD."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    packed = np.full((len(rows), lengths.max(initial=0)), PAD)
    ids = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
    packed[np.arange(packed.shape[1]) < lengths[:, None]] = ids
    return packed


def unpad_rows(ids: TokenIds) -> Iterator[list[int]]:
    """Yield each row of `ids` as a list, without its padding."""
    lengths = (ids != PAD).sum(axis=1).tolist()
    return (row[:length] for row, length in zip(ids.tolist(), lengths, strict=True))


@dataclass(frozen=True)
class Encoding:
    """A mapping between rows of integers and sequences of token ids.

    Id 0 is the end token of a target, and also stands for an unknown token.
    """

    def list_tokens(self) -> Sequence[str]:
        """Return the tokens in order of id, starting from id 1."""
        raise NotImplementedError

    def encode(self, values: IntegerArray) -> TokenIds:
        """Return the padded token ids of each row of `values`."""
        raise InputError("the model reads tokens, not integers. Give a file of tokens.")

    def decode_row(self, ids: list[int]) -> Row | None:
        """Return the integers that `ids` encode, or None if `ids` is malformed."""
        return None

    def find_encoding_error(self, row: Row) -> str | None:
        """Return the reason why `row` cannot be encoded, or None if it can."""
        return None

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        return ("<end>", *self.list_tokens())

    @cached_property
    def token_ids(self) -> dict[str, int]:
        return {token: token_id for token_id, token in enumerate(self.list_tokens(), 1)}

    def decode(self, ids: TokenIds) -> list[Row | None]:
        return [self.decode_row(row) for row in unpad_rows(ids)]

    def decode_values(self, ids: TokenIds) -> list[Value | None]:
        """Return each row of `ids` as an integer or a tuple of them, or None if it is malformed."""
        return [row[0] if row and len(row) == 1 else row for row in self.decode(ids)]

    def format_values(self, ids: TokenIds) -> list[str | None]:
        """Return each row of `ids` in decimal, or None if it is malformed."""
        return [" ".join(map(str, row)) if row else None for row in self.decode(ids)]

    def format_tokens(self, ids: TokenIds) -> list[str]:
        """Return each row of `ids` as space-separated tokens."""
        return [" ".join(map(self.vocabulary.__getitem__, row)) for row in unpad_rows(ids)]


@dataclass(frozen=True)
class OpaqueEncoding(Encoding):
    """A vocabulary of tokens with no numeric meaning."""

    tokens: tuple[str, ...] = ()

    def list_tokens(self) -> Sequence[str]:
        return self.tokens


@dataclass(frozen=True, kw_only=True)
class StepEncoding(OpaqueEncoding):
    """A word of `word_length` letters from a to f, in the tokens of `steps`."""

    word_length: int

    def __post_init__(self) -> None:
        check_range("word length", self.word_length, 2, _MAX_WORD_LENGTH)

    def list_tokens(self) -> Sequence[str]:
        return list_step_tokens(self.word_length)

    def encode_word(self, text: str) -> list[int]:
        """Return the ids of the word `text`, ignoring spaces. Raise ValueError if malformed."""
        word = "".join(text.split())
        if not re.fullmatch(f"[a-f]{{{self.word_length}}}", word):
            raise ValueError(f"expected {self.word_length} letters from a to f, found `{text:.40}`")
        return encode_steps(np.array([list(word.encode())]) - ord("a"))[0].tolist()


@dataclass(frozen=True)
class LabelEncoding(Encoding):
    """One token for each integer in range(`low`, `high`)."""

    low: int
    high: int

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low <= MAX_VOCABULARY:
            raise InputError(
                f"range({self.low},{self.high}) must hold from 1 to {MAX_VOCABULARY:,} values. "
                "Correct it, or use the type int."
            )

    def list_tokens(self) -> Sequence[str]:
        return [str(value) for value in range(self.low, self.high)]

    def encode(self, values: IntegerArray) -> TokenIds:
        return (values - self.low + 1).astype(np.int64)

    def decode_row(self, ids: list[int]) -> Row | None:
        return (ids[0] + self.low - 1,) if len(ids) == 1 and ids[0] else None

    def find_encoding_error(self, row: Row) -> str | None:
        is_valid = len(row) == 1 and self.low <= row[0] < self.high
        return None if is_valid else f"expected one integer from {self.low} to {self.high - 1}"


@dataclass(frozen=True)
class TableEncoding(Encoding):
    """One token for each integer of `values`, which ascend."""

    values: tuple[int, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.values) <= MAX_VOCABULARY:
            raise InputError(
                f"there are {len(self.values):,} different outputs, and at most "
                f"{MAX_VOCABULARY:,} can each be one token. Write them as digits."
            )

    def list_tokens(self) -> Sequence[str]:
        return list(map(str, self.values))

    def encode(self, values: IntegerArray) -> TokenIds:
        return np.searchsorted(self.values, values) + 1

    def decode_row(self, ids: list[int]) -> Row | None:
        return (self.values[ids[0] - 1],) if len(ids) == 1 and ids[0] else None

    def find_encoding_error(self, row: Row) -> str | None:
        is_valid = len(row) == 1 and str(row[0]) in self.token_ids
        return None if is_valid else "expected one of the integers of the model's corpus"


@dataclass(frozen=True)
class PositionalEncoding(Encoding):
    """Base of digit encodings: digit d has id d + 1, then come `+`, `-` and other marks."""

    base: int

    def __post_init__(self) -> None:
        if not 2 <= self.base <= MAX_BASE:
            raise InputError(f"the base is {self.base}. Use one from 2 to {MAX_BASE:,}.")

    def list_tokens(self) -> Sequence[str]:
        return [*map(str, range(self.base)), "+", "-"]

    def _encode_digits(self, values: IntegerArray) -> TokenIds:
        digits = split_digits(values, self.base)
        return digits + (digits != PAD)

    def _encode_signs(self, values: IntegerArray) -> TokenIds:
        return self.base + 1 + (values < 0)[..., None]

    def _decode_integer(self, ids: list[int], sign: int = 0) -> int | None:
        """Decode digit `ids`, most significant first. `sign` is the id of the sign token."""
        if not ids or min(ids) < 1 or max(ids) > self.base:
            return None
        value = 0
        for digit in ids:
            value = value * self.base + digit - 1
        return -value if sign == self.base + 2 else value


def _build_row(numbers: list[Any]) -> Row | None:
    return tuple(numbers) if numbers and None not in numbers else None


@dataclass(frozen=True)
class Int2IntEncoding(PositionalEncoding):
    """A `V` token for each axis of `shape`, then a sign and the digits of each integer."""

    shape: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(0 < size <= MAX_VOCABULARY - MAX_BASE for size in self.shape):
            raise InputError(
                f"each array dimension must be from 1 to {MAX_VOCABULARY - MAX_BASE:,}, got "
                f"{list(self.shape)}."
            )

    def list_tokens(self) -> Sequence[str]:
        return [*super().list_tokens(), *(f"V{n + 1}" for n in range(max(self.shape, default=0)))]

    def encode(self, values: IntegerArray) -> TokenIds:
        shape = values.shape[1:] if len(self.shape) == 1 else self.shape
        body = np.concatenate(
            [self._encode_signs(values), self._encode_digits(values)[..., ::-1]], axis=-1
        )
        axes = np.tile(np.array(shape, np.int64) + self.base + 2, (len(values), 1))
        return np.hstack([axes, pack_left(body)])

    def decode_row(self, ids: list[int]) -> Row | None:
        axes = len(self.shape)
        signs = (self.base + 1, self.base + 2)
        starts = [index for index, token in enumerate(ids) if token in signs]
        if starts[:1] != [axes] or any(token <= signs[1] for token in ids[:axes]):
            return None
        spans = zip(starts, [*starts[1:], len(ids)], strict=True)
        numbers = [self._decode_integer(ids[start + 1 : end], ids[start]) for start, end in spans]
        return _build_row(numbers) if axes or len(numbers) == 1 else None

    def find_encoding_error(self, row: Row) -> str | None:
        max_count = math.prod(self.shape)
        is_valid = len(row) == max_count or (len(self.shape) == 1 and len(row) < max_count)
        return None if is_valid else _describe_count_mismatch(max_count, row)


def _describe_count_mismatch(count: int, row: Row) -> str:
    return f"expected {count} integer{'s' * (count != 1)}, found {len(row)}"


@dataclass(frozen=True)
class FixedWidthEncoding(PositionalEncoding):
    """`count` integers of `width` digits each, least significant first.

    Each token position therefore has a fixed place value.
    """

    count: int
    width: int
    signed: bool

    def encode(self, values: IntegerArray) -> TokenIds:
        digits = np.maximum(self._encode_digits(values), 1)
        body = np.ones((*values.shape, self.signed + self.width), np.int64)
        body[..., : self.signed] = self._encode_signs(values)
        body[..., self.signed : self.signed + digits.shape[-1]] = digits
        return body.reshape(len(values), self.count * (self.signed + self.width))

    def decode_row(self, ids: list[int]) -> Row | None:
        size = self.signed + self.width
        parts = [ids[start : start + size] for start in range(0, len(ids), size)]
        return _build_row(
            [self._decode_integer(part[self.signed :][::-1], part[0]) for part in parts]
        )

    def find_encoding_error(self, row: Row) -> str | None:
        if len(row) != self.count:
            return _describe_count_mismatch(self.count, row)
        if min(row) < 0 and not self.signed:
            return "the model reads only integers that are not negative"
        limit = self.base**self.width
        return f"the model reads integers below {limit}" if max(map(abs, row)) >= limit else None


@dataclass(frozen=True)
class DigitEncoding(PositionalEncoding):
    """Comma-separated integers: an optional minus sign, then digits, least significant first."""

    def list_tokens(self) -> Sequence[str]:
        return [*super().list_tokens(), ","]

    def encode(self, values: IntegerArray) -> TokenIds:
        signs = np.where((values < 0)[..., None], self.base + 2, PAD)
        commas = np.full(signs.shape, self.base + 3)
        commas[:, 0] = PAD
        return pack_left(np.concatenate([commas, signs, self._encode_digits(values)], axis=-1))

    def decode_row(self, ids: list[int]) -> Row | None:
        commas = [index for index, token in enumerate(ids) if token == self.base + 3]
        parts = [ids[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(ids)], strict=True)]
        signs = [part.pop(0) if part[:1] == [self.base + 2] else 0 for part in parts]
        return _build_row(
            [self._decode_integer(p[::-1], s) for p, s in zip(parts, signs, strict=True)]
        )


@dataclass(frozen=True)
class SignLastEncoding(PositionalEncoding):
    """One integer: its digits, most significant first, then its sign."""

    def encode(self, values: IntegerArray) -> TokenIds:
        parts = [self._encode_digits(values)[..., ::-1], self._encode_signs(values)]
        return pack_left(np.concatenate(parts, axis=-1))

    def decode_row(self, ids: list[int]) -> Row | None:
        has_sign = bool(ids) and ids[-1] > self.base
        return _build_row([self._decode_integer(ids[:-1], ids[-1])]) if has_sign else None

    def find_encoding_error(self, row: Row) -> str | None:
        return None if len(row) == 1 else _describe_count_mismatch(1, row)


@dataclass(frozen=True)
class ResidueEncoding(Encoding):
    """One natural number n as n mod p, for the first 100 primes p.

    With a `base`, the tokens are Int2Int's vector of pairs (n mod p, p). Without one, the token
    position identifies p.
    """

    base: int | None

    @cached_property
    def _residue_encoding(self) -> Encoding:
        if self.base:
            return Int2IntEncoding(self.base, (2 * len(PRIMES),))
        return FixedWidthEncoding(PRIMES[-1], len(PRIMES), 1, False)

    def list_tokens(self) -> Sequence[str]:
        return self._residue_encoding.list_tokens()

    def encode(self, values: IntegerArray) -> TokenIds:
        residues = narrow_dtype(values) % np.array(PRIMES)
        if self.base:
            residues = np.stack(np.broadcast_arrays(residues, np.array(PRIMES)), axis=-1)
            residues = residues.reshape(len(values), 2 * len(PRIMES))
        return self._residue_encoding.encode(residues)

    def decode_row(self, ids: list[int]) -> Row | None:
        row = self._residue_encoding.decode_row(ids) or ()
        residues = row[::2] if self.base else row
        if len(residues) != len(PRIMES):
            return None
        return (sum(r * unit for r, unit in zip(residues, _CRT_BASIS, strict=True)) % _PRIMORIAL,)

    def find_encoding_error(self, row: Row) -> str | None:
        return None if len(row) == 1 and row[0] >= 0 else "expected one natural number"


_PRIMORIAL = math.prod(PRIMES)
_CRT_BASIS = [_PRIMORIAL // p * pow(_PRIMORIAL // p, -1, p) for p in PRIMES]


_NUMBER_TYPES = {"int": int, "Fraction": Fraction, "float": float, "complex": complex}


@dataclass(frozen=True)
class ValueEncoding(Encoding):
    """One value of a problem, in the tokens of `ValueTokenizer`."""

    base: int
    precision: int  # 0 if there are no floats
    symbols: tuple[str, ...]
    types: tuple[str, ...]  # the names of the types that occur, that of the whole value first

    def __post_init__(self) -> None:
        max_base = (MAX_VOCABULARY - 1000 - len(self.symbols)) // 3
        if not (2 <= self.base <= max_base and 0 <= self.precision <= MAX_PRECISION):
            raise InputError(
                f"the base is {self.base}, with {len(self.symbols):,} symbols. Use a base from 2 "
                f"to {max(max_base, 2):,}, or fewer symbols."
            )

    @staticmethod
    def from_sample(
        values: Sequence[Value], base: int, precision: int, symbols: Sequence[str]
    ) -> ValueEncoding:
        """Return the encoding of the types and symbols in `values`, and of `symbols`."""
        leaves = list(iterate_leaves(list(values)))
        leaf_types = {type(leaf).__name__ for leaf in leaves}
        root_types = {type(value).__name__ for value in values}
        return ValueEncoding(
            base,
            precision if leaf_types & {"float", "complex"} else 0,
            tuple(sorted({*symbols, *(leaf for leaf in leaves if isinstance(leaf, str))})),
            (root_types.pop() if len(root_types) == 1 else "any", *sorted(leaf_types)),
        )

    @cached_property
    def _tokenizer(self) -> ValueTokenizer:
        return ValueTokenizer(self.base, self.precision, self.symbols)

    def list_tokens(self) -> Sequence[str]:
        return self._tokenizer.tokens

    def encode(self, values: Any) -> TokenIds:
        """Encode normalized `values`. Raise ValueError if a token is not in the vocabulary."""
        return pad_rows(list(map(self._tokenizer.encode, values)))

    def coerce_value(self, value: Any) -> Value:
        """Normalize a user's `value` to the types that the model knows, or raise ValueError.

        For example, a model of lists of floats reads (1, 2) as [1.0, 2.0].
        """
        root_type, *leaf_types = self.types
        precision = self.precision or MAX_PRECISION

        def promote(item: Value) -> Value:
            if isinstance(item, list | tuple):
                return type(item)(map(promote, item))
            if (name := type(item).__name__) in leaf_types:
                return item
            wider_names = list(_NUMBER_TYPES)[1:]
            for wider_name in wider_names if name in ("int", "Fraction", "float") else ():
                if wider_name in leaf_types and (name, wider_name) != ("float", "Fraction"):
                    return normalize_value(_NUMBER_TYPES[wider_name](item), precision)
            raise ValueError(f"expected {' or '.join(leaf_types)}, found {item!r:.40}")

        try:
            value = promote(normalize_value(value, precision))
        except OverflowError:
            raise ValueError("a number is too large for a float") from None
        if (root_type in ("list", "tuple")) != isinstance(
            value, list | tuple
        ) and root_type != "any":
            raise ValueError(f"expected type {root_type}, found {format_value(value):.40}")
        value = {"list": list, "tuple": tuple}.get(root_type, lambda scalar: scalar)(value)
        self._tokenizer.encode(value)
        return value

    def decode_values(self, ids: TokenIds) -> list[Value | None]:
        return list(map(self._tokenizer.decode, unpad_rows(ids)))

    def format_values(self, ids: TokenIds) -> list[str | None]:
        return [None if x is None else format_value(x) for x in self.decode_values(ids)]

    def decode_row(self, ids: list[int]) -> Row | None:
        value = self._tokenizer.decode(ids)
        row = value if isinstance(value, tuple) else (value,)
        return row if row and all(type(item) is int for item in row) else None


def _serialize_encoding(encoding: Encoding) -> dict[str, Any]:
    """Return the format 1 record of `encoding`. Cache digests depend on the key order."""
    match encoding:
        case StepEncoding(word_length=word_length):
            return {"kind": "Steps", "length": word_length}
        case SignLastEncoding(base):
            return {"kind": "SignLast", "base": base}
        case OpaqueEncoding(tokens):
            return {"kind": "Words", "words": tokens}
        case LabelEncoding(low, high):
            return {"kind": "Label", "low": low, "high": high}
        case TableEncoding(values):
            return {"kind": "Table", "values": values}
        case Int2IntEncoding(base, shape):
            return {"kind": "Signed", "base": base, "shape": shape}
        case FixedWidthEncoding(base, count, width, signed):
            return {
                "kind": "Fields",
                "base": base,
                "count": count,
                "width": width,
                "signed": signed,
            }
        case DigitEncoding(base):
            return {"kind": "Digits", "base": base}
        case ResidueEncoding(base):
            return {"kind": "Residues", "base": base}
        case ValueEncoding(base, precision, symbols, types):
            return {
                "kind": "Values",
                "base": base,
                "precision": precision,
                "symbols": symbols,
                "types": types,
            }
    raise TypeError(f"{encoding!r} has no stored form")


def _deserialize_encoding(record: Mapping[str, Any]) -> Encoding:
    """Invert `_serialize_encoding`. Raise KeyError for an unknown kind or a wrong set of keys."""
    encoding: Encoding
    match record["kind"]:
        case "Words":
            encoding = OpaqueEncoding(tuple(record["words"]))
        case "Steps":
            encoding = StepEncoding(word_length=record["length"])
        case "SignLast":
            encoding = SignLastEncoding(record["base"])
        case "Label":
            encoding = LabelEncoding(record["low"], record["high"])
        case "Table":
            encoding = TableEncoding(tuple(map(operator.index, record["values"])))
        case "Signed":
            encoding = Int2IntEncoding(record["base"], tuple(record["shape"]))
        case "Fields":
            encoding = FixedWidthEncoding(
                record["base"], record["count"], record["width"], record["signed"]
            )
        case "Digits":
            encoding = DigitEncoding(record["base"])
        case "Residues":
            encoding = ResidueEncoding(record["base"])
        case "Values":
            encoding = ValueEncoding(
                record["base"],
                record["precision"],
                tuple(record["symbols"]),
                tuple(record["types"]),
            )
        case kind:
            raise KeyError(kind)
    if unknown_keys := record.keys() - _serialize_encoding(encoding).keys():
        raise KeyError(min(unknown_keys))
    return encoding


@dataclass(frozen=True)
class ExampleBatch:
    """Padded token ids of some examples: `sources` and `targets` are (examples, tokens)."""

    sources: TokenIds
    targets: TokenIds

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: Any) -> ExampleBatch:
        return ExampleBatch(pack_left(self.sources[rows]), pack_left(self.targets[rows]))


@dataclass(frozen=True)
class Codec:
    """The encodings of a task's inputs (`source`) and outputs (`target`)."""

    source: Encoding
    target: Encoding

    def encode(self, inputs: IntegerArray, outputs: IntegerArray) -> ExampleBatch:
        return ExampleBatch(self.source.encode(inputs), self.target.encode(outputs))

    def format_lines(self, batch: ExampleBatch) -> list[str]:
        """Return one line per example: the source tokens, a tab, and the target tokens."""
        sides = self.source.format_tokens(batch.sources), self.target.format_tokens(batch.targets)
        return [f"{source}\t{target}\n" for source, target in zip(*sides, strict=True)]

    def to_json(self) -> list[dict[str, Any]]:
        return [_serialize_encoding(self.source), _serialize_encoding(self.target)]

    @staticmethod
    def from_json(records: Sequence[Mapping[str, Any]]) -> Codec:
        """Invert `to_json`. Malformed `records` raise KeyError or TypeError."""
        return Codec(*map(_deserialize_encoding, records))


def parse_data_types(data_types: str, base: int) -> Codec:
    """Return the codec for Int2Int's `--data_types`, such as `int[200]:range(-1,2)`."""

    def parse_type(text: str) -> Encoding:
        if re.fullmatch(r"int(\[[0-9]{1,9}\])*", text):
            return Int2IntEncoding(base, tuple(map(int, re.findall("[0-9]+", text))))
        if bounds := re.fullmatch(r"range\((?:(-?[0-9]{1,18}),)?(-?[0-9]{1,18})\)", text):
            return LabelEncoding(int(bounds[1] or 0), int(bounds[2]))
        raise InputError(
            f"the data types are `{data_types}`. Write IN:OUT, each of them int, int[n], "
            "int[n][m], range(b) or range(a,b)."
        )

    source, _, target = "".join(data_types.split()).partition(":")
    return Codec(parse_type(source), parse_type(target))
