"""Decimal terms as balls that use every given digit.

`3.14159` stands for a number less than 10^-5 away, so it may be rounded or truncated. Terms that
are printed doubles also get a few units of the double's last bit.
"""

from collections.abc import Sequence
from decimal import Decimal

from flint import acb, arb, fmpq

from conjecture.sequences.formulas import reals
from conjecture.sequences.formulas.values import RoundedFloat, Value, get_bit_size, parse_number

_DOUBLE_TOLERANCE = fmpq(1, 2**49)  # relative; at least 8 units in the last bit
_MIN_DOUBLE_DIGITS = 15


def get_exact_value(term: RoundedFloat) -> fmpq:
    """Return the rational number that `term.text` spells."""
    if term.text and "/" in term.text:
        return fmpq(parse_number(term.text))
    return fmpq(*Decimal(term.text or float(term)).as_integer_ratio())


def get_unit(term: RoundedFloat) -> fmpq:
    """Return the value of a 1 in the last digit of `term`."""
    return fmpq(10) ** term.exponent


def are_printed_doubles(terms: Sequence[Value]) -> bool:
    """Return whether `terms` look like doubles printed in full, and so carry rounding errors."""
    texts = [t.text for t in terms if isinstance(t, RoundedFloat) and t.text and "/" not in t.text]
    digit_counts = [len(Decimal(text).as_tuple().digits) for text in texts]
    return max(digit_counts, default=0) >= _MIN_DOUBLE_DIGITS and all(
        Decimal(text) in (Decimal(repr(float(text))), Decimal(f"{float(text):.{count - 1}e}"))
        for text, count in zip(texts, digit_counts, strict=True)
    )


def convert_to_balls(terms: Sequence[Value]) -> list[Value]:
    """Return `terms` with each `Rounded` replaced by a ball that contains its true value."""
    tolerance = _DOUBLE_TOLERANCE * are_printed_doubles(terms)

    def convert_term(term: RoundedFloat) -> acb:
        if term.text is None:
            return acb(arb(term, term.error))
        value = get_exact_value(term)
        with reals.use_precision(get_bit_size(value) + get_bit_size(get_unit(term)) + 64):
            return acb(arb(value) + arb(0, max(get_unit(term), tolerance * abs(value))))

    return [convert_term(term) if isinstance(term, RoundedFloat) else term for term in terms]
