"""A proposal: a well-typed statement that may be false, and how it was derived."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from conjecture.statements.conjecturing.config import ProposerName
from conjecture.statements.edits.edit import Edit
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.terms import Term

DISTANT_RELEVANCE = 0.5


class Derivation(StrEnum):
    """How a proposal relates to the prompt. The values name features of the verdict ranker."""

    ANALOGUE = "analogue"  # an edit of the prompt
    PATTERN = "pattern"  # an edit of another theorem, with a symbol of the prompt
    CONVERSE = "converse"
    DROPPED_HYPOTHESIS = "dropped hypothesis"
    DROPPED_ADJECTIVE = "dropped adjective"
    REPAIR = "repair"  # a refuted statement with one more hypothesis
    COROLLARY = "corollary"  # derived from the prompt's hypotheses by forward chaining
    LAW = "law"  # found by exploration, which has already pruned the trivial ones


@dataclass(frozen=True)
class Proposal:
    formula: Term
    proposer: ProposerName
    derivation: Derivation
    original: PrefixForm  # the statement that `edit` was applied to
    edit: Edit = ()
    rank: int = 0  # among the proposer's edits of `original`, from 0
    note: str = ""  # for display, after the edit
    passed_case_count: int = 0  # of the proposer's own tests
    premises: Sequence[int] = ()  # the indices of facts from which it may follow
    features: Mapping[str, float] = field(default_factory=dict)  # its evidence, for the ranker

    @property
    def relevance(self) -> float:
        """A weight for rankings: a filled pattern or a corollary is further from the prompt."""
        is_distant = self.proposer in (ProposerName.PATTERNS, ProposerName.COROLLARIES)
        return DISTANT_RELEVANCE if is_distant else 1
