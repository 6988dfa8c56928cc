import numpy as np

from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.embeddings.vectors import WordVectors, extract_words, train_vectors


def test_words_include_their_polarity(starter):
    formula = starter.language.parse("for x, y being Real st x < y holds x <= y")
    words = extract_words(PrefixForm.from_formula(formula))
    assert words[-2:] == ["~r1_xxreal_0/2", "r1_xxreal_0/2"]


def test_vectors_are_deterministic_and_similar_for_similar_contexts():
    sentences = [[x, "purrs", "naps"] for x in "ab"] + [[x, "rusts", "rolls"] for x in "cd"]
    vectors = train_vectors(sentences * 50)
    a, b, c = (vectors.matrix[vectors.indices[word]] for word in "abc")
    assert a @ b > a @ c
    assert np.array_equal(vectors.matrix, train_vectors(sentences * 50).matrix)


def test_rare_words_dominate_a_statement_vector():
    vectors = WordVectors(["common", "rare"], np.array([9999, 1]), np.eye(2, dtype=np.float32))
    mixed, unknown = vectors.embed_statements([["common", "rare"], ["other"]])
    assert mixed[1] > 0.99
    assert not unknown.any()
