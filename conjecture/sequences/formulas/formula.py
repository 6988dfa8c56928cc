"""The abstract syntax of a formula: its form, and equations between `Term`s.

`a(n) = 2*a(n-1) for n > 0, a(0) = 1` is two equations in the form `TERMS`. As a `Term`, `a(n-1)` is
`call(a, n-1)`, `Sum_{k=0..n} e` is `sum(k, range(0, n), e)`, and `[x^n] e` is `coefficient(x, n,
e)`. A numeral is a leaf whose head is its digits.
"""

from dataclasses import dataclass
from enum import Enum
from functools import reduce

from conjecture.errors import InputError
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import Exact, format_number, parse_number
from conjecture.terms import Term

N = Term("n")
K = Term("k")
X = Term("x")
Y = Term("y")
ELLIPSIS = Term("...")  # the omitted rest of a series or a continued fraction, which is O(x)
GF_NAME = "A"  # `A(x)` is the generating function, and `A'(x)` its derivative
INFINITY = Term("infinity")
BINDERS = ("sum", "product", "least", "coefficient", "integral")
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


class FormulaError(InputError):
    """The text cannot be parsed as a formula."""


class Form(Enum):
    """How a formula defines its sequence. Each value shows the notation, for an expression e."""

    TERMS = "a(n) = e"
    TRIANGLE = "T(n,k) = e"
    NUMBERS = "Numbers n such that e"
    PRIMES = "Primes n such that e"
    EULER = "Euler transform of e"
    GF = "G.f.: e"
    EGF = "E.g.f.: e"
    GF_EQUATION = "G.f. A(x) satisfies: e"
    EGF_EQUATION = "E.g.f. A(x) satisfies: e"
    BIVARIATE_GF = "G.f. A(x,y) = e"  # T(n,k) is the coefficient of x^n*y^k
    BIVARIATE_EGF = "E.g.f. A(x,y) = e"  # T(n,k) is the coefficient of x^n*y^k/n!
    DIRICHLET = "Dirichlet g.f.: e"
    CONSTANT = "Equals e"  # the terms are its decimal digits
    PROPERTY = "e"  # a relation that does not define the terms, such as an inequality
    ASYMPTOTIC = "Asymptotically, e"  # `asymptotic(u, v)` for `u ~ v`, or `limit(u, v)`


EQUATION_FORMS = (Form.GF_EQUATION, Form.EGF_EQUATION)
BIVARIATE_FORMS = (Form.BIVARIATE_GF, Form.BIVARIATE_EGF)
EXPONENTIAL_FORMS = (Form.EGF, Form.EGF_EQUATION, Form.BIVARIATE_EGF)


@dataclass(frozen=True, slots=True)
class Equation:
    """`left = right`, for the indices at which `guard` holds."""

    left: Term
    right: Term
    guard: Term | None = None  # None if the equation is unconditional

    @property
    def initial_index(self) -> tuple[int, ...] | None:
        """The indices of an initial value such as `a(3) = 5`; None for a general equation."""
        indices = [get_integer_value(arg) for arg in self.left.args[1:]]
        is_constant = get_callee(self.left) and None not in indices
        return tuple(index for index in indices if index is not None) if is_constant else None


@dataclass(frozen=True, slots=True)
class Formula:
    """A parsed formula.

    `body` is the expression e of every form but `TERMS` and `TRIANGLE`. `start` is the first
    candidate of a list of numbers, or the index of the first row and column of a triangle.
    `condition` restricts the variables of a `PROPERTY`.
    """

    form: Form
    equations: tuple[Equation, ...] = ()
    body: Term | None = None
    start: int | None = None
    condition: Term | None = None

    def list_expressions(self) -> list[Term]:
        """Return `body`, `condition`, and the sides and guard of every equation."""
        sides = (side for e in self.equations for side in (e.left, e.right, e.guard))
        return [term for term in (self.body, self.condition, *sides) if term is not None]


def build_call(name: str, *args: Term) -> Term:
    """Return the term `name(*args)`, where `name` is a sequence and not an operator."""
    return Term("call", (Term(name), *args))


def get_callee(term: Term) -> str | None:
    """Return the name of the sequence that `term` calls, or None if it is not a call."""
    return term.args[0].head if term.head == "call" and term.args else None


def find_callees(term: Term) -> set[str]:
    """Return the names of the sequences and functions that `term` calls."""
    return {name for part in term.iter_subterms() if (name := get_callee(part))}


def build_number(value: Exact) -> Term:
    """Return the term for `value`: a numeral, a quotient of numerals, or the negation of one."""
    if value < 0:
        return Term("neg", (build_number(-value),))
    numerator, _, denominator = format_number(value).partition("/")
    return Term("div", (Term(numerator), Term(denominator))) if denominator else Term(numerator)


def build_conjunction(conditions: list[Term]) -> Term:
    """Return the conjunction of `conditions`, which must not be empty."""
    return reduce(lambda left, right: Term("both", (left, right)), conditions)


def flatten_conjunction(condition: Term) -> list[Term]:
    """Return the conjuncts of `condition`: `p and (q and r)` gives `[p, q, r]`."""
    if condition.head == "both":
        return [part for side in condition.args for part in flatten_conjunction(side)]
    return [condition]


def build_divisibility(divisor: Term, multiple: Term) -> Term:
    """Return the condition that `divisor` divides `multiple`."""
    return Term("eq", (Term("mod", (multiple, divisor)), build_number(0)))


def get_integer_value(term: Term) -> int | None:
    """Return the value of `term` if it is a numeral or a negated numeral, and otherwise None."""
    if term.head == "neg" and term.args[0].head.isdigit():
        return -parse_number(term.args[0].head)
    return parse_number(term.head) if term.head.isdigit() else None


def add_constant(term: Term, amount: int) -> Term:
    """Return `term + amount`, with `amount` merged into a constant that `term` already adds."""
    if (constant := get_integer_value(term)) is not None:
        return build_number(constant + amount)
    if term.head in ("add", "sub") and (constant := get_integer_value(term.args[1])) is not None:
        return add_constant(term.args[0], amount + (constant if term.head == "add" else -constant))
    if amount == 0:
        return term
    return Term("add" if amount > 0 else "sub", (term, build_number(abs(amount))))


def is_integer_polynomial(term: Term, heads: tuple[str, ...] = ("sub", "neg")) -> bool:
    """Return whether `term` has only integers, variables, `+`, `*` and the operators `heads`."""
    return all(
        part.head in ("add", "mul", "group", *heads)
        if part.args
        else part.head.isdigit() or (len(part.head) == 1 and part.head not in "eE")
        for part in term.iter_subterms()
    )


def find_free_variables(term: Term) -> set[str]:
    """Return the names of the variables in `term` that no binder, such as a sum, binds."""
    if not term.args:
        is_constant = term.head.isdigit() or term.head in OPERATORS or term in (INFINITY, ELLIPSIS)
        return set() if is_constant or term.head == "list" else {term.head}
    if term.head in BINDERS:
        variable, scope, body = term.args
        while scope.head == "where":
            scope, body = scope.args[0], Term("both", (scope.args[1], body))
        return find_free_variables(scope) | (find_free_variables(body) - {variable.head})
    return set().union(*map(find_free_variables, term.args[term.head == "call" :]))
