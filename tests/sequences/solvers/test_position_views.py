"""Runs, indicators and complements are solved through the sequence of their positions."""

import pytest

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.programs.solver_holes import SolverHole

POSITIONS = [k * (k + 3) // 2 for k in range(1, 20)]


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    "terms",
    [
        [7 if n in POSITIONS else -2 for n in range(90)],
        [n for n in range(1, 90) if n not in POSITIONS],
        [3 * k + 1 for k in range(1, 20) for _ in range(k)],
    ],
    ids=["indicator", "complement", "runs"],
)
def test_terms_are_continued_from_their_positions(terms, offset):
    given = SolverInput(TemplateFitter(terms[:40], offset), Deadline(60))
    fits = given.run_solver(SolverHole.POSITION_VIEW)
    assert terms[40:70] in [extend_sequence(fit.formula, terms[:40], offset, 30) for fit in fits]
