"""The operators on int64, compiled by numba. Each returns the exact value or `UNKNOWN`."""

import math

from conjecture.sequences.programs.compilation import jit_without_nrt
from conjecture.sequences.programs.opcodes import (
    MAX_MAGNITUDE,
    OPCODES,
    TABLE_ROW,
    TABLE_SIDE,
    TABLE_SIZE,
    UNKNOWN,
    Values,
    get_opcodes,
)

ADD, SUB, MUL, DIV, MOD, POW, NEG, ABS, SIGN = get_opcodes("add sub mul div mod pow neg abs sign")
MAX, MIN, POWMOD, SQUARE, RELU, IFELSE = get_opcodes("max min powmod square relu ifelse")
FLOORDIV, CEILDIV, ISQRT, BINOMIAL = get_opcodes("floordiv ceildiv isqrt binomial")
EQ, NE, LT, LE, GT, GE, XOR, AND, OR = get_opcodes("eq ne lt le gt ge bitxor bitand bitor")
GCD, LCM, VALUATION, KRONECKER = get_opcodes("gcd lcm valuation kronecker")
ISPRIME, ISSQUARE, WEIGHT, ROOT = get_opcodes("isprime issquare hammingweight sqrtnint")
SUMDIGITS, REVERSE, REBASE, LOGINT = get_opcodes("sumdigits reverse rebase logint")
SORTDIGITS, MAXDIGIT, DISTINCTDIGITS = get_opcodes("sortdigits maxdigit distinctdigits")
LONGESTRUN, SHORTESTRUN, ODDRUNS = get_opcodes("longestrun shortestrun oddruns")
ORDER = OPCODES["multiplicativeorder"]
PRIME_ROW, _CARMICHAEL_ROW, _LPF_ROW = TABLE_ROW[get_opcodes("prime carmichael lpf")]
_MAX_MODULUS = 2**31  # so that a product of two residues fits
_MAX_COUNTED_BASE = 16


@jit_without_nrt
def multiply_checked(x: int, y: int) -> int:
    """Return `x * y`, or `UNKNOWN` if an operand is `UNKNOWN` or the product is too large."""
    is_known = x != UNKNOWN and y != UNKNOWN
    return x * y if is_known and abs(float(x) * float(y)) < MAX_MAGNITUDE else UNKNOWN


@jit_without_nrt
def add_checked(x: int, y: int) -> int:
    """Return `x + y`, or `UNKNOWN` if an operand is `UNKNOWN` or the sum is too large."""
    return x + y if x != UNKNOWN and y != UNKNOWN and abs(x + y) < MAX_MAGNITUDE else UNKNOWN


@jit_without_nrt
def _compute_power(base: int, exponent: int) -> int:
    if abs(base) == 1:
        return base if exponent & 1 else 1
    if exponent < 0 or exponent > 62:
        return 0 if base == 0 and exponent > 0 else UNKNOWN
    value = 1
    for _ in range(exponent):
        value = multiply_checked(value, base)
    return value


@jit_without_nrt
def _compute_root(x: int, degree: int) -> int:
    """Return the floor of the `degree`-th root of `x`."""
    if x < 0 or not 1 < degree < 63:
        return x if x >= 0 and degree == 1 else UNKNOWN
    root = int(math.sqrt(x) if degree == 2 else x ** (1 / degree)) + 1
    while not 0 <= _compute_power(root, degree) <= x:
        root -= 1
    return root


@jit_without_nrt
def _compute_kronecker_symbol(a: int, n: int) -> int:
    if n == 0:
        return int(abs(a) == 1)
    result = -1 if a < 0 and n < 0 else 1
    n = abs(n)
    while n & 1 == 0:
        result *= 0 if a & 1 == 0 else -1 if 3 <= a & 7 <= 5 else 1
        n >>= 1
    a %= n
    while a:
        while a & 1 == 0:
            result *= -1 if 3 <= n & 7 <= 5 else 1
            a >>= 1
        result *= -1 if a & n & 3 == 3 else 1  # quadratic reciprocity
        a, n = n % a, a
    return result if n == 1 else 0


