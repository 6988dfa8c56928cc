"""Completing terms that are unknown or wrong, with a linear recurrence that the others satisfy.

An unknown term erases the equations that read it. Wrong terms are located by erasing each pair of
blocks of terms in turn.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from conjecture.sequences.formulas.values import Exact, normalize_value
from conjecture.sequences.guessing.engine import list_orders
from conjecture.sequences.guessing.order_basis import find_erasure_degrees
from conjecture.sequences.guessing.recurrences import (
    Ansatz,
    Recurrence,
    Sample,
    create_linear_ansatz,
    create_recurrence,
    create_sample,
)
from conjecture.sequences.guessing.relations import find_relation, get_prime

type PartialTerms = Sequence[Exact | None]  # None is an unknown term
type _Mask = NDArray[np.bool_]

_MAX_WINDOW_SIZE = 256
_MAX_SHORT_WINDOW_SIZE = 40  # up to which a block is one term
_BLOCK_COUNT = 8
_MIN_SPARE_COUNT = 3
_MAX_SHORT_ORDER = 12
_MAX_MASK_COUNT = 2  # of each ansatz, that are solved exactly


def _solve_equation(
    recurrence: Recurrence, terms: list[Exact | None], index: int, offset: int
) -> None:
    """Fill in the term that the equation at `index` determines, if there is exactly one."""
    total = fmpq(0)
    unknowns = []
    for monomial, polynomial in recurrence.list_summands():
        term = terms[index - monomial[0]] if monomial else 1
        coefficient = polynomial(offset + index)
        if term is not None:
            total += coefficient * term
        elif coefficient:
            unknowns.append((index - monomial[0], coefficient))
    match unknowns:
        case [(position, coefficient)]:
            terms[position] = normalize_value(-total / coefficient)


def _fill_terms(recurrence: Recurrence, terms: PartialTerms, offset: int) -> list[Exact] | None:
    """Return `terms` completed by `recurrence`, forwards and then backwards, or None."""
    filled = list(terms)
    indices = range(recurrence.ansatz.order, len(terms))
    for index in (*indices, *reversed(indices)):
        if any(term is None for term in filled[index - indices.start : index + 1]):
            _solve_equation(recurrence, filled, index, offset)
    known = [term for term in filled if term is not None]
    return known if len(known) == len(terms) else None


def _select_equations(is_trusted: _Mask, order: int) -> _Mask:
    """Return which equations of `order` read only trusted terms, along the last axis."""
    windows = np.lib.stride_tricks.sliding_window_view(is_trusted, order + 1, axis=-1)
    return np.ascontiguousarray(windows.all(axis=-1))


def _list_ansatzes(term_count: int) -> list[Ansatz]:
    orders = {*list_orders(term_count, term_count), *range(1, _MAX_SHORT_ORDER + 1)}
    ansatzes = [create_linear_ansatz(order) for order in sorted(orders) if 3 * order < term_count]
    return [*ansatzes[:2], create_linear_ansatz(1, is_homogeneous=False), *ansatzes[2:]]


def _guess_recurrences(sample: Sample, trust_masks: _Mask) -> Iterator[tuple[Recurrence, _Mask]]:
    """Yield recurrences, each with the row of `trust_masks` on whose terms it holds."""
    for ansatz in _list_ansatzes(sample.term_count):
        indices = np.arange(ansatz.order, sample.term_count)
        masks = _select_equations(trust_masks, ansatz.order)
        system = ansatz.build_system(sample, indices, get_prime())
        degrees = find_erasure_degrees(system, masks, _MIN_SPARE_COUNT)
        for row in sorted(np.flatnonzero(degrees >= 0), key=degrees.__getitem__)[:_MAX_MASK_COUNT]:
            build_system = partial(ansatz.build_system, sample, indices[masks[row]])
            relation = find_relation(build_system, sample.max_bit_length, _MIN_SPARE_COUNT)
            if relation and (recurrence := create_recurrence(ansatz, relation)):
                yield recurrence, trust_masks[row]


def _create_window(terms: PartialTerms, offset: int) -> Sample:
    return create_sample([term or 0 for term in terms[:_MAX_WINDOW_SIZE]], offset)


def complete_terms(terms: PartialTerms, offset: int) -> Iterator[list[Exact]]:
    """Yield `terms` with the unknown ones filled in. The caller must check the result."""
    is_known = np.array([[term is not None for term in terms[:_MAX_WINDOW_SIZE]]])
    for recurrence, _ in _guess_recurrences(_create_window(terms, offset), is_known):
        if filled := _fill_terms(recurrence, terms, offset):
            yield filled


def _list_trust_masks(term_count: int, block_count: int) -> _Mask:
    """Return a mask without each block, and then without each pair of blocks."""
    blocks = np.arange(term_count) * block_count // term_count
    pairs = [(i, i) for i in range(block_count)] + [*itertools.combinations(range(block_count), 2)]
    return (blocks[None, :, None] != np.array(pairs)[:, None, :]).all(axis=2)


def correct_terms(terms: Sequence[Exact], offset: int) -> Iterator[list[Exact]]:
    """Yield sequences that satisfy a recurrence, and equal `terms` outside two first blocks.

    The caller must count the terms that differ.
    """
    window = _create_window(terms, offset)
    short_size = min(len(terms), _MAX_SHORT_WINDOW_SIZE)
    schedule = [(short_size, short_size)]
    if window.term_count > short_size:
        schedule.append((window.term_count, _BLOCK_COUNT))
    for size, block_count in schedule:
        sample = replace(window, term_count=size)
        for recurrence, is_trusted in _guess_recurrences(
            sample, _list_trust_masks(size, block_count)
        ):
            kept = [
                term if trusted else None for term, trusted in zip(terms, is_trusted, strict=False)
            ]
            if filled := _fill_terms(recurrence, [*kept, *[None] * (len(terms) - size)], offset):
                yield filled
