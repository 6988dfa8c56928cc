"""Closed forms of a real number from integer relations, found by LLL reduction.

A relation is additive (`Pi/4 - log(2)/2`), multiplicative (`Gamma(1/4)^2/sqrt(8*Pi)`) or a minimal
polynomial. Lattice reduction always returns a relation, so each has a cost in bits, which the
caller compares with the precision of the number.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpz_poly

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.polynomial_roots import list_real_roots
from conjecture.sequences.solvers.builder import (
    ONE,
    PI,
    Expression,
    add_all,
    apply_operator,
    build_quotient,
    parse_table_entry,
    prepend_factor,
    to_expression,
    to_term,
)
from conjecture.sequences.solvers.relations import find_short_relation
from conjecture.terms import Term

_DEGREES = (2, 3, 4, 6, 8, 10, 12, 16, 24)  # a polynomial of lower degree appears as a factor
_CONSTANT_BITS = 5  # the choice of one entry of a table
_BITS_PER_DIMENSION = 2.5  # a lattice with less precision than this has only chance relations
_MAX_SUBSET_BITS = 330  # of precision for sums and products; the other bits only check them

# Summands, by theme. Relations are sought within each theme, in all of them, and for each pair.
_THEMES = (
    "Pi; log(2); Pi^2; log(2)^2; Pi*log(2); zeta(3); CatalanG; EulerGamma",
    "sqrt(2); sqrt(3); sqrt(5); sqrt(6); sqrt(7); sqrt(10); sqrt(15)",
    "Pi; log(2); log(3); log(5); log(Pi); EulerGamma; Pi*sqrt(3); Pi*sqrt(2); log(7)",
    "Pi^2; zeta(3); Pi^3; Pi^4; zeta(5); Pi^2*log(2); log(2)^3; zeta(3)*log(2); Pi^2*zeta(3)",
    "E; 1/E; E^2; sqrt(E); Pi; 1/Pi; sqrt(Pi); 1/Pi^2; sqrt(3)/Pi",
    "log(1+sqrt(2)); sqrt(2)*log(1+sqrt(2)); log(GoldenRatio); sqrt(5)*log(GoldenRatio); "
    "log(2+sqrt(3)); Pi; Pi*sqrt(2); log(2)",
)
_BASIC_FACTORS = "2; 3; 5; Pi"
_OTHER_FACTORS = (
    "7; 11; 13; E; exp(EulerGamma); exp(Pi); Gamma(1/4); Gamma(1/3); Gamma(1/5); Gamma(2/5); "
    "Gamma(1/8); zeta(3); zeta(5); CatalanG; EulerGamma; log(2); log(3); log(5); log(10); log(Pi); "
    "GoldenRatio; 1+sqrt(2); 1+sqrt(3); log(GoldenRatio); log(1+sqrt(2))"
)
# Functions of an additive relation, each with its inverse.
_OUTER_FUNCTIONS: tuple[tuple[Callable[[Expression], Expression], Callable[[arb], arb]], ...] = (
    (lambda total: ONE / total, lambda x: 1 / x),
    (lambda total: apply_operator("sqrt", total), lambda x: x * x),
    (lambda total: apply_operator("exp", total), arb.log),
    (lambda total: apply_operator("log", total), arb.exp),
    (lambda total: total / PI, lambda x: x * arb.pi()),
    (lambda total: PI * total, lambda x: x / arb.pi()),
)


class ClosedForm(NamedTuple):
    saved_bits: float  # the precision of the input, minus the bits of the closed form
    expression: Expression


def get_precision_bits(ball: arb) -> float:
    """Return the number of correct bits of `ball` after the binary point."""
    return -float(ball.rad().log()) / math.log(2)


def _get_relative_bits(ball: arb) -> float:
    return get_precision_bits(ball / ball.mid())


@cache
def _parse_table(text: str) -> tuple[Term, ...]:
    return tuple(parse_table_entry(entry, "n") for entry in text.split(";"))


@lru_cache(1024)
def _evaluate_at_precision(term: Term, precision: int) -> arb:
    return reals.to_ball(Evaluator(reject_reference, Budget()).compile(term)({})).real


def evaluate_constant(term: Term) -> arb:
    """Return a ball for `term` at the working precision."""
    return _evaluate_at_precision(term, ctx.prec)


def _compute_cost(coefficients: Sequence[int]) -> float:
    return sum(1 + 1.25 * math.log2(abs(value)) for value in coefficients if value)


class _Lattice:
    """Finds relations between subsets of `values`, which are known to `bits` after the point."""

    def __init__(self, values: Sequence[arb], bits: float) -> None:
        self.values = values
        self.bits = bits
        self._columns = [[int((v.mid() * 2 ** int(bits)).floor().unique_fmpz())] for v in values]

    def find_relation(self, indices: Sequence[int]) -> dict[int, int]:
        """Return the nonzero coefficients by index, the first positive; {} if there are none."""
        if len(indices) * _BITS_PER_DIMENSION > self.bits:
            return {}
        relation = find_short_relation([self._columns[index] for index in indices])
        if not relation[0] or _compute_cost(relation) > self.bits:
            return {}
        sign = 1 if relation[0] > 0 else -1
        found = {i: sign * value for i, value in zip(indices, relation, strict=True) if value}
        total = sum((value * self.values[index] for index, value in found.items()), arb(0))
        return found if total.contains(0) else {}


def _build_combination(summands: Sequence[tuple[fmpq, Term]]) -> Expression:
    """Return the sum of coefficient*constant, with positive summands first."""

    def build_summand(coefficient: fmpq, constant: Term) -> Expression:
        if constant.head == "div":
            numerator, denominator = constant.args
            divisor = int(coefficient.q) * Expression(denominator)
            return prepend_factor(int(coefficient.p), numerator) / divisor
        return prepend_factor(int(coefficient.p), constant) / int(coefficient.q)

    return add_all(itertools.starmap(build_summand, sorted(summands, key=lambda s: s[0] < 0)))


def find_sums(ball: arb, includes_pairs: bool = True) -> Iterator[ClosedForm]:
    """Yield rational combinations of tabulated constants that equal `ball`."""
    themes = list(map(_parse_table, _THEMES))
    constants = [ONE.term, *dict.fromkeys(itertools.chain(*themes))]
    values = [ball, *map(evaluate_constant, constants)]
    indices = range(2, len(values))
    bits = get_precision_bits(ball)
    subsets: list[Sequence[int]] = [indices, *([index] for index in indices)]
    subsets += ([constants.index(constant) + 1 for constant in theme] for theme in themes)
    subsets += itertools.combinations(indices, 2) if includes_pairs else ()
    lattice = _Lattice(values, min(bits, _MAX_SUBSET_BITS))
    for subset in subsets:
        if relation := lattice.find_relation([0, 1, *subset]):
            cost = _compute_cost([*relation.values()]) + _CONSTANT_BITS * (len(relation) - 1)
            if (saved_bits := min(bits, _get_relative_bits(ball)) - cost) > 0:
                scale = -relation.pop(0)
                order = sorted(relation, key=lambda index: index == 1)
                summands = [(fmpq(relation[i], scale), constants[i - 1]) for i in order]
                yield ClosedForm(saved_bits, _build_combination(summands))


def find_composite_sums(ball: arb) -> Iterator[ClosedForm]:
    """Yield simple functions of the sums that `find_sums` finds."""
    for build, invert in _OUTER_FUNCTIONS:
        inner = invert(ball)
        if inner.is_finite() and 1e-6 < abs(float(inner)) < 1e6:
            for saved_bits, total in find_sums(inner, includes_pairs=False):
                yield ClosedForm(saved_bits - _CONSTANT_BITS, build(total))


def _build_power_product(powers: list[tuple[Term, fmpq]]) -> Expression:
    """Return the product of `powers`, with integer bases merged and square roots collected."""
    rational = fmpq(1)
    radicand = 1
    factors: list[tuple[Expression, fmpq]] = []
    for base, exponent in powers:
        if base.head.isdigit() and exponent.q <= 2:
            rational *= fmpq(int(base.head)) ** int(exponent.floor())
            radicand *= int(base.head) ** int(exponent.q - 1)
        elif abs(exponent) == fmpq(1, 2):
            factors.append((apply_operator("sqrt", base), 2 * exponent))
        else:
            factors.append((Expression(base), exponent))
    leading = [(to_expression(rational.p), fmpq(1)), (to_expression(rational.q), fmpq(-1))]
    leading += [(apply_operator("sqrt", radicand), fmpq(1))] * (radicand > 1)
    return build_quotient(leading + factors)


def find_products(ball: arb) -> Iterator[ClosedForm]:
    """Yield products of rational powers of tabulated constants that equal `ball`, which is > 0."""
    basic, others = _parse_table(_BASIC_FACTORS), _parse_table(_OTHER_FACTORS)
    constants = [*basic, *others]
    values = [ball.log(), *(evaluate_constant(constant).log() for constant in constants)]
    bits = _get_relative_bits(ball)
    lattice = _Lattice(values, min(bits, _MAX_SUBSET_BITS))
    indices = range(len(basic) + 1, len(values))
    subsets = [(), indices, *zip(indices, strict=True), *itertools.combinations(indices, 2)]
    for subset in subsets:
        if relation := lattice.find_relation([*range(len(basic) + 1), *subset]):
            cost = _compute_cost([*relation.values()]) + len(basic)
            cost += _CONSTANT_BITS * (1 + sum(index in relation for index in subset))
            scale = -relation.pop(0)
            if cost < bits and relation:
                powers = [(constants[i - 1], fmpq(value, scale)) for i, value in relation.items()]
                yield ClosedForm(bits - cost, _build_power_product(powers))


def _build_root(polynomial: fmpz_poly, ball: arb) -> Expression | None:
    """Return the root of the irreducible `polynomial` that lies in `ball`."""
    coefficients = tuple(map(int, reversed(polynomial.coeffs())))
    roots = list_real_roots(coefficients, ctx.prec)
    index = next((i for i, root in enumerate(roots, 1) if root.overlaps(ball)), None)
    if index is None or len(coefficients) < 3:
        return None
    if len(coefficients) > 3:
        return apply_operator("rootof", Term("list", tuple(map(to_term, coefficients))), index)
    a, b, c = coefficients
    discriminant = b * b - 4 * a * c
    square_root = max(i for i in range(1, 1000) if discriminant % (i * i) == 0)
    divisor = math.gcd(b, square_root, 2 * a)
    radical = apply_operator("sqrt", discriminant // square_root**2)
    parts = [to_expression(-b // divisor), (2 * index - 3) * square_root // divisor * radical]
    return add_all(parts[:: -1 if b > 0 else 1]) / (2 * a // divisor)


def find_algebraic(ball: arb, max_degree: int = _DEGREES[-1]) -> Iterator[ClosedForm]:
    """Yield `ball` as a root of its minimal polynomial, of degree 2 to `max_degree`."""
    bits = _get_relative_bits(ball)
    for degree in (degree for degree in _DEGREES if degree <= max_degree):
        powers = [ball**exponent for exponent in range(degree, -1, -1)]
        lattice = _Lattice(powers, min(map(get_precision_bits, powers[:-1])))
        relation = lattice.find_relation(range(degree + 1))
        saved_bits = bits - _compute_cost([*relation.values()]) - 2 * degree
        if relation and saved_bits > 0:
            polynomial = fmpz_poly([relation.get(i, 0) for i in range(degree, -1, -1)])
            for factor, _ in polynomial.factor()[1]:
                if root := _build_root(factor, ball):
                    yield ClosedForm(saved_bits, root)
            if saved_bits > bits / 3:
                return
