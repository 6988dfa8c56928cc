"""Continuation of a continued fraction that ends in `...`, from the pattern of its levels.

In `1/(1 - x/(1 - 2*x/(1 - 3*x/(1 - ...))))`, level k has the numerator `-(k+1)*x`. A pattern is a
guess, so it can confirm a line but is not used to refute one.
"""

import itertools
from collections.abc import Iterator
from functools import reduce

from flint import fmpq, fmpq_poly

from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator, create_series_variable
from conjecture.sequences.formulas.formula import (
    ELLIPSIS,
    Equation,
    Formula,
    K,
    X,
    add_constant,
    build_call,
    build_number,
    find_callees,
)
from conjecture.sequences.formulas.values import EvaluationError, is_exact, normalize_value
from conjecture.terms import Term

_NAME = "CF"  # of the helper that continues the fraction
# (period, number of irregular first levels, whether a spare level must confirm it), in order
_PATTERNS = [*itertools.product((1, 2, 3, 4), (0, 1, 2), [True]), (1, 0, False), (2, 0, False)]
_MAX_FITS = 3
_MAX_DEGREE = 12  # in x, of a partial numerator or denominator


def _has_ellipsis(term: Term) -> bool:
    return ELLIPSIS in term.iter_subterms()


def _split_levels(denominator: Term) -> tuple[list[Term], list[Term]] | None:
    """Return the b and a of `b[0] + a[0]/(b[1] + a[1]/(... + ...))`, or None for another shape."""
    constants: list[Term] = []
    numerators: list[Term] = []
    while True:
        match denominator:
            case Term("add" | "sub", (constant, rest)) if rest == ELLIPSIS:
                return constants, numerators  # the last b may be incomplete, so it is not used
            case Term("add" | "sub" as sign, (constant, Term("div", (numerator, denominator)))):
                constants.append(constant)
                numerators.append(numerator if sign == "add" else Term("neg", (numerator,)))
            case _:
                return None


def _expand_polynomial(term: Term) -> list[fmpq]:
    variable = create_series_variable(2 * _MAX_DEGREE, margin=0)
    series = variable.coerce(
        Evaluator(reject_reference, Budget(seconds=1)).compile(term)({"x": variable})
    )
    coefficients = [series.get_coefficient(power) for power in range(2 * _MAX_DEGREE)]
    if series.shift < 0 or not all(map(is_exact, coefficients)) or any(coefficients[_MAX_DEGREE:]):
        raise EvaluationError("the level is not a polynomial")
    return [fmpq(coefficient) for coefficient in coefficients[:_MAX_DEGREE]]


def _interpolate(values: list[fmpq], needs_spare: bool) -> fmpq_poly | None:
    """Return the polynomial of least degree with `values` at 0, 1, ...

    If `needs_spare`, return None unless fewer values determine it.
    """
    polynomial, basis = fmpq_poly(), fmpq_poly([1])
    for degree in range(len(values)):
        if not any(values):
            return polynomial
        polynomial += basis * values[0]
        basis *= fmpq_poly([-degree, 1]) / (degree + 1)
        values = [right - left for left, right in itertools.pairwise(values)]
    return None if needs_spare else polynomial


def _build_monomial(coefficient: Term, variable: Term, power: int) -> Term:
    factor = variable if power == 1 else Term("pow", (variable, build_number(power)))
    if power == 0:
        return coefficient
    return factor if coefficient.head == "1" else Term("mul", (coefficient, factor))


def _build_polynomial(coefficients: list[Term], variable: Term) -> Term:
    monomials = [
        _build_monomial(c, variable, i) for i, c in enumerate(coefficients) if c.head != "0"
    ]
    return reduce(lambda u, v: Term("add", (u, v)), monomials) if monomials else build_number(0)


def _fit_levels(levels: list[list[fmpq]], needs_spare: bool) -> Term | None:
    """Return the polynomial in x and k that is `levels[k]` for each k, or None."""
    coefficients = []
    for values in zip(*levels, strict=True):
        if (polynomial := _interpolate(list(values), needs_spare)) is None:
            return None
        numbers = [build_number(normalize_value(c)) for c in polynomial.coeffs()]
        coefficients.append(_build_polynomial(numbers, K))
    return _build_polynomial(coefficients, X) if levels else None


def _iterate_fits(constants: list[Term], numerators: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Yield the fraction with a call for its regular part, and the definition of that call."""
    expansions = [list(map(_expand_polynomial, terms)) for terms in (constants, numerators)]
    for period, start, needs_spare in _PATTERNS:
        fits = [
            [
                fit
                for i in range(period)
                if (fit := _fit_levels(levels[start + i :: period], needs_spare))
            ]
            for levels in expansions
        ]
        if all(len(found) == period for found in fits):
            fraction = _nest(constants[:start], numerators[:start], build_number(0))
            yield fraction, _nest(fits[0], fits[1], add_constant(K, 1))


def _nest(constants: list[Term], numerators: list[Term], index: Term) -> Term:
    result = build_call(_NAME, index, X)
    for constant, numerator in reversed(list(zip(constants, numerators, strict=True))):
        result = Term("add", (constant, Term("div", (numerator, result))))
    return result


def _replace_subterm(term: Term, old: Term, new: Term) -> Term:
    args = (_replace_subterm(arg, old, new) for arg in term.args)
    return new if term is old else Term(term.head, tuple(args))


def list_continuations(formula: Formula) -> list[Formula]:
    """Return `formula` with its continued fraction continued by each pattern that fits it."""
    body = formula.body
    if body is None or not _has_ellipsis(body) or find_callees(body):
        return []
    # The outermost quotient with an ellipsis in its denominator starts the fraction.
    quotients = (t for t in body.iter_subterms() if t.head == "div" and _has_ellipsis(t.args[1]))
    quotient = max(quotients, key=Term.compute_depth, default=None)
    if quotient is None or not (levels := _split_levels(quotient.args[1])):
        return []
    try:
        fits = list(itertools.islice(_iterate_fits(*levels), _MAX_FITS))
    except EvaluationError:
        return []
    return [
        Formula(
            formula.form,
            (*formula.equations, Equation(build_call(_NAME, K, X), definition)),
            _replace_subterm(body, quotient.args[1], fraction),
        )
        for fraction, definition in fits
    ]
