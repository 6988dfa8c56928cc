"""The protocols that a subject implements so that the model can be trained and decoded for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

TokenIds = NDArray[np.int64]
TokenMask = Callable[[TokenIds, int], NDArray[np.bool_]]  # as `Task.compute_token_mask`

END = 0  # the token that starts and ends every target


@dataclass(frozen=True, slots=True)
class Example:
    """Each source position is a bag of feature ids. A plain token is a bag of size 1."""

    source: TokenIds  # (positions, features)
    target: Sequence[int]  # without END
    truth: Any = None  # ground truth beyond `target`, for `Task.is_correct`


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without END
    score: float  # log-probability


@dataclass(frozen=True)
class Signature:
    """The interface between a task and its weights. It is saved with them."""

    task: str
    feature_count: int  # the number of source feature ids
    vocabulary: tuple[str, ...]  # the target tokens, END first
    max_source_length: int
    max_target_length: int  # with END
    is_pointer: bool = False  # whether token n refers to source position n, as in a pointer network


class Task(Protocol):
    """A task that is decoded by constrained beam search, and may have several correct targets."""

    @property
    def signature(self) -> Signature: ...

    @property
    def settings(self) -> Mapping[str, Any]:
        """JSON values that identify the data, so that a run is never resumed on other data."""

    def sample_examples(self, rng: np.random.Generator, count: int) -> list[Example]:
        """Return `count` training examples. Exact resuming requires that only `rng` varies them."""

    def get_validation_examples(self) -> list[Example]: ...

    def compute_token_mask(self, prefixes: TokenIds, remaining_length: int, /) -> NDArray[np.bool_]:
        """Return (rows, vocabulary), True for the tokens that may follow (rows, steps) `prefixes`.

        A target must end, with its END, within `remaining_length` more tokens.
        """

    def is_correct(self, example: Example, hypotheses: Sequence[Hypothesis], /) -> bool:
        """Return whether the answer that the task selects from `hypotheses` solves `example`."""


class Predict(Protocol):
    """Returns predicted ids: teacher-forced on `targets` or, if `is_greedy`, decoded freely."""

    def __call__(
        self, sources: TokenIds, targets: TokenIds, is_greedy: bool = False
    ) -> TokenIds: ...


@runtime_checkable
class ArrayTask(Protocol):
    """A task with one correct target per source, whose examples are sampled as arrays.

    Sources and targets are (count, length) token ids, without END and padded with -1.
    """

    @property
    def signature(self) -> Signature: ...

    @property
    def settings(self) -> Mapping[str, Any]: ...

    @property
    def max_lengths(self) -> tuple[int, int]:
        """The source and target lengths to pad to. The signature's limits may be greater."""

    def sample_arrays(
        self, rng: np.random.Generator, step: int, count: int
    ) -> tuple[TokenIds, TokenIds]:
        """Return `count` training sources and targets, which depend only on the arguments."""

    def compute_metrics(self, predict: Predict, /) -> dict[str, Any]:
        """Return `accuracy` and other JSON values."""


def make_step_rng(seed: int, step: int) -> np.random.Generator:
    """Return the generator from which a run with `seed` samples the examples of `step`."""
    return np.random.default_rng([seed, step])


def compute_tree_mask(
    arities: TokenIds, prefixes: TokenIds, remaining_length: int
) -> NDArray[np.bool_]:
    """Return the token mask for targets that are one tree in prefix notation, with `arities`."""
    missing_subtrees = 1 + (arities[prefixes] - 1).sum(axis=1, keepdims=True)  # (rows, 1)
    mask = (missing_subtrees > 0) & (missing_subtrees + arities < remaining_length)
    mask[:, END] = missing_subtrees[:, 0] == 0
    return mask
