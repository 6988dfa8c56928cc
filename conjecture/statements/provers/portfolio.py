"""The prover portfolio: a schedule of strategies that share one statement's timeout."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from conjecture.statements.config import Effort
from conjecture.statements.core import logic
from conjecture.statements.core.library import Library
from conjecture.statements.provers.runner import (
    Prover,
    ProverResult,
    ProverStatus,
    make_cvc5,
    make_eprover,
    make_vampire,
    run_prover,
)
from conjecture.statements.semantics.interpretations import REAL
from conjecture.statements.syntax.export import Problem
from conjecture.terms import Term

MIN_SECONDS = 0.15  # of a time slice; starting cvc5 takes about half of this


@dataclass(frozen=True)
class Strategy:
    prover: Prover
    premise_fraction: float  # of `Effort.premises`
    background_fraction: float  # of those premises, reserved for typing rules and properties
    time_weight: float  # relative to the strategies that have not run yet


_SATURATION = "full-saturate-quant=true"
_CVC5 = make_cvc5(_SATURATION)
_CVC5_WHOLE_QUANTIFIERS = make_cvc5(
    _SATURATION, "miniscope-quant=off", "prenex-quant=none", "decision=internal"
)
_CVC5_LARGE_TRIGGERS = make_cvc5(_SATURATION, "trigger-sel=max")
_CVC5_MULTI_TRIGGERS = make_cvc5(
    _SATURATION, "multi-trigger-when-single=true", "multi-trigger-priority=true"
)
# E, preferring clauses that share terms and symbols with the goal.
E_GOAL_DIRECTED = make_eprover(
    *("--definitional-cnf=24", "--simul-paramod", "--forward-context-sr", "--destructive-er"),
    *("--destructive-er-aggressive", "--prefer-initial-clauses", "-tKBO6", "-winvfreqrank", "-c1"),
    *("-Ginvfreq", "-F1", "-WSelectMaxLComplexAvoidPosPred"),
    "-H(2*ConjectureTermPrefixWeight(DeferSOS,1,3,0.3,20,0,0.2,0.5,4),"
    "2*ConjectureRelativeSymbolWeight(PreferGround,0.2,100,100,100,100,1.5,1.5,1),"
    "2*StaggeredWeight(DeferSOS,2),1*Refinedweight(PreferGoals,2,1,2,2,1))",
)
# Most proofs take a strategy under a second or are out of its reach, so there are several short
# runs. The options and weights come from tuning problems, outside the scored samples.
SCHEDULE = (
    Strategy(_CVC5, 1, 0, 6.5),
    Strategy(make_vampire(), 1, 0.25, 4),
    Strategy(E_GOAL_DIRECTED, 0.5, 0, 1),
    Strategy(_CVC5, 0.2, 0, 1.3),
    Strategy(_CVC5_WHOLE_QUANTIFIERS, 1, 0.5, 2.5),
    Strategy(_CVC5_LARGE_TRIGGERS, 0.75, 0.25, 2.3),
    Strategy(make_eprover("--auto"), 0.25, 0, 1),
    Strategy(_CVC5_MULTI_TRIGGERS, 0.5, 0, 3.3),
)
_ARITHMETIC_CVC5 = replace(make_cvc5(_SATURATION, "cbqi=false"), uses_arithmetic=True)
_INDUCTION_SCHEDULE = (
    Strategy(_ARITHMETIC_CVC5, 0.125, 0, 1),
    Strategy(_ARITHMETIC_CVC5, 0.5, 0, 1),
)
_EQUATIONAL_SCHEDULE = (
    Strategy(make_eprover("--auto"), 1, 0, 4),
    Strategy(make_vampire(), 1, 0, 4),
    Strategy(_CVC5, 1, 0, 2),
)
MAX_EQUATIONAL_FACTS = 32


def choose_schedule(
    library: Library, goal: Term, *, is_induction_case: bool = False
) -> Sequence[Strategy]:
    """Return the schedule that suits the size and the kind of `library`, and `goal`."""
    if REAL in library.tables.builtin_constructors:
        return _INDUCTION_SCHEDULE if is_induction_case else SCHEDULE
    return _EQUATIONAL_SCHEDULE if _is_equational(library) else SCHEDULE


def _is_equational(library: Library) -> bool:
    """Return whether `library` is small, and most of its theorems are equations."""
    if len(library.facts) > MAX_EQUATIONAL_FACTS:
        return False
    heads = [logic.split_binders(fact.formula)[1].head for fact in library.theorems()]
    return 2 * heads.count("=") > len(heads)


def run_portfolio(
    build_problem: Callable[[int, int], Problem],
    effort: Effort,
    seconds: float,
    schedule: Sequence[Strategy] = SCHEDULE,
) -> Iterator[ProverResult]:
    """Yield each strategy's result, until one has a proof or `seconds` of CPU time are spent.

    `build_problem` takes the number of premises, and how many of them are background facts.
    """
    strategies = [strategy for strategy in schedule if strategy.prover.is_available()]
    completed_runs: list[tuple[Prover, set[str]]] = []
    insufficient_premises: list[set[str]] = []  # each has a countermodel, and so do its subsets
    for index, strategy in enumerate(strategies):
        premise_count = round(effort.premises * strategy.premise_fraction)
        problem = build_problem(premise_count, round(premise_count * strategy.background_fraction))
        if seconds <= 0 or (index > 0 and seconds < MIN_SECONDS):
            return
        premises = {name for name, _ in problem.axioms}
        is_repeated = (strategy.prover, premises) in completed_runs
        if is_repeated or any(premises <= superset for superset in insufficient_premises):
            continue
        completed_runs.append((strategy.prover, premises))
        total_weight = sum(remaining.time_weight for remaining in strategies[index:])
        time_slice = min(seconds, max(seconds * strategy.time_weight / total_weight, MIN_SECONDS))
        result = run_prover(strategy.prover, problem, time_slice, effort.memory)
        seconds -= result.seconds
        yield result
        if result.has_proof:
            return
        if result.status == ProverStatus.COUNTERMODEL:
            insufficient_premises.append(premises)
