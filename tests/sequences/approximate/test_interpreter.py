import math
import random

import numpy as np
import pytest

from conjecture.sequences.approximate.interpreter import (
    BINARY,
    OPCODES,
    UNARY,
    FloatProgram,
    apply_operator,
)
from conjecture.sequences.tasks.reals import sample_recurrence


def test_every_operator_has_an_implementation():
    for name in (*BINARY, *UNARY):
        assert math.isfinite(apply_operator(OPCODES[name], 0.3, 0.7)), name


@pytest.mark.parametrize(
    "name", ["sqrt", "log", "exp", "sin", "cos", "tan", "asin", "acos", "atan"]
)
def test_elementary_function_agrees_with_the_math_module(name):
    assert apply_operator(OPCODES[name], 0.3, 0.0) == pytest.approx(getattr(math, name)(0.3))


def test_one_step_predictions_equal_the_generated_terms():
    rng = random.Random(0)
    for _ in range(100):
        body, terms = sample_recurrence(rng)
        program = FloatProgram.from_term(body)
        predictions = program.predict_one_step(np.array(terms), 0).tolist()
        assert predictions[program.order :] == terms[program.order :]
