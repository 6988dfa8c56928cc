"""Sequences with unknown or wrong terms: they are completed, and then solved like any other.

A completion comes from a recurrence that skips the doubtful terms, or from a formula for a segment
without them. Only a candidate that reproduces the whole completion counts.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from conjecture.sequences.config import MIN_TERM_COUNT, GenerateConfig, Proposer
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import EvaluationError, Exact
from conjecture.sequences.generation.proposer import (
    TemplateBeam,
    propose_candidates,
    propose_quick_formulas,
)
from conjecture.sequences.guessing import repairs
from conjecture.sequences.guessing.repairs import PartialTerms
from conjecture.sequences.results import Candidate, Correction, TermChange

MAX_WRONG_COUNT = 2
_MAX_COMPLETION_COUNT = 3  # that are solved
_MAX_CORRECTED_TERM_COUNT = 2000
_MIN_SEGMENT_LENGTH = 8
_MAX_SEGMENT_LENGTH = 30
_MIN_TERMS_PER_ERROR = 8
_MIN_DISTINCT_COUNT = 7  # values; among fewer, a near miss is common
_MIN_CORRECTION_CONFIDENCE = 0.9
_MAX_EXACT_DOUBLE = 2**53
_DOUBLE_PRECISION = 10**15  # a spreadsheet keeps 15 digits


def _evaluate_formulas(
    formulas: Iterable[Formula], offset: int, count: int
) -> Iterator[list[Exact]]:
    for formula in formulas:
        if len(values := extend_sequence(formula, (), offset, count, timeout=1)) == count:
            yield values


def _extrapolate_segments(
    terms: PartialTerms, offset: int, starts: Iterable[int], length: int, config: GenerateConfig
) -> Iterator[list[Exact]]:
    """Yield the values of formulas for up to `length` known terms from each of `starts`."""
    for start in starts:
        known = itertools.takewhile(lambda term: term is not None, terms[start : start + length])
        if len(segment := [term or 0 for term in known]) >= _MIN_SEGMENT_LENGTH:
            formulas = propose_quick_formulas(segment, offset + start, config)
            yield from _evaluate_formulas(formulas, offset, len(terms))


def _select_distinct(completions: Iterable[list[Exact]]) -> Iterator[list[Exact]]:
    seen: list[list[Exact]] = []
    with suppress(EvaluationError):
        for completion in completions:
            if completion not in seen:
                seen.append(completion)
                yield completion
                if len(seen) == _MAX_COMPLETION_COUNT:
                    return


def _discount_candidate(candidate: Candidate, supplied_count: int) -> Candidate:
    """Return `candidate` without the evidence of `supplied_count` terms that were not given."""
    spare = candidate.spare - supplied_count
    return replace(
        candidate, spare=spare, confidence=candidate.confidence * (1 - 2.0 ** -max(spare, 0))
    )


def propose_with_unknown_terms(
    entry: Entry, beam: TemplateBeam, config: GenerateConfig, deadline: Deadline
) -> list[Candidate]:
    """Return candidates for the known terms of `entry`. `beam` is for `entry.terms`."""
    terms = entry.all_terms
    offset = entry.offset or 0
    unknown = [index for index, term in enumerate(terms) if term is None]

    def iterate_completions() -> Iterator[list[Exact]]:
        if Proposer.SOLVERS in config.proposers:
            yield from repairs.complete_terms(terms, offset)
        starts = [0, *(index + 1 for index in unknown[-1:])]
        yield from _extrapolate_segments(terms, offset, starts, _MAX_SEGMENT_LENGTH, config)
        if len(entry.terms) >= MIN_TERM_COUNT:
            candidates = propose_candidates(entry.terms, offset, beam, config, deadline)
            formulas = (parse_formula(candidate.formula) for candidate in candidates)
            yield from _evaluate_formulas(formulas, offset, len(terms))

    is_integral = all(term is None or type(term) is int for term in terms)
    consistent = (
        completion
        for completion in iterate_completions()
        if all(term is None or term == value for term, value in zip(terms, completion, strict=True))
        and (not is_integral or all(type(value) is int for value in completion))
    )
    for completion in _select_distinct(consistent):
        filled = tuple(TermChange(offset + index, None, completion[index]) for index in unknown)
        candidates = [
            replace(_discount_candidate(candidate, len(unknown)), filled=filled)
            for candidate in propose_candidates(completion, offset, beam, config, deadline)
        ]
        if supported := [candidate for candidate in candidates if candidate.spare > 0]:
            return supported
    return []


def _is_rounding_error(change: TermChange) -> bool:
    """Return whether the given term is the correct one after a conversion to floating point."""
    error = abs(change.value - (change.given or 0))
    return abs(change.value) > _MAX_EXACT_DOUBLE and error * _DOUBLE_PRECISION <= 5 * abs(
        change.value
    )


def _list_changes(terms: Sequence[Exact], values: Sequence[Exact], offset: int) -> list[TermChange]:
    pairs = enumerate(zip(terms, values, strict=True), offset)
    return [TermChange(index, given, value) for index, (given, value) in pairs if given != value]


def _is_plausible(terms: Sequence[Exact], values: Sequence[Exact]) -> bool:
    """Return whether `values` differ from `terms` as a few errors or floating point would cause."""
    changes = _list_changes(terms, values, 0)
    wrong_count = sum(not _is_rounding_error(change) for change in changes)
    return (
        wrong_count <= min(MAX_WRONG_COUNT, len(terms) // _MIN_TERMS_PER_ERROR)
        and any(change.index >= MAX_WRONG_COUNT for change in changes)  # else an irregular start
        and (all(type(v) is int for v in values) or not all(type(t) is int for t in terms))
    )


def propose_corrections(
    terms: Sequence[Exact], offset: int, config: GenerateConfig, deadline: Deadline
) -> tuple[Correction, ...]:
    """Return a formula that gives `terms` once a few are changed, if one is found."""
    is_applicable = _MIN_TERMS_PER_ERROR <= len(terms) <= _MAX_CORRECTED_TERM_COUNT
    if not is_applicable or len(set(terms)) < _MIN_DISTINCT_COUNT:
        return ()
    length = min(max(len(terms) // 2, _MIN_SEGMENT_LENGTH), _MAX_SEGMENT_LENGTH)
    proposals = itertools.chain(
        repairs.correct_terms(terms, offset),
        _extrapolate_segments(terms, offset, (0, len(terms) - length), length, config),
    )
    for values in _select_distinct(values for values in proposals if _is_plausible(terms, values)):
        changes = tuple(_list_changes(terms, values, offset))
        # An error costs its term, and about one more for its position.
        cost = sum(not _is_rounding_error(change) for change in changes) * 2
        # A cheap method produced `values`, so the costly attempts rarely add a formula.
        candidates = propose_candidates(values, offset, [], config, deadline, is_thorough=False)
        for candidate in candidates[:1]:
            discounted = _discount_candidate(candidate, cost)
            if discounted.confidence >= _MIN_CORRECTION_CONFIDENCE:
                return (Correction(changes, discounted),)
    return ()
