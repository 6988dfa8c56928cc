"""A word in the letters a to f as windows of steps, which the dihedral symmetry leaves unchanged.

A letter has a class (0 for a, b, c and 1 for d, e, f) and a vertex of a triangle (a and d share
one). A step to the next letter keeps the vertex (`=`), rotates in the direction of the previous
rotation (`+`, as does the first), or reverses that direction (`-`). A token holds the position,
classes and steps of a window of letters, so `aaeeaf` is `0:0011=+=`, `1:0110+=-`, `2:1101=-+`.
Two words have the same tokens exactly if they are in the same orbit.
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

WINDOW_LENGTH = 4  # letters; shorter windows predict signs less accurately


def _get_window_shape(word_length: int) -> tuple[int, ...]:
    """Return the number of values of each field of a token: position, classes, then steps."""
    width = min(WINDOW_LENGTH, word_length)
    return (word_length - width + 1, *[2] * width, *[3] * (width - 1))


def list_step_tokens(word_length: int) -> list[str]:
    """Return the tokens for words of `word_length` letters, in order of id."""
    position_count, *sizes = _get_window_shape(word_length)
    windows = itertools.product(*("01" if size == 2 else "=+-" for size in sizes))
    pairs = itertools.product(range(position_count), map("".join, windows))
    return [f"{position}:{window}" for position, window in pairs]


def encode_steps(letters: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the token ids of `letters`, which is (words, length) with 0 for `a`."""
    width = min(WINDOW_LENGTH, letters.shape[1])
    steps = np.diff(letters) % 3
    direction = np.zeros(len(letters), np.int64)  # 0 until the first rotation
    for column in steps.T:
        rotation = column.copy()
        column[:] = np.where(direction, rotation * direction % 3, rotation > 0)
        direction = np.where(rotation, rotation, direction)
    class_windows = sliding_window_view(letters // 3, width, axis=1)
    step_windows = sliding_window_view(steps, width - 1, axis=1)
    fields = np.moveaxis(np.concatenate([class_windows, step_windows], axis=2), 2, 0)
    shape = _get_window_shape(letters.shape[1])
    return np.asarray(np.ravel_multi_index((np.arange(shape[0]), *fields), shape)) + 1


def decode_steps(ids: NDArray[np.int64], word_length: int) -> NDArray[np.int64]:
    """Return (words, `word_length`): the letters of one word of the orbit of each row of `ids`."""
    width = min(WINDOW_LENGTH, word_length)
    fields = np.stack(np.unravel_index(ids - 1, _get_window_shape(word_length))[1:], axis=2)
    classes, steps = (
        np.hstack([windows[:, 0, :-1], windows[:, :, -1]])
        for windows in np.split(fields, [width], axis=2)
    )
    rotations = np.where(steps == 2, -1, 1).cumprod(axis=1) * (steps > 0)
    return 3 * classes + np.cumulative_sum(rotations, axis=1, include_initial=True) % 3
