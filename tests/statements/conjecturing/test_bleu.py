import pytest

from conjecture.statements.conjecturing.bleu import compute_bleu, compute_self_bleu


def test_bleu_scores_only_the_first_proposal():
    assert compute_bleu([["a b c d", "w x y z"]], ["a b c d"]) == pytest.approx(100)
    assert compute_bleu([["w x y z", "a b c d"]], ["a b c d"]) == 0
    assert compute_bleu([], []) is None


def test_self_bleu_is_lower_for_diverse_proposals():
    assert compute_self_bleu([["a b c d", "a b c d"]]) == pytest.approx(100)
    assert compute_self_bleu([["a b c d", "w x y z"]]) == 0
    assert compute_self_bleu([["a b c d"]]) is None
