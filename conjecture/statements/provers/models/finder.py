"""The search for finite models of all the facts of a library.

    finder = ModelFinder(load_library("groups.miz"))
    models = list(finder.iter_models(seconds=2))
    countermodel = finder.find_countermodel(formula, seconds=1).model

cvc5 proposes a model, which is accepted only if `FiniteModel` evaluates every fact to true in it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from conjecture.statements.config import Effort
from conjecture.statements.core import logic
from conjecture.statements.core.library import Library, decode_term
from conjecture.statements.provers.models.model import EvaluationLimitError, FiniteModel
from conjecture.statements.provers.problems import iter_distinctness_axioms
from conjecture.statements.provers.runner import (
    Prover,
    ProverResult,
    ProverStatus,
    make_cvc5,
    run_prover_on_text,
)
from conjecture.statements.syntax.export import (
    Problem,
    format_smt_problem,
    make_problem,
    name_smt_symbols,
)
from conjecture.statements.syntax.tptp_sorts import is_arithmetic_symbol
from conjecture.terms import Term

MAX_FACT_COUNT = 1_000  # of a library whose models are searched for
MAX_SAMPLE_SIZE = 6  # the largest lower bound on a type's size that `iter_models` requests
_SAMPLE_TIME_FRACTION = 0.25  # of the timeout of `iter_models`, for one search

MODEL_SOLVER = make_cvc5("finite-model-find=true", "produce-models=true")


@dataclass(frozen=True)
class ModelSearch:
    model: FiniteModel | None
    run: ProverResult  # its status is COUNTERMODEL only if there is a `model`


class ModelFinder:
    """Finds finite models of `library`. `memory_mib` limits each solver run."""

    def __init__(self, library: Library, memory_mib: int = Effort.memory) -> None:
        self.library = library
        self.memory_mib = memory_mib

    @cached_property
    def is_applicable(self) -> bool:
        """Whether the library is small, and its facts are all that constrains its symbols.

        Built-in symbols, typed numerals and recursive inductive types need infinite models.
        """
        tables = self.library.tables
        return (
            len(self.library.facts) <= MAX_FACT_COUNT
            and not tables.builtin_constructors
            and not decode_term(tables.numeral_type).args
            and not any(map(self._is_recursive_type, tables.inductive_types))
            and all(map(_is_uninterpreted, self._facts))
        )

    def _is_recursive_type(self, mode: str) -> bool:
        constructors = map(self.library.get_constructor, self.library.tables.inductive_types[mode])
        return any(logic.make_type([Term(mode)]) in x.loci for x in constructors if x)

    @cached_property
    def _facts(self) -> list[Term]:
        return [fact.formula for fact in self.library.facts]

    def find_countermodel(
        self, formula: Term, seconds: float, solver: Prover = MODEL_SOLVER
    ) -> ModelSearch:
        """Search, for `seconds` of CPU time, for a model in which the closed `formula` is false."""
        if not self.is_applicable or not _is_uninterpreted(formula):
            return ModelSearch(None, ProverResult(solver.name, ProverStatus.UNKNOWN))
        formulas = [*self._facts, logic.negate(formula)]
        formulas += iter_distinctness_axioms(logic.collect_symbols(Term("and", tuple(formulas))))
        problem = make_problem(self.library, [("", axiom) for axiom in formulas], None)
        run = run_prover_on_text(solver, format_smt_problem(problem), seconds, self.memory_mib)
        if run.status != ProverStatus.COUNTERMODEL:
            return ModelSearch(None, run)
        with suppress(KeyError, ValueError, EvaluationLimitError):
            model = _decode_model(problem, run)
            if all(map(model.satisfies, formulas)):
                return ModelSearch(model, run)
        error = "reported a finite model that could not be confirmed, so it was discarded"
        return ModelSearch(None, replace(run, status=ProverStatus.FAILED, error=error))

    def iter_models(self, seconds: float) -> Iterator[FiniteModel]:
        """Yield varied models, until `seconds` of CPU time are spent. Nothing if not applicable.

        Each falsifies a law that all the earlier ones satisfy: that a type has fewer than n
        members, or that an operation is commutative, idempotent or associative.
        """
        models: list[FiniteModel] = []
        remaining_seconds = seconds
        for law in self._iter_degenerate_laws() if self.is_applicable else ():
            if remaining_seconds <= 0:
                return
            if any(_falsifies(model, law) for model in models):
                continue
            time_slice = min(remaining_seconds, seconds * _SAMPLE_TIME_FRACTION)
            search = self.find_countermodel(law, time_slice)
            remaining_seconds -= search.run.seconds
            if search.model:
                models.append(search.model)
                yield search.model

    def _iter_degenerate_laws(self) -> Iterator[Term]:
        constructors = list(self.library.constructors)
        types = [logic.make_type([x.form]) for x in constructors if x.kind == "mode" and not x.loci]
        yield from (_make_size_bound(types or [logic.SET], size) for size in (2, 3))
        for constructor in constructors:
            loci = constructor.loci
            if constructor.kind == "functor" and len(loci) == 2 and loci[0] == loci[1]:
                yield from _iter_binary_laws(constructor.name, loci[0])
        for size in range(4, MAX_SAMPLE_SIZE + 1):
            yield _make_size_bound(types or [logic.SET], size)


def _is_uninterpreted(formula: Term) -> bool:
    return not any(
        term.head in ("the", "setof") or is_arithmetic_symbol(term.head)
        for term in formula.iter_subterms()
    )


def _falsifies(model: FiniteModel, law: Term) -> bool:
    return logic.collect_symbols(law) - {"="} <= model.tables.keys() and not model.satisfies(law)


def _make_size_bound(types: Sequence[Term], size: int) -> Term:
    """Return the formula that one of `types` has fewer than `size` members."""
    bounds = []
    for type_ in types:
        binders = logic.make_numbered_binders([type_] * size)
        pairs = combinations([variable for variable, _ in binders], 2)
        collision = logic.disjoin(logic.make_equation(*pair) for pair in pairs)
        bounds.append(logic.make_forall(binders, collision))
    return logic.disjoin(bounds)


def _iter_binary_laws(head: str, type_: Term) -> Iterator[Term]:
    """Yield the commutativity, idempotence and associativity of `head` on `type_`."""

    def apply_head(*args: Term) -> Term:
        return Term(head, args)

    binders = logic.make_numbered_binders([type_] * 3)
    x, y, z = (variable for variable, _ in binders)
    for sides in (
        (apply_head(x, y), apply_head(y, x)),
        (apply_head(x, x), x),
        (apply_head(apply_head(x, y), z), apply_head(x, apply_head(y, z))),
    ):
        yield logic.make_forall(binders, logic.make_equation(*sides))


def _decode_model(problem: Problem, run: ProverResult) -> FiniteModel:
    """Return the model in `run`. Raise KeyError or ValueError if its tables are malformed."""
    size = run.tables["U"][0]
    tables = {}
    for head, symbol in name_smt_symbols(problem).items():
        table = np.array(run.tables[symbol.name]).reshape([size] * symbol.arity)
        if size < 1 or (not symbol.is_predicate and table.max() >= size):
            raise ValueError(f"the table of {symbol.name} is outside a domain of size {size}")
        tables[head] = table.astype(bool) if symbol.is_predicate else table
    return FiniteModel(size, tables)
