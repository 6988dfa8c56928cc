"""The enumeration of terms by size, and the laws between terms that have equal values."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjecture.statements.checker import Checker
from conjecture.statements.core import logic
from conjecture.statements.exploration.pruning import Pruner
from conjecture.statements.exploration.samples import (
    ModelSample,
    Sample,
    TermSample,
    create_rewriter,
)
from conjecture.statements.exploration.signature import (
    Equation,
    Operation,
    list_equations,
    list_operations,
)
from conjecture.statements.provers.induction.rewriting import RewriteLimitError
from conjecture.terms import Term

MAX_OPERATION_COUNT = 8  # in a larger theory, only the requested symbols are explored
MAX_TERM_SIZE = 7
MAX_TERM_COUNT = 3000
MAX_LAW_COUNT = 12
_VARIABLE_COUNT = 3  # of each sort
_MODEL_SECONDS = 2
_COUNTERMODEL_SECONDS = 0.2  # for each law
_MAX_REFINEMENTS = 8


@dataclass(frozen=True)
class Law:
    formula: Term
    passed_case_count: int


@dataclass(frozen=True)
class _EvaluatedTerm:
    term: Term
    sort: Term
    values: Sequence[np.ndarray]  # one array for each sample


class Explorer:
    """Finds equations that hold on samples of the library of `checker`. They may be false."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._library = checker.library
        self._laws: dict[tuple[Operation, ...], list[Law]] = {}
        self._tested_laws: set[Term] = set()

    def find_laws(self, symbols: Collection[str]) -> list[Law]:
        """Return laws that mention one of `symbols`, smallest first."""
        if not self._samples:
            return []
        operations = tuple(self._operations)
        if len(operations) > MAX_OPERATION_COUNT:
            operations = tuple(x for x in operations if x.name in symbols)[:MAX_OPERATION_COUNT]
        if operations not in self._laws:
            self._laws[operations] = self._explore(operations)
        names = {operation.name for operation in operations if operation.name in symbols}
        return [x for x in self._laws[operations] if names & logic.collect_symbols(x.formula)]

    @cached_property
    def _operations(self) -> list[Operation]:
        theory = self._checker.inductive_theory
        return list_operations(self._library, theory.symbols if theory else None)

    @cached_property
    def _samples(self) -> list[Sample]:
        """Constructor terms of an inductive theory; else finite models; else normal forms."""
        if theory := self._checker.inductive_theory:
            return [TermSample(theory.rewriter, self._operations)]
        finder = self._checker.model_finder
        if not finder.is_applicable or not self._operations:
            return []
        models: list[Sample] = list(map(ModelSample, finder.iter_models(_MODEL_SECONDS)))
        rewriter = create_rewriter(list_equations(self._library))
        return models or [TermSample(rewriter, self._operations)]

    def _explore(self, operations: Sequence[Operation]) -> list[Law]:
        """Enumerate again with each countermodel, since a false law hides true ones."""
        for refinements_left in range(_MAX_REFINEMENTS, -1, -1):
            laws = []
            for law in itertools.islice(self._iter_laws(operations), MAX_LAW_COUNT):
                if refinements_left and self._add_countermodel(law.formula):
                    break
                laws.append(law)
            else:
                break
        return laws

    def _add_countermodel(self, formula: Term) -> bool:
        """Add a model in which `formula` is false to the samples, and return whether one exists."""
        if formula in self._tested_laws or not isinstance(self._samples[0], ModelSample):
            return False
        self._tested_laws.add(formula)
        model = self._checker.model_finder.find_countermodel(formula, _COUNTERMODEL_SECONDS).model
        self._samples.extend([ModelSample(model)] if model else [])
        return model is not None

    def _iter_laws(self, operations: Sequence[Operation]) -> Iterator[Law]:
        variables = self._create_variables(operations)
        sorts = {variable.term.head: variable.sort for variable in variables}
        pruner = Pruner(list_equations(self._library))
        # Larger terms are built only from the first term of each class of equal values.
        representatives: dict[tuple[Term, bytes], Term] = {}
        by_sort_and_size: dict[tuple[Term, int], list[_EvaluatedTerm]] = defaultdict(list)
        remaining_count = MAX_TERM_COUNT
        for size in range(1, MAX_TERM_SIZE + 1):
            applications = self._iter_applications(operations, by_sort_and_size, size)
            terms = list(itertools.islice(applications, remaining_count))
            remaining_count -= len(terms)
            for evaluated in sorted(terms + variables * (size == 1), key=_rank_generality):
                values = np.concatenate(evaluated.values)
                key = evaluated.sort, values.tobytes()
                if key not in representatives:
                    representatives[key] = evaluated.term
                    by_sort_and_size[evaluated.sort, size].append(evaluated)
                elif not pruner.is_implied(equation := (evaluated.term, representatives[key])):
                    pruner.add_equation(equation)
                    yield Law(_close_equation(equation, sorts), len(values))

    def _create_variables(self, operations: Sequence[Operation]) -> list[_EvaluatedTerm]:
        sorts = dict.fromkeys(sort for operation in operations for sort in operation.argument_sorts)
        return [
            _EvaluatedTerm(variable, sort, [sample.draw_values(sort) for sample in self._samples])
            for variable, sort in logic.make_numbered_binders([*sorts] * _VARIABLE_COUNT)
        ]

    def _iter_applications(
        self,
        operations: Sequence[Operation],
        by_sort_and_size: dict[tuple[Term, int], list[_EvaluatedTerm]],
        size: int,
    ) -> Iterator[_EvaluatedTerm]:
        """Yield each operation at representatives whose sizes add up to `size` - 1."""
        for operation in operations:
            sorts = operation.argument_sorts
            for sizes in _iter_compositions(size - 1, len(sorts)):
                columns = [by_sort_and_size[key] for key in zip(sorts, sizes, strict=True)]
                for arguments in itertools.product(*columns):
                    term = Term(operation.name, tuple(argument.term for argument in arguments))
                    # A model has no table for a symbol that no fact mentions.
                    with suppress(RewriteLimitError, KeyError):
                        values = [
                            sample.apply_operation(term.head, [x.values[i] for x in arguments])
                            for i, sample in enumerate(self._samples)
                        ]
                        yield _EvaluatedTerm(term, operation.result_sort, values)


def _iter_compositions(total: int, part_count: int) -> Iterator[tuple[int, ...]]:
    """Yield the tuples of `part_count` positive integers that add up to `total`."""
    if part_count == 0:
        yield from [()] if total == 0 else []
        return
    for first in range(1, total + 1):
        yield from ((first, *rest) for rest in _iter_compositions(total - first, part_count - 1))


def _rank_generality(evaluated: _EvaluatedTerm) -> int:
    """Terms with more distinct variables come first, so that a law precedes its instances."""
    return -len(set(logic.iter_free_variables(evaluated.term)))


def _close_equation(equation: Equation, sorts: dict[str, Term]) -> Term:
    body = logic.make_equation(*equation)
    binders = [(Term(head), sorts[head]) for head in dict.fromkeys(logic.iter_free_variables(body))]
    return logic.renumber_variables(logic.make_forall(binders, body))
