"""Term-by-term comparison of a formula with a sequence, under one layout of its indices.

A recurrence is evaluated on the given earlier terms. Its first wrong value is therefore the same as
if it had run from its initial values, and it can be checked without any.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.arithmetic import divide, is_nonzero
from conjecture.sequences.formulas.definitions import (
    Definitions,
    MultiIndex,
    ReferenceLookup,
    format_term_label,
)
from conjecture.sequences.formulas.evaluation import Budget, is_true
from conjecture.sequences.formulas.formula import Equation, Form, Formula
from conjecture.sequences.formulas.values import (
    EvaluationError,
    Exact,
    MissingTermError,
    ResourceLimitError,
    RoundedFloat,
    UndefinedValueError,
    Value,
    format_number,
    get_bit_size,
    is_exact,
    normalize_value,
)
from conjecture.sequences.io import decimals
from conjecture.sequences.verification.indexing import Layout, ReadingOrder

# After a counterexample, the comparison stops at this many more mismatches or agreeing terms.
_MAX_MISMATCHES = 6
_MAX_LOOKAHEAD = 200
_ESTIMATE_BITS = 20  # after the binary point, to which a quadrature must match a term
_MAX_EARLY_INDICES = 40  # values of n below the offset at which an implicit equation is tried


@dataclass(frozen=True)
class Counterexample:
    """A given term that differs from the formula's value."""

    index: int  # of the term, in reading order from the offset
    term: str  # its label in the formula's notation, such as `T(3,1)`
    expected: str  # the given term
    found: str  # the formula's value

    def to_json(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "term": self.term,
            "expected": self.expected,
            "found": self.found,
        }


@dataclass
class Comparison:
    """The result of `compare_terms`."""

    checked_count: int = 0  # terms that agree, before any counterexample
    counterexample: Counterexample | None = None
    undecided_reason: str | None = None  # why the formula could not be evaluated at some term
    missing_reason: str | None = None  # names the first term that was needed but not available
    agreeing_count: int = 0  # terms that agree, including those after a counterexample
    holds_from: int | None = None  # the index after the last mismatch, if all later terms agree
    first_checked: int | None = None  # the index of the first term that agrees
    defined_from: int | None = None  # the index after the last term at which it is undefined
    note: str | None = None  # a convention that the agreement depends on
    unmatched: str | None = None  # a monomial of a generating function that matches no term
    is_rounded: bool = False  # whether a ball was assumed to equal a rational number

    @property
    def holds(self) -> bool:
        """Whether some term agrees, and none differs or is undecided."""
        return self.checked_count > 0 and not (self.counterexample or self.undecided_reason)


class _MismatchError(Exception):
    """The formula's value certainly differs from the term. The message is that value."""


def compare_terms(
    formula: Formula,
    terms: Sequence[Exact],
    layout: Layout,
    budget: Budget,
    get_reference: ReferenceLookup,
) -> Comparison:
    """Compare `formula` with `terms`, which are indexed by `layout` and must not be empty.

    `get_reference` supplies the terms of other sequences. Evaluation errors, including an exceeded
    `budget`, are reported in the result and not raised.
    """
    if formula.form is Form.NUMBERS and formula.start is None and type(terms[0]) is int:
        formula = replace(formula, start=min(1, terms[0]))
    try:
        result = _Comparator(formula, terms, layout, budget, get_reference).compare()
        if not (result.counterexample and decimals.are_printed_doubles(terms)):
            return result
        # The last digits of a double may be rounding error, so confirm the mismatch without them.
        coarse_terms = [
            RoundedFloat(term, term.error) if isinstance(term, RoundedFloat) else term
            for term in terms
        ]
        coarse = _Comparator(formula, coarse_terms, layout, budget, get_reference).compare()
    except EvaluationError as error:
        return Comparison(undecided_reason=str(error))
    if coarse.counterexample is None:
        reason = (
            f"{result.counterexample.term} differs only after 11 significant digits, "
            "which may be floating-point error in the terms. Give fewer digits"
        )
        return Comparison(
            result.checked_count, undecided_reason=reason, agreeing_count=result.agreeing_count
        )
    return coarse if coarse.checked_count > result.checked_count else result


def _require_equal(value: Value, term: Value, digit_count: int = 15) -> None:
    """Raise _MismatchError, with `digit_count` digits of `value`, if it differs from `term`.

    A decimal `term` is a ball. `value` must overlap it, and must not be much wider.
    """
    if is_exact(value) and is_exact(term):
        if value != term:
            raise _MismatchError(format_number(value))
        return
    value = reals.to_ball(value)
    if not (reals.is_equal(value, term) if is_exact(term) else value.overlaps(term)):
        displayed = value.real if value.imag.contains(0) else value
        raise _MismatchError(f"about {displayed.str(digit_count, radius=False)}")
    if not is_exact(term) and not value.rad() < abs(term) / 10 + 1000 * term.rad():
        raise EvaluationError("the earlier terms have too few digits to determine this one")


