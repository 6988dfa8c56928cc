"""Relations, functions, finite sequences and matrices, explicit or lazy.

A function is explicit if its domain is finite and its values are explicit. `sin`, or a sequence on
NAT, is a LazyFunction, whose values are computed on demand.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import combinations, product
from random import Random

from conjecture.statements.semantics import sets
from conjecture.statements.semantics.arithmetic import require_small_natural
from conjecture.statements.semantics.values import (
    MAX_MEMBERS,
    LazyFunction,
    LazyProduct,
    LazySet,
    OpaqueValue,
    UnknownValueError,
    Value,
    call_or_none,
    check_member_count,
    get_graph,
    get_members,
    get_pairs,
    get_sorted_members,
    make_pair,
    make_relation,
    make_set,
    require_explicit,
    require_known,
    split_pair,
)

RANGE = "k10_xtuple_0"


def wrap_function(
    key: object,
    domain: Value,
    codomain: Value | None,
    apply: Callable[[Value], Value],
    properties: Mapping[str, Value] | None = None,
) -> LazyFunction:
    """Return the LazyFunction of `apply`, which must be correct outside `domain` too."""

    def contains(value: Value) -> bool:
        pair = split_pair(value)
        if pair is None or not sets.has_member(domain, pair[0]):
            return False
        return sets.are_equal(apply(pair[0]), pair[1])

    def sample(rng: Random, size: int) -> Value:
        argument = sets.sample_member(domain, rng, size)
        return make_pair(argument, apply(argument))

    is_infinite = sets.is_known_infinite(domain)
    return LazyFunction(
        *(key, contains, sample, domain, codomain, apply),
        is_infinite=is_infinite,
        properties=properties or {},
    )


def make_function(
    key: object,
    domain: Value,
    codomain: Value | None,
    rule: Callable[[Value], Value],
    properties: Mapping[str, Value] | None = None,
) -> Value:
    """Return the function that `rule` computes on `domain`; if lazy, identified by `key`."""
    with suppress(UnknownValueError):
        return make_relation((x, rule(x)) for x in get_sorted_members(domain))

    def apply(argument: Value) -> Value:
        return rule(argument) if sets.has_member(domain, argument) else 0

    return wrap_function(key, domain, codomain, apply, properties)


def _is_constant_product(value: Value) -> bool:
    """Return whether `value` is a lazy `[:X, {y}:]`, which is how the MML defines `X --> y`."""
    return isinstance(value, LazyProduct) and call_or_none(sets.count_members, value.right) == 1


def is_function(value: Value) -> bool:
    """Decide `value is Function-like`, which ignores the members that are not pairs."""
    if isinstance(value, LazyFunction) or _is_constant_product(value):
        return True
    return len(get_graph(value)) == len(get_pairs(value))


def apply_function(function: Value, argument: Value) -> Value:
    if not isinstance(function, OpaqueValue):
        if isinstance(argument, OpaqueValue) and not sets.has_member(
            get_domain(function), argument
        ):
            return 0
        return get_graph(function).get(require_explicit(argument), 0)
    if isinstance(function, LazyFunction):
        return function.apply(argument)
    if isinstance(function, LazyProduct) and _is_constant_product(function):
        (value,) = get_members(function.right)
        return value if sets.has_member(function.left, argument) else 0
    raise UnknownValueError


def apply_binary_function(function: Value, left: Value, right: Value) -> Value:
    return apply_function(function, make_pair(left, right))


@lru_cache(maxsize=1 << 12)
def get_domain(relation: Value) -> Value:
    if isinstance(relation, LazyFunction):
        return relation.domain
    if isinstance(relation, LazyProduct) and not sets.is_empty(relation.right):
        return relation.left
    return make_set(x for x, _ in get_pairs(relation))


def get_range(relation: Value) -> Value:
    if isinstance(relation, LazyProduct) and not sets.is_empty(relation.left):
        return relation.right
    if not isinstance(relation, LazyFunction):
        return make_set(y for _, y in get_pairs(relation))
    if RANGE in relation.properties:
        return relation.properties[RANGE]
    supersets = () if relation.codomain is None else (relation.codomain,)

    def contains(value: Value) -> bool:
        if any(call_or_none(sets.has_member, superset, value) is False for superset in supersets):
            return False
        arguments = sets.iter_sample_members(relation.domain)
        if any(call_or_none(relation.apply, argument) == value for argument in arguments):
            return True
        raise UnknownValueError

    def sample(rng: Random, size: int) -> Value:
        return relation.apply(sets.sample_member(relation.domain, rng, size))

    return LazySet(("rng", relation), contains, sample, supersets=supersets)


def restrict_domain(relation: Value, container: Value) -> Value:
    if not isinstance(relation, LazySet):
        return make_relation(x for x in get_pairs(relation) if sets.has_member(container, x[0]))
    if not is_function(relation):
        raise UnknownValueError
    if sets.is_known_subset(get_domain(relation), container):
        return relation
    domain = sets.intersect_sets(get_domain(relation), container)
    key = ("restriction", relation, domain)
    return make_function(key, domain, get_range(relation), partial(apply_function, relation))


def compute_image(relation: Value, container: Value) -> Value:
    if isinstance(relation, LazySet):
        return get_range(restrict_domain(relation, container))
    return make_set(y for x, y in get_pairs(relation) if sets.has_member(container, x))


def compute_preimage(relation: Value, container: Value) -> Value:
    if not isinstance(relation, LazySet):
        return make_set(x for x, y in get_pairs(relation) if sets.has_member(container, y))
    if not is_function(relation):
        raise UnknownValueError
    if container == 0:
        return 0
    if sets.is_known_subset(get_range(relation), container):
        return get_domain(relation)
    return sets.filter_set(
        ("preimage", relation, container),
        get_domain(relation),
        lambda argument: sets.has_member(container, apply_function(relation, argument)),
    )


def compose_relations(first: Value, second: Value) -> Value:
    """Return `first` followed by `second`."""
    if not isinstance(first, LazySet) and not isinstance(second, LazySet):
        check_member_count(len(get_pairs(first)) * len(get_pairs(second)) // 10)
        return make_relation(
            (x, z) for x, y in get_pairs(first) for w, z in get_pairs(second) if y == w
        )
    if not is_function(first) or not is_function(second):
        raise UnknownValueError
    return make_function(
        ("composition", first, second),
        compute_preimage(first, get_domain(second)),
        get_range(second),
        lambda argument: apply_function(second, apply_function(first, argument)),
    )


def make_identity(domain: Value) -> Value:
    properties = {RANGE: domain, "v2_funct_1": True}  # one-to-one
    return make_function(("id", domain), domain, domain, lambda x: x, properties)


def is_function_between(domain: Value, codomain: Value, value: Value) -> bool:
    return (
        sets.is_relation(value)
        and is_function(value)
        and sets.are_equal(get_domain(value), domain)
        and sets.is_subset(get_range(value), codomain)
    )


def sample_finite_function(domain: Value, codomain: Value, rng: Random, size: int) -> Value:
    """Return a random function from the explicit `domain` into the non-empty `codomain`."""
    arguments = get_sorted_members(domain)
    return make_relation((x, sets.sample_member(codomain, rng, size)) for x in arguments)


@lru_cache(maxsize=1 << 7)
def make_function_space(domain: Value, codomain: Value) -> Value:
    """Return `Funcs(domain, codomain)`."""
    if domain == 0:
        return 1
    if not isinstance(domain, LazySet) and not isinstance(codomain, LazySet):
        sources, targets = get_members(domain), get_members(codomain)
        if len(targets) ** min(len(sources), 20) * len(sources) <= MAX_MEMBERS:
            images = product(targets, repeat=len(sources))
            return make_set(make_relation(zip(sources, image, strict=True)) for image in images)
    return LazySet(
        ("Funcs", domain, codomain),
        partial(is_function_between, domain, codomain),
        partial(sample_finite_function, domain, codomain),
        is_infinite=sets.is_known_infinite(codomain) and not isinstance(domain, LazySet),
    )


@lru_cache(maxsize=1 << 7)
def make_segment(length: Value) -> Value:
    """Return `Seg length`, which is {1, ..., length}."""
    return make_set(range(1, require_small_natural(length) + 1))


def make_sequence(items: Iterable[Value]) -> Value:
    """Return the finite sequence of `items`: a function on {1, ..., len(items)}."""
    return make_relation(enumerate(items, 1))


def is_sequence(value: Value) -> bool:
    domain = get_domain(value)
    return sets.is_finite(domain) and domain == make_segment(sets.count_members(domain))


def list_items(sequence: Value) -> list[Value]:
    """Return the items of the finite `sequence`, in order."""
    if not is_sequence(sequence):
        raise UnknownValueError
    return [apply_function(sequence, x + 1) for x in range(sets.count_members(sequence))]


def fold_sequence(operation: Callable[..., Value], initial: Value, sequence: Value) -> Value:
    return reduce(operation, list_items(sequence), initial)


def fold_set(carrier: Value, operation: Value, indices: Value, function: Value) -> Value:
    """Return `operation $$ (indices, function)`: its values at `indices`, combined in any order."""
    if not _is_commutative_semigroup(carrier, operation):
        raise UnknownValueError
    combine = partial(apply_binary_function, operation)
    if values := [apply_function(function, index) for index in get_members(indices)]:
        return reduce(combine, values)
    members = get_members(carrier)
    identities = (e for e in members if all(combine(e, x) == x for x in members))
    return require_known(next(identities, None))


@lru_cache(maxsize=1 << 7)
def _is_commutative_semigroup(carrier: Value, operation: Value) -> bool:
    check_member_count(sets.count_members(carrier) ** 3)
    combine = partial(apply_binary_function, require_explicit(operation))
    return all(
        combine(x, y) == combine(y, x) and combine(combine(x, y), z) == combine(x, combine(y, z))
        for x, y, z in product(get_members(carrier), repeat=3)
    )


def is_even_permutation(permutation: Value) -> bool:
    images = list_items(permutation)
    if make_set(images) != make_segment(len(images)):
        raise UnknownValueError
    return sum(x > y for x, y in combinations(images, 2)) % 2 == 0


def sample_sequence(codomain: Value, rng: Random, size: int) -> Value:
    length = rng.randrange(2 + min(size, 3)) if codomain != 0 else 0
    return sample_finite_function(make_segment(length), codomain, rng, size)


def make_sequence_space(codomain: Value) -> Value:
    """Return `codomain*`, the set of the finite sequences of members of `codomain`."""
    if codomain == 0:
        return 1

    def contains(value: Value) -> bool:
        return (
            sets.is_relation(value)
            and is_function(value)
            and is_sequence(value)
            and sets.is_subset(get_range(value), codomain)
        )

    is_infinite = call_or_none(sets.is_empty, codomain) is False
    sample = partial(sample_sequence, codomain)
    return LazySet(("sequences", codomain), contains, sample, is_infinite=is_infinite)


def get_matrix_width(matrix: Value) -> int:
    return sets.count_members(apply_function(matrix, 1))


def get_matrix_entry(matrix: Value, row_index: Value, column_index: Value) -> Value:
    """Return the entry of `matrix`. Outside its indices the entry is unspecified."""
    return apply_within_domain(apply_within_domain(matrix, row_index), column_index)


def apply_within_domain(function: Value, argument: Value) -> Value:
    """Return `function/.argument`, which is unspecified outside the domain."""
    is_defined = sets.has_member(get_domain(function), argument)
    return require_known(apply_function(function, argument) if is_defined else None)
