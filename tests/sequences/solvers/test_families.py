"""Each family is found by its own solver, continues correctly, and verifies as printed."""

from itertools import pairwise
from math import gcd
from random import Random

import pytest
from sympy import primerange

from conjecture import InputError, verify
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.solvers import (
    back_references,
    beatty,
    closures,
    concatenations,
    conditions,
    convolutions,
    eta,
    filtered_triangles,
    greedy,
    morphic,
    nested,
    nonlinear,
    parametric,
    prime_values,
    products,
    q_sums,
    radix,
    ratios,
    reciprocals,
    regular,
    representations,
    self_transforms,
)

UNUSED = "(Sum_{j=0..n-1} [a(j) = k] = 0)"
LEAST_IMAGE = "{0}*a(Min_{{k>=0, ({0}*a(k) + 1 > a(n-1))}} k) + 1"
SELECTED = "b(n) = Min_{{m>=b(n-1)+1, ({})}} m, b(0) = {}"
CASES = [
    (morphic, 40, "FixedPoint(0->01,1->02,2->0,n)"),
    (morphic, 30, "FixedPoint(0->10,1->011,n)"),
    (morphic, 40, "2*FixedPoint(1->10,0->01,n) - 1"),
    (morphic, 25, "Numbers n such that FixedPoint(00->0010,1->011,n-1) = 1"),
    (morphic, 40, "a(n) = a(n-1) + FixedPoint(2->213,1->2,3->21,n-1), a(0) = 7"),
    (morphic, 30, "Kolakoski(1,3,n+1)"),
    (regular, 100, "(-1)^hammingweight(bitand(n,2*n))"),
    (regular, 90, "hammingweight(n)^2"),
    (regular, 60, "binomial(2*n,n) mod 5"),
    (beatty, 150, "floor(n*sqrt(7) + 1/2) + 3"),
    (beatty, 150, "floor((n+2)/sqrt(3)) - floor((n+1)/sqrt(3))"),
    (self_transforms, 14, "a(n) = Sum_{k=0..n-1} 3^k*a(k)*a(n-1-k), a(0) = 1"),
    (self_transforms, 14, "a(n) = Sum_{k=0..n-2} binomial(n-2,k)*a(k), a(0) = 1, a(1) = 1"),
    (self_transforms, 14, "a(n) = (Sum_{k=1..n} a(n-k)*(Sum_{d|k} 2*d*a(d-1)))/n, a(0) = 1"),
    (ratios, 12, "Product_{k=0..n-1} (3*k+1)!/(n+k)!"),
    (ratios, 9, "5*3^(n^2)"),
    (nonlinear, 6, "a(n) = a(n-1)^3 - 3*a(n-1), a(0) = 3"),
    (nonlinear, 11, "a(n) = a(n-1)^2 - n*a(n-2) + 3, a(0) = 1, a(1) = 2"),
    (q_sums, 25, "G.f.: Sum_{k>=0} x^(k^2)/Product_{j=1..k} (1 + x^(2*j))"),
    (eta, 25, "G.f.: Product_{k>=1} (1-x^(17*k))*(1-x^(17*k-3))*(1-x^(17*k-14))/(1-x^k)"),
    (products, 25, "G.f.: (Sum_{k=0..27} (1 + 9*min(k,27-k))*x^k)/((1-x^11)*(1-x^16))"),
    (nested, 30, "a(n) = a(n-a(n-1)) + a(n-a(n-2)), a(0) = 1, a(1) = 1"),
    (back_references, 25, "a(n) = a(n-1) + a(n-2^logint(n,2)), a(0) = 2, a(1) = 5"),
    (back_references, 25, "a(n) = 2*a(n-1) - a(floor(2*n/3)), a(0) = 1, a(1) = 4, a(2) = 6"),
    (closures, 20, "Numbers n >= 1 such that 30^n mod n = 0"),
    (closures, 20, f"a(n) = min({LEAST_IMAGE.format(2)},{LEAST_IMAGE.format(3)}), a(0) = 1"),
    (closures, 20, "a(n) = valuation(b(n),5), " + SELECTED.format("10^m mod m = 0", 1)),
    (radix, 25, "a(n) = 10*a(3*floor(n/7)) + (n mod 7), a(0) = 0"),
    (prime_values, 15, "Numbers n >= 1 such that 77*n - 30 is prime"),
    (prime_values, 15, "Numbers n >= 1 such that 2*n^2 - 3*n + 12 is prime"),
    (prime_values, 12, "a(n) = 3*b(n)^2 + 2, " + SELECTED.format("isprime(3*m^2+2)", 0)),
    (prime_values, 9, "a(n) = b(n)^3 + 4, " + SELECTED.format("isprime(m^3+4)", 1)),
    (
        prime_values,
        12,
        "a(n) = b(n)^2 + 4, " + SELECTED.format("isprime(m) and isprime(m^2+4)", 3),
    ),
    (
        prime_values,
        12,
        "a(n) = rebase(b(n),3,10), " + SELECTED.format("isprime(rebase(m,3,10))", 2),
    ),
    (convolutions, 15, "Sum_{k=0..n} prime(k+1)*Lucas(n+2-k)"),
    (convolutions, 25, "Sum_{k=1..floor((n+2)/2)} issquare(k)*floor((n+2-k)*GoldenRatio)"),
    (parametric, 15, "omega(Lucas(n+1))"),
    (parametric, 12, "floor((n+2)/frac((n+2)*sqrt(5)))"),
    (parametric, 15, "Min_{k>=1, ((3^k-1) mod (3*n+4) = 0)} k"),
    (parametric, 20, "Product_{d|n+1} (2^d-1)^mu((n+1)/d)"),
    (parametric, 20, "Min_{k>=0, ((5^k-n-1) mod 47 = 0)} k"),
    (parametric, 20, "(Sum_{d|gcd(n+6,6)} phi(d)*binomial((n+6)/d,6/d))/(n+6)"),
    (parametric, 20, "Sum_{k=0..n} (logint(5^k,2) + 1)"),
    (parametric, 20, "(n+1)*10^(logint((n+1)^3,10)+1) + (n+1)^3"),
    (parametric, 20, "Sum_{k=-9..9} Sum_{j=-9..9} [2*k^2 + k*j + 3*j^2 = n]"),
    (parametric, 20, "n + 1 - Product_{p|n+1, p prime} (p^valuation(n+1,p) - 1)"),
    (parametric, 12, "floor(Pi*10^n)"),
    (eta, 25, "G.f.: theta3(x)*theta3(x^3)*theta3(x^5)*theta3(x^13)"),
    (conditions, 20, "Primes n such that isprime(n-2) + isprime(n+2) > 0"),
    (conditions, 20, "Primes n such that 2^((n-1)/gcd(n-1,5)) mod n > 1"),
    (conditions, 20, "Primes n such that MultiplicativeOrder(7,n) = n - 1"),
    (conditions, 20, "Primes n such that Sum_{k=0..sqrtint(n)} issquare(n - 27*k^2) > 0"),
    (conditions, 25, "Primes n such that (n mod 11 = 2 or n mod 11 = 3 or n mod 11 = 7)"),
    (conditions, 25, "Primes n such that n mod 7 != 3 and n mod 7 != 6"),
    (
        conditions,
        25,
        "Numbers n >= 1 such that Sum_{d in digits(n,4)} [d = 1] = 1 "
        "and Sum_{d in digits(n,4)} [d = 2] = 2",
    ),
    (conditions, 25, "Numbers n >= 0 such that bitand(bitand(n,floor(n/2)),floor(n/4)) = 0"),
    (representations, 15, "PowerSum(n+1,4,7,1)"),
    (representations, 25, "PowerSum(n+1,3,4,0)"),
    (representations, 30, "PowerSumCount(n,4,2,0)"),
    (representations, 20, "Numbers n >= 1 such that DistinctPowerSumCount(n,3,2,1) = 2"),
    (reciprocals, 25, "G.f.: 1/(1-x-x^15)"),
    (reciprocals, 25, "G.f.: x^2*(1-x)/(1-x-x^9+x^17)"),
    (reciprocals, 25, "([x^n] 1/(1+x^3+x^14)) mod 2"),
    (reciprocals, 25, "([x^n] x^14/(1+x+x^15)) mod 2"),
    (greedy, 25, f"a(n) = Min_{{k>=1, (gcd(k,a(n-1)) > 1), {UNUSED}}} k, a(0) = 1, a(1) = 2"),
    (
        greedy,
        20,
        f"a(n) = a(n-1) + b(n-1), b(n) = Min_{{k>=b(n-1)+1, {UNUSED}}} k, "
        "a(0) = 1, b(0) = 2, b(1) = 4, b(2) = 5",
    ),
]


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize(("solver", "count", "rule"), CASES, ids=[case[2][:40] for case in CASES])
def test_a_family_is_continued_and_verifies_as_printed(solver, count, rule, offset):
    terms = extend_sequence(parse_formula(rule), (), 0, count + 4)
    assert len(terms) == count + 4
    formulas = [fit.formula for fit in solver.find_fits(terms[:count], offset)]
    correct = [f for f in formulas if extend_sequence(f, terms[:count], offset, 4) == terms[count:]]
    assert correct
    (verdict,) = verify(format_formula(correct[0]), terms, offset=offset)
    assert verdict.verdict == "holds"


