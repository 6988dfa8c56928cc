"""The guessing engine continues sequences of each kind, and rules out only what has no solution."""

import random

import numpy as np
import pytest
from flint import nmod_mat

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.formulas import definitions
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.guessing import congruences, engine
from conjecture.sequences.guessing.exclusions import find_exclusions
from conjecture.sequences.guessing.order_basis import System, count_satisfiable_equations
from conjecture.sequences.guessing.relations import reconstruct_vector
from conjecture.sequences.results import EquationKind


def compute_terms(text, count, offset=0):
    return list(definitions.compute_terms(parse_formula(text), offset, count, Budget()))


def list_correct_formulas(find_fits, terms, offset=0):
    """Return the printed fits for all but 5 of `terms` that, parsed again, give those 5."""
    given = terms[:-5]
    texts = [format_formula(fit.formula) for fit in find_fits(given, offset)]
    return [
        t for t in texts if extend_sequence(parse_formula(t), given, offset, 5, 60) == terms[-5:]
    ]


def sample_holonomic_terms(order, degree, count, seed):
    rng = random.Random(seed)
    rows = [[rng.randint(1, 9) for _ in range(degree + 1)] for _ in range(order)]
    terms = [rng.randint(1, 5) for _ in range(order)]
    for n in range(order, count):
        values = (sum(c * n**power for power, c in enumerate(row)) for row in rows)
        terms.append(sum(value * terms[n - lag] for lag, value in enumerate(values, 1)))
    return terms


@pytest.mark.parametrize("seed", range(10))
def test_order_basis_agrees_with_gaussian_elimination(seed):
    rng = np.random.default_rng(seed)
    prime = 5
    system = System(rng.integers(prime, size=(3, 14)), rng.integers(prime, size=14), prime)
    for degree, count in enumerate(count_satisfiable_equations(system, 3)):
        columns = [
            column * system.points**i for column in system.columns for i in range(degree + 1)
        ]
        rows = np.array(columns).T.tolist()
        ranks = [nmod_mat(rows[:size], prime).rank() for size in range(1, 15)]
        assert count == sum(rank < len(columns) for rank in ranks)


def test_reconstruction_undoes_reduction():
    modulus = 2**127 - 1
    vector = [10**12 + 39, -77, 0, 360360]
    assert (
        reconstruct_vector([v * pow(360360, -1, modulus) % modulus for v in vector], modulus)
        == vector
    )
    assert reconstruct_vector([3**75 % modulus, 7**44 % modulus, 1], modulus) is None


@pytest.mark.parametrize(("order", "degree"), [(1, 30), (2, 2), (5, 3), (7, 14), (40, 0), (25, 1)])
def test_random_recurrences_are_found_with_three_spare_terms(order, degree):
    count = (order + 1) * (degree + 1) - 1 + order + 3
    terms = sample_holonomic_terms(order, degree, count + 5, seed=order)
    assert list_correct_formulas(engine.find_linear_recurrences, terms)


def test_a_costly_order_is_found_by_the_late_search():
    terms = sample_holonomic_terms(130, 1, 410, seed=0)
    assert not list_correct_formulas(engine.find_linear_recurrences, terms)
    assert list_correct_formulas(
        lambda *args: engine.find_large_equations(*args, Deadline(600)), terms
    )


def test_the_minimal_order_is_found_beyond_what_the_terms_determine():
    first, minimal = engine.find_linear_recurrences(terms := compute_kreweras_terms(), 0)
    assert minimal.initial_count < first.initial_count
    assert (
        extend_sequence(minimal.formula, terms, 0, 20)
        == extend_sequence(first.formula, terms, 0, 20)
        != []
    )


def test_lattice_reduction_needs_fewer_terms_than_unknowns():
    terms = sample_holonomic_terms(3, 6, 25 + 5, seed=0)  # 27 unknowns
    assert not list_correct_formulas(engine.find_linear_recurrences, terms)
    assert list_correct_formulas(engine.find_short_recurrences, terms)


