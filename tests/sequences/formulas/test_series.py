from hypothesis import given
from hypothesis import strategies as st

from conjecture.sequences.formulas.series import euler_transform, inverse_euler_transform


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=12))
def test_the_euler_transform_is_invertible(exponents):
    assert inverse_euler_transform(euler_transform(exponents)) == exponents
