"""Bounds on an expression over every index `k >= start` of an infinite sum or product.

For k >= 203, `(k-200)^2` lies in `(9, inf)`. Every bound is rigorous; an expression without a
rule gets `(-inf, inf)`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from flint import acb, fmpq_poly

from conjecture.sequences.formulas.formula import INFINITY, find_free_variables
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import Value, is_exact
from conjecture.terms import Term

type Endpoint = int | Fraction | float  # a float is always infinite
type Interval = tuple[Endpoint, Endpoint]

UNBOUNDED: Interval = (-math.inf, math.inf)
_MAX_DEGREE = 200
_MAX_ARGUMENT = 64  # monotone functions are evaluated at `min(argument, _MAX_ARGUMENT)`
_MAX_ENDPOINT = 2**256
_BALL_SCALE = 2**32  # an irrational constant is bounded by fractions with this denominator
# Nondecreasing, and at least `argument - 3`, for arguments >= 1.
_MONOTONE = ("factorial", "prime", "fibonacci", "lucas", "catalan", "triangular", "primorial")
_POSITIVE = ("sigma", "tau", "phi", "psi", "rad", "lpf", "gpf")


def create_interval(low: Endpoint, high: Endpoint) -> Interval:
    """Widen `(low, high)` so that finite endpoints can be combined with infinite floats."""
    return (
        -math.inf if low < -_MAX_ENDPOINT else min(low, _MAX_ENDPOINT),
        math.inf if high > _MAX_ENDPOINT else max(high, -_MAX_ENDPOINT),
    )


def multiply_intervals(left: Interval, right: Interval) -> Interval:
    """Return an interval that contains every product of values in `left` and `right`."""
    products = [x * y if x and y else 0 for x in left for y in right]
    return create_interval(min(products), max(products))


def _to_fraction(value: Value) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))


def _get_ball_interval(value: acb) -> Interval:
    if not (value.imag.is_zero() and abs(value.real) < _MAX_ENDPOINT):
        return UNBOUNDED
    scaled = value.real * _BALL_SCALE
    low = scaled.lower().floor().unique_fmpz()
    high = scaled.upper().ceil().unique_fmpz()
    if low is None or high is None:
        return UNBOUNDED
    return Fraction(int(low), _BALL_SCALE), Fraction(int(high), _BALL_SCALE)


def _round_endpoint(function: Callable[[Endpoint], int], value: Endpoint) -> Endpoint:
    return value if isinstance(value, float) else function(value)


@dataclass(frozen=True)
class IndexRange:
    """The integers `name >= start`, with the intervals of the variables of inner loops."""

    name: str
    start: int
    evaluate: Callable[[Term], Value]  # for terms in which `is_constant` holds
    inner: Mapping[str, Interval] = field(default_factory=dict)

    def is_constant(self, term: Term) -> bool:
        """Return whether `term` depends on neither the index nor an inner loop variable."""
        return find_free_variables(term).isdisjoint({self.name, *self.inner})

    def enter_loop(self, variable: Term, scope: Term) -> IndexRange:
        """Add the `variable` of an inner loop over `scope`."""
        while scope.head == "where":
            scope = scope.args[0]
        interval: Interval = (0 if scope.head == "digits" else 1, math.inf)
        if scope.head == "range":
            interval = self.get_interval(scope.args[0])[0], self.get_interval(scope.args[1])[1]
        return replace(self, inner={**self.inner, variable.head: interval})

    def get_polynomial(self, term: Term) -> fmpq_poly | None:
        """Return `term` as a polynomial in `t = index - start`, or None if it is not one."""
        if self.is_constant(term):
            value = self.evaluate(term)
            return fmpq_poly([value]) if is_exact(value) else None
        if not term.args:
            return None if term.head in self.inner else fmpq_poly([self.start, 1])
        if term.head not in ("add", "sub", "mul", "div", "neg", "pow", "binomial"):
            return None
        parts = [part for arg in term.args if (part := self.get_polynomial(arg)) is not None]
        if len(parts) < len(term.args):
            return None
        left = parts[0]
        right = parts[-1]
        if term.head in ("add", "sub", "mul", "neg"):
            return OPERATORS[term.head].evaluate(*parts)
        if term.head == "div":
            return left / right[0] if right.degree() == 0 else None
        if right.degree() > 0 or right[0].q != 1:
            return None
        if not 0 <= (count := int(right[0].p)) * max(left.degree(), 1) <= _MAX_DEGREE:
            return None
        if term.head == "pow":
            return left**count
        return math.prod(((left - i) / (i + 1) for i in range(count)), start=fmpq_poly([1]))

    def get_interval(self, term: Term) -> Interval:
        """Return bounds on `term`. An endpoint is finite only if the value is real."""
        if term == INFINITY:
            return UNBOUNDED
        if term.head in self.inner:
            return self.inner[term.head]
        if (polynomial := self.get_polynomial(term)) is not None:
            first = _to_fraction(polynomial[0])
            rest = polynomial.coeffs()[1:]
            low = first if all(c >= 0 for c in rest) else -math.inf
            return create_interval(low, first if all(c <= 0 for c in rest) else math.inf)
        if self.is_constant(term) and type(value := self.evaluate(term)) is acb:
            return _get_ball_interval(value)
        if term.head not in OPERATORS or not term.args:
            return UNBOUNDED
        if term.head in ("eq", "ne", "lt", "le", "gt", "ge"):
            low, high = self.get_interval(Term("sub", term.args))
            signs = [-1] * (low < 0) + [0] * (low <= 0 <= high) + [1] * (high > 0)
            outcomes = [OPERATORS[term.head].evaluate(sign, 0) for sign in signs] or [0, 1]
            return min(outcomes), max(outcomes)
        return create_interval(*_apply_operator(term.head, list(map(self.get_interval, term.args))))


def _apply_operator(name: str, arguments: list[Interval]) -> Interval:
    """Return bounds on the operator `name`, given the intervals of its `arguments`."""
    match name, arguments:
        case "neg", [(low, high)]:
            return -high, -low
        case "add", [left, right] if UNBOUNDED not in arguments:
            return left[0] + right[0], left[1] + right[1]
        case "sub", [left, right] if UNBOUNDED not in arguments:
            return left[0] - right[1], left[1] - right[0]
        case "mul", [left, right] if UNBOUNDED not in arguments or (0, 0) in arguments:
            return multiply_intervals(left, right)
        case "div", [left, (low, high)] if low > 0:
            inverse = (0 if high == math.inf else 1 / Fraction(high), 1 / Fraction(low))
            return multiply_intervals(left, inverse)
        case "pow", [(base, _), (low, _)] if base >= 1 and low >= 0:
            return Fraction(base) ** int(min(low, 256)), math.inf
        case "floor" | "ceiling", [(low, high)]:
            function = math.floor if name == "floor" else math.ceil
            return _round_endpoint(function, low), _round_endpoint(function, high)
        case "abs", [(low, high)]:
            return max(low, -high, 0), max(-low, high)
        case "max", [left, right]:
            return max(left[0], right[0]), max(left[1], right[1])
        case "min", [left, right]:
            return min(left[0], right[0]), min(left[1], right[1])
        case "mod", [_, (low, high)] if low > 0:
            return 0, high
        case "ifelse", [(low, high), left, right]:
            branches = [left] * (low < 0 or high > 0) + [right] * (low <= 0 <= high)
            return min(b[0] for b in branches), max(b[1] for b in branches)
        case "both" | "either" | "isprime" | "issquare", _:
            return 0, int(name != "both" or (0, 0) not in arguments)
        case "mu" | "liouville" | "kronecker" | "sign", _:
            return -1, 1
        case "sin" | "cos", [argument] if argument != UNBOUNDED:
            return -1, 1
        case _, [(low, _)] if name in _MONOTONE and low >= 1:
            return max(OPERATORS[name].evaluate(int(min(low, _MAX_ARGUMENT))), low - 3), math.inf
        case _ if name in _POSITIVE:
            return 1, math.inf
    return UNBOUNDED
