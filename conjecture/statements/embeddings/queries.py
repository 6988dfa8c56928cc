"""Embedding queries: the nearest neighbours of a symbol or statement, and `a : b :: c : ?`."""

import difflib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import get_atom, negate
from conjecture.statements.edits.formatting import format_symbol
from conjecture.statements.edits.prefix_form import PrefixForm, encode_token, get_head
from conjecture.statements.embeddings.vectors import (
    NEGATION_PREFIX,
    Matrix,
    embed_library,
    extract_words,
    get_symbol,
    normalize_rows,
)
from conjecture.statements.syntax.language import Language
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term

_ANALOGY_QUERY = re.compile(r"(.+?) : (.+?) :: (.+?)(?: : \?)?")
_NEGATED_SYMBOL = re.compile(r"(?:non|not) (\S+)")


@dataclass(frozen=True)
class Neighbour:
    name: str  # of the constructor or the theorem
    text: str  # in the library's notation
    cosine: float

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "text": self.text, "cosine": self.cosine}


class EmbeddingSpace:
    """The vectors of the words and theorems of `library`."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.tables = library.tables
        self.vectors, self.theorem_vectors = embed_library(library)

    def find_neighbours(self, query: str, count: int) -> list[Neighbour]:
        """Return the `count` symbols nearest to a symbol, or theorems nearest to a statement.

        `query` is a symbol, a statement or the name of a theorem.
        """
        text = " ".join(query.split())
        if text in self.tables.fact_indices:
            return self._find_nearest_theorems(self.library.get_fact(text).formula, count)
        if self._list_senses(text) or re.fullmatch(r"(?:no[nt] )?[\w-]*", text):
            index = self._resolve_word(text)
            return self._find_nearest_words(self.vectors.matrix[index], {index}, count)
        try:
            return self._find_nearest_theorems(Language(self.library).parse(query), count)
        except IllTypedError as error:
            raise InputError(f"the statement is ill-typed: {error}. Fix its types.") from None

    def solve_analogy(self, query: str, count: int) -> list[Neighbour]:
        """For the `query` `a : b :: c`, return the `count` words of c's kind nearest b - a + c."""
        if not (match := _ANALOGY_QUERY.fullmatch(" ".join(query.split()))):
            raise InputError(
                f"the query `{query[:80]}` is not an analogy. Write it as "
                "`positive : negative :: <= : ?`, with the spaces."
            )
        a, b, c = map(self._resolve_word, match.groups())
        matrix = self.vectors.matrix
        kind = self._get_kind(c)
        excluded = {a, b, c, *(x for x in range(len(matrix)) if self._get_kind(x) != kind)}
        point = normalize_rows(matrix[b] - matrix[a] + matrix[c])
        return self._find_nearest_words(point, excluded, count)

    def _find_nearest_words(self, point: Matrix, excluded: set[int], count: int) -> list[Neighbour]:
        cosines = self.vectors.matrix @ point
        nearest = [x for x in np.argsort(-cosines).tolist() if x not in excluded][:count]
        return [
            Neighbour(self._get_head(x), self._format_word(x), _round_cosine(cosines[x]))
            for x in nearest
        ]

    def _find_nearest_theorems(self, formula: Term, count: int) -> list[Neighbour]:
        (point,) = self.vectors.embed_statements([extract_words(PrefixForm.from_formula(formula))])
        if not point.any():
            raise InputError(
                "no symbol of the statement occurs in a theorem, so it has no vector. "
                "Give another statement."
            )
        fact_indices = [i for i, kind in enumerate(self.tables.fact_kinds) if kind == "theorem"]
        cosines = self.theorem_vectors @ point
        nearest = np.argsort(-cosines, kind="stable")[: count + 1]
        scored_facts = ((self.library.facts[fact_indices[row]], cosines[row]) for row in nearest)
        language = Language(self.library)
        return [
            Neighbour(fact.name, language.show(fact.formula), _round_cosine(cosine))
            for fact, cosine in scored_facts
            if fact.formula != formula
        ][:count]

    def _list_senses(self, text: str) -> list[str]:
        """Return the words that `text`, a possibly negated notation or constructor, can denote."""
        negation = _NEGATED_SYMBOL.fullmatch(text)
        name = negation[1] if negation else text
        forms = [
            self.library.notations[x].form for x in self.tables.notations_by_symbol.get(name, ())
        ]
        if constructor := self.library.get_constructor(name):
            forms.append(constructor.form)
        if name.isdecimal():
            forms.append(Term(name))
        literals = (x for form in forms for x in (form.args if form.head == "type" else [form]))
        return [self._encode_word(negate(x) if negation else x) for x in literals]

    def _encode_word(self, literal: Term) -> str:
        atom = get_atom(literal)
        constructor = self.library.get_constructor(atom.head)
        token = encode_token(atom.head, len(constructor.loci) if constructor else len(atom.args))
        return NEGATION_PREFIX * (literal.head == "not") + token

    def _resolve_word(self, text: str) -> int:
        """Return the index of the most frequent sense of `text`."""
        senses = self._list_senses(text)
        if indices := [self.vectors.indices[x] for x in senses if x in self.vectors.indices]:
            return min(indices)
        if senses:
            raise InputError(f"no theorem has `{text}`, so it has no vector. Give another symbol.")
        matches = difflib.get_close_matches(text, self.tables.notations_by_symbol, 3)
        hint = f"Did you mean {', '.join(matches)}?" if matches else "Give a symbol such as `c=`."
        raise InputError(f"the library has no symbol `{text[:80]}`. {hint}")

    def _get_head(self, index: int) -> str:
        return get_head(get_symbol(self.vectors.words[index]))

    def _get_kind(self, index: int) -> str:
        return self.library.get_kind(self._get_head(index)) or "functor"

    def _format_word(self, index: int) -> str:
        is_negated = self.vectors.words[index].startswith(NEGATION_PREFIX)
        return format_symbol(self._get_head(index), self.library, is_negated)


def _round_cosine(cosine: np.floating) -> float:
    return round(float(cosine), 3)
