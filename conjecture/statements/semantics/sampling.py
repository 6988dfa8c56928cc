"""Random values for a bound variable, chosen by its type.

A *sampler* returns a value that probably has the type; the caller still checks the type. Its
`size` argument scales numbers and the cardinality of sets.
"""

from collections.abc import Callable, Mapping
from functools import partial
from random import Random

from conjecture.statements.core import logic
from conjecture.statements.semantics import functions, measures, sets
from conjecture.statements.semantics import interpretations as symbols
from conjecture.statements.semantics.arithmetic import require_small_natural
from conjecture.statements.semantics.compiler import (
    Compiler,
    Environment,
    Sampler,
    TermFunction,
    chain_fallbacks,
    defer_compilation,
    list_type_literals,
)
from conjecture.statements.semantics.definitions import get_definition_cases
from conjecture.statements.semantics.function_samples import sample_infinite_function
from conjecture.statements.semantics.guided_sampling import build_guided_sampler
from conjecture.statements.semantics.number_sets import (
    COMPLEXES,
    EXTENDED_REALS,
    INTEGERS,
    NATURALS,
    RATIONALS,
    REALS,
    make_interval,
)
from conjecture.statements.semantics.sets import sample_member, sample_subset
from conjecture.statements.semantics.structure_pools import build_structure_pool
from conjecture.statements.semantics.values import (
    LazySet,
    OpaqueValue,
    Value,
    get_members,
    get_sorted_members,
    make_pair,
    make_relation,
    make_set,
    raise_unknown,
    require_known,
)
from conjecture.statements.types.inference import Node

MAX_MATRIX_SIZE = 6  # rows or columns

# Adjective -> the set to sample from, in order of priority: for numbers, and for sets of numbers.
_NUMBER_TYPES = {
    symbols.NATURAL: NATURALS,
    symbols.INTEGER: INTEGERS,
    symbols.RATIONAL: RATIONALS,
    symbols.REAL: REALS,
    symbols.COMPLEX: COMPLEXES,
    "v1_xboolean": 2,
    symbols.EXTENDED_REAL: EXTENDED_REALS,
    "v3_ordinal1": NATURALS,
}
_NUMBER_SET_TYPES = {
    "v6_membered": NATURALS,
    "v5_membered": INTEGERS,
    "v3_membered": REALS,
    "v1_membered": COMPLEXES,
    "v2_membered": EXTENDED_REALS,
}
# Adjective of a function -> the set to sample its values from, in order of priority.
_VALUE_TYPES = {
    "v1_margrel1": 2,  # boolean-valued
    "v4_valued_0": NATURALS,
    "v3_valued_0": REALS,
    "v1_valued_0": COMPLEXES,
    "v2_valued_0": EXTENDED_REALS,
    "v1_funcop_1": functions.make_function_space(2, 2),  # Function-yielding
    "v2_relat_1": functions.make_segment(3),  # non-empty
}


def _sample_matrix(rng: Random, size: int, entries: Value, height: Value, width: Value) -> Value:
    columns = functions.make_segment(min(require_small_natural(width), MAX_MATRIX_SIZE))
    return functions.make_sequence(
        functions.sample_finite_function(columns, entries, rng, size)
        for _ in range(min(require_small_natural(height), MAX_MATRIX_SIZE))
    )


def _sample_polynomial(rng: Random, size: int, ring: Value) -> Value:
    carrier, zero = (symbols.get_field(name, ring) for name in (symbols.CARRIER, symbols.ZERO))
    return sample_infinite_function(NATURALS, carrier, rng, size, zero)


def _sample_closed_interval(rng: Random, size: int) -> Value:
    return make_interval(True, True, *sorted(RATIONALS.sample(rng, size) for _ in range(2)))


# Type -> a function of (rng, size, *the arguments of the type), in order of priority.
_SPECIAL_SAMPLERS: dict[str, Callable[..., Value]] = {
    symbols.MATRIX: _sample_matrix,
    "v1_algseq_1": _sample_polynomial,
    "v2_measure5": _sample_closed_interval,
    "m1_eqrel_1": lambda rng, size, space: measures.sample_partition(space, rng),
    "v1_prob_1": lambda rng, size, space: measures.sample_sigma_field(space, rng),
    "m2_prob_1": lambda rng, size, space, field: measures.sample_probability(space, field, rng),
    "v4_measure1": lambda rng, size, space, field: measures.sample_probability(space, field, rng),
}


