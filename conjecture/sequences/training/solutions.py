"""What self-learning has found for each sequence: its shortest and its fastest program."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjecture.sequences.programs import interpreter, mining, opcodes
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.templates import has_holes

_TIMED_TERM_COUNT = 20
_MAX_STEPS = 100_000


@dataclass(frozen=True, slots=True)
class Solution:
    """A `formula` that was checked exactly, and the program or template for it, if there is one."""

    formula: str
    program: Program | None = None
    initial: tuple[int, ...] = ()

    def to_json(self) -> dict[str, Any]:
        program = self.program and str(self.program)
        return {"formula": self.formula, "program": program, "initial": list(self.initial)}

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> Solution:
        program = Program.parse(record["program"]) if record["program"] else None
        return Solution(record["formula"], program, tuple(record["initial"]))


@dataclass(frozen=True, slots=True)
class MeasuredSolution:
    solution: Solution
    row: opcodes.Row
    cost: float  # the program's size, as mining measures it
    step_count: float  # for its first terms in the int64 interpreter; infinite if it fails


def _count_steps(row: opcodes.Row) -> float:
    terms = np.zeros(_TIMED_TERM_COUNT, dtype=np.int64)
    workspace = np.zeros(interpreter.WORKSPACE_SIZE, dtype=np.int64)
    tables = opcodes.load_operator_tables()
    length = interpreter.run_program(
        row, terms, len(terms), interpreter.WRITE, _MAX_STEPS, workspace, tables
    )
    return _MAX_STEPS - int(workspace[interpreter.STEPS_LEFT]) if length == len(terms) else math.inf


class SolutionStore:
    """The best solutions so far, by A-number."""

    def __init__(self) -> None:
        self.solved_ids: set[str] = set()
        self.templates: dict[str, Solution] = {}  # the first one found
        self.solver_labels: dict[str, Solution] = {}  # likewise, of those that name a solver
        self.shortest: dict[str, MeasuredSolution] = {}
        self.fastest: dict[str, MeasuredSolution] = {}
        self.seen_rows: set[bytes] = set()  # of every program added, including superseded ones

    def add_solution(self, a_number: str, solution: Solution) -> None:
        """Mark the sequence `a_number` as solved, and keep `solution` if it is among the best."""
        self.solved_ids.add(a_number)
        if solution.program is None:
            return
        has_template = has_holes(solution.program.body)
        row = None if has_template else opcodes.encode_program(solution.program, solution.initial)
        if row is None:
            kept = self.solver_labels if solution.program.solver_hole else self.templates
            kept.setdefault(a_number, solution)
            return
        self.seen_rows.add(row.tobytes())
        new = MeasuredSolution(solution, row, mining.compute_cost(row), _count_steps(row))
        self.shortest[a_number] = min(
            self.shortest.get(a_number, new), new, key=lambda each: (each.cost, each.step_count)
        )
        self.fastest[a_number] = min(
            self.fastest.get(a_number, new), new, key=lambda each: (each.step_count, each.cost)
        )

    def get_programs(self, a_number: str) -> list[MeasuredSolution]:
        """Return the shortest program of `a_number`, then the fastest if that is another."""
        if (shortest := self.shortest.get(a_number)) is None:
            return []
        fastest = self.fastest[a_number]
        return [shortest] if fastest.step_count == shortest.step_count else [shortest, fastest]

    def iter_solutions(self, a_number: str) -> Iterator[Solution]:
        """Yield the template and the solver of `a_number`, if it has them, then its programs."""
        yield from (
            kept[a_number] for kept in (self.templates, self.solver_labels) if a_number in kept
        )
        yield from (each.solution for each in self.get_programs(a_number))
