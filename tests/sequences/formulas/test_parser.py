import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conjecture import InputError
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Equation, Form, Formula, N, build_call
from conjecture.sequences.formulas.operators import OPERATORS, build_operation
from conjecture.sequences.formulas.parser import parse_claim, parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import (
    format_number,
)
from conjecture.terms import Term


def format_first_terms(text, count, offset=0):
    return ",".join(map(format_number, compute_terms(parse_formula(text), offset, count, Budget())))


# fmt: off
FORMULA_CASES = [
    ("a(n) = 2n(n+1)", 0, "0,4,12,24"),
    ("a(n) = n(n+1)^2", 0, "0,4,18,48"),
    ("a(n) = (n (n + 3)/2)!/((n - 1)(n + 2)/2)!.", 1, "2,60,3024"),
    ("a(n) = n!/2!(n-2)!", 2, "1,3,6,10"),
    ("a(n) = -n^2 + 2^-n", 0, "1,-1/2,-15/4"),
    ("a(n) = 2^2^n", 0, "2,4,16,256"),
    ("a(n) = n^2 + 1 mod 3", 0, "1,2,2,1"),
    ("a(n) = 1 + n%3*2 + if(n == 3, 10, 0)", 0, "1,3,5,11"),
    ("a(n) = gcd(n,4) == 2", 0, "0,0,1,0"),
    ("Expansion of x/[(1-x)*(1-2x)]", 0, "0,1,3,7"),
    ("Expansion of x*exp(x)", 0, "0,1,2,3"),
    ("a(1) = 6, a(n+1) = a(n)/2 if a(n) is even, otherwise 3*a(n) + 1", 1, "6,3,10,5,16"),
    ("a(n) = n - (n mod 3)", 0, "0,0,0,3"),
    ("a(n) = 7^(10^30 + n) mod 10", 0, "1,7,9,3"),
    ("a(n) = floor(n/2) + ceiling(n/3)", -2, "-1,-1,0,1,2,2"),
    ("a(n) = [n/2] + [n > 2]", 0, "0,0,1,2,3"),
    ("a(n) = floor(n*(1+sqrt(5))/2)", 1, "1,3,4,6,8,9,11"),
    ("a(n) = floor(n*r), where r = Pi", 1, "3,6,9,12,15,18,21,25"),
    ("a(n) = floor(log_2(n))", 1, "0,1,1,2,2,2,2,3"),
    ("a(n) = (2n-1)!! + n!!!", 0, "2,2,5,18,109"),
    ("a(n) = binomial(2n,n) - C(n,2)", 0, "1,2,5,17"),
    ("a(n) = binomial(-2,n) + binomial(1/2,n)", 0, "2,-3/2,23/8"),
    ("a(n) = gcd(n,4,6) + prime(n) + sigma(n) + phi(n)", 1, "5,9,12,18"),
    ("a(n) = sigma_2(n) - Omega(n) + omega(n)*mu(n)", 1, "1,3,8,19"),
    ("a(n) = Fibonacci(n) + Lucas(n)", -1, "0,2,2,4,6"),
    ("a(n) = |Stirling1(n,2)|", 2, "1,3,11,50"),
    ("a(n) = n XOR 5", 0, "5,4,7,6"),
    ("a(n) = Sum_{k=0..n} k^2 + 1", 0, "1,2,6,15"),
    ("a(n) = Sum_{k=1..n} n mod k", 1, "0,0,1,1,4,3"),
    ("a(n) = 2*Sum_{k=1..n} k + k^2", 1, "4,16,40"),
    ("a(n) = Sum_{i=1..n} Sum_{j=1..i} j", 1, "1,4,10,20"),
    ("a(n) = sum(k^3, k=1..n)", 1, "1,9,36"),
    ("a(n) = Product_{d|n} d", 1, "1,2,3,8,5,36"),
    ("a(n) = Sum_{p|n, p prime} p", 1, "0,2,3,2,5,5"),
    ("a(n) = Sum_{d|n, d == 1 mod 4} d", 1, "1,1,1,1,6"),
    ("a(n) = Sum_{d in digits(n,10)} d^2", 11, "2,5,10"),
    ("a(n) = [x^n] (1+x+x^2)^n", 0, "1,1,3,7,19"),
    ("a(0) = a(1) = 1; a(n) = a(n-1) + a(n-2) for n > 1.", 0, "1,1,2,3,5"),
    ("For n > 2, a(n) = 2a(n-1), with a(1) = 5, a(2) = 1. - _A. B_, Jan 05 2011", 1, "5,1,2,4"),
    ("a(n+3) = a(n+1) + a(n), a(0)=3, a(1)=0, a(2)=2", 0, "3,0,2,3,2,5"),
    ("a(1) = 1, a(2n) = 2a(n) - 1, a(2n+1) = 2a(n) + 1", 1, "1,1,3,1,3,5,7"),
    ("a(n) = n/2 if n is even, otherwise 3n+1", 1, "4,1,10,2"),
    ("a(n) = if n < 2 then 1 else n*a(n-1)", 0, "1,1,2,6"),
    ("a(n) = 2^n for n >= 2, a(n) = n for n = 0, 1", 0, "0,1,4,8"),
    ("a(n) = b(n^2) mod 7, b(n) = b(n-1) + n, b(0) = 0", 30, "3,3,3"),
    ("n^2 \u2212 1", 0, "-1,0,3"),
    ("G.f.: x/(1-x-x^2)", 0, "0,1,1,2,3"),
    ("G.f.: 1/(1-x)(1-x^2)", 0, "1,1,2,2,3"),
    ("G.f.: (1 - sqrt(1-4z))/(2z)", 0, "1,1,2,5,14"),
    ("Expansion of Product_{k>=1} 1/(1-q^k)", 0, "1,1,2,3,5,7,11"),
    ("G.f.: 1/x + Sum_{k>=1} x^(k^2)", -1, "1,0,1,0,0,1"),
    ("E.g.f.: exp(exp(x)-1)", 0, "1,1,2,5,15"),
    ("E.g.f.: -LambertW(-x)", 1, "1,2,9,64"),
    ("T(n,k) = binomial(n,k) for 0 <= k <= n", 0, "1,1,1,1,2,1"),
    ("T(n,k) = k*T(n-1,k) + T(n-1,k-1), 1 <= k <= n, with T(1,1) = 1", 1, "1,1,1,1,3,1"),
    ("Numbers k such that k^2 + 1 is prime", 1, "1,2,4,6,10"),
    ("Primes p such that p + 2 is prime", 1, "3,5,11,17"),
    ("Euler transform of b(n) = n", 0, "1,1,3,6,13"),
    ("Euler transform of period 2 sequence [1, 0]", 0, "1,1,1,2,2,3,4"),
]
# fmt: on


