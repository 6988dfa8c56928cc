import pytest

from conjecture.sequences.fitting.invariants import count_broken_invariants

PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]


@pytest.mark.parametrize(("next_terms", "expected"), [([31, 37], 0), ([31, 33], 1), ([30, 30], 3)])
def test_primality_parity_and_distinctness_are_counted(next_terms, expected):
    assert count_broken_invariants(PRIMES, next_terms) == expected
