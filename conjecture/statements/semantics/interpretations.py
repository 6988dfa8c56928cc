"""Interpretations of the basic constructors of MML 4.181, under their MPTP names.

An *interpretation* is a Python function from values to a value or a truth value. It is exact, or
raises UnknownValueError. The starter library uses the same names, and other constructors are
evaluated from their definitions. Mizar's conventions hold: `x / 0`, `n div 0` and `n mod 0` are 0,
and a function is `{}` outside its domain.
"""

import inspect
import math
from collections.abc import Callable
from functools import partial

from flint import arb

from conjecture.statements.semantics import arithmetic, functions, measures, reals, sets
from conjecture.statements.semantics.function_samples import list_support
from conjecture.statements.semantics.number_sets import (
    COMPLEXES,
    EXTENDED_REALS,
    INTEGERS,
    NATURALS,
    RATIONALS,
    REALS,
    find_extremum,
    make_interval,
)
from conjecture.statements.semantics.values import (
    Structure,
    UnknownValueError,
    Value,
    get_graph,
    get_pairs,
    is_integer,
    is_natural,
    is_rational,
    make_pair,
    make_relation,
    make_set,
    normalize_number,
    require_explicit,
    require_integer,
    require_known,
    split_pair,
)

type Interpretation = Callable[..., Value]

# Constructors that the samplers, the evaluator and the provers refer to.
MEMBER = "r2_hidden"
SUBSET = "r1_tarski"
ELEMENT = "m1_subset_1"
EMPTY = "v1_xboole_0"
EMPTY_SET = "k1_xboole_0"
PAIR = "k4_tarski"
POWERSET = "k1_zfmisc_1"
PRODUCT = "k2_zfmisc_1"
NATURAL = "v7_ordinal1"
INTEGER = "v1_int_1"
REAL = "v1_xreal_0"
EXTENDED_REAL = "v1_xxreal_0"
COMPLEX = "v1_xcmplx_0"
ADDITION = "k2_xcmplx_0"
LESS_EQUAL = "r1_xxreal_0"
DIVIDES = "r1_int_1"
RELATION = "v1_relat_1"
FUNCTION = "v1_funct_1"
CARRIER = "u1_struct_0"
ZERO = "u2_struct_0"
RATIONAL = "v1_rat_1"
MULTIPLICATION = "k3_xcmplx_0"
NEGATION = "k4_xcmplx_0"
SUBTRACTION = "k6_xcmplx_0"
DIVISION = "k7_xcmplx_0"
SQUARE = "k3_square_1"
POWER = "k1_newton"
PROJECTIONS = ("k1_xtuple_0", "k2_xtuple_0")
DOMAIN = "k9_xtuple_0"
CARDINALITY = "k1_card_1"  # also `len`
APPLICATION = "k1_funct_1"
BINARY_APPLICATION = "k1_binop_1"
PARTIAL_APPLICATION = "k7_partfun1"  # `f/.x`
MATRIX_ENTRY = "k3_matrix_1"
MATRIX_WIDTH = "k1_matrix_1"
FINITE_SEQUENCE = "v1_finseq_1"
# Types that are evaluated from their definitions.
DEFINED_ON = "v4_relat_1"  # `X-defined`
VALUED_IN = "v5_relat_1"  # `X-valued`
TOTAL = "v1_partfun1"
QUASI_TOTAL = "v1_funct_2"
ORDINAL_SEQUENCE = "v5_ordinal1"  # a function on an ordinal number
HAS_CARDINALITY = "v3_card_1"  # `n-element`
MATRIX = "m1_matrix_1"  # `Matrix of m, n, D`


def get_field(selector: str, *arguments: Value) -> Value:
    """Return the field `selector` of the last of `arguments`; the others are type parameters."""
    structure = arguments[-1]
    if not isinstance(structure, Structure) or selector not in structure.fields:
        raise UnknownValueError
    return structure.fields[selector]


def _interpret_operation(selector: str) -> Interpretation:
    return lambda structure, x, y: functions.apply_binary_function(
        get_field(selector, structure), x, y
    )


