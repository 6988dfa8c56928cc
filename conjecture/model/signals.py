"""Deferral of SIGINT and SIGTERM, so that training stops between steps and saves a checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def defer_interrupts() -> Iterator[list[int]]:
    """Yield a list that collects the numbers of the signals received inside the block.

    Only the main thread can install handlers. In another thread the list stays empty.
    """
    received_signals: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handlers = {
        number: signal.signal(number, lambda received, _: received_signals.append(received))
        for number in ((signal.SIGINT, signal.SIGTERM) if is_main_thread else ())
    }
    try:
        yield received_signals
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
