"""Short prover runs that screen proposals, and the premises to give them.

A run here yields a proof and no verdict. `Checker.judge_proof` checks it for vacuity and for
inconsistent or false premises.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from conjecture.statements.checker import Checker, Judgement
from conjecture.statements.core import logic
from conjecture.statements.edits.edit import Edit, get_step_additions, get_symbols
from conjecture.statements.edits.prefix_form import get_head
from conjecture.statements.provers.portfolio import E_GOAL_DIRECTED
from conjecture.statements.provers.premise_selection import PremiseSelector
from conjecture.statements.provers.problems import ProblemBuilder
from conjecture.statements.provers.runner import (
    Prover,
    ProverResult,
    ProverStatus,
    make_cvc5,
    make_eprover,
    run_prover,
)
from conjecture.statements.syntax.export import Problem
from conjecture.statements.types.inference import Typer
from conjecture.terms import Term

E_SCREENING_SECONDS = 0.1  # for a run on ranked premises
CVC5_SCREENING_SECONDS = 0.3  # starting cvc5 takes a third of this
E_SCREENING_PREMISES = 48
CVC5_SCREENING_PREMISES = 96
REPLAY_SECONDS = 0.15  # for a run on a few given premises
MIN_CARRIED_COSINE = 0.8  # between the symbols of an edited premise and those of a fact
_CVC5 = make_cvc5("full-saturate-quant=true")
_EPROVER = make_eprover("--auto")


@dataclass(frozen=True)
class Proof:
    premises: list[int]  # indices of facts
    run: ProverResult
    problem: Problem


class FixedSelector(PremiseSelector):
    """Gives one `ranking` of fact indices for every goal, and shares the tables of `selector`."""

    def __init__(self, selector: PremiseSelector, ranking: Iterable[int]) -> None:
        vars(self).update(vars(selector))
        self.ranking = np.array(list(dict.fromkeys(ranking)), dtype=np.int64)

    def rank_facts(
        self, typer: Typer, goal: Term, allowed_mask: np.ndarray | None = None
    ) -> np.ndarray:
        return self.ranking if allowed_mask is None else self.ranking[allowed_mask[self.ranking]]


class QuickProver:
    """Facts are given and returned as indices into the library of `checker`."""

    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self.library = checker.library
        self._has_eprover = _EPROVER.is_available()

    def rank_facts(self, formula: Term, limit: int = 2000) -> list[int]:
        """Return the `limit` facts that are most likely to help prove `formula`, best first."""
        checker = self.checker
        ranking = checker.selector.rank_pool(checker.typer, formula, checker.allowed_mask)
        return ranking[:limit].tolist()

    def carry_premises(self, premises: Sequence[int], edit: Edit) -> list[int]:
        """Return, for each of `premises`, the facts that have its symbols after `edit`."""
        index = self.checker.selector.extractor.symbol_index
        kind_masks = self.checker.selector.extractor.kind_masks
        carried = []
        for premise in premises:
            fact = self.library.facts[premise]
            symbols = logic.collect_symbols(fact.formula)
            removed: set[str] = set()
            added: set[str] = set()
            for step in edit:
                if (matched := set(map(get_head, get_symbols(step.pattern)))) <= symbols:
                    removed |= matched - set(map(get_head, get_symbols(step.replacement)))
                    added.update(map(get_head, get_step_additions(step)))
            if added:
                ids = index.find_ids(symbols - removed | added)
                norms = np.sqrt(index.squared_norms * index.compute_squared_norm(ids))
                cosines = index.compute_overlap(ids) / norms * kind_masks[fact.kind]
                matches = np.flatnonzero(cosines >= MIN_CARRIED_COSINE)
                carried += matches[np.argsort(-cosines[matches], kind="stable")[:2]].tolist()
            if not removed or any(step.occurrence for step in edit):
                carried.append(premise)
        return carried

    def screen(self, formula: Term, ranking: Sequence[int]) -> Proof | None:
        """Return a quick proof of `formula` from the first facts of `ranking`."""
        if self._has_eprover:
            return self._run_eprover(formula, ranking, E_SCREENING_PREMISES)
        return self._run_cvc5(formula, ranking)

    def rescreen(self, formula: Term, ranking: Sequence[int]) -> Proof | None:
        """Like `screen`, with the prover that it did not use. None if there is only one."""
        return self._run_cvc5(formula, ranking) if self._has_eprover else None

    def _run_cvc5(self, formula: Term, ranking: Sequence[int]) -> Proof | None:
        count = min(CVC5_SCREENING_PREMISES, self.checker.effort.premises)
        return self._run_prover(_CVC5, formula, ranking, count, CVC5_SCREENING_SECONDS)

    def find_other_proof(self, formula: Term, ranking: Sequence[int]) -> Proof | None:
        """Return a quick proof from more premises than `screen` uses, which may be shorter."""
        is_repeat = not self._has_eprover or len(ranking) <= E_SCREENING_PREMISES
        return None if is_repeat else self._run_eprover(formula, ranking, len(ranking))

    def _run_eprover(self, formula: Term, ranking: Sequence[int], count: int) -> Proof | None:
        count = min(count, self.checker.effort.premises)
        return self._run_prover(E_GOAL_DIRECTED, formula, ranking, count, E_SCREENING_SECONDS)

    def replay(
        self, formula: Term, facts: Sequence[int], assumption: Term | None = None
    ) -> Proof | None:
        """Return a quick proof of `formula` from `facts` and `assumption`."""
        goal = formula
        if assumption is not None:  # the variables stay outermost, where their types are inferred
            binders, literals = logic.split_negation(formula)
            closed = logic.renumber_variables(assumption, depth=len(binders) + 64)
            goal = logic.make_forall(binders, logic.negate(logic.conjoin([closed, *literals])))
        prover = _EPROVER if self._has_eprover else _CVC5
        return self._run_prover(prover, goal, facts, len(facts), REPLAY_SECONDS)

    def judge(self, formula: Term, passed_case_count: int, ranking: Sequence[int]) -> Judgement:
        """Return the checker's judgement of `formula`, with `ranking` as its order of premises."""
        selector = FixedSelector(self.checker.selector, ranking)
        return self.checker.run_provers(formula, passed_case_count, selector)

    def _run_prover(
        self, prover: Prover, goal: Term, ranking: Sequence[int], premise_count: int, seconds: float
    ) -> Proof | None:
        checker = self.checker
        selector = FixedSelector(checker.selector, ranking)
        builder = ProblemBuilder(selector, checker.typer, goal, checker.allowed_mask)
        problem = builder.build_problem(premise_count)
        seconds = min(seconds, checker.effort.timeout)
        result = run_prover(prover, problem, seconds, checker.effort.memory)
        if result.status != ProverStatus.PROVED:
            return None
        indices = self.library.tables.fact_indices
        premises = [indices[name] for name in result.used_premises if name in indices]
        return Proof(premises, result, problem)
