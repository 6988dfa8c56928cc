import pytest

from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.pipeline import generate_from_text
from conjecture.statements.semantics.counterexamples import rejects_all_samples


@pytest.mark.parametrize(
    "text",
    ["n is prime & n in 2 implies n is odd", "for n being Nat st n is even & n = 1 holds n = 7"],
)
def test_unsatisfiable_hypotheses_are_vacuous(any_checker, check_text, text):
    judgement = check_text(any_checker, text)
    assert judgement.verdict == "trivial"
    assert "vacuous" in judgement.evidence


@pytest.mark.parametrize(("bound", "expected"), [(1, False), (2, True)])
def test_sampling_detects_hypotheses_that_never_hold(starter, bound, expected):
    formula = starter.language.parse(f"n is prime & n is even & n > {bound} implies n = 2")
    assert rejects_all_samples(starter.evaluator, formula, 400) is expected


def test_every_proved_analogue_has_satisfiable_hypotheses(starter):
    prompt = "n is prime & n > 2 implies n is odd"
    (result,) = generate_from_text(prompt, None, ConjectureConfig(beam=2), Effort(timeout=0))
    assert result.candidates
    for candidate in result.candidates:
        if candidate.verdict == "proved":
            assert starter.search_counterexample(
                starter.language.parse(
                    candidate.statement.rpartition(" holds ")[0] + " holds 1 = 2"
                )
            ).counterexample
