"""The `embeddings` proposer: replace a rare symbol by a neighbour, and shift the others equally.

When `dom` becomes `rng`, each other rare symbol becomes the one nearest to its own vector plus
`rng - dom`, which may be itself. Words are identified by their index in `WordVectors`.
"""

import numpy as np

from conjecture.statements.edits.edit import Edit, Step, combine_edits
from conjecture.statements.edits.prefix_form import NOT, PrefixForm
from conjecture.statements.edits.signature import Signature, make_renaming_step
from conjecture.statements.embeddings.vectors import (
    NEGATION_PREFIX,
    Matrix,
    WordVectors,
    extract_words,
    get_symbol,
)

SHIFTED_WORD_COUNT = 4  # a statement's rarest words
NEIGHBOUR_COUNT = 8  # replacements tried for each
_RANK_DECAY = 0.8  # multiplies the score for each rarer word of the statement


class OffsetProposer:
    def __init__(self, vectors: WordVectors, signature: Signature) -> None:
        self.vectors = vectors
        self.signature = signature
        words_by_role: dict[tuple[str, int], list[int]] = {}
        for index, word in enumerate(vectors.words):
            if declaration := signature.get(get_symbol(word)):
                words_by_role.setdefault(declaration.role, []).append(index)
        # For each word, the words with the same role, and their vectors.
        self._substitutes: dict[int, tuple[list[int], Matrix]] = {}
        for indices in words_by_role.values():
            self._substitutes |= dict.fromkeys(indices, (indices, vectors.matrix[indices]))
        self._neighbour_cache: dict[int, list[int]] = {}

    def propose_edits(self, form: PrefixForm) -> list[Edit]:
        """Return edits of `form`, best first."""
        indices = {self.vectors.indices.get(word, -1) for word in extract_words(form)}
        rarest = sorted(indices & self._substitutes.keys(), reverse=True)[:SHIFTED_WORD_COUNT]
        matrix = self.vectors.matrix
        scores: dict[Edit, float] = {}
        for rank, old in enumerate(rarest):
            neighbours = self._find_neighbours(old)
            offsets = matrix[neighbours] - matrix[old]
            shifted = {x: self._find_nearest(x, matrix[x] + offsets) for x in rarest if x != old}
            for position, new in enumerate(neighbours):
                mapping = {x: shifted[x][position] for x in shifted} | {old: new}
                score = float(matrix[old] @ matrix[new]) * _RANK_DECAY**rank
                joint = combine_edits(
                    (self._make_step(a, b),) for a, b in mapping.items() if a != b
                )
                for edit in filter(None, [joint, (self._make_step(old, new),)]):
                    scores[edit] = max(scores.get(edit, -1), score)
        return sorted(scores, key=lambda edit: -scores[edit])

    def _find_neighbours(self, word: int) -> list[int]:
        if word not in self._neighbour_cache:
            substitutes, matrix = self._substitutes[word]
            rows = np.argsort(-matrix @ self.vectors.matrix[word])[: NEIGHBOUR_COUNT + 1]
            neighbours = [substitutes[row] for row in rows if substitutes[row] != word]
            self._neighbour_cache[word] = neighbours[:NEIGHBOUR_COUNT]
        return self._neighbour_cache[word]

    def _find_nearest(self, word: int, points: Matrix) -> list[int]:
        """Return, for each of `points`, the nearest word with the same role as `word`."""
        substitutes, matrix = self._substitutes[word]
        return [substitutes[row] for row in (points @ matrix.T).argmax(axis=1)]

    def _make_step(self, old: int, new: int) -> Step:
        old_word = self.vectors.words[old]
        new_word = self.vectors.words[new]
        step = make_renaming_step(get_symbol(old_word), get_symbol(new_word), self.signature)
        if old_word.startswith(NEGATION_PREFIX) == new_word.startswith(NEGATION_PREFIX):
            return step
        return Step(step.pattern, f"{NOT} {step.replacement}")
