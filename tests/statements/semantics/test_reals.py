import math
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjecture.statements.semantics import arithmetic, reals
from conjecture.statements.semantics.values import UnknownValueError

TERMS = st.lists(st.tuples(st.integers(-4, 4), st.integers(0, 12)), max_size=3)


def sum_roots(terms):
    summands = (arithmetic.multiply_numbers(x, reals.compute_square_root(n)) for x, n in terms)
    return reduce(arithmetic.add_numbers, summands, 0)


@given(TERMS, TERMS)
def test_surds_agree_with_floating_point(left_terms, right_terms):
    left, right = (sum(x * math.sqrt(n) for x, n in terms) for terms in (left_terms, right_terms))
    product = arithmetic.multiply_numbers(sum_roots(left_terms), sum_roots(right_terms))
    assert float(reals.enclose_number(product)) == pytest.approx(left * right, abs=1e-9)


@given(TERMS, st.integers(-3, 3))
def test_a_nonzero_complex_number_times_its_inverse_is_one(terms, imaginary_part):
    number = arithmetic.make_complex(sum_roots(terms), imaginary_part)
    assert arithmetic.divide_numbers(number, number) == (0 if number == 0 else 1)


def test_overlapping_balls_are_not_compared():
    root = reals.compute_root(3, 2)
    assert reals.compare_reals(root, 1) == 1
    with pytest.raises(UnknownValueError):
        reals.compare_reals(arithmetic.compute_power(root, 3), 2)
