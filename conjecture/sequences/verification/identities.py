"""A bare identity in n, as a check of its sides against the values of one of them."""

from contextlib import suppress

from conjecture.errors import InputError
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.definitions import compute_terms
from conjecture.sequences.formulas.evaluation import Budget
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import EvaluationError, is_exact
from conjecture.sequences.proofs.descriptions import split_chain
from conjecture.sequences.verification.checks import FormulaCheck

_TERM_COUNT = 40
_MAX_START = 10  # the least n at which both sides are defined is searched for up to here


def create_identity_check(text: str, offset: int | None, timeout: float) -> FormulaCheck:
    """Return the check of `text`, from n = `offset` or else from the least natural n possible."""
    chain = f"a(n) = {text}"
    sides = split_chain(parse_formula(chain))
    budget = Budget(seconds=timeout)
    for start in range(_MAX_START + 1) if offset is None else [offset]:
        with suppress(EvaluationError):
            for terms in [tuple(compute_terms(side, start, _TERM_COUNT, budget)) for side in sides]:
                if all(map(is_exact, terms)):
                    return FormulaCheck(text, Entry(terms, offset=start), full_text=chain)
    raise InputError(
        f"`{text[:80]}` is not an equation that is defined at {_TERM_COUNT} consecutive n, "
        "with one side exact. Give the first n with --offset, or check one side against terms."
    )
