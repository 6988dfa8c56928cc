"""Automatic theorem provers, each run in a child process under limits of CPU time and memory."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

from conjecture.statements.provers import rlimit_exec
from conjecture.statements.provers.arithmetic_axioms import format_arithmetic_axioms
from conjecture.statements.provers.lemmas import add_instantiation_lemmas
from conjecture.statements.syntax.export import (
    GOAL_NAME,
    Problem,
    format_smt_problem,
    format_tptp_problem,
    name_smt_symbols,
)


class ProverStatus(StrEnum):
    PROVED = "proved"
    CONTRADICTORY = "contradictory"  # the premises are unsatisfiable without the goal
    COUNTERMODEL = "countermodel"
    UNKNOWN = "unknown"  # the prover gave up or timed out
    FAILED = "failed"  # the prover crashed or hung, or its output is unusable


MAX_OUTPUT_BYTES = 64 << 20
_MAX_STDERR_LENGTH = 10_000  # characters searched for a usage error
# Provers report their result in the TPTP's SZS ontology.
_SZS_STATUSES = {
    **dict.fromkeys(["Theorem", "Unsatisfiable", "ContradictoryAxioms"], ProverStatus.PROVED),
    **dict.fromkeys(["CounterSatisfiable", "Satisfiable"], ProverStatus.COUNTERMODEL),
    **dict.fromkeys(
        ["GaveUp", "ResourceOut", "Timeout", "MemoryOut", "Unknown"], ProverStatus.UNKNOWN
    ),
}
# The problem is an unnamed temporary file on standard input, so no kill can leave it on disk.
_PROBLEM_PATH = "/dev/stdin"
# It is located and not imported, because importing it would load cvc5 into this process.
_CVC5_WORKER_PATH = Path(__file__).with_name("cvc5_worker.py")
# The source of an input formula: E writes file('path', p0), and Vampire 5.1 file('path','p0').
_FILE_SOURCE = re.compile(r"\bfile\(\s*(?:(?:'[^']*'|[^\s,()']*)\s*,\s*'?(\w+)'?\s*\))?")
_MODEL_VALUE = re.compile(r"^value\((\w+), (-?\d{1,999}(?:/\d{1,999})?)\)$", re.M)
_MODEL_TABLE = re.compile(r"^table\((\w+), ([\d ]+)\)$", re.M)
_USAGE_ERROR = re.compile(
    r"^.*(?:user error|usage ?error|(?:unknown|unrecognized|invalid|not a valid)[\w ]* option"
    r"|cannot execute).*(?:(?<=:)\s+.+)?",
    re.I | re.M,
)


@dataclass(frozen=True)
class Prover:
    name: str
    build_command: Callable[[str, int], list[str]]  # (problem path, timeout in seconds) -> argv
    executable: str = ""  # must be on PATH and read TPTP; empty for cvc5, which reads SMT-LIB
    uses_arithmetic: bool = False  # whether its problems get the axioms of Mizar's arithmetic

    def is_available(self) -> bool:
        return not self.executable or shutil.which(self.executable) is not None


def make_cvc5(*options: str) -> Prover:
    """Return cvc5, from its Python package, with `options` of the form `name=value`."""
    return Prover("cvc5", lambda *_: [sys.executable, "-P", str(_CVC5_WORKER_PATH), *options])


def make_eprover(*options: str) -> Prover:
    command = ["eprover", "--silent", "--proof-object", "--tstp-format", *options]
    return Prover("E", lambda path, _: [*command, path], "eprover")


def make_vampire() -> Prover:
    def build_command(path: str, seconds: int) -> list[str]:
        options = ["--input_syntax", "tptp", "--proof", "tptp", "--time_limit", str(seconds)]
        if _needs_axiom_names_option(shutil.which("vampire") or "vampire"):
            options += ["--output_axiom_names", "on"]
        return ["vampire", *options, path]

    return Prover("Vampire", build_command, "vampire")


@cache
def _needs_axiom_names_option(executable: str) -> bool:
    """Before 5.1, Vampire names axioms only with `--output_axiom_names`; 5.1 rejects the option."""
    with suppress(OSError, subprocess.TimeoutExpired):
        output = subprocess.run(
            [executable, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=5
        ).stdout
        if version := re.search(rb"Vampire (\d+)\.(\d+)", output):
            return (int(version[1]), int(version[2])) < (5, 1)
    return False


@dataclass(frozen=True)
class ProverResult:
    prover: str
    status: ProverStatus
    used_premises: Sequence[str] = ()  # the names of the axioms in the proof
    seconds: float = 0.0  # of CPU time
    model: Mapping[str, Fraction] = field(default_factory=dict)  # the numbers in a countermodel
    tables: Mapping[str, Sequence[int]] = field(default_factory=dict)  # of a finite model
    error: str = "crashed or hung"  # the cause, if `status` is FAILED

    @property
    def has_proof(self) -> bool:
        """Whether the prover derived the goal, or a contradiction from the premises alone."""
        return self.status in (ProverStatus.PROVED, ProverStatus.CONTRADICTORY)


def _format_solver_input(prover: Prover, problem: Problem) -> str:
    problem = add_instantiation_lemmas(problem)
    if not prover.uses_arithmetic:
        return format_smt_problem(problem)
    axioms = format_arithmetic_axioms(name_smt_symbols(problem))
    return format_smt_problem(problem, "UFNIRA") + axioms


def run_prover(prover: Prover, problem: Problem, seconds: float, memory_mib: int) -> ProverResult:
    """Run `prover` on `problem` for `seconds` of CPU time, and name the premises of its proof."""
    if prover.executable:
        text = format_tptp_problem(problem, number_axioms=True)
    else:
        text = _format_solver_input(prover, problem)
    result = run_prover_on_text(prover, text, seconds, memory_mib)
    if result.status != ProverStatus.PROVED:
        return replace(result, used_premises=[])
    # Without the labels, a proof from contradictory premises would pass as a proof of the goal.
    # Only cvc5, whose labels are its unsatisfiable core, may report none.
    used_labels = set(result.used_premises)
    names_by_label = {f"p{index}": name for index, (name, _) in enumerate(problem.axioms)}
    if not used_labels <= {GOAL_NAME, *names_by_label} or (prover.executable and not used_labels):
        error = "reported a proof whose premises could not be read, so it was discarded"
        return replace(result, status=ProverStatus.FAILED, used_premises=[], error=error)
    used_premises = [name for label, name in names_by_label.items() if label in used_labels]
    # A proof that uses neither the goal nor an axiom simplified the goal to true while parsing it.
    is_contradiction = GOAL_NAME not in used_labels and (used_premises or problem.goal is None)
    status = ProverStatus.CONTRADICTORY if is_contradiction else ProverStatus.PROVED
    return replace(result, status=status, used_premises=used_premises)


def run_prover_on_text(prover: Prover, text: str, seconds: float, memory_mib: int) -> ProverResult:
    """Run `prover` on `text`, in its input language. Premises keep their labels from `text`."""
    command = prover.build_command(_PROBLEM_PATH, math.ceil(seconds))
    start_seconds = _get_child_cpu_seconds()
    exit_code, stdout, stderr = _run_supervised(command, text, seconds, memory_mib)
    cpu_seconds = _get_child_cpu_seconds() - start_seconds
    status = _parse_status(stdout)
    if status == ProverStatus.FAILED:
        if usage_error := _USAGE_ERROR.search(f"{stderr}\n{stdout}"):
            error = f"had a usage error ({' '.join(usage_error[0].split())[:200]})"
            return ProverResult(prover.name, status, seconds=cpu_seconds, error=error)
        if exit_code == rlimit_exec.EXIT_CPU_TIMEOUT or "Time limit" in stdout:
            status = ProverStatus.UNKNOWN
    if exit_code == rlimit_exec.EXIT_WALL_TIMEOUT:
        cpu_seconds = seconds  # a prover that hung is charged its whole time slice
    labels = _FILE_SOURCE.findall(stdout)  # an empty string for each source that has no label
    model = {name: Fraction(number) for name, number in _MODEL_VALUE.findall(stdout)}
    tables = {name: list(map(int, cells.split())) for name, cells in _MODEL_TABLE.findall(stdout)}
    return ProverResult(prover.name, status, labels, cpu_seconds, model, tables)


def _parse_status(stdout: str) -> ProverStatus:
    match = re.search(r"SZS status (\w+)", stdout)
    status = _SZS_STATUSES.get(match[1], ProverStatus.FAILED) if match else ProverStatus.FAILED
    if status == ProverStatus.PROVED and "SZS output end" not in stdout:
        return ProverStatus.FAILED  # a truncated proof may omit premises
    return status


def _get_child_cpu_seconds() -> float:
    """Return the total CPU time of finished children. Windows has none, so there wall time."""
    times = os.times()
    return time.monotonic() if os.name == "nt" else times.children_user + times.children_system


def _run_supervised(
    command: list[str], text: str, seconds: float, memory_mib: int
) -> tuple[int, str, str]:
    """Run `command` on `text` under `rlimit_exec`; return the exit code, stdout and stderr."""
    arguments = map(str, (os.getpid(), max(seconds, 0.01), memory_mib << 20, MAX_OUTPUT_BYTES))
    flags = ["-I", "-S"] if rlimit_exec.USES_RLIMITS else ["-P"]  # polling needs site-packages
    open_file = partial(tempfile.TemporaryFile, "w+", encoding="utf-8", errors="replace")
    with open_file() as stdin, open_file() as stdout, open_file() as stderr:
        stdin.write(text)
        stdin.seek(0)
        process = subprocess.Popen(
            [sys.executable, *flags, rlimit_exec.__file__, *arguments, *command],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            exit_code = process.wait()
        finally:
            process.terminate()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return exit_code, stdout.read(MAX_OUTPUT_BYTES), stderr.read(_MAX_STDERR_LENGTH)
