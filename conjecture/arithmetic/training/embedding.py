"""Choosing between the two embeddings of an input: by `tokens`, or by `windows` of digits.

Windows need inputs of one length. They depend on the encoding's shape only, never on the task.
"""

from pathlib import Path

from conjecture.arithmetic.config import AMPLITUDES
from conjecture.arithmetic.data.codecs import (
    FixedWidthEncoding,
    Int2IntEncoding,
    OpaqueEncoding,
    StepEncoding,
)
from conjecture.arithmetic.training.task import IntegerTask
from conjecture.errors import InputError
from conjecture.model import checkpoint
from conjecture.model.config import TrainConfig
from conjecture.model.window_layout import Window, WindowLayout, count_rows

TOKENS = "tokens"
WINDOWS = "windows"
# The optimizer updates every row at every step, so large tables would dominate a step's time.
_MAX_SOURCE_ROWS = 16_000
_MAX_ALIGNED_ROWS = 20_000
_SOURCE_WINDOW_LENGTHS = (2, 4, 8)
_MAX_ALIGNED_FIELDS = 4
# An output digit depends on lower digits through carries, and on higher ones through division.
_ALIGNED_OFFSETS = range(-1, 4)
_LONGEST_ALIGNED_WINDOW = (1, 3)


def resolve_embedding(
    embedding: str | None, config: TrainConfig, output_directory: Path
) -> str | None:
    """Return the embedding that the options or a stored model require, or None if either fits."""
    if embedding not in (None, TOKENS, WINDOWS):
        raise InputError(f"--embedding is `{embedding}`. Use {WINDOWS} or {TOKENS}.")
    checkpoint_path = output_directory / checkpoint.CHECKPOINT_FILE
    stored_path = checkpoint_path if checkpoint_path.is_file() else config.start
    if stored_path:
        stored = WINDOWS if checkpoint.read_architecture(Path(stored_path)).windows else TOKENS
        if embedding not in (None, stored):
            raise InputError(f"{stored_path} has --embedding {stored}. Omit --embedding.")
        return stored
    return embedding or (TOKENS if config.positions or config.heads else None)


def choose_window_layout(
    task: IntegerTask, embedding: str | None, config: TrainConfig
) -> WindowLayout | None:
    """Return the layout for `task`, or None if its inputs are embedded by tokens."""
    if embedding == TOKENS:
        return None
    start = checkpoint.read_architecture(Path(config.start)) if config.start else None
    decoder_layers = start.decoder_layers if start else config.decoder_layers
    has_decoder = task.max_lengths[1] > 1 if decoder_layers is None else decoder_layers > 0
    layout = _build_layout(task, has_decoder)
    if start and start.windows != layout:
        raise InputError(
            f"{config.start} is a model of another task, or of inputs with another number of "
            f"digits. To change that number, start from a model with --embedding {TOKENS}."
        )
    if embedding == WINDOWS and not layout:
        raise InputError(
            f"--embedding {WINDOWS} needs integers in --layout compact, with --base up to "
            f"{_MAX_SOURCE_ROWS:,} divided by their digit count, or the words of a symbol. "
            f"Use --embedding {TOKENS}."
        )
    # The published encodings of a coefficient keep the published model.
    is_published = task.name == AMPLITUDES and has_decoder
    return None if is_published and not embedding else layout


def _build_layout(task: IntegerTask, has_decoder: bool) -> WindowLayout | None:
    length = task.max_lengths[0]
    match task.codec.source:
        case FixedWidthEncoding(base, count, width, is_signed):
            field_length = is_signed + width
            if not (windows := _choose_source_windows(base, field_length, is_signed)):
                return None
            shape = task.file_codec.source
            if isinstance(shape, Int2IntEncoding) and len(shape.shape) == 2:
                position_count = shape.shape[0]  # a position is a row of the matrix
            else:  # a decoder attends to each integer, and a classifier reads their sum
                position_count = count if has_decoder else 1
            is_aligned = has_decoder and count <= _MAX_ALIGNED_FIELDS
            aligned = _choose_aligned_windows(base, count, width) if is_aligned else ()
            return WindowLayout(
                base, count, field_length, is_signed, position_count, windows, aligned
            )
        case StepEncoding() as steps:  # each token is already a window, with its own position
            windows = tuple((start, 1) for start in range(length))
            return WindowLayout(len(steps.list_tokens()) // length, 1, length, False, 1, windows)
        case OpaqueEncoding(tokens) if task.name == AMPLITUDES:  # all inputs have one length
            base = len(tokens) + 1  # an unknown token is a digit of its own
            if windows := _choose_source_windows(base, length, False):
                return WindowLayout(base, 1, length, False, 1, windows)
    return None


def _choose_source_windows(base: int, length: int, is_signed: bool) -> tuple[Window, ...]:
    """Return the single tokens, then longer windows while they fit, or () if the first do not.

    The windows of one length overlap if there is room, and else are adjacent.
    """

    def fits_table(windows: tuple[Window, ...]) -> bool:
        layout = WindowLayout(base, 1, length, is_signed, 1, windows)
        return count_rows(layout.list_source_features()) <= _MAX_SOURCE_ROWS

    windows = tuple((start, 1) for start in range(length))
    if not fits_table(windows):
        return ()
    for size in _SOURCE_WINDOW_LENGTHS:
        candidates = (
            (*windows, *((start, size) for start in range(0, length - size + 1, stride)))
            for stride in (1, size)
        )
        windows = next(filter(fits_table, candidates), windows)
    return windows


def _choose_aligned_windows(base: int, field_count: int, width: int) -> tuple[Window, ...]:
    """Return single digits, then pairs and one triple while they fit."""
    offsets = [offset for offset in _ALIGNED_OFFSETS if offset < width]
    windows: list[Window] = []
    for additions in (
        [(offset, 1) for offset in offsets],
        [(offset, 2) for offset in offsets[:-1]],
        [_LONGEST_ALIGNED_WINDOW] * (sum(_LONGEST_ALIGNED_WINDOW) <= width),
    ):
        row_count = field_count * sum(base**length for _, length in windows + additions)
        if row_count <= _MAX_ALIGNED_ROWS:
            windows += additions
    return tuple(windows)
