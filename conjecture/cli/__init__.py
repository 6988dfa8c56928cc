"""The `conjecture` command: each subcommand makes one API call and prints text or JSON."""

import gc
import logging
import os
import signal
import sys
import warnings

from conjecture.cache_directories import redirect_matplotlib_cache
from conjecture.errors import InputError

EXIT_INVALID_INPUT = 2


def main() -> None:
    gc.set_threshold(1_000_000)  # imports create a million long-lived objects, and few cycles
    # SystemExit unwinds the stack, which stops workers and removes temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    redirect_matplotlib_cache()
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if sys.stderr and sys.stderr.isatty():
        logger = logging.getLogger("conjecture")
        logger.setLevel(logging.INFO)
        logger.addHandler(logging.StreamHandler())

    from conjecture.cli.commands import app

    try:
        app()
    except BrokenPipeError:
        # The reader closed the pipe, as `| head` does. Python must not flush into it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(EXIT_INVALID_INPUT)
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        print(
            f"error: {location}{error.strerror or error}. Check the path and the disk.",
            file=sys.stderr,
        )
        sys.exit(EXIT_INVALID_INPUT)
    finally:
        # Freezing spares a traversal of every object at exit. Triton, which torch's optimizers
        # import, would then print each of its objects as a leak.
        if "triton" not in sys.modules:
            gc.freeze()
