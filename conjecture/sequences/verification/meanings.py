"""The choice among the meanings of a claim's text. The first one that holds is taken."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.ambiguities import iterate_other_meanings
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import EQUATION_FORMS, Form, Formula
from conjecture.sequences.formulas.fraction_patterns import list_continuations
from conjecture.sequences.formulas.parser import Claim
from conjecture.sequences.formulas.values import EvaluationError, Exact, is_exact
from conjecture.sequences.verification.comparison import Comparison
from conjecture.sequences.verification.interpretations import (
    MIN_CHECKED_TERMS,
    find_best_comparison,
)

type _Comparer = Callable[[Formula, tuple[Exact, ...], int], Comparison]

_LINE_STEPS = 100_000  # for each term of an entry's own line, since an audit has thousands
_PROBE_TERM_COUNT = 3


def compare_meanings(
    claim: Claim, entry: Entry, references: Mapping[str, Entry], timeout: float, is_entry_line: bool
) -> tuple[Formula, Comparison]:
    """Return the first meaning of `claim` that holds, or else the one that fits best.

    If `is_entry_line`, the author's conventions are tried too. A user's claim has only the
    documented meaning.
    """
    budget = Budget(_LINE_STEPS, timeout) if is_entry_line else Budget(seconds=timeout)
    offset = entry.offset or 0

    def compare(formula: Formula, terms: tuple[Exact, ...], first_index: int) -> Comparison:
        return find_best_comparison(formula, terms, first_index, references, budget)

    outcomes = []
    for formula in (claim.formula, *claim.alternatives) if entry.terms else ():
        outcomes.append(_compare_continuations(formula, entry.terms, offset, compare))
        if outcomes[-1][1].holds:
            return outcomes[-1]
    if is_entry_line and outcomes:
        others = iterate_other_meanings(claim.formula, claim.guesses)
        conventions = itertools.chain(
            ((formula, compare(formula, entry.terms, offset)) for formula in others),
            _iterate_bisections(*outcomes[0], entry.terms, offset, compare),
            _iterate_fraction_parts(*outcomes[0], entry, budget),
        )
        if outcome := next((outcome for outcome in conventions if outcome[1].holds), None):
            return outcome
    default = claim.formula, Comparison()
    return max(outcomes, key=lambda outcome: outcome[1].agreeing_count, default=default)


def _compare_continuations(
    formula: Formula, terms: tuple[Exact, ...], offset: int, compare: _Comparer
) -> tuple[Formula, Comparison]:
    """Compare `formula`, with a continued fraction that ends in `...` continued if possible."""
    doubt = None
    for continued in list_continuations(formula):
        result = compare(continued, terms, offset)
        if result.holds:
            return continued, result
        if result.counterexample and result.checked_count >= MIN_CHECKED_TERMS:
            reason = f"{result.counterexample.term} differs, if `...` continues the pattern"
            doubt = continued, Comparison(undecided_reason=reason)
    return doubt or (formula, compare(formula, terms, offset))


def _iterate_fraction_parts(
    formula: Formula, failure: Comparison, entry: Entry, budget: Budget
) -> Iterator[tuple[Formula, Comparison]]:
    """Yield a comparison that holds if `entry` lists the part of the values that its name says."""
    match = re.match("Numerator|Denominator", entry.name or "")
    if not (match and failure.counterexample and formula.form in (Form.TERMS, Form.GF, Form.EGF)):
        return
    part = match[0].lower()
    count = len(entry.terms)
    with suppress(EvaluationError):
        values = compute_terms(formula, entry.offset or 0, count, budget)
        pairs = itertools.zip_longest(values, entry.terms)
        if all(is_exact(value) and getattr(value, part) == term for value, term in pairs):
            note = f"as the {part}s of its values"
            yield formula, Comparison(count, agreeing_count=count, note=note)


def _iterate_bisections(
    formula: Formula, failure: Comparison, terms: tuple[Exact, ...], offset: int, compare: _Comparer
) -> Iterator[tuple[Formula, Comparison]]:
    """Yield comparisons with `terms` as the coefficients of only the even or the odd powers."""
    is_series = formula.form in (Form.GF, Form.EGF, *EQUATION_FORMS)
    if not (is_series and failure.counterexample and failure.checked_count <= 1):
        return
    aerated = tuple(value for term in terms for value in (term, 0))[:-1]
    for shift in (0, 1, -1, -2) if offset > 0 else (0, 1):
        first_index = 2 * offset + shift
        if not compare(formula, aerated[: 2 * _PROBE_TERM_COUNT], first_index).counterexample:
            result = compare(formula, aerated, first_index)
            count = (result.checked_count + 1) // 2
            note = f"as the coefficients of the {'odd' if shift % 2 else 'even'} powers"
            yield formula, replace(result, checked_count=count, agreeing_count=count, note=note)
