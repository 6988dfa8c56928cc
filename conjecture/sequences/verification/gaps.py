"""Claims about a sequence with unknown terms, which the claim's own formula fills in."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.definitions import Definitions, MultiIndex, compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.values import EvaluationError, Exact, is_exact
from conjecture.sequences.verification.verdicts import SequenceVerdict, Verdict


def _fill_terms(
    formula: Formula, terms: Sequence[Exact | None], offset: int, budget: Budget
) -> list[Exact]:
    """Return `terms` with the values of `formula` for None, up to the first that it lacks."""
    filled: list[Exact] = []
    known_terms: dict[MultiIndex, Exact] = {}
    with suppress(EvaluationError):
        definitions = Definitions(formula, known_terms, (offset,), budget)
        values = compute_terms(formula, offset, len(terms), budget)
        for index, term in enumerate(terms, offset):
            budget.reset_steps()
            if formula.form is not Form.TERMS:
                value = next(values)
            elif term is None:  # from the given terms, so a recurrence needs no initial values
                value = definitions.evaluate_first_rule("a", (index,))
            if term is None and not is_exact(value):
                break
            filled.append(value if term is None else term)
            known_terms[index,] = filled[-1]
    return filled


def judge_known_terms(
    judge: Callable[[Entry], SequenceVerdict], formula: Formula, entry: Entry, timeout: float
) -> SequenceVerdict:
    """Return the verdict of `judge` on `entry`, counting only its known terms."""
    if not entry.later_terms:
        return judge(entry)
    terms = entry.all_terms
    offset = entry.offset or 0
    filled = _fill_terms(formula, terms, offset, Budget(seconds=timeout))
    result = judge(replace(entry, terms=max(tuple(filled), entry.terms, key=len), later_terms=()))
    end = result.counterexample.index - offset if result.counterexample else len(filled)
    checked = max(result.checked - sum(term is None for term in terms[:end]), 0)
    result = replace(result, checked=checked, term_count=entry.known_count)
    is_stopped = result.verdict is not Verdict.FAILS or terms[end] is None
    if result.verdict is not Verdict.UNKNOWN and is_stopped and end < len(terms):
        message = f"the formula does not give the unknown term at index {offset + end}"
        return replace(result, verdict=Verdict.UNKNOWN, counterexample=None, message=message)
    if result.verdict is Verdict.HOLDS:
        message = f"agrees on {checked} of {entry.known_count} known terms"
        return replace(
            result, message=message, verdict=Verdict.HOLDS if checked else Verdict.UNKNOWN
        )
    return result
