"""Proofs of a line that holds, from another line about the same sequence or from its first part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.proofs.descriptions import is_supported, split_chain
from conjecture.sequences.proofs.search import Proof, prove_formula
from conjecture.sequences.verification.checks import FormulaCheck, read_check
from conjecture.sequences.verification.verdicts import SequenceVerdict, Verdict

_DEFAULT_PROOF_SECONDS = 3  # for one line
_MAX_SOURCES = 6
_MAX_TERMS = 200  # later terms add nothing to a proof

type VerdictLookup = Callable[[FormulaCheck], SequenceVerdict]


def link_checks(checks: Sequence[FormulaCheck]) -> list[FormulaCheck]:
    """Return `checks`, which are about one sequence, with each other as `related_checks`."""
    related_checks = tuple(checks)
    return [replace(check, related_checks=related_checks) for check in checks]


def prove_check(
    check: FormulaCheck, get_verdict: VerdictLookup, timeout: float | None
) -> SequenceVerdict:
    """Return the verdict on `check`, with a proof if one is found within `timeout` seconds."""
    verdict = get_verdict(check)
    claims = _list_formulas(check, get_verdict)
    if not claims or not all(map(is_supported, claims)):
        return verdict
    budget = Budget(seconds=timeout or _DEFAULT_PROOF_SECONDS)
    attempts = [(text, source, claims) for text, source in _list_sources(check, get_verdict)]
    if len(claims) > 1:
        attempts.append((format_formula(claims[0]), claims[0], claims[1:]))
    for text, source, goals in attempts:
        proofs = list(_prove_formulas(goals, source, check, verdict.offset, budget))
        if len(proofs) == len(goals):
            return replace(verdict, proved_from=text, proofs=tuple(proofs))
    return verdict


def _prove_formulas(
    claims: Sequence[Formula], source: Formula, check: FormulaCheck, offset: int, budget: Budget
) -> Iterator[Proof]:
    """Yield a proof for each of `claims`, up to the first that has none."""
    for claim in claims:
        proof = prove_formula(claim, source, check.entry.terms[:_MAX_TERMS], offset, budget)
        if proof is None:
            return
        yield proof


def _list_formulas(check: FormulaCheck, get_verdict: VerdictLookup) -> list[Formula]:
    """Return the separate formulas of a line that holds exactly as it was parsed, or else []."""
    if check.skip_reason or check.entry.is_real:
        return []
    line = read_check(check)
    formulas = [part for claim in line.claims for part in split_chain(claim.formula)]
    # A remark may limit the range of a rule, but not that of a generating function.
    is_restricted = line.restrictions and any(f.form is Form.TERMS for f in formulas)
    if is_restricted or not any(map(is_supported, formulas)):
        return []
    verdict = get_verdict(check)
    is_as_parsed = all(format_formula(c.formula) in (verdict.read_as or "") for c in line.claims)
    is_as_parsed &= verdict.convention is None
    starts_early = (verdict.holds_from or 0) - verdict.offset < _MAX_TERMS // 2
    return formulas if verdict.verdict is Verdict.HOLDS and is_as_parsed and starts_early else []


def _list_sources(check: FormulaCheck, get_verdict: VerdictLookup) -> list[tuple[str, Formula]]:
    """Return (line, formula) for the other lines that hold, with conjectured ones last."""
    sources: list[tuple[str, Formula]] = []
    for other in sorted(check.related_checks, key=lambda other: other.is_conjectural):
        text = other.full_text or other.text
        if text != (check.full_text or check.text) and len(sources) < _MAX_SOURCES:
            sources += [(text, f) for f in _list_formulas(other, get_verdict) if is_supported(f)]
    return sources
