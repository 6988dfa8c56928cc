"""The checks on a statement, cheapest first: types, subsumption, evaluation, then provers.

    checker = Checker(load_library())
    checker.check(checker.language.parse("n gcd m = n div m")).verdict == "refuted"

A Checker caches types, clauses and compiled definitions, so reuse one for many statements.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from conjecture.statements.config import Effort
from conjecture.statements.core import logic
from conjecture.statements.core.library import Fact, Library
from conjecture.statements.judgement import VACUOUS_EVIDENCE, Judgement, SzsStatus, Verdict
from conjecture.statements.proof_search import ProofSearch, SearchContext, make_vacuity_claim
from conjecture.statements.provers.induction.instances import InstanceTester
from conjecture.statements.provers.induction.theory import InductiveTheory
from conjecture.statements.provers.induction.waterfall import Waterfall
from conjecture.statements.provers.models.finder import ModelFinder
from conjecture.statements.provers.premise_selection import PremiseSelector
from conjecture.statements.provers.problems import ProblemBuilder
from conjecture.statements.provers.runner import ProverResult
from conjecture.statements.provers.subsumption import Subsumer
from conjecture.statements.semantics.counterexamples import (
    SearchResult,
    evaluates_to_true,
    find_counterexample,
    format_variable_value,
)
from conjecture.statements.semantics.evaluator import Evaluator
from conjecture.statements.semantics.residues import prove_by_residues
from conjecture.statements.syntax.export import Problem
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.printer import Printer
from conjecture.statements.types.inference import Typer
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term

PREMISE_TRIALS = 100  # of the search for a counterexample to each theorem that a verdict uses
DEFINITION_CHECK_SECONDS = 0.5  # for deriving one fact of a theory from its recursive definitions


class _MaskedIndices:
    """The indices at which `mask` is True, as a container."""

    def __init__(self, mask: np.ndarray) -> None:
        self.mask = mask

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and bool(self.mask[index])


class Checker:
    """Checks statements against `library`, using only facts for which `allowed_mask` is True."""

    def __init__(
        self, library: Library, effort: Effort | None = None, allowed_mask: np.ndarray | None = None
    ) -> None:
        self.library = library
        self.effort = effort or Effort()
        self.allowed_mask = allowed_mask
        self._allowed_facts = None if allowed_mask is None else _MaskedIndices(allowed_mask)
        self.typer = Typer(library, self._allowed_facts)
        self.language = Language(library, self.typer)
        self.subsumer = Subsumer(self.typer)
        self.evaluator = Evaluator(self.typer)
        self.model_finder = ModelFinder(library, self.effort.memory)
        self._theorem_refutations: dict[str, str] = {}  # name -> description, or "" if none

    @cached_property
    def selector(self) -> PremiseSelector:
        return PremiseSelector(self.library)

    @cached_property
    def inductive_theory(self) -> InductiveTheory | None:
        return InductiveTheory(self.evaluator) if self.library.tables.inductive_types else None

    def check(self, formula: Term) -> Judgement:
        """Run all the checks on `formula`. Any Term is accepted; a malformed one is ill-typed."""
        try:
            formula = self.language.type_check(formula)
        except IllTypedError as error:
            return Judgement(Verdict.ILL_TYPED, str(error))
        if judgement := self.check_known_or_trivial(formula):
            if not (warning := self._find_false_premise(judgement.premises)):
                return judgement
            if judgement.verdict == Verdict.KNOWN:
                return replace(judgement, evidence=f"{judgement.evidence}; but beware: {warning}")
        judgement, search = self.check_on_values(formula, self.effort.trials)
        return judgement or self.run_provers(formula, search.passed_case_count)

    def check_on_values(
        self, formula: Term, trial_count: int, max_seconds: float | None = None
    ) -> tuple[Judgement | None, SearchResult]:
        """Evaluate the well-typed `formula`. The judgement is None if that decides nothing."""
        search = find_counterexample(self.evaluator, formula, trial_count, max_seconds=max_seconds)
        return self._judge_search_result(formula, search) or self.refute_on_terms(formula), search

    def check_known_or_trivial(self, formula: Term) -> Judgement | None:
        """Return a KNOWN or TRIVIAL judgement on the well-typed `formula`, or None."""
        match = self.subsumer.find_subsuming_fact(formula, self._allowed_facts)
        if match and match.is_equivalent:
            return Judgement(Verdict.KNOWN, f"it is {match.fact.name}", [match.fact.name])
        if reason := self.subsumer.explain_triviality(formula):
            return Judgement(Verdict.TRIVIAL, reason)
        if match:
            name = match.fact.name
            return Judgement(Verdict.TRIVIAL, f"an instance of {name}", [name])
        return None

    def search_counterexample(self, formula: Term) -> SearchResult:
        return find_counterexample(self.evaluator, formula, self.effort.trials)

    def refute_on_terms(self, formula: Term) -> Judgement | None:
        """Return a REFUTED judgement if `formula` fails on constructor terms, or else None."""
        theory = self.inductive_theory
        if not theory or theory.symbols.isdisjoint(logic.collect_symbols(formula)):
            return None
        instance = InstanceTester(theory).find_counterexample(
            formula, self.effort.trials, assume_distinct=self._has_term_model
        )
        if not instance:
            return None
        printer = Printer(self.language.overloads)
        variables = self.typer.bind_variables(logic.split_negation(formula)[0])
        parameters = self.typer.bind_variables(instance.parameters)
        counterexample = {
            printer.get_variable_name(variables[head]): printer.format_term(
                self.typer.intern_term(value, parameters)
            )
            for head, value in instance.values.items()
        }
        assignment = ", ".join(f"{name} = {text}" for name, text in counterexample.items())
        evidence = f"false for {assignment}" if assignment else "false by the defining equations"
        if len(parameters) > 1 and self._has_term_model:
            names = ", ".join(map(printer.get_variable_name, parameters.values()))
            evidence += f", where {names} are distinct"
        status = SzsStatus.COUNTER_SATISFIABLE if self._has_term_model else None
        return Judgement(Verdict.REFUTED, evidence, (), counterexample, refined_status=status)

    @cached_property
    def _has_term_model(self) -> bool:
        """Whether constructor terms over any set of elements satisfy every fact of the library.

        They do if the definitions terminate, and the other facts follow from them by induction.
        """
        theory = self.inductive_theory
        assert theory is not None
        waterfall = Waterfall(theory)
        return theory.is_well_defined and all(
            waterfall.prove(fact.formula, DEFINITION_CHECK_SECONDS)
            for fact in (*theory.unrelated_axioms, *theory.other_facts)
        )

    def _find_false_premise(self, premises: Sequence[str]) -> str:
        """Describe the first theorem in `premises` that has a counterexample; "" if none has."""
        if not self.library.tables.builtin_constructors:
            return ""
        for fact in map(self.library.get_fact, premises):
            if fact.kind == "theorem" and (refutation := self._refute_theorem(fact)):
                return refutation
        return ""

    def _refute_theorem(self, theorem: Fact) -> str:
        if theorem.name not in self._theorem_refutations:
            search = find_counterexample(self.evaluator, theorem.formula, PREMISE_TRIALS)
            refutation = ""
            if search.truth_value is False:
                evidence = self._judge_counterexample(theorem.formula, search).evidence
                refutation = f"{theorem.name} is {evidence}"
            self._theorem_refutations[theorem.name] = refutation
        return self._theorem_refutations[theorem.name]

    def _judge_search_result(self, formula: Term, search: SearchResult) -> Judgement | None:
        if search.truth_value is None:
            return None
        if not search.truth_value:
            return self._judge_counterexample(formula, search)
        # The types of the variables are hypotheses too, as in `being prime Element of 2`.
        if evaluates_to_true(self.evaluator, make_vacuity_claim(formula)):
            return Judgement(Verdict.TRIVIAL, VACUOUS_EVIDENCE)
        return Judgement(Verdict.PROVED, "by exact evaluation of every case")

    def _judge_counterexample(self, formula: Term, search: SearchResult) -> Judgement:
        printer = Printer(self.language.overloads)
        counterexample = {}
        for variable, value in search.counterexample:
            name = printer.get_variable_name(variable)
            text = format_variable_value(self.evaluator, formula, variable, name, value)
            counterexample[name] = text
        assignment = ", ".join(f"{name} = {text}" for name, text in counterexample.items())
        evidence = f"false for {assignment}" if assignment else "false by exact evaluation"
        return Judgement(Verdict.REFUTED, evidence, (), counterexample)

    def build_problem(self, formula: Term) -> Problem:
        """Return the provers' problem for the well-typed `formula`, with the most premises."""
        builder = ProblemBuilder(self.selector, self.typer, formula, self.allowed_mask)
        return builder.build_problem(self.effort.premises)

    def run_provers(
        self, formula: Term, passed_case_count: int = 0, selector: PremiseSelector | None = None
    ) -> Judgement:
        """Judge the well-typed `formula` by the provers alone.

        A positive `passed_case_count` shows that its hypotheses are satisfiable. `selector`
        replaces the checker's own ranking of the premises.
        """
        if self.effort.timeout and (
            judgement := self._prove_by_residues(formula, passed_case_count)
        ):
            return judgement
        return ProofSearch(self._build_context(selector), formula, passed_case_count).run()

    def judge_proof(
        self, formula: Term, passed_case_count: int, proof: ProverResult, problem: Problem
    ) -> Judgement:
        """Like `run_provers`, for a `proof` of `problem` that the caller found for `formula`."""
        search = ProofSearch(self._build_context(), formula, passed_case_count)
        return search.validate_proof(proof, problem)

    def _build_context(self, selector: PremiseSelector | None = None) -> SearchContext:
        return SearchContext(
            language=self.language,
            effort=self.effort,
            allowed_mask=self.allowed_mask,
            model_finder=self.model_finder,
            inductive_theory=self.inductive_theory if self.allowed_mask is None else None,
            get_selector=lambda: selector or self.selector,
            find_false_premise=self._find_false_premise,
            evaluate_hints=self._evaluate_hints,
        )

    def _prove_by_residues(self, formula: Term, passed_case_count: int) -> Judgement | None:
        # A split by the modulus 1 uses only bounds, which the prover for arithmetic handles.
        if (modulus := prove_by_residues(self.evaluator, formula) or 1) == 1:
            return None
        if not passed_case_count and prove_by_residues(self.evaluator, make_vacuity_claim(formula)):
            return Judgement(Verdict.TRIVIAL, VACUOUS_EVIDENCE)
        return Judgement(Verdict.PROVED, f"by cases on the residues modulo {modulus}")

    def _evaluate_hints(self, formula: Term, run: ProverResult) -> Judgement | None:
        """Search for a counterexample, starting from the numbers in the model of `run`."""
        hints = {int(name[1:]): value for name, value in run.model.items() if name[0] == "v"}
        if not hints:
            return None
        search = find_counterexample(self.evaluator, formula, PREMISE_TRIALS, hints)
        return self._judge_search_result(formula, search)
