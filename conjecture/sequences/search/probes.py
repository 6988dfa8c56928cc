"""The probes on which `scan_neighbours` compares a program with a target, for each head."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from conjecture.sequences.formulas.definitions import iterate_triangle_indices
from conjecture.sequences.formulas.formula import Form
from conjecture.sequences.formulas.number_theory import sieve_primes
from conjecture.sequences.programs.neighbours import EXPECTED
from conjecture.sequences.programs.opcodes import TABLE_SIZE, UNKNOWN, Values
from conjecture.sequences.programs.program import HEADS

type _Probe = list[int]

_SHIFTS = (0, 1, -1, -2)  # the index in the target of a program's first term
_SKIPPED_COUNT = 2  # first terms, which may be irregular
_PREFERRED_INDEX = 7  # late enough to be distinctive, and early enough for short loops
_INCOMPLETE_PENALTY = 50  # such a probe cannot reject every shift
_LARGE_VALUE_PENALTY = 100  # past the operator tables, a correct program may give `UNKNOWN`
_MAX_MEMBER_BITS = 16
_MAX_NONMEMBER_COUNT = 300


def _list_term_probes(terms: list[int], form: Form, start: int) -> list[_Probe]:
    """Return a probe for each index. Those with rare values, which reject most, come first."""
    cells: Iterator[Sequence[int]] = zip(itertools.count(start), itertools.repeat(0))
    shifts: Sequence[int] = _SHIFTS
    if form is Form.TRIANGLE:
        cells, shifts = iterate_triangle_indices(start, start), (0,) * len(_SHIFTS)
    known = dict(itertools.islice(enumerate(terms), _SKIPPED_COUNT, None))
    frequencies = Counter(terms)
    probes = [
        [*cell, index, *(known.get(index + shift, UNKNOWN) for shift in shifts)]
        for index, cell in enumerate(itertools.islice(cells, len(terms)))
        if index in known
    ]

    def compute_priority(probe: _Probe) -> float:
        _, _, index, *expected = probe
        frequency = sum(frequencies[value] + (abs(value) < 2) for value in expected)
        penalty = _INCOMPLETE_PENALTY * (UNKNOWN in expected)
        penalty += _LARGE_VALUE_PENALTY * (abs(terms[index - 1]) >= TABLE_SIZE)
        return frequency + penalty + abs(index - _PREFERRED_INDEX) / 2

    return sorted(probes, key=compute_priority)


def _list_membership_probes(terms: list[int], form: Form) -> list[_Probe]:
    """Return probes that alternate between `terms` and the numbers that they omit, if any fit."""
    if terms != sorted(set(terms)) or not 0 <= terms[1] < terms[-1] < 1 << _MAX_MEMBER_BITS:
        return []
    members = terms[1:]
    domain = np.asarray(sieve_primes(_MAX_MEMBER_BITS)) if form is Form.PRIMES else None
    numbers = np.arange(members[0], members[-1] + 1)
    numbers = numbers if domain is None else np.intersect1d(numbers, domain)
    nonmembers = np.setdiff1d(numbers, members)[:_MAX_NONMEMBER_COUNT].tolist()
    if not (nonmembers and np.isin(members, numbers).all()):
        return []
    interleaved = itertools.chain(*itertools.zip_longest(members, nonmembers))
    return [[n, 0, 0, *[int(n in members)] * len(_SHIFTS)] for n in interleaved if n is not None]


def build_probes(target: Values) -> tuple[Values, Values]:
    """Return the probes of all heads, and the index at which those of each head start.

    A head that cannot give `target`, such as a list for decreasing terms, has none.
    """
    terms = target.tolist()
    groups = []
    for form, start in HEADS.values():
        if form in (Form.TERMS, Form.TRIANGLE):
            groups.append(_list_term_probes(terms, form, start))
        else:
            groups.append([] if form is Form.EULER else _list_membership_probes(terms, form))
    probes = np.array(list(itertools.chain(*groups))).reshape(-1, EXPECTED + len(_SHIFTS))
    return probes, np.cumsum([0, *map(len, groups)])
