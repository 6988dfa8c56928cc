"""Training examples: a statement, its shortlist, and the items that turn it into another theorem.

The theorems are split into folds, and those of one fold are the targets of shortlists mined from
the other folds. So the model learns to find theorems that its input statistics have not seen.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from conjecture.statements.conjecturing.features import MAX_SELECTED_ITEMS
from conjecture.statements.conjecturing.shortlist import ShortlistItem, build_shortlist
from conjecture.statements.conjecturing.splitting import hash_to_fraction
from conjecture.statements.edits.analogies import (
    Analogies,
    PatternIndex,
    UsageStatistics,
    compute_default_types,
    rank_edits,
)
from conjecture.statements.edits.corpus import Statement
from conjecture.statements.edits.deduplication import hash_symbol_counts
from conjecture.statements.edits.edit import Edit, apply_edit, find_sites, get_edit_size
from conjecture.statements.edits.mining import Translation
from conjecture.statements.edits.prefix_form import PrefixForm, encode_term
from conjecture.statements.edits.retyping import enumerate_typings
from conjecture.statements.edits.signature import Signature

FOLD_COUNT = 8
_SOURCES_PER_TARGET = 3  # those with the smallest edits
_MAX_EDIT_SIZE = 10  # a larger edit is almost never on a shortlist
_WHOLE_ARTICLE_FRACTION = 0.25  # of the articles stay within one fold, to simulate a new article
_MIN_ARTICLE_COUNT = 100  # below which no article is kept whole


@dataclass(frozen=True)
class TrainingExample:
    source: int  # indices into the training statements
    target: int
    analogies: Analogies  # mined without the target's fold
    items: list[ShortlistItem]
    selected_indices: tuple[int, ...]  # into `items`


def _find_cover(edit: Edit, items: Sequence[ShortlistItem]) -> tuple[int, ...]:
    """Return the fewest and earliest indices of `items` whose union is `edit`, or ()."""
    steps = set(edit)
    subsets = [index for index, item in enumerate(items) if steps.issuperset(item.candidate.edit)]
    for count in range(1, MAX_SELECTED_ITEMS + 1):
        for indices in combinations(subsets, count):
            if steps == {step for index in indices for step in items[index].candidate.edit}:
                return indices
    return ()


def _drop_type_steps(
    edit: Edit, source: PrefixForm, target: PrefixForm, analogies: Analogies
) -> Edit:
    """Return the steps of `edit` on the body if retyping makes the others redundant, else ()."""
    body_end = source.ends[0]
    body_edit = tuple(x for x in edit if any(site < body_end for site in find_sites(x, source)))
    if body_edit in (edit, ()):
        return ()
    formulas = enumerate_typings(apply_edit(body_edit, source), source, analogies)
    hashes = (hash_symbol_counts(encode_term(formula)) for formula in formulas)
    return body_edit if hash_symbol_counts(target.tokens) in hashes else ()


def _assign_folds(statements: Sequence[Statement]) -> list[int]:
    article_count = len({statement.article for statement in statements})
    fraction = _WHOLE_ARTICLE_FRACTION if article_count >= _MIN_ARTICLE_COUNT else 0
    keys = (
        x.article if hash_to_fraction(x.article, "whole") < fraction else x.name for x in statements
    )
    return [int(FOLD_COUNT * hash_to_fraction(key, "fold")) for key in keys]


def _select_by_source(translations: Iterable[Translation]) -> dict[int, list[Translation]]:
    """Keep the `translations` with the smallest edits for each target, grouped by source."""
    small = (x for x in translations if get_edit_size(x.edit) <= _MAX_EDIT_SIZE)
    by_source: dict[int, list[Translation]] = {}
    source_counts: Counter[int] = Counter()
    for translation in sorted(small, key=lambda x: get_edit_size(x.edit)):
        source_counts[translation.target] += 1
        if source_counts[translation.target] <= _SOURCES_PER_TARGET:
            by_source.setdefault(translation.source, []).append(translation)
    return by_source


def generate_training_examples(
    training: Sequence[Statement], translations: Sequence[Translation], signature: Signature
) -> Iterator[TrainingExample]:
    """Yield an example for each selected translation whose edit the source's shortlist covers."""
    forms = [statement.form for statement in training]
    folds = _assign_folds(training)
    pattern_index = PatternIndex(forms)
    for fold in range(FOLD_COUNT):
        from_other_folds = [x for x in translations if folds[x.source] != fold]
        other_forms = [form for form, other in zip(forms, folds, strict=True) if other != fold]
        analogies = Analogies(
            signature,
            rank_edits((x for x in from_other_folds if folds[x.target] != fold), pattern_index),
            UsageStatistics.from_forms(other_forms),
            compute_default_types(other_forms),
        )
        into_fold = (x for x in from_other_folds if folds[x.target] == fold)
        for source, selected in _select_by_source(into_fold).items():
            items = build_shortlist(forms[source], analogies)
            for _, target, edit in selected:
                body_edit = _drop_type_steps(edit, forms[source], forms[target], analogies)
                indices = _find_cover(edit, items) or (body_edit and _find_cover(body_edit, items))
                if indices:
                    yield TrainingExample(source, target, analogies, items, indices)
