"""The OEIS data that a check uses beyond its own terms: other sequences, and b-files."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from conjecture.errors import ConnectionFailedError, InputError
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.formula import Formula, find_callees
from conjecture.sequences.formulas.names import A_NUMBER
from conjecture.sequences.io import oeis
from conjecture.sequences.verification.checks import FormulaCheck, read_check

MAX_REQUESTS = 12  # for one run, which at the permitted rate is two minutes
_MAX_PREFETCHED_CHECKS = 1000


def find_references(formula: Formula) -> set[str]:
    """Return the A-numbers that `formula` mentions."""
    callees = set().union(*map(find_callees, formula.list_expressions()))
    return set(filter(A_NUMBER.fullmatch, callees))


def prefetch_references(checks: Iterable[FormulaCheck]) -> Iterator[FormulaCheck]:
    """Yield `checks`, after requesting the sequences that they mention and the cache lacks.

    The lines of several entries cause no request, since they could need thousands. A sequence that
    cannot be fetched leaves its claims unknown.
    """
    checks = iter(checks)
    first_checks = list(itertools.islice(checks, 1))
    if first_checks and first_checks[0].is_entry_line:
        for check in itertools.islice(checks, _MAX_PREFETCHED_CHECKS):
            first_checks.append(check)
            if check.entry.id != first_checks[0].entry.id:
                return itertools.chain(first_checks, checks)
    names = dict.fromkeys(
        name
        for check in first_checks
        for claim in read_check(check).claims
        for name in sorted(find_references(claim.formula) - {check.entry.id})
    )
    missing_names = (name for name in names if oeis.read_cached_entry(name) is None)
    for name in itertools.islice(missing_names, MAX_REQUESTS):
        try:
            oeis.fetch_entry(name)
        except ConnectionFailedError:
            break
        except InputError:
            continue
    return itertools.chain(first_checks, checks)


def prefetch_bfile(entry: Entry) -> Entry:
    """Request the b-file of `entry`, if it has one that is not cached, and return `entry`."""
    if entry.id and oeis.has_bfile(entry.id) and oeis.read_cached_bfile(entry.id) is None:
        with suppress(InputError):
            oeis.fetch_bfile(entry.id)
    return entry


def extend_with_bfile(entry: Entry) -> Entry:
    """Return `entry` with the terms of its cached b-file, if those continue its own."""
    bfile = oeis.read_cached_bfile(entry.id) if entry.id else None
    if bfile and bfile.offset == entry.offset and bfile.terms[: len(entry.terms)] == entry.terms:
        return replace(entry, terms=bfile.terms)
    return entry


def load_references(formula: Formula) -> dict[str, Entry]:
    """Return the sequences that `formula` mentions and the cache has, by A-number."""
    entries = {name: oeis.find_offline_entry(name) for name in find_references(formula)}
    return {name: extend_with_bfile(entry) for name, entry in entries.items() if entry}
