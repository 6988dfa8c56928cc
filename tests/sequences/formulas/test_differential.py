"""Seeded random formulas must have the same values here and in PARI/GP.

`CONJECTURE_DIFFERENTIAL_COUNT` sets the number of formulas of each kind, for a longer run.
"""

import os
import random
import shutil
import subprocess

import pytest

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import EvaluationError, format_number, is_exact

pytestmark = pytest.mark.skipif(not shutil.which("gp"), reason="needs PARI/GP: install pari-gp")

FORMULA_COUNT = int(os.environ.get("CONJECTURE_DIFFERENTIAL_COUNT", "100"))
TERM_COUNT = 8


def create_templates(shared, different):
    """Return pairs of a template in our notation and the equivalent one in PARI/GP."""
    return [(text, text) for text in shared.split()] + list(different.items())


INTEGER_LEAVES = create_templates("n n n (n-4) (2*n+1) (-n) 2 3 (-2) 7 (1/2) (n/3)", {})
INTEGER_TEMPLATES = create_templates(
    "(@+@) (@-@) (@*@) (@/@) (@^2) (@^(n-3)) floor(@) abs(@) sign(@) max(@,@) min(@,@) round(@)"
    " gcd(@,@) lcm(@,@) kronecker(@,@) valuation(@,2) fibonacci(@) sigma(@) omega(@) core(@)"
    " bigomega(@) moebius(@) eulerphi(@) numdiv(@) numbpart(@) bitxor(@,@) bitand(@,@) bitor(@,@)"
    " sqrtint(@) logint(@,3) sumdigits(@,3) hammingweight(@) issquare(@) isprime(@) truncate(@)"
    " frac(@) numerator(@) denominator(@) primepi(@) binomial(@,n) sqrtnint(@,3)",
    {
        "(@ mod 5)": "((u->u-5*floor(u/5))(@))",
        "ceiling(@)": "ceil(@)",
        "nextprime(@)": "nextprime(@+1)",
        "Bernoulli(@)": "bernfrac(@)",
        "Stirling1(n+9,@)": "((k->if(k<0,0,stirling(n+9,k,1)))(@))",
        "Hermite(n,@)": "polhermite(n,@)",
        "ChebyshevU(n,@)": "polchebyshev(n,2,@)",
        "LegendreP(n,@)": "pollegendre(n,@)",
        "Laguerre(n,2,@)": "pollaguerre(n,2,@)",
        "floor(@*sqrt(2))": "floor(@*sqrt(2))",
        "(Sum_{k=1..n} k*@)": "sum(k=1,n,k*@)",
        "(Sum_{d|n+1} d*@)": "sumdiv(n+1,d,d*@)",
    },
)
SERIES_LEAVES = create_templates("x x (x^2) (1-x) (1+2*x) (x-x^3) (4+x) (1/x)", {})
SERIES_TEMPLATES = create_templates(
    "(@+@) (@-@) (@*@) (@/@) (@^3) (@^(-2)) exp(x*@) log(1+x*@) sqrt(1+x*@) ((1+x*@)^(2/3))"
    " sin(x*@) cos(x*@) tan(x*@) tanh(x*@) atan(x*@) asinh(x*@) serreverse(x*@) ((1+x)^@)",
    {
        "(Sum_{k>=1} k*x^k*@/(1-x^k))": "(sum(k=1,70,k*x^k/(1-x^k))*@)",
        "(Sum_{k>=0} x^((k-45)^2)*@)": "(sum(k=0,70,x^((k-45)^2))*@)",
        "(Product_{k>=1} (1+x^(2*k)*@))": "((u->prod(k=1,50,1+x^(2*k)*u))(@))",
    },
)
TAIL_LEAVES = create_templates("k k (k+n) (2*k+1) (k-40) (k^2+1) (2^k) (k!) ((-1)^k) 3 (n+1)", {})
TAIL_TEMPLATES = create_templates("(@+@) (@-@) (@*@) (@/@) (@^2) abs(@) sin(@)", {})


def generate_expression(rng, leaves, templates, depth):
    if depth == 0:
        return rng.choice(leaves)
    formula, pari_code = rng.choice(templates)
    for _ in range(formula.count("@")):
        parts = generate_expression(rng, leaves, templates, rng.randrange(depth))
        formula = formula.replace("@", parts[0], 1)
        pari_code = pari_code.replace("@", parts[1], 1)
    return formula, pari_code


def generate_integer_formula(rng):
    formula, pari_code = generate_expression(rng, INTEGER_LEAVES, INTEGER_TEMPLATES, 3)
    return f"a(n) = {formula}", pari_code


def generate_series_formula(rng):
    formula, pari_code = generate_expression(rng, SERIES_LEAVES, SERIES_TEMPLATES, 3)
    return f"G.f.: {formula}", f"my(x = 'x + O('x^40)); polcoef({pari_code}, n)"


def generate_infinite_sum(rng):
    numerator, _ = generate_expression(rng, TAIL_LEAVES, TAIL_TEMPLATES, 2)
    body = f"{numerator}/{rng.choice(['(k!)^3', '(3*k)!', '(100^k*k!)', '2^(k^2)'])}"
    formula = f"a(n) = floor(10^40*(Sum_{{k>=1}} {body}) + 1/Pi)"
    return formula, f"floor(10^40*sum(k=1,80,1.*{body}) + 1/Pi)"


def compute_values(text, count):
    """Return the exact values of `text` from n = 0, up to the first that it does not have."""
    values = []
    with reals.use_precision(1200):
        try:
            for value in compute_terms(parse_formula(text), 0, count, Budget(steps=200)):
                if not is_exact(value):
                    break
                values.append(format_number(value))
        except EvaluationError:
            pass
    return values


@pytest.mark.parametrize(
    ("generate_formula", "term_count"),
    [
        (generate_integer_formula, TERM_COUNT),
        (generate_series_formula, TERM_COUNT),
        (generate_infinite_sum, 2),
    ],
)
def test_values_agree_with_pari(generate_formula, term_count):
    rng = random.Random(0)
    cases = [
        (formula, pari_code, n, value)
        for formula, pari_code in (generate_formula(rng) for _ in range(FORMULA_COUNT))
        for n, value in enumerate(compute_values(formula, term_count))
    ]
    script = "default(realprecision, 600);\n" + "".join(
        f'n = {n}; print(iferr({pari_code}, problem, "undefined"))\n'
        for _, pari_code, n, _ in cases
    )
    process = subprocess.run(
        ["gp", "-q", "-f", "-s", "100M"], input=script, capture_output=True, text=True, check=True
    )
    pairs = zip(cases, process.stdout.splitlines(), strict=True)
    comparisons = [
        (formula, n, x, y) for (formula, _, n, x), y in pairs if y != "undefined" and "." not in y
    ]
    assert len(comparisons) >= FORMULA_COUNT
    assert [case for case in comparisons if case[2] != case[3]] == []
