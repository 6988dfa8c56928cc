"""The search over interpretations of a formula: the choices that its text leaves open.

An interpretation fixes the layout of a table, and the offsets of referenced sequences whose source
gives none. A formula is judged by the interpretation that the most terms agree with.
"""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.definitions import (
    MultiIndex,
    ReferenceLookup,
    format_term_label,
    match_linear_index,
)
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.formula import (
    BIVARIATE_FORMS,
    EQUATION_FORMS,
    Form,
    Formula,
    get_callee,
)
from conjecture.sequences.formulas.row_shapes import find_row_shape
from conjecture.sequences.formulas.values import EvaluationError, Exact, MissingTermError
from conjecture.sequences.verification.comparison import Comparison, compare_terms
from conjecture.sequences.verification.digits import compare_digits
from conjecture.sequences.verification.extension import extend_backward
from conjecture.sequences.verification.indexing import Layout, ReadingOrder, list_table_layouts
from conjecture.sequences.verification.properties import compare_property
from conjecture.sequences.verification.series_comparison import (
    compare_bivariate,
    compare_series_equations,
)

MIN_CHECKED_TERMS = 8  # that must agree, where the other terms cannot be checked
_MAX_OFFSET_COMBINATIONS = 32
# (row_slope, row_intercept) of common irregular triangles: rows of 1, 3, 5 or 1, 1, 2, 2 terms
_IRREGULAR_SHAPES = [(Fraction(slope), Fraction(1)) for slope in (2, 3, 4, 5)]
_IRREGULAR_SHAPES += [(Fraction(1, 2), Fraction(1)), (Fraction(1, 2), Fraction(3, 2))]
_IRREGULAR_SHAPES += [(Fraction(1), Fraction(2)), (Fraction(2), Fraction(2))]
# The forms that are not compared one term at a time.
_COMPARERS = {
    **dict.fromkeys(EQUATION_FORMS, compare_series_equations),
    **dict.fromkeys(BIVARIATE_FORMS, compare_bivariate),
    Form.PROPERTY: compare_property,
    Form.CONSTANT: compare_digits,
}


def find_best_comparison(
    formula: Formula,
    terms: tuple[Exact, ...],
    offset: int,
    references: Mapping[str, Entry],
    budget: Budget,
) -> Comparison:
    """Compare `formula` with `terms` under the interpretation that the most terms agree with.

    `references` has the sequences that `formula` mentions, by A-number. If the usual
    interpretation holds with no term missing, no other is tried.
    """
    comparisons = _iterate_comparisons(formula, terms, offset, references, budget)
    first = next(comparisons)
    if first.holds and not first.missing_reason:
        return first
    return max(
        [first, *comparisons],
        key=lambda result: (result.agreeing_count, result.holds, result.counterexample is not None),
    )


def _iterate_comparisons(
    formula: Formula,
    terms: tuple[Exact, ...],
    offset: int,
    references: Mapping[str, Entry],
    budget: Budget,
) -> Iterator[Comparison]:
    """Yield a comparison for each interpretation. An unusual one is included only if it holds."""
    choices = [(0, 1) if entry.offset is None else (entry.offset,) for entry in references.values()]
    for offsets in itertools.islice(itertools.product(*choices), _MAX_OFFSET_COMBINATIONS):
        get_reference = create_lookup(references, dict(zip(references, offsets, strict=True)))
        if formula.form in _COMPARERS:
            yield from _iterate_whole_comparisons(formula, terms, offset, budget, get_reference)
            continue
        for layout in _list_regular_layouts(formula, offset):
            yield compare_terms(formula, terms, layout, budget, get_reference)
        if formula.form is Form.TRIANGLE and formula.start is None:
            for column, shape in itertools.product((0, 1), _IRREGULAR_SHAPES):
                layout = Layout(offset, (offset, column), ReadingOrder.ROWS, *shape)
                result = compare_terms(formula, terms, layout, budget, get_reference)
                if result.holds and result.checked_count >= max(MIN_CHECKED_TERMS, len(terms) / 2):
                    yield result
        if formula.form is Form.TERMS and _has_reflection(formula):
            layout = Layout(offset, (offset,), earlier_terms=tuple(extend_backward(terms)))
            result = compare_terms(formula, terms, layout, budget, get_reference)
            if result.holds and layout.earlier_terms:
                yield replace(result, note="extending them backward by their linear recurrence")
        if formula.form is Form.EULER:
            for variant in _iterate_euler_variants(terms, offset):
                result = compare_terms(formula, variant, Layout(0, (0,)), budget, get_reference)
                if result.holds:
                    count = min(len(variant), len(terms))
                    yield replace(result, checked_count=count, agreeing_count=count)


def _iterate_whole_comparisons(
    formula: Formula, terms: tuple[Exact, ...], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Iterator[Comparison]:
    """Yield the comparison by `_COMPARERS`, and one with `a(0) = 1` supplied if that holds."""
    compare = _COMPARERS[formula.form]
    try:
        yield compare(formula, terms, offset, budget, lookup)
    except EvaluationError as error:
        yield Comparison(undecided_reason=str(error))
    if formula.form in EQUATION_FORMS and offset == 1:
        with suppress(EvaluationError):
            result = compare(formula, (1, *terms), 0, budget, lookup)
            if result.holds and result.checked_count > len(terms):
                yield Comparison(len(terms), agreeing_count=len(terms))


def _has_reflection(formula: Formula) -> bool:
    """Return whether `formula` uses a term such as `a(-1-n)`, whose index falls as n grows."""
    parts = (part for term in formula.list_expressions() for part in term.iter_subterms())
    indices = (match_linear_index(part.args[1]) for part in parts if get_callee(part) == "a")
    return any(index and index[0] == "n" and index[1] < 0 for index in indices)


def _list_regular_layouts(formula: Formula, offset: int) -> list[Layout]:
    """Return the layouts that `formula` allows, the most common first."""
    if formula.form is not Form.TRIANGLE:
        return [Layout(offset, (offset,))]
    if formula.start is not None:
        return [Layout(offset, (formula.start, formula.start))]
    if shape := find_row_shape(formula):  # the range may also be one of validity only
        stated = Layout(offset, (shape.first_row, shape.first_column), shape=shape)
        return [stated, *list_table_layouts(offset)]
    return list_table_layouts(offset)


def _iterate_euler_variants(terms: tuple[Exact, ...], offset: int) -> Iterator[tuple[Exact, ...]]:
    """Yield `terms` starting at the transform's leading 1, if they omit it or put 0 before it."""
    if offset == 1:
        yield (1, *terms)
    if terms[:2] == (0, 1):
        yield terms[1:]


def create_lookup(references: Mapping[str, Entry], offsets: Mapping[str, int]) -> ReferenceLookup:
    """Return a lookup in `references`, at `offsets`. Two indices address a triangle by rows."""

    def get_reference(name: str, multi_index: MultiIndex) -> Exact:
        if name not in references:
            raise EvaluationError(
                f"the terms of {name} are not available (try `conjecture fetch oeis`)"
            )
        row, *columns = (index - offsets[name] for index in multi_index)
        position = row * (row + 1) // 2 + columns[0] if columns else row
        is_valid = len(columns) <= 1 and all(0 <= column <= row for column in columns)
        if not (is_valid and 0 <= position < len(references[name].terms)):
            raise MissingTermError(f"{format_term_label(name, multi_index)} is not available")
        return references[name].terms[position]

    return get_reference