class SamplerBuilder:
    """Builds a sampler for `variable`."""

    def __init__(self, compiler: Compiler, variable: Node) -> None:
        self.compiler = compiler
        self.variable = variable
        self.declared_literals = variable.declared_type.args if variable.declared_type else ()
        self.list_literals = partial(list_type_literals, compiler, variable)

    def build_sampler(self) -> Sampler:
        if pool := build_structure_pool(self.compiler, self.variable):
            return lambda environment, rng, size: rng.choice(
                require_known(pool(environment) or None)
            )
        for key, sample in _SPECIAL_SAMPLERS.items():
            for literal in self.list_literals(key):
                return self._apply_to_arguments(sample, literal)
        general_sampler = self._build_general_sampler()
        for literal in self.declared_literals:
            if literal.head != symbols.ELEMENT and (
                mode_sampler := self._build_mode_sampler(literal)
            ):
                samplers = [chain_fallbacks([mode_sampler, general_sampler]), general_sampler]
                return lambda environment, rng, size: require_known(rng.choice(samplers))(
                    environment, rng, size
                )
        return general_sampler

    def _apply_to_arguments(self, sample: Callable[..., Value], literal: Node) -> Sampler:
        arguments = list(map(self.compiler.compile_term, literal.args))
        return lambda environment, rng, size: sample(
            rng, size, *[x(environment) for x in arguments]
        )

    def _build_mode_sampler(self, literal: Node) -> Sampler | None:
        """Return a sampler that the definition of the mode `literal` guides."""
        typer = self.compiler.typer
        constructor = typer.library.get_constructor(literal.head)
        if not constructor or constructor.kind != "mode":
            return None
        cases = get_definition_cases(typer.library, constructor)
        if not cases or not (subject := cases[0].subject):
            return None

        def build_sampler() -> Sampler:
            scope = typer.bind_variables([*logic.make_numbered_binders(constructor.loci), subject])
            body = typer.intern_term(cases[0].body, scope)
            sampler = build_guided_sampler(self.compiler, scope[subject[0].head], body, True)
            return sampler or raise_unknown

        sampler = defer_compilation(build_sampler)
        names = [parameter.head for parameter in constructor.parameters]

        def sample_from_definition(rng: Random, size: int, *arguments: Value) -> Value:
            with self.compiler.limit_nesting():
                return sampler(dict(zip(names, arguments, strict=True)), rng, size)

        return self._apply_to_arguments(sample_from_definition, literal)

    def _build_general_sampler(self) -> Sampler:
        element_types = self.list_literals(symbols.ELEMENT)
        declared_element_types = [x for x in element_types if x in self.declared_literals]
        if self.list_literals(symbols.FINITE_SEQUENCE) and not declared_element_types:
            return self._build_sequence_sampler()
        numbers = self._find_value_set(_NUMBER_TYPES)
        if numbers and not any(literal.args[0].args for literal in declared_element_types):
            # `Element of X` restricts a number only if X is a variable or a compound term.
            element_types = [x for x in declared_element_types if x.args[0].declared_type]
            if not element_types:
                return lambda environment, rng, size: sample_member(numbers, rng, size)
        if element_types:
            return self._build_element_sampler(element_types[0].args[0])
        if self.list_literals(symbols.RELATION):
            domain = self._compile_type_argument(symbols.DEFINED_ON, 3)
            return self._build_relation_sampler(domain, self._compile_codomain())
        if superset := self._find_value_set(_NUMBER_SET_TYPES):
            return lambda environment, rng, size: sample_subset(superset, rng, size)
        return self._sample_any_set

    def _sample_any_set(self, environment: Environment, rng: Random, size: int) -> Value:
        if size > 3 and rng.random() < 0.06 and "k4_ordinal1" in self.compiler.builtin_symbols:
            return NATURALS
        return sample_set(rng, size, list(environment.values()))

    def _find_value_set(self, table: Mapping[str, Value]) -> Value | None:
        return next((table[key] for key in table if self.list_literals(key)), None)

    def _compile_type_argument(self, key: str, default: Value) -> TermFunction:
        for literal in self.list_literals(key):
            return self.compiler.compile_term(literal.args[0])
        return lambda environment: default

    def _compile_codomain(self) -> TermFunction:
        """Compile the set that a relation is valued in; by default {0, 1, 2}."""
        key = "m1_finseq_1" if self.list_literals("m1_finseq_1") else symbols.VALUED_IN
        return self._compile_type_argument(key, self._find_value_set(_VALUE_TYPES) or 3)

    def _build_sequence_sampler(self) -> Sampler:
        get_codomain = self._compile_codomain()
        get_length = self._compile_type_argument(symbols.HAS_CARDINALITY, None)
        is_matrix = bool(self.list_literals("v1_matrix_1"))

        def sample_sequence(environment: Environment, rng: Random, size: int) -> Value:
            codomain = get_codomain(environment)
            if is_matrix and isinstance(codomain, LazySet):
                # The rows are samples of one length.
                rows = [codomain.sample(rng, 1 + size // 5) for _ in range(8)]
                rows = [x for x in rows if sets.count_members(x) == sets.count_members(rows[0])]
                return functions.make_sequence(rows[: rng.randrange(4)])
            if (length := get_length(environment)) is None:
                return functions.sample_sequence(codomain, rng, size)
            domain = functions.make_segment(length)
            return functions.sample_finite_function(domain, codomain, rng, size)

        return sample_sequence

    def _build_element_sampler(self, container: Node) -> Sampler:
        compile_term = self.compiler.compile_term
        if (
            container.head != symbols.POWERSET
            or container.head not in self.compiler.builtin_symbols
        ):
            evaluate = compile_term(container)
            return lambda environment, rng, size: sample_member(evaluate(environment), rng, size)
        (base,) = container.args
        if base.head == symbols.PRODUCT and self.list_literals(symbols.RELATION):
            return self._build_relation_sampler(*map(compile_term, base.args))
        evaluate = compile_term(base)

        def sample_any_subset(environment: Environment, rng: Random, size: int) -> Value:
            superset = evaluate(environment)
            if isinstance(superset, LazySet) and size > 2 and rng.random() < 0.2:
                if superset != REALS:
                    return superset
                endpoints = sorted(RATIONALS.sample(rng, size) for _ in range(2))
                return make_interval(rng.random() < 0.3, rng.random() < 0.3, *endpoints)
            return sample_subset(superset, rng, size)

        return sample_any_subset

    def _build_relation_sampler(self, domain: TermFunction, codomain: TermFunction) -> Sampler:
        is_function = bool(self.list_literals(symbols.FUNCTION))
        is_total = any(map(self.list_literals, (symbols.QUASI_TOTAL, symbols.TOTAL)))
        is_injective = bool(self.list_literals("v2_funct_1"))
        is_ordinal_sequence = bool(self.list_literals(symbols.ORDINAL_SEQUENCE))
        is_transitive = bool(self.list_literals("v8_relat_2"))

        def sample_relation(environment: Environment, rng: Random, size: int) -> Value:
            sources, targets = domain(environment), codomain(environment)
            if is_transitive and is_total and not is_function:
                return _sample_preorder(sources, rng)
            if not is_function:
                if not isinstance(sources, LazySet) and rng.random() < 0.5:
                    return sample_subset(sets.make_product(sources, targets), rng, size)
                return make_relation(
                    (sample_member(sources, rng, size), sample_member(targets, rng, size))
                    for _ in range(rng.randrange(2 + min(size, 5)))
                )
            if targets == 0:
                return 0
            if not is_total:
                sources = (
                    rng.randrange(4) if is_ordinal_sequence else sample_subset(sources, rng, size)
                )
            if isinstance(sources, LazySet):
                return sample_infinite_function(sources, targets, rng, size)
            if is_injective and not isinstance(targets, LazySet):
                images = rng.sample(get_sorted_members(targets), sets.count_members(targets))
                return make_relation(zip(get_sorted_members(sources), images, strict=False))
            return functions.sample_finite_function(sources, targets, rng, size)

        return sample_relation


def _sample_preorder(carrier: Value, rng: Random) -> Value:
    """Return an equivalence relation on `carrier`, a total preorder, or a partial order."""
    ranks = {member: rng.randrange(3) for member in get_sorted_members(carrier)}
    are_related = rng.choice((int.__eq__, int.__le__, int.__lt__))
    return make_relation(
        (x, y) for x in ranks for y in ranks if x == y or are_related(ranks[x], ranks[y])
    )


def sample_set(rng: Random, size: int, related_values: list[Value]) -> Value:
    """Return a small set of small numbers, or a set made from one of `related_values`."""
    choice = rng.random()
    related_values = [value for value in related_values if not isinstance(value, OpaqueValue)]
    if related_values and choice < 0.2:
        return sample_member(rng.choice(related_values), rng, size)
    if related_values and choice < 0.3:
        return sample_subset(rng.choice(related_values), rng, size)
    if related_values and choice < 0.35:
        return make_set([rng.choice(related_values), *get_members(rng.randrange(3))])
    if choice < 0.55:
        return rng.randrange(2 + min(size, 2))
    if choice < 0.85 or size < 2:
        return sample_subset(2 + min(size, 2), rng, size)
    if choice < 0.95:
        member_count = rng.randrange(1, 4)
        return make_set(sample_set(rng, size // 2, related_values) for _ in range(member_count))
    return make_pair(rng.randrange(3), rng.randrange(3))