@pytest.mark.parametrize("solver", [morphic, regular, beatty, nested, q_sums, reciprocals])
def test_a_random_word_has_no_fit(solver):
    rng = Random(0)
    for _ in range(10):
        assert not list(solver.find_fits([rng.randrange(2) for _ in range(60)], 0))


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("FixedPoint(3,n)", "needs a substitution"),
        ("0->01", "first argument of FixedPoint"),
        ("RootOf(sin(x),1)", "expected a polynomial"),
        ("RootOf((x^99+1)^99,1)", "degree 100"),
    ],
)
def test_a_malformed_word_or_root_names_its_cause(claim, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(f"a(n) = {claim}")


@pytest.mark.parametrize("claim", ["FixedPoint(0->1,1->0,n)", "RootOf(x^2+1,1)"])
def test_an_undefined_word_or_root_is_unknown(claim):
    (verdict,) = verify(f"a(n) = {claim}", "0,1,0,0,1")
    assert verdict.verdict == "unknown"


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    ("first_rows", "is_selected"),
    [
        ([[1], [1, 1]], lambda n, k, value: value % 2 and value != 1),
        ([[1], [1, 1], [1, 4, 1]], lambda n, k, value: 2 * k > n and value % 2 == 0),
        ([[1], [3, 2]], lambda n, k, value: value != 2),
    ],
)
def test_selected_elements_of_a_triangle_are_continued(first_rows, is_selected, offset):
    rows = list(first_rows)
    while len(rows) < 30:
        rows.append([rows[-1][0], *map(sum, pairwise(rows[-1])), rows[-1][-1]])
    terms = [x for n, row in enumerate(rows) for k, x in enumerate(row) if is_selected(n, k, x)]
    fits = filtered_triangles.find_fits(terms[:20], offset)
    assert terms[20:40] in [extend_sequence(fit.formula, terms[:20], offset, 20) for fit in fits]


def list_divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    "list_row",
    [
        lambda n: map(int, str(n**3)),
        lambda n: map(int, f"{2 * n - 1:o}"),
        lambda n: map(int, str(7 ** (n - 1))[::-1]),
        list_divisors,
        lambda n: list_divisors(n)[-2::-1],
        lambda n: [n for k in range(1, n + 1) if gcd(n, k) == 1],
    ],
)
def test_concatenated_lists_are_continued(list_row, offset):
    terms = [term for n in range(1, 40) for term in list_row(n)]
    fits = concatenations.find_fits(terms[:20], offset)
    assert terms[20:40] in [extend_sequence(fit.formula, terms[:20], offset, 20) for fit in fits]


@pytest.mark.parametrize("solver", [conditions, representations])
def test_a_random_set_has_no_fit(solver):
    rng = Random(0)
    primes = list(primerange(400))
    for domain in [range(1, 80), primes] * 5:
        assert not list(solver.find_fits(sorted(rng.sample(domain, 25)), 0))
