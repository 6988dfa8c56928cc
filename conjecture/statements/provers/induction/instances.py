"""The search for a counterexample among constructor terms, such as `cons(item1, nil)`.

The members of an element type such as `Item` are *parameters*: variables that stand for arbitrary
members. They may be assumed distinct only if the theory has a model in which they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice, product
from random import Random

from conjecture.statements.core import logic
from conjecture.statements.core.logic import FALSE, TRUE, Binder
from conjecture.statements.provers.induction.rewriting import RewriteLimitError, Rewriter
from conjecture.statements.provers.induction.schemes import list_constructor_cases
from conjecture.statements.provers.induction.theory import InductiveTheory
from conjecture.statements.semantics.interpretations import EMPTY_SET
from conjecture.terms import Term

PARAMETER_COUNT = 3  # of each element type
MAX_VALUE_COUNT = 16  # the smallest constructor terms of each type, which are enumerated
MAX_RANDOM_DEPTH = 7  # of the constructor terms in the second half of the trials
MAX_RANDOM_SIZE = 40


@dataclass(frozen=True)
class Instance:
    values: Mapping[str, Term]  # by the head of a variable
    parameters: Sequence[Binder]  # the free variables of `values`


class InstanceTester:
    """Evaluates statements of `theory` on constructor terms, by rewriting."""

    def __init__(self, theory: InductiveTheory) -> None:
        self.theory = theory
        self._parameter_types: dict[Term, Term] = {}
        self._small_values: dict[tuple[Term, int], list[Term]] = {}

    def find_counterexample(
        self, formula: Term, trial_count: int, *, assume_distinct: bool
    ) -> Instance | None:
        """Return values of the outer variables for which `formula` rewrites to false."""
        binders, literals = logic.split_negation(formula)
        rewriter = self.theory.rewriter
        evaluate_atom = self._evaluate_atom if assume_distinct else rewriter.evaluate_atom
        rewriter = Rewriter(rewriter.rules, rewriter.constructor_modes, evaluate_atom)
        negation = logic.conjoin(literals)
        heads = [variable.head for variable, _ in binders]
        for values in self._iter_assignments([type_ for _, type_ in binders], trial_count):
            assignment = dict(zip(heads, values, strict=True))
            with suppress(RewriteLimitError):
                if rewriter.normalize(logic.renumber_variables(negation, assignment)) == TRUE:
                    leaves = set(Term("and", values).iter_subterms())
                    parameters = [x for x in self._parameter_types.items() if x[0] in leaves]
                    return Instance(assignment, parameters)
        return None

    def _evaluate_atom(self, term: Term) -> Term:
        if term.head == "=" and all(side in self._parameter_types for side in term.args):
            left, right = map(self._parameter_types.get, term.args)
            return FALSE if left == right else term
        return self.theory.rewriter.evaluate_atom(term)

    def _iter_assignments(self, types: list[Term], trial_count: int) -> Iterator[tuple[Term, ...]]:
        """Yield tuples of small values, smallest first, and then tuples of random values."""
        columns = [self._list_small_values(type_, MAX_RANDOM_DEPTH) for type_ in types]
        if not all(columns):
            return
        bound = sum(len(column) - 1 for column in columns)
        small = chain.from_iterable(_iter_tuples(columns, total) for total in range(bound + 1))
        yield from islice(small, trial_count // 2)
        rng = Random(0)
        for trial in range(trial_count // 2 if types else 0):
            depth = 2 + 2 * trial * (MAX_RANDOM_DEPTH - 1) // trial_count
            yield tuple(self._sample_value(type_, depth, count(), rng) for type_ in types)

    def _list_small_values(self, type_: Term, depth: int) -> list[Term]:
        """Return the smallest values of `type_` whose constructors nest at most `depth` deep."""
        if (type_, depth) not in self._small_values:
            if cases := list_constructor_cases(self.theory.library, type_, "$x"):
                values: list[Term] = []
                for case in cases if depth else ():
                    columns = [self._list_small_values(x, depth - 1) for _, x in case.binders]
                    applications = (Term(case.value.head, args) for args in product(*columns))
                    values += islice(applications, MAX_VALUE_COUNT**2)
                values.sort(key=lambda value: sum(1 for _ in value.iter_subterms()))
            else:
                values = self._list_elements(type_)
            self._small_values[type_, depth] = values[:MAX_VALUE_COUNT]
        return self._small_values[type_, depth]

    def _list_elements(self, type_: Term) -> list[Term]:
        """Return numerals of `type_`, or else parameters; none if `type_` may be empty."""
        library, typer = self.theory.library, self.theory.typer
        if any(logic.iter_free_variables(type_)):
            return []
        if EMPTY_SET in library.tables.builtin_constructors:
            type_node = typer.intern_term(type_, {})
            numerals = map(Term, (EMPTY_SET, "1", "2", "3"))
            if values := [
                x for x in numerals if typer.has_type(typer.intern_term(x, {}), type_node)
            ]:
                return values
        if not self.theory.is_inhabited_mode(type_):
            return []
        name = "set"
        if type_.args:
            notation_index = library.tables.notations_by_head[type_.args[0].head][0]
            name = library.notations[notation_index].symbol.lower()
        parameters = [logic.make_variable(f"{name}_{n + 1}") for n in range(PARAMETER_COUNT)]
        if any(self._parameter_types.setdefault(x, type_) != type_ for x in parameters):
            return []  # the names of two modes differ only in case
        return parameters

    def _sample_value(self, type_: Term, depth: int, sizes: Iterator[int], rng: Random) -> Term:
        """Return a random value of `type_`. `sizes` counts the constructors sampled so far."""
        cases = [
            case
            for case in list_constructor_cases(self.theory.library, type_, "$x")
            if case.binders and all(self._list_small_values(x, 3) for _, x in case.binders)
        ]
        if not cases or depth <= 1 or next(sizes) > MAX_RANDOM_SIZE or rng.random() < 0.15:
            return rng.choice(self._list_small_values(type_, MAX_RANDOM_DEPTH)[:4])
        case = rng.choice(cases)
        args = (self._sample_value(locus, depth - 1, sizes, rng) for _, locus in case.binders)
        return Term(case.value.head, tuple(args))


def _iter_tuples(columns: Sequence[Sequence[Term]], total: int) -> Iterator[tuple[Term, ...]]:
    """Yield the tuples with one value from each of `columns` whose indices sum to `total`."""
    if not columns:
        yield from [()] if total == 0 else []
        return
    for index, value in enumerate(columns[0][: total + 1]):
        yield from ((value, *rest) for rest in _iter_tuples(columns[1:], total - index))
