"""Real algebraic numbers: `RootOf(x^3 - x - 1,k)` is the kth smallest real root.

As a `Term`, the polynomial is the list of its integer coefficients, highest power first.
"""

from collections.abc import Sequence
from functools import lru_cache

from flint import acb, arb, ctx, fmpz_poly

from conjecture.sequences.formulas.values import UndefinedValueError, Value
from conjecture.terms import Term

MAX_DEGREE = 100
MAX_COEFFICIENT_BITS = 4096


def build_polynomial_term(coefficients: Term) -> Term:
    """Return the polynomial in x for the list `coefficients`."""
    total = None
    for index, coefficient in enumerate(coefficients.args, 1):
        is_negative = coefficient.head == "neg"
        monomial = coefficient.args[0] if is_negative else coefficient
        if monomial.head == "0":
            continue
        if degree := len(coefficients.args) - index:
            power = Term("pow", (Term("x"), Term(str(degree)))) if degree > 1 else Term("x")
            monomial = power if monomial.head == "1" else Term("mul", (monomial, power))
        if total is None:
            total = Term("neg", (monomial,)) if is_negative else monomial
        else:
            total = Term("sub" if is_negative else "add", (total, monomial))
    return total or Term("0")


@lru_cache(32)
def list_real_roots(coefficients: tuple[int, ...], precision: int) -> list[arb]:
    """Return the distinct real roots in order. `precision` is the working one, as a cache key."""
    roots = fmpz_poly(list(coefficients[::-1])).complex_roots()
    return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=arb.mid)


def compute_real_root(coefficients: Sequence[int], index: Value) -> acb:
    """Return the distinct real root at `index`, counting from 1 for the smallest."""
    roots = list_real_roots(tuple(coefficients), ctx.prec)
    if type(index) is not int or not 1 <= index <= len(roots):
        raise UndefinedValueError(f"the index of a root must be from 1 to {len(roots)}")
    return acb(roots[index - 1])
