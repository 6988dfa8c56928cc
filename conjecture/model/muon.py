"""torch's Muon optimizer, with all matrices of one shape orthogonalized as a batch.

torch orthogonalizes them one at a time, which takes a quarter of a small model's step on a CPU.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from conjecture.model.precision import get_compute_dtype


class Muon(torch.optim.Muon):
    """Uses Nesterov momentum, and scales updates to AdamW's RMS. The state is that of torch."""

    def __init__(
        self, matrices: list[Any], learning_rate: float, weight_decay: float, momentum: float
    ) -> None:
        super().__init__(
            matrices, learning_rate, weight_decay, momentum, adjust_lr_fn="match_rms_adamw"
        )

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        matrices_by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for matrix in group["params"]:
            matrices_by_shape[tuple(sorted(matrix.shape))].append(matrix)
            if not self.state[matrix]:
                self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
        for (_, max_dimension), matrices in matrices_by_shape.items():
            gradients: list[Any] = [matrix.grad for matrix in matrices]
            momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - group["momentum"])
            directions = torch._foreach_lerp(gradients, momenta, group["momentum"])
            stacked = torch.stack([x.T if len(x) > len(x.T) else x for x in directions])
            stacked = _orthogonalize(stacked.to(get_compute_dtype(stacked.device.type)), group)
            updates = [
                update.T if len(matrix) > len(update) else update
                for update, matrix in zip(stacked.float(), matrices, strict=True)
            ]
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, updates, alpha=-group["lr"] * 0.2 * max_dimension**0.5)


def _orthogonalize(x: Tensor, group: dict[str, Any]) -> Tensor:
    """Apply Newton-Schulz iteration to `x`: (matrices, rows, columns), with rows <= columns."""
    a, b, c = group["ns_coefficients"]
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
