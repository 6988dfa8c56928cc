"""`conjecture serve`: a web page and a JSON API on the loopback interface.

`guards` and `app` validate requests. `worker` runs their `jobs` in a process that keeps the models
loaded, and `records` adds to the results what the page in `static` needs.
"""

from collections.abc import Callable
from pathlib import Path

from conjecture.errors import InputError
from conjecture.model.config import check_range

DEFAULT_PORT = 8765
DEFAULT_TIMEOUT = 60.0  # seconds for one job, after which its process is killed


def serve(
    port: int = DEFAULT_PORT,
    *,
    library: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted, and pass the URL to `announce`. A `port` of 0 takes a free one."""
    check_range("port", port, 0, 65535)
    check_range("timeout", timeout, 0.01)
    try:
        from conjecture.web.app import run_server
    except ModuleNotFoundError as error:
        raise InputError(f"`serve` needs {error.name}. Install the extra `serve`.") from None
    run_server(port, str(library) if library else None, timeout, announce)
