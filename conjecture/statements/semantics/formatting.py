"""The printed form of values. An explicit value is printed as a term that parses."""

from itertools import batched

from conjecture.statements.semantics.arithmetic import find_complex_parts
from conjecture.statements.semantics.functions import is_function, is_sequence, list_items
from conjecture.statements.semantics.sets import is_relation
from conjecture.statements.semantics.values import (
    Ball,
    LazySet,
    OpaqueValue,
    Structure,
    Surd,
    Value,
    compute_complexity,
    get_members,
    get_pairs,
    is_natural,
    is_rational,
    split_pair,
)

DESCRIPTION = "description"  # the property of an opaque value that holds its printed form


def format_value(
    value: Value, *, as_set: bool = False, use_numbers: bool = False, use_pairs: bool = False
) -> str:
    """Return one of the notations for `value`; a set may also be a number or a pair.

    `as_set` lists the members of `value` itself. At any depth, `use_numbers` writes negative and
    fractional numbers as numbers, and `use_pairs` writes pairs as `[x, y]`.
    """
    if isinstance(value, OpaqueValue):
        return _format_opaque_value(value)
    if isinstance(value, Surd):
        return _format_sum([(x, f"sqrt {r}" if r > 1 else "") for r, x in value.terms])
    if isinstance(value, float):
        return "+infty" if value > 0 else "-infty"
    if not as_set and (is_natural(value) or (use_numbers and is_rational(value))):
        return str(value)
    if not as_set and use_pairs and (coordinates := split_pair(value)):
        return f"[{', '.join(format_value(x, use_numbers=use_numbers) for x in coordinates)}]"
    if is_natural(value) and value > 12:
        return str(value)

    def compute_sort_key(member: Value) -> tuple[tuple[float, str], ...]:
        return tuple(map(compute_complexity, (use_pairs and split_pair(member)) or [member]))

    texts = (
        format_value(member, use_numbers=use_numbers, use_pairs=use_pairs)
        for member in sorted(get_members(value), key=compute_sort_key)
    )
    return "{" + ", ".join(texts) + "}"


def format_number(value: Value) -> str:
    """Return `value` as a number, with `<i>` for the imaginary unit."""
    if isinstance(value, frozenset) and (parts := find_complex_parts(value)):
        return _format_sum([(parts[0], ""), (parts[1], "<i>")])
    return format_value(value, use_numbers=True)


def _format_sum(terms: list[tuple[Value, str]]) -> str:
    """Return the sum of each coefficient times its factor, which may be empty."""
    summands = []
    for coefficient, factor in terms:
        text = (
            f"({format_value(coefficient)})" if isinstance(coefficient, Surd) else str(coefficient)
        )
        if factor:
            text = {"1": factor, "-1": f"- {factor}"}.get(text, f"{text} * {factor}")
        if coefficient != 0:
            summands.append(text)
    return " + ".join(summands).replace("+ - ", "- ").replace("+ -", "- ")


def format_sequence(value: Value) -> str:
    """Return a finite sequence as `<*x, y*>`, and likewise its items that are sequences."""
    if (
        not isinstance(value, frozenset)
        or not is_relation(value)
        or not is_function(value)
        or not is_sequence(value)
    ):
        return format_number(value)
    # The notation takes at most three items.
    batches = batched(map(format_sequence, list_items(value)), 3, strict=False)
    return " ^ ".join(f"<*{', '.join(batch)}*>" for batch in batches)


def format_relation(relation: Value, use_numbers: bool) -> str:
    pairs = sorted(get_pairs(relation), key=lambda pair: tuple(map(compute_complexity, pair)))
    texts = (", ".join(format_value(x, use_numbers=use_numbers) for x in pair) for pair in pairs)
    return "{" + ", ".join(f"[{text}]" for text in texts) + "}"


def _format_opaque_value(value: OpaqueValue) -> str:
    if DESCRIPTION in value.properties:
        return value.properties[DESCRIPTION]
    match value:
        case Ball(enclosure=enclosure):
            return f"about {enclosure.str(15, radius=False)}"
        case Structure(description=description, fields=fields):
            texts = (format_value(field, as_set=True, use_pairs=True) for field in fields.values())
            return description or f"(# {', '.join(texts)} #)"
        case LazySet(key=str(name)):
            return name
        case LazySet(key=("interval", includes_low, includes_high, low, high)):
            endpoints = f"{format_number(low)}, {format_number(high)}"
            return f"{'[' if includes_low else ']'}.{endpoints}.{']' if includes_high else '['}"
        case LazySet(key=(str(name), *arguments)):
            return f"{name}({', '.join(format_value(x, use_numbers=True) for x in arguments)})"
    return "a set that the statement defines"