@jit_without_nrt
def _apply_digit_operator(opcode: int, x: int, base: int, new_base: int) -> int:
    """Apply SUMDIGITS, REVERSE, LOGINT or REBASE to `x`. Only REBASE uses `new_base`."""
    if x < 0 or base < 2 or (x == 0 and opcode == LOGINT):
        return UNKNOWN
    value = -1 if opcode == LOGINT else 0
    power = 1
    while x:
        digit = x % base
        x //= base
        if opcode == REVERSE:
            value = add_checked(multiply_checked(value, base), digit)
        elif opcode == REBASE:
            value = add_checked(value, multiply_checked(digit, power))
            power = multiply_checked(power, new_base)
        else:
            value += 1 if opcode == LOGINT else digit
    return value


@jit_without_nrt
def _measure_runs(opcode: int, x: int, base: int) -> int:
    """Apply LONGESTRUN, SHORTESTRUN or ODDRUNS to the natural number `x`."""
    longest, shortest, odd_count, length = 1, 64, 0, 0
    while True:
        x, digit = divmod(x, base)
        length += 1
        if x == 0 or x % base != digit:
            longest, shortest = max(longest, length), min(shortest, length)
            odd_count += length & 1
            length = 0
        if x == 0:
            return odd_count if opcode == ODDRUNS else longest if opcode == LONGESTRUN else shortest


@jit_without_nrt
def _inspect_digit_counts(opcode: int, x: int, base: int) -> int:
    """Apply SORTDIGITS, MAXDIGIT or DISTINCTDIGITS to the natural number `x`."""
    if x == 0 or base > _MAX_COUNTED_BASE:
        return UNKNOWN if x else int(opcode == DISTINCTDIGITS)
    counts = 0  # four bits for each digit
    for _ in range(15):
        if x:
            x, digit = divmod(x, base)
            counts += 1 << 4 * digit
    if x:
        return UNKNOWN
    value = 0
    for digit in range(base - 1, -1, -1):
        count = counts >> 4 * digit & 15
        if count and opcode == MAXDIGIT:
            return digit
        for _ in range(count if opcode == SORTDIGITS else 0):
            value = value * base + digit
        value += count > 0 and opcode == DISTINCTDIGITS
    return value


@jit_without_nrt
def _compute_modular_power(base: int, exponent: int, modulus: int) -> int:
    value = 1 % modulus
    base %= modulus
    while exponent:
        if exponent & 1:
            value = value * base % modulus
        base = base * base % modulus
        exponent >>= 1
    return value


