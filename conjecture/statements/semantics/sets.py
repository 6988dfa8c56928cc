"""Membership, inclusion, equality and the operations of set theory, on explicit and lazy sets.

An operation returns an explicit set where it can, and a LazySet otherwise. Sampling can refute an
inclusion of a LazySet, but only its `supersets` can establish one.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations, product
from random import Random

from conjecture.statements.semantics import reals
from conjecture.statements.semantics.values import (
    MAX_MEMBERS,
    Ball,
    LazyFunction,
    LazyProduct,
    LazySet,
    OpaqueValue,
    Structure,
    Surd,
    UnknownValueError,
    Value,
    call_or_none,
    get_graph,
    get_members,
    get_pairs,
    get_sorted_members,
    is_natural,
    make_pair,
    make_relation,
    make_set,
    require_explicit,
    require_known,
    split_pair,
)

SAMPLE_COUNT = 8  # members of a LazySet on which a property is tested
MAX_POWERSET_BASE = 8  # members of a set whose power set is explicit


def conjoin_results(results: Iterable[bool | None]) -> bool:
    """Return the conjunction of `results`. It is unknown if none is False and one is None."""
    conjunction: bool | None = True
    for result in results:
        if result is False:
            return False
        conjunction = conjunction and result
    return require_known(conjunction)


def disjoin_results(results: Iterable[bool | None]) -> bool:
    return not conjoin_results(None if result is None else not result for result in results)


def sample_member(container: Value, rng: Random, size: int) -> Value:
    """Return a random `Element of container`. That of the empty set is the empty set."""
    if isinstance(container, LazySet):
        return container.sample(rng, size)
    if isinstance(container, int) and container > 0:
        return rng.randrange(container)
    return rng.choice(get_sorted_members(container) or [0])


def sample_subset(superset: Value, rng: Random, size: int) -> Value:
    """Return a random finite subset of `superset`."""
    if isinstance(superset, LazySet):
        return make_set(superset.sample(rng, size) for _ in range(rng.randrange(4)))
    density = rng.random()
    return make_set(member for member in get_sorted_members(superset) if rng.random() < density)


def iter_sample_members(container: Value) -> Iterator[Value]:
    """Yield all members of an explicit `container`, or the same few of a lazy one on every call."""
    if not isinstance(container, LazySet):
        yield from get_members(container)
        return
    if call_or_none(container.contains, 0):
        yield 0
    rng = Random(0)
    for size in range(SAMPLE_COUNT):
        if (member := call_or_none(container.sample, rng, size)) is not None:
            yield member


def has_member(container: Value, member: Value) -> bool:
    if isinstance(container, LazySet):
        return container.contains(member)
    if isinstance(member, OpaqueValue):
        return disjoin_results(call_or_none(are_equal, member, x) for x in get_members(container))
    if isinstance(container, int) and container >= 0:
        return is_natural(member) and member < container
    return member in get_members(container)


def is_empty(value: Value) -> bool:
    if isinstance(value, LazyFunction):
        return is_empty(value.domain)
    if isinstance(value, LazySet):
        if value.is_infinite or next(iter_sample_members(value), None) is not None:
            return False
    elif isinstance(value, Ball):
        return are_equal(value, 0)
    return require_explicit(value) == 0


def is_element(value: Value, container: Value) -> bool:
    """Decide `value is Element of container`. The only Element of the empty set is empty."""
    if isinstance(container, LazySet):
        return container.contains(value) or (is_empty(value) and is_empty(container))
    return is_empty(value) if container == 0 else has_member(container, value)


def is_finite(value: Value) -> bool:
    if isinstance(value, LazyFunction):
        return is_finite(value.domain)
    if isinstance(value, LazySet) and value.is_infinite:
        return False
    if isinstance(value, OpaqueValue | Surd | float):
        raise UnknownValueError
    return True


def is_known_infinite(value: Value) -> bool:
    return isinstance(value, LazySet) and value.is_infinite


def count_members(value: Value) -> int:
    if isinstance(value, LazyFunction):
        return count_members(value.domain)
    return value if is_natural(value) else len(get_members(value))


def is_known_subset(subset: Value, superset: Value) -> bool:
    """Return whether the inclusion follows without sampling. False implies nothing."""
    if subset == superset:
        return True
    if not isinstance(subset, LazySet):
        return bool(call_or_none(is_subset, subset, superset))
    if isinstance(superset, LazyProduct):
        if isinstance(subset, LazyProduct):
            sides = [(subset.left, superset.left), (subset.right, superset.right)]
        elif isinstance(subset, LazyFunction) and subset.codomain is not None:
            sides = [(subset.domain, superset.left), (subset.codomain, superset.right)]
        else:
            sides = []
        if sides and all(is_known_subset(*side) for side in sides):
            return True
    return any(is_known_subset(larger, superset) for larger in subset.supersets)


def is_subset(subset: Value, superset: Value) -> bool:
    if subset == superset:
        return True
    if isinstance(subset, LazySet) and is_known_subset(subset, superset):
        return True
    results = (call_or_none(has_member, superset, x) for x in iter_sample_members(subset))
    if not conjoin_results(results):
        return False
    require_explicit(subset)
    return True


def are_equal(left: Value, right: Value) -> bool:
    """Decide set equality. It is unknown where two representations may denote the same set."""
    if left == right:
        return True
    if not isinstance(left, OpaqueValue):
        if not isinstance(right, OpaqueValue):
            return False
        left, right = right, left
    if isinstance(left, Ball):
        return reals.is_real(right) and reals.compare_reals(left, right) == 0
    if isinstance(left, Structure) and isinstance(right, Structure):
        return _are_equal_structures(left, right)
    if not isinstance(left, LazySet):
        raise UnknownValueError
    if left.is_infinite and call_or_none(is_finite, right):
        return False
    if isinstance(left, LazyFunction) and isinstance(right, LazyFunction):
        return _are_equal_functions(left, right.domain, right.apply)
    if isinstance(left, LazyFunction) and not isinstance(right, OpaqueValue):
        graph = get_graph(right)
        if len(graph) == len(get_members(right)):
            domain = make_set(graph)
            return _are_equal_functions(left, domain, lambda x: graph.get(require_explicit(x), 0))
    return conjoin_results(call_or_none(is_subset, *x) for x in ((left, right), (right, left)))


def _are_equal_structures(left: Structure, right: Structure) -> bool:
    # Mizar does not specify whether structures of different types can be equal.
    if left.types != right.types or left.fields.keys() != right.fields.keys():
        raise UnknownValueError
    return conjoin_results(
        call_or_none(are_equal, value, right.fields[name]) for name, value in left.fields.items()
    )


def _are_equal_functions(left: LazyFunction, domain: Value, apply: Callable[..., Value]) -> bool:
    def iter_results() -> Iterator[bool | None]:
        yield call_or_none(are_equal, left.domain, domain)
        for argument in iter_sample_members(domain):
            yield call_or_none(lambda x: are_equal(left.apply(x), apply(x)), argument)
        yield None if isinstance(domain, LazySet) else True

    return conjoin_results(iter_results())


def filter_set(key: object, superset: Value, predicate: Callable[[Value], bool]) -> Value:
    """Return the members of `superset` that satisfy `predicate`; if lazy, identified by `key`."""
    if not isinstance(superset, OpaqueValue):
        return make_set(filter(predicate, get_members(superset)))

    def contains(value: Value) -> bool:
        # `predicate` need only be correct on the members of `superset`.
        is_member = call_or_none(has_member, superset, value)
        return is_member is not False and predicate(value) and require_known(is_member)

    def sample(rng: Random, size: int) -> Value:
        candidates = (sample_member(superset, rng, size + extra) for extra in range(4))
        return require_known(next(filter(predicate, candidates), None))

    return LazySet(key, contains, sample, supersets=(superset,))


def unite_sets(left: Value, right: Value) -> Value:
    if not isinstance(left, LazySet) and not isinstance(right, LazySet):
        return make_set([*get_members(left), *get_members(right)])
    for smaller, larger in ((left, right), (right, left)):
        if is_known_subset(smaller, larger):
            return larger
    return LazySet(
        ("union", frozenset({left, right})),
        lambda value: disjoin_results(call_or_none(has_member, x, value) for x in (left, right)),
        lambda rng, size: sample_member(rng.choice((left, right)), rng, size),
        is_infinite=is_known_infinite(left) or is_known_infinite(right),
    )


def intersect_sets(left: Value, right: Value) -> Value:
    if isinstance(left, LazySet):
        left, right = right, left
    if isinstance(left, LazySet):
        for smaller, larger in ((left, right), (right, left)):
            if is_known_subset(smaller, larger):
                return smaller
    key = ("intersection", frozenset({left, right}))
    return filter_set(key, left, lambda member: has_member(right, member))


def subtract_sets(left: Value, right: Value) -> Value:
    if right == 0:
        return left
    if isinstance(left, LazySet) and is_known_subset(left, right):
        return 0
    key = ("difference", left, right)
    return filter_set(key, left, lambda member: not has_member(right, member))


def unite_family(family: Value) -> Value:
    return make_set(x for member in get_members(family) for x in get_members(member))


def intersect_family(family: Value) -> Value:
    members = [set(get_members(member)) for member in get_members(family)]
    return make_set(set.intersection(*members)) if members else 0


@lru_cache(maxsize=1 << 9)
def make_powerset(base: Value) -> Value:
    if isinstance(base, LazySet) or count_members(base) > MAX_POWERSET_BASE:
        return LazySet(
            ("bool", base),
            lambda value: is_subset(value, base),
            lambda rng, size: sample_subset(base, rng, size),
            is_infinite=is_known_infinite(base),
        )
    members = list(get_members(base))
    sizes = range(len(members) + 1)
    return make_set(make_set(subset) for size in sizes for subset in combinations(members, size))


@lru_cache(maxsize=1 << 9)
def make_product(left: Value, right: Value) -> Value:
    if 0 in (left, right):
        return 0
    is_lazy = isinstance(left, LazySet) or isinstance(right, LazySet)
    if not is_lazy and count_members(left) * count_members(right) <= MAX_MEMBERS:
        return make_relation(product(get_members(left), get_members(right)))

    def contains(value: Value) -> bool:
        pair = split_pair(value)
        return pair is not None and has_member(left, pair[0]) and has_member(right, pair[1])

    def sample(rng: Random, size: int) -> Value:
        return make_pair(sample_member(left, rng, size), sample_member(right, rng, size))

    is_infinite = any(
        is_known_infinite(one) and call_or_none(is_empty, other) is False
        for one, other in ((left, right), (right, left))
    )
    return LazyProduct(
        ("product", left, right), contains, sample, left, right, is_infinite=is_infinite
    )


def is_relation(value: Value) -> bool:
    if isinstance(value, LazyFunction | LazyProduct):
        return True
    if isinstance(value, LazySet) and any(call_or_none(is_relation, x) for x in value.supersets):
        return True
    return len(get_pairs(value)) == len(get_members(value))
