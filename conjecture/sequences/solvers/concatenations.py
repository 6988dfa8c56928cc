"""Concatenated lists, such as the digits of the primes, or the divisors of each integer."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from conjecture.sequences.fitting.fit import Family, Fit
from conjecture.sequences.formulas.definitions import reject_reference
from conjecture.sequences.formulas.evaluation import Budget, CompiledTerm, Evaluator
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.number_theory import to_digits
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.solvers.builder import parse_table_entry
from conjecture.sequences.solvers.subsequences import build_subsequence

_KEY_LENGTH = 14
_MAX_FIT_COUNT = 3
_MAX_ROW = 30
_MAX_TERM = 500
_BASES = (10, *range(2, 10))
_NUMBERS = (  # whose digits are joined
    *("{n}", "2*{n}-1", "prime({n})", "composite({n})", "lucky({n})", "{n}!"),
    *(f"{name}({{n}})" for name in ("Fibonacci", "Lucas", "triangular", "Catalan", "partitions")),
    *(f"{factor}*{{n}}" for factor in range(2, 10)),
    *(f"{{n}}^{exponent}" for exponent in range(2, 6)),
    *(f"{base}^{{n}}" for base in range(2, 13)),
    *(f"{base}^({{n}}-1)" for base in range(2, 13)),
)
# Row n has a value for each k in 1..n that satisfies a condition.
_CONDITIONS = (
    *("{n} mod {k} = 0", "{n} mod {k} != 0", "gcd({n},{k}) = 1", "gcd({n},{k}) > 1"),
    *(
        f"{{n}} mod {{k}} = 0 and {condition}"
        for condition in (
            *("{k} < {n}", "{k} > 1", "{k} > 1 and {k} < {n}", "isprime({k})", "{k}^2 <= {n}"),
            *("{k} mod 2 = 1", "{n} mod 2 = 1", "{n} mod 2 = 0", "mu({k}) != 0"),
            *("gcd({k},{n}/{k}) = 1", "omega({k}) = 1", "omega({k}) = 1 and gcd({k},{n}/{k}) = 1"),
        )
    ),
    *("gcd({n},{k}) = 1 and {k} < {n}", "gcd({n},{k}) = 1 and 2*{k} <= {n}"),
    *("gcd({n},{k}) = 1 and ({n}+{k}) mod 2 = 1", "bitand({n},{k}) = {k}"),
    *("bitand({n},{k}) = {k} and hammingweight({k}) = 1", "isprime({n}) and isprime({k})"),
)
_VALUES = (
    *("{k}", "{n}", "{n} - {k}", "{n} + {k}", "{n}*{k}", "{n}^2 + {k}^2", "{n}^2 - {k}^2"),
    *("floor({n}/{k})", "valuation({n},max({k},2))", "logint({k},2)", "primepi({k})"),
    *("phi({k})", "mu({k})", "tau({k})", "sigma({k})"),
)

type _Builder = Callable[[int], Formula]  # from the offset
type _Entry = tuple[list[Exact], _Builder]  # with the first terms


def _compile_text(text: str) -> CompiledTerm:
    term = parse_table_entry(f"({text.format(n='n', k='k')})", "nk")
    return Evaluator(reject_reference, Budget()).compile(term)


def _create_digit_builder(text: str, base: int, start: int, is_reversed: bool) -> _Builder:
    """In the formula, b(n) is the index of the number, and c(n) counts its remaining digits."""
    number = f"({text.format(n='b(n)')})"
    last_position = f"logint({number},{base})"
    position = f"({last_position}-c(n))" if is_reversed else "c(n)"
    return lambda offset: parse_formula(
        f"a(n) = floor({number}/{base}^{position}) mod {base}, "
        f"b(n) = b(n-1) + [c(n-1) = 0], "
        f"c(n) = ifelse(c(n-1) > 0,c(n-1)-1,{last_position}), "
        f"b({offset - 1}) = {start - 1}, c({offset - 1}) = 0"
    )


def _generate_digit_entries() -> Iterator[_Entry]:
    for text in _NUMBERS:
        evaluate = _compile_text(text)
        numbers = [evaluate({"n": n}) for n in range(1, _KEY_LENGTH + 2)]
        for base in _BASES:
            numerals = [to_digits(number, base) for number in numbers]
            for start, step in itertools.product((1, 2), (-1, 1)):
                digits = [digit for numeral in numerals[start - 1 :] for digit in numeral[::step]]
                yield digits, _create_digit_builder(text, base, start, step > 0)


def _create_row_builder(value: str, condition: str, index: int, is_reversed: bool) -> _Builder:
    """In the formula, f(m) and g(m) are the row and the column of cell m of a triangle."""
    column = "triangular(f(n)) + 1 - n" if is_reversed else "n - triangular(f(n)-1)"
    helpers = "f(n) = round(sqrt(2*n))", f"g(n) = {column}"
    value, condition = (text.format(n="f({m})", k="g({m})") for text in (value, condition))
    return lambda offset: build_subsequence(value, [condition], index, offset, helpers)


def _generate_row_entries() -> Iterator[_Entry]:
    values = {text: _compile_text(text) for text in _VALUES}
    for condition, step in itertools.product(_CONDITIONS, (1, -1)):
        test = _compile_text(condition)
        cells = ({"n": n, "k": k} for n in range(1, _MAX_ROW) for k in range(1, n + 1)[::step])
        selected = ((index, cell) for index, cell in enumerate(cells, 1) if test(cell))
        first = list(itertools.islice(selected, _KEY_LENGTH + 1))
        for text, evaluate in values.items():
            terms = [evaluate(cell) for _, cell in first]
            for start in (0, 1):
                yield terms[start:], _create_row_builder(text, condition, first[start][0], step < 0)


@cache
def _index_builders() -> dict[tuple[Exact, ...], list[_Builder]]:
    """Return the builders of the formulas by their first `_KEY_LENGTH` terms."""
    index: dict[tuple[Exact, ...], list[_Builder]] = {}
    for terms, build in itertools.chain(_generate_digit_entries(), _generate_row_entries()):
        index.setdefault(tuple(terms[:_KEY_LENGTH]), []).append(build)
    return index


def find_fits(terms: Sequence[Exact], offset: int) -> Iterator[Fit]:
    """Yield the first concatenations that start like `terms`."""
    key = tuple(terms[:_KEY_LENGTH])
    is_small = all(type(term) is int and abs(term) < _MAX_TERM for term in key)
    if is_small and len(key) == _KEY_LENGTH and len(set(key)) > 1:
        for build in _index_builders().get(key, [])[:_MAX_FIT_COUNT]:
            yield Fit(build(offset), Family.SUBSEQUENCE, 0, 0, 3)
