"""The keys under which format 1 stores a model's header and weights.

Stored keys never change. To rename a field or a torch module, change only the left side of its
entry. A name or key with no entry raises KeyError, so nothing is dropped silently.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from conjecture.model.config import Architecture, Hyperparameters, TrainConfig
from conjecture.model.progress import Progress
from conjecture.model.task import Signature
from conjecture.model.window_layout import WindowLayout

# Field name -> stored key.
_FIELD_KEYS: dict[type, dict[str, str]] = {
    Architecture: {
        "width": "width",
        "encoder_layers": "encoder_layers",
        "decoder_layers": "decoder_layers",
        "attention_heads": "attention_heads",
        "positions": "positions",
        "windows": "windows",
    },
    WindowLayout: {
        "base": "base",
        "field_count": "field_count",
        "field_length": "field_length",
        "is_signed": "is_signed",
        "position_count": "position_count",
        "source_windows": "source_windows",
        "aligned_windows": "aligned_windows",
    },
    Signature: {
        "task": "task",
        "feature_count": "features",
        "vocabulary": "vocabulary",
        "max_source_length": "max_source",
        "max_target_length": "max_target",
        "is_pointer": "points",
    },
    Hyperparameters: {
        "feature_init_std": "features",
        "output_init_scale": "outputs",
        "adamw_rate_factor": "table_rate",
        "momentum": "momentum",
    },
    TrainConfig: {
        "minutes": "minutes",
        "examples": "examples",
        "width": "width",
        "layers": "layers",
        "batch": "batch",
        "rate": "rate",
        "seed": "seed",
        "device": "device",
        "threads": "threads",
        "start": "start",
        "validations": "validations",
        "checkpoint_seconds": "checkpoint_seconds",
        "decoder_layers": "decoder_layers",
        "heads": "heads",
        "optimizer": "optimizer",
        "clip": "clip",
        "hyperparameters": "pace",
        "positions": "positions",
        "dropout": "dropout",
        "extend": "extend",
        "tensorboard": "tensorboard",
        "windows": "windows",
        "weight_decay": "weight_decay",
    },
    Progress: {
        "step": "step",
        "examples": "examples",
        "seconds": "seconds",
        "data_seconds": "data_seconds",
        "budget_fraction": "spent",
        "loss": "loss",
        "history": "history",
    },
}

# A component of a name in `Transformer.state_dict()` -> its stored form.
_WEIGHT_KEYS = {
    "source_embedding": "features",
    "source_position_embedding": "positions",
    "target_embedding": "tokens",
    "target_position_embedding": "steps",
    "encoder": "encoder",
    "decoder": "decoder",
    "encoder_norm": "encoded",
    "decoder_norm": "decoded",
    "output_projection": "head",
    "norms": "norms",
    "self_query_key_value": "attend_in",
    "self_output": "attend_out",
    "feed_forward_input": "feed_in",
    "feed_forward_output": "feed_out",
    "feed_forward_gate": "feed_gate",
    "window_embedding": "windows",
    "field_gains": "field_gains",
    "value_vectors": "value_vectors",
    "cross_query": "look_in",
    "cross_output": "look_out",
    "cross_key_value": "remember",
    "weight": "weight",
    "bias": "bias",
}


def _invert_mapping(mapping: Mapping[str, str]) -> dict[str, str]:
    return {value: key for key, value in mapping.items()}


def serialize_fields(instance: Any) -> dict[str, Any]:
    """Return the fields of the dataclass `instance` under their stored keys, recursively."""
    keys = _FIELD_KEYS[type(instance)]
    record = {}
    for field in fields(instance):
        value = getattr(instance, field.name)
        record[keys[field.name]] = serialize_fields(value) if type(value) in _FIELD_KEYS else value
    return record


def deserialize_fields[T](cls: type[T], record: Mapping[str, Any]) -> T:
    """Invert `serialize_fields` for a dataclass `cls` that contains no other but a WindowLayout."""
    names = _invert_mapping(_FIELD_KEYS[cls])
    values = {names[key]: record[key] for key in record}
    if values.get("windows") is not None:
        values["windows"] = deserialize_fields(WindowLayout, values["windows"])
    return cls(**values)


def _translate_keys[T](weights: Mapping[str, T], components: Mapping[str, str]) -> dict[str, T]:
    return {
        ".".join(part if part.isdigit() else components[part] for part in key.split(".")): tensor
        for key, tensor in weights.items()
    }


def serialize_weights[T](state_dict: Mapping[str, T]) -> dict[str, T]:
    """Return the tensors of a transformer's `state_dict` under their stored keys."""
    return _translate_keys(state_dict, _WEIGHT_KEYS)


def deserialize_weights[T](tensors: Mapping[str, T]) -> dict[str, T]:
    """Invert `serialize_weights`."""
    return _translate_keys(tensors, _invert_mapping(_WEIGHT_KEYS))
