"""Functional and differential equations for a generating function, such as `A(x) = 1 + x*A(x)^2`.

Finitely many terms do not determine `A(x)`, so the equation is evaluated with two pseudorandom
continuations of them. A coefficient of the residual that is equal for both depends on the given
terms alone, and must be zero. This needs no analysis of the equation, whatever its operators.
"""

import hashlib
from collections.abc import Sequence

from flint import fmpq_poly

from conjecture.sequences.formulas.arithmetic import divide
from conjecture.sequences.formulas.combinatorics import factorial
from conjecture.sequences.formulas.evaluation import CompiledTerm, create_series_variable
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import (
    Exact,
    MissingTermError,
    ResourceLimitError,
    Value,
    is_exact,
    normalize_value,
)

_MARGIN = 10  # coefficients of the continuation that are expanded
_RANDOM_BYTES = 5


def _get_random_term(seed: int, index: int) -> int:
    digest = hashlib.blake2b(b"%d %d" % (seed, index), digest_size=_RANDOM_BYTES).digest()
    return int.from_bytes(digest) + 1


class TrialSeries:
    """The value of `A(x)` and `a(n)` during one evaluation. Its first term has index `offset`."""

    def __init__(self, offset: int, is_exponential: bool) -> None:
        self.offset = offset
        self.is_exponential = is_exponential
        self.assign_terms((), 0, Series.create_variable(1))

    def assign_terms(self, terms: Sequence[Exact], seed: int, variable: Series) -> None:
        """Use `terms`, continued by the pseudorandom sequence `seed`, as a series in `variable`."""
        self._terms = terms
        self._seed = seed
        self._variable = variable
        self._derivatives: list[Series] = []

    def get_term(self, index: int) -> Exact:
        """Return `a(index)`. Raises MissingTermError if `index` is below the offset."""
        position = index - self.offset
        if position < 0:
            raise MissingTermError(f"a({index}) is not among the terms")
        if position < len(self._terms):
            return self._terms[position]
        return _get_random_term(self._seed, index)

    def evaluate(self, order: int, argument: Value) -> Series:
        """Return the derivative of order `order` of A at the series `argument`."""
        if not isinstance(argument, Series):
            raise ResourceLimitError("the value of a generating function at a number is not known")
        if not self._derivatives:
            count = self._variable.max_precision
            coefficients = [
                divide(self.get_term(n), factorial(n)) if self.is_exponential else self.get_term(n)
                for n in range(self.offset, self.offset + count)
            ]
            series = self._variable.create_normalized(self.offset, fmpq_poly(coefficients), count)
            self._derivatives.append(series)
        while len(self._derivatives) <= order:
            self._derivatives.append(self._derivatives[-1].differentiate())
        return self._derivatives[order].compose(argument)


class SeriesEquation:
    """The equation `residual = 0`, where `residual` reads the sequence from `trial`."""

    def __init__(self, residual: CompiledTerm, trial: TrialSeries) -> None:
        self._residual = residual
        self._trial = trial

    def _evaluate_residual(self, terms: Sequence[Exact], seed: int) -> Series:
        variable = create_series_variable(max(self._trial.offset, 0) + len(terms), _MARGIN)
        self._trial.assign_terms(terms, seed, variable)
        return variable.coerce(self._residual({"x": variable}))

    def find_determined_order(self, terms: Sequence[Exact]) -> Exact | None:
        """Return the power of x below which `terms` determine the residual and make it zero.

        Return None if `terms` contradict the equation.
        """
        residual = self._evaluate_residual(terms, 0)
        order = (residual - self._evaluate_residual(terms, 1)).shift
        return order if residual.shift >= order else None

    def constrains_term(self, terms: Sequence[Exact], position: int, order: Exact) -> bool:
        """Return whether changing `terms[position]` changes the residual below `x^order`."""
        changed_terms = [*terms[:position], _get_random_term(2, position), *terms[position + 1 :]]
        return self._evaluate_residual(changed_terms, 0).shift < order

    def solve_next_term(self, terms: Sequence[Exact]) -> Exact:
        """Return the term after `terms`. Raises MissingTermError unless it is the only solution.

        The lowest coefficient of the residual that depends on the term must be linear in it.
        """
        first, second = (_get_random_term(seed, len(terms)) for seed in (2, 3))
        residual = self._evaluate_residual([*terms, first], 0)
        difference = self._evaluate_residual([*terms, second], 0) - residual
        if not difference.unit.is_zero() and is_exact(slope := difference.unit[0]):
            step = divide(residual.get_coefficient(difference.shift), slope)
            term = normalize_value(first - step * (second - first))
            if self._evaluate_residual([*terms, term], 1).shift > difference.shift:
                return term
        index = self._trial.offset + len(terms)
        raise MissingTermError(f"the equation does not determine a({index}). State its value")
