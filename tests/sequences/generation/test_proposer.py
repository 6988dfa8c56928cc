"""The solvers and the search, each without the model."""

import json
from random import Random

import pytest
from flint import fmpq

from conjecture import generate, verify
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import normalize_value
from conjecture.sequences.generation.proposer import propose_candidates
from conjecture.sequences.programs.execution import compute_exact_terms

SOLVED = [
    "(n^2 + 1)/(2n + 3)",
    "Motzkin(n)",
    "n^2 + 7*[n mod 9 = 3]",
    "G.f.: (1 + x^3)/((1 - x^4)(1 - x^7)(1 - x^9))",
    "a(n) = a(n-1)^2 - 3*a(n-1), a(0) = 5",
    "T(n,k) = Stirling2(n+1,k+1) for 0 <= k <= n",
    "a(2n) = 3*a(n) + 1, a(2n+1) = 2*a(n) + n, a(0) = 0, a(1) = 1",
    "Sum_{d|n+1} (2^d + 5)",
    "(Sum_{d|n+1} phi((n+1)/d)*7^d)/(n+1)",
    "floor(10^n*Pi^2/7) mod 10",
    "floor(10^n*19^(1/3)) mod 10",
    "contfrac(sqrt(211),n)",
    "floor((n+1)*E)",
    "round(3^(n/5))",
]
SEARCHED = [
    "7*sigma(n+1) - 3",
    "a(n) = a(n-1) + tau(n), a(0) = 4",
    "Numbers k such that 6k + 1 is prime",
    "phi(n+1) + hammingweight(n+1)",
]


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize(
    ("proposer", "rule"),
    [*(("solvers", rule) for rule in SOLVED), *(("search", rule) for rule in SEARCHED)],
)
def test_each_family_is_continued_and_verifies_as_printed(proposer, rule, offset):
    with reals.use_precision(2000):
        terms = compute_exact_terms(parse_formula(rule), 0, 17 if "a(n-1)^2" in rule else 35)
    best = propose_candidates(terms[:-10], offset, [], GenerateConfig(proposers=(proposer,)))[0]
    assert (list(best.next), best.source) == (terms[-10:], proposer)
    assert [result.verdict for result in verify(best.formula, terms, offset=offset)] == ["holds"]


NOISE = {
    "fractions": lambda rng, n: fmpq(rng.randrange(-99, 99), rng.randrange(1, 99)),
    "growing fractions": lambda rng, n: fmpq(rng.randrange(n**n + 1) + 1, rng.randrange(1, 9)),
    "signs": lambda rng, n: rng.randrange(-1, 2),
    "huge": lambda rng, n: rng.randrange(-(10**400), 10**400),
}


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize("count", [5, 30])
def test_noise_gets_no_confident_candidate(kind, count):
    rng = Random(0)
    terms = [normalize_value(NOISE[kind](rng, n)) for n in range(count)]
    assert all(
        candidate.confidence < 0.9
        for candidate in propose_candidates(terms, 0, [], GenerateConfig())
    )


def test_no_attempt_starts_after_the_timeout():
    assert propose_candidates(list(range(20)), 0, [], GenerateConfig(timeout=0)) == []


@pytest.mark.parametrize("case_index", range(15))
def test_hard_cases_are_continued_or_get_low_confidence(data, case_index):
    case = json.loads((data / "oeis/hard-cases.jsonl").read_text().splitlines()[case_index])
    (result,) = generate(case["terms"], offset=case["offset"], next=5)
    candidates = result.to_json()["candidates"]
    if case["next"]:
        assert candidates[0]["next"] == case["next"]
    else:
        assert (
            result.reason
            or candidates[0]["confidence"] < 0.9
            or "prime" in candidates[0]["formula"].lower()
        )


def test_a_list_by_digits_is_a_rival_of_the_recurrence_that_it_imitates():
    rule = "Numbers n >= 1 such that Sum_{d in digits(n,4)} ([d = 3] - [d = 0]) = 4"
    terms = compute_exact_terms(parse_formula(rule), 0, 35)
    assert all(terms[i] == terms[i - 10] + 1024 for i in range(11, 25))
    candidates = propose_candidates(terms[:25], 0, [], GenerateConfig(proposers=("solvers",)))
    assert terms[25:] in [list(candidate.next) for candidate in candidates]
    assert candidates[0].confidence < 0.9
