import copy
import itertools
import random

import pytest

from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.proofs.algebra import find_dependency
from conjecture.sequences.proofs.certificate import Certificate, Problem, check_certificate
from conjecture.sequences.proofs.descriptions import describe_formula
from conjecture.sequences.proofs.rational import (
    N,
    NoProofError,
    find_common_denominator,
    to_rational,
)
from conjecture.sequences.proofs.search import prove_formula
from conjecture.sequences.proofs.sequence_ring import SequenceRing
from conjecture.sequences.proofs.sums import normalize_sum
from conjecture.sequences.proofs.telescoping import find_telescoper

SOURCE = parse_formula("a(n) = Sum_{k=0..n} binomial(n,k)*binomial(n+k,k)")
CLAIM = parse_formula("G.f.: 1/sqrt(1-6*x+x^2)")
TERMS = list(compute_terms(SOURCE, 0, 12, Budget()))


def check_record(record):
    problem = Problem(describe_formula(SOURCE), describe_formula(CLAIM), TERMS, 0)
    return check_certificate(problem, Certificate.from_json(record), Budget())


@pytest.fixture(scope="module")
def record():
    return prove_formula(CLAIM, SOURCE, TERMS, 0, Budget()).certificate


def test_stored_certificate_is_accepted(record):
    assert check_record(record) == 0


@pytest.mark.parametrize(
    "get_polynomials",
    [
        lambda record: record["annihilator"],
        lambda record: record["series"][0],
        lambda record: record["sums"][0]["recurrence"],
        lambda record: record["sums"][0]["multiplier"],
    ],
)
def test_altered_witness_is_rejected(record, get_polynomials):
    altered = copy.deepcopy(record)
    get_polynomials(altered)[0] += " + 1"
    with pytest.raises(NoProofError):
        check_record(altered)


@pytest.mark.parametrize("change", [{"annihilator": ["0"]}, {"series": [["0"]]}, {"sums": []}])
def test_vacuous_witness_is_rejected(record, change):
    with pytest.raises(NoProofError):
        check_record(record | change)


def test_derived_recurrence_of_a_random_sum_holds_on_its_values():
    """The range ends where the summand is not zero, and crosses lines where it changes form."""
    rng = random.Random(1)
    budget = Budget(seconds=300)
    for _ in range(12):
        top = f"{rng.randint(-1, 1)}*n + {rng.randint(-1, 1)}*k + {rng.randint(-3, 3)}"
        bottom = f"{rng.choice(['k', 'n - k'])} + {rng.randint(-2, 2)}"
        bounds = f"{rng.choice(['0', '2'])}..{rng.choice(['n', 'n - 2', '2*n'])}"
        text = f"a(n) = Sum_{{k={bounds}}} ({rng.choice([-2, 1])})^k*binomial({top}, {bottom})"
        formula = parse_formula(text)
        ring = SequenceRing(budget)
        term = formula.equations[0].right
        total = normalize_sum(ring, term, {"n": N}, lambda s: find_telescoper(s, budget))
        weights = find_dependency(ring.iterate_shifts(total), budget)
        denominator = find_common_denominator(weights)
        values = list(compute_terms(formula, ring.start, len(weights) + 6, budget))
        for position in range(7):
            n = to_rational(ring.start + position)
            coefficients = [(w * denominator).substitute(n).get_constant() for w in weights]
            window = itertools.islice(values, position, None)
            assert sum(c * v for c, v in zip(coefficients, window, strict=False)) == 0, text
