import pytest

from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.templates import abstract_constants


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("sub mul 137 prime n 60", "add mul ? prime n ?"),
        ("mod pow n 4 37", "mod pow n 4 ?"),
        ("div mul sub mul 4 n 2 a1 add n 1", "div mul ?poly a1 ?poly"),
        ("mul 2 sigma n", "mul 2 sigma n"),
    ],
)
def test_unpredictable_constants_become_holes(body, expected):
    assert str(abstract_constants(Program.parse(f"terms1 {body}"))) == f"terms1 {expected}"
