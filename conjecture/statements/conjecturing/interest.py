"""Interest: a heuristic score that favours short, probable conjectures on distant symbols.

Distance is measured in the co-occurrence graph, where two symbols are adjacent if some theorem has
both. Two symbols are distant if they have few common neighbours.
"""

from itertools import combinations
from statistics import fmean

import networkx as nx

from conjecture.statements.edits.analogies import UsageStatistics
from conjecture.statements.edits.prefix_form import PrefixForm, is_type

_COMPARED_SYMBOL_COUNT = 6  # a statement's rarest


class InterestScorer:
    def __init__(self, usage: UsageStatistics) -> None:
        self._usage = usage
        self._graph = nx.Graph()  # built lazily: only the edges of the expanded symbols
        self._expanded_symbols: set[str] = set()

    def _compute_novelty(self, form: PrefixForm) -> float:
        """Average the Jaccard distance and the non-adjacency over pairs of symbols of `form`."""
        counts = self._usage.theorem_counts
        by_rarity = sorted(form.symbols - {"=/2"}, key=lambda x: (counts.get(x, 0), x))
        symbols = by_rarity[:_COMPARED_SYMBOL_COUNT]
        for symbol in set(symbols) - self._expanded_symbols:
            neighbours = self._usage.cooccurrences.get(symbol, ())
            self._graph.add_node(symbol)
            self._graph.add_edges_from((symbol, neighbour) for neighbour in neighbours)
            self._expanded_symbols.add(symbol)
        similarities = nx.jaccard_coefficient(self._graph, list(combinations(symbols, 2)))
        distances = [
            (1 - similarity + (not self._graph.has_edge(a, b))) / 2
            for a, b, similarity in similarities
        ]
        return fmean(distances or [0])

    def score_conjecture(self, form: PrefixForm, rank: int, premise_count: int) -> float:
        """Score `form`, given its `rank` among the proposals and the premises of its proof."""
        proof_bonus = min(premise_count, 5) / 10
        # Everything is a set, so `x c= y` is well typed for real numbers, but of no interest.
        unseen_edges = form.symbol_edges - self._usage.symbol_edges
        unseen_type_count = sum(is_type(child.split()[0]) for _, child in unseen_edges)
        penalty = (1 + form.ends[0] / 40) * (1 + rank / 10) * (1 + min(unseen_type_count, 2) / 2)
        return (0.5 + self._compute_novelty(form) + proof_bonus) / penalty
