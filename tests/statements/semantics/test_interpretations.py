from fractions import Fraction

from conjecture.statements.semantics.interpretations import INTERPRETATIONS


def test_division_by_zero_gives_zero():
    assert [INTERPRETATIONS[name](7, 0) for name in ("k7_xcmplx_0", "k5_int_1", "k6_int_1")] == [
        0,
        0,
        0,
    ]
    assert INTERPRETATIONS["k7_xcmplx_0"](1, 3) == Fraction(1, 3)
