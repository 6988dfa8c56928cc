"""Selecting a tokenization where symbols run together, as in `1*2` or `(a+b)|^2`.

The MML has the symbols `1*` and `)|`, so the longest match is not always the intended one. The
search starts from the longest match, and enables the lexer's alternatives until the text parses.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.source import Source
from conjecture.statements.semantics.interpretations import INTERPRETATIONS
from conjecture.statements.syntax.informal import iter_translations
from conjecture.statements.syntax.lexer import Alternative, Tokenization, Trigger
from conjecture.statements.syntax.variable_types import VariableTypeSearch
from conjecture.statements.types.overloads import OverloadResolver
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term

MAX_TOKENIZATIONS = 128
MAX_SCANNED_CHARACTERS = 200_000  # summed over the tokenizations of one statement
# Square, truncated subtraction, minimum and maximum are evaluated from their definitions.
_ELEMENTARY_SYMBOLS = {"k3_square_1", "k1_xreal_0", "k3_xxreal_0", "k4_xxreal_0"} | {
    # Symbols of relations and sequences suggest the vector `0* n`, as in `len (0*n) = n`.
    name
    for name in INTERPRETATIONS
    if not re.search(r"_(relat|funct|finseq|card|xtuple)_", name)
}

type Alternatives = frozenset[Alternative]


@dataclass(frozen=True)
class _Candidate:
    alternatives: Alternatives
    formula: Term
    inference_cost: int


def read_formula(
    overloads: OverloadResolver, source: Source, reservations: Mapping[str, Tree]
) -> Term:
    """Return the intended formula of `source`; raise InputError if two readings are plausible.

    Text that has no reading as it is gets that of its translation from textbook notation.
    """
    translations = iter_translations(source, overloads.typer.library.tables.vocabulary)
    errors: list[InputError | IllTypedError] = []
    try:
        literal = _search_tokenizations(overloads, source, reservations)
    except (InputError, IllTypedError) as error:
        errors.append(error)
    else:
        if "^" not in source.text or _is_elementary(literal.formula):
            return literal.formula
        # The MML's `^` is not a power, yet some of its overloads accept numbers.
        with suppress(InputError, IllTypedError):
            for translation in islice(translations, 1):
                power = _search_tokenizations(overloads, translation, reservations)
                if power.inference_cost <= literal.inference_cost and _is_elementary(power.formula):
                    return power.formula
        return literal.formula
    try:
        for translation in translations:
            try:
                return _search_tokenizations(overloads, translation, reservations).formula
            except IllTypedError as error:
                errors.append(error)
            except InputError as error:
                errors.append(InputError(f"{error}\n(after translation to Mizar-like notation)"))
    except InputError:
        if not isinstance(errors[0], IllTypedError):
            raise
    raise next((each for each in errors if isinstance(each, IllTypedError)), errors[:2][-1])


def _search_tokenizations(
    overloads: OverloadResolver, source: Source, reservations: Mapping[str, Tree]
) -> _Candidate:
    candidates: list[_Candidate] = []
    errors: list[InputError | IllTypedError] = []
    pending: list[Alternatives] = [frozenset()]
    visited = set(pending)
    limit = min(MAX_TOKENIZATIONS, 2 + MAX_SCANNED_CHARACTERS // (len(source.text) + 1))
    while pending:
        enabled = min(pending, key=lambda each: (_count_repairs(each), len(each)))
        pending.remove(enabled)
        if candidates and _count_repairs(enabled) > _count_repairs(candidates[0].alternatives):
            break
        tokenization = Tokenization(enabled)
        trigger = Trigger.ALWAYS
        try:
            search = VariableTypeSearch(overloads, source, reservations, tokenization)
            candidates.append(_Candidate(enabled, *search.find_best_formula()))
        except (InputError, IllTypedError) as error:
            errors.append(error)
            trigger = (
                Trigger.TYPE_ERROR if isinstance(error, IllTypedError) else Trigger.SYNTAX_ERROR
            )
        for alternative in tokenization.encountered:
            if (
                alternative.trigger <= trigger
                and (extended := enabled | {alternative}) not in visited
            ):
                visited.add(extended)
                pending.append(extended)
        if len(errors) + len(candidates) >= limit:
            if candidates and any(_count_repairs(x) <= _count_repairs(enabled) for x in pending):
                message = "too many symbols run together. Put spaces between the symbols."
                raise source.make_start_error(message)
            break
    if not candidates:
        raise next((error for error in errors if isinstance(error, IllTypedError)), errors[0])
    return _select_candidate(candidates, source)


def _count_repairs(alternatives: Alternatives) -> int:
    """Return how many of `alternatives` split a symbol only to recover from an error."""
    return sum(each.trigger is not Trigger.ALWAYS and len(each.tokens) > 1 for each in alternatives)


def _is_elementary(formula: Term) -> bool:
    return all(
        name in _ELEMENTARY_SYMBOLS or name.isdecimal() for name in logic.collect_symbols(formula)
    )


def _select_candidate(candidates: Sequence[_Candidate], source: Source) -> _Candidate:
    """Prefer a formula of elementary symbols, then the one with the most usual variable types."""
    if len(candidates) == 1:
        return candidates[0]
    preferred = [each for each in candidates if _is_elementary(each.formula)] or candidates
    min_cost = min(each.inference_cost for each in preferred)
    first, *others = (each for each in preferred if each.inference_cost == min_cost)
    for other in others:
        differing = first.alternatives ^ other.alternatives
        unresolved = [each for each in differing if not each.is_followed_by_space]
        if unresolved and other.formula != first.formula:
            alternative = min(unresolved, key=lambda each: each.offset)
            symbol = alternative.symbol
            split = " ".join(alternative.tokens)
            raise source.make_error(
                alternative.offset,
                f"`{symbol}` is ambiguous: it may be one symbol, or `{split}`. "
                f"Put spaces around `{symbol}`, or write `{split}`.",
            )
    return first
