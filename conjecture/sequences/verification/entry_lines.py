"""Checks of OEIS entries against their own names and formula lines."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from conjecture.errors import InputError
from conjecture.journal import read_records
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.notation import has_conjecture_label, remove_signature
from conjecture.sequences.io import oeis
from conjecture.sequences.verification.checks import (
    NO_FORMULA_REASON,
    FormulaCheck,
    read_cached_line,
)
from conjecture.sequences.verification.proving import link_checks

_TRAILING_OPERATOR = re.compile(r"([-+*/=(]|\bwhere)\s*$")
_LEADING_OPERATOR = re.compile(r"\s*([-+*/=]|where\b|with\b)")
_HEADING = re.compile(r"\b(For|If|Let|for)\b.*:$")
_TERMINATOR = re.compile(r"(\.|, [0-9]{4}|\(End\))\s*$")  # a period, or the date of a signature
_BLOCK_DELIMITER = re.compile(r".*\(Start\)\s*|\s*\(End\)\.?\s*")


def create_entry_checks(entries: Iterable[Entry], lookup: bool) -> Iterator[FormulaCheck]:
    """Yield a check for each formula line of each of `entries`.

    The name is checked too, if it parses as a formula or the entry has no formula line. If
    `lookup`, an entry with only an A-number and terms gets its lines from the local OEIS data.
    """
    for entry in entries:
        if lookup and entry.id and not (entry.name or entry.formulas):
            local_entry = oeis.find_offline_entry(entry.id) or entry
            entry = replace(entry, name=local_entry.name, formulas=local_entry.formulas)
        sequence = replace(entry, formulas=())
        checks = [
            FormulaCheck(text, sequence, is_conjectural, is_entry_line=True, heading=heading)
            for text, is_conjectural, heading in _iterate_formula_lines(entry.formulas)
        ]
        checks = list(_mark_fragments(checks))
        if entry.name and (not checks or _is_formula(entry.name)):
            checks.insert(0, FormulaCheck(entry.name, sequence, is_entry_line=True))
        if not (checks or entry.id):
            raise InputError(
                'the input has no formulas of its own. Give one first: verify "a(n) = n^2" 0,1,4,9'
            )
        yield from link_checks(checks) or [
            FormulaCheck("", sequence, skip_reason=NO_FORMULA_REASON)
        ]


def skip_names_without_record(checks: Iterable[FormulaCheck], path: Path) -> Iterator[FormulaCheck]:
    """Yield `checks`, except the names that the results at `path` omit for their entries.

    A name is checked only if it is read, so results that were stored when fewer names were read
    would otherwise not resume.
    """
    stored_claims: dict[str, set[str]] = {}
    if path.is_file():
        for _, record in read_records(path):
            if isinstance(record, dict) and "kind" not in record:
                stored_claims.setdefault(str(record.get("id")), set()).add(str(record.get("claim")))
    for check in checks:
        claims = stored_claims.get(str(check.entry.id))
        if claims is None or check.text != check.entry.name or check.text in claims:
            yield check


def _is_formula(name: str) -> bool:
    line = read_cached_line(name)
    return bool(line.claims) and not line.error and not line.restrictions


def _iterate_formula_lines(lines: tuple[str, ...]) -> Iterator[tuple[str, bool, str | None]]:
    """Yield (line, is_conjectural, heading) for `lines`, except those that only delimit a block.

    A label before `(Start)` applies to every line up to `(End)`. A heading such as `For n >= 1:`
    applies up to the next signature, heading or `(End)`.
    """
    in_conjecture_block = False
    heading = None
    for line in lines:
        in_conjecture_block |= "(Start)" in line and has_conjecture_label(line)
        if not _BLOCK_DELIMITER.fullmatch(line):
            yield line, in_conjecture_block or has_conjecture_label(line), heading
        in_conjecture_block &= "(End)" not in line
        text = remove_signature(line)
        if text.endswith(":") or text != line.strip():
            match = _HEADING.search(text)
            heading = match[0] if match else None


def _mark_fragments(checks: list[FormulaCheck]) -> Iterator[FormulaCheck]:
    """Give each of `checks` that an operator at a line break joins to others their whole text."""
    group: list[FormulaCheck] = []
    for check, following in itertools.zip_longest(checks, checks[1:]):
        group.append(check)
        is_joined = following and (
            _TRAILING_OPERATOR.search(check.text) or _LEADING_OPERATOR.match(following.text)
        )
        if is_joined and not _TERMINATOR.search(check.text):
            continue
        full_text = " ".join(part.text for part in group) if len(group) > 1 else None
        is_fragment = bool(full_text or _LEADING_OPERATOR.match(check.text))
        yield from (replace(part, is_fragment=is_fragment, full_text=full_text) for part in group)
        group = []
