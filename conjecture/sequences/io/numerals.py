"""Parsing terms as people type them: `1, 2, 4, ...`, `{1; -2; 3/4}`, `1 2 4`, `0.5, 1.25e-3`.

An ambiguous comma or point is an error. `location` is the `path:line` that an error names.
"""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from conjecture.errors import InputError
from conjecture.sequences.entry import UNKNOWN_TERM, Entry, create_entry
from conjecture.sequences.formulas.values import (
    MAX_DIGITS,
    Exact,
    RoundedFloat,
    parse_number,
    to_float,
)
from conjecture.tables import GROUPED_NUMBER, make_cell_error, normalize_integer, normalize_line

MAX_TERMS = 1_000_000
MAX_UNKNOWN_TERMS = 5_000

_NUMBER = re.compile(r"([-+]?(?:0|[1-9][0-9]*))(?:(/0*[1-9][0-9]*)|\.00?)?")
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_DOT_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_MIN_RELATIVE_ERROR = 1e-11  # the last digits of a floating-point result are seldom correct
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")


def split_fields(line: str) -> list[str]:
    """Split `line` into one field for each term, without brackets, quotes or a final `...`."""
    line = normalize_line(line).rstrip(" \t\n[]{}()")
    if not re.search(r"\..*[\s,]-?[0-9]+\.$", line[-200:]):  # among floats, `5.` is one too
        line = line.rstrip(" .").removesuffix("etc")
    line = line.strip(" \t,;|[]{}()")
    if '"' in line:
        parts = re.findall(r'"([^"]*)"|([^\s,;|"]+)', line)
        return [(quoted or bare).strip() for quoted, bare in parts]
    # With a second kind of separator in the line, a comma between digits is part of a number.
    if re.search(r"[;\t]|,\s|[0-9]\s+[-+]?[0-9]", line):
        pieces = re.split(r"\s*[;|]\s*|\s*,\s+|\s+,|[ \t]+", line)
        is_ambiguous = ";" in line or any(map(GROUPED_NUMBER.fullmatch, pieces))
        if is_ambiguous:
            return pieces
    return _SEPARATOR.split(line) if line else []


def parse_exact_term(field: str, location: str) -> Exact:
    """Return the integer or fraction in `field`."""
    if len(field) > MAX_DIGITS:
        raise InputError(f"{location}: a term has over {MAX_DIGITS:,} digits. Give fewer terms.")
    if match := _NUMBER.fullmatch(field):
        return parse_number(match[1] + (match[2] or ""))
    if digits := normalize_integer(field):
        return int(digits)
    raise make_cell_error(
        field, location, "is not a number. Give integers or fractions, such as 1,2,4,7"
    )


def parse_exact_terms(values: list[str], location: str) -> tuple[Exact, ...]:
    if not values:
        raise InputError(f"{location}: there are no terms. Give some, such as 1,2,4,7,11,16.")
    if len(values) > MAX_TERMS:
        raise InputError(f"{location}: there are over {MAX_TERMS:,} terms. Give fewer.")
    return tuple(parse_exact_term(value, location) for value in values)


