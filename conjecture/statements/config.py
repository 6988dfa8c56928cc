"""The resource limits for checking one statement. Importing this module is cheap."""

from dataclasses import dataclass

from conjecture.errors import InputError

DEFAULT_PREMISE_COUNT = 128
DEFAULT_TIMEOUT = 5.0
MAX_TIMEOUT = 86_400.0


@dataclass(frozen=True)
class Effort:
    premises: int = DEFAULT_PREMISE_COUNT  # the maximum number of library facts in one problem
    timeout: float = DEFAULT_TIMEOUT  # CPU seconds for all provers on one statement; 0 runs none
    trials: int = 400  # the maximum number of assignments in the search for a counterexample
    memory: int = 2048  # MiB for one prover run

    def __post_init__(self) -> None:
        if self.premises < 0:
            raise InputError(f"premises must be at least 0, got {self.premises}.")
        if not 0 <= self.timeout <= MAX_TIMEOUT:
            raise InputError(
                f"timeout must be in [0, {MAX_TIMEOUT:.0f}] seconds, got {self.timeout}."
            )

    def serialize_settings(self) -> dict[str, float]:
        """Return the settings that the `run` digest hashes. Format 1 fixes the keys and order."""
        return {
            "premises": self.premises,
            "timeout": self.timeout,
            "trials": self.trials,
            "memory": self.memory,
        }
