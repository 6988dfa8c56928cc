"""The table of operators, shared by the parser, printer, evaluators, sampler and decoder.

A new function is one entry here. If it has a `weight` it also appears in programs, and then needs
either `is_tabulated=True` or a branch in `programs.operations`.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial, reduce

from flint import acb, arb, fmpq, fmpz

from conjecture.sequences.formulas import (
    arithmetic,
    combinatorics,
    digit_statistics,
    number_theory,
    power_sums,
    reals,
    words,
)
from conjecture.sequences.formulas.polynomial_roots import compute_real_root
from conjecture.sequences.formulas.values import Value, normalize_value
from conjecture.terms import Term, from_prefix
from conjecture.terms.patterns import match_pattern

# Precedence levels, lowest first. `mod` is lower than `+`, as OEIS authors use it.
LOGIC, RELATION, MODULO, SUM, PRODUCT, SIGN, POWER, POSTFIX, ATOM = range(9)


@dataclass(frozen=True)
class Operator:
    """A function or constant of the formula language. `name` is the head of its terms."""

    name: str
    arity: int
    evaluate: Callable[..., Value]
    spellings: str = ""  # function names that authors type, in any case; the first is printed
    symbol: str = ""  # printed infix, or postfix if the arity is 1
    precedence: int = ATOM
    expansion: str = ""  # the prefix pattern that this abbreviates
    weight: float = 0  # relative sampling frequency; 0 excludes it from programs
    is_tabulated: bool = False  # compiled code reads its values from a table
    is_variadic: bool = False  # accepts two or more arguments, folded from the left


def restrict_to_integers(function: Callable[..., Value]) -> Callable[..., Value]:
    """Wrap `function` so that a non-integer argument raises UndefinedValueError."""
    return lambda *values: function(*map(arithmetic.require_integer, values))


def _define_ring_operator(
    name: str, function: Callable[..., Value], symbol: str, precedence: int, weight: float
) -> Operator:
    def evaluate(x: Value, y: Value) -> Value:
        return normalize_value(function(x, y))

    return Operator(name, 2, evaluate, symbol=symbol, precedence=precedence, weight=weight)


def _define_relation(
    name: str, compare: Callable[[int, int], bool], symbol: str, weight: float
) -> Operator:
    # Equality, unlike order, is defined for complex values.
    get_sign = arithmetic.is_nonzero if name in ("eq", "ne") else arithmetic.sign

    def evaluate(x: Value, y: Value) -> int:
        return int(compare(get_sign(x - y), 0))

    return Operator(name, 2, evaluate, symbol=symbol, precedence=RELATION, weight=weight)


def _define_integer(
    spellings: str, arity: int, function: Callable[..., Value], weight: float = 0, **flags: bool
) -> Operator:
    """Return an operator on integers, named by the first of `spellings` in lower case."""
    name = spellings.split()[0].lower()
    return Operator(name, arity, restrict_to_integers(function), spellings, weight=weight, **flags)  # type: ignore[arg-type]


def _define_tabulated(spellings: str, function: Callable[[int], Value], weight: float) -> Operator:
    return _define_integer(spellings, 1, function, weight, is_tabulated=True)


def _define_abbreviation(
    name: str, expansion: str, evaluate: Callable[..., Value], weight: float
) -> Operator:
    """Return an operator that stands for `expansion`, a prefix pattern over _0, _1, ..."""
    arity = len({token for token in expansion.split() if token.startswith("_")})
    return Operator(name, arity, evaluate, expansion=expansion, weight=weight)


def _select_max(x: Value, y: Value) -> Value:
    return x if arithmetic.sign(x - y) >= 0 else y


def _is_true(value: Value) -> bool:
    return bool(arithmetic.is_nonzero(value))


_ANALYTIC = {name: name for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
_ANALYTIC |= {f"a{f}": f"arc{f} a{f}" for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_ANALYTIC |= {"log": "log ln", "lambertw": "LambertW"}
_RECIPROCALS = {"sec": "cos", "csc": "sin", "cot": "tan", "sech": "cosh", "csch": "sinh"}


def _define_reciprocal(name: str, base_name: str) -> Operator:
    base_function = arithmetic.create_analytic_function(base_name)
    return Operator(name, 1, lambda x: arithmetic.divide(1, base_function(x)), name)


_TABLE = (
    # Arithmetic and rounding
    _define_ring_operator("add", operator.add, "+", SUM, 14),
    _define_ring_operator("sub", operator.sub, "-", SUM, 10),
    _define_ring_operator("mul", operator.mul, "*", PRODUCT, 14),
    Operator("div", 2, arithmetic.divide, symbol="/", precedence=PRODUCT, weight=2),
    Operator("mod", 2, arithmetic.modulo, "remainder mod", "mod", MODULO, weight=5),
    Operator("pow", 2, arithmetic.power, symbol="^", precedence=POWER, weight=4),
    Operator("neg", 1, operator.neg, precedence=SIGN, weight=0.5),
    Operator("abs", 1, arithmetic.absolute, "abs", weight=0.7),
    Operator("sign", 1, arithmetic.sign, "sign sgn signum", weight=0.4),
    Operator("max", 2, _select_max, "max", weight=0.7, is_variadic=True),
    Operator("min", 2, lambda x, y: -_select_max(-x, -y), "min", weight=0.7, is_variadic=True),
    Operator("floor", 1, arithmetic.floor, "floor"),
    Operator("ceiling", 1, lambda x: -arithmetic.floor(-x), "ceiling ceil"),
    Operator(
        "round", 1, lambda x: arithmetic.floor(normalize_value(x + arithmetic.HALF)), "round nint"
    ),
    Operator(
        "truncate",
        1,
        lambda x: arithmetic.sign(x) * arithmetic.floor(arithmetic.absolute(x)),
        "truncate trunc",
    ),
    Operator("frac", 1, lambda x: arithmetic.modulo(x, 1), "frac fract"),
    Operator("numerator", 1, arithmetic.create_fraction_getter("numerator"), "numerator numer"),
    Operator(
        "denominator", 1, arithmetic.create_fraction_getter("denominator"), "denominator denom"
    ),
    # Abbreviations of common compositions
    _define_abbreviation("powmod", "mod pow _0 _1 _2", arithmetic.modular_power, 0.6),
    _define_abbreviation("square", "pow _0 2", lambda x: normalize_value(x * x), 2),
    _define_abbreviation("relu", "max _0 0", lambda x: _select_max(x, 0), 0.2),
    _define_abbreviation("floordiv", "floor div _0 _1", arithmetic.floor_divide, 6),
    _define_abbreviation(
        "ceildiv", "ceiling div _0 _1", lambda x, y: -arithmetic.floor_divide(-x, y), 0.7
    ),
    Operator(
        "isqrt", 1, arithmetic.floor_sqrt, "sqrtint isqrt", expansion="floor sqrt _0", weight=1.5
    ),
    # Comparisons and logic
    _define_relation("eq", operator.eq, "=", 1.5),
    _define_relation("ne", operator.ne, "!=", 0.4),
    _define_relation("lt", operator.lt, "<", 0.5),
    _define_relation("le", operator.le, "<=", 0.3),
    _define_relation("gt", operator.gt, ">", 0.2),
    _define_relation("ge", operator.ge, ">=", 0.1),
    Operator(
        "both", 2, lambda x, y: int(_is_true(x) and _is_true(y)), symbol="and", precedence=LOGIC
    ),
    Operator(
        "either", 2, lambda x, y: int(_is_true(x) or _is_true(y)), symbol="or", precedence=LOGIC
    ),
    Operator("ifelse", 3, lambda test, x, y: x if _is_true(test) else y, "ifelse", weight=0.8),
    # Combinatorics and special functions
    Operator(
        "factorial",
        1,
        combinatorics.factorial,
        "factorial",
        "!",
        POSTFIX,
        weight=1,
        is_tabulated=True,
    ),
    Operator(
        "factorial2",
        1,
        restrict_to_integers(combinatorics.double_factorial),
        "doublefactorial",
        "!!",
        POSTFIX,
        weight=0.2,
        is_tabulated=True,
    ),
    Operator(
        "binomial", 2, combinatorics.binomial, "binomial binom choose", weight=4, is_tabulated=True
    ),
    Operator("pochhammer", 2, combinatorics.rising_factorial, "Pochhammer RisingFactorial"),
    _define_integer("multifactorial", 2, combinatorics.multifactorial),
    Operator(
        "falling",
        2,
        lambda x, k: combinatorics.rising_factorial(normalize_value(x - k + 1), k),
        "FallingFactorial",
    ),
    Operator("laguerre", 3, combinatorics.laguerre, "Laguerre LaguerreL"),
    Operator(
        "hermite",
        2,
        combinatorics.create_orthogonal_polynomial(2, lambda k: (2, 2 * k)),
        "Hermite HermiteH",
    ),
    Operator(
        "chebyshevt",
        2,
        combinatorics.create_orthogonal_polynomial(1, lambda k: (2, 1)),
        "ChebyshevT",
    ),
    Operator(
        "chebyshevu",
        2,
        combinatorics.create_orthogonal_polynomial(2, lambda k: (2, 1)),
        "ChebyshevU",
    ),
    Operator(
        "legendrep",
        2,
        combinatorics.create_orthogonal_polynomial(1, combinatorics.get_legendre_coefficients),
        "LegendreP",
    ),
    Operator("zeta", 1, combinatorics.zeta, "zeta"),
    _define_tabulated("primorial", number_theory.primorial, 0.1),
    _define_integer("Motzkin", 1, combinatorics.motzkin),
    Operator("gamma", 1, combinatorics.gamma, "Gamma"),
    Operator(
        "hypergeom", 3, combinatorics.hypergeometric, "hypergeom hypergeometric HypergeometricPFQ"
    ),
    _define_tabulated("Fibonacci fib", combinatorics.fibonacci, 1),
    _define_tabulated("Lucas LucasL", combinatorics.lucas, 0.3),
    _define_tabulated("Catalan CatalanNumber", combinatorics.catalan, 0.4),
    _define_tabulated(
        "partitions numbpart PartitionsP NumberOfPartitions",
        combinatorics.wrap_flint_sequence("partitions", lambda n: fmpz(n).partitions_p(), 10**9),
        0.4,
    ),
    _define_tabulated("PartitionsQ", combinatorics.count_distinct_partitions, 0.15),
    _define_tabulated(
        "Bell BellB",
        combinatorics.wrap_flint_sequence("Bell", fmpz.bell_number, combinatorics.MAX_INDEX),
        0.15,
    ),
    _define_integer("Pell", 1, combinatorics.pell),
    _define_integer(
        "Bernoulli",
        1,
        combinatorics.wrap_flint_sequence("Bernoulli", fmpq.bernoulli, combinatorics.MAX_INDEX),
    ),
    _define_integer(
        "harmonic HarmonicNumber",
        1,
        combinatorics.wrap_flint_sequence("harmonic", fmpq.harmonic, 10**5),
    ),
    _define_integer(
        "Stirling1 StirlingS1 Stirling_1",
        2,
        combinatorics.wrap_stirling_function(fmpz.stirling_s1),
        0.2,
        is_tabulated=True,
    ),
    _define_integer(
        "Stirling2 StirlingS2 Stirling_2",
        2,
        combinatorics.wrap_stirling_function(fmpz.stirling_s2),
        0.3,
        is_tabulated=True,
    ),
    # Primes and divisors
    _define_integer("gcd", 2, math.gcd, 2, is_variadic=True),
    _define_integer("lcm", 2, lambda x, y: normalize_value(math.lcm(x, y)), 0.6, is_variadic=True),
    _define_integer("valuation", 2, number_theory.valuation, 0.8),
    _define_integer(
        "Kronecker Jacobi Legendre KroneckerSymbol", 2, number_theory.kronecker_symbol, 0.5
    ),
    _define_integer("isprime", 1, number_theory.is_prime, 1),
    _define_integer("issquare", 1, lambda n: int(n >= 0 and math.isqrt(n) ** 2 == n), 0.4),
    _define_tabulated("prime", number_theory.nth_prime, 2),
    Operator(
        "primepi",
        1,
        lambda x: number_theory.prime_pi(arithmetic.floor(x)),
        "primepi",
        weight=0.6,
        is_tabulated=True,
    ),
    _define_tabulated("nextprime", number_theory.next_prime, 0.3),
    _define_tabulated("prevprime", number_theory.previous_prime, 0.2),
    _define_tabulated("sigma", number_theory.divisor_sigma, 1.2),
    Operator("sigma_k", 2, restrict_to_integers(number_theory.divisor_sigma), "divisor_sigma"),
    _define_tabulated("tau numdiv", lambda n: number_theory.divisor_sigma(n, 0), 1.2),
    _define_tabulated("phi eulerphi totient", number_theory.euler_phi, 1.2),
    _define_tabulated("psi", number_theory.dedekind_psi, 0.2),
    _define_tabulated("mu moebius mobius MoebiusMu", number_theory.moebius_mu, 0.8),
    _define_tabulated("omega", lambda n: len(number_theory.factorize(n)), 0.5),
    _define_tabulated("bigomega", lambda n: sum(e for _, e in number_theory.factorize(n)), 0.5),
    _define_tabulated(
        "lpf spf SmallestPrimeFactor",
        lambda n: min(number_theory.list_prime_divisors(n), default=1),
        0.4,
    ),
    _define_tabulated(
        "gpf GreatestPrimeFactor",
        lambda n: max(number_theory.list_prime_divisors(n), default=1),
        0.4,
    ),
    _define_tabulated(
        "MaxExponent", lambda n: max((e for _, e in number_theory.factorize(n)), default=0), 0.1
    ),
    _define_tabulated("rad", lambda n: math.prod(number_theory.list_prime_divisors(n)), 0.3),
    _define_tabulated(
        "core", lambda n: math.prod(p for p, e in number_theory.factorize(n) if e % 2), 0.2
    ),
    _define_tabulated("sopfr", lambda n: sum(p * e for p, e in number_theory.factorize(n)), 0.2),
    _define_integer(
        "liouville lambda", 1, lambda n: (-1) ** sum(e for _, e in number_theory.factorize(n))
    ),
    _define_tabulated("Carmichael CarmichaelLambda", number_theory.carmichael_lambda, 0.15),
    _define_integer("MultiplicativeOrder", 2, number_theory.compute_multiplicative_order, 0.2),
    _define_tabulated("SqrtPeriod", number_theory.compute_sqrt_period, 0.05),
    _define_tabulated("ArithmeticDerivative", number_theory.arithmetic_derivative, 0.15),
    _define_tabulated("CollatzSteps", number_theory.count_collatz_steps, 0.1),
    _define_tabulated(
        "composite",
        lambda n: number_theory.nth_nonprime(combinatorics.require_natural(n - 1, "composite") + 2),
        0.3,
    ),
    *(
        _define_tabulated(name, partial(number_theory.find_listed_number, name), 0.2)
        for name in number_theory.LISTED_NUMBERS
    ),
    _define_integer("nonprime", 1, number_theory.nth_nonprime),
    _define_integer("triangular", 1, lambda n: normalize_value(n * (n + 1) // 2)),
    _define_tabulated("sopf", lambda n: sum(number_theory.list_prime_divisors(n)), 0.1),
    # Sums of powers
    _define_integer("PowerSum", 4, power_sums.find_nth_sum),
    _define_integer("PowerSumCount", 4, power_sums.count_representations),
    _define_integer(
        "DistinctPowerSumCount", 4, partial(power_sums.count_representations, is_distinct=True)
    ),
    # Digits and bits
    _define_integer("bitxor xor", 2, operator.xor, 0.7),
    _define_integer("bitand", 2, operator.and_, 0.5),
    _define_integer("bitor", 2, operator.or_, 0.4),
    _define_integer(
        "hammingweight popcount wt", 1, lambda n: sum(number_theory.to_digits(n, 2)), 0.6
    ),
    _define_integer(
        "sumdigits digitsum digsum sum_digits sum_of_digits",
        2,
        lambda n, b: sum(number_theory.to_digits(abs(n), b)),
        1,
    ),
    _define_integer("reverse reversal", 2, digit_statistics.reverse_digits, 0.5),
    _define_integer("sortdigits", 2, digit_statistics.sort_digits, 0.15),
    _define_integer("maxdigit", 2, digit_statistics.find_max_digit, 0.1),
    _define_integer("distinctdigits", 2, digit_statistics.count_distinct_digits, 0.1),
    _define_integer("longestrun", 2, lambda *x: max(digit_statistics.list_run_lengths(*x)), 0.1),
    _define_integer("shortestrun", 2, lambda *x: min(digit_statistics.list_run_lengths(*x)), 0.05),
    _define_integer(
        "oddruns", 2, lambda *x: sum(n % 2 for n in digit_statistics.list_run_lengths(*x)), 0.05
    ),
    _define_tabulated("ZeckendorfWeight", digit_statistics.count_zeckendorf_terms, 0.1),
    _define_tabulated("Stern fusc", digit_statistics.compute_stern_term, 0.1),
    _define_integer(
        "rebase",
        3,
        lambda n, b, c: number_theory.from_digits(number_theory.to_digits(n, b), c),
        0.6,
    ),
    _define_integer("Champernowne", 2, number_theory.champernowne_digit),
    _define_integer(
        "ChampernowneReversed",
        2,
        lambda n, b: number_theory.champernowne_digit(n, b, is_reversed=True),
    ),
    Operator("fixedpoint", 2, words.get_fixed_point_letter, "FixedPoint"),
    _define_integer("Kolakoski", 3, words.get_kolakoski_term),
    _define_integer("logint", 2, number_theory.floor_log, 0.9),
    _define_integer("sqrtnint", 2, number_theory.floor_root, 0.2),
    # Analytic functions and constants
    Operator("sqrt", 1, lambda x: arithmetic.power(x, arithmetic.HALF), "sqrt"),
    Operator("cbrt", 1, arithmetic.cube_root, "cbrt"),
    Operator("contfrac", 2, arithmetic.compute_partial_quotient, "contfrac"),
    Operator("log_b", 2, arithmetic.logarithm, "logbase"),
    Operator("re", 1, lambda z: acb(reals.to_ball(z).real), "Re"),
    Operator("im", 1, lambda z: acb(reals.to_ball(z).imag), "Im"),
    Operator(
        "reversion",
        1,
        arithmetic.revert_series,
        "Series_Reversion serreverse SeriesReversion reversion revert",
    ),
    *(
        Operator(name, 1, arithmetic.create_analytic_function(name), spellings)
        for name, spellings in _ANALYTIC.items()
    ),
    *(_define_reciprocal(name, base_name) for name, base_name in _RECIPROCALS.items()),
    Operator("Pi", 0, acb.pi),
    Operator("E", 0, lambda: acb(1).exp()),
    Operator("EulerGamma", 0, lambda: acb(arb.const_euler())),
    Operator("CatalanG", 0, lambda: acb(arb.const_catalan())),
    Operator("rootof", 2, compute_real_root, "RootOf"),
    Operator("I", 0, lambda: acb(0, 1)),
    Operator("GoldenRatio", 0, lambda: acb((1 + arb(5).sqrt()) / 2)),
)

OPERATORS = {definition.name: definition for definition in _TABLE}


def parse_pattern(prefix: str) -> Term:
    """Parse `prefix`, tokens in prefix order. A token that is not an operator is a leaf."""
    return from_prefix(prefix.split(), lambda t: OPERATORS[t].arity if t in OPERATORS else 0)


@cache
def _get_abbreviations() -> dict[str, Term]:
    return {
        definition.name: parse_pattern(definition.expansion)
        for definition in _TABLE
        if definition.expansion
    }


def abbreviate_term(term: Term) -> Term:
    """Return `term` with abbreviations introduced: `floor(x/y)` becomes `floordiv(x, y)`."""
    for name, expansion in _get_abbreviations().items():
        if expansion.head == term.head and (bindings := match_pattern(expansion, term)):
            return Term(name, tuple(abbreviate_term(bindings[key]) for key in sorted(bindings)))
    return Term(term.head, tuple(map(abbreviate_term, term.args))) if term.args else term


def expand_abbreviations(term: Term) -> Term:
    """Return `term` with its abbreviations expanded. This is the inverse of `abbreviate_term`."""
    return build_operation(term.head, *map(expand_abbreviations, term.args)) if term.args else term


def build_operation(name: str, *args: Term) -> Term:
    """Return the term that applies the operator `name` to `args`, expanding an abbreviation."""
    if expansion := _get_abbreviations().get(name):
        return expansion.substitute({f"_{i}": arg for i, arg in enumerate(args)})
    if name in OPERATORS and OPERATORS[name].is_variadic:
        return reduce(lambda left, right: Term(name, (left, right)), args)
    return Term(name, args)
