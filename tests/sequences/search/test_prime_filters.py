"""The prime terms of a mined program are found, and random primes are not."""

from random import Random

import pytest
import sympy

from conjecture import verify
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.search import prime_filters
from conjecture.sequences.search.pool import load_pool


def find_formulas(terms, offset):
    fits = prime_filters.find_fits(load_pool(DEFAULT_MODEL_DIRECTORY), terms, offset)
    return [fit.formula for fit in fits if extend_sequence(fit.formula, terms, offset, 1)]


@pytest.mark.parametrize(("offset", "skipped_count"), [(0, 0), (1, 0), (1, 1)])
@pytest.mark.parametrize(
    "compute_value",
    [lambda k: k * k - sympy.prime(k), lambda k: sum(sympy.primerange(sympy.prime(k) + 1))],
    ids=["explicit", "partial sums"],
)
def test_prime_terms_of_a_program_are_continued(compute_value, offset, skipped_count):
    values = (int(compute_value(k)) for k in range(1, 220))
    terms = list(filter(sympy.isprime, values))[skipped_count:][:18]
    assert len(terms) == 18
    formula, *_ = find_formulas(terms[:14], offset)
    (verdict,) = verify(format_formula(formula), terms, offset=offset)
    assert (verdict.verdict, verdict.checked) == ("holds", 18)


def test_random_primes_have_no_formula():
    rng = Random(0)
    primes = list(sympy.primerange(600))
    assert not any(find_formulas(sorted(rng.sample(primes, 15)), 0) for _ in range(10))
