"""The ranking of rival candidates, for exact terms and for decimals alike."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from conjecture.sequences.fitting import confidence
from conjecture.sequences.fitting.support import Support
from conjecture.sequences.results import Candidate


def compute_confidences(
    features: list[confidence.Features],
    supports: Sequence[Support],
    calibration_path: Path = confidence.CALIBRATION_PATH,
) -> list[float]:
    """Return each rival's calibrated probability, capped by the bound that its support allows."""
    min_logits = [support.min_logit for support in supports]
    probabilities = confidence.compute_probabilities(features, calibration_path, min_logits)
    bounds = map(confidence.get_max_confidence, supports)
    return list(map(min, probabilities, bounds, strict=True))


def rank_by_confidence(
    candidates: Sequence[Candidate],
    supports: Sequence[Support],
    calibration_path: Path = confidence.CALIBRATION_PATH,
) -> list[Candidate]:
    """Return `candidates` with their confidence set, highest first. Ties keep their order."""
    features = [candidate.features for candidate in candidates]
    confidences = compute_confidences(features, supports, calibration_path)
    scored = (
        replace(candidate, confidence=value)
        for candidate, value in zip(candidates, confidences, strict=True)
    )
    return sorted(scored, key=lambda candidate: -candidate.confidence)
