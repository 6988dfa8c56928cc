"""The value that an implicit definition forces.

The value of a functor satisfies its definition, so it satisfies the `consequences` of it. These
may give the value itself (`it = t`), its members (`x in it iff P`), its domain and values
(`dom it = A & it.x = t`, possibly by recursion), its entries as a matrix, or its fields.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from conjecture.statements.semantics import functions, sets
from conjecture.statements.semantics import interpretations as symbols
from conjecture.statements.semantics.compiler import (
    Compiler,
    Environment,
    TermFunction,
    chain_fallbacks,
    defer_compilation,
    list_type_literals,
    make_free_variable,
)
from conjecture.statements.semantics.consequences import (
    Consequence,
    Universal,
    Witness,
    compile_consequence,
    iter_consequences,
)
from conjecture.statements.semantics.structures import find_layout
from conjecture.statements.semantics.values import (
    LazyFunction,
    LazySet,
    UnknownValueError,
    Value,
    call_or_none,
    make_pair,
    raise_unknown,
    split_pair,
)
from conjecture.statements.types.inference import Node

MAX_RECURSION_INDEX = 400  # the largest n for which `it.n` is computed from `it.0` upwards

# (environment, key) -> value. The key identifies the value if it is lazy.
type Derivation = Callable[[Environment, Hashable], Value]

# Selector -> the functor that is defined as it: `0. it` is `the ZeroF of it`.
_SELECTOR_SYNONYMS = {symbols.ZERO: "k4_struct_0", "u3_struct_0": "k5_struct_0"}


def compile_forced_value(compiler: Compiler, subject: Node, formula: Node) -> Derivation:
    """Compile the value of the variable `subject`, given that `formula` is true of it."""
    consequences = list(iter_consequences(compiler, formula, subject))
    return _Deriver(compiler, subject, consequences).compile_value(subject)


class _Deriver:
    """Compiles the value of a *target*: `subject`, or one of its fields."""

    def __init__(self, compiler: Compiler, subject: Node, consequences: list[Consequence]) -> None:
        self.compiler = compiler
        self.typer = compiler.typer
        self.subject = subject
        self.consequences = consequences
        self.argument = make_free_variable(self.typer, "argument")

    def compile_value(self, target: Node) -> Derivation:
        equation = self._compile_first(x for x in self.consequences if x.left is target)
        strategies = (
            self._compile_set,
            self._compile_matrix,
            self._compile_function,
            self._compile_structure,
        )
        return (
            chain_fallbacks(
                [
                    (lambda environment, key: equation(environment)) if equation else None,
                    *(strategy(target) for strategy in strategies),
                ]
            )
            or raise_unknown
        )

    def _compile_witness(self, witness: Witness) -> TermFunction:
        derive = defer_compilation(
            lambda: compile_forced_value(self.compiler, witness.variable, witness.formula)
        )

        def evaluate_witness(environment: Environment) -> Value:
            self.compiler.consume_step()
            return derive(environment, object())  # a witness need not be unique

        return evaluate_witness

    def _compile_first(self, consequences: Iterable[Consequence]) -> TermFunction | None:
        return chain_fallbacks(
            defer_compilation(partial(compile_consequence, self.compiler, x, self._compile_witness))
            for x in consequences
        )

    def _select_consequences(self, head: str, target: Node, index: int = 0) -> list[Consequence]:
        """Return the consequences whose left-hand side is `head` with `target` at `index`."""
        if head not in self.compiler.builtin_symbols:
            return []
        return [
            x for x in self.consequences if x.left.head == head and x.left.args[index] is target
        ]

    def _match_argument(self, consequence: Consequence, *patterns: Node) -> Consequence:
        """Require that one pattern, or the pair of two `patterns`, equals `self.argument`."""
        pattern = self.typer.make_node(symbols.PAIR, patterns) if len(patterns) > 1 else patterns[0]
        return consequence.add_condition(self.typer.make_node("=", (pattern, self.argument)))

    def _compile_type_argument(self, target: Node, key: str, index: int) -> TermFunction | None:
        literals = list_type_literals(self.compiler, target, key)
        return chain_fallbacks(self.compiler.compile_term(x.args[index]) for x in literals[:2])

    def _has_adjective(self, target: Node, key: str) -> bool:
        return bool(list_type_literals(self.compiler, target, key))

    def _compile_set(self, target: Node) -> Derivation | None:
        memberships = self._select_consequences(symbols.MEMBER, target, 1)
        if not (
            evaluate := self._compile_first(
                self._match_argument(x, x.left.args[0]) for x in memberships
            )
        ):
            return None
        is_relation = self._has_adjective(target, symbols.RELATION)
        get_superset = chain_fallbacks(
            self.compiler.compile_term(literal.args[0].args[0])
            for literal in list_type_literals(self.compiler, target, symbols.ELEMENT)
            if literal.args[0].head == symbols.POWERSET
        )
        comprehension = self._make_comprehension(memberships[0], is_relation)
        evaluate_comprehension = comprehension and self.compiler.compile_term(comprehension)

        def derive_set(outer_environment: Environment, key: Hashable) -> Value:
            environment = dict(outer_environment)

            def contains(value: Value) -> bool:
                if is_relation and not split_pair(value):
                    return False
                return evaluate({**environment, self.argument.head: value})

            superset = call_or_none(get_superset or raise_unknown, environment)
            if evaluate_comprehension and (superset is None or isinstance(superset, LazySet)):
                value = evaluate_comprehension(environment)
                if superset is not None and type(value) is LazySet:
                    return replace(value, supersets=(*value.supersets, superset))
                return value
            if superset is None:
                return LazySet(key, contains, raise_unknown)
            return sets.filter_set(key, superset, contains)

        return derive_set

    def _make_comprehension(self, membership: Consequence, is_relation: bool) -> Node | None:
        """Return `{pattern : P}` if `pattern in it iff P` covers every possible member."""
        pattern = membership.left.args[0]
        is_pair = is_relation and pattern.head == symbols.PAIR
        variables = pattern.args if is_pair else (pattern,)
        if membership.premises != tuple(map(Universal, variables)):
            return None
        comprehension = self.typer.make_node("such", (pattern, membership.right))
        for variable in reversed(variables):
            assert variable.declared_type is not None
            if variable.declared_type.args:
                return None
            comprehension = self.typer.make_node(
                "setof", (variable, variable.declared_type, comprehension)
            )
        return None if membership.right.contains(self.subject) else comprehension

    def _compile_length(self, target: Node) -> TermFunction | None:
        return chain_fallbacks(
            [
                self._compile_first(self._select_consequences(symbols.CARDINALITY, target)),
                self._compile_type_argument(target, symbols.HAS_CARDINALITY, 0),
                self._compile_type_argument(target, symbols.MATRIX, 1),
            ]
        )

    def _iter_domains(self, target: Node) -> Iterator[TermFunction | None]:
        yield self._compile_first(self._select_consequences(symbols.DOMAIN, target))
        if get_length := self._compile_length(target):
            if self._has_adjective(target, symbols.FINITE_SEQUENCE):
                yield lambda environment: functions.make_segment(get_length(environment))
            elif self._has_adjective(target, symbols.ORDINAL_SEQUENCE):
                # An infinite length does not determine the ordinal.
                yield lambda environment: sets.count_members(get_length(environment))
        yield self._compile_type_argument(target, symbols.TOTAL, 0)
        for literal in list_type_literals(self.compiler, target, symbols.QUASI_TOTAL)[:1]:
            get_source, get_codomain = map(self.compiler.compile_term, literal.args)
            yield partial(_get_quasi_total_domain, get_source, get_codomain)

    def _iter_applications(self, target: Node, is_within_domain: bool) -> Iterator[Consequence]:
        for consequence in self._select_consequences(symbols.APPLICATION, target):
            yield self._match_argument(consequence, consequence.left.args[1])
        for consequence in self._select_consequences(symbols.BINARY_APPLICATION, target):
            yield self._match_argument(consequence, *consequence.left.args[1:])
        if is_within_domain:
            for consequence in self._select_consequences(symbols.PARTIAL_APPLICATION, target, 1):
                yield self._match_argument(consequence, consequence.left.args[2])

    def _compile_function(self, target: Node) -> Derivation | None:
        if not all(self._has_adjective(target, x) for x in (symbols.FUNCTION, symbols.RELATION)):
            return None
        get_domain = chain_fallbacks(self._iter_domains(target))
        applications = list(self._iter_applications(target, get_domain is not None))
        if not (evaluate := self._compile_first(applications)):
            return None
        get_codomain = chain_fallbacks(
            self._compile_type_argument(target, key, -1)
            for key in (symbols.QUASI_TOTAL, symbols.VALUED_IN)
        )
        is_recursive = any(x.right.contains(target) for x in applications)

        def derive_function(outer_environment: Environment, key: Hashable) -> Value:
            environment = dict(outer_environment)
            rule = self._memoize_rule(evaluate, environment, is_recursive)
            codomain = call_or_none(get_codomain or raise_unknown, environment)
            if get_domain:
                domain = get_domain(environment)
                function = functions.wrap_function(
                    key, domain, codomain, lambda x: rule(x) if sets.has_member(domain, x) else 0
                )
            else:  # an equation for `it.x` holds whether or not x is in the domain
                domain = LazySet(("dom", key), raise_unknown, raise_unknown)
                function = functions.wrap_function(key, domain, codomain, rule)
            if target is self.subject:
                environment[target.head] = function
            return functions.make_function(key, domain, codomain, rule) if get_domain else function

        return derive_function

    def _memoize_rule(
        self, evaluate: TermFunction, environment: Environment, is_recursive: bool
    ) -> Callable[[Value], Value]:
        """Return `evaluate` as a function of `self.argument`. A circular equation is unknown."""
        known_values: dict[Value, Value] = {}
        pending_arguments: set[Value] = set()

        def evaluate_at(argument: Value) -> Value:
            if argument not in known_values:
                if argument in pending_arguments:
                    raise UnknownValueError
                self.compiler.consume_step()
                pending_arguments.add(argument)
                try:
                    with self.compiler.limit_nesting():
                        value = evaluate({**environment, self.argument.head: argument})
                finally:
                    pending_arguments.discard(argument)
                known_values[argument] = value
            return known_values[argument]

        def evaluate_upwards(argument: Value) -> Value:
            is_index = isinstance(argument, int) and argument <= MAX_RECURSION_INDEX
            if is_index and not pending_arguments and argument not in known_values:
                with suppress(UnknownValueError):  # this keeps the recursion shallow
                    for index in range(2, argument):
                        evaluate_at(index)
            return evaluate_at(argument)

        return evaluate_upwards if is_recursive else evaluate_at

    def _compile_matrix(self, target: Node) -> Derivation | None:
        entries = self._select_consequences(symbols.MATRIX_ENTRY, target, 1)
        evaluate = self._compile_first(self._match_argument(x, *x.left.args[2:]) for x in entries)
        if not evaluate or target is not self.subject:
            return None
        get_height = self._compile_length(target) or raise_unknown
        get_width = (
            chain_fallbacks(
                [
                    self._compile_first(self._select_consequences(symbols.MATRIX_WIDTH, target)),
                    self._compile_type_argument(target, symbols.MATRIX, 2),
                ]
            )
            or raise_unknown
        )

        def derive_matrix(outer_environment: Environment, key: Hashable) -> Value:
            environment = dict(outer_environment)
            rows = functions.make_segment(get_height(environment))
            columns = functions.make_segment(get_width(environment))
            rule = self._memoize_rule(evaluate, environment, False)

            def make_row(row_index: Value) -> Value:
                return functions.make_function(
                    (key, row_index), columns, None, lambda j: rule(make_pair(row_index, j))
                )

            environment[target.head] = _make_matrix_shape(rows, columns)
            return functions.make_function(key, rows, None, make_row)

        return derive_matrix

    def _compile_structure(self, target: Node) -> Derivation | None:
        """Compile a strict structure, whose fields determine it."""
        if target is not self.subject or not (found := find_layout(self.compiler, target)):
            return None
        layout, parameter_nodes = found
        if not self._has_adjective(target, layout.strict_adjective):
            return None
        get_parameters = list(map(self.compiler.compile_term, parameter_nodes))
        derivations = {
            selector: self._compile_field(layout.apply_selector(selector, parameter_nodes, target))
            for selector in layout.selectors
        }

        def derive_structure(outer_environment: Environment, key: Hashable) -> Value:
            parameters = tuple(get_parameter(outer_environment) for get_parameter in get_parameters)
            fields: dict[str, Value] = {}
            for selector, derive_field in derivations.items():
                incomplete = replace(layout.make_structure(parameters, dict(fields)), key=object())
                environment = {**outer_environment, target.head: incomplete}
                fields[selector] = derive_field(environment, (key, selector))
            return layout.make_structure(parameters, fields)

        return derive_structure

    def _compile_field(self, field: Node) -> Derivation:
        synonyms = self._select_consequences(_SELECTOR_SYNONYMS.get(field.head, ""), self.subject)
        if evaluate := self._compile_first(synonyms):
            return lambda environment, key: evaluate(environment)
        return self.compile_value(field)


def _get_quasi_total_domain(
    get_source: TermFunction, get_codomain: TermFunction, environment: Environment
) -> Value:
    return 0 if sets.is_empty(get_codomain(environment)) else get_source(environment)


def _make_matrix_shape(rows: Value, columns: Value) -> LazyFunction:
    """Return a matrix with unknown entries, on which `Indices it` can be evaluated."""
    return functions.wrap_function(
        object(),
        rows,
        None,
        lambda index: (
            functions.wrap_function(object(), columns, None, raise_unknown)
            if sets.has_member(rows, index)
            else 0
        ),
    )
