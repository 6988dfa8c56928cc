"""Finite domains for bound variables.

A *domain* is a finite collection that contains every value of the variable that can affect the
result, as `A` does in `for x st x in A holds ...`. It is derived from the formula or from the
variable's type. Where there is none, the evaluator falls back on `sampling`.
"""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from conjecture.statements.core.logic import iter_free_variables
from conjecture.statements.semantics import equations, reals
from conjecture.statements.semantics.compiler import (
    Compiler,
    Domain,
    Environment,
    TermFunction,
    chain_fallbacks,
    list_type_literals,
)
from conjecture.statements.semantics.functions import make_function_space
from conjecture.statements.semantics.interpretations import (
    DIVIDES,
    ELEMENT,
    FUNCTION,
    INTEGER,
    LESS_EQUAL,
    MEMBER,
    NATURAL,
    PAIR,
    QUASI_TOTAL,
    SUBSET,
)
from conjecture.statements.semantics.sets import make_powerset
from conjecture.statements.semantics.values import (
    UnknownValueError,
    Value,
    get_members,
    split_pair,
)
from conjecture.statements.types.inference import Node

MAX_WITNESS_COUNT = 3  # quantifiers to look through; each triples the time to find a domain

type Enumerator = Callable[[Value], Collection[Value]]


def find_domain(
    compiler: Compiler, variable: Node, formula: Node, truth_value: bool
) -> Domain | None:
    """Return a domain with each well-typed `variable` that gives `formula` the `truth_value`."""
    return _DomainFinder(compiler, variable).find_domain(formula, truth_value, {variable.head})


class _DomainFinder:
    """In each method, `unassigned` names the variables that have no value in the environment."""

    def __init__(self, compiler: Compiler, variable: Node) -> None:
        self.compiler = compiler
        self.variable = variable

    def find_domain(self, formula: Node, truth_value: bool, unassigned: set[str]) -> Domain | None:
        from_formula = self._find_in_formula(formula, truth_value, unassigned)
        return chain_fallbacks([from_formula, *self._iter_type_domains(unassigned)])

    def _list_literals(self, key: str, unassigned: set[str]) -> list[Node]:
        literals = list_type_literals(self.compiler, self.variable, key)
        return [literal for literal in literals if _is_evaluable(literal, unassigned)]

    def _iter_type_domains(self, unassigned: set[str]) -> Iterator[Domain]:
        if self._list_literals(FUNCTION, unassigned):
            for literal in self._list_literals(QUASI_TOTAL, unassigned)[:1]:
                domain, codomain = map(self.compiler.compile_term, literal.args)
                yield partial(_list_functions, domain, codomain)
        for literal in self._list_literals(ELEMENT, unassigned)[:2]:
            yield partial(_list_elements, self.compiler.compile_term(literal.args[0]))

    def _find_in_formula(
        self, formula: Node, truth_value: bool, unassigned: set[str]
    ) -> Domain | None:
        head, args = formula.head, formula.args
        if not formula.contains(self.variable):
            return None
        if head == "not":
            return self._find_in_formula(args[0], not truth_value, unassigned)
        if head == "for" and not truth_value and args[0].head not in unassigned:
            direct = self._find_in_formula(args[2], False, unassigned | {args[0].head})
            if direct or _count_quantifiers(formula) > MAX_WITNESS_COUNT:
                return direct
            return self._find_through_witness(args[0], args[2], unassigned)
        if head == "and" and truth_value:
            # An equation gives the smallest domain.
            conjuncts = sorted(args, key=lambda conjunct: conjunct.head != "=")
            return chain_fallbacks(self._find_in_formula(x, True, unassigned) for x in conjuncts)
        if head in ("and", "iff") and not truth_value:
            # A false `and` has a false operand, and a false `iff` has a true one.
            candidates = [self._find_in_formula(arg, head == "iff", unassigned) for arg in args]
            domains = [domain for domain in candidates if domain]
            if len(domains) < len(args):
                return None
            return lambda environment: {x for domain in domains for x in domain(environment)}
        if head == "is" and truth_value and args[0] is self.variable:
            retyped = self.compiler.typer.make_node(self.variable.head, (), args[1])
            finder = _DomainFinder(self.compiler, retyped)
            return chain_fallbacks(finder._iter_type_domains(unassigned))
        if head not in self.compiler.builtin_symbols or len(args) != 2:
            return None
        return chain_fallbacks(self._iter_atom_domains(formula, truth_value, unassigned))

    def _find_through_witness(
        self, witness: Node, body: Node, unassigned: set[str]
    ) -> Domain | None:
        """For `ex witness st not body`, unite the domains for all values of `witness`."""
        if not (inner_domain := self._find_in_formula(body, False, unassigned)):
            return None
        finder = _DomainFinder(self.compiler, witness)
        if not (witness_domain := finder.find_domain(body, False, unassigned | {witness.head})):
            return None
        assert witness.declared_type is not None
        type_guard = self.compiler.compile_type_guard(witness, witness.declared_type)
        is_guard_evaluable = _is_evaluable(witness.declared_type, unassigned)

        def unite_domains(outer_environment: Environment) -> Collection[Value]:
            environment = dict(outer_environment)
            union: set[Value] = set()
            for environment[witness.head] in witness_domain(outer_environment):
                self.compiler.consume_step()
                if not is_guard_evaluable or type_guard(environment) is not False:
                    union.update(inner_domain(environment))
            return union

        return unite_domains

    def _iter_atom_domains(
        self, atom: Node, truth_value: bool, unassigned: set[str]
    ) -> Iterator[Domain | None]:
        left, right = atom.args
        if not truth_value:
            if atom.head != LESS_EQUAL:
                return
            left, right = right, left  # `not t <= x` implies `x <= t`
        orientations = [(left, right), (right, left)] if atom.head == "=" else [(left, right)]
        orientations = [pair for pair in orientations if _is_evaluable(pair[1], unassigned)]
        for pattern, operand in orientations:
            path = self._find_coordinate_path(pattern)
            enumerator = _ENUMERATORS.get(atom.head)
            if path is not None and enumerator and (not path or atom.head in ("=", MEMBER)):
                yield _project_domain(enumerator, self.compiler.compile_term(operand), path)
                return
        if atom.head == "=" and _is_evaluable(atom, unassigned - {self.variable.head}):
            yield equations.compile_roots(self.compiler, self.variable, atom)
        if atom.head in ("=", LESS_EQUAL):
            is_natural = bool(self._list_literals(NATURAL, unassigned))
            if is_natural or self._list_literals(INTEGER, unassigned):
                enumerator = partial(_list_bounded_integers, is_natural)
                for term, limit in orientations:
                    if equations.bounds_absolute_value(self.compiler, term, self.variable):
                        yield _project_domain(enumerator, self.compiler.compile_term(limit), ())

    def _find_coordinate_path(self, pattern: Node) -> tuple[int, ...] | None:
        """Return the coordinate indices that lead to the variable in the nested pairs `pattern`."""
        if pattern is self.variable:
            return ()
        if pattern.head == PAIR and PAIR in self.compiler.builtin_symbols:
            for index, coordinate in enumerate(pattern.args):
                if (suffix := self._find_coordinate_path(coordinate)) is not None:
                    return (index, *suffix)
        return None


