import pytest
import sympy

from conjecture import InputError
from conjecture.sequences.exports.symbolic import convert_formula
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula

n, x = sympy.symbols("n x")
a = sympy.Function("a")


@pytest.mark.parametrize(
    "expression",
    [
        "binomial(2*n,n)/(n+1) - floor(n/3)^2",
        "Sum_{k=0..n} Fibonacci(k)*(n mod 3)",
        "Sum_{d|n} phi(d)*[d > 2]",
        "Product_{k=1..n} (2*k-1) + sigma(n) + round(n/2)",
    ],
)
def test_converted_closed_form_has_the_same_values(expression):
    formula = parse_formula(f"a(n) = {expression}")
    [equation] = convert_formula(formula)
    values = [equation.rhs.subs(n, index).doit() for index in range(1, 8)]
    assert values == list(compute_terms(formula, 1, 7, Budget()))


def test_converted_recurrence_can_be_solved():
    rule, initial = convert_formula(parse_formula("a(n) = 2*a(n-1) + 1, a(0) = 0"))
    assert sympy.rsolve(rule, a(n), {initial.lhs: initial.rhs}) == 2**n - 1


def test_differential_equation_has_derivatives():
    formula = parse_formula("E.g.f. A(x) satisfies: A'(x) = 1 + A(x)^2")
    function = sympy.Function("A")(x)
    assert convert_formula(formula) == [sympy.Eq(function.diff(x), 1 + function**2)]


def test_form_without_a_counterpart_is_refused():
    with pytest.raises(InputError, match="sympy has no object"):
        convert_formula(parse_formula("Numbers n such that n^2 + 1 is prime"))
