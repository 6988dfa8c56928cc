"""Recurrences for sums of hypergeometric terms, from a certificate of creative telescoping.

Let F(n,k) = P(n,k)*H(n,k), where P is rational and H is a product of binomials, factorials and
powers. A certificate gives polynomials p_j(n) and a rational R(n,k) such that, with G = R*H,

    Sum_j p_j(n)*F(n+j,k) = G(n,k+1) - G(n,k).

As an identity of values this can fail near a few critical lines in the (n,k) plane: where an
argument changes sign, a denominator is zero, or the range ends. So the terms near each line are
added one by one, and only the stretches between the lines are telescoped.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from flint import fmpq

from conjecture.sequences.formulas.formula import build_number
from conjecture.sequences.proofs.algebra import Element, add_elements, to_element
from conjecture.sequences.proofs.rational import (
    ONE,
    ZERO,
    K,
    N,
    NoProofError,
    Rational,
    compute_gamma_ratio,
    require_integer,
)
from conjecture.sequences.proofs.sequence_ring import Bindings, SequenceRing, substitute_bindings
from conjecture.terms import Term

_MAX_PRODUCTS = 12
_MAX_EXPONENT = 12
_MAX_WINDOW = 400


@dataclass(frozen=True)
class Telescoper:
    """The polynomials p_j and the rational function R of the module's identity."""

    recurrence: tuple[Rational, ...]
    multiplier: Rational


@dataclass(frozen=True)
class Summand:
    """F = `rational` * H. H is the product of `factors`, each a term with an exponent.

    Away from the critical lines H changes under shifts as the product of Gamma(argument)^exponent
    over `gammas`, and of base^exponent over `powers`.
    """

    rational: Rational = ONE
    factors: tuple[tuple[Term, int], ...] = ()
    gammas: tuple[tuple[Rational, int], ...] = ()
    powers: tuple[tuple[Rational, Rational], ...] = ()

    def __mul__(self, other: Summand) -> Summand:
        return Summand(
            self.rational * other.rational,
            self.factors + other.factors,
            self.gammas + other.gammas,
            self.powers + other.powers,
        )

    def __pow__(self, exponent: int) -> Summand:
        return Summand(
            self.rational**exponent,
            tuple((term, count * exponent) for term, count in self.factors),
            tuple((argument, count * exponent) for argument, count in self.gammas),
            tuple((base, power * exponent) for base, power in self.powers),
        )

    def compute_ratio(self, n_step: int, k_step: int) -> Rational:
        """Return H(n + n_step, k + k_step)/H(n,k)."""

        def compute_change(function: Rational) -> int:
            n_slope, k_slope, _ = function.get_linear_coefficients()
            return require_integer(n_slope) * n_step + require_integer(k_slope) * k_step

        ratios = [compute_gamma_ratio(z, compute_change(z)) ** count for z, count in self.gammas]
        ratios += [base ** compute_change(exponent) for base, exponent in self.powers]
        return math.prod(ratios, start=ONE)

    def compute_shifted(self, n_step: int) -> Rational:
        """Return F(n + n_step, k)/H(n,k)."""
        return self.rational.substitute(N + n_step) * self.compute_ratio(n_step, 0)


def normalize_sum(
    ring: SequenceRing, term: Term, bindings: Bindings, certify: Callable[[Summand], Telescoper]
) -> Element:
    """Return the normal form in `ring` of the sum `term`. `certify` is called for each product."""
    variable, scope, body = term.args
    if scope.head != "range" or variable.head in bindings:
        raise NoProofError("only a sum over a range is supported")
    bindings = {**bindings, variable.head: K}
    results = []
    summands = _expand_products(body, bindings, SequenceRing(ring.budget))
    divisors = tuple(_iterate_divisors(body, bindings, SequenceRing(ring.budget)))
    for summand in summands:
        total = _Sum(summand, divisors, scope.args[0], scope.args[1], bindings, certify(summand))
        results.append(
            ring.define_sequence(total.telescoper.recurrence, total.find_remainder(ring))
        )
    return add_elements(results)


