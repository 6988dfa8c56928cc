"""Each operation against an independent definition, and the sampling distributions."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy

from conjecture import InputError
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data import collatz, sampling
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.operations import OPERATIONS
from conjecture.model.task import make_step_rng


def compute_long_step(n):
    k = halvings = 0
    while n % 2:
        n = (3 * n + 1) // 2
        k = k + 1
    while n % 2 == 0:
        n = n // 2
        halvings = halvings + 1
    return n, k, halvings


DEFINITIONS = {
    "gcd": lambda a, b: [math.gcd(a, b)],
    "modular_add": lambda a, b: [(a + b) % 67],
    "modular_mul": lambda a, b: [a * b % 67],
    "fraction_add": lambda a, b, c, d: (Fraction(a, b) + Fraction(c, d)).as_integer_ratio(),
    "fraction_product": lambda a, b, c, d: Fraction(a * c, b * d).as_integer_ratio(),
    "fraction_compare": lambda a, b, c, d: [int(Fraction(a, b) > Fraction(c, d))],
    "fraction_determinant": lambda a, b, c, d: [a * d - b * c],
    "fraction_simplify": lambda a, b: Fraction(a, b).as_integer_ratio(),
    "fraction_round": lambda a, b: [a // b],
    "matrix_rank": lambda *entries: [sympy.Matrix(3, 4, entries).rank()],
    "base_conversion": lambda n: [n],
    "collatz": lambda n: compute_long_step(n)[:1],
    "collatz_loops": lambda n: compute_long_step(n)[1:],
    "moebius": lambda n: [sympy.mobius(n)],
    "squarefree": lambda n: [abs(sympy.mobius(n))],
}


def sample_inputs(name, count=2000, **options):
    generator = ExampleGenerator(name, TaskConfig(**options))
    return generator, generator.sample_training_inputs(make_step_rng(0, 0), 0, count)


@pytest.mark.parametrize("maxint", [50, 2 * 10**9, 10**30])
@pytest.mark.parametrize("name", OPERATIONS)
def test_outputs_are_exact_and_round_trip_in_both_layouts(name, maxint):
    sizes = {"dim1": 3, "dim2": 4} if name == "matrix_rank" else {}
    max_operand = 10**13 if OPERATIONS[name].max_operand else maxint
    generator, inputs = sample_inputs(name, 20, maxint=min(maxint, max_operand), **sizes)
    expected = [tuple(DEFINITIONS[name](*row)) for row in inputs.tolist()]
    for layout in ("compact", "int2int"):
        codec = generator.build_codec(layout)
        batch = codec.encode(inputs, generator.compute_outputs(inputs))
        longest = generator.build_longest_example(codec)
        assert codec.source.decode(batch.sources) == list(map(tuple, inputs.tolist()))
        assert codec.target.decode(batch.targets) == expected
        assert batch.targets.shape[1] <= longest.targets.shape[1]


def test_27_goes_to_31():
    assert [column[0] for column in collatz.compute_long_step(np.array([27]))] == [31, 2, 1]


@pytest.mark.parametrize(
    "options", [{}, {"sampling": "log-uniform"}, {"outcomes": "uniform"}, {"repeated": 50}]
)
def test_held_out_inputs_are_never_trained_on(options):
    generator, inputs = sample_inputs("gcd", 20_000, maxint=40, **options)
    valid, test = (
        generator.with_distributions().sample_held_out_inputs(split, 10_000)
        for split in (sampling.VALID, sampling.TEST)
    )
    splits = [set(map(tuple, rows.tolist())) for rows in (inputs, valid, test)]
    assert len(test) == len(splits[2]) > 40
    assert len(set.union(*splits)) == sum(map(len, splits))


def test_moebius_inputs_do_not_repeat():
    generator = ExampleGenerator("moebius", TaskConfig(maxint=100_000))
    steps = [
        generator.sample_training_inputs(make_step_rng(0, step), step, 1000) for step in range(60)
    ]
    assert len(np.unique(steps)) == 60_000


def test_log_uniform_operands_fill_each_decade_with_random_last_digits():
    _, inputs = sample_inputs("base_conversion", 6000, maxint=10**30, sampling="log-uniform")
    large = [n for n in inputs[:, 0] if n > 10**20]
    assert len(large) / 6000 == pytest.approx(1 / 3, abs=0.03)
    assert np.mean([n % 2 for n in large]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("name", "classes"), [("gcd", 100), ("moebius", 3)])
def test_balanced_outcomes_are_equally_common(name, classes):
    generator, inputs = sample_inputs(name, 6000, outcomes="uniform", maxint=10**6)
    counts = Counter(generator.compute_outputs(inputs)[:, 0].tolist())
    assert len(counts) == classes
    assert max(abs(n - 6000 / classes) for n in counts.values()) < 4 * (6000 / classes) ** 0.5


@pytest.mark.parametrize(
    ("distribution", "fraction"), [("natural", 1 / 2), ("uniform", 1 / 16), ("log-uniform", 0.296)]
)
def test_outcomes_sets_the_distribution_of_k(distribution, fraction):
    _, inputs = sample_inputs("collatz", 4000, outcomes=distribution)
    assert np.mean(collatz.compute_long_step(inputs[:, 0])[1] == 1) == pytest.approx(
        fraction, abs=0.03
    )


def test_a_repeated_subset_supplies_its_fraction():
    _, inputs = sample_inputs("gcd", 4000, repeated=10, repeated_share=0.4)
    most_frequent = Counter(map(tuple, inputs.tolist())).most_common(10)
    assert sum(count for _, count in most_frequent) == pytest.approx(1600, abs=120)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("gcd", {"base": 1}, "--base is 1"),
        ("gcd", {"minint": 9, "maxint": 5}, "--maxint is 5"),
        ("gcd", {"modulus": 5}, "--modulus does not apply"),
        ("gcd", {"max_len": 2}, "too few inputs"),
        ("moebius", {"maxint": 10**19}, "--maxint"),
        ("fraction_add", {"minint": 0}, "--minint is 0"),
        ("fraction_add", {"outcomes": "uniform"}, "too many to balance"),
    ],
)
def test_impossible_settings_are_rejected(name, options, cause):
    with pytest.raises(InputError, match=cause):
        sample_inputs(name, 10, **options)
