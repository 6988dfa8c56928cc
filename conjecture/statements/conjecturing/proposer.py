"""The proposers, merged into one stream of well-typed statements for a prompt.

A proposal may be false. `search` checks it.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched, chain, islice, zip_longest

import numpy as np

from conjecture.errors import InputError
from conjecture.statements.clauses import Canonicaliser
from conjecture.statements.conjecturing.build_corpus import mine_library
from conjecture.statements.conjecturing.config import (
    DEFAULT_PROPOSERS,
    ConjectureConfig,
    ProposerName,
)
from conjecture.statements.conjecturing.model_directory import find_model_directory, has_weights
from conjecture.statements.conjecturing.patterns import Pattern, PatternFinder
from conjecture.statements.conjecturing.proposal import Derivation, Proposal
from conjecture.statements.conjecturing.shortlist import (
    SHORTLIST_SIZE,
    ShortlistItem,
    build_item,
    build_shortlist,
)
from conjecture.statements.conjecturing.variants import VARIANT_GENERATORS
from conjecture.statements.edits.analogies import MAX_RARE_COUNT
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE, read_analogies
from conjecture.statements.edits.candidates import propose_substitutions
from conjecture.statements.edits.deduplication import StatementSet
from conjecture.statements.edits.edit import Edit, apply_edit
from conjecture.statements.edits.prefix_form import PrefixForm, encode_term, is_symbol
from conjecture.statements.edits.retyping import find_well_typed_formula
from conjecture.statements.edits.signature import build_signature
from conjecture.statements.edits.steering import propose_steered_edits, resolve_target_symbols
from conjecture.statements.embeddings.vector_offset import OffsetProposer
from conjecture.statements.embeddings.vectors import embed_library
from conjecture.statements.loading import disable_garbage_collection
from conjecture.statements.types.inference import Typer
from conjecture.terms import Term

EDITS_PER_CONJECTURE = 12  # from each proposer, times `beam`; many are ill-typed or false
MAX_EDIT_COUNT = 2000
PATTERNS_PER_CONJECTURE = 14
FILLINGS_PER_PATTERN = 6
_PATTERN_BATCH_SIZE = 10
# A proposer's nth edit has priority n * stride: the model gives four edits for each other one.
_STRIDES = {ProposerName.MODEL: 1, ProposerName.SOLVERS: 4, ProposerName.EMBEDDINGS: 4}


def interleave_edits(
    edits_by_proposer: Mapping[ProposerName, Sequence[Edit]],
) -> list[tuple[ProposerName, Edit]]:
    """Merge the ranked lists. An edit in several is credited to the one where it comes first."""
    entries = [
        (rank * _STRIDES[proposer], proposer, edit)
        for proposer, edits in edits_by_proposer.items()
        for rank, edit in enumerate(edits, 1)
    ]
    first_proposer: dict[Edit, ProposerName] = {}
    for _, proposer, edit in sorted(entries):
        first_proposer.setdefault(edit, proposer)
    return [(proposer, edit) for edit, proposer in first_proposer.items()]


def _iter_type_edges(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each mode or adjective of the type `tokens`, with the symbol of each argument."""
    form = PrefixForm(tokens)
    for start in form.get_argument_starts(0):
        heads = (tokens[x] for x in form.get_argument_starts(start))
        yield from ((tokens[start], x) for x in heads if is_symbol(x) and is_symbol(tokens[start]))


def _iter_variable_type_edges(form: PrefixForm) -> Iterator[tuple[str, str]]:
    for start in form.type_starts.values():
        yield from _iter_type_edges(form.get_subterm(start))


