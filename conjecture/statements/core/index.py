"""A feature index over the facts of a library, for premise selection and subsumption.

`Library.arrays` holds:

    clause_masks    (clauses, MASK_WORD_COUNT), a Bloom filter of each clause's symbols
    clause_facts    (clauses,), the index of each clause's fact
    articles        (facts,), the index of each fact's article
    GROUP_codes     the sorted, distinct hashes of the features of each of `FEATURE_GROUPS`
    GROUP_ids       each fact's features as indices into GROUP_codes, concatenated
    GROUP_starts    (facts + 1,), the offset of each fact in GROUP_ids
"""

import zlib
from collections.abc import Iterable

import numpy as np

from conjecture.statements.core import logic
from conjecture.statements.core.clausal_form import split_clauses
from conjecture.statements.core.library import Library
from conjecture.terms import Term

MASK_WORD_COUNT = 4  # 64-bit words in the Bloom filter of a set of symbols
FEATURE_GROUPS = ("symbols", "shapes")


def hash_feature(feature: str) -> int:
    return zlib.crc32(feature.encode())


def _compute_mask(symbols: Iterable[str]) -> list[int]:
    words = [0] * MASK_WORD_COUNT
    for symbol in symbols:
        word_index, bit = divmod(hash_feature(symbol) % (64 * MASK_WORD_COUNT), 64)
        words[word_index] |= 1 << bit
    return words


def extract_patterns(formula: Term) -> set[str]:
    """Return the depth-two patterns of `formula`: `f(g,?)` and `f>g` for `f(g(x), y)`, and `~p`."""
    patterns: set[str] = set()
    for subterm in formula.iter_subterms():
        if subterm.args and subterm.head not in logic.LOGICAL_HEADS:
            heads = ["?" if arg.head[0] == "?" else arg.head for arg in subterm.args]
            patterns.update(f"{subterm.head}>{head}" for head in heads if head != "?")
            patterns.add(f"{subterm.head}({','.join(heads)})")
        elif subterm.head == "not" and subterm.args[0].head not in logic.LOGICAL_HEADS:
            patterns.add(f"~{subterm.args[0].head}")
    return patterns


def extract_features(formula: Term) -> dict[str, set[str]]:
    """Return the features of `formula` in each of `FEATURE_GROUPS`."""
    return {"symbols": logic.collect_symbols(formula), "shapes": extract_patterns(formula)}


def build_index(library: Library) -> None:
    """Fill `library.arrays`. Call it after the last fact has been added."""
    clause_masks = []
    clause_facts = []
    fact_articles = []
    article_indices: dict[str, int] = {}
    hashes_by_group: dict[str, list[list[int]]] = {group: [] for group in FEATURE_GROUPS}
    for fact_index, fact in enumerate(library.facts):
        for clause in split_clauses(fact.formula):
            clause_masks.append(_compute_mask(logic.collect_symbols(Term("and", clause.literals))))
            clause_facts.append(fact_index)
        for group, features in extract_features(fact.formula).items():
            hashes_by_group[group].append(sorted(map(hash_feature, features)))
        fact_articles.append(article_indices.setdefault(fact.article, len(article_indices)))
    arrays = library.arrays = {
        "clause_masks": np.array(clause_masks, dtype=np.uint64).reshape(-1, MASK_WORD_COUNT),
        "clause_facts": np.array(clause_facts, dtype=np.int32),
        "articles": np.array(fact_articles, dtype=np.int32),
    }
    for group, rows in hashes_by_group.items():
        hashes = np.array([value for row in rows for value in row], dtype=np.uint32)
        arrays[f"{group}_codes"], feature_ids = np.unique(hashes, return_inverse=True)
        arrays[f"{group}_ids"] = feature_ids.astype(np.int32)
        arrays[f"{group}_starts"] = np.cumsum([0, *map(len, rows)], dtype=np.int64)


def find_facts_by_symbols(library: Library, formula: Term) -> list[int]:
    """Return the indices of the facts that have a clause whose symbols are all in `formula`.

    Hash collisions can add false positives.
    """
    absent_bits = ~np.array(_compute_mask(logic.collect_symbols(formula)), dtype=np.uint64)
    is_subset = ~(library.arrays["clause_masks"] & absent_bits).any(axis=1)
    return np.unique(library.arrays["clause_facts"][is_subset]).tolist()
