"""An encoder-decoder transformer with pre-norm layers and a key-value cache.

Axes: `batch` sources, `beam` targets per source, `positions` in a source, `steps` in a target.
Checkpoints index optimizer state by parameter order, so modules must be created in this order.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from conjecture.model.config import Architecture, Hyperparameters
from conjecture.model.positions import add_distance_bias, compute_sinusoids, rotate_by_position
from conjecture.model.task import END, Signature
from conjecture.model.window_layout import count_rows
from conjecture.model.windows import WindowEmbedding

KeysValues = Tensor  # (2, rows, heads, length, width / heads)
_SHORT_KEY_COUNT = 24  # below it, a CPU softmax is faster with the keys as the first axis
_EMBEDDING_INIT_STD = 0.3
_IMPOSSIBLE_LOGIT = -1e4


@dataclass
class EncoderMemory:
    """The encoded sources, in the form that the decoder reads."""

    keys_values: list[KeysValues]  # for the cross-attention of each decoder layer
    mask: Tensor  # (batch, 1, 1, positions), False on padding
    # (batch, positions, width) for a pointer model; (batch, 1, width), the mean, with no decoder
    hidden_states: Tensor | None = None
    fields: Tensor | None = None  # (batch, fields, tokens), the source's digits, with windows

    def select(self, indices: Tensor) -> EncoderMemory:
        """Return the memory of the sources at `indices`."""
        return EncoderMemory(
            [layer[:, indices] for layer in self.keys_values],
            self.mask[indices],
            None if self.hidden_states is None else self.hidden_states[indices],
            None if self.fields is None else self.fields[indices],
        )


def _split_heads(x: Tensor, part_count: int, head_count: int) -> Tensor:
    """(rows, length, parts * width) -> (parts, rows, heads, length, width / heads)"""
    return x.unflatten(-1, (part_count, head_count, -1)).permute(2, 0, 3, 1, 4)


def compute_attention_weights(queries: Tensor, keys: Tensor, mask: Tensor | None) -> Tensor:
    """Return (rows, heads, queries, keys).

    `mask` is True where a query may attend to a key or, if it holds floats, is added to the scores.
    """
    scores = queries @ keys.mT * queries.shape[-1] ** -0.5
    if mask is not None and mask.is_floating_point():
        scores = scores + mask
    elif mask is not None and not mask.all():
        scores = scores + torch.where(mask, 0, -torch.inf).to(scores.dtype)
    if keys.shape[2] < _SHORT_KEY_COUNT:
        return scores.movedim(-1, 0).softmax(dim=0).movedim(0, -1).contiguous()
    return scores.softmax(dim=-1)


class Attention(nn.Module):
    """Scaled dot-product attention. It has no weights, and is a module so that hooks can see it."""

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
        """Return (rows, length, width)."""
        if queries.is_cpu:
            # The fused CPU kernel is tuned for long sequences, and is slower on short ones.
            output = compute_attention_weights(queries, keys, mask).to(values.dtype) @ values
        else:
            output = F.scaled_dot_product_attention(queries, keys, values, mask)
        return output.transpose(1, 2).flatten(2)


def _rotate_keys(keys_values: KeysValues, start: int) -> KeysValues:
    return torch.stack([rotate_by_position(keys_values[0], start), keys_values[1]])


def _create_linear(in_features: int, out_features: int, init_scale: float = 1) -> nn.Linear:
    layer = nn.Linear(in_features, out_features, bias=False)
    nn.init.normal_(layer.weight, std=init_scale * in_features**-0.5)
    return layer


def count_embedding_rows(architecture: Architecture, signature: Signature) -> tuple[int, int]:
    """Return the sizes of the source and the target embedding tables."""
    vocabulary_size = len(signature.vocabulary)
    if not (layout := architecture.windows):
        return signature.feature_count, vocabulary_size
    if layout.field_count * layout.field_length > signature.max_source_length:
        raise ValueError("the fields are longer than max_source_length")
    target_features = layout.list_target_features(vocabulary_size)
    return (
        count_rows(layout.list_source_features()),
        count_rows(target_features) if architecture.decoder_layers else 1,
    )


class TransformerLayer(nn.Module):
    """Self-attention, then cross-attention if `is_decoder`, then a feed-forward network.

    With windows, the network is gated (ReGLU), so that one layer can multiply features.
    """

    def __init__(self, architecture: Architecture, is_decoder: bool, init_scale: float) -> None:
        super().__init__()
        width = architecture.width
        self.head_count = architecture.head_count
        self.is_rotary = architecture.is_rotary
        self.has_distance_bias = architecture.positions == "relative"
        self.dropout = 0.0  # set only inside `Transformer.use_dropout`
        self.has_attention = architecture.has_attention
        # For self-attention, the feed-forward network and cross-attention, in that order.
        norm_count = 2 + is_decoder if self.has_attention else 1
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(norm_count))
        if self.has_attention:
            self.self_attention = Attention()
            self.self_query_key_value = _create_linear(width, 3 * width)
            self.self_output = _create_linear(width, width, init_scale)
        hidden_size = (2 if architecture.windows else 4) * width
        self.feed_forward_input = _create_linear(width, hidden_size)
        self.feed_forward_output = _create_linear(hidden_size, width, init_scale)
        self.feed_forward_gate = (
            _create_linear(width, hidden_size) if architecture.windows else None
        )
        if is_decoder and self.has_attention:
            self.cross_attention = Attention()
            self.cross_query = _create_linear(width, width)
            self.cross_output = _create_linear(width, width, init_scale)
            self.cross_key_value = _create_linear(width, 2 * width)

    def forward(
        self,
        x: Tensor,  # (batch * beam, length, width)
        mask: Tensor | None,  # of self-attention
        memory: tuple[KeysValues, Tensor] | None = None,  # with the mask of cross-attention
        kv_cache: KeysValues | None = None,
    ) -> tuple[Tensor, KeysValues | None]:  # the output, and the cache extended by `x`
        if not self.has_attention:
            return self._apply_feed_forward(x), None
        projections = _split_heads(self.self_query_key_value(self.norms[0](x)), 3, self.head_count)
        start = 0 if kv_cache is None else kv_cache.shape[3]
        if self.is_rotary:
            projections = torch.cat([rotate_by_position(projections[:2], start), projections[2:]])
        if kv_cache is None:
            kv_cache = projections[1:]
            queries, keys, values = projections
        else:
            kv_cache = torch.cat([kv_cache, projections[1:]], dim=3)
            queries = projections[0]
            keys, values = kv_cache
        if self.has_distance_bias:
            mask = add_distance_bias(mask, queries, start, keys.shape[2])
        x = x + self._drop(self.self_output(self.self_attention(queries, keys, values, mask)))
        if memory is not None:
            (keys, values), source_mask = memory
            queries = self.cross_query(self.norms[2](x))
            if self.is_rotary:
                queries = rotate_by_position(_split_heads(queries, 1, self.head_count)[0], start)
                if self.has_distance_bias:
                    bias = add_distance_bias(source_mask, queries, start, keys.shape[2])
                    source_mask = bias.repeat(1, 1, len(x) // len(bias), 1)
                queries = queries.transpose(1, 2)
            # The beam is folded into the query axis, so the memory is not copied per hypothesis.
            queries = queries.reshape(len(source_mask), -1, x.shape[-1])
            queries = queries.unflatten(-1, (self.head_count, -1)).transpose(1, 2)
            context = self.cross_attention(queries, keys, values, source_mask)
            x = x + self._drop(self.cross_output(context).view_as(x))
        return self._apply_feed_forward(x), kv_cache

    def _apply_feed_forward(self, x: Tensor) -> Tensor:
        """Return `x` plus the feed-forward branch."""
        normalized = self.norms[self.has_attention](x)
        hidden = F.relu(self.feed_forward_input(normalized))
        if self.feed_forward_gate:
            hidden = hidden * self.feed_forward_gate(normalized)
        return x + self._drop(self.feed_forward_output(hidden))

    def _drop(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.dropout) if self.dropout else x


class Transformer(nn.Module):
    """The model. Calling it returns the summed loss; `encode` and `decode` serve inference."""

    def __init__(
        self,
        architecture: Architecture,
        signature: Signature,
        hyperparameters: Hyperparameters | None = None,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.signature = signature
        hyperparameters = hyperparameters or Hyperparameters()
        init_scale = hyperparameters.output_init_scale
        width = architecture.width
        vocab_size = len(signature.vocabulary)
        source_row_count, target_row_count = count_embedding_rows(architecture, signature)
        self.source_embedding = nn.EmbeddingBag(source_row_count, width, mode="sum")
        self.source_position_embedding = nn.Embedding(signature.max_source_length, width)
        self.target_embedding = nn.Embedding(target_row_count, width)
        self.target_position_embedding = nn.Embedding(signature.max_target_length, width)
        nn.init.normal_(self.source_embedding.weight, std=hyperparameters.feature_init_std)
        nn.init.normal_(self.source_position_embedding.weight, std=_EMBEDDING_INIT_STD)
        target_std = hyperparameters.feature_init_std if architecture.windows else None
        nn.init.normal_(self.target_embedding.weight, std=target_std or _EMBEDDING_INIT_STD)
        nn.init.normal_(self.target_position_embedding.weight, std=_EMBEDDING_INIT_STD)
        if architecture.positions not in (None, "learned"):
            for embedding in (self.source_position_embedding, self.target_position_embedding):
                table = embedding.weight.requires_grad_(False).zero_()
                if architecture.positions == "sinusoidal":
                    table.copy_(compute_sinusoids(*table.shape))
        self.encoder = nn.ModuleList(
            TransformerLayer(architecture, False, init_scale)
            for _ in range(architecture.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            TransformerLayer(architecture, True, init_scale)
            for _ in range(architecture.decoder_layers)
        )
        self.encoder_norm = nn.LayerNorm(width)
        self.decoder_norm = nn.LayerNorm(width)
        output_size = width if signature.is_pointer else vocab_size
        self.output_projection = _create_linear(width, output_size, init_scale)
        self.window_embedding = architecture.windows and WindowEmbedding(
            architecture.windows, vocab_size, width
        )
        if architecture.windows and not self.decoder:  # DistributedDataParallel rejects unused ones
            self.target_embedding.requires_grad_(False)
            self.target_position_embedding.requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return self.output_projection.weight.device

    @contextmanager
    def use_dropout(self, probability: float) -> Iterator[None]:
        """Apply dropout to the output of each residual branch, inside the block only."""
        layers: list[Any] = [*self.encoder, *self.decoder]
        for layer in layers:
            layer.dropout = probability
        try:
            yield
        finally:
            for layer in layers:
                layer.dropout = 0.0

    def encode(self, source: Tensor) -> EncoderMemory:
        """Encode `source`: (batch, positions, features), with all features -1 on padding."""
        mask = source[:, None, None, :, 0] >= 0
        fields = None
        if self.window_embedding:
            fields = self.window_embedding.split_fields(source[..., 0])
            x = self.window_embedding.embed_source(self.source_embedding.weight, fields)
            mask = mask[..., : x.shape[1]]
        elif source.shape[2] == 1:  # a plain embedding has a much faster backward pass
            x = F.embedding(source[..., 0].clamp(min=0), self.source_embedding.weight)
        else:
            bags = source.flatten(0, 1).clamp(min=0)
            x = self.source_embedding(bags).unflatten(0, source.shape[:2])
        x = x + self.source_position_embedding.weight[: x.shape[1]]
        for layer in self.encoder:
            x, _ = layer(x, mask)
        x = self.encoder_norm(x)
        if not self.architecture.has_attention:
            return EncoderMemory([], mask, x, fields)
        if not self.decoder:
            weights = mask[:, 0].to(x.dtype)
            return EncoderMemory([], mask, weights @ x / weights.sum(dim=-1, keepdim=True))
        projections = [layer.get_submodule("cross_key_value")(x) for layer in self.decoder]
        keys_values = [
            _split_heads(projection, 2, self.architecture.head_count).contiguous()
            for projection in projections
        ]
        if self.architecture.is_rotary:
            keys_values = [_rotate_keys(layer, 0) for layer in keys_values]
        return EncoderMemory(keys_values, mask, x if self.signature.is_pointer else None, fields)

    def decode(
        self,
        tokens: Tensor,  # (batch * beam, steps), or one step if `kv_cache` holds the earlier ones
        memory: EncoderMemory,
        kv_cache: list[KeysValues] | None = None,
    ) -> tuple[Tensor, list[KeysValues]]:
        """Return the logits, (batch * beam, steps, vocab), and the cache extended by `tokens`."""
        if self.window_embedding and not self.decoder:
            return self._classify(tokens, memory), []
        start = kv_cache[0].shape[3] if kv_cache else 0
        length = tokens.shape[1]
        x, token_cache = self._embed_target(tokens, memory, kv_cache, start)
        causal_mask = x.new_ones(length, length, dtype=torch.bool).tril() if length > 1 else None
        new_kv_cache = []
        for index, layer in enumerate(self.decoder):
            if not memory.keys_values:
                x, _ = layer(x, None)
                continue
            layer_memory = memory.keys_values[index], memory.mask
            x, keys_values = layer(
                x, causal_mask, layer_memory, kv_cache[index] if kv_cache else None
            )
            new_kv_cache.append(keys_values)
        output = self.output_projection(self.decoder_norm(x))
        if self.signature.is_pointer and memory.hidden_states is not None:
            output = self._compute_pointer_logits(output, memory.hidden_states, memory.mask)
        return output, new_kv_cache + token_cache

    def _embed_target(
        self, tokens: Tensor, memory: EncoderMemory, kv_cache: list[KeysValues] | None, start: int
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the decoder's input from step `start`, and the entries to append to the cache."""
        stop = start + (tokens.shape[1] if self.decoder else 1)
        token_cache = []
        if self.window_embedding:
            # A step embeds earlier tokens too, so they are the last entry of the cache.
            prefixes = torch.cat([kv_cache[-1][0, :, 0], tokens], dim=1) if kv_cache else tokens
            token_cache = [prefixes[None, :, None]]
            assert memory.fields is not None
            table = self.target_embedding.weight
            x = self.window_embedding.embed_target(table, prefixes, memory.fields, start)
        else:
            x = self.target_embedding(tokens)
        x = x + self.target_position_embedding.weight[start:stop]
        hidden_states = memory.hidden_states
        if hidden_states is not None and self.window_embedding:
            x = (x.view(len(hidden_states), -1, x.shape[-1]) + hidden_states).view_as(x)
        elif hidden_states is not None:
            # A pointer token also embeds the source position that it refers to.
            indices = tokens.reshape(len(hidden_states), -1, 1)
            indices = indices.clamp(max=hidden_states.shape[1] - 1)
            x = x + hidden_states.take_along_dim(indices, dim=1).view_as(x)
        return x, token_cache

    def _compute_class_logits(self, memory: EncoderMemory) -> Tensor:
        return self.output_projection(self.decoder_norm(memory.hidden_states))

    def _classify(self, tokens: Tensor, memory: EncoderMemory) -> Tensor:
        """Return the logits of an encoder-only model with windows: one token, then END."""
        logits = self._compute_class_logits(memory)
        logits = logits.repeat_interleave(len(tokens) // len(logits), dim=0)
        end_logits = torch.full_like(logits[0, 0], _IMPOSSIBLE_LOGIT)
        end_logits[END] = 0
        return torch.where(tokens[..., None] == END, logits, end_logits)

    def _compute_pointer_logits(
        self, queries: Tensor, hidden_states: Tensor, mask: Tensor
    ) -> Tensor:
        """Score each source position by its scaled dot product with `queries`."""
        batch, positions, width = hidden_states.shape
        scores = queries.view(batch, -1, width) @ hidden_states.mT * width**-0.5
        scores = scores.masked_fill(~mask[:, 0], -torch.inf)
        scores = F.pad(scores, (0, len(self.signature.vocabulary) - positions), value=-torch.inf)
        return scores.view(*queries.shape[:2], -1)

    def compute_logits(self, source: Tensor, target: Tensor) -> Tensor:
        """Return teacher-forced logits. A `target` row is END, the tokens, END, then -1s."""
        return self.decode(target[:, :-1].clamp(min=0), self.encode(source))[0]

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        if self.window_embedding and not self.decoder:
            return compute_summed_loss(
                self._compute_class_logits(self.encode(source)), target[:, :2]
            )
        if target.is_cpu and not self.architecture.has_attention:
            return self._compute_unpadded_loss(source, target)
        return compute_summed_loss(self.compute_logits(source, target), target)

    def _compute_unpadded_loss(self, source: Tensor, target: Tensor) -> Tensor:
        """Return the summed loss, skipping padding: without attention, steps are independent."""
        x, _ = self._embed_target(target[:, :-1].clamp(min=0), self.encode(source), None, 0)
        labels = target[:, 1:].flatten()
        indices = (labels >= 0).nonzero()[:, 0]
        x = x.flatten(0, 1).index_select(0, indices)
        for layer in self.decoder:
            x, _ = layer(x, None)
        logits = self.output_projection(self.decoder_norm(x))
        return F.cross_entropy(logits.float(), labels[indices], reduction="sum")


def compute_summed_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Return the cross-entropy of `logits`, summed over the tokens of `target` after the first."""
    labels = target[:, 1:].flatten()
    return F.cross_entropy(logits.flatten(0, 1).float(), labels, ignore_index=-1, reduction="sum")
