"""Samplers that a formula guides: for `x in A & P`, sample a member of `A` and test `P` later."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from conjecture.statements.semantics.compiler import Compiler, Environment, Sampler
from conjecture.statements.semantics.interpretations import MEMBER, SUBSET
from conjecture.statements.semantics.sets import sample_member, sample_subset
from conjecture.statements.semantics.values import UnknownValueError, Value
from conjecture.statements.types.inference import Node

MAX_ATTEMPTS = 4

# Predicate -> a function from t to a value x for which `predicate(x, t)` probably holds.
_OPERAND_SAMPLERS: dict[str, Callable[[Value, Random, int], Value]] = {
    "=": lambda value, rng, size: value,
    MEMBER: sample_member,
    SUBSET: sample_subset,
}


def build_satisfying_sampler(compiler: Compiler, variable: Node, formula: Node) -> Sampler:
    """Return a sampler whose values have the type of `variable`, and may satisfy `formula`."""
    assert variable.declared_type is not None
    type_guard = compiler.compile_type_guard(variable, variable.declared_type)
    type_sampler = compiler.build_sampler(variable)
    guided_sampler = build_guided_sampler(compiler, variable, formula, True)
    samplers = [guided_sampler or type_sampler, *[type_sampler] * (MAX_ATTEMPTS - 1)]

    def sample_value(environment: Environment, rng: Random, size: int) -> Value:
        for sampler in samplers:
            with suppress(UnknownValueError):
                value = sampler(environment, rng, size)
                if type_guard({**environment, variable.head: value}):
                    return value
        raise UnknownValueError

    return sample_value


def build_guided_sampler(
    compiler: Compiler, variable: Node, formula: Node, truth_value: bool
) -> Sampler | None:
    """Return a sampler of values that probably give `formula` the `truth_value`, if it has one."""
    head, args = formula.head, formula.args
    if not formula.contains(variable):
        return None
    if head == "not":
        return build_guided_sampler(compiler, variable, args[0], not truth_value)
    if head == "and":
        candidates = (build_guided_sampler(compiler, variable, x, truth_value) for x in args)
        if samplers := [sampler for sampler in candidates if sampler]:
            return lambda environment, rng, size: rng.choice(samplers)(environment, rng, size)
    elif head == "for" and not truth_value:
        return _build_witness_sampler(compiler, variable, args[0], args[2])
    elif head == "is" and truth_value and args[0] is variable:
        return compiler.build_sampler(compiler.typer.make_node(variable.head, (), args[1]))
    elif head in _OPERAND_SAMPLERS and head in compiler.builtin_symbols and truth_value:
        left, right = args[::-1] if head == "=" and args[1] is variable else args
        if left is variable and not right.contains(variable):
            operand, sample = compiler.compile_term(right), _OPERAND_SAMPLERS[head]
            return lambda environment, rng, size: sample(operand(environment), rng, size)
    return None


def _build_witness_sampler(
    compiler: Compiler, variable: Node, witness: Node, body: Node
) -> Sampler | None:
    """For `ex witness st not body`, sample `witness` and then `variable`."""
    if not (sample_variable := build_guided_sampler(compiler, variable, body, False)):
        return None
    sample_witness = build_satisfying_sampler(compiler, witness, compiler.typer.negate(body))
    return lambda environment, rng, size: sample_variable(
        {**environment, witness.head: sample_witness(environment, rng, size)}, rng, size
    )
