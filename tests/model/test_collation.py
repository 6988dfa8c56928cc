"""Padding does not change the loss."""

import pytest
import torch

from conjecture.model.collation import BatchDataset
from conjecture.model.config import Architecture
from conjecture.model.transformer import Transformer


def test_fixed_shapes_give_the_same_loss_as_sorted_microbatches(task):
    model = Transformer(Architecture(32, 1, 1), task.signature)
    with torch.no_grad():
        fixed_loss, sorted_loss = (
            sum(float(model(*part)) for part in BatchDataset(task, 0, 150, is_fixed)[3])
            for is_fixed in (True, False)
        )
    assert fixed_loss == pytest.approx(sorted_loss, rel=1e-4)