def _iterate_divisors(term: Term, bindings: Bindings, ring: SequenceRing) -> Iterator[Rational]:
    """Yield the rational part of each divisor in `term`, since a pole may cancel in a `Summand`."""
    for part in term.iter_subterms():
        if part.head == "div":
            yield _expand_products(part.args[1], bindings, ring)[0].rational
        elif part.head == "pow":
            base, exponent = (_expand_products(a, bindings, ring)[0].rational for a in part.args)
            if not exponent.degree and exponent.get_constant() < 0:
                yield base


def _expand_products(term: Term, bindings: Bindings, ring: SequenceRing) -> list[Summand]:
    """Return hypergeometric terms that add up to `term`."""

    def expand(part: Term) -> list[Summand]:
        return _expand_products(part, bindings, ring)

    def expand_one(part: Term) -> Summand:
        summand, *others = expand(part)
        if others:
            raise NoProofError("a summand has a power of a sum")
        return summand

    def normalize(part: Term) -> Rational:
        if (summand := expand_one(part)).factors:
            raise NoProofError("an argument is not a rational function")
        return summand.rational

    ring.budget.consume_step()
    match term:
        case Term(_, ()):
            return [Summand(ring.normalize_rational(term, bindings))]
        case Term("neg", (argument,)):
            return [summand * Summand(-ONE) for summand in expand(argument)]
        case Term("add" | "sub", (left, right)):
            summands = expand(left) + expand(right if term.head == "add" else Term("neg", (right,)))
            if not any(summand.factors for summand in summands):
                return [Summand(sum((summand.rational for summand in summands), ZERO))]
        case Term("mul", (left, right)):
            summands = [a * b for a, b in itertools.product(expand(left), expand(right))]
        case Term("div", (left, right)):
            summands = [summand * expand_one(right) ** -1 for summand in expand(left)]
        case Term("pow", (base, exponent)) if not normalize(exponent).degree:
            count = require_integer(normalize(exponent).get_constant(), _MAX_EXPONENT)
            return [expand_one(base) ** count]
        case Term("pow", (base, exponent)) if normalize(base).get_constant():
            return [Summand(ONE, ((term, 1),), (), ((normalize(base), normalize(exponent)),))]
        case Term("factorial", (argument,)):
            return [Summand(ONE, ((term, 1),), ((normalize(argument) + 1, 1),))]
        case Term("binomial", (top_term, bottom_term)):
            top = normalize(top_term)
            bottom = normalize(bottom_term)
            gammas = (top + 1, 1), (bottom + 1, -1), (top - bottom + 1, -1)
            return [Summand(ONE, ((term, 1),), gammas)]
        case _:
            raise NoProofError(f"`{term.head}` is not supported in a summand")
    if len(summands) > _MAX_PRODUCTS:
        raise NoProofError(f"a summand has over {_MAX_PRODUCTS} products")
    return summands


