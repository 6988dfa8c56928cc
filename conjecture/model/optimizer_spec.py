"""Optimizer specifications in Int2Int's syntax: `adam_inverse_sqrt,lr=0.001,warmup_updates=500`.

The learning rate is a function of the step, so a specification suits a run with no fixed budget.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from conjecture.errors import InputError

type Settings = Mapping[str, float]

MUON = "muon"  # Muon and AdamW together, as in a run with no specification
_ADAM_DEFAULTS = {"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
_MUON_DEFAULTS = {"lr": 3e-3, "warmup_updates": 100, "warmup_init_lr": 1e-7}
_WARMUP_DEFAULTS = _ADAM_DEFAULTS | {"warmup_updates": 4000, "warmup_init_lr": 1e-7}
_INVERSE_SQRT_DEFAULTS = _WARMUP_DEFAULTS | {"exp_factor": 0.5}
_COSINE_DEFAULTS = _WARMUP_DEFAULTS | {
    "min_lr": 1e-9,
    "init_period": 1_000_000,
    "period_mult": 1,
    "lr_shrink": 0.75,
    "lr_shrink_min": 0.75,
}
_POSITIVE_KEYS = ("lr", "init_period", "period_mult")
_BETA_KEYS = ("beta1", "beta2")


def _compute_constant_rate(settings: Settings, step: int) -> float:
    return settings["lr"]


def _compute_inverse_sqrt_rate(settings: Settings, step: int) -> float:
    warmup_steps = settings["warmup_updates"]
    ratio = max(warmup_steps, 1) / max(warmup_steps + step, 1)
    return settings["lr"] * ratio ** settings["exp_factor"]


def _locate_period(settings: Settings, step: float) -> tuple[int, float]:
    """Return the index of the cosine period that contains `step`, and the fraction elapsed."""
    first_length = settings["init_period"]
    growth = settings["period_mult"]
    if growth == 1:
        return int(step // first_length), step % first_length / first_length
    index = int(math.log(1 + step / first_length * (growth - 1), growth))
    start = first_length * (growth**index - 1) / (growth - 1)
    return index, (step - start) / (first_length * growth**index)


def _interpolate_cosine(
    settings: Settings, max_shrink_count: int, min_shrink_count: int, angle: float
) -> float:
    max_rate = settings["lr"] * settings["lr_shrink"] ** max_shrink_count
    min_rate = settings["min_lr"] * settings["lr_shrink_min"] ** min_shrink_count
    return min_rate + (max_rate - min_rate) * (1 + math.cos(angle)) / 2


def _compute_cosine_rate(settings: Settings, step: int) -> float:
    index, fraction = _locate_period(settings, step)
    return _interpolate_cosine(settings, index, index, math.pi * fraction)


def _compute_smooth_cosine_rate(settings: Settings, step: int) -> float:
    index, fraction = _locate_period(settings, step)
    return _interpolate_cosine(settings, index + (fraction >= 0.5), index, 2 * math.pi * fraction)


class _OptimizerType(NamedTuple):
    torch_name: str  # of a class in torch.optim
    defaults: Settings  # if empty, the keys and defaults are torch's
    schedule: Callable[[Settings, int], float] | None  # of the steps after the warmup


_OPTIMIZER_TYPES = {
    MUON: _OptimizerType("Muon", _MUON_DEFAULTS, _compute_constant_rate),
    "adam": _OptimizerType("AdamW", _ADAM_DEFAULTS, _compute_constant_rate),
    "adam_warmup": _OptimizerType("AdamW", _WARMUP_DEFAULTS, _compute_constant_rate),
    "adam_inverse_sqrt": _OptimizerType(
        "AdamW", _INVERSE_SQRT_DEFAULTS, _compute_inverse_sqrt_rate
    ),
    "adam_cosine": _OptimizerType("AdamW", _COSINE_DEFAULTS, _compute_cosine_rate),
    "adam_smooth_cosine": _OptimizerType("AdamW", _COSINE_DEFAULTS, _compute_smooth_cosine_rate),
    "adam_torch": _OptimizerType("Adam", {}, None),
    **{
        name.lower(): _OptimizerType(name, {}, None)
        for name in ("AdamW", "Adamax", "Adagrad", "Adadelta", "ASGD", "RMSprop", "Rprop", "SGD")
    },
}


@dataclass(frozen=True)
class OptimizerSpec:
    """An optimizer's name, and its settings with the defaults filled in."""

    name: str
    settings: Settings

    @staticmethod
    def parse(text: str) -> OptimizerSpec:
        """Parse `name,key=value,...`. Raise InputError for an invalid name, key or value."""
        name, *assignments = (part.strip() for part in text.split(","))
        if name not in _OPTIMIZER_TYPES:
            choices = ", ".join(_OPTIMIZER_TYPES)
            raise InputError(f"there is no optimizer `{name}`. Choose from {choices}.")
        defaults = _OPTIMIZER_TYPES[name].defaults
        settings = dict(defaults)
        for key, _, value in (assignment.partition("=") for assignment in assignments):
            if defaults and key not in defaults:
                raise InputError(f"`{name}` has no key `{key}`. Use {', '.join(defaults)}.")
            try:
                settings[key] = number = float(value)
            except ValueError:
                number = math.nan
            if not 0 <= number < math.inf or (key in _POSITIVE_KEYS and number == 0):
                raise InputError(f"`{key}` of `{name}` is `{value}`. Give a positive number.")
        if settings.get("period_mult", 1) < 1:
            raise InputError(f"`period_mult` of `{name}` is below 1. Give 1 or more.")
        if name == "sgd" and "lr" not in settings:
            raise InputError("`sgd` needs a rate. Set `lr`, as in sgd,lr=0.1.")
        return OptimizerSpec(name, settings)

    @property
    def torch_name(self) -> str:
        return _OPTIMIZER_TYPES[self.name].torch_name

    @property
    def torch_settings(self) -> dict[str, float | tuple[float, float]]:
        """The keyword arguments of the class `torch_name`."""
        schedule_keys = _OPTIMIZER_TYPES[self.name].defaults.keys() - _ADAM_DEFAULTS.keys()
        arguments: dict[str, float | tuple[float, float]] = {
            key: value
            for key, value in self.settings.items()
            if key not in schedule_keys and key not in _BETA_KEYS
        }
        if self.settings.keys() & _BETA_KEYS:
            beta1, beta2 = (self.settings.get(key, _ADAM_DEFAULTS[key]) for key in _BETA_KEYS)
            arguments["betas"] = beta1, beta2
        return arguments

    def compute_learning_rate(self, step: int) -> float | None:
        """Return the learning rate at `step`, or None if the optimizer has no schedule."""
        schedule = _OPTIMIZER_TYPES[self.name].schedule
        if not schedule:
            return None
        warmup_steps = int(self.settings.get("warmup_updates", 0))
        if step < warmup_steps:
            initial_rate = self.settings["warmup_init_lr"]
            return initial_rate + (self.settings["lr"] - initial_rate) * step / warmup_steps
        return schedule(self.settings, step - warmup_steps)