def _format_term(term: Exact) -> str:
    return term.text if isinstance(term, RoundedFloat) and term.text else format_number(term)


def format_value(value: Value) -> str:
    """Return the exact number or ball `value` as text."""
    return format_number(value) if is_exact(value) else f"about {value.str(15, radius=False)}"


def has_integral(formula: Formula) -> bool:
    """Return whether `formula` has an integral of numbers, which is estimated and not enclosed."""
    return formula.form not in (Form.GF, Form.EGF) and any(
        part.head == "integral"
        for term in formula.list_expressions()
        for part in term.iter_subterms()
    )


def get_working_precision(terms: Sequence[Exact]) -> int:
    """Return the number of bits with which an irrational expression can be matched to `terms`."""
    sizes = (2 * get_bit_size(t) if is_exact(t) else 4 * len(_format_term(t)) for t in terms)
    return reals.AGREEMENT_BITS + 200 + max(sizes)


def _run_with_increasing_precision(
    check: Callable[[], bool], min_bits: int, agreement_bits: int
) -> tuple[bool, bool]:
    """Run `check` at a precision of `min_bits`, and at higher ones if that is too low.

    Return its result, and whether a ball was assumed to equal a rational number.
    """
    for bits in (min_bits, 8 * min_bits, 64 * min_bits):
        with reals.use_precision(bits, agreement_bits) as assumed_values:
            try:
                return check(), bool(assumed_values)
            except reals.PrecisionError:
                continue
            except _MismatchError:
                if assumed_values:
                    raise ResourceLimitError(
                        "the value differs, but it could not be computed with certainty"
                    ) from None
                raise
    raise reals.PrecisionError


