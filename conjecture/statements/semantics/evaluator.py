"""Exact, three-valued evaluation: a formula is True, False or None, which means unknown.

A sampled value can falsify a `for`, and so witness an `ex`, at any depth. A `for` is True only if
a finite domain covers every value that could falsify it. Formulas are compiled to closures once.
"""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from random import Random
from typing import Any

from conjecture.statements.core import logic
from conjecture.statements.semantics import structures
from conjecture.statements.semantics.compiler import (
    Environment,
    FormulaFunction,
    Sampler,
    StepLimitError,
    TermFunction,
    TimeLimitError,
    defer_compilation,
)
from conjecture.statements.semantics.comprehensions import compile_comprehension
from conjecture.statements.semantics.domains import find_domain
from conjecture.statements.semantics.interpretations import (
    ELEMENT,
    INTERPRETATIONS,
    MEMBER,
    NATURAL,
    POWERSET,
    Interpretation,
)
from conjecture.statements.semantics.number_sets import NATURALS
from conjecture.statements.semantics.sampling import SamplerBuilder
from conjecture.statements.semantics.sets import is_subset
from conjecture.statements.semantics.unfolding import Unfolder
from conjecture.statements.semantics.values import (
    OpaqueValue,
    UnknownValueError,
    Value,
    raise_unknown,
)
from conjecture.statements.types.inference import Node, Typer

INNER_SAMPLE_COUNT = 12  # for an inner quantifier that has no finite domain
MAX_NESTING_DEPTH = 25  # of definitions within definitions, and of recursion
MAX_MEMOIZED_RESULTS = 20_000
DEFAULT_MAX_SECONDS = 0.7


