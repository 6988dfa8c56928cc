"""Functions that are checked against their definitions, computed by brute force."""

import itertools
import math
from collections import Counter

import pytest
import sympy

from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import ResourceLimitError, UndefinedValueError


def evaluate_range(name, count, *arguments):
    return [OPERATORS[name].evaluate(n, *arguments) for n in range(1, count + 1)]


@pytest.mark.parametrize(
    ("name", "is_member"),
    [("semiprime", lambda n: sympy.primeomega(n) == 2), ("squarefree", sympy.mobius)],
)
def test_listed_numbers_continue_across_the_sizes_of_the_sieve(name, is_member):
    members = list(filter(is_member, range(1, 1500)))
    assert evaluate_range(name, len(members)) == members


def test_carmichael_function_is_the_least_common_exponent():
    for n, value in enumerate(evaluate_range("carmichael", 70), 1):
        units = [unit for unit in range(n) if math.gcd(unit, n) == 1]
        exponents = (e for e in itertools.count(1) if all(pow(u, e, n) == 1 % n for u in units))
        assert value == next(exponents)


def test_zeckendorf_weight_counts_the_ones_of_numerals_without_adjacent_ones():
    numerals = (m for m in itertools.count(1) if not m & 2 * m)
    expected = [m.bit_count() for m in itertools.islice(numerals, 200)]
    assert evaluate_range("zeckendorfweight", 200) == expected


def test_stern_sequence_counts_odd_binomial_coefficients_on_a_diagonal():
    expected = [sum(math.comb(n - k, k) % 2 for k in range(n + 1)) for n in range(100)]
    assert evaluate_range("stern", 100) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sortdigits", 777331100),
        ("maxdigit", 7),
        ("distinctdigits", 4),
        ("longestrun", 3),
        ("shortestrun", 2),
        ("oddruns", 1),
    ],
)
def test_digit_statistics(name, expected):
    assert OPERATORS[name].evaluate(110077733, 10) == expected


@pytest.mark.parametrize(
    "name", ["collatzsteps", "zeckendorfweight", "stern", "semiprime", "lucky", "sqrtperiod"]
)
def test_arguments_out_of_range_are_refused(name):
    with pytest.raises(UndefinedValueError):
        OPERATORS[name].evaluate(-1)
    with pytest.raises(ResourceLimitError):
        OPERATORS[name].evaluate(2**5000)


def test_lucky_numbers_survive_their_sieve():
    survivors = list(range(1, 3000, 2))
    for index in range(1, 300):
        survivors = [m for rank, m in enumerate(survivors, 1) if rank % survivors[index]]
    assert evaluate_range("lucky", 300) == survivors[:300]


def test_multiplicative_order_is_the_least_exponent_or_zero():
    for base, modulus in itertools.product(range(-6, 13), range(1, 70)):
        exponents = (e for e in range(1, modulus + 1) if pow(base, e, modulus) == 1 % modulus)
        assert OPERATORS["multiplicativeorder"].evaluate(base, modulus) == next(exponents, 0)


def test_sqrt_period_is_that_of_the_continued_fraction():
    expansions = (sympy.continued_fraction_periodic(0, 1, n) for n in range(1, 48))
    expected = [len(each[1]) if each[1:] else 0 for each in expansions]
    assert evaluate_range("sqrtperiod", 47) == expected


@pytest.mark.parametrize(("count", "exponent", "min_base"), [(2, 2, 1), (3, 3, 0), (4, 2, 2)])
def test_sums_of_powers_agree_with_enumeration(count, exponent, min_base):
    powers = [base**exponent for base in range(min_base, 34)]
    totals = Counter(map(sum, itertools.combinations_with_replacement(powers, count)))
    distinct_totals = Counter(map(sum, itertools.combinations(powers, count)))
    parameters = count, exponent, min_base
    assert evaluate_range("powersum", 150, *parameters) == sorted(totals)[:150]
    for name, expected in (("powersumcount", totals), ("distinctpowersumcount", distinct_totals)):
        assert evaluate_range(name, 1100, *parameters) == [expected[n] for n in range(1, 1101)]


@pytest.mark.parametrize("name", ["powersum", "powersumcount"])
@pytest.mark.parametrize("arguments", [(10**6, 2, 2, 1), (5, 99, 2, 1), (5, 2, 99, 1)])
def test_sums_of_powers_past_a_limit_are_refused(name, arguments):
    with pytest.raises(ResourceLimitError):
        OPERATORS[name].evaluate(*arguments)


def test_partitions_into_distinct_parts_equal_those_into_odd_parts():
    counts = [1] + [0] * 1100
    for part in range(1, len(counts), 2):
        for total in range(part, len(counts)):
            counts[total] += counts[total - part]
    assert evaluate_range("partitionsq", 1100) == counts[1:]


def test_max_exponent_is_that_of_the_highest_power_that_divides():
    for n, value in enumerate(evaluate_range("maxexponent", 130), 1):
        exponents = (e for e in range(8) for base in range(2, n + 1) if n % base**e == 0)
        assert value == max(exponents, default=0)
