"""Every solver, under the hole by which a model names it, cheapest first."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from types import ModuleType

from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.template_fitter import WINDOW_SIZE, TemplateFitter
from conjecture.sequences.formulas.values import EvaluationError, Exact, get_bit_size
from conjecture.sequences.guessing import congruences, engine
from conjecture.sequences.guessing.tables import search as table_search
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole
from conjecture.sequences.solvers import (
    appended_digits,
    back_references,
    beatty,
    closures,
    concatenations,
    conditions,
    constants,
    convolutions,
    digit_positions,
    eta,
    filtered_triangles,
    greedy,
    morphic,
    multiplicative,
    nested,
    nonlinear,
    parametric,
    piecewise,
    position_views,
    prime_values,
    products,
    q_sums,
    radix,
    ratios,
    reciprocals,
    regular,
    representations,
    rounding,
    self_transforms,
    template_families,
    transforms,
    triangles,
    views,
)
from conjecture.sequences.solvers.views import View

type _Solver = Callable[[SolverInput], Iterable[Fit]]

_MIN_HELPER_SPARE_COUNT = 3  # above the usual 1, because many helper sequences are tried
_MAX_TRUSTED_ORDER = 4
_MAX_WINDOW_BITS = 200_000
_MAX_LONG_INPUT_COUNT = 5000
_HELPER_SOLVERS = (constants, radix, rounding, congruences, multiplicative, parametric, ratios)


def _stop_at_limit[T](items: Iterable[T]) -> Iterator[T]:
    """Yield `items`, up to the first one whose computation exceeds a limit."""
    with suppress(EvaluationError):
        yield from items


class SolverInput:
    """The terms of `fitter`, in the forms that the solvers share. Each is computed on first use."""

    def __init__(self, fitter: TemplateFitter, deadline: Deadline) -> None:
        self.fitter = fitter
        self.terms = fitter.terms
        self.offset = fitter.offset
        self.deadline = deadline

    @cached_property
    def window(self) -> list[Exact]:
        """The prefix of the terms that most solvers and all transforms receive."""
        count = min(len(self.terms), WINDOW_SIZE * 2 // 3)
        while count > 6 and sum(map(get_bit_size, self.terms[:count])) > _MAX_WINDOW_BITS:
            count -= 1
        return list(self.terms[:count])

    @cached_property
    def appended_digit_views(self) -> list[View]:
        return list(appended_digits.generate_views(self.window, self.offset))

    @cached_property
    def views(self) -> list[tuple[View, bool]]:
        """Each view of the window, and whether its helpers deserve a thorough search."""
        local_views = [
            *_stop_at_limit(views.generate_local_views(self.window, self.offset)),
            *_stop_at_limit(triangles.generate_triangle_views(self.window)),
            *position_views.generate_position_views(self.window, self.offset),
            *self.appended_digit_views,
            *_stop_at_limit(views.generate_root_views(self.window, self.offset)),
        ]
        global_views = _stop_at_limit(views.generate_global_views(self.window, self.offset))
        return [*((view, True) for view in local_views), *((view, False) for view in global_views)]

    def run_solver(self, hole: SolverHole) -> Iterator[Fit]:
        """Yield the fits of the solver for `hole`, until it exceeds a limit."""
        with suppress(EvaluationError):
            for fit in _SOLVERS[hole](self):
                yield replace(fit, template=fit.template or Program.from_solver_hole(hole))

    def fit_template(self, template: Program) -> Iterator[Fit]:
        """Yield the fits of `template`, whose body may be a solver's hole."""
        if hole := template.solver_hole:
            return self.run_solver(hole)
        return self.fitter.fit_template(template)


