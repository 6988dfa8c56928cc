"""Multiplicative sequences: a rule at primes, one at prime powers, and one exceptional prime."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from conjecture.sequences.fitting import linear
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.formula import Form, N, add_constant, build_number
from conjecture.sequences.formulas.number_theory import factorize, kronecker_symbol
from conjecture.sequences.formulas.operators import build_operation
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.programs.execution import build_formula
from conjecture.sequences.solvers.builder import ONE, parse_table_entry
from conjecture.terms import Term

type PrimePowerValues = dict[tuple[int, int], Exact]  # (p, e) -> a(p^e)

_MIN_TERM_COUNT = 12
_DISCRIMINANTS = (-4, -3, 5, 8, -8, -7, 12, -11)
_LARGE_PRIME = 1_000_003  # at which the leading power of p dominates a rule
_P = Term("p")
# Rules for a(p^e), where f stands for a(p) and u for its leading power of p.
_POWER_RULES = (
    "f^e; f; f*u^(e-1); f*p^(e-1); f*e; (f-1)*e + 1; f*[e = 1]; f*[e <= 2]; f^(e mod 2);"
    "f*(e mod 2); f^ceiling(e/2); f^min(e,2); f^(e mod 3); f^(e mod 4); f^(2*e-1); u^e + f - u;"
    "binomial(f+e-1,e); binomial(f,e); Sum_{k=0..e} (f-1)^k; Sum_{k=0..e} u^k*(f-u)^(e-k);"
    "u^e + (f-u)^e; u^(e-1)*(u + e*(f-u)); f*p^floor(e/2); f^e*p^floor(e/2); f*p^floor((e-1)/2);"
    "f^(e mod 2)*p^floor(e/2); f*(floor(e/2) + 1); f*p^floor(e/3); f*p^floor(2*e/3); f*2^(e-1);"
    "f*(-1)^(e-1); f*u^(e-1)*p^(e-1); f*Sum_{k=0..e-1} u^k; f*e^2; f*[e > 1] + f; f*(e+1)/2"
)


@cache
def _get_power_rules() -> list[Term]:
    return [parse_table_entry(text, "efup") for text in _POWER_RULES.split(";")]


def _fit_prime_rule(values: dict[int, Exact]) -> tuple[Term, int] | None:
    """Return an expression in p that gives `values` at primes, and its constant count."""
    primes = sorted(values)
    polynomial = linear.Column(ONE.term, [1] * len(primes), is_polynomial=True)
    characters = [
        linear.Column(
            build_operation("kronecker", build_number(discriminant), N),
            [kronecker_symbol(discriminant, p) for p in reversed(primes)],
        )
        for discriminant in _DISCRIMINANTS
    ]
    for columns in ([polynomial], *([polynomial, character] for character in characters)):
        solution = linear.solve_combination([values[p] for p in primes], primes, columns)
        if solution and solution.constant_count + 2 <= len(primes):
            return solution.expression.substitute({"n": _P}), solution.constant_count
    degree = round(math.log(abs(values[primes[-1]].numerator) or 1, primes[-1]))
    residuals = {values[p] - p**degree for p in primes}
    if len(residuals) == 1 and type(constant := residuals.pop()) is int:
        return add_constant(build_operation("pow", _P, build_number(degree)), constant), 2
    return None


def _fit_power_rule(prime_rule: Term, values: PrimePowerValues) -> Term | None:
    """Return the first of `_POWER_RULES` that extends `prime_rule` to all `values`."""
    evaluator = Evaluator(reject_reference, Budget())
    large_value = evaluator.compile(prime_rule)({"p": _LARGE_PRIME})
    degree = round(math.log(abs(large_value.numerator) or 1, _LARGE_PRIME))
    leading_power = _P if degree == 1 else build_operation("pow", _P, build_number(degree))
    for pattern in _get_power_rules():
        rule = pattern.substitute({"f": prime_rule, "u": leading_power})
        evaluate = evaluator.compile(rule)
        with suppress(EvaluationError):
            if all(evaluate({"p": p, "e": e}) == term for (p, e), term in values.items()):
                return rule
    return None


def _fit_exceptional_prime(prime: int, values: PrimePowerValues) -> Term | None:
    """Return a rule in e for the powers of `prime`: x*base^e + y, or one of `_POWER_RULES`."""
    prime_values = {(p, e): term for (p, e), term in values.items() if p == prime}
    terms = list(prime_values.values())
    exponents = range(1, len(terms) + 1)
    for base in (1, prime, prime**2, prime**3, -1, 2, 3) if len(terms) > 3 else ():
        columns = [linear.Column(ONE.term, [1] * len(terms), is_polynomial=base == 1)]
        if base != 1:
            power = build_operation("pow", build_number(base), N)
            columns.insert(0, linear.Column(power, [base**e for e in reversed(exponents)]))
        if solution := linear.solve_combination(terms, exponents, columns):
            return solution.expression.substitute({"n": Term("e")})
    return _fit_power_rule(build_number(terms[0]), prime_values)


def _fit_rule(terms: Sequence[Exact]) -> tuple[Term, int] | None:
    """Return a rule for a(p^e) and its constant count, or None. `terms` start at a(1)."""
    pairs = [(factorize(n), term) for n, term in enumerate(terms, 1)]
    values: PrimePowerValues = {factors[0]: term for factors, term in pairs if len(factors) == 1}
    if any(math.prod(values[power] for power in factors) != term for factors, term in pairs):
        return None
    for exception in (None, 2, 3, 5, 7):
        regular = {(p, e): term for (p, e), term in values.items() if p != exception}
        prime_fit = _fit_prime_rule({p: term for (p, e), term in regular.items() if e == 1})
        if not prime_fit:
            continue
        prime_rule, constant_count = prime_fit
        if not (rule := _fit_power_rule(prime_rule, regular)):
            continue
        if exception is None:
            return rule, constant_count + 2
        if exceptional_rule := _fit_exceptional_prime(exception, values):
            test = build_operation("eq", _P, build_number(exception))
            return build_operation("ifelse", test, exceptional_rule, rule), constant_count + 5
    return None


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a multiple of a multiplicative function, after at most one initial value."""
    for initial_count in (0, 1):
        tail = terms[initial_count:]
        if len(tail) < _MIN_TERM_COUNT or any(type(term) is not int for term in tail):
            continue
        scale = tail[0]
        if not scale or any(term % scale for term in tail):
            continue
        if match := _fit_rule([term // scale for term in tail]):
            rule, constant_count = match
            index = add_constant(N, 1 - offset - initial_count)
            factor = rule.substitute({"e": build_operation("valuation", index, _P)})
            right = Term("product", (_P, Term("primedivisors", (index,)), factor))
            if scale != 1:
                right = build_operation("mul", build_number(scale), right)
            formula = build_formula(Form.TERMS, right, offset, terms[:initial_count], offset)
            yield Fit(formula, Family.MULTIPLICATIVE, initial_count, 0, constant_count)
            return
