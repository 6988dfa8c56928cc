"""Finite sigma-fields, measures and probabilities.

Their definitions quantify over infinite sequences of sets. In a finite family such a sequence has
finitely many distinct terms, so each condition reduces to one on pairs of sets.
"""

from fractions import Fraction
from itertools import combinations
from random import Random

from conjecture.statements.semantics import sets
from conjecture.statements.semantics.values import (
    UnknownValueError,
    Value,
    check_member_count,
    get_graph,
    get_members,
    get_sorted_members,
    make_relation,
    make_set,
    normalize_number,
    require_rational,
)


def _list_pairs(family: Value) -> list[tuple[Value, Value]]:
    check_member_count(sets.count_members(family) ** 2 // 2)
    return list(combinations(get_members(family), 2))


def is_sigma_multiplicative(family: Value, _space: Value) -> bool:
    return all(sets.has_member(family, sets.intersect_sets(*x)) for x in _list_pairs(family))


def _is_measure(function: Value, field: Value) -> bool:
    """Decide whether `function` is non-negative and additive on the finite sigma-field `field`."""
    graph = get_graph(function)
    if graph.keys() != set(get_members(field)) or graph.get(0) != 0:
        return False
    return all(require_rational(measure) >= 0 for measure in graph.values()) and all(
        graph.get(sets.unite_sets(a, b)) == graph[a] + graph[b]
        for a, b in _list_pairs(field)
        if sets.intersect_sets(a, b) == 0
    )


def is_probability(function: Value, space: Value, field: Value) -> bool:
    is_function = sets.is_relation(function) and len(get_graph(function)) == len(
        get_members(function)
    )
    return is_function and _is_measure(function, field) and get_graph(function).get(space) == 1


def is_sigma_additive(function: Value, _space: Value, field: Value) -> bool:
    """Return True for a finite measure. For any other `function` the result is unknown."""
    if not _is_measure(function, field):
        raise UnknownValueError
    return True


def sample_partition(space: Value, rng: Random) -> Value:
    """Return a random partition of `space` into at most three blocks."""
    labels = {member: rng.randrange(3) for member in get_sorted_members(space)}
    return make_set(make_set(x for x in labels if labels[x] == label) for label in labels.values())


def sample_sigma_field(space: Value, rng: Random) -> Value:
    block_sets = get_members(sets.make_powerset(sample_partition(space, rng)))
    return make_set(map(sets.unite_family, block_sets))


def sample_probability(space: Value, field: Value, rng: Random) -> Value:
    """Return the function on `field` of a random distribution on `space`."""
    outcomes = [sets.sample_member(space, rng, 2) for _ in range(rng.randrange(1, 7))]

    def compute_probability(event: Value) -> Value:
        count = sum(sets.has_member(event, outcome) for outcome in outcomes)
        return normalize_number(Fraction(count, len(outcomes)))

    return make_relation((event, compute_probability(event)) for event in get_members(field))
