"""How many of the given terms support each part of a formula.

A neighbour of a formula has one operation removed, or one constant changed by 1. The support of an
operation is the number of terms that change without it: 20 terms give `n^2 + floor(n/19)` a support
of 1. In a list such as `Primes n such that ...`, it is half the number of integers that enter or
leave, since an arbitrary condition excludes a given integer as often as not.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.definitions import (
    Definitions,
    compute_terms,
    iterate_triangle_indices,
)
from conjecture.sequences.formulas.evaluation import Budget, is_true
from conjecture.sequences.formulas.formula import (
    RELATIONS,
    Form,
    Formula,
    N,
    build_number,
    flatten_conjunction,
    get_integer_value,
)
from conjecture.sequences.formulas.number_theory import next_prime
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.printer import format_expression
from conjecture.sequences.formulas.row_shapes import find_row_shape
from conjecture.sequences.formulas.values import (
    EvaluationError,
    Exact,
    ResourceLimitError,
    format_number,
    is_exact,
)
from conjecture.terms import Term

SUFFICIENT_SUPPORT = 5  # terms; counting stops here
_MAX_TERMS = 400
_MAX_NEIGHBOURS = 80
_MAX_SIZE = 300  # subterms; a larger formula is a solved linear system, not a list of patches
_MAX_INTEGERS = 20_000
_STEPS_PER_TERM = 5_000
_TIMEOUT = 2  # seconds for one neighbour
_MAX_SHORT_LIST_LENGTH = 40
_MIN_DENOMINATOR = 7  # a slope with a smaller one is too simple to be an approximation
Mutation = Callable[[Term], Iterator[Term]]


@dataclass(frozen=True, slots=True)
class Support:
    term_count: int = SUFFICIENT_SUPPORT  # for the least supported operation
    is_ambiguous: bool = False  # another constant fits every term and continues differently
    is_patched: bool = False  # it has exceptions or many conditions, or mostly restates the terms
    min_logit: float = -math.inf  # from `evidence.compute_min_logit`


def _fold_constants(term: Term) -> Iterator[Term]:
    """Yield the value of `term`, an operation on integers, if it is a shorter integer."""
    constants = [get_integer_value(arg) for arg in term.args]
    if constants and None not in constants and get_integer_value(term) is None:
        with suppress(EvaluationError):
            value = OPERATORS[term.head].evaluate(*constants)
            if type(value) is int and len(format_number(value)) < len(format_expression(term)):
                yield build_number(value)


def _remove_operation(term: Term) -> Iterator[Term]:
    if term.head in OPERATORS and term.head not in (*RELATIONS, "isprime"):
        yield from _fold_constants(term)
        yield from term.args


def _perturb_constant(term: Term) -> Iterator[Term]:
    if term.head.isdigit() and (constant := get_integer_value(term)) is not None:
        yield from (build_number(constant + 1), build_number(constant - 1))


def _mutate_term(term: Term, mutation: Mutation) -> Iterator[Term]:
    yield from mutation(term)
    for index, arg in enumerate(term.args if term.head not in ("call", "substitution") else ()):
        for mutant in _mutate_term(arg, mutation):
            yield Term(term.head, (*term.args[:index], mutant, *term.args[index + 1 :]))


def _list_neighbours(formula: Formula, mutation: Mutation) -> list[Formula]:
    """Apply `mutation` to one subterm at a time. Initial values and guards are left unchanged."""

    def generate_neighbours() -> Iterator[Formula]:
        if formula.body is not None:
            yield from (replace(formula, body=x) for x in _mutate_term(formula.body, mutation))
        for index, equation in enumerate(formula.equations):
            before = formula.equations[:index]
            after = formula.equations[index + 1 :]
            for right in (
                _mutate_term(equation.right, mutation) if equation.initial_index is None else ()
            ):
                yield replace(formula, equations=(*before, replace(equation, right=right), *after))

    if sum(1 for root in formula.list_expressions() for _ in root.iter_subterms()) > _MAX_SIZE:
        return []
    return list(itertools.islice(generate_neighbours(), _MAX_NEIGHBOURS))


def _compare_members(formula: Formula, terms: Sequence[Exact], offset: int) -> Iterator[int]:
    """For each integer that a list misclassifies, yield the index of the next term."""
    assert formula.body is not None
    budget = Budget(_STEPS_PER_TERM, _TIMEOUT)
    condition = Definitions(formula, {}, (offset,), budget).compile(formula.body)
    index = sum(equation.initial_index is not None for equation in formula.equations)
    n = (1 if formula.start is None else formula.start) - 1
    for _ in range(_MAX_INTEGERS):
        if index >= len(terms):
            return
        n = next_prime(n) if formula.form is Form.PRIMES else n + 1
        budget.reset_steps()
        if is_true(condition({"n": n})) != (n == terms[index]):
            yield index
        index += n == terms[index]
    raise ResourceLimitError(f"the list spans over {_MAX_INTEGERS:,} integers")


def _compare_terms(formula: Formula, terms: Sequence[Exact], offset: int) -> Iterator[int]:
    """Yield the index of each term that `formula` gets wrong, given the true earlier terms."""
    budget = Budget(_STEPS_PER_TERM, _TIMEOUT)
    if formula.form in (Form.NUMBERS, Form.PRIMES):
        yield from _compare_members(formula, terms, offset)
    elif formula.body is not None or find_row_shape(formula):
        values = enumerate(compute_terms(formula, offset, len(terms), budget))
        yield from (i for i, value in values if not is_exact(value) or value != terms[i])
    else:
        start = offset if formula.start is None else formula.start
        positions: list[tuple[int, ...]] = [(offset + i,) for i in range(len(terms))]
        if formula.form is Form.TRIANGLE:
            positions = list(itertools.islice(iterate_triangle_indices(start, start), len(terms)))
        known_terms: dict[tuple[int, ...], Exact] = {}
        definitions = Definitions(formula, known_terms, positions[0], budget)
        for index, position in enumerate(positions):
            budget.reset_steps()
            value = definitions.evaluate_first_rule(definitions.target_name, position)
            if not is_exact(value) or value != terms[index]:
                yield index
            known_terms[position] = terms[index]


def _find_mismatches(
    formula: Formula, terms: Sequence[Exact], offset: int, limit: int
) -> list[int] | None:
    """Return the first `limit` indices at which `formula` is wrong; None if evaluation fails."""
    try:
        with reals.use_precision(2 * reals.AGREEMENT_BITS + 8 * len(terms)):
            return list(itertools.islice(_compare_terms(formula, terms, offset), limit))
    except EvaluationError:
        return None


def find_slope_period(formula: Formula, min_residue: int = 2) -> int:
    """Return the largest q in a subterm like `floor((p*n + c)/q)`, or 0 if there is none.

    Such a slope p/q may approximate an irrational number, and only whole periods tell them apart.
    A slope is ignored if p is less than `min_residue` away from a multiple of q.
    """
    periods = [0]
    for term in (
        subterm for root in formula.list_expressions() for subterm in root.iter_subterms()
    ):
        match term:
            case Term("floor" | "ceiling" | "round", (Term("div", (numerator, denominator)),)):
                q = get_integer_value(denominator) or 1
                products = (t.args for t in numerator.iter_subterms() if t.head == "mul")
                factors = (get_integer_value(x) for args in products for x in args)
                if N in numerator.iter_subterms():
                    slopes = (p for p in factors if p and min(p % q, -p % q) >= min_residue)
                    periods += [q // math.gcd(p, q) for p in slopes]
    return max(period for period in periods if period == 0 or period >= _MIN_DENOMINATOR)


def _is_patched_list(formula: Formula, term_count: int) -> bool:
    """Return whether `formula` is a list with initial values, or with two or more filters.

    Rare numbers that satisfy the filters and not the true condition appear only in long lists.
    """
    if formula.body is None or formula.form not in (Form.NUMBERS, Form.PRIMES):
        return False
    filter_count = len(flatten_conjunction(formula.body)) + (formula.form is Form.PRIMES)
    has_exceptions = bool(formula.equations) or (formula.start or 0) > 1
    return term_count < _MAX_SHORT_LIST_LENGTH and (has_exceptions or filter_count > 1)


def measure_support(
    formula: Formula, terms: Sequence[Exact], next_terms: Sequence[Exact], offset: int
) -> Support:
    """Measure how well `terms` determine `formula`, which continues them with `next_terms`.

    An operation that changes only early terms is an irregular start, and is not counted.
    """
    if len(terms) > _MAX_TERMS:
        return Support()
    extended = [*terms, *next_terms]
    counts = [SUFFICIENT_SUPPORT]
    if period := find_slope_period(formula):
        counts.append(len(terms) // period)
    divisor = 2 if formula.form in (Form.NUMBERS, Form.PRIMES) else 1
    for neighbour in _list_neighbours(formula, _remove_operation):
        indices = _find_mismatches(neighbour, extended, offset, divisor * SUFFICIENT_SUPPORT)
        if indices and indices[-1] >= len(terms) // 2:
            counts.append(sum(index < len(terms) for index in indices) // divisor)
    first_mismatches = (
        _find_mismatches(neighbour, extended, offset, 1)
        for neighbour in _list_neighbours(formula, _perturb_constant)
    )
    is_ambiguous = any(indices and indices[0] >= len(terms) for indices in first_mismatches)
    return Support(min(counts), is_ambiguous, _is_patched_list(formula, len(terms)))


def simplify_formula(formula: Formula, terms: Sequence[Exact], offset: int) -> Formula:
    """Fold constants, and remove every operation that changes none of `terms`."""
    if formula.form is Form.BIVARIATE_GF:  # it also claims that the cells outside the rows are 0
        return formula
    for neighbour in _list_neighbours(formula, _remove_operation):
        if _find_mismatches(neighbour, terms, offset, 1) == []:
            return simplify_formula(neighbour, terms, offset)
    return formula
