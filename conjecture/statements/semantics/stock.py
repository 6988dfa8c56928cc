"""A stock of small lattices, orders, groups, rings, modules and spaces to test statements on.

A *model* has the fields of several structure types: a Boolean lattice has a join, a meet, an order
and a complement. Its adjectives are evaluated from their definitions, except those in its
`properties`, whose definitions quantify over an infinite set.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from itertools import permutations, product

from conjecture.statements.semantics import arithmetic, functions, reals, sets
from conjecture.statements.semantics.formatting import format_value
from conjecture.statements.semantics.interpretations import CARRIER, ZERO
from conjecture.statements.semantics.number_sets import COMPLEXES, INTEGERS, REALS
from conjecture.statements.semantics.values import (
    LazySet,
    Structure,
    Value,
    make_pair,
    make_relation,
    make_set,
    require_known,
    split_pair,
)

ONE = "u3_struct_0"
SUM = "u1_algstr_0"
MULTIPLICATION = "u2_algstr_0"
JOIN = "u2_lattices"
MEET = "u1_lattices"
ORDER = "u1_orders_2"
TOPOLOGY = "u1_pre_topc"
DISTANCE = "u1_metric_1"


@dataclass(frozen=True)
class Model:
    description: str
    fields: Mapping[str, Value]  # by selector
    properties: Mapping[str, Value] = field(default_factory=dict)


# Description -> covering relation, in which `ab` means that b covers a. Elements are 0, 1, 2, ...
_LATTICES = {
    "the one-element lattice": "",
    "the chain 0 < 1": "01",
    "the chain 0 < 1 < 2": "01 12",
    "the square 0 < 1, 2 < 3": "01 02 13 23",
    "the pentagon 0 < 1 < 2 < 4, 0 < 3 < 4": "01 12 24 03 34",
    "the diamond 0 < 1, 2, 3 < 4": "01 02 03 14 24 34",
}
_NON_LATTICE_ORDERS = {
    "the order 0 < 1, 0 < 2": "01 02",
    "the order 0 < 2, 1 < 2": "02 12",
    "the order 0 < 2, with 1 incomparable": "02",
}
# The non-empty open sets of each topology. The last is the carrier.
_TOPOLOGIES: list[list[set[int]]] = [
    [{0}],
    [{0, 1}],
    [{0}, {0, 1}],
    [{0}, {1}, {0, 1}],
    [{0}, {0, 1}, {0, 1, 2}],
    [{0}, {1}, {0, 1}, {0, 1, 2}],
    [{0}, {1, 2}, {0, 1, 2}],
]
# The distances d(0, 1), d(0, 2) and d(1, 2) of each metric space, by its size.
_METRICS = [(1, ()), (2, (1,)), (3, (1, 1, 1)), (3, (1, 3, 2))]

_ABELIAN_GROUP_LAWS = ("v2_rlvect_1", "v3_rlvect_1", "v4_rlvect_1", "v13_algstr_0")
_NORM_LAWS = ("v3_normsp_0", "v4_normsp_0", "v3_lopban_1")
_METRIC_LAWS = ("v6_metric_1", "v7_metric_1", "v8_metric_1", "v9_metric_1", "v2_pre_topc")


@dataclass(frozen=True)
class _Scalars:
    """A set of scalars, and the MML's names for the operations and laws of a space over it."""

    numbers: LazySet
    scaling_selector: str
    inner_product_selector: str | None
    laws: tuple[str, ...]


_REAL_SCALARS = _Scalars(
    REALS,
    "u1_rlvect_1",
    "u1_bhsp_1",
    (*(f"v{n}_rlvect_1" for n in range(5, 9)), "v2_normsp_1", "v2_bhsp_1"),
)
_COMPLEX_SCALARS = _Scalars(
    COMPLEXES,
    "u1_clvect_1",
    "u1_csspace",
    (*(f"v{n}_clvect_1" for n in range(2, 6)), "v8_clvect_1", "v2_csspace"),
)
_INTEGER_SCALARS = _Scalars(
    INTEGERS, "u1_zmodul01", None, tuple(f"v{n}_zmodul01" for n in range(2, 6))
)


