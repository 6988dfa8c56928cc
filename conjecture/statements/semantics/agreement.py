"""Inexact confirmation of a conclusion that exact evaluation leaves unknown.

`(sin x)^2 + (cos x)^2 = 1` holds to 30 digits, and `s + t = t + s` at every sampled index. Such a
case could have refuted the statement, so it counts as a test. It never decides a verdict.
"""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from conjecture.statements.semantics import functions, reals, sets
from conjecture.statements.semantics.compiler import Compiler, Environment
from conjecture.statements.semantics.guided_sampling import build_satisfying_sampler
from conjecture.statements.semantics.interpretations import LESS_EQUAL, SUBSET
from conjecture.statements.semantics.values import (
    Ball,
    LazyFunction,
    LazySet,
    Structure,
    UnknownValueError,
    Value,
    call_or_none,
)
from conjecture.statements.types.inference import Node

TOLERANCE = 1e-30
SAMPLE_COUNT = 5  # for a `for` that has no finite domain

type AgreementTest = Callable[[Environment], bool]


def compile_agreement(compiler: Compiler, formula: Node) -> AgreementTest:
    """Compile whether `formula` is true exactly, or on samples and within `TOLERANCE`."""
    evaluate = compiler.compile_formula(formula, True)
    test_inexactly = _compile_inexact_test(compiler, formula)
    return lambda environment: bool(evaluate(environment)) or test_inexactly(environment)


def _compile_inexact_test(compiler: Compiler, formula: Node) -> AgreementTest:
    head, args = formula.head, formula.args
    if head == "and":
        conjuncts = [compile_agreement(compiler, arg) for arg in args]
        return lambda environment: all(conjunct(environment) for conjunct in conjuncts)
    if head == "not" and args[0].head == "and":
        disjuncts = [compile_agreement(compiler, compiler.typer.negate(x)) for x in args[0].args]
        return lambda environment: any(disjunct(environment) for disjunct in disjuncts)
    if head == "for":
        return _compile_sampled_universal(compiler, args[0], args[2])
    if head in _COMPARISONS and head in compiler.builtin_symbols:
        left, right = map(compiler.compile_term, args)
        return lambda environment: bool(
            call_or_none(lambda: _COMPARISONS[head](left(environment), right(environment)))
        )
    return lambda environment: False


def _compile_sampled_universal(compiler: Compiler, variable: Node, body: Node) -> AgreementTest:
    """Require that all samples agree, and that one satisfies the hypotheses of `body`."""
    is_implication = body.head == "not" and body.args[0].head == "and"
    hypothesis = compiler.typer.make_node("and", body.args[0].args[:-1] if is_implication else ())
    satisfies_hypothesis = compiler.compile_formula(hypothesis, True)
    sampler = build_satisfying_sampler(compiler, variable, hypothesis)
    test_body = compile_agreement(compiler, body)

    def test_samples(environment: Environment) -> bool:
        rng = Random(0)
        is_tested = False
        for size in range(SAMPLE_COUNT):
            compiler.consume_step()
            with suppress(UnknownValueError):
                instance = {**environment, variable.head: sampler(environment, rng, size)}
                if satisfies_hypothesis(instance):
                    if not test_body(instance):
                        return False
                    is_tested = True
        return is_tested

    return test_samples


def _agree_on_equality(left: Value, right: Value) -> bool:
    if (result := call_or_none(sets.are_equal, left, right)) is not None:
        return result
    if isinstance(left, Ball) or isinstance(right, Ball):
        return bool(abs(reals.enclose_number(left) - reals.enclose_number(right)) < TOLERANCE)
    if isinstance(left, Structure) and isinstance(right, Structure):
        return left.mode == right.mode and all(
            _agree_on_equality(value, right.fields[name]) for name, value in left.fields.items()
        )
    if isinstance(left, LazyFunction) and isinstance(right, LazyFunction):
        return _agree_on_equality(left.domain, right.domain) and _hold_on_samples(
            left.domain,
            lambda x: _agree_on_equality(*(functions.apply_function(f, x) for f in (left, right))),
        )
    return _agree_on_inclusion(left, right) and _agree_on_inclusion(right, left)


def _agree_on_inclusion(subset: Value, superset: Value) -> bool:
    return _hold_on_samples(subset, lambda member: sets.has_member(superset, member))


def _hold_on_samples(container: Value, predicate: Callable[[Value], bool]) -> bool:
    members = list(sets.iter_sample_members(container))
    return bool(members or not isinstance(container, LazySet)) and all(map(predicate, members))


_COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "=": _agree_on_equality,
    LESS_EQUAL: _agree_on_equality,
    SUBSET: _agree_on_inclusion,
}