def compute_kreweras_terms():
    counts, terms = {(0, 0): 1}, []
    for _ in range(47):
        terms.append(sum(counts.values()))
        steps = [
            ((i + u, j + v), count)
            for (i, j), count in counts.items()
            for u, v in ((-1, 0), (0, -1), (1, 1))
        ]
        counts = {}
        for point, count in steps:
            if min(point) >= 0:
                counts[point] = counts.get(point, 0) + count
    return terms


@pytest.mark.parametrize(
    ("find_fits", "text", "count"),
    [
        (engine.find_linear_recurrences, "a(n) = (n^2 + 1)*a(n-1)/(2*n+3), with a(0) = 1/3", 12),
        (
            engine.find_other_recurrences,
            "a(n) = 2*a(n-1) + (7^(n-1) - 1)*a(n-2), with a(0) = 1, a(1) = 2",
            16,
        ),
        (
            engine.find_other_recurrences,
            "a(n) = (a(n-1)*a(n-3) + a(n-2)^2)/a(n-4), with a(0) = 1, a(1) = 1, a(2) = 1, a(3) = 1",
            14,
        ),
        (engine.find_series_equations, "G.f. A(x) satisfies: A(x) = 1 + x*A(x)^2 + x^2*A(x)^4", 20),
        (engine.find_series_equations, "G.f. A(x) satisfies: A(x) = 1 + x*A(x)*A(3*x)", 14),
        (engine.find_series_equations, "G.f.: (1 - sqrt(1-4*x))/(2*x)", 14),
        (engine.find_series_equations, "G.f.: 1/sqrt(1-4*x)", 14),
        (congruences.find_fits, "a(n) = ((2*n + 1)*a(n-1) + 5) mod 91, with a(0) = 1", 20),
    ],
)
def test_a_formula_is_recovered_as_written(find_fits, text, count):
    expected = format_formula(parse_formula(text))
    terms = compute_terms(text, count + 5)
    assert expected in list_correct_formulas(find_fits, terms)


@pytest.mark.parametrize(
    ("text", "offset", "expected"),
    [
        ("a(n) = Bell(n)", 0, "E.g.f. A(x) satisfies"),
        ("E.g.f.: tan(x) + sec(x)", 0, "A'(x)"),
        ("a(n) = n^(n-1)", 1, "E.g.f. A(x) satisfies"),
        ("a(n) = binomial(2*n,n)^2", 0, "A''(x)"),
        ("a(n) = binomial(3*n,n)/(2*n+1)", 0, "Series_Reversion"),
    ],
)
def test_series_equations_continue_the_terms(text, offset, expected):
    formulas = list_correct_formulas(
        engine.find_series_equations, compute_terms(text, 30, offset), offset
    )
    assert any(expected in formula for formula in formulas)


def test_equations_modulo_a_prime_continue_the_terms():
    motzkin = compute_terms("a(n) = Motzkin(n) mod 5", 50)
    register = [1] + [0] * 30
    while len(register) < 120:
        register.append((register[-31] + register[-28]) % 2)
    assert list_correct_formulas(congruences.find_prime_fits, motzkin)
    assert list_correct_formulas(congruences.find_prime_fits, register)


def test_random_terms_have_no_equation():
    rng = random.Random(0)
    terms = [rng.getrandbits(3 * n + 5) for n in range(40)]
    searches = [
        engine.find_linear_recurrences,
        engine.find_other_recurrences,
        engine.find_series_equations,
        engine.find_short_recurrences,
    ]
    assert not [fit for search in searches for fit in search(terms, 0)]


def test_exclusions_stop_below_a_true_recurrence():
    exclusions = find_exclusions(sample_holonomic_terms(3, 4, 60, seed=0), 0)
    degrees = {e.order: e.degree for e in exclusions if e.kind is EquationKind.RECURRENCE}
    assert degrees[2] == 58 // 3 - 1
    assert max(degree for order, degree in degrees.items() if order >= 3) == 3
