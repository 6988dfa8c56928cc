"""Exact evaluation of terms, under limits on size, steps and time.

A term is compiled once to nested closures, then called with the values of its variables.
"""

import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce

from flint import fmpz_poly

from conjecture.sequences.formulas import number_theory
from conjecture.sequences.formulas.arithmetic import floor, is_nonzero, require_integer
from conjecture.sequences.formulas.formula import ELLIPSIS, INFINITY, build_number
from conjecture.sequences.formulas.infinite_loops import InfiniteLoop
from conjecture.sequences.formulas.integer_polynomials import match_long_polynomial
from conjecture.sequences.formulas.integrals import integrate
from conjecture.sequences.formulas.operators import (
    OPERATORS,
    abbreviate_term,
    expand_abbreviations,
    restrict_to_integers,
)
from conjecture.sequences.formulas.series import Series, TruncationError
from conjecture.sequences.formulas.values import (
    ResourceLimitError,
    UndefinedValueError,
    Value,
    parse_number,
)
from conjecture.terms import Term

Variables = dict[str, Value]
CompiledTerm = Callable[[Variables], Value]
SequenceLookup = Callable[[str, tuple[Value, ...]], Value]  # (name, indices) -> term

SERIES_MARGIN = 24  # extra coefficients, in case leading terms cancel
_FIRST_MARGIN = 6
MAX_ORDER = 50_000
_MAX_ARGUMENT_BITS = 64  # of a long polynomial, whose value then needs no size check
_DOMAINS = {
    "divisors": restrict_to_integers(number_theory.list_divisors),
    "primedivisors": restrict_to_integers(number_theory.list_prime_divisors),
    "digits": restrict_to_integers(number_theory.to_digits),
}


@dataclass
class Budget:
    """Limits on evaluation: `steps` for each term, and `seconds` for all terms together.

    A step is one iteration of a loop, or one evaluation of a helper sequence.
    """

    steps: int = 2_000_000
    seconds: float = 20

    def __post_init__(self) -> None:
        self.deadline = time.monotonic() + self.seconds
        self.steps_left = self.steps

    def reset_steps(self) -> None:
        """Restore the step limit for the next term, and check the deadline."""
        self.steps_left = self.steps + 1
        self.consume_step()

    def consume_step(self) -> None:
        """Count one step. Raises ResourceLimitError if the step or time limit is exceeded."""
        self.steps_left -= 1
        if self.steps_left < 0:
            raise ResourceLimitError(f"one term takes over {self.steps:,} steps")
        if time.monotonic() > self.deadline:
            raise ResourceLimitError(f"the time limit of {self.seconds:g} s was exceeded")


def is_true(value: Value) -> bool:
    """Return whether `value`, used as a condition, is true: that is, nonzero."""
    return value != 0 if type(value) is int else bool(is_nonzero(value))


def _get_first(numbers: Iterable[int]) -> int:
    for value in numbers:
        return value
    raise UndefinedValueError("no number meets the condition under Min")