def _tabulate_operation(size: int, operation: Callable[[int, int], int]) -> Value:
    arguments = product(range(size), repeat=2)
    return make_relation((make_pair(x, y), operation(x, y)) for x, y in arguments)


def _compute_upper_sets(covers: str) -> list[set[int]]:
    """Return, for each element of the order with the given `covers`, the elements >= it."""
    edges = [(int(edge[0]), int(edge[1])) for edge in covers.split()]
    upper_sets = [{x} for x in range(1 + max((high for _, high in edges), default=0))]
    for low, high in sorted(edges, reverse=True):
        upper_sets[low] |= upper_sets[high]
    return upper_sets


def _make_order(description: str, upper_sets: Sequence[set[int]]) -> Model:
    order = make_relation((x, y) for x, upper_set in enumerate(upper_sets) for y in upper_set)
    return Model(description, {CARRIER: len(upper_sets), ORDER: order})


def _make_lattice(description: str, upper_sets: Sequence[set[int]]) -> Model:
    size = len(upper_sets)
    join = _tabulate_operation(size, lambda x, y: min(upper_sets[x] & upper_sets[y]))
    meet = _tabulate_operation(
        size, lambda x, y: max(z for z in range(size) if {x, y} <= upper_sets[z])
    )
    fields = {**_make_order(description, upper_sets).fields, JOIN: join, MEET: meet}
    # A finite lattice is complete, as an order and as an algebra.
    return Model(description, fields, {"v3_lattice3": True, "v4_lattice3": True})


def _iter_boolean_algebras(size: int) -> Iterator[Model]:
    """Yield the bit vectors below `size`, a power of 2, under each of their signatures."""
    description = f"the Boolean algebra of the bits of the numbers below {size}"
    upper_sets = [{y for y in range(size) if x & y == x} for x in range(size)]
    lattice = _make_lattice(description, upper_sets)
    fields = {
        **lattice.fields,
        "u1_robbins1": make_relation((x, size - 1 - x) for x in range(size)),  # complement
        "u1_sheffer1": _tabulate_operation(size, lambda x, y: size - 1 - (x & y)),  # stroke
    }
    yield Model(description, fields, lattice.properties)
    yield _make_difference_algebra(f"{description}, under difference", size, lambda x, y: x & ~y)


def _make_difference_algebra(description: str, size: int, subtract: Callable[..., int]) -> Model:
    """Return a BCI-algebra."""
    table = _tabulate_operation(size, subtract)
    return Model(description, {CARRIER: size, ZERO: 0, "u1_bcialg_1": table})


def _make_ring(
    description: str, size: int, add: Callable[..., int], multiply: Callable[..., int], one: int
) -> Model:
    sums, products = (_tabulate_operation(size, operation) for operation in (add, multiply))
    return Model(
        description, {CARRIER: size, SUM: sums, MULTIPLICATION: products, ZERO: 0, ONE: one}
    )


def _make_residue_ring(modulus: int) -> Model:
    return _make_ring(
        f"the ring of integers modulo {modulus}",
        modulus,
        lambda x, y: (x + y) % modulus,
        lambda x, y: x * y % modulus,
        1 % modulus,
    )


def _make_triangular_matrix_ring() -> Model:
    def multiply(x: int, y: int) -> int:
        (a, b, c), (d, e, f) = ((n >> 2, n >> 1 & 1, n & 1) for n in (x, y))
        return 4 * a * d + 2 * ((a * e + b * f) % 2) + c * f

    description = "the ring of matrices [a, b; 0, c] modulo 2, numbered 4a + 2b + c"
    return _make_ring(description, 8, int.__xor__, multiply, 5)


def _make_group(description: str, order: int, multiply: Callable[[int, int], int]) -> Model:
    return Model(
        description, {CARRIER: order, MULTIPLICATION: _tabulate_operation(order, multiply)}
    )


def _make_cyclic_group(order: int) -> Model:
    return _make_group(f"the cyclic group of order {order}", order, lambda x, y: (x + y) % order)


def _make_symmetric_group() -> Model:
    elements = list(permutations(range(3)))
    return _make_group(
        "the permutations of three things, numbered in dictionary order",
        len(elements),
        lambda x, y: elements.index(tuple(elements[x][i] for i in elements[y])),
    )


