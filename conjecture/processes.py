"""Process lifetimes: a worker exits when its parent does, even if the parent got SIGKILL."""

import os
import signal
import threading
import time

_POLL_SECONDS = 0.2


def exit_with_parent(parent_pid: int) -> None:
    """Initialize a pool's worker so that it exits soon after the process `parent_pid` does."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a forked worker inherits its parent's handler
    threading.Thread(target=_exit_after_process, args=(parent_pid,), daemon=True).start()


def _exit_after_process(pid: int) -> None:
    import psutil

    # Linux's PR_SET_PDEATHSIG would fire when the spawning thread exits, as a server's threads do.
    try:
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
