"""A long-lived process that runs jobs one at a time, and streams the items that they yield.

A job that times out or is cancelled is stopped by killing the process, so that no job inherits
partly updated caches. The replacement skips the warm-up, and loads only what the next job needs.
"""

import asyncio
import os
import signal
import time
import traceback
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from multiprocessing.connection import Connection
from typing import Any

from loky.backend import get_context
from loky.backend.reduction import dumps
from loky.backend.utils import kill_process_tree

from conjecture.errors import InputError
from conjecture.parallel import SINGLE_THREAD_ENVIRONMENT
from conjecture.processes import exit_with_parent

type Job = Callable[[], Iterable[dict[str, Any]]]

MAX_PENDING_JOBS = 8
_POLL_SECONDS = 0.02
_CRASH_MESSAGE = "the worker process crashed. Try a smaller input."


class JobError(Exception):
    """A job was rejected or did not finish. `status_code` is the HTTP status to respond with."""

    def __init__(self, status_code: int, message: str) -> None:
        super().__init__(status_code, message)
        self.status_code = status_code
        self.message = message


def _serve_jobs(connection: Connection, parent_pid: int) -> None:
    """For each job from `connection`, send back its items, then None or a JobError."""
    exit_with_parent(parent_pid)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server handles Ctrl+C, and kills the worker
    for job in iter(connection.recv, None):
        try:
            for item in job():
                connection.send(item)
            connection.send(None)
        except InputError as error:
            connection.send(JobError(400, str(error)))
        except Exception as error:
            traceback.print_exc()
            connection.send(JobError(500, f"the job failed with {type(error).__name__}."))


class Worker:
    """Runs jobs in a child process. `timeout` is in seconds, and excludes the time in the queue."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = asyncio.Lock()
        self._pending_count = 0
        self._start_process()

    def _start_process(self) -> None:
        context = get_context("loky")
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(
            target=_serve_jobs, args=(child_connection, os.getpid()), env=SINGLE_THREAD_ENVIRONMENT
        )
        with child_connection:
            self._process.start()

    def warm_up(self, job: Job) -> None:
        """Run `job` with no timeout, and discard its items. Raises InputError if it fails."""
        self._connection.send_bytes(dumps(job))
        for item in iter(self._connection.recv, None):
            if isinstance(item, JobError):
                raise InputError(item.message)

    def close(self) -> None:
        kill_process_tree(self._process)
        self._connection.close()

    async def run_job(
        self, job: Job, is_cancelled: Callable[[], Awaitable[bool]]
    ) -> AsyncGenerator[dict[str, Any]]:
        """Yield the items of `job()` as they arrive, until it ends or `is_cancelled()` is true.

        Raises JobError on bad input, a full queue, a timeout or a crash.
        """
        if self._pending_count >= MAX_PENDING_JOBS:
            raise JobError(429, f"{MAX_PENDING_JOBS} jobs are already pending. Try again shortly.")
        self._pending_count += 1
        try:
            await self._lock.acquire()
        except asyncio.CancelledError:
            self._pending_count -= 1
            raise
        is_idle = True
        try:
            if await is_cancelled():  # while it was in the queue
                return
            is_idle = False
            deadline = time.monotonic() + self._timeout
            self._connection.send_bytes(dumps(job))
            while isinstance(item := await self._receive_item(deadline, is_cancelled), dict):
                yield item
            is_idle = True
            if item:
                raise item
        except EOFError, OSError:
            raise JobError(500, _CRASH_MESSAGE) from None
        finally:
            self._pending_count -= 1
            self._lock.release()
            if not is_idle:
                self.close()
                self._start_process()

    async def _receive_item(
        self, deadline: float, is_cancelled: Callable[[], Awaitable[bool]]
    ) -> dict[str, Any] | JobError | None:
        while time.monotonic() < deadline:
            if await is_cancelled():
                raise JobError(499, "the job was cancelled.")
            if self._connection.poll():
                return self._connection.recv()
            await asyncio.sleep(_POLL_SECONDS)
        raise JobError(504, f"the job timed out after {self._timeout:g} s, which refutes nothing.")
