from hypothesis import given
from hypothesis import strategies as st

from conjecture.statements.semantics import values

PURE_SETS = st.recursive(st.just(frozenset()), lambda inner: st.frozensets(inner, max_size=3))


def to_value(pure):
    return values.make_set(map(to_value, pure))


def to_pure_set(value):
    return frozenset(map(to_pure_set, values.get_members(value)))


@given(PURE_SETS)
def test_each_set_has_one_representation(pure):
    assert to_pure_set(to_value(pure)) == pure


@given(PURE_SETS, PURE_SETS)
def test_a_pair_equals_its_kuratowski_set_and_splits_into_its_coordinates(first, second):
    x, y = to_value(first), to_value(second)
    assert values.make_pair(x, y) == to_value(
        frozenset({frozenset({first}), frozenset({first, second})})
    )
    assert values.split_pair(values.make_pair(x, y)) == (x, y)