class Evaluator:
    """Compiles the formulas of one library. All closures share its `rng` and its step budget.

    `builtin_symbols` have their meaning in the MML. Those without an entry in `interpretations`
    are evaluated from their definitions, as all other symbols are.
    """

    def __init__(
        self, typer: Typer, interpretations: Mapping[str, Interpretation] = INTERPRETATIONS
    ) -> None:
        self.typer = typer
        self.library = typer.library
        self.interpretations = interpretations
        self.builtin_symbols = frozenset(["=", *self.library.tables.builtin_constructors])
        self.rng = Random(0)
        self.remaining_steps = 0
        self._deadline = self._default_deadline = 0.0
        self._unfolder = Unfolder(self)
        self._memoized_results: dict[Hashable, Any] = {}
        self._nesting_depth = 0

    def reset(self, max_steps: int, max_seconds: float = DEFAULT_MAX_SECONDS) -> None:
        """Reseed `rng`, and allow `max_steps` quantifier instances and unfoldings.

        `max_seconds` of CPU time is a second limit, since one step may handle a large set.
        """
        start = time.thread_time()
        self._deadline = start + max_seconds
        self._default_deadline = start + DEFAULT_MAX_SECONDS
        self.rng.seed(0)
        self.remaining_steps = max_steps

    def consume_step(self) -> None:
        self.remaining_steps -= 1
        if self.remaining_steps < 0:
            raise StepLimitError
        if not self.remaining_steps % 32 and time.thread_time() > self._deadline:
            raise TimeLimitError

    @contextmanager
    def isolate_budget(self, max_steps: int) -> Iterator[None]:
        """Give the block its own `rng` and `max_steps`, and abandon it if they are exhausted."""
        saved_state = self.rng, self.remaining_steps
        self.rng, self.remaining_steps = Random(0), max_steps
        try:
            yield
        except StepLimitError as error:
            if isinstance(error, TimeLimitError):
                raise
        finally:
            self.rng, self.remaining_steps = saved_state

    @contextmanager
    def limit_nesting(self) -> Iterator[None]:
        """Raise UnknownValueError if more than `MAX_NESTING_DEPTH` of these blocks are active."""
        if self._nesting_depth >= MAX_NESTING_DEPTH:
            raise UnknownValueError
        self._nesting_depth += 1
        try:
            yield
        except RecursionError:
            raise UnknownValueError from None
        finally:
            self._nesting_depth -= 1

    @contextmanager
    def _extend_deadline(self) -> Iterator[None]:
        """Let the block run to the default time limit, and do not charge it to a shorter one.

        Otherwise a brief search would abandon the same cacheable work on every statement.
        """
        start, deadline = time.thread_time(), self._deadline
        self._deadline = max(deadline, self._default_deadline)
        try:
            yield
        finally:
            resumed_deadline = deadline + time.thread_time() - start
            self._deadline = max(deadline, min(resumed_deadline, self._default_deadline))

    def memoize[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return the result of `compute`, which is cached under `key` across statements."""
        if key not in self._memoized_results:
            with self.limit_nesting(), self._extend_deadline():
                result = compute()
            if len(self._memoized_results) >= MAX_MEMOIZED_RESULTS:
                self._memoized_results.clear()
            self._memoized_results[key] = result
        return self._memoized_results[key]

    def build_sampler(self, variable: Node) -> Sampler:
        """Return a sampler of values that probably have the type of `variable`."""
        return defer_compilation(lambda: SamplerBuilder(self, variable).build_sampler())

    def compile_type_guard(self, subject: Node, subject_type: Node) -> FormulaFunction:
        """Compile `subject is subject_type`, testing its literals in order of declaration."""
        indices = self.library.tables.constructor_indices
        literals = sorted(subject_type.args, key=lambda literal: indices[literal.atom.head])
        conjuncts = tuple(self.typer.apply_literal(literal, subject) for literal in literals)
        return self.compile_formula(self.typer.make_node("and", conjuncts))

    def compile_formula(self, node: Node, target: bool | None = None) -> FormulaFunction:
        """Compile `node`. If `target` is given, the opposite truth value may be left unknown."""
        head, args = node.head, node.args
        if head == "not":
            operand = self.compile_formula(args[0], None if target is None else not target)
            return lambda environment: None if (a := operand(environment)) is None else not a
        if head in ("and", "true"):
            return _make_conjunction([self.compile_formula(arg, target) for arg in args])
        if head == "iff":
            return _make_equivalence(*map(self.compile_formula, args))
        if head == "is":
            return self.compile_type_guard(*args)
        if head == "for":
            return defer_compilation(lambda: self._compile_universal(node, target))
        evaluate = self._compile_application(node, target)

        def evaluate_atom(environment: Environment) -> bool | None:
            try:
                return evaluate(environment)
            except UnknownValueError:
                return None

        return evaluate_atom

    def _compile_universal(self, node: Node, target: bool | None) -> FormulaFunction:
        variable, variable_type, body = node.args
        type_guard = self.compile_type_guard(variable, variable_type)
        evaluate_body = self.compile_formula(body, target)
        domain = find_domain(self, variable, body, False) or raise_unknown
        search_samples = defer_compilation(lambda: self._compile_sample_search(node, type_guard))

        def evaluate_universal(outer_environment: Environment) -> bool | None:
            try:
                candidates = domain(outer_environment)
            except UnknownValueError:
                return None if target else search_samples(outer_environment)
            environment = dict(outer_environment)
            result: bool | None = True
            for environment[variable.head] in candidates:
                self.consume_step()
                if (has_type := type_guard(environment)) is not False:
                    truth_value = evaluate_body(environment)
                    if has_type and truth_value is False:
                        return False
                    if not truth_value:
                        if target:
                            return None
                        result = None
            return result

        return evaluate_universal

    def _compile_sample_search(self, node: Node, type_guard: FormulaFunction) -> FormulaFunction:
        """Compile the `for` formula `node` to False if a sample falsifies it, and else None."""
        variable, _, body = node.args
        evaluate_body = self.compile_formula(body, False)
        sampler = self.build_sampler(variable)

        def iter_samples(environment: Environment) -> Iterator[Value]:
            yield from environment.values()
            yield from range(INNER_SAMPLE_COUNT)
            with suppress(UnknownValueError):
                yield from (sampler(environment, self.rng, x) for x in range(INNER_SAMPLE_COUNT))
            if "k4_ordinal1" in self.builtin_symbols:
                yield NATURALS

        def search_samples(outer_environment: Environment) -> bool | None:
            environment = dict(outer_environment)
            for environment[variable.head] in dict.fromkeys(iter_samples(outer_environment)):
                self.consume_step()
                if type_guard(environment) and evaluate_body(environment) is False:
                    return False
            return None

        return search_samples

    def compile_term(self, node: Node) -> TermFunction:
        """Compile a term. Without an exact value, the closure raises UnknownValueError."""
        head = node.head
        if head[0] == "?":
            return partial(_get_variable_value, head)
        if logic.is_numeral(head):
            if NATURAL not in self.builtin_symbols:
                return raise_unknown
            numeral = int(head)
            return lambda environment: numeral
        if head == "the":
            return raise_unknown
        if head == "setof":
            return defer_compilation(lambda: compile_comprehension(self, node))
        return self._compile_application(node, None)

    def _compile_application(self, node: Node, target: bool | None) -> TermFunction:
        """Compile a functor or, with the `target` of `compile_formula`, an atom."""
        head, args = node.head, node.args
        function = self._find_interpretation(head) or partial(self._unfolder.evaluate, head, target)
        is_builtin = head in self.builtin_symbols
        is_membership = is_builtin and head in (ELEMENT, MEMBER)
        if is_membership and args[1].head == POWERSET and POWERSET in self.builtin_symbols:
            # `x in bool y` is `x c= y`, which does not construct the power set.
            function, args = is_subset, (args[0], args[1].args[0])
        operands = list(map(self.compile_term, args))
        if len(operands) == 1 and is_builtin:
            return partial(_apply_unary_function, head, function, operands[0])
        if len(operands) == 2:  # the most frequent arity, which is faster without a list
            left, right = operands
            return lambda environment: function(left(environment), right(environment))
        return lambda environment: function(*[operand(environment) for operand in operands])

    def _find_interpretation(self, name: str) -> Interpretation | None:
        if name not in self.builtin_symbols:
            return None
        return self.interpretations.get(name) or structures.find_interpretation(self, name)


def _get_variable_value(name: str, environment: Environment) -> Value:
    try:
        return environment[name]
    except KeyError:
        raise UnknownValueError from None


def _apply_unary_function(
    name: str, function: Interpretation, operand: TermFunction, environment: Environment
) -> Value:
    value = operand(environment)
    if isinstance(value, OpaqueValue) and name in value.properties:
        return value.properties[name]
    return function(value)


def _make_conjunction(conjuncts: list[FormulaFunction]) -> FormulaFunction:
    def evaluate_conjunction(environment: Environment) -> bool | None:
        result: bool | None = True
        for conjunct in conjuncts:
            if (truth_value := conjunct(environment)) is False:
                return False
            result = result and truth_value
        return result

    return conjuncts[0] if len(conjuncts) == 1 else evaluate_conjunction


def _make_equivalence(left: FormulaFunction, right: FormulaFunction) -> FormulaFunction:
    def evaluate_equivalence(environment: Environment) -> bool | None:
        if (a := left(environment)) is None or (b := right(environment)) is None:
            return None
        return a == b

    return evaluate_equivalence
