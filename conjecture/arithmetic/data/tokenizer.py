"""Validation and tokenization of example lines: input tokens, a tab, then output tokens."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from conjecture.arithmetic.data import axolver
from conjecture.arithmetic.data.codecs import (
    MAX_VOCABULARY,
    Codec,
    Encoding,
    Int2IntEncoding,
    LabelEncoding,
    OpaqueEncoding,
    TableEncoding,
)
from conjecture.errors import InputError

MAX_TOKENS = 4096  # on one side of an example
_CHUNK_TOKEN_COUNT = 2**20
_INDEX_PREFIX = re.compile(r"\s*[0-9]+\|")

TokenChunk = tuple[NDArray[np.uint16], NDArray[np.int64]]  # concatenated ids; lengths (lines, 2)


class _SideVocabulary:
    """The vocabulary of the input or output side. An empty `OpaqueEncoding` learns it."""

    def __init__(self, name: str, encoding: Encoding) -> None:
        self.name = name
        self.encoding = encoding
        self.token_ids = dict(encoding.token_ids)
        self.is_learned = encoding == OpaqueEncoding()
        self.pattern = None
        if isinstance(encoding, LabelEncoding | TableEncoding):
            self.pattern = re.compile(r"\S+")
        elif isinstance(encoding, Int2IntEncoding):
            integer = r"[-+](?: [0-9]++)++"
            axes = "V([0-9]+) " * len(encoding.shape)
            self.pattern = re.compile(f"{axes}{integer}(?: {integer})*+" if axes else integer)

    def build_encoding(self) -> Encoding:
        return OpaqueEncoding(tuple(self.token_ids)) if self.is_learned else self.encoding

    def describe_type(self) -> str:
        match self.encoding:
            case LabelEncoding(low, high):
                return f"one token from {low} to {high - 1}"
            case Int2IntEncoding(base, shape):
                axes = "".join(f"V1..V{size}, then " for size in shape)
                return f"{axes}{'signs' if shape else 'a sign'} and digits from 0 to {base - 1}"
        return "other tokens"


class Tokenizer:
    """Converts the lines of the file `name` to token ids, validating them against `codec`."""

    def __init__(self, name: str, codec: Codec) -> None:
        self.name = name
        self.codec = codec
        self.sides = _SideVocabulary("input", codec.source), _SideVocabulary("output", codec.target)
        self._warning_counts: Counter[str] = Counter()
        self._first_warning_lines: dict[str, int] = {}

    def build_codec(self) -> Codec:
        """Return the codec, including any vocabulary learned from the lines so far."""
        source, target = (side.build_encoding() for side in self.sides)
        return replace(self.codec, source=source, target=target)

    def format_warnings(self) -> list[str]:
        """Return one message per kind of warning, prefixed by its first line number."""
        return [
            f"{self._first_warning_lines[message]}: {message} ({count:,} in all)."
            for message, count in self._warning_counts.items()
        ]

    def tokenize_lines(self, lines: Iterable[tuple[int, str]]) -> Iterator[TokenChunk]:
        """Yield the numbered `lines` as chunks of token ids. Raise InputError at a bad line."""
        ids = array("H")
        lengths = array("q")
        has_queries = None  # whether lines have Axolver's three columns; the first one decides
        for line_number, line in lines:
            texts = line.split("\t")
            if len(texts) != 2 or not texts[1]:
                texts = line.strip().split("\t")
                if texts == [""]:
                    continue
            if has_queries is None:
                is_opaque = isinstance(self.codec.source, OpaqueEncoding)
                has_queries = is_opaque and len(texts) == 3 and bool(axolver.LINE_START.match(line))
            if has_queries and len(texts) == 3:
                texts = [f"{texts[0]} {axolver.QUERY_TOKEN} {texts[1]}", texts[2]]
            if len(texts) != 2:
                raise InputError(
                    f"{self.name}:{line_number}: expected one tab, found {len(texts) - 1}. Write "
                    "each example as the input tokens, one tab, then the output tokens, with no "
                    "header."
                )
            if "|" in texts[0] and (index := _INDEX_PREFIX.match(texts[0])):
                texts[0] = texts[0][index.end() :]
            for side, text in zip(self.sides, texts, strict=True):
                side_ids = self._encode_tokens(side, text.split(), line_number)
                ids.extend(side_ids)
                lengths.append(len(side_ids))
            if len(ids) >= _CHUNK_TOKEN_COUNT:
                yield np.array(ids), np.array(lengths).reshape(-1, 2)
                ids = array("H")
                lengths = array("q")
        if ids:
            yield np.array(ids), np.array(lengths).reshape(-1, 2)

    def _encode_tokens(
        self, side: _SideVocabulary, tokens: list[str], line_number: int
    ) -> list[int]:
        if not 0 < len(tokens) <= MAX_TOKENS:
            raise InputError(
                f"{self.name}:{line_number}: the {side.name} has {len(tokens):,} tokens. Give from "
                f"1 to {MAX_TOKENS:,}."
            )
        try:
            ids = list(map(side.token_ids.__getitem__, tokens))
        except KeyError:
            if isinstance(side.encoding, Int2IntEncoding):
                tokens = [axolver.SIGN_TOKENS.get(token, token) for token in tokens]
            ids = [
                side.token_ids.get(token) or self._resolve_unknown_token(side, token, line_number)
                for token in tokens
            ]
        if side.pattern:
            text = " ".join(tokens)
            if not (match := side.pattern.fullmatch(text)):
                raise self._make_type_error(side, f"is `{text[:40]}`", line_number)
            if match.lastindex:
                declared_count = math.prod(map(int, match.groups()))
                if declared_count != text.count("+") + text.count("-"):
                    self._record_warning(
                        f"a V token miscounts the integers of the {side.name}", line_number
                    )
        return ids

    def _resolve_unknown_token(self, side: _SideVocabulary, token: str, line_number: int) -> int:
        """Return a new id for `token` if the vocabulary is being learned, else warn or raise."""
        if side.is_learned:
            if len(side.token_ids) == MAX_VOCABULARY:
                raise InputError(
                    f"{self.name}:{line_number}: there are over {MAX_VOCABULARY:,} different "
                    "tokens. Write numbers as digits, or give a CSV file of integers."
                )
            return side.token_ids.setdefault(token, len(side.token_ids) + 1)
        if not isinstance(side.encoding, OpaqueEncoding):
            raise self._make_type_error(side, f"has the token `{token[:40]}`", line_number)
        self._record_warning(
            f"the {side.name} has a token that the training file lacks", line_number
        )
        return 0

    def _record_warning(self, message: str, line_number: int) -> None:
        self._warning_counts[message] += 1
        self._first_warning_lines.setdefault(message, line_number)

    def _make_type_error(self, side: _SideVocabulary, problem: str, line_number: int) -> InputError:
        return InputError(
            f"{self.name}:{line_number}: the {side.name} {problem}, but its type is "
            f"{side.describe_type()}. Correct the line, the data types or the base."
        )
