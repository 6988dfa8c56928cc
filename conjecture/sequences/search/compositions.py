"""One program applied to the terms of another, up to an affine map, found in a cached index.

The index has two kinds of pairs: a common function of any program in the pool, and a short program
of the pool at common indices, such as the primes. Its key is the hash that mining uses.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from flint import fmpq

from conjecture.cache import load_or_compute_arrays
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.formula import Form, Formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs import hill_climbing, opcodes
from conjecture.sequences.programs.compilation import jit
from conjecture.sequences.programs.execution import compute_exact_terms
from conjecture.sequences.programs.interpreter import (
    EULER,
    ITERATE,
    NUMBERS,
    TRIANGLE,
    WORKSPACE_SIZE,
    mark_loops,
)
from conjecture.sequences.programs.mining import HASH_START, HASH_STOP, hash_terms
from conjecture.sequences.programs.opcodes import BODY, HEAD, SIZE, UNKNOWN, Row, Values
from conjecture.sequences.programs.predicates import evaluate_at
from conjecture.sequences.programs.program import Program, expand_body
from conjecture.sequences.search.pool import ProgramPool
from conjecture.sequences.solvers import transforms
from conjecture.sequences.solvers.builder import Expression, b, define_terms, n, to_expression
from conjecture.sequences.solvers.views import Terms, View

_UNARY_NAMES = """
abs square isqrt prime primepi isprime issquare nextprime prevprime composite sigma tau phi mu omega
bigomega lpf gpf rad core sopfr sopf hammingweight fibonacci factorial
"""
_OUTER_BODIES = (
    "n",
    *(f"{name} n" for name in _UNARY_NAMES.split()),
    *(f"mod n {modulus}" for modulus in range(2, 13)),
    *(f"{name} n 2" for name in ("floordiv", "valuation", "logint")),
    *(f"{name} n 10" for name in ("sumdigits", "reverse", "logint")),
    *("valuation n 3", "floordiv n 3", "rebase n 2 10", "pow 2 n", "binomial n 2"),
)
_INNER_BODIES = (
    *(f"{name} n" for name in ("prime", "composite", "semiprime", "squarefree", "square")),
    *(f"{name} n" for name in ("sigma", "phi", "tau", "fibonacci", "primepi")),
    *("mul 2 n", "sub mul 2 n 1", "mul 3 n", "add mul 3 n 1", "sub mul 3 n 1", "pow n 3"),
    *("add prime n 1", "sub prime n 1", "add square n 1", "binomial add n 1 2", "pow 2 n"),
)
_MAX_INNER_SIZE = 16  # symbols, for a program of the pool
_MAX_OUTER_SIZE = 10
_SHIFTS = (0, 1, -1, 2)  # the index in the composition of the first term
_MAX_CHECKED_COUNT = 2000  # pairs with one hash
_MAX_COEFFICIENT = 10_000
_MAX_FIT_COUNT = 2
_PAIR_BITS = 32  # a key is a hash, followed by the pair's number


@jit
def _compose_terms(
    outers: Row, inner_outputs: Values, pairs: Values, count: int, tables: Values
) -> Values:
    """Return the first `count` terms of each pair, as (pairs, terms)."""
    outputs = np.full((len(pairs), count), UNKNOWN)
    workspace = np.zeros(WORKSPACE_SIZE, dtype=np.int64)
    for row in range(len(pairs)):
        inner, outer = divmod(pairs[row], len(outers))
        mark_loops(outers[outer], workspace)
        for index in range(count):
            if inner_outputs[inner, index] != UNKNOWN:
                argument = inner_outputs[inner, index]
                outputs[row, index] = evaluate_at(outers[outer], argument, workspace, tables)
    return outputs


@jit
def _compute_keys(outers: Row, inner_outputs: Values, tables: Values) -> Values:
    """Return the key of each pair whose hashed terms are defined and not a progression."""
    keys = np.zeros(len(outers) * len(inner_outputs), dtype=np.int64)
    key_count = 0
    for inner in range(len(inner_outputs)):
        pairs = np.arange(len(outers)) + inner * len(outers)
        outputs = _compose_terms(outers, inner_outputs, pairs, HASH_STOP, tables)
        for outer in range(len(outers)):
            if outputs[outer, HASH_START:].min() == UNKNOWN:
                continue
            digest = hash_terms(outputs[outer])
            if digest >= 0:
                keys[key_count] = digest << _PAIR_BITS | pairs[outer]
                key_count += 1
    return keys[:key_count]


@dataclass(frozen=True)
class _PairIndex:
    """Every program of `outers` applied to every program of `inners`."""

    outers: Row
    inners: Row
    inner_outputs: Values
    keys: Values  # sorted


def _create_index(outers: Row, inners: Row, inner_outputs: Values, cache_key: str) -> _PairIndex:
    def compute_keys() -> dict[str, Values]:
        keys = _compute_keys(outers, inner_outputs, opcodes.load_operator_tables())
        return {"keys": np.sort(keys)}

    keys = load_or_compute_arrays(cache_key, compute_keys, is_compressed=False)["keys"]
    return _PairIndex(outers, inners, inner_outputs, keys)


@cache
def _load_indexes(pool: ProgramPool) -> tuple[_PairIndex, _PairIndex]:
    heads, sizes = pool.rows[:, HEAD], pool.rows[:, SIZE]
    is_helper = (heads < TRIANGLE) | ((heads >= NUMBERS) & (heads != EULER))
    is_inner = is_helper & (sizes <= _MAX_INNER_SIZE)
    is_outer = pool.is_explicit & (sizes <= _MAX_OUTER_SIZE)
    is_outer &= (pool.rows[:, BODY:] != ITERATE).all(axis=1)
    functions, indices = map(opcodes.encode_bodies, (_OUTER_BODIES, _INNER_BODIES))
    index_outputs = hill_climbing.compute_outputs(indices, opcodes.load_operator_tables())
    return (
        _create_index(functions, pool.rows[is_inner], pool.outputs[is_inner], f"{pool.key}-outer"),
        _create_index(pool.rows[is_outer], indices, index_outputs, f"{pool.key}-inner"),
    )


@dataclass(frozen=True, slots=True)
class _Match:
    """From index `initial_count` on, term i is `slope*outer(inner[i + shift]) + intercept`."""

    outer: Row
    inner: Row
    inner_terms: Values
    shift: int
    slope: fmpq
    intercept: fmpq
    initial_count: int

    @property
    def constant_count(self) -> int:
        return (self.slope != 1) + (self.intercept != 0)

    @property
    def cost(self) -> int:
        size = self.outer[SIZE] + self.inner[SIZE]
        return size + 2 * self.constant_count + 3 * self.initial_count + abs(self.shift)


def _fit_affine_map(output: Values, target: Values) -> tuple[fmpq, fmpq, int] | None:
    """Return the map of `output` to `target`, and how many first terms it misses, if few do."""
    xs, ys = output.tolist(), target.tolist()
    other = next((i for i in reversed(range(len(xs))) if xs[i] != xs[-1]), 0)
    if xs[other] == xs[-1] or ys[other] == ys[-1]:
        return None
    slope = fmpq(ys[other] - ys[-1], xs[other] - xs[-1])
    intercept = ys[-1] - slope * xs[-1]
    if max(slope.height_bits(), intercept.height_bits()) > _MAX_COEFFICIENT.bit_length():
        return None
    misses = (i + 1 for i in reversed(range(len(xs))) if slope * xs[i] + intercept != ys[i])
    miss_count = next(misses, 0)
    return (slope, intercept, miss_count) if miss_count <= HASH_START else None


def _find_matches(index: _PairIndex, target: Values, shift: int) -> Iterator[_Match]:
    # `aligned[i]` is compared with term i of a composition. Its first `shift` are padding.
    aligned = np.r_[np.zeros(max(shift, 0), dtype=np.int64), target[max(-shift, 0) :]]
    aligned = aligned[: hill_climbing.COMPARED_TERM_COUNT]
    if len(aligned) < HASH_STOP or (digest := hash_terms(aligned)) < 0:
        return
    start, stop = np.searchsorted(index.keys, [digest << _PAIR_BITS, digest + 1 << _PAIR_BITS])
    pairs = index.keys[start:stop][:_MAX_CHECKED_COUNT] % (1 << _PAIR_BITS)
    tables = opcodes.load_operator_tables()
    outputs = _compose_terms(index.outers, index.inner_outputs, pairs, len(aligned), tables)
    # Floating point cheaply rejects the pairs that differ after the hashed terms.
    steps = np.diff(outputs[:, HASH_START:].astype(float))
    expected = np.diff(aligned[HASH_START:].astype(float))
    pivot = np.abs(expected[: HASH_STOP - HASH_START - 1]).argmax()
    is_close = np.isclose(steps * expected[pivot], steps[:, pivot, None] * expected, atol=0)
    is_unknown = outputs[:, HASH_START + 1 :] == UNKNOWN
    rows = np.flatnonzero((is_close | is_unknown).all(axis=1))
    inners, outers = np.divmod(pairs[rows], len(index.outers))
    sizes = index.inners[inners, SIZE] + index.outers[outers, SIZE]
    for i in np.argsort(sizes, kind="stable")[: 4 * _MAX_FIT_COUNT]:
        known = slice(max(shift, 0), HASH_START + 1 + np.r_[is_unknown[rows[i]], True].argmax())
        if affine_map := _fit_affine_map(outputs[rows[i], known], aligned[known]):
            slope, intercept, miss_count = affine_map
            inner_terms = index.inner_outputs[inners[i], : known.stop]
            programs = index.outers[outers[i]], index.inners[inners[i]]
            initial_count = miss_count + max(-shift, 0)
            yield _Match(*programs, inner_terms, shift, slope, intercept, initial_count)


def fit_exact_program(program: Program, terms: Terms, offset: int) -> Fit | None:
    """Return `program` as a fit of `terms`, which it gives without a change of constants."""
    return next(TemplateFitter(terms, offset, fits_constants=False).fit_template(program), None)


def _build_fits(match: _Match, terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    (outer, _), (inner, _) = map(opcodes.decode_program, (match.outer, match.inner))
    value = Expression(expand_body(outer.body, Form.TERMS).substitute({"n": b(n).term}))
    denominator = match.slope.q.lcm(match.intercept.q)
    slope, intercept = (int((x * denominator).p) for x in (match.slope, match.intercept))
    summands = to_expression(slope) * value, to_expression(intercept)
    total = summands[slope < 0] + summands[slope > 0]
    view = View(
        Family.COMPOSITION,
        define_terms(total / int(denominator)),
        [match.inner_terms.tolist()],
        offset - match.shift,
        match.initial_count,
    )
    for fit in transforms.find_fits(view, terms, offset, partial(fit_exact_program, inner)):
        yield replace(
            fit,
            irregular_count=fit.irregular_count + match.initial_count,
            constant_count=min(fit.constant_count, opcodes.MAX_INITIAL_VALUES)
            + match.constant_count,
        )


def _rename_inner(formula: Formula) -> Formula:
    return replace(formula, equations=tuple(transforms.rename_sequence(formula, "b", "h")))


def find_fits(
    pool: ProgramPool, terms: Sequence[Exact], offset: int, is_helper: bool = False
) -> Iterator[Fit]:
    """Yield the shortest compositions that give the first `terms`.

    If `is_helper`, the inner sequence gets a name that no view uses, and is checked on all `terms`.
    """
    target = opcodes.take_int64_prefix(terms)
    if len(target) < HASH_STOP:
        return
    matches = [
        match
        for index in _load_indexes(pool)
        for shift in _SHIFTS
        for match in _find_matches(index, target, shift)
    ]
    for match in sorted(matches, key=lambda match: match.cost)[:_MAX_FIT_COUNT]:
        for fit in _build_fits(match, terms, offset):
            if not is_helper:
                yield fit
            elif compute_exact_terms(fit.formula, offset, len(terms)) == list(terms):
                yield replace(fit, formula=_rename_inner(fit.formula))
