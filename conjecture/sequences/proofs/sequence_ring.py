"""Normal forms of expressions in n, closed under the shift n -> n + 1.

They cover rational functions, powers, factorials, binomials, square roots of constants, residues,
and sequences that are given by recurrences. A generator's `image` is its shift. Each normal form,
and each of its shifts, equals its expression at every n >= `SequenceRing.start`.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from flint import fmpq, fmpz

from conjecture.sequences.formulas.combinatorics import lucas
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.expansion import RING_OPERATIONS
from conjecture.sequences.formulas.formula import get_integer_value
from conjecture.sequences.proofs.algebra import (
    MAX_DIMENSION,
    Element,
    Generator,
    add_elements,
    combine_elements,
    to_element,
)
from conjecture.sequences.proofs.rational import (
    ONE,
    ZERO,
    N,
    NoProofError,
    Rational,
    compute_gamma_ratio,
    require_integer,
    to_rational,
)
from conjecture.terms import Term

type Bindings = Mapping[str, Rational]  # the value of each variable, a polynomial in n
type Extension = Callable[[Term, Bindings], Element]

_MAX_SLOPE = 100
_MAX_PERIOD = 12
_MAX_FACTORED_BITS = 64


class SequenceRing:
    """Normalizes terms. `extensions` normalizes those with further heads, such as `sum`."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.start = 0
        self.extensions: dict[str, Extension] = {}
        self._generators: dict[Hashable, Generator] = {}
        self._sequences: dict[Hashable, Element] = {}

    def require_index(self, index: int) -> None:
        """Restrict all normal forms to n >= `index`."""
        self.start = max(self.start, index)

    def require_nonzero(self, function: Rational) -> None:
        """Restrict all normal forms to n past the integer zeros and poles of `function`."""
        for factor, _ in function.list_factors():
            if factor.degree == 1:
                slope, _, intercept = factor.get_linear_coefficients()
                if (root := -intercept / slope).q == 1:
                    self.require_index(int(root.p) + 1)

    def is_eventually_natural(self, function: Rational) -> bool:
        """Return whether the linear `function` ends >= 0. Its sign is constant from `start` on."""
        slope, _, intercept = function.get_linear_coefficients()
        if slope == 0:
            return bool(intercept >= 0)
        self.require_index(int((-intercept / slope).floor()) + 1)
        return bool(slope > 0)

    def invert(self, element: Element) -> Element:
        inverse = element.invert(self.budget)
        for coefficient in inverse.coefficients.values():
            self.require_nonzero(coefficient.split_fraction()[1])
        return inverse

    def shift(self, element: Element) -> Element:
        """Return `element` at n + 1."""
        parts = []
        for monomial, coefficient in element.coefficients.items():
            part = to_element(coefficient.substitute(N + 1))
            for generator, exponent in monomial:
                assert generator.image is not None
                part *= self._raise_to(generator.image, int(exponent))
            parts.append(part)
        return add_elements(parts)

    def iterate_shifts(self, element: Element) -> Iterator[Element]:
        """Yield `element` at n, n + 1, n + 2, ..."""
        while True:
            yield element
            element = self.shift(element)

    def define_sequence(self, recurrence: Sequence[Rational], right_side: Element) -> Element:
        """Return a new sequence u with Sum_j recurrence[j]*u(n+j) = `right_side`."""
        *lower_weights, leading_weight = recurrence
        generators = [Generator() for _ in lower_weights]
        elements = list(map(to_element, generators))
        remainder = right_side - combine_elements(lower_weights, elements)
        elements.append(remainder * self.invert(to_element(leading_weight)))
        for generator, successor in zip(generators, elements[1:], strict=True):
            generator.image = successor
        return elements[0]

    def interleave(
        self, period: int, normalize_at: Callable[[SequenceRing, Rational], Element]
    ) -> Element:
        """Return the sequence that is, on each residue class, a sum of hypergeometric terms.

        `normalize_at` gives its normal form in a new ring, at n = `period`*m + residue.
        """
        if period == 1:
            return normalize_at(self, N)
        if period > _MAX_PERIOD:
            raise NoProofError(f"a formula has over {_MAX_PERIOD} cases")
        parts = []
        for residue in range(period):
            ring = SequenceRing(self.budget)
            m = (N - residue) / period
            value = normalize_at(ring, N * period + residue)
            for monomial, coefficient in value.coefficients.items():
                term = Element({monomial: ONE})
                ratio = (ring.shift(term) * ring.invert(term)).get_rational()
                # The sequence that equals `term` on this class, and 0 on the others.
                numerator, denominator = ratio.substitute(m).split_fraction()
                recurrence = [-numerator, *[ZERO] * (period - 1), denominator]
                self.require_nonzero(coefficient.substitute(m))
                sequence = self.define_sequence(recurrence, to_element(0))
                parts.append(sequence.scale(coefficient.substitute(m)))
            self.require_index(period * ring.start + residue)
        return add_elements(parts)

    def normalize_rational(self, term: Term, bindings: Bindings) -> Rational:
        return self.normalize(term, bindings).get_rational()

    def normalize(self, term: Term, bindings: Bindings) -> Element:
        """Return the normal form of `term`. Raises NoProofError if it is not supported."""
        self.budget.consume_step()
        if term.head in self.extensions:
            return self.extensions[term.head](term, bindings)
        if term.head in bindings:
            return to_element(bindings[term.head])
        if term.head.isdigit():
            return to_element(fmpq(term.head))
        if self.extensions and (period := self._find_case_count(term)) > 1:
            return self.interleave(
                period, lambda ring, n: ring.normalize(term, substitute_bindings(bindings, n))
            )
        return self._apply_operator(term.head, [self.normalize(arg, bindings) for arg in term.args])

    def _find_case_count(self, term: Term) -> int:
        """Return the number of residue classes to separate in a closed form such as floor(n/2)!."""
        subterms = list(term.iter_subterms())
        arguments = [
            part.args[-1] if part.head == "pow" else part
            for part in subterms
            if part.head in ("pow", "factorial", "binomial")
        ]
        has_floor = any(t.head == "floor" for a in arguments for t in a.iter_subterms())
        if not has_floor or any(part.head in self.extensions for part in subterms):
            return 1
        floored = (t for part in subterms if part.head == "floor" for t in part.iter_subterms())
        divisors = [get_integer_value(t.args[1]) for t in floored if t.head == "div"]
        return math.lcm(*filter(None, divisors))

    def _apply_operator(self, head: str, arguments: list[Element]) -> Element:
        if head in RING_OPERATIONS:
            return RING_OPERATIONS[head](*arguments)
        match head, arguments:
            case "div", [left, right]:
                return left * self.invert(right)
            case "pow", [base, exponent]:
                return self._compute_power(base, exponent.get_rational())
            case "sqrt", [argument]:
                return self._compute_square_root(argument.get_rational().get_constant())
            case "factorial", [argument]:
                return self._compute_gamma(argument.get_rational() + 1)
            case "binomial", [top, bottom]:
                return self._compute_binomial(top.get_rational(), bottom.get_rational())
            case "floor", [argument]:
                return self._compute_floor(argument.get_rational())
            case "fibonacci" | "lucas", [argument]:
                slope, _ = _split_linear(argument.get_rational())
                recurrence = [(-1) ** (slope % 2), -lucas(slope), 1]
                return self._get_sequence((head, argument), recurrence)
        raise NoProofError(f"`{head}` is not supported in a closed form")

    def _raise_to(self, base: Element, exponent: int) -> Element:
        return (base if exponent >= 0 else self.invert(base)).raise_to(abs(exponent), self.budget)

    def _get_sequence(self, key: Hashable, recurrence: Sequence[int]) -> Element:
        if key not in self._sequences:
            weights = list(map(to_rational, recurrence))
            self._sequences[key] = self.define_sequence(weights, to_element(0))
        return self._sequences[key]

    def _get_generator(self, key: Hashable, ratio: Element, square: int | None = None) -> Generator:
        """Return the generator `key`, which the shift multiplies by `ratio`.

        It is a unit, unless it has the constant `square`.
        """
        if key not in self._generators:
            relation = None if square is None else (2, to_element(square))
            generator = self._generators[key] = Generator(relation is None, relation)
            generator.image = to_element(generator) * ratio
        return self._generators[key]

    def _compute_square_root(self, value: fmpq) -> Element:
        result = to_element(fmpq(1, value.q) if value else 0)
        for prime, exponent in _factor_with_sign(value.p * value.q):
            root = self._get_generator(("sqrt", prime), to_element(1), square=prime)
            result *= to_element(root, exponent)
        return result

    def _compute_power(self, base: Element, exponent: Rational) -> Element:
        slope, intercept = _split_linear(exponent)
        if slope == 0:
            return self._raise_to(base, intercept)
        if not base:
            if not self.is_eventually_natural(exponent):
                raise NoProofError("division by zero")
            return base
        if self.shift(base) != base:
            raise NoProofError("the base of an exponential is not constant")
        result = self._raise_to(base, intercept)
        if not base.is_rational:
            self.invert(base)  # a unit must not be zero
            return result * to_element(self._get_generator(("power", base), base), slope)
        value = base.get_rational().get_constant()
        for part, sign in ((value.p, 1), (value.q, -1)):
            for prime, count in _factor_with_sign(part):
                square = 1 if prime == -1 else None
                power = self._get_generator(("power", prime), to_element(prime), square)
                result *= to_element(power, slope % 2 if square else sign * count * slope)
        return result

    def _compute_gamma(self, argument: Rational) -> Element:
        """Return Gamma(argument), as a multiple of Gamma(slope*n + fraction), 0 < fraction <= 1."""
        rational_slope, _, intercept = argument.get_linear_coefficients()
        slope = require_integer(rational_slope, _MAX_SLOPE)
        if intercept.q == 1 and not self.is_eventually_natural(argument - 1):
            raise NoProofError("a factorial has a negative argument")
        step = require_integer(fmpq(intercept.ceil() - 1))
        base = argument - step
        ratio = compute_gamma_ratio(base, step)
        if base == to_rational(1):
            return to_element(ratio)
        generator = self._get_generator(
            ("gamma", base), to_element(compute_gamma_ratio(base, slope))
        )
        return to_element(generator).scale(ratio)

    def _compute_binomial(self, top: Rational, bottom: Rational) -> Element:
        """Return the binomial coefficient, with the evaluator's rules for negative integers."""
        slope, intercept = _split_linear(bottom)
        if slope == 0 and intercept >= 0:
            falling_factorial = compute_gamma_ratio(top - intercept + 1, intercept)
            return to_element(falling_factorial / math.factorial(intercept))
        top_slope, _, top_intercept = top.get_linear_coefficients()
        require_integer(top_slope)
        is_integer = top_intercept.q == 1
        if is_integer and not self.is_eventually_natural(top):
            bottom = bottom if self.is_eventually_natural(bottom) else top - bottom
            if not self.is_eventually_natural(bottom):
                return to_element(0)
            sign = self._compute_power(to_element(-1), bottom)
            return sign * self._compute_binomial(bottom - top - 1, bottom)
        sides = [bottom, top - bottom] if is_integer else [bottom]
        if not all(map(self.is_eventually_natural, sides)):
            return to_element(0)
        denominator = self._compute_gamma(bottom + 1) * self._compute_gamma(top - bottom + 1)
        return self._compute_gamma(top + 1) * self.invert(denominator)

    def _compute_floor(self, argument: Rational) -> Element:
        """Return the floor of a polynomial, whose fractional part is periodic."""
        if not argument.is_polynomial:
            raise NoProofError("only the floor of a polynomial is supported")
        coefficients = {i: c.get_constant() for i, c in argument.collect_powers(0).items()}
        period = math.lcm(*(int(c.q) for power, c in coefficients.items() if power))
        if period == 1:
            constant = coefficients.get(0, fmpq(0))
            return to_element(argument - (constant - constant.floor()))
        recurrence = [-1, *[0] * (require_integer(fmpq(period), MAX_DIMENSION) - 1), 1]
        return to_element(argument) - self._get_sequence(("fraction", argument), recurrence)


def substitute_bindings(bindings: Bindings, n: Rational, k: Rational | None = None) -> Bindings:
    return {name: value.substitute(n, k) for name, value in bindings.items()}


def _split_linear(function: Rational) -> tuple[int, int]:
    """Return the integer slope and intercept of `function`, or raise NoProofError."""
    slope, _, intercept = function.get_linear_coefficients()
    return require_integer(slope, _MAX_SLOPE), require_integer(intercept)


def _factor_with_sign(value: fmpz) -> list[tuple[int, int]]:
    """Return the prime factors of `value` with their exponents, and (-1, 1) if it is negative."""
    if value.bit_length() > _MAX_FACTORED_BITS:
        raise NoProofError(f"a constant has over {_MAX_FACTORED_BITS} bits")
    factors = [(int(prime), int(exponent)) for prime, exponent in value.factor()]
    return [(-1, 1), *factors] if value < 0 else factors
