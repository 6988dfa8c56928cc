"""Laws of terms, prefix encoding and pattern matching."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjecture.terms import Term, from_prefix, to_prefix
from conjecture.terms.patterns import match_pattern

ARITIES = {"x": 0, "y": 0, "f": 1, "g": 2}

terms = st.recursive(
    st.sampled_from([Term("x"), Term("y")]),
    lambda inner: st.one_of(
        st.tuples(inner).map(lambda args: Term("f", args)),
        st.tuples(inner, inner).map(lambda args: Term("g", args)),
    ),
)


@given(terms)
def test_from_prefix_inverts_to_prefix(term):
    assert from_prefix(to_prefix(term), ARITIES.get) == term


@pytest.mark.parametrize("tokens", ["", "g x", "x y", "f"])
def test_tokens_that_are_not_one_tree_are_rejected(tokens):
    with pytest.raises(ValueError):
        from_prefix(tokens.split(), ARITIES.get)


@given(terms, terms)
def test_matching_inverts_substitution(left, right):
    pattern = Term("g", (Term("_0"), Term("g", (Term("_1"), Term("_0")))))
    bindings = {"_0": left, "_1": right}
    assert match_pattern(pattern, pattern.substitute(bindings)) == bindings
    nonlinear_pattern = Term("g", (Term("_0"), Term("_0")))
    assert (match_pattern(nonlinear_pattern, Term("g", (left, right))) is not None) == (
        left == right
    )


def test_depth_needs_no_recursion():
    term = Term("x")
    for _ in range(2000):
        term = Term("f", (term,))
    assert term.compute_depth() == len(to_prefix(term)) == 2001


def test_encode_head_supplies_the_tokens_of_each_subterm():
    term = Term("g", (Term("f", (Term("x"),)), Term("y")))
    tokens = to_prefix(term, lambda subterm: (subterm.head, len(subterm.args)))
    assert tokens == ["g", 2, "f", 1, "x", 0, "y", 0]
