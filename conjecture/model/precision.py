"""The dtype of matrix products during training."""

import torch


def get_compute_dtype(device: str) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, else float32: emulation is slower."""
    if device == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32
