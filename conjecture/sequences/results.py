"""The result of `generate` for one sequence. Each `to_json` defines keys of result format 1."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from conjecture.errors import InputError
from conjecture.markup import escape_text, format_table
from conjecture.sequences.config import RESULT_FORMAT, Proposer
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import Exact, abbreviate_digits, format_number


def _format_terms(terms: tuple[Exact, ...]) -> list[str]:
    # JSON readers round large numbers, so terms are strings.
    return [format_number(term) for term in terms]


@dataclass(frozen=True)
class TermChange:
    """The `value` that a formula gives at `index`, where the input has `given`, or None for `?`."""

    index: int
    given: Exact | None
    value: Exact

    def to_json(self) -> dict[str, Any]:
        given = {} if self.given is None else {"given": format_number(self.given)}
        return {"index": self.index, **given, "value": format_number(self.value)}


@dataclass(frozen=True)
class Candidate:
    """A formula that gives every input term, with its prediction of the next terms."""

    formula: str
    next: tuple[Exact, ...]  # fewer than requested only if a later term exceeds a limit
    confidence: float
    source: Proposer
    initial: tuple[Exact, ...]  # the first terms, which the formula lists as initial values
    spare: int  # the number of given terms, minus initial values and fitted constants
    also: tuple[str, ...] = ()  # equivalent closed form, recurrence or generating function
    error: float | None = None  # relative, for a formula that approximates decimals
    within_digits: bool = True  # False if it only approximates the later terms
    features: dict[str, float] = field(default_factory=dict, repr=False, compare=False)
    also_proved: tuple[str, ...] = ()  # the forms in `also` that are proved equal for all n
    irregular_count: int = 0  # first terms for which the general rule is defined but wrong
    filled: tuple[TermChange, ...] = ()  # its values for the unknown terms
    next_polynomials: tuple[str, ...] = ()  # `next` by rows, if the terms are polynomials

    def to_sympy(self) -> list[Any]:
        """Return the formula as sympy equations: the main one, then initial values and helpers."""
        from conjecture.sequences.exports.symbolic import convert_formula
        from conjecture.sequences.formulas.parser import parse_formula

        return convert_formula(parse_formula(self.formula))

    def _repr_markdown_(self) -> str:
        from conjecture.sequences.exports.markdown import format_math

        return format_math(self.formula, is_real=self.error is not None)

    def to_json(self) -> dict[str, Any]:
        approximation = {
            "approximate": True,
            "error": self.error,
            "within_digits": self.within_digits,
        }
        optional = {
            "filled": [change.to_json() for change in self.filled],
            "next_polynomials": list(self.next_polynomials),
        }
        return {
            "formula": self.formula,
            "next": _format_terms(self.next),
            "confidence": round(self.confidence, 4),
            "source": str(self.source),
            "initial": _format_terms(self.initial),
            "spare": self.spare,
            "also": list(self.also),
            "also_proved": list(self.also_proved),
            **{key: values for key, values in optional.items() if values},
        } | ({} if self.error is None else approximation)


@dataclass(frozen=True)
class Correction:
    """A `candidate` for the terms after `changes`. It does not give the terms as they are."""

    changes: tuple[TermChange, ...]
    candidate: Candidate

    def to_json(self) -> dict[str, Any]:
        return {
            "changes": [change.to_json() for change in self.changes],
            **self.candidate.to_json(),
        }


@dataclass(frozen=True)
class ColumnFormula:
    """A formula for `a(n) = T(n,column)`, which gives that column's `terms` from row `offset`."""

    column: int
    offset: int
    formula: str
    terms: tuple[Exact, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "offset": self.offset,
            "formula": self.formula,
            "terms": _format_terms(self.terms),
        }


class EquationKind(StrEnum):
    RECURRENCE = "recurrence"  # linear and homogeneous
    DIFFERENTIAL = "differential"  # linear and homogeneous, for the generating function
    ALGEBRAIC = "algebraic"  # its order is the degree in the generating function


@dataclass(frozen=True)
class Exclusion:
    """No equation of `kind` up to `order`, with polynomials up to `degree`, holds on all terms."""

    kind: EquationKind
    order: int
    degree: int

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind.value, "order": self.order, "degree": self.degree}