def _make_metacyclic_group(name: str, cycle_length: int, square_exponent: int) -> Model:
    """Return <r, s> with r^cycle_length = 1, s^2 = r^square_exponent and s r = r^-1 s."""

    def multiply(x: int, y: int) -> int:
        (j, i), (n, m) = divmod(x, cycle_length), divmod(y, cycle_length)
        exponent = i + (-m if j else m) + j * n * square_exponent
        return exponent % cycle_length + cycle_length * (j ^ n)

    description = f"{name}, with r^i s^j numbered i + {cycle_length}j"
    return _make_group(description, 2 * cycle_length, multiply)


def _make_topological_space(open_sets: Sequence[set[int]]) -> Model:
    values = [make_set(open_set) for open_set in open_sets]
    listing = ", ".join(format_value(value, as_set=True) for value in values)
    fields = {CARRIER: len(open_sets[-1]), TOPOLOGY: make_set([0, *values])}
    return Model(f"the space with open sets {{}}, {listing}", fields)


def _make_metric_space(size: int, distances: Sequence[int]) -> Model:
    table = _tabulate_operation(size, lambda x, y: 0 if x == y else distances[x + y - 1])
    labels = ("d(0, 1)", "d(0, 2)", "d(1, 2)")
    listing = ", ".join(f"{label} = {x}" for label, x in zip(labels, distances, strict=False))
    description = f"the metric space with {listing}" if listing else "the one-point metric space"
    return Model(description, {CARRIER: size, DISTANCE: table})


def _make_binary_function(
    key: object, left: Value, right: Value, codomain: Value, operation: Callable[..., Value]
) -> Value:
    return functions.make_function(
        key,
        sets.make_product(left, right),
        codomain,
        lambda pair: operation(*require_known(split_pair(pair))),
    )


def _combine_vectors(operation: Callable[..., Value], *vectors: Value) -> Value:
    return functions.make_sequence(map(operation, *map(functions.list_items, vectors), strict=True))


def _scale_vector(scalar: Value, vector: Value) -> Value:
    return _combine_vectors(partial(arithmetic.multiply_numbers, scalar), vector)


def _compute_inner_product(left: Value, right: Value) -> Value:
    conjugate = _combine_vectors(arithmetic.conjugate_number, right)
    products = functions.list_items(_combine_vectors(arithmetic.multiply_numbers, left, conjugate))
    return reduce(arithmetic.add_numbers, products, 0)


def _compute_norm(vector: Value) -> Value:
    return reals.compute_square_root(_compute_inner_product(vector, vector))


def _compute_distance(left: Value, right: Value) -> Value:
    return _compute_norm(_combine_vectors(arithmetic.subtract_numbers, left, right))


def _make_euclidean_topology(key: object, carrier: Value) -> Value:
    """Return the topology, of which only the members {} and `carrier` are known."""
    if not isinstance(carrier, LazySet):
        return sets.make_powerset(carrier)
    return LazySet(
        key,
        lambda subset: require_known(subset in (0, carrier) or None),
        lambda rng, size: rng.choice((0, carrier)),
        is_infinite=True,
        supersets=(sets.make_powerset(carrier),),
    )


@cache
def _make_coordinate_space(scalars: _Scalars, dimension: Value) -> Model:
    """Return the tuples of `dimension` scalars, with the Euclidean norm."""
    numbers = scalars.numbers
    carrier = functions.make_function_space(functions.make_segment(dimension), numbers)
    name = f"the {dimension}-tuples on {numbers.key}"
    add_vectors = partial(_combine_vectors, arithmetic.add_numbers)
    fields = {
        CARRIER: carrier,
        ZERO: functions.make_sequence([0] * dimension),
        SUM: _make_binary_function(f"+ of {name}", carrier, carrier, carrier, add_vectors),
        scalars.scaling_selector: _make_binary_function(
            f"scaling of {name}", numbers, carrier, carrier, _scale_vector
        ),
    }
    laws = [*_ABELIAN_GROUP_LAWS, *scalars.laws]
    if selector := scalars.inner_product_selector:
        laws += [*_NORM_LAWS, *_METRIC_LAWS]
        fields |= {
            selector: _make_binary_function(
                f"inner product of {name}", carrier, carrier, numbers, _compute_inner_product
            ),
            "u1_normsp_0": functions.make_function(
                f"norm of {name}", carrier, REALS, _compute_norm
            ),
            DISTANCE: _make_binary_function(
                f"distance of {name}", carrier, carrier, REALS, _compute_distance
            ),
            TOPOLOGY: _make_euclidean_topology(f"topology of {name}", carrier),
        }
    properties = {**dict.fromkeys(laws, True), "k4_algstr_0": partial(_scale_vector, -1)}
    return Model(f"the space of {name}", fields, properties)


