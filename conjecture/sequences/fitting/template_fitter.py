"""Fitting a template to the given terms, so that its formula reproduces them exactly.

The fitter chooses only numbers: the holes, up to two of the written constants, the first value of
n, and the number of initial values. It never changes the template's structure.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import (
    Definitions,
    MultiIndex,
    iterate_triangle_indices,
)
from conjecture.sequences.formulas.evaluation import Budget, is_true
from conjecture.sequences.formulas.formula import (
    RELATIONS,
    Form,
    Formula,
    N,
    add_constant,
    get_callee,
    get_integer_value,
)
from conjecture.sequences.formulas.series import inverse_euler_transform
from conjecture.sequences.formulas.values import (
    EvaluationError,
    Exact,
    MissingTermError,
    UndefinedValueError,
    is_exact,
)
from conjecture.sequences.programs import constant_search, opcodes, templates
from conjecture.sequences.programs.execution import STEPS_PER_TERM, build_formula
from conjecture.sequences.programs.helpers import extract_helpers
from conjecture.sequences.programs.program import (
    ITERATE,
    LAGS,
    LINEAR,
    LIST_FORMS,
    LOOPS,
    POLYNOMIAL,
    Program,
    expand_body,
)
from conjecture.terms import Term

WINDOW_SIZE = 64  # terms that a template is fitted to; the formula is later checked against all
RECURRENCE_WINDOW_SIZE = 400
_SCREENING_SPARE_COUNT = 10
_TIMEOUT = 3  # seconds, for one expression on all the terms
_ALL_PRIMES = Program("terms1", Term("prime", (N,)))
_FAMILY_BY_FORM = {
    Form.TRIANGLE: Family.TRIANGLE,
    Form.NUMBERS: Family.NUMBERS,
    Form.PRIMES: Family.PRIMES,
    Form.EULER: Family.EULER,
}


def _classify_template(template: Program) -> Family:
    if template.form is not Form.TERMS:
        return _FAMILY_BY_FORM[template.form]
    if template.contains_any(LINEAR):
        return Family.LINEAR
    if template.contains_any(POLYNOMIAL):
        return Family.HOLONOMIC if template.is_recursive else Family.POLYNOMIAL
    return Family.PROGRAM


def shift_index(body: Term, shift: int) -> Term:
    """Return `body` with n replaced by n + `shift`, and its calls of `a` re-indexed to match."""
    if body == N:
        return add_constant(N, shift)
    args = tuple(shift_index(arg, shift) for arg in body.args)
    if body.head == "a":
        return Term("a", (add_constant(args[0], -shift),))
    if body.head in ("add", "sub") and (constant := get_integer_value(args[1])) is not None:
        return add_constant(args[0], constant if body.head == "add" else -constant)
    if body.head == "add" and (constant := get_integer_value(args[0])) is not None:
        return add_constant(args[1], constant)
    return Term(body.head, args)


@lru_cache(maxsize=4096)
def _analyze_template(template: Program) -> tuple[bool, templates.LinearCombination, bool]:
    """Return (is well scoped, linear decomposition, is linear in its holes) for `template`."""
    combination = templates.decompose_linear_combination(template.body)
    is_linear = template.form not in LIST_FORMS and not any(
        templates.has_holes(e) for e, _ in combination.parts
    )
    return template.is_well_scoped, combination, is_linear


class TemplateFitter:
    """Fits templates to `terms`. Without `fits_constants`, written constants are kept."""

    def __init__(
        self, terms: Sequence[Exact], offset: int = 0, fits_constants: bool = True
    ) -> None:
        self.terms = terms
        self.offset = offset
        self.fits_constants = fits_constants
        self.max_irregular_count = min(3, len(terms) // 5)
        self._seen: set[tuple[Form, int, Term]] = set()

    @cached_property
    def euler_exponents(self) -> list[Exact]:
        """The inverse Euler transform of the terms, or [] if they have none."""
        with suppress(EvaluationError):
            if self.terms[0] == 1:
                return inverse_euler_transform(list(self.terms[:WINDOW_SIZE]))
        return []

    @cached_property
    def _values(self) -> opcodes.Values:
        return opcodes.take_int64_prefix(self.terms[:WINDOW_SIZE])

    @cached_property
    def _exponent_values(self) -> opcodes.Values:
        return opcodes.take_int64_prefix(self.euler_exponents)

    def fit_template(self, template: Program) -> Iterator[Fit]:
        """Yield new fits of `template` that reproduce the first `WINDOW_SIZE` terms."""
        template = (
            _ALL_PRIMES if template.form is Form.PRIMES and not template.body.args else template
        )
        is_well_scoped, combination, is_linear = _analyze_template(template)
        if not is_well_scoped or (template.form is Form.EULER and not self.euler_exponents):
            return
        if template.body.head == LINEAR and template.form in (Form.TERMS, Form.EULER):
            yield from self._fit_recurrence(template)
        elif is_linear and templates.has_holes(template.body):
            yield from self._fit_combination(template, combination)
        elif not template.contains_any(LINEAR, POLYNOMIAL):
            fits = self._search_constants(template)
            yield from fits
            if not fits and is_linear and self.fits_constants:
                yield from self._fit_combination(template, combination)

    def fit_templates(self, templates: Iterable[Program]) -> Iterator[Fit]:
        return (fit for template in templates for fit in self.fit_template(template))

    def _get_targets(
        self, template: Program, window_size: int = WINDOW_SIZE
    ) -> tuple[Sequence[Exact], list[MultiIndex]]:
        """Return the values that the body of `template` must take, and their indices."""
        if template.form is Form.EULER:
            exponents = self.euler_exponents[:window_size]
            return exponents, [(n + 1,) for n in range(len(exponents))]
        terms = self.terms[:window_size]
        if template.form is Form.TRIANGLE:
            cells = iterate_triangle_indices(template.start, template.start)
            return terms, list(itertools.islice(cells, len(terms)))
        return terms, [(self.offset + i,) for i in range(len(terms))]

    def _build_expression(self, template: Program, body: Term, shift: int = 0) -> Term:
        if template.form is Form.TERMS:
            body = shift_index(body, template.start + shift - self.offset)
        return expand_body(body, template.form)

    def _evaluate_backwards(
        self, template: Program, expression: Term, window_size: int = WINDOW_SIZE
    ) -> Iterator[Exact | EvaluationError]:
        """Yield `expression` at each index, last first, evaluated on the true earlier terms."""
        targets, indices = self._get_targets(template, window_size)
        known_terms = dict(zip(indices, targets, strict=True))
        budget = Budget(STEPS_PER_TERM, _TIMEOUT)
        form = Form.TRIANGLE if template.form is Form.TRIANGLE else Form.TERMS
        expression, helpers = extract_helpers(expression)
        definitions = Definitions(Formula(form, helpers), known_terms, indices[0], budget)
        evaluate = definitions.compile(expression.substitute({"b": Term("a")}))
        for index in reversed(indices):
            del known_terms[index]
            try:
                budget.reset_steps()
                result = evaluate(dict(zip("nk", index, strict=False)))
                yield result if is_exact(result) else UndefinedValueError()
            except EvaluationError as error:
                yield error

    def _fit_recurrence(self, template: Program) -> Iterator[Fit]:
        targets, _ = self._get_targets(template, RECURRENCE_WINDOW_SIZE)
        max_irregular_count = min(len(targets) // 3, 24)
        name = "b" if template.form is Form.EULER else "a"
        if solution := linear.solve_recurrence(targets, name, max_irregular_count):
            yield from self._check_expression(
                template,
                solution.expression,
                solution.constant_count,
                max_irregular_count,
                RECURRENCE_WINDOW_SIZE,
            )

    def _fit_combination(
        self, template: Program, combination: templates.LinearCombination
    ) -> Iterator[Fit]:
        # Loops are slow on later terms, and the first few rule out most templates.
        screening_size = _SCREENING_SPARE_COUNT + len(combination.parts)
        is_screened = (
            template.contains_any(ITERATE, *LOOPS)
            and not combination.has_denominator
            and not any(p for _, p in combination.parts)
        )
        if (
            is_screened
            and screening_size < len(self.terms)
            and not self._solve_combination(template, combination, screening_size)
        ):
            return
        if solution := self._solve_combination(template, combination, WINDOW_SIZE):
            yield from self._check_expression(
                template, solution.expression, solution.constant_count, self.max_irregular_count
            )

    def _solve_combination(
        self, template: Program, combination: templates.LinearCombination, window_size: int
    ) -> linear.Solution | None:
        targets, indices = self._get_targets(template, window_size)
        columns = []
        for part, is_polynomial in combination.parts:
            expression = self._build_expression(template, part)
            values: Sequence[Exact]
            if part == templates.ONE:
                values = [1] * len(targets)
            elif part.head in LAGS:
                values = targets[-LAGS[part.head] - 1 :: -1]
            else:
                values = list(
                    itertools.takewhile(
                        is_exact, self._evaluate_backwards(template, expression, window_size)
                    )
                )
            columns.append(linear.Column(expression, values, is_polynomial))
        row_indices = [index[0] for index in indices]
        return linear.solve_combination(
            targets, row_indices, columns, combination.has_denominator, self.max_irregular_count
        )

    def _search_constants(self, template: Program) -> list[Fit]:
        """Return the fits from the first group of instantiations that has any."""
        values = self._exponent_values if template.form is Form.EULER else self._values
        for instantiations in constant_search.find_instantiations(
            template, values, self.max_irregular_count, self.fits_constants
        ):
            if fits := [
                fit
                for instantiation in instantiations
                for fit in self._check_instantiation(template, instantiation)
            ]:
                return fits
        return []

    def _check_instantiation(
        self, template: Program, instantiation: constant_search.Instantiation
    ) -> Iterator[Fit]:
        expression = self._build_expression(template, instantiation.body, instantiation.shift)
        if template.form in LIST_FORMS:
            return self._check_list(
                template, expression, instantiation.constant_count, instantiation.shift
            )
        return self._check_expression(
            template, expression, instantiation.constant_count, self.max_irregular_count
        )

    def _mark_seen(self, template: Program, start: int, expression: Term) -> bool:
        """Record the formula, and return True if it had not been recorded before."""
        previous_count = len(self._seen)
        self._seen.add((template.form, start, expression))
        return len(self._seen) > previous_count

    def _check_expression(
        self,
        template: Program,
        expression: Term,
        constant_count: int,
        max_irregular_count: int,
        window_size: int = WINDOW_SIZE,
    ) -> Iterator[Fit]:
        """Yield a fit if `expression` gives every term but a few at the start."""
        if not self._mark_seen(
            template, template.start * (template.form is Form.TRIANGLE), expression
        ):
            return
        targets, _ = self._get_targets(template, window_size)
        results = zip(
            reversed(targets),
            self._evaluate_backwards(template, expression, window_size),
            strict=True,
        )
        prefix = itertools.dropwhile(lambda pair: is_exact(pair[1]) and pair[0] == pair[1], results)
        initial_count = irregular_count = 0
        for _, result in prefix:
            initial_count += 1
            irregular_count += not isinstance(result, MissingTermError)
            if irregular_count > max_irregular_count:
                return
        is_recursive = any(get_callee(term) for term in expression.iter_subterms())
        if initial_count + constant_count < len(targets) and (
            is_recursive or initial_count <= max_irregular_count
        ):
            formula = build_formula(
                template.form, expression, template.start, targets[:initial_count], self.offset
            )
            yield Fit(
                formula,
                _classify_template(template),
                initial_count,
                irregular_count,
                constant_count,
                template,
            )

    def _check_list(
        self, template: Program, test: Term, constant_count: int, shift: int
    ) -> Iterator[Fit]:
        """Yield a fit for a list that has `-shift` extra first terms, or lacks `shift`."""
        initial_count = max(-shift, 0)
        terms = self.terms[initial_count:WINDOW_SIZE]
        if initial_count > self.max_irregular_count or len(terms) <= constant_count + 1:
            return
        if not all(type(term) is int for term in terms):
            return
        test = test if test.head in (*RELATIONS, "isprime") else Term("ne", (test, Term("0")))
        start = int(terms[0]) if shift > 0 else template.start
        formula = build_formula(template.form, test, start, self.terms[:initial_count], self.offset)
        if self._mark_seen(template, start - initial_count, test):
            with suppress(EvaluationError):
                definitions = Definitions(
                    formula, {}, (self.offset,), Budget(STEPS_PER_TERM, _TIMEOUT)
                )
                # The search for the next member has no bound unless every term is a member.
                evaluate_test = definitions.compile(test)
                for term in terms:
                    definitions.budget.reset_steps()
                    if not is_true(evaluate_test({"n": term})):
                        return
                window = self.terms[:WINDOW_SIZE]
                members = definitions.iterate_body_terms(len(window))
                if all(x == y for x, y in zip(window, members, strict=True)):
                    yield Fit(
                        formula,
                        _classify_template(template),
                        initial_count,
                        abs(shift),
                        constant_count,
                        template,
                    )
