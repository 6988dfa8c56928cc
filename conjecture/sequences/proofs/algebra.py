"""Polynomials over the rational functions, in generators that may satisfy algebraic relations.

A generator stands for a sequence such as `(2*n)!`, or for a function such as `sqrt(1 - 4*x)`. Every
operation is an identity for what the generators stand for, so an element whose normal form is 0
stands for 0. The converse may fail, which only loses proofs.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.proofs.rational import ONE, ZERO, NoProofError, Rational, to_rational

MAX_DIMENSION = 400  # monomials in an element, and the order of a derived equation
_MAX_ALGEBRAIC_DEGREE = 24


@dataclass(eq=False)
class Generator:
    """A symbol. If `relation` is (degree, element), its power `degree` equals that element."""

    is_unit: bool = False  # never zero, so that it may have negative exponents
    relation: tuple[int, Element] | None = None
    image: Element | None = None  # its shift or its derivative, as the ring defines


type Monomial = frozenset[tuple[Generator, Exact]]


@dataclass(frozen=True)
class Element:
    """A sum of monomials with nonzero `coefficients`."""

    coefficients: Mapping[Monomial, Rational]

    def __hash__(self) -> int:
        return hash(frozenset(self.coefficients.items()))

    def __bool__(self) -> bool:
        return bool(self.coefficients)

    def __add__(self, other: Element) -> Element:
        return add_elements((self, other))

    def __neg__(self) -> Element:
        return self.scale(-1)

    def __sub__(self, other: Element) -> Element:
        return self + -other

    def __mul__(self, other: Element) -> Element:
        return add_elements(
            _multiply_monomials(left, right).scale(left_coefficient * right_coefficient)
            for left, left_coefficient in self.coefficients.items()
            for right, right_coefficient in other.coefficients.items()
        )

    def scale(self, factor: Rational | Exact) -> Element:
        products = {monomial: c * factor for monomial, c in self.coefficients.items()}
        return Element(products if to_rational(factor) else {})

    @property
    def is_rational(self) -> bool:
        """Whether no generator occurs."""
        return not any(self.coefficients)

    def get_rational(self) -> Rational:
        """Return the element as a rational function. Raises NoProofError if a generator occurs."""
        if not self.is_rational:
            raise NoProofError("a rational function is required")
        return self.coefficients.get(frozenset(), ZERO)

    def raise_to(self, exponent: int, budget: Budget) -> Element:
        """Return the power `exponent`, which may be negative."""
        if self.is_rational:
            return to_element(self.get_rational() ** exponent)
        base = self if exponent >= 0 else self.invert(budget)
        result = to_element(1)
        for _ in range(abs(exponent)):
            budget.consume_step()
            result *= base
        return result

    def invert(self, budget: Budget) -> Element:
        """Return the inverse of a product of units and an algebraic element."""
        if not self:
            raise NoProofError("division by zero")
        monomial = next(iter(self.coefficients))
        units = Element({frozenset((g, -e) for g, e in monomial if g.is_unit): ONE})
        algebraic = self * units
        if algebraic.is_rational:
            return units.scale(algebraic.get_rational() ** -1)
        if not all(g.relation for monomial in algebraic.coefficients for g, _ in monomial):
            raise NoProofError("a divisor is not algebraic")
        powers = [to_element(1)]
        basis = EchelonBasis(budget)
        while (minimal_polynomial := basis.insert(powers[-1].coefficients)) is None:
            if len(powers) > _MAX_ALGEBRAIC_DEGREE:
                raise NoProofError("a divisor has too high a degree")
            powers.append(powers[-1] * algebraic)
        constant, *others = minimal_polynomial
        inverse = combine_elements(others, powers[:-1]).scale(-(constant**-1))
        if inverse * algebraic != to_element(1):
            raise NoProofError("a divisor is not invertible")
        return inverse * units


def to_element(value: Generator | Rational | Exact, exponent: Exact = 1) -> Element:
    """Return a constant, a rational function, or the power `exponent` of a generator."""
    if isinstance(value, Generator):
        return _multiply_monomials(frozenset(), frozenset({(value, exponent)}))
    return Element({frozenset(): ONE}).scale(value)


def add_elements(elements: Iterable[Element]) -> Element:
    totals: dict[Monomial, Rational] = {}
    for element in elements:
        for monomial, coefficient in element.coefficients.items():
            totals[monomial] = totals[monomial] + coefficient if monomial in totals else coefficient
        if len(totals) > MAX_DIMENSION:
            raise NoProofError(f"an expression has over {MAX_DIMENSION} monomials")
    return Element({monomial: total for monomial, total in totals.items() if total})


def combine_elements(weights: Iterable[Rational], elements: Iterable[Element]) -> Element:
    """Return the linear combination. `elements` may be longer than `weights`, or endless."""
    return add_elements(e.scale(weight) for weight, e in zip(weights, elements, strict=False))


def _multiply_monomials(left: Monomial, right: Monomial) -> Element:
    exponents = dict(left)
    for generator, exponent in right:
        exponents[generator] = exponents.get(generator, 0) + exponent
    for generator, exponent in exponents.items():
        if generator.relation and exponent >= generator.relation[0]:
            degree, power = generator.relation
            remaining = frozenset((exponents | {generator: exponent - degree}).items())
            return _multiply_monomials(frozenset(), remaining) * power
    return Element({frozenset((g, e) for g, e in exponents.items() if e != 0): ONE})


class EchelonBasis:
    """Incremental Gaussian elimination over the rational functions, on sparse vectors."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        # Each row is (pivot, vector, the weights of the inserted vectors that make it).
        self._rows: list[tuple[Hashable, dict[Hashable, Rational], dict[Hashable, Rational]]] = []
        self._count = 0

    def insert[Key: Hashable](self, entries: Mapping[Key, Rational]) -> list[Rational] | None:
        """Add a vector. If it depends on those inserted, return weights that sum them all to 0."""
        vector: dict[Hashable, Rational] = dict(entries.items())
        weights: dict[Hashable, Rational] = {self._count: ONE}
        self._count += 1
        for pivot, row, row_weights in self._rows:
            if pivot in vector:
                factor = vector[pivot] / row[pivot]
                self._subtract_multiple(vector, row, factor)
                self._subtract_multiple(weights, row_weights, factor)
        if not vector:
            return [weights.get(index, ZERO) for index in range(self._count)]
        self._rows.append((min(vector, key=lambda key: vector[key].degree), vector, weights))
        return None

    def _subtract_multiple(
        self, target: dict[Hashable, Rational], row: dict[Hashable, Rational], factor: Rational
    ) -> None:
        for key, value in row.items():
            self._budget.consume_step()
            if difference := target.pop(key, ZERO) - value * factor:
                target[key] = difference


def find_dependency(elements: Iterator[Element], budget: Budget) -> list[Rational]:
    """Return weights that sum the shortest linearly dependent prefix of `elements` to 0."""
    basis = EchelonBasis(budget)
    for _, element in zip(range(MAX_DIMENSION), elements, strict=False):
        if weights := basis.insert(element.coefficients):
            return weights
    raise NoProofError(f"there is no equation of order under {MAX_DIMENSION}")
