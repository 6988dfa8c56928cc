"""Explicit generating functions: rational, quadratic, or the reversion of a rational function."""

from collections.abc import Iterator, Sequence

from flint import fmpq_poly, fmpz_mpoly, fmpz_poly

from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.printer import format_expression
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import (
    Expression,
    apply_operator,
    build_polynomial,
    define_generating_function,
    multiply_all,
    prepend_factor,
    to_expression,
    x,
)

_FACTORED_FORM_BONUS = 6  # characters by which a product may be longer than its expansion


def _build_expanded(polynomial: fmpz_poly) -> Expression:
    return build_polynomial(map(int, polynomial.coeffs()))


def _measure_factor(base: Expression, exponent: int = 1) -> int:
    """Return the number of characters in `*(base)^exponent`."""
    return len(format_expression(base.term)) + 3 + (exponent > 1) * (1 + len(str(exponent)))


def build_factored(polynomial: fmpz_poly) -> Expression:
    """Return `polynomial` as a product of irreducible factors, unless that is much longer."""
    content, factors = polynomial.factor()
    coefficient = int(content) * (-1) ** sum(power for p, power in factors if p[0] < 0)
    powers = [(_build_expanded(-p if p[0] < 0 else p), power) for p, power in factors]
    expanded = _build_expanded(polynomial)
    coefficient_length = len(str(coefficient)) - 2 * (abs(coefficient) == 1)
    product_length = coefficient_length + sum(_measure_factor(*power) for power in powers)
    if product_length - _FACTORED_FORM_BONUS >= _measure_factor(expanded):
        return expanded
    return multiply_all([to_expression(coefficient), *(base**power for base, power in powers)])


def _build_fit(series: Expression, constant_count: int) -> Fit:
    return Fit(define_generating_function(series), Family.ALGEBRAIC, 0, 0, constant_count)


def compute_denominator(terms: Sequence[Exact], order: int, irregular_count: int) -> fmpz_poly:
    """Return the denominator of the generating function of `terms`, or 0 if there is none.

    The terms after the first `irregular_count` should satisfy a linear recurrence of `order`.
    """
    starts = range(irregular_count, irregular_count + order + 1)
    basis = linear.compute_null_space([terms[start : start + order + 1] for start in starts])
    denominator = fmpq_poly(basis[0][::-1] if basis else [])
    return (denominator / (denominator[0] or 1)).numer()


def fit_rational_series(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the rational generating function of `terms`, if they determine one."""
    order, irregular_count = linear.compute_recurrence_order(terms)
    is_supported = order and 2 * (order + irregular_count) < len(terms)
    if is_supported and (denominator := compute_denominator(terms, order, irregular_count)):
        numerator = (fmpq_poly(list(terms)) * denominator).truncate(order + irregular_count)
        shifted = prepend_factor(x**offset, build_factored(numerator.numer()))
        series = shifted / build_factored(denominator * numerator.denom())
        yield _build_fit(series, 2 * order + irregular_count)


def split_square[P: (fmpz_poly, fmpz_mpoly)](polynomial: P) -> tuple[P, P]:
    """Return u and v with `polynomial` = u^2*v, where v has no repeated factor but a constant."""
    content, factors = polynomial.factor()
    root, remainder = abs(content).sqrtrem()
    coefficient = polynomial**0 * (1 if remainder else root)
    for factor, power in factors:
        coefficient *= factor ** (power // 2)
    return coefficient, polynomial / coefficient**2


def _solve_quadratic(c: fmpz_poly, b: fmpz_poly, a: fmpz_poly) -> Iterator[Expression]:
    """Yield both roots A of a*A^2 + b*A + c = 0, if they are irrational."""
    if a == 0 or b * b == 4 * a * c:
        return
    coefficient, radicand = split_square(b * b - 4 * a * c)
    if radicand.degree() == 0:
        return
    root = apply_operator("sqrt", build_factored(radicand))
    is_reciprocal = b == 0 and a.gcd(radicand).degree() == radicand.degree()
    denominator = 2 * a
    if is_reciprocal:  # 1/sqrt(v) is more natural than sqrt(v)/v
        coefficient *= radicand
    divisor = denominator.gcd(b).gcd(coefficient)
    divisor *= 1 if next(filter(None, (denominator / divisor).coeffs())) > 0 else -1
    b, coefficient, denominator = (p / divisor for p in (b, coefficient, denominator))
    for factor in (build_factored(coefficient), build_factored(-coefficient)):
        if is_reciprocal:
            yield factor / (build_factored(denominator) * root)
        else:
            yield (build_factored(-b) + factor * root) / build_factored(denominator)


def _solve_by_reversion(polynomials: Sequence[fmpz_poly], constant_term: Exact) -> Expression:
    """With B the series minus `constant_term`, x*Q(B) = R(B) makes B the reversion of R/Q."""
    series = fmpq_poly([constant_term, 1])
    quotient = [fmpq_poly([p[power] for p in polynomials])(series) for power in (0, 1)]
    scale = quotient[0].denom().lcm(quotient[1].denom())
    ratio = build_factored((-scale * quotient[0]).numer()) / build_factored(
        (scale * quotient[1]).numer()
    )
    return to_expression(constant_term) + apply_operator("reversion", ratio)


def solve_algebraic_equation(
    polynomials: Sequence[fmpz_poly], constant_term: Exact, shift: int
) -> Iterator[Fit]:
    """Yield explicit forms of `x^shift * A`, where `sum(polynomials[i] * A^i) = 0`.

    `constant_term` is that of A. Of two roots, the ranker keeps the one that gives the terms.
    """
    solutions: list[Expression] = []
    if not any(polynomials[3:]):
        solutions += _solve_quadratic(*polynomials[:3])
    elif max(polynomial.degree() for polynomial in polynomials) == 1:
        solutions.append(_solve_by_reversion(polynomials, constant_term))
    constant_count = sum(polynomial.length() for polynomial in polynomials) - 1
    yield from (_build_fit(x**shift * solution, constant_count) for solution in solutions)
