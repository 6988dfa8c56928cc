"""The random recurrences of d'Ascoli, Kamienny, Lample and Charton (arXiv 2201.04600)."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from conjecture.sequences.formulas.formula import N, build_number
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs.execution import compute_program_terms
from conjecture.sequences.programs.program import LAGS, Program, get_arity
from conjecture.terms import Term

OPERATOR_NAMES = ("add", "sub", "mul", "floordiv", "mod", "abs", "square", "sign", "relu")
MAX_OPERATORS = 10
MAX_DEGREE = 6  # the paper's term for the largest lag
MAX_LEAF = 10  # magnitude of constants and initial values
INPUT_LENGTH_RANGE = (5, 30)
MAX_TERM_MAGNITUDE = 10**100
_CONSTANTS = [build_number(value) for value in range(-MAX_LEAF, MAX_LEAF + 1)]


@cache
def _count_trees(operator_count: int) -> list[int]:
    """Count the unary-binary trees with `operator_count` operators, by their root.

    Entry i counts binary roots with i operators on the left; the last entry counts unary roots.
    """
    totals = [sum(_count_trees(smaller)) for smaller in range(operator_count)]
    binary_counts = [left * right for left, right in zip(totals, totals[::-1], strict=True)]
    return [*binary_counts, totals[-1] if totals else 1]


def sample_tree(
    rng: random.Random,
    operator_count: int,
    names: Iterable[str],
    get_operator_arity: Callable[[str], int],
    constants: Sequence[Term],
) -> Term:
    """Sample uniformly a unary-binary tree with `operator_count` operators from `names`.

    Each leaf is n, one of `constants` or an earlier term, with equal probability.
    """
    unary_names = [name for name in names if get_operator_arity(name) == 1]
    binary_names = [name for name in names if get_operator_arity(name) == 2]
    degree = rng.randint(1, MAX_DEGREE)

    def sample_leaf() -> Term:
        kind = rng.randrange(3)
        if kind == 0:
            return N
        return rng.choice(constants) if kind == 1 else Term(f"a{rng.randint(1, degree)}")

    def sample_subtree(count: int) -> Term:
        if count == 0:
            return sample_leaf()
        (left_count,) = rng.choices(range(count + 1), _count_trees(count))
        if left_count == count:
            return Term(rng.choice(unary_names), (sample_subtree(count - 1),))
        name = rng.choice(binary_names)
        return Term(name, (sample_subtree(left_count), sample_subtree(count - 1 - left_count)))

    return sample_subtree(operator_count)


def sample_input_length(rng: random.Random, order: int) -> int:
    """Sample the number of input terms for a recurrence with `order` initial values."""
    min_length, max_length = INPUT_LENGTH_RANGE
    return rng.randint(max(min_length, order + 1), max_length)


def sample_recurrence(
    rng: random.Random,
    extra_count: int = 0,
    max_operators: int = MAX_OPERATORS,
    input_length: int | None = None,
) -> tuple[Program, tuple[int, ...], list[Exact]]:
    """Return a random integer recurrence, its initial values and its terms.

    There are `input_length` terms (a random number if None), followed by `extra_count` more.
    """
    operator_count = rng.randint(1, max_operators)
    while True:
        body = sample_tree(rng, operator_count, OPERATOR_NAMES, get_arity, _CONSTANTS)
        order = max(LAGS.get(term.head, 0) for term in body.iter_subterms())
        initial = tuple(rng.randint(-MAX_LEAF, MAX_LEAF) for _ in range(order))
        program = Program("terms0", body)
        count = (input_length or sample_input_length(rng, order)) + extra_count
        terms = compute_program_terms(program, initial, count, MAX_TERM_MAGNITUDE)
        if len(terms) == count:
            return program, initial, terms
