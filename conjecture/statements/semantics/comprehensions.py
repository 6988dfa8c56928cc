"""Set comprehensions, `{t where x is T : P}`: explicit if the variables have finite domains."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from conjecture.statements.core.logic import iter_free_variables
from conjecture.statements.semantics.compiler import (
    Compiler,
    Environment,
    TermFunction,
    defer_compilation,
    make_existential,
    make_free_variable,
)
from conjecture.statements.semantics.domains import find_domain
from conjecture.statements.semantics.guided_sampling import build_satisfying_sampler
from conjecture.statements.semantics.interpretations import ELEMENT
from conjecture.statements.semantics.sets import is_known_infinite
from conjecture.statements.semantics.values import (
    LazySet,
    UnknownValueError,
    Value,
    call_or_none,
    make_set,
    raise_unknown,
    require_known,
)
from conjecture.statements.types.inference import Node

MAX_SAMPLING_ATTEMPTS = 3


def compile_comprehension(compiler: Compiler, node: Node) -> TermFunction:
    """Compile the `setof` term `node`."""
    variables = []
    body = node
    while body.head == "setof":
        variables.append(body.args[0])
        body = body.args[2]
    member, condition = body.args
    list_members = _compile_member_list(compiler, variables, member, condition)
    make_lazy_set = defer_compilation(
        lambda: _compile_lazy_set(compiler, node, variables, member, condition)
    )

    def evaluate_comprehension(environment: Environment) -> Value:
        with suppress(UnknownValueError):
            return make_set(list_members(environment))
        return make_lazy_set(dict(environment))

    return evaluate_comprehension


def _quantify_existentially(compiler: Compiler, variables: list[Node], body: Node) -> Node:
    for variable in reversed(variables):
        body = make_existential(compiler.typer, variable, body)
    return body


def _compile_member_list(
    compiler: Compiler, variables: list[Node], member: Node, condition: Node
) -> Callable[[Environment], list[Value]]:
    """Compile the list of all members. If one is undecided, the list is unknown."""
    if not variables:
        evaluate_member = compiler.compile_term(member)
        evaluate_condition = compiler.compile_formula(condition)
        return lambda environment: (
            [evaluate_member(environment)] if require_known(evaluate_condition(environment)) else []
        )
    variable, *inner_variables = variables
    assert variable.declared_type is not None
    type_guard = compiler.compile_type_guard(variable, variable.declared_type)
    list_inner_members = _compile_member_list(compiler, inner_variables, member, condition)
    constraint = _quantify_existentially(compiler, inner_variables, condition)
    domain = find_domain(compiler, variable, constraint, True) or raise_unknown

    def list_members(outer_environment: Environment) -> list[Value]:
        environment = dict(outer_environment)
        members = []
        for environment[variable.head] in domain(outer_environment):
            compiler.consume_step()
            if require_known(type_guard(environment)):
                members += list_inner_members(environment)
        return members

    return list_members


def _compile_lazy_set(
    compiler: Compiler, node: Node, variables: list[Node], member: Node, condition: Node
) -> TermFunction:
    typer = compiler.typer
    candidate = make_free_variable(typer, "member")
    equation = typer.make_node("=", (member, candidate))
    membership = _quantify_existentially(
        compiler, variables, typer.make_node("and", (equation, condition))
    )
    evaluate_membership = compiler.compile_formula(membership)
    evaluate_member = compiler.compile_term(member)
    evaluate_condition = compiler.compile_formula(condition, True)
    samplers = [
        build_satisfying_sampler(
            compiler, variable, _quantify_existentially(compiler, variables[index + 1 :], condition)
        )
        for index, variable in enumerate(variables)
    ]
    free_variables = sorted(set(iter_free_variables(node.term)))
    type_literals = (
        member.declared_type.args if member in variables and member.declared_type else ()
    )
    containers = [
        compiler.compile_term(literal.args[0])
        for literal in type_literals
        if literal.head == ELEMENT and ELEMENT in compiler.builtin_symbols and len(variables) == 1
    ]

    def make_lazy_set(environment: Environment) -> LazySet:
        sampled_members: set[Value] = set()  # whose membership may be undecidable afterwards

        def contains(value: Value) -> bool:
            return value in sampled_members or require_known(
                evaluate_membership({**environment, candidate.head: value})
            )

        def sample(rng: Random, size: int) -> Value:
            for _ in range(MAX_SAMPLING_ATTEMPTS):
                compiler.consume_step()
                instance = dict(environment)
                for variable, sampler in zip(variables, samplers, strict=True):
                    instance[variable.head] = sampler(instance, rng, size)
                if evaluate_condition(instance):
                    sampled_members.add(value := evaluate_member(instance))
                    return value
            raise UnknownValueError

        key = (node, *(require_known(environment.get(name)) for name in free_variables))
        # `Element of X` implies membership only if X is not empty.
        values = (call_or_none(container, environment) for container in containers)
        return LazySet(key, contains, sample, supersets=tuple(filter(is_known_infinite, values)))

    return make_lazy_set
