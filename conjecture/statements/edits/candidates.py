"""Candidate edits for a statement: mined edits, their variations, and renamings by declaration."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, combinations

from conjecture.statements.edits.analogies import Analogies, Analogy
from conjecture.statements.edits.edit import (
    Edit,
    Step,
    combine_edits,
    get_added_symbols,
    get_step_additions,
    is_applicable,
)
from conjecture.statements.edits.prefix_form import HOLES, PrefixForm
from conjecture.statements.edits.signature import Signature, make_renaming_step

_DROPPED_STEP_FACTOR = 0.5  # multiplies an edit's confidence for each step that does not apply
_VARIED_COUNT = 16  # of the best candidates get variations
_DECLARATION_CONFIDENCE = 0.03  # of an edit whose only evidence is the declarations
_MAX_SAME_TYPE_SYMBOLS = 12
_MAX_SIBLINGS = 10
_TOPIC_SYMBOL_COUNT = 3  # a statement's rarest symbols, which are taken as its topic


class Origin(IntEnum):
    """How a candidate was generated. The values are input features of stored models."""

    MINED = 0
    PARTIAL = 1  # the applicable steps of a mined edit
    COMPLETED = 2  # with added steps that replace the incompatible symbols
    JOINED = 3  # the union of two edits
    LOCAL = 4  # one step at another set of occurrences
    SWAPPED = 5  # two symbols replace each other
    MIRRORED = 6  # the two arguments of a symbol are swapped
    SIBLING = 7  # a renaming within an article or a topic
    OVERLOAD = 8  # a renaming to a rare symbol with the same notation
    SAME_TYPES = 9  # a renaming to a rare symbol with the same argument types


@dataclass(slots=True)
class EditCandidate:
    edit: Edit
    origin: Origin
    confidence: float
    analogy: Analogy | None = None  # the best evidence for the edit
    vote_count: int = 1  # how many times the edit was generated for this statement


def propose_substitutions(form: PrefixForm, analogies: Analogies) -> Iterator[EditCandidate]:
    """Yield the mined edits that apply to `form` unchanged, by confidence. This is the baseline."""
    ranked_lists = (analogies.by_pattern.get(pattern, ()) for pattern in form.sites)
    for analogy in heapq.merge(*ranked_lists, key=lambda analogy: -analogy.confidence):
        if all(is_applicable(step, form) for step in analogy.edit):
            yield EditCandidate(analogy.edit, Origin.MINED, analogy.confidence, analogy)


def propose_mined_edits(form: PrefixForm, analogies: Analogies) -> list[EditCandidate]:
    """Return the mined edits that apply to `form` in whole or in part, by confidence."""
    candidates: dict[Edit, EditCandidate] = {}
    site_counts = {pattern: len(sites) for pattern, sites in form.sites.items()}
    for analogy in chain.from_iterable(analogies.by_pattern.get(x, ()) for x in site_counts):
        edit = tuple([x for x in analogy.edit if x.occurrence <= site_counts.get(x.pattern, -1)])
        if not edit:
            continue
        dropped_count = len(analogy.edit) - len(edit)
        confidence = analogy.confidence * _DROPPED_STEP_FACTOR**dropped_count
        if (candidate := candidates.get(edit)) is None:
            origin = Origin.PARTIAL if dropped_count else Origin.MINED
            candidates[edit] = EditCandidate(edit, origin, confidence, analogy)
            continue
        if not dropped_count:
            candidate.origin = Origin.MINED
            candidate.analogy = analogy
        lower = min(candidate.confidence, confidence)
        candidate.confidence = max(candidate.confidence, confidence) + lower / 4
        candidate.vote_count += 1
    return sorted(candidates.values(), key=lambda candidate: -candidate.confidence)


def find_incompatible_symbols(edit: Edit, form: PrefixForm, analogies: Analogies) -> frozenset[str]:
    """Return the symbols of `form` that `edit` keeps and that never co-occur with one it adds."""
    kept = form.symbols.difference(*(step.pattern.split() for step in edit))
    cooccurrences = analogies.usage.cooccurrences
    return frozenset().union(
        *(kept - cooccurrences[x] for x in get_added_symbols(edit) if x in cooccurrences)
    )


def propose_completions(
    candidates: Sequence[EditCandidate], form: PrefixForm, analogies: Analogies
) -> Iterator[EditCandidate]:
    """Extend the best `candidates` with steps that replace their incompatible symbols.

    If `sin` becomes `cos`, then `arcsin` becomes a symbol that co-occurs with `cos`.
    """
    cooccurrences = analogies.usage.cooccurrences
    steps_by_pattern: dict[str, list[Step]] = {}
    for candidate in candidates:
        step = candidate.edit[0]
        if len(candidate.edit) == 1 and not step.occurrence and get_step_additions(step):
            steps_by_pattern.setdefault(step.pattern, []).append(step)
    for candidate in candidates[: 3 * _VARIED_COUNT]:
        added_symbols = get_added_symbols(candidate.edit)
        contexts = [cooccurrences[x] for x in added_symbols if x in cooccurrences]
        extra_edits = []
        for symbol in sorted(find_incompatible_symbols(candidate.edit, form, analogies)):
            mined_steps = (
                step
                for step in steps_by_pattern.get(symbol, ())
                if all(get_step_additions(step) <= context for context in contexts)
            )
            sibling_steps = (
                make_renaming_step(symbol, sibling, analogies.signature)
                for sibling in analogies.siblings.get(symbol, ())
                if all(sibling in context for context in contexts)
            )
            if extra_step := next(mined_steps, None) or next(sibling_steps, None):
                extra_edits.append((extra_step,))
        if extra_edits and (edit := combine_edits([candidate.edit, *extra_edits])):
            yield EditCandidate(edit, Origin.COMPLETED, candidate.confidence, candidate.analogy)


def propose_variations(
    candidates: Sequence[EditCandidate], form: PrefixForm, analogies: Analogies
) -> Iterator[EditCandidate]:
    """Yield JOINED, LOCAL and SWAPPED variations of the best `candidates`, then MIRRORED edits."""
    best = candidates[:_VARIED_COUNT]
    for index, (first, second) in enumerate(combinations(best, 2)):
        shares_step = not set(first.edit).isdisjoint(second.edit)
        if (shares_step or index < 4) and (edit := combine_edits([first.edit, second.edit])):
            yield EditCandidate(edit, Origin.JOINED, second.confidence / (1 if shares_step else 4))
    for candidate in best:
        for origin, edit in _vary_steps(candidate.edit, form, analogies):
            yield EditCandidate(edit, origin, candidate.confidence, candidate.analogy)
    yield from _propose_mirrors(form, analogies.signature)


def _vary_steps(
    edit: Edit, form: PrefixForm, analogies: Analogies
) -> Iterator[tuple[Origin, Edit]]:
    for step in edit:
        other_steps = [(other,) for other in edit if other != step]
        site_count = len(form.sites[step.pattern])
        if 1 < site_count <= 3 and not other_steps:
            for occurrence in range(site_count + 1):
                yield Origin.LOCAL, (Step(step.pattern, step.replacement, occurrence),)
        old = step.pattern
        new = step.replacement.partition(" ")[0]
        if new != old and new in form.symbols and new in analogies.siblings.get(old, ()):
            forward = make_renaming_step(old, new, analogies.signature)
            backward = make_renaming_step(new, old, analogies.signature)
            if swap := combine_edits([*other_steps, (forward,), (backward,)]):
                yield Origin.SWAPPED, swap


def _propose_mirrors(form: PrefixForm, signature: Signature) -> Iterator[EditCandidate]:
    for symbol in sorted(form.symbols & signature.keys()):
        declaration = signature[symbol]
        if len(declaration.visible_indices) != 2 or declaration.is_commutative:
            continue
        i, j = declaration.visible_indices
        if declaration.argument_types[i] == declaration.argument_types[j]:
            holes = list(HOLES[: len(declaration.argument_types)])
            holes[i], holes[j] = holes[j], holes[i]
            step = Step(symbol, " ".join([symbol, *holes]))
            yield EditCandidate((step,), Origin.MIRRORED, _DECLARATION_CONFIDENCE)


def propose_siblings(form: PrefixForm, analogies: Analogies) -> Iterator[EditCandidate]:
    """Rename a rare symbol of `form` to a sibling, or to one that co-occurs with the others."""
    signature = analogies.signature
    counts = analogies.usage.theorem_counts
    by_rarity = sorted(form.symbols & signature.keys(), key=lambda x: (counts.get(x, 0), x))
    topic = by_rarity[: _TOPIC_SYMBOL_COUNT + 1]
    for symbol in by_rarity[:_TOPIC_SYMBOL_COUNT]:
        declaration = signature[symbol]
        role = declaration.role
        siblings = analogies.siblings[symbol]
        contexts = [analogies.usage.cooccurrences.get(x, set()) for x in topic if x != symbol]
        cooccurring = set.intersection(*contexts) if contexts else ()
        scores = {}
        for other in {*siblings, *cooccurring} & signature.keys():
            other_declaration = signature[other]
            if other == symbol or other_declaration.role != role:
                continue
            proximity = 0.5
            if other_declaration.article == declaration.article:
                proximity += 3 / (abs(siblings.index(other) - siblings.index(symbol)) + 1)
            type_factor = 3 if other_declaration.argument_types == declaration.argument_types else 1
            match_count = sum(other in context for context in contexts)
            scores[other] = proximity * type_factor * 3**match_count / 3 ** len(contexts)
        for other in sorted(scores, key=lambda x: (-scores[x], x))[:_MAX_SIBLINGS]:
            damping = (8 + counts.get(symbol, 0)) ** 0.5
            confidence = _DECLARATION_CONFIDENCE * scores[other] / damping
            step = make_renaming_step(symbol, other, signature)
            yield EditCandidate((step,), Origin.SIBLING, confidence)


def propose_rare_symbols(form: PrefixForm, analogies: Analogies) -> Iterator[EditCandidate]:
    """Rename symbols of `form` to rarely used ones with the same argument types or notation."""
    signature = analogies.signature
    counts = analogies.usage.theorem_counts
    overloads_by_article: dict[str, dict[str, str]] = {}
    for symbol in sorted(form.symbols & signature.keys()):
        declaration = signature[symbol]
        for other in analogies.rare_symbols.get(declaration.notation_key, ()):
            if other != symbol:
                article = signature[other].article
                overloads_by_article.setdefault(article, {}).setdefault(symbol, other)
        same_types = analogies.rare_symbols.get(declaration.type_key, [])
        for other in same_types if len(same_types) <= _MAX_SAME_TYPE_SYMBOLS else ():
            if other != symbol and signature[other].role == declaration.role:
                damping = 1 + counts.get(symbol, 0) / 50
                confidence = _DECLARATION_CONFIDENCE / len(same_types) / damping
                step = make_renaming_step(symbol, other, signature)
                yield EditCandidate((step,), Origin.SAME_TYPES, confidence)
    for overloads in overloads_by_article.values():
        rarest = min(overloads, key=lambda symbol: counts.get(symbol, 0))
        same_article = [x for x in overloads if signature[x].article == signature[rarest].article]
        damping = 1 + counts.get(rarest, 0) / 50
        confidence = _DECLARATION_CONFIDENCE * len(same_article) ** 2 / damping
        if confidence > _DECLARATION_CONFIDENCE / 20:
            for symbols in (same_article, list(overloads)):
                steps = (make_renaming_step(x, overloads[x], signature) for x in symbols)
                yield EditCandidate(tuple(sorted(steps)), Origin.OVERLOAD, confidence)
