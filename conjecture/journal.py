"""A JSON Lines file of results, from which an interrupted run resumes.

Each line has a `run` digest of its item and the settings. Lines are in the order of the items, so
resuming compares the two streams and holds neither in memory. An item whose line records a failure
is retried, and its line is replaced.
"""

import hashlib
import json
import re
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_atomically

_RECORD_PREFIX = b'{"run": "'
# In format 1, only the wording marks a failure. A sequence verdict has the exception alone.
_FAILURE_MESSAGE = re.compile(r"the work on this \w+ failed: ")
_EXCEPTION_MESSAGE = re.compile(r"\w*(Error|Exception|[a-z][A-Z]\w+): ")
_PROVER_FAILURE = re.compile(r"; [^;]+ (crashed or hung|had a usage error)")
_REWRITE_SECONDS = 30  # between rewrites of the file while failures are retried


def is_failure(record: Mapping[str, Any]) -> bool:
    """Return whether `record`, a result's fields, reports an internal error and not an answer."""
    if record.get("verdict") == "unknown" and record.get("read_as") is None:
        return bool(_EXCEPTION_MESSAGE.match(str(record.get("message"))))
    if record.get("verdict") == "open" and _PROVER_FAILURE.search(str(record.get("evidence"))):
        return True
    return any(_FAILURE_MESSAGE.match(str(record.get(name))) for name in ("reason", "evidence"))


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each complete line's length in bytes and its parsed JSON, or None if it is invalid."""
    with path.open("rb") as file:
        for line in file:
            if not line.endswith(b"\n") and _RECORD_PREFIX.startswith(line[: len(_RECORD_PREFIX)]):
                return  # a record truncated by a crash or a full disk
            try:
                yield len(line), json.loads(line)
            except ValueError, RecursionError:
                yield len(line), None


class Journal[Item]:
    """The results file at `path`, locked until the context exits.

    The `run` digest hashes `repr(dict(settings))` followed by `serialize_item(item)`. So the values
    of `settings` must have a stable `repr`: built-in types and paths, not enums or dataclasses.
    """

    def __init__(
        self,
        path: Path,
        settings: Mapping[str, Any],
        format_version: int,
        serialize_item: Callable[[Item], str],
    ) -> None:
        if path.suffix.lower() in (".gz", ".xz") or str(path) == "-":
            raise InputError(
                f"{path}: results are appended line by line. Give an uncompressed file."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._settings_text = repr(dict(settings))
        self._format_version = format_version
        self._serialize_item = serialize_item
        self._retry_line_numbers: deque[int] = deque()
        self._replacement_lines: dict[int, bytes] = {}  # by line number, not yet written
        self._last_rewrite_time = time.monotonic()
        with ExitStack() as stack:
            self._acquire_lock(stack)
            self._file = path.open("ab", buffering=0)
            self._cleanup = stack.pop_all()

    def _acquire_lock(self, stack: ExitStack) -> None:
        from filelock import FileLock, Timeout

        # The lock is a separate file, because a rewrite replaces the results file.
        target = self.path.resolve()
        lock_path = target.with_name(f".{target.name}.lock")
        try:
            stack.enter_context(FileLock(lock_path, blocking=False, thread_local=False))
        except Timeout:
            raise InputError(
                f"{self.path}: another run is writing it. Wait for it, or stop it."
            ) from None

        @stack.callback
        def remove_lock_file() -> None:
            # It runs while the lock is held. On Windows it fails, and filelock removes the file.
            with suppress(OSError):
                lock_path.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            try:
                self._write_replacement_lines()
            finally:
                self._file.close()

    def _compute_digest(self, item: Item) -> str:
        text = self._settings_text + self._serialize_item(item)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def skip_completed(
        self, items: Iterator[Item], read_errors: Sequence[InputError]
    ) -> Iterator[Item]:
        """Yield the items whose lines record a failure, then those that have no line.

        `read_errors` is non-empty once `items` has ended early. The caller must call
        `append_result` in the order of the yielded items.
        """
        complete_bytes = 0
        failed_items: list[Any] = []
        for line_number, (length, record) in enumerate(read_records(self.path), 1):
            item = next(items, None)
            if item is None and read_errors:
                break
            digest = None if item is None else self._compute_digest(item)
            if not (digest and isinstance(record, dict) and record.get("run") == digest):
                raise InputError(
                    f"{self.path}:{line_number}: this is not a result of the same input and "
                    "options. Repeat its command to resume it, or choose another --out."
                )
            check_format_version(self.path, record, self._format_version)
            complete_bytes += length
            if is_failure(record):
                self._retry_line_numbers.append(line_number)
                failed_items.append(item)
        else:
            self._file.truncate(complete_bytes)
        yield from failed_items
        yield from items

    def append_result(self, item: Item, result: Mapping[str, Any]) -> None:
        """Append the line of `item`, or replace its line if it is a retried failure."""
        record = {"run": self._compute_digest(item), "format": self._format_version, **result}
        encoded = f"{json.dumps(record)}\n".encode()
        if self._retry_line_numbers:
            self._replacement_lines[self._retry_line_numbers.popleft()] = encoded
            is_due = time.monotonic() - self._last_rewrite_time > _REWRITE_SECONDS
            if is_due or not self._retry_line_numbers:
                self._write_replacement_lines()
            return
        line = memoryview(encoded)
        while line:
            line = line[self._file.write(line) :]

    def _write_replacement_lines(self) -> None:
        """Rewrite the file atomically, with the results of retried items in their own lines."""
        if not self._replacement_lines:
            return
        self._file.close()  # Windows cannot replace an open file
        with (
            write_atomically(self.path.resolve()) as temporary_path,
            self.path.open("rb") as source,
            temporary_path.open("wb") as target,
        ):
            shutil.copymode(self.path, temporary_path)
            for line_number, line in enumerate(source, 1):
                target.write(self._replacement_lines.get(line_number, line))
        self._replacement_lines.clear()
        self._last_rewrite_time = time.monotonic()
        self._file = self.path.open("ab", buffering=0)
