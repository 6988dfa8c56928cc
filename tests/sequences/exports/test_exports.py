"""Exported programs are executed, and must print the terms that the evaluator computes."""

import contextlib
import io
import shutil
import subprocess
from fractions import Fraction

import pytest
from latex2mathml.converter import convert

from conjecture import InputError, generate
from conjecture.sequences.entry import Entry
from conjecture.sequences.exports import export_formula
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.formula import Form, N, add_constant, build_number
from conjecture.sequences.formulas.operators import OPERATORS, build_operation
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import format_number
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.execution import build_formula, compute_exact_terms
from conjecture.terms import Term

FORMULAS = [
    "a(n) = binomial(2n,n)/(n+1) - 1/2 + 2^(-n) - (n-1)*(-3)^n",
    "a(n) = (n/3 mod 2) + (n mod (-3)) + (3^n mod (n+5)) + binomial(-2,n-4)",
    "a(n) = a(n-1)*a(n-2) mod 97 for n > 2, with a(1) = 2, a(2) = 3",
    "a(2n) = 3*a(n) + 1, a(2n+1) = 2*a(n) + n, a(0) = 0, a(1) = 1",
    "a(n) = b(floor(n/2)) for n mod 2 = 0, a(n) = n for n mod 2 = 1, b(n) = 2*b(n-1), b(0) = 3",
    "a(n) = Sum_{d|n} mu(n/d)*Product_{k=1..d, (k mod 3 != 0)} k",
    "a(n) = Sum_{p|n, p prime} p^2 + Sum_{d in digits(n,3)} (d+1)/2",
    "a(n) = Min_{k>=1, (isprime(2*n*k+1))} k",
    "a(n) = floor(n*GoldenRatio) + round(E^n) + contfrac(sqrt(211),n) + floor(log_2(n))",
    "a(n) = floor(10^n*Pi^2/7) mod 10",
    "a(n) = Champernowne(n,3) + 5*ChampernowneReversed(n,2) + numerator(Bernoulli(n))",
    "T(n,k) = T(n-1,k-1) + 2*T(n-1,k) for 1 <= k <= n, with T(1,1) = 1",
    "Numbers n >= 5 such that sigma(n) > 2*n, with a(1) = 1",
    "Primes n such that n mod 4 = 1",
    "Euler transform of b(n) = 2^n - n",
    "G.f.: x*(1 - sqrt(1 - 4*x))/(2*x)",
    "G.f.: x^(-1)*(Product_{k>=1} (1 - x^(2*k))^3/(1 - x^k)^(1/2))",
    "E.g.f.: exp(exp(x) - 1)/(1 - x/3)",
    "a(n) = [x^n] (Sum_{k=0..n} prime(k+1)*x^k)^3",
    "a(n) = Stirling2(2,n-3) + Stirling1(3,n-4) + zeta(-n) + Gamma(n)",
    "a(n) = hypergeom([-n,1/2],[2],-4) + hypergeom([-n],[],3)",
    "a(n) = FixedPoint(0->10,1->011,n) + 2*FixedPoint(00->0010,1->011,3*n)",
    "a(n) = PowerSumCount(9*n,3,2,1) + 10*DistinctPowerSumCount(9*n,3,2,0) + PowerSum(n,2,3,1)",
    "a(n) = MultiplicativeOrder(-2,n) + 100*SqrtPeriod(n^2+2*n-4+3*[n = 1])",
    "a(n) = floor(100*n*RootOf(x^3 - x^2 - 2*x + 1,2))",
    "G.f.: Sum_{k>=0} (-1)^k*x^(k^2)/(Product_{j=1..k} (1+x^j)^2)",
    "a(n) = Min_{k>=1, (gcd(k,a(n-1)) > 1), (Sum_{j=1..n-1} [a(j) = k] = 0)} k, a(1) = 2",
    "G.f.: (x^30+x^31)/x^30",
    "G.f.: ((1 + x^20/(1-x)) - 1)/x^20 + (1/x + 1/(1-x)) - 1/x",
    "G.f.: sqrt(x^2 + 4*x^3) + (1+x)^x + e^x",
    "G.f.: hypergeom([1/2,1/2],[1],16*x) + Series_Reversion(x - x^2) + LambertW(x)",
    "E.g.f.: tanh(x) + sec(x) + sech(x) + x*csc(x) + x*cot(x) + x*csch(x)",
    "E.g.f.: arcsin(x) + arctan(x) + arcsinh(x) + arctanh(x)",
]
ARGUMENTS = [add_constant(N, 2), build_number(3), build_number(5), build_number(0)]
ANALYTIC = "exp log log_b sqrt zeta lambertw sin cos tan sec csc cot sinh cosh tanh sech csch"
ANALYTIC += " cbrt asin acos atan asinh acosh atanh re im Pi E EulerGamma CatalanG GoldenRatio I"


