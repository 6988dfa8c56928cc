"""The conditions that `conditions` tries, as bodies of programs in n with the value 1 or 0.

Each is also tried negated, and on the primes alone.
"""

import itertools
import math
from collections.abc import Iterator

from conjecture.sequences.formulas.number_theory import sieve_primes

_BASES = range(2, 17)
_MAX_PAIR_BASE = 5
_SETS = (  # membership tests of the value `{0}`
    *("issquare {0}", "issquare add mul 8 {0} 1", "issquare mul 2 {0}", "isprime {0}"),
    "eq pow sqrtnint {0} 3 3 {0}",
    *(f"eq pow {base} logint max {{0}} 1 {base} {{0}}" for base in (2, 3, 5)),
)
_IS_FIBONACCI = "gt add issquare add mul 5 square n 4 issquare sub mul 5 square n 4 0"
# Sequences in j, with their first index and an index at which they reach `{}`.
_SEQUENCES = (
    *(("square j", low, "isqrt {}") for low in (0, 1)),
    *(("pow j 3", low, "sqrtnint {} 3") for low in (0, 1)),
    *(("binomial add j 1 2", low, "isqrt mul 2 {}") for low in (0, 1)),
    *((f"pow {b} j", low, f"logint max {{}} 1 {b}") for b in (2, 3) for low in (0, 1)),
    ("fibonacci j", 2, "add mul 2 logint max {} 1 2 2"),
    ("square prime j", 1, "primepi isqrt {}"),
)


def _write_number(value: int) -> str:
    return str(value) if value >= 0 else f"neg {-value}"


def _write_multiple(factor: int, operand: str) -> str:
    return operand if factor == 1 else f"mul {factor} {operand}"


def _write_digit_count(digit: int, base: int) -> str:
    return f"sum_digits eq j {digit} n {base}"


def _generate_digit_conditions(base: int) -> Iterator[str]:
    descending = f"sortdigits n {base}"
    ascending = f"reverse {descending} {base}"
    repeat_count = f"sub add logint n {base} 1 distinctdigits n {base}"
    yield f"eq n reverse n {base}"
    yield from (f"eq n {value}" for value in (ascending, descending))
    yield f"eq distinctdigits n {base} add logint n {base} 1"
    yield from (f"eq abs sub n {value} neg {repeat_count}" for value in (ascending, descending))
    yield f"eq mod n sumdigits n {base} 0"
    yield f"eq product_digits eq gcd n j j n {base} 1"
    yield f"eq gcd n product_digits j n {base} product_digits j n {base}"
    yield f"eq mod n {base} floordiv n pow {base} logint n {base}"
    for digit, count in itertools.product(range(base), range(6 if base <= 10 else 2)):
        yield f"eq {_write_digit_count(digit, base)} {count}"
    gap = f"abs sub mod floordiv n pow {base} j {base} mod floordiv n pow {base} sub j 1 {base}"
    for test in (f"{relation} {gap} {c}" for relation in ("eq", "le", "gt") for c in range(3)):
        yield f"eq product_range {test} 1 logint n {base} 1"
    yield f"eq product_range mod {gap} 2 1 logint n {base} 1"


def _generate_digit_pair_conditions(base: int) -> Iterator[str]:
    """Yield conditions on the occurrences of two digits. Larger bases have only comparisons."""
    counts = [_write_digit_count(digit, base) for digit in range(base)]
    small_counts = range(5 if base <= _MAX_PAIR_BASE else 0)
    for left, right in itertools.combinations(counts, 2):
        yield from (f"eq {left} {right}", f"gt {left} {right}", f"gt {right} {left}")
        for count in small_counts[1:]:
            yield from (f"eq sub {left} {right} {count}", f"eq sub {right} {left} {count}")
        for i, j in itertools.product(small_counts, repeat=2):
            yield f"mul eq {left} {i} eq {right} {j}"


def _write_block_count(block: int, length: int, base: int, number: str = "n") -> str:
    """Return the occurrences of `block` in `number`, which is padded to the length of n."""
    window = f"mod floordiv {number} pow {base} j {base**length}"
    longer = "n" if number == "sub n 1" else number  # logint is undefined at 0
    return f"sum_range eq {window} {block} 0 sub logint {longer} {base} {length - 1}"


def _generate_block_conditions(base: int, length: int) -> Iterator[str]:
    """Yield conditions on the occurrences of each block of `length` digits."""
    for block in range(base**length):
        count = _write_block_count(block, length, base)
        yield from (f"eq {count} {c}" for c in range(3 if base == 2 else 1))
        for neighbour in ("add n 1", "sub n 1"):
            yield f"gt sign {count} {_write_block_count(block, length, base, neighbour)}"
        if base == 2 and block >= base ** (length - 1):
            yield f"eq floordiv mul {base ** (length - 1)} n pow 2 logint n 2 {block}"


def _write_power_residue_test(value: int, degree: int) -> str:
    """Return the test that x^`degree` = `value` has a solution modulo the prime n."""
    return f"le powmod {_write_number(value)} div sub n 1 gcd sub n 1 {degree} n 1"


