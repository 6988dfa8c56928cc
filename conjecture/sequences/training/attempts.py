"""The work that self-learning distributes: each solver takes one sequence and checks exactly."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from conjecture.journal import read_records
from conjecture.parallel import Batch, ExecutionConfig
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting.candidates import HORIZON, extend_sequence
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.generation.proposer import TemplateBeam, propose_candidates
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.programs.execution import compute_int64_terms, convert_to_formula
from conjecture.sequences.programs.program import Program
from conjecture.sequences.tasks.features import MAX_INPUT_TERMS
from conjecture.sequences.training import labels
from conjecture.sequences.training.datasets import get_id
from conjecture.sequences.training.solutions import Solution

FORMAT_VERSION = 1
_BEAM_TIMEOUT = 5  # seconds for one sequence

type Instance = tuple[Program, tuple[int, ...]]  # a program and its initial values


@dataclass(frozen=True, slots=True)
class Attempt:
    entry: Entry
    programs: Sequence[Instance] = ()  # unchecked
    beam: TemplateBeam = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Outcome:
    a_number: str
    solutions: list[Solution]
    reason: str | None = None  # of an internal error

    def to_json(self) -> dict[str, Any]:
        solutions = [solution.to_json() for solution in self.solutions]
        failure = {"reason": self.reason} if self.reason else {}
        return {"id": self.a_number, "solutions": solutions, **failure, "format": FORMAT_VERSION}


type Solver = Callable[[Attempt], list[Solution]]


def add_initial_values(program: Program, entry: Entry) -> Instance:
    """Return `program` with the first terms of `entry` that it needs."""
    return program, tuple(term for term in entry.terms[: program.order] if type(term) is int)


def fit_common_templates(attempt: Attempt) -> list[Solution]:
    """Return the first of the common templates that fits, if any does."""
    fit = labels.fit_common_template(attempt.entry.terms)
    return [Solution(format_formula(fit.formula), fit.template)] if fit else []


def check_programs(attempt: Attempt) -> list[Solution]:
    """Return those of `attempt.programs` that give the terms, or else one that is refitted."""
    terms = attempt.entry.terms[: labels.CHECKED_TERM_COUNT]
    solutions = [
        Solution(format_formula(convert_to_formula(program, initial)), program, initial)
        for program, initial in attempt.programs
        if len(terms) - len(initial) >= labels.MIN_SPARE_TERMS
        and tuple(compute_int64_terms(program, initial, len(terms))) == terms
    ]
    initial_values = dict(attempt.programs)
    if not solutions and (fit := labels.fit_shortest_program(terms, list(initial_values))):
        initial = initial_values.get(fit.template, ()) if fit.template else ()
        solutions.append(Solution(format_formula(fit.formula), fit.template, initial))
    return solutions


def _split_terms(entry: Entry, max_shown_count: int) -> tuple[Sequence[Exact], Sequence[Exact]]:
    """Return the terms that a proposer is shown, and the next ones, which it must predict."""
    count = min(max_shown_count, len(entry.terms) - labels.MIN_SPARE_TERMS // 2)
    return entry.terms[:count], entry.terms[count : count + HORIZON]


def _is_confirmed(spare_count: int, predicted: Sequence[Exact], expected: Sequence[Exact]) -> bool:
    has_evidence = spare_count + len(expected) >= labels.MIN_SPARE_TERMS
    return has_evidence and list(predicted[: len(expected)]) == list(expected)


def _extract_solutions(entry: Entry, fallback: Solution) -> list[Solution]:
    """Return the formula of `fallback` as programs for `entry`, or else `fallback` itself."""
    instances = [add_initial_values(p, entry) for p in labels.extract_programs(fallback.formula)]
    return check_programs(Attempt(entry, instances)) or [fallback]


def _find_confirmed_fit(attempt: Attempt) -> Solution | None:
    """Return the first fit of `attempt.beam` that predicts the terms after the model's input."""
    shown, expected = _split_terms(attempt.entry, MAX_INPUT_TERMS)
    given = SolverInput(TemplateFitter(shown), Deadline(_BEAM_TIMEOUT))
    for template, _ in attempt.beam:
        for fit in given.fit_template(template):
            spare_count = len(shown) - fit.initial_count - fit.constant_count
            predicted = extend_sequence(fit.formula, shown, 0, len(expected))
            if _is_confirmed(spare_count, predicted, expected):
                hole = template if template.solver_hole else None
                return Solution(format_formula(fit.formula), hole)
    return None


def find_solver_label(attempt: Attempt) -> list[Solution]:
    """Return the first confirmed fit of `attempt.beam`, if its template names a solver."""
    solution = _find_confirmed_fit(attempt)
    return [solution] if solution and solution.program else []


def fit_beam(attempt: Attempt) -> list[Solution]:
    """Return the first confirmed fit of `attempt.beam`, as a solver's hole or as programs."""
    if not (solution := _find_confirmed_fit(attempt)):
        return []
    return [solution] if solution.program else _extract_solutions(attempt.entry, solution)


def run_proposers(config: GenerateConfig, attempt: Attempt) -> list[Solution]:
    """Return the first candidate that also gives the known terms after those that it was shown."""
    shown, expected = _split_terms(attempt.entry, labels.CHECKED_TERM_COUNT)
    for candidate in propose_candidates(shown, 0, attempt.beam, config):
        if _is_confirmed(candidate.spare, candidate.next, expected):
            return _extract_solutions(attempt.entry, Solution(candidate.formula))
    return []


def _solve_chunk(solver: Solver, attempts: Sequence[Attempt]) -> list[_Outcome]:
    return [_Outcome(get_id(attempt.entry), solver(attempt)) for attempt in attempts]


def _make_failure(attempt: Attempt, cause: str) -> _Outcome:
    return _Outcome(get_id(attempt.entry), [], f"the work on this sequence failed: {cause}")


def run_attempts(
    solver: Solver, attempts: Iterable[Attempt], chunk_size: int, execution: ExecutionConfig
) -> Iterator[object]:
    """Append an outcome to `execution.output_path` for each of `attempts` that it lacks.

    Yield once for each. `solver` must be picklable.
    """
    batch: Batch[Attempt, _Outcome] = Batch(
        process_chunk=partial(_solve_chunk, solver),
        make_failure=_make_failure,
        chunk_size=chunk_size,
        settings={},
        format_version=FORMAT_VERSION,
        serialize_item=lambda attempt: get_id(attempt.entry),
    )
    return batch.run_items(attempts, execution)


def read_solutions(path: Path) -> Iterator[tuple[str, Solution]]:
    """Yield (A-number, solution) from a file that `run_attempts` wrote."""
    for _, record in read_records(path):
        for solution in record["solutions"]:
            yield record["id"], Solution.from_json(solution)
