"""Evaluation of a formula's equations as definitions of sequences.

The target sequence is the one that the formula describes, `a(n)` or `T(n,k)`. A helper sequence is
any other that the formula defines, such as `b(n)`. An equation whose left side is one term with
linear indices is a `Rule`; any other equation is implicit.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from conjecture.sequences.formulas.arithmetic import floor, is_nonzero
from conjecture.sequences.formulas.combinatorics import factorial
from conjecture.sequences.formulas.dirichlet import iterate_dirichlet_coefficients
from conjecture.sequences.formulas.evaluation import (
    SERIES_MARGIN,
    Budget,
    CompiledTerm,
    Evaluator,
    Variables,
    create_series_variable,
    get_coefficient,
    is_true,
    retry_with_larger_margin,
)
from conjecture.sequences.formulas.formula import (
    BIVARIATE_FORMS,
    ELLIPSIS,
    EQUATION_FORMS,
    EXPONENTIAL_FORMS,
    GF_NAME,
    Equation,
    Form,
    Formula,
    find_free_variables,
    flatten_conjunction,
    get_callee,
)
from conjecture.sequences.formulas.number_theory import next_prime
from conjecture.sequences.formulas.recursion import evaluate_recursion, get_recursion_step
from conjecture.sequences.formulas.row_shapes import find_row_shape
from conjecture.sequences.formulas.series import (
    FractionalPowerError,
    Series,
    TruncationError,
    euler_transform,
)
from conjecture.sequences.formulas.series_equations import SeriesEquation, TrialSeries
from conjecture.sequences.formulas.values import (
    EvaluationError,
    MissingTermError,
    ResourceLimitError,
    UndefinedValueError,
    Value,
    abbreviate_digits,
    format_number,
    is_exact,
    normalize_value,
)
from conjecture.terms import Term

MultiIndex = tuple[int, ...]  # (n,) in a sequence, (n, k) in a triangle
ReferenceLookup = Callable[[str, MultiIndex], Value]  # (A-number, index) -> term

_PRECOMPUTE_DEPTH = 12  # of nested helper calls, at which earlier terms are computed first
_MAX_HELPER_DEPTH = 72
_MAX_CACHED_CALLS = 10_000
_MAX_EARLY_POWERS = 100


def _format_index(index: Value) -> str:
    return abbreviate_digits(format_number(index)) if is_exact(index) else "..."


def format_term_label(name: str, multi_index: MultiIndex) -> str:
    """Return the label of the term of `name` at `multi_index`, such as `T(3,1)`."""
    return f"{name}({','.join(map(_format_index, multi_index))})"


def reject_reference(name: str, multi_index: MultiIndex) -> Value:
    """Raise MissingTermError. This is the `ReferenceLookup` that knows no other sequence."""
    raise MissingTermError(f"the terms of {name} are not available")


def _list_powers_below(series: Value, limit: int, stride: int) -> list[tuple[int, Value]]:
    """Return the first powers of x below `limit` in `series`, with their nonzero coefficients.

    `series` is in `t = x^(1/stride)`.
    """
    lowest = floor(series.shift) // stride if isinstance(series, Series) else 0
    powers = []
    with suppress(EvaluationError):
        for power in range(lowest, limit):
            if is_nonzero(coefficient := get_coefficient(series, stride * power)):
                powers.append((power, coefficient))
            if len(powers) == _MAX_EARLY_POWERS:
                break
    return powers


def iterate_triangle_indices(row: int, column: int) -> Iterator[MultiIndex]:
    """Yield the indices of a triangle by rows, starting at (`row`, `column`)."""
    return ((row + i, column + j) for i in itertools.count() for j in range(i + 1))


@dataclass(frozen=True)
class Rule:
    """An equation whose left side is one term, such as `a(2*n+1)` or `T(n,0)`."""

    indices: tuple[tuple[str | None, int, int], ...]  # each is slope * variable + intercept
    guard: CompiledTerm | None
    right: CompiledTerm

    @property
    def generality(self) -> int:
        """The number of distinct index variables: 0 for an initial value."""
        return len({variable for variable, _, _ in self.indices} - {None})

    def bind_variables(self, multi_index: MultiIndex, min_index: int) -> Variables | None:
        """Return the variables that make the left side equal `multi_index`, or None.

        The guard must hold. In a left side such as `a(n+1)` or `a(2*n+1)`, the author does not
        intend n to be below `min_index`.
        """
        variables: Variables = {}
        for (variable, slope, intercept), index in zip(self.indices, multi_index, strict=True):
            if variable is None:
                if index != intercept:
                    return None
                continue
            if type(index) is not int:  # the argument of a function such as f(x) = 1/(1-x)
                if (slope, intercept) != (1, 0) or variable in variables:
                    return None
                variables[variable] = index
                continue
            value, remainder = divmod(index - intercept, slope)
            if remainder or variables.setdefault(variable, value) != value:
                return None
            if intercept > 0 and value < (min_index if slope == 1 else min(min_index, 0)):
                return None
        return variables if self.guard is None or is_true(self.guard(variables)) else None


def match_linear_index(index: Term) -> tuple[str | None, int, int] | None:
    """Return (variable, slope, intercept) if `index` is linear in at most one variable."""
    if not all(t.head in ("add", "sub", "mul", "neg") or not t.args for t in index.iter_subterms()):
        return None
    names = [t.head for t in index.iter_subterms() if not t.args and not t.head.isdigit()]
    if len(names) > 1 or set(names) != find_free_variables(index):
        return None
    evaluate = Evaluator(reject_reference, Budget()).compile(index)
    at_zero, at_one = (evaluate(dict.fromkeys(names, x)) for x in (0, 1))
    if names and at_one == at_zero:  # `0*n` gives n no value
        return None
    return next(iter(names), None), at_one - at_zero, at_zero


class Definitions:
    """Evaluates `formula`, taking terms of the target sequence from `known_terms`.

    `first_index` is the index of the first term, and `get_reference` supplies the terms of other
    OEIS sequences.
    """

    def __init__(
        self,
        formula: Formula,
        known_terms: Mapping[MultiIndex, Value],
        first_index: MultiIndex,
        budget: Budget,
        get_reference: ReferenceLookup = reject_reference,
    ) -> None:
        self.formula = formula
        self.known_terms = known_terms
        self.first_index = first_index
        self.budget = budget
        self.get_reference = get_reference
        self.target_name = "T" if len(first_index) == 2 else "a"
        self.compile = Evaluator(self.get_term, budget).compile
        self.rules: dict[tuple[str, int], list[Rule]] = {}
        self.initial_rules: dict[tuple[str, MultiIndex], list[Rule]] = {}
        self.implicit_equations: list[Equation] = []
        self.accessed_indices: list[MultiIndex] = []  # of the known terms that were read
        self.earlier_terms: Mapping[MultiIndex, Value] = {}  # an extension below the first index
        self.early_powers: list[tuple[int, Value]] = []  # of a series, below the first index
        self.is_array = False  # unlike a triangle, an array has unbounded rows
        self.get_row_length: Callable[[int], int] = lambda row_index: row_index + 1
        self.trial = TrialSeries(first_index[0], formula.form in EXPONENTIAL_FORMS)
        self._cached_terms: dict[tuple[str, MultiIndex], Value] = {}
        # By name and identity of the arguments, which each value keeps from being reused.
        self._cached_calls: dict[tuple[str, tuple[object, ...]], tuple[Value, MultiIndex]] = {}
        self._recursion_steps: dict[str, int] = {}  # of the helpers whose recursion never ends
        self._inner_values: dict[str, Value] = {}  # of their recursive calls, during evaluation
        self._depth = 0
        for equation in formula.equations:
            self._add_equation(equation)

    def _add_equation(self, equation: Equation) -> None:
        name = get_callee(equation.left)
        indices = [match_linear_index(arg) for arg in equation.left.args[1:]] if name else [None]
        if name is None or None in indices:
            self.implicit_equations.append(equation)
            return
        guard = self.compile(equation.guard) if equation.guard else None
        rule = Rule(tuple(i for i in indices if i), guard, self.compile(equation.right))
        if rule.generality:
            if (step := get_recursion_step(equation)) is not None:
                self._recursion_steps[name] = step
            self.rules.setdefault((name, len(indices)), []).append(rule)
        else:
            multi_index = tuple(intercept for _, _, intercept in rule.indices)
            self.initial_rules.setdefault((name, multi_index), []).append(rule)

    def evaluate_rules(self, name: str, multi_index: MultiIndex) -> Iterator[Value]:
        """Yield the value that each applicable rule gives `name` at `multi_index`.

        Initial and boundary values override more general rules.
        """
        is_index = all(type(index) is int for index in multi_index)
        initial_rules = self.initial_rules.get((name, multi_index)) if is_index else None
        rules = initial_rules or self.rules.get((name, len(multi_index)), [])
        min_index = self.first_index[0] if name == self.target_name else 0
        bindings = [
            (rule, variables)
            for rule in rules
            if (variables := rule.bind_variables(multi_index, min_index)) is not None
        ]
        for rule, variables in bindings:
            if all(rule.generality <= other.generality for other, _ in bindings):
                yield rule.right(variables)

    def evaluate_first_rule(self, name: str, multi_index: MultiIndex) -> Value:
        """Return the first value of `evaluate_rules`, or raise MissingTermError."""
        for value in self.evaluate_rules(name, multi_index):
            return value
        raise MissingTermError(f"no equation defines {format_term_label(name, multi_index)}")

    def get_term(self, name: str, multi_index: MultiIndex) -> Value:
        """Return the term of `name` at `multi_index`: a target, helper or OEIS sequence."""
        if self.formula.form in EQUATION_FORMS and name.rstrip("'") == GF_NAME:
            return self.trial.evaluate(name.count("'"), multi_index[0])
        if any(type(index) is not int for index in multi_index):
            return self._call_function(name, multi_index)
        if name == self.target_name and self.formula.form in EQUATION_FORMS:
            return self.trial.get_term(multi_index[0])
        if name == self.target_name:
            return self._get_target_term(multi_index)
        if name.startswith("A") and name[1:].isdigit():
            return self.get_reference(name, multi_index)
        return self._evaluate_cached(name, multi_index)

    def _call_function(self, name: str, arguments: tuple[Value, ...]) -> Value:
        """Return the helper `name` at `arguments`, some of which are not integers."""
        if name in self._inner_values:
            return self._inner_values[name]
        if name == self.target_name or (name, len(arguments)) not in self.rules:
            raise UndefinedValueError(f"{name} is used at an index that is not an integer")
        self.budget.consume_step()
        series = [argument for argument in arguments if isinstance(argument, Series)]
        if not series:
            return self.evaluate_first_rule(name, arguments)
        key = name, tuple(x if is_exact(x) else (id(x),) for x in arguments)
        if key not in self._cached_calls:
            if len(self._cached_calls) > _MAX_CACHED_CALLS:
                self._cached_calls.clear()
            if name in self._recursion_steps and len(self.rules[name, len(arguments)]) == 1:
                variable = max(series, key=lambda argument: argument.level)
                value = evaluate_recursion(
                    partial(self._evaluate_level, name, arguments),
                    variable,
                    self._recursion_steps[name] == 0,
                )
            else:
                value = self.evaluate_first_rule(name, arguments)
            self._cached_calls[key] = value, arguments
        return self._cached_calls[key][0]

    def _evaluate_level(
        self, name: str, arguments: tuple[Value, ...], depth: int, inner: Value
    ) -> Value:
        """Return the helper `name` at `depth` of its recursion, with `inner` for its own calls."""
        self.budget.consume_step()
        self._inner_values[name] = inner
        try:
            first = arguments[0] + depth * self._recursion_steps[name]
            return self.evaluate_first_rule(name, (first, *arguments[1:]))
        finally:
            del self._inner_values[name]

    def _get_target_term(self, multi_index: MultiIndex) -> Value:
        if multi_index in self.known_terms:
            self.accessed_indices.append(multi_index)
            return self.known_terms[multi_index]
        if (self.target_name, multi_index) in self.initial_rules:
            return self._evaluate_cached(self.target_name, multi_index)
        if multi_index in self.earlier_terms:
            return self.earlier_terms[multi_index]
        if len(multi_index) == len(self.first_index) == 2 and multi_index[0] >= self.first_index[0]:
            row = multi_index[0] - self.first_index[0]
            column = multi_index[1] - self.first_index[1]
            if column < 0 or (column >= self.get_row_length(row) and not self.is_array):
                return 0
        raise MissingTermError(
            f"{format_term_label(self.target_name, multi_index)} is not among the terms"
        )

    def _evaluate_cached(self, name: str, multi_index: MultiIndex) -> Value:
        """Return a term that the rules define, caching it if it is exact."""
        if (name, multi_index) in self._cached_terms:
            return self._cached_terms[name, multi_index]
        self.budget.consume_step()
        self._depth += 1
        try:
            if self._depth == _PRECOMPUTE_DEPTH and multi_index[-1] < self.budget.steps_left:
                for earlier_index in range(multi_index[-1]):
                    with suppress(MissingTermError, UndefinedValueError):
                        self._evaluate_cached(name, (*multi_index[:-1], earlier_index))
            if self._depth > _MAX_HELPER_DEPTH:
                raise ResourceLimitError(f"the definition of {name} never reaches an initial value")
            value = self.evaluate_first_rule(name, multi_index)
        finally:
            self._depth -= 1
        if is_exact(value):
            self._cached_terms[name, multi_index] = value
        return value

    def iterate_body_terms(self, count: int) -> Iterator[Value]:
        """Yield the first `count` terms of a formula that has a `body`, such as a series."""
        is_list = self.formula.form in (Form.NUMBERS, Form.PRIMES)
        if self.formula.form in EQUATION_FORMS:
            yield from self._iterate_solution(count)
            return
        values = self._iterate_matching_numbers() if is_list else self._iterate_coefficients(count)
        # Leading initial values precede a list of numbers. Any other one replaces a value.
        is_prefix = is_list
        for n in range(self.first_index[0], self.first_index[0] + count):
            self.budget.reset_steps()
            has_initial_rule = (self.target_name, (n,)) in self.initial_rules
            is_prefix &= has_initial_rule
            value = None if is_prefix else next(values)
            yield self.evaluate_first_rule(self.target_name, (n,)) if has_initial_rule else value

    def compile_series_equation(self, equation: Term) -> SeriesEquation:
        """Compile `equation`, an `eq` term in A(x) or a(n)."""
        return SeriesEquation(self.compile(Term("sub", equation.args)), self.trial)

    def _iterate_solution(self, count: int) -> Iterator[Value]:
        """Yield `count` terms of the solution of the formula's first series equation."""
        assert self.formula.body is not None
        equation = self.compile_series_equation(flatten_conjunction(self.formula.body)[0])
        terms: list[Value] = []
        for n in range(self.first_index[0], self.first_index[0] + count):
            self.budget.reset_steps()
            if (self.target_name, (n,)) in self.initial_rules:
                terms.append(self.evaluate_first_rule(self.target_name, (n,)))
            else:
                terms.append(equation.solve_next_term(terms))
            yield terms[-1]

    def expand_bivariate(self, row_count: int, column_count: int) -> list[Value]:
        """Return the first `row_count` rows of a bivariate generating function, as series in y."""
        assert self.formula.body is not None
        body = self.compile(self.formula.body)
        first_row = self.first_index[0]

        def expand(margin: int) -> list[Value]:
            x = create_series_variable(first_row + row_count, margin // 2, level=1)
            series = body({"x": x, "y": create_series_variable(column_count, margin)})
            rows = range(first_row, first_row + row_count)
            return [self._scale_coefficient(get_coefficient(series, n, 1), n) for n in rows]

        return retry_with_larger_margin(expand)

    def _scale_coefficient(self, coefficient: Value, n: int) -> Value:
        is_exponential = self.formula.form in EXPONENTIAL_FORMS
        return normalize_value(coefficient * factorial(n)) if is_exponential else coefficient

    def _iterate_matching_numbers(self) -> Iterator[int]:
        assert self.formula.body is not None
        evaluate_condition = self.compile(self.formula.body)
        is_prime_list = self.formula.form is Form.PRIMES
        n = (1 if self.formula.start is None else self.formula.start) - 1
        while True:
            self.budget.consume_step()
            n = next_prime(n) if is_prime_list else n + 1
            if is_true(evaluate_condition({"n": n})):
                yield n

    def _iterate_coefficients(self, count: int) -> Iterator[Value]:
        assert self.formula.body is not None
        body = self.compile(self.formula.body)
        offset = self.first_index[0]
        if self.formula.form is Form.EULER:
            create_series_variable(count)  # enforces the limit on the order
            exponents = [body({"n": n}) for n in range(1, count)]
            if not all(map(is_exact, exponents)):
                raise ResourceLimitError(
                    "the Euler transform of irrational numbers is not supported"
                )
            yield from euler_transform(exponents)
        if self.formula.form is Form.DIRICHLET:
            yield from iterate_dirichlet_coefficients(
                self.formula.body, self.compile, offset, count
            )
            return
        if self.formula.form not in (Form.GF, Form.EGF):
            raise MissingTermError("the formula does not define the terms")
        series, stride = self._expand_body(body, offset + count)
        self.early_powers = _list_powers_below(series, offset, stride)
        for n in range(offset, offset + count):
            try:
                yield self._scale_coefficient(get_coefficient(series, stride * n), n)
            except TruncationError:
                if ELLIPSIS in self.formula.body.iter_subterms():
                    raise MissingTermError("`...` omits the later coefficients") from None
                raise

    def _expand_body(self, body: CompiledTerm, order: int) -> tuple[Value, int]:
        """Return `body` up to `x^order`, as a series in `t = x^(1/stride)`, and the stride."""

        def expand(stride: int, margin: int) -> Value:
            series = body({"x": create_series_variable(stride * order, margin).power(stride)})
            if margin < SERIES_MARGIN:
                get_coefficient(series, stride * (order - 1))  # raises if it was truncated
            return series

        try:
            return retry_with_larger_margin(partial(expand, 1)), 1
        except FractionalPowerError:  # as in cos(sqrt(x))
            series = retry_with_larger_margin(partial(expand, 2))
            if any(is_nonzero(get_coefficient(series, 2 * n + 1)) for n in range(order - 1)):
                raise
            return series, 2


def compute_terms(formula: Formula, offset: int, count: int, budget: Budget) -> Iterator[Value]:
    """Yield the first `count` terms that `formula` defines, starting at index `offset`.

    Raises EvaluationError at the first term that cannot be computed within `budget`.
    """
    known_terms: dict[MultiIndex, Value] = {}
    multi_indices: Iterator[MultiIndex] = ((n,) for n in itertools.count(offset))
    first_index: MultiIndex = (offset,)
    if formula.form in (Form.TRIANGLE, *BIVARIATE_FORMS):
        first_index = (offset if formula.start is None else formula.start,) * 2
        multi_indices = iterate_triangle_indices(*first_index)
    if shape := find_row_shape(formula):
        first_index, multi_indices = (shape.first_row, shape.first_column), shape.iterate_indices()
    definitions = Definitions(formula, known_terms, first_index, budget)
    if shape:
        definitions.get_row_length = shape.get_row_length
    if formula.form in BIVARIATE_FORMS:
        row_count = math.isqrt(2 * count) + 1
        rows = definitions.expand_bivariate(row_count, first_index[0] + row_count)
        for n, k in itertools.islice(multi_indices, count):
            yield get_coefficient(rows[n - first_index[0]], k)
        return
    if formula.body is not None:
        yield from definitions.iterate_body_terms(count)
        return
    for multi_index in itertools.islice(multi_indices, count):
        budget.reset_steps()
        definitions.accessed_indices.clear()
        known_terms[multi_index] = definitions.evaluate_first_rule(
            definitions.target_name, multi_index
        )
        yield known_terms[multi_index]
