"""Evaluate program bodies in float64. An undefined or overflowing value is NaN or infinite."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.programs.program import LAGS
from conjecture.terms import Term, to_prefix

Floats = NDArray[np.float64]

# `rsub` and `rdiv` swap their operands.
BINARY = ("add", "sub", "mul", "div", "floordiv", "mod", "rsub", "rdiv")
UNARY = (
    *("abs", "square", "sqrt", "inv", "log", "exp", "sin", "cos", "tan", "atan"),
    *("sign", "relu", "neg", "negsqrt", "asin", "acos"),
)
OPCODES = {name: opcode for opcode, name in enumerate((*BINARY, *UNARY, "constant", "n", *LAGS))}
NAMED_CONSTANTS = {"Pi": math.pi, "E": math.e, "EulerGamma": float(np.euler_gamma)}
FIRST_UNARY = len(BINARY)


def _get_opcodes(names: str) -> list[int]:
    return [OPCODES[name] for name in names.split()]


_ADD, _SUB, _MUL, _DIV, _FLOORDIV, _MOD = _get_opcodes("add sub mul div floordiv mod")
_RSUB, _RDIV, _ABS, _SQUARE, _SQRT, _INV = _get_opcodes("rsub rdiv abs square sqrt inv")
_LOG, _EXP, _SIN, _COS, _TAN, _ATAN = _get_opcodes("log exp sin cos tan atan")
_SIGN, _RELU, _NEG, _NEGSQRT, _ASIN, _ACOS = _get_opcodes("sign relu neg negsqrt asin acos")
_CONSTANT, _N = _get_opcodes("constant n")  # the opcode of a(n - lag) is `_N + lag`


@jit_without_nrt
def apply_operator(opcode: int, x: float, y: float) -> float:
    """Apply the operator `opcode` to `x` and `y`. A unary operator ignores `y`."""
    if opcode == _ADD:
        return x + y
    if opcode == _SUB:
        return x - y
    if opcode == _MUL:
        return x * y
    if opcode == _DIV:
        return x / y
    if opcode == _FLOORDIV:
        return x // y if y != 0 else np.nan
    if opcode == _MOD:
        return x % y if y != 0 else np.nan
    if opcode == _RSUB:
        return y - x
    if opcode == _RDIV:
        return y / x
    if opcode == _ABS:
        return abs(x)
    if opcode == _SQUARE:
        return x * x
    if opcode == _SQRT:
        return np.sqrt(x)
    if opcode == _INV:
        return 1 / x
    if opcode == _LOG:
        return np.log(x)
    if opcode == _EXP:
        return np.exp(x)
    if opcode == _SIN:
        return np.sin(x)
    if opcode == _COS:
        return np.cos(x)
    if opcode == _TAN:
        return np.tan(x)
    if opcode == _ATAN:
        return np.arctan(x)
    if opcode == _SIGN:
        return np.sign(x)
    if opcode == _RELU:
        return max(x, 0.0)
    if opcode == _NEG:
        return -x
    if opcode == _NEGSQRT:
        return -np.sqrt(x)
    if opcode == _ASIN:
        return np.arcsin(x)
    return np.arccos(x) if opcode == _ACOS else np.nan


@jit
def _evaluate_terms(
    opcodes: NDArray[np.int64],
    constants: Floats,
    terms: Floats,
    output: Floats,
    start: int,
    offset: int,
) -> None:
    """Write `output[start:]`, reading earlier terms from `terms`. Index 0 has n = `offset`."""
    stack = np.empty(len(opcodes) + 1)
    for index in range(start, len(output)):
        top = 0
        for position in range(len(opcodes) - 1, -1, -1):
            opcode = opcodes[position]
            if opcode >= _CONSTANT:
                top += 1
                lag = opcode - _N
                if opcode == _CONSTANT:
                    stack[top] = constants[position]
                elif opcode == _N:
                    stack[top] = offset + index
                else:
                    stack[top] = terms[index - lag] if lag <= index else np.nan
            else:
                x = stack[top]
                top -= opcode < FIRST_UNARY
                stack[top] = apply_operator(opcode, x, stack[top])
                if not np.isfinite(stack[top]):
                    stack[1] = np.nan
                    break
        output[index] = stack[1]


@dataclass(frozen=True)
class FloatProgram:
    """A body encoded for the float interpreter."""

    opcodes: NDArray[np.int64]  # in prefix order
    constants: Floats  # the value of each constant, at the position of its opcode

    @staticmethod
    def from_term(body: Term) -> FloatProgram:
        symbols = to_prefix(body)
        opcodes = [OPCODES.get(symbol, _CONSTANT) for symbol in symbols]
        constants = [
            0.0 if symbol in OPCODES else NAMED_CONSTANTS.get(symbol) or float(symbol)
            for symbol in symbols
        ]
        return FloatProgram(np.array(opcodes), np.array(constants))

    @property
    def order(self) -> int:
        """The largest lag."""
        return max(int(self.opcodes.max()) - _N, 0)

    def predict_one_step(self, terms: Floats, offset: int) -> Floats:
        """Predict each of `terms` from the true terms before it. The first has n = `offset`."""
        predictions = np.empty(len(terms))
        _evaluate_terms(self.opcodes, self.constants, terms, predictions, 0, offset)
        return predictions

    def extend_sequence(self, terms: Sequence[float] | Floats, offset: int, count: int) -> Floats:
        """Return `terms` followed by the next `count` terms. The first has n = `offset`."""
        extended = np.concatenate([terms, np.empty(count)])
        _evaluate_terms(self.opcodes, self.constants, extended, extended, len(terms), offset)
        return extended