def _count_quantifiers(formula: Node) -> int:
    return sum(term.head == "for" for term in formula.term.iter_subterms())


def _is_evaluable(node: Node, unassigned: set[str]) -> bool:
    return unassigned.isdisjoint(iter_free_variables(node.term))


def _project_domain(enumerator: Enumerator, operand: TermFunction, path: tuple[int, ...]) -> Domain:
    def evaluate_domain(environment: Environment) -> Collection[Value]:
        values = enumerator(operand(environment))
        for index in path:
            values = {pair[index] for value in values if (pair := split_pair(value))}
        return values

    return evaluate_domain


def _list_elements(container: TermFunction, environment: Environment) -> Collection[Value]:
    return get_members(container(environment)) or [0]


def _list_functions(
    domain: TermFunction, codomain: TermFunction, environment: Environment
) -> Collection[Value]:
    return get_members(make_function_space(domain(environment), codomain(environment))) or [0]


def _list_bounded_integers(is_natural: bool, limit: Value) -> Collection[Value]:
    naturals = get_members(max(0, reals.compute_floor(limit) + 1))  # bounded by MAX_MEMBERS
    return naturals if is_natural else range(1 - len(naturals), len(naturals))


def _list_divisors(value: Value) -> Collection[Value]:
    if not isinstance(value, int) or not value:
        raise UnknownValueError
    candidates = (member + 1 for member in get_members(abs(value)))  # bounded by MAX_MEMBERS
    return [sign * divisor for divisor in candidates if value % divisor == 0 for sign in (1, -1)]


_ENUMERATORS: dict[str, Enumerator] = {
    "=": lambda value: [value],
    MEMBER: get_members,
    SUBSET: lambda superset: get_members(make_powerset(superset)),
    DIVIDES: _list_divisors,
}
