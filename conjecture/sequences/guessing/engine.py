"""The schedule of ansatzes, cheapest first. Each search ends at the first equation that it finds.

An ansatz of m monomials on N equations takes about m*N^2 operations. A long sequence is first
tried on a few of its equations, and then on four times as many, up to all of them.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.fitting.linear import compute_recurrence_order
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.guessing import lattice, recurrences, series_equations
from conjecture.sequences.guessing.recurrences import (
    Ansatz,
    Recurrence,
    Sample,
    create_bilinear_ansatz,
    create_linear_ansatz,
    create_polynomial_ansatz,
    create_sample,
)
from conjecture.sequences.guessing.series_equations import (
    Factor,
    GeneratingFunction,
    SeriesAnsatz,
    create_ansatz,
    list_derivatives,
)

type _Shape = tuple[Ansatz, int]  # with the number of equations to use

MAX_TERM_COUNT = 4096  # that an equation is fitted to; it is then checked against all
_EQUATION_COUNTS = (64, 256, 1024, MAX_TERM_COUNT)
_MAX_QUICK_COST = 2 * 10**7  # operations for one ansatz
_MAX_QUICK_EQUATION_COUNT = 256  # for the families other than linear recurrences
_MAX_CONSTANT_ORDER = 600
_MAX_STRIDE = 4
_MAX_BILINEAR_ORDER = 24
_SMALL_BASES = (2, 3, 4, 5, -2)
_NONLINEAR_SHAPES = (
    (1, 2),
    (2, 2),
    (1, 3),
    (3, 2),
    (2, 3),
    (4, 2),
    (1, 4),
    (3, 3),
)  # order, degree


def list_orders(term_count: int, equation_count: int, min_spare_count: int = 1) -> list[int]:
    """Return the corners of the order-degree staircase: for each degree from 1, its highest order.

    A recurrence of a lower order and the same degree is a special case of that at a corner.
    """

    def get_max_degree(order: int) -> int:
        return (min(term_count - order, equation_count) + 1 - min_spare_count) // (order + 1) - 1

    orders = itertools.takewhile(lambda order: get_max_degree(order) > 0, itertools.count(1))
    return [order for order in orders if get_max_degree(order) > get_max_degree(order + 1)]


def _list_equation_counts(term_count: int) -> list[int]:
    return [count for count in _EQUATION_COUNTS if 2 * count <= term_count] + [term_count]


def _compute_cost(shape: _Shape) -> int:
    return len(shape[0].monomials) * shape[1] ** 2


def _iterate_linear_shapes(term_count: int) -> Iterator[_Shape]:
    for count in _list_equation_counts(term_count):
        orders = list_orders(term_count, count)
        yield from ((create_linear_ansatz(order), count) for order in orders)
        if count <= _MAX_QUICK_EQUATION_COUNT:
            yield from ((create_linear_ansatz(order, 1, False), count) for order in orders[:6])
            for stride, order in itertools.product(range(2, _MAX_STRIDE + 1), orders[:3]):
                yield create_linear_ansatz(order, stride), count


def _list_bases(terms: Sequence[Exact]) -> list[int]:
    """Return the likely q of a q-recurrence, whose terms have a quadratic number of digits."""
    step = (len(terms) - 1) // 4 * 2
    first, middle, last = (terms[-1 - i * step] for i in (2, 1, 0))
    if not (step and first and middle and last) or get_bit_size(last) < 2.3 * get_bit_size(middle):
        return []
    logs = [
        math.log2(abs(int(term.numerator)) * int(term.denominator))
        for term in (first, middle, last)
    ]
    growth = (logs[0] - 2 * logs[1] + logs[2]) / step**2  # log2 of the second ratio
    estimates = [round(2 ** (growth * scale)) for scale in (1, 2, 1 / 2, 1 / 3) if growth < 20]
    return [base for base in dict.fromkeys([*_SMALL_BASES, *estimates]) if abs(base) > 1]


def _iterate_nonlinear_ansatzes(terms: Sequence[Exact], equation_count: int) -> Iterator[Ansatz]:
    max_order = min(_MAX_BILINEAR_ORDER, len(terms) * 2 // 3)
    yield from map(create_bilinear_ansatz, range(2, max_order + 1))
    yield Ansatz(((0, 2, 2, 2), (1, 1, 1, 3)))  # the third ratio is a rational function of n
    for base in _list_bases(terms):
        for order in [*list_orders(len(terms), equation_count)[:8]]:
            yield replace(create_linear_ansatz(order), base=base)
        yield replace(create_linear_ansatz(1, is_homogeneous=False), base=base)
    yield from itertools.starmap(create_polynomial_ansatz, _NONLINEAR_SHAPES)


def _guess_recurrences(
    sample: Sample, shapes: Iterable[_Shape], min_spare_count: int
) -> Iterator[Recurrence]:
    guesses = (recurrences.guess_recurrence(sample, *shape, min_spare_count) for shape in shapes)
    return filter(None, guesses)


def _select_first(attempts: Iterable[Iterator[Fit]]) -> Iterator[Fit]:
    """Yield the fits of the first of `attempts` that has any."""
    yield from next(filter(None, map(list, attempts)), [])


def _fit_first(
    guesses: Iterable[Recurrence], terms: Sequence[Exact], sample: Sample
) -> Iterator[Fit]:
    return _select_first(recurrences.build_minimal_fits(guess, terms, sample) for guess in guesses)


def _iterate_quick_shapes(terms: Sequence[Exact]) -> Iterator[_Shape]:
    """Yield the linear ansatzes for `terms` that take little time, constant coefficients first."""
    order, irregular_count = compute_recurrence_order(terms[-2 * _MAX_CONSTANT_ORDER :])
    if 2 * (order + irregular_count) < min(len(terms), 2 * _MAX_CONSTANT_ORDER):
        yield create_linear_ansatz(order), order + 2 * recurrences.MAX_IRREGULAR_COUNT
    shapes = _iterate_linear_shapes(len(terms))
    yield from (shape for shape in shapes if _compute_cost(shape) <= _MAX_QUICK_COST)


def find_linear_recurrences(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a linear recurrence with polynomial coefficients, and its minimal form."""
    terms = terms[:MAX_TERM_COUNT]
    sample = create_sample(terms, offset)
    yield from _fit_first(
        _guess_recurrences(sample, _iterate_quick_shapes(terms), 1), terms, sample
    )