@dataclass(frozen=True)
class _Sum:
    """The sum of `summand` for k from `lower` to `upper`, with its unchecked `telescoper`."""

    summand: Summand
    divisors: tuple[Rational, ...]  # the sum is undefined if one of them is 0 in its range
    lower: Term
    upper: Term
    bindings: Bindings
    telescoper: Telescoper

    def find_remainder(self, ring: SequenceRing) -> Element:
        """Check the telescoper, and return Sum_j p_j(n)*S(n+j), where S is this sum."""
        recurrence = self.telescoper.recurrence
        multiplier = self.telescoper.multiplier
        shifted = (p * self.summand.compute_shifted(j) for j, p in enumerate(recurrence))
        successor = multiplier.substitute(N, K + 1) * self.summand.compute_ratio(0, 1)
        if sum(shifted, ZERO) != successor - multiplier:
            raise NoProofError("the certificate of a sum does not telescope")
        lines = list(self._iterate_critical_lines(ring))
        slopes = [self._find_slope(bound, ring) for bound in (self.lower, self.upper)]
        if slopes[0] >= slopes[1]:
            raise NoProofError("the range of a sum does not grow")
        all_slopes = [*slopes, *(slope for slope, _ in lines)]
        period = math.lcm(*(int(slope.q) for slope in all_slopes))
        return ring.interleave(period, lambda inner, n: self._add_boundary_terms(inner, n, lines))

    def _iterate_critical_lines(self, ring: SequenceRing) -> Iterator[tuple[fmpq, fmpq]]:
        """Yield (slope, intercept) for each line k = slope*n + intercept. Others restrict n."""
        functions = [argument for argument, _ in self.summand.gammas]
        for fraction in (self.summand.rational, self.telescoper.multiplier):
            functions += [factor for factor, exponent in fraction.list_factors() if exponent < 0]
        functions += [factor for divisor in self.divisors for factor, _ in divisor.list_factors()]
        for function in functions:
            if function.depends_on_k:
                n_slope, k_slope, constant = function.get_linear_coefficients()
                yield -n_slope / k_slope, -constant / k_slope
            elif function.degree == 1:
                ring.is_eventually_natural(function)  # fixes its sign

    def _find_slope(self, bound: Term, ring: SequenceRing) -> fmpq:
        def remove_floors(term: Term) -> Term:
            arguments = tuple(map(remove_floors, term.args))
            return arguments[0] if term.head == "floor" else Term(term.head, arguments)

        function = ring.normalize_rational(remove_floors(bound), self.bindings)
        return function.get_linear_coefficients()[0]

    def _add_boundary_terms(
        self, ring: SequenceRing, n: Rational, lines: Sequence[tuple[fmpq, fmpq]]
    ) -> Element:
        """Return the remainder at `n`, a linear function at which every line has integer slope."""
        recurrence = self.telescoper.recurrence
        ranges = [self._find_range(ring, n + shift) for shift in range(len(recurrence))]
        points = [bound for bounds in ranges for bound in bounds]
        for (slope, intercept), shift in itertools.product(lines, (0, len(recurrence) - 1)):
            points.append((n + shift) * slope + intercept)
        windows = _merge_into_windows(points)
        parts = []
        for first, last in windows:
            for step in range(require_integer((last - first).get_constant(), _MAX_WINDOW) + 1):
                k = first + step
                for shift, weight in enumerate(recurrence):
                    if weight and _is_in_range(ring, k, *ranges[shift]):
                        for divisor in self.divisors:  # raises NoProofError if it is 0
                            ring.invert(to_element(divisor.substitute(n + shift, k)))
                        value = self._evaluate(ring, self.summand.rational, n + shift, k)
                        parts.append(value.scale(weight.substitute(n)))
        for (_, last), (first, _) in itertools.pairwise(windows):
            ring.is_eventually_natural(first - last - 2)  # keeps the windows apart
            if _is_in_range(ring, last + 1, *ranges[0]):
                parts.append(self._evaluate(ring, self.telescoper.multiplier, n, first))
                parts.append(-self._evaluate(ring, self.telescoper.multiplier, n, last + 1))
        return add_elements(parts)

    def _find_range(self, ring: SequenceRing, n: Rational) -> tuple[Rational, Rational]:
        """Return the first and the last k of the sum at `n`."""
        lower = Term("neg", (Term("floor", (Term("neg", (self.lower,)),)),))
        upper = Term("floor", (self.upper,))
        bindings = substitute_bindings(self.bindings, n, ZERO)
        return ring.normalize_rational(lower, bindings), ring.normalize_rational(upper, bindings)

    def _evaluate(self, ring: SequenceRing, factor: Rational, n: Rational, k: Rational) -> Element:
        """Return `factor` * H at the point (n, k)."""
        numerator, denominator = (part.substitute(n, k) for part in factor.split_fraction())
        value = ring.invert(to_element(denominator)).scale(numerator)
        bindings = substitute_bindings(self.bindings, n, k)
        for term, exponent in self.summand.factors:
            value *= ring.normalize(Term("pow", (term, build_number(exponent))), bindings)
        return value


def _merge_into_windows(points: Sequence[Rational]) -> list[tuple[Rational, Rational]]:
    """Return, by increasing slope, a range of k around the linear `points` of each slope."""
    intercepts: dict[int, list[fmpq]] = {}
    for point in points:
        slope, _, intercept = point.get_linear_coefficients()
        intercepts.setdefault(require_integer(slope), []).append(intercept)
    return [
        (N * slope + (int(min(values).floor()) - 1), N * slope + (int(max(values).ceil()) + 1))
        for slope, values in sorted(intercepts.items())
    ]


def _is_in_range(ring: SequenceRing, k: Rational, lower: Rational, upper: Rational) -> bool:
    return ring.is_eventually_natural(k - lower) and ring.is_eventually_natural(upper - k)
