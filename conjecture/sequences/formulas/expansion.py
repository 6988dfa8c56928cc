"""Expanding a parsed expression in x, such as `(x+1)^2/2`, into a polynomial of bounded size."""

import operator
from collections.abc import Callable
from typing import Any

from flint import fmpq_poly

from conjecture.sequences.formulas.formula import FormulaError, get_integer_value
from conjecture.terms import Term

RING_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "group": operator.pos,
}


def _get_height_bits(polynomial: fmpq_poly) -> int:
    return max(polynomial.numer().height_bits(), polynomial.denom().bit_length())


def expand_polynomial(term: Term, max_degree: int, max_bits: int) -> fmpq_poly:
    """Return `term` as a polynomial in x with rational coefficients.

    Raises FormulaError if it is none, or if a subterm exceeds `max_degree` or has a coefficient of
    more than `max_bits`.
    """

    def check_size(degree: int, bit_count: int) -> None:
        if degree > max_degree or bit_count > max_bits:
            raise FormulaError(
                f"a polynomial may have degree {max_degree:,} "
                f"and coefficients of {max_bits:,} bits at most"
            )

    def expand(subterm: Term) -> fmpq_poly:
        match subterm.head, list(map(expand, subterm.args)):
            case "x", []:
                result = fmpq_poly([0, 1])
            case _, [] if (constant := get_integer_value(subterm)) is not None:
                result = fmpq_poly([constant])
            case "div", [dividend, divisor] if divisor.degree() == 0:
                result = dividend / divisor[0]
            case "pow", [base, _] if subterm.args[1].head.isdigit():
                exponent = get_integer_value(subterm.args[1]) or 0
                check_size(exponent * base.degree(), exponent * max(_get_height_bits(base) - 1, 1))
                result = base**exponent
            case head, operands if head in RING_OPERATIONS:
                result = RING_OPERATIONS[head](*operands)
            case _:
                raise FormulaError("expected a polynomial with rational coefficients")
        check_size(result.degree(), _get_height_bits(result))
        return result

    return expand(term)
