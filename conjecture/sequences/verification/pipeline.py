"""The entry points of `verify` for sequences: read the input as checks, and run them in chunks."""

import itertools
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.model.config import check_range
from conjecture.parallel import SERIAL, Batch, ExecutionConfig
from conjecture.sequences.config import (
    DEFAULT_LINE_TIMEOUT,
    DEFAULT_VERIFY_TIMEOUT,
    MAX_OFFSET,
    RESULT_FORMAT,
)
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.formula import FormulaError
from conjecture.sequences.formulas.parser import Claim, describe_parse_error
from conjecture.sequences.formulas.sentences import Line
from conjecture.sequences.io import inputs, oeis
from conjecture.sequences.io.reader import parse_json_values
from conjecture.sequences.verification.checks import FormulaCheck, read_cached_line, read_check
from conjecture.sequences.verification.entry_lines import (
    create_entry_checks,
    skip_names_without_record,
)
from conjecture.sequences.verification.gaps import judge_known_terms
from conjecture.sequences.verification.identities import create_identity_check
from conjecture.sequences.verification.proving import link_checks, prove_check
from conjecture.sequences.verification.references import (
    extend_with_bfile,
    load_references,
    prefetch_bfile,
    prefetch_references,
)
from conjecture.sequences.verification.saved_results import create_saved_checks
from conjecture.sequences.verification.verdicts import (
    LineKind,
    SequenceVerdict,
    Verdict,
    judge_claim,
)
from conjecture.tables import Lines

_CHUNK_SIZE = 100
_PREFIX_GROWTH = 4  # of the number of b-file terms, from one comparison to the next
_A_NUMBER_LABEL = re.compile(r"\s*(A[0-9]{6,7})\s*:")


def verify_sequences(
    claim: str | Path | None,
    source: inputs.SequenceInput,
    *,
    offset: int | None = None,
    lookup: bool = True,
    timeout: float | None = None,
    execution: ExecutionConfig = SERIAL,
) -> Iterator[SequenceVerdict]:
    """Yield the verdicts on `claim` for each sequence in `source`.

    `claim` is a formula, a file of formulas, a file of saved results, or None for each entry's own
    lines. `lookup` allows the use of OEIS data, and `timeout` is in seconds for each check. Its
    default is lower for an entry's own lines.
    """
    check_range("offset", offset, -MAX_OFFSET, MAX_OFFSET)
    check_range("timeout", timeout, 0.001)
    checks = _read_checks(claim, source, offset, lookup)
    if claim is None and execution.output_path:
        checks = skip_names_without_record(checks, execution.output_path)
    return _create_batch(lookup, timeout).run_items(checks, execution)


def verify_identity(
    text: str,
    *,
    offset: int | None = None,
    timeout: float | None = None,
    execution: ExecutionConfig = SERIAL,
) -> Iterator[SequenceVerdict]:
    """Yield the verdict on `text`, an identity in n that is checked from n = `offset`."""
    check_range("offset", offset, -MAX_OFFSET, MAX_OFFSET)
    check_range("timeout", timeout, 0.001)
    check = create_identity_check(text, offset, timeout or DEFAULT_VERIFY_TIMEOUT)
    return _create_batch(False, timeout).run_items([check], execution)


def verify_entries(claim: str | None, entries: Iterable[Entry]) -> Iterator[SequenceVerdict]:
    """Yield the verdicts on `claim` for `entries`, or on their own lines if it is None.

    `claim` is never interpreted as a path, so it may be untrusted. Each verdict is yielded as soon
    as it is ready.
    """
    checks = _create_checks(claim, entries, lookup=True)
    get_verdict = cache(partial(run_check, lookup=True, timeout=None))
    batch = replace(
        _create_batch(True, None),
        process_chunk=lambda chunk: [prove_check(check, get_verdict, None) for check in chunk],
        chunk_size=1,
    )
    return batch.run_items(checks, SERIAL)


def _create_batch(lookup: bool, timeout: float | None) -> Batch[FormulaCheck, SequenceVerdict]:
    return Batch(
        process_chunk=partial(_run_checks, lookup, timeout),
        make_failure=_create_unknown_verdict,
        chunk_size=_CHUNK_SIZE,
        settings={"lookup": lookup, "timeout": timeout or DEFAULT_VERIFY_TIMEOUT},  # in this order
        format_version=RESULT_FORMAT,
        serialize_item=FormulaCheck.serialize_for_digest,
    )


