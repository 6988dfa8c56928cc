"""Extend a trained model to a signature with more tokens or features, to continue its training."""

import torch

from conjecture.model.task import Signature
from conjecture.model.transformer import Transformer


@torch.no_grad()
def extend_model(model: Transformer, signature: Signature) -> Transformer:
    """Return `model` with `signature`, whose features and vocabulary begin with the model's own.

    A new feature starts at 0, so it does not change the encoder's output. A new subprogram token is
    predicted like its first symbol and read like its last. Any other new token is random.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        extended = Transformer(model.architecture, signature)
    extended.source_embedding.weight.zero_()
    new_weights = extended.state_dict()
    for name, weight in model.state_dict().items():
        new_weights[name][: len(weight)] = weight
    old_ids = {token: index for index, token in enumerate(model.signature.vocabulary)}
    for index, token in enumerate(signature.vocabulary[len(old_ids) :], len(old_ids)):
        symbols = token.split()
        for layer, symbol in (
            (extended.output_projection, symbols[0]),
            (extended.target_embedding, symbols[-1]),
        ):
            if symbol in old_ids:
                layer.weight[index] = layer.weight[old_ids[symbol]]
    return extended
