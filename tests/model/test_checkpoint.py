"""Corrupt or forged model files are rejected."""

import pytest
import torch

from conjecture import InputError
from conjecture.model import checkpoint
from conjecture.model.config import Architecture, TrainConfig
from conjecture.model.serialization import serialize_weights
from conjecture.model.trainer import train_model
from conjecture.model.transformer import Transformer

CONFIG = TrainConfig(examples=640, width=32, layers=1, batch=32, threads=1, device="cpu")


def test_truncated_files_are_named(task, tmp_path):
    train_model(task, CONFIG, tmp_path)
    for name in (checkpoint.CHECKPOINT_FILE, checkpoint.WEIGHTS_FILE):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-100])
    with pytest.raises(InputError, match=r"checkpoint.safetensors: the file is truncated"):
        train_model(task, CONFIG, tmp_path)
    with pytest.raises(InputError, match=r"model.safetensors: the file is truncated"):
        checkpoint.load_model(tmp_path)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"format": 2}, "format version is 2"),
        (
            {"architecture": {"width": 4096, "encoder_layers": 64, "decoder_layers": 64}},
            "not match",
        ),
        (
            {"architecture": {"width": 32, "encoder_layers": 1, "decoder_layers": 1, "depth": 1}},
            "not match",
        ),
        ({"signature": None}, "not match"),
    ],
)
def test_a_forged_header_is_rejected(task, tmp_path, header, cause):
    model = Transformer(Architecture(32, 1, 1), task.signature)
    path = tmp_path / checkpoint.WEIGHTS_FILE
    checkpoint.write_tensors(
        path,
        serialize_weights(model.state_dict()),
        checkpoint.serialize_model_config(model) | header,
    )
    with pytest.raises(InputError, match=cause):
        checkpoint.load_model(tmp_path)


def test_an_unknown_weight_key_is_rejected(task, tmp_path):
    checkpoint.save_model(tmp_path, Transformer(Architecture(32, 1, 1), task.signature), {})
    path = tmp_path / checkpoint.WEIGHTS_FILE
    tensors, header = checkpoint.read_tensors(path, "")
    checkpoint.write_tensors(path, tensors | {"gate.weight": torch.zeros(1)}, header)
    with pytest.raises(InputError, match="not match"):
        checkpoint.load_model(tmp_path)