def parse_located_fields(
    located_fields: Sequence[tuple[str, str]], location: str
) -> tuple[Exact, ...]:
    """Parse (field, location) pairs. If any field is a decimal, each term is a `RoundedFloat`."""
    if not 0 < len(located_fields) <= MAX_TERMS:
        return parse_exact_terms([field for field, _ in located_fields], location)
    decimals = [
        x for x in located_fields if _DECIMAL.fullmatch(x[0]) and not _NUMBER.fullmatch(x[0])
    ]
    if all(normalize_integer(field) for field, _ in decimals):
        return tuple(parse_exact_term(*located) for located in located_fields)
    if all(x[0].endswith(".000") for x in located_fields) and not all(
        _DOT_GROUPED.match(x[0]) for x in located_fields
    ):
        return parse_located_fields(
            [(field + "0", field_location) for field, field_location in located_fields], location
        )  # `%.3f`, not grouping
    values = [
        float(f) if _DECIMAL.fullmatch(f) else to_float(parse_exact_term(f, field_location))
        for f, field_location in located_fields
    ]
    _reject_formatted_integers(located_fields, decimals, values)
    for (field, field_location), value in zip(located_fields, values, strict=True):
        if abs(value) >= 1e150 or (
            abs(value) < 1e-150 and field.lower().partition("e")[0].strip("+-.0")
        ):
            raise InputError(
                f"{field_location}: `{field[:40]}` is outside 1e-150 to 1e150. Rescale the terms."
            )
    # Trailing zeros are often dropped, so all terms get the highest precision.
    decimal_tuples = [Decimal(field).as_tuple() for field, _ in decimals]
    digits = max(len(x.digits) for x in decimal_tuples)
    min_exponent = min(int(x.exponent) for x in decimal_tuples)
    unit_exponents = (
        max(min_exponent, math.floor(math.log10(abs(x))) + 1 - digits) if x else min_exponent
        for x in values
    )
    return tuple(
        RoundedFloat(
            x, max(10.0 ** max(exponent, -200), _MIN_RELATIVE_ERROR * abs(x)), field, exponent
        )
        for x, exponent, (field, _) in zip(values, unit_exponents, located_fields, strict=True)
    )


def _reject_formatted_integers(
    located_fields: Sequence[tuple[str, str]], decimals: list[tuple[str, str]], values: list[float]
) -> None:
    """Raise InputError if `decimals` may be formatted integers, such as 1.2E+15 or 1.024."""
    field, location = decimals[0]
    if len(decimals) < len(located_fields) and all(abs(float(f)) >= 1e11 for f, _ in decimals):
        for decimal in decimals:
            parse_exact_term(*decimal)
    if all(_DOT_GROUPED.fullmatch(f) for f, _ in decimals):
        grouped = [
            x * (1000 if "." in f else 1) for (f, _), x in zip(located_fields, values, strict=True)
        ]
        has_large_integer = any(
            abs(x) >= 100 for (f, _), x in zip(located_fields, values, strict=True) if "." not in f
        )
        rises_if_grouped = grouped == sorted(grouped) and values != sorted(values)
        if rises_if_grouped or has_large_integer or all(f.endswith(".000") for f, _ in decimals):
            raise InputError(
                f"{location}: the point in `{field}` may be a thousands separator. "
                "Remove it if so, or else add a 0 after the last digit."
            )


def parse_row(values: Sequence[str], location: str) -> tuple[Exact, ...]:
    """Parse the fields `values` of one line, which may be exact or decimal."""
    return parse_located_fields([(value, location) for value in values], location)


def parse_located_entry(located_fields: Sequence[tuple[str, str]], location: str) -> Entry:
    """Parse (field, location) pairs like `parse_located_fields`, where `?` is an unknown term."""
    known = [located for located in located_fields if located[0] != UNKNOWN_TERM]
    terms = parse_located_fields(known, location)
    if len(known) == len(located_fields):
        return Entry(terms)
    check_unknown_count(len(located_fields) - len(known), location)
    values = iter(terms)
    entry = create_entry([None if f == UNKNOWN_TERM else next(values) for f, _ in located_fields])
    if entry.later_terms and isinstance(terms[0], RoundedFloat):
        raise InputError(f"{location}: decimals cannot have unknown terms. Give consecutive ones.")
    return entry


def check_unknown_count(count: int, location: str) -> None:
    if count > MAX_UNKNOWN_TERMS:
        raise InputError(
            f"{location}: over {MAX_UNKNOWN_TERMS:,} terms are missing. Give consecutive terms."
        )


def parse_entry(values: Sequence[str], location: str) -> Entry:
    """Parse the fields `values` of one line, which may be exact, decimal or `?`."""
    return parse_located_entry([(value, location) for value in values], location)


def parse_integer(field: str, location: str, description: str) -> int:
    """Parse an index or offset. `description` names `field` in the error message."""
    value = parse_exact_term(field, location)
    if type(value) is not int or abs(value) > 10**18:
        raise InputError(
            f"{location}: {description} `{field[:40]}` should be an integer below 10^18."
        )
    return value