def _read_checks(
    claim: str | Path | None, source: inputs.SequenceInput, offset: int | None, lookup: bool
) -> Iterator[FormulaCheck]:
    def read_entries(needs_formulas: bool = False) -> Iterator[Entry]:
        entries = inputs.read_input(source, offset, lookup, needs_formulas)
        is_a_number = isinstance(source, str) and oeis.parse_a_number(source)
        return map(prefetch_bfile, entries) if is_a_number else entries

    if claim is None:
        return _create_checks(None, read_entries(needs_formulas=True), lookup)
    if not inputs.is_file(claim):
        return _create_checks(str(claim), read_entries(), lookup)
    remaining = ((number, line.strip()) for number, line in read_lines(claim) if line.strip())
    first_lines = list(itertools.islice(remaining, 1))
    lines = itertools.chain(first_lines, remaining)
    if first_lines and first_lines[0][1].startswith("{"):
        return create_saved_checks(parse_json_values(claim, lines), read_entries())
    if not (texts := list(_read_formula_lines(claim, lines))):
        raise InputError(f"{claim}: the file holds no formula. Write one on each line.")
    groups = ([FormulaCheck(text, entry) for text in texts] for entry in read_entries())
    return itertools.chain.from_iterable(map(link_checks, groups))


def _read_formula_lines(path: str | Path, lines: Lines) -> Iterator[str]:
    """Yield the `lines` of `path` that are not comments. Raises InputError if one is invalid."""
    for line_number, line in lines:
        if not line.startswith("#"):
            try:
                _require_claims(line)
            except FormulaError as error:
                raise InputError(f"{path}:{line_number}: {error}") from None
            yield line


def _require_claims(text: str) -> tuple[Claim, ...]:
    """Return the claims of the user's `text`. Raises FormulaError unless all of them are read."""
    line = read_cached_line(text)
    if line.error:
        raise describe_parse_error(text, line.error)
    return line.claims


def _create_checks(
    claim: str | None, entries: Iterable[Entry], lookup: bool
) -> Iterator[FormulaCheck]:
    if claim is None:
        checks = create_entry_checks(entries, lookup)
    else:
        _require_claims(claim)
        checks = (FormulaCheck(claim, e, related_checks=_list_entry_checks(e)) for e in entries)
    return prefetch_references(checks) if lookup else checks


def _list_entry_checks(entry: Entry) -> tuple[FormulaCheck, ...]:
    return tuple(create_entry_checks([entry], False)) if entry.name or entry.formulas else ()


def _run_checks(
    lookup: bool, timeout: float | None, checks: Sequence[FormulaCheck]
) -> list[SequenceVerdict]:
    get_verdict = cache(partial(run_check, lookup=lookup, timeout=timeout))
    return [prove_check(check, get_verdict, timeout) for check in checks]


def run_check(check: FormulaCheck, lookup: bool, timeout: float | None) -> SequenceVerdict:
    """Return the verdict on `check`, within about `timeout` seconds, or the default if None."""
    timeout = timeout or (DEFAULT_LINE_TIMEOUT if check.is_entry_line else DEFAULT_VERIFY_TIMEOUT)
    if check.skip_reason:
        return _create_unknown_verdict(check, check.skip_reason)
    line = read_check(check)
    if not line.claims:
        if line.is_prose:
            return _create_unknown_verdict(check, "not a claim", LineKind.PROSE)
        return _create_unknown_verdict(check, f"not read: {line.error}", LineKind.UNREAD)
    seconds = timeout / len(line.claims)
    return _merge_verdicts([_run_claim(check, line, c, lookup, seconds) for c in line.claims], line)


def _run_claim(
    check: FormulaCheck, line: Line, claim: Claim, lookup: bool, timeout: float
) -> SequenceVerdict:
    entry = _add_cached_offset(check.entry) if lookup else check.entry
    references = load_references(claim.formula) if lookup else {}
    is_oeis_data = check.is_entry_line or (lookup and _is_bulk_record(entry))
    deadline = time.monotonic() + timeout

    def judge(sequence: Entry) -> SequenceVerdict:
        own = {sequence.id: replace(sequence, offset=sequence.offset or 0)} if sequence.id else {}
        seconds = max(round(deadline - time.monotonic(), 2), min(timeout, 0.01))
        return judge_claim(
            check.text,
            claim,
            sequence,
            references | own,
            seconds,
            is_oeis_data,
            check.is_entry_line,
        )

    result = judge_known_terms(judge, claim.formula, entry, timeout)
    if result.verdict is not Verdict.HOLDS and line.stated_offset not in (None, entry.offset):
        stated = replace(entry, offset=line.stated_offset)
        shifted = judge_known_terms(judge, claim.formula, stated, timeout)
        if shifted.verdict is Verdict.HOLDS:
            convention = "at the offset that the line states"
            return replace(
                shifted, message=f"{shifted.message}, {convention}", convention=convention
            )
    if lookup and not entry.later_terms:
        result = _judge_longer_prefixes(judge, result, extend_with_bfile(entry))
    if result.verdict is not Verdict.HOLDS and check.is_entry_line and not claim.is_explicit:
        kind = LineKind.UNREAD if re.search(r"\bn\b", check.text) else LineKind.PROSE
        return _create_unknown_verdict(
            check, "not read: it is an expression without `a(n) =`", kind
        )
    if result.verdict is Verdict.FAILS and (reason := _explain_doubt(check, line, result)):
        message = f"{result.message}; but {reason}"
        result = replace(result, verdict=Verdict.UNKNOWN, counterexample=None, message=message)
    if result.verdict is Verdict.HOLDS and line.modifiers and not check.is_entry_line:
        message = f"{result.message}; but the remark `{line.modifiers[0]}` may change the claim"
        result = replace(result, verdict=Verdict.UNKNOWN, message=message)
    return replace(result, conjectural=check.is_conjectural or claim.conjectural)


