"""Each form of claim holds for its sequence, and does not once a term is changed."""

import math

import pytest

from conjecture import verify
from conjecture.sequences.entry import Entry
from conjecture.sequences.exports import export_formula
from conjecture.sequences.formulas import macros
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import MissingTermError
from conjecture.terms import Term

CENTRAL = [math.comb(2 * n, n) for n in range(16)]
CATALAN = [term // (n + 1) for n, term in enumerate(CENTRAL)]
FACTORIALS = [math.factorial(n) for n in range(16)]
FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233]
PARTITIONS = [1, 1, 2, 3, 5, 7, 11, 15, 22, 30, 42, 56]
PASCAL = [math.comb(n, k) for n in range(5) for k in range(n + 1)]
ZETA_2 = list(map(int, "16449340668482264364724151666460"))

CASES = [
    ("a(n) == 1/2 (mod 3)", [2, 5, 8, 11], 0),
    ("a(p) == harmonic(p-1) (mod p^2) for primes p >= 5", [n * n for n in range(12)], 0),
    ("a(n) = Sum_{0<=k<n/2} 1", [0, 1, 1, 2, 2, 3], 0),
    ("a(n) = Sum_{n/2<k<=n} 1", [0, 1, 1, 2, 2, 3], 0),
    ("a(n) = Sum_{k=-oo..-n} 1/(-k)!/e + Sum_{k=0..n-1} 1/k!/e", [1, 1, 1, 1], 0),
    ("a(n) = n*BesselI(-1/2,1)/(sqrt(2/Pi)*cosh(1))", [0, 1, 2, 3], 0),
    ("a(n) = BarnesG(n)", [0, 1, 1, 1, 2, 12], 0),
    ("a(n) = n for n = 1, 3, ...", [7, 1, 7, 3, 7, 5], 0),
    ("Exponential g.f.: 1/(1-x)", FACTORIALS, 0),
    ("a(n) = 1*3*5*...*(2*n-1)", [1, 3, 15, 105, 945, 10395], 1),
    ("a(n) = 2^2 + 5^2 + ... + (3*n-1)^2", [4, 29, 93, 214, 410], 1),
    ("D-finite with recurrence (n+1)*a(n) + (2-4*n)*a(n-1)", CATALAN, 0),
    ("G.f.: 2F1((1/2, 1); (2); 4*x)", CATALAN, 0),
    ("G.f.: 1 + x*c^2(x)", CATALAN, 0),
    ("a(n) = B_n(1), where B_n(x) is the n-th Bell polynomial", [1, 1, 2, 5, 15, 52], 0),
    ("G.f.: 1/AGM(1,sqrt(1-16*x)), where AGM(x,y) = AGM((x+y)/2,sqrt(x*y))", [1, 4, 36, 400], 0),
    ("G.f. y(z) satisfies: y = 1 + z*y^2", CATALAN, 0),
    ("G.f. y=A(x) satisfies: 0 = (1-4*x)*y' - 2*y", CENTRAL, 0),
    ("E.g.f. A(x) satisfies: A'(x) = A(x)^2, A(0) = 1", FACTORIALS, 0),
    ("E.g.f. A(x) satisfies: A(x) = 1 + Integral A(x)^2 dx", FACTORIALS, 0),
    ("G.f. satisfies: A(x) = x*exp(Sum_{k>=1} A(x^k)/k)", [1, 1, 2, 4, 9, 20, 48, 115], 1),
    ("G.f. satisfies: x^2*A(x)^2*(1-4*x) = x^2", CENTRAL, 0),
    ("L.g.f.: 2*log(2/(1+sqrt(1-4*x)))", CENTRAL[1:], 1),
    ("G.f.: g/(2-g), where g = 1 + x*g^2", CENTRAL, 0),
    ("G.f.: 1/(1-g), where g*(1-g) = x", CATALAN, 0),
    ("G.f.: 1/Q(0), where Q(k) = 1 - (k+1)*x/(1 - (k+1)*x/Q(k+1))", FACTORIALS, 0),
    ("G.f.: 1/(1 - x/(1 - x/(1 - 2*x/(1 - 2*x/(1 - 3*x/(1 - 3*x/(1 - ...)))))))", FACTORIALS, 0),
    ("G.f.: Sum_{k>=0} x^k/((1-x)*(1-x^2)*...*(1-x^k))", PARTITIONS, 0),
    ("E.g.f.: 2*exp(x/2)*sinh(sqrt(5)*x/2)/sqrt(5)", FIBONACCI, 0),
    ("E.g.f.: cosh(sqrt(x))", ["1", "1/2", "1/12", "1/120"], 0),
    ("G.f.: 1F0(1/2;;4*x)", CENTRAL, 0),
    ("Expansion of phi(q)^2 in powers of q", [1, 4, 4, 0, 4, 8, 0, 0, 4, 4, 8], 0),
    ("Expansion of 1/f(-x) in powers of x", PARTITIONS, 0),
    ("E.g.f.: exp(y*(exp(x)-1))", [1, 0, 1, 0, 1, 1, 0, 1, 3, 1, 0, 1, 7, 6, 1], 0),
    ("G.f.: 1/(1-z*(1+t+t^2))", [1, 1, 1, 1, 1, 2, 3, 2, 1, 1, 3, 6, 7, 6, 3, 1], 0),
    ("G.f. G(t,z) satisfies G = 1 + z(1+t)G", PASCAL, 0),
    ("G.f. for column k: x^k/(1-x)^(k+1)", PASCAL, 0),
    ("Dirichlet g.f.: Product_{p prime} (1 + 1/p^s)", [1, 1, 1, 0, 1, 1, 1, 0, 0, 1, 1, 0], 1),
    ("Dirichlet g.f.: zeta(s)/(2^s - 1)", [0, 1, 0, 2, 0, 1, 0, 3, 0, 1], 1),
    ("Completely multiplicative with a(p) = p^2", [n * n for n in range(1, 13)], 1),
    ("Multiplicative with a(2^e) = 1, a(p^e) = p^e", [1, 1, 3, 1, 5, 3, 7, 1, 9, 5], 1),
    ("a(n*p) == a(n) (mod p^3) for all primes p >= 5 and positive integers n", CENTRAL, 0),
    ("a(n) is odd iff n+1 is a power of 2", CATALAN, 0),
    ("a(n) is odd iff n = 2^k - 1, k >= 0", CATALAN, 0),
    ("a(n) = Sum_{odd d divides n} 1", [1, 1, 2, 1, 2, 2, 2, 1, 3], 1),
    ("a(n) = f(n,1) with f(x,y) = if x > 0 then f(x-1,x*y) else y", FACTORIALS, 0),
    ("G.f.: theta_3(0,q)", [1, 2, 0, 0, 2, 0, 0, 0, 0, 2], 0),
    ("a(n+m) = a(n+1)*a(m) + a(n)*a(m-1) for m >= 1", FIBONACCI, 0),
    ("a(n) = (-1)^(n+1)*a(-n) for all n in Z", FIBONACCI, 0),
    ("a(n) = Sum_{i+j=n} binomial(n,i)*binomial(n,j)", CENTRAL, 0),
    ("a(n) = Integral_{x=0..4} x^n/sqrt(x*(4-x))/Pi dx", CENTRAL[:5], 0),
    ("a(n) = JacobiP(n,0,0,1)*GegenbauerC(n,1/2,1)*Pochhammer(1,n)", FACTORIALS, 0),
    ("Equals Sum_{k>=1} 1/k^2", ZETA_2, 1),
    ("Equals 2*Sum_{k>=1} (-1)^(k+1)/k^2 = Pi^2/6", ZETA_2, 1),
]


