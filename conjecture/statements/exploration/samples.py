"""Samples: random values for the variables, on which terms are evaluated all at once.

A term's values are an array of element indices, one for each assignment. Equal arrays are only
evidence that two terms are equal.
"""

import random
from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np

from conjecture.statements.core import logic
from conjecture.statements.exploration.signature import Equation, Operation
from conjecture.statements.provers.induction.rewriting import Rewriter, RewriteRule
from conjecture.statements.provers.models.model import FiniteModel
from conjecture.terms import Term

_MODEL_ASSIGNMENT_COUNT = 200
_TERM_ASSIGNMENT_COUNT = 24
_MAX_VALUE_DEPTH = 3
_PARAMETER_COUNT = 5  # arbitrary distinct members of a sort that has no constructors


class Sample(Protocol):
    def draw_values(self, sort: Term) -> np.ndarray:
        """Return the values of a new variable of `sort`."""

    def apply_operation(self, name: str, arguments: Sequence[np.ndarray]) -> np.ndarray: ...


class ModelSample:
    """Assignments in a finite model of the theory."""

    def __init__(self, model: FiniteModel) -> None:
        self._model = model
        self._rng = np.random.default_rng(0)

    def draw_values(self, sort: Term) -> np.ndarray:
        return self._rng.choice(self._model.list_members(sort) or [0], _MODEL_ASSIGNMENT_COUNT)

    def apply_operation(self, name: str, arguments: Sequence[np.ndarray]) -> np.ndarray:
        values = self._model.tables[name][tuple(arguments)]
        return np.broadcast_to(values, _MODEL_ASSIGNMENT_COUNT)


class TermSample:
    """Assignments of constructor terms. Operations that head no rewrite rule are constructors.

    `apply_operation` raises RewriteLimitError if the rules do not reach a normal form.
    """

    def __init__(self, rewriter: Rewriter, operations: Sequence[Operation]) -> None:
        self._rewriter = rewriter
        self._constructors = [each for each in operations if each.name not in rewriter.rules]
        self._rng = random.Random(0)
        self._values: list[Term] = []
        self._indices: dict[Term, int] = {}
        self._apply_cached = cache(self._apply_once)

    def draw_values(self, sort: Term) -> np.ndarray:
        depths = (self._rng.randint(0, _MAX_VALUE_DEPTH) for _ in range(_TERM_ASSIGNMENT_COUNT))
        return np.array([self._intern_value(self._draw_term(sort, depth)) for depth in depths])

    def apply_operation(self, name: str, arguments: Sequence[np.ndarray]) -> np.ndarray:
        rows = [[int(values[i]) for values in arguments] for i in range(_TERM_ASSIGNMENT_COUNT)]
        return np.array([self._apply_cached(name, *row) for row in rows])

    def _apply_once(self, name: str, *indices: int) -> int:
        term = Term(name, tuple(self._values[index] for index in indices))
        return self._intern_value(self._rewriter.normalize(term))

    def _intern_value(self, value: Term) -> int:
        index = self._indices.setdefault(value, len(self._values))
        if index == len(self._values):
            self._values.append(value)
        return index

    def _draw_term(self, sort: Term, depth: int) -> Term:
        constructors = [each for each in self._constructors if each.result_sort == sort]
        constants = [each for each in constructors if not each.argument_sorts]
        others = [each for each in constructors if each.argument_sorts]
        if not (choices := others if depth > 0 and others else constants):
            number = self._rng.randrange(_PARAMETER_COUNT)
            return logic.make_variable(f"{'_'.join(x.head for x in sort.args)}_{number}")
        constructor = self._rng.choice(choices)
        arguments = (self._draw_term(each, depth - 1) for each in constructor.argument_sorts)
        return Term(constructor.name, tuple(arguments))


def create_rewriter(equations: Sequence[Equation]) -> Rewriter:
    """Return a rewriter that reads each of `equations` from left to right, where it can."""
    rules: dict[str, list[RewriteRule]] = {}
    for left, right in equations:
        is_determined = set(logic.iter_free_variables(right)) <= set(
            logic.iter_free_variables(left)
        )
        if is_determined and not logic.is_variable(left):
            rules.setdefault(left.head, []).append(RewriteRule("", left, right))
    return Rewriter(rules, {}, lambda atom: atom)
