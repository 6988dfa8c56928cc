"""Symbolic integration on prefix trees. A random tree is the answer, and its derivative the input.

This is the backward generation of Lample and Charton, arXiv 1912.01412.
"""

import sympy

from conjecture import Problem

X = sympy.Symbol("x")
OPERATORS = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "exp": sympy.exp,
}


def sample_tree(rng, operator_count):
    if not operator_count:
        return "x" if rng.random() < 0.6 else int(rng.integers(2, 10))
    operator = list(OPERATORS)[rng.integers(len(OPERATORS))]
    if operator not in ("add", "mul"):
        return operator, sample_tree(rng, operator_count - 1)
    left_count = rng.integers(operator_count)
    return operator, sample_tree(rng, left_count), sample_tree(rng, operator_count - 1 - left_count)


def add(a, b):
    return b if a == 0 else a if b == 0 else ("add", a, b)


def multiply(a, b):
    return 0 if 0 in (a, b) else b if a == 1 else a if b == 1 else ("mul", a, b)


def differentiate(tree):
    match tree:
        case "add", a, b:
            return add(differentiate(a), differentiate(b))
        case "mul", a, b:
            return add(multiply(differentiate(a), b), multiply(a, differentiate(b)))
        case operator, a:
            outer = {"sin": ("cos", a), "cos": ("mul", -1, ("sin", a)), "exp": tree}[operator]
            return multiply(differentiate(a), outer)
    return int(tree == "x")


def sample_example(rng, min_size=1, max_size=6):
    primitive = sample_tree(rng, rng.integers(min_size, max_size + 1))
    derivative = differentiate(primitive)
    return None if derivative == 0 else (derivative, primitive)


def convert_tree(tree):
    if isinstance(tree, tuple):
        return OPERATORS[tree[0]](*map(convert_tree, tree[1:]))
    return X if tree == "x" else sympy.Integer(tree)


def is_primitive(integrand, primitive, expected):
    return sympy.expand(convert_tree(primitive).diff(X) - convert_tree(integrand)) == 0


problem = Problem(sampler=sample_example, judge=is_primitive, test_size=500)
