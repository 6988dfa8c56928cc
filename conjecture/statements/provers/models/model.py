"""A finite first-order structure, and the evaluation of formulas in it.

The evaluator shares no code with the solver that proposes a model, so a model that it accepts
does not depend on the solver being correct.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from conjecture.statements.core import logic
from conjecture.terms import Term

MAX_ARRAY_SIZE = 1 << 20  # assignments evaluated at once; further quantifiers become loops
MAX_EVALUATION_COST = 1 << 30  # array cells computed for one formula
_CALL_COST = 2_000  # the overhead of one NumPy call, in array cells

type Assignment = Mapping[str, np.ndarray | int]  # the head of a variable -> its elements


class EvaluationLimitError(Exception):
    """Evaluating a formula costs more than `MAX_EVALUATION_COST`."""


@dataclass(frozen=True, eq=False)
class FiniteModel:
    """The elements are 0, ..., `size` - 1. A table has one axis for each argument.

    Types are predicates, whose first argument is the subject. Tables are total, and their values
    at ill-typed arguments are arbitrary.
    """

    size: int
    tables: Mapping[str, np.ndarray]  # constructor name -> elements, or truth values

    def evaluate(self, term: Term, assignment: Assignment | None = None) -> np.ndarray:
        """Return the value of `term`, a term or a formula without `the` or a comprehension.

        `assignment` gives each free variable an element, or an array of them. Arrays are broadcast
        against each other. Raise KeyError for a symbol that has no table.
        """
        arrays = {head: np.asarray(value) for head, value in (assignment or {}).items()}
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        return _Evaluation(self).evaluate(term, arrays, shape)

    def satisfies(self, formula: Term, assignment: Assignment | None = None) -> bool:
        """Return whether `formula` is true for all the values in `assignment`."""
        return bool(self.evaluate(formula, assignment).all())

    def list_members(self, type_: Term, assignment: Assignment | None = None) -> list[int]:
        """Return the elements that have `type_`, whose free variables `assignment` fixes."""
        subject = logic.make_variable("$subject")
        elements = np.arange(self.size)
        guard = logic.make_type_guard(type_, subject)
        mask = self.evaluate(guard, {**(assignment or {}), subject.head: elements})
        return elements[np.broadcast_to(mask, elements.shape)].tolist()

    def find_counterexample(self, formula: Term) -> dict[str, int]:
        """Return the least values of the outer variables at which the false `formula` fails."""
        binders, literals = logic.split_negation(formula)
        assignment: dict[str, int] = {}
        for index, (variable, type_) in enumerate(binders):
            negation = logic.make_exists(binders[index + 1 :], logic.conjoin(literals))
            assignment[variable.head] = next(
                element
                for element in self.list_members(type_, assignment)
                if self.satisfies(negation, {**assignment, variable.head: element})
            )
        return assignment


class _Evaluation:
    """Evaluates for many assignments at once: each quantifier adds a leading array axis."""

    def __init__(self, model: FiniteModel) -> None:
        self.model = model
        self.cost = 0

    def evaluate(
        self, term: Term, arrays: Mapping[str, np.ndarray], shape: tuple[int, ...]
    ) -> np.ndarray:
        head = term.head
        if logic.is_variable(term):
            return arrays[head]
        if head == "for":
            return self._evaluate_universal(term, arrays, shape)
        if head == "is":
            return self.evaluate(logic.make_type_guard(term.args[1], term.args[0]), arrays, shape)
        operands = tuple(self.evaluate(arg, arrays, shape) for arg in term.args)
        if head in ("and", "true"):
            result = np.asarray(True)
            for operand in operands:
                result = result & operand
        elif head == "not":
            result = ~operands[0]
        elif head in ("=", "iff"):
            result = operands[0] == operands[1]
        else:
            result = self.model.tables[head][operands]
        self.cost += result.size + _CALL_COST
        if self.cost > MAX_EVALUATION_COST:
            raise EvaluationLimitError
        return np.asarray(result)

    def _evaluate_universal(
        self, formula: Term, arrays: Mapping[str, np.ndarray], shape: tuple[int, ...]
    ) -> np.ndarray:
        variable, type_, body = formula.args
        if type_.args:
            body = logic.make_implication(logic.make_type_guard(type_, variable), body)
        size = self.model.size
        if size > 1 and size * np.prod(shape) <= MAX_ARRAY_SIZE:
            elements = np.arange(size).reshape(size, *[1] * len(shape))
            result = self.evaluate(body, {**arrays, variable.head: elements}, (size, *shape))
            return np.asarray(result.all(axis=0)) if result.ndim > len(shape) else result
        result = np.asarray(True)
        for element in map(np.asarray, range(size)):
            result = result & self.evaluate(body, {**arrays, variable.head: element}, shape)
        return np.asarray(result)
