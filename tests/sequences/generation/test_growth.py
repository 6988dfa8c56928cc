"""The error bars of a growth estimate contain the known values."""

import math
from random import Random

import pytest
from flint import fmpz
from rich.console import Console

from conjecture import generate
from conjecture.cli.rendering.sequences import show_result
from conjecture.sequences.generation.growth import estimate_growth


def count_catalan(n):
    return math.comb(2 * n, n) // (n + 1)


@pytest.mark.parametrize(
    ("compute_term", "expected"),
    [
        (count_catalan, (math.pi**-0.5, 4, -1.5, 0)),
        (lambda n: (-1) ** n * count_catalan(n) + 2**n, (math.pi**-0.5, 4, -1.5, 0)),
        (lambda n: math.factorial(2 * n) + n, (math.pi**-0.5, 4, -0.5, 2)),
        (lambda n: 0 if n % 2 else math.comb(n, n // 2), ((2 / math.pi) ** 0.5, 2, -0.5, 0)),
    ],
)
def test_error_bars_contain_the_true_growth(compute_term, expected):
    growth = estimate_growth([compute_term(n) for n in range(60)], 0)
    estimates = growth.constant, growth.mu, growth.alpha, growth.factorial_power
    for estimate, value in zip(estimates, expected, strict=True):
        assert abs(estimate.value - value) <= estimate.error < 0.05


def test_other_growth_has_no_estimate():
    rng = Random(0)
    assert estimate_growth([rng.randrange(1, 2**n + 1) for n in range(40)], 0) is None
    assert estimate_growth([int(fmpz(n).partitions_p()) for n in range(100)], 0) is None
    assert estimate_growth([2 ** (n * n) for n in range(40)], 0) is None


def test_terms_without_a_formula_get_a_labelled_estimate():
    rng = Random(0)
    terms = [1000 * count_catalan(n) + rng.randrange(9) for n in range(30)]
    (result,) = generate(terms, proposers=["solvers"], lookup=False)
    assert result.to_json()["growth"]["mu"]["value"] == pytest.approx(4, abs=1e-3)
    console = Console(record=True, width=200)
    show_result(console, result)
    assert "An estimate of the growth" in console.export_text()