def create_operator_formula(name):
    """Return an integer-valued formula that uses the operator `name`."""
    arguments = ARGUMENTS[: OPERATORS[name].arity]
    if name in ANALYTIC.split():
        arguments[:1] = [build_operation("div", build_number(2), add_constant(N, 2))] * bool(
            arguments
        )
        scaled = build_operation(
            "mul", build_number(1000), build_operation("abs", build_operation(name, *arguments))
        )
        term = build_operation(
            "floor",
            build_operation(
                "add", scaled, build_operation("div", build_number(1), build_number(7))
            ),
        )
    else:
        term = (
            build_operation(name, *arguments)
            if name != "contfrac"
            else build_operation(name, Term("Pi"), N)
        )
    return format_formula(build_formula(Form.TERMS, term, 0, (), 0))


# Some operators take lists, substitutions or series, so they are in FORMULAS.
OPERATOR_FORMULAS = [
    create_operator_formula(name)
    for name in OPERATORS
    if name not in ("fixedpoint", "rootof", "hypergeom", "reversion")
]


def run_python(program):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(program, {})
    return output.getvalue().split()


def run_pari(program):
    if not shutil.which("gp"):
        pytest.skip("needs PARI/GP: install pari-gp")
    process = subprocess.run(["gp", "-q", "-f"], input=program, capture_output=True, text=True)
    assert not process.stderr, process.stderr
    return process.stdout.replace(" E", "e").split()


RUNNERS = {"python": run_python, "pari": run_pari}


def export_with_terms(kind, formula):
    with reals.use_precision(3000):
        terms = tuple(compute_exact_terms(parse_formula(formula), 1, 14))
    assert len(terms) == 14

    return export_formula(kind, formula, Entry(terms[:9], offset=1), terms[9:]), terms


@pytest.mark.parametrize("kind", RUNNERS)
@pytest.mark.parametrize("formula", FORMULAS + OPERATOR_FORMULAS)
def test_exported_program_prints_the_terms(formula, kind):
    program, terms = export_with_terms(kind, formula)
    assert RUNNERS[kind](program) == list(map(format_number, terms))


@pytest.mark.parametrize("kind", RUNNERS)
def test_a_real_recurrence_is_exported(kind):
    terms = [2.5]
    while len(terms) < 12:
        terms.append((terms[-1] + len(terms)) ** 0.5)
    (result,) = generate(terms)
    output = RUNNERS[kind](result.export(kind))
    assert [float(Fraction(x)) for x in output] == pytest.approx(
        [*terms, *result.candidates[0].next]
    )


@pytest.mark.parametrize("formula", FORMULAS + OPERATOR_FORMULAS)
def test_latex_uses_only_known_commands(formula):
    assert "\\" not in convert(export_with_terms("latex", formula)[0])


def test_latex_uses_conventional_notation():
    text, _ = export_with_terms("latex", "a(n) = binomial(2n,n)/(n+1) - 3*2^n")
    assert text == r"a(n) = \frac{\binom{2\,n}{n}}{n + 1} - 3 \cdot {2}^{n}"


def test_bfile_round_trips_and_marks_conjectured_terms(tmp_path):
    text, terms = export_with_terms("b-file", "a(n) = n^2/2")
    (tmp_path / "b.txt").write_text(text)
    assert [(e.offset, e.terms) for e in read_entries(tmp_path / "b.txt")] == [(1, terms)]
    assert "From a(10) on" in text


def test_unsupported_export_names_its_cause():
    with pytest.raises(InputError, match="infinite sum of numbers cannot be exported"):
        export_with_terms("pari", "a(n) = Sum_{k>=0} binomial(n,k)")
    with pytest.raises(InputError, match="no export format `maple`"):
        export_with_terms("maple", "a(n) = n")


def test_a_plot_is_written_even_for_terms_beyond_floating_point(tmp_path):
    list(generate([(-10) ** (90 * n) for n in range(9)], plot=tmp_path / "terms.svg"))
    assert "predicted" in (tmp_path / "terms.svg").read_text()
    with pytest.raises(InputError, match="one sequence"):
        generate("1,2,3\n4,5,6", plot=tmp_path / "terms.png")
