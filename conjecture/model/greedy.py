"""Greedy and teacher-forced decoding of arrays of token ids."""

import numpy as np
import torch

from conjecture.model.collation import split_microbatches
from conjecture.model.task import END, TokenIds
from conjecture.model.transformer import Transformer, compute_summed_loss

_CPU_CHUNK_TOKENS = 8192  # source tokens decoded together
_CUDA_CHUNK_TOKENS = 32 * _CPU_CHUNK_TOKENS
# Dropping finished rows copies the caches, which pays only below this fraction of active rows.
_COMPACTION_FRACTION = 0.7


@torch.inference_mode()
def decode_greedy(model: Transformer, sources: TokenIds, max_length: int) -> TokenIds:
    """Decode (count, positions) `sources` to at most `max_length` tokens each, padded with -1."""
    device = model.device
    max_length = min(max_length, model.signature.max_target_length)
    targets = np.full((len(sources), max_length), -1)
    chunk_tokens = _CUDA_CHUNK_TOKENS if device.type == "cuda" else _CPU_CHUNK_TOKENS
    chunk_size = max(1, chunk_tokens // max(sources.shape[1], 1))
    for start in range(0, len(sources), chunk_size):
        chunk = torch.from_numpy(sources[start : start + chunk_size, :, None]).to(device)
        memory = model.encode(chunk)
        kv_cache = None
        rows = np.arange(start, start + len(chunk))
        tokens = torch.full((len(chunk), 1), END, device=device)
        is_active = np.ones(len(chunk), bool)
        for step in range(max_length):
            logits, kv_cache = model.decode(tokens, memory, kv_cache)
            tokens = logits.argmax(dim=-1)
            token_ids = tokens[:, 0].cpu().numpy()
            is_active &= token_ids != END
            targets[rows[is_active], step] = token_ids[is_active]
            if not is_active.any():
                break
            if is_active.mean() < _COMPACTION_FRACTION:
                kept = torch.from_numpy(np.flatnonzero(is_active)).to(device)
                memory = memory.select(kept)
                tokens = tokens[kept]
                kv_cache = [layer[:, kept] for layer in kv_cache]
                rows = rows[is_active]
                is_active = is_active[is_active]
    return targets


@torch.inference_mode()
def decode_teacher_forced(
    model: Transformer, sources: TokenIds, targets: TokenIds
) -> tuple[TokenIds, float]:
    """Return the most likely token after each prefix of `targets`, and the summed loss.

    The predictions equal those of `decode_greedy` up to and including their first error. So both
    give the same exact-match accuracy, and this needs only one forward pass.
    """
    loss = 0.0
    predictions = np.full((len(sources), targets.shape[1] + 1), END)
    for rows, *microbatch in split_microbatches(sources, targets):
        source, target = (tensor.to(model.device) for tensor in microbatch)
        logits = model.compute_logits(source, target)
        predictions[rows, : logits.shape[1]] = logits.argmax(dim=-1).cpu().numpy()
        loss += float(compute_summed_loss(logits, target))
    return np.where((predictions == END).cumsum(axis=1) > 0, -1, predictions), loss
