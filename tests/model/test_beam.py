import itertools

import pytest
import torch

from conjecture.model.beam import beam_search
from conjecture.model.collation import pad_sources, pad_targets
from conjecture.model.config import Architecture
from conjecture.model.transformer import Transformer
from conjecture.terms import from_prefix

ARITY = {1: 0, 2: 0, 3: 1, 4: 2}


@pytest.fixture
def model(task):
    torch.manual_seed(0)
    model = Transformer(Architecture(32, 1, 2), task.signature)
    for parameter in model.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    return model.eval()


@pytest.fixture
def sources(task):
    return [example.source for example in task.get_validation_examples()[:7]]


def is_tree(tokens):
    try:
        return bool(from_prefix(tokens, ARITY.get))
    except ValueError:
        return False


def assert_same_hypotheses(actual, expected):
    assert [h.tokens for h in actual] == [h.tokens for h in expected]
    assert [h.score for h in actual] == pytest.approx([h.score for h in expected], abs=1e-4)


@pytest.mark.parametrize("beam", [1, 3, 10])
def test_cached_decoding_equals_uncached(model, task, sources, beam):
    uncached = beam_search(model, sources, task.compute_token_mask, beam, use_cache=False)
    for actual, expected in zip(
        beam_search(model, sources, task.compute_token_mask, beam), uncached, strict=True
    ):
        assert_same_hypotheses(actual, expected)


def test_a_source_gets_the_same_beam_alone_as_in_a_padded_batch(model, task, sources):
    for source, actual in zip(
        sources, beam_search(model, sources, task.compute_token_mask, 5), strict=True
    ):
        assert_same_hypotheses(actual, beam_search(model, [source], task.compute_token_mask, 5)[0])


def test_only_complete_trees_finish(model, task, sources):
    for actual in beam_search(model, sources, task.compute_token_mask, 20):
        assert len({h.tokens for h in actual}) == 20
        assert all(is_tree(h.tokens) for h in actual)


def test_a_wide_beam_agrees_with_exhaustive_search(model, task, sources):
    lengths = range(1, task.signature.max_target_length)
    trees = [t for n in lengths for t in itertools.product(ARITY, repeat=n) if is_tree(t)]
    with torch.no_grad():
        source = pad_sources(sources[:1])
        scores = {tree: -float(model(source, pad_targets([tree]))) for tree in trees}
    actual = beam_search(model, sources[:1], task.compute_token_mask, 1000)[0]
    assert {h.tokens: h.score for h in actual} == pytest.approx(scores, abs=1e-3)
    assert [h.score for h in actual] == sorted((h.score for h in actual), reverse=True)
