"""Least squares: sparse sums of short expressions, and the constants of a given body.

A free constant is one that is fitted to the terms. It is written as a float (`2.0`, `1e-05`),
whereas a fixed constant is written as an integer. A residual is measured in units of its term's
entry in `scales`; a term with an infinite scale is ignored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from conjecture.sequences.approximate.interpreter import BINARY, OPCODES, FloatProgram, Floats
from conjecture.sequences.approximate.meet_in_middle import (
    REALS,
    ExpressionTable,
    Ints,
    group_leaves_by_cost,
)
from conjecture.terms import Term, from_prefix, to_prefix

_LANGUAGE = replace(REALS, constants={Term("1"): 1, Term("2"): 5})
_MAX_SUMMANDS = 4
_BEAM_SIZE = 10
_MAX_PROPOSALS = 3
_COEFFICIENT_BITS = 12
_PRECISION = 30  # bits to which two expressions must agree to be duplicates

_ScoredSubset = tuple[float, tuple[int, ...]]  # description length, and indices of expressions


def is_free_constant(symbol: str) -> bool:
    return symbol[-1].isdigit() and not symbol.lstrip("-a").isdigit()


def substitute_constants(body: Term, values: Sequence[Term]) -> Term:
    """Replace the free constants of `body`, in prefix order, with `values`."""
    remaining_values = iter(values)

    def substitute(term: Term) -> Term:
        if is_free_constant(term.head):
            return next(remaining_values)
        return Term(term.head, tuple(map(substitute, term.args)))

    return substitute(body)


def make_constants_free(body: Term) -> Term:
    """Return `body` with every integer constant written as a free one."""
    symbols = [
        f"{symbol}.0" if symbol.lstrip("-").isdigit() else symbol for symbol in to_prefix(body)
    ]
    return from_prefix(symbols, lambda symbol: 2 if symbol in BINARY else symbol in REALS.operators)


def fit_constants(
    body: Term, terms: Floats, offset: int, scales: Floats
) -> list[tuple[float, float]] | None:
    """Return the least-squares value and the uncertainty of each free constant of `body`.

    Return None if there is no free constant, or there are more of them than usable `terms`.
    """
    from scipy.optimize import least_squares  # slow to import

    program = FloatProgram.from_term(body)
    is_free = [is_free_constant(symbol) for symbol in to_prefix(body)]
    is_usable = np.isfinite(scales) & np.isfinite(program.predict_one_step(terms, offset))
    if not 0 < sum(is_free) <= is_usable.sum():
        return None

    def compute_residuals(values: Floats) -> Floats:
        program.constants[is_free] = values
        residuals = (program.predict_one_step(terms, offset) - terms)[is_usable] / scales[is_usable]
        return np.nan_to_num(residuals, nan=1e30).clip(-1e30, 1e30)

    start = program.constants[is_free]
    fit = least_squares(
        compute_residuals, start, method="lm", x_scale="jac", max_nfev=30 * len(start)
    )
    noise = max(float(np.abs(fit.fun).max()), 1)
    uncertainties = noise * np.abs(np.linalg.pinv(np.nan_to_num(fit.jac))).sum(axis=1)
    return list(zip(fit.x.tolist(), uncertainties.tolist(), strict=True))


def propose_sums(
    terms: Floats, offset: int, target: Floats, scales: Floats, max_lag: int, expression_count: int
) -> Iterator[Term]:
    """Yield the linear combinations of short expressions that best approximate `target`.

    They are chosen among about `expression_count` expressions in n and the last `max_lag` `terms`.
    """
    indices = np.flatnonzero(np.isfinite(scales))
    indices = indices[indices >= max_lag]
    if len(indices) < 3:
        return
    table, costs = _enumerate_expressions(terms, offset, indices, max_lag, expression_count)
    values = table.values[: len(table)] / scales[indices]
    scaled_target = target[indices] / scales[indices]
    unit_vectors = np.nan_to_num(values / np.linalg.norm(values, axis=1, keepdims=True))
    for _, subset in _select_subsets(unit_vectors, scaled_target, costs)[:_MAX_PROPOSALS]:
        norms = np.linalg.norm(values[list(subset)], axis=1)
        solution = np.linalg.lstsq(unit_vectors[list(subset)].T, scaled_target)[0]
        summands = []
        for weight, index in zip(np.nan_to_num(solution / norms).tolist(), subset, strict=True):
            coefficient = Term(repr(weight))
            expression = table.decode_entry(index)
            is_one = expression.head == "1"
            summands.append(coefficient if is_one else Term("mul", (coefficient, expression)))
        yield reduce(lambda total, summand: Term("add", (total, summand)), reversed(summands))


def _select_subsets(unit_vectors: Floats, target: Floats, costs: Floats) -> list[_ScoredSubset]:
    """Return subsets of `unit_vectors` that nearly span `target`, shortest description first.

    This is orthogonal least squares with a beam: each step adds one vector to each subset.
    """
    beam: list[_ScoredSubset] = [(0, ())]
    best_subsets: list[_ScoredSubset] = []
    for _ in range(min(_MAX_SUMMANDS, len(target) // 2)):
        extensions = {}
        for _, subset in beam:
            basis = np.linalg.qr(unit_vectors[list(subset)].T)[0]
            residual = target - basis @ (basis.T @ target)
            orthogonal_norms = 1 - ((unit_vectors @ basis) ** 2).sum(axis=1)  # squared
            reductions = (unit_vectors @ residual) ** 2 / orthogonal_norms
            squared_errors = residual @ residual - np.where(orthogonal_norms > 1e-9, reductions, 0)
            # The subtraction leaves rounding noise, so exact fits are identified only later.
            squared_errors = np.maximum(squared_errors, len(target) + 1e-14 * (residual @ residual))
            bits = np.nan_to_num(len(target) / 2 * np.log2(squared_errors), nan=np.inf)
            bits += costs + costs[list(subset)].sum() + _COEFFICIENT_BITS * len(subset)
            for index in np.argsort(bits)[:_BEAM_SIZE].tolist():
                extensions[tuple(sorted({*subset, index}))] = bits[index]
        beam = sorted((bits, subset) for subset, bits in extensions.items())[:_BEAM_SIZE]
        best_subsets += beam[:2]
        if len(beam[0][1]) == 1:
            beam += [(0, (index,)) for index in range(4)]  # always extend the simplest expressions
    return sorted(best_subsets)


def _enumerate_expressions(
    terms: Floats, offset: int, indices: Ints, max_lag: int, min_count: int
) -> tuple[ExpressionTable, Floats]:
    """Return the `min_count` or more cheapest expressions, and the cost of each."""
    table = ExpressionTable(len(indices), _PRECISION, is_integral=False)
    empty_table = ExpressionTable(1, _PRECISION, is_integral=False)
    leaves = group_leaves_by_cost(_LANGUAGE, terms, offset, indices, max_lag)
    while len(table) < min_count and len(table.levels) < len(OPCODES):
        table.add_level(_LANGUAGE.operators, leaves.get(len(table.levels), []), table, empty_table)
    level_sizes = [stop - start for start, stop in table.levels]
    return table, np.repeat(np.arange(len(level_sizes), dtype=float), level_sizes)
