"""The orders and degrees of equations that the terms rule out.

An integer relation without a common factor is also a relation modulo a prime. So if there is none
modulo one prime, there is none over the rationals: this is a proof, unlike a fit.
"""

from collections.abc import Callable, Sequence

import numpy as np

from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.guessing.order_basis import System, count_satisfiable_equations
from conjecture.sequences.guessing.recurrences import create_linear_ansatz, create_sample
from conjecture.sequences.guessing.relations import get_prime
from conjecture.sequences.guessing.series_equations import (
    Factor,
    GeneratingFunction,
    create_ansatz,
    list_derivatives,
)
from conjecture.sequences.results import EquationKind, Exclusion

_MAX_TERM_COUNT = 1000
_ORDERS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30, 40)


def _find_max_excluded_degree(system: System) -> int:
    """Return the highest degree at which `system` has no solution, or -1."""
    width, equation_count = system.columns.shape
    counts = count_satisfiable_equations(system, equation_count // width)
    return counts.index(equation_count) - 1


def find_exclusions(terms: Sequence[Exact], offset: int) -> tuple[Exclusion, ...]:
    """Return, for each kind of equation and some orders, the degrees that `terms` rule out."""
    terms = terms[:_MAX_TERM_COUNT]
    prime = get_prime()
    if any(term.denominator % prime == 0 for term in terms):
        return ()
    sample = create_sample(terms, offset)
    series = GeneratingFunction(create_sample(terms, 0), len(terms))
    builders: dict[EquationKind, Callable[[int], System]] = {
        EquationKind.RECURRENCE: lambda order: create_linear_ansatz(order).build_system(
            sample, np.arange(order, len(terms)), prime
        ),
        EquationKind.DIFFERENTIAL: lambda order: series.build_system(
            create_ansatz(list_derivatives(order), 1, 1), prime
        ),
        EquationKind.ALGEBRAIC: lambda order: series.build_system(
            create_ansatz([Factor()], order), prime
        ),
    }
    exclusions = []
    for kind, build_system in builders.items():
        orders = [order for order in _ORDERS if 2 * order < len(terms)]
        degrees = [_find_max_excluded_degree(build_system(order)) for order in orders]
        exclusions += [
            Exclusion(kind, order, degree)
            for order, degree, next_degree in zip(orders, degrees, [*degrees[1:], -1], strict=False)
            if degree > next_degree
        ]
    return tuple(exclusions)