def select_helper_fit(terms: list[Exact], attempts: Iterable[Iterable[Fit]]) -> Fit | None:
    """Return the first fit in `attempts` that can define a helper and leaves enough spare terms.

    A recurrence of high order often fits small terms by chance, so it is only the fallback.
    """
    fallback = None
    for fit in itertools.chain.from_iterable(attempts):
        spare_count = len(terms) - fit.initial_count - fit.constant_count
        if fit.formula.form in transforms.HELPER_FORMS and spare_count >= _MIN_HELPER_SPARE_COUNT:
            if fit.initial_count <= max(_MAX_TRUSTED_ORDER, len(terms) // 4):
                return fit
            fallback = fallback or fit
    return fallback


def solve_helper(is_thorough: bool, terms: list[Exact], offset: int) -> Fit | None:
    attempts = [
        TemplateFitter(terms, offset).fit_templates(template_families.get_basic_templates())
    ]
    if is_thorough:
        attempts += [solver.find_fits(terms, offset) for solver in _HELPER_SOLVERS]
    return select_helper_fit(terms, attempts)


def _solve_views(family: Family, given: SolverInput) -> Iterator[Fit]:
    for view, is_thorough in given.views:
        if view.family is family and not given.deadline.check_expired():
            solve = partial(solve_helper, is_thorough)
            yield from _stop_at_limit(transforms.find_fits(view, given.window, given.offset, solve))


def _use_window(module: ModuleType) -> _Solver:
    return lambda given: module.find_fits(given.window, given.offset)


def _use_all_terms(find_fits: Callable[[Sequence[Exact], int], Iterable[Fit]]) -> _Solver:
    return lambda given: find_fits(given.terms, given.offset)


def _use_long_prefix(*finders: Callable[[Sequence[Exact], int], Iterable[Fit]]) -> _Solver:
    return lambda given: itertools.chain.from_iterable(
        find_fits(given.terms[:_MAX_LONG_INPUT_COUNT], given.offset) for find_fits in finders
    )


_CHEAP_SOLVERS: dict[SolverHole, _Solver] = {
    SolverHole.APERIODIC: _use_long_prefix(rounding.find_fits, beatty.find_fits, morphic.find_fits),
    SolverHole.FIXED_TEMPLATE: lambda given: template_families.find_fits(given.fitter),
    SolverHole.HOLONOMIC: _use_all_terms(engine.find_linear_recurrences),
    SolverHole.TABLE: _use_all_terms(
        partial(table_search.find_fits, solve_helper=partial(solve_helper, True))
    ),
    SolverHole.OTHER_RECURRENCE: _use_all_terms(engine.find_other_recurrences),
    SolverHole.SERIES_EQUATION: _use_all_terms(engine.find_series_equations),
    SolverHole.CONSTANT_DIGITS: _use_long_prefix(partial(constants.find_fits, is_thorough=True)),
    SolverHole.REGULAR: _use_long_prefix(regular.find_fits),
    SolverHole.PRODUCT: _use_window(products),
    SolverHole.RECIPROCAL: _use_window(reciprocals),
    SolverHole.RADIX: _use_window(radix),
    SolverHole.MODULAR: _use_window(congruences),
    SolverHole.MULTIPLICATIVE: _use_window(multiplicative),
    SolverHole.ETA: _use_window(eta),
    SolverHole.DIGIT_POSITIONS: _use_window(digit_positions),
    SolverHole.CLASSIC: _use_window(parametric),
    SolverHole.CONDITION: _use_window(conditions),
    SolverHole.REPRESENTATIONS: _use_window(representations),
    SolverHole.CONCATENATION: _use_window(concatenations),
    SolverHole.PRIME_VALUES: _use_window(prime_values),
    SolverHole.TRIANGLE_ELEMENTS: _use_window(filtered_triangles),
    SolverHole.RATIOS: _use_window(ratios),
    SolverHole.NONLINEAR: _use_window(nonlinear),
    SolverHole.Q_SUM: _use_window(q_sums),
    SolverHole.SELF_TRANSFORM: _use_window(self_transforms),
    SolverHole.NESTED: _use_window(nested),
    SolverHole.BACK_REFERENCE: _use_window(back_references),
    SolverHole.CONVOLUTION: _use_window(convolutions),
    SolverHole.CLOSURE: _use_window(closures),
    SolverHole.GREEDY: _use_window(greedy),
    SolverHole.PIECEWISE: _use_window(piecewise),
}
VIEW_HOLES = {
    Family.PARTS: SolverHole.PARTS_VIEW,
    Family.DIFFERENCE: SolverHole.DIFFERENCE_VIEW,
    Family.RATIO: SolverHole.RATIO_VIEW,
    Family.DECODED: SolverHole.DECODED_VIEW,
    Family.TRIANGLE: SolverHole.TRIANGLE_VIEW,
    Family.POSITIONS: SolverHole.POSITION_VIEW,
    Family.SUMS: SolverHole.SUM_VIEW,
    Family.SECTIONS: SolverHole.SECTION_VIEW,
    Family.DIVISORS: SolverHole.DIVISOR_VIEW,
    Family.FACTORIAL: SolverHole.FACTORIAL_VIEW,
    Family.BINOMIAL: SolverHole.BINOMIAL_VIEW,
    Family.SERIES: SolverHole.SERIES_VIEW,
}
_COSTLY_SOLVERS: dict[SolverHole, _Solver] = {
    SolverHole.SHORT_RECURRENCE: _use_all_terms(engine.find_short_recurrences),
    SolverHole.PRIME_MODULUS: _use_all_terms(congruences.find_prime_fits),
    SolverHole.LARGE_EQUATION: lambda given: engine.find_large_equations(
        given.terms, given.offset, given.deadline
    ),
    **{hole: partial(_solve_views, family) for family, hole in VIEW_HOLES.items()},
}
_SOLVERS = _CHEAP_SOLVERS | _COSTLY_SOLVERS
CHEAP_HOLES, COSTLY_HOLES = tuple(_CHEAP_SOLVERS), tuple(_COSTLY_SOLVERS)
