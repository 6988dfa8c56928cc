"""Factoring shortens a formula and keeps its terms."""

import pytest

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.generation.factoring import factor_formula


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a(n) = (n^3 + 3*n^2 + 2*n)/6", "a(n) = n*(n+1)*(n+2)/6"),
        ("a(n) = floor((10*(n-1)+50)/11)", "a(n) = floor(10*(n+4)/11)"),
        ("a(n) = n^2 + 1", "a(n) = n^2 + 1"),
        ("a(n) = n^2*2^n + 2*n*2^n + 2^n", "a(n) = 2^n*(n+1)^2"),
        ("G.f.: 1/(1 - x - x^7 + x^8)", "G.f.: 1/((1-x)*(1-x^7))"),
        ("G.f.: 1/(1 - x^2)", "G.f.: 1/(1-x^2)"),
    ],
)
def test_factoring_gives_the_usual_form(text, expected):
    formula = parse_formula(text)
    factored = factor_formula(formula)
    assert format_formula(factored).replace(" ", "") == expected.replace(" ", "")
    assert extend_sequence(factored, (), 0, 20) == extend_sequence(formula, (), 0, 20) != []
