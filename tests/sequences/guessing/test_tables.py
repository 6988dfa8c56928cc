"""Triangles, arrays and polynomial terms are continued, verified and exported."""

import math
import shutil
import subprocess

import pytest

import conjecture
from conjecture.sequences.entry import Entry
from conjecture.sequences.exports import export_formula
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.generation.proposer import propose_column_formulas
from conjecture.sequences.guessing.tables import factorials, generating_functions
from conjecture.sequences.guessing.tables.table import list_tables

MAHONIAN = (
    "T(n,k) = T(n,k-1) + T(n-1,k) - T(n-1,k-n) for n >= 1 and 0 <= k <= n*(n-1)/2, with T(1,0) = 1"
)


def compute_terms(text, count, offset=0):
    return extend_sequence(parse_formula(text), (), offset, count, timeout=60)


def generate_best(source, **options):
    (result,) = conjecture.generate(
        source, lookup=False, proposers=["solvers"], timeout=600, **options
    )
    return result.candidates[0]


@pytest.mark.parametrize(
    ("text", "offset", "count"),
    [
        (MAHONIAN, 1, 41),
        ("T(n,k) = k*T(n-1,k) + (n-k+1)*T(n-1,k-1) for 1 <= k <= n, with T(1,1) = 1", 1, 28),
        ("T(n,k) = T(n-1,k-1) + 3^k*T(n-1,k) for 0 <= k <= n, with T(0,0) = 1", 0, 28),
        ("T(n,k) = T(n-1,k-1) + T(n-k,k) for 1 <= k <= n, with T(n,n) = 1", 1, 66),
        (
            "T(n,k) = T(n-1,k-1) + T(n-1,k) for 0 <= k <= n, with T(n,0) = 2^n, T(n,n) = n + 1",
            0,
            36,
        ),
        (
            "T(n,k) = T(n-1,k)+T(n-1,k-1)+T(n-1,k-2) for n >= 0 and 0 <= k <= 2*n, T(0,0) = 1",
            0,
            36,
        ),
        ("T(n,k) = binomial(n-k,k) for n >= 0 and 0 <= k <= floor(n/2)", 0, 36),
    ],
)
def test_triangles_are_continued_and_verified(text, offset, count):
    terms = compute_terms(text, count + 10, offset)
    best = generate_best(terms[:count], offset=offset)
    assert list(best.next) == terms[count:]
    (verdict,) = conjecture.verify(best.formula, terms, offset=offset, lookup=False)
    assert verdict.verdict == "holds"


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("T(n,k) = binomial(n,k)*binomial(n,k-1)/n for 1 <= k <= n", 1),
        ("T(n,k) = (-1)^k*2^(n-k)*binomial(n,k)^2 for 0 <= k <= n", 0),
        ("T(n,k) = binomial(n+k,k)*(n-k+1)/(n+1) for 0 <= k <= n", 0),
    ],
)
def test_products_of_factorials_are_recovered_as_written(text, offset):
    table = list_tables(compute_terms(text, 36, offset), offset)[0]
    assert format_formula(next(factorials.find_fits(table)).formula) == text


@pytest.mark.parametrize(
    "text", ["G.f. A(x,y) = 1/(1-x-x*y-x^2*y)", "G.f. A(x,y) = 1/sqrt((1-x-x*y)^2-4*x^2*y)"]
)
def test_bivariate_generating_functions_are_found(text):
    terms = compute_terms(text, 55)
    fits = generating_functions.find_fits(list_tables(terms[:45], 0)[0])
    assert terms[45:] in [extend_sequence(fit.formula, terms[:45], 0, 10) for fit in fits]


def test_rows_read_like_the_flat_list():
    rows = (
        "1\n1 1\n1 2 2 1\n1 3 5 6 5 3 1\n1 4 9 15 20 22 20 15 9 4 1\n1 5 14 29 49 71 90 101 101 90"
    )
    assert generate_best(rows, offset=1).formula == MAHONIAN


def test_an_array_is_read_by_antidiagonals():
    rows = [[math.comb(i + j, j) ** 2 for j in range(7)] for i in range(7)]
    assert (
        generate_best(str(rows), array=True).formula == "T(n,k) = binomial(n,k)^2 for 0 <= k <= n"
    )


def test_polynomial_terms_are_continued_by_polynomials():
    hermite = "1, t, t^2-1, t^3-3t, t^4-6t^2+3, t*(t^4-10*t^2+15), t**6-15*t**4+45*t**2-15"
    assert generate_best(hermite, next=1).next_polynomials == ("t^7 - 21*t^5 + 105*t^3 - 105*t",)


@pytest.mark.parametrize(
    ("text", "cause"), [("1, q, q^2, 1/q", "expected a polynomial"), ("1, q, q^9999", "2,000")]
)
def test_other_expressions_in_a_parameter_are_refused(text, cause):
    with pytest.raises(conjecture.InputError, match=cause):
        generate_best(text)


def test_columns_get_formulas_of_their_own():
    terms = compute_terms("T(n,k) = prime(k+1)^n + k! for 0 <= k <= n", 78)
    formulas = {column.column: column.formula for column in propose_column_formulas(terms, 0)}
    assert compute_terms(formulas[2], 12, offset=2) == [5**n + 2 for n in range(2, 14)]


@pytest.mark.parametrize("kind", ["python", "pari"])
@pytest.mark.parametrize(
    ("text", "offset"),
    [
        (MAHONIAN, 1),
        ("G.f. A(x,y) = (1-x-x*y-sqrt((1-x-x*y)^2-4*x^2*y))/(2*x)", 1),
        ("G.f. A(x) satisfies: A(x) = 1 + x*A(x)*A(2*x)", 0),
        ("E.g.f. A(x) satisfies: 2*A'(x) = 1 + A(x)^2, with a(0) = 1", 0),
    ],
)
def test_exported_programs_print_the_terms(kind, text, offset, capsys):
    terms = compute_terms(text, 12, offset)
    program = export_formula(kind, text, Entry(tuple(terms), offset=offset), ())
    if kind == "python":
        exec(program, {})
        output = capsys.readouterr().out
    elif shutil.which("gp"):
        output = subprocess.run(["gp", "-q"], input=program, capture_output=True, text=True).stdout
    else:
        pytest.skip("PARI/GP is not installed")
    assert output.split() == list(map(str, terms))
