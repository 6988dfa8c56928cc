"""Selected elements of Pascal-like triangles, such as the odd ones to the left of the centre.

Row n > 0 of the triangle (u, v, w) is u*C(n-1,k) + v*C(n-1,k-1) + w*C(n-2,k-1): its edges are u
and v, and w is added at the centre of row 2.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.subsequences import build_subsequence

_KEY_LENGTH = 10
_ROW_COUNT = 22  # enough for `_KEY_LENGTH` elements of nearly every selection
_MAX_FIT_COUNT = 3
_TRIANGLES = (
    *((1, 1, w) for w in range(5)),
    *((u, v, 0) for u, v in itertools.product(range(1, 4), repeat=2) if u + v > 2),
)
# In the formulas, c(m) is element m of the triangle, f(m) its row and g(m) its column.
_SIDES = {"": (-1, 0, 1), "<": (-1,), ">": (1,), "<=": (-1, 0), ">=": (0, 1)}  # of 2*column - row
_PARITIES = {"": (0, 1), "c({m}) mod 2 = 1": (1,), "c({m}) mod 2 = 0": (0,)}
_MAPS: dict[str, Callable[[int], float]] = {
    "c({m})": int,
    "c({m})/2": lambda value: value / 2,
    "c({m})^2": lambda value: value * value,
}


@dataclass(frozen=True, slots=True)
class _Selection:
    triangle: tuple[int, int, int]
    value: str
    conditions: tuple[str, ...]
    first_index: int


def _list_cells(u: int, v: int, w: int) -> list[tuple[int, int, int]]:
    """Return (index, side, value) of each element from row 1 on. The apex has index 0."""
    rows = [[u, v], [u, u + v + w, v]]
    while len(rows) < _ROW_COUNT:
        rows.append([u, *map(sum, itertools.pairwise(rows[-1])), v])
    cells = ((2 * k - n, value) for n, row in enumerate(rows, 1) for k, value in enumerate(row))
    return [(i, (side > 0) - (side < 0), value) for i, (side, value) in enumerate(cells, 1)]


@cache
def _index_selections() -> dict[tuple[float, ...], list[_Selection]]:
    """Return the selections by their first `_KEY_LENGTH` terms."""
    index: dict[tuple[float, ...], list[_Selection]] = {}
    for triangle in _TRIANGLES:
        cells = _list_cells(*triangle)
        for excluded, side, parity in itertools.product({0, *triangle[:2]}, _SIDES, _PARITIES):
            selected = (
                (i, value)
                for i, cell_side, value in cells
                if value != excluded
                and cell_side in _SIDES[side]
                and value % 2 in _PARITIES[parity]
            )
            first = list(itertools.islice(selected, _KEY_LENGTH))
            texts = (
                side and f"2*g({{m}}) {side} f({{m}})",
                parity,
                f"c({{m}}) != {excluded}" if excluded else "",
            )
            conditions = tuple(filter(None, texts))
            for text, apply in _MAPS.items() if first and conditions else ():
                selection = _Selection(triangle, text, conditions, first[0][0])
                index.setdefault(tuple(apply(value) for _, value in first), []).append(selection)
    return index


def _build_fit(selection: _Selection, initial: Sequence[Exact], offset: int) -> Fit:
    u, v, w = selection.triangle
    summands = [(u, "binomial(f(n)-1,g(n))"), (v, "binomial(f(n)-1,g(n)-1)")]
    summands = [(u, "binomial(f(n),g(n))")] if u == v else summands
    summands.append((w, "[f(n) > 1]*binomial(f(n)-2,g(n)-1)"))
    element = " + ".join(f"{c}*" * (c > 1) + summand for c, summand in summands if c)
    helpers = (f"c(n) = {element}", "f(n) = round(sqrt(2*n+2)) - 1", "g(n) = n - triangular(f(n))")
    formula = build_subsequence(
        selection.value, selection.conditions, selection.first_index, offset, helpers, initial
    )
    return Fit(formula, Family.SUBSEQUENCE, len(initial), 0, 1 + len(selection.conditions))


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the simplest selections that start like `terms`, whose first may be the apex."""
    if not all(type(term) is int and term > 0 for term in terms) or list(terms) == sorted(terms):
        return
    for count in (0, 1):
        selections = _index_selections().get(tuple(terms[count : count + _KEY_LENGTH]), [])
        for selection in sorted(selections, key=lambda s: len(s.conditions))[:_MAX_FIT_COUNT]:
            yield _build_fit(selection, terms[:count], offset)
