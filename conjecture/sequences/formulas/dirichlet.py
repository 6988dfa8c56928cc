"""Dirichlet generating functions, such as `zeta(s)*zeta(s-1)`, as formal series in `m^-s`.

The base m may be a fraction, so that `2^s` in `1/(2^s - 1)` is the monomial with m = 1/2.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from conjecture.sequences.formulas.arithmetic import divide, power
from conjecture.sequences.formulas.evaluation import CompiledTerm, Variables, is_true
from conjecture.sequences.formulas.formula import INFINITY, find_free_variables
from conjecture.sequences.formulas.values import (
    Exact,
    ResourceLimitError,
    UndefinedValueError,
    Value,
    is_exact,
    normalize_value,
)
from conjecture.terms import Term

_MAX_MONOMIALS = 20_000
_BOUND_FACTORS = (1, 16)  # of the number of terms; the second allows for cancellation


@dataclass(frozen=True)
class _DirichletSeries:
    """The sum of `coefficient/base^s` over `monomials`. Bases above `limit` are not known."""

    monomials: dict[Exact, Exact]
    limit: Exact

    @property
    def leading_base(self) -> Exact:
        return min(self.monomials, default=self.limit)

    def __add__(self, other: _DirichletSeries) -> _DirichletSeries:
        limit = min(self.limit, other.limit)
        sums = {
            base: self.monomials.get(base, 0) + other.monomials.get(base, 0)
            for base in self.monomials | other.monomials
        }
        return _DirichletSeries({b: c for b, c in sums.items() if c and b <= limit}, limit)

    def __neg__(self) -> _DirichletSeries:
        return _DirichletSeries({b: -c for b, c in self.monomials.items()}, self.limit)

    def __mul__(self, other: _DirichletSeries) -> _DirichletSeries:
        limit = min(self.limit * other.leading_base, other.limit * self.leading_base)
        products: dict[Exact, Exact] = {}
        factors = sorted(other.monomials.items())
        for left_base, left in self.monomials.items():
            for right_base, right in factors:
                if (base := normalize_value(left_base * right_base)) > limit:
                    break
                products[base] = normalize_value(products.get(base, 0) + left * right)
        return _DirichletSeries({b: c for b, c in products.items() if c}, limit)

    def invert(self) -> _DirichletSeries:
        if not self.monomials:
            raise UndefinedValueError("division by zero")
        (leading_base, leading_coefficient), *others = sorted(self.monomials.items())
        limit = divide(self.limit, leading_base**2)
        bases = [divide(1, leading_base)]
        remainders = {bases[0]: 1}
        inverse: dict[Exact, Exact] = {}
        while bases:
            base = heapq.heappop(bases)
            inverse[base] = divide(remainders[base], leading_coefficient)
            for other_base, coefficient in others:
                if (multiple := divide(base * other_base, leading_base)) > limit:
                    break
                if multiple not in remainders:
                    heapq.heappush(bases, multiple)
                remainders[multiple] = remainders.get(multiple, 0) - coefficient * inverse[base]
            if len(remainders) > _MAX_MONOMIALS:
                raise ResourceLimitError("the Dirichlet series has too many terms")
        return _DirichletSeries({b: c for b, c in inverse.items() if c}, limit)


class _Expander:
    """Expands terms in s, keeping bases up to `bound` times the leading one."""

    def __init__(self, compile_term: Callable[[Term], CompiledTerm], bound: int) -> None:
        self._compile = cache(compile_term)
        self._bound = bound

    def _evaluate(self, term: Term, variables: Variables) -> Exact:
        if not is_exact(value := self._compile(term)(variables)):
            raise ResourceLimitError("a Dirichlet series must have rational coefficients")
        return value

    def _get_affine(self, term: Term, variables: Variables) -> tuple[int, Exact]:
        """Return the slope and intercept of `term`, which must be affine in s."""
        first, second, last = (self._evaluate(term, variables | {"s": s}) for s in (0, 1, 97))
        slope = normalize_value(second - first)
        if last != first + 97 * slope or type(slope) is not int:
            raise ResourceLimitError("an exponent is not an integer multiple of s plus a constant")
        return slope, first

    def _create_monomial(self, base: Exact, coefficient: Value) -> _DirichletSeries:
        if not (is_exact(coefficient) and base > 0):
            raise ResourceLimitError("a Dirichlet series must have rational coefficients")
        return _DirichletSeries({base: coefficient} if coefficient else {}, base * self._bound)

    def expand(self, term: Term, variables: Variables) -> _DirichletSeries:
        if "s" not in find_free_variables(term):
            return self._create_monomial(1, self._evaluate(term, variables))
        match term:
            case Term("neg", (argument,)):
                return -self.expand(argument, variables)
            case Term("add" | "sub", args):
                left, right = (self.expand(arg, variables) for arg in args)
                return left + (right if term.head == "add" else -right)
            case Term("mul" | "div", args):
                left, right = (self.expand(arg, variables) for arg in args)
                return left * (right if term.head == "mul" else right.invert())
            case Term("pow", (base, exponent)):
                return self._expand_power(base, exponent, variables)
            case Term("zeta", (argument,)):
                slope, intercept = self._get_affine(argument, variables)
                if slope > 0:
                    indices = (m for m in range(1, self._bound + 1) if m**slope <= self._bound)
                    monomials = {m**slope: power(m, -intercept) for m in indices}
                    if all(map(is_exact, monomials.values())):
                        return _DirichletSeries(monomials, self._bound)
            case Term("sum" | "product", (variable, scope, body)):
                return self._expand_loop(term.head == "product", variable, scope, body, variables)
        raise ResourceLimitError(f"`{term.head}` is not supported in a Dirichlet series")

    def _expand_power(self, base: Term, exponent: Term, variables: Variables) -> _DirichletSeries:
        slope, intercept = self._get_affine(exponent, variables)
        if "s" not in find_free_variables(base):
            value = self._evaluate(base, variables)
            return self._create_monomial(power(value, -slope), power(value, intercept))
        if slope or type(intercept) is not int or abs(intercept) > 100:
            raise ResourceLimitError("this power of a Dirichlet series is not supported")
        series = self.expand(base, variables)
        result = self._create_monomial(1, 1)
        for _ in range(abs(intercept)):
            result *= series
        return result if intercept >= 0 else result.invert()

    def _expand_loop(
        self, is_product: bool, variable: Term, scope: Term, body: Term, variables: Variables
    ) -> _DirichletSeries:
        """Expand a loop over `k >= c` in which s occurs only in powers of k."""
        conditions = []
        while scope.head == "where":
            scope, condition = scope.args
            conditions.append(self._compile(condition))
        if scope.args[-1] != INFINITY or not _is_function_of_power(body, variable):
            raise ResourceLimitError("this sum or product is not supported in a Dirichlet series")
        total = identity = self._create_monomial(1, int(is_product))
        # Indices above the bound must contribute nothing, which is checked up to twice the bound.
        for index in range(int(self._evaluate(scope.args[0], variables)), 2 * self._bound):
            inner_variables = variables | {variable.head: index}
            if all(is_true(condition(inner_variables)) for condition in conditions):
                value = self.expand(body, inner_variables)
                if index > self._bound and (value + -identity).monomials:
                    raise ResourceLimitError("the Dirichlet series does not converge formally")
                total = total * value if is_product else total + value
        return total


def _is_function_of_power(term: Term, variable: Term) -> bool:
    """Return whether s occurs in `term` only in exponents of `variable`."""
    if term.head == "pow" and term.args[0] == variable:
        return True
    return term != Term("s") and all(_is_function_of_power(arg, variable) for arg in term.args)


def iterate_dirichlet_coefficients(
    body: Term, compile_term: Callable[[Term], CompiledTerm], offset: int, count: int
) -> Iterator[Exact | None]:
    """Yield the coefficients of `n^-s` in `body`, for `count` values of n from `offset`.

    The series says nothing about n < 1, for which None is yielded.
    """
    end = offset + count
    for factor in _BOUND_FACTORS:
        series = _Expander(compile_term, factor * max(end, 2)).expand(body, {})
        if series.limit >= end - 1:
            break
    if series.limit < end - 1 or any(type(base) is not int for base in series.monomials):
        raise ResourceLimitError("the expression is not an ordinary Dirichlet series")
    for n in range(offset, end):
        yield normalize_value(series.monomials.get(n, 0)) if n >= 1 else None
