"""Checks of the formulas that `generate --json` saved, usually against longer sequences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import check_format_version
from conjecture.sequences.config import RESULT_FORMAT
from conjecture.sequences.entry import Entry
from conjecture.sequences.io.numerals import parse_integer
from conjecture.sequences.verification.checks import FormulaCheck


@dataclass(frozen=True)
class _SavedResult:
    id: str | None
    offset: int
    is_offset_given: bool  # False if `generate` assumed `offset`
    formulas: list[str]


def create_saved_checks(
    records: Iterable[tuple[str, object]], entries: Iterator[Entry]
) -> Iterator[FormulaCheck]:
    """Yield a check for each formula in `records`, which are (file:line, JSON value) pairs.

    A result is paired with the one of `entries` that has its A-number or, if either has none, its
    position. Entries in the order of the results are streamed; skipped ones are kept in memory.
    """
    skipped_entries: dict[str | None, Entry] = {}
    is_paired_by_position = False
    for location, record in records:
        result = _deserialize_result(location, record)
        entry = skipped_entries.get(result.id) if result.id else None
        while entry is None and (next_entry := next(entries, None)):
            is_paired_by_position = not (result.id and next_entry.id)
            if is_paired_by_position or next_entry.id == result.id:
                entry = next_entry
            else:
                skipped_entries[next_entry.id] = next_entry
        if entry is None and (is_paired_by_position or not result.id):
            raise _create_pairing_error(location)
        # Skip reasons are hashed: see `FormulaCheck.serialize_for_digest` before rewording them.
        if entry is None:
            reason = f"the data do not include {result.id}"
            yield FormulaCheck("", Entry((), result.id), skip_reason=reason)
        elif not result.formulas:
            yield FormulaCheck("", entry, skip_reason="no candidate was saved")
        else:
            yield from (FormulaCheck(text, _align_entry(entry, result)) for text in result.formulas)
    if is_paired_by_position and next(entries, None):
        raise _create_pairing_error(location)


def _deserialize_result(location: str, record: object) -> _SavedResult:
    match record:
        case {"offset": offset, "candidates": list(candidates), **fields} if all(
            isinstance(item, dict) and isinstance(item.get("formula"), str) for item in candidates
        ):
            version = parse_integer(
                str(fields.get("format", RESULT_FORMAT)), location, "the format"
            )
            check_format_version(Path(location), {"format": version}, RESULT_FORMAT)
            return _SavedResult(
                id=str(fields["id"]) if fields.get("id") else None,
                offset=parse_integer(str(offset), location, "the offset"),
                is_offset_given=bool(fields.get("offset_given")),
                formulas=[candidate["formula"] for candidate in candidates],
            )
    raise InputError(f"{location}: this is not a line of `generate --json`. Give that file first.")


def _align_entry(entry: Entry, result: _SavedResult) -> Entry:
    """Return `entry` with the offset of `result`.

    If both offsets were given, the terms before that of `result` are dropped. Otherwise the terms
    are only renumbered.
    """
    skipped_count = 0
    if result.is_offset_given and entry.offset is not None:
        skipped_count = max(result.offset - entry.offset, 0)
    return replace(entry, terms=entry.terms[skipped_count:], offset=result.offset)


def _create_pairing_error(location: str) -> InputError:
    return InputError(
        f"{location}: the results cannot be paired with the sequences. "
        "Give as many of each, in the same order."
    )
