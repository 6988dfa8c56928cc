"""Build a program from two others, F and G, in compiled code.

A pattern such as `sum_range mul F j G sub n j 0 n`, the product of two power series, calls them on
any arguments. A call of a first-order recurrence becomes an `iterate` loop: a helper sequence.
"""

import numpy as np

from conjecture.sequences.programs.compilation import jit_without_nrt
from conjecture.sequences.programs.interpreter import (
    EARLIER,
    ITERATE,
    LAG,
    STARTS,
    STATE,
    TRIANGLE,
    J,
    K,
    N,
    find_subtree_end,
)
from conjecture.sequences.programs.opcodes import (
    BODY,
    HEAD,
    HEAD_NAMES,
    INITIAL,
    INITIAL_COUNT,
    NUMERAL,
    OPCODES,
    ROW_WIDTH,
    SIZE,
    Row,
)
from conjecture.sequences.programs.operations import ADD

# Pattern -> relative sampling frequency. Half of the results get the other first value of n.
_PATTERNS = {
    # Composition and pointwise operations
    "terms1 F G n": 12,
    "terms1 mul F n G n": 2,
    "terms1 add F n G n": 2,
    "terms1 sub F n G n": 2,
    "terms1 gcd F n G n": 1,
    "terms1 sub F add n 1 F n": 2,
    "terms1 add a1 F n": 2,
    "terms1 mul a1 F n": 1,
    "terms1 add a1 F a1": 1,
    "terms1 F a1": 1,
    # Power series: product, 1/(1 - F), exp, then product, exp and 1/(1 - F) of e.g.f.s
    "terms0 sum_range mul F j G sub n j 0 n": 2,
    "terms0 sum_range mul F j a sub n j 1 n": 1,
    "terms0 div sum_range mul F j a sub n j 1 n n": 1,
    "terms0 sum_range mul binomial n j F j 0 n": 1,
    "terms0 sum_range mul binomial n j mul F j G sub n j 0 n": 1,
    "terms0 sum_range mul binomial sub n 1 sub j 1 mul F j a sub n j 1 n": 1,
    "terms0 sum_range mul binomial n j mul F j a sub n j 1 n": 1,
    "terms0 sum_range mul stirling2 n j F j 0 n": 1,
    "euler F n": 2,
    # Dirichlet series
    "terms1 sum_divisors F j n": 2,
    "terms1 sum_divisors mul mu div n j F j n": 1,
    "terms1 sum_divisors mul F j G div n j n": 2,
    "terms1 product_primes F j n": 1,
    "terms1 sum_primes F j n": 1,
    "terms1 sum_range F gcd j n 1 n": 1,
    # Triangles
    "triangle0 mul F k G sub n k": 1,
    "triangle0 mul binomial n k F sub n k": 1,
    "triangle0 F sub n k": 1,
    "triangle1 mul F n G k": 1,
    # Lists
    "numbers1 eq F n G n": 1,
    "numbers1 eq F n F add n 1": 1,
    "numbers1 isprime F n": 1,
    "numbers1 eq mod F n 2 1": 1,
    "numbers1 eq F n 0": 1,
    "numbers1 eq F n 1": 1,
}
_F, _G = -1, -2  # the opcodes of calls


def _encode_pattern(pattern: str) -> list[int]:
    head, *symbols = pattern.split()
    opcodes = OPCODES | {"F": _F, "G": _G}
    body = [NUMERAL + int(symbol) if symbol.isdigit() else opcodes[symbol] for symbol in symbols]
    header = [HEAD_NAMES.index(head), len(body), *[0] * (BODY - 2)]
    return header + body + [0] * (ROW_WIDTH - BODY - len(body))


_PATTERN_ROWS = np.repeat(
    np.array(list(map(_encode_pattern, _PATTERNS)), dtype=np.int32), list(_PATTERNS.values()), 0
)
_EULER_HEAD = HEAD_NAMES.index("euler")


@jit_without_nrt
def _append_call(output: Row, end: int, callee: Row, source: Row, start: int, stop: int) -> int:
    """Write at `end` the program `callee` applied to `source[start:stop]`; return the new end.

    Return -1 if the result is too long, or `callee` is a triangle or a higher-order recurrence.
    """
    is_recursive = False
    for position in range(BODY, BODY + callee[SIZE]):
        if callee[position] == K or LAG < callee[position] <= EARLIER:
            return -1
        is_recursive |= callee[position] == LAG
    if is_recursive:
        if callee[HEAD] >= TRIANGLE or callee[INITIAL_COUNT] == 0 or callee[INITIAL] < 0:
            return -1
        output[end] = ITERATE
        end += 1
    for position in range(BODY, BODY + callee[SIZE]):
        opcode = callee[position]
        if end > ROW_WIDTH:
            return -1
        if opcode != N:
            output[end] = STATE if opcode == LAG else opcode
            end += 1
        elif not is_recursive:
            for index in range(start, stop):
                output[end] = source[index]
                end += 1
        elif STARTS[callee[HEAD]]:  # iteration j computes the term at n = j + 1
            output[end], output[end + 1], output[end + 2] = ADD, J, NUMERAL + 1
            end += 3
        else:
            output[end] = J
            end += 1
    if is_recursive:
        output[end] = NUMERAL + callee[INITIAL]
        end += 1
        for index in range(start, stop):
            output[end] = source[index]
            end += 1
    return end


@jit_without_nrt
def _expand_calls(source: Row, call_opcode: int, callee: Row, output: Row) -> bool:
    """Copy `source` to `output`, inlining `callee` at each `call_opcode`. Return success."""
    end = position = BODY
    while position < BODY + source[SIZE]:
        if source[position] == call_opcode:
            stop = find_subtree_end(source, position + 1)
            end = _append_call(output, end, callee, source, position + 1, stop)
            position = stop
        else:
            output[end] = source[position]
            end += 1
            position += 1
        if not 0 <= end <= ROW_WIDTH:
            return False
    output[HEAD] = source[HEAD]
    output[SIZE] = end - BODY
    output[INITIAL_COUNT] = 0
    return True


@jit_without_nrt
def compose_programs(first: Row, second: Row, child: Row, buffer: Row) -> bool:
    """Write to `child` a random pattern with `first` as F and `second` as G; return success.

    `child` and `buffer` have length `3 * ROW_WIDTH`. `child` gets no initial values.
    """
    pattern = _PATTERN_ROWS[int(np.random.random() * len(_PATTERN_ROWS))]
    if not (_expand_calls(pattern, _G, second, buffer) and _expand_calls(buffer, _F, first, child)):
        return False
    if child[HEAD] != _EULER_HEAD and np.random.random() < 0.5:
        child[HEAD] ^= 1
    return True