def _generate_residue_conditions() -> Iterator[str]:
    for degree in range(3, 68):
        yield _write_power_residue_test(2, degree)
    for value, degree in itertools.product((*range(3, 20), *range(-2, -8, -1)), range(3, 9)):
        yield _write_power_residue_test(value, degree)
    for degree, factor in itertools.product(range(2, 12), range(2, 12)):
        tests = (_write_power_residue_test(2, each) for each in (degree, degree * factor))
        yield f"gt {' '.join(tests)}"
    for value in (*range(2, 101), *range(-2, -21, -1)):
        order = f"multiplicativeorder {_write_number(value)} n"
        for index in range(1, 11 if 0 < value <= 12 else 2):
            yield f"eq {_write_multiple(index, order)} sub n 1"
        for modulus in (2, 3, 4) if abs(value) <= 12 else ():
            yield from (f"eq mod {order} {modulus} {r}" for r in range(modulus))
    for base, residue in itertools.product(range(2, 21), ("1", "neg 1", "2", "{}")):
        yield f"eq powmod {base} n n mod {residue.format(base)} n"
    for prime, degree in itertools.product(sieve_primes(7)[3:], (3, 4)):
        if (prime - 1) % degree == 0:
            yield f"le powmod n {(prime - 1) // degree} {prime} 1"


def _generate_quadratic_forms() -> Iterator[str]:
    """Yield the tests for the values of u*x^2 + v*y^2, x^2 + x*y + v*y^2 and x^2 - v*y^2."""
    for u, v in itertools.combinations_with_replacement(range(1, 101), 2):
        if math.gcd(u, v) == 1 and (u == 1 or v <= 15) and u % 4 and u % 9:
            rest = _write_multiple(u, f"sub n {_write_multiple(v, 'square j')}")
            yield f"gt sum_range issquare {rest} 0 isqrt floordiv n {v} 0"
            if v <= 15:
                yield f"gt sum_range issquare {rest} 1 isqrt floordiv sub n 1 {v} 0"
    for discriminant in range(3, 200, 4):
        rest = f"sub mul 4 n mul {discriminant} square j"
        yield f"gt sum_range issquare {rest} 0 isqrt floordiv mul 4 n {discriminant} 0"
    for v in (2, 3, 5, 6, 7, 8):
        yield f"gt sum_range issquare add n mul {v} square j 0 isqrt n 0"


def _generate_set_conditions() -> Iterator[str]:
    """Yield classical sets, and the unions, sums and products of two."""
    tests = [*(test.format("n") for test in _SETS), _IS_FIBONACCI]
    yield from tests
    yield from (f"gt add {left} {right} 0" for left, right in itertools.combinations(tests, 2))
    for test, (value, low, high) in itertools.product(_SETS, _SEQUENCES):
        for bound in ("n", "sub n 1")[: 1 + low]:  # the second excludes 0 from the set
            count = f"sum_range {test.format(f'sub n {value}')} {low} {high.format(bound)}"
            yield from (f"eq {count} {c}" for c in range(3))
        if low:
            is_factor = f"ifelse mod n {value} 0 {test.format(f'floordiv n {value}')}"
            yield f"gt sum_range {is_factor} {low} {high.format('n')} 0"
    for degree in range(3, 7):
        yield f"eq pow sqrtnint n {degree} {degree} n"
    yield "gt sum_range eq pow sqrtnint n j j n 2 add logint n 2 2 0"
    for sides in range(5, 13):
        yield f"gt sum_range eq add mul {sides - 2} binomial j 2 j n 0 isqrt n 0"


def _generate_factor_conditions() -> Iterator[str]:
    for name, count in itertools.product(("omega", "bigomega"), range(1, 13)):
        yield f"eq {name} n {count}"
    for bound in range(1, 6):
        yield f"eq mod pow rad n {bound} n 0"
        yield f"eq mod n pow rad n {bound + 1} 0"
    for parity in (0, 1):
        yield f"eq product_primes eq mod valuation n j 2 {parity} n 1"
    for prime in sieve_primes(6)[2:]:
        yield from (f"{test} n {prime}" for test in ("le gpf", "eq gpf", "eq lpf"))
    for count in range(2, 8):
        yield f"eq gcd n {math.prod(sieve_primes(6)[:count])} 1"
    for modulus, residue in itertools.combinations(range(12, 0, -1), 2):
        for relation in ("eq", "ne") if math.gcd(modulus, residue) == 1 else ():
            yield f"eq product_primes {relation} mod j {modulus} {residue} n 1"
    for modulus in range(2, 9):
        yield from (f"eq mul abs mu n mod n {modulus} {r}" for r in range(1, modulus))
    for residue in (1, 3):  # fundamental discriminants, or their negatives
        yield f"eq n mul core n ifelse eq mod core n 4 {residue} 1 4"
    for gap in range(2, 13, 2):
        yield f"gt add isprime sub n {gap} isprime add n {gap} 0"
    yield from (f"eq sqrtperiod n {period}" for period in range(1, 21))
    yield "eq mod sqrtperiod n 2 1"


def generate_condition_bodies() -> Iterator[str]:
    """Yield every condition. Of two with equal terms, the solver prefers the earlier."""
    yield from _generate_set_conditions()
    yield from _generate_factor_conditions()
    for base in (10, *(base for base in _BASES if base != 10)):
        yield from _generate_digit_conditions(base)
    for base in range(2, 11):
        yield from _generate_digit_pair_conditions(base)
    for base, length in itertools.product(range(2, 11), range(2, 5)):
        if base**length <= 100:
            yield from _generate_block_conditions(base, length)
    yield from _generate_quadratic_forms()
    yield from _generate_residue_conditions()
