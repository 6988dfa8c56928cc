"""The configuration of the sequence commands, with defaults. It imports no heavy library."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from conjecture.errors import InputError
from conjecture.model.config import MAX_BEAM, check_range


class Proposer(StrEnum):
    """A source of candidate formulas. The values appear in options, JSON and `calibration.json`."""

    MODEL = "model"
    SOLVERS = "solvers"
    SEARCH = "search"


RECURRENCES, REALS, NUMERIC = TASKS = ("recurrences", "reals", "numeric")
DEFAULT_MODEL_DIRECTORY = Path(__file__).parent.parent / "weights" / RECURRENCES
PROPOSERS = tuple(Proposer)
RESULT_FORMAT = 1  # of the lines that `generate --json` prints
DEFAULT_VERIFY_TIMEOUT = 20.0
DEFAULT_LINE_TIMEOUT = 2.0  # for each of an entry's own lines, of which an audit has thousands
DEFAULT_INPUT_TERM_COUNT = 25  # for `evaluate`
DEFAULT_FRESH_FRACTION = 0.65  # of training examples: newly sampled, not from the corpus
MIN_TERM_COUNT = 4  # for exact terms; a single decimal may still be a known constant
EXPORT_FORMATS = ("latex", "python", "pari", "bfile")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
MAX_NEXT = 10_000
MAX_OFFSET = 10**18


def resolve_model_directory(model: str | Path | None) -> Path:
    """Return `model` as a path. A task name that is not a directory means its shipped model."""
    name = str(model or RECURRENCES)
    return (
        DEFAULT_MODEL_DIRECTORY.with_name(name)
        if name in TASKS and not Path(name).is_dir()
        else Path(name)
    )


def parse_export_format(kind: str) -> str:
    """Return the member of `EXPORT_FORMATS` that `kind` spells, as in `PARI/GP` or `b-file`."""
    name = kind.lower().replace("-", "").removesuffix("/gp")
    if name not in EXPORT_FORMATS:
        raise InputError(
            f"there is no export format `{kind}`. Choose from {', '.join(EXPORT_FORMATS)}."
        )
    return name


@dataclass(frozen=True)
class GenerateConfig:
    """The options of `generate` for sequences."""

    beam: int = 10
    next: int = 10
    offset: int | None = None  # None means the input's own offset, or else 0
    proposers: tuple[str, ...] = PROPOSERS
    lookup: bool = True
    fill: bool = True
    model: Path = DEFAULT_MODEL_DIRECTORY
    timeout: float = 10  # seconds for one sequence, after which no further attempt starts
    find_equivalents: bool = True  # whether to look for other forms of the best formula
    min_confidence: float = 0.02  # a fit below it is treated as a coincidence

    def __post_init__(self) -> None:
        check_range("beam", self.beam, 1, MAX_BEAM)
        check_range("timeout", self.timeout, 0)
        check_range("next", self.next, 0, MAX_NEXT)
        check_range("offset", self.offset, -MAX_OFFSET, MAX_OFFSET)
        for name in self.proposers or [""]:
            if name not in PROPOSERS:
                raise InputError(
                    f"there is no proposer `{name}`. Choose from {', '.join(PROPOSERS)}."
                )

    def serialize(self) -> dict[str, object]:
        """Return the settings that the `run` digest hashes. Keys and their order are format 1."""
        return {
            "beam": self.beam,
            "next": self.next,
            "offset": self.offset,
            "proposers": tuple(map(str, self.proposers)),
            "lookup": self.lookup,
            "fill": self.fill,
            "model": self.model.name,
            "timeout": self.timeout,
            "forms": self.find_equivalents,
            "least": self.min_confidence,
        }


@dataclass(frozen=True)
class PairsConfig:
    """The options of `build-pairs recurrences`."""

    minutes: float = 1  # of mining
    count: int = 20_000  # synthetic pairs
    paper: float = 0.5  # the fraction of them from the generator of d'Ascoli et al.
    seed: int = 0
    exclude: tuple[Path, ...] = ()  # benchmarks
    formulas: tuple[Path, ...] = ()  # names or formulas of the sequences
    programs: Path | None = None  # programs from an earlier run, at which mining resumes

    def __post_init__(self) -> None:
        check_range("minutes", self.minutes, 0)
        check_range("count", self.count, 0)
        check_range("paper", self.paper, 0, 1)
        check_range("seed", self.seed, 0)


@dataclass(frozen=True)
class LearnConfig:
    """The options of `learn`, apart from those of training. Counts are for each round."""

    paths: tuple[Path, ...]  # of the sequences
    formulas: tuple[Path, ...] = ()
    exclude: tuple[Path, ...] = ()
    start: Path = DEFAULT_MODEL_DIRECTORY
    rounds: int = 3
    mutant_count: int = 200_000_000
    family_sequence_count: int = 2000
    model_sequence_count: int = 20_000
    solver_sequence_count: int = 500
    beam: int = 10
    fresh_fraction: float = DEFAULT_FRESH_FRACTION
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.paths:
            raise InputError("there is no file to learn from. Give a file of sequences.")
        check_range("rounds", self.rounds, 0)
        check_range("mutants", self.mutant_count, 0)
        check_range("family-sequences", self.family_sequence_count, 0)
        check_range("model-sequences", self.model_sequence_count, 0)
        check_range("solver-sequences", self.solver_sequence_count, 0)
        check_range("beam", self.beam, 1, MAX_BEAM)
        check_range("fresh", self.fresh_fraction, 0, 1)

    def serialize_effort(self) -> dict[str, int]:
        """Return the counts that size a round's search, under stored keys."""
        return {
            "mutants": self.mutant_count,
            "family-sequences": self.family_sequence_count,
            "model-sequences": self.model_sequence_count,
            "solver-sequences": self.solver_sequence_count,
            "beam": self.beam,
        }


@dataclass(frozen=True)
class EvaluationConfig:
    """Which sequences `evaluate` gives to a model, and how it compares the predictions."""

    terms: int | None = None  # input length; None is 25 for a file, and 5 to 30 if sampled
    limit: int | None = None
    operators: int = 10  # the maximum in a sampled sequence's formula
    tolerance: float | None = None  # relative; None is 0 for a file, and 1e-10 if sampled

    def __post_init__(self) -> None:
        check_range("terms", self.terms, 1)
        check_range("limit", self.limit, 1)
        check_range("operators", self.operators, 1, 10)
        check_range("tolerance", self.tolerance, 0)
