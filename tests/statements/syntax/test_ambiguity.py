import pytest

from conjecture.errors import InputError
from conjecture.statements.types.typecheck import IllTypedError

GROUP = "for G being Group, a being Element of G holds "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1*2 = 2", "1 * 2 = 2"),
        ("1* 2 <> 2", "1 * 2 <> 2"),
        ("for n being Nat holds 0*n = 0", "for n being Nat holds 0 * n = 0"),
        ("2*0*1*3=0", "2 * 0 * 1 * 3 = 0"),
        ("(a+b)|^2 >= 0", "(a + b) |^ 2 >= 0"),
        ("x<-1", "x < - 1"),
        ("2--1=3", "2 - (- 1) = 3"),
        ("a*-b=0", "a * (- b) = 0"),
        ("|.1.|=1", "|. 1 .| = 1"),
        ("R~=R", "R ~ = R"),
        ("x!=y", "x <> y"),
        ("2 != 3", "2 <> 3"),
        ("x=1 => x=2", "x = 1 implies x = 2"),
    ],
)
def test_adjacent_symbols_are_split_as_intended(any_checker, text, expected):
    assert any_checker.language.parse(text) == any_checker.language.parse(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GROUP + "a * 1_G = a", GROUP + "a * (1_ G) = a"),
        ("for n being Nat holds 2^n>0", "for n being Nat holds 2 ^ n > 0"),
        ("<*1*>=<*0*>", "<* 1 *> = <* 0 *>"),
        ("1 in [.0,1.]", "1 in [. 0 , 1 .]"),
        ("0* n in REAL n", "k5_euclid(n) in REAL n"),
    ],
)
def test_symbols_of_the_mml_need_no_spaces(mml, text, expected):
    assert mml.language.parse(text) == mml.language.parse(expected)


def test_symbol_that_starts_with_a_digit_is_printed_in_notation(mml):
    formula = mml.language.parse("for n being Nat holds abs k4_euclid(n) = k4_euclid(n)")
    assert mml.language.show(formula) == "for n being Nat holds abs ( 0* n ) = ( 0* n )"


@pytest.mark.parametrize("text", ["0*n in REAL n", "len (0*n) = n", "3!=6", "2**3 = 8"])
def test_ambiguous_tokenizations_are_reported(mml, text):
    with pytest.raises(InputError, match="is ambiguous"):
        mml.language.parse(text)


def test_an_ill_typed_symbol_is_not_split_into_a_function_application(mml):
    with pytest.raises(IllTypedError):
        mml.language.parse("for X being set holds 0.X = 0")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-7 mod 3 = 2", "(-7) mod 3 = 2"),
        ("1 + -7 div 2 = 0", "1 + ((-7) div 2) = 0"),
        ("2 * -7 mod 3 = 1", "(2 * (-7)) mod 3 = 1"),
        ("-2 |^ 2 * 3 gcd 5 = 1", "((-(2 |^ 2)) * 3) gcd 5 = 1"),
        ("-2 * 3 = 1", "-(2 * 3) = 1"),
        ("3! - 7 mod 3 = 5", "(3!) - (7 mod 3) = 5"),
    ],
)
def test_a_sign_binds_tighter_than_integer_division(starter, text, expected):
    language = starter.language
    assert language.parse(text) == language.parse(expected)


@pytest.mark.parametrize("text", ["8 / -2 * 2 = 1", "7 mod -3 mod 2 = 0"])
def test_a_negative_divisor_before_a_product_is_refused(starter, text):
    with pytest.raises(InputError, match="ambiguous"):
        starter.language.parse(text)
