import math

import pytest

from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import (
    ResourceLimitError,
    UndefinedValueError,
    format_number,
)


def format_first_terms(text, count, offset=0):
    return ",".join(map(format_number, compute_terms(parse_formula(text), offset, count, Budget())))


def test_large_value_within_the_size_limit_is_exact():
    assert format_first_terms("a(n) = n! mod (10^5000 + 1)", 1, 3000) == format_number(
        math.factorial(3000) % (10**5000 + 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "(10^9)!",
        "binomial(10^12,10^6)",
        "Fibonacci(10^20)",
        "prime(10^15)",
        "sigma(2^521*3 - 1)",
        "Sum_{k=1..10^12} k",
        "floor(exp(10^10))",
        "[x^(10^9)] 1/(1-x)",
        "a(n) = b(n), b(n) = b(n+1)",
    ],
)
def test_expensive_value_raises_resource_limit_error(text):
    with pytest.raises(ResourceLimitError):
        list(compute_terms(parse_formula(text), 0, 1, Budget(steps=10_000)))


@pytest.mark.parametrize("text", ["1/n", "1 mod n", "n^-1", "prime(n)", "(n-1)!", "gcd(1/2,n)"])
def test_undefined_value_raises_undefined_value_error(text):
    with pytest.raises(UndefinedValueError):
        format_first_terms(text, 1)
