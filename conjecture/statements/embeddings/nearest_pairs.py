"""`--pairing closeness`: pair each statement with its nearest neighbours by cosine similarity."""

from collections.abc import Sequence

import numpy as np

from conjecture.statements.edits.pairing import Level, Member, Pairing, strip_statement
from conjecture.statements.edits.prefix_form import PrefixForm, list_variables
from conjecture.statements.edits.signature import Signature
from conjecture.statements.embeddings.vectors import extract_words, train_vectors

PARTNER_COUNT = 20
_BLOCK_ROWS = 1000  # of the similarity matrix that are in memory at once


def pair_by_closeness(forms: Sequence[PrefixForm], signature: Signature, seed: int) -> Pairing:
    """Pair each of `forms` with its `PARTNER_COUNT` nearest, by vectors trained on `forms`."""
    sentences = list(map(extract_words, forms))
    vectors = train_vectors(sentences, seed).embed_statements(sentences)
    members = [
        Member(index, Level.EMBEDDING, list_variables(strip_statement(form, signature)))
        for index, form in enumerate(forms)
    ]
    count = min(PARTNER_COUNT + 1, len(vectors))  # a statement's nearest neighbour is itself
    pairs = {}
    for start in range(0, len(vectors), _BLOCK_ROWS):
        cosines = vectors[start : start + _BLOCK_ROWS] @ vectors.T
        nearest = np.argpartition(cosines, -count)[:, -count:]
        for index, neighbours in enumerate(nearest.tolist(), start):
            for i, j in (sorted((index, other)) for other in neighbours if other != index):
                pairs[i, j] = members[i], members[j]
    return Pairing(pairs, {})
