"""Sequences that a transform shifts, as the Euler transform shifts the numbers of rooted trees.

Each transform is a formula for b(n) in terms of u, the sequence indexed from 0 or 1. The solver
fits u(n + shift) to a combination of b(n), u(n) and 1.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import Definitions, MultiIndex
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Equation, Form, Formula, add_constant, get_callee
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.solvers.builder import (
    ONE,
    a,
    add_all,
    b,
    build_index,
    build_initial_values,
    define_terms,
    prepend_factor,
)
from conjecture.sequences.solvers.relations import solve_columns
from conjecture.terms import Term

_WINDOW_SIZE = 12
_MIN_TERM_COUNT = 8
_MAX_SHIFT = 3
_MIN_SPARE_ROWS = 3
# By the index of the first term. Here `a` stands for u.
_TRANSFORMS = {
    0: (
        "Sum_{k=0..n} binomial(n,k)*a(k)",
        "Sum_{k=0..n} (-1)^(n-k)*binomial(n,k)*a(k)",
        *(f"Sum_{{k=0..n}} binomial(n,k)*{q}^(n-k)*a(k)" for q in (2, 3, 4)),
        "Sum_{k=0..n} Stirling2(n,k)*a(k)",
        "Sum_{k=0..n} Stirling1(n,k)*a(k)",
        "Sum_{k=0..n} binomial(n,k)^2*a(k)",
        "Sum_{k=0..n} a(k)*a(n-k)",
        *(f"Sum_{{k=0..n}} {q}^k*a(k)*a(n-k)" for q in (2, 3, 4, 5, "(-1)", "(-2)")),
        "Sum_{k=0..n} (k+1)*a(k)*a(n-k)",
        "Sum_{k=0..n} binomial(n,k)*a(k)*a(n-k)",
        "Sum_{k=0..n} binomial(n,k)^2*a(k)*a(n-k)",
        "Sum_{k=0..floor(n/2)} a(k)*a(n-2*k)",
        "Sum_{k=0..floor(n/2)} a(k)*a(n-k)",
    ),
    1: (
        "Sum_{d|n} a(d)",
        "Sum_{d|n} mu(n/d)*a(d)",
        "Sum_{d|n} d*a(d)",
        "Sum_{d|n} n/d*a(d)",
        "Sum_{d|n} a(d)*a(n/d)",
        "Sum_{k=1..n} a(floor(n/k))",
        "Sum_{k=1..n} a(gcd(n,k))",
        "Sum_{k=1..n} Stirling2(n,k)*a(k)",
        # The Euler, weigh, invert and exponential transforms.
        "(Sum_{k=1..n} b(n-k)*(Sum_{d|k} d*a(d)))/n, b(0) = 1",
        "(Sum_{k=1..n} b(n-k)*(Sum_{d|k} (-1)^(k/d+1)*d*a(d)))/n, b(0) = 1",
        *(f"(Sum_{{k=1..n}} b(n-k)*(Sum_{{d|k}} {q}*d*a(d)))/n, b(0) = 1" for q in (2, 3)),
        "Sum_{k=1..n} a(k)*b(n-k), b(0) = 1",
        "Sum_{k=1..n} binomial(n-1,k-1)*a(k)*b(n-k), b(0) = 1",
    ),
}


@cache
def _parse_transform(text: str) -> Formula:
    """Return the equations of b."""
    return Formula(Form.TERMS, parse_formula(f"a(n) = 0, b(n) = {text}").equations[1:])


def _shift_calls(term: Term, amount: int) -> Term:
    """Return `term` with each a(i) replaced by a(i + `amount`)."""
    args = tuple(_shift_calls(arg, amount) for arg in term.args)
    if get_callee(term) == "a":
        args = args[0], add_constant(args[1], amount)
    return Term(term.head, args)


def _build_formula(
    transform: Formula, coefficients: list[Exact], shift: int, displacement: int
) -> tuple[Equation, ...]:
    """Return the equations for a(n), where u(i) = a(i + `displacement`)."""
    helpers = [replace(e, right=_shift_calls(e.right, displacement)) for e in transform.equations]
    index = build_index(-shift - displacement)
    transformed = b(index).term
    if len(helpers) == 1:
        transformed = helpers.pop().right.substitute({"n": index.term})
    parts = (transformed, a(build_index(-shift)), ONE)
    summands = [prepend_factor(c, part) for c, part in zip(coefficients, parts, strict=True) if c]
    return define_terms(add_all(summands), *helpers).equations


def _fit_transform(
    transform: Formula, terms: list[Exact], offset: int, start: int, skipped_count: int
) -> Iterator[Fit]:
    """Fit `transform` of the terms after `skipped_count`, of which the first has index `start`."""
    window = terms[skipped_count:][:_WINDOW_SIZE]
    known_terms: dict[MultiIndex, Exact] = {
        (index,): term for index, term in enumerate(window, start)
    }
    definitions = Definitions(transform, known_terms, (start,), Budget())
    transformed = [definitions.get_term("b", index) for index in known_terms]
    for shift, first_row in itertools.product(range(1, _MAX_SHIFT + 1), (0, 1)):
        target = window[first_row + shift :]
        columns = [transformed[first_row:], window[first_row:], [1] * len(window)]
        if len(target) < len(columns) + _MIN_SPARE_ROWS:
            return
        if (coefficients := solve_columns(columns, target)) and coefficients[0]:
            equations = _build_formula(
                transform, coefficients, shift, offset + skipped_count - start
            )
            initial_count = skipped_count + first_row + shift
            initial_values = build_initial_values("a", offset, terms[:initial_count])
            formula = Formula(Form.TERMS, (*equations, *initial_values))
            constant_count = 1 + sum(map(bool, coefficients))
            yield Fit(formula, Family.SELF_TRANSFORM, initial_count, 0, constant_count)
            return


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield a fit for each transform that shifts `terms`, or the terms after a leading 0 or 1."""
    if len(terms) < _MIN_TERM_COUNT or max(map(abs, terms[:_WINDOW_SIZE])) < _WINDOW_SIZE:
        return
    for start, texts in _TRANSFORMS.items():
        skipped_counts = (0, 1) if start and terms[0] in (0, 1) else (0,)
        for text, skipped_count in itertools.product(texts, skipped_counts):
            with suppress(EvaluationError):
                transform = _parse_transform(text)
                yield from _fit_transform(transform, list(terms), offset, start, skipped_count)
