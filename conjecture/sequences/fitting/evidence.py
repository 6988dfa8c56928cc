"""The evidence for a fit, in bits: what its predicted terms cost without it, minus its own length.

The calibrated weights were fitted on short formulas and at most 40 terms, and extrapolate badly to
a recurrence of order 128. This margin is on one scale for every family and size.
"""

import math
from collections.abc import Sequence

from conjecture.sequences.fitting.confidence import compute_description_length
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import INFINITY, Form, Formula, find_callees
from conjecture.sequences.formulas.values import Exact, get_bit_size

_PREDICTOR_CHANGE_BITS = 1.5
_MIN_MARGIN_BITS = 20
_MIN_IRREGULAR_MARGIN_BITS = 200
_MAX_RESTATING_MARGIN_BITS = -30
_MIN_RESTATED_FRACTION = 0.35
_SHAPE_BITS = 100  # the choice of family, order and degree


def compute_code_lengths(terms: Sequence[Exact]) -> list[float]:
    """Return the bits of each of `terms` under a code that knows no formula.

    The code names a predictor (0, either previous term, or their linear extrapolation) whenever
    it changes, and then gives the residual with its sign.
    """
    lengths = []
    predictor = 0
    before: Exact = 0
    previous: Exact = 0
    for term in terms:
        costs = [
            get_bit_size(2 * (term - prediction)) + _PREDICTOR_CHANGE_BITS * (index != predictor)
            for index, prediction in enumerate((0, previous, before, 2 * previous - before))
        ]
        lengths.append(min(costs))
        predictor = costs.index(lengths[-1])
        before, previous = previous, term
    return lengths


def compute_margin(fit: Fit, code_lengths: Sequence[float]) -> float:
    """Return the bits that `fit` saves on terms with `code_lengths`.

    A fitted constant is charged either its own digits or one term, whichever leaves more.
    """
    predicted = code_lengths[fit.initial_count :]
    return max(
        sum(predicted) - compute_description_length(fit),
        sum(predicted[fit.constant_count + 1 :]) / 2 - _SHAPE_BITS,
    )


def is_restatement(fit: Fit, code_lengths: Sequence[float]) -> bool:
    """Return whether `fit` has a constant for every few terms, and is far longer than they are.

    A long numerator over a product of factors 1 - x^k restates terms even if it is shorter.
    """
    restated_fraction = (fit.initial_count + fit.constant_count) / len(code_lengths)
    is_longer = compute_margin(fit, code_lengths) < _MAX_RESTATING_MARGIN_BITS
    return restated_fraction > _MIN_RESTATED_FRACTION and (
        is_longer or fit.family is Family.PRODUCT
    )


def convert_margin_to_logit(margin: float) -> float:
    """Return a lower bound on the log-odds against "none of these" for `margin` bits, or -inf.

    It grows only with the logarithm of `margin`: the likely alternative to a fit with a large
    margin is not chance, but a related sequence that deviates later.
    """
    return math.log(margin) - 1 if margin >= _MIN_MARGIN_BITS else -math.inf


def _is_list(formula: Formula) -> bool:
    """Return whether `formula` or a helper selects numbers, as `Min_{m>=b(n-1)+1, ...}` does."""
    terms = (term for root in formula.list_expressions() for term in root.iter_subterms())
    lower_bounds = (t.args[0] for t in terms if t.head == "range" and t.args[1] == INFINITY)
    return formula.form in (Form.NUMBERS, Form.PRIMES) or any(map(find_callees, lower_bounds))


def compute_min_logit(fit: Fit, code_lengths: Sequence[float]) -> float:
    """Return the bound of `convert_margin_to_logit` for `fit`.

    Lists of numbers have too many relatives for any bound, and irregular terms need more margin.
    """
    margin = compute_margin(fit, code_lengths)
    is_patched = fit.irregular_count and margin < _MIN_IRREGULAR_MARGIN_BITS
    if is_patched or _is_list(fit.formula):
        return -math.inf
    return convert_margin_to_logit(margin)
