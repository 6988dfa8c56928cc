import random

from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.programs.dascoli_generator import OPERATOR_NAMES, sample_recurrence
from conjecture.sequences.programs.execution import convert_to_formula
from conjecture.sequences.programs.program import LAGS
from conjecture.terms import to_prefix


def test_samples_match_the_published_description():
    rng = random.Random(0)
    operator_counts = set()
    for _ in range(300):
        program, initial, terms = sample_recurrence(rng)
        symbols = to_prefix(program.body)
        operator_counts.add(sum(symbol in OPERATOR_NAMES for symbol in symbols))
        assert len(initial) == max(LAGS.get(symbol, 0) for symbol in symbols) <= 6
        assert all(abs(value) <= 10 for value in initial)
        assert 5 <= len(terms) <= 30
        assert max(map(abs, terms)) <= 10**100
        formula = convert_to_formula(program, initial)
        assert terms == list(compute_terms(formula, 0, len(terms), Budget()))
    assert operator_counts == set(range(1, 11))