def make_real_space(dimension: Value) -> Model:
    return _make_coordinate_space(_REAL_SCALARS, dimension)


def iter_modules(ring: Value) -> Iterator[Model]:
    """Yield modules over `ring`, if it is a finite ring: itself, and the zero module."""
    fields = ring.fields if isinstance(ring, Structure) else {}
    if fields.keys() >= {SUM, ZERO, MULTIPLICATION} and isinstance(fields[CARRIER], int):
        size = fields[CARRIER]
        actions = dict.fromkeys(("u1_vectsp_1", "u1_vectsp_2"), fields[MULTIPLICATION])
        yield Model(f"{format_value(ring)}, as a module over itself", {**fields, **actions})
        actions = {
            "u1_vectsp_1": sets.make_product(sets.make_product(size, 1), 1),
            "u1_vectsp_2": sets.make_product(sets.make_product(1, size), 1),
        }
        yield Model("the zero module", {**_make_residue_ring(1).fields, **actions})
        if size in (2, 3):
            yield _make_square_module(size, fields)


def _make_square_module(size: int, ring_fields: Mapping[str, Value]) -> Model:
    def combine(selector: str, x: int, y: int) -> int:
        apply = partial(functions.apply_binary_function, ring_fields[selector])
        return size * apply(x // size, y // size) + apply(x % size, y % size)

    pairs = list(product(range(size), range(size * size)))  # (scalar, vector)
    fields = {
        CARRIER: size * size,
        ZERO: ring_fields[ZERO] * (size + 1),
        SUM: _tabulate_operation(size * size, partial(combine, SUM)),
        "u1_vectsp_1": make_relation(
            (make_pair(a, v), combine(MULTIPLICATION, a * (size + 1), v)) for a, v in pairs
        ),
    }
    return Model(f"the pairs [a, b] of scalars, numbered {size}a + b", fields)


def _iter_models() -> Iterator[Model]:
    for description, covers in _LATTICES.items():
        yield _make_lattice(description, _compute_upper_sets(covers))
    for description, covers in _NON_LATTICE_ORDERS.items():
        yield _make_order(description, _compute_upper_sets(covers))
    for size in (1, 2, 4):
        yield from _iter_boolean_algebras(size)
    yield _make_difference_algebra("0, 1, 2 under truncated -", 3, lambda x, y: max(0, x - y))
    yield _make_difference_algebra("the integers modulo 3 under -", 3, lambda x, y: (x - y) % 3)
    yield from map(_make_cyclic_group, (1, 2, 3, 4))
    yield _make_group("the Klein four-group, under exclusive or", 4, int.__xor__)
    yield _make_cyclic_group(5)
    yield _make_symmetric_group()
    yield _make_metacyclic_group("the dihedral group of order 8", 4, 0)
    yield _make_metacyclic_group("the quaternion group", 4, 2)
    yield from map(_make_residue_ring, range(1, 7))
    yield _make_triangular_matrix_ring()
    yield from map(_make_topological_space, _TOPOLOGIES)
    yield from (_make_metric_space(*metric) for metric in _METRICS)
    for scalars in (_REAL_SCALARS, _COMPLEX_SCALARS, _INTEGER_SCALARS):
        yield from (_make_coordinate_space(scalars, dimension) for dimension in (1, 2))


@cache
def list_models() -> list[Model]:
    """Return the models that have no parameters. Of one kind, smaller models come first."""
    return list(_iter_models())
