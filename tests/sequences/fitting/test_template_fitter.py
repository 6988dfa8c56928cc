import pytest

from conjecture import verify
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.generation.proposer import propose_candidates
from conjecture.sequences.programs.program import Program


def compute_formula_terms(text, count, offset=0):
    return list(compute_terms(parse_formula(text), offset, count, Budget()))


def fit_templates(terms, *templates, offset=0, fill=True):
    config = GenerateConfig(proposers=("model",), fill=fill)
    return propose_candidates(
        terms, offset, [(Program.parse(template), -1.0) for template in templates], config
    )


CASES = [
    ("terms0 ?poly", "(n^4 - 7n)/2 + 100"),
    ("terms0 ?linear", "3^n - 5*(-2)^n + n"),
    ("terms0 ?linear", "(1/2)^n + 1/3"),
    ("terms0 div mul ?poly a1 ?poly", "binomial(3n,n)/(2n+1)"),
    ("terms0 div add mul ?poly a1 mul ?poly a2 ?poly", "Motzkin(n)"),
    ("terms1 add mul ? prime n ?", "137*prime(n+1) - 60"),
    ("terms0 mod pow n 4 ?", "n^4 mod 37"),
    ("terms0 mod pow n 3 11", "n^5 mod 7"),
    ("terms1 sigma n", "sigma(n+2)"),
    ("terms0 floordiv mul 10 powmod 10 n ? ?", "floor(10^(n+1)/59) mod 10"),
    ("terms1 add a floordiv n 2 n", "a(n) = a(floor((n+1)/2)-1) + n + 1, a(0) = 1"),
    ("euler ?linear", "Euler transform of period 3 sequence [2, -1, 0]"),
    ("euler tau n", "Euler transform of b(n) = tau(n)"),
    ("triangle0 add mul ? above mul ? diagonal", "T(n,k) = binomial(n,k)*3^(n-k)*7^k, 0 <= k <= n"),
    ("numbers1 isprime add mul ? n 1", "Numbers k such that 22k + 1 is prime"),
    ("numbers0 eq hammingweight n 3", "Numbers k >= 8 such that hammingweight(k) = 3"),
    ("primes eq mod n ? 3", "Primes p such that p mod 20 = 3, with a(0) = 2"),
]


@pytest.mark.parametrize("offset", [0, 1, -3, 40])
@pytest.mark.parametrize(("template", "formula"), CASES)
def test_a_fitted_template_predicts_the_terms_and_verifies_as_printed(template, formula, offset):
    terms = compute_formula_terms(formula, 35)
    best = fit_templates(terms[:25], template, offset=offset)[0]
    assert list(best.next) == terms[25:]
    assert [result.verdict for result in verify(best.formula, terms, offset=offset)] == ["holds"]


def test_irregular_terms_are_listed_and_lower_the_confidence():
    squares = compute_formula_terms("n^2 + sigma(n+1)", 16)
    template = "terms0 add square n sigma add n 1"
    regular = fit_templates(squares, template)[0]
    irregular = fit_templates([99, -5, *squares[2:]], template)[0]
    assert irregular.formula.endswith("for n > 1, with a(0) = 99, a(1) = -5")
    assert (irregular.initial, irregular.next, irregular.spare) == (
        (99, -5),
        regular.next,
        regular.spare - 2,
    )
    assert irregular.confidence < regular.confidence


@pytest.mark.parametrize("index", [12, 24, 150, 499])
def test_one_wrong_term_rules_a_formula_out(index):
    terms = [n**3 for n in range(max(25, index + 1))]
    terms[index] += 1
    assert fit_templates(terms, "terms0 ?poly", "terms0 ?linear", "terms0 pow n 3") == []


def test_a_fit_without_a_spare_term_is_rejected():
    assert fit_templates([3, 1, 4, 1, 5, 9], "terms0 ?poly", "terms0 ?linear") == []


def test_formulas_with_the_same_next_terms_are_merged():
    (candidate,) = fit_templates(
        [2**n for n in range(9)], "terms0 ?linear", "terms0 pow 2 n", "terms0 mul 2 a1"
    )
    assert candidate.formula == "a(n) = 2^n" and any("2*a(n-1)" in form for form in candidate.also)


def test_integers_are_never_continued_with_fractions():
    assert fit_templates([64, 32, 16, 8, 4, 2], "terms0 ?linear") == []


def test_constants_are_not_fitted_when_fill_is_off():
    terms = compute_formula_terms("n^2 mod 7", 20)
    assert fit_templates(terms, "terms0 mod square n 5", fill=False) == []
    assert fit_templates(terms, "terms0 mod square n 7", fill=False)


def test_each_member_of_a_list_has_its_own_step_limit():
    terms = [n for n in range(1, 200) if sum(j * j // n for j in range(1, n + 1)) % 2][:60]
    template = Program.parse("numbers1 mod sum_range floordiv square j n 1 n 2")
    assert list(TemplateFitter(terms).fit_template(template))
