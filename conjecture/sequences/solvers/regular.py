"""k-regular and k-automatic sequences, such as the Baum-Sweet sequence.

The k-kernel of a sequence is the set of its subsequences a(k^e*n + r). The sequence is k-regular if
the kernel spans a space of finite dimension (Allouche and Shallit, 1992). The kernel is searched
breadth first, and each subsequence either is a combination of earlier ones or joins the basis.
"""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.number_theory import next_prime
from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.solvers.builder import (
    ONE,
    a,
    add_all,
    build_equation,
    define_reindexed,
    n,
    to_expression,
)
from conjecture.sequences.solvers.relations import solve_columns

type _Section = tuple[int, int]  # (stride, residue): the subsequence a(stride*n + residue)
type _Rule = tuple[_Section, dict[_Section | None, Exact]]  # the key None is the constant term

_BASES = (2, 3, 4, 5, 6, 7, 10, 11, 13)
_MAX_DIMENSION = 16
_MAX_ROW_COUNT = 96
_MIN_SPARE_ROWS = 3
_MAX_TERM_BITS = 128


def _solve_section(
    columns: dict[_Section | None, list[Exact]], target: list[Exact], modulus: int
) -> dict[_Section | None, Exact] | None:
    """Return `target` as a combination of `columns`, of a single one if possible."""
    for keys in (*([key] for key in columns), list(columns)):
        if len(target) >= len(keys) + _MIN_SPARE_ROWS:
            solution = solve_columns([columns[key] for key in keys], target, modulus)
            if solution is not None:
                return {key: value for key, value in zip(keys, solution, strict=True) if value}
    return None


def _find_rules(values: list[Exact], base: int, start: int, modulus: int) -> list[_Rule]:
    """Return rules for n >= `start` that cover every large index of `values`, or else []."""
    columns: dict[_Section | None, list[Exact]] = {
        (1, 0): values[start:][:_MAX_ROW_COUNT],
        None: [1] * _MAX_ROW_COUNT,
    }
    pending = deque((base, residue) for residue in range(base))
    rules: list[_Rule] = []
    while pending:
        stride, residue = section = pending.popleft()
        target = values[stride * start + residue :: stride][:_MAX_ROW_COUNT]
        if (combination := _solve_section(columns, target, modulus)) is not None:
            rules.append((section, combination))
        elif len(columns) > _MAX_DIMENSION or len(target) <= base * _MIN_SPARE_ROWS:
            return []
        else:
            columns[section] = target
            pending += [(stride * base, residue + stride * digit) for digit in range(base)]
    return rules


def _build_fit(
    rules: list[_Rule], values: list[Exact], start: int, offset: int, modulus: int
) -> Fit:
    equations = []
    initial_values = []
    for (stride, residue), combination in sorted(rules, key=lambda rule: rule[0]):
        total = add_all(
            to_expression(value) * (a(key[0] * n + key[1]) if key else ONE)
            for key, value in combination.items()
        )
        needs_reduction = modulus and list(combination.values()) not in ([], [1])
        right = total % modulus if needs_reduction else total
        equations.append(build_equation(a(stride * n + residue), right))
        # At n = 0 a rule may be circular, or refer to the term at index 0 when there is none.
        is_circular = any(key and key[1] >= residue for key in combination)
        if residue >= start and (start or is_circular):
            initial_values.append((residue, values[residue]))
    equations += [build_equation(a(i), value) for i, value in sorted(initial_values)]
    constant_count = sum(len(combination) + 1 for _, combination in rules)
    formula = define_reindexed(equations, start, offset)
    return Fit(formula, Family.RADIX, len(initial_values), 0, constant_count)


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Index `terms` from 0 and from 1. Small terms are also tried modulo the next prime."""
    if max(map(get_bit_size, terms)) > _MAX_TERM_BITS:
        return
    are_residues = all(type(term) is int and 0 <= term < _BASES[-1] for term in terms)
    moduli = (0, next_prime(int(max(terms)))) if are_residues else (0,)
    for base, start in itertools.product(_BASES, (0, 1)):
        values = [0] * start + list(terms)
        for modulus in moduli:
            if rules := _find_rules(values, base, start, modulus):
                fit = _build_fit(rules, values, start, offset, modulus)
                if 2 * fit.constant_count + fit.initial_count <= len(terms):
                    yield fit
                    break
