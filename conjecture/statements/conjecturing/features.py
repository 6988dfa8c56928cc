"""The model's input: one position for the statement, then one for each item of its shortlist.

An item is described by its evidence and not by its symbols, so the model generalizes to symbols
that it has never seen. Stored models depend on the order and the values of these features.
"""

import math
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from conjecture.model.task import END, Signature, TokenIds
from conjecture.statements.conjecturing.config import TASK
from conjecture.statements.conjecturing.shortlist import SHORTLIST_SIZE, ShortlistItem
from conjecture.statements.conjecturing.tokenizer import VOCABULARY_SIZE
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.edit import (
    FRESH_PREFIX,
    get_added_symbols,
    get_edit_size,
    get_symbols,
)
from conjecture.statements.edits.prefix_form import PrefixForm

MAX_SELECTED_ITEMS = 3  # that the model may combine into one edit
_BUCKET_COUNT = 16  # values of one feature
_FEATURE_COUNT = 24
_PADDING_ID = _BUCKET_COUNT * _FEATURE_COUNT  # item features precede it, statement features follow
_PIECE_COUNT = 6  # of the statement that the model reads
_NO_SYMBOL_COUNT = 1 << 15  # the minimum theorem count of an empty set of symbols
_KINDS = ("functor", "predicate", "adjective", "mode")

SIGNATURE = Signature(
    TASK,
    _PADDING_ID + 1 + 2 * _BUCKET_COUNT + VOCABULARY_SIZE,
    ("END", *map(str, range(1, SHORTLIST_SIZE + 1))),
    SHORTLIST_SIZE + 1,
    MAX_SELECTED_ITEMS + 1,
    is_pointer=True,
)


def compute_token_mask(
    prefixes: TokenIds,  # (batch, length), item numbers counted from 1
    remaining_length: int,
) -> NDArray[np.bool_]:  # (batch, SHORTLIST_SIZE + 1), True where the token may follow
    """Allow only a non-empty, strictly increasing sequence of item numbers, then END."""
    has_item = prefixes.shape[1] > 0
    last = prefixes[:, -1:] if has_item else np.zeros((len(prefixes), 1), dtype=np.int64)
    mask = (np.arange(SHORTLIST_SIZE + 1) > last) & (remaining_length > 1)
    mask[:, END] = has_item
    return mask


def _compute_item_features(
    item: ShortlistItem, form: PrefixForm, analogies: Analogies, articles: set[str]
) -> list[int]:
    """Return `_FEATURE_COUNT` values. `articles` are those that declare the symbols of `form`."""
    candidate = item.candidate
    edit = candidate.edit
    counts = analogies.usage.theorem_counts
    signature = analogies.signature
    added = get_added_symbols(edit)
    matched = frozenset().union(*(get_symbols(step.pattern) for step in edit))
    min_added_count = min((counts.get(x, 0) for x in added), default=_NO_SYMBOL_COUNT)
    min_matched_count = min((counts.get(x, 0) for x in matched), default=_NO_SYMBOL_COUNT)
    kept_counts = [counts.get(x, 0) for x in form.symbols - matched]
    heads = [(step.pattern, step.replacement.partition(" ")[0]) for step in edit]
    renamings = [
        (signature[a], signature[b]) for a, b in heads if a in signature and b in signature
    ]
    analogy = candidate.analogy
    return [
        candidate.origin,
        int(-1.3 * math.log(min(candidate.confidence, 1) + 1e-6)),
        candidate.vote_count,
        *([1 + count.bit_length() for count in analogy.counts] if analogy else [0, 0, 0]),
        item.incompatible_count,
        item.unseen_edge_count,
        item.seen_edge_count,
        item.has_seen_symbol_set + 2 * min(item.merged_count, 2) + 6 * (not added),
        len(edit),
        get_edit_size(edit),
        any(x.occurrence for x in edit) + 2 * any(x.pattern.startswith("type/") for x in edit),
        any(FRESH_PREFIX in x.replacement for x in edit) + 2 * any(" " in x.pattern for x in edit),
        sum(len(form.sites[x.pattern]) for x in edit),
        min_added_count.bit_length(),
        min_matched_count.bit_length(),
        min(kept_counts, default=_NO_SYMBOL_COUNT).bit_length(),
        sum(count < min_matched_count for count in kept_counts),
        sum(signature[x].article not in articles for x in added if x in signature),
        all(old.argument_types == new.argument_types for old, new in renamings)
        + 2 * all(old.article == new.article for old, new in renamings)
        + 4 * all(old.notation == new.notation for old, new in renamings)
        + 8 * all(old.kind == new.kind for old, new in renamings),
        max((_KINDS.index(old.kind) + 1 for old, _ in renamings), default=0),
        zlib.crc32(edit[0].pattern.encode()) % _BUCKET_COUNT,  # equal for items that may conflict
        int(max(0, 12 + 1.5 * item.prior_logit)),
    ]


def encode_source(
    form: PrefixForm, items: Sequence[ShortlistItem], analogies: Analogies, piece_ids: Sequence[int]
) -> TokenIds:  # (1 + len(items), _FEATURE_COUNT)
    """Return the feature ids of the statement `form` and of its shortlist `items`."""
    rarest_pieces = sorted(set(piece_ids))[-_PIECE_COUNT:]  # BPE gives rare pieces high ids
    statement_features = [
        min(len(form.tokens).bit_length(), _BUCKET_COUNT - 1),
        _BUCKET_COUNT + min(len(form.type_starts), _BUCKET_COUNT - 1),
        *(2 * _BUCKET_COUNT + piece for piece in rarest_pieces),
    ]
    statement_row = np.full(_FEATURE_COUNT, _PADDING_ID)
    statement_row[: len(statement_features)] += 1 + np.array(statement_features)
    articles = {analogies.signature[x].article for x in form.symbols if x in analogies.signature}
    values = [_compute_item_features(item, form, analogies, articles) for item in items]
    buckets = np.array(values, np.int64).reshape(-1, _FEATURE_COUNT).clip(0, _BUCKET_COUNT - 1)
    return np.vstack([statement_row, buckets + _BUCKET_COUNT * np.arange(_FEATURE_COUNT)])
