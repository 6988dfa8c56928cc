"""Cache directories for numba and matplotlib when the install and the home are read-only."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from conjecture.files import get_cache_directory


def _is_writable(directory: Path) -> bool:
    """Return whether `directory` is writable, or could be created."""
    existing = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)


def find_writable_cache_directory() -> Path | None:
    """Return the user's cache, else a private directory in the temporary directory, else None."""
    with suppress(OSError, RuntimeError):
        if _is_writable(directory := get_cache_directory().absolute()):
            return directory
    if os.name != "posix":
        return None
    with suppress(OSError):
        directory = Path(tempfile.gettempdir(), f"conjecture-cache-{os.getuid()}")
        directory.mkdir(mode=0o700, exist_ok=True)
        status = directory.lstat()
        # numba unpickles its cache, so no other user may have been able to write to it.
        is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
        if stat.S_ISDIR(status.st_mode) and is_private:
            return directory
    return None


def compile_with_cache(function: Callable[..., Any], **options: Any) -> Any:
    """Apply `numba.njit` with `options`, caching on disk if any directory is writable."""
    from numba import config, njit

    with suppress(RuntimeError):  # raised if none of numba's own directories is writable
        return njit(cache=True, **options)(function)
    if directory := find_writable_cache_directory():
        config.CACHE_DIR = str(directory / "numba")
        with suppress(RuntimeError):
            return njit(cache=True, **options)(function)
    return njit(**options)(function)


def redirect_matplotlib_cache() -> None:
    """Set `MPLCONFIGDIR` if the home is read-only.

    Otherwise matplotlib warns and creates a temporary directory, which a killed process leaves.
    """
    with suppress(OSError, RuntimeError):
        if "MPLCONFIGDIR" in os.environ or _is_writable(Path.home().absolute()):
            return
    if directory := find_writable_cache_directory():
        os.environ["MPLCONFIGDIR"] = str(directory / "matplotlib")
