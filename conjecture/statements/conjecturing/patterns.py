"""Pattern filling: state a short theorem of the library about a symbol of the prompt.

The prompt's rarest symbols are its *topic*. A theorem about a symbol of similar type is a pattern:
that symbol is replaced by the topic symbol, and each other one is kept or replaced by one whose
declaration fits. For a prompt about `Int`, `Cl (A \\/ B) = Cl A \\/ Cl B` gives the shortlist
`Cl -> Int`, `Cl -> Int, \\/ -> /\\` and so on, from which the model selects.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjecture.statements.conjecturing.shortlist import (
    SHORTLIST_SIZE,
    ShortlistItem,
    build_item,
    build_shortlist,
)
from conjecture.statements.core.library import Library
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.candidates import (
    EditCandidate,
    Origin,
    propose_completions,
    propose_mined_edits,
)
from conjecture.statements.edits.edit import Edit, combine_edits, get_added_symbols, get_symbols
from conjecture.statements.edits.prefix_form import PrefixForm, get_head, is_symbol
from conjecture.statements.edits.signature import make_renaming_step
from conjecture.statements.provers.premise_selection import InvertedIndex

TOPIC_SIZE = 4
SIMILAR_SYMBOL_COUNT = 6  # for each topic symbol
MAX_BODY_LENGTH = 30  # tokens of a pattern
_INSPECTED_THEOREM_COUNT = 16  # for each symbol: those with the fewest symbols
_MINED_FILLING_COUNT = 12
_RENAMING_CONFIDENCE = 0.1


@dataclass(frozen=True)
class Pattern:
    name: str  # of the theorem
    form: PrefixForm
    symbol: str  # to be replaced by `topic_symbol`; they may be equal
    topic_symbol: str


class PatternFinder:
    """Finds patterns among the theorems of `library` for which `allowed_mask` is True."""

    def __init__(
        self, library: Library, analogies: Analogies, allowed_mask: np.ndarray | None = None
    ) -> None:
        self.library = library
        self.analogies = analogies
        self.index = InvertedIndex(library.arrays, "symbols")
        self.theorem_mask = np.array(library.tables.fact_kinds, dtype=str) == "theorem"
        if allowed_mask is not None:
            self.theorem_mask &= allowed_mask

    @cached_property
    def _symbols_by_key(self) -> dict[tuple[object, ...], list[str]]:
        """The symbols that occur in theorems, grouped by `type_key` and by `notation_key`."""
        groups: dict[tuple[object, ...], list[str]] = {}
        for symbol, declaration in self.analogies.signature.items():
            if symbol in self.analogies.usage.theorem_counts:
                for key in (declaration.type_key, declaration.notation_key):
                    groups.setdefault(key, []).append(symbol)
        return groups

    def find_topic(self, prompt: PrefixForm) -> list[str]:
        """Return the rarest symbols in the body of `prompt`, rarest first."""
        symbols = set(filter(is_symbol, prompt.get_subterm(0))) & self.analogies.signature.keys()
        counts = self.analogies.usage.theorem_counts
        return sorted(symbols - {"=/2"}, key=lambda x: (counts.get(x, 0), x))[:TOPIC_SIZE]

    def _find_similar_symbols(self, symbol: str) -> list[str]:
        """Return symbols with the role of `symbol`, by mined analogies and similar declarations."""
        signature = self.analogies.signature
        declaration = signature[symbol]
        scores: defaultdict[str, float] = defaultdict(float)
        same_article = self.analogies.siblings[symbol]
        same_types = self._symbols_by_key.get(declaration.type_key, [])
        same_notation = self._symbols_by_key.get(declaration.notation_key, [])
        for group in (same_article, same_types, same_notation):
            for other in group:
                scores[other] += len(group) ** -0.5
        for analogy in self.analogies.by_pattern.get(symbol, ()):
            if len(analogy.edit) == 1 and len(added := get_added_symbols(analogy.edit)) == 1:
                scores[min(added)] += 5 * analogy.confidence
        counts = self.analogies.usage.theorem_counts
        similar = [
            other
            for other in scores
            if other != symbol and other in signature and signature[other].role == declaration.role
        ]
        return heapq.nlargest(
            SIMILAR_SYMBOL_COUNT, similar, key=lambda x: scores[x] * min(counts.get(x, 0), 9) ** 0.5
        )

    def _iter_short_theorems(self, symbol: str) -> Iterator[tuple[str, PrefixForm]]:
        for symbol_id in self.index.find_ids([get_head(symbol)]):
            indices = self.index.postings[symbol_id]
            indices = indices[self.theorem_mask[indices]]
            order = np.argsort(self.index.squared_norms[indices], kind="stable")
            for index in indices[order[:_INSPECTED_THEOREM_COUNT]].tolist():
                fact = self.library.facts[index]
                form = PrefixForm.from_formula(fact.formula)
                is_short_law = form.type_starts and form.ends[0] <= MAX_BODY_LENGTH
                if is_short_law and symbol in form.get_subterm(0):
                    yield fact.name, form

    def find_patterns(self, prompt: PrefixForm, count: int) -> dict[Pattern, float]:
        """Return up to `count` patterns for the topic of `prompt`, by ascending cost, with it."""
        usage = self.analogies.usage
        costs: dict[Pattern, float] = {}
        for topic_rank, topic_symbol in enumerate(self.find_topic(prompt)):
            context = prompt.symbols | usage.cooccurrences.get(topic_symbol, set())
            symbols = [topic_symbol, *self._find_similar_symbols(topic_symbol)]
            for symbol_rank, symbol in enumerate(symbols):
                for rank, (name, form) in enumerate(self._iter_short_theorems(symbol)):
                    if form.tokens == prompt.tokens:
                        continue
                    foreign_count = len(form.symbols - context - {symbol})
                    costs[Pattern(name, form, symbol, topic_symbol)] = (
                        topic_rank + symbol_rank / 3 + rank / 4 + foreign_count + form.ends[0] / 6
                    )
        return {x: costs[x] for x in heapq.nsmallest(count, costs, key=costs.__getitem__)}

    def build_shortlist(self, pattern: Pattern, prompt: PrefixForm) -> list[ShortlistItem]:
        """Return edits of `pattern` that fill in its topic symbol, by descending `prior_logit`."""
        form = pattern.form
        if pattern.symbol == pattern.topic_symbol:
            items = build_shortlist(form, self.analogies)
            kept = {pattern.symbol, "=/2"}  # to replace `=` would only weaken the theorem
            return [x for x in items if not _removes_symbols(x.candidate.edit, kept)]
        signature = self.analogies.signature
        renaming = (make_renaming_step(pattern.symbol, pattern.topic_symbol, signature),)
        mined = propose_mined_edits(form, self.analogies)
        plain = EditCandidate(renaming, Origin.SAME_TYPES, _RENAMING_CONFIDENCE)
        candidates = [x for x in mined if pattern.topic_symbol in get_added_symbols(x.edit)]
        candidates.append(plain)
        candidates += [
            completion
            for completion in propose_completions([plain, *mined], form, self.analogies)
            if renaming[0] in completion.edit
        ]
        fillings = [*mined[:_MINED_FILLING_COUNT], *self._iter_prompt_renamings(form, prompt)]
        for filling in fillings:
            if edit := combine_edits([renaming, filling.edit]):
                confidence = filling.confidence * _RENAMING_CONFIDENCE
                candidates.append(EditCandidate(edit, Origin.JOINED, confidence))
        distinct = {x.edit: x for x in candidates[::-1] if not _removes_symbols(x.edit, {"=/2"})}
        items = [build_item(candidate, form, self.analogies) for candidate in distinct.values()]
        return heapq.nlargest(SHORTLIST_SIZE, items, key=lambda item: item.prior_logit)

    def _iter_prompt_renamings(
        self, form: PrefixForm, prompt: PrefixForm
    ) -> Iterator[EditCandidate]:
        """Rename a symbol of `form` to one of `prompt` with the same argument types or notation."""
        signature = self.analogies.signature
        for old in sorted((form.symbols - prompt.symbols) & signature.keys()):
            for new in sorted(prompt.symbols & signature.keys()):
                first, second = signature[old], signature[new]
                if first.role == second.role and (
                    first.type_key == second.type_key or first.notation_key == second.notation_key
                ):
                    step = make_renaming_step(old, new, signature)
                    yield EditCandidate((step,), Origin.SAME_TYPES, _RENAMING_CONFIDENCE)


def _removes_symbols(edit: Edit, symbols: set[str]) -> bool:
    return any(symbols & (get_symbols(x.pattern) - get_symbols(x.replacement)) for x in edit)
