"""The interface of the evaluator, for the modules that compile parts of a formula on its behalf."""

from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from random import Random
from typing import Protocol

from conjecture.statements.semantics.values import UnknownValueError, Value
from conjecture.statements.types.inference import Node, Typer

type Environment = dict[str, Value]  # variable name -> value
type TermFunction = Callable[[Environment], Value]  # may raise UnknownValueError
type FormulaFunction = Callable[[Environment], bool | None]
type Domain = Callable[[Environment], Collection[Value]]  # may raise UnknownValueError
type Sampler = Callable[[Environment, Random, int], Value]  # (environment, rng, size)


class StepLimitError(Exception):
    """The step budget is exhausted. Unlike UnknownValueError, it aborts the whole evaluation."""


class TimeLimitError(StepLimitError):
    """The CPU time is exhausted, because steps were unusually expensive."""


class Compiler(Protocol):
    """See `Evaluator` for the contract of each member."""

    typer: Typer
    builtin_symbols: frozenset[str]
    rng: Random

    def memoize[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result: ...
    def consume_step(self) -> None: ...
    def limit_nesting(self) -> AbstractContextManager[None]: ...
    def isolate_budget(self, max_steps: int) -> AbstractContextManager[None]: ...
    def compile_term(self, node: Node) -> TermFunction: ...
    def compile_formula(self, node: Node, target: bool | None = None) -> FormulaFunction: ...
    def compile_type_guard(self, subject: Node, subject_type: Node) -> FormulaFunction: ...
    def build_sampler(self, variable: Node) -> Sampler: ...


def defer_compilation[Result](
    compile_function: Callable[[], Callable[..., Result]],
) -> Callable[..., Result]:
    """Return a function that runs `compile_function` on its first call, and then its result."""
    get_function = cache(compile_function)
    return lambda *arguments: get_function()(*arguments)


def chain_fallbacks[Result](
    candidates: Iterable[Callable[..., Result] | None],
) -> Callable[..., Result] | None:
    """Return a function that uses the first of `candidates` whose result is known."""
    functions = [function for function in candidates if function]

    def evaluate_first(*arguments: object) -> Result:
        for function in functions[:-1]:
            try:
                return function(*arguments)
            except UnknownValueError:
                continue
        return functions[-1](*arguments)

    return evaluate_first if len(functions) > 1 else next(iter(functions), None)


def list_type_literals(compiler: Compiler, subject: Node, key: str) -> list[Node]:
    """Return the inferred literals of `subject` with the built-in head `key` that omit it."""
    if key not in compiler.builtin_symbols:
        return []
    literals = compiler.typer.infer_types(subject).literals_by_key.get(key, [])
    return [literal for literal in literals if not literal.contains(subject)]


def make_existential(typer: Typer, variable: Node, body: Node) -> Node:
    """Return `ex variable st body`."""
    assert variable.declared_type is not None
    return typer.negate(
        typer.make_node("for", (variable, variable.declared_type, typer.negate(body)))
    )


def make_free_variable(typer: Typer, name: str) -> Node:
    """Return an untyped variable whose `name` no statement can contain."""
    return typer.make_node(f"?<{name}>", (), typer.make_type(()))
