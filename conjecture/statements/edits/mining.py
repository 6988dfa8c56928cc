"""Mining: align each statement with its nearest partners, and keep the small edits."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from conjecture.statements.edits.alignment import align_statements
from conjecture.statements.edits.edit import Edit, get_edit_size
from conjecture.statements.edits.pairing import Member, Pairing, get_pair_level
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.edits.signature import Signature

MIN_PARTNERS = 14  # that each statement is aligned with, if it has as many
ALIGNMENT_BUDGET = 40_000  # in total; it gives each statement of a small library more partners
MAX_EDIT_SIZE = 18  # a larger edit is a coincidence of structure
MAX_EXCESS_SIZE = 6  # so is one this much larger than the smallest with the same target


class Translation(NamedTuple):
    """An edit from one training statement to another, both given by index."""

    source: int
    target: int
    edit: Edit


def mine_translations(
    forms: Sequence[PrefixForm], pairing: Pairing, signature: Signature
) -> list[Translation]:
    """Return the edits that lead to each of `forms` from its nearest partners in `pairing`."""
    partners_by_target: list[list[tuple[float, Member, Member]]] = [[] for _ in forms]
    for (i, j), pair in pairing.pairs.items():
        difference = forms[i].symbols ^ forms[j].symbols
        union = forms[i].symbols | forms[j].symbols
        distance = len(difference) / (len(union) + 1) + 0.1 * get_pair_level(pair)
        partners_by_target[j].append((distance, pair[0], pair[1]))
        partners_by_target[i].append((distance, pair[1], pair[0]))
    partner_count = max(MIN_PARTNERS, ALIGNMENT_BUDGET // max(len(forms), 1))
    translations = []
    for partners in partners_by_target:
        aligned = []
        for _, source, target in heapq.nsmallest(partner_count, partners):
            i = source.statement_index
            j = target.statement_index
            variable_pairs = list(zip(source.variables, target.variables, strict=False))
            if edit := align_statements(forms[i], forms[j], variable_pairs, signature):
                aligned.append(Translation(i, j, edit))
        max_size = min([MAX_EDIT_SIZE, *(get_edit_size(x.edit) + MAX_EXCESS_SIZE for x in aligned)])
        translations += [x for x in aligned if get_edit_size(x.edit) <= max_size]
    return translations
