"""Extension of a sequence to indices below its offset, for claims such as `a(n) = -a(-n)`.

Authors mean the extension by the linear recurrence that the sequence satisfies.
"""

from collections.abc import Sequence

from flint import fmpq_mat

from conjecture.sequences.formulas.values import Exact, is_exact, normalize_value

_MAX_ORDER = 30
_TERMS_PER_ORDER = 3  # so that at least a third of the terms confirm the recurrence


def extend_backward(terms: Sequence[Exact]) -> list[Exact]:
    """Return the `len(terms)` terms before `terms`, nearest first, or none without a recurrence."""
    max_order = min(len(terms) // _TERMS_PER_ORDER, _MAX_ORDER)
    if not max_order or not all(map(is_exact, terms)):
        return []
    # The first dependent column of the Hankel matrix of the reversed terms gives the recurrence.
    values = list(terms[: 4 * _MAX_ORDER])[::-1]
    windows = [values[i : i + max_order + 1] for i in range(len(values) - max_order)]
    reduced, order = fmpq_mat(windows).rref()
    if not 0 < order <= max_order:
        return []

    def predict(known: list[Exact]) -> Exact:
        return normalize_value(sum(reduced[i, order] * known[i - order] for i in range(order)))

    values = list(terms)[::-1]
    if any(predict(values[i - order : i]) != values[i] for i in range(order, len(values))):
        return []
    for _ in terms:
        values.append(predict(values))
    return values[len(terms) :]
