"""Proof of a statement about integers by a case split on the residues of its variables.

The cases are the integers of small absolute value, one by one, and each residue class of the larger
ones. The modulus starts at 1 and grows by what the evaluation of an undecided case required.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product

from flint import fmpz

from conjecture.statements.core import logic
from conjecture.statements.semantics.compiler import StepLimitError, list_type_literals
from conjecture.statements.semantics.evaluator import Evaluator
from conjecture.statements.semantics.interpretations import INTEGER, NATURAL
from conjecture.statements.semantics.residue_arithmetic import AbstractInteger, ResidueArithmetic
from conjecture.statements.semantics.values import Value
from conjecture.terms import Term

MAX_CASES = 30_000  # in one split; all splits together get twice as many steps
MAX_SECONDS = 1.0
MAX_REFINEMENTS = 4
EQUATION_MODULI = (4, 3, 8, 5, 7, 9, 16)  # to try for an equation, which names no modulus


def prove_by_residues(evaluator: Evaluator, formula: Term) -> int | None:
    """Return the modulus of a case split that proves the well-typed `formula`, or None."""
    binders, literals = logic.split_negation(formula)
    scope = evaluator.typer.bind_variables(binders)
    are_natural = [bool(list_type_literals(evaluator, x, NATURAL)) for x in scope.values()]
    if not scope or not all(
        is_natural or list_type_literals(evaluator, variable, INTEGER)
        for variable, is_natural in zip(scope.values(), are_natural, strict=True)
    ):
        return None
    arithmetic = evaluator.memoize(ResidueArithmetic, ResidueArithmetic)
    abstract_evaluator = evaluator.memoize(
        arithmetic, lambda: Evaluator(evaluator.typer, arithmetic.build_interpretations())
    )
    guards = [logic.make_type_guard(type_, variable) for variable, type_ in binders]
    negation = evaluator.typer.intern_term(logic.conjoin([*guards, *literals]), scope)
    evaluate_negation = abstract_evaluator.compile_formula(negation, False)
    numerals = map(int, filter(logic.is_numeral, logic.collect_symbols(formula)))
    largest_numeral = max(numerals, default=0)

    def holds_in_all_cases(modulus: int, threshold: int) -> bool:
        if math.prod((modulus + threshold) * (2 - x) for x in are_natural) > MAX_CASES:
            return False
        for case in product(*(_iter_cases(modulus, threshold, x) for x in are_natural)):
            abstract_evaluator.consume_step()
            if evaluate_negation(dict(zip(scope, case, strict=True))) is not False:
                return False
        return True

    def is_proof(modulus: int) -> bool:
        arithmetic.reset(modulus)
        thresholds = (0, max(largest_numeral, modulus) + 1)
        return any(holds_in_all_cases(modulus, threshold) for threshold in thresholds)

    abstract_evaluator.reset(2 * MAX_CASES, MAX_SECONDS)
    with suppress(StepLimitError):
        return _search_modulus(arithmetic, is_proof)
    return None


def _search_modulus(arithmetic: ResidueArithmetic, is_proof: Callable[[int], bool]) -> int | None:
    modulus = 1
    for _ in range(MAX_REFINEMENTS + 1):
        if is_proof(modulus):
            return modulus
        required = arithmetic.required_modulus
        if not 1 < required <= MAX_CASES:
            break
        # Euler's theorem gives the period of a power. A quotient loses a factor of the modulus.
        period = int(fmpz(required).euler_phi()) if arithmetic.has_variable_exponent else 1
        refined = math.lcm(modulus, required, period)
        modulus = refined if refined > modulus else modulus * required
    if arithmetic.has_undecided_equation:
        return next(filter(is_proof, EQUATION_MODULI), None)
    return None


def _iter_cases(modulus: int, threshold: int, is_natural: bool) -> Iterator[Value]:
    """Yield values that cover the integers, or the natural numbers, for one variable."""
    for start in range(threshold, threshold + modulus):
        yield AbstractInteger(start % modulus, modulus, start, math.inf)
        if not is_natural:
            yield AbstractInteger((-1 - start) % modulus, modulus, -math.inf, -1 - start)
    yield from range(0 if is_natural else -threshold, threshold)
