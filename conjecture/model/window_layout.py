"""The layout of a source that is embedded by windows of adjacent tokens, not token by token.

A source is `field_count` fields of `field_length` tokens, such as the digits of each integer. Each
window of a field selects one row of an embedding table, by its tokens and its start. With the
windows (0, 1), (1, 1) and (0, 2), the field `7 2` is the sum of the rows "7 first", "2 second" and
"7 2". The encoder has `position_count` positions, each the sum of consecutive fields.
"""

import math
from dataclasses import dataclass

from conjecture.errors import InputError

type Window = tuple[int, int]  # the start and the length

PREFIX_LENGTH = 2  # target tokens that a decoder step embeds
_MAX_PREFIX_ROWS = 1024  # of the window that holds both of them
_MAX_WINDOW_LENGTH = 16


@dataclass(frozen=True)
class WindowLayout:
    """Token id n is the digit (n - 1) mod `base`."""

    base: int
    field_count: int
    field_length: int
    is_signed: bool  # whether the first token of a field is a sign: the digit 1 if negative
    position_count: int
    source_windows: tuple[Window, ...]
    # Decoder step t also embeds these windows of each field. They start relative to its digit t.
    aligned_windows: tuple[Window, ...] = ()

    def __post_init__(self) -> None:
        for name in ("source_windows", "aligned_windows"):  # JSON stores them as lists
            object.__setattr__(self, name, tuple(map(tuple, getattr(self, name))))
        is_valid = (
            min(self.base - 1, self.position_count, self.field_count, len(self.source_windows)) > 0
            and self.field_count % self.position_count == 0
            and all(0 <= start <= self.field_length - n for start, n in self.source_windows)
            and all(abs(start) <= _MAX_WINDOW_LENGTH for start, _ in self.aligned_windows)
            and all(
                0 < length <= _MAX_WINDOW_LENGTH
                for _, length in self.source_windows + self.aligned_windows
            )
        )
        if not is_valid:
            raise InputError("the windows do not fit the fields. Copy the model again.")

    def list_source_features(self) -> list[dict[int, int]]:
        """Return the radix of each token of each source window, by its index in the field."""
        return [
            {
                index: 2 if self.is_signed and index == 0 else self.base
                for index in range(start, start + length)
            }
            for start, length in self.source_windows
        ]

    @property
    def aligned_offsets(self) -> range:
        """The digits that the aligned windows cover, relative to the decoder step."""
        starts = [start for start, _ in self.aligned_windows]
        stops = [start + length for start, length in self.aligned_windows]
        return range(min(starts, default=0), max(stops, default=0))

    def list_target_features(self, vocabulary_size: int) -> list[dict[int, int]]:
        """Like `list_source_features`, for a decoder step.

        Indices refer to its PREFIX_LENGTH target tokens, then the `aligned_offsets` of each field.
        """
        features = [{index: vocabulary_size} for index in range(PREFIX_LENGTH)]
        if vocabulary_size**PREFIX_LENGTH <= _MAX_PREFIX_ROWS:
            features.append(dict.fromkeys(range(PREFIX_LENGTH), vocabulary_size))
        offsets = self.aligned_offsets
        for field in range(self.field_count if offsets else 0):
            origin = PREFIX_LENGTH + field * len(offsets) - offsets.start
            features += [
                dict.fromkeys(range(origin + start, origin + start + length), self.base)
                for start, length in self.aligned_windows
            ]
        return features


def count_rows(features: list[dict[int, int]]) -> int:
    """Return the size of the embedding table of `features`."""
    return sum(math.prod(radices.values()) for radices in features)
