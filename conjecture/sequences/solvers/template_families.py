"""Families that are fixed templates, which `TemplateFitter` fits as it does the model's."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.templates import (
    LinearCombination,
    build_common_templates,
    build_linear_template,
)

_NAMED_FUNCTIONS = ("catalan", "factorial", "fibonacci")
_MAX_BINOMIAL_SLOPE = 8
_MAX_BINOMIAL_SECOND_TERM = 200
_LINEAR_MONOMIALS = ("1", "a1", "a2", "a3")
_QUADRATIC_MONOMIALS = ("square a1", "square a2", "mul a1 a2", "mul a1 a3", "mul a2 a3")


@cache
def get_basic_templates() -> list[Program]:
    """Return the polynomial, linear, rational and hypergeometric templates: the cheapest ones."""
    rational = build_linear_template("terms0", "1", polynomial=True)
    hypergeometric = build_linear_template("terms0", "a1", polynomial=True)
    return [*build_common_templates()[:2], rational, hypergeometric]


@cache
def get_classical_templates() -> list[Program]:
    """Return the basic templates, and holonomic recurrences of order 1 and 2."""
    return [*get_basic_templates(), *build_common_templates()[5:7]]


def generate_named_templates(terms: Sequence[Exact]) -> Iterator[Program]:
    """Yield templates in the named functions that can abbreviate a recurrence for `terms`."""
    for index, name in itertools.product(("n", "add n 1", "add n 2"), _NAMED_FUNCTIONS):
        yield build_linear_template("terms0", f"{name} {index}", "1")
    # binomial(slope*n + intercept, n) starts with 1, slope + intercept.
    if terms[0] == 1 and type(second := terms[1]) is int and second <= _MAX_BINOMIAL_SECOND_TERM:
        for slope in range(1, min(second, _MAX_BINOMIAL_SLOPE) + 1):
            top = f"mul {slope} n" if slope > 1 else "n"
            top = f"add {top} {second - slope}" if second > slope else top
            yield build_linear_template("terms0", f"binomial {top} n")


def _build_triangle_templates() -> list[Program]:
    binomial_parts = ("binomial n k", "mul k binomial n k", "1")
    return [
        build_linear_template("triangle0", "1", "k", "square k", "mul k square k", polynomial=True),
        build_linear_template("triangle0", *binomial_parts, polynomial=True),
    ]


def _build_parity_templates() -> Iterator[Program]:
    """Yield recurrences that depend on the parity of n, or of the previous term."""
    for parity, is_polynomial in itertools.product(("mod n 2", "mod a1 2"), (False, True)):
        texts = ("a1", f"mul a1 {parity}", parity, "1")
        parts = tuple((Program.parse(f"terms0 {text}").body, is_polynomial) for text in texts)
        yield Program("terms0", LinearCombination(parts).to_template())


@cache
def _get_templates() -> list[Program]:
    return [
        *get_basic_templates(),
        *(build_common_templates()[index] for index in (2, 9)),
        *(Program.parse(f"terms0 add mul ? a{lag} ?poly") for lag in range(2, 12)),
        *(build_linear_template("terms0", f"a{lag}", f"a{2 * lag}", "1") for lag in range(3, 7)),
        *_build_triangle_templates(),
        build_linear_template("euler", "a12"),
        build_linear_template("euler", "a10"),
        *_build_parity_templates(),
    ]


@cache
def _get_quadratic_templates() -> list[Program]:
    return [
        build_linear_template("terms0", *monomials)
        for count in (1, 2, 3)
        for monomials in itertools.combinations(_LINEAR_MONOMIALS + _QUADRATIC_MONOMIALS, count)
        if monomials[-1] in _QUADRATIC_MONOMIALS
    ]


def find_fits(fitter: TemplateFitter) -> Iterator[Fit]:
    """Fit every template; the quadratic ones only if the terms' bit size grows geometrically."""
    terms = fitter.terms
    is_doubly_exponential = len(terms) < 30 and get_bit_size(terms[-1]) > max(
        6, 1.25 * get_bit_size(terms[-2])
    )
    for template in _get_templates() + (
        _get_quadratic_templates() if is_doubly_exponential else []
    ):
        yield from fitter.fit_template(template)
