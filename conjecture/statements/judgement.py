"""The outcome of checking a statement: its verdict, evidence and SZS status."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from conjecture.statements.provers.models.tables import ModelTables

VACUOUS_EVIDENCE = "vacuous: its hypotheses cannot all hold"


class SzsStatus(StrEnum):
    """The status of a problem in the TPTP's SZS ontology."""

    THEOREM = "Theorem"
    COUNTER_SATISFIABLE = "CounterSatisfiable"  # some model of the axioms falsifies the conjecture
    COUNTER_THEOREM = "CounterTheorem"  # the axioms imply the negation of the conjecture
    CONTRADICTORY_AXIOMS = "ContradictoryAxioms"
    UNSATISFIABLE = "Unsatisfiable"
    SATISFIABLE = "Satisfiable"
    TYPE_ERROR = "TypeError"
    GAVE_UP = "GaveUp"


class Verdict(StrEnum):
    """The outcome of checking a statement. The values are stored in files of results."""

    KNOWN = "known"  # a fact of the library, up to renaming and symmetry
    TRIVIAL = "trivial"  # a tautology, vacuous, true by its types, or an instance of one fact
    PROVED = "proved"
    REFUTED = "refuted"
    ILL_TYPED = "ill-typed"
    OPEN = "open"


@dataclass(frozen=True)
class Judgement:
    """A verdict and its evidence."""

    verdict: Verdict
    evidence: str
    premises: Sequence[str] = ()  # the names of the facts that the verdict depends on
    counterexample: Mapping[str, str] = field(default_factory=dict)  # variable name -> value
    model: ModelTables | None = None  # a finite model of the library that falsifies the statement
    refined_status: SzsStatus | None = None  # if it is not the usual status of `verdict`

    @property
    def szs_status(self) -> SzsStatus:
        """The status of the statement as a conjecture."""
        return self.refined_status or _VERDICT_STATUSES.get(self.verdict, SzsStatus.THEOREM)

    @property
    def satisfiability(self) -> SzsStatus:
        """The status of the library together with the negation of the statement."""
        return _SATISFIABILITY_STATUSES.get(self.szs_status, self.szs_status)


_VERDICT_STATUSES = {
    Verdict.REFUTED: SzsStatus.COUNTER_THEOREM,
    Verdict.ILL_TYPED: SzsStatus.TYPE_ERROR,
    Verdict.OPEN: SzsStatus.GAVE_UP,
}
_SATISFIABILITY_STATUSES = {
    SzsStatus.THEOREM: SzsStatus.UNSATISFIABLE,
    SzsStatus.CONTRADICTORY_AXIOMS: SzsStatus.UNSATISFIABLE,
    SzsStatus.COUNTER_SATISFIABLE: SzsStatus.SATISFIABLE,
    SzsStatus.COUNTER_THEOREM: SzsStatus.GAVE_UP,  # the axioms themselves may have no model
}
