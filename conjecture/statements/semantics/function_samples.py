"""Sample functions on infinite domains, with the properties that no finite evaluation decides.

`n |-> 1 / (n + 1)` is recorded as convergent to 0 and not summable. A *step function* has one
value at all but finitely many arguments, and exists for every domain and codomain.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from random import Random

from conjecture.statements.semantics import arithmetic, sets
from conjecture.statements.semantics.formatting import DESCRIPTION, format_value
from conjecture.statements.semantics.functions import RANGE, make_function
from conjecture.statements.semantics.number_sets import NATURALS, REALS
from conjecture.statements.semantics.values import (
    LazyFunction,
    LazySet,
    UnknownValueError,
    Value,
    make_set,
    normalize_number,
    require_explicit,
)

# Not a constructor: the property that holds the exceptions and the default of a step function.
_STEPS = "steps"
_ONE_TO_ONE = "v2_funct_1"


def _describe_sequence(
    limit: Value | None, *, is_bounded: bool, is_summable: bool
) -> dict[str, Value]:
    """Return the properties of a real sequence. `limit` is None if it diverges."""
    properties: dict[str, Value] = {
        "v2_comseq_2": limit is not None,
        "v1_comseq_2": is_bounded,
        "v1_series_1": is_summable,
    }
    return properties if limit is None else {**properties, "k1_seq_2": limit}


@cache
def _list_named_functions() -> list[LazyFunction]:
    def make_sequence(
        text: str, codomain: Value, rule: Callable[[int], Value], properties: Mapping[str, Value]
    ) -> LazyFunction:
        def evaluate(index: int) -> Value:
            return normalize_number(rule(arithmetic.require_small_natural(index)))

        return make_function(f"n |-> {text}", NATURALS, codomain, evaluate, properties)

    unbounded = _describe_sequence(None, is_bounded=False, is_summable=False)
    oscillating = _describe_sequence(None, is_bounded=True, is_summable=False)
    harmonic = _describe_sequence(0, is_bounded=True, is_summable=False)
    summable = _describe_sequence(0, is_bounded=True, is_summable=True)
    increasing = {**unbounded, _ONE_TO_ONE: True, "v5_valued_0": True, "v7_valued_0": True}
    decreasing = {_ONE_TO_ONE: True, "v6_valued_0": True, "v8_valued_0": True}
    positive_naturals = sets.subtract_sets(NATURALS, 1)
    return [
        make_sequence("n", NATURALS, lambda n: n, {**increasing, RANGE: NATURALS}),
        make_sequence("n + 1", NATURALS, lambda n: n + 1, {**increasing, RANGE: positive_naturals}),
        make_sequence("2 * n", NATURALS, lambda n: 2 * n, increasing),
        make_sequence("(-1) |^ n", make_set([-1, 1]), lambda n: (-1) ** n, oscillating),
        make_sequence("1 / (n + 1)", REALS, lambda n: Fraction(1, n + 1), harmonic | decreasing),
        make_sequence("1 / 2 |^ n", REALS, lambda n: Fraction(1, 2**n), summable | decreasing),
        make_sequence("(-1) |^ n / (n + 1)", REALS, lambda n: Fraction((-1) ** n, n + 1), summable),
        make_function("x |-> x", REALS, REALS, lambda x: x, {_ONE_TO_ONE: True, RANGE: REALS}),
        make_function("x |-> x^2", REALS, REALS, lambda x: arithmetic.multiply_numbers(x, x)),
    ]


def make_step_function(domain: LazySet, exceptions: Mapping[Value, Value], default: Value) -> Value:
    """Return the function on the infinite `domain` that is `default` except at `exceptions`."""
    exceptions = {x: y for x, y in exceptions.items() if y != default}
    values = make_set([default, *exceptions.values()])
    properties = {RANGE: values, _STEPS: (exceptions, default), "v3_funct_1": not exceptions}
    if domain == NATURALS and sets.is_subset(values, REALS):
        properties |= _describe_sequence(default, is_bounded=True, is_summable=default == 0)
    cases = [
        " |-> ".join(format_value(x, use_numbers=True) for x in case) for case in exceptions.items()
    ]
    cases.append(f"any other member of {format_value(domain)} |-> ")
    description = f"({', '.join(cases)}{format_value(default, use_numbers=True)})"
    key = ("step", domain, frozenset(exceptions.items()), default)
    properties[DESCRIPTION] = description if exceptions else description.replace(" other", "", 1)
    return make_function(
        key, domain, values, lambda x: exceptions.get(require_explicit(x), default), properties
    )


def sample_infinite_function(
    domain: LazySet, codomain: Value, rng: Random, size: int, default: Value | None = None
) -> Value:
    """Return a function from `domain` into `codomain`: a step function if `default` is given."""
    if not domain.is_infinite or codomain == 0:
        raise UnknownValueError
    if default is None:
        named_functions = [
            function
            for function in _list_named_functions()
            if function.domain == domain and sets.is_known_subset(function.codomain, codomain)
        ]
        if named_functions and rng.random() < 0.5:
            return rng.choice(named_functions)
        default = sets.sample_member(codomain, rng, size)
    exceptions = {
        require_explicit(domain.sample(rng, 2)): sets.sample_member(codomain, rng, size)
        for _ in range(rng.randrange(4))
    }
    return make_step_function(domain, exceptions, default)


def list_support(function: Value, zero: Value) -> list[Value] | None:
    """Return where the step `function` differs from `zero`, or None if that set is infinite."""
    if not isinstance(function, LazyFunction) or _STEPS not in function.properties:
        raise UnknownValueError
    exceptions, default = function.properties[_STEPS]
    return list(exceptions) if sets.are_equal(default, zero) else None
