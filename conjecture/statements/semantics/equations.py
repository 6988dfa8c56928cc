"""Finite domains from arithmetic: the roots of a polynomial equation, and bounds from sums.

`m^2 = 13 * n^2 + 1` leaves two values of `m`, and `a^2 + b^2 = n` bounds `a` by `n`.
"""

import operator
from collections.abc import Callable
from fractions import Fraction

from flint import fmpq, fmpq_poly

from conjecture.statements.core import logic
from conjecture.statements.semantics import arithmetic, reals
from conjecture.statements.semantics import interpretations as symbols
from conjecture.statements.semantics.compiler import (
    Compiler,
    Domain,
    Environment,
    list_type_literals,
)
from conjecture.statements.semantics.values import (
    UnknownValueError,
    Value,
    is_natural,
    normalize_number,
    require_rational,
)
from conjecture.statements.types.inference import Node

MAX_DEGREE = 12

type PolynomialFunction = Callable[[Environment], fmpq_poly]

_RING_OPERATIONS: dict[str, Callable[..., fmpq_poly]] = {
    symbols.ADDITION: operator.add,
    symbols.SUBTRACTION: operator.sub,
    symbols.MULTIPLICATION: operator.mul,
    symbols.NEGATION: operator.neg,
    symbols.SQUARE: lambda polynomial: polynomial * polynomial,
}
_RATIONAL_ADJECTIVES = (symbols.NATURAL, symbols.INTEGER, symbols.RATIONAL)


def compile_roots(compiler: Compiler, variable: Node, equation: Node) -> Domain | None:
    """Compile the solutions of `equation`, if it is polynomial in the number `variable`."""
    is_rational = any(list_type_literals(compiler, variable, key) for key in _RATIONAL_ADJECTIVES)
    if not is_rational and not any(
        list_type_literals(compiler, variable, key) for key in (symbols.REAL, symbols.COMPLEX)
    ):
        return None
    left, right = (_compile_polynomial(compiler, variable, side) for side in equation.args)
    if not left or not right:
        return None
    return lambda environment: _list_roots(left(environment) - right(environment), is_rational)


def _compile_polynomial(
    compiler: Compiler, variable: Node, term: Node
) -> PolynomialFunction | None:
    if term is variable:
        return lambda environment: fmpq_poly([0, 1])
    if not term.contains(variable):
        evaluate = compiler.compile_term(term)
        return lambda environment: fmpq_poly(
            [fmpq(*require_rational(evaluate(environment)).as_integer_ratio())]
        )
    if term.head not in compiler.builtin_symbols:
        return None
    if term.head == symbols.POWER and not term.args[1].contains(variable):
        base = _compile_polynomial(compiler, variable, term.args[0])
        exponent = compiler.compile_term(term.args[1])
        if base:
            return lambda environment: _raise_polynomial(base(environment), exponent(environment))
    elif operation := _RING_OPERATIONS.get(term.head):
        operands = [x for arg in term.args if (x := _compile_polynomial(compiler, variable, arg))]
        if len(operands) == len(term.args):
            return lambda environment: _limit_degree(operation(*[x(environment) for x in operands]))
    return None


def _raise_polynomial(base: fmpq_poly, exponent: Value) -> fmpq_poly:
    if not is_natural(exponent) or exponent > MAX_DEGREE:
        raise UnknownValueError
    return _limit_degree(base**exponent)


def _limit_degree(polynomial: fmpq_poly) -> fmpq_poly:
    if polynomial.degree() > MAX_DEGREE:
        raise UnknownValueError
    return polynomial


def _list_roots(polynomial: fmpq_poly, rational_only: bool) -> list[Value]:
    """Return all complex roots of `polynomial`; if `rational_only`, at least the rational ones."""
    if polynomial.degree() < 0:
        raise UnknownValueError
    roots = []
    for factor, _ in polynomial.factor()[1]:
        match [Fraction(int(x.p), int(x.q)) for x in factor.coeffs()]:
            case [b, a]:
                roots.append(normalize_number(-b / a))
            case [c, b, a] if not rational_only:
                center = normalize_number(-b / (2 * a))
                discriminant = normalize_number(center * center - c / a)
                offset = reals.compute_square_root(abs(discriminant))
                if discriminant < 0:
                    offset = arithmetic.make_complex(0, offset)
                roots.append(arithmetic.add_numbers(center, offset))
                roots.append(arithmetic.subtract_numbers(center, offset))
            case _ if not rational_only:
                raise UnknownValueError
    return roots


def bounds_absolute_value(compiler: Compiler, term: Node, variable: Node) -> bool:
    """Return whether `|. variable .| <= term` follows from their forms, for integer `variable`."""
    if term is variable:
        return bool(list_type_literals(compiler, variable, symbols.NATURAL))
    if term.head not in compiler.builtin_symbols:
        return False
    if (base := _find_square_base(compiler, term)) is not None:
        return base is variable
    if term.head == symbols.POWER:
        return _is_positive_numeral(term.args[1]) and _is_natural_variable(
            compiler, term.args[0], variable
        )
    if term.head not in (symbols.ADDITION, symbols.MULTIPLICATION):
        return False
    return any(
        bounds_absolute_value(compiler, one, variable)
        and (
            _is_non_negative(compiler, other)
            if term.head == symbols.ADDITION
            else _is_positive_numeral(other)
        )
        for one, other in (term.args, term.args[::-1])
    )


def _is_natural_variable(compiler: Compiler, term: Node, variable: Node) -> bool:
    return term is variable and bounds_absolute_value(compiler, term, variable)


def _is_positive_numeral(term: Node) -> bool:
    return logic.is_numeral(term.head) and int(term.head) > 0


def _find_square_base(compiler: Compiler, term: Node) -> Node | None:
    """Return `t` if `term` is `t^2`, `t * t` or `t |^ 2`, for a real `t`."""
    is_square = term.head in compiler.builtin_symbols and (
        term.head == symbols.SQUARE
        or (term.head == symbols.MULTIPLICATION and term.args[0] is term.args[1])
        or (term.head == symbols.POWER and term.args[1].head == "2")
    )
    is_real = is_square and list_type_literals(compiler, term.args[0], symbols.REAL)
    return term.args[0] if is_real else None


def _is_non_negative(compiler: Compiler, term: Node) -> bool:
    if list_type_literals(compiler, term, symbols.NATURAL) or _find_square_base(compiler, term):
        return True
    return (
        term.head in (symbols.ADDITION, symbols.MULTIPLICATION)
        and term.head in compiler.builtin_symbols
        and all(_is_non_negative(compiler, arg) for arg in term.args)
    )
