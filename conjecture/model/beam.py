"""Batched beam search, constrained to the tokens that the task's mask accepts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from conjecture.model.collation import pad_sources
from conjecture.model.task import END, Hypothesis, TokenIds, TokenMask
from conjecture.model.transformer import Transformer

# Sources times beam size, decoded together. A CPU's batch must stay in its cache.
_MAX_CPU_ROWS = 640
_MAX_GPU_ROWS = 10_240


class _FinishedBeams(NamedTuple):
    """The best finished targets of each source, in order of decreasing score."""

    scores: Tensor  # (sources, beam), -inf in an empty slot
    tokens: Tensor  # (sources, beam, steps), padded with END


def beam_search(
    model: Transformer,
    sources: Sequence[TokenIds],
    token_mask: TokenMask,
    beam_size: int,
    use_cache: bool = True,
) -> list[list[Hypothesis]]:
    """Return up to `beam_size` finished targets for each of `sources`, by decreasing score.

    Without `use_cache`, every prefix is decoded again at each step, with the same result.
    """
    max_rows = _MAX_GPU_ROWS if model.device.type == "cuda" else _MAX_CPU_ROWS
    chunk_size = max(1, max_rows // beam_size)
    chunks = (sources[start : start + chunk_size] for start in range(0, len(sources), chunk_size))
    return [
        hypotheses
        for chunk in chunks
        for hypotheses in _search_chunk(model, chunk, token_mask, beam_size, use_cache)
    ]


@torch.inference_mode()
def _search_chunk(
    model: Transformer,
    sources: Sequence[TokenIds],
    token_mask: TokenMask,
    beam_size: int,
    use_cache: bool,
) -> list[list[Hypothesis]]:
    device = model.device
    max_length = model.signature.max_target_length
    memory = model.encode(pad_sources(sources).to(device))
    kv_cache = None
    finished = _FinishedBeams(
        scores=torch.full((len(sources), beam_size), -torch.inf),
        tokens=torch.full((len(sources), beam_size, 0), END),
    )
    active = torch.arange(len(sources))  # the sources whose finished beam can still improve
    prefixes = torch.full((len(sources), 1), END)  # (active * width, steps); the width starts at 1
    scores = torch.zeros(len(sources), 1)  # (active, width)
    for step in range(max_length):
        inputs = prefixes[:, -1:] if use_cache else prefixes
        logits, new_kv_cache = model.decode(inputs.to(device), memory, kv_cache)
        mask = torch.from_numpy(token_mask(prefixes[:, 1:].numpy(), max_length - step))
        # Masking after the softmax keeps a prefix with no legal token at -inf rather than NaN.
        log_probs = logits[:, -1].float().log_softmax(dim=-1).cpu().masked_fill(~mask, -torch.inf)
        extended = scores[..., None] + log_probs.view(*scores.shape, -1)  # (active, width, vocab)
        finished = _merge_finished(finished, active, prefixes, extended[..., END])
        score_thresholds = finished.scores[active, -1]
        extended[..., END] = -torch.inf
        _, width, vocab_size = extended.shape
        scores, indices = extended.flatten(1).topk(min(beam_size, width * vocab_size))
        # Scores only decrease, so a prefix below `beam_size` finished targets can be pruned.
        kept = (scores[:, 0] > score_thresholds).nonzero()[:, 0]
        if len(kept) == 0:
            break
        if len(kept) < len(active):
            memory = memory.select(kept.to(device))
            active = active[kept]
        next_width = int((scores[kept] > score_thresholds[kept, None]).sum(dim=1).max())
        scores = scores[kept, :next_width]
        indices = indices[kept, :next_width]
        parents = (kept[:, None] * width + indices // vocab_size).flatten()
        prefixes = torch.cat([prefixes[parents], (indices % vocab_size).view(-1, 1)], dim=1)
        if use_cache:
            kv_cache = [layer.index_select(1, parents.to(device)) for layer in new_kv_cache]
    return [
        [
            Hypothesis(tuple(filter(None, tokens)), score)  # END is 0, so padding is dropped
            for tokens, score in zip(*beam, strict=True)
            if score > -math.inf
        ]
        for beam in zip(finished.tokens.tolist(), finished.scores.tolist(), strict=True)
    ]


def _merge_finished(
    finished: _FinishedBeams,
    active: Tensor,
    prefixes: Tensor,
    end_scores: Tensor,  # (active, width), the score of each prefix followed by END
) -> _FinishedBeams:
    """Merge the `prefixes` that can end at this step into `finished`, keeping the best."""
    if not (end_scores > finished.scores[active, -1:]).any():
        return finished
    _, beam_size, previous_steps = finished.tokens.shape
    steps = prefixes.shape[1] - 1
    tokens = F.pad(finished.tokens, (0, steps - previous_steps), value=END)
    candidates = torch.cat([tokens[active], prefixes[:, 1:].view(*end_scores.shape, steps)], dim=1)
    candidate_scores = torch.cat([finished.scores[active], end_scores], dim=1)
    scores, order = candidate_scores.sort(dim=1, descending=True, stable=True)
    tokens[active] = candidates.take_along_dim(order[:, :beam_size, None], dim=1)
    return _FinishedBeams(finished.scores.index_copy(0, active, scores[:, :beam_size]), tokens)
