"""An ordered, resumable map over a stream of items, in local processes or on a Dask cluster.

The number of pending chunks is bounded, so memory does not grow with the input. A chunk that raises
or whose worker dies is retried item by item, so a failure affects only the item that caused it.
"""

import itertools
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.journal import Journal
from conjecture.model.config import check_range
from conjecture.processes import exit_with_parent

_SERIAL_SECONDS = 4  # of work in this process before workers are worth their start-up time
_PENDING_CHUNKS_PER_WORKER = 4
# loky restarts a worker that grows by so many bytes after its first chunk. Loading torch and the
# models, which the first chunk may not need, exceeds the default.
_WORKER_MEMORY_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class ExecutionConfig:
    """Where a batch runs and where its results are saved. No field affects the results."""

    jobs: int | None = None  # processes; None is one per core, after `_SERIAL_SECONDS`
    scheduler: str | None = None  # the address of a Dask scheduler
    output_path: Path | None = None  # a results file to append to and to resume from

    def __post_init__(self) -> None:
        check_range("jobs", self.jobs, 1, 1024)
        if self.jobs and self.scheduler:
            raise InputError("--scheduler determines the number of workers. Omit --jobs.")


SERIAL = ExecutionConfig(jobs=1)


@dataclass(frozen=True)
class _WorkerPool:
    submit: Callable[[Callable[..., Any], list[Any]], Any]  # (function, chunk) -> future
    count_workers: Callable[[], int]  # raises InputError if the scheduler is disconnected


@contextmanager
def _open_process_pool(jobs: int | None) -> Iterator[_WorkerPool]:
    # Unlike the standard pool, loky's recovers from a dead worker, and never reruns the caller's
    # script.
    import loky

    worker_count = jobs or loky.cpu_count()
    get_executor = partial(
        loky.get_reusable_executor,
        worker_count,
        timeout=600,
        env=SINGLE_THREAD_ENVIRONMENT | _WORKER_MEMORY_ENVIRONMENT,
        initializer=exit_with_parent,
        initargs=(os.getpid(),),
    )
    try:
        yield _WorkerPool(
            lambda function, chunk: get_executor().submit(function, chunk), lambda: worker_count
        )
    finally:
        get_executor().shutdown(kill_workers=True)


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[_WorkerPool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install the extra `cluster`.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot connect to a Dask scheduler at {address} ({error}). Start one, or correct "
            "--scheduler."
        ) from None

    def count_workers() -> int:
        if client.status != "running":
            raise InputError(f"the scheduler at {address} disconnected. Restart it, then resume.")
        return sum(client.nthreads().values()) or 1

    with client:
        yield _WorkerPool(
            lambda function, chunk: client.submit(partial(function, chunk), pure=False),
            count_workers,
        )


def _open_worker_pool(execution: ExecutionConfig) -> AbstractContextManager[_WorkerPool]:
    if execution.scheduler:
        return _connect_to_cluster(execution.scheduler)
    return _open_process_pool(execution.jobs)


def _split_chunks[Item](items: Iterable[Item], chunk_size: int) -> Iterator[list[Item]]:
    """Yield lists of `chunk_size` items. The first has one item, to minimize initial latency."""
    iterator = iter(items)
    for size in itertools.chain([1], itertools.repeat(chunk_size)):
        if not (chunk := list(itertools.islice(iterator, size))):
            return
        yield chunk


