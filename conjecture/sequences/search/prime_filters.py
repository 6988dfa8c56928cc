"""The primes among the terms of a program of the pool, such as those of the form k^2 - prime(k)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from conjecture.cache import Arrays, load_or_compute_arrays
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.number_theory import is_prime
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import opcodes
from conjecture.sequences.programs.compilation import jit
from conjecture.sequences.programs.execution import compute_int64_terms
from conjecture.sequences.programs.interpreter import (
    MAX_TERMS,
    TRIANGLE,
    WORKSPACE_SIZE,
    WRITE,
    run_program,
)
from conjecture.sequences.programs.opcodes import HEAD, SIZE, UNKNOWN, Row, Values
from conjecture.sequences.programs.operations import ISPRIME, apply_unary
from conjecture.sequences.search.compositions import fit_exact_program
from conjecture.sequences.search.pool import ProgramPool
from conjecture.sequences.solvers import transforms
from conjecture.sequences.solvers.builder import (
    apply_operator,
    b,
    build_equation,
    build_initial_values,
    build_least,
    c,
    define_terms,
    k,
    n,
)
from conjecture.sequences.solvers.views import View

_MAX_SIZE = 16  # symbols
_MAX_STEPS = 5000  # for all the terms of one program
_LISTED_PRIME_COUNT = 12
_MIN_MATCHED_COUNT = 5
_MAX_SKIPPED_COUNT = 2  # first primes of a program that the terms may omit
_MAX_FIT_COUNT = 2
_CONSTANT_COUNT = 3  # that the choice of a program counts as


@jit
def _list_prime_terms(rows: Row, tables: Values) -> Values:
    """Return the first prime terms of each of `rows`, padded with `UNKNOWN`."""
    primes = np.full((len(rows), _LISTED_PRIME_COUNT), UNKNOWN)
    terms = np.zeros(MAX_TERMS, dtype=np.int64)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for index in range(len(rows)):
        length = run_program(rows[index], terms, MAX_TERMS, WRITE, _MAX_STEPS, workspace, tables)
        count = 0
        for term in terms[:length]:
            primality = apply_unary(ISPRIME, term, tables)
            if primality == UNKNOWN or count == _LISTED_PRIME_COUNT:
                break
            if primality:
                primes[index, count] = term
                count += 1
    return primes


@cache
def _load_index(pool: ProgramPool) -> tuple[Row, Values]:
    """Return the short programs of `pool`, and their first prime terms."""
    rows = pool.rows[(pool.rows[:, HEAD] < TRIANGLE) & (pool.rows[:, SIZE] <= _MAX_SIZE)]

    def compute_arrays() -> Arrays:
        return {"primes": _list_prime_terms(rows, opcodes.load_operator_tables())}

    return rows, load_or_compute_arrays(f"{pool.key}-primes", compute_arrays)["primes"]


def _build_selection(first_index: int, offset: int) -> Formula:
    """Return the prime terms of a helper b from b(`first_index`). c lists their indices."""
    index = build_least(k, c(n - 1) + 1, apply_operator("isprime", b(k)))
    initial_values = build_initial_values("c", offset, [first_index])
    return define_terms(b(c(n)), build_equation(c(n), index), *initial_values)


def _fit_program(
    row: Row, skipped_count: int, terms: Sequence[Exact], offset: int
) -> Iterator[Fit]:
    program, initial = opcodes.decode_program(row)
    values = compute_int64_terms(program, initial, MAX_TERMS)
    positions = [index for index, value in enumerate(values) if is_prime(int(value))]
    if positions[-1] - positions[skipped_count] >= len(positions):  # the filter removes something
        first_index = program.start + positions[skipped_count]
        formula = _build_selection(first_index, offset)
        view = View(Family.SUBSEQUENCE, formula, [values], program.start)
        for fit in transforms.find_fits(view, terms, offset, partial(fit_exact_program, program)):
            yield replace(fit, constant_count=_CONSTANT_COUNT)


def find_fits(pool: ProgramPool, terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the shortest programs whose first prime terms are the first `terms`."""
    target = opcodes.take_int64_prefix(terms[: _LISTED_PRIME_COUNT - _MAX_SKIPPED_COUNT])
    if len(target) <= _MIN_MATCHED_COUNT or not all(map(is_prime, target.tolist())):
        return
    rows, primes = _load_index(pool)
    for skipped_count in range(_MAX_SKIPPED_COUNT + 1):
        window = primes[:, skipped_count : skipped_count + len(target)]
        is_known = window != UNKNOWN
        is_match = ((window == target) | ~is_known).all(axis=1)
        for row in rows[is_match & is_known[:, _MIN_MATCHED_COUNT - 1]][:_MAX_FIT_COUNT]:
            yield from _fit_program(row, skipped_count, terms, offset)
