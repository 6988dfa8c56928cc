import pytest

from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.search import sieve
from conjecture.sequences.search.pool import load_pool

DIGIT_COUNT = "Sum_{{d in digits(n,6)}} [d = {}]"


@pytest.mark.parametrize(
    "rule",
    [
        f"Numbers n >= 1 such that {DIGIT_COUNT.format(2)} = 2 and {DIGIT_COUNT.format(4)} = 0",
        "Numbers n >= 1 such that tau(n) = 6 and tau(n+1) = 6",
        "Numbers n >= 1 such that longestrun(n,5) = 3",
        "Numbers n >= 1 such that 10*(n+4*10^(logint(n,10)+1)) + 1 is prime, with a(0) = 0",
    ],
)
def test_list_is_continued(rule):
    terms = extend_sequence(parse_formula(rule), (), 0, 45)
    (fit,) = sieve.fit_predicates(load_pool(DEFAULT_MODEL_DIRECTORY), terms[:25], 0)
    assert extend_sequence(fit.formula, terms[:25], 0, 20) == terms[25:]
