"""Text output for conjectures and statement verdicts."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from conjecture.cli.rendering.models import format_model

if TYPE_CHECKING:
    from conjecture.statements.conjecturing.results import StatementResult
    from conjecture.statements.verification import StatementVerdict

_VERDICT_COLORS = {"refuted": "red", "ill-typed": "red", "open": "yellow"}
_VERDICT_MARGIN = len("ill-typed") + 2
_CONJECTURE_STYLES = {"proved": "bold green", "open": "bold yellow", "refuted": "red"}
_CONJECTURE_MARGIN = len("refuted") + 2


def show_verdict(console: Console, result: StatementVerdict) -> None:
    """Print the verdict beside the statement, and the evidence under it.

    Lines are never wrapped, so that a statement can be copied back into `verify`.
    """
    verdict = (
        result.verdict.ljust(_VERDICT_MARGIN),
        f"bold {_VERDICT_COLORS.get(result.verdict, 'green')}",
    )
    console.print(Text.assemble(verdict, result.statement), soft_wrap=True)
    notes = [f"{result.id}: {result.evidence}" if result.id else result.evidence]
    notes += format_model(result.model) if result.model else []
    if satisfiability := result.satisfiability:
        notes.append(f"SZS status {result.szs_status} for the file: {satisfiability.evidence}")
        notes += format_model(satisfiability.model) if satisfiability.model else []
    elif result.szs_status:
        notes.append(f"SZS status {result.szs_status}")
    notes += [f"problem written to {result.exported}"] if result.exported else []
    for note in notes:
        console.print(Text(" " * _VERDICT_MARGIN + note), soft_wrap=True)


def show_result(console: Console, result: StatementResult) -> None:
    """Print each conjecture on a line of its own, so that it can be copied into `verify`."""
    console.print(": ".join(filter(None, [result.id, result.statement])), style="bold")
    if result.prompt_verdict == "refuted":
        console.print(Text(f"The prompt is refuted: {result.prompt_evidence}", "bold red"))
    if not result.candidates:
        console.print(f"No conjecture: {result.reason}")
    for candidate in result.candidates:
        verdict = (
            candidate.verdict.ljust(_CONJECTURE_MARGIN),
            _CONJECTURE_STYLES.get(candidate.verdict, "dim"),
        )
        console.print(Text.assemble(verdict, candidate.statement))
        is_untested = candidate.verdict == "open" and not candidate.tested_cases
        evidence = "not tested on any case; " * is_untested + candidate.evidence
        note = f"{evidence} ({candidate.source}: {candidate.analogy})"
        console.print(" " * _CONJECTURE_MARGIN + note, style="dim")
    console.print()
