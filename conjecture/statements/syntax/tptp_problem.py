"""What the entries of a TPTP problem mean together: their sorts, and their negated conjectures."""

import re
from collections.abc import Sequence
from dataclasses import replace

from conjecture.statements.core import logic
from conjecture.statements.syntax import tptp_sorts
from conjecture.statements.syntax.tptp import (
    GOAL_ROLES,
    NEGATED_ROLE,
    TYPE_ROLE,
    Entry,
    find_word_offset,
)
from conjecture.statements.syntax.tptp_sorts import BOOLEAN, INDIVIDUAL, SORT_KIND, SortChecker

_BINDER_SORT = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\[,]\s*[A-Z]\w*\s*:\s*([$\w]+)"""
)


def merge_negated_conjectures(entries: Sequence[Entry]) -> list[Entry]:
    """Replace the `negated_conjecture`s by one, whose formula is the conjecture that they deny.

    Beside a `conjecture` they are assumptions, as they are for E and Vampire.
    """
    negated = [entry for entry in entries if entry.role == NEGATED_ROLE]
    if not negated or any(entry.role in GOAL_ROLES for entry in entries):
        return [replace(x, role="hypothesis") if x.role == NEGATED_ROLE else x for x in entries]
    conjecture = logic.negate(logic.conjoin(entry.formula for entry in negated))
    others = [entry for entry in entries if entry.role != NEGATED_ROLE]
    return [*others, replace(negated[0], formula=conjecture)]


def resolve_sorts(entries: Sequence[Entry]) -> list[Entry]:
    """Check the sorts of `entries`, and return them with one `type` entry for each symbol.

    The formula of such an entry is the symbol's sort axiom. Untyped `entries` are unchanged.
    """
    formulas = [entry for entry in entries if entry.role != TYPE_ROLE]
    if not any(entry.is_sorted for entry in entries):
        return formulas
    declarations = _collect_declarations(entries)
    checker = SortChecker({symbol: entry.signature for symbol, entry in declarations.items()})
    for entry in formulas:
        _check_binder_sorts(entry, checker.signatures)
        try:
            checker.check_formula(entry.formula, {})
        except tptp_sorts.SortError as error:
            offset = find_word_offset(error.symbol, entry.source)
            raise entry.source.make_error(offset, str(error)) from None
    signatures = checker.signatures
    heads = {term.head for entry in formulas for term in entry.formula.iter_subterms()}
    sorts = {sort for signature in signatures.values() for sort in signature}
    is_numeric = any(
        tptp_sorts.is_arithmetic_symbol(x) or tptp_sorts.get_number_sort(x) for x in heads
    )
    if sorts <= {INDIVIDUAL, BOOLEAN} and not is_numeric:
        return formulas
    formulas = [
        replace(entry, formula=tptp_sorts.guard_individuals(entry.formula, signatures))
        for entry in formulas
    ]
    signatures[INDIVIDUAL] = [SORT_KIND]
    signatures |= {head: [INDIVIDUAL] for head in sorted(heads) if head.startswith('"')}
    type_entries = [
        Entry(
            name=declarations[symbol].name if symbol in declarations else f"type_of_{symbol}",
            role=TYPE_ROLE,
            formula=tptp_sorts.make_sort_axiom(symbol, signature),
            source=declarations.get(symbol, entries[0]).source,
            symbol=symbol,
            signature=signature,
        )
        for symbol, signature in signatures.items()
    ]
    return [*type_entries, *formulas]


def _check_binder_sorts(entry: Entry, signatures: tptp_sorts.Signatures) -> None:
    """Raise InputError on an undeclared sort, which the parser has read as a predicate."""
    for match in _BINDER_SORT.finditer(entry.source.text) if entry.is_sorted else ():
        if match[1] and not tptp_sorts.is_sort(match[1], signatures):
            message = f"`{match[1]}` is not a declared sort. Add `tff(name, type, name: $tType).`"
            raise entry.source.make_error(match.start(1), message)


def _collect_declarations(entries: Sequence[Entry]) -> dict[str, Entry]:
    """Return the `type` entry of each declared symbol. Raise InputError on an invalid one."""
    declarations: dict[str, Entry] = {}
    for entry in (entry for entry in entries if entry.role == TYPE_ROLE):
        if declarations.setdefault(entry.symbol, entry).signature != entry.signature:
            message = f"`{entry.symbol}` is declared with two types. Rename one of them."
            raise entry.source.make_start_error(message)
    signatures = {symbol: entry.signature for symbol, entry in declarations.items()}
    for entry in declarations.values():
        *argument_sorts, result_sort = entry.signature
        is_special = result_sort == BOOLEAN or (result_sort == SORT_KIND and not argument_sorts)
        for sort in argument_sorts if is_special else entry.signature:
            if not tptp_sorts.is_sort(sort, signatures):
                raise entry.source.make_error(
                    find_word_offset(sort, entry.source),
                    f"`{sort}` is not a sort here. Use `$i`, `$int`, `$rat`, `$real`, or a name "
                    "that is declared as in `tff(name, type, name: $tType).`",
                )
    return declarations