@dataclass(frozen=True)
class OeisMatch:
    """An OEIS entry that agrees with the terms. It has no formula and no confidence."""

    id: str
    name: str
    relation: str
    next: tuple[Exact, ...]  # as far as the entry has them

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "relation": self.relation,
            "next": _format_terms(self.next),
        }


@dataclass(frozen=True)
class Estimate:
    """A number that lies within about `error` of `value`. The error is heuristic."""

    value: float
    error: float

    def to_json(self) -> dict[str, float]:
        return {"value": self.value, "error": self.error}


@dataclass(frozen=True)
class Growth:
    """An estimate of |a(n)| for large n, as C * mu^n * n^alpha * (n!)^factorial_power."""

    constant: Estimate
    mu: Estimate
    alpha: Estimate
    factorial_power: Estimate  # the other three assume that its value is exact

    def to_json(self) -> dict[str, Any]:
        return {
            "estimate": True,
            "C": self.constant.to_json(),
            "mu": self.mu.to_json(),
            "alpha": self.alpha.to_json(),
            "factorial_power": self.factorial_power.to_json(),
        }


@dataclass(frozen=True)
class SequenceResult:
    entry: Entry = field(repr=False)  # the input
    candidates: tuple[Candidate, ...] = ()  # best first
    reason: str | None = None  # why there are none
    more_terms: int | None = None  # how many more terms would help, if there are none
    guess: tuple[Exact, ...] = ()  # the numeric model's next terms, when there is no formula
    matches: tuple[OeisMatch, ...] = ()
    timed_out: bool = False  # the timeout ended the search while attempts remained
    growth: Growth | None = None  # if no candidate is likely, and the terms grow regularly
    corrections: tuple[Correction, ...] = ()  # formulas that need one or two terms changed
    columns: tuple[ColumnFormula, ...] = ()  # of a table that has no confident formula
    ruled_out: tuple[Exclusion, ...] = ()  # if there is no confident formula

    @property
    def id(self) -> str | None:
        return self.entry.id

    @property
    def offset(self) -> int:
        return self.entry.offset or 0

    @property
    def offset_given(self) -> bool:
        return self.entry.offset is not None

    def complete_entry(self, rank: int = 0) -> Entry:
        """Return the input with its unknown terms as the candidate at `rank` gives them, if any."""
        if not (self.entry.later_terms and self.candidates):
            return self.entry
        values = (change.value for change in self.candidates[rank].filled)
        terms = tuple(next(values) if term is None else term for term in self.entry.all_terms)
        return replace(self.entry, terms=terms, later_terms=())

    def export(self, kind: str, rank: int = 0) -> str:
        """Return the candidate at `rank` as `kind`: `latex`, `python`, `pari` or `bfile`."""
        from conjecture.sequences.exports import export_formula

        if rank >= len(self.candidates):
            cause = self.reason or f"rank must be below {len(self.candidates)}, got {rank}."
            raise InputError(f"there is no such formula to export: {cause}")
        candidate = self.candidates[rank]
        return export_formula(kind, candidate.formula, self.complete_entry(rank), candidate.next)

    def _repr_markdown_(self) -> str:
        title = f"**{escape_text(self.id or 'The sequence')}**, offset {self.offset}"
        if not self.candidates:
            return f"{title}. No formula: {escape_text(self.reason or '')}"
        rows = [
            (
                f"{candidate.confidence:.1%}",
                candidate._repr_markdown_(),
                ", ".join(map(abbreviate_digits, _format_terms(candidate.next))),
            )
            for candidate in self.candidates
        ]
        return f"{title}\n\n{format_table(('Confidence', 'Formula', 'Next terms'), rows)}"

    def to_json(self) -> dict[str, Any]:
        guess = {"source": "numeric", "next": _format_terms(self.guess)}
        return {
            "id": self.id,
            "offset": self.offset,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            **({"reason": self.reason, "more_terms": self.more_terms} if self.reason else {}),
            **({"guess": guess} if self.guess else {}),
            **({"growth": self.growth.to_json()} if self.growth else {}),
            "corrections": [correction.to_json() for correction in self.corrections],
            "columns": [column.to_json() for column in self.columns],
            "ruled_out": [exclusion.to_json() for exclusion in self.ruled_out],
            "timed_out": self.timed_out,
            "matches": [match.to_json() for match in self.matches],
            "terms": self.entry.format_terms(),
            "term_count": self.entry.known_count,
            "offset_given": self.offset_given,
            "format": RESULT_FORMAT,
        }
