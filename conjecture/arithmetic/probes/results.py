"""The result of a probe, as sentences and as `probe.json`. This module is cheap to import."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import check_format_version, read_lines, write_text
from conjecture.outputs import STAMP_PREFIX, check_replaceable

FORMAT = 1
PROBE_FILENAME = "probe.json"
_MAX_LISTED_CONDITIONS = 12  # of each sign, in a sentence
_RULE_KEYS = {"target", "plus", "minus", "threshold", "accuracy", "majority_baseline", "words"}
_PROBE_KEYS = {
    *("format", "source", "examples", "bits", "accuracy", "interval", "majority_baseline"),
    *("rules", "history", "lookup", "job"),
}


@dataclass(frozen=True)
class BitRule:
    """Predicts `target` when true `plus` conditions minus true `minus` ones reach `threshold`."""

    target: str
    plus: Sequence[str]
    minus: Sequence[str]
    threshold: int
    accuracy: float
    majority_baseline: float

    def format_sentence(self) -> str:
        """Return the rule as English text."""
        if not -len(self.minus) < self.threshold <= len(self.plus):
            return f"{'Always' if self.threshold <= 0 else 'Never'} say that {self.target}."
        if len(self.plus) + len(self.minus) == 1:
            condition = f"when {self.plus[0]}" if self.plus else f"unless {self.minus[0]}"
            return f"Say that {self.target} {condition}."
        parts = [f"Say that {self.target} when the score is at least {self.threshold}."]
        for verb, names in (("Add", self.plus), ("Subtract", self.minus)):
            overflow = [f"{len(names) - _MAX_LISTED_CONDITIONS:,} more"] * (
                len(names) > _MAX_LISTED_CONDITIONS
            )
            parts += [
                f"{verb} 1 for each of: {'; '.join([*names[:_MAX_LISTED_CONDITIONS], *overflow])}."
            ] * bool(names)
        return " ".join(parts)

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "plus": list(self.plus),
            "minus": list(self.minus),
            "threshold": self.threshold,
            "accuracy": self.accuracy,
            "majority_baseline": self.majority_baseline,
            "words": self.format_sentence(),
        }

    @staticmethod
    def from_json(stored: Any) -> BitRule:
        _reject_unknown_keys(stored, _RULE_KEYS)
        return BitRule(
            stored["target"],
            list(map(str, stored["plus"])),
            list(map(str, stored["minus"])),
            int(stored["threshold"]),
            float(stored["accuracy"]),
            float(stored["majority_baseline"]),
        )


@dataclass(frozen=True)
class Probe:
    """A fitted probe with its test scores. `accuracy` requires every target bit to be correct."""

    source: str
    examples: int
    bits: int
    accuracy: float
    interval: Sequence[float]
    majority_baseline: float
    rules: Sequence[BitRule]
    history: Sequence[dict[str, float]]  # passes, and mean accuracy of a bit: training, validation
    lookup: Sequence[dict[str, float]]  # context, and accuracy: training, held_out

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "source": self.source,
            "examples": self.examples,
            "bits": self.bits,
            "accuracy": self.accuracy,
            "interval": self.interval,
            "majority_baseline": self.majority_baseline,
            "rules": [rule.to_json() for rule in self.rules],
            "history": [dict(row) for row in self.history],
            "lookup": [dict(row) for row in self.lookup],
        }

    def save(self, directory: Path, job_stamp: str) -> None:
        """Write `probe.json` in `directory`, unless it holds the result of another job."""
        check_probe_directory(directory, job_stamp, self.source, (self.examples, self.bits))
        write_text(
            directory / PROBE_FILENAME, json.dumps(self.to_json() | {"job": job_stamp}) + "\n"
        )

    @staticmethod
    def load(path: Path) -> Probe:
        """Read the `probe.json` at `path`. Raise InputError if it is damaged."""
        text = "".join(line for _, line in read_lines(path))
        try:
            check_format_version(path, stored := json.loads(text), FORMAT)
            _reject_unknown_keys(stored, _PROBE_KEYS)
            rules = list(map(BitRule.from_json, stored["rules"]))
            low, high = map(float, stored["interval"])
            return Probe(
                str(stored["source"]),
                int(stored["examples"]),
                int(stored["bits"]),
                float(stored["accuracy"]),
                (low, high),
                float(stored["majority_baseline"]),
                rules,
                [
                    _read_floats(row, "passes", "training", "validation")
                    for row in stored["history"]
                ],
                [_read_floats(row, "context", "training", "held_out") for row in stored["lookup"]],
            )
        except InputError:
            raise
        except ValueError, KeyError, TypeError, OverflowError, RecursionError:
            raise InputError(f"{path}: it is damaged. Run `probe` again.") from None


def check_probe_directory(
    directory: Path, job_stamp: str, source: str, shape: tuple[int, int] | None = None
) -> None:
    """Raise InputError if `directory` holds a `probe.json` of another job.

    A probe with no job stamp is matched by `source` and by `shape`: its example and bit counts.
    """

    def is_same_job(path: Path) -> bool:
        if STAMP_PREFIX.encode() in (content := path.read_bytes()):
            return job_stamp.encode() in content
        try:
            saved = Probe.load(path)
        except InputError:
            return False
        return saved.source == source and shape in (None, (saved.examples, saved.bits))

    check_replaceable(directory / PROBE_FILENAME, is_same_job)


def _read_floats(record: Any, *names: str) -> dict[str, float]:
    return {name: float(record[name]) for name in names}


def _reject_unknown_keys(stored: Any, known_keys: set[str]) -> None:
    if unknown_keys := set(stored) - known_keys:
        raise KeyError(min(unknown_keys))
