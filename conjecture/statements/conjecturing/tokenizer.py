"""Sentencepiece over prefix tokens: frequent runs, such as variable types, become single pieces.

Each token is mapped to one private-use character, so that a piece never splits a token.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import sentencepiece

from conjecture.errors import InputError
from conjecture.statements.edits.prefix_form import PrefixForm, is_symbol

TOKENIZER_FILE = "pieces.model"
VOCABULARY_SIZE = 2000
_UNKNOWN_CODE_POINT = 0xF0000  # the alphabet follows it
_ALPHABET_SYMBOL_COUNT = 700  # the most frequent symbols; the rest are unknown
_LOGICAL_HEADS = ("?", "not", "and", "iff", "for", "type")
_MAX_TRAINING_STATEMENTS = 20_000


def _build_alphabet(theorem_counts: Mapping[str, int]) -> dict[str, str]:
    by_frequency = sorted(theorem_counts, key=lambda symbol: (-theorem_counts[symbol], symbol))
    names = [*_LOGICAL_HEADS, *by_frequency[:_ALPHABET_SYMBOL_COUNT]]
    return {name: chr(_UNKNOWN_CODE_POINT + offset) for offset, name in enumerate(names, 1)}


def _map_to_characters(tokens: Iterable[str], alphabet: Mapping[str, str]) -> str:
    names = (x if is_symbol(x) else "?" if x[0] == "?" else x.partition("/")[0] for x in tokens)
    return "".join(alphabet.get(name, chr(_UNKNOWN_CODE_POINT)) for name in names)


def train_tokenizer(forms: Sequence[PrefixForm], theorem_counts: Mapping[str, int]) -> bytes:
    """Return a serialized BPE model, trained on an evenly spaced sample of `forms`."""
    alphabet = _build_alphabet(theorem_counts)
    sample = forms[:: 1 + len(forms) // _MAX_TRAINING_STATEMENTS]
    model_buffer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(_map_to_characters(form.tokens[:1000], alphabet) for form in sample),
        model_writer=model_buffer,
        model_type="bpe",
        vocab_size=min(VOCABULARY_SIZE, len(alphabet) + 8 + len(forms) // 4),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        max_sentencepiece_length=24,
        num_threads=1,
        minloglevel=2,
    )
    return model_buffer.getvalue()


class Tokenizer:
    """`theorem_counts` must be those that the model was trained with: they fix the alphabet."""

    def __init__(self, model: bytes, theorem_counts: Mapping[str, int]) -> None:
        self._alphabet = _build_alphabet(theorem_counts)
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def load(cls, directory: Path, theorem_counts: Mapping[str, int]) -> Tokenizer:
        path = directory / TOKENIZER_FILE
        try:
            tokenizer = cls(path.read_bytes(), theorem_counts)
            if 0 < tokenizer._processor.get_piece_size() <= VOCABULARY_SIZE:
                return tokenizer
        except OSError, RuntimeError:
            pass
        raise InputError(f"{path}: the file is missing or damaged. Run `build-pairs` again.")

    def encode(self, form: PrefixForm) -> list[int]:
        return self._processor.encode(_map_to_characters(form.tokens, self._alphabet))
