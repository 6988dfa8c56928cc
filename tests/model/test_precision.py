"""The choice of the compute dtype."""

import pytest
import torch

from conjecture.model.precision import get_compute_dtype


@pytest.mark.parametrize(
    ("is_native", "expected"), [(True, torch.bfloat16), (False, torch.float32)]
)
def test_a_gpu_that_only_emulates_bf16_uses_float32(monkeypatch, is_native, expected):
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: is_native or including_emulation,
    )
    assert get_compute_dtype("cuda") == expected
