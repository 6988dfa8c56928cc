"""What is mined from a library: edits with their confidence, and statistics of symbol usage."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from conjecture.statements.edits.deduplication import hash_symbol_counts
from conjecture.statements.edits.edit import Edit, get_edit_size
from conjecture.statements.edits.mining import Translation
from conjecture.statements.edits.prefix_form import HOLES, PrefixForm, is_symbol, list_variables
from conjecture.statements.edits.signature import Signature

EDITS_PER_PATTERN = 60  # that are kept, besides as many single-symbol replacements
MAX_RARE_COUNT = 2  # a symbol in at most this many theorems is matched by its declaration
STEP_WEIGHT = 0.3  # of an occurrence as one step of a longer edit


class Analogy(NamedTuple):
    """A mined edit, with the evidence for it."""

    edit: Edit
    target_count: int  # theorems that the edit produces
    step_target_count: int  # theorems produced by the longer edits that it is a step of
    applicable_count: int  # theorems that it applies to
    confidence: float

    @classmethod
    def from_counts(
        cls, edit: Edit, target_count: int, step_target_count: int, applicable_count: int
    ) -> Analogy:
        # A single occurrence is weak evidence, and weaker for a larger edit.
        discount = 1 - 1 / get_edit_size(edit)
        support = max(target_count - discount, 0)
        support += STEP_WEIGHT * max(step_target_count - discount, 0)
        confidence = support / (applicable_count + 8)
        return cls(edit, target_count, step_target_count, applicable_count, confidence)

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.target_count, self.step_target_count, self.applicable_count


@dataclass
class UsageStatistics:
    """How often symbols occur in the theorems, alone and together."""

    theorem_counts: dict[str, int] = field(default_factory=dict)
    cooccurrences: dict[str, set[str]] = field(default_factory=dict)  # within one theorem
    symbol_edges: set[tuple[str, str]] = field(default_factory=set)
    symbol_set_hashes: set[int] = field(default_factory=set)  # of each theorem's set of symbols

    @classmethod
    def from_forms(cls, forms: Iterable[PrefixForm]) -> UsageStatistics:
        usage = cls()
        for form in forms:
            usage.symbol_edges.update(form.symbol_edges)
            usage.symbol_set_hashes.add(hash_symbol_counts(form.symbols))
            for symbol in form.symbols:
                usage.theorem_counts[symbol] = usage.theorem_counts.get(symbol, 0) + 1
                usage.cooccurrences.setdefault(symbol, set()).update(form.symbols)
        return usage


@dataclass
class Analogies:
    signature: Signature
    by_pattern: Mapping[str, list[Analogy]]  # under each edit's rarest pattern, by confidence
    usage: UsageStatistics
    default_types: dict[str, list[str]]  # see `compute_default_types`

    @cached_property
    def siblings(self) -> dict[str, list[str]]:
        """For each symbol, the symbols with the same article and role, itself included."""
        groups: dict[tuple[object, ...], list[str]] = {}
        siblings = {}
        for symbol, declaration in self.signature.items():
            siblings[symbol] = groups.setdefault((declaration.article, declaration.role), [])
            siblings[symbol].append(symbol)
        return siblings

    @cached_property
    def rare_symbols(self) -> dict[tuple[object, ...], list[str]]:
        """The symbols that few theorems use, grouped both by `notation_key` and by `type_key`."""
        groups: dict[tuple[object, ...], list[str]] = {}
        for symbol, declaration in self.signature.items():
            if self.usage.theorem_counts.get(symbol, 0) <= MAX_RARE_COUNT:
                for key in (declaration.notation_key, declaration.type_key):
                    groups.setdefault(key, []).append(symbol)
        return groups


class PatternIndex:
    """An inverted index from each step pattern to the statements that it matches."""

    def __init__(self, forms: Sequence[PrefixForm]) -> None:
        self._postings: dict[str, set[int]] = {}
        self._cache: dict[Edit, tuple[str, int]] = {}
        for index, form in enumerate(forms):
            for pattern in form.sites:
                self._postings.setdefault(pattern, set()).add(index)

    def look_up(self, edit: Edit) -> tuple[str, int]:
        """Return the rarest pattern of `edit`, and how many statements match all its patterns."""
        if edit not in self._cache:
            patterns = sorted(
                {step.pattern for step in edit}, key=lambda x: (len(self._postings.get(x, ())), x)
            )
            postings = [self._postings.get(pattern, set()) for pattern in patterns]
            matches = set.intersection(*postings) if len(postings) > 1 else postings[0]
            self._cache[edit] = patterns[0], len(matches)
        return self._cache[edit]


def rank_edits(
    translations: Iterable[Translation], pattern_index: PatternIndex
) -> dict[str, list[Analogy]]:
    """Return the edits of `translations` and their single steps, as `Analogies.by_pattern`."""
    edit_targets = dict.fromkeys((edit, target) for _, target, edit in translations)
    step_targets = dict.fromkeys(
        ((step,), target) for edit, target in edit_targets if len(edit) > 1 for step in edit
    )
    target_counts = Counter(edit for edit, _ in edit_targets)
    step_target_counts = Counter[Edit](edit for edit, _ in step_targets)
    by_pattern: dict[str, list[Analogy]] = {}
    for edit in target_counts | step_target_counts:
        pattern, applicable_count = pattern_index.look_up(edit)
        by_pattern.setdefault(pattern, []).append(
            Analogy.from_counts(
                edit, target_counts[edit], step_target_counts[edit], applicable_count
            )
        )
    for ranked in by_pattern.values():
        ranked.sort(key=lambda analogy: -analogy.confidence)
        remainder = ranked[EDITS_PER_PATTERN:]
        simple = [x for x in remainder if len(x.edit) == 1 and get_edit_size(x.edit) <= 3]
        ranked[EDITS_PER_PATTERN:] = simple[:EDITS_PER_PATTERN]
    return by_pattern


def compute_default_types(forms: Iterable[PrefixForm]) -> dict[str, list[str]]:
    """Return, for each symbol and argument index, the most frequent type of a variable there.

    A type is a template whose holes are the symbol's other arguments, or "" if none was observed.
    """
    counts: Counter[tuple[str, int, str]] = Counter()
    for form in forms:
        tokens = form.tokens
        observed = {}  # a dict and not a set, so that ties break the same way on every run
        for start in range(form.ends[0]):
            children = form.get_argument_starts(start) if is_symbol(tokens[start]) else []
            holes = {tokens[child]: hole for child, hole in zip(children, HOLES, strict=False)}
            for index, child in enumerate(children):
                if tokens[child] in form.type_starts:
                    type_tokens = form.get_subterm(form.type_starts[tokens[child]])
                    if all(name in holes for name in list_variables(type_tokens)):
                        template = " ".join(holes[x] if x[0] == "?" else x for x in type_tokens)
                        observed[tokens[start], index, template] = 1
        counts.update(observed)
    default_types: dict[str, list[str]] = {}
    for (symbol, index, template), _ in reversed(counts.most_common()):
        types = default_types.setdefault(symbol, [])
        types += [""] * (index + 1 - len(types))
        types[index] = template
    return default_types


def mine_analogies(
    forms: Sequence[PrefixForm], translations: Iterable[Translation], signature: Signature
) -> Analogies:
    """Return the ranked edits of `translations`, with the usage statistics of `forms`."""
    by_pattern = rank_edits(translations, PatternIndex(forms))
    usage = UsageStatistics.from_forms(forms)
    return Analogies(signature, by_pattern, usage, compute_default_types(forms))