def get_verdict(claim, terms, offset=0):
    (result,) = verify(claim, terms, offset=offset, lookup=False)
    return result


@pytest.mark.parametrize(("claim", "terms", "offset"), CASES, ids=[case[0] for case in CASES])
def test_claim_holds_until_the_last_term_is_changed(claim, terms, offset):
    result = get_verdict(claim, terms, offset)
    assert result.verdict == "holds", result.message
    assert get_verdict(result.read_as, terms, offset).verdict == "holds"
    last_term = terms[-1] + 1 if isinstance(terms[-1], int) else "1"
    assert get_verdict(claim, [*terms[:-1], last_term], offset).verdict != "holds"


def test_counterexample_to_a_series_equation_is_the_first_wrong_term():
    result = get_verdict("G.f. satisfies A(x) = 1 + x*A(x)^2", [1, 1, 2, 5, 15, 42, 132])
    assert (result.verdict, result.checked) == ("fails", 4)
    assert (result.counterexample.expected, result.counterexample.found) == ("15", "14")


def test_series_equation_counts_only_the_terms_that_it_constrains():
    assert get_verdict("G.f. satisfies A(x) = A(x)", CATALAN).verdict == "unknown"
    assert get_verdict("G.f. satisfies A(x) + A(-x) = 2", [1, 7, 0, 8, 0, 9]).checked == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G.f. A(x) satisfies: A(x) = 1 + x*A(x)^2", CATALAN),
        ("G.f. A(x) satisfies: (1 - 4*x)*A(x)^2 = 1, with a(0) = 1", CENTRAL),
        ("E.g.f. A(x) satisfies: A'(x) = A(x)^2, with a(0) = 1", FACTORIALS),
        ("G.f. A(x,y) = 1/(1-x-x*y)", PASCAL),
    ],
)
def test_terms_are_computed_from_an_equation(text, expected):
    formula = parse_formula(text)
    assert list(compute_terms(formula, 0, len(expected), Budget())) == expected
    assert parse_formula(format_formula(formula)) == formula