class Evaluator:
    """Compiles terms. `get_term` supplies the terms of sequences, and `budget` limits the work."""

    def __init__(self, get_term: SequenceLookup, budget: Budget) -> None:
        self.get_term = get_term
        self.budget = budget

    def compile(self, term: Term) -> CompiledTerm:
        """Return a function from variables to the value of `term`. It may raise EvaluationError."""
        compiled = self._compile(abbreviate_term(term))

        def evaluate(variables: Variables) -> Value:
            try:
                return compiled(variables)
            except TypeError, AttributeError:
                raise ResourceLimitError("this function is not supported on such a value") from None
            except KeyError as error:
                raise ResourceLimitError(f"the variable {error} has no value here") from None
            except OverflowError, RecursionError:
                raise ResourceLimitError("a value is too large or too deeply nested") from None

        return evaluate

    def _compile(self, term: Term) -> CompiledTerm:
        head = term.head
        if head.isdigit():
            constant = parse_number(head)
            return lambda _: constant
        if head in ("add", "sub") and (polynomial := match_long_polynomial(term)):
            return self._compile_polynomial(term, *polynomial)
        if head in ("sum", "product"):
            return self._compile_loop(head, *term.args)
        if head == "least":
            domain = self._compile_domain(term.args[0].head, term.args[1])
            return lambda v: _get_first(domain(v))
        if head == "coefficient":
            return self._compile_coefficient(*term.args)
        if head == "integral":
            return self._compile_integral(*term.args)
        if term == ELLIPSIS:
            return lambda v: v["x"].create_error_term(1)
        args = [self._compile(arg) for arg in term.args[head == "call" :]]
        if head == "derivative":
            return lambda v: _differentiate(args[0](v), args[1](v))
        if head == "call":
            name = term.args[0].head
            get_term = self.get_term
            return lambda v: get_term(name, tuple([arg(v) for arg in args]))
        if head in ("list", "substitution"):
            return lambda v: tuple(arg(v) for arg in args)
        if head not in OPERATORS:
            return lambda v: v[head]
        evaluate = OPERATORS[head].evaluate
        match head, args:
            case "ifelse", [condition, left, right]:
                return lambda v: left(v) if is_true(condition(v)) else right(v)
            case "both", [left, right]:
                return lambda v: int(is_true(left(v)) and is_true(right(v)))
            case _, [argument]:
                return lambda v: evaluate(argument(v))
            case _, [left, right]:
                return lambda v: evaluate(left(v), right(v))
        return lambda v: evaluate(*[arg(v) for arg in args])

    def _compile_polynomial(self, term: Term, name: str, polynomial: fmpz_poly) -> CompiledTerm:
        """Compile the sum `term`, which is `polynomial` in the variable `name`."""
        compile_operand = cache(self._compile)

        def evaluate_polynomial(variables: Variables) -> Value:
            if type(value := variables[name]) is int and value.bit_length() < _MAX_ARGUMENT_BITS:
                return int(polynomial(value))
            return OPERATORS[term.head].evaluate(
                *(compile_operand(x)(variables) for x in term.args)
            )

        return evaluate_polynomial

    def _compile_domain(
        self, name: str, scope: Term, is_exhausted: bool = False
    ) -> Callable[[Variables], Iterable[int]]:
        """Compile `scope` to a function that gives the values of the loop variable `name`.

        `is_exhausted` means that the caller consumes every value, so that a range longer than the
        step limit can be rejected before the first one.
        """
        if scope.head == "where":
            inner = self._compile_domain(name, scope.args[0], is_exhausted)
            condition = self._compile(scope.args[1])
            return lambda v: (i for i in inner(v) if is_true(condition(v | {name: i})))
        args = [self._compile(arg) for arg in scope.args]
        if scope.head in _DOMAINS:
            return lambda v: _DOMAINS[scope.head](*[arg(v) for arg in args])

        def iterate_range(variables: Variables) -> Iterable[int]:
            low = -floor(-args[0](variables))
            high = None if scope.args[1] == INFINITY else floor(args[1](variables))
            if is_exhausted and high is not None and high - low >= self.budget.steps:
                raise ResourceLimitError(f"a sum or product has over {self.budget.steps:,} terms")
            for value in itertools.count(low) if high is None else range(low, high + 1):
                self.budget.consume_step()
                yield value

        return iterate_range

    def _compile_loop(self, fold: str, variable: Term, scope: Term, body: Term) -> CompiledTerm:
        """Compile a sum or a product, as `fold` says, of `body` for `variable` in `scope`."""
        base = scope
        conditions: list[Term] = []
        while base.head == "where":
            base, conditions = base.args[0], [base.args[1], *conditions]
        if base.head == "range" and base.args[1] == INFINITY:
            return self._compile_infinite_loop(fold, variable.head, base, conditions, body)
        name = variable.head
        evaluate_body = self._compile(body)
        domain = self._compile_domain(name, scope, is_exhausted=True)
        identity = int(fold == "product")
        combine = OPERATORS["mul" if identity else "add"].evaluate

        def evaluate_loop(variables: Variables) -> Value:
            inner_variables = dict(variables)
            total = identity
            for inner_variables[name] in domain(variables):
                self.budget.consume_step()
                total = combine(total, evaluate_body(inner_variables))
            return total

        return evaluate_loop

    def _compile_infinite_loop(
        self, fold: str, name: str, scope: Term, conditions: list[Term], body: Term
    ) -> CompiledTerm:
        is_product = fold == "product"
        condition = reduce(lambda x, y: Term("both", (x, y)), conditions) if conditions else None
        filtered = (
            Term("ifelse", (condition, body, build_number(int(is_product)))) if condition else body
        )
        domain = self._compile_domain(name, scope)
        evaluate_body = self._compile(filtered)
        # The tail bounds have rules for `floor(x/y)` and `x^2`, not for their abbreviations.
        body = expand_abbreviations(body)
        condition = condition and expand_abbreviations(condition)
        compile_constant = cache(self.compile)

        def evaluate_loop(variables: Variables) -> Value:
            @cache
            def evaluate_constant(term: Term) -> Value:
                return compile_constant(term)(variables)

            loop = InfiniteLoop(is_product, name, body, condition, variables, evaluate_constant)
            return loop.accumulate(
                domain(variables), lambda index: evaluate_body(variables | {name: index})
            )

        return evaluate_loop

    def _compile_coefficient(self, variable: Term, power: Term, body: Term) -> CompiledTerm:
        evaluate_power = self._compile(power)
        evaluate_series = self._compile(body)

        def evaluate_coefficient(variables: Variables) -> Value:
            exponent = require_integer(evaluate_power(variables))
            levels = [value.level for value in variables.values() if isinstance(value, Series)]
            level = max(levels, default=-1) + 1

            def expand(margin: int) -> Value:
                series_variable = create_series_variable(exponent, margin, level)
                series = evaluate_series(variables | {variable.head: series_variable})
                return get_coefficient(series, exponent, level)

            return retry_with_larger_margin(expand)

        return evaluate_coefficient

    def _compile_integral(self, variable: Term, scope: Term, body: Term) -> CompiledTerm:
        evaluate_body = self._compile(body)
        low, high = (
            None if INFINITY in (end, *end.args) else self._compile(end) for end in scope.args
        )

        def evaluate_integral(variables: Variables) -> Value:
            def evaluate_integrand(point: Value) -> Value:
                self.budget.consume_step()
                return evaluate_body(variables | {variable.head: point})

            levels = [value.level for value in variables.values() if isinstance(value, Series)]
            is_shadowing = isinstance(variables.get(variable.head), Series) and len(levels) == 1
            level = max(levels, default=-1) + (not is_shadowing)
            return integrate(
                evaluate_integrand, low and low(variables), high and high(variables), level
            )

        return evaluate_integral