def _interpret_real_function(name: str, function: Callable[..., arb], domain: Value) -> Value:
    rule = partial(reals.apply_ball_function, function)
    return lambda: functions.make_function(name, domain, REALS, rule)


def _compute_arccotangent(value: arb) -> arb:
    return arb.pi() / 2 - value.atan()


def _interpret_inclusion_in(superset: Value) -> Interpretation:
    return lambda subset: sets.is_subset(subset, superset)


def _make_enumerated_set(*members: Value) -> Value:
    return make_set(members)


def _is_ordinal(value: Value) -> bool:
    return value == NATURALS or (sets.is_finite(require_explicit(value)) and is_natural(value))


def _is_finite_real_set(value: Value) -> bool:
    return require_known(sets.is_subset(require_explicit(value), REALS) or None)


def _compute_polynomial_length(ring: Value, polynomial: Value) -> int:
    return 1 + max(require_known(list_support(polynomial, get_field(ZERO, ring))), default=-1)


_UNIT_INTERVAL = make_interval(True, True, -1, 1)

_SET_INTERPRETATIONS: dict[str, Interpretation] = {
    "=": sets.are_equal,
    MEMBER: lambda x, container: sets.has_member(container, x),
    SUBSET: sets.is_subset,
    ELEMENT: sets.is_element,
    EMPTY: sets.is_empty,
    PAIR: make_pair,
    POWERSET: sets.make_powerset,
    PRODUCT: sets.make_product,
    EMPTY_SET: lambda: 0,
    "k2_xboole_0": sets.unite_sets,
    "k3_xboole_0": sets.intersect_sets,
    "k4_xboole_0": sets.subtract_sets,
    "r1_xboole_0": lambda x, y: sets.is_empty(sets.intersect_sets(x, y)),
    "k1_tarski": _make_enumerated_set,
    "k2_tarski": _make_enumerated_set,
    **{f"k{n}_enumset1": _make_enumerated_set for n in range(1, 9)},
    "k3_tarski": sets.unite_family,
    "k1_setfam_1": sets.intersect_family,
    "v1_xtuple_0": lambda x: split_pair(x) is not None,
    PROJECTIONS[0]: lambda x: require_known(split_pair(x))[0],
    PROJECTIONS[1]: lambda x: require_known(split_pair(x))[1],
    "v1_zfmisc_1": lambda x: sets.is_finite(x) and sets.count_members(x) < 2,
    "v1_finset_1": sets.is_finite,
    CARDINALITY: lambda x: x if x == NATURALS else sets.count_members(x),
    "v1_card_1": _is_ordinal,
    "v3_ordinal1": _is_ordinal,
    "r2_tarski": lambda x, y: sets.count_members(x) == sets.count_members(y),
    "v4_prob_1": measures.is_sigma_multiplicative,
    "m2_prob_1": measures.is_probability,
    "v4_measure1": measures.is_sigma_additive,
}

