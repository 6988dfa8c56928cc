"""Bounds on the valuation (the lowest power of x) of the tail of an infinite sum of power series.

For k >= 10, `x^k/(1-x^k)` has valuation at least 10, so those terms change no coefficient below
x^10. An expression without a rule gets no bound, and the sum stays undecided.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from conjecture.sequences.formulas.formula import (
    GF_NAME,
    add_constant,
    build_call,
    build_number,
    find_free_variables,
)
from conjecture.sequences.formulas.intervals import (
    Endpoint,
    IndexRange,
    Interval,
    multiply_intervals,
)
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import Value, is_exact
from conjecture.terms import Term

_ONE = build_number(1)
_ODD_FUNCTIONS = ("sin", "tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh", "lambertw")
_UNIT_FUNCTIONS = ("exp", "cos", "cosh", "sec", "sech")


class Valuation(NamedTuple):
    """`low <= valuation <= high` at every index where the value is not zero."""

    low: Endpoint = -math.inf
    high: Endpoint = math.inf
    is_nonzero: bool = False

    def scale(self, factor: Interval) -> Valuation:
        """Return the bounds for a power whose exponent is in the interval `factor`."""
        return Valuation(*multiply_intervals((self.low, self.high), factor), self.is_nonzero)


def _get_constant_valuation(value: Value, level: int) -> Valuation:
    if not isinstance(value, Series) or value.level < level:
        return Valuation(0, 0, is_exact(value) and value != 0)
    shift = Fraction(int(value.shift.numerator), int(value.shift.denominator))
    return Valuation(shift) if value.unit.is_zero() else Valuation(shift, shift, True)


@dataclass(frozen=True)
class SeriesTail:
    """Bounds the valuations of power series that depend on the index, over all of `indices`."""

    indices: IndexRange
    series_names: frozenset[str]  # the variables whose values are power series

    @property
    def _variable(self) -> Term:
        return Term(min(self.series_names))

    @property
    def _level(self) -> int:
        return self.indices.evaluate(self._variable).level if self.series_names else 0

    def _bound_composition(self, term: Term, minuend: int) -> Valuation:
        """Bound the valuation of `A(u) - minuend`, where `term` is `A(u)`."""
        inner = self.bound_valuation(term.args[1])
        variable = self.indices.evaluate(self._variable)
        if inner.low <= 0 or variable.shift != 1:
            return Valuation()
        outer = self.indices.evaluate(build_call(GF_NAME, self._variable)) - minuend
        valuation = _get_constant_valuation(outer, self._level)
        return valuation.scale((inner.low, inner.high))

    def _enter_loop(self, variable: Term, scope: Term) -> SeriesTail:
        indices = self.indices.enter_loop(variable, scope)
        return replace(self, indices=indices, series_names=self.series_names - {variable.head})

    def bound_valuation(self, term: Term) -> Valuation:
        """Return bounds on the valuation of `term` over `indices`."""
        if find_free_variables(term).isdisjoint(self.series_names):
            if term.head == "neg":
                return self.bound_valuation(term.args[0])
            low, high = self.indices.get_interval(term)
            return Valuation(0, 0, low > 0 or high < 0)
        if self.indices.is_constant(term):
            return _get_constant_valuation(self.indices.evaluate(term), self._level)
        match term:
            case Term("neg", (argument,)):
                return self.bound_valuation(argument)
            case Term("mul" | "div", args):
                left, right = map(self.bound_valuation, args)
                right = right.scale((-1, -1)) if term.head == "div" else right
                is_nonzero = left.is_nonzero and (right.is_nonzero or term.head == "div")
                return Valuation(left.low + right.low, left.high + right.high, is_nonzero)
            case Term("add" | "sub", args):
                lower, upper = sorted(map(self.bound_valuation, args))
                if lower.is_nonzero and lower.high < upper.low:
                    return lower
                if term.head == "sub" and _ONE in args:
                    return Valuation(max(lower.low, self.bound_deviation(args[args[0] == _ONE])))
                return Valuation(lower.low)
            case Term("pow", (base, exponent)):
                if find_free_variables(exponent).isdisjoint(self.series_names):
                    return self.bound_valuation(base).scale(self.indices.get_interval(exponent))
                if self.bound_deviation(term) > 0:
                    return Valuation(0, 0, True)
            case Term("call", (Term(name), _)) if name == GF_NAME:
                return self._bound_composition(term, 0)
            case Term("sqrt", (argument,)):
                return self.bound_valuation(argument).scale((Fraction(1, 2),) * 2)
            case Term("log", (argument,)) if (deviation := self.bound_deviation(argument)) > 0:
                return Valuation(deviation)
            case Term("sum", (variable, scope, body)):
                return Valuation(self._enter_loop(variable, scope).bound_valuation(body).low)
            case Term("product", (variable, scope, body)):
                factor = self._enter_loop(variable, scope).bound_valuation(body)
                return factor.scale(self._bound_count(scope))
            case Term(name, (argument,)) if (inner := self.bound_valuation(argument)).low > 0:
                if name in _UNIT_FUNCTIONS:
                    return Valuation(0, 0, True)
                if name in _ODD_FUNCTIONS:
                    return inner
        return Valuation()

    def _bound_count(self, scope: Term) -> Interval:
        if scope.head != "range":
            return 0, math.inf
        low, _ = self.indices.get_interval(
            Term("sub", (add_constant(scope.args[1], 1), scope.args[0]))
        )
        return math.floor(max(low, 1) - 1), math.inf  # the endpoints may be fractions

    def bound_deviation(self, term: Term) -> Endpoint:
        """Return a lower bound on the valuation of `term - 1`, or -inf unless it is positive."""
        bound = self._bound_deviation(term)
        return bound if bound > 0 else -math.inf

    def _bound_deviation(self, term: Term) -> Endpoint:
        if self.indices.is_constant(term):
            difference = self.indices.evaluate(term) - 1
            is_zero = is_exact(difference) and difference == 0
            return math.inf if is_zero else _get_constant_valuation(difference, self._level).low
        match term:
            case Term("add" | "sub", (left, right)):
                orders = [(left, right)] + [(right, left)] * (term.head == "add")
                return max(
                    min(deviation, self.bound_valuation(rest).low) if deviation > 0 else 0
                    for unit, rest in orders
                    for deviation in [self.bound_deviation(unit)]
                )
            case Term("call", (Term(name), _)) if name == GF_NAME:
                return self._bound_composition(term, 1).low
            case Term("mul" | "div" | "sqrt", args):
                return min(map(self.bound_deviation, args))
            case Term("pow", (base, exponent)) if (deviation := self.bound_deviation(base)) > 0:
                return deviation if self.bound_valuation(exponent).low >= 0 else 0
            case Term("product", (variable, scope, body)):
                return self._enter_loop(variable, scope).bound_deviation(body)
            case Term(name, (argument,)) if name in _UNIT_FUNCTIONS:
                return self.bound_valuation(argument).low
        return 0
