import pytest


@pytest.mark.parametrize(
    ("text", "truth_value"),
    [
        ("ex n being Nat st n * n = 49", True),
        ("not for n being Nat holds n < 5", True),
        ("for n being Nat st n < 10 holds n * n < 90", True),
        ("not ex n being Nat st n * n = 49", False),
        ("(ex n being Nat st n > 3) implies 1 = 2", False),
        ("(for n being Nat holds n < 3) iff 1 = 1", False),
        ("0 = {} & 2 = {0, 1} & 1 / 0 = 0 & 5 mod 0 = 0", True),
        # Every sample agrees with these quantifiers, but samples cannot establish them.
        ("not for n being Nat holds n div 2 <> 123456", None),
        ("(for n being Nat holds n div 2 <> 123456) implies 1 = 2", None),
        ("(for n being Nat holds n div 2 <> 123456) iff 1 = 2", None),
        ("for n being Nat ex m being Nat st m > n * n + 1000", None),
        ("ex x being real number st x * x * x = 2", None),
        # A polynomial equation, or a sum of squares, gives a finite domain.
        ("ex x being real number st x * x = 2", True),
        ("ex n being Nat st n * n = 123456 * 123456", True),
        ("ex x being real number st x * x + 1 = 0", False),
        ("ex i, j, k being Integer st i^2 + j^2 + k^2 = 7", False),
        ("ex i, j being Integer st i^2 + j = 0 & j < - 50000", None),
        # Sums of square roots are exact. Nested roots are enclosed in balls.
        ("sqrt 2 * sqrt 2 <> 2", False),
        ("sqrt 2 + sqrt 3 < 3", False),
        ("1 / (sqrt 3 - sqrt 2) = sqrt (5 + 2 * sqrt 6)", True),
        ("sqrt (sqrt 2) < 6 / 5", True),
        ("(sqrt (sqrt 2))^2 = sqrt 2", None),
        ("(sqrt (sqrt 2))^2 <> sqrt 2", None),
        # Unspecified values are unknown.
        ("sqrt (- 1) = 0", None),
        ("sqrt (- 1) <> 0", None),
        ("(the Element of 2) = 0", None),
        ('for f being Function st f is non one-to-one holds f" = {}', None),
        ("sqrt (- 1) = 0 & 1 = 2", False),
    ],
)
def test_evaluation_is_three_valued_and_aware_of_polarity(any_checker, text, truth_value):
    assert (
        any_checker.search_counterexample(any_checker.language.parse(text)).truth_value
        is truth_value
    )