class Proposer:
    """Runs the proposers that `config` selects, on the library of `typer`.

    Only the theorems for which `allowed_mask` is True serve as patterns.
    """

    def __init__(
        self, typer: Typer, config: ConjectureConfig, allowed_mask: np.ndarray | None = None
    ) -> None:
        library = typer.library
        self.typer = typer
        self.max_edit_count = min(EDITS_PER_CONJECTURE * max(config.beam, 5), MAX_EDIT_COUNT)
        self.max_pattern_count = PATTERNS_PER_CONJECTURE * config.beam
        self.allowed_mask = allowed_mask
        self.canonicaliser = Canonicaliser(library)
        self.target_symbols = resolve_target_symbols(config.toward, library)
        self.names = config.proposers or DEFAULT_PROPOSERS
        directory = find_model_directory(config, library)
        is_trained = directory is not None and has_weights(directory)
        uses_model = ProposerName.MODEL in self.names
        if uses_model and not is_trained and ProposerName.SOLVERS not in self.names:
            raise InputError(
                "no model has been trained on this library. Use `--proposers solvers`, or run "
                "`build-pairs` and `train`, and give the result with --model."
            )
        with disable_garbage_collection():
            self.analogies = (
                read_analogies(directory / ANALOGIES_FILE) if directory else mine_library(library)
            )
        # The library may have gained symbols since it was mined.
        self.analogies.signature = build_signature(library, self.analogies.signature)
        self.model_proposer = None
        if directory and is_trained and (uses_model or ProposerName.PATTERNS in self.names):
            from conjecture.statements.conjecturing.inference import ModelProposer

            self.model_proposer = ModelProposer(directory, self.analogies)

    @cached_property
    def offset_proposer(self) -> OffsetProposer:
        return OffsetProposer(embed_library(self.typer.library)[0], self.analogies.signature)

    @cached_property
    def pattern_finder(self) -> PatternFinder:
        return PatternFinder(self.typer.library, self.analogies, self.allowed_mask)

    def _list_candidates(self, form: PrefixForm) -> tuple[list[Edit], list[ShortlistItem]]:
        """Return the baseline's edits for `form`, and the shortlist for the model."""
        if self.target_symbols:
            steered = propose_steered_edits(form, self.analogies, self.target_symbols)
            items = [build_item(x, form, self.analogies) for x in steered[:SHORTLIST_SIZE]]
            return [candidate.edit for candidate in steered], items
        baseline = list(islice(propose_substitutions(form, self.analogies), self.max_edit_count))
        # A small library has few mined edits, so the shortlist also fills up the baseline.
        needs_shortlist = self.model_proposer or len(baseline) < self.max_edit_count
        items = build_shortlist(form, self.analogies) if needs_shortlist else []
        edits = dict.fromkeys(x.edit for x in [*baseline, *(item.candidate for item in items)])
        return list(edits)[: self.max_edit_count], items

    def propose_edits(self, forms: Sequence[PrefixForm]) -> list[dict[ProposerName, list[Edit]]]:
        """Return, for each of `forms`, each proposer's edits, best first."""
        results: list[dict[ProposerName, list[Edit]]] = [{} for _ in forms]
        shortlists = []
        for form, result in zip(forms, results, strict=True):
            baseline_edits, shortlist = self._list_candidates(form)
            shortlists.append(shortlist)
            if ProposerName.SOLVERS in self.names:
                result[ProposerName.SOLVERS] = baseline_edits
            if ProposerName.EMBEDDINGS in self.names:
                edits = self.offset_proposer.propose_edits(form)
                result[ProposerName.EMBEDDINGS] = edits[: self.max_edit_count]
        if self.model_proposer and ProposerName.MODEL in self.names:
            edit_lists = self.model_proposer.propose_edits(forms, shortlists, self.max_edit_count)
            for result, scores in zip(results, edit_lists, strict=True):
                result[ProposerName.MODEL] = list(scores)
        return results

    def _apply_edit(self, edit: Edit, form: PrefixForm) -> Term | None:
        return find_well_typed_formula(apply_edit(edit, form), form, self.analogies, self.typer)

    def apply_edits(
        self, form: PrefixForm, edits: Iterable[tuple[ProposerName, Edit]]
    ) -> Iterator[Proposal]:
        """Yield the well-typed results of `edits` on `form`."""
        for rank, (proposer, edit) in enumerate(edits):
            if formula := self._apply_edit(edit, form):
                yield Proposal(formula, proposer, Derivation.ANALOGUE, form, edit, rank)

    def _propose_analogues(self, form: PrefixForm) -> Iterator[Proposal]:
        (edits_by_proposer,) = self.propose_edits([form])
        return self.apply_edits(form, interleave_edits(edits_by_proposer))

    def _propose_variants(self, prompt: Term, form: PrefixForm) -> Iterator[Proposal]:
        for derivation, generate_variants in VARIANT_GENERATORS.items():
            for formula in generate_variants(prompt, self.typer):
                yield Proposal(formula, ProposerName.VARIANTS, derivation, form, note=derivation)

    def _select_fillings(
        self, patterns: Sequence[Pattern], prompt: PrefixForm
    ) -> list[dict[Edit, float]]:
        """Return the best edits of each of `patterns`, with estimated log-probabilities."""
        shortlists = [self.pattern_finder.build_shortlist(x, prompt) for x in patterns]
        if self.model_proposer:
            forms = [pattern.form for pattern in patterns]
            return self.model_proposer.propose_edits(forms, shortlists, FILLINGS_PER_PATTERN)
        return [  # in the order of `prior_logit`, each half as likely as the one before
            {
                item.candidate.edit: math.log(0.5 ** (rank + 1))
                for rank, item in enumerate(items[:FILLINGS_PER_PATTERN])
            }
            for items in shortlists
        ]

    def fill_patterns(self, prompt: PrefixForm) -> Iterator[Proposal]:
        """Yield theorems of the library, restated for the rarest symbols of `prompt`."""
        costs = self.pattern_finder.find_patterns(prompt, self.max_pattern_count)
        for patterns in batched(costs, _PATTERN_BATCH_SIZE, strict=False):
            fillings = self._select_fillings(patterns, prompt)
            for pattern, edits in zip(patterns, fillings, strict=True):
                for rank, (edit, log_probability) in enumerate(edits.items()):
                    formula = self._apply_edit(edit, pattern.form)
                    if formula and pattern.topic_symbol in encode_term(formula):
                        yield Proposal(
                            formula,
                            ProposerName.PATTERNS,
                            Derivation.PATTERN,
                            pattern.form,
                            edit,
                            rank,
                            note=f"in {pattern.name}",
                            features={
                                "filling log-probability": log_probability / 2 + 1,
                                "pattern cost": costs[pattern] / 3 - 1,
                                "keeps topic symbol": pattern.symbol == pattern.topic_symbol,
                            },
                        )

    @cached_property
    def _mode_edges(self) -> set[tuple[str, str]]:
        """The pairs of a mode and a symbol in its arguments, among the types of all theorems."""
        types = {child for _, child in self.analogies.usage.symbol_edges if " " in child}
        return {edge for type_ in types for edge in _iter_type_edges(type_.split())}

    def has_implausible_type(self, proposal: Proposal) -> bool:
        """Return whether an edit gave a variable a type such as `Element of sin`.

        That is a mode of a symbol that theorems use, but never in that mode.
        """
        counts = self.analogies.usage.theorem_counts
        new_edges = set(_iter_variable_type_edges(PrefixForm.from_formula(proposal.formula)))
        new_edges -= {*_iter_variable_type_edges(proposal.original)}
        return any(counts.get(x, 0) > MAX_RARE_COUNT for _, x in new_edges - self._mode_edges)

    def filter_proposals(self, prompt: Term, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
        """Yield the distinct `proposals`, other than `prompt`, that have any target symbol."""
        seen = StatementSet(self.canonicaliser)
        seen.add(prompt)
        for proposal in proposals:
            if proposal.formula in seen:
                continue
            seen.add(proposal.formula)
            targets = self.target_symbols
            if not targets or not targets.isdisjoint(encode_term(proposal.formula)):
                yield proposal

    def propose_statements(self, prompt: Term) -> Iterator[Proposal]:
        """Yield distinct proposals for `prompt`, taking turns among the kinds of proposer."""
        form = PrefixForm.from_formula(prompt)
        streams = [self._propose_analogues(form)]
        if ProposerName.VARIANTS in self.names:
            streams.append(self._propose_variants(prompt, form))
        if ProposerName.PATTERNS in self.names and not self.target_symbols:
            streams.append(self.fill_patterns(form))
        proposals = filter(None, chain.from_iterable(zip_longest(*streams)))
        return self.filter_proposals(prompt, proposals)