class _Comparator:
    """The state of one comparison.

    A `_check` method returns whether the formula applies at the index, and raises _MismatchError
    if its value differs from the term.
    """

    def __init__(
        self,
        formula: Formula,
        terms: Sequence[Exact],
        layout: Layout,
        budget: Budget,
        get_reference: ReferenceLookup,
    ) -> None:
        self.layout = layout
        self.budget = budget
        self.has_doubles = decimals.are_printed_doubles(terms)
        values = decimals.convert_to_balls(terms)
        self.values = dict(zip(layout.iterate_indices(), values, strict=False))
        self.given_terms = dict(zip(self.values, terms, strict=True))
        self.definitions = Definitions(
            formula, self.values, layout.first_index, budget, get_reference
        )
        self.definitions.earlier_terms = {
            (layout.offset - distance,): term
            for distance, term in enumerate(layout.earlier_terms, 1)
        }
        self.definitions.is_array = layout.order is not ReadingOrder.ROWS
        self.definitions.get_row_length = layout.get_row_length
        self.body_terms = self.definitions.iterate_body_terms(len(self.values))
        self.is_estimate = has_integral(formula)
        # A series is expanded once, so its precision must suit every term.
        self.series_bits = get_working_precision(terms) if formula.body else None
        self.implicit_checks = self._schedule_implicit_checks()

    def _get_precision(self, term: Exact) -> tuple[int, int]:
        """Return the working precision for `term`, and the bits to which a ball must match it."""
        if self.is_estimate and is_exact(term):
            # A multiple of 32 lets terms of similar size share their quadrature nodes.
            return 3 * ((get_bit_size(term) + _ESTIMATE_BITS) // 32 + 2) * 32 - 48, _ESTIMATE_BITS
        return self.series_bits or get_working_precision([term]), reals.AGREEMENT_BITS

    def compare(self) -> Comparison:
        result = Comparison()
        name = self.definitions.target_name
        has_body = self.definitions.formula.body is not None
        check = self._check_body_term if has_body else self._check_equations
        mismatch_count = 0
        for position, (index, term) in enumerate(self.given_terms.items(), self.layout.offset):
            self.definitions.accessed_indices.clear()
            try:
                self.budget.reset_steps()
                applies, is_rounded = _run_with_increasing_precision(
                    partial(check, index), *self._get_precision(term)
                )
                if applies and result.first_checked is None:
                    result.first_checked = position
                result.agreeing_count += applies
                result.checked_count += applies and not mismatch_count
                result.is_rounded |= is_rounded
            except _MismatchError as error:
                result.counterexample = result.counterexample or Counterexample(
                    position, format_term_label(name, index), _format_term(term), str(error)
                )
                result.holds_from = position + 1
                mismatch_count += 1
            except MissingTermError as error:
                # If a leading term depends on one before the first, it is an initial value.
                is_initial = not result.checked_count and str(error).startswith(f"{name}(")
                if not is_initial:
                    result.missing_reason = result.missing_reason or str(error)
                if has_body:
                    break
            except EvaluationError as error:
                reason = f"at {format_term_label(name, index)}, {error}"
                result.undecided_reason = result.undecided_reason or reason
                result.defined_from = position + 1
                if has_body or not isinstance(error, UndefinedValueError):
                    result.holds_from = result.defined_from = None
                    break
            lookahead = result.agreeing_count - result.checked_count
            if mismatch_count > _MAX_MISMATCHES or lookahead > _MAX_LOOKAHEAD:
                result.holds_from = None
                break
        if early_powers := self.definitions.early_powers:
            if early_powers == [(0, 1)] and self.layout.offset == 1:
                result.note = "after the constant term 1"
            else:
                result.unmatched = f"x^{early_powers[0][0]}"
        return result

    def _check_body_term(self, index: MultiIndex) -> bool:
        # A generator that has raised is exhausted, so it cannot be retried at a higher precision.
        if (value := next(self.body_terms, StopIteration)) is StopIteration:
            raise reals.PrecisionError
        if value is not None:
            self._require_term(value, index)
        return value is not None

    def _check_equations(self, index: MultiIndex) -> bool:
        equation_count = sum(check() for check in self.implicit_checks.get(index, ()))
        for value in self.definitions.evaluate_rules(self.definitions.target_name, index):
            self._require_term(value, index)
            equation_count += 1
        return equation_count > 0

    def _require_term(self, value: Value, index: MultiIndex) -> None:
        """Raise _MismatchError if `value` differs from the given term at `index`."""
        term = self.given_terms[index]
        if not isinstance(term, RoundedFloat) or term.text is None:
            return _require_equal(value, self.values[index])
        # Neither rounding nor truncation is off by a whole unit, but a ball includes its boundary.
        distance = abs(value - decimals.get_exact_value(term)) if is_exact(value) else None
        if not self.has_doubles and distance == decimals.get_unit(term):
            raise _MismatchError(format_number(value))
        return _require_equal(value, self.values[index], max(15, len(term.text) + 2))

    def _schedule_implicit_checks(self) -> dict[MultiIndex, list[Callable[[], bool]]]:
        """Return the instances of the implicit equations, by the last term that each one reads."""
        positions = {index: position for position, index in enumerate(self.values)}
        early_indices: list[MultiIndex] = []
        if len(self.layout.first_index) == 1:
            early_indices = [(n,) for n in range(self.layout.offset)[-_MAX_EARLY_INDICES:]]
        accessed_indices = self.definitions.accessed_indices
        checks: dict[MultiIndex, list[Callable[[], bool]]] = {}
        for equation in self.definitions.implicit_equations:
            evaluate_sides = self._compile_sides(equation)
            for index in [*early_indices, *self.values]:
                accessed_indices.clear()
                try:
                    self.budget.reset_steps()
                    if evaluate_sides(index) is None:
                        continue
                except MissingTermError:
                    continue
                except EvaluationError:
                    if index in self.values:  # schedule it, so that `compare` reports the error
                        accessed_indices.append(index)
                if accessed_indices:
                    last_index = max(accessed_indices, key=positions.__getitem__)
                    if (self.definitions.target_name, last_index) in self.definitions.initial_rules:
                        continue  # an initial value overrides the equation
                    check = partial(self._check_implicit, evaluate_sides, index, last_index)
                    checks.setdefault(last_index, []).append(check)
        return checks

    def _compile_sides(
        self, equation: Equation
    ) -> Callable[[MultiIndex], tuple[Value, Value] | None]:
        """Return a function from an index to both sides' values, or None if the guard is false."""
        names = "nk"[: len(self.layout.first_index)]
        left, right = map(self.definitions.compile, (equation.left, equation.right))
        guard = equation.guard and self.definitions.compile(equation.guard)

        def evaluate_sides(index: MultiIndex) -> tuple[Value, Value] | None:
            variables = dict(zip(names, index, strict=True))
            if guard and not is_true(guard(variables)):
                return None
            return left(variables), right(variables)

        return evaluate_sides

    def _check_implicit(
        self,
        evaluate_sides: Callable[[MultiIndex], Value],
        index: MultiIndex,
        last_index: MultiIndex,
    ) -> bool:
        left, right = evaluate_sides(index)
        residual = left - right
        if not is_nonzero(normalize_value(residual)):
            return True
        # If the equation is linear in its last term, one secant step gives the value it requires.
        given_value = self.values[last_index]
        try:
            self.values[last_index] = normalize_value(given_value + 1)
            shifted_left, shifted_right = evaluate_sides(index)
            slope = normalize_value(shifted_left - shifted_right - residual)
            solution = normalize_value(given_value - divide(residual, slope))
            self.values[last_index] = solution
            is_solved = is_exact(solution) and len(set(evaluate_sides(index))) == 1
        except EvaluationError, TypeError:
            is_solved = False
        finally:
            self.values[last_index] = given_value
        if is_solved:
            raise _MismatchError(format_number(solution))
        sides = (format_number(side) if is_exact(side) else str(side) for side in (left, right))
        raise _MismatchError(" = ".join(sides))
