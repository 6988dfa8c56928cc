"""`generate` for sequences: chunks of entries in, one `SequenceResult` for each entry out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from conjecture.parallel import SERIAL, Batch, ExecutionConfig
from conjecture.sequences.config import (
    DEFAULT_MODEL_DIRECTORY,
    MAX_NEXT,
    MIN_TERM_COUNT,
    RESULT_FORMAT,
    GenerateConfig,
    Proposer,
)
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.generation.growth import estimate_growth
from conjecture.sequences.io import oeis_search
from conjecture.sequences.results import Candidate, SequenceResult

type _Predictor[T] = Callable[[Sequence[Sequence[Exact]], GenerateConfig], list[list[T]]]

_SUGGESTED_TERM_COUNTS = (15, 25, 40, 64)
_MIN_LIKELY_CONFIDENCE = 0.5
_MIN_CERTAIN_CONFIDENCE = 0.9  # below which corrections and other partial findings are sought
_MAX_TIMED_OUT_CONFIDENCE = 0.85
_MIN_OVERWHELMING_CONFIDENCE = 0.97  # the search stops here without looking for rivals
_MAX_CERTAIN_INITIAL_COUNT = 12
_MAX_NEXT_POLYNOMIALS = 10
_CHUNK_SIZE = 8
_MODEL_ONLY_CHUNK_SIZE = 64


def _explain_no_candidates(entry: Entry, timed_out: bool) -> tuple[str, int | None]:
    """Return why `entry` has no formula, and how many more terms would help."""
    count = entry.known_count
    if timed_out:
        return f"the search timed out with no formula for all {count} terms. Raise --timeout.", None
    if entry.is_real and count == 1:
        return "no closed form that was tried is supported by these digits. Give more digits.", None
    extra = next((total - count for total in _SUGGESTED_TERM_COUNTS if total > count + 2), None)
    if count < _SUGGESTED_TERM_COUNTS[0]:
        cause = f"too few terms: {count} support no formula that was tried."
        return f"{cause} Give {extra} more.", extra
    advice = f"give {extra} more" if extra else "try a wider --beam, as more are unlikely to help"
    cause = f"no formula that was tried is supported by all {count} terms."
    return f"{cause} Check the terms, or {advice}.", extra


def _has_enough_terms(entry: Entry) -> bool:
    return entry.known_count >= MIN_TERM_COUNT


def _predict_selected[T](
    predict: _Predictor[T], entries: Sequence[Entry], indices: list[int], config: GenerateConfig
) -> dict[int, list[T]]:
    """Run `predict` on the `entries` at `indices`, and return its outputs by index."""
    outputs = predict([entries[index].terms for index in indices], config) if indices else []
    return dict(zip(indices, outputs, strict=True))


def _predict_beams(
    entries: Sequence[Entry], indices: list[int], config: GenerateConfig
) -> dict[int, list[Any]]:
    """Return, for the `entries` at `indices`, templates if exact and recurrences if real."""
    real = [i for i in indices if entries[i].is_real]
    exact = [
        i for i in indices if not entries[i].is_real and len(entries[i].terms) >= MIN_TERM_COUNT
    ]
    if Proposer.MODEL not in config.proposers or not (exact or real):
        return {}
    from conjecture.sequences.generation import inference  # imports torch

    return {
        **_predict_selected(inference.predict_templates, entries, exact, config),
        **_predict_selected(inference.predict_real_recurrences, entries, real, config),
    }


def _predict_guesses(
    entries: Sequence[Entry], indices: list[int], config: GenerateConfig
) -> dict[int, list[Exact]]:
    if Proposer.MODEL not in config.proposers or not indices:
        return {}
    from conjecture.sequences.generation import inference  # imports torch

    return _predict_selected(inference.predict_next_terms, entries, indices, config)


def _import_proposer(entry: Entry) -> Callable[..., list[Candidate]]:
    """Import only the proposer that `entry` needs, since each loads its own compiled code."""
    if entry.is_real:
        from conjecture.sequences.approximate.proposer import propose_real_candidates

        return propose_real_candidates
    from conjecture.sequences.generation.proposer import propose_candidates

    return propose_candidates


def _find_conclusive_candidates(entry: Entry, config: GenerateConfig) -> tuple[Candidate, ...]:
    """Return the candidates for `entry` if a classical recurrence settles it, or else ().

    A model that the user chose always runs, so that it is validated and its proposals are shown.
    """
    is_plain = _has_enough_terms(entry) and not (
        entry.is_real or entry.later_terms or entry.parameter
    )
    can_stop_early = (
        Proposer.SOLVERS in config.proposers
        and config.model == DEFAULT_MODEL_DIRECTORY
        and config.timeout > 0
    )
    if not (is_plain and can_stop_early):
        return ()
    from conjecture.sequences.generation.proposer import propose_conclusive_candidates

    candidates = propose_conclusive_candidates(entry.terms, entry.offset or 0, config)
    return tuple(c for c in candidates if c.confidence >= config.min_confidence)


def _cap_unrivaled_confidence(candidate: Candidate) -> Candidate:
    """Cap the confidence of `candidate`, whose rivals a timeout may have left unfound."""
    if candidate.confidence >= _MIN_OVERWHELMING_CONFIDENCE:
        return candidate
    return replace(candidate, confidence=min(candidate.confidence, _MAX_TIMED_OUT_CONFIDENCE))


def _find_candidates(
    entry: Entry, beam: list[Any], config: GenerateConfig
) -> tuple[tuple[Candidate, ...], bool]:
    """Return the candidates for `entry`, and whether the search timed out."""
    if not (entry.is_real or _has_enough_terms(entry)):
        return (), False
    deadline = Deadline(config.timeout)
    if parameter := entry.parameter:  # `next` counts polynomials
        config = replace(
            config,
            next=min(parameter.count_next_terms(min(config.next, _MAX_NEXT_POLYNOMIALS)), MAX_NEXT),
        )
    if entry.later_terms:
        from conjecture.sequences.generation.imperfect import propose_with_unknown_terms

        candidates = propose_with_unknown_terms(entry, beam, config, deadline)
    else:
        candidates = _import_proposer(entry)(entry.terms, entry.offset or 0, beam, config, deadline)
    if parameter:
        candidates = [
            replace(c, next_polynomials=tuple(parameter.format_next_rows(c.next)))
            for c in candidates
        ]
    if deadline.timed_out:
        candidates = list(map(_cap_unrivaled_confidence, candidates))
    return tuple(c for c in candidates if c.confidence >= config.min_confidence), deadline.timed_out


def _add_growth(result: SequenceResult) -> SequenceResult:
    """Return `result` with a growth estimate, if its exact terms have no likely formula."""
    is_solved = any(c.confidence >= _MIN_LIKELY_CONFIDENCE for c in result.candidates)
    if is_solved or result.entry.is_real or not result.entry.terms:
        return result
    return replace(result, growth=estimate_growth(result.entry.terms, result.offset))


def _is_certain(candidate: Candidate) -> bool:
    """Return whether `candidate` is confident, with too few initial values to hide an error."""
    may_hide_error = (
        candidate.irregular_count > 1 or len(candidate.initial) > _MAX_CERTAIN_INITIAL_COUNT
    )
    return candidate.confidence >= _MIN_CERTAIN_CONFIDENCE and not may_hide_error


def _add_partial_findings(result: SequenceResult, config: GenerateConfig) -> SequenceResult:
    """Add corrections, formulas of columns and exclusions to `result`, if it is not certain."""
    entry = result.entry
    is_certain = any(map(_is_certain, result.candidates))
    is_applicable = _has_enough_terms(entry) and not (entry.is_real or entry.later_terms)
    if is_certain or not is_applicable or Proposer.SOLVERS not in config.proposers:
        return result
    from conjecture.sequences.generation.imperfect import propose_corrections
    from conjecture.sequences.generation.proposer import propose_column_formulas
    from conjecture.sequences.guessing.exclusions import find_exclusions

    corrections = propose_corrections(entry.terms, result.offset, config, Deadline(config.timeout))
    if corrections or any(c.confidence >= _MIN_LIKELY_CONFIDENCE for c in result.candidates):
        return replace(result, corrections=corrections)
    columns = propose_column_formulas(entry.terms, result.offset)
    return replace(result, columns=columns, ruled_out=find_exclusions(entry.terms, result.offset))


def search_chunk(
    config: GenerateConfig, entries: Sequence[Entry]
) -> list[tuple[tuple[Candidate, ...], bool]]:
    """Return the candidates for each of `entries`, and whether its search timed out."""
    conclusive = [_find_conclusive_candidates(entry, config) for entry in entries]
    beams = _predict_beams(entries, [i for i, found in enumerate(conclusive) if not found], config)
    return [
        (found, False) if found else _find_candidates(entry, beams.get(index, []), config)
        for index, (entry, found) in enumerate(zip(entries, conclusive, strict=True))
    ]


def generate_chunk(config: GenerateConfig, entries: Sequence[Entry]) -> list[SequenceResult]:
    """Return one result for each of `entries`. Each model runs at most once, on a batch."""
    searches = search_chunk(config, entries)
    unsolved = [
        index
        for index, (candidates, _) in enumerate(searches)
        if not candidates and _has_enough_terms(entries[index]) and not entries[index].later_terms
    ]
    guesses = _predict_guesses(entries, unsolved, config)
    results = []
    for index, (entry, (candidates, timed_out)) in enumerate(zip(entries, searches, strict=True)):
        reason, extra = (None, None) if candidates else _explain_no_candidates(entry, timed_out)
        guess = tuple(guesses.get(index, ()))
        matches = oeis_search.find_matches(entry, config.next) if config.lookup else ()
        result = SequenceResult(entry, candidates, reason, extra, guess, matches, timed_out)
        results.append(_add_growth(_add_partial_findings(result, config)))
    return results


def _make_failure(entry: Entry, cause: str) -> SequenceResult:
    return SequenceResult(entry, reason=f"the work on this sequence failed: {cause}")


def generate_sequences(
    entries: Iterable[Entry], config: GenerateConfig, execution: ExecutionConfig = SERIAL
) -> Iterator[SequenceResult]:
    """Yield one result for each of `entries`, in order."""
    batch = Batch(
        process_chunk=partial(generate_chunk, config),
        make_failure=_make_failure,
        chunk_size=_MODEL_ONLY_CHUNK_SIZE if config.proposers == (Proposer.MODEL,) else _CHUNK_SIZE,
        settings=config.serialize(),
        format_version=RESULT_FORMAT,
        serialize_item=Entry.serialize,
    )
    return batch.run_items(entries, execution)
