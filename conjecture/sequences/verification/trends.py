"""The numerical trend of an asymptotic claim or a limit, which no finite list of terms decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.arithmetic import divide
from conjecture.sequences.formulas.definitions import Definitions, MultiIndex, ReferenceLookup
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.values import (
    EvaluationError,
    Exact,
    MissingTermError,
    UndefinedValueError,
    is_exact,
)
from conjecture.sequences.verification.comparison import get_working_precision

_WINDOW_LENGTH = 3  # consecutive indices, whose worst ratio is taken, to allow for oscillation
_MIN_IMPROVEMENT = 0.8  # the factor by which the deviation falls when n doubles, if it converges
_NEGLIGIBLE_DEVIATION = 1e-6


class Direction(StrEnum):
    CONVERGING = "converging"
    DIVERGING = "diverging"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Trend:
    """The ratio of the two sides at increasing n, which the claim says tends to 1."""

    direction: Direction
    ratios: tuple[tuple[int, float], ...]  # (n, ratio)

    def describe(self) -> str:
        samples = ", ".join(f"{ratio:.6g} at n = {n}" for n, ratio in self.ratios)
        return f"{self.direction}: the ratio of the two sides is {samples}"

    def to_json(self) -> dict[str, Any]:
        ratios = [{"n": n, "ratio": ratio} for n, ratio in self.ratios]
        return {"direction": self.direction.value, "ratios": ratios}


def measure_trend(
    formula: Formula, terms: Sequence[Exact], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Trend:
    """Return the trend of `formula` at a quarter, a half and the end of `terms`.

    A limit of 0 is compared as `1 + value`. Raises EvaluationError if there are too few values.
    """
    assert formula.body is not None
    if not all(map(is_exact, terms)):
        raise EvaluationError("a trend needs exact terms")
    values: dict[MultiIndex, Exact] = {(n,): term for n, term in enumerate(terms, offset)}
    definitions = Definitions(formula, values, (offset,), budget, lookup)
    left, right = map(definitions.compile, formula.body.args)
    is_zero_limit = formula.body.args[1].head == "0"

    def sample_window(end: int) -> tuple[int, float] | None:
        """Return the worst ratio in the last window of evaluable indices up to `end`."""
        ratios = []
        for n in range(end, offset - 1, -1):
            budget.reset_steps()
            try:
                value = left({"n": n})
                ratio = value + 1 if is_zero_limit else divide(value, right({"n": n}))
            except MissingTermError, UndefinedValueError:
                continue
            if not math.isnan(number := float(reals.to_ball(ratio).real)):
                ratios.append((n, max(min(number, 1e300), -1e300)))
            if len(ratios) == _WINDOW_LENGTH:
                return max(ratios, key=lambda sample: abs(sample[1] - 1))
        return None

    with reals.use_precision(get_working_precision(terms)):
        last = sample_window(offset + len(terms) - 1)
        earlier = [sample_window(offset + (last[0] - offset) // d) for d in (4, 2)] if last else []
    samples = [sample for sample in (*earlier, last) if sample]
    if len(samples) < 2:
        raise EvaluationError("there are too few terms to show a trend")
    before, after = (abs(ratio - 1) for _, ratio in samples[-2:])
    direction = Direction.DIVERGING if after > before else Direction.UNCLEAR
    if after < _NEGLIGIBLE_DEVIATION or after < min(_MIN_IMPROVEMENT * before, 1):
        direction = Direction.CONVERGING
    return Trend(direction, tuple(samples))
