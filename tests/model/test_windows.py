import numpy as np
import pytest
import torch
from torch.nn import functional as F

from conjecture.model import checkpoint
from conjecture.model.beam import beam_search
from conjecture.model.config import Architecture, Hyperparameters
from conjecture.model.task import END, Signature
from conjecture.model.transformer import Transformer
from conjecture.model.window_layout import WindowLayout, count_rows
from conjecture.model.windows import WindowEmbedding, sum_rows

SIGNATURE = Signature("test", 6, ("<end>", "0", "1", "2"), 8, 6)
SOURCE_WINDOWS = ((0, 1), (1, 1), (2, 1), (0, 2), (1, 2))
ALIGNED_WINDOWS = ((-1, 1), (0, 2))


def build_layout(position_count):
    return WindowLayout(3, 2, 3, True, position_count, SOURCE_WINDOWS, ALIGNED_WINDOWS)


def build_model(position_count, decoder_layers):
    torch.manual_seed(0)
    architecture = Architecture(16, 1, decoder_layers, windows=build_layout(position_count))
    return Transformer(architecture, SIGNATURE, Hyperparameters(1, 1)).eval()


def sample_sources(count):
    """Return rows of two fields, each a sign (4 or 5) and two digits (1 to 3)."""
    return np.random.default_rng(0).integers([4, 1, 1] * 2, [6, 4, 4] * 2, (count, 6))[..., None]


def test_row_sum_has_the_gradient_of_an_embedding():
    table = torch.randn(300, 4, requires_grad=True)
    ids, weights = torch.randint(299, (5, 7, 3)), torch.randn(5, 7, 4)
    outputs = sum_rows(table, ids), F.embedding(ids, table).sum(dim=-2)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(x, table, weights) for x in outputs))


def test_each_window_value_has_its_own_row():
    layout = build_layout(1)
    fields = torch.cartesian_prod(*map(torch.arange, (2, 3, 3)))
    ids = WindowEmbedding(layout, 4, 16).source_indexer(fields)
    assert ids.unique().tolist() == list(range(count_rows(layout.list_source_features())))
    assert sum(len(column.unique()) for column in ids.T) == len(ids.unique())


@pytest.mark.parametrize(("position_count", "decoder_layers"), [(1, 2), (2, 2), (1, 0), (2, 0)])
def test_beam_scores_equal_teacher_forced_scores(position_count, decoder_layers):
    model, sources = build_model(position_count, decoder_layers), sample_sources(3)

    def compute_token_mask(prefixes, remaining_length):
        mask = np.full((len(prefixes), 4), remaining_length > 1)
        mask[:, END] = prefixes.shape[1] >= (3 if decoder_layers else 1)
        return mask

    beams = beam_search(model, list(sources), compute_token_mask, 3)
    for source, hypotheses in zip(sources, beams, strict=True):
        assert len(hypotheses) == 3
        for hypothesis in hypotheses:
            target = torch.tensor([[END, *hypothesis.tokens, END]])
            loss = model(torch.from_numpy(source[None]), target).item()
            assert hypothesis.score == pytest.approx(-loss, abs=1e-4)


@pytest.mark.parametrize(("position_count", "decoder_layers"), [(1, 2), (2, 1), (1, 0)])
def test_every_trainable_parameter_has_a_gradient(position_count, decoder_layers):
    model = build_model(position_count, decoder_layers)
    model(torch.from_numpy(sample_sources(2)), torch.tensor([[END, 1, END]] * 2)).backward()
    assert all((x.grad is not None) == x.requires_grad for x in model.parameters())
    matrices = [x for x in (*model.encoder.parameters(), *model.decoder.parameters()) if x.ndim > 1]
    assert sum(x.numel() for x in matrices) == model.architecture.parameter_count


def test_loading_restores_the_layout(tmp_path):
    model = build_model(2, 1)
    checkpoint.save_model(tmp_path, model, {})
    assert checkpoint.load_model(tmp_path).architecture == model.architecture


def test_window_outside_its_field_is_rejected():
    with pytest.raises(ValueError, match="do not fit"):
        WindowLayout(3, 1, 2, False, 1, ((1, 2),))
