"""Equality of statements up to variable names, symmetry and the order of hypotheses.

Canonicalization is slow, so it runs only on statements whose symbol counts have the same hash.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

from conjecture.statements.clauses import Canonicaliser
from conjecture.statements.edits.prefix_form import PrefixForm, encode_term, is_symbol
from conjecture.terms import Term


def hash_symbol_counts(tokens: Iterable[str]) -> int:
    """Hash the multiset of symbols in `tokens`. Equal canonical forms imply equal hashes."""
    return zlib.crc32(" ".join(sorted(filter(is_symbol, tokens))).encode())


def compute_canonical_keys(
    formulas: Sequence[Term], forms: Sequence[PrefixForm], canonicaliser: Canonicaliser
) -> list[str]:
    """Return a key for each of `formulas`, equal exactly where the canonical forms are equal."""
    hashes = [hash_symbol_counts(form.tokens) for form in forms]
    hash_counts = Counter(hashes)
    return [
        " ".join(encode_term(canonicaliser(formula))) if hash_counts[value] > 1 else str(value)
        for formula, value in zip(formulas, hashes, strict=True)
    ]


class StatementSet:
    """A set of formulas, with membership by canonical form."""

    def __init__(self, canonicaliser: Canonicaliser) -> None:
        self._canonicaliser = canonicaliser
        self._buckets: dict[int, list[Term]] = {}
        self._canonical_forms: dict[Term, Term] = {}

    def add(self, formula: Term) -> None:
        self._buckets.setdefault(hash_symbol_counts(encode_term(formula)), []).append(formula)

    def __contains__(self, formula: Term) -> bool:
        bucket = self._buckets.get(hash_symbol_counts(encode_term(formula)))
        if not bucket:
            return False
        return formula in bucket or self._canonicalise(formula) in map(self._canonicalise, bucket)

    def _canonicalise(self, formula: Term) -> Term:
        if formula not in self._canonical_forms:
            self._canonical_forms[formula] = self._canonicaliser(formula)
        return self._canonical_forms[formula]
