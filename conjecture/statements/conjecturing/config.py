"""Options of the conjecturing commands, with their defaults. This module is cheap to import."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import is_file_argument
from conjecture.model.config import MAX_BEAM, check_range
from conjecture.statements.config import MAX_TIMEOUT

TASK = "statements"
TIMEOUT = 1.0  # CPU seconds of proving for each candidate
MIN_TIME_LIMIT = 1.0
_SEQUENCE_PROPOSER = "search"  # accepted and ignored, so that one list serves both subjects


class ProposerName(StrEnum):
    MODEL = "model"
    SOLVERS = "solvers"  # the substitution baseline
    EMBEDDINGS = "embeddings"
    VARIANTS = "variants"  # converses, generalizations and repairs
    PATTERNS = "patterns"  # other theorems, filled with the prompt's symbols
    COROLLARIES = "corollaries"  # new conclusions from the prompt's hypotheses
    EXPLORATION = "exploration"  # equations between enumerated terms, in a user's theory


DEFAULT_PROPOSERS = (
    ProposerName.MODEL,
    ProposerName.SOLVERS,
    ProposerName.VARIANTS,
    ProposerName.PATTERNS,
    ProposerName.COROLLARIES,
    ProposerName.EXPLORATION,
)


class PairingMethod(StrEnum):
    PATTERNS = "patterns"
    CLOSENESS = "closeness"


def is_library_source(source: str | Path) -> bool:
    """Return whether `source` can only be a whole library: a known name, directory or archive."""
    if source in ("starter", "mizar"):
        return True
    if not is_file_argument(str(source)):
        return False

    from conjecture.statements.loaders.mml_files import is_archive

    return Path(source).is_dir() or is_archive(Path(source))


@dataclass(frozen=True)
class SplitConfig:
    hold_out: float = 0  # the fraction of the statements that is held out at random
    hold_out_articles: float = 0  # the fraction of the articles that is held out whole
    seed: int = 0
    pairing: str = PairingMethod.PATTERNS.value

    def __post_init__(self) -> None:
        check_range("hold-out", self.hold_out, 0, 0.9)
        check_range("hold-out-articles", self.hold_out_articles, 0, 0.9)
        check_range("seed", self.seed, 0)
        if self.pairing not in PairingMethod:
            choices = " or ".join(PairingMethod)
            raise InputError(f"--pairing must be {choices}, got `{self.pairing}`.")


@dataclass(frozen=True)
class ConjectureConfig:
    beam: int = 10
    proposers: tuple[str, ...] | None = None  # None selects `DEFAULT_PROPOSERS`
    toward: tuple[str, ...] = ()  # symbols or articles
    model: Path | None = None  # None selects the shipped model, if the library has one
    time_limit: float = 30.0  # CPU seconds for one prompt

    def __post_init__(self) -> None:
        check_range("beam", self.beam, 1, MAX_BEAM)
        check_range("time-limit", self.time_limit, MIN_TIME_LIMIT, MAX_TIMEOUT)
        if self.proposers is None:
            return
        has_only_search = self.proposers == (_SEQUENCE_PROPOSER,)
        for name in self.proposers or [""]:
            if has_only_search or name not in (*ProposerName, _SEQUENCE_PROPOSER):
                raise InputError(
                    f"statements have no proposer `{name}`. Choose from {', '.join(ProposerName)}."
                )

    def to_run_settings(self, model_digest: str | None) -> dict[str, Any]:
        """Return this config's part of the `run` digest of `--out`.

        The digest hashes the `repr` of the result, so format 1 fixes its keys, order and types.
        """
        has_default_limit = self.time_limit == ConjectureConfig.time_limit
        return {
            "beam": self.beam,
            "proposers": self.proposers and tuple(map(str, self.proposers)),
            "toward": self.toward,
            "model": model_digest,
            **({} if has_default_limit else {"time_limit": float(self.time_limit)}),
        }
