"""Comparison of terms with an equation for their generating function, or with a bivariate one."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.arithmetic import is_nonzero
from conjecture.sequences.formulas.definitions import (
    Definitions,
    MultiIndex,
    ReferenceLookup,
    format_term_label,
)
from conjecture.sequences.formulas.evaluation import Budget, get_coefficient
from conjecture.sequences.formulas.formula import (
    ELLIPSIS,
    GF_NAME,
    Form,
    Formula,
    X,
    build_call,
    flatten_conjunction,
    get_callee,
)
from conjecture.sequences.formulas.series import Series
from conjecture.sequences.formulas.series_equations import SeriesEquation
from conjecture.sequences.formulas.series_forms import mentions_sequence
from conjecture.sequences.formulas.values import EvaluationError, Exact, Value, is_exact
from conjecture.sequences.verification.comparison import (
    Comparison,
    Counterexample,
    compare_terms,
    format_value,
    get_working_precision,
)
from conjecture.sequences.verification.indexing import Layout, list_table_layouts

_SAMPLED_TERM_COUNT = 3  # if an equation constrains this many last terms, it constrains all


def compare_series_equations(
    formula: Formula, terms: Sequence[Exact], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Comparison:
    """Compare `terms` with the initial values and with each equation of `formula`."""
    assert formula.body is not None
    layout = Layout(offset, (offset,))
    explicit_form = Form.EGF if formula.form is Form.EGF_EQUATION else Form.GF
    results = []
    for equation in flatten_conjunction(formula.body):
        left, right = equation.args
        if left == build_call(GF_NAME, X) and not mentions_sequence(right, formula.equations):
            explicit = replace(formula, form=explicit_form, body=right)
            results.append(compare_terms(explicit, terms, layout, budget, lookup))
            continue
        definitions = Definitions(formula, {}, (offset,), budget, lookup)
        with reals.use_precision(get_working_precision(terms)):
            result = _compare_equation(definitions.compile_series_equation(equation), terms, offset)
        is_truncated = ELLIPSIS in equation.iter_subterms()
        result.missing_reason = "`...` omits the later coefficients" if is_truncated else None
        results.append(result)
    if any(get_callee(equation.left) == "a" for equation in formula.equations):
        initial_values = Formula(Form.TERMS, formula.equations)
        results.append(compare_terms(initial_values, terms, layout, budget, lookup))
    failures = (result for result in results if result.counterexample)
    undecided = (result for result in results if result.undecided_reason)
    best = max(results, key=lambda result: result.checked_count)
    return next(itertools.chain(failures, undecided), best)


def _compare_equation(equation: SeriesEquation, terms: Sequence[Exact], offset: int) -> Comparison:
    if not all(map(is_exact, terms)):
        return Comparison(undecided_reason="an equation for a series needs exact terms")
    order = equation.find_determined_order(terms)
    if order is None:
        return _locate_counterexample(equation, terms, offset)
    constrained = (equation.constrains_term(terms, i, order) for i in reversed(range(len(terms))))
    last_flags = list(itertools.islice(constrained, _SAMPLED_TERM_COUNT))
    count = len(terms) if all(last_flags) else sum(last_flags) + sum(constrained)
    return Comparison(count, agreeing_count=count)


def _locate_counterexample(
    equation: SeriesEquation, terms: Sequence[Exact], offset: int
) -> Comparison:
    """Return the failure at the end of the shortest prefix of `terms` that `equation` excludes."""

    def is_refuted(position: int) -> bool:
        try:
            return equation.find_determined_order(terms[: position + 1]) is None
        except EvaluationError:
            return False

    position = bisect.bisect_left(range(len(terms) - 1), True, key=is_refuted)
    try:
        required = format_value(equation.solve_next_term(terms[:position]))
    except EvaluationError:
        required = "a contradiction"
    index = offset + position
    counterexample = Counterexample(index, f"a({index})", format_value(terms[position]), required)
    return Comparison(position, counterexample, agreeing_count=position)


def compare_bivariate(
    formula: Formula, terms: Sequence[Exact], offset: int, budget: Budget, lookup: ReferenceLookup
) -> Comparison:
    """Compare `terms` with the coefficients of `formula`, in the layout that fits them best."""
    if not all(map(is_exact, terms)):
        return Comparison(undecided_reason="a bivariate generating function needs exact terms")
    definitions = Definitions(formula, {}, (offset, 0), budget, lookup)
    root = math.isqrt(2 * len(terms)) + 1
    best = Comparison()
    with reals.use_precision(get_working_precision(terms)):
        # The first size suits a regular table, and the second most irregular ones.
        for size in (root + 1, 5 * root // 2):
            rows = definitions.expand_bivariate(size, max(offset, 0) + size)

            def get_value(index: MultiIndex, rows: list[Value] = rows) -> Value:
                if not 0 <= index[0] - offset < len(rows):
                    raise EvaluationError("the rows are too short")
                return get_coefficient(rows[index[0] - offset], index[1])

            orders = [layout.iterate_indices() for layout in list_table_layouts(offset)]
            orders += [_iterate_support(rows, offset, column) for column in (0, 1, None)]
            for indices in orders:
                indices, visited = itertools.tee(indices)
                result = _compare_coefficients(get_value, indices, terms, offset)
                if result.holds:
                    result.unmatched = _find_unmatched(rows, offset, visited, len(terms))
                    return result
                best = max(best, result, key=lambda r: (r.agreeing_count, bool(r.counterexample)))
            if best.counterexample and best.agreeing_count < 2:
                break
    return best


def _iterate_support(rows: list[Value], offset: int, column: int | None) -> Iterator[MultiIndex]:
    """Yield each row's indices up to its degree, from `column` or else from its valuation."""
    for n, row in enumerate(rows, offset):
        low, high = (
            (row.shift, row.shift + row.unit.length()) if _is_nonzero_series(row) else (0, 1)
        )
        low = low if column is None else column
        yield from ((n, k) for k in range(int(low), max(int(high), int(low) + 1)))


def _find_unmatched(
    rows: list[Value], offset: int, indices: Iterator[MultiIndex], term_count: int
) -> str | None:
    """Return a monomial of `rows` that is not among `indices`, if those list a triangle by rows.

    Only the rows that the first `term_count` indices complete are examined.
    """
    visited = list(itertools.islice(indices, term_count))
    if visited != sorted(visited):
        return None
    visited_set = set(visited)
    for n, k in _iterate_support(rows[: visited[-1][0] - offset], offset, None):
        if (n, k) not in visited_set and is_nonzero(get_coefficient(rows[n - offset], k)):
            return f"x^{n}*y^{k}"
    return None


def _is_nonzero_series(value: Value) -> bool:
    return isinstance(value, Series) and not value.unit.is_zero()


def _compare_coefficients(
    get_value: Callable[[MultiIndex], Value],
    indices: Iterator[MultiIndex],
    terms: Sequence[Exact],
    offset: int,
) -> Comparison:
    result = Comparison()
    for position, term in enumerate(terms):
        try:
            index = next(indices, (offset - 1, 0))
            value = get_value(index)
        except EvaluationError as error:
            result.undecided_reason = str(error)
            break
        if not is_nonzero(value - term):
            result.agreeing_count += 1
            result.checked_count += not result.counterexample
        elif not result.counterexample:
            label = format_term_label("T", index)
            result.counterexample = Counterexample(
                offset + position, label, format_value(term), format_value(value)
            )
    return result
