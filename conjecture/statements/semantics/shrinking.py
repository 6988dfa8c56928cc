"""Simpler variants of an assignment, which replace a counterexample while it stays one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from conjecture.statements.semantics import interpretations, values
from conjecture.statements.semantics.compiler import Compiler, Environment
from conjecture.statements.semantics.structure_pools import build_structure_pool
from conjecture.statements.semantics.values import UnknownValueError, Value
from conjecture.statements.types.inference import Node

_NUMBER_ADJECTIVES = (interpretations.REAL, interpretations.COMPLEX, interpretations.EXTENDED_REAL)


def iter_simpler_environments(
    compiler: Compiler, variables: Sequence[Node], environment: Environment
) -> Iterator[Environment]:
    """Simplify one of `variables`, or all the variables that share a value."""
    for variable in variables:
        name = variable.head
        equal_names = [other for other in environment if environment[other] == environment[name]]
        with suppress(UnknownValueError):
            for value in _iter_replacements(compiler, variable, environment):
                yield {**environment, name: value}
                if len(equal_names) > 1:
                    yield {**environment, **dict.fromkeys(equal_names, value)}


def _iter_replacements(
    compiler: Compiler, variable: Node, environment: Environment
) -> Iterator[Value]:
    value = environment[variable.head]
    if not (pool := build_structure_pool(compiler, variable)):
        yield from _iter_simpler_values(value, has_number_type(compiler, variable))
    elif value in (structures := pool(environment)):
        yield from structures[: structures.index(value)]


def has_number_type(compiler: Compiler, variable: Node) -> bool:
    type_keys = compiler.typer.infer_types(variable).literals_by_key
    return any(adjective in type_keys for adjective in _NUMBER_ADJECTIVES)


def _iter_simpler_values(value: Value, is_number: bool) -> Iterator[Value]:
    """Yield only values that are strictly simpler than `value`, so that shrinking terminates."""
    if is_number:
        numbers = [Fraction(sign * p, q) for p in range(12) for q in (1, 2, 3) for sign in (1, -1)]
        if isinstance(value, int | Fraction):
            numbers += [Fraction(int(value), 2), Fraction(int(value) - 1)]
        weight, _ = values.compute_complexity(value)
        for number in values.sort_values(set(map(values.normalize_number, numbers))):
            if values.compute_complexity(number)[0] < weight:
                yield number
    elif members := values.sort_values(values.get_members(value)):
        yield from range(min(len(members), 3))
        if not values.is_natural(value):
            yield len(members)
        for removed in members:
            yield values.make_set(member for member in members if member != removed)
        for replaced in members:
            for replacement in _iter_smaller_members(replaced):
                yield values.make_set({*members, replacement} - {replaced})


def _iter_smaller_members(member: Value) -> Iterator[Value]:
    """Yield smaller natural numbers, or the pair `member` with one coordinate made smaller."""
    if values.is_natural(member):
        yield from range(min(member, 3))
    elif pair := values.split_pair(member):
        first, second = pair
        yield from (values.make_pair(smaller, second) for smaller in _iter_smaller_members(first))
        yield from (values.make_pair(first, smaller) for smaller in _iter_smaller_members(second))
