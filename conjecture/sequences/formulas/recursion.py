"""Power series defined by a recursion that never ends.

These are continued fractions, as in `G(k,x) = 1 - x/G(k+1,x)`, and fixed points, as in
`g(x) = 1 + x*g(x)^3`. The recursion is cut at a finite depth with two different values, and only
the coefficients that are equal for both are kept.
"""

from collections.abc import Callable
from functools import reduce

from flint import fmpq, fmpq_poly

from conjecture.sequences.formulas.formula import Equation, add_constant, get_callee
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.values import ResourceLimitError, Value

_CUTOFF_VALUES = (fmpq(101, 7), fmpq(-53))  # arbitrary, and unlikely to be special
# Each level adds precision, so a low one at the cutoff makes the deep levels cheap.
_CUTOFF_PRECISION = 4
_MAX_DEPTH_FACTOR = 4
_MAX_PRECISION_LOSS = 2


def get_recursion_step(equation: Equation) -> int | None:
    """Return 1 if `equation` defines f(k, ...) by f(k+1, ...), 0 if by itself, and else None."""
    name, first, *others = equation.left.args
    calls = {term.args for term in equation.right.iter_subterms() if get_callee(term) == name.head}
    steps = (step for step in (0, 1) if calls == {(name, add_constant(first, step), *others)})
    return None if equation.guard else next(steps, None)


def evaluate_recursion(
    evaluate_level: Callable[[int, Value], Value], variable: Series, is_fixed_point: bool
) -> Series:
    """Return the limit of a recursion, as a series in `variable`.

    `evaluate_level(depth, inner)` is the value at `depth`, if `inner` is that at `depth + 1`.
    """

    # A fixed point may use its value several times, and then gains no precision.
    precision = variable.max_precision if is_fixed_point else _CUTOFF_PRECISION

    def evaluate_to_depth(depth: int, cutoff_value: fmpq) -> Series:
        cutoff = variable.create_normalized(0, fmpq_poly([cutoff_value]), precision)
        levels = reversed(range(depth))
        return variable.coerce(reduce(lambda x, level: evaluate_level(level, x), levels, cutoff))

    target_order = variable.max_precision - _MAX_PRECISION_LOSS
    depth = 8  # the first pass only measures the rate of convergence
    while True:
        first, second = (evaluate_to_depth(depth, value) for value in _CUTOFF_VALUES)
        order = (first - second).shift
        if order >= target_order:
            return first + variable.create_error_term(order)
        if order * _MAX_DEPTH_FACTOR < depth - 4:
            raise ResourceLimitError("the recursion does not converge as a power series")
        depth = max(depth + 4, depth * target_order // int(order) + 2)