@pytest.mark.parametrize(("text", "offset", "expected"), FORMULA_CASES)
def test_formula_has_expected_terms(text, offset, expected):
    assert format_first_terms(text, expected.count(",") + 1, offset) == expected


@pytest.mark.parametrize("text", [text for text, _, _ in FORMULA_CASES])
def test_printed_formula_parses_to_the_same_formula(text):
    assert parse_formula(format_formula(parse_formula(text))) == parse_formula(text)


def _extend_expressions(inner):
    with_literal_arguments = ("hypergeom", "rootof", "fixedpoint")
    operators = [e for e in OPERATORS.values() if e.arity and e.name not in with_literal_arguments]
    common_operators = [
        OPERATORS[name] for name in ("add", "sub", "mul", "div", "mod", "pow", "neg", "lt")
    ]
    operations = st.sampled_from(operators + common_operators * 12).flatmap(
        lambda operator: st.tuples(*[inner] * operator.arity).map(
            lambda args: build_operation(operator.name, *args)
        )
    )
    loops = st.tuples(st.sampled_from(["sum", "product"]), inner, inner).map(
        lambda p: Term(
            p[0], (Term("k"), Term("range", (Term("1"), p[1])), p[2].substitute(SEVEN_TO_K))
        )
    )
    return st.one_of(
        operations, operations, operations, loops, inner.map(lambda index: build_call("a", index))
    )


SEVEN_TO_K = {"7": Term("k")}
expressions = st.recursive(
    st.sampled_from([N, *map(Term, "0127")]), _extend_expressions, max_leaves=8
)


@settings(max_examples=600)
@given(expressions)
def test_parsing_undoes_printing(expression):
    formula = Formula(Form.TERMS, (Equation(build_call("a", N), expression),))
    assert parse_formula(format_formula(formula)) == formula


TOKENS = [*"ankxdpT()[]{}+-*/^!|=<>,;.:012 ", "a(n)", "Sum_{", "..", " mod ", " for ", " if "]
TOKENS += [" otherwise ", "G.f.: ", "Euler transform of ", "Numbers k such that ", "floor(", " or "]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(TOKENS), max_size=14).map("".join))
def test_arbitrary_text_parses_or_raises_input_error(text):
    try:
        assert format_formula(parse_formula(text))
    except InputError as error:
        assert str(error).startswith("cannot read")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a(n) = n +* 2", "column 11"),
        ("a(n) = (n + 1", "ends too early"),
        ("a(n) = Fibonaci(n)", "Did you mean `fibonacci`"),
        ("a(n) = y*n", "`y` is not defined"),
        ("a(n) = 1 000*n", "nothing stands between"),
        ("a(n) = binomial(n)", "takes 2 argument"),
        ("a(n) = " + "AGM(" * 25 + "n" + ",1)" * 25, "too large"),
        ("a(n) = __import__('os')", "not expected"),
        ("a(n) = " + "(" * 5000 + "n" + ")" * 5000, "nested"),
        ("a(n) = " + "n+" * 200_000, "characters"),
    ],
)
def test_parse_error_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text)


def test_conjecture_label_is_detected():
    assert parse_claim("Empirical g.f.: 1/(1-x)").conjectural
    assert not parse_claim("G.f.: 1/(1-x)").conjectural


@pytest.mark.parametrize(
    "text", ["G.f.: x*call(1-x)", "a(n) = coefficient(n)", "G.f. G(t,z) satisfies G G(t,z) (1+t)G"]
)
def test_malformed_calls_are_refused(text):
    with pytest.raises(InputError):
        parse_formula(text)
