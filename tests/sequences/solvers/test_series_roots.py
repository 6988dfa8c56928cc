"""A power of a series with small integer coefficients is solved through its root."""

import math

import pytest
from flint import fmpz_poly

from conjecture import generate
from conjecture.sequences.solvers.views import generate_root_views

THETA_SERIES = [1] + [2 * (math.isqrt(n) ** 2 == n) for n in range(1, 35)]
CUBE_INDICATOR = [int(n in (0, 1, 8, 27)) for n in range(35)]


def raise_series(coefficients, degree):
    power = fmpz_poly(coefficients) ** degree
    return [int(power[n]) for n in range(len(coefficients))]


@pytest.mark.parametrize(("root", "degree"), [(THETA_SERIES, 12), (CUBE_INDICATOR, 6)])
def test_helper_is_the_root_with_small_coefficients(root, degree):
    (view,) = generate_root_views(raise_series(root, degree), 0)
    assert view.helpers == [root]


@pytest.mark.parametrize("terms", [THETA_SERIES, [1] + [0] * 20, [2, 4, 2] + [0] * 20])
def test_other_terms_have_no_view(terms):
    assert not list(generate_root_views(terms, 0))


def test_power_of_a_theta_series_is_continued():
    pairs = [(x, y) for x in range(-7, 8) for y in range(-7, 8)]
    counts = [sum(x * x + x * y + 3 * y * y == n for x, y in pairs) for n in range(35)]
    terms = raise_series(counts, 5)
    (result,) = generate(terms[:25], lookup=False)
    assert list(result.candidates[0].next) == terms[25:]
