import pytest

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.guessing import catalog
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole


def test_every_hole_has_one_solver():
    assert sorted([*catalog.CHEAP_HOLES, *catalog.COSTLY_HOLES]) == sorted(SolverHole)


def test_solver_hole_inside_an_expression_is_refused():
    with pytest.raises(ValueError, match="whole body"):
        Program.parse("terms0 add 1 ?eta")


@pytest.mark.parametrize(("orders", "expected_order"), [([11, 0], 0), ([11, 9], 11), ([3, 0], 3)])
def test_a_long_recurrence_is_only_the_fallback_for_a_helper(orders, expected_order):
    attempts = [[Fit(parse_formula("n"), Family.LINEAR, order, 0, 2)] for order in orders]
    assert catalog.select_helper_fit(list(range(24)), attempts).initial_count == expected_order