def _differentiate(value: Value, variable: Value) -> Value:
    """Return the derivative of `value` with respect to the series `variable`."""
    if not (isinstance(variable, Series) and variable.shift == 1 and variable.unit.is_one()):
        raise ResourceLimitError("a derivative is only supported in the variable of a series")
    if not isinstance(value, Series) or value.level < variable.level:
        return 0
    if value.level > variable.level:
        raise ResourceLimitError("a derivative in the second variable is not supported")
    return value.differentiate()


def create_series_variable(order: int, margin: int = SERIES_MARGIN, level: int = 0) -> Series:
    """Return the series x, with `margin` more coefficients than those below `x^order`."""
    if order > MAX_ORDER:
        raise ResourceLimitError(f"series are only expanded to {MAX_ORDER:,} terms")
    return Series.create_variable(max(order, 0) + margin, level)


def retry_with_larger_margin[Result](expand: Callable[[int], Result]) -> Result:
    """Return `expand(margin)` for a small margin or, if leading terms cancel, for a larger one."""
    try:
        return expand(_FIRST_MARGIN)
    except TruncationError, UndefinedValueError:
        return expand(SERIES_MARGIN)


def get_coefficient(series: Value, power: int, level: int = 0) -> Value:
    """Return the coefficient of `x^power` in `series`, where x is the variable of `level`."""
    if isinstance(series, Series) and series.level == level:
        return series.get_coefficient(power)
    return 0 if power else series
