"""The split of OEIS entries into a development set and a held-out fifth, by A-number."""

import hashlib

_FOLD_COUNT = 5


def is_held_out(a_number: str) -> bool:
    """Return whether the entry `a_number`, such as `A000045`, is reserved for measurement."""
    return int(hashlib.sha256(a_number.encode()).hexdigest(), 16) % _FOLD_COUNT == 0
