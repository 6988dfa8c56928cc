"""The search for a counterexample, from small values to larger ones, and its shrinking.

A statement `for x, y st H1 & H2 holds C` has the negation `ex x, y st H1 & H2 & not C`. Each
*trial* samples the variables in order, and tests each hypothesis as soon as its variables have
values. An assignment that satisfies the negation is then replaced by simpler ones while possible.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from conjecture.statements.core import logic
from conjecture.statements.semantics import formatting, interpretations, values
from conjecture.statements.semantics.agreement import compile_agreement
from conjecture.statements.semantics.compiler import (
    Domain,
    Environment,
    FormulaFunction,
    Sampler,
    StepLimitError,
    defer_compilation,
    list_type_literals,
)
from conjecture.statements.semantics.domains import find_domain
from conjecture.statements.semantics.evaluator import DEFAULT_MAX_SECONDS, Evaluator
from conjecture.statements.semantics.guided_sampling import build_guided_sampler
from conjecture.statements.semantics.shrinking import has_number_type, iter_simpler_environments
from conjecture.statements.semantics.values import OpaqueValue, UnknownValueError, Value
from conjecture.statements.types.inference import Node
from conjecture.terms import Term

MAX_STEPS = 20_000  # quantifier instances and unfoldings, for the search and again for shrinking
MAX_SECONDS_PER_TRIAL = 0.004  # on average; few searches reach it before `MAX_STEPS`
MAX_ATTEMPTS = 6  # samples of one variable before a trial is abandoned
EARLY_STOP_TRIALS = 30  # after these, a search in which most trials are undecided stops
ENUMERATION_STEPS_PER_TRIAL = 12  # for the enumeration of small integers that follows the trials

_PAIR_SYMBOLS = {interpretations.PAIR, interpretations.PRODUCT, interpretations.RELATION}


@dataclass(frozen=True)
class SearchResult:
    truth_value: bool | None  # False with a counterexample; True only if every case was evaluated
    counterexample: Sequence[tuple[Node, Value]] = ()
    passed_case_count: int = 0  # distinct assignments that satisfy the hypotheses and conclusion
    inexact_case_count: int = 0  # those of them whose conclusion only has `agreement`


@dataclass(frozen=True)
class _SearchVariable:
    """A variable, and the hypotheses that can be evaluated once it has a value."""

    node: Node
    sampler: Sampler
    guided_sampler: Sampler | None  # of values that probably satisfy the hypotheses
    domain: Domain | None  # of the values that satisfy the hypotheses
    refuting_domain: Domain | None  # of those that also falsify the conclusion, if it is evaluable
    type_guard: FormulaFunction
    hypotheses: FormulaFunction


def find_counterexample(
    evaluator: Evaluator,
    formula: Term,
    trial_count: int,
    hints: Mapping[int, Fraction] | None = None,
    max_seconds: float | None = None,
) -> SearchResult:
    """Search for values that falsify the well-typed `formula`. The search is deterministic.

    `hints` maps the index of a variable in `logic.split_negation(formula)` to a value to try first.
    `max_seconds` replaces the limit on the trials' CPU time, which few searches reach by default.
    """
    if not evaluator.library.tables.is_typed:
        # Evaluation ranges over sets, but a TPTP domain may have any size, including 1.
        return SearchResult(None)
    if evaluates_to_true(evaluator, formula, max_seconds or DEFAULT_MAX_SECONDS):
        return SearchResult(True)
    max_seconds = max_seconds or max(DEFAULT_MAX_SECONDS, trial_count * MAX_SECONDS_PER_TRIAL)
    search = _CounterexampleSearch(evaluator, formula, hints or {})
    return search.run_trials(trial_count, max_seconds)


def evaluates_to_true(
    evaluator: Evaluator, formula: Term, max_seconds: float = DEFAULT_MAX_SECONDS
) -> bool:
    """Return whether evaluation covers every case of the closed `formula` and finds it true."""
    evaluator.reset(MAX_STEPS // 4, max_seconds)
    with suppress(StepLimitError):
        return bool(evaluator.compile_formula(evaluator.typer.intern_term(formula, {}), True)({}))
    return False


def rejects_all_samples(
    evaluator: Evaluator, formula: Term, trial_count: int, max_seconds: float = DEFAULT_MAX_SECONDS
) -> bool:
    """Return whether the hypotheses of `formula` hold in no trial and are false in most."""
    if not evaluator.library.tables.is_typed:
        return False
    search = _CounterexampleSearch(evaluator, formula, {})
    return search.rejects_all_samples(trial_count, max_seconds)


class _CounterexampleSearch:
    def __init__(self, evaluator: Evaluator, formula: Term, hints: Mapping[int, Fraction]) -> None:
        self.evaluator = evaluator
        binders, literals = logic.split_negation(formula)
        scope = evaluator.typer.bind_variables(binders)
        negation = evaluator.typer.intern_term(logic.conjoin(literals), scope)
        self.confirm_negation = evaluator.compile_formula(negation, True)
        self.evaluate_negation = evaluator.compile_formula(negation)
        conclusion = evaluator.typer.intern_term(logic.negate(logic.conjoin(literals[-1:])), scope)
        self.agrees_with_conclusion = defer_compilation(
            lambda: compile_agreement(evaluator, conclusion)
        )
        self.numerals = sorted(map(int, filter(logic.is_numeral, logic.collect_symbols(formula))))
        self.hints = {
            node: hints[index] for index, node in enumerate(scope.values()) if index in hints
        }
        self.variables: list[_SearchVariable] = []
        pending = literals[:-1]
        for index, node in enumerate(scope.values()):
            unassigned = set(list(scope)[index + 1 :])
            ready = [x for x in pending if unassigned.isdisjoint(logic.iter_free_variables(x))]
            pending = [hypothesis for hypothesis in pending if hypothesis not in ready]
            hypotheses = evaluator.typer.intern_term(logic.conjoin(ready), scope)
            is_last = not unassigned
            assert node.declared_type is not None
            self.variables.append(
                _SearchVariable(
                    node,
                    evaluator.build_sampler(node),
                    build_guided_sampler(evaluator, node, hypotheses, True),
                    domain := find_domain(evaluator, node, hypotheses, True) if ready else None,
                    find_domain(evaluator, node, negation, True) if is_last else domain,
                    evaluator.compile_type_guard(node, node.declared_type),
                    evaluator.compile_formula(hypotheses, True),
                )
            )

    def run_trials(self, trial_count: int, max_seconds: float) -> SearchResult:
        self.evaluator.reset(MAX_STEPS, max_seconds)
        passed_cases: dict[tuple[Value, ...], bool] = {}  # values -> whether the test was exact
        rejection_count = 0
        with suppress(StepLimitError):
            for trial in range(trial_count if self.variables else min(trial_count, 1)):
                if trial >= EARLY_STOP_TRIALS and not passed_cases and 2 * rejection_count < trial:
                    break
                environment, is_rejected = self._sample_environment(trial, trial_count)
                rejection_count += is_rejected
                if environment is None or tuple(environment.values()) in passed_cases:
                    continue
                if is_counterexample := self.evaluate_negation(environment):
                    return self._report_counterexample(environment)
                if is_counterexample is False or self.agrees_with_conclusion(environment):
                    passed_cases[tuple(environment.values())] = is_counterexample is False
        if (passed_cases or rejection_count) and (
            environment := self._search_integers(trial_count)
        ):
            return self._report_counterexample(environment)
        return SearchResult(None, (), len(passed_cases), list(passed_cases.values()).count(False))

    def _report_counterexample(self, environment: Environment) -> SearchResult:
        environment = self._shrink_counterexample(environment)
        return SearchResult(False, [(x.node, environment[x.node.head]) for x in self.variables])

    def _search_integers(self, trial_count: int) -> Environment | None:
        """If all variables are integers, enumerate their values below a doubling bound."""
        keys = (interpretations.NATURAL, interpretations.INTEGER)
        if not self.variables or not all(
            any(list_type_literals(self.evaluator, variable.node, key) for key in keys)
            for variable in self.variables
        ):
            return None
        max_steps = trial_count * ENUMERATION_STEPS_PER_TRIAL
        self.evaluator.reset(max_steps)
        with suppress(StepLimitError):
            for exponent in range(2, max_steps.bit_length()):
                for environment in self._iter_integer_environments({}, 2**exponent):
                    if self.confirm_negation(environment):
                        return environment
        return None

    def _iter_integer_environments(self, prefix: Environment, bound: int) -> Iterator[Environment]:
        """Yield the extensions of `prefix`. A variable with a finite domain ignores `bound`."""
        if len(prefix) == len(self.variables):
            yield prefix
            return
        variable = self.variables[len(prefix)]
        candidates = values.call_or_none(variable.refuting_domain or values.raise_unknown, prefix)
        if candidates is None:
            is_natural = list_type_literals(self.evaluator, variable.node, interpretations.NATURAL)
            candidates = range(0 if is_natural else 1 - bound, bound)
        for value in candidates:
            self.evaluator.consume_step()
            environment = {**prefix, variable.node.head: value}
            if variable.type_guard(environment) and variable.hypotheses(environment):
                yield from self._iter_integer_environments(environment, bound)

    def rejects_all_samples(self, trial_count: int, max_seconds: float) -> bool:
        self.evaluator.reset(MAX_STEPS, max_seconds)
        completed_count = rejection_count = 0
        with suppress(StepLimitError):
            for trial in range(trial_count):
                environment, is_rejected = self._sample_environment(trial, trial_count)
                if environment is not None:
                    return False
                completed_count += 1
                rejection_count += is_rejected
        return 2 * rejection_count > completed_count

    def _sample_environment(self, trial: int, trial_count: int) -> tuple[Environment | None, bool]:
        """Return values that satisfy the hypotheses, or None and whether a hypothesis was false."""
        size = 1 + 10 * trial // trial_count
        environment: Environment = {}
        for variable in self.variables:
            is_rejected = False
            for attempt in range(MAX_ATTEMPTS):
                self.evaluator.consume_step()
                environment.pop(variable.node.head, None)
                with suppress(UnknownValueError):
                    value = self._sample_value(variable, environment, trial, size, attempt)
                    environment[variable.node.head] = value
                    if variable.type_guard(environment):
                        if truth_value := variable.hypotheses(environment):
                            break
                        is_rejected |= truth_value is False
            else:
                return None, is_rejected
        return environment, False

    def _sample_value(
        self,
        variable: _SearchVariable,
        environment: Environment,
        trial: int,
        size: int,
        attempt: int,
    ) -> Value:
        rng = self.evaluator.rng
        if attempt == 0:
            if variable.node in self.hints:
                return values.normalize_number(self.hints[variable.node])
            if len(self.variables) == 1 and trial % 2:
                return trial // 2  # odd trials enumerate the natural numbers
        if domain := variable.domain if attempt else trial % 4 == 2 and variable.refuting_domain:
            with suppress(UnknownValueError):
                if candidates := domain(environment):
                    return rng.choice(values.sort_values(candidates))
        if attempt % 2 and variable.guided_sampler:
            return variable.guided_sampler(environment, rng, size)
        choice = rng.random()
        if choice < 0.1 and environment:
            return rng.choice(list(environment.values()))
        if choice > 0.8 and self.numerals:
            return rng.choice(self.numerals) + rng.choice((-1, 0, 0, 1, 2))
        return variable.sampler(environment, rng, size)

    def _is_counterexample(self, environment: Environment) -> bool:
        self.evaluator.consume_step()
        is_well_typed = all(variable.type_guard(environment) for variable in self.variables)
        return is_well_typed and bool(self.confirm_negation(environment))

    def _shrink_counterexample(self, environment: Environment) -> Environment:
        self.evaluator.reset(MAX_STEPS)
        with suppress(StepLimitError):
            nodes = [variable.node for variable in self.variables]
            iter_candidates = partial(iter_simpler_environments, self.evaluator, nodes)
            while simpler := next(
                filter(self._is_counterexample, iter_candidates(environment)), None
            ):
                environment = simpler
        return environment


def format_variable_value(
    evaluator: Evaluator, formula: Term, variable: Node, name: str, value: Value
) -> str:
    """Format `value` in the notation that suits `formula` and the type and `name` of `variable`."""
    if has_number_type(evaluator, variable):
        return formatting.format_number(value)
    type_keys = evaluator.typer.infer_types(variable).literals_by_key
    is_point = f"{interpretations.ELEMENT}/{interpretations.CARRIER}" in type_keys
    if isinstance(value, frozenset) and (is_point or interpretations.FINITE_SEQUENCE in type_keys):
        return formatting.format_sequence(value)
    is_relation = interpretations.RELATION in type_keys
    use_numbers = any(
        key.startswith("v") and key.endswith(("_membered", "_valued_0")) for key in type_keys
    )
    if is_relation and not isinstance(value, OpaqueValue):
        return formatting.format_relation(value, use_numbers)
    mentions_pairs = not _PAIR_SYMBOLS.isdisjoint(logic.collect_symbols(formula))
    return formatting.format_value(
        value,
        as_set=name[0].isupper(),
        use_numbers=use_numbers,
        use_pairs=mentions_pairs and not use_numbers,
    )
