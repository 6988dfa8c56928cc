"""The split of a library's theorems into training and held-out statements, by hashing."""

import hashlib
from collections.abc import Sequence

from conjecture.statements.clauses import Canonicaliser
from conjecture.statements.conjecturing.config import SplitConfig
from conjecture.statements.core.library import Fact, Library
from conjecture.statements.edits.corpus import (
    ARTICLE_SPLIT,
    CONJECTURE_ARTICLE,
    RANDOM_SPLIT,
    TRAINING_SPLIT,
    Statement,
)
from conjecture.statements.edits.deduplication import compute_canonical_keys
from conjecture.statements.edits.prefix_form import PrefixForm


def hash_to_fraction(text: str, seed: object) -> float:
    """Return a pseudorandom number in [0, 1) that depends only on `text` and `seed`."""
    return int.from_bytes(hashlib.sha256(f"{seed} {text}".encode()).digest()[:6]) / 2**48


def split_facts(library: Library, facts: Sequence[Fact], config: SplitConfig) -> list[Statement]:
    """Return one statement for each canonical form in `facts`, so that none is in two splits."""
    formulas = [fact.formula for fact in facts]
    forms = list(map(PrefixForm.from_formula, formulas))
    keys = compute_canonical_keys(formulas, forms, Canonicaliser(library))
    statements: dict[str, Statement] = {}
    for fact, form, key in zip(facts, forms, keys, strict=True):
        if fact.article == CONJECTURE_ARTICLE:
            statements.setdefault(key, Statement(fact.name, fact.article, TRAINING_SPLIT, form))
            continue
        if hash_to_fraction(fact.article, config.seed) < config.hold_out_articles:
            split = ARTICLE_SPLIT
        elif hash_to_fraction(key, config.seed) < config.hold_out:
            split = RANDOM_SPLIT
        else:
            split = TRAINING_SPLIT
        # A theorem that another article also states is not specific to a held-out article.
        if key not in statements or statements[key].split == ARTICLE_SPLIT != split:
            statements[key] = Statement(fact.name, fact.article, split, form)
    return list(statements.values())
