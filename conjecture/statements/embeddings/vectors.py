"""word2vec-style vectors for the words of a library, and weighted averages for its statements.

A word is a symbol with its polarity: `x < y` contains the word `~<=`, as it negates `y <= x`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from conjecture.cache import compute_source_digest, load_or_compute_arrays
from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.edits.prefix_form import NOT, PrefixForm, get_head, is_symbol
from conjecture.statements.handle import compute_library_digest
from conjecture.statements.loading import disable_garbage_collection

NEGATION_PREFIX = "~"
DIMENSION = 64
WINDOW = 5  # context words on each side
_CONTEXT_EXPONENT = 0.75  # smooths context frequencies, as in word2vec's negative sampling
_SIF_CONSTANT = 1e-3  # a word with this relative frequency has half the weight of a rare one

Matrix = NDArray[np.float32]


def _generate_words(form: PrefixForm, start: int, is_negated: bool) -> Iterator[str]:
    token = form.tokens[start]
    if is_symbol(token):
        yield NEGATION_PREFIX * is_negated + token
    # A negated conjunction is an implication, whose conclusion is the negated last conjunct.
    negates_last = is_negated and get_head(token) in ("and", "for")
    children = form.get_argument_starts(start)
    for child in children:
        negates_child = not is_negated if token == NOT else negates_last and child == children[-1]
        yield from _generate_words(form, child, negates_child)


def extract_words(form: PrefixForm) -> list[str]:
    """Return the words of `form` in reading order: variable types, hypotheses, conclusion."""
    starts = form.type_starts.values()
    type_words = (word for start in starts for word in _generate_words(form, start, False))
    return [*type_words, *_generate_words(form, 0, True)]


def get_symbol(word: str) -> str:
    return word.removeprefix(NEGATION_PREFIX)


def normalize_rows(vectors: Matrix) -> Matrix:
    """Scale `vectors` to unit length along the last axis. A zero vector stays zero."""
    norms = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return (vectors / norms).astype(np.float32)


@dataclass(frozen=True)
class WordVectors:
    words: Sequence[str]  # by descending frequency
    counts: NDArray[np.int64]
    matrix: Matrix  # (words, at most DIMENSION), with rows of unit length

    @cached_property
    def indices(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def weights(self) -> Matrix:
        """The smooth inverse frequency (SIF) of each word."""
        frequencies = self.counts / self.counts.sum()
        return (_SIF_CONSTANT / (_SIF_CONSTANT + frequencies)).astype(np.float32)

    def embed_statements(self, sentences: Iterable[Sequence[str]]) -> Matrix:
        """Return one unit row for each of `sentences`, or a zero row if it has no known word."""
        rows = ([self.indices[x] for x in sentence if x in self.indices] for sentence in sentences)
        return normalize_rows(np.array([self.weights[row] @ self.matrix[row] for row in rows]))


def train_vectors(sentences: Sequence[Sequence[str]], seed: int = 0) -> WordVectors:
    """Return skip-gram vectors for the words of `sentences`, computed in closed form.

    Skip-gram with negative sampling factorizes the pointwise mutual information of words and
    contexts (Levy and Goldberg), so this takes a truncated SVD of that matrix's positive part.
    """
    counts = dict(Counter(word for sentence in sentences for word in sentence).most_common())
    if len(counts) < 2:
        raise InputError(
            f"embeddings need at least 2 distinct symbols, and the theorems have {len(counts)}. "
            "Give a larger library."
        )

    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    indices = {word: index for index, word in enumerate(counts)}
    word_ids = np.array([indices[word] for sentence in sentences for word in sentence])
    sentence_ids = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    shape = (len(counts), len(counts))
    cooccurrences = sparse.csr_array(shape)
    for distance in range(1, WINDOW + 1):
        same_sentence = sentence_ids[distance:] == sentence_ids[:-distance]
        weights = np.full(same_sentence.sum(), WINDOW + 1.0 - distance)
        coordinates = word_ids[:-distance][same_sentence], word_ids[distance:][same_sentence]
        cooccurrences += sparse.csr_array((weights, coordinates), shape)
    ppmi = (cooccurrences + cooccurrences.T).tocoo()
    totals = ppmi.sum(axis=1)
    contexts = totals**_CONTEXT_EXPONENT
    ppmi.data = np.log(ppmi.data * contexts.sum() / totals[ppmi.row] / contexts[ppmi.col]).clip(0)
    left, singular_values, _ = randomized_svd(ppmi.tocsr(), DIMENSION, random_state=seed % 2**32)
    matrix = normalize_rows(left * np.sqrt(singular_values))
    # All vectors share a large mean component, which would make every cosine high.
    centred = normalize_rows(matrix - matrix.mean(0))
    return WordVectors(list(counts), np.array(list(counts.values())), centred)


def embed_library(library: Library) -> tuple[WordVectors, Matrix]:
    """Return the word vectors of `library` and its theorem vectors in order. Both are cached."""

    def compute_arrays() -> dict[str, np.ndarray]:
        with disable_garbage_collection():
            forms = (PrefixForm.from_formula(fact.formula) for fact in library.theorems())
            sentences = list(map(extract_words, forms))
        vectors = train_vectors(sentences)
        return {
            "words": np.array(vectors.words),
            "counts": vectors.counts,
            "matrix": vectors.matrix,
            "theorems": vectors.embed_statements(sentences),
        }

    arrays = load_or_compute_arrays(
        f"vectors/{compute_library_digest(library)}-{compute_source_digest('statements')}",
        compute_arrays,
    )
    vectors = WordVectors(arrays["words"].tolist(), arrays["counts"], arrays["matrix"])
    return vectors, arrays["theorems"]