@dataclass(frozen=True)
class Batch[Item, Result]:
    """A function to map over items, and what identifies its results in a results file.

    `process_chunk` is pickled for the workers, so it must be small and load its data there.
    `settings` and `serialize_item` define the stored `run` digest (see `Journal`): if their text
    changes, existing results files cannot be resumed.
    """

    process_chunk: Callable[[Sequence[Item]], list[Result]]
    make_failure: Callable[[Item, str], Result]  # (item, cause) -> the result of a failed item
    chunk_size: int
    settings: Mapping[str, Any]  # all that a result depends on, besides its item
    format_version: int  # of the results' JSON
    serialize_item: Callable[[Item], str]

    def run_items(self, items: Iterable[Item], execution: ExecutionConfig) -> Iterator[Result]:
        """Yield one result for each of `items`, in order.

        Items with a result in `execution.output_path` are skipped, unless it records a failure.
        An InputError from `items` is raised after the results of the items before it.
        """
        read_errors: list[InputError] = []

        def read_until_error() -> Iterator[Item]:
            try:
                yield from items
            except InputError as error:
                read_errors.append(error)

        with ExitStack() as stack:
            remaining_items = read_until_error()
            journal = None
            if path := execution.output_path:
                journal = stack.enter_context(
                    Journal(path, self.settings, self.format_version, self.serialize_item)
                )
                remaining_items = journal.skip_completed(remaining_items, read_errors)
            chunks = _split_chunks(remaining_items, self.chunk_size)
            for item, result in self._run_chunks(chunks, execution, stack):
                if journal:
                    journal.append_result(item, result.to_json())  # type: ignore[attr-defined]
                yield result
        if read_errors:
            raise read_errors[0]

    def _run_chunks(
        self, chunks: Iterator[list[Item]], execution: ExecutionConfig, stack: ExitStack
    ) -> Iterator[tuple[Item, Result]]:
        """Run `chunks` in this process, then in a worker pool if `execution` calls for one."""
        is_serial = execution.jobs == 1 or (os.cpu_count() == 1 and not execution.jobs)
        serial_seconds_left = 0.0 if execution.jobs or execution.scheduler else _SERIAL_SECONDS
        for index, chunk in enumerate(chunks):
            if serial_seconds_left <= 0 and (execution.scheduler or not is_serial):
                pool = stack.enter_context(_open_worker_pool(execution))
                yield from self._run_in_pool(itertools.chain([chunk], chunks), pool)
                return
            start_time = time.monotonic()
            results = self._collect_with_retries(
                chunk, partial(self.process_chunk, chunk), self.process_chunk, max_attempts=1
            )
            if index > 0:  # the first chunk also loads code and data
                serial_seconds_left -= time.monotonic() - start_time
            yield from zip(chunk, results, strict=True)

    def _run_in_pool(
        self, chunks: Iterator[list[Item]], pool: _WorkerPool
    ) -> Iterator[tuple[Item, Result]]:
        pending_futures: deque[tuple[list[Item], Any]] = deque()

        def resubmit(chunk: Sequence[Item]) -> list[Result]:
            # A worker's death fails every running chunk, so a retry must run alone.
            for _, pending_future in pending_futures:
                with suppress(Exception):  # raised again when its chunk is collected
                    pending_future.result()
            pool.count_workers()  # a lost scheduler must not be recorded as the item's failure
            return pool.submit(self.process_chunk, list(chunk)).result()

        while True:
            max_pending = _PENDING_CHUNKS_PER_WORKER * pool.count_workers()
            for chunk in itertools.islice(chunks, max(max_pending - len(pending_futures), 0)):
                pending_futures.append((chunk, pool.submit(self.process_chunk, chunk)))
            if not pending_futures:
                return
            chunk, future = pending_futures.popleft()
            # The first attempt ran beside other chunks, so its failure proves nothing.
            results = self._collect_with_retries(chunk, future.result, resubmit, max_attempts=2)
            yield from zip(chunk, results, strict=True)

    def _collect_with_retries(
        self,
        chunk: list[Item],
        get_results: Callable[[], list[Result]],
        retry: Callable[[Sequence[Item]], list[Result]],
        max_attempts: int,
    ) -> list[Result]:
        """Return `get_results()`. If it raises, call `retry` on each item of `chunk` separately.

        An item that fails by itself `max_attempts` times gets the result of `make_failure`.
        """
        try:
            return get_results()
        except InputError:
            raise  # the settings are invalid, so every item would fail
        except Exception as error:
            if len(chunk) == 1 and max_attempts <= 1:
                cause = (str(error).strip() or "no message").splitlines()[0][:200]
                return [self.make_failure(chunk[0], f"{type(error).__name__}: {cause}")]
        attempts_left = max_attempts - (len(chunk) == 1)
        return [
            self._collect_with_retries([item], partial(retry, [item]), retry, attempts_left)[0]
            for item in chunk
        ]
