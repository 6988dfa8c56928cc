"""The equations that a true formula implies, and the evaluation of their right-hand sides.

`for n holds it.(n + 1) = it.n + 2` has the consequence `it.(n + 1) = it.n + 2`, under the premise
`n is Nat`. To evaluate `it.5`, an instance of the premises with `n + 1 = 5` is found. Any instance
gives the right value, because the formula is true.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from conjecture.statements.semantics.compiler import (
    Compiler,
    Environment,
    TermFunction,
    make_existential,
)
from conjecture.statements.semantics.domains import find_domain
from conjecture.statements.semantics.interpretations import MEMBER, PAIR, PROJECTIONS
from conjecture.statements.semantics.values import UnknownValueError, call_or_none, require_known
from conjecture.statements.types.inference import Node


@dataclass(frozen=True)
class Universal:
    """A variable that may take any value of its type."""

    variable: Node


@dataclass(frozen=True)
class Condition:
    formula: Node


@dataclass(frozen=True)
class Witness:
    """A variable that is known to have a value for which `formula` is true."""

    variable: Node
    formula: Node


type Premise = Universal | Condition | Witness
type InstanceIterator = Callable[[Environment], Iterator[Environment]]


@dataclass(frozen=True)
class Consequence:
    """Under `premises`, `left` equals `right`: as terms, or as formulas if `left` is `x in A`."""

    premises: tuple[Premise, ...]
    left: Node
    right: Node

    def add_condition(self, formula: Node) -> Consequence:
        return replace(self, premises=(*self.premises, Condition(formula)))


def iter_consequences(
    compiler: Compiler, formula: Node, subject: Node, premises: tuple[Premise, ...] = ()
) -> Iterator[Consequence]:
    """Yield the consequences of `formula` whose left-hand side mentions `subject`."""
    if not formula.contains(subject):
        return
    typer = compiler.typer
    head, args = formula.head, formula.args
    parts: list[tuple[Node, tuple[Premise, ...]]] = []
    if head == "and":
        parts = [(conjunct, ()) for conjunct in args]
    elif head == "for":
        parts = [(args[2], (Universal(args[0]),))]
    elif head == "not" and args[0].head == "for":
        variable, _, body = args[0].args
        parts = [(typer.negate(body), (Witness(variable, typer.negate(body)),))]
    elif head == "not" and args[0].head == "and":
        conjuncts = args[0].args
        parts = [
            (typer.negate(conjunct), tuple(Condition(x) for x in conjuncts if x is not conjunct))
            for conjunct in conjuncts
        ]
    elif head == "iff":
        for left, right in (args, args[::-1]):
            if left.head == MEMBER and MEMBER in compiler.builtin_symbols:
                yield Consequence(premises, left, right)
            elif left.head == "=":
                parts.append((left, (Condition(right),)))
    elif head == "=":
        for left, right in (args, args[::-1]):
            yield from _iter_equations(compiler, Consequence(premises, left, right), subject)
    for part, new_premises in parts:
        yield from iter_consequences(compiler, part, subject, premises + new_premises)


def _iter_equations(
    compiler: Compiler, equation: Consequence, subject: Node
) -> Iterator[Consequence]:
    """Yield `equation` or, if its left-hand side is a pair, the equations of the coordinates."""
    if equation.left.head == PAIR and compiler.builtin_symbols.issuperset((PAIR, *PROJECTIONS)):
        for coordinate, projection in zip(equation.left.args, PROJECTIONS, strict=True):
            right = compiler.typer.make_node(projection, (equation.right,))
            yield from _iter_equations(
                compiler, Consequence(equation.premises, coordinate, right), subject
            )
    elif equation.left.contains(subject) and not equation.right.contains(equation.left):
        yield equation


def compile_consequence(
    compiler: Compiler,
    consequence: Consequence,
    compile_witness: Callable[[Witness], TermFunction],
) -> TermFunction:
    """Compile the value of `consequence.right` at the first instance of its premises."""
    iter_instances = _compile_instances(compiler, consequence.premises, compile_witness)
    if consequence.left.head == MEMBER:
        evaluate_formula = compiler.compile_formula(consequence.right)
        return lambda environment: require_known(
            evaluate_formula(require_known(next(iter_instances(environment), None)))
        )
    evaluate = compiler.compile_term(consequence.right)
    return lambda environment: evaluate(require_known(next(iter_instances(environment), None)))


def _compile_instances(
    compiler: Compiler,
    premises: tuple[Premise, ...],
    compile_witness: Callable[[Witness], TermFunction],
) -> InstanceIterator:
    if not premises:
        return lambda environment: iter([environment])
    iter_inner = _compile_instances(compiler, premises[1:], compile_witness)
    match premises[0]:
        case Condition(formula):
            is_satisfied = compiler.compile_formula(formula, True)
            return lambda environment: (
                iter_inner(environment) if is_satisfied(environment) else iter(())
            )
        case Witness(variable) as witness:
            evaluate_witness = compile_witness(witness)

            def bind_witness(environment: Environment) -> Iterator[Environment]:
                # A witness whose value is unknown stays unassigned: it may not be needed.
                value = call_or_none(evaluate_witness, environment)
                binding = {} if value is None else {variable.head: value}
                return iter_inner(environment | binding)

            return bind_witness
        case Universal(variable):
            return _compile_universal(compiler, variable, premises[1:], iter_inner)


def _compile_universal(
    compiler: Compiler, variable: Node, premises: tuple[Premise, ...], iter_inner: InstanceIterator
) -> InstanceIterator:
    typer = compiler.typer
    constraint = typer.make_node("true")
    for premise in reversed(premises):
        if isinstance(premise, Condition):
            constraint = typer.make_node("and", (constraint, premise.formula))
        else:
            constraint = make_existential(typer, premise.variable, constraint)
    domain = find_domain(compiler, variable, constraint, True)
    assert variable.declared_type is not None
    type_guard = compiler.compile_type_guard(variable, variable.declared_type)

    def iter_instances(environment: Environment) -> Iterator[Environment]:
        if not domain:
            raise UnknownValueError
        for value in domain(environment):
            compiler.consume_step()
            if type_guard(instance := {**environment, variable.head: value}):
                yield from iter_inner(instance)

    return iter_instances