_FUNCTION_INTERPRETATIONS: dict[str, Interpretation] = {
    RELATION: sets.is_relation,
    FUNCTION: functions.is_function,
    DOMAIN: functions.get_domain,
    functions.RANGE: functions.get_range,
    "k2_relat_1": lambda r: make_relation((y, x) for x, y in get_pairs(r)),
    "k3_relat_1": functions.compose_relations,
    "k4_relat_1": functions.make_identity,
    "k5_relat_1": functions.restrict_domain,
    "k6_relat_1": lambda s, r: make_relation(x for x in get_pairs(r) if sets.has_member(s, x[1])),
    "k7_relat_1": functions.compute_image,
    "k8_relat_1": functions.compute_preimage,
    APPLICATION: functions.apply_function,
    BINARY_APPLICATION: functions.apply_binary_function,
    PARTIAL_APPLICATION: lambda _, f, x: functions.apply_within_domain(f, x),
    "v2_funct_1": lambda f: len(set(get_graph(f).values())) == len(get_graph(f)),
    "k1_funct_2": functions.make_function_space,
    "k1_funct_4": lambda f, g: make_relation((get_graph(f) | get_graph(g)).items()),
    "k1_finseq_1": functions.make_segment,
    FINITE_SEQUENCE: functions.is_sequence,
    "k5_finseq_1": lambda x: functions.make_sequence([x]),
    "k7_finseq_1": lambda p, q: functions.make_sequence(
        functions.list_items(p) + functions.list_items(q)
    ),
    "k13_finseq_1": functions.make_sequence_space,
    "k4_finseq_2": lambda n, d: functions.make_function_space(functions.make_segment(n), d),
    "k16_rvsum_1": partial(functions.fold_sequence, arithmetic.add_numbers, 0),
    "k19_rvsum_1": partial(functions.fold_sequence, arithmetic.multiply_numbers, 1),
    "k7_setwiseo": lambda _, *arguments: functions.fold_set(*arguments),
    "v5_matrix_2": lambda permutation, _: functions.is_even_permutation(permutation),
    MATRIX_WIDTH: functions.get_matrix_width,
    MATRIX_ENTRY: lambda _, matrix, i, j: functions.get_matrix_entry(matrix, i, j),
    "v1_algseq_1": lambda p, ring: list_support(p, get_field(ZERO, ring)) is not None,
    "k1_algseq_1": _compute_polynomial_length,
}

_NUMBER_SET_INTERPRETATIONS: dict[str, Interpretation] = {
    "k4_ordinal1": lambda: NATURALS,
    "k4_numbers": lambda: INTEGERS,
    "k3_numbers": lambda: RATIONALS,
    "k1_numbers": lambda: REALS,
    "k2_numbers": lambda: COMPLEXES,
    "k7_numbers": lambda: EXTENDED_REALS,
    NATURAL: is_natural,
    INTEGER: is_integer,
    RATIONAL: is_rational,
    REAL: reals.is_real,
    COMPLEX: arithmetic.is_complex,
    EXTENDED_REAL: reals.is_extended_real,
    "v1_membered": _interpret_inclusion_in(COMPLEXES),
    "v2_membered": _interpret_inclusion_in(EXTENDED_REALS),
    "v3_membered": _interpret_inclusion_in(REALS),
    "v4_membered": _interpret_inclusion_in(RATIONALS),
    "v5_membered": _interpret_inclusion_in(INTEGERS),
    "v6_membered": _interpret_inclusion_in(NATURALS),
    "k1_xxreal_1": partial(make_interval, True, True),
    "k2_xxreal_1": partial(make_interval, True, False),
    "k3_xxreal_1": partial(make_interval, False, True),
    "k4_xxreal_1": partial(make_interval, False, False),
    # These take finite sets. An interval has their values in its `properties`.
    "k1_xxreal_2": partial(find_extremum, max, -math.inf),
    "k2_xxreal_2": partial(find_extremum, min, math.inf),
    "k2_seq_4": partial(find_extremum, max, None),
    "k3_seq_4": partial(find_extremum, min, None),
    "v1_rcomp_1": _is_finite_real_set,  # compact
    "v2_rcomp_1": _is_finite_real_set,  # closed
    "v3_rcomp_1": lambda x: x == REALS or (_is_finite_real_set(x) and x == 0),  # open
    "v2_measure5": lambda x: _is_finite_real_set(x) and sets.count_members(x) < 2,
    "v3_xxreal_2": _is_finite_real_set,  # bounded_below
    "v4_xxreal_2": _is_finite_real_set,  # bounded_above
}

