"""A constant is identified from all its digits, typed as a decimal or as a sequence."""

from random import Random

import pytest

from conjecture import generate, verify
from conjecture.sequences.formulas import reals
from conjecture.sequences.solvers.builder import parse_table_entry
from conjecture.sequences.solvers.integer_relations import evaluate_constant


def format_digits(expression, digit_count):
    with reals.use_precision(1000):
        ball = evaluate_constant(parse_table_entry(expression, "n"))
        return ball.str(digit_count, radius=False)


def identify(text):
    (result,) = generate(text, proposers=["solvers"], lookup=False)
    return result.candidates


@pytest.mark.parametrize(
    "expression",
    [
        "123457/98765431",
        "-(Pi^2/12 - log(2)^2/2)",
        "7*zeta(3)/8 - 2*CatalanG + 1/3",
        "Gamma(1/3)^3/(2^(4/3)*Pi)",
        "RootOf(x^7 - 2*x^3 - 5,1)",
        "1/(E - 2)",
        "(3 + 2*sqrt(7))/5",
    ],
)
def test_fifty_digits_determine_a_hundred(expression):
    best, *_ = identify(format_digits(expression, 50))
    assert best.confidence > 0.9
    (verdict,) = verify(best.formula, format_digits(expression, 100))
    assert verdict.verdict == "holds"


def test_a_number_near_pi_is_not_named_pi():
    candidates = identify(format_digits("Pi + 10^(-20)*sin(1)", 50))
    assert not candidates


def test_random_digits_have_no_closed_form():
    rng = Random(0)
    assert not any(identify(f"1.{rng.randrange(10**count)}") for count in (12, 20, 30, 50, 120))


def test_a_sequence_of_digits_is_continued():
    digits = [int(c) for c in format_digits("sqrt(2) + sqrt(5) - log(3)", 70) if c != "."]
    assert list(identify(digits[:50])[0].next) == digits[50:60]
