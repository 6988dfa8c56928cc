"""The other forms of a candidate are equivalent to it."""

import math

import pytest

from conjecture import generate, verify
from conjecture.sequences.config import Proposer
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.generation import equivalents
from conjecture.sequences.results import Candidate

PASCAL = "T(n,k) = {} for 0 <= k <= n"


def compute_terms(rule, count):
    return extend_sequence(parse_formula(rule), [], 0, count)


@pytest.mark.parametrize("slope", ["GoldenRatio", "E", "Pi", "sqrt(2)"])
def test_a_beatty_sequence_gets_its_irrational_slope(slope):
    terms = compute_terms(f"floor((n+1)*{slope})", 260)
    (result,) = generate(terms[:60], offset=1, lookup=False)
    for text in (result.candidates[0].formula, *result.candidates[0].also):
        assert extend_sequence(parse_formula(text), terms[:60], 1, 200) == terms[60:], text


def test_other_forms_are_simplified_distinct_and_equal_on_a_long_run():
    recurrence = "T(n,k) = T(n-1,k-1) + T(n-1,k){} for 0 <= k <= n, T(0,0) = 1"
    redundant = [PASCAL.format(x) for x in ("bitand(31,binomial(n,k))", "binomial(n,k)*(1+0)")]
    also = (*redundant, recurrence.format(" + floor(n/12)"), recurrence.format("*(1+0)"))
    formula = PASCAL.format("binomial(n,k)")
    terms = compute_terms(formula, 25)
    candidate = Candidate(formula, tuple(terms[15:]), 0.9, Proposer.MODEL, (), 15, also)
    completed = equivalents.add_equivalent_forms(candidate, terms[:15], 0)
    assert (completed.formula, completed.also) == (
        formula,
        (format_formula(parse_formula(recurrence.format(""))),),
    )


@pytest.mark.parametrize("offset", [-1, 3])
def test_a_generating_function_has_no_power_below_the_offset(offset):
    terms = [math.comb(2 * n, n) // (n + 1) for n in range(3, 23)]
    (result,) = generate(terms, offset=offset, proposers=["solvers"], lookup=False)
    best = result.candidates[0]
    (series,) = (text for text in (best.formula, *best.also) if text.startswith("G.f.:"))
    (verdict,) = verify(series, terms, offset=offset)
    assert verdict.verdict == "holds"
