"""Infinite sums and products, which have a value only once their tail is bounded.

Terms are accumulated until `tails` (for numbers) or `valuations` (for power series) proves that
all later ones are negligible. Small or zero terms prove nothing: `[k = 1000]` starts with 999.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from flint import acb, arb

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.formula import find_free_variables
from conjecture.sequences.formulas.intervals import IndexRange
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.rational_sums import sum_rational_function
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.tails import (
    bound_product_tail,
    bound_sum_tail,
    is_eventually_zero,
)
from conjecture.sequences.formulas.valuations import SeriesTail
from conjecture.sequences.formulas.values import (
    EvaluationError,
    ResourceLimitError,
    Value,
    get_bit_size,
    is_exact,
)
from conjecture.terms import Term

_MAX_NUMERIC_TERMS = 20_000
_MAX_SERIES_TERMS = 1000  # in addition to 20 per coefficient
_MAX_CONTRIBUTIONS = 8  # per coefficient, of terms that are not beyond the precision
_SLOW_DECAY = 2**-16  # if doubling the index shrinks a term less, `_MAX_NUMERIC_TERMS` are too few
_MAX_EXACT_BITS = 4096  # a fractional partial result beyond this size becomes a ball


@dataclass(frozen=True)
class InfiniteLoop:
    """The sum or product of `body` over the values of the index `name` that meet `condition`."""

    is_product: bool
    name: str
    body: Term
    condition: Term | None
    variables: Mapping[str, Value]
    evaluate_constant: Callable[[Term], Value]

    def accumulate(self, indices: Iterable[int], evaluate_body: Callable[[int], Value]) -> Value:
        """Return the limit over `indices`. Raises ResourceLimitError without a tail bound."""
        if not (self.is_product or self.condition):
            indices = iter(indices)
            first_index = next(indices)
            scope = IndexRange(self.name, first_index, self.evaluate_constant)
            if (total := sum_rational_function(scope, self.body)) is not None:
                return total
            indices = itertools.chain([first_index], indices)
        names = find_free_variables(self.body) - {self.name}
        series = {n: v for n in names if isinstance(v := self.variables.get(n), Series)}
        # The sum must converge in the outermost variable; other series are its coefficients.
        variable = max(series.values(), key=lambda value: value.level, default=None)
        precisions = {
            n: v.max_precision for n, v in series.items() if variable and v.level == variable.level
        }
        max_precision = max(precisions.values(), default=0)
        max_count = 20 * max_precision + _MAX_SERIES_TERMS if precisions else _MAX_NUMERIC_TERMS
        total = identity = int(self.is_product)
        combine = OPERATORS["mul" if identity else "add"].evaluate
        next_check = contribution_count = 0
        max_contributions = _MAX_CONTRIBUTIONS * max_precision
        magnitudes: list[arb] = []  # of the terms whose position is a power of 2
        # Skipped terms leave the result known only below x^max_precision.
        truncation = variable.create_error_term(max_precision) + identity if variable else identity
        for count, index in enumerate(indices):
            try:
                value = evaluate_body(index)
            except EvaluationError:  # irrelevant in a truncated coefficient, as in x^(2^k)*(k!)!
                if (tail := self._bound_tail(index, precisions)) is not None:
                    return combine(combine(total, tail), truncation)
                raise
            change = value - identity
            is_truncated = isinstance(change, Series) and change.shift >= max_precision
            if not precisions and is_exact(total) and type(total) is not int:
                total = reals.to_ball(total) if get_bit_size(total) > _MAX_EXACT_BITS else total
            total = total if is_truncated else combine(total, value)
            is_small = is_truncated if isinstance(change, Series) else reals.is_negligible(change)
            if is_small and count >= next_check:
                if (tail := self._bound_tail(index + 1, precisions)) is not None:
                    return combine(combine(total, tail), truncation)
                next_check = count + count // 8 + 1
            contribution_count += not is_small
            if count > max_count or (precisions and contribution_count > max_contributions):
                break
            if not precisions and not is_small and count >= 256 and count.bit_count() == 1:
                magnitudes.append(abs(reals.to_ball(change)))
                if len(magnitudes) > 1 and _SLOW_DECAY < magnitudes[-1] / magnitudes[-2] < 1:
                    break
        kind = "product" if self.is_product else "sum"
        raise ResourceLimitError(f"no bound on the tail of an infinite {kind} was found")

    def _bound_tail(self, start: int, precisions: Mapping[str, int]) -> Value | None:
        """Return an enclosure of the tail from `start`, or None unless it is negligible."""
        indices = IndexRange(self.name, start, self.evaluate_constant)
        identity = int(self.is_product)
        if self.condition and indices.get_interval(self.condition) == (0, 0):
            return identity
        if not self.is_product and is_eventually_zero(indices, self.body):
            return identity
        if precisions:
            tail = SeriesTail(indices, frozenset(precisions))
            max_precision = max(precisions.values())
            body = self.body
            low = tail.bound_deviation(body) if identity else tail.bound_valuation(body).low
            return identity if low >= max_precision else None
        bound = (bound_product_tail if identity else bound_sum_tail)(indices, self.body)
        if bound is None or not reals.is_negligible(acb(bound)):
            return None
        if bound.is_zero():
            return identity
        radius = arb(0, 2 * bound.upper())  # |exp(z) - 1| <= 2|z| for |z| <= 1
        return acb(radius + identity, radius)
