"""Closed forms of a real number that is known to some precision.

The number is identified as a simple function of a fraction, or by `integer_relations`. A closed
form is accepted if its description is far shorter than the given digits.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial

from flint import arb, fmpq

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.printer import format_expression
from conjecture.sequences.solvers import integer_relations
from conjecture.sequences.solvers.builder import PI, E, Expression, apply_operator, to_expression
from conjecture.sequences.solvers.integer_relations import ClosedForm, get_precision_bits
from conjecture.terms import Term

# A function as a map from a fraction to a term, and its inverse on balls.
type Pattern = tuple[Callable[[fmpq], Expression], Callable[[arb], arb]]

MAX_DIGIT_COUNT = 300  # that identification reads; further digits are only checked
PRECISION_BITS = 1400  # the working precision for that many digits
DECIMAL_MARGIN_BITS = 12  # the cost of choosing a pattern
_MIN_RELATION_BITS = 30
_CONCLUSIVE_FRACTION = 0.6  # of the precision: with that much saved, no other relation is sought

_build_sqrt = partial(apply_operator, "sqrt")


def _list_base_constants() -> list[tuple[Expression, arb]]:
    """Return the constants that a fraction may multiply or divide, at the current precision."""
    pi, e = arb.pi(), arb(1).exp()
    return [
        (PI, pi),
        (E, e),
        *((PI**exponent, pi**exponent) for exponent in (2, 3, 4)),
        (PI * E, pi * e),
        (E / PI, e / pi),
        (apply_operator("log", 2), arb(2).log()),
        (apply_operator("zeta", 3), arb(3).zeta()),
        (E**2, e**2),
        (apply_operator("log", 3), arb(3).log()),
        (apply_operator("log", 10), arb(10).log()),
        (E**PI, pi.exp()),
        (apply_operator("EulerGamma"), arb.const_euler()),
    ]


def _list_multiple_patterns(constant: Expression, value: arb) -> list[Pattern]:
    def build_multiple(q: fmpq) -> Expression:
        return int(q.p) * constant / int(q.q) if q > 0 else to_expression(q) * constant

    return [
        (build_multiple, lambda x: x / value),
        (lambda q: to_expression(q) / constant, lambda x: x * value),
        (lambda q: _build_sqrt(to_expression(q) * constant), lambda x: x * x / value),
        (lambda q: _build_sqrt(to_expression(q) / constant), lambda x: x * x * value),
    ]


def _create_root_pattern(degree: int) -> Pattern:
    return lambda q: to_expression(q) ** fmpq(1, degree), lambda x: x**degree


def _create_logarithm_pattern(base: int) -> Pattern:
    return lambda q: apply_operator("log_b", q, base), lambda x: base**x


def _create_angle_pattern(name: str, inverse: Callable[[arb], arb], scale: int) -> Pattern:
    return (
        lambda q: scale * apply_operator(name, int(q.p) * PI / int(q.q)),
        lambda x: inverse(x / scale) / arb.pi(),
    )


def _generate_patterns() -> Iterator[Pattern]:
    yield to_expression, lambda x: x
    yield _build_sqrt, lambda x: x * x
    yield from map(_create_root_pattern, range(3, 21))
    for constant, value in _list_base_constants():
        yield from _list_multiple_patterns(constant, value)
    for name, inverse in (("log", arb.exp), ("exp", arb.log), ("atan", arb.tan)):
        yield partial(apply_operator, name), inverse
    for name, inverse in (("sin", arb.asin), ("cos", arb.acos), ("tan", arb.atan)):
        yield from (_create_angle_pattern(name, inverse, scale) for scale in (1, 2))
    for name, inverse in (("sin", arb.asin), ("cos", arb.acos), ("tan", arb.atan)):
        yield partial(apply_operator, name), inverse
    yield from map(_create_logarithm_pattern, (2, 3, 5, 6, 7, *range(10, 25)))


def _find_fraction(ball: arb, margin_bits: int) -> tuple[float, fmpq] | None:
    """Return the saved bits and a fraction in `ball`, if it saves more than `margin_bits`."""
    if not (ball.is_finite() and 1e-30 < abs(float(ball)) < 1e30 and ball.rad() > 0):
        return None
    available_bits = get_precision_bits(ball) - margin_bits
    midpoint = ball.mid().fmpq()
    max_denominator = 2 ** math.ceil(max(available_bits / 2, 0))
    nearest = Fraction(int(midpoint.p), int(midpoint.q)).limit_denominator(max_denominator)
    p, q = nearest.as_integer_ratio()
    saved_bits = available_bits - 2 * math.log2(q) - math.log2(abs(p) + 1) / 2
    is_match = p and saved_bits > 0 and ball.contains(arb(fmpq(p, q)))
    return (saved_bits, fmpq(p, q)) if is_match else None


def find_closed_forms(ball: arb, margin_bits: int, is_thorough: bool) -> list[ClosedForm]:
    """Return the closed forms of the positive `ball` that save more than `margin_bits`.

    Unless `is_thorough`, the only integer relations are quadratic equations.
    """
    forms = []
    for build, invert in _generate_patterns():
        # The margin pays for the choice of pattern, so a plain fraction needs less of it.
        margin = margin_bits // 2 if build is to_expression else margin_bits
        if match := _find_fraction(invert(ball), margin):
            saved_bits, fraction = match
            forms.append(ClosedForm(saved_bits, build(fraction)))
    if not (ball.rad() > 0 and 1e-30 < ball < 1e30):
        return forms
    bits = get_precision_bits(ball)
    searches = [integer_relations.find_algebraic(ball, max_degree=2)]
    if is_thorough and bits >= _MIN_RELATION_BITS:
        searches = [
            integer_relations.find_algebraic(ball),
            integer_relations.find_products(ball),
            integer_relations.find_sums(ball),
            integer_relations.find_composite_sums(ball),
        ]
    for search in searches:
        forms += [
            ClosedForm(saved_bits - margin_bits, expression)
            for saved_bits, expression in search
            if saved_bits > margin_bits
        ]
        if any(
            form.saved_bits > _CONCLUSIVE_FRACTION * bits for form in forms if not is_root(form)
        ):
            break
    return forms


def is_root(form: ClosedForm) -> bool:
    """Return whether `form` is given by its minimal polynomial."""
    return form.expression.term.head == "rootof"


def select_best(forms: Iterable[ClosedForm]) -> ClosedForm | None:
    """Return the one of `forms` with the most saved bits and the fewest characters."""

    def compute_score(form: ClosedForm) -> float:
        return form.saved_bits - len(format_expression(form.expression.term))

    return max(forms, key=compute_score, default=None)


def identify_constant(value: float, error: float) -> Term | None:
    """Return a closed form within `error` of `value` that is too short to be a coincidence."""
    with reals.use_precision(200):
        ball = arb(value, max(error, 1e-15 * abs(value)))
        best = select_best(find_closed_forms(ball, DECIMAL_MARGIN_BITS, is_thorough=False))
    return best.expression.term if best else None
