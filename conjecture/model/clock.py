"""Timing of training steps that excludes suspension: Ctrl-Z, a frozen container, system sleep."""

from dataclasses import dataclass

_MIN_SUSPENSION_SECONDS = 1.0
_OUTLIER_FACTOR = 10


@dataclass
class StepClock:
    """Signals do not report every suspension, so one is inferred from a step's idle time."""

    previous_wall_seconds: float = 0
    previous_charged_seconds: float = 0

    def charge_step(self, wall_seconds: float, cpu_seconds: float) -> float:
        """Return the seconds to charge to the budget: `wall_seconds`, unless it was suspended.

        Steps that always wait, on a GPU or a busy machine, are charged in full.
        """
        threshold = max(_MIN_SUSPENSION_SECONDS, _OUTLIER_FACTOR * self.previous_wall_seconds)
        charged_seconds = wall_seconds
        if wall_seconds - cpu_seconds > threshold:
            charged_seconds = max(cpu_seconds, self.previous_charged_seconds)
        self.previous_wall_seconds, self.previous_charged_seconds = wall_seconds, charged_seconds
        return charged_seconds
