"""The embeddings of a model whose architecture has a WindowLayout."""

import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from conjecture.model.window_layout import PREFIX_LENGTH, WindowLayout, count_rows

_VALUE_INIT_STD = 0.1


class _CpuRowSum(torch.autograd.Function):
    """`embedding_bag`, with a backward pass that is itself one, and several times faster."""

    @staticmethod
    def forward(context: Any, table: Tensor, ids: Tensor) -> Tensor:
        context.save_for_backward(ids)
        context.row_count = len(table)
        return F.embedding_bag(ids, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (ids,) = context.saved_tensors
        # NumPy's stable sort is a radix sort on 16-bit integers.
        flat_ids = ids.numpy().ravel().astype(np.min_scalar_type(context.row_count))
        bags = torch.from_numpy(flat_ids.argsort(kind="stable")) // ids.shape[1]
        counts = np.bincount(flat_ids, minlength=context.row_count)
        offsets = torch.from_numpy(counts.cumsum() - counts)
        return F.embedding_bag(bags, gradient.contiguous(), offsets, mode="sum"), None


def sum_rows(table: Tensor, ids: Tensor) -> Tensor:
    """Return (..., width): the sum of the rows `ids`, (..., features), of `table`."""
    if not table.is_cpu:
        return F.embedding(ids, table).sum(dim=-2)
    return _CpuRowSum.apply(table, ids.flatten(0, -2)).unflatten(0, ids.shape[:-1])


class _FeatureIndexer(nn.Module):
    """Maps (..., digits) to (..., features) row ids. A feature is a number in mixed radix."""

    indices: Tensor
    place_values: Tensor
    first_rows: Tensor

    def __init__(self, features: list[dict[int, int]]) -> None:
        super().__init__()
        indices, place_values = np.zeros((2, max(map(len, features)), len(features)), np.int64)
        for column, radices in enumerate(features):
            indices[: len(radices), column] = list(radices)
            place_values[: len(radices), column] = np.cumprod([1, *radices.values()])[:-1]
        first_rows = [0, *itertools.accumulate(count_rows([radices]) for radices in features[:-1])]
        self.register_buffer("indices", torch.tensor(indices), persistent=False)
        self.register_buffer("place_values", torch.tensor(place_values), persistent=False)
        self.register_buffer("first_rows", torch.tensor(first_rows), persistent=False)

    def forward(self, digits: Tensor) -> Tensor:
        if digits.is_cpu:  # a product is faster than indexing, and exact in float64
            matrix = digits.new_zeros(digits.shape[-1], len(self.first_rows))
            matrix.scatter_add_(0, self.indices, self.place_values)
            return (digits.double() @ matrix.double()).long() + self.first_rows
        return (digits[..., self.indices] * self.place_values).sum(dim=-2) + self.first_rows


class WindowEmbedding(nn.Module):
    """Embeds sources and decoder steps in the tables that it is given."""

    def __init__(self, layout: WindowLayout, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.layout = layout
        self.source_indexer = _FeatureIndexer(layout.list_source_features())
        self.target_indexer = _FeatureIndexer(layout.list_target_features(vocabulary_size))
        if layout.field_count > 1:
            # The fields share one table, so those of one position differ only by these vectors.
            shape = layout.field_count // layout.position_count, width
            self.field_gains = nn.Parameter(torch.ones(shape))
            if layout.position_count == 1:  # attention cannot tell the fields apart
                nn.init.normal_(self.field_gains, 0.5**0.5, 0.5**0.5)
            self.value_vectors = nn.Parameter(torch.randn(shape) * _VALUE_INIT_STD)

    def split_fields(self, source: Tensor) -> Tensor:
        """Return the digits, (batch, fields, tokens), of (batch, fields * tokens) `source`."""
        return ((source - 1) % self.layout.base).unflatten(1, (self.layout.field_count, -1))

    def embed_source(self, table: Tensor, fields: Tensor) -> Tensor:
        """Return (batch, positions, width). Several fields also embed their relative values."""
        x = sum_rows(table, self.source_indexer(fields))
        if self.layout.field_count == 1:
            return x
        shape = len(fields), self.layout.position_count, -1
        x = (x.view(*shape, x.shape[-1]) * self.field_gains).sum(dim=2)
        return x + self._compute_relative_values(fields).view(shape) @ self.value_vectors

    def _compute_relative_values(self, fields: Tensor) -> Tensor:
        """Return (batch, fields): each field's value, divided by their root mean square."""
        digits = fields[..., self.layout.is_signed :]
        exponents = torch.arange(-digits.shape[-1], 0, device=digits.device)
        values = (digits * float(self.layout.base) ** exponents).sum(dim=-1)
        if self.layout.is_signed:
            values = values * (1 - 2 * fields[..., 0])
        return F.normalize(values, dim=1) * self.layout.field_count**0.5

    def embed_target(self, table: Tensor, tokens: Tensor, fields: Tensor, start: int) -> Tensor:
        """Return (batch * beam, steps - `start`, width) for `tokens`: (batch * beam, steps)."""
        digits = F.pad(tokens, (PREFIX_LENGTH - 1, 0)).unfold(1, PREFIX_LENGTH, 1)[:, start:]
        if offsets := self.layout.aligned_offsets:
            stop = tokens.shape[1]
            padding = -offsets.start, stop + offsets.stop
            padded = F.pad(fields[..., self.layout.is_signed :], padding)
            aligned = padded.unfold(2, len(offsets), 1)[:, :, start:stop].transpose(1, 2)
            aligned = aligned.flatten(2).repeat_interleave(len(tokens) // len(fields), dim=0)
            digits = torch.cat([digits, aligned], dim=2)
        return sum_rows(table, self.target_indexer(digits))