_ARITHMETIC_INTERPRETATIONS: dict[str, Interpretation] = {
    "k1_xxreal_0": lambda: math.inf,
    "k2_xxreal_0": lambda: -math.inf,
    LESS_EQUAL: lambda x, y: reals.compare_reals(x, y) <= 0,
    ADDITION: arithmetic.add_numbers,
    MULTIPLICATION: arithmetic.multiply_numbers,
    NEGATION: arithmetic.negate_number,
    "k5_xcmplx_0": arithmetic.invert_number,
    SUBTRACTION: arithmetic.subtract_numbers,
    DIVISION: arithmetic.divide_numbers,
    SQUARE: lambda x: arithmetic.multiply_numbers(x, x),
    POWER: arithmetic.compute_power,
    "k3_newton": lambda n: math.factorial(arithmetic.require_small_natural(n)),
    "k4_newton": arithmetic.compute_binomial,
    "k1_xcmplx_0": lambda: arithmetic.make_complex(0, 1),
    "k1_complex1": lambda z: arithmetic.get_complex_parts(z)[0],
    "k2_complex1": lambda z: arithmetic.get_complex_parts(z)[1],
    "k16_complex1": arithmetic.compute_absolute_value,
    "k1_int_1": reals.compute_floor,
    "k2_int_1": lambda x: -reals.compute_floor(arithmetic.negate_number(x)),
    "k5_int_1": lambda i, j: require_integer(i) // j if require_integer(j) else 0,
    "k6_int_1": lambda i, j: require_integer(i) % j if require_integer(j) else 0,
    DIVIDES: arithmetic.is_divisor,
    "k2_int_2": lambda i, j: normalize_number(math.lcm(require_integer(i), require_integer(j))),
    "k3_int_2": lambda i, j: math.gcd(require_integer(i), require_integer(j)),
    "v1_int_2": arithmetic.is_prime,
    "v1_abian": lambda i: require_integer(i) % 2 == 0,
    "k6_square_1": reals.compute_square_root,
    "k2_prepower": reals.compute_root,
    "k9_prepower": arithmetic.compute_real_power,
    "k5_power": reals.compute_logarithm,
    "k7_power": lambda: reals.apply_ball_function(arb.exp, 1),
    "k31_sin_cos": lambda: reals.apply_ball_function(arb.pi),
    "k17_sin_cos": lambda x: reals.apply_ball_function(arb.sin, x),
    "k20_sin_cos": lambda x: reals.apply_ball_function(arb.cos, x),
    "k25_sin_cos": lambda x: reals.apply_ball_function(arb.exp, x),
    "k16_sin_cos": _interpret_real_function("sin", arb.sin, REALS),
    "k19_sin_cos": _interpret_real_function("cos", arb.cos, REALS),
    "k24_sin_cos": _interpret_real_function("exp_R", arb.exp, REALS),
    "k1_sin_cos9": _interpret_real_function("arctan", arb.atan, REALS),
    "k2_sin_cos9": _interpret_real_function("arccot", _compute_arccotangent, REALS),
    "k1_sin_cos6": _interpret_real_function("arcsin", arb.asin, _UNIT_INTERVAL),
    "k4_sin_cos6": _interpret_real_function("arccos", arb.acos, _UNIT_INTERVAL),
}

# Selectors, aggregates and structure types are interpreted by `structures`.
_OPERATION_INTERPRETATIONS: dict[str, Interpretation] = {
    "k2_struct_0": lambda structure: get_field(CARRIER, structure),
    "k1_lattices": _interpret_operation("u2_lattices"),
    "k2_lattices": _interpret_operation("u1_lattices"),
    "k1_algstr_0": _interpret_operation("u1_algstr_0"),
    "k6_algstr_0": _interpret_operation("u2_algstr_0"),
}

INTERPRETATIONS = (
    _SET_INTERPRETATIONS
    | _FUNCTION_INTERPRETATIONS
    | _NUMBER_SET_INTERPRETATIONS
    | _ARITHMETIC_INTERPRETATIONS
    | _OPERATION_INTERPRETATIONS
)


def accepts_arity(name: str, arity: int) -> bool:
    """Return whether the interpretation of `name` takes `arity` arguments; if it has one."""
    if name not in INTERPRETATIONS:
        return arity > 0 or name[0] != "u"  # a selector takes a structure
    try:
        inspect.signature(INTERPRETATIONS[name]).bind(*range(arity))
    except TypeError:
        return False
    return True
