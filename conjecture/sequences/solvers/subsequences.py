"""Formulas for the numbers that satisfy conditions, and for an expression at those numbers."""

from collections.abc import Sequence

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.formula import Form, Formula, N, build_conjunction
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs.execution import build_formula
from conjecture.terms import Term


def build_subsequence(
    value: str,
    conditions: Sequence[str],
    first_index: int,
    offset: int,
    helpers: Sequence[str] = (),
    initial: Sequence[Exact] = (),
) -> Formula:
    """Return `initial`, then `value` at each index from `first_index` that meets `conditions`.

    `value` and `conditions` are formula text with `{m}` for the index, and may call `helpers`.
    `first_index` must meet the conditions.
    """
    condition = " and ".join(conditions).format(m="m")
    equations = [
        f"a(n) = {value.format(m='b(n)')}",
        f"b(n) = Min_{{m>=b(n-1)+1, ({condition})}} m",
        *helpers,
        f"b({offset + len(initial)}) = {first_index}",
        *(f"a({index}) = {term}" for index, term in enumerate(initial, offset)),
    ]
    return parse_formula(", ".join(equations))


def build_list_fit(
    conditions: list[Term], accepted: list[int], terms: Sequence[Exact], offset: int
) -> Fit:
    """Return the fit of `conditions`; `accepted` lists their solutions below the second term."""
    initial_count = int(accepted[-1:] != [terms[0]])
    false_positives = [n for n in accepted if n and n != terms[0]]
    is_irregular = false_positives or initial_count
    start = int(terms[initial_count]) if is_irregular else min(int(terms[0]), 1)
    others = [condition for condition in conditions if condition != Term("isprime", (N,))]
    form = Form.PRIMES if 0 < len(others) < len(conditions) else Form.NUMBERS
    start = max(start, 2) if form is Form.PRIMES else start
    condition = build_conjunction(others or conditions)
    return Fit(
        build_formula(form, condition, start, terms[:initial_count], offset),
        Family.SIEVE,
        initial_count,
        irregular_count=initial_count + len(false_positives),
        constant_count=2 * len(conditions) - 1,
    )
