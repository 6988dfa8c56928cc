import math

import numpy as np
import pytest
import sympy

from conjecture.arithmetic.data.sampling import TEST
from conjecture.arithmetic.problems.generator import ProblemGenerator
from conjecture.arithmetic.problems.table import PROBLEMS
from conjecture.arithmetic.training.sources import build_task_config


def is_matching(brackets, partners):
    return all(
        partners[j] == i
        and brackets[i] == (j < i)
        and 2 * sum(brackets[i : j + 1]) == max(j + 1 - i, 0)
        for i, j in enumerate(partners)
    )


def is_root_list(coefficients, roots):
    return np.allclose(np.poly(roots), coefficients)


LAWS = {
    "matrix_transpose": lambda x, y: sympy.Matrix(x).T.tolist() == y,
    "matrix_sum": lambda x, y: (sympy.Matrix(x[:4]) + sympy.Matrix(x[4:])).tolist() == y,
    "matrix_vector": lambda x, y: list(sympy.Matrix(x[:4]) * sympy.Matrix(x[4])) == y,
    "matrix_determinant": lambda x, y: len(x) == 4 and round(np.linalg.det(x)) == y,
    "matrix_eigenvalues": lambda x, y: (
        len(y) == 3 and np.allclose(np.sort(np.linalg.eigvals(x)), y, 0.006)
    ),
    "matrix_inverse": lambda x, y: np.allclose(np.linalg.inv(x), y, 0.006),
    "polynomial_roots": is_root_list,
    "copy": lambda x, y: x == y,
    "reverse": lambda x, y: x == list(reversed(y)),
    "sort": lambda x, y: np.sort(x).tolist() == y,
    "parity": lambda x, y: y == [sum(item & 1 for item in x) & 1],
    "deduplicate": lambda x, y: y == sorted(set(x), key=x.index),
    "bracket_match": is_matching,
    "legendre": lambda x, y: sympy.isprime(x[1]) and pow(x[0], x[1] // 2, x[1]) == y % x[1],
    "factorization": lambda x, y: math.prod(y) == x and all(map(sympy.isprime, y)),
}


def create_generator(name, **options):
    return ProblemGenerator(name, PROBLEMS[name], build_task_config(name, options))


@pytest.mark.parametrize("name", PROBLEMS)
def test_answers_satisfy_an_independent_law(name):
    pairs = create_generator(name).sample_pairs(np.random.default_rng(0), 40)
    assert len(pairs) == 40
    assert all(LAWS[name](*pair) for pair in pairs)


def test_test_inputs_are_distinct_and_never_trained_on():
    generator = create_generator("sort", max_size=3)
    test_inputs = [tuple(x) for x, _ in generator.sample_held_out_pairs(TEST, 500)]
    training_pairs = generator.sample_pairs(np.random.default_rng(1), 3000)
    assert 30 < len(test_inputs) == len(set(test_inputs)) < 90
    assert not set(test_inputs) & {tuple(x) for x, _ in training_pairs}


def test_min_size_varies_the_matrix_side():
    pairs = create_generator("matrix_eigenvalues", min_size=2).sample_pairs(
        np.random.default_rng(0), 40
    )
    assert {(len(x), len(y)) for x, y in pairs} == {(2, 2), (3, 3)}
