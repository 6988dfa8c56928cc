"""Position encodings that are computed, so that they exist beyond the lengths seen in training."""

import torch
from torch import Tensor

_SINUSOID_BASE = 10_000
_ROTARY_BASE = 100  # sequences are short, so every wavelength should be completed in training
_MIN_SLOPE = 1 / 8  # the heads' slopes fall geometrically from 1 to this


def _compute_angles(positions: Tensor, count: int, base: float) -> Tensor:
    """Return (positions, count) angles, whose frequencies fall geometrically from 1."""
    return positions[:, None] * base ** (-torch.arange(count, device=positions.device) / count)


def compute_sinusoids(length: int, width: int) -> Tensor:
    """Return the (length, width) table of Vaswani et al."""
    angles = _compute_angles(torch.arange(length), width // 2, _SINUSOID_BASE)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def rotate_by_position(x: Tensor, start: int) -> Tensor:
    """Apply rotary embeddings to `x`: (..., length, channels), whose first position is `start`.

    Half of the channels are not rotated, so that attention can also ignore distance.
    """
    count = x.shape[-1] // 4
    positions = torch.arange(start, start + x.shape[-2], device=x.device)
    angles = _compute_angles(positions, count, _ROTARY_BASE)
    cosines, sines = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second, rest = x.split([count, count, x.shape[-1] - 2 * count], dim=-1)
    rotated = first * cosines - second * sines, first * sines + second * cosines
    return torch.cat([*rotated, rest], dim=-1)


def add_distance_bias(mask: Tensor | None, queries: Tensor, start: int, key_count: int) -> Tensor:
    """Return additive attention scores: ALiBi's penalty on distance, or -inf where not `mask`.

    `queries` is (rows, heads, length, channels), and its first position is `start`. Positions that
    are further apart than any in training then get little weight.
    """
    _, head_count, length, _ = queries.shape
    positions = torch.arange(max(start + length, key_count), device=queries.device)
    distances = (positions[start : start + length, None] - positions[:key_count]).abs()
    slopes = _MIN_SLOPE ** torch.linspace(0, 1, head_count, device=queries.device)
    bias = (-slopes[:, None, None] * distances).to(queries.dtype)[None]
    return bias if mask is None else torch.where(mask, bias, -torch.inf)
