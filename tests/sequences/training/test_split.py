import numpy as np
import pytest

from conjecture.sequences.training.split import group_near_duplicates, is_reserved


def test_near_duplicates_are_grouped():
    squares = [n * n for n in range(40)]
    sequences = [squares, [5, *squares], squares[3:], [-t for t in squares], list(range(40))]
    assert sorted(group_near_duplicates(sequences)) == [[0, 1, 2, 3], [4]]


def test_five_percent_are_reserved():
    fraction = np.mean([is_reserved(f"A{number:06}", 1) for number in range(20_000)])
    assert fraction == pytest.approx(0.05, abs=0.005)