@jit_without_nrt
def _compute_order(base: int, modulus: int, tables: Values) -> int:
    if not 0 < modulus < TABLE_SIZE:
        return UNKNOWN
    if math.gcd(base, modulus) > 1:
        return 0
    order = unfactored = tables[_CARMICHAEL_ROW, modulus]
    while unfactored > 1:
        p = tables[_LPF_ROW, unfactored]
        unfactored //= p
        if _compute_modular_power(base, order // p, modulus) == 1:
            order //= p
    return order


@jit_without_nrt
def _test_primality(x: int, tables: Values) -> int:
    """Use trial division, then the Miller-Rabin test with bases that decide every `x` < 2^31."""
    for index in range(1, 64 if x < _MAX_MODULUS else 400):
        p = tables[PRIME_ROW, index]
        if p * p > x or x % p == 0:
            return int(p * p > x > 1)
    if x >= _MAX_MODULUS:
        return UNKNOWN
    for base in (2, 7, 61):
        exponent = x - 1
        power = _compute_modular_power(base, exponent, x)
        is_witness = power != 1
        while power == 1 and exponent & 1 == 0:
            exponent >>= 1
            power = _compute_modular_power(base, exponent, x)
        if is_witness or 1 != power != x - 1:
            return 0
    return 1


@jit_without_nrt
def apply_unary(opcode: int, x: int, tables: Values) -> int:
    """Apply the unary operator `opcode` to `x`, which must not be `UNKNOWN`."""
    if TABLE_ROW[opcode] >= 0:
        return tables[TABLE_ROW[opcode], x] if 0 <= x < TABLE_SIZE else UNKNOWN
    if opcode == SQUARE:
        return multiply_checked(x, x)
    if opcode == NEG:
        return -x
    if opcode == ABS:
        return abs(x)
    if opcode == SIGN:
        return (x > 0) - (x < 0)
    if opcode == RELU:
        return max(x, 0)
    if opcode == ISQRT:
        return _compute_root(x, 2)
    if opcode == ISSQUARE:
        return int(x >= 0 and _compute_root(x, 2) ** 2 == x)
    if opcode == WEIGHT:
        return _apply_digit_operator(SUMDIGITS, x, 2, 0)
    return _test_primality(x, tables) if opcode == ISPRIME else UNKNOWN


@jit_without_nrt
def apply_binary(opcode: int, x: int, y: int, tables: Values) -> int:
    """Apply the binary operator `opcode` to `x` and `y`, which must not be `UNKNOWN`."""
    if opcode == ADD:
        return add_checked(x, y)
    if opcode == SUB:
        return add_checked(x, -y)
    if opcode == MUL:
        return multiply_checked(x, y)
    if opcode == POW:
        return _compute_power(x, y)
    if opcode == MOD:
        return x % y if y else UNKNOWN
    if opcode == FLOORDIV:
        return x // y if y else UNKNOWN
    if opcode == CEILDIV:
        return -(-x // y) if y else UNKNOWN
    if opcode == DIV:
        return x // y if y and x % y == 0 else UNKNOWN
    if EQ <= opcode <= GE:
        return int((x == y, x != y, x < y, x <= y, x > y, x >= y)[opcode - EQ])
    if MAX <= opcode <= MIN:
        return max(x, y) if opcode == MAX else min(x, y)
    if XOR <= opcode <= OR:
        return add_checked(x ^ y if opcode == XOR else x & y if opcode == AND else x | y, 0)
    if opcode == GCD:
        return math.gcd(x, y)
    if opcode == LCM:
        return multiply_checked(abs(x) // math.gcd(x, y), abs(y)) if x else 0
    if opcode == KRONECKER:
        return _compute_kronecker_symbol(x, y)
    if opcode == ORDER:
        return _compute_order(x, y, tables)
    if opcode == ROOT:
        return _compute_root(x, y)
    if opcode == VALUATION:
        count = 0
        while x != 0 and y > 1 and x % y == 0:
            x //= y
            count += 1
        return count if x != 0 and y > 1 else UNKNOWN
    if SORTDIGITS <= opcode <= ODDRUNS:
        if x < 0 or y < 2:
            return UNKNOWN
        if opcode >= LONGESTRUN:
            return _measure_runs(opcode, x, y)
        return _inspect_digit_counts(opcode, x, y)
    if TABLE_ROW[opcode] < 0:
        return _apply_digit_operator(opcode, x, y, 0)
    # The remaining operators are tabulated triangles, such as the binomial coefficients.
    if 0 <= x < TABLE_SIDE and 0 <= y < TABLE_SIDE:
        return tables[TABLE_ROW[opcode], x * TABLE_SIDE + y]
    if x >= 0 and (y < 0 or y > x):
        return 0
    if opcode != BINOMIAL or y < 0 or min(y, x - y if x >= 0 else y) > 40:
        return UNKNOWN
    value = 1
    for i in range(min(y, x - y) if x >= 0 else y):
        value = multiply_checked(value, x - i)
        value = value // (i + 1) if value != UNKNOWN else UNKNOWN
    return value


@jit_without_nrt
def apply_ternary(opcode: int, x: int, y: int, z: int) -> int:
    """Apply IFELSE, REBASE or POWMOD. The branch that IFELSE skips may be `UNKNOWN`."""
    if opcode == IFELSE:
        return UNKNOWN if x == UNKNOWN else y if x else z
    if x == UNKNOWN or y == UNKNOWN or z == UNKNOWN:
        return UNKNOWN
    if opcode == REBASE:
        return _apply_digit_operator(opcode, x, y, z)
    return _compute_modular_power(x, y, z) if y >= 0 and 0 < z < _MAX_MODULUS else UNKNOWN
