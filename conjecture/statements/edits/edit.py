"""An edit is a set of rewrite steps, applied simultaneously to a statement's prefix form.

    positive/1 -> negative/1 #0    a symbol pattern: the holes are its arguments, edited recursively
    +/2 #0 1/0 -> -/2 #0 1/0       a subterm or type pattern: the holes are its variables

A site is an index at which a step's pattern matches. `?new1` is a fresh variable, such as the
lattice that is quantified when a statement about sets becomes one about lattice elements.
"""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from conjecture.statements.edits.prefix_form import (
    HOLES,
    PrefixForm,
    fill_template,
    is_symbol,
    is_type,
    list_variables,
)

FRESH_PREFIX = "?new"


class Step(NamedTuple):
    pattern: str  # one symbol, or a template of several space-separated tokens
    replacement: str
    occurrence: int = 0  # the only site to rewrite, counted from 1; 0 rewrites every site


Edit = tuple[Step, ...]  # sorted


@cache
def get_symbols(template: str) -> frozenset[str]:
    return frozenset(filter(is_symbol, template.split()))


@cache
def get_step_additions(step: Step) -> frozenset[str]:
    """Return the symbols in the replacement of `step` that are not in its pattern."""
    return get_symbols(step.replacement) - get_symbols(step.pattern)


@lru_cache(maxsize=1 << 16)
def get_added_symbols(edit: Edit) -> frozenset[str]:
    """Return the union of `get_step_additions` over the steps of `edit`."""
    return frozenset().union(*map(get_step_additions, edit))


@cache
def _get_step_size(step: Step) -> int:
    tokens = f"{step.pattern} {step.replacement}".split()
    return 2 if is_type(tokens[0]) else sum(token[0] != "#" for token in tokens)


@lru_cache(maxsize=1 << 16)
def get_edit_size(edit: Edit) -> int:
    """Count the tokens of `edit` other than holes. Replacing one symbol or one type counts 2."""
    return sum(map(_get_step_size, edit))


def is_applicable(step: Step, form: PrefixForm) -> bool:
    return len(form.sites.get(step.pattern, ())) >= max(step.occurrence, 1)


def find_sites(step: Step, form: PrefixForm) -> list[int]:
    """Return the indices of `form` that `step` rewrites."""
    sites = form.sites.get(step.pattern, [])
    return sites[step.occurrence - 1 : step.occurrence] if step.occurrence else sites


def combine_edits(edits: Iterable[Edit]) -> Edit | None:
    """Return the union of `edits`, or None if two steps would rewrite one site differently."""
    steps = sorted({step for edit in edits for step in edit})
    has_conflict = any(
        step.pattern == other.pattern
        and (step.occurrence == other.occurrence or not step.occurrence or not other.occurrence)
        for index, step in enumerate(steps)
        for other in steps[:index]
    )
    return None if has_conflict else tuple(steps)


def apply_edit(edit: Edit, form: PrefixForm, include_types: bool = True) -> list[str]:
    """Return the tokens of `form` after `edit`: only the body, unless `include_types`.

    Every symbol in the result has as many arguments as its arity.
    """
    # Where two steps match one site, the more specific one comes later and takes precedence.
    ordered_steps = sorted(edit, key=lambda step: (step.occurrence > 0, " " in step.pattern))
    step_by_site = {site: step for step in ordered_steps for site in find_sites(step, form)}
    sites = sorted(step_by_site)
    tokens = form.tokens
    ends = form.ends

    def rewrite_range(start: int, stop: int) -> list[str]:
        result: list[str] = []
        for site in sites[bisect_left(sites, start) : bisect_left(sites, stop)]:
            if site < start:  # inside the subterm that was just rewritten
                continue
            result += tokens[start:site]
            step = step_by_site[site]
            if " " in step.pattern:
                values = [[name] for name in list_variables(form.get_subterm(site))]
            else:
                values = [rewrite_range(x, ends[x]) for x in form.get_argument_starts(site)]
            bindings = dict(zip(HOLES, map(tuple, values), strict=False))
            result += fill_template(step.replacement.split(), bindings)
            start = ends[site]
        result += tokens[start:stop]
        return result

    return rewrite_range(0, len(tokens) if include_types else ends[0])


def format_edit(edit: Edit) -> str:
    """Return the stored form of `edit`: `pattern -> replacement [@ occurrence]`, joined by `;`."""
    return " ; ".join(
        f"{pattern} -> {replacement}" + (f" @ {occurrence}" if occurrence else "")
        for pattern, replacement, occurrence in edit
    )


@cache
def _parse_step(text: str) -> Step:
    rule, _, occurrence = text.partition(" @ ")
    pattern, replacement = rule.split(" -> ")
    if PrefixForm(replacement.split()).ends[0] != len(replacement.split()):
        raise ValueError(f"the replacement `{replacement}` is not a single term")
    return Step(pattern, replacement, int(occurrence or 0))


def parse_edit(text: str) -> Edit:
    """Invert `format_edit`. Raise ValueError or IndexError if `text` is malformed."""
    return tuple(map(_parse_step, text.split(" ; ")))
