"""Terms that extend the digits of their predecessor are solved through what each one adds."""

import itertools
import math

import pytest

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.programs.solver_holes import SolverHole
from conjecture.sequences.solvers.appended_digits import generate_views

CUBES = [str(k**3) for k in range(1, 31)]


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    "terms",
    [
        list(map(int, itertools.accumulate(CUBES))),
        list(map(int, itertools.accumulate(CUBES, lambda old, new: new + old))),
        [int(text, 2) for text in itertools.accumulate(f"{3 * k + 1:b}" for k in range(30))],
        [math.isqrt(73 * 100**k) for k in range(30)],
    ],
    ids=["appended", "prepended", "binary", "digits of a constant"],
)
def test_terms_are_continued_from_their_new_digits(terms, offset):
    given = SolverInput(TemplateFitter(terms[:20], offset), Deadline(60))
    fits = given.run_solver(SolverHole.DECODED_VIEW)
    assert terms[20:] in [extend_sequence(fit.formula, terms[:20], offset, 10) for fit in fits]


@pytest.mark.parametrize(
    "terms", [[k**5 for k in range(20)], [0] * 20, [(-3) ** k for k in range(20)]]
)
def test_other_terms_have_no_view(terms):
    assert not list(generate_views(terms, 0))
