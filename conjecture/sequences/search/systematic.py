"""Systematic programs: parametric families of expressions in n, enumerated in full.

Mining keeps one program for each sequence that it solves, so it covers such families only in part.
"""

import itertools
import math
from collections.abc import Iterator

_DIGIT_STATISTICS = ("maxdigit", "distinctdigits", "longestrun", "shortestrun", "oddruns")
_ARITHMETIC_FUNCTIONS = (
    *(f"{name} {{}}" for name in ("tau", "sigma", "phi", "omega", "bigomega", "sopfr", "gpf")),
    *("lpf {}", "rad {}", "sumdigits {} 10", "hammingweight {}"),
)


def _generate_digit_statistics(base: int) -> Iterator[str]:
    """Yield functions of the digits of n in `base`."""
    digit = f"mod floordiv n pow {base} j {base}"
    next_digit = f"mod floordiv n pow {base} add j 1 {base}"
    digit_range = f"0 logint n {base}"
    sorted_digits = f"sortdigits n {base}"
    pair_range = f"0 sub logint n {base} 1"
    yield from (f"{name} n {base}" for name in ("sumdigits", "reverse", "logint", "valuation"))
    yield from (f"{name} n {base}" for name in _DIGIT_STATISTICS)
    yield from (f"sub n {sorted_digits}", f"sub n reverse {sorted_digits} {base}")
    yield from (f"mod {sorted_digits} {base}", f"sub maxdigit n {base} mod {sorted_digits} {base}")
    yield f"sub distinctdigits n {base} logint n {base}"
    yield from (f"sum_digits sub le j {digit} gt j {digit} n {base}" for digit in range(base // 2))
    yield from (f"{loop} n {base}" for loop in ("product_digits j", "sum_digits square j"))
    yield from (f"sum_digits {test} n {base}" for test in ("mod j 2", "sign j", "eq mod j 2 0"))
    yield from (f"sum_digits eq j {value} n {base}" for value in range(base))
    yield from (f"sub n reverse n {base}", f"rebase n {base} neg 1")
    yield f"floordiv n pow {base} logint n {base}"
    run_count = f"sum_range ne {digit} {next_digit} {digit_range}"
    yield run_count
    yield from (f"sub {run_count} {weight}oddruns n {base}" for weight in ("", "mul 2 "))
    for operator in ("lt", "gt", "eq", "abs sub", "relu sub"):
        yield f"sum_range {operator} {digit} {next_digit} {pair_range}"
    for operator in ("relu", "sign"):
        yield f"sum_range {operator} sub {next_digit} {digit} {pair_range}"
    if base <= 10:
        yield from (f"rebase n {base} 10", f"rebase n 10 {base}", f"mod reverse n 10 {base}")
        for x, y in itertools.combinations(range(base), 2):
            yield f"sum_digits sub eq j {x} eq j {y} n {base}"
        for block, n in itertools.product(range(base**2), ("n", "add n 1", "sub n 1")):
            block_range = f"0 sub logint {n} {base} 1"
            yield f"sum_range eq mod floordiv {n} pow {base} j {base**2} {block} {block_range}"
        for modulus in range(2, 11):
            yield from (f"mod {value} {modulus}" for value in (run_count, f"sumdigits n {base}"))


def _generate_comparisons() -> Iterator[str]:
    """Yield differences and remainders of two arithmetic functions, and tests of prime factors."""
    for f in _ARITHMETIC_FUNCTIONS:
        for other in ("add n 1", "add n 2", "mul 2 n", "square n", "prime n"):
            yield f"sub {f.format('n')} {f.format(other)}"
        yield f"mod {f.format('add n 1')} {f.format('n')}"
        yield from (f"mod {f.format('n')} {modulus}" for modulus in range(2, 11))
    for f, g in itertools.permutations((*_ARITHMETIC_FUNCTIONS, "{}"), 2):
        names = ("mod", "floordiv", "sub", "gcd") if f < g else ("mod", "floordiv")
        yield from (f"{name} {f.format('n')} {g.format('n')}" for name in names)
    for modulus, residue in itertools.combinations(range(10, 0, -1), 2):
        yield f"product_primes eq mod j {modulus} {residue} n"
    yield from (f"add isprime sub n {gap} isprime add n {gap}" for gap in (1, 2, 4, 6))
    for name in ("collatzsteps", "zeckendorfweight", "carmichael", "stern", "sqrtperiod"):
        yield from (f"{name} n", f"mod {name} n 2", f"sub {name} n {name} add n 1")
    yield from (f"distinctdigits {power} 10" for power in ("square n", "pow n 3"))


def _generate_counts() -> Iterator[str]:
    """Yield counts of lattice points in a disc, and of subsets with a given share in a prefix."""
    for bound, radius in (("square n", "n"), ("mul n add n 1", "n"), ("n", "isqrt n")):
        height = f"isqrt sub {bound} square j"
        yield f"sum_range {height} 1 {radius}"
        yield from (f"sum_range min j {height} 1 {radius}", f"isqrt floordiv {bound} 2")
    ratios = [(p, q) for p in range(1, 6) for q in range(1, 7 - p) if math.gcd(p, q) == 1]
    for (p, q), shift, divisor in itertools.product(ratios, range(5), (2, 3)):
        prefix = f"floordiv relu sub n {shift} {divisor}" if shift else f"floordiv n {divisor}"
        inside, outside = (f"mul {count} j" if count > 1 else "j" for count in (p, q))
        yield f"sum_range mul binomial {prefix} {inside} binomial sub n {prefix} {outside} 1 n"


def generate_systematic_bodies() -> Iterator[str]:
    """Yield the body of every systematic program, in prefix order."""
    yield from _generate_comparisons()
    yield from _generate_counts()
    for base in range(2, 17):
        yield from _generate_digit_statistics(base)
    for m in range(2, 101):
        yield from (f"mod n {m}", f"gcd n {m}", f"kronecker {m} n", f"kronecker neg {m} n")
        yield from (f"mod prime n {m}", f"powmod {m} n n", f"powmod {m} sub n 1 n")
        for value in ("n", "square n", "mul n add n 1", "mul 2 square n", "pow n 3", "pow 2 n"):
            yield from (f"add {value} {m}", f"sub {value} {m}")
    for slope in (*range(2, 31), 100):
        yield from (f"add mul {slope} n {step}" for step in range(1, max(slope, 10)))
        yield from (f"sub mul {slope} n {step}" for step in range(1, 10))
    for leading, constant in itertools.product(range(1, 6), range(1, 44, 2)):
        for middle in ("add n 1", "sub n 1", "n"):
            yield f"add mul {leading} mul n {middle} {constant}"
    for power, constant in itertools.product((3, 4, 5, 6, 8), (1, 2, 3)):
        yield from (f"{sign} pow n {power} {constant}" for sign in ("add", "sub"))
    for degree in (3, 4, 5, 6):
        yield f"{'add 1 mul n ' * (degree - 1)}add 1 n"
    for step in range(10):  # decimal concatenations
        for other in (f"add n {step}", f"sub n {step}"):
            yield f"add mul n pow 10 add logint {other} 10 1 {other}"
        for last in (1, 3, 7, 9):
            yield f"add mul 10 add n mul {step} pow 10 add logint n 10 1 {last}"
    for factor in range(1, 13):  # representations by quadratic forms
        for low in (0, 1):
            top = f"isqrt floordiv sub n {low} {factor}"
            yield f"sum_range issquare sub n mul {factor} square j {low} {top}"
    for low, gap in itertools.product((0, 1), repeat=2):
        yield f"sum_range issquare sub n square j {low} isqrt floordiv sub n {gap} 2"
    for m in range(7, 101):
        yield f"mod square n {m}"
        yield f"sign sum_range eq mod sub square j n {m} 0 0 {m // 2}"
    for name in (
        "omega",
        "bigomega",
        "tau",
        "mu",
        "lpf",
        "gpf",
        "core",
        "sigma",
        "phi",
        "maxexponent",
    ):
        yield from (f"{name} {n}" for n in ("n", "add n 1", "sub n 1", "add n 2"))
    yield from (f"partitionsq {n}" for n in ("n", "add n 1", "sub n 1", "add n 2"))
    yield from ("n", "sub nextprime n n", "sub n prevprime n", "factorial n", "pow 2 n", "lucky n")
