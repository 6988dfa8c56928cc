from conjecture import evaluate
from conjecture.sequences.training.evaluation import is_within_tolerance


def test_tolerance_bounds_the_largest_relative_error():
    assert is_within_tolerance([100, 201], (100, 200), 0.01)
    assert not is_within_tolerance([100, 203], (100, 200), 0.01)
    assert not is_within_tolerance([100], (100, 200), 0.01)


def test_short_real_recurrences_are_mostly_predicted():
    assert evaluate("reals", operators=2, terms=15, limit=8).accuracy >= 0.75
