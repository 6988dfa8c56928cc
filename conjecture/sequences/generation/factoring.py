"""Rewriting formulas as a mathematician writes them: `(n^3 + 3*n^2 + 2*n)/6` is `n*(n+1)*(n+2)/6`.

Each arithmetic subterm is read as a rational function of its atoms, the subterms that are not
arithmetic. It is replaced by its factored form unless that is longer.
"""

import math
from dataclasses import replace

from flint import fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from conjecture.sequences.formulas.formula import Formula, X, get_integer_value
from conjecture.sequences.formulas.printer import format_expression
from conjecture.sequences.solvers.builder import (
    Expression,
    add_all,
    build_quotient,
    multiply_all,
    prepend_factor,
    to_expression,
)
from conjecture.terms import Term

type _Fraction = tuple[fmpz_mpoly, fmpz_mpoly]

_MAX_ATOM_COUNT = 6
_MAX_DEGREE = 40
_MAX_MONOMIAL_COUNT = 200
_FACTORED_BONUS = 3  # characters that a product may be longer than a sum


def _get_operands(term: Term) -> tuple[Term, ...]:
    """Return the arguments of an arithmetic `term` that are arithmetic operands, or else ()."""
    if term.head == "pow" and 0 < (get_integer_value(term.args[1]) or 0) <= _MAX_DEGREE:
        return term.args[:1]
    return term.args if term.head in ("add", "sub", "mul", "div", "neg") else ()


def _list_atoms(term: Term) -> list[Term]:
    if operands := _get_operands(term):
        return list(dict.fromkeys(atom for operand in operands for atom in _list_atoms(operand)))
    return [] if term.head.isdigit() else [term]


def _expand(term: Term, variables: dict[Term, fmpz_mpoly], one: fmpz_mpoly) -> _Fraction:
    """Return the numerator and denominator of `term`. Raises OverflowError if they are large."""
    match term.head, [_expand(operand, variables, one) for operand in _get_operands(term)]:
        case "add", [(p, q), (r, s)]:
            result = p * s + r * q, q * s
        case "sub", [(p, q), (r, s)]:
            result = p * s - r * q, q * s
        case "mul", [(p, q), (r, s)]:
            result = p * r, q * s
        case "div", [(p, q), (r, s)]:
            result = p * s, q * r
        case "neg", [(p, q)]:
            result = -p, q
        case "pow", [(p, q)]:
            exponent = int(term.args[1].head)
            if math.comb(len(p) + len(q) - 2 + exponent, exponent) > 10 * _MAX_MONOMIAL_COUNT:
                raise OverflowError
            result = p**exponent, q**exponent
        case _:
            return variables[term] if term in variables else one * get_integer_value(term), one
    if any(len(p) > _MAX_MONOMIAL_COUNT or p.total_degree() > 2 * _MAX_DEGREE for p in result):
        raise OverflowError
    return result


def _build_factor(polynomial: fmpz_mpoly, atoms: list[Term]) -> tuple[int, Expression]:
    """Return a sign, and `polynomial` times it. Powers of x increase, and all others decrease."""
    monomials = list(polynomial.terms())[:: -1 if X in atoms else 1]
    sign = 1 if monomials[0][1] > 0 else -1
    return sign, add_all(
        prepend_factor(
            sign * int(coefficient),
            multiply_all(Expression(t) ** int(e) for t, e in zip(atoms, exponents, strict=True)),
        )
        for exponents, coefficient in monomials
    )


def _split_binomials(polynomial: fmpz_mpoly) -> tuple[list[tuple[fmpz_mpoly, int]], fmpz_mpoly]:
    """Return the factors 1 - x^k of `polynomial` with their exponents, and the cofactor."""
    (variable,) = polynomial.context().gens()
    binomials = []
    for degree in range(polynomial.total_degree(), 0, -1):
        exponent = 0
        while (division := divmod(polynomial, 1 - variable**degree))[1].is_zero():
            polynomial = division[0]
            exponent += 1
        binomials += [(1 - variable**degree, exponent)] * bool(exponent)
    return binomials, polynomial


def _factor_fraction(term: Term, atoms: list[Term]) -> Term:
    context = fmpz_mpoly_ctx.get(("t", len(atoms)), "deglex")
    variables = dict(zip(atoms, context.gens(), strict=True))
    numerator, denominator = _expand(term, variables, context.constant(1))
    if numerator.is_zero() or denominator.is_zero():
        return term
    common = numerator.gcd(denominator)
    constant = fmpq(1)
    powers = []
    for polynomial, direction in ((numerator / common, 1), (denominator / common, -1)):
        binomials, cofactor = _split_binomials(polynomial) if atoms == [X] else ([], polynomial)
        content, factors = cofactor.factor()
        factors += binomials
        constant *= fmpq(content) ** direction
        for factor, exponent in factors:
            sign, expression = _build_factor(factor, atoms)
            constant *= sign**exponent
            powers.append((expression, direction * int(exponent)))

    def get_order(power: tuple[Expression, int]) -> tuple[bool, int, str]:
        text = format_expression(power[0].term)
        return "(" in text, len(text), text

    leading = [(to_expression(constant.p), 1), (to_expression(constant.q), -1)]
    return build_quotient(leading + sorted(powers, key=get_order)).term


def _measure_length(term: Term) -> int:
    return len(format_expression(term).replace(" ", ""))


def _factor_summands(term: Term) -> Term:
    """Factor each summand of `term`, but no partial sum."""
    if term.head in ("add", "sub"):
        return Term(term.head, (_factor_summands(term.args[0]), factor_term(term.args[1])))
    return factor_term(term)


def factor_term(term: Term) -> Term:
    """Return `term` with each arithmetic subterm factored or collected, where that is shorter."""
    if term.head in ("add", "sub"):
        term = _factor_summands(term)
    else:
        term = Term(term.head, tuple(map(factor_term, term.args)))
    if not _get_operands(term):
        return term
    atoms = sorted(_list_atoms(term), key=lambda atom: bool(atom.args))
    if not 0 < len(atoms) <= _MAX_ATOM_COUNT:
        return term
    try:
        factored = _factor_fraction(term, atoms)
    except OverflowError:
        return term
    is_split = term.head in ("add", "sub") and factored.head in ("mul", "div", "pow")
    bonus = _FACTORED_BONUS if is_split else -1
    return factored if _measure_length(factored) <= _measure_length(term) + bonus else term


def factor_formula(formula: Formula) -> Formula:
    """Apply `factor_term` to the body of `formula` and to the right side of each general rule."""
    equations = tuple(
        replace(equation, right=factor_term(equation.right))
        if equation.initial_index is None
        else equation
        for equation in formula.equations
    )
    return replace(formula, equations=equations, body=formula.body and factor_term(formula.body))
