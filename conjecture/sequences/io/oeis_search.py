"""Finding the OEIS entries that contain the terms, up to a shift, an affine map or a transform."""

import itertools
import math
from collections.abc import Iterator, Sequence

from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.arithmetic import divide
from conjecture.sequences.formulas.values import Exact, format_number, get_bit_size, normalize_value
from conjecture.sequences.io import oeis_index
from conjecture.sequences.results import OeisMatch

_MAX_MATCH_COUNT = 5
_MAX_COMPARED_TERMS = 100
_MAX_EXTRA_TERMS = 2  # first input terms that the entry may lack
_MAX_ENTRIES_PER_TRANSFORM = 1500
_IDENTITY = "the terms"

type _RankedMatch = tuple[tuple[int, bool], OeisMatch]  # a lower rank is a simpler relation


def _generate_transforms(terms: list[Exact]) -> Iterator[tuple[str, Sequence[Exact]]]:
    """Yield each transform of `terms`, with the words that describe it in a relation."""
    pairs = list(itertools.pairwise(terms))
    yield _IDENTITY, terms
    if min(terms) < 0:
        yield "their absolute values", list(map(abs, terms))
    yield "their differences", [normalize_value(y - x) for x, y in pairs]
    yield "their partial sums", list(map(normalize_value, itertools.accumulate(terms)))
    yield "every second term from the first", terms[::2]
    yield "every second term from the second", terms[1::2]
    if all(terms):
        yield "their ratios", [divide(y, x) for x, y in pairs]
    for first in (0, 1):
        scaled = [divide(term, math.factorial(n)) for n, term in enumerate(terms, first)]
        yield f"the terms over {first}!, {first + 1}!, ...", scaled
    if any(type(term) is not int for term in terms):
        yield "their numerators", [int(term.numerator) for term in terms]
        yield "their denominators", [int(term.denominator) for term in terms]


def _match_entry(
    description: str, transformed: Sequence[Exact], entry: Entry, shift: int, next_count: int
) -> _RankedMatch | None:
    """Return the match in which `transformed[i]` is an affine image of term i + `shift`, if any."""
    pairs = list(zip(entry.terms[max(shift, 0) :], transformed[max(-shift, 0) :], strict=False))
    x, y = pairs[0]
    other = next((pair for pair in pairs if pair[0] != x), None)
    scale = divide(normalize_value(other[1] - y), other[0] - x) if other else 1
    intercept = normalize_value(y - scale * x)
    parameter_count = (scale != 1) + (intercept != 0) + (description != _IDENTITY)
    if (
        shift < -_MAX_EXTRA_TERMS
        or not scale
        or len(pairs) < oeis_index.WINDOW_SIZE + parameter_count
    ):
        return None
    if any(scale * x + intercept != y for x, y in pairs):
        return None
    relation = f"{description}{f' after the first {-shift}' * (shift < 0)} are "
    relation += f"{format_number(scale)} times " * (scale != 1) + str(entry.id)
    relation += f" {'plus' if intercept > 0 else 'minus'} {format_number(abs(intercept))}" * (
        intercept != 0
    )
    relation += f", without its first {shift}" * (shift > 0)
    remaining = entry.terms[len(transformed) + shift :][: next_count * (description == _IDENTITY)]
    next_terms = tuple(normalize_value(scale * x + intercept) for x in remaining)
    return (parameter_count, shift != 0), OeisMatch(
        str(entry.id), entry.name or "", relation, next_terms
    )


def find_matches(query: Entry, next_count: int) -> tuple[OeisMatch, ...]:
    """Return the simplest matches of `query`, each with up to `next_count` next terms.

    Ties go to the lower A-number. The result is empty if the bulk files were never fetched.
    """
    exact = () if query.is_real else query.terms[:_MAX_COMPARED_TERMS]
    terms = list(itertools.takewhile(lambda term: get_bit_size(term) < 1000, exact))
    next_count *= len(terms) == len(query.terms)  # next terms require that all terms were compared
    best_matches: dict[str, _RankedMatch] = {}
    with oeis_index.open_index() as index:
        if index is None or len(terms) < oeis_index.WINDOW_SIZE:
            return ()
        for description, transformed in _generate_transforms(terms):
            if len(best_matches) < _MAX_MATCH_COUNT and all(type(t) is int for t in transformed):
                for entry, shift in index.find_similar_entries(
                    transformed, _MAX_ENTRIES_PER_TRANSFORM
                ):
                    ranked_match = _match_entry(description, transformed, entry, shift, next_count)
                    if ranked_match is None:
                        continue
                    rank, match = ranked_match
                    if match.id not in best_matches or rank < best_matches[match.id][0]:
                        best_matches[match.id] = ranked_match
    ranked = sorted(best_matches.values(), key=lambda item: (item[0], item[1].id))
    return tuple(match for _, match in ranked[:_MAX_MATCH_COUNT])
