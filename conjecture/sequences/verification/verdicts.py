"""The verdict on one claim about one sequence: `holds`, `fails` or `unknown`.

`holds` means that the given terms agree, which is evidence and not proof. `fails` requires a term
that certainly differs. A result that depends on an unsupported assumption is `unknown`.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from conjecture.markup import escape_text, format_code
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.clauses import mentions_target
from conjecture.sequences.formulas.definitions import match_linear_index
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import (
    BIVARIATE_FORMS,
    Form,
    Formula,
    find_free_variables,
    get_callee,
)
from conjecture.sequences.formulas.names import A_NUMBER
from conjecture.sequences.formulas.parser import Claim
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.formulas.values import EvaluationError, abbreviate_digits
from conjecture.sequences.proofs.search import Proof
from conjecture.sequences.verification.comparison import Comparison, Counterexample, has_integral
from conjecture.sequences.verification.interpretations import (
    MIN_CHECKED_TERMS,
    create_lookup,
    find_best_comparison,
)
from conjecture.sequences.verification.meanings import compare_meanings
from conjecture.sequences.verification.references import find_references
from conjecture.sequences.verification.trends import Trend, measure_trend
from conjecture.terms import Term

_MAX_OFFSET_SHIFT = 5  # after a counterexample, offsets this far in each direction are tried
_OFFSET_SEARCH_SECONDS = 1  # plus a millisecond for each term
_PROBE_TERM_COUNT = 6  # these first terms exclude most offsets cheaply
_CONFIRMING_TERM_COUNT = 20  # this many agreeing terms confirm a guess, as do half of all terms


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNKNOWN = "unknown"

    __repr__ = str.__repr__  # interactive sessions show 'holds', as the JSON does


class LineKind(StrEnum):
    """What a line is. Only a `CLAIM` can hold or fail."""

    CLAIM = "claim"
    ASYMPTOTIC = "asymptotic"  # it has a trend, if the terms suffice
    UNREAD = "unread"  # it makes a claim that the grammar does not accept
    PROSE = "prose"  # a remark, heading or cross-reference, which claims nothing

    __repr__ = str.__repr__


@dataclass(frozen=True)
class SequenceVerdict:
    """The result of checking the formula `claim` against the sequence `id`."""

    id: str | None
    claim: str
    verdict: Verdict
    checked: int  # the number of terms that agree, before any counterexample
    counterexample: Counterexample | None
    message: str
    offset: int
    read_as: str | None = None  # the parsed formula, printed; None if it was not parsed
    conjectural: bool = False  # labelled Conjecture or Empirical
    fits_offset: int | None = None  # another offset, at which the formula holds
    term_count: int = 0  # the number of given terms
    kind: LineKind = LineKind.CLAIM
    holds_from: int | None = None  # the index from which the terms agree with a rule for a(n)
    trend: Trend | None = None
    convention: str | None = (
        None  # how the terms were matched, if not as the formula literally says
    )
    remarks: tuple[str, ...] = ()  # the prose of the line that was not checked
    proved_from: str | None = None  # the line from which the claim follows for all n
    proofs: tuple[Proof, ...] = ()  # one for each formula of the line that is proved from it

    def _repr_markdown_(self) -> str:
        from conjecture.sequences.exports.markdown import format_math

        claim = format_math(self.read_as) if self.read_as else format_code(self.claim)
        proof = f"; proved from {format_code(self.proved_from)}" if self.proved_from else ""
        return f"**{self.verdict}** {claim}<br>{escape_text(self.message)}{proof}"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "claim": self.claim,
            "verdict": self.verdict.value,
            "checked": self.checked,
            "counterexample": self.counterexample.to_json() if self.counterexample else None,
            "message": self.message,
            "offset": self.offset,
            "read_as": self.read_as,
            "conjectural": self.conjectural,
            "fits_offset": self.fits_offset,
            "term_count": self.term_count,
            "kind": self.kind.value,
            "holds_from": self.holds_from,
            "trend": self.trend.to_json() if self.trend else None,
            "convention": self.convention,
            "remarks": list(self.remarks),
            "proved_from": self.proved_from,
            "proofs": [proof.to_json() for proof in self.proofs],
        }


def judge_claim(
    text: str,
    claim: Claim,
    entry: Entry,
    references: Mapping[str, Entry],
    timeout: float,
    is_oeis_data: bool = False,
    is_entry_line: bool = False,
) -> SequenceVerdict:
    """Return the verdict on `claim`, parsed from `text`, for the terms of `entry`.

    `references` has the available sequences by A-number, and `timeout` is in seconds. If
    `is_oeis_data`, a missing `entry.offset` is unknown, and not 0 by the user's default. If
    `is_entry_line`, a rule with no stated range need not apply to the first terms.
    """
    formula = claim.formula
    offset = entry.offset or 0
    names = sorted(find_references(formula))
    references = {name: references[name] for name in names if name in references}
    if formula.form is Form.ASYMPTOTIC:
        return _judge_asymptotic(text, claim, entry, references, timeout)
    formula, result = compare_meanings(claim, entry, references, timeout, is_entry_line)
    holds_from = _find_holding_index(formula, result, entry)
    if is_entry_line and holds_from is not None and _omits_range(formula, result, entry):
        count = min(result.agreeing_count, offset + len(entry.terms) - holds_from)
        result = Comparison(count, agreeing_count=count, is_rounded=result.is_rounded)
    elif is_entry_line and _is_mostly_defined(result, entry):
        note = f"skipping those at which it is undefined ({result.undecided_reason})"
        result = replace(result, undecided_reason=None, note=note)
    verdict, message = _describe_comparison(formula, result, entry)
    if (
        result.holds
        and holds_from is not None
        and holds_from > offset
        and _is_unrestricted(formula)
    ):
        message += f"; it holds from a({holds_from}) on"

    if verdict is Verdict.HOLDS and result.unmatched:
        message += f"; but its coefficient of {result.unmatched} is not 0, and matches no term"
        # In the OEIS, a generating function often starts before the offset by convention.
        if not is_entry_line:
            verdict = Verdict.UNKNOWN
            message += ". Subtract it, or give the term"

    fits_offset = None
    assumptions: list[str] = []
    if result.counterexample:
        fits_offset = _find_fitting_offset(formula, entry, references, result, timeout)
        if fits_offset is not None:
            message += f"; it fits at offset {fits_offset}, not {offset}"
        elif holds_from is not None:
            message += f"; the terms from index {holds_from} on agree"
        min_agreeing_count = min(len(entry.terms) / 2, _CONFIRMING_TERM_COUNT)
        if (
            names
            and result.agreeing_count == 0
            and (result.missing_reason or result.undecided_reason)
        ):
            assumptions.append("one of the first terms alone, which the author may not have meant")
        elif formula.form is Form.TRIANGLE and _is_irregular(entry):
            assumptions.append("a guess at the row lengths of an irregular triangle")
        elif fits_offset is None and result.agreeing_count < min_agreeing_count:
            assumptions += [f"reading {guess}" for guess in claim.guesses]
            assumptions += _list_shape_guesses(formula, entry, references)

    names = _list_unknown_offsets(formula, entry, references)
    if not is_oeis_data and fits_offset is None:
        names = [name for name in names if name != entry.id]
    if verdict is not Verdict.UNKNOWN and names:
        fix = f"`conjecture fetch oeis {' '.join(names)}`" + " or --offset" * (entry.id in names)
        assumptions.append(f"a guess at the offset of {', '.join(names)}, which {fix} would settle")
    if assumptions:
        verdict = Verdict.UNKNOWN
        message += f"; but that rests on {' and '.join(assumptions)}"

    return SequenceVerdict(
        id=entry.id,
        claim=text,
        verdict=verdict,
        checked=result.checked_count,
        counterexample=None if assumptions else result.counterexample,
        message=message,
        offset=offset,
        read_as=format_formula(formula),
        conjectural=claim.conjectural,
        fits_offset=fits_offset,
        term_count=len(entry.terms),
        holds_from=None if assumptions else holds_from,
        convention=result.note,
    )


def _judge_asymptotic(
    text: str, claim: Claim, entry: Entry, references: Mapping[str, Entry], timeout: float
) -> SequenceVerdict:
    offset = entry.offset or 0
    known = {name: other for name, other in references.items() if other.offset is not None}
    lookup = create_lookup(known, {name: other.offset or 0 for name, other in known.items()})
    try:
        trend = measure_trend(claim.formula, entry.terms, offset, Budget(seconds=timeout), lookup)
        message = trend.describe()
    except EvaluationError as error:
        trend, message = None, f"no trend: {error}"
    return SequenceVerdict(
        id=entry.id,
        claim=text,
        verdict=Verdict.UNKNOWN,
        checked=0,
        counterexample=None,
        message=message,
        offset=offset,
        read_as=format_formula(claim.formula),
        conjectural=claim.conjectural,
        term_count=len(entry.terms),
        kind=LineKind.ASYMPTOTIC,
        trend=trend,
    )


def _find_holding_index(formula: Formula, result: Comparison, entry: Entry) -> int | None:
    """Return the index from which the terms agree, if it is in the first third of them."""
    if result.holds:
        return result.first_checked if formula.form is Form.TERMS else None
    starts = [result.holds_from] * bool(result.counterexample)
    starts += [result.defined_from] * bool(result.undecided_reason)
    if not starts or None in starts or result.first_checked is None:
        return None
    index = max(start for start in starts if start is not None)
    first_index = result.counterexample.index if result.counterexample else entry.offset or 0
    first_index = min(first_index, result.first_checked)
    remaining_count = (entry.offset or 0) + len(entry.terms) - index
    return index if 2 * (index - first_index) <= remaining_count else None


def _is_unrestricted(formula: Formula) -> bool:
    """Return whether `formula` gives a(n) with neither a range nor an initial value."""
    equations = [equation for equation in formula.equations if mentions_target(equation.left)]
    return formula.form is Form.TERMS and not any(e.guard or e.initial_index for e in equations)


def _is_mostly_defined(result: Comparison, entry: Entry) -> bool:
    """Return whether `result` is undefined at some terms, and agrees on all others and half."""
    is_complete = result.defined_from is not None and result.counterexample is None
    return is_complete and result.checked_count >= max(MIN_CHECKED_TERMS, len(entry.terms) / 2)


def _omits_range(formula: Formula, result: Comparison, entry: Entry) -> bool:
    """Return whether `result` fails only at first terms that the author would not have meant.

    Those are the terms at which `formula` is undefined, and the first instances of a recurrence.
    """
    if result.holds or result.agreeing_count < min(MIN_CHECKED_TERMS, len(entry.terms) / 3):
        return False
    if result.counterexample is None:
        return (result.defined_from or 0) <= (result.first_checked or 0)
    parts = (part for term in formula.list_expressions() for part in term.iter_subterms())
    is_recurrence = len({part for part in parts if get_callee(part) == "a"}) > 1
    leading_terms = entry.terms[: result.counterexample.index - (entry.offset or 0)]
    is_first_instance = result.checked_count == 0 or not any(leading_terms)
    return is_recurrence and is_first_instance and _is_unrestricted(formula)


def _describe_comparison(formula: Formula, result: Comparison, entry: Entry) -> tuple[Verdict, str]:
    """Return the verdict and message for `result`, before assumptions are taken into account."""
    term_count = len(entry.terms)
    if counterexample := result.counterexample:
        expected = abbreviate_digits(counterexample.expected)
        actual = abbreviate_digits(counterexample.found)
        return Verdict.FAILS, f"{counterexample.term} is {expected}, but the formula gives {actual}"
    if result.undecided_reason:
        return Verdict.UNKNOWN, result.undecided_reason
    min_count = min(MIN_CHECKED_TERMS, term_count / 2) if result.missing_reason else 1
    if result.checked_count < min_count:
        message = result.missing_reason or "the formula applies to none of the given terms"
        return Verdict.UNKNOWN, message
    message = f"agrees on {result.checked_count} of {term_count} terms"
    if result.is_rounded and has_integral(formula):
        message += ", taking integrals numerically"
    elif result.is_rounded:
        message += ", taking irrational values and infinite sums to 300 digits"
    if result.note:
        message += f", {result.note}"
    if result.missing_reason:
        message += f"; {result.missing_reason}"
    if entry.is_real:
        message += ", to the digits given"
    return Verdict.HOLDS, message


def _find_fitting_offset(
    formula: Formula,
    entry: Entry,
    references: Mapping[str, Entry],
    failure: Comparison,
    timeout: float,
) -> int | None:
    """Return another offset at which `formula` holds on more terms than in `failure`, or None."""
    offset = entry.offset or 0
    budget = Budget(seconds=min(timeout, _OFFSET_SEARCH_SECONDS + len(entry.terms) / 1000))
    nearby_offsets = range(offset - _MAX_OFFSET_SHIFT, offset + _MAX_OFFSET_SHIFT + 1)
    min_count = max(failure.checked_count + 1, len(entry.terms) // 2)
    initial_indices = [
        equation.initial_index[0]
        for equation in formula.equations
        if equation.initial_index and get_callee(equation.left) == "a"
    ]
    for candidate in sorted({0, 1, *nearby_offsets} - {offset}, key=abs):
        if any(candidate > index for index in initial_indices):
            continue
        first_terms = entry.terms[:_PROBE_TERM_COUNT]
        if not find_best_comparison(
            formula, first_terms, candidate, references, budget
        ).counterexample:
            result = find_best_comparison(formula, entry.terms, candidate, references, budget)
            if result.holds and result.checked_count >= min_count:
                return candidate
    return None


def _depends_on_offset(formula: Formula) -> bool:
    """Return False for lists of numbers, and recurrences that use n only as in `a(n+c)`."""

    def uses_index(term: Term) -> bool:
        if get_callee(term) == "a" and len(term.args) == 2:
            return (match_linear_index(term.args[1]) or (None, 0))[:2] != ("n", 1)
        return any(map(uses_index, term.args)) if term.args else "n" in find_free_variables(term)

    if formula.form in (Form.NUMBERS, Form.PRIMES):
        return bool(formula.equations)
    return formula.form is not Form.TERMS or any(map(uses_index, formula.list_expressions()))


def _list_unknown_offsets(
    formula: Formula, entry: Entry, references: Mapping[str, Entry]
) -> list[str]:
    """Return the A-numbers whose offsets the verdict depends on, but their source omits."""
    names = [name for name, reference in references.items() if reference.offset is None]
    if entry.id and A_NUMBER.fullmatch(entry.id) and entry.offset is None:
        names += [entry.id] if references or _depends_on_offset(formula) else []
    return names


def _is_irregular(entry: Entry) -> bool:
    return bool(re.search(r"irregular|\btabf\b", entry.name or "", re.I))


def _list_shape_guesses(
    formula: Formula, entry: Entry, references: Mapping[str, Entry]
) -> list[str]:
    """Return the assumptions on row lengths that neither `formula` nor the terms support."""
    subterms = (part for term in formula.list_expressions() for part in term.iter_subterms())
    table_names = {get_callee(part) for part in subterms if len(part.args) == 3}
    guesses = [
        f"a guess at the row lengths of {name}"
        for name in sorted(references)
        if name in table_names
    ]
    # The term count m is triangular if and only if 8m + 1 is a square.
    discriminant = 8 * len(entry.terms) + 1
    has_complete_rows = math.isqrt(discriminant) ** 2 == discriminant
    if entry.name:
        has_complete_rows &= bool(re.search(r"triang|array|table", entry.name, re.I))
    is_table = formula.form in (Form.TRIANGLE, *BIVARIATE_FORMS)
    if formula.form is Form.PROPERTY and "T" in table_names:
        guesses.append("a guess at the layout of the table")
    if is_table and formula.start is None and not has_complete_rows:
        guesses.append("a guess at the row lengths, which `for 0 <= k <= n` would settle")
    return guesses
