"""Increasing terms as the numbers, or the primes, that satisfy one classical condition.

The condition is one of a table, such as `x^3 = 2 has a solution mod n`, or a set of residues.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial, reduce

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Form, N, build_conjunction
from conjecture.sequences.formulas.number_theory import sieve_primes
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.predicates import compare_conditions, evaluate_programs
from conjecture.sequences.programs.program import expand_body
from conjecture.sequences.solvers.builder import apply_operator, n
from conjecture.sequences.solvers.condition_table import generate_condition_bodies
from conjecture.sequences.solvers.subsequences import build_list_fit
from conjecture.terms import Term

_MIN_TERM_COUNT = 8
_MAX_TERM_BITS = 16  # larger terms are left to the ranker
_MIN_SELECTION_BITS = 6
_MAX_FIT_COUNT = 3
_MAX_MODULUS = 60
_MAX_RESIDUE_COUNT = 8
_MIN_RESIDUE_MARGIN_BITS = 8
_NEGATIONS = {"eq": "ne", "le": "gt", "gt": "le"}
_IS_PRIME = Term("isprime", (N,))

# A condition, and those of the numbers below the second term that satisfy it.
type _Match = tuple[Term, list[int]]


@cache
def _load_rows() -> opcodes.Row:
    return opcodes.encode_bodies(generate_condition_bodies())


def _negate_condition(condition: Term) -> Term:
    if condition.head in _NEGATIONS:
        return Term(_NEGATIONS[condition.head], condition.args)
    return apply_operator("eq", condition, 0).term


def _decode_condition(row: opcodes.Row) -> Term:
    """Return the condition in `row`. Programs have no `and`, and multiply two tests instead."""
    condition = expand_body(opcodes.decode_program(row)[0].body, Form.NUMBERS)
    return build_conjunction(list(condition.args)) if condition.head == "mul" else condition


def _match_table(
    early: list[int], numbers: opcodes.Values, is_member: NDArray[np.bool_]
) -> Iterator[_Match]:
    tables = opcodes.load_operator_tables()
    signs = compare_conditions(_load_rows(), numbers, is_member, _MIN_TERM_COUNT - 1, tables)
    for index in np.flatnonzero(signs):
        rows, truth_value = _load_rows()[index : index + 1], signs[index] > 0
        condition = _decode_condition(rows[0])
        accepted = [m for m in early if evaluate_programs(rows, m, tables)[0] == truth_value]
        yield condition if truth_value else _negate_condition(condition), accepted


def _match_residues(
    early: list[int], primes: opcodes.Values, is_member: NDArray[np.bool_], selection_bits: float
) -> Iterator[_Match]:
    """Yield the least modulus by which the residue of each of `primes` decides `is_member`."""
    for modulus in range(3, _MAX_MODULUS + 1):
        inside, outside = (set((primes[m] % modulus).tolist()) for m in (is_member, ~is_member))
        margin_bits = selection_bits - len(inside | outside)
        is_negated = len(outside) < len(inside)
        residues = outside if is_negated else inside
        is_short = len(residues) <= _MAX_RESIDUE_COUNT and margin_bits >= _MIN_RESIDUE_MARGIN_BITS
        if is_short and inside.isdisjoint(outside):
            relation, connective = ("ne", "both") if is_negated else ("eq", "either")
            tests = (apply_operator(relation, n % modulus, r) for r in sorted(residues))
            accepted = [p for p in early if (p % modulus in residues) != is_negated]
            yield reduce(partial(apply_operator, connective), tests).term, accepted
            return


def _fit_domain(
    domain: opcodes.Values, members: opcodes.Values, terms: Sequence[Exact], offset: int
) -> Iterator[Fit]:
    """Yield conditions that select `members` from `domain`, which is all integers or the primes."""
    # The first term is often included by convention, so a condition need not accept it.
    early = domain[domain < members[1]].tolist()
    numbers = domain[len(early) : np.searchsorted(domain, members[-1]) + 1]
    is_member = np.isin(numbers, members)
    selection_bits = math.log2(math.comb(len(numbers), int(is_member.sum())))
    if is_member.sum() < len(members) - 1 or selection_bits < _MIN_SELECTION_BITS:
        return
    is_prime_domain = int(domain[0]) == 2
    matches = itertools.chain(
        _match_residues(early, numbers, is_member, selection_bits) if is_prime_domain else (),
        itertools.islice(_match_table(early, numbers, is_member), _MAX_FIT_COUNT),
    )
    for condition, accepted in matches:
        fit = build_list_fit([_IS_PRIME] * is_prime_domain + [condition], accepted, terms, offset)
        yield replace(fit, family=Family.CONDITION)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first conditions that list `terms`, except perhaps the first."""
    members = opcodes.take_int64_prefix(terms)
    members = members[: np.searchsorted(members, 1 << _MAX_TERM_BITS)]
    if len(members) >= _MIN_TERM_COUNT and members[0] >= 0 and np.diff(members).min() > 0:
        for domain in (np.asarray(sieve_primes(_MAX_TERM_BITS)), np.arange(members[-1] + 1)):
            yield from _fit_domain(domain, members, terms, offset)
