"""Sums and products of two programs, found among all pairs at once.

If t = x*p + y*q + z, then p and q become parallel once t and 1 are projected out, so sorting the
projected programs by direction makes every such pair adjacent. Products are sums of logarithms.
Floating point only suggests the template; the template fitter computes the exact coefficients.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from conjecture.sequences.approximate.interpreter import Floats
from conjecture.sequences.fitting.template_fitter import shift_index
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.hill_climbing import COMPARED_TERM_COUNT
from conjecture.sequences.programs.program import CONSTANT, Program
from conjecture.sequences.programs.templates import ONE, LinearCombination
from conjecture.sequences.search.pool import ProgramPool
from conjecture.terms import Term

_SKIPPED_COUNT = 2  # first terms, which may be irregular
_MIN_DEGREES_OF_FREEDOM = 4  # that must remain for a match to be significant
_SHIFTS = (0, 1, -1)
_MAX_PROPOSALS = 3
_ZERO_TOLERANCE = 1e-10  # a smaller projection counts as zero
_NONZERO_THRESHOLD = 1e-6  # a larger one counts as nonzero


def _build_projection(vectors: Sequence[Floats]) -> Floats | None:
    """Return three fixed directions orthogonal to `vectors`, as (terms, 3).

    Return None if too few dimensions remain, or if the last vector depends on the others.
    """
    normalized = [vector / (np.abs(vector).max() or 1) for vector in vectors]
    basis, triangular = np.linalg.qr(np.array(normalized).T)
    is_underdetermined = len(basis) < len(vectors) + _MIN_DEGREES_OF_FREEDOM
    if is_underdetermined or abs(triangular[-1, -1]) < _ZERO_TOLERANCE:
        return None
    directions = np.random.default_rng(0).normal(size=(len(basis), 3))
    return directions - basis @ (basis.T @ directions)


def _compute_angles(projected: Floats) -> Floats:
    """Return a key for each row of `projected` that is equal for parallel rows."""
    return np.arctan(projected[:, 0] / projected[:, 1])


def _find_first_occurrences(keys: Floats) -> NDArray[np.intp]:
    """Return, in order, the index of the first occurrence of each distinct value in `keys`."""
    order = np.argsort(keys)  # several times as fast as the stable sort in `np.unique`
    run_starts = np.flatnonzero(np.diff(keys[order], prepend=-np.inf))
    return np.sort(np.minimum.reduceat(order, run_starts))


@lru_cache(maxsize=2)
def _convert_outputs(pool: ProgramPool, is_logarithmic: bool) -> tuple[NDArray[np.intp], Floats]:
    """Return the indices of the explicit programs, and their terms, with NaN where undefined."""
    explicit = np.flatnonzero(pool.is_explicit)
    outputs = pool.outputs[explicit]
    is_defined = (outputs != opcodes.UNKNOWN) & ((outputs != 0) | (not is_logarithmic))
    values = np.where(is_defined, outputs, np.nan)
    return explicit, np.log(np.abs(values)) if is_logarithmic else values


class _DirectionIndex:
    """The first `count` terms of the explicit programs in `pool`, as unit vectors.

    Of programs that are parallel modulo `trend_basis`, only the shortest is kept.
    """

    def __init__(self, pool: ProgramPool, count: int, is_logarithmic: bool) -> None:
        explicit, values = _convert_outputs(pool, is_logarithmic)
        n = np.arange(count - _SKIPPED_COUNT, dtype=float)
        self.trend_basis = [n**0] if is_logarithmic else [n**0, n]
        projection = _build_projection(self.trend_basis)
        assert projection is not None
        windows = [values[:, _SKIPPED_COUNT + shift : count + shift] for shift in _SHIFTS]
        # These have one row for each program and shift, which is NaN if a term is undefined.
        squares = np.stack([np.einsum("ij,ij->i", window, window) for window in windows], axis=1)
        norms = np.sqrt(squares.ravel()) + 1e-300
        projected = np.stack([window @ projection for window in windows], axis=1).reshape(-1, 3)
        projected /= norms[:, None]
        is_nonzero = reduce(np.minimum, np.abs(projected).T) > _NONZERO_THRESHOLD / 100
        nonzero = np.flatnonzero(is_nonzero)
        angles = _compute_angles(projected[nonzero])
        first = _find_first_occurrences(angles.round(9))
        program_indices, shift_indices = np.divmod(nonzero[first], len(_SHIFTS))
        self._shifts = np.array(_SHIFTS)[shift_indices]
        all_windows = sliding_window_view(values, len(n), axis=1)
        self.norms = norms[nonzero[first]]
        self.vectors = all_windows[program_indices, _SKIPPED_COUNT + self._shifts]
        self.vectors /= self.norms[:, None]
        self._angles = angles[first]
        self._rows = pool.rows
        self._row_indices = explicit[program_indices]

    def decode_body(self, index: int) -> Term:
        """Return the body of vector `index`, shifted to start at n = 0."""
        program, _ = opcodes.decode_program(self._rows[self._row_indices[index]])
        return shift_index(program.body, program.start + int(self._shifts[index]))

    def find_singles(self, target: Floats, basis: list[Floats]) -> list[int]:
        """Return the indices of vectors that, together with `basis`, span `target`."""
        with_target = _build_projection([*basis, target])
        without_target = _build_projection(basis)
        if with_target is None or without_target is None:
            return []
        # One contiguous direction is a cheap first filter.
        near = np.flatnonzero(np.abs(self.vectors @ with_target[:, 0].copy()) < _ZERO_TOLERANCE)
        is_in_span = np.abs(self.vectors[near] @ with_target).max(axis=1) < _ZERO_TOLERANCE
        is_needed = np.abs(self.vectors[near] @ without_target).max(axis=1) > _NONZERO_THRESHOLD
        return near[is_in_span & is_needed][:_MAX_PROPOSALS].tolist()

    def find_pairs(self, target: Floats) -> list[tuple[int, int]]:
        """Return the shortest pairs of vectors that, together with the trend, span `target`."""
        if (projection := _build_projection([*self.trend_basis, target])) is None:
            return []
        projected = self.vectors @ projection + 1e-300
        angles = _compute_angles(projected)
        order = np.argsort(angles)
        adjacent = np.flatnonzero(np.diff(angles[order]) < _ZERO_TOLERANCE)
        p, q = order[adjacent], order[adjacent + 1]
        areas = np.abs(np.cross(projected[p], projected[q])).max(axis=1)
        norm_products = np.abs(projected[p]).max(axis=1) * np.abs(projected[q]).max(axis=1)
        is_parallel = areas < 10 * _ZERO_TOLERANCE * norm_products
        is_distinct = np.abs(self._angles[p] - self._angles[q]) > _NONZERO_THRESHOLD
        is_match = is_parallel & is_distinct & (norm_products > _NONZERO_THRESHOLD**2)
        p, q = p[is_match], q[is_match]
        sizes = self._rows[self._row_indices[[p, q]], opcodes.SIZE].sum(axis=0)
        shortest = np.argsort(sizes, kind="stable")[:_MAX_PROPOSALS]
        return list(zip(p[shortest].tolist(), q[shortest].tolist(), strict=True))


_get_direction_index = lru_cache(maxsize=12)(_DirectionIndex)


def _convert_to_floats(terms: Sequence[Exact]) -> Floats | None:
    """Return the first `terms` as floats, or None if they are too few or too large."""
    terms = terms[: COMPARED_TERM_COUNT - 1]
    if len(terms) < _SKIPPED_COUNT + 3 + _MIN_DEGREES_OF_FREEDOM:
        return None
    if max(map(get_bit_size, terms)) >= 900:
        return None
    return np.array([float(term) for term in terms])


def _build_sum_template(parts: Sequence[Term]) -> Program:
    """Return the template for a linear combination of `parts`, plus a polynomial."""
    combination = LinearCombination((*((part, False) for part in parts), (ONE, True)))
    return Program("terms0", combination.to_template())


def _multiply_by_power(product: Term, factor: tuple[Term, int]) -> Term:
    base, exponent = factor
    power = base if abs(exponent) == 1 else Term("pow", (base, Term(str(abs(exponent)))))
    if product == ONE and exponent > 0:
        return power
    return Term("mul" if exponent > 0 else "div", (product, power))


def propose_singles(
    pool: ProgramPool, terms: Sequence[Exact], recurring: bool = False
) -> Iterator[Program]:
    """Yield templates for `terms` that are a multiple of one program of `pool` plus a polynomial.

    If `recurring`, they may also add multiples of the previous two terms.
    """
    if (values := _convert_to_floats(terms)) is None:
        return
    directions = _get_direction_index(pool, len(values), False)
    ones, n = directions.trend_basis
    trend_basis = [ones, n, n**2] if recurring else [ones, n]
    for order in range(3 if recurring else 1):
        lags = range(1, order + 1)
        basis = [*trend_basis, *(values[_SKIPPED_COUNT - lag : -lag] for lag in lags)]
        for index in directions.find_singles(values[_SKIPPED_COUNT:], basis):
            lag_terms = (Term(f"a{lag}") for lag in lags)
            yield _build_sum_template([directions.decode_body(index), *lag_terms])


def propose_pairs(pool: ProgramPool, terms: Sequence[Exact]) -> Iterator[Program]:
    """Yield templates for `terms`: sums of two programs of `pool`, then products of powers."""
    if (values := _convert_to_floats(terms)) is None:
        return
    target = values[_SKIPPED_COUNT:]
    directions = _get_direction_index(pool, len(values), False)
    for pair in directions.find_pairs(target):
        yield _build_sum_template(list(map(directions.decode_body, pair)))
    if target.all():
        directions = _get_direction_index(pool, len(values), True)
        yield from _propose_products(directions, np.log(np.abs(target)))


def _propose_products(directions: _DirectionIndex, log_target: Floats) -> Iterator[Program]:
    singles = [(index,) for index in directions.find_singles(log_target, directions.trend_basis)]
    for indices in [*singles, *directions.find_pairs(log_target)]:
        columns = [directions.vectors[index] * directions.norms[index] for index in indices]
        matrix = np.array([*columns, *directions.trend_basis]).T
        exponents = np.linalg.lstsq(matrix, log_target)[0][:-1]
        if np.allclose(exponents, exponents.round()) and np.abs(exponents).max() < 12.5:
            factors = zip(map(directions.decode_body, indices), map(round, exponents), strict=True)
            by_exponent = sorted(factors, key=lambda factor: -factor[1])
            product = reduce(_multiply_by_power, by_exponent, ONE)
            yield Program("terms0", Term("mul", (Term(CONSTANT), product)))
