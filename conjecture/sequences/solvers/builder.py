"""Building formula terms with Python's operators: `3 * a(n - 1) + 1`.

The operators drop neutral elements and fold a sign into the addition, so computed coefficients
need no special cases: `1 * x**1 + -2 * x**0` is the term `x - 2`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from conjecture.sequences.formulas.formula import (
    INFINITY,
    Equation,
    Form,
    Formula,
    add_constant,
    build_call,
    build_number,
)
from conjecture.sequences.formulas.operators import build_operation
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.terms import Term

type Operand = Expression | Term | Exact

_ZERO = Term("0")
_ONE = Term("1")
_MINUS_ONE = Term("neg", (_ONE,))


def to_term(operand: Operand) -> Term:
    """Return `operand` as a term. A fraction has its sign in the numerator."""
    if isinstance(operand, Expression):
        return operand.term
    if isinstance(operand, Term):
        return operand
    if operand.denominator == 1:
        return build_number(int(operand.numerator))
    return Term("div", (to_term(int(operand.numerator)), to_term(int(operand.denominator))))


def _strip_sign(term: Term) -> Term | None:
    """Return `term` without the minus sign that it starts with, or None if it has none."""
    match term:
        case Term("neg", (operand,)):
            return operand
        case Term("mul" | "div", (left, right)) if unsigned := _strip_sign(left):
            return Term(term.head, (unsigned, right))
    return None


def _add(left: Term, right: Term) -> Term:
    if _ZERO in (left, right):
        return right if left == _ZERO else left
    unsigned = _strip_sign(right)
    return Term("sub", (left, unsigned)) if unsigned else Term("add", (left, right))


def _multiply(left: Term, right: Term) -> Term:
    if _ONE in (left, right):
        return right if left == _ONE else left
    return Term("neg", (right,)) if left == _MINUS_ONE else Term("mul", (left, right))


def _divide(left: Term, right: Term) -> Term:
    return left if right == _ONE else Term("div", (left, right))


def _exponentiate(base: Term, exponent: Term) -> Term:
    if exponent == _ZERO:
        return _ONE
    return base if exponent == _ONE else Term("pow", (base, exponent))


@dataclass(frozen=True, slots=True)
class Expression:
    """A term with arithmetic operators. The other operand may be a term or an exact number."""

    term: Term

    def __add__(self, other: Operand) -> Expression:
        return Expression(_add(self.term, to_term(other)))

    def __sub__(self, other: Operand) -> Expression:
        return Expression(Term("sub", (self.term, to_term(other))))

    def __mul__(self, other: Operand) -> Expression:
        return Expression(_multiply(self.term, to_term(other)))

    def __rmul__(self, other: Operand) -> Expression:
        return Expression(_multiply(to_term(other), self.term))

    def __truediv__(self, other: Operand) -> Expression:
        return Expression(_divide(self.term, to_term(other)))

    def __mod__(self, other: Operand) -> Expression:
        return apply_operator("mod", self, other)

    def __pow__(self, other: Operand) -> Expression:
        return Expression(_exponentiate(self.term, to_term(other)))

    def __neg__(self) -> Expression:
        return apply_operator("neg", self)


def to_expression(operand: Operand) -> Expression:
    return Expression(to_term(operand))


def apply_operator(name: str, *operands: Operand) -> Expression:
    """Apply the operator `name`, which is a key of `OPERATORS`."""
    return Expression(build_operation(name, *map(to_term, operands)))


def declare_sequence(name: str) -> Callable[..., Expression]:
    """Return a function from indices to the call `name(indices)`."""
    return lambda *indices: Expression(build_call(name, *map(to_term, indices)))


ONE = Expression(_ONE)
d, j, k, n, x = (Expression(Term(name)) for name in "djknx")
a, b, c, T = map(declare_sequence, "abcT")
PI, E = apply_operator("Pi"), apply_operator("E")


def build_index(shift: int) -> Expression:
    """Return `n + shift`."""
    return Expression(add_constant(n.term, shift))


def add_all(summands: Iterable[Expression]) -> Expression:
    return sum(summands, Expression(_ZERO))


def multiply_all(factors: Iterable[Expression]) -> Expression:
    return reduce(Expression.__mul__, factors, ONE)


def build_quotient(powers: Sequence[tuple[Expression, Exact]]) -> Expression:
    """Return the product of the (base, exponent) `powers`, with negative exponents as a divisor."""
    numerator, denominator = (
        multiply_all(base ** (sign * exponent) for base, exponent in powers if sign * exponent > 0)
        for sign in (1, -1)
    )
    return numerator / denominator


def prepend_factor(factor: Operand, product: Operand) -> Expression:
    """Multiply without adding parentheses: `2` and `x*y/z` give `2*x*y/z`, not `2*(x*y/z)`."""
    match to_term(product):
        case Term("mul" | "div" as head, (left, right)):
            return apply_operator(head, prepend_factor(factor, left), right)
    return to_expression(factor) * product


def build_polynomial(coefficients: Iterable[Exact], lowest_power: int = 0) -> Expression:
    """Return the polynomial in x whose `coefficients` are in order of increasing power."""
    pairs = enumerate(coefficients, lowest_power)
    return add_all(
        to_expression(coefficient) * x**power for power, coefficient in pairs if coefficient
    )


def build_coefficient(power: Expression, series: Expression) -> Expression:
    """Return the coefficient of x^`power` in `series`."""
    return Expression(Term("coefficient", (x.term, power.term, series.term)))


def build_range(low: Operand, high: Operand = INFINITY) -> Term:
    return Term("range", (to_term(low), to_term(high)))


def build_divisors(multiple: Operand) -> Term:
    return Term("divisors", (to_term(multiple),))


def build_sum(variable: Expression, domain: Term, summand: Expression) -> Expression:
    return Expression(Term("sum", (variable.term, domain, summand.term)))


def build_product(variable: Expression, domain: Term, factor: Expression) -> Expression:
    return Expression(Term("product", (variable.term, domain, factor.term)))


def build_occurrence_count(variable: Expression, offset: int, value: Operand) -> Expression:
    """Return how many terms before a(n) equal `value`, as a sum over `variable`."""
    is_equal = apply_operator("eq", a(variable), value)
    return build_sum(variable, build_range(offset, n - 1), is_equal)


def build_least(variable: Expression, low: Operand, *conditions: Operand) -> Expression:
    """Return the least `variable` >= `low` that satisfies `conditions`."""
    domain = build_range(low)
    for condition in conditions:
        domain = Term("where", (domain, to_term(condition)))
    return Expression(Term("least", (variable.term, domain, variable.term)))


def build_equation(left: Operand, right: Operand, guard: Expression | None = None) -> Equation:
    return Equation(to_term(left), to_term(right), guard.term if guard else None)


def build_initial_values(name: str, offset: int, values: Sequence[Exact]) -> tuple[Equation, ...]:
    """Return the equations `name(offset) = values[0]`, `name(offset + 1) = values[1]`, ..."""
    sequence = declare_sequence(name)
    return tuple(build_equation(sequence(i), value) for i, value in enumerate(values, offset))


def define_terms(right: Expression, *equations: Equation) -> Formula:
    """Return the formula `a(n) = right`, with further `equations`."""
    return Formula(Form.TERMS, (build_equation(a(n), right), *equations))


def define_reindexed(equations: Iterable[Equation], start: int, offset: int) -> Formula:
    """Return `equations`, in which the first term is a(`start`), as a formula for `offset`.

    If the two differ, `equations` define a helper b.
    """
    if start == offset:
        return Formula(Form.TERMS, tuple(equations))
    renaming = {"a": Term("b")}
    helpers = (
        Equation(e.left.substitute(renaming), e.right.substitute(renaming)) for e in equations
    )
    return define_terms(b(build_index(start - offset)), *helpers)


def define_generating_function(series: Expression) -> Formula:
    return Formula(Form.GF, body=series.term)


def parse_table_entry(text: str, parameters: str) -> Term:
    """Parse a literal in a solver's table. `parameters` has one letter for each free variable."""
    return parse_formula(f"a(n) = 0, b({','.join(parameters)}) = {text}").equations[1].right
