"""Decorators that compile functions with numba and cache them on disk between runs.

Importing numba takes longer than solving an easy sequence, so it is deferred to the first call.
"""

import inspect
import logging
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any

from conjecture.cache import get_computation_seconds
from conjecture.cache_directories import compile_with_cache
from conjecture.sequences.programs.opcodes import SYMBOLS, TABLE_ROW

_MAX_INTERPRETED_SECONDS = 0.3  # in total; loading numba and one cached kernel takes longer


@cache
def _compute_fingerprint(package_directory: Path) -> int:
    """Hash the opcode tables and the sources of this package and of `package_directory`.

    numba invalidates a cached function when its own file changes, but not when a callee or a
    constant in another file does.
    """
    paths = {*Path(__file__).parent.glob("*.py"), *package_directory.glob("*.py")}
    sources = b"".join(path.read_bytes() for path in sorted(paths))
    return zlib.crc32(sources + repr(SYMBOLS).encode() + TABLE_ROW.tobytes())


@cache
def _announce_compilation() -> None:
    logging.getLogger(__name__).info("Compiling the fast path. Only the first runs do this.")


@dataclass
class _Usage:
    """This process's use of numba."""

    compilation_timer: Any = None  # None until the first dispatcher is created
    interpreted_seconds: float = 0

    def start_compilation_timer(self) -> None:
        from numba.core import event

        class AnnouncingTimer(event.TimingListener):
            def on_start(self, compilation_event: Any) -> None:
                _announce_compilation()
                super().on_start(compilation_event)

        if self.compilation_timer is None:
            self.compilation_timer = AnnouncingTimer()
            event.register("numba:compile", self.compilation_timer)


_usage = _Usage()


class _LazyKernel:
    """`function`, whose numba dispatcher is created with `options` on first use."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options = options

    @cached_property
    def _dispatcher(self) -> Any:
        _usage.start_compilation_timer()
        function = self._function
        fingerprint = _compute_fingerprint(Path(inspect.getfile(function)).parent)
        # numba names its cache files after this.
        function.__qualname__ = f"{function.__name__}_{fingerprint:x}"
        return compile_with_cache(function, nogil=True, error_model="numpy", **self._options)

    @property
    def _numba_type_(self) -> Any:
        """The attribute that numba reads when compiled code calls this kernel."""
        return self._dispatcher._numba_type_

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._dispatcher(*args, **kwargs)


class _TieredKernel(_LazyKernel):
    """A kernel that is interpreted until numba is loaded, or `_MAX_INTERPRETED_SECONDS` pass."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        previous_seconds = _usage.interpreted_seconds
        if _usage.compilation_timer is not None or previous_seconds > _MAX_INTERPRETED_SECONDS:
            return self._dispatcher(*args, **kwargs)
        start_time = time.thread_time()
        result = self._function(*args, **kwargs)
        # Assigning rather than adding counts the time of nested kernels once.
        _usage.interpreted_seconds = previous_seconds + time.thread_time() - start_time
        return result


def jit(function: Callable[..., Any]) -> Any:
    """Compile `function`, which may call compiled code of its own package and of this one."""
    return _LazyKernel(function)


def jit_without_nrt(function: Callable[..., Any]) -> Any:
    """Compile `function` without numba's reference-counting runtime. It must not allocate."""
    return _LazyKernel(function, _nrt=False)


def jit_when_hot(function: Callable[..., Any]) -> Any:
    """Like `jit`, but interpret the first calls. `function` must not rely on integer overflow."""
    return _TieredKernel(function)


def get_time_excluding_compilation() -> float:
    """Return monotonic seconds minus those spent filling caches, so a cold one causes no timeout.

    Compilation during the computation of a table is subtracted twice, which only adds time.
    """
    timer = _usage.compilation_timer
    compilation_seconds = timer.duration if timer is not None and timer.done else 0
    return time.monotonic() - compilation_seconds - get_computation_seconds()
