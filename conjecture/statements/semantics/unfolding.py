"""Evaluation of a constructor from its definition, with a cache of the results."""

from collections.abc import Callable
from dataclasses import dataclass, field

from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor
from conjecture.statements.semantics.compiler import (
    Compiler,
    Environment,
    FormulaFunction,
    chain_fallbacks,
    defer_compilation,
)
from conjecture.statements.semantics.definitions import DefinitionCase, get_definition_cases
from conjecture.statements.semantics.domains import find_domain
from conjecture.statements.semantics.implicit import Derivation, compile_forced_value
from conjecture.statements.semantics.structure_pools import build_structure_pool
from conjecture.statements.semantics.values import (
    Structure,
    UnknownValueError,
    Value,
    call_or_none,
    raise_unknown,
)
from conjecture.statements.types.inference import Binding, Node

MAX_CACHED_VALUES = 5_000  # for each defined constructor
SMALL_CANDIDATE_COUNT = 9  # natural numbers to try for a value that has no finite domain


@dataclass
class _ResultCache:
    known_values: dict[tuple[Value, ...], Value] = field(default_factory=dict)
    unknown_calls: set[tuple[bool | None, tuple[Value, ...]]] = field(default_factory=set)


class Unfolder:
    """Compiles each definition of the library of `compiler` on first use."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.typer = compiler.typer
        self._definitions: dict[tuple[str, bool | None], Callable[..., Value]] = {}
        self._caches: dict[str, _ResultCache] = {}

    def evaluate(self, name: str, target: bool | None, *arguments: Value) -> Value:
        """Return the constructor `name` of `arguments`. `target` is as in `compile_formula`."""
        self.compiler.consume_step()
        is_builtin = name in self.compiler.builtin_symbols
        has_structure = is_builtin and arguments and isinstance(arguments[0], Structure)
        if has_structure and name in arguments[0].properties:
            return arguments[0].properties[name](*arguments[1:])
        cache = self._caches.get(name) or self._caches.setdefault(name, _ResultCache())
        if (value := cache.known_values.get(arguments)) is not None:
            return value
        if (target, arguments) in cache.unknown_calls:
            raise UnknownValueError
        with self.compiler.limit_nesting():
            if (name, target) not in self._definitions:
                self._definitions[name, target] = self._compile_definition(name, target)
            value = call_or_none(self._definitions[name, target], *arguments)
        if len(cache.known_values) + len(cache.unknown_calls) >= MAX_CACHED_VALUES:
            cache = self._caches[name] = _ResultCache()
        if value is None:
            cache.unknown_calls.add((target, arguments))
            raise UnknownValueError
        cache.known_values[arguments] = value
        return value

    def _compile_definition(self, name: str, target: bool | None) -> Callable[..., Value]:
        library = self.typer.library
        constructor = library.get_constructor(name)
        if constructor is None or not (cases := get_definition_cases(library, constructor)):
            return raise_unknown
        scope = self.typer.bind_variables(logic.make_numbered_binders(constructor.loci))
        parameter_names = [locus.head for locus in constructor.parameters]
        if constructor.kind == "mode":  # its subject is the first argument
            parameter_names.insert(0, logic.make_variable(len(parameter_names) + 1).head)
        compiled_cases = [self._compile_case(case, constructor, scope, target) for case in cases]

        def evaluate_definition(*arguments: Value) -> Value:
            environment = dict(zip(parameter_names, arguments, strict=True))
            bodies = (body for condition, body in compiled_cases if condition(environment))
            return next(bodies, raise_unknown)(environment, (name, *arguments))

        return evaluate_definition

    def _compile_case(
        self,
        case: DefinitionCase,
        constructor: Constructor,
        outer_scope: Binding,
        target: bool | None,
    ) -> tuple[FormulaFunction, Derivation]:
        """Return the compiled condition and the compiled body of `case`."""
        scope = dict(outer_scope)
        if case.subject:
            subject, subject_type = case.subject
            declared_type = self.typer.intern_term(subject_type, outer_scope)
            scope[subject.head] = self.typer.make_node(subject.head, (), declared_type)
        condition = self.compiler.compile_formula(
            self.typer.intern_term(case.condition, scope), True
        )
        body = self.typer.intern_term(case.body, scope)
        if constructor.kind != "functor":
            if case.subject:
                guard = self.typer.intern_term(logic.make_type_guard(subject_type, subject), scope)
                body = self.typer.make_node("and", (guard, body))
            evaluate_formula = self.compiler.compile_formula(body, target)
            return condition, lambda environment, key: evaluate_formula(environment)
        if case.subject:
            return condition, self._compile_description(scope[subject.head], body)
        evaluate_term = self.compiler.compile_term(body)
        return condition, lambda environment, key: evaluate_term(environment)

    def _compile_description(self, subject: Node, body: Node) -> Derivation:
        """Compile the unique value of `subject` that satisfies `body`."""
        strategies = [
            defer_compilation(lambda: compile_forced_value(self.compiler, subject, body)),
            defer_compilation(lambda: self._compile_candidate_search(subject, body)),
        ]
        return chain_fallbacks(strategies) or raise_unknown

    def _compile_candidate_search(self, subject: Node, body: Node) -> Derivation:
        """Compile the first candidate that satisfies `body`, which by uniqueness is the value."""
        assert subject.declared_type is not None
        type_guard = self.compiler.compile_type_guard(subject, subject.declared_type)
        evaluate_body = self.compiler.compile_formula(body, True)
        pool = build_structure_pool(self.compiler, subject)
        domain = pool or find_domain(self.compiler, subject, body, True) or raise_unknown

        def search_candidates(outer_environment: Environment, _key: object) -> Value:
            environment = dict(outer_environment)
            candidates = call_or_none(domain, outer_environment)
            if candidates is None:
                candidates = [*outer_environment.values(), *range(SMALL_CANDIDATE_COUNT)]
            for environment[subject.head] in candidates:
                self.compiler.consume_step()
                if type_guard(environment) and evaluate_body(environment):
                    return environment[subject.head]
            raise UnknownValueError

        return search_candidates
