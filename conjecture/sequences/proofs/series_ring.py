"""Normal forms of generating functions, closed under the derivative.

They cover rational and algebraic functions, `exp`, `log`, the circular and hyperbolic functions and
hypergeometric series. A generator's `image` is its derivative. The variable x is `rational.N`.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from flint import fmpq

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.expansion import RING_OPERATIONS
from conjecture.sequences.formulas.formula import X, get_callee
from conjecture.sequences.proofs.algebra import (
    Element,
    Generator,
    add_elements,
    combine_elements,
    to_element,
)
from conjecture.sequences.proofs.rational import (
    ONE,
    N,
    NoProofError,
    Rational,
    require_integer,
    to_rational,
)
from conjecture.terms import Term

_MAX_ROOT_DEGREE = 24
_UNKNOWN = Term("the unknown")
type _Polynomial = list[Element]  # in an unknown function, lowest power first


class SeriesRing:
    """Normalizes terms in x. `equations` has a term in x that is 0 for each implicit function."""

    def __init__(self, equations: Mapping[str, Term], budget: Budget) -> None:
        self._equations = equations
        self._budget = budget
        self._cache: dict[Hashable, Element] = {}

    def normalize(self, term: Term) -> Element:
        """Return the normal form of `term`. Raises NoProofError if it is not supported."""
        self._budget.consume_step()
        match term:
            case Term("x", ()):
                return to_element(N)
            case Term(digits, ()) if digits.isdigit():
                return to_element(fmpq(digits))
            case Term("call", (Term(name), argument)) if name in self._equations:
                equation = _replace_call(self._equations[name], name).substitute({"x": argument})
                return self._solve_equation((name, self.normalize(argument)), equation)
            case Term("reversion", (function,)):
                equation = Term("sub", (function.substitute({"x": _UNKNOWN}), X))
                return self._solve_equation(term, equation)
            case Term("hypergeom", (upper, lower, argument)):
                return self._create_hypergeometric(upper, lower, self.normalize(argument))
        return self._apply_operator(term.head, [self.normalize(arg) for arg in term.args])

    def _apply_operator(self, head: str, arguments: list[Element]) -> Element:
        if head in RING_OPERATIONS:
            return RING_OPERATIONS[head](*arguments)
        match head, arguments:
            case "div", [left, right]:
                return left * right.invert(self._budget)
            case "pow", [base, exponent]:
                return self._compute_power(base, exponent.get_rational().get_constant())
            case "sqrt", [base]:
                return self._compute_power(base, fmpq(1, 2))
            case "exp", [argument]:
                return self._compute_exponential(argument)
            case "sinh" | "cosh", [argument]:
                decaying = self._compute_exponential(-argument).scale(1 if head == "cosh" else -1)
                return (self._compute_exponential(argument) + decaying).scale(fmpq(1, 2))
            case "sin" | "cos", [argument]:
                return self._create_sinusoid(head, argument)
            case "log" | "atan" | "atanh" | "asin" | "asinh", [argument]:
                return self._create_primitive(head, argument)
        raise NoProofError(f"`{head}` is not supported in a generating function")

    def differentiate(self, element: Element) -> Element:
        """Return the derivative of `element` with respect to x."""
        parts = []
        for monomial, coefficient in element.coefficients.items():
            self._budget.consume_step()
            parts.append(Element({monomial: ONE}).scale(coefficient.differentiate()))
            for generator, exponent in monomial:
                assert generator.image is not None
                others = Element({monomial - {(generator, exponent)}: coefficient * exponent})
                parts.append(others * to_element(generator, exponent - 1) * generator.image)
        return add_elements(parts)

    def iterate_euler_derivatives(self, element: Element) -> Iterator[Element]:
        """Yield `element` under the powers 0, 1, 2, ... of the operator x*d/dx."""
        while True:
            yield element
            element = self.differentiate(element).scale(N)

    def find_recurrence_start(self, series: Element, recurrence: Sequence[Rational]) -> int:
        """Return an n from which Sum_j recurrence[j](n)*c(n+j) = 0, for the coefficients c.

        The left side is the coefficient of x^(n + order) in a series, which must be a polynomial.
        Raises NoProofError otherwise.
        """
        order = len(recurrence) - 1
        weights: dict[int, Rational] = {}  # of the powers of x*d/dx
        for shift, polynomial in enumerate(recurrence):
            for power, value in polynomial.substitute(N - shift).collect_powers(0).items():
                weights[power] = N ** (order - shift) * value + weights.get(power, 0)
        dense_weights = [
            to_rational(weights.get(power, 0)) for power in range(max(weights, default=0) + 1)
        ]
        derivatives = self.iterate_euler_derivatives(series)
        numerator, denominator = (
            combine_elements(dense_weights, derivatives).get_rational().split_fraction()
        )
        if denominator != N**denominator.degree:
            raise NoProofError("the recurrence does not annihilate the series")
        return numerator.degree + 1 - order

    def _get_cached(self, key: Hashable, create: Callable[[], Element]) -> Element:
        if key not in self._cache:
            self._cache[key] = create()
        return self._cache[key]

    def _compute_power(self, base: Element, exponent: fmpq) -> Element:
        numerator = require_integer(exponent * exponent.q)
        degree = require_integer(fmpq(exponent.q), _MAX_ROOT_DEGREE)
        if degree == 1:
            return base.raise_to(numerator, self._budget)
        if not base.is_rational:
            return self._create_root(base, degree).raise_to(numerator, self._budget)
        # Factors with the lowest coefficient 1 have principal roots, which multiply consistently.
        constant = base.get_rational()
        result = to_element(1)
        for factor, multiplicity in constant.list_factors():
            coefficients = factor.collect_powers(0)
            factor /= coefficients[min(coefficients)]
            constant /= factor**multiplicity
            power = exponent * multiplicity
            root = self._create_root(to_element(factor), int(power.q))
            result *= root.raise_to(int(power.p), self._budget)
        value = constant.get_constant()
        constant_root = fmpq(abs(value.p).root(degree), value.q.root(degree))
        if value <= 0 or constant_root**degree != value:
            raise NoProofError("a leading coefficient has no rational root")
        return result.scale(constant_root**numerator)

    def _create_root(self, base: Element, degree: int) -> Element:
        zeros = [to_element(0)] * (degree - 1)
        return self._get_cached(
            ("root", base, degree), lambda: self._adjoin_root([-base, *zeros, to_element(1)])
        )

    def _adjoin_root(self, polynomial: _Polynomial) -> Element:
        """Return a generator for a root of `polynomial`. All that follows holds for every root."""
        while polynomial and not polynomial[-1]:
            polynomial = polynomial[:-1]
        degree = len(polynomial) - 1
        if not 1 <= degree <= _MAX_ROOT_DEGREE:
            raise NoProofError(f"an algebraic equation has the degree {degree}")
        generator = Generator()

        def evaluate(coefficients: Sequence[Element]) -> Element:
            return add_elements(c * to_element(generator, i) for i, c in enumerate(coefficients))

        generator.relation = (
            degree,
            -evaluate(polynomial[:-1]) * polynomial[-1].invert(self._budget),
        )
        by_unknown = evaluate([c.scale(power) for power, c in enumerate(polynomial)][1:])
        by_x = evaluate([self.differentiate(c) for c in polynomial])
        generator.image = -by_x * by_unknown.invert(self._budget)
        return to_element(generator)

    def _solve_equation(self, key: Hashable, equation: Term) -> Element:
        return self._get_cached(key, lambda: self._adjoin_root(self._expand_fraction(equation)[0]))

    def _expand_fraction(self, term: Term) -> tuple[_Polynomial, _Polynomial]:
        """Return `term` as a quotient of polynomials in `_UNKNOWN`."""
        self._budget.consume_step()
        one = [to_element(1)]
        if _UNKNOWN not in term.iter_subterms():
            return [self.normalize(term)], one
        if term == _UNKNOWN:
            return [to_element(0), to_element(1)], one
        top, bottom = self._expand_fraction(term.args[0])
        if term.head == "neg":
            return [-c for c in top], bottom
        if term.head == "pow":
            value = self.normalize(term.args[1]).get_rational().get_constant()
            exponent = require_integer(value, _MAX_ROOT_DEGREE)
            powers = one, one
            for _ in range(abs(exponent)):
                powers = _multiply(powers[0], top), _multiply(powers[1], bottom)
            return powers if exponent >= 0 else (powers[1], powers[0])
        if term.head not in ("add", "sub", "mul", "div"):
            raise NoProofError("an equation is not algebraic")
        other_top, other_bottom = self._expand_fraction(term.args[1])
        if term.head == "div":
            other_top, other_bottom = other_bottom, other_top
        denominator = _multiply(bottom, other_bottom)
        if term.head in ("mul", "div"):
            return _multiply(top, other_top), denominator
        pairs = itertools.zip_longest(
            _multiply(top, other_bottom), _multiply(other_top, bottom), fillvalue=to_element(0)
        )
        return [a + b if term.head == "add" else a - b for a, b in pairs], denominator

    def _compute_exponential(self, argument: Element) -> Element:
        """Return exp(argument), as a product of powers so that exp(x)*exp(-x) cancels."""
        result = to_element(1)
        for monomial, coefficient in argument.coefficients.items():
            denominator = coefficient.split_fraction()[1]
            for power, weight in coefficient.collect_powers(0).items():
                part = Element({monomial: N**power / denominator})
                if ("exp", part) not in self._cache:
                    generator = Generator(is_unit=True)
                    generator.image = to_element(generator) * self.differentiate(part)
                    self._cache["exp", part] = to_element(generator)
                [[(generator, _)]] = self._cache["exp", part].coefficients
                result *= to_element(generator, weight.get_constant())
        return result

    def _create_sinusoid(self, name: str, argument: Element) -> Element:
        if (name, argument) not in self._cache:
            sine = Generator()
            cosine = Generator(image=-to_element(sine) * self.differentiate(argument))
            sine.image = to_element(cosine) * self.differentiate(argument)
            self._cache["sin", argument] = to_element(sine)
            self._cache["cos", argument] = to_element(cosine)
        return self._cache[name, argument]

    def _create_primitive(self, name: str, argument: Element) -> Element:
        """Return the function `name`, whose derivative is algebraic, at `argument`."""
        base = argument
        if name != "log":
            base = to_element(1) + (argument * argument).scale(
                1 if name in ("atan", "asinh") else -1
            )
        exponent = fmpq(-1, 2 if name in ("asin", "asinh") else 1)
        derivative = self._compute_power(base, exponent) * self.differentiate(argument)
        return self._get_cached((name, argument), lambda: to_element(Generator(image=derivative)))

    def _create_hypergeometric(self, upper: Term, lower: Term, z: Element) -> Element:
        """Return pFq at `z`. With t = z*d/dz, it is annihilated by left(t) - z*right(t)."""
        if (upper, lower, z) in self._cache:
            return self._cache[upper, lower, z]
        tops, bottoms = (
            [self.normalize(arg).get_rational().get_constant() for arg in parameters.args]
            for parameters in (upper, lower)
        )
        if any(b.q == 1 and b <= 0 for b in bottoms):
            raise NoProofError("a lower parameter of a hypergeometric series is a pole")
        left = math.prod((N + (b - 1) for b in bottoms), start=N).collect_powers(0)
        right = math.prod((N + a for a in tops), start=ONE).collect_powers(0)
        order = max(*left, *right)
        weights = [to_element(left.get(i, 0)) - z.scale(right.get(i, 0)) for i in range(order + 1)]
        generators = [Generator() for _ in range(order)]  # the function under the powers of t
        elements = list(map(to_element, generators))
        lower_terms = add_elements(w * e for w, e in zip(weights, elements, strict=False))
        elements.append(-lower_terms * weights[-1].invert(self._budget))
        chain_factor = self.differentiate(z) * z.invert(self._budget)
        for generator, successor in zip(generators, elements[1:], strict=True):
            generator.image = successor * chain_factor
        self._cache[upper, lower, z] = elements[0]
        return elements[0]


def _multiply(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    if len(left) + len(right) > 2 * _MAX_ROOT_DEGREE:
        raise NoProofError("an algebraic equation has too high a degree")
    product = [to_element(0)] * (len(left) + len(right) - 1)
    for (i, a), (j, b) in itertools.product(enumerate(left), enumerate(right)):
        product[i + j] += a * b
    return product


def _replace_call(term: Term, name: str) -> Term:
    """Return `term` with `_UNKNOWN` for `name(x)`. Raises NoProofError at another argument."""
    if get_callee(term) != name:
        return Term(term.head, tuple(_replace_call(arg, name) for arg in term.args))
    if term.args[1:] != (X,):
        raise NoProofError(f"the equation for {name} is not algebraic")
    return _UNKNOWN
