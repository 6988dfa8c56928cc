"""Comparison of a constant with terms that are its decimal digits.

As in the OEIS, the offset is the number of digits before the decimal point, and the last digit is
truncated and not rounded.
"""

from collections.abc import Sequence

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.arithmetic import absolute, floor, power
from conjecture.sequences.formulas.definitions import Definitions, ReferenceLookup
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Formula, flatten_conjunction
from conjecture.sequences.formulas.values import Exact, format_number, normalize_value
from conjecture.sequences.verification.comparison import Comparison, Counterexample, has_integral

_GUARD_BITS = 100


def compare_digits(
    formula: Formula, terms: Sequence[Exact], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Comparison:
    """Compare `terms` with the digits of each expression in the body of `formula`."""
    assert formula.body is not None
    if not all(type(term) is int and 0 <= term <= 9 for term in terms):
        return Comparison(undecided_reason="the terms are not decimal digits")
    definitions = Definitions(formula, {}, (offset,), budget, lookup)
    bits = len(terms) * 10 // 3 + _GUARD_BITS
    is_estimate = has_integral(formula)
    with reals.use_precision(bits * (3 if is_estimate else 1), bits - _GUARD_BITS // 2):
        for expression in flatten_conjunction(formula.body):
            value = absolute(definitions.compile(expression)({}))
            scaled = floor(normalize_value(value * power(10, len(terms) - offset)))
            text = format_number(scaled).zfill(len(terms))
            digits = [text[: len(text) - len(terms) + 1], *text[len(text) - len(terms) + 1 :]]
            for position, (term, digit) in enumerate(zip(terms, digits, strict=True)):
                if str(term) == digit:
                    continue
                index = offset + position
                if is_estimate:
                    return Comparison(undecided_reason=f"an estimate differs at a({index})")
                counterexample = Counterexample(index, f"a({index})", str(term), digit)
                return Comparison(position, counterexample, agreeing_count=position)
    return Comparison(len(terms), agreeing_count=len(terms))
