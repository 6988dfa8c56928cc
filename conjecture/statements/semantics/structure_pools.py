"""The *pool* of a structure type: the sample structures that evaluation confirms to have it.

Candidates are the `stock` models, completed at random where the type has more fields; random
structures on small carriers; and, for a type such as `Subgroup of G`, the substructures of `G`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from random import Random

from conjecture.statements.core.logic import iter_free_variables
from conjecture.statements.semantics import functions, sets, stock
from conjecture.statements.semantics.compiler import Compiler, Environment
from conjecture.statements.semantics.formatting import format_value
from conjecture.statements.semantics.interpretations import (
    CARRIER,
    ELEMENT,
    POWERSET,
    QUASI_TOTAL,
    ZERO,
)
from conjecture.statements.semantics.structures import Layout, get_layout, list_structure_types
from conjecture.statements.semantics.values import (
    LazySet,
    Structure,
    UnknownValueError,
    Value,
    get_members,
    get_sorted_members,
    make_set,
)
from conjecture.statements.types.inference import Node

MAX_CANDIDATE_STEPS = 12_000  # to construct one candidate or to test its type
MAX_FIELD_ATTEMPTS = 4
MAX_RANDOM_STRUCTURES = 4  # in the pool of a type that a stock model also has
RANDOM_CARRIERS = (1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 0)

type StructurePool = Callable[[Environment], list[Structure]]

# For a library without aggregates: the selectors of the structure types that it can declare.
_SELECTORS_BY_MODE = {
    "l1_struct_0": (),
    "l2_struct_0": (ZERO,),
    "l3_struct_0": (stock.ONE,),
    "l4_struct_0": (ZERO, stock.ONE),
    "l1_lattices": (stock.MEET,),
    "l2_lattices": (stock.JOIN,),
    "l3_lattices": (stock.MEET, stock.JOIN),
    "l1_orders_2": (stock.ORDER,),
    "l1_pre_topc": (stock.TOPOLOGY,),
    "l1_algstr_0": (stock.SUM,),
    "l2_algstr_0": (stock.SUM, ZERO),
    "l3_algstr_0": (stock.MULTIPLICATION,),
    "l4_algstr_0": (stock.MULTIPLICATION, stock.ONE),
    "l5_algstr_0": (stock.MULTIPLICATION, stock.ONE, ZERO),
    "l6_algstr_0": (stock.MULTIPLICATION, stock.ONE, ZERO, stock.SUM),
}


def build_structure_pool(compiler: Compiler, variable: Node) -> StructurePool | None:
    """Return the pool of `variable`, simplest first, or None if it is not a structure."""
    if not (structure_types := list_structure_types(compiler, variable)):
        return None
    declared_type = variable.declared_type
    assert declared_type is not None
    mode, parameter_nodes = structure_types[0].head, structure_types[0].args
    layout = get_layout(compiler, mode)
    type_guard = compiler.compile_type_guard(variable, declared_type)
    get_parameters = list(map(compiler.compile_term, parameter_nodes))
    get_parents = [
        compiler.compile_term(literal.args[-1])
        for literal in declared_type.args
        if literal.head[0] == "m" and literal.args
    ]
    free_variables = sorted(set(iter_free_variables(declared_type.term)))

    def iter_candidates(environment: Environment) -> Iterator[Structure]:
        if not layout:
            yield from _iter_unconverted_models(mode)
            return
        parameters = tuple(get_parameter(environment) for get_parameter in get_parameters)
        builder = _CandidateBuilder(compiler, layout, parameters)
        for parent in (get_parent(environment) for get_parent in get_parents):
            if isinstance(parent, Structure) and parent.fields.keys() >= layout.selectors.keys():
                yield from compiler.memoize((mode, parent), lambda: builder.list_parts(parent))  # noqa: B023
                return
        yield from compiler.memoize((mode, parameters), builder.list_structures)

    def list_structures(environment: Environment) -> list[Structure]:
        pool: list[Structure] = []
        for candidate in iter_candidates(environment):
            random_count = sum(not structure.description for structure in pool)
            if candidate.description or random_count in (len(pool), *range(MAX_RANDOM_STRUCTURES)):
                with compiler.isolate_budget(MAX_CANDIDATE_STEPS):
                    if type_guard({**environment, variable.head: candidate}):
                        pool.append(candidate)
        return pool

    return lambda environment: compiler.memoize(
        (declared_type, *map(environment.get, free_variables)),
        lambda: list_structures(environment),
    )


def _iter_unconverted_models(mode: str) -> Iterator[Structure]:
    for model in stock.list_models():
        modes = [x for x, names in _SELECTORS_BY_MODE.items() if model.fields.keys() >= set(names)]
        if mode in modes and not isinstance(model.fields[CARRIER], LazySet):
            types = frozenset((name,) for name in modes)
            yield Structure(model.description, mode, types, model.fields, model.description)


class _CandidateBuilder:
    """Builds structures of `layout` over `parameters`, without testing their adjectives."""

    def __init__(self, compiler: Compiler, layout: Layout, parameters: Sequence[Value]) -> None:
        self.compiler = compiler
        self.layout = layout
        self.parameters = parameters

    def list_structures(self) -> list[Structure]:
        selectors = self.layout.selectors.keys()
        modules = [x for ring in self.parameters[:1] for x in stock.iter_modules(ring)]
        models = [*modules, *stock.list_models()]
        finite_models = [x for x in models if not isinstance(x.fields[CARRIER], LazySet)]
        complete_models = [x for x in models if x.fields.keys() >= selectors]
        # Quantifiers over an infinite carrier are undecided, so it is used only where needed.
        if not complete_models or any(x.fields.keys() >= selectors for x in finite_models):
            models = finite_models
        overlaps = [len(selectors & model.fields.keys()) for model in models]
        threshold = max(overlaps)
        if threshold < len(selectors):  # no model is complete, so use all that have much of it
            threshold = max(2, threshold - 1)
        partial_models = [
            *(model for model, count in zip(models, overlaps, strict=True) if count >= threshold),
            *(stock.Model("", {CARRIER: size}) for size in RANDOM_CARRIERS),
        ]
        structures = []
        rng = Random(0)
        for model in partial_models:
            with self.compiler.isolate_budget(MAX_CANDIDATE_STEPS), suppress(UnknownValueError):
                structures.append(self._complete_model(model, rng))
        return list(dict.fromkeys(structures))

    def _complete_model(self, model: stock.Model, rng: Random) -> Structure:
        environment = self.layout.bind_parameters(self.parameters)
        fields = dict(model.fields)
        sampled_fields = []
        for selector, variable in self.layout.field_variables.items():
            if selector not in fields:
                fields[selector] = self._sample_field(variable, environment, rng)
                sampled_fields.append(selector)
            environment[variable.head] = fields[selector]
        if not sampled_fields:
            return self.layout.convert_model(self.parameters, model)
        listing = "".join(
            f", with {name} = {format_value(fields[name], as_set=True, use_pairs=True)}"
            for name in sampled_fields
        )
        description = model.description and model.description + listing
        completed = stock.Model(description, fields, model.properties)
        return self.layout.convert_model(self.parameters, completed)

    def _sample_field(self, variable: Node, environment: Environment, rng: Random) -> Value:
        assert variable.declared_type is not None
        sampler = self.compiler.memoize(variable, lambda: self.compiler.build_sampler(variable))
        type_guard = self.compiler.compile_type_guard(variable, variable.declared_type)
        for _ in range(MAX_FIELD_ATTEMPTS):
            # An untyped field is a second carrier.
            value = (
                sampler(environment, rng, 2) if variable.declared_type.args else rng.randint(1, 2)
            )
            if type_guard({**environment, variable.head: value}):
                return value
        raise UnknownValueError

    def list_parts(self, parent: Structure) -> list[Structure]:
        """Return the substructures of `parent` with at most two generators, and all of it."""
        carrier = parent.fields.get(CARRIER)
        generator_sets: list[tuple[Value, ...]] = []
        if carrier is not None and not isinstance(carrier, LazySet):
            members = get_sorted_members(carrier)
            generator_sets = [x for count in range(3) for x in combinations(members, count)]
        parts: dict[Value, Structure] = {}
        for generators in generator_sets:
            with self.compiler.isolate_budget(MAX_CANDIDATE_STEPS), suppress(UnknownValueError):
                subset = self._close_subset(parent, make_set(generators))
                if subset not in parts and subset != carrier:
                    parts[subset] = self._restrict_structure(parent, subset, {})
        if isinstance(carrier, LazySet) and "v4_rlvect_1" in parent.properties:
            # Only a coordinate space has this property. Its zero subspace has all of its laws.
            with suppress(KeyError, UnknownValueError):
                subset = make_set([parent.fields[ZERO]])
                parts[subset] = self._restrict_structure(parent, subset, parent.properties)
        whole = stock.Model(format_value(parent), parent.fields, parent.properties)
        sorted_parts = [parts[subset] for subset in sorted(parts, key=sets.count_members)]
        return [*sorted_parts, self.layout.convert_model(self.parameters, whole)]

    def _iter_field_types(
        self, parent: Structure, subset: Value
    ) -> Iterator[tuple[str, Value | None, Value | None]]:
        """Yield each selector with, for the carrier `subset`, its field's domain and container."""
        environment = self.layout.bind_parameters(self.parameters)
        for selector, variable in self.layout.field_variables.items():
            assert variable.declared_type is not None
            arguments = {x.head: x.args[0] for x in variable.declared_type.args if x.args}
            domain = container = None
            if QUASI_TOTAL in arguments:
                domain = self.compiler.compile_term(arguments[QUASI_TOTAL])(environment)
            elif ELEMENT in arguments and arguments[ELEMENT].head == POWERSET:
                container = self.compiler.compile_term(arguments[ELEMENT].args[0])(environment)
            environment[variable.head] = subset if selector == CARRIER else parent.fields[selector]
            yield selector, domain, container

    def _close_subset(self, parent: Structure, subset: Value) -> Value:
        """Return the least superset of `subset` that the constants and operations preserve."""
        carrier_variable = self.layout.field_variables[CARRIER]
        members = set(get_members(subset))
        for selector, domain, _ in self._iter_field_types(parent, subset):
            field_type = self.layout.field_variables[selector].declared_type
            assert field_type is not None
            # The last argument of `Element of X`, or of `Function of D, X`, is the carrier.
            if any(x.args and x.args[-1] is carrier_variable for x in field_type.args):
                value = parent.fields[selector]
                members.update(
                    [value]
                    if domain is None
                    else get_members(functions.compute_image(value, domain))
                )
        closure = make_set(members)
        return subset if closure == subset else self._close_subset(parent, closure)

    def _restrict_structure(
        self, parent: Structure, subset: Value, properties: Mapping[str, Value]
    ) -> Structure:
        fields = {**parent.fields, CARRIER: subset}
        environment = self.layout.bind_parameters(self.parameters)
        for selector, domain, container in self._iter_field_types(parent, subset):
            if domain is not None:
                fields[selector] = functions.restrict_domain(fields[selector], domain)
            elif selector == stock.TOPOLOGY:
                open_sets = get_members(fields[selector])
                fields[selector] = make_set(sets.intersect_sets(x, subset) for x in open_sets)
            elif container is not None:
                fields[selector] = sets.intersect_sets(fields[selector], container)
            variable = self.layout.field_variables[selector]
            environment[variable.head] = fields[selector]
            assert variable.declared_type is not None
            type_guard = self.compiler.compile_type_guard(variable, variable.declared_type)
            if not properties and not type_guard(environment):
                raise UnknownValueError
        description = f"the substructure on {format_value(subset, as_set=True)}"
        return self.layout.convert_model(
            self.parameters, stock.Model(description, fields, properties)
        )
