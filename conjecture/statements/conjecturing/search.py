"""The search for conjectures from one prompt, within a limit of CPU time.

Each round evaluates a batch of proposals on a few values, which refutes many and costs little. The
verdict ranker orders the rest for subsumption and one short prover run each. The time that remains
goes to the full checker, on the open candidates that will be shown.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

from conjecture.statements.checker import Checker, Judgement, Verdict
from conjecture.statements.conjecturing.config import ConjectureConfig, ProposerName
from conjecture.statements.conjecturing.corollaries import ROUND_COUNT, ForwardChainer
from conjecture.statements.conjecturing.proposal import Derivation, Proposal
from conjecture.statements.conjecturing.proposer import Proposer
from conjecture.statements.conjecturing.quick_prover import Proof, QuickProver
from conjecture.statements.conjecturing.repair import (
    collect_hypothesis_templates,
    repair_statement,
)
from conjecture.statements.conjecturing.triviality import (
    TrivialityJudge,
    denies_equality_or_membership,
)
from conjecture.statements.conjecturing.variants import drop_adjectives, drop_hypotheses
from conjecture.statements.conjecturing.verdict_ranker import (
    Features,
    extract_features,
    load_ranker,
)
from conjecture.statements.core.logic import collect_symbols, split_negation
from conjecture.statements.edits.deduplication import StatementSet
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.exploration.explorer import Explorer
from conjecture.statements.judgement import VACUOUS_EVIDENCE
from conjecture.statements.provers.smt_arithmetic import (
    build_arithmetic_problem,
    is_opaque_argument,
)
from conjecture.statements.semantics.counterexamples import SearchResult, rejects_all_samples
from conjecture.statements.semantics.evaluator import DEFAULT_MAX_SECONDS
from conjecture.statements.semantics.shrinking import has_number_type
from conjecture.terms import Term

PROPOSALS_PER_CONJECTURE = 40  # a round takes this many, times `beam`
SCREENING_TRIALS = 40
SCREENING_TEST_SECONDS = 0.015  # of CPU time, for those trials
RETEST_TRIALS = 120  # before a prover run
RETEST_SECONDS = 0.05
REPAIRS_PER_CONJECTURE = 1  # a round tries this many, times `beam`
MAX_GENERALIZATION_RUNS = 6  # of a prover, for one proved candidate
# The factor of its priority, for another prover on a tested candidate that screening left open.
RETRY_FACTOR = 0.4
UNTESTED_RETRY_FACTOR = 0.1  # an untested one is more likely to be false
# Factors of the priority of the pending edits of the statement that a screened candidate edits.
SIBLING_FACTORS = {Verdict.OPEN: 0.85, Verdict.PROVED: 1.1}
RETYPED_FACTOR = 0.25  # for one that differs from a screened one only in its variables' types
FIRST_ANALOGUE_BONUS = 4  # the closest analogues are what a reader expects to see judged
SUBSUMPTION_COST = 0.15  # of screening a known or trivial candidate, relative to an open one
MIN_OPEN_COUNT = 2  # open candidates that are shown even if none is proved
RELATED_THEOREM_COUNT = 150  # whose hypotheses are tried in repairs
# The fractions of the remaining time at which the phases of a round end.
_CHAINING_FRACTION = 0.05
_EVALUATION_FRACTION = 0.3
_REPAIR_FRACTION = 0.1
_SCREENING_FRACTION = 0.9


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its provers; on Windows, of this process alone."""
    return sum(os.times()[:4])


@dataclass(eq=False)
class Candidate:
    """A proposal and what is known of it so far."""

    proposal: Proposal
    judgement: Judgement | None = None  # None until subsumption and the provers have had a turn
    passed_case_count: int = 0
    features: Features = field(default_factory=dict)
    priority: float = 0  # the predicted chance of `proved` per unit of time, times relevance
    awaits_retry: bool = False  # whether only one screening prover has had its turn
    is_fully_tested: bool = False  # whether it was evaluated with the checker's own limits
    is_final: bool = False  # whether the full checker has had its turn

    @property
    def verdict(self) -> Verdict | None:
        return self.judgement.verdict if self.judgement else None

    @property
    def retry_priority(self) -> float:
        return self.priority * (RETRY_FACTOR if self.passed_case_count else UNTESTED_RETRY_FACTOR)

    @cached_property
    def body(self) -> str:
        """The statement as it was proposed, without the types of its variables."""
        return PrefixForm.from_formula(self.proposal.formula).get_template(0)


