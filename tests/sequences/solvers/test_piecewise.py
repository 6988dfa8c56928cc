"""Recurrences that choose their rule by a condition are found, and random terms have none."""

from random import Random

import pytest

from conjecture import verify
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.solvers import piecewise


def step_by_residue(terms):
    return (2 * terms[-1] // 3, (5 * terms[-1] + 1) // 3, (4 * terms[-1] + 1) // 3)[terms[-1] % 3]


def step_by_parity_of_sum(terms):
    total = terms[-1] + terms[-2]
    return total + 4 if total % 2 else total // 2


def step_to_unused_number(terms):
    smaller = terms[-1] - len(terms)
    return smaller if smaller > 0 and smaller not in terms else terms[-1] + len(terms)


def step_by_membership(terms):
    return terms[-1] + (5 if len(terms) + 1 in terms else 2)


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize(
    ("initial_values", "compute_next"),
    [
        ([44], step_by_residue),
        ([3, 10], step_by_parity_of_sum),
        ([7], step_to_unused_number),
        ([9, 9, 1], step_to_unused_number),
        ([1], step_by_membership),
    ],
)
def test_terms_are_continued_and_verify_as_printed(initial_values, compute_next, offset):
    terms = list(initial_values)
    while len(terms) < 60:
        terms.append(compute_next(terms))
    fit, *_ = piecewise.find_fits(terms[:30], offset)
    assert fit.initial_count == len(initial_values)
    assert extend_sequence(fit.formula, terms[:30], offset, 30) == terms[30:]
    (verdict,) = verify(format_formula(fit.formula), terms, offset=offset)
    assert verdict.verdict == "holds"


def test_random_terms_have_no_fit():
    rng = Random(0)
    for _ in range(50):
        assert not list(piecewise.find_fits(rng.sample(range(-10, 30), 15), 0))


def test_one_rule_for_all_terms_is_left_to_the_linear_solvers():
    assert not list(piecewise.find_fits([3 * n + 1 for n in range(25)], 0))
