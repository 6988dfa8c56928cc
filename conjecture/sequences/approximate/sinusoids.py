"""Sinusoids under a simple envelope, such as `0.8*sin(n + 0.79)/sqrt(n)`.

The later terms give estimates of the frequency, amplitude and phase, which the caller refines.
"""

import math
from collections.abc import Iterator

import numpy as np

from conjecture.sequences.approximate.interpreter import FloatProgram, Floats
from conjecture.sequences.formulas.formula import N
from conjecture.terms import Term

Envelope = tuple[str, Term] | None  # an operator and its second operand

_SQRT_N = Term("sqrt", (N,))
_ENVELOPES: list[Envelope] = [None, ("div", _SQRT_N), ("div", N), ("mul", _SQRT_N), ("mul", N)]
_MIN_TERM_COUNT = 8
_WINDOW_SIZE = 40
_MAX_RELATIVE_RESIDUAL = 0.1


def _apply_envelope(envelope: Envelope, sinusoid: Term) -> Term:
    return Term(envelope[0], (sinusoid, envelope[1])) if envelope else sinusoid


def propose_sinusoids(terms: Floats, offset: int) -> Iterator[Term]:
    """Yield bodies that approximate the later `terms`. `terms[0]` has n = `offset`."""
    if len(terms) < _MIN_TERM_COUNT:
        return
    indices = np.arange(len(terms))[len(terms) // 4 :][-_WINDOW_SIZE:]
    for envelope in _ENVELOPES:
        envelope_program = FloatProgram.from_term(_apply_envelope(envelope, Term("1")))
        x = (terms / envelope_program.predict_one_step(terms, offset))[indices]
        # A sinusoid of frequency w satisfies x[i+1] + x[i-1] = 2*cos(w)*x[i].
        cosine = x[1:-1] @ (x[2:] + x[:-2]) / (2 * x[1:-1] @ x[1:-1])
        if not abs(cosine) < 1:
            continue
        frequency = math.acos(cosine)
        angles = frequency * (indices + offset)
        basis = np.stack([np.sin(angles), np.cos(angles)], axis=1)
        weights = np.linalg.lstsq(basis, x)[0]
        if np.linalg.norm(x - basis @ weights) < _MAX_RELATIVE_RESIDUAL * np.linalg.norm(x):
            sine_weight, cosine_weight = weights.tolist()
            amplitude = Term(repr(math.hypot(cosine_weight, sine_weight)))
            phase = Term(repr(math.atan2(cosine_weight, sine_weight)))
            arguments = [Term("mul", (Term(repr(frequency)), N))]
            if abs(frequency - 1) < 0.01:
                arguments.append(N)
            for argument in arguments:
                sine = Term("sin", (Term("add", (argument, phase)),))
                yield _apply_envelope(envelope, Term("mul", (amplitude, sine)))
