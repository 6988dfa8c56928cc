"""A statement's shortlist: the candidate edits that the model selects from, with their evidence."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.candidates import (
    EditCandidate,
    Origin,
    find_incompatible_symbols,
    propose_completions,
    propose_mined_edits,
    propose_rare_symbols,
    propose_siblings,
    propose_variations,
)
from conjecture.statements.edits.deduplication import hash_symbol_counts
from conjecture.statements.edits.edit import (
    FRESH_PREFIX,
    Edit,
    Step,
    get_added_symbols,
    get_symbols,
)
from conjecture.statements.edits.prefix_form import PrefixForm, is_symbol, is_type

SHORTLIST_SIZE = 64
_MAX_MINED_CANDIDATES = 90
# These weights and those of `prior_logit` are rounded from a logistic regression on training folds.
_ORIGIN_WEIGHTS = {
    Origin.COMPLETED: -1.7,
    Origin.LOCAL: -2.2,
    Origin.OVERLOAD: -1.5,
    Origin.SAME_TYPES: 0.7,
}


class ShortlistItem(NamedTuple):
    candidate: EditCandidate
    incompatible_count: int  # kept symbols that never co-occur with an added one
    unseen_edge_count: int  # new symbol edges that no theorem has
    seen_edge_count: int  # new symbol edges that some theorem has
    has_seen_symbol_set: bool  # some theorem has exactly the symbols of the edited statement
    merged_count: int  # added symbols that the statement already has

    @property
    def prior_logit(self) -> float:
        """Approximate log-odds that the edit gives a theorem, which order the shortlist."""
        candidate = self.candidate
        evidence = (
            math.log(candidate.vote_count)
            + min(self.seen_edge_count, 4)
            - min(self.incompatible_count, 4)
        )
        return (
            0.9 * math.log(candidate.confidence + 1e-6)
            + _ORIGIN_WEIGHTS.get(candidate.origin, 0)
            + 0.4 * evidence
            - 0.15 * min(self.unseen_edge_count, 4)
            - 0.5 * (self.merged_count > 0)
            - 0.4 * any(x.occurrence or FRESH_PREFIX in x.replacement for x in candidate.edit)
        )


@cache
def _get_edge_labels(step: Step) -> tuple[str, str]:
    """Return the label that a site has in `symbol_edges`, before and after `step`."""
    head = step.pattern.split()[0]
    if is_type(head):
        return step.pattern, step.replacement
    return head, next(filter(is_symbol, step.replacement.split()), "")


def build_item(candidate: EditCandidate, form: PrefixForm, analogies: Analogies) -> ShortlistItem:
    """Return `candidate` with statistics on how `form` would fit the library after its edit."""
    edit = candidate.edit
    usage = analogies.usage
    labels = dict(map(_get_edge_labels, edit))
    relabelled_edges = {
        (labels.get(parent, parent), labels.get(child, child))
        for parent, child in form.symbol_edges
        if parent in labels or child in labels
    }
    new_edges = {edge for edge in relabelled_edges - form.symbol_edges if all(edge)}
    unseen_edge_count = len(new_edges - usage.symbol_edges)
    removed = (get_symbols(step.pattern) for step in edit if not step.occurrence)
    symbols = form.symbols.difference(*removed).union(*(get_symbols(x.replacement) for x in edit))
    return ShortlistItem(
        candidate,
        incompatible_count=len(find_incompatible_symbols(edit, form, analogies)),
        unseen_edge_count=unseen_edge_count,
        seen_edge_count=len(new_edges) - unseen_edge_count,
        has_seen_symbol_set=hash_symbol_counts(symbols) in usage.symbol_set_hashes,
        merged_count=len(get_added_symbols(edit) & form.symbols),
    )


def build_shortlist(form: PrefixForm, analogies: Analogies) -> list[ShortlistItem]:
    """Return up to `SHORTLIST_SIZE` items for `form`, by descending `prior_logit`."""
    items: dict[Edit, ShortlistItem] = {}

    def add_candidates(candidates: Iterable[EditCandidate]) -> None:
        for candidate in candidates:
            if candidate.edit in items:
                items[candidate.edit].candidate.vote_count += 1
            else:
                items[candidate.edit] = build_item(candidate, form, analogies)

    def rank_items() -> list[ShortlistItem]:
        return sorted(items.values(), key=lambda item: -item.prior_logit)

    mined = propose_mined_edits(form, analogies)
    add_candidates(mined[:_MAX_MINED_CANDIDATES])
    add_candidates(propose_siblings(form, analogies))
    add_candidates(propose_completions(mined, form, analogies))
    add_candidates(propose_variations([item.candidate for item in rank_items()], form, analogies))
    add_candidates(propose_rare_symbols(form, analogies))
    return rank_items()[:SHORTLIST_SIZE]