class ConjectureSearch:
    """Searches for `config.beam` proved conjectures from the well-typed `prompt`."""

    def __init__(
        self,
        checker: Checker,
        proposer: Proposer,
        config: ConjectureConfig,
        prompt: Term,
        explorer: Explorer | None = None,
    ) -> None:
        self.explorer = explorer
        self.checker = checker
        self.proposer = proposer
        self.config = config
        self.prompt = prompt
        self.prover = QuickProver(checker)
        self.triviality = TrivialityJudge(checker, self.prover, prompt)
        self.candidates: list[Candidate] = []
        self._uses_provers = checker.effort.timeout > 0
        self._deadline = get_cpu_seconds() + config.time_limit
        self._screening_deadline = self._get_deadline(_SCREENING_FRACTION)
        self._seen = StatementSet(proposer.canonicaliser)
        self._refutations: list[tuple[Proposal, SearchResult]] = []  # that await a repair

    @cached_property
    def prompt_judgement(self) -> Judgement:
        return self.checker.check(self.prompt)

    def run(self) -> None:
        """Fill `candidates`, until enough are proved or the proposals or the time run out."""
        for _ in self.iterate_steps():
            pass

    def iterate_steps(self) -> Iterator[None]:
        """Like `run`, but yield once the prompt is judged, and after each candidate's turn."""
        self._seen.add(self.prompt)
        if self.prompt_judgement.verdict == Verdict.REFUTED:
            form = PrefixForm.from_formula(self.prompt)
            unchanged = Proposal(self.prompt, ProposerName.VARIANTS, Derivation.ANALOGUE, form)
            self._refutations.append((unchanged, self.checker.search_counterexample(self.prompt)))
        yield
        proposals = self.iter_proposals()
        while not self._is_complete() and not self.is_out_of_time():
            candidate_count = len(self.candidates)
            self.evaluate_proposals(proposals)
            if len(self.candidates) == candidate_count:
                break
            while not self._is_complete() and not self.is_out_of_time() and self._advance_best():
                yield
        if self._uses_provers and self._is_complete():
            self._strengthen_proved()
        self._check_open_candidates()

    def _strengthen_proved(self) -> None:
        """Spend spare time on the candidates that a proved one weakens, as `c=` weakens `=`."""
        proved = [x.proposal.formula for x in self.list_by_verdict(Verdict.PROVED)]
        for candidate in _take_until(list(self.candidates), self._screening_deadline):
            is_undecided = candidate.verdict is None or candidate.awaits_retry
            if (
                is_undecided
                and candidate in self.candidates
                and any(self.triviality.is_weakening(x, candidate.proposal.formula) for x in proved)
            ):
                if candidate.verdict is None:
                    self.screen_candidate(candidate)
                if candidate.awaits_retry:
                    self._retry_candidate(candidate)

    def _advance_best(self) -> bool:
        """Screen the best candidate, or retry a better open one; False if none is left."""
        best = max(self.list_by_verdict(None), key=lambda x: x.priority, default=None)
        screened = [x for x in self.list_by_verdict(Verdict.OPEN) if x.awaits_retry]
        screened = [x for x in screened if best or x.passed_case_count]
        retry = max(screened, key=lambda x: x.retry_priority, default=None)
        if retry and (not best or retry.retry_priority > best.priority):
            self._retry_candidate(retry)
        elif best:
            self.screen_candidate(best)
            self._update_priorities(best)
        else:
            return False
        return True

    def _update_priorities(self, screened: Candidate) -> None:
        """Use the verdict on `screened` as evidence about similar pending candidates."""
        verdict = screened.verdict
        if not self._uses_provers or verdict is None or verdict == Verdict.REFUTED:
            return
        for other in self.list_by_verdict(None):
            if other.body == screened.body:
                other.priority *= RETYPED_FACTOR
            elif other.proposal.original is screened.proposal.original:
                other.priority *= SIBLING_FACTORS.get(verdict, 1)

    def iter_proposals(self) -> Iterator[Proposal]:
        yield from self._propose_laws()
        yield from self.proposer.filter_proposals(self.prompt, self._propose_corollaries())
        yield from self.proposer.propose_statements(self.prompt)

    def _propose_corollaries(self) -> Iterator[Proposal]:
        if ProposerName.COROLLARIES not in self.proposer.names:
            return
        ranking = self.prover.rank_facts(self.prompt)
        chainer = ForwardChainer(self.checker.typer, self.proposer.analogies, self.prompt, ranking)
        for _ in _take_until(range(ROUND_COUNT), self._get_deadline(_CHAINING_FRACTION)):
            chainer.run_round()
        form = PrefixForm.from_formula(self.prompt)
        corollaries = chainer.select_corollaries(self.proposer.pattern_finder.find_topic(form))
        for rank, (formula, premises) in enumerate(corollaries.items()):
            yield Proposal(
                formula,
                ProposerName.COROLLARIES,
                Derivation.COROLLARY,
                form,
                rank=rank,
                note="by forward chaining",
                premises=premises,
                features={"derivation length": min(len(premises), 7) / 2 - 2},
            )

    def _propose_laws(self) -> list[Proposal]:
        if not self.explorer or ProposerName.EXPLORATION not in self.proposer.names:
            return []
        form = PrefixForm.from_formula(self.prompt)
        symbols = self.proposer.target_symbols or collect_symbols(self.prompt)
        return [
            Proposal(
                law.formula,
                ProposerName.EXPLORATION,
                Derivation.LAW,
                form,
                note="equal on all samples",
                passed_case_count=law.passed_case_count,
            )
            for law in self.explorer.find_laws(symbols)
        ]

    def is_out_of_time(self) -> bool:
        return get_cpu_seconds() >= self._screening_deadline

    def _get_deadline(self, remaining_fraction: float) -> float:
        now = get_cpu_seconds()
        return now + remaining_fraction * (self._deadline - now)

    def list_by_verdict(self, verdict: Verdict | None) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.verdict == verdict]

    def _is_complete(self) -> bool:
        """Return whether `beam` candidates are proved or, without provers, tested."""
        count = len(self.list_by_verdict(Verdict.PROVED))
        if not self._uses_provers:
            count += sum(x.passed_case_count > 0 for x in self.list_by_verdict(Verdict.OPEN))
        return count >= self.config.beam

    def list_shown_open(self) -> list[Candidate]:
        """Return the open candidates to show: tested ones first, half as many as are proved."""
        ranked = sorted(
            self.list_by_verdict(Verdict.OPEN),
            key=lambda x: (not x.passed_case_count, -x.priority),
        )
        proved_count = len(self.list_by_verdict(Verdict.PROVED))
        count = max(proved_count // 2, MIN_OPEN_COUNT)
        free_count = max(self.config.beam - proved_count, 0)
        return ranked[: min(count, free_count) if self._uses_provers else free_count]

    def evaluate_proposals(self, proposals: Iterator[Proposal]) -> None:
        """Add one round of `proposals` to `candidates`, and repairs of the refuted ones."""
        batch = islice(proposals, PROPOSALS_PER_CONJECTURE * self.config.beam)
        for proposal in _take_until(batch, self._get_deadline(_EVALUATION_FRACTION)):
            self._evaluate_proposal(proposal)
        refutations = self._refutations[: REPAIRS_PER_CONJECTURE * self.config.beam]
        self._refutations.clear()
        if ProposerName.VARIANTS not in self.proposer.names:
            return
        for proposal, refutation in _take_until(refutations, self._get_deadline(_REPAIR_FRACTION)):
            if refutation.counterexample and (
                formula := repair_statement(
                    self.checker, proposal.formula, refutation, self._hypothesis_templates
                )
            ):
                note = ", ".join(filter(None, [proposal.note, "with an added hypothesis"]))
                self._evaluate_proposal(
                    replace(proposal, formula=formula, derivation=Derivation.REPAIR, note=note)
                )

    def _evaluate_proposal(self, proposal: Proposal) -> None:
        if proposal.formula in self._seen or self.proposer.has_implausible_type(proposal):
            return
        self._seen.add(proposal.formula)
        is_repair = proposal.derivation == Derivation.REPAIR
        if not is_repair and self.checker.subsumer.subsumes(self.prompt, proposal.formula):
            return
        # Without provers there is time to spare, and the result does not depend on the machine.
        max_seconds = SCREENING_TEST_SECONDS if self._uses_provers else None
        judgement, search = self.checker.check_on_values(
            proposal.formula, SCREENING_TRIALS, max_seconds
        )
        case_count = max(search.passed_case_count, proposal.passed_case_count)
        candidate = Candidate(proposal, passed_case_count=case_count)
        self.candidates.append(candidate)
        if judgement and judgement.verdict == Verdict.REFUTED:
            candidate.judgement = judgement
            if proposal.derivation in (Derivation.ANALOGUE, Derivation.PATTERN):
                self._refutations.append((proposal, search))
            return
        if proposal.derivation == Derivation.LAW:
            candidate.priority = 1
            return
        analogies = self.proposer.analogies
        candidate.features = extract_features(proposal, search.passed_case_count, analogies)
        probabilities = load_ranker().predict_verdicts(candidate.features)
        prover_probability = probabilities[Verdict.PROVED] + probabilities[Verdict.OPEN]
        cost = SUBSUMPTION_COST + (1 - SUBSUMPTION_COST) * prover_probability
        candidate.priority = probabilities[Verdict.PROVED] * proposal.relevance / cost
        if proposal.derivation == Derivation.ANALOGUE:
            candidate.priority *= 1 + FIRST_ANALOGUE_BONUS / (1 + proposal.rank)

    @cached_property
    def _prompt_ranking(self) -> list[int]:
        """The facts related to the prompt, best first, except those that state it."""
        is_in_library = self.prompt_judgement.verdict in (Verdict.KNOWN, Verdict.TRIVIAL)
        restatements = self.prompt_judgement.premises if is_in_library else ()
        excluded = {self.checker.library.tables.fact_indices[name] for name in restatements}
        return [index for index in self.prover.rank_facts(self.prompt) if index not in excluded]

    @cached_property
    def _prompt_premises(self) -> list[int]:
        """The premises of a proof of the prompt from other facts; empty if none is found."""
        judgement = self.prompt_judgement
        if judgement.verdict == Verdict.KNOWN:
            proof = self.prover.screen(self.prompt, self._prompt_ranking)
            return proof.premises if proof else []
        return self._get_premises(judgement) if judgement.verdict == Verdict.PROVED else []

    @cached_property
    def _hypothesis_templates(self) -> list[Term]:
        library = self.checker.library
        indices = (x for x in self._prompt_ranking if library.tables.fact_kinds[x] == "theorem")
        theorems = [library.facts[x].formula for x in islice(indices, RELATED_THEOREM_COUNT)]
        return collect_hypothesis_templates(library, [self.prompt, *theorems])

    def _get_premises(self, judgement: Judgement) -> list[int]:
        return [self.checker.library.tables.fact_indices[name] for name in judgement.premises]

    def _rank_premises(self, proposal: Proposal) -> list[int]:
        """Return the prompt's premises after the edit of `proposal`, then the ranked facts."""
        ranking = self.prover.rank_facts(proposal.formula)
        is_of_prompt = proposal.original.tokens == PrefixForm.from_formula(self.prompt).tokens
        if proposal.premises or not is_of_prompt:
            return ranking
        return [*self.prover.carry_premises(self._prompt_premises, proposal.edit), *ranking]

    def screen_candidate(self, candidate: Candidate) -> None:
        """Judge `candidate` by all cheap means. Remove it if it is vacuous or restates another."""
        candidate.judgement = self.triviality.check_syntactically(candidate.proposal.formula)
        if candidate.judgement:
            return
        self._test_candidate(candidate, is_full=not self._uses_provers)
        if candidate.verdict not in (None, Verdict.PROVED):
            return
        if self._is_redundant(candidate):
            self.candidates.remove(candidate)
        elif not candidate.judgement:
            self._run_screening_prover(candidate)

    def _test_candidate(self, candidate: Candidate, *, is_full: bool) -> None:
        """Evaluate `candidate`, briefly or with the checker's own limits. Replace its judgement."""
        limits = (self.checker.effort.trials, None) if is_full else (RETEST_TRIALS, RETEST_SECONDS)
        candidate.judgement, search = self.checker.check_on_values(
            candidate.proposal.formula, *limits
        )
        candidate.is_fully_tested = is_full
        candidate.passed_case_count = max(search.passed_case_count, candidate.passed_case_count)
        if search.truth_value and denies_equality_or_membership(candidate.proposal.formula):
            candidate.judgement = Judgement(Verdict.TRIVIAL, "it only compares encodings as sets")

    def _is_redundant(self, candidate: Candidate) -> bool:
        """Return whether `candidate` weakens the prompt, repeats a proved one or seems vacuous."""
        formula = candidate.proposal.formula
        others = (x for x in self.list_by_verdict(Verdict.PROVED) if x is not candidate)
        generals = [other.proposal.formula for other in others]
        if any(self.triviality.repeats_conclusion(formula, other) for other in generals):
            return True
        if self.prompt_judgement.verdict != Verdict.REFUTED:
            generals.append(self.prompt)
        if any(self.triviality.is_weakening(formula, general) for general in generals):
            return True
        is_untested = not candidate.passed_case_count
        return is_untested and self._can_sample_prompt and self._rejects_all_samples(formula)

    def _rejects_all_samples(self, formula: Term) -> bool:
        max_seconds = RETEST_SECONDS if self._uses_provers else DEFAULT_MAX_SECONDS
        return rejects_all_samples(self.checker.evaluator, formula, RETEST_TRIALS, max_seconds)

    @cached_property
    def _can_sample_prompt(self) -> bool:
        """False if the prompt is a theorem whose hypotheses fail on every sample.

        Then such failures are no evidence that a candidate is vacuous.
        """
        is_known = self.prompt_judgement.verdict == Verdict.KNOWN
        return not (is_known and self._rejects_all_samples(self.prompt))

    def _run_screening_prover(self, candidate: Candidate) -> None:
        formula = candidate.proposal.formula
        if not self._uses_provers:
            candidate.judgement = self.checker.run_provers(formula, candidate.passed_case_count)
            return
        ranking = self._rank_premises(candidate.proposal)
        if proof := self.prover.screen(formula, [*candidate.proposal.premises, *ranking]):
            self._judge_proof(candidate, proof, ranking)
        elif candidate.proposal.derivation == Derivation.LAW or (
            self._is_numeric(candidate) and not _has_opaque_variable(formula)
        ):
            self._run_full_checker(candidate, ranking)
        else:
            candidate.awaits_retry = True
            candidate.judgement = _judge_open(candidate.passed_case_count)

    def _is_numeric(self, candidate: Candidate) -> bool:
        """Return whether `candidate` is a tested statement about variables that are numbers."""
        typer, formula = self.checker.typer, candidate.proposal.formula
        variables = typer.bind_variables(split_negation(formula)[0]).values()
        return bool(
            candidate.passed_case_count
            and variables
            and all(has_number_type(self.checker.evaluator, x) for x in variables)
            and build_arithmetic_problem(typer, formula)
        )

    def _retry_candidate(self, candidate: Candidate) -> None:
        """Give the open `candidate` to the other prover, or to arithmetic and induction."""
        candidate.awaits_retry = False
        ranking = self._rank_premises(candidate.proposal)
        if self._is_numeric(candidate):
            self._run_full_checker(candidate, ranking)
        elif proof := self.prover.rescreen(candidate.proposal.formula, ranking):
            self._judge_proof(candidate, proof, ranking)

    def _check_open_candidates(self) -> None:
        """Test the open candidates to be shown in full, then give each to the full checker."""
        while self._uses_provers and get_cpu_seconds() < self._deadline:
            shown = [x for x in self.list_shown_open() if not x.is_final]
            if candidate := next((x for x in shown if not x.is_fully_tested), None):
                self._test_candidate(candidate, is_full=True)
                candidate.judgement = candidate.judgement or _judge_open(
                    candidate.passed_case_count
                )
            elif not shown or get_cpu_seconds() > self._deadline - self.checker.effort.timeout:
                return
            elif self._is_redundant(shown[0]):
                self.candidates.remove(shown[0])
            else:
                self._run_full_checker(shown[0], self._rank_premises(shown[0].proposal))

    def _run_full_checker(self, candidate: Candidate, ranking: Sequence[int]) -> None:
        formula = candidate.proposal.formula
        candidate.is_final, candidate.awaits_retry = True, False
        if not candidate.is_fully_tested:
            self._test_candidate(candidate, is_full=True)
            if candidate.judgement:
                return
        judgement = self.prover.judge(formula, candidate.passed_case_count, ranking)
        candidate.judgement = judgement
        if judgement.verdict != Verdict.PROVED or candidate.proposal.derivation == Derivation.LAW:
            return
        # Arithmetic and induction take steps that are not among the premises, so a replay fails.
        premises = self._get_premises(judgement)
        if proof := self.prover.replay(formula, premises):
            self._judge_proof(candidate, proof, ranking)
        else:
            self._accept_judgement(candidate, judgement, ranking, is_trivial=False)

    def _judge_proof(self, candidate: Candidate, proof: Proof, ranking: Sequence[int]) -> None:
        """Generalize `candidate`, which has `proof`, and judge whether it is trivial."""
        formula = candidate.proposal.formula
        if not candidate.passed_case_count and self.triviality.is_vacuous(formula, proof):
            candidate.judgement = Judgement(Verdict.TRIVIAL, VACUOUS_EVIDENCE)
            return
        is_law = candidate.proposal.derivation == Derivation.LAW
        is_trivial = False
        if not is_law:
            proof = self.triviality.minimize_proof(formula, proof, ranking)
            is_trivial = self.triviality.is_trivial_proof(formula, proof)
        if not is_law and not is_trivial:
            general, general_proof = self._generalize(candidate.proposal, proof)
            is_trivial = general != formula and (
                bool(self.triviality.check_syntactically(general))
                or self.triviality.is_trivial_proof(general, general_proof)
            )
            if general != formula and not is_trivial:
                note = ", ".join(filter(None, [candidate.proposal.note, "generalized"]))
                candidate.proposal = replace(candidate.proposal, formula=general, note=note)
                self._test_candidate(candidate, is_full=False)
                formula, proof = general, general_proof
        case_count = candidate.passed_case_count
        candidate.judgement = self.checker.judge_proof(
            formula, case_count, proof.run, proof.problem
        )
        if candidate.verdict == Verdict.PROVED and not is_law:
            self._accept_judgement(candidate, candidate.judgement, ranking, is_trivial=is_trivial)

    def _accept_judgement(
        self,
        candidate: Candidate,
        judgement: Judgement,
        ranking: Sequence[int],
        *,
        is_trivial: bool,
    ) -> None:
        """Give `candidate` the PROVED `judgement`, or a TRIVIAL one with the reason."""
        if is_trivial:
            evidence = f"it follows in a step or two: {judgement.evidence}"
        elif self._follows_from_prompt(candidate.proposal.formula, ranking):
            evidence = "it follows in a step or two from the prompt"
        else:
            candidate.judgement = judgement
            self._remove_weaker(candidate)
            return
        candidate.judgement = replace(judgement, verdict=Verdict.TRIVIAL, evidence=evidence)

    def _follows_from_prompt(self, formula: Term, ranking: Sequence[int]) -> bool:
        is_false = self.prompt_judgement.verdict == Verdict.REFUTED
        return not is_false and self.triviality.follows_from_prompt(formula, ranking)

    def _generalize(self, proposal: Proposal, proof: Proof) -> tuple[Term, Proof]:
        """Drop the assumptions of `proposal` that the premises of `proof` do not need."""
        typer = self.checker.typer
        formula = proposal.formula
        drops_adjectives = proposal.derivation == Derivation.DROPPED_ADJECTIVE
        failure_count = 0  # the generalizations that failed come first again after a success
        for _ in range(MAX_GENERALIZATION_RUNS):
            generalizations = chain(
                drop_hypotheses(formula, typer),
                drop_adjectives(formula, typer) if drops_adjectives else (),
            )
            if (general := next(islice(generalizations, failure_count, None), None)) is None:
                break
            refutation, _ = self.checker.check_on_values(
                general, SCREENING_TRIALS, SCREENING_TEST_SECONDS
            )
            if not refutation and (general_proof := self.prover.replay(general, proof.premises)):
                formula, proof = general, general_proof
            else:
                failure_count += 1
        return formula, proof

    def _remove_weaker(self, candidate: Candidate) -> None:
        """Keep one of `candidate` and each new candidate that weakens it or that it weakens."""
        formula = candidate.proposal.formula
        is_weakening = self.triviality.is_weakening
        proved = [x for x in self.list_by_verdict(Verdict.PROVED) if x is not candidate]
        tests = is_weakening, self.triviality.repeats_conclusion
        if any(test(formula, other.proposal.formula) for other in proved for test in tests):
            self.candidates.remove(candidate)
            return
        for other in [*proved, *self.list_by_verdict(Verdict.OPEN)]:
            if is_weakening(other.proposal.formula, formula):
                self.candidates.remove(other)


def _has_opaque_variable(formula: Term) -> bool:
    return any(is_opaque_argument(variable, formula) for variable, _ in split_negation(formula)[0])


def _judge_open(passed_case_count: int) -> Judgement:
    cases = f"no counterexample (cases tried: {passed_case_count}); " * bool(passed_case_count)
    return Judgement(Verdict.OPEN, cases + "no proof in a short prover run")


def _take_until[Item](items: Iterable[Item], deadline: float) -> Iterator[Item]:
    """Yield `items` while `get_cpu_seconds` is below `deadline`. No item is consumed after it."""
    iterator = iter(items)
    while get_cpu_seconds() < deadline and (item := next(iterator, None)) is not None:
        yield item
