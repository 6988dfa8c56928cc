import pytest

THEORY = """
mode Thing; reserve a, b, c for Thing;
func f a -> Thing; func g a -> Thing; func h a -> Thing;
pred a <= b; pred a ## b;
a ## b implies f a <= g b;
g a <= h a;
a <= b & b <= c implies a <= c;
"""


@pytest.fixture
def list_proved(generate_result, tmp_path):
    path = tmp_path / "chain.miz"
    path.write_text(THEORY)

    def list_statements(prompt):
        result = generate_result(prompt, path, timeout=2, proposers=("corollaries",), beam=1)
        assert {candidate.source for candidate in result.candidates} <= {"corollaries"}
        return [x.statement for x in result.candidates if x.verdict == "proved"]

    return list_statements


def test_corollary_chains_three_facts_and_keeps_only_the_hypotheses_used(list_proved):
    assert list_proved("a ## b & c <= a implies f a <= g b") == [
        "for a, b being Thing st a ## b holds f a <= h b"
    ]


def test_no_corollary_follows_without_the_hypothesis(list_proved):
    assert list_proved("b <= a implies f a <= g b") == []
