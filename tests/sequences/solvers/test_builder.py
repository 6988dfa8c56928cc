"""The builder gives the terms that the parser gives for the same formula, simplified."""

import pytest
from flint import fmpq

from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.solvers.builder import (
    a,
    build_index,
    build_initial_values,
    build_polynomial,
    define_generating_function,
    define_terms,
    n,
    prepend_factor,
    x,
)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (1 * n**1 + -2 * n**0, "n - 2"),
        (-1 * n**2 + 0, "-n^2"),
        (n + fmpq(-3, 2) * a(n - 1), "n - 3/2*a(n-1)"),
        (build_index(-3) / 1 % 5, "(n - 3) mod 5"),
        (2 * (n / 3), "2*(n/3)"),
        (prepend_factor(2, n * n / 3), "2*n*n/3"),
    ],
)
def test_operators_drop_neutral_elements_and_fold_signs(expression, text):
    assert define_terms(expression) == parse_formula(f"a(n) = {text}")


def test_a_polynomial_omits_zero_coefficients():
    series = build_polynomial([-1, 0, -1, 4], lowest_power=1) / x
    assert define_generating_function(series) == parse_formula("G.f.: (-x - x^3 + 4*x^4)/x")


def test_initial_values_start_at_the_offset():
    formula = define_terms(a(n - 2), *build_initial_values("a", -1, [5, fmpq(-1, 2)]))
    assert formula == parse_formula("a(n) = a(n-2), a(-1) = 5, a(0) = -1/2")
