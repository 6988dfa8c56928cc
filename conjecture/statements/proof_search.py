"""The provers' part of checking one statement: a schedule of methods that share its timeout."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from conjecture.statements.config import Effort
from conjecture.statements.core import logic
from conjecture.statements.judgement import VACUOUS_EVIDENCE, Judgement, SzsStatus, Verdict
from conjecture.statements.provers import portfolio
from conjecture.statements.provers.induction.schemes import Induction, iter_inductions
from conjecture.statements.provers.induction.theory import InductiveTheory
from conjecture.statements.provers.induction.unfolding import unfold_recurrences
from conjecture.statements.provers.induction.waterfall import Waterfall
from conjecture.statements.provers.models.finder import ModelFinder
from conjecture.statements.provers.models.tables import tabulate_model
from conjecture.statements.provers.premise_selection import PremiseSelector
from conjecture.statements.provers.problems import ProblemBuilder
from conjecture.statements.provers.runner import (
    Prover,
    ProverResult,
    ProverStatus,
    make_cvc5,
    run_prover_on_text,
)
from conjecture.statements.provers.smt_arithmetic import (
    DIVISION,
    build_arithmetic_problem,
    is_opaque_argument,
)
from conjecture.statements.provers.tff_arithmetic import build_tff_problem, uses_tff_arithmetic
from conjecture.statements.syntax.export import GOAL_NAME, Problem, make_problem
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.printer import Printer
from conjecture.terms import Term

# Fractions of the timeout.
ARITHMETIC_FRACTION = 0.2
INDUCTION_FRACTION = 0.25
NEGATION_FRACTION = 0.1
VALIDATION_FRACTION = 0.15
QUICK_MODEL_FRACTION = 0.15
LONG_MODEL_FRACTION = 0.3
MAX_QUICK_MODEL_SECONDS = 0.4
MAX_SMALL_THEORY_SYMBOLS = 12  # of a TPTP problem in which a model is sought before a proof
MIN_PROOF_SECONDS = 2.0  # in a larger TPTP problem, before any time is reserved for models
MAX_INDUCTION_VARIABLES = 2

_ARITHMETIC_PROVER = make_cvc5("nl-cov=true", "produce-models=true")
_TFF_PROVERS = (make_cvc5("nl-cov=true"), make_cvc5("mbqi=true"), make_cvc5("enum-inst=true"))
_ARITHMETIC_EVIDENCE = "by cvc5, in the arithmetic of real numbers and integers"


@dataclass(frozen=True)
class SearchContext:
    """What the searches for the statements of one library share."""

    language: Language
    effort: Effort
    allowed_mask: np.ndarray | None  # True for the facts that may be premises
    model_finder: ModelFinder
    inductive_theory: InductiveTheory | None
    get_selector: Callable[[], PremiseSelector]
    find_false_premise: Callable[[Sequence[str]], str]  # describes one, or returns ""
    evaluate_hints: Callable[[Term, ProverResult], Judgement | None]  # tests a solver's numbers


class ProofSearch:
    """Judges the well-typed `formula`, whose hypotheses held in `passed_case_count` tests."""

    def __init__(self, context: SearchContext, formula: Term, passed_case_count: int) -> None:
        self.context = context
        self.effort = context.effort
        self.library = context.language.library
        self.typer = context.language.typer
        self.formula = formula
        self.passed_case_count = passed_case_count
        self.runs: list[ProverResult] = []  # their times count against the timeout
        self._rewriting_seconds = 0.0
        has_hypotheses = len(logic.split_negation(formula)[1]) > 1
        self.may_be_vacuous = has_hypotheses and not passed_case_count

    def run(self) -> Judgement:
        """Return the judgement of the first method that has one, or else OPEN."""
        for method in self._iter_methods() if self.effort.timeout else ():
            if judgement := method():
                return judgement
        return Judgement(Verdict.OPEN, self._explain_open())

    def _iter_methods(self) -> Iterator[Callable[[], Judgement | None]]:
        """Yield the methods that apply, those that most often answer quickly first."""
        if uses_tff_arithmetic(self.library, self.formula):
            yield self._decide_tff_arithmetic
            return
        yield self._prove_without_division
        yield self._decide_by_arithmetic
        yield self._prove_by_waterfall
        yield partial(self._prove_by_induction, self._prove_case_by_arithmetic)
        reserved_fraction = NEGATION_FRACTION + INDUCTION_FRACTION * bool(self._inductions)
        if self._is_small_theory:
            seconds = min(self.effort.timeout * QUICK_MODEL_FRACTION, MAX_QUICK_MODEL_SECONDS)
            yield partial(self._refute_by_model, seconds)
            reserved_fraction += LONG_MODEL_FRACTION
        elif self.context.model_finder.is_applicable:
            spare_fraction = max(0, 1 - MIN_PROOF_SECONDS / self.effort.timeout)
            reserved_fraction += LONG_MODEL_FRACTION * spare_fraction
        yield partial(self._prove_from_premises, reserved_fraction)
        yield partial(self._prove_by_induction, self._prove_case_from_premises)
        # A checked model is better evidence than a proved negation, so it gets the first turn.
        negation_fraction = NEGATION_FRACTION / 2
        yield lambda: self._refute_by_model(self._get_remaining_seconds(negation_fraction))
        yield self._prove_negation

    @cached_property
    def _is_small_theory(self) -> bool:
        symbols = {*self.library.tables.usage_counts, *logic.collect_symbols(self.formula)}
        is_small = self.library.tables.is_typed or len(symbols) <= MAX_SMALL_THEORY_SYMBOLS
        return is_small and self.context.model_finder.is_applicable

    def _get_remaining_seconds(self, reserved_fraction: float = 0.0) -> float:
        spent_seconds = self._rewriting_seconds + sum(run.seconds for run in self.runs)
        return self.effort.timeout * (1 - reserved_fraction) - spent_seconds

    def _run_solver(self, solver: Prover, text: str, seconds: float) -> ProverResult:
        run = run_prover_on_text(solver, text, seconds, self.effort.memory)
        # A model of an arithmetic abstraction is not a countermodel of any premises.
        is_model = run.status == ProverStatus.COUNTERMODEL
        self.runs.append(replace(run, status=ProverStatus.UNKNOWN) if is_model else run)
        return run

    def _prove_arithmetic_claim(
        self, claim: Term, timeout_fraction: float, *, clear_denominators: bool = False
    ) -> bool:
        seconds = min(self.effort.timeout * timeout_fraction, self._get_remaining_seconds())
        text = build_arithmetic_problem(self.typer, claim, clear_denominators=clear_denominators)
        if not text:
            return False
        return self._run_solver(_ARITHMETIC_PROVER, text, seconds).status == ProverStatus.PROVED

    def _judge_arithmetic_proof(self, judgement: Judgement) -> Judgement:
        """Return `judgement`, unless arithmetic shows that the statement is vacuous."""
        claim = make_vacuity_claim(self.formula)
        if self.may_be_vacuous and self._prove_arithmetic_claim(claim, VALIDATION_FRACTION):
            return Judgement(Verdict.TRIVIAL, VACUOUS_EVIDENCE)
        return judgement

    def _prove_without_division(self) -> Judgement | None:
        divisors = [
            term.args[1]
            for term in self.formula.iter_subterms()
            if term.head == DIVISION and term.args[1:]
        ]
        if all(logic.is_numeral(divisor.head) for divisor in divisors):
            return None
        if self._prove_arithmetic_claim(self.formula, ARITHMETIC_FRACTION, clear_denominators=True):
            return self._judge_arithmetic_proof(Judgement(Verdict.PROVED, _ARITHMETIC_EVIDENCE))
        return None

    def _decide_by_arithmetic(self) -> Judgement | None:
        if self._prove_arithmetic_claim(self.formula, ARITHMETIC_FRACTION):
            return self._judge_arithmetic_proof(Judgement(Verdict.PROVED, _ARITHMETIC_EVIDENCE))
        if not self.runs:
            return None
        if judgement := self.context.evaluate_hints(self.formula, self.runs[-1]):
            return judgement
        if self._prove_arithmetic_claim(logic.negate(self.formula), NEGATION_FRACTION):
            return Judgement(Verdict.REFUTED, f"its negation is proved {_ARITHMETIC_EVIDENCE}")
        return None

    def _decide_tff_arithmetic(self) -> Judgement | None:
        """Give cvc5 the whole sorted problem, so that both of its answers are conclusive."""
        if not (text := build_tff_problem(self.library, self.formula)):
            evidence = "cvc5 cannot take it: it is ill sorted, or has `$rat` in nonlinear terms or "
            return Judgement(Verdict.OPEN, evidence + "beside `$real`")
        for index, solver in enumerate(_TFF_PROVERS):
            seconds = self._get_remaining_seconds() / (len(_TFF_PROVERS) - index)
            run = self._run_solver(solver, text, seconds)
            if run.status == ProverStatus.COUNTERMODEL:
                evidence = "cvc5 satisfied all the axioms and its negation, in arithmetic"
                return Judgement(
                    Verdict.REFUTED, evidence, refined_status=SzsStatus.COUNTER_SATISFIABLE
                )
            if run.status == ProverStatus.PROVED:
                return self._judge_tff_proof(solver, run)
        return None

    def _judge_tff_proof(self, solver: Prover, proof: ProverResult) -> Judgement:
        is_contradiction = GOAL_NAME not in proof.used_premises
        if len(proof.used_premises) > 1 and (axioms := build_tff_problem(self.library, None)):
            run = self._run_solver(solver, axioms, self.effort.timeout * VALIDATION_FRACTION)
            if run.status == ProverStatus.PROVED:
                proof, is_contradiction = run, True
        indices = sorted(int(label[1:]) for label in proof.used_premises if label != GOAL_NAME)
        facts = [self.library.facts[index].name for index in indices]
        if is_contradiction and facts:
            return _judge_contradiction(facts, facts)
        sources = f", from {', '.join(facts)}" if facts else ""
        return Judgement(Verdict.PROVED, _ARITHMETIC_EVIDENCE + sources, facts)

    def _refute_by_model(self, seconds: float) -> Judgement | None:
        if seconds <= 0 or not self.context.model_finder.is_applicable:
            return None
        search = self.context.model_finder.find_countermodel(self.formula, seconds)
        self.runs.append(search.run)
        if not (model := search.model):
            return None
        printer = Printer(self.context.language.overloads)
        variables = self.typer.bind_variables(logic.split_negation(self.formula)[0])
        counterexample = {
            printer.get_variable_name(variables[head]): str(element)
            for head, element in model.find_counterexample(self.formula).items()
        }
        assignment = ", ".join(f"{name} = {value}" for name, value in counterexample.items())
        evidence = f"false in a model of all the axioms, of size {model.size}"
        return Judgement(
            Verdict.REFUTED,
            f"{evidence}, for {assignment}" if assignment else evidence,
            counterexample=counterexample,
            model=tabulate_model(self.library, model),
            refined_status=SzsStatus.COUNTER_SATISFIABLE,
        )

    def _prove_by_waterfall(self) -> Judgement | None:
        theory = self.context.inductive_theory
        if not theory or theory.symbols.isdisjoint(logic.collect_symbols(self.formula)):
            return None

        def discharge(goal: Term) -> bool:
            has_time = self._get_remaining_seconds(1 - 2 * INDUCTION_FRACTION) > 0
            return has_time and self._prove_arithmetic_claim(goal, NEGATION_FRACTION)

        start = time.process_time()
        seconds = self.effort.timeout * INDUCTION_FRACTION
        proof = Waterfall(theory, discharge).prove(self.formula, seconds)
        self._rewriting_seconds += time.process_time() - start
        if not proof:
            return None
        evidence = (
            f"by {self._describe_induction(proof.variable)}" if proof.variable else "by rewriting"
        )
        evidence += f" from {', '.join(proof.premises) or 'the constructors alone'}"
        if lemmas := "; ".join(map(self.context.language.show, proof.lemmas)):
            evidence += f", with these lemmas, proved by induction: {lemmas}"
        return Judgement(Verdict.PROVED, evidence, proof.premises)

    def _describe_induction(self, variable: Term) -> str:
        variables = self.typer.bind_variables(logic.split_negation(self.formula)[0])
        printer = Printer(self.context.language.overloads)
        names = {head: printer.get_variable_name(node) for head, node in variables.items()}
        return f"induction on {names[variable.head]}"

    @cached_property
    def _inductions(self) -> list[Induction]:
        """The inductions on variables that some symbol outside arithmetic depends on."""
        inductions = iter_inductions(self.typer, self.formula)
        relevant = [x for x in inductions if is_opaque_argument(x.variable, self.formula)]
        return relevant[::-1][:MAX_INDUCTION_VARIABLES]

    def _prove_by_induction(
        self, prove_case: Callable[[Term], Sequence[str] | None]
    ) -> Judgement | None:
        """`prove_case` returns the premises of a proof of its argument, or None."""
        for induction in self._inductions:
            premises: dict[str, None] = {}  # an ordered set
            for case in induction.cases:
                if (case_premises := prove_case(case)) is None:
                    break
                premises |= dict.fromkeys(case_premises)
            else:
                method = self._describe_induction(induction.variable)
                evidence = f"by {method}, from {', '.join(premises) or 'arithmetic'}"
                facts = [name for name in premises if name in self.library.tables.fact_indices]
                return self._judge_arithmetic_proof(Judgement(Verdict.PROVED, evidence, facts))
        return None

    def _prove_case_by_arithmetic(self, case: Term) -> Sequence[str] | None:
        indices = self._builder.ranked_facts[: self.effort.premises].tolist()
        facts = [self.library.facts[index] for index in indices]
        unfolded_case, premises = unfold_recurrences(self.typer, case, facts)
        if not self._prove_arithmetic_claim(unfolded_case, NEGATION_FRACTION):
            return None
        return None if self.context.find_false_premise(premises) else premises

    def _prove_case_from_premises(self, case: Term) -> Sequence[str] | None:
        seconds = self._get_remaining_seconds(NEGATION_FRACTION) * 0.75
        if seconds < portfolio.MIN_SECONDS:
            return None
        schedule = portfolio.choose_schedule(self.library, case, is_induction_case=True)
        found = self._find_proof(self._make_builder(case).build_problem, seconds, schedule)
        if not found or self._find_flaw(*found):
            return None
        return found[0].used_premises

    def _make_builder(self, goal: Term) -> ProblemBuilder:
        context = self.context
        return ProblemBuilder(context.get_selector(), self.typer, goal, context.allowed_mask)

    @cached_property
    def _builder(self) -> ProblemBuilder:
        return self._make_builder(self.formula)

    def _find_proof(
        self,
        build_problem: Callable[[int, int], Problem],
        seconds: float,
        schedule: Sequence[portfolio.Strategy] | None = None,
    ) -> tuple[ProverResult, Problem] | None:
        """Return a proof and the problem that it solves. `schedule` defaults to the statement's."""
        problems = []

        def record_problem(premise_count: int, background_count: int) -> Problem:
            problems.append(build_problem(premise_count, background_count))
            return problems[-1]

        schedule = schedule or portfolio.choose_schedule(self.library, self.formula)
        for run in portfolio.run_portfolio(record_problem, self.effort, seconds, schedule):
            self.runs.append(run)
            if run.has_proof:
                return run, problems[-1]
        return None

    def _prove_from_premises(self, reserved_fraction: float) -> Judgement | None:
        seconds = self._get_remaining_seconds(reserved_fraction)
        if not (found := self._find_proof(self._builder.build_problem, seconds)):
            return None
        return self.validate_proof(*found)

    def validate_proof(self, proof: ProverResult, problem: Problem) -> Judgement:
        """Judge the formula by `proof`, unless it is vacuous or the premises are flawed."""
        return self._find_flaw(proof, problem) or self._judge_proof(proof, problem)

    def _prove_negation(self) -> Judgement | None:
        if self.formula == logic.FALSE:
            return None  # only a model shows that the premises are satisfiable
        problem = self._builder.build_problem(self.effort.premises, negate_goal=True)
        # The model search before it may overrun, which must not consume this method's share.
        seconds = max(self._get_remaining_seconds(), self.effort.timeout * NEGATION_FRACTION)
        if not (found := self._find_proof(lambda *_: problem, seconds)):
            return None
        proof, _ = found
        evidence = f"its negation is proved {_describe_proof(proof)}"
        return self._find_flaw(*found) or Judgement(
            Verdict.REFUTED, evidence, self._list_facts(proof)
        )

    def _list_facts(self, proof: ProverResult) -> list[str]:
        return [name for name in proof.used_premises if name in self.library.tables.fact_indices]

    def _find_flaw(self, proof: ProverResult, problem: Problem) -> Judgement | None:
        """Return an OPEN judgement if the premises of `proof` are inconsistent or false."""
        needs_check = not self.library.tables.is_trusted and not _has_trivial_model(problem)
        if proof.status == ProverStatus.PROVED and proof.used_premises and needs_check:
            seconds = self.effort.timeout * VALIDATION_FRACTION
            if found := self._find_proof(lambda *_: replace(problem, goal=None), seconds):
                proof, _ = found
        facts = self._list_facts(proof)
        if proof.status == ProverStatus.CONTRADICTORY:
            return _judge_contradiction(proof.used_premises, facts)
        if refutation := self.context.find_false_premise(facts):
            evidence = f"the proof found rests on a false premise: {refutation}"
            return Judgement(Verdict.OPEN, evidence, facts)
        return None

    def _judge_proof(self, proof: ProverResult, problem: Problem) -> Judgement:
        facts = self._list_facts(proof)
        if not proof.used_premises:
            return Judgement(Verdict.TRIVIAL, "it follows from logic and the types of its terms")
        if self.may_be_vacuous:
            vacuity = make_problem(self.library, [], make_vacuity_claim(self.formula))
            axioms = [(name, x) for name, x in problem.axioms if name in proof.used_premises]
            vacuity = replace(vacuity, axioms=[*axioms, *vacuity.axioms])
            if self._find_proof(lambda *_: vacuity, self.effort.timeout * VALIDATION_FRACTION / 2):
                return Judgement(Verdict.TRIVIAL, VACUOUS_EVIDENCE, facts)
        return Judgement(Verdict.PROVED, _describe_proof(proof), facts)

    def _explain_open(self) -> str:
        effort = self.effort
        notes = []
        if self.passed_case_count:
            notes.append(f"no counterexample (cases tried: {self.passed_case_count})")
        if self.runs:
            notes.append(
                f"no proof in {effort.timeout:g} s from at most {effort.premises} premises"
            )
            notes += ["no finite model found"] * self.context.model_finder.is_applicable
        else:
            notes.append("no prover was run")
        if any(run.status == ProverStatus.COUNTERMODEL for run in self.runs):
            notes.append("some selected premises have a countermodel, which refutes nothing")
        failures = [run for run in self.runs if run.status == ProverStatus.FAILED]
        notes += dict.fromkeys(f"{failure.prover} {failure.error}" for failure in failures)
        return "; ".join(notes)


def make_vacuity_claim(formula: Term) -> Term:
    """Return the claim that no well-typed values satisfy all the hypotheses of `formula`."""
    binders, literals = logic.split_negation(formula)
    return logic.make_forall(binders, logic.negate(logic.conjoin(literals[:-1])))


def _has_trivial_model(problem: Problem) -> bool:
    """Return whether the axioms hold on one element of which every predicate is true."""

    def evaluate(formula: Term) -> bool:
        match formula:
            case Term("not", (operand,)):
                return not evaluate(operand)
            case Term("iff", (left, right)):
                return evaluate(left) == evaluate(right)
            case Term("and", operands):
                return all(map(evaluate, operands))
            case Term("for", (_, _, body)):
                return evaluate(body)
        return True

    return all(evaluate(axiom) for _, axiom in problem.axioms)


def _judge_contradiction(premises: Sequence[str], facts: Sequence[str]) -> Judgement:
    evidence = f"these premises contradict each other: {', '.join(premises)}"
    return Judgement(Verdict.OPEN, evidence, facts, refined_status=SzsStatus.CONTRADICTORY_AXIOMS)


def _describe_proof(proof: ProverResult) -> str:
    return f"by {proof.prover} from {', '.join(proof.used_premises) or 'logic alone'}"
