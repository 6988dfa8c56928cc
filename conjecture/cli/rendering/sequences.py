"""Text output for sequence results and verdicts."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from conjecture.sequences.formulas.values import Exact, format_number

if TYPE_CHECKING:
    from conjecture.sequences.results import Candidate, Estimate, Growth, SequenceResult
    from conjecture.sequences.verification.verdicts import SequenceVerdict

_VERDICT_STYLES = {"holds": "green", "fails": "red", "unknown": "yellow"}
_VERDICT_STYLES |= {"trend": "cyan", "unread": "yellow", "prose": "dim"}
_KIND_LABELS = {"asymptotic": "trend", "unread": "unread", "prose": "prose"}
_EQUATION_NAMES = {
    "recurrence": "linear recurrence",
    "differential": "linear ODE of the g.f.",
    "algebraic": "algebraic g.f.",
}
_MARGIN = len("confidence  spare terms")


def _format_terms(terms: Sequence[Exact]) -> str:
    return ", ".join(map(format_number, terms))


def _show_candidate(console: Console, candidate: Candidate, is_constant: bool = False) -> None:
    console.print(f"{candidate.confidence:10.1%}  {candidate.spare:11}  {candidate.formula}")
    if candidate.error is not None:
        scope = "within the digits given" if candidate.within_digits else "on the later terms only"
        note = f"relative error {candidate.error:.1e}, {scope}"
        console.print(f"{'approximation':>{_MARGIN}}  {note}", style="yellow")
    for equivalent in candidate.also[:2]:
        label = "or, proved" if equivalent in candidate.also_proved else "or"
        console.print(f"{label:>{_MARGIN}}  {equivalent}", style="dim")
    if candidate.filled:
        values = (
            f"a({change.index}) = {format_number(change.value)}" for change in candidate.filled
        )
        console.print(f"{'unknown terms':>{_MARGIN}}  {', '.join(values)}", style="cyan")
    if candidate.next_polynomials:
        console.print(f"{'next':>{_MARGIN}}  {', '.join(candidate.next_polynomials)}", style="cyan")
    elif candidate.next and is_constant:
        console.print(f"{'value':>{_MARGIN}}  {format_number(candidate.next[0])}", style="cyan")
    elif candidate.next:
        console.print(f"{'next':>{_MARGIN}}  {_format_terms(candidate.next)}", style="cyan")


def _show_partial_findings(console: Console, result: SequenceResult) -> None:
    """Print the corrections, the formulas of columns, and the equations that are ruled out."""
    for correction in result.corrections:
        changes = (
            f"a({c.index}) were {format_number(c.value)}, not {format_number(c.given or 0)}"
            for c in correction.changes
        )
        console.print(f"If {', and '.join(changes)}:", style="yellow")
        _show_candidate(console, correction.candidate)
    if result.columns:
        console.print("As a table, with a(n) = T(n,k)", style="bold")
    for column in result.columns:
        label = f"k = {column.column}, n >= {column.offset}"
        console.print(f"{label:>{_MARGIN}}  {column.formula}")
    if result.ruled_out:
        console.print("Ruled out, up to each (order, degree of the coefficients)", style="bold")
    for kind, exclusions in itertools.groupby(result.ruled_out, lambda exclusion: exclusion.kind):
        pairs = ", ".join(f"({exclusion.order}, {exclusion.degree})" for exclusion in exclusions)
        console.print(f"{_EQUATION_NAMES[kind]:>{_MARGIN}}  {pairs}", style="dim")


def _format_estimate(estimate: Estimate) -> str:
    return f"{estimate.value:.15g} +/- {estimate.error:.1g}"


def _show_growth(console: Console, growth: Growth) -> None:
    estimates = {"C": growth.constant, "mu": growth.mu, "alpha": growth.alpha}
    factorial = ""
    if growth.factorial_power.value:
        estimates["beta"] = growth.factorial_power
        factorial = " * (n!)^beta"
    console.print(f"An estimate of the growth, not a formula: C * mu^n * n^alpha{factorial}")
    for name, estimate in estimates.items():
        console.print(f"{name:>7} = {_format_estimate(estimate)}", style="yellow")


def show_result(console: Console, result: SequenceResult) -> None:
    offset_note = "" if result.offset_given else " (assumed; --offset changes it)"
    name = result.id or "The sequence"
    term_count = result.entry.known_count
    count_text = f"{term_count:,} term{'s' * (term_count != 1)} read"
    console.print(f"{name}, offset {result.offset}{offset_note}, {count_text}", style="bold")
    if result.candidates:
        console.print("confidence  spare terms  formula", style="dim")
    else:
        console.print(f"No formula: {result.reason}")
    for candidate in result.candidates:
        _show_candidate(console, candidate, is_constant=term_count == 1)
    _show_partial_findings(console, result)
    if result.timed_out and result.candidates:
        console.print("The search timed out; a longer --timeout may find more.", style="yellow")
    if result.growth:
        _show_growth(console, result.growth)
    if result.guess:
        console.print(f"An unchecked guess by the numeric model: {_format_terms(result.guess)}")
    if result.matches:
        console.print("In the OEIS", style="bold")
    for match in result.matches:
        console.print(f"{match.id}  {match.name}")
        continuation = f"; it goes on {_format_terms(match.next)}" * bool(match.next)
        console.print(f"{'':9}{match.relation}{continuation}", style="dim")


def get_verdict_label(verdict: str, kind: str | None) -> str:
    """Return the word that the table shows: the verdict of a claim, or else the kind of line."""
    return _KIND_LABELS.get(kind or "", str(verdict))


def show_summary(console: Console, label_counts: Mapping[str, int]) -> None:
    """Print the number of lines with each label."""
    counts = (f"{label_counts[x]:,} {x}" for x in _VERDICT_STYLES if label_counts.get(x))
    console.print(f"{sum(label_counts.values()):,} lines: {', '.join(counts)}", style="bold")


def show_verdict(console: Console, result: SequenceVerdict) -> None:
    labels = [result.id] * bool(result.id) + ["(conjectured)"] * result.conjectural
    title = " ".join(filter(None, [*labels, result.claim]))
    label = get_verdict_label(result.verdict, result.kind)
    console.print(Text.assemble((f"{label:8}", _VERDICT_STYLES[label]), title))
    if label == "prose":
        return
    console.print(f"{'':8}{result.message}")
    if result.proofs:
        start = max(proof.start for proof in result.proofs)
        console.print(
            f"{'':8}proved for all n >= {start} from: {result.proved_from}", style="green"
        )
    for remark in result.remarks:
        console.print(f"{'':8}not checked: {remark}", style="dim")
    is_rewritten = result.read_as and result.read_as.replace(" ", "") != result.claim.replace(
        " ", ""
    )
    if is_rewritten and result.verdict != "holds":
        console.print(f"{'':8}read as {result.read_as}", style="dim")
