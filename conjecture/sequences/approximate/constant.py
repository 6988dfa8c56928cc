"""Identification of a single decimal, or a constant sequence of them, from all its digits."""

import math

from flint import arb

from conjecture.sequences.approximate.ranker import RealRanker
from conjecture.sequences.config import Proposer
from conjecture.sequences.formulas import reals
from conjecture.sequences.io.decimals import convert_to_balls
from conjecture.sequences.solvers import closed_forms
from conjecture.sequences.solvers.integer_relations import evaluate_constant
from conjecture.terms import Term

_MAX_BITS = int(closed_forms.MAX_DIGIT_COUNT * math.log2(10))


def add_constant(ranker: RealRanker) -> None:
    """Add the best closed form that agrees with every digit of the terms of `ranker`.

    If there is none, add the decimal itself, which only repeated terms can support.
    """
    balls = [value.real for value in convert_to_balls(ranker.terms)]
    ball = min(balls, key=arb.rad)
    with reals.use_precision(closed_forms.PRECISION_BITS):
        truncated = abs(ball) * arb(1, arb(2) ** -_MAX_BITS)
        margin = closed_forms.DECIMAL_MARGIN_BITS
        forms = closed_forms.find_closed_forms(truncated, margin, is_thorough=True)
    if ball < 0:
        forms = [form._replace(expression=-form.expression) for form in forms]
    with reals.use_precision(max(ball.bits(), _MAX_BITS) + 128):
        forms = [
            form
            for form in forms
            if all(map(evaluate_constant(form.expression.term).overlaps, balls))
        ]
    if best := closed_forms.select_best(forms):
        roots = [form.expression.term for form in forms if closed_forms.is_root(form)]
        also = [root for root in roots[:1] if root != best.expression.term]
        ranker.add_closed_form(best.expression.term, best.saved_bits, also)
    else:
        ranker.add_body(Term(repr(float(ranker.terms[0]))), Proposer.SOLVERS)
