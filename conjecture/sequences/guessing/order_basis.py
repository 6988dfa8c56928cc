"""Polynomial relations of minimal degree modulo a prime (Beckermann and Labahn, 1994).

Given m columns f_j of N equations, the polynomials p_j with sum(p_j*f_j) = 0 form a module. Its
basis is updated one equation at a time, which tests every degree at once in O(m*N^2) operations,
where Gaussian elimination needs O(N^3) for one degree.

Residues are floats of either sign, because their products are exact and the loops vectorize.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.programs.compilation import jit, jit_when_hot

type Residues = NDArray[np.int64]
type _Floats = NDArray[np.float64]

PRIME_LIMIT = 2**26  # a product of two residues has at most 52 bits


@dataclass(frozen=True, slots=True)
class System:
    """The equations `sum(p_j(points[i]) * columns[j, i]) = 0` modulo `prime`, one for each i.

    If `points` is None, the columns are power series, and equation i is the coefficient of x^i.
    """

    columns: Residues  # (column, equation)
    points: Residues | None  # (equation,)
    prime: int


@jit_when_hot
def _subtract_multiple(target: _Floats, source: _Floats, factor: float, prime: float) -> None:
    reciprocal = 1 / prime
    for i in range(len(source)):
        value = target[i] - factor * source[i]
        target[i] = value - prime * np.rint(value * reciprocal)


@jit_when_hot
def _invert(value: int, prime: int) -> int:
    remainder, next_remainder, inverse, next_inverse = value % prime, prime, 1, 0
    while next_remainder:
        quotient = remainder // next_remainder
        remainder, next_remainder = next_remainder, remainder - quotient * next_remainder
        inverse, next_inverse = next_inverse, inverse - quotient * next_inverse
    return inverse


@jit_when_hot
def _eliminate(
    residuals: _Floats,  # (vector, equation)
    points: _Floats,  # empty for power series
    basis: _Floats,  # (vector, power * column); with no second axis, it is not computed
    degrees: Residues,  # (vector,)
    satisfied_counts: Residues,  # (degree,)
    prime: int,
) -> None:
    """Impose the equations in order. A vector is dropped once it exceeds the maximum degree."""
    width, equation_count = residuals.shape
    max_degree = len(satisfied_counts) - 1
    modulus = float(prime)
    reciprocal = 1 / modulus
    for row in range(equation_count):
        pivot = -1
        min_degree = max_degree + 1
        for i in range(width):
            min_degree = min(min_degree, degrees[i])
            is_eligible = degrees[i] <= max_degree and residuals[i, row] != 0
            if is_eligible and (pivot < 0 or degrees[i] < degrees[pivot]):
                pivot = i
        if min_degree > max_degree:
            return
        satisfied_counts[min_degree] = row
        if pivot < 0:
            continue
        inverse = _invert(int(residuals[pivot, row]), prime)
        size = min((degrees[pivot] + 1) * width, basis.shape[1])
        source = residuals[pivot, row:]
        for i in range(width):
            if i != pivot and degrees[i] <= max_degree and residuals[i, row] != 0:
                factor = float(int(residuals[i, row]) * inverse % prime)
                _subtract_multiple(residuals[i, row:], source, factor, modulus)
                _subtract_multiple(basis[i], basis[pivot, :size], factor, modulus)
        # The pivot is multiplied by x - point, which makes it satisfy this equation too.
        degrees[pivot] += 1
        point = points[row] if len(points) else 0.0
        if len(points):
            later_points = points[row:]
            for i in range(len(source)):
                value = source[i] * (later_points[i] - point)
                source[i] = value - modulus * np.rint(value * reciprocal)
        else:
            for i in range(len(source) - 1, 0, -1):
                source[i] = source[i - 1]
        for i in range(min(size + width, basis.shape[1]) - 1, -1, -1):
            value = (basis[pivot, i - width] if i >= width else 0.0) - point * basis[pivot, i]
            basis[pivot, i] = value - modulus * np.rint(value * reciprocal)
    for degree in degrees:
        if degree <= max_degree:
            satisfied_counts[degree] = equation_count


def _run_elimination(
    system: System, max_degree: int, equation_count: int, basis: _Floats
) -> tuple[Residues, Residues]:
    residuals = system.columns[:, :equation_count].astype(np.float64, order="C")
    points = np.empty(0) if system.points is None else system.points.astype(np.float64)
    degrees = np.zeros(len(residuals), np.int64)
    satisfied_counts = np.zeros(max_degree + 1, np.int64)
    _eliminate(residuals, points, basis, degrees, satisfied_counts, system.prime)
    return degrees, np.maximum.accumulate(satisfied_counts)


def count_satisfiable_equations(system: System, max_degree: int) -> list[int]:
    """Return, for each degree up to `max_degree`, how many first equations have a solution."""
    width, equation_count = system.columns.shape
    return _run_elimination(system, max_degree, equation_count, np.empty((width, 0)))[1].tolist()


def compute_solutions(system: System, degree: int, equation_count: int) -> Residues:
    """Return independent solutions of the first `equation_count` equations of `system`.

    The axes are (solution, power, column). If no solution has a lower degree than `degree`, they
    span all those of that degree.
    """
    width = len(system.columns)
    basis = np.eye(width, (degree + 1) * width)
    degrees, _ = _run_elimination(system, degree, equation_count, basis)
    solutions = basis[degrees <= degree].astype(np.int64) % system.prime
    return solutions.reshape(-1, degree + 1, width)


@jit
def _find_erasure_degrees(
    columns: _Floats, points: _Floats, masks: NDArray[np.bool_], spare_count: int, prime: int
) -> Residues:
    width = len(columns)
    results = np.full(len(masks), -1)
    for index in range(len(masks)):
        kept = np.nonzero(masks[index])[0]
        degree_count = (len(kept) + 1 - spare_count) // width
        residuals = np.empty((width, len(kept)))
        kept_points = np.empty(len(kept))
        for j in range(len(kept)):
            kept_points[j] = points[kept[j]]
            for i in range(width):
                residuals[i, j] = columns[i, kept[j]]
        if degree_count > 0:
            degrees = np.zeros(width, np.int64)
            counts = np.zeros(degree_count, np.int64)
            _eliminate(residuals, kept_points, np.empty((width, 0)), degrees, counts, prime)
            if degrees.min() < degree_count:
                results[index] = degrees.min()
    return results


def find_erasure_degrees(system: System, masks: NDArray[np.bool_], spare_count: int) -> Residues:
    """Return, for each of `masks`, the least degree that solves the equations where it is True.

    The result is -1 if no solution leaves `spare_count` equations. `system` must have points.
    """
    assert system.points is not None
    columns, points = system.columns.astype(np.float64), system.points.astype(np.float64)
    return _find_erasure_degrees(columns, points, masks, spare_count, system.prime)