def test_equation_with_two_solutions_computes_no_term():
    formula = parse_formula("G.f. A(x) satisfies: (1 - 4*x)*A(x)^2 = 1")
    with pytest.raises(MissingTermError, match=r"does not determine a\(0\)"):
        next(compute_terms(formula, 0, 3, Budget()))


@pytest.mark.parametrize(
    "text",
    [
        "a(n) = Sum_{k=0..n} binomial(n,k)^2",
        "a(n) = [x^n] (1+x)^(2*n)",
        "a(n) = (4*n-2)*a(n-1)/n for n > 0, with a(0) = 1",
        "a(n) = abs(floor((2*n)!/n!^2)) + Fibonacci(0)*Sum_{d|n+1} sigma_2(d)*(n mod 3)",
        "G.f.: 1/sqrt(1-4*x)",
        "G.f. A(x) satisfies: A(x)^2*(1-4*x) = 1, with a(0) = 1",
    ],
)
def test_exported_latex_is_read(text):
    assert get_verdict(export_formula("latex", text, Entry((1,)), ()), CENTRAL).verdict == "holds"


def test_every_macro_expands_to_operators():
    for name, definitions in macros._get_table().items():
        for arity in definitions:
            expansion = macros.expand_macro(name, [Term("n")] * arity)
            assert all(term.head != "call" for term in expansion.iter_subterms()), name


@pytest.mark.parametrize(
    ("claim", "direction"),
    [
        ("a(n) ~ 4^n/sqrt(Pi*n)", "converging"),
        ("Limit_{n->oo} a(n+1)/a(n) = 4", "converging"),
        ("a(n) ~ 3^n", "diverging"),
    ],
)
def test_asymptotic_is_a_trend_and_never_holds(claim, direction):
    result = get_verdict(claim, CENTRAL)
    assert (result.verdict, result.kind) == ("unknown", "asymptotic")
    assert result.to_json()["trend"]["direction"] == direction


@pytest.mark.parametrize(
    "claim",
    [
        "a(n) = n! (this is wrong)",
        "a(n) = n!, which is prime",
        "a(n) = n! - number of divisors of n",
        "a(n) = n!, squared",
        "a(n) = n! (except a(3) = 7)",
        "a(n) = n!. - _A. B_, Jan 01 2000 a(n) = 3^n",
        "a(n) = n! + harmonic(1/2,1)",
        "a(n) = n! + Bernoulli(-1,n)",
        "a(n) = 1 for n = 0, 1, ...",
        "a(n) = n! and 2*n = n",
        "Twice a(n) = n!",
        "log a(n) = n!",
        "Square of a(n) = n!",
        "First differences: a(n) = n!",
        "Inverse of e.g.f.: 1/(1-x)",
    ],
)
def test_claim_does_not_hold_by_omitting_a_part_of_it(claim):
    assert get_verdict(claim, FACTORIALS).verdict != "holds"


@pytest.mark.parametrize(
    ("claim", "terms"),
    [
        ("a(n) = 4n/2n", [2, 2, 2, 2, 2]),
        ("a(n) = abs(Fibonacci(-n,1))", FIBONACCI),
    ],
)
def test_true_claim_that_is_not_supported_does_not_fail(claim, terms):
    assert get_verdict(claim, terms).verdict == "unknown"


def test_a_users_claim_gets_none_of_the_conventions_of_entries():
    assert get_verdict("G.f.: 1/(1-x^2)", [1] * 10).verdict == "fails"
    result = get_verdict("a(n) = 2*a(n-1)", [1, 1, *(2**n for n in range(1, 12))])
    assert (result.verdict, result.holds_from) == ("fails", 2)
