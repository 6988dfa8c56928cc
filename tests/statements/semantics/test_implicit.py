import pytest

from conjecture.statements.checker import Checker
from conjecture.statements.loading import load_library

THEORY = """
include starter;
reserve n, m for Nat, x for set, f for Function of NAT, NAT;
func doubles n -> Function means dom it = n & for m st m in n holds it.m = 2 * m;
func triangle n -> Nat
  means ex f st it = f.n & f.0 = 0 & for m holds f.(m + 1) = f.m + m + 1;
func EVENS -> Subset of NAT means for x holds x in it iff ex n st x = 2 * n;
func squares -> Function of NAT, NAT means for n holds it.n = n * n;
"""


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    path = tmp_path_factory.mktemp("theory") / "implicit.miz"
    path.write_text(THEORY.replace("func doubles", "cluster f.n -> natural;\nfunc doubles"))
    return Checker(load_library(path))


@pytest.mark.parametrize(
    ("text", "truth_value"),
    [
        ("doubles 2 = {[0, 0], [1, 2]}", True),
        ("triangle 100 = 5050", True),
        ("10 in EVENS & not 7 in EVENS", True),
        ("EVENS = NAT", False),
        ("squares.12 = 144 & squares.(- 1) = 0", True),
        ("squares = id NAT", False),
        ("squares * id NAT <> squares", None),  # samples cannot establish an equality
    ],
)
def test_an_implicit_definition_forces_its_value(checker, text, truth_value):
    assert checker.search_counterexample(checker.language.parse(text)).truth_value is truth_value
