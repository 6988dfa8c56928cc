import pytest

from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term


def test_a_type_error_names_the_argument_and_both_types(any_checker):
    with pytest.raises(
        IllTypedError, match=r"argument 2 of `gcd`, `X`, has .*`finite set`.*`Integer`"
    ):
        any_checker.language.parse("for n being Nat, X being finite set holds n gcd X = n")


@pytest.mark.parametrize(
    "text",
    [
        "{x where x is set : not x in x} = {}",
        "the empty non empty set = {}",
        "for X being set holds X is one-to-one",
        "for x being real number holds x / 2 divides 1",
    ],
)
def test_ill_typed_statements_are_rejected(any_checker, text):
    with pytest.raises(IllTypedError):
        any_checker.language.parse(text)


def test_types_depend_on_arguments_and_follow_from_clusters(any_checker):
    language = any_checker.language
    subsets = language.parse(r"for X being set, A, B being Subset of X holds (A /\ B)` c= X")
    assert language.is_well_typed(subsets)
    assert language.is_well_typed(language.parse("for n being Nat holds (n * n + 1) gcd 2 <= 2"))
    complement = next(part for part in subsets.iter_subterms() if part.head == "k3_subset_1")
    swapped = Term("k3_subset_1", complement.args[::-1])
    binders = subsets, subsets.args[2], subsets.args[2].args[2]
    formula = Term("=", (swapped, swapped))
    for binder in reversed(binders):
        formula = Term("for", (*binder.args[:2], formula))
    assert not language.is_well_typed(formula)


@pytest.mark.parametrize(
    "term", [Term("?1"), Term("for"), Term("=", (Term("?1"), Term("1"))), Term("k1_xboole_0")]
)
def test_malformed_terms_are_ill_typed(starter, term):
    assert starter.check(term).verdict == "ill-typed"
