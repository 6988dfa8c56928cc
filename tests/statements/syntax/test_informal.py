import pytest

from conjecture.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2x = x + x", "2 * x = x + x"),
        ("(x+1)(x-1) < 3(x^2+1)", "(x + 1) * (x - 1) < 3 * (x^2 + 1)"),
        ("n^3 >= 2^n", "n |^ 3 >= 2 |^ n"),
        ("||x|-|y|| <= 2|x-y|", "abs (abs x - abs y) <= 2 * abs (x - y)"),
        ("2|n & 3|n -> 6 | n", "2 divides n & 3 divides n implies 6 divides n"),
        ("0 < x <= 1", "0 < x & x <= 1"),
        ("forall x, exists y, y > x", "for x ex y st y > x"),
        ("forall x, y: x + y = y + x", "for x, y holds x + y = y + x"),
        ("forall x > 0. x^2 > 0", "for x st x > 0 holds x^2 > 0"),
        ("∀n∈NAT ∃m: m > n", "for n being Nat ex m st m > n"),
        ("exists x > 0, x = 1 or x = 2", "ex x st x > 0 & (x = 1 or x = 2)"),
        ("there exists a natural number n such that 2n = 4", "ex n being Nat st 2 * n = 4"),
        ("for every integer n such that n > 0, n > 1", "for n being Integer st n > 0 holds n > 1"),
        ("if x < y and y < 0 then x² > y².", "x < y & y < 0 implies x^2 > y^2"),
        ("forall R being Relation, R | X c= R", "for R being Relation holds R | X c= R"),
    ],
)
def test_textbook_notation_has_its_usual_meaning(any_checker, text, expected):
    assert any_checker.language.parse(text) == any_checker.language.parse(expected)


@pytest.mark.parametrize("text", ["1/2x = 1", "a <> b <> c", "a < b > c", "forall n in N, n >= 0"])
def test_ambiguous_notation_is_reported(any_checker, text):
    with pytest.raises(InputError, match="is ambiguous"):
        any_checker.language.parse(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x is not positive", "not x is positive"),
        (
            "A is finite (Subset of X)",
            "A is finite Subset of X",
        ),
        ("2 does not divides 3", "not 2 divides 3"),
        ("n is 5_or_greater", "n is 5 _or_greater"),
        ("n-'m <= n", "n -' m <= n"),
        ("sec * cot = {}", "k3_relat_1(cot, sec) = {}"),
        (
            "for L being RelStr holds the RelStr of L = L",
            "for L being RelStr holds RelStr(# the carrier of L, the InternalRel of L #) = L",
        ),
    ],
)
def test_notation_of_the_abstracts_is_read(mml, text, expected):
    assert mml.language.parse(text) == mml.language.parse(expected)
