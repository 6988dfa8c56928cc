import pytest

from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import ConjectureConfig, ProposerName
from conjecture.statements.conjecturing.proposal import Derivation, Proposal
from conjecture.statements.conjecturing.proposer import Proposer
from conjecture.statements.conjecturing.search import Candidate, ConjectureSearch
from conjecture.statements.edits.edit import Step
from conjecture.statements.edits.prefix_form import PrefixForm, encode_term
from conjecture.statements.loading import load_library

THEORY = """
mode Thing; reserve a, b for Thing;
func f a -> Thing; func g a -> Thing; func h a -> Thing; func k a -> Thing;
pred a <= b;
a <= a;
f a = g a; g a = h a; h (h a) = a;
k (k a) = a;
"""


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    path = tmp_path_factory.mktemp("theory") / "steps.miz"
    path.write_text(THEORY)
    return Checker(load_library(path), Effort(timeout=2))


def start_search(checker, prompt):
    config = ConjectureConfig(proposers=("solvers",))
    proposer = Proposer(checker.typer, config)
    return ConjectureSearch(checker, proposer, config, checker.language.parse(prompt))


def screen_text(search, text):
    formula = search.checker.language.parse(text)
    form = PrefixForm.from_formula(search.prompt)
    candidate = Candidate(Proposal(formula, ProposerName.SOLVERS, Derivation.ANALOGUE, form))
    search.candidates.append(candidate)
    search.screen_candidate(candidate)
    return candidate


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("g a = h a", "known"),
        ("f a <= g a", "trivial"),
        ("f a = h a", "trivial"),
        ("f a = h a & k (k a) = a", "trivial"),
        ("f (f a) = a", "proved"),
    ],
)
def test_proof_of_at_most_two_steps_is_trivial(checker, text, expected):
    assert screen_text(start_search(checker, "f a = g a"), text).verdict == expected


def test_unneeded_hypothesis_is_dropped_and_instances_are_not_counted_again(checker):
    search = start_search(checker, "f a = g a")
    candidate = screen_text(search, "k a <= a implies f (f a) = a")
    screen_text(search, "f (f (k a)) = k a")
    assert search.candidates == [candidate]
    assert candidate.verdict == "proved"
    assert candidate.proposal.formula == checker.language.parse("f (f a) = a")


def test_premises_are_carried_through_an_edit(checker):
    prover = start_search(checker, "f a = g a").prover
    h, k = (encode_term(checker.language.parse(f"{x} a = a").args[2].args[0])[0] for x in "hk")
    indices = checker.library.tables.fact_indices
    carried = prover.carry_premises([indices["t4_steps"]], (Step(h, f"{k} #0"),))
    assert carried == [indices["t5_steps"]]


def test_patterns_fill_a_theorem_with_a_symbol_of_the_prompt(checker):
    proposer = Proposer(checker.typer, ConjectureConfig(proposers=("patterns",)))
    proposals = proposer.propose_statements(checker.language.parse("f a = a"))
    assert checker.language.parse("f (f a) = a") in [proposal.formula for proposal in proposals]


def test_proof_from_contradictory_hypotheses_is_trivial(checker):
    search = start_search(checker, "f a = g a")
    candidate = screen_text(search, "not f (f a) = a implies k a <= f a")
    assert candidate.verdict == "trivial"
    assert "vacuous" in candidate.judgement.evidence


def test_variable_of_a_type_in_no_theorem_is_implausible(starter):
    proposer = Proposer(starter.typer, ConjectureConfig(proposers=("solvers",)))
    original = PrefixForm.from_formula(starter.language.parse("X c= X"))

    def is_implausible(type_text):
        formula = starter.language.parse(f"for X being set, x being {type_text} holds x c= X")
        proposal = Proposal(formula, ProposerName.SOLVERS, Derivation.ANALOGUE, original)
        return proposer.has_implausible_type(proposal)

    assert is_implausible(r"Element of X \ X")
    assert not is_implausible("Subset of X")
