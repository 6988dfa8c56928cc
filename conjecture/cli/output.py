"""Results go to standard output, as JSON lines or as text. Progress goes to standard error.

Under `torchrun`, only rank 0 prints.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from conjecture.model.distributed import is_main_process

type Renderer = Callable[[Console, Any], None]  # prints one result as text

_LOG_INTERVAL_SECONDS = 15  # between progress lines, if standard error is not a terminal


def create_console() -> Console:
    """Return a console that neither interprets markup in user text nor wraps a formula."""
    return Console(
        markup=False, highlight=False, emoji=False, soft_wrap=True, quiet=not is_main_process()
    )


def print_json(record: Mapping[str, Any]) -> None:
    if is_main_process():
        print(json.dumps(record), flush=True)


def print_result(result: Any, renderer: Renderer, as_json: bool) -> None:
    """Print `result.to_json()` if `as_json`, and otherwise call `renderer`."""
    if as_json:
        print_json(result.to_json())
    else:
        renderer(create_console(), result)


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count:,} {label}" for label, count in value.items())
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def print_record(record: Mapping[str, Any], as_json: bool) -> None:
    """Print `record` as JSON, or as a table of names and values."""
    if as_json:
        print_json(record)
        return
    table = Table.grid(padding=(0, 2))
    for name, value in record.items():
        table.add_row(name.replace("_", " "), _format_value(value))
    create_console().print(table)


def _print_diagnostic(line: str) -> None:
    if is_main_process():
        print(line, file=sys.stderr, flush=True)


def create_progress_logger() -> Callable[[str], None]:
    """Return a callback that prints at most one progress line per `_LOG_INTERVAL_SECONDS`."""
    last_log_time = -float(_LOG_INTERVAL_SECONDS)

    def log_progress(line: str) -> None:
        nonlocal last_log_time
        if time.monotonic() - last_log_time >= _LOG_INTERVAL_SECONDS:
            _print_diagnostic(line)
            last_log_time = time.monotonic()

    return log_progress


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield a callback that updates a status line on a terminal, and logs periodically otherwise.

    Inside the block, each warning is printed as one plain line.
    """
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _print_diagnostic(f"warning: {message}")
        if sys.stderr.isatty() and is_main_process():
            with Console(stderr=True, markup=False).status("starting") as status:
                yield lambda line: status.update(Text(line))
        else:
            yield create_progress_logger()


@contextmanager
def print_resume_hint_on_interrupt() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Repeat the command to resume.", file=sys.stderr)
        raise
