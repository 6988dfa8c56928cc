"""The premise ranker's parameters, its forward pass in NumPy, and its file format.

The ranker is a multilayer perceptron that maps a fact's features to a score. It comes with *usage
statistics*, which count how often recorded proofs used each fact of one library.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from conjecture.errors import InputError
from conjecture.files import write_atomically

RANKER_PATH = Path(__file__).parents[2] / "weights" / "ranker.npz"
RANKER_VERSION = 1
FREQUENCY_LEVELS = 15  # the quantized value of a frequency of 1


@dataclass(frozen=True, eq=False)
class RankerWeights:
    input_weight: np.ndarray  # (features, width)
    input_bias: np.ndarray  # (width,)
    hidden_weight: np.ndarray  # (width, width)
    hidden_bias: np.ndarray  # (width,)
    output_weight: np.ndarray  # (width,)


@dataclass(frozen=True, eq=False)
class UsageStatistics:
    """Counts of premise use, with a compressed sparse row matrix of shape (symbols, facts)."""

    library_fingerprint: np.ndarray  # (), identifies the numbering of facts and symbols
    log_use_counts: np.ndarray  # (facts,), round(8 * log(1 + number of proofs that use the fact))
    row_offsets: np.ndarray  # (symbols + 1,)
    fact_deltas: np.ndarray  # (entries,), differences between successive fact indices of a row
    quantized_frequencies: np.ndarray  # (entries,), round(FREQUENCY_LEVELS * sqrt(frequency))

    def decode_row(self, symbol_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Return fact indices, and each one's frequency in proofs of theorems with the symbol."""
        row = slice(*self.row_offsets[symbol_id : symbol_id + 2])
        frequencies = (self.quantized_frequencies[row] / FREQUENCY_LEVELS) ** 2
        return np.cumsum(self.fact_deltas[row]), frequencies


@dataclass(frozen=True, eq=False)
class Ranker:
    weights: RankerWeights
    usage_statistics: UsageStatistics


# Field name -> key in the file. The keys are part of format 1.
_WEIGHT_KEYS = {
    "input_weight": "w1",
    "input_bias": "b1",
    "hidden_weight": "w2",
    "hidden_bias": "b2",
    "output_weight": "w3",
}
_USAGE_KEYS = {
    "library_fingerprint": "library",
    "log_use_counts": "uses",
    "row_offsets": "starts",
    "fact_deltas": "gaps",
    "quantized_frequencies": "shares",
}


def score_premises(weights: RankerWeights, features: np.ndarray) -> np.ndarray:
    """Map `features` of shape (facts, features) to scores of shape (facts,). Higher is better."""
    hidden = np.maximum(features @ weights.input_weight + weights.input_bias, 0)
    hidden = np.maximum(hidden @ weights.hidden_weight + weights.hidden_bias, 0)
    return hidden @ weights.output_weight


def save_ranker(ranker: Ranker, path: Path) -> None:
    arrays = {_WEIGHT_KEYS[name]: array for name, array in vars(ranker.weights).items()}
    arrays |= {_USAGE_KEYS[name]: array for name, array in vars(ranker.usage_statistics).items()}
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, version=RANKER_VERSION, **arrays)


def load_ranker(path: Path) -> Ranker:
    """Read a file written by `save_ranker`. A missing or unknown key is an error."""
    with np.load(path, allow_pickle=False) as arrays:
        expected_keys = {"version", *_WEIGHT_KEYS.values(), *_USAGE_KEYS.values()}
        if mismatched_keys := sorted(expected_keys ^ set(arrays)):
            raise InputError(
                f"{path}: missing or unknown arrays: {', '.join(mismatched_keys)}. "
                "Train the ranker again with corpora/ranker.py."
            )
        if arrays["version"] != RANKER_VERSION:
            raise InputError(
                f"{path}: expected version {RANKER_VERSION}, got {arrays['version']}. "
                "Upgrade conjecture."
            )
        return Ranker(
            RankerWeights(**{name: arrays[key] for name, key in _WEIGHT_KEYS.items()}),
            UsageStatistics(**{name: arrays[key] for name, key in _USAGE_KEYS.items()}),
        )


@cache
def load_shipped_ranker() -> Ranker:
    return load_ranker(RANKER_PATH)
