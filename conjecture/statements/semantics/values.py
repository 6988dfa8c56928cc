"""Values of terms. As in Mizar, everything is a set.

An *explicit* value has one representation, so Python's `==` is equality of sets:

    int       an integer; 0 is {}, and n > 0 is {0, ..., n - 1}
    Fraction  any other rational number
    Surd      an irrational sum of square roots
    float     +infty or -infty, and nothing else
    tuple     a pair [x, y], which is {{x}, {x, y}}
    frozenset any other finite set

The MML constructs -x as the pair [0, x] and p/q as [p, q], so `make_pair` and `make_set` return
numbers for those. It constructs a + bi as the function {[0, a], [1, b]}.

For an *opaque* value, `==` implies equality of sets, but `!=` implies nothing. It is therefore
never a member of an explicit value; `sets.are_equal` compares it.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from random import Random
from typing import Any

MAX_MEMBERS = 2_000
MAX_BITS = 12_000  # Python formats no integer of over 4,300 digits
MAX_PAIR_DEPTH = 9  # hashing [x, x] takes twice as long as hashing x

type Value = Any


class UnknownValueError(Exception):
    """A value is unspecified, not computable here, or too large. Nothing follows from it."""


def raise_unknown(*_: object) -> Value:
    raise UnknownValueError


def call_or_none(function: Callable[..., Value], *arguments: object) -> Value | None:
    """Return `function(*arguments)`, or None if that is unknown."""
    try:
        return function(*arguments)
    except UnknownValueError:
        return None


def require_known(value: Value | None) -> Value:
    if value is None:
        raise UnknownValueError
    return value


@dataclass(frozen=True)
class Surd:
    """An irrational sum of `coefficient * sqrt radicand`, over increasing squarefree radicands.

    Those square roots are linearly independent over the rationals, so `terms` is canonical.
    """

    terms: tuple[tuple[int, Fraction], ...]  # (radicand, coefficient)
    is_positive: bool

    def __neg__(self) -> Surd:
        return Surd(tuple((radicand, -x) for radicand, x in self.terms), not self.is_positive)


@dataclass(frozen=True, eq=False)
class OpaqueValue:
    """`properties` maps the name of a unary constructor to its value on this argument.

    For a functor of a structure and more arguments, the entry is a function of those arguments.
    """

    properties: Mapping[str, Value] = field(default_factory=dict, kw_only=True, repr=False)


@dataclass(frozen=True, eq=False)
class Ball(OpaqueValue):
    """A real number that lies in `enclosure`, a finite `flint.arb`."""

    enclosure: Any


@dataclass(frozen=True, eq=False)
class _KeyedValue(OpaqueValue):
    """Equal keys imply equal values. A key that is a string is also the printed form."""

    key: Hashable

    @cached_property
    def _hash(self) -> int:
        return hash(self.key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _KeyedValue) and self.key == other.key


@dataclass(frozen=True, eq=False)
class LazySet(_KeyedValue):
    """A set given by a membership test and a sampler, either of which may be unknown."""

    contains: Callable[[Value], bool]
    sample: Callable[[Random, int], Value]  # (rng, size) -> a member
    is_infinite: bool = field(default=False, kw_only=True)  # False implies nothing
    supersets: tuple[Value, ...] = field(default=(), kw_only=True)  # some sets that include it


@dataclass(frozen=True, eq=False)
class LazyProduct(LazySet):
    """The Cartesian product of `left` and `right`."""

    left: Value
    right: Value


@dataclass(frozen=True, eq=False)
class LazyFunction(LazySet):
    """A function on `domain`. `apply` returns {} outside it. `codomain` includes the range."""

    domain: Value
    codomain: Value | None
    apply: Callable[[Value], Value]


@dataclass(frozen=True, eq=False)
class Structure(_KeyedValue):
    """A strict Mizar structure of the type `mode`, with the value of each selector in `fields`."""

    mode: str
    types: frozenset[tuple[Value, ...]]  # (mode, *parameters) for its type and each ancestor
    fields: Mapping[str, Value]
    description: str = ""


def require_explicit(value: Value) -> Value:
    """Return `value`, or raise UnknownValueError if it is opaque."""
    if isinstance(value, OpaqueValue):
        raise UnknownValueError
    return value


def is_rational(value: Value) -> bool:
    return isinstance(require_explicit(value), (int, Fraction))


def is_integer(value: Value) -> bool:
    if isinstance(value, Ball) and not value.enclosure.contains_integer():
        return False
    return isinstance(require_explicit(value), int)


def is_natural(value: Value) -> bool:
    return is_integer(value) and value >= 0


def require_rational(value: Value) -> int | Fraction:
    if not is_rational(value):
        raise UnknownValueError
    return value


def require_integer(value: Value) -> int:
    if not isinstance(value, int):
        raise UnknownValueError
    return value


def normalize_number(value: int | Fraction) -> int | Fraction:
    """Return `value`, as an int if it is integral. Over `MAX_BITS` bits, it is unknown."""
    if value.numerator.bit_length() + value.denominator.bit_length() > MAX_BITS:
        raise UnknownValueError
    return value.numerator if value.denominator == 1 else value


@lru_cache(maxsize=1 << 14)
def make_pair(first: Value, second: Value) -> Value:
    """Return the canonical representation of the pair `[first, second]`."""
    if require_explicit(first) == 0 and isinstance(second, int | Fraction | float) and second > 0:
        return -second
    if first == 0 and isinstance(second, Surd) and second.is_positive:
        return -second
    are_integers = isinstance(first, int) and isinstance(require_explicit(second), int)
    if are_integers and first > 0 and second > 1 and math.gcd(first, second) == 1:
        return Fraction(first, second)
    if max(_compute_pair_depth(first), _compute_pair_depth(second)) >= MAX_PAIR_DEPTH:
        raise UnknownValueError
    return first, require_explicit(second)


def _compute_pair_depth(value: Value) -> int:
    return 1 + max(map(_compute_pair_depth, value)) if isinstance(value, tuple) else 0


def split_pair(value: Value) -> tuple[Value, Value] | None:
    """Return the two coordinates of `value`, or None if it is not a pair."""
    if isinstance(require_explicit(value), tuple):
        return value
    if isinstance(value, frozenset):
        return None
    if isinstance(value, Surd):
        return None if value.is_positive else (0, -value)
    if value < 0:
        return 0, -value
    return (value.numerator, value.denominator) if isinstance(value, Fraction) else None


def get_members(value: Value) -> Collection[Value]:
    """Return the members of the explicit set `value`, in no defined order."""
    if isinstance(value, frozenset):
        return value
    if coordinates := split_pair(value):
        return _get_pair_members(*coordinates)
    # A positive irrational number is a Dedekind cut, and +infty is the set REAL.
    if isinstance(value, Surd) or value > MAX_MEMBERS:
        raise UnknownValueError
    return range(value)


@lru_cache(maxsize=1 << 14)
def _get_pair_members(first: Value, second: Value) -> frozenset[Value]:
    return frozenset({make_set([first]), make_set([first, second])})


def _get_members_if_at_most_two(value: Value) -> Collection[Value]:
    if isinstance(value, frozenset):
        return value if len(value) <= 2 else ()
    if isinstance(value, Surd) and value.is_positive:
        return ()
    return () if isinstance(value, int | float) and value > 2 else get_members(value)


def make_set(items: Iterable[Value]) -> Value:
    """Return the canonical representation of the set of `items`."""
    members = frozenset(items)
    if len(members) > MAX_MEMBERS:
        raise UnknownValueError
    return _canonicalize_set(members) if len(members) > 16 else _canonicalize_small_set(members)


def _canonicalize_set(members: frozenset[Value]) -> Value:
    if any(isinstance(member, OpaqueValue) for member in members):
        raise UnknownValueError
    if members.issuperset(range(len(members))):
        return len(members)
    if len(members) <= 2:
        # {{x}, {x, y}} is the pair [x, y], and {{x}} is [x, x].
        inner_sets = sorted(map(_get_members_if_at_most_two, members), key=len)
        smaller, larger = inner_sets[0], inner_sets[-1]
        if len(smaller) == 1 and len(larger) == len(members) and set(smaller) <= set(larger):
            (first,) = smaller
            return make_pair(first, next((other for other in larger if other != first), first))
    return members


_canonicalize_small_set = lru_cache(maxsize=1 << 16)(_canonicalize_set)


@lru_cache(maxsize=1 << 12)
def get_pairs(relation: Value) -> tuple[tuple[Value, Value], ...]:
    """Return the coordinates of each member of `relation` that is a pair."""
    return tuple(pair for member in get_members(relation) if (pair := split_pair(member)))


@lru_cache(maxsize=1 << 12)
def get_graph(function: Value) -> dict[Value, Value]:
    """Return the mapping from arguments to values. It is cached, so it must not be modified."""
    return dict(get_pairs(function))


def make_relation(pairs: Iterable[tuple[Value, Value]]) -> Value:
    return make_set(make_pair(first, second) for first, second in pairs)


def check_member_count(count: int) -> None:
    """Raise UnknownValueError if `count` exceeds `MAX_MEMBERS`."""
    if count > MAX_MEMBERS:
        raise UnknownValueError


@lru_cache(maxsize=1 << 16)
def compute_complexity(value: Value) -> tuple[float, str]:
    """Return a sort key that puts simple values first: a weight, and a stable tie-breaker."""
    if isinstance(value, int | Fraction):
        return min(abs(value.numerator), 1 << 60) + value.denominator - 1 + (value < 0) / 2, ""
    if isinstance(value, tuple | frozenset):
        keys = [compute_complexity(part) for part in value]
        ordered_keys = keys if isinstance(value, tuple) else sorted(keys)
        tie_breaker = "".join(f"({weight} {text})" for weight, text in ordered_keys)[:200]
        return sum(weight + 1 for weight, _ in keys), tie_breaker
    return 50, "" if isinstance(value, OpaqueValue) else repr(value)


def sort_values(values: Iterable[Value]) -> list[Value]:
    return sorted(values, key=compute_complexity)


@lru_cache(maxsize=1 << 12)
def get_sorted_members(container: Value) -> tuple[Value, ...]:
    """Return the members of `container`, simplest first, in the same order on every run."""
    return tuple(sort_values(get_members(container)))