def _judge_longer_prefixes(
    judge: Callable[[Entry], SequenceVerdict], result: SequenceVerdict, entry: Entry
) -> SequenceVerdict:
    """Extend `result` to longer prefixes of the terms of `entry`, until one is not decided."""
    while (result.verdict is Verdict.HOLDS or result.trend) and result.term_count < len(
        entry.terms
    ):
        longer = judge(replace(entry, terms=entry.terms[: _PREFIX_GROWTH * result.term_count]))
        if longer.verdict is Verdict.UNKNOWN and not longer.trend:
            break
        result = replace(longer, message=f"{longer.message} (using the b-file)")
    return result


def _merge_verdicts(results: list[SequenceVerdict], line: Line) -> SequenceVerdict:
    """Return the verdict on `line`: the worst of `results`, which are those on its claims."""
    order = (Verdict.FAILS, Verdict.UNKNOWN, Verdict.HOLDS)
    worst = min(results, key=lambda result: (order.index(result.verdict), -result.checked))
    read_as = ". ".join(filter(None, (result.read_as for result in results))) or None
    worst = replace(worst, read_as=read_as, remarks=line.remarks)
    if line.error and worst.verdict is not Verdict.FAILS:
        message = f"a part is not read: {line.error}; for the rest, {worst.message}"
        return replace(worst, verdict=Verdict.UNKNOWN, kind=LineKind.UNREAD, message=message)
    return worst


def _explain_doubt(check: FormulaCheck, line: Line, result: SequenceVerdict) -> str | None:
    """Return why a counterexample may not refute what the author of `line` meant, or None."""
    remarks = line.restrictions + line.modifiers * (not check.is_entry_line)
    if remarks or line.error:
        return f"the remark `{(remarks or line.remarks)[0]}` may change the claim"
    if re.search(r"\.[0-9]+\.\.\.", check.text):
        return "a decimal that ends in `...` was taken as exact"
    is_fraction = result.counterexample and "/" in result.counterexample.found
    if is_fraction and re.match("(Numerator|Denominator)", check.entry.name or ""):
        return "the line seems to describe the fractions of which the terms are a part"
    if check.is_fragment:
        return "the line seems to be a part of a formula that spans several lines"
    label = _A_NUMBER_LABEL.match(check.text)
    if check.is_entry_line and label and label[1] != check.entry.id:
        return "the line is labelled with the A-number of another sequence"
    return None


def _create_unknown_verdict(
    check: FormulaCheck, message: str, kind: LineKind = LineKind.CLAIM
) -> SequenceVerdict:
    return SequenceVerdict(
        id=check.entry.id,
        claim=check.text,
        verdict=Verdict.UNKNOWN,
        checked=0,
        counterexample=None,
        message=message,
        offset=check.entry.offset or 0,
        conjectural=check.is_conjectural,
        term_count=len(check.entry.terms),
        kind=kind,
    )


def _add_cached_offset(entry: Entry) -> Entry:
    """Return `entry` with the offset of the cached entry that starts with the same terms."""
    cached = entry.id and entry.offset is None and oeis.read_cached_entry(entry.id)
    if cached and _have_same_start(entry, cached):
        return replace(entry, offset=cached.offset)
    return entry


def _is_bulk_record(entry: Entry) -> bool:
    """Return whether `entry` has no offset, and starts as its A-number does in the bulk files."""
    name = oeis.parse_a_number(entry.id or "")
    record = oeis.find_offline_entry(name) if name and entry.offset is None else None
    return record is not None and _have_same_start(entry, record)


def _have_same_start(first: Entry, second: Entry) -> bool:
    return all(x == y for x, y in zip(first.terms, second.terms, strict=False))
