import numpy as np

from conjecture.statements.conjecturing.features import compute_token_mask
from conjecture.statements.conjecturing.shortlist import SHORTLIST_SIZE


def list_allowed_tokens(prefix, remaining_length):
    (mask,) = compute_token_mask(np.array([prefix], dtype=np.int64), remaining_length)
    return np.flatnonzero(mask).tolist()


def test_mask_allows_only_nonempty_increasing_selections():
    assert list_allowed_tokens([], 4) == list(range(1, SHORTLIST_SIZE + 1))
    assert list_allowed_tokens([3, 7], 2) == [0, *range(8, SHORTLIST_SIZE + 1)]
    assert list_allowed_tokens([1, 2, 3], 1) == [0]
