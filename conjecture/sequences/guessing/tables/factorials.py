"""Hypergeometric terms: products of factorials of linear forms, such as `binomial(n,k)^2/(k+1)`.

The exponent of a prime in such a term is linear in the exponents of the factorials. So each cell
gives one equation for each prime, and a few rows determine the product.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import cache

from flint import fmpq, fmpz, nmod_mat

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import add_constant
from conjecture.sequences.guessing.relations import get_prime
from conjecture.sequences.guessing.tables.table import Cell, Table
from conjecture.sequences.solvers.builder import (
    Expression,
    T,
    add_all,
    apply_operator,
    build_equation,
    k,
    multiply_all,
    n,
    to_expression,
)

type LinearForm = tuple[int, int, int]  # the coefficients of n, k and 1

_SLOPES = ((1, 0), (0, 1), (1, -1), (1, 1), (2, 0), (0, 2), (2, -1), (2, -2), (1, -2), (-1, 2))
_RARE_SLOPES = ((2, 1), (1, 2), (2, 2), (3, 0), (0, 3), (3, -1), (3, -2), (3, -3), (1, -3))
_INTERCEPTS = (0, 1, -1, 2, -2, 3)
_BASE_PRIMES = (2, 3, 5)  # those that the constant and the bases of c*u^n*v^k may have
_POWER_FORMS: tuple[LinearForm, ...] = ((0, 0, 1), (1, 0, 0), (0, 1, 0))
_MAX_CELL_COUNT = 66
_MAX_EXPONENT = 8
_MIN_DISTINCT_COUNT = 5  # of the magnitudes of the cells


def _evaluate_form(form: LinearForm, cell: Cell) -> int:
    return form[0] * cell[0] + form[1] * cell[1] + form[2]


def _build_form(form: LinearForm) -> Expression:
    summands = sorted(zip(form, (n, k), strict=False), key=lambda pair: pair[0] < 0)
    total = add_all(coefficient * variable for coefficient, variable in summands if coefficient)
    return Expression(add_constant(total.term, form[2]))


@cache
def _get_factorial_valuation(value: int, prime: int) -> int:
    return value and value // prime + _get_factorial_valuation(value // prime, prime)


def _factor_smooth(value: fmpq, primes: list[int]) -> list[int] | None:
    """Return the exponents of `primes` in `value`, or None if it has another prime factor."""
    parts = [abs(int(value.p)), int(value.q)]
    exponents = [0] * len(primes)
    for (index, prime), side in itertools.product(enumerate(primes), (0, 1)):
        while parts[side] % prime == 0:
            parts[side] //= prime
            exponents[index] += 1 - 2 * side
    return exponents if parts == [1, 1] else None


def _solve_exponents(
    cells: dict[Cell, fmpq],
) -> tuple[Counter[LinearForm], dict[LinearForm, fmpq]] | None:
    """Return the exponent of each factorial and the base of each power, preferring simple forms."""
    primes = [p for p in range(2, 4 * max(cells)[0] + 4) if fmpz(p).is_prime()]
    factorizations = list(
        itertools.takewhile(bool, (_factor_smooth(v, primes) for v in cells.values()))
    )
    if len(factorizations) < len(cells):
        return None
    forms = [
        (*slope, intercept)
        for slopes in (_SLOPES[:3], _SLOPES[3:], _RARE_SLOPES)
        for intercept, slope in itertools.product(_INTERCEPTS, slopes)
        if all(_evaluate_form((*slope, intercept), cell) >= 0 for cell in cells)
    ]
    powers = list(itertools.product(_BASE_PRIMES, _POWER_FORMS))
    rows = []
    for cell, exponents in zip(cells, factorizations, strict=True):
        arguments = [_evaluate_form(form, cell) for form in forms]
        for prime, exponent in zip(primes, exponents or (), strict=True):
            row = [_evaluate_form(form, cell) * (base == prime) for base, form in powers]
            rows.append([*row, *(_get_factorial_valuation(x, prime) for x in arguments), exponent])
    modulus = get_prime()
    echelon, rank = nmod_mat(rows, modulus).rref()
    solution = [0] * len(rows[0])
    for index in range(rank):
        pivot = next(j for j in range(index, len(solution)) if echelon[index, j] != 0)
        solution[pivot] = (
            int(echelon[index, len(solution) - 1]) + modulus // 2
        ) % modulus - modulus // 2
    if solution.pop() or max(map(abs, solution)) > _MAX_EXPONENT:
        return None
    bases = dict.fromkeys(_POWER_FORMS, fmpq(1))
    for (prime, form), exponent in zip(powers, solution, strict=False):
        bases[form] *= fmpq(prime) ** exponent
    return Counter(dict(zip(forms, solution[len(powers) :], strict=True))), bases


def _extract_binomials(factorials: Counter[LinearForm]) -> Counter[tuple[LinearForm, LinearForm]]:
    """Remove each x!/(y!*z!) with x = y + z, up to a constant, from `factorials`, as (y + z, y)."""
    binomials = Counter[tuple[LinearForm, LinearForm]]()

    def count_slope(form: LinearForm) -> int:
        return sum(exponent for other, exponent in factorials.items() if other[:2] == form[:2])

    while True:
        lower = [form for form in -factorials if count_slope(form) < 0]
        upper = [form for form in +factorials if count_slope(form) > 0]
        pairs = [*itertools.permutations(lower, 2)]
        pairs += [(y, (x[0] - y[0], x[1] - y[1], x[2] - y[2])) for x in upper for y in lower]
        choices = [
            ((total not in upper) + (z not in lower), abs(total[2]), abs(y[2]), (total, y, z))
            for y, z in pairs
            if count_slope(total := (y[0] + z[0], y[1] + z[1], y[2] + z[2])) > 0
            and count_slope(z) < 0
            and abs(y[0]) <= abs(z[0])
        ]
        if not choices:
            return binomials
        total, y, z = min(choices)[-1]
        factorials.subtract([total])
        factorials.update([y, z])
        binomials[total, y] += 1


def _list_factors(factorials: Counter[LinearForm]) -> Iterator[tuple[Expression, int]]:
    """Yield the factors of the product of `factorials`, with their exponents."""
    for (total, part), exponent in _extract_binomials(factorials).items():
        yield apply_operator("binomial", _build_form(total), _build_form(part)), exponent
    forms = sorted((form for form, exponent in factorials.items() if exponent), reverse=True)
    for slope, group in itertools.groupby(forms, key=lambda form: form[:2]):
        intercepts = [form[2] for form in group]
        exponent = 0
        # x! is x*(x-1)!, so all factorials of one slope reduce to that of the least argument.
        for intercept in range(intercepts[0], intercepts[-1], -1):
            exponent += factorials[slope[0], slope[1], intercept]
            yield _build_form((slope[0], slope[1], intercept)), exponent
        form = (slope[0], slope[1], intercepts[-1])
        yield apply_operator("factorial", _build_form(form)), exponent + factorials[form]


def _list_powers(bases: dict[LinearForm, fmpq]) -> Iterator[tuple[Expression, int]]:
    constant, row_base, column_base = bases.values()
    yield from ((to_expression(int(constant.p)), 1), (to_expression(int(constant.q)), -1))
    pairs = [(row_base, n), (column_base, k)]
    if row_base != 1 and (row_base * column_base).q == 1 and column_base.q != 1:
        pairs = [(row_base, n - k), (row_base * column_base, k)]
    for base, exponent in pairs:
        parts = (int(base.p), 1), (int(base.q), -1)
        yield from ((to_expression(value) ** exponent, side) for value, side in parts if value != 1)


def _find_sign(cells: dict[Cell, fmpq]) -> Expression | None:
    """Return the power of -1 that has the signs of `cells`, or None."""
    for intercept, slope in itertools.product((0, 1), ((0, 0), *_SLOPES[:3])):
        form = (*slope, intercept)
        if all((value < 0) == _evaluate_form(form, cell) % 2 for cell, value in cells.items()):
            return to_expression(-1) ** _build_form(form)
    return None


def find_fits(table: Table) -> Iterator[Fit]:
    """Yield a product for `table`, without and with its first cell as an initial value."""
    first_cell, *others = list(table.cells)[:_MAX_CELL_COUNT]
    first_column = table.shape.first_column
    equations = []
    if not any(table.get_column(0)[1:]):
        equations.append(build_equation(T(n, first_column), 0))
        others = [cell for cell in others if cell[1] != first_column]
    cells = {cell: fmpq(table.cells[cell]) for cell in others}
    if not all(cells.values()) or len(set(map(abs, cells.values()))) < _MIN_DISTINCT_COUNT:
        return
    if not (sign := _find_sign(cells)) or not (solution := _solve_exponents(cells)):
        return
    factorials, bases = solution
    constant_count = sum(map(bool, factorials.values())) + sum(base != 1 for base in bases.values())
    factors = [(sign, 1), *_list_powers(bases), *_list_factors(factorials)]
    numerator, denominator = (
        multiply_all(base ** (side * power) for base, power in factors if side * power > 0)
        for side in (1, -1)
    )
    for rules, initial in (([], []), ([], [first_cell]), (equations, [first_cell])):
        formula = table.define(numerator / denominator, rules, initial)
        yield Fit(formula, Family.TRIANGLE, len(initial), len(initial), constant_count)
