import pytest

from conjecture.terms import Term


def test_overloading_is_resolved_by_type(any_checker):
    def parse_product(type_):
        formula = any_checker.language.parse(f"for a, b being {type_} holds a * b = a")
        return formula.args[2].args[2].args[0]

    a, b = Term("?1"), Term("?2")
    assert parse_product("real number") == Term("k3_xcmplx_0", (a, b))
    assert parse_product("Relation") == Term("k3_relat_1", (a, b))
    assert parse_product("Function") == Term("k3_relat_1", (b, a))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for V being RealLinearSpace, a, b being Element of V holds a - b = a", "k5_algstr_0"),
        ("for p, q being Element of HP-WFF holds p => q = p", "k3_hilbert1"),
    ],
)
def test_mml_symbols_resolve_to_the_conventional_overload(mml, text, expected):
    assert expected in {part.head for part in mml.language.parse(text).iter_subterms()}


@pytest.mark.parametrize("text", ["1/2 + 1/2 = 1", "for n being Nat holds n / n + 1 <= 2"])
def test_a_quotient_of_naturals_is_a_number(any_checker, text):
    assert "k7_xcmplx_0" in {part.head for part in any_checker.language.parse(text).iter_subterms()}
