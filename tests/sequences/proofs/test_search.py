import random

import pytest

from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.proofs.search import prove_formula

APERY = "n^3*a(n) = (34*n^3-51*n^2+27*n-5)*a(n-1) - (n-1)^3*a(n-2)"
THEOREMS = [
    ("a(n) = Sum_{k=0..n} binomial(n,k)^2", "a(n) = binomial(2*n,n)", 0),
    ("a(n) = Sum_{k=0..n} binomial(n,k)^2*binomial(n+k,k)^2", APERY, 2),
    ("a(n) = Sum_{k=0..floor(n/2)} binomial(n-k,k)", "a(n) = Fibonacci(n+1)", 0),
    ("a(n) = Sum_{k=0..2*n} (-1)^k*binomial(2*n,k)^3", "a(n) = (-1)^n*(3*n)!/n!^3", 0),
    ("a(n) = n!*Sum_{k=0..n} (-1)^k/k!", "a(n) = (n-1)*(a(n-1) + a(n-2))", 2),
    ("a(n) = Sum_{k=1..n} k^3", "a(n) = (n*(n+1)/2)^2", 0),
    ("a(n) = hypergeom([-n,-n],[1],1)", "a(n) = binomial(2*n,n)", 0),
    ("a(n) = Motzkin(n)", "G.f.: (1-x-sqrt(1-2*x-3*x^2))/(2*x^2)", 0),
    ("a(n) = binomial(n,floor(n/2))", "(n+1)*a(n) = 2*a(n-1) + 4*(n-1)*a(n-2)", 2),
    ("a(n) = floor(n^2/4)", "G.f.: x^2/((1-x)^3*(1+x))", 0),
    ("a(n) = 2*a(n-1) + 1, a(0) = 0", "a(n) = 2^n - 1", 0),
    ("G.f.: x/(1-x-x^2)", "a(n) = (((1+sqrt(5))/2)^n - ((1-sqrt(5))/2)^n)/sqrt(5)", 0),
    ("G.f.: (1+x^7)/(1-2*x)", "a(n) = 2*a(n-1)", 8),
    ("G.f.: (1-sqrt(1-4*x))/(2*x)", "a(n) = Catalan(n)", 0),
    ("G.f. A(x) satisfies: A(x) = 1 + x*A(x)^3", "a(n) = binomial(3*n,n)/(2*n+1)", 0),
    ("G.f.: Series_Reversion(x - x^2)/x", "(n+1)*a(n) = (4*n-2)*a(n-1)", 1),
    ("G.f.: hypergeom([1/2,1/2],[1],16*x)", "a(n) = binomial(2*n,n)^2", 0),
    ("E.g.f.: exp(-x)/(1-x)", "a(n) = n*a(n-1) + (-1)^n", 1),
    ("E.g.f.: cos(x)*exp(x)", "a(n) = 2*a(n-1) - 2*a(n-2)", 2),
    ("E.g.f.: -log(1-x)/(1-x)", "a(n) = n!*harmonic(n)", 0),
]
TERM_COUNT = 20


def prove(source, claim):
    formula = parse_formula(source)
    terms = list(compute_terms(formula, 0, TERM_COUNT, Budget()))
    return prove_formula(parse_formula(claim), formula, terms, 0, Budget(seconds=120))


@pytest.mark.parametrize(("source", "claim", "start"), THEOREMS)
def test_theorem_is_proved_from_its_first_index(source, claim, start):
    assert prove(source, claim).start == start


@pytest.mark.parametrize(("source", "claim"), [t[:2] for t in THEOREMS if "G.f.:" not in t[1]])
def test_claim_that_fails_after_the_listed_terms_is_not_proved(source, claim):
    assert prove(source, f"{claim} + binomial(n,{TERM_COUNT + 9})") is None


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("G.f.: 1/(1-x) + x^60", "a(n) = a(n-1)"),
        ("a(n) = 1", "G.f.: 1/(1-x) + x^60"),
        ("a(n) = 1 + binomial(60,n)*binomial(n,60)", "a(n) = 1"),
        ("a(n) = 1", "a(n) = 1 + floor(n/50)"),
        (
            "a(n) = Sum_{k=0..n} binomial(30,k)",
            "a(n) = Sum_{k=0..n} binomial(30,k) + binomial(n,31)",
        ),
        ("a(n) = n", "a(n) = n*(n-40)/(n-40) + 0^((n-40)^2)"),
        ("a(n) = n for n < 30", "a(n) = a(n-1) + 1"),
    ],
)
def test_late_exception_prevents_a_proof(source, claim):
    assert prove(source, claim) is None


def test_singular_index_of_a_source_recurrence_prevents_a_proof():
    """The recurrence leaves a(40) free, so it does not imply the closed form."""
    source = parse_formula("(n-40)*a(n) = 2*(n-40)*a(n-1)")
    terms = [2**n for n in range(TERM_COUNT)]
    assert prove_formula(parse_formula("a(n) = 2^n"), source, terms, 0, Budget()) is None


def test_random_sums_equal_their_reflection_and_not_their_truncation():
    """Ranges that end where the summand is not zero give boundary terms."""
    rng = random.Random(0)
    for _ in range(8):
        top = f"{rng.randint(-1, 2)}*n + {rng.randint(-1, 1)}*K + {rng.randint(-2, 2)}"
        summand = f"({rng.choice([-1, 1, 2])})^K*binomial({top}, K + {rng.randint(-1, 1)})"
        upper = rng.choice(["n", "n + 1", "2*n", "floor(n/2)"])
        source = f"a(n) = Sum_{{k=0..{upper}}} {summand.replace('K', 'k')}"
        negated = f"a(n) = Sum_{{k=-({upper})..0}} {summand.replace('K', '(-k)')}"
        assert prove(source, negated), source
        assert prove(source, f"{negated} + binomial(n,25)") is None, source
