"""The attention weights and activations of a model on one example."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from conjecture.model.collation import pad_sources, pad_targets
from conjecture.model.task import TokenIds
from conjecture.model.transformer import (
    Attention,
    Transformer,
    TransformerLayer,
    compute_attention_weights,
)

type Arrays = dict[str, NDArray[np.float32]]


@torch.inference_mode()
def trace_model(
    model: Transformer, source: TokenIds, target: Sequence[int]
) -> tuple[Arrays, Arrays]:
    """Return the attention weights and the activations for (positions, features) `source`.

    Weights are (heads, queries, keys), under names such as `decoder.0.cross_attention`. Activations
    are (positions, channels): each layer's output as `encoder.0`, its hidden units as
    `encoder.0.feed_forward`, and `logits`. Decoder position i predicts token i of `target`, and the
    last one predicts the end.
    """
    attention: Arrays = {}
    activations: Arrays = {}

    def record_attention(name: str, _: nn.Module, arguments: tuple[Any, ...]) -> None:
        queries, keys, _, mask = arguments
        attention[name] = _to_array(compute_attention_weights(queries, keys, mask))

    def record_hidden_units(name: str, _: nn.Module, arguments: tuple[Any, ...]) -> None:
        activations[f"{name}.feed_forward"] = _to_array(arguments[0])

    def record_output(name: str, _: nn.Module, arguments: Any, output: tuple[Tensor, ...]) -> None:
        activations[name] = _to_array(output[0])

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if isinstance(module, Attention):
                hooks.enter_context(
                    module.register_forward_pre_hook(partial(record_attention, name))
                )
            elif isinstance(module, TransformerLayer):
                hooks.enter_context(module.register_forward_hook(partial(record_output, name)))
                hook = partial(record_hidden_units, name)
                hooks.enter_context(module.feed_forward_output.register_forward_pre_hook(hook))
        tensors = pad_sources([source]), pad_targets([target])
        logits = model.compute_logits(*(tensor.to(model.device) for tensor in tensors))
    return attention, activations | {"logits": _to_array(logits)}


def _to_array(batch: Tensor) -> NDArray[np.float32]:
    return batch[0].float().cpu().numpy()
