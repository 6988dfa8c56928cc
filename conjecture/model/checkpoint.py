"""Models and checkpoints on disk: safetensors with a JSON header, so that loading runs no code.

A model directory holds `model.safetensors`, `model.json` and, to resume training, a checkpoint.
"""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_atomically, write_text
from conjecture.model.config import Architecture
from conjecture.model.optimizer import STATE_PREFIX, ScheduledOptimizer
from conjecture.model.progress import Progress
from conjecture.model.serialization import (
    deserialize_fields,
    deserialize_weights,
    serialize_fields,
    serialize_weights,
)
from conjecture.model.task import Signature
from conjecture.model.transformer import Transformer, count_embedding_rows
from conjecture.outputs import check_replaceable

FORMAT_VERSION = 1
WEIGHTS_FILE = "model.safetensors"
MODEL_CARD_FILE = "model.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
_HEADER_KEY = "facts"  # of the JSON header in the safetensors metadata


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    """Write `tensors` and `header` atomically in one file, so that they are always consistent."""
    cpu_tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {_HEADER_KEY: json.dumps({"format": FORMAT_VERSION, **header})}
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(save(cpu_tensors, metadata))


def read_tensors(path: Path, fix: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the tensors and the header of `path`. `fix` ends the message if it is corrupt."""
    try:
        if zipfile.is_zipfile(path):
            raise InputError(
                f"{path}: this is a pickled checkpoint, as Int2Int and torch.save write. Loading "
                "one can run code, so it is refused. Give a model that conjecture trained."
            )
        with safe_open(path, framework="pt") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            check_format_version(path, header, FORMAT_VERSION)
            return {name: file.get_tensor(name) for name in file.keys()}, header  # noqa: SIM118
    except (SafetensorError, OSError, KeyError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: the file is truncated or damaged ({error}). {fix}") from None


def serialize_model_config(model: Transformer) -> dict[str, Any]:
    """Return the header entries from which `model` can be constructed."""
    return {
        "architecture": serialize_fields(model.architecture),
        "signature": serialize_fields(model.signature),
    }


def save_weights(path: Path, model: Transformer, training: Mapping[str, Any]) -> dict[str, Any]:
    """Write the weights in half precision, with the metadata `training`. Return the header."""
    header = {**serialize_model_config(model), "training": training}
    weights = {name: tensor.half() for name, tensor in model.state_dict().items()}
    write_tensors(path, serialize_weights(weights), header)
    return header


def save_model(directory: Path, model: Transformer, training: Mapping[str, Any]) -> None:
    """Write the weights to `directory`, and a readable copy of their header as the model card."""
    header = save_weights(directory / WEIGHTS_FILE, model, training)
    model_card = json.dumps({"format": FORMAT_VERSION, **header}, indent=1)
    write_text(directory / MODEL_CARD_FILE, model_card + "\n")


def read_task_name(path: Path) -> str | None:
    """Return the task of the model in the directory or file `path`, or None if there is none."""
    exists = path.is_file() or (path / WEIGHTS_FILE).is_file()
    return load_model(path).signature.task if exists else None


def _select_weights(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the model's state dict from stored `tensors`, which may include optimizer state."""
    return deserialize_weights(
        {key: tensor for key, tensor in tensors.items() if not key.startswith(STATE_PREFIX)}
    )


def _build_model(weights: Mapping[str, Tensor], header: Mapping[str, Any]) -> Transformer:
    architecture = deserialize_fields(Architecture, header["architecture"])
    signature = deserialize_fields(Signature, header["signature"])
    signature = replace(signature, vocabulary=tuple(signature.vocabulary))
    embedding_count = (
        sum(count_embedding_rows(architecture, signature))
        + signature.max_source_length
        + signature.max_target_length
    )
    # A forged header must not cause an allocation larger than the file.
    declared_count = architecture.parameter_count + embedding_count * architecture.width
    if declared_count > sum(map(Tensor.numel, weights.values())):
        raise ValueError("the header declares more parameters than the file holds")
    with torch.random.fork_rng(devices=[]):
        model = Transformer(architecture, signature)
    model.load_state_dict(weights)
    return model.eval()


def load_model(path: Path) -> Transformer:
    """Load the model in `path`: a model directory, a weights file or a checkpoint."""
    return load_model_with_metadata(path)[0]


def read_architecture(path: Path) -> Architecture:
    """Return the architecture of the checkpoint or the model in `path`."""
    if path.name != CHECKPOINT_FILE:
        return load_model(path).architecture
    fix = "Choose another output directory to start a new run."
    try:
        return deserialize_fields(Architecture, read_tensors(path, fix)[1]["architecture"])
    except KeyError, TypeError, ValueError:
        raise InputError(f"{path}: the header is damaged. {fix}") from None


def load_model_with_metadata(path: Path) -> tuple[Transformer, Any]:
    """Return the result of `load_model`, and the stored settings and progress of its training."""
    file_path = path if path.is_file() else path / WEIGHTS_FILE
    if not file_path.is_file():
        raise InputError(
            f"{path}: there is no {WEIGHTS_FILE}. Give a directory that `train` wrote."
        )
    fix = "Copy it again, or retrain the model."
    tensors, header = read_tensors(file_path, fix)
    try:
        model = _build_model(_select_weights(tensors), header)
    except KeyError, TypeError, RuntimeError, ValueError:
        raise InputError(f"{file_path}: the weights do not match the header. {fix}") from None
    return model, header.get("training", header)


def write_checkpoint(
    path: Path, model: Transformer, optimizer: ScheduledOptimizer, training: Mapping[str, Any]
) -> None:
    """Write the full-precision weights, the optimizer state and the metadata `training`."""
    tensors = serialize_weights(model.state_dict()) | optimizer.state_dict()
    write_tensors(path, tensors, {**training, **serialize_model_config(model)})


def restore_checkpoint(
    path: Path, model: Transformer, optimizer: ScheduledOptimizer, settings: Mapping[str, Any]
) -> Progress:
    """Load the checkpoint `path`, if it exists, into `model` and `optimizer`. Return its progress.

    Raise InputError if it has other `settings`, or if a new run would overwrite a model.
    """
    directory = path.parent
    if not path.exists():
        if (directory / WEIGHTS_FILE).exists():
            raise InputError(f"{directory} already holds a model. Choose another --out.")
        check_replaceable(directory / MODEL_CARD_FILE)
        return Progress()
    fix = "Choose another output directory to start a new run."
    tensors, header = read_tensors(path, fix)
    try:
        for name, value in settings.items():
            if (stored_value := header["settings"].get(name)) != value:
                raise InputError(
                    f"{directory} holds a run whose {name} is {stored_value!s:.80}, not "
                    f"{value!s:.80}. Repeat its command to resume it, with --extend for a larger "
                    "budget, or choose another directory."
                )
        model.load_state_dict(_select_weights(tensors))
        optimizer.load_state_dict(tensors)
        return deserialize_fields(Progress, header["progress"])
    except KeyError, TypeError, RuntimeError:
        raise InputError(f"{path}: the checkpoint does not match this model. {fix}") from None
