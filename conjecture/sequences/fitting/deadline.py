"""The deadline of one search, which records whether the search timed out."""

from conjecture.sequences.programs.compilation import get_time_excluding_compilation


class Deadline:
    """Expires `timeout` seconds after its creation, not counting compilation time."""

    def __init__(self, timeout: float) -> None:
        self._end_time = get_time_excluding_compilation() + timeout
        self.timed_out = False

    def check_expired(self) -> bool:
        """Return and record whether the timeout has passed. Call it only while work remains."""
        self.timed_out = get_time_excluding_compilation() >= self._end_time
        return self.timed_out
