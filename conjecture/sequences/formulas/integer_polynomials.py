"""Recognition of long expanded polynomials, which FLINT evaluates far faster than closures do."""

from flint import fmpz_poly

from conjecture.sequences.formulas.formula import find_free_variables, get_integer_value
from conjecture.terms import Term

_MIN_MONOMIAL_COUNT = 7
_MAX_DEGREE = 1000


def _match_monomial(term: Term) -> tuple[int, Term | None, int] | None:
    """Return the coefficient, base and exponent of `term`. A constant has no base."""
    if (constant := get_integer_value(term)) is not None:
        return constant, None, 0
    coefficient = get_integer_value(term.args[0]) if term.head == "mul" else 1
    match term.args[1] if term.head == "mul" else term:
        case Term("pow", (Term(_, ()) as base, power)):
            exponent = get_integer_value(power)
        case Term("square", (Term(_, ()) as base,)):
            exponent = 2
        case Term(_, ()) as base:
            exponent = 1
        case _:
            return None
    if coefficient is None or exponent is None or not 0 < exponent <= _MAX_DEGREE:
        return None
    return coefficient, base, exponent


def match_long_polynomial(term: Term) -> tuple[str, fmpz_poly] | None:
    """Return the variable and the polynomial, if `term` is a long sum of integer monomials."""
    monomials = []
    pending = [(1, term)]
    while pending:
        sign, part = pending.pop()
        if part.head in ("add", "sub"):
            pending += (sign, part.args[0]), (sign if part.head == "add" else -sign, part.args[1])
        elif monomial := _match_monomial(part):
            monomials.append((sign * monomial[0], *monomial[1:]))
        else:
            return None
    bases = {base for _, base, _ in monomials if base}
    if len(monomials) < _MIN_MONOMIAL_COUNT or len(bases) != 1 or not find_free_variables(*bases):
        return None
    coefficients = [0] * (1 + max(exponent for _, _, exponent in monomials))
    for coefficient, _, exponent in monomials:
        coefficients[exponent] += coefficient
    return bases.pop().head, fmpz_poly(coefficients)
