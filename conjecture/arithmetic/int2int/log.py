"""Writing `train.log` as Int2Int's notebooks parse it, and reading logs of either program."""

import json
import os
import re
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.model import distributed

LOG_FILENAME = "train.log"
LOG_HEADER = "============ Initialized logger ============"
_RECORD_PATTERN = re.compile(r"\s*[A-Z]+ - \S+ \S+ - (?:\d+ days?, )?\d+:\d\d:\d\d -(?: (.*))?")
_LOSS_PATTERN = re.compile(r"\s*(\d{1,18}) - .*: +(\d+\.\d+) - LR: ")


def append_atomically(path: Path, text: str) -> None:
    """Append `text` to `path`. On any exception, such as a full disk, undo the partial write."""
    path.touch()
    original_size = path.stat().st_size
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except BaseException:
        os.truncate(path, original_size)
        raise


class RunLog:
    """Writes records to `train.log` and standard error, from the main process only."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / LOG_FILENAME
        self.start_time = time.monotonic()

    def __call__(self, message: str, level: str = "INFO") -> None:
        if not distributed.is_main_process():
            return
        elapsed = timedelta(seconds=round(time.monotonic() - self.start_time))
        prefix = f"{level} - {time.strftime('%m/%d/%y %H:%M:%S')} - {elapsed} - "
        record = prefix + message.replace("\n", "\n" + " " * len(prefix))
        append_atomically(self.path, record + "\n")
        print(record, file=sys.stderr, flush=True)

    def write_header(self, flags: Mapping[str, Any]) -> None:
        self(LOG_HEADER)
        self("\n".join(f"{name}: {flags[name]}" for name in sorted(flags)))

    def write_scores(self, scores: Mapping[str, Any]) -> None:
        self(f"__log__:{json.dumps(scores)}")


@dataclass
class ParsedLog:
    """The flags, per-epoch scores and training losses of a `train.log`."""

    settings: dict[str, str] = field(default_factory=dict)  # flags of the last training invocation
    epochs: dict[int, dict[str, float]] = field(default_factory=dict)  # with `examples` added
    losses: dict[int, float] = field(default_factory=dict)  # by example count


def read_log(path: Path) -> ParsedLog:
    """Parse the log at `path`. Evaluation-only runs are skipped; a rerun epoch counts once."""
    parsed = ParsedLog()
    flags = dict[str, str]()
    is_in_flag_list = False
    is_after_header = False
    for line_number, line in read_lines(path):
        record = _RECORD_PATTERN.fullmatch(line)
        message = (record[1] or "" if record else line).strip()
        is_in_flag_list = message != LOG_HEADER and (
            is_after_header or (is_in_flag_list and not record)
        )
        is_after_header = message == LOG_HEADER or (is_after_header and not message)
        if message == LOG_HEADER:
            flags = {}
        elif is_in_flag_list and message:
            name, _, value = message.partition(":")
            flags[name] = value.strip()
        elif not record or flags.get("eval_only") == "True":
            continue
        else:
            parsed.settings = flags
            world_size = _get_positive_integer(flags, "world_size")
            batch_size = _get_positive_integer(flags, "batch_size") * world_size
            if loss := _LOSS_PATTERN.match(message):
                parsed.losses[int(loss[1]) * batch_size] = float(loss[2])
            elif message.startswith("__log__:"):
                scores = _parse_scores(message.removeprefix("__log__:"), f"{path}:{line_number}")
                epoch = int(scores["epoch"])
                examples = int(parsed.epochs.get(epoch - 1, {}).get("examples", 0))
                epoch_size = (
                    -(-_get_positive_integer(flags, "epoch_size") // batch_size) * batch_size
                )
                scores.setdefault(
                    "examples", examples + epoch_size if examples else (epoch + 1) * epoch_size
                )
                parsed.epochs[epoch] = scores
    if not parsed.settings:
        raise InputError(
            f"{path}: this is no log of a training run. Give a {LOG_FILENAME} of Int2Int."
        )
    return parsed


def _get_positive_integer(flags: Mapping[str, str], name: str) -> int:
    """Return the flag `name` as a positive integer, or 1 if it is absent or is not one."""
    value = flags.get(name, "")
    return int(value) if re.fullmatch("[1-9][0-9]{0,17}", value) else 1


def _parse_scores(text: str, location: str) -> dict[str, float]:
    try:
        scores = {k: float(v) for k, v in json.loads(text).items() if isinstance(v, int | float)}
        int(scores["epoch"])
    except ValueError, AttributeError, KeyError, OverflowError, RecursionError:
        raise InputError(
            f"{location}: the scores are truncated or damaged. Remove the line."
        ) from None
    return scores
