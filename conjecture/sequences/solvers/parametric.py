"""Parametric families whose values are too large or too irrational for compiled programs.

The hashes of each member's first terms are cached on disk, so one comparison tests all members.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from conjecture.cache import Arrays, compute_source_digest, load_or_compute_arrays
from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.fitting.template_fitter import shift_index
from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, Evaluator
from conjecture.sequences.formulas.formula import Form, build_number
from conjecture.sequences.formulas.values import EvaluationError, Exact, Value, is_exact
from conjecture.sequences.programs.execution import build_formula, compute_exact_terms
from conjecture.sequences.solvers.builder import parse_table_entry
from conjecture.sequences.solvers.parametric_table import generate_family_groups
from conjecture.terms import Term

_MIN_TERM_COUNT = 8
_COMPARED_TERM_COUNT = 12
_START_COUNT = 3  # the n of the first term is 0, 1 or 2
_MAX_STEPS = 1000  # for one term of a member
_UNDEFINED_HASH = -1  # which `hash` never returns
_MAX_TRIED_COUNT = 20
_MAX_FIT_COUNT = 3


@cache
def _parse_expression(text: str) -> Term:
    return parse_table_entry(text, "nkuvw")


def _compose_body(outer: str, inner: str) -> Term:
    return _parse_expression(outer).substitute({"w": _parse_expression(inner)})


def _hash_term(evaluate: Callable[..., Value], budget: Budget, **variables: int) -> int:
    with suppress(EvaluationError):
        budget.reset_steps()
        if is_exact(value := evaluate(variables)):
            return hash(value)
    return _UNDEFINED_HASH


def _tabulate_members() -> Arrays:
    """Return each member's outer and inner text, its (u, v), and its hashes from n = 1."""
    texts, parameters, hashes = [], [], []
    indices = range(1, _COMPARED_TERM_COUNT + _START_COUNT - 1)
    for outer_texts, inner_texts, parameter_values in generate_family_groups():
        for pair in itertools.product(outer_texts, map(str.strip, inner_texts.split(";"))):
            budget = Budget(_MAX_STEPS)
            evaluate = Evaluator(reject_reference, budget).compile(_compose_body(*pair))
            for u, v in parameter_values:
                texts.append(pair)
                parameters.append((u, v))
                hashes.append([_hash_term(evaluate, budget, n=n, u=u, v=v) for n in indices])
    return {
        "texts": np.array(texts, dtype=np.bytes_),
        "parameters": np.array(parameters),
        "hashes": np.array(hashes),
    }


@cache
def _load_members() -> Arrays:
    key = f"sequences/parametric-{compute_source_digest('sequences')}"
    return load_or_compute_arrays(key, _tabulate_members)


def _fit_member(index: int, start: int, terms: Sequence[Exact], offset: int) -> Fit | None:
    """Return the fit of member `index` from n = `start`, if it gives `terms`."""
    members = _load_members()
    u, v = map(build_number, members["parameters"][index].tolist())
    body = _compose_body(*map(bytes.decode, members["texts"][index])).substitute({"u": u, "v": v})
    right = shift_index(body, start - offset)
    for initial_count in (0, 1):
        formula = build_formula(Form.TERMS, right, 0, terms[:initial_count], offset)
        # The first term alone decides whether it must be listed.
        counts = (1, len(terms))
        if all(compute_exact_terms(formula, offset, count) == terms[:count] for count in counts):
            return Fit(formula, Family.CLASSIC, initial_count, initial_count, 1)
    return None


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield up to three family members that give `terms`, except perhaps the first."""
    if len(terms) < _MIN_TERM_COUNT:
        return
    key = list(map(hash, terms[1:_COMPARED_TERM_COUNT]))
    with reals.use_precision(2 * reals.AGREEMENT_BITS):
        windows = np.lib.stride_tricks.sliding_window_view(_load_members()["hashes"], len(key), 1)
        matches = np.argwhere((windows[:, :_START_COUNT] == key).all(axis=2))[:_MAX_TRIED_COUNT]
        fits = (_fit_member(index, start, terms, offset) for index, start in matches.tolist())
        first_fits = list(itertools.islice(filter(None, fits), _MAX_FIT_COUNT))
    yield from first_fits
