"""Steering (`--toward`): edits that introduce target symbols, as from set theory to lattices."""

import difflib
import heapq
from collections.abc import Sequence

from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import get_atom
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.candidates import EditCandidate, Origin, propose_mined_edits
from conjecture.statements.edits.edit import Edit, Step, get_edit_size, get_step_additions
from conjecture.statements.edits.prefix_form import PrefixForm, encode_token, is_symbol, is_type
from conjecture.statements.edits.signature import make_renaming_step

_BEAM_WIDTH = 200  # combinations of steps
_STEPS_PER_SYMBOL = 6
_KEEP_WEIGHT = 0.1  # of leaving a symbol unchanged
_RENAMING_WEIGHT = 0.02  # of a step with no evidence


def resolve_target_symbols(names: Sequence[str], library: Library) -> frozenset[str]:
    """Return the tokens for `names`, each a notation, a constructor or an article of `library`."""
    tables = library.tables
    articles = _group_constructors_by_article(library) if names else {}
    heads: set[str] = set()
    for name in names:
        forms = (
            library.notations[index].form for index in tables.notations_by_symbol.get(name, ())
        )
        literals = (x for form in forms for x in (form.args if form.head == "type" else [form]))
        matches = {get_atom(x).head for x in literals} or {name} & tables.constructor_indices.keys()
        matches.update(articles.get(name.lower()) or articles.get(f"{name.lower()}s", ()))
        if not matches:
            suggestions = difflib.get_close_matches(
                name, [*articles, *tables.notations_by_symbol], 3
            )
            hint = f"Did you mean {', '.join(suggestions)}?" if suggestions else "Check the name."
            raise InputError(f"--toward: the library has no symbol or article `{name}`. {hint}")
        heads |= matches
    constructors = filter(None, map(library.get_constructor, heads))
    return frozenset(encode_token(x.form.head, len(x.form.args)) for x in constructors)


def _group_constructors_by_article(library: Library) -> dict[str, list[str]]:
    """Use the article of a constructor's first typing or definition, or else its name's suffix."""
    tables = library.tables
    articles: dict[str, list[str]] = {}
    for head in tables.constructor_indices:
        fact_indices = [tables.fact_indices.get(f"dt_{head}"), *tables.definitions.get(head, ())]
        first = min((index for index in fact_indices if index is not None), default=None)
        article = head.partition("_")[2] if first is None else library.facts[first].article
        articles.setdefault(article, []).append(head)
    return articles


def propose_steered_edits(
    form: PrefixForm, analogies: Analogies, targets: frozenset[str]
) -> list[EditCandidate]:
    """Return edits of `form` that introduce symbols of `targets`, by confidence.

    These are mined edits, and the results of a beam search with one choice of step per symbol.
    """
    mined = _filter_by_targets(propose_mined_edits(form, analogies), analogies, targets)
    beam: list[tuple[float, Edit]] = [(1, ())]
    for symbol in dict.fromkeys(filter(is_symbol, form.get_subterm(0))):
        keep_weight = 2 if symbol == "=/2" or symbol in targets else _KEEP_WEIGHT
        choices: list[tuple[float, Edit]] = [(keep_weight, ())]
        choices += [(w, (step,)) for step, w in _rank_steps(symbol, mined, analogies, targets)]
        extended = ((score * w, edit + steps) for score, edit in beam for w, steps in choices)
        beam = heapq.nlargest(_BEAM_WIDTH, extended)
    searched = [
        EditCandidate(tuple(sorted(edit)), Origin.COMPLETED, score / beam[0][0] / 4)
        for score, edit in beam
        if edit
    ]
    best_by_edit = {x.edit: x for x in sorted([*mined, *searched], key=lambda x: x.confidence)}
    return sorted(best_by_edit.values(), key=lambda candidate: -candidate.confidence)


def _filter_by_targets(
    candidates: Sequence[EditCandidate], analogies: Analogies, targets: frozenset[str]
) -> list[EditCandidate]:
    """Keep the `candidates` that add a symbol of `targets`."""
    # If the targets include operations, narrowing a type from `set` to `Lattice` is not enough.
    kinds = {analogies.signature[x].kind for x in targets & analogies.signature.keys()}
    accepts_type_steps = kinds.isdisjoint(("functor", "predicate"))
    return [
        candidate
        for candidate in candidates
        if any(
            get_step_additions(step) & targets
            and (accepts_type_steps or not is_type(step.pattern.split()[0]))
            for step in candidate.edit
        )
    ]


def _rank_steps(
    symbol: str, mined: Sequence[EditCandidate], analogies: Analogies, targets: frozenset[str]
) -> list[tuple[Step, float]]:
    """Return the best steps from `symbol` to a symbol of `targets`, with their weights."""
    signature = analogies.signature
    if (declaration := signature.get(symbol)) is None:
        return []
    weights: dict[Step, float] = {}
    for target in sorted(targets & signature.keys() - {symbol}):
        if signature[target].role == declaration.role:
            is_overload = signature[target].notation_key == declaration.notation_key
            frequency_factor = 1 - 1 / (analogies.usage.theorem_counts.get(target, 0) + 2)
            weight = (1.5 if is_overload else _RENAMING_WEIGHT) * frequency_factor
            weights[make_renaming_step(symbol, target, signature)] = weight
    replacements = [
        x
        for x in mined
        if x.edit[0].pattern == symbol and not x.edit[0].occurrence and get_edit_size(x.edit) <= 3
    ]
    for candidate in replacements:
        step = candidate.edit[0]
        weights[step] = max(weights.get(step, 0), candidate.confidence / replacements[0].confidence)
    return heapq.nlargest(_STEPS_PER_SYMBOL, weights.items(), key=lambda item: item[1])
