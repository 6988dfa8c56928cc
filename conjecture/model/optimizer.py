"""The optimizer, with gradient clipping and the learning-rate schedule.

The default is Muon for the layers' matrices and AdamW for the other parameters.
"""

import torch
from torch import Tensor

from conjecture.errors import InputError
from conjecture.model.config import Hyperparameters, TrainConfig
from conjecture.model.muon import Muon
from conjecture.model.optimizer_spec import MUON, OptimizerSpec
from conjecture.model.transformer import Transformer

STATE_PREFIX = "optimiser/"  # of the optimizer's tensors in a checkpoint
_WARMUP_FRACTION = 0.02  # of the budget
_DECAY_FRACTION = 0.6


def compute_schedule_factor(budget_fraction: float) -> float:
    """Return the fraction of the peak learning rate: linear warmup, constant, then linear decay."""
    warmup = budget_fraction / _WARMUP_FRACTION
    decay = (1 - budget_fraction) / _DECAY_FRACTION
    return max(0.01, min(warmup, 1, decay))


def _create_torch_optimizer(model: Transformer, spec: OptimizerSpec) -> torch.optim.Optimizer:
    implementation = {"fused": True} if spec.torch_name in ("Adam", "AdamW") else {"foreach": True}
    optimizer_class = getattr(torch.optim, spec.torch_name)
    try:
        return optimizer_class(model.parameters(), **spec.torch_settings, **implementation)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{spec.name}`: {error}. See torch.optim.{spec.torch_name}.") from None


def _create_muon_and_adamw(
    model: Transformer, learning_rate: float, momentum: float, weight_decay: float | None
) -> list[torch.optim.Optimizer]:
    layer_parameters = [*model.encoder.parameters(), *model.decoder.parameters()]
    matrices = [parameter for parameter in layer_parameters if parameter.ndim == 2]
    matrix_ids = set(map(id, matrices))
    others = [parameter for parameter in model.parameters() if id(parameter) not in matrix_ids]
    return [
        Muon(matrices, learning_rate, weight_decay=weight_decay or 0.05, momentum=momentum),
        torch.optim.AdamW(
            others, learning_rate, betas=(0.9, 0.98), weight_decay=weight_decay or 0.01, fused=True
        ),
    ]


class ScheduledOptimizer:
    """The torch optimizers that `config` selects for `model`, stepped together."""

    def __init__(self, model: Transformer, config: TrainConfig) -> None:
        hyperparameters = config.hyperparameters or Hyperparameters()
        self._parameters = list(model.parameters())
        self._peak_learning_rate = config.rate
        self._rate_factors = (1, hyperparameters.adamw_rate_factor)
        self._max_gradient_norm = 1.0 if config.clip is None else config.clip
        self._spec = OptimizerSpec.parse(config.optimizer) if config.optimizer else None
        if self._spec and self._spec.name != MUON:
            self.optimizers = [_create_torch_optimizer(model, self._spec)]
        else:
            self.optimizers = _create_muon_and_adamw(
                model, config.rate, hyperparameters.momentum, config.weight_decay
            )

    @property
    def learning_rate(self) -> float:
        return float(self.optimizers[0].param_groups[0]["lr"])

    def step(self, budget_fraction: float, step: int = 0) -> None:
        """Apply the accumulated gradients, then clear them.

        The learning rate depends on `step` with an OptimizerSpec, else on `budget_fraction`.
        """
        if self._max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self._parameters, self._max_gradient_norm, foreach=True)
        if self._spec:
            learning_rate = self._spec.compute_learning_rate(step)
        else:
            learning_rate = self._peak_learning_rate * compute_schedule_factor(budget_fraction)
        for optimizer, factor in zip(self.optimizers, self._rate_factors, strict=False):
            if learning_rate is not None:
                optimizer.param_groups[0]["lr"] = learning_rate * factor
            optimizer.step()
            optimizer.zero_grad()

    def state_dict(self) -> dict[str, Tensor]:
        """Return the state under its stored keys, which index parameters in the model's order."""
        return {
            f"{STATE_PREFIX}{optimizer_index}/{parameter_index}/{name}": tensor
            for optimizer_index, optimizer in enumerate(self.optimizers)
            for parameter_index, state in optimizer.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def load_state_dict(self, tensors: dict[str, Tensor]) -> None:
        """Restore the state from the keys of `tensors` that start with STATE_PREFIX."""
        for optimizer_index, optimizer in enumerate(self.optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, tensor in tensors.items():
                if key.startswith(f"{STATE_PREFIX}{optimizer_index}/"):
                    _, _, parameter_index, name = key.split("/")
                    state.setdefault(int(parameter_index), {})[name] = tensor
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