def find_other_recurrences(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a bilinear recurrence, a q-recurrence, or one that is polynomial in earlier terms."""
    terms = terms[:_MAX_QUICK_EQUATION_COUNT]
    sample = create_sample(terms, offset)
    shapes = ((ansatz, len(terms)) for ansatz in _iterate_nonlinear_ansatzes(terms, len(terms)))
    yield from _fit_first(_guess_recurrences(sample, shapes, 2), terms, sample)


def _iterate_series_ansatzes(terms: Sequence[Exact], equation_count: int) -> Iterator[SeriesAnsatz]:
    orders = list_orders(2 * equation_count, equation_count, 2)
    yield from (create_ansatz([Factor()], degree) for degree in orders if degree > 1)
    for order in orders[: math.isqrt(equation_count)]:
        yield from (create_ansatz(list_derivatives(order), 1, min_degree) for min_degree in (1, 0))
    kinds = (False, True) if get_bit_size(terms[-1]) > len(terms) else (False,)
    for (order, degree), is_exponential in itertools.product(_NONLINEAR_SHAPES, kinds):
        for min_degree in (degree, 0):
            yield create_ansatz(list_derivatives(order), degree, min_degree, is_exponential)
    for base in _list_bases(terms):
        yield SeriesAnsatz(((), (Factor(),), (Factor(), Factor(scale=base))))
        yield from (create_ansatz([Factor(), Factor(scale=base)], degree) for degree in (2, 3))
    for base, degree in itertools.product((2, 3), (1, 2, 3)):
        yield create_ansatz([Factor(), Factor(exponent=base)], degree)
    yield create_ansatz([Factor(exponent=2**power) for power in range(3)], 1)


def _iterate_series_attempts(
    terms: Sequence[Exact], offset: int, equation_count: int, max_ansatz_count: int | None = None
) -> Iterator[Iterator[Fit]]:
    series = GeneratingFunction(create_sample(terms, offset), equation_count)
    ansatzes = _iterate_series_ansatzes(terms, min(equation_count, len(terms)))
    for ansatz in itertools.islice(ansatzes, max_ansatz_count):
        relation = series.guess_relation(ansatz, 2)
        yield series_equations.build_fits(ansatz, relation, terms, series) if relation else iter(())


def find_series_equations(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield an equation for the generating function, unless a rational one explains `terms`."""
    terms = terms[:MAX_TERM_COUNT]
    if 2 * sum(compute_recurrence_order(terms)) + 4 > len(terms):
        yield from _select_first(_iterate_series_attempts(terms, offset, _MAX_QUICK_EQUATION_COUNT))


def find_algebraic_equations(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield an equation of degree 2 to 4 for the generating function, and its solution."""
    yield from _select_first(_iterate_series_attempts(terms, offset, _MAX_QUICK_EQUATION_COUNT, 3))


def find_short_recurrences(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a recurrence that `terms` determine only by their size, found by lattice reduction."""
    guesses = lattice.guess_short_recurrences(terms, offset)
    yield from _fit_first(guesses, terms, create_sample(terms, offset))


def find_large_equations(terms: Sequence[Exact], offset: int, deadline: Deadline) -> Iterator[Fit]:
    """Yield an equation from the ansatzes that the other searches omit, until `deadline`."""
    terms = terms[:MAX_TERM_COUNT]
    if len(terms) <= _MAX_QUICK_EQUATION_COUNT:
        return
    sample = create_sample(terms, offset)
    shapes = [s for s in _iterate_linear_shapes(len(terms)) if _compute_cost(s) > _MAX_QUICK_COST]
    linear_attempts = (
        _fit_first(_guess_recurrences(sample, [shape], 1), terms, sample)
        for shape in sorted(shapes, key=_compute_cost)
    )
    series_attempts = _iterate_series_attempts(terms, offset, len(terms))
    pairs = itertools.zip_longest(linear_attempts, series_attempts, fillvalue=iter(()))
    attempts = itertools.chain.from_iterable(pairs)
    yield from _select_first(itertools.takewhile(lambda _: not deadline.check_expired(), attempts))
