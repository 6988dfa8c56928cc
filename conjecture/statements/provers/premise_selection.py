"""Premise selection: ranking a library's facts by how likely they are to help prove a goal.

Each fact gets a vector of features, such as the overlap of its symbols with the goal's and whether
it defines one of them. The `ranker` network maps that vector to a score.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from conjecture.statements.core import logic
from conjecture.statements.core.index import extract_features, hash_feature
from conjecture.statements.core.library import Library
from conjecture.statements.provers.ranker import (
    Ranker,
    UsageStatistics,
    load_shipped_ranker,
    score_premises,
)
from conjecture.statements.types.inference import Node, Typer
from conjecture.terms import Term

FACT_KINDS = ("theorem", "definition", "rule", "existence", "property")
NEIGHBOUR_COUNT = 24  # the most similar facts, whose symbols and positions are features too
# The columns of the feature matrix, in the order that the trained weights expect.
FEATURE_NAMES = (
    *("symbol_cosine", "pattern_cosine", "goal_coverage", "pattern_coverage", "similarity"),
    *("unshared_norm", "coverage_by_goal", "coverage_by_types", "coverage_by_definitions"),
    *("coverage_by_neighbours", "symbols_outside_types", "symbols_outside_neighbours"),
    *("symbol_count", "pattern_count"),
    *(f"is_{kind}" for kind in FACT_KINDS),
    *("defines_goal_symbol", "defines_type_symbol", "types_goal_term"),
    *("article_similarity", "position_similarity"),
    *("has_usage", "use_count", "total_frequency", "max_frequency"),
)
USAGE_FEATURE_COUNT = 4  # the last columns, which come from usage statistics
POOL_SIZE = 4000
_POOL_WEIGHTS = {
    "similarity": 1,
    "coverage_by_definitions": 0.5,
    "coverage_by_neighbours": 0.5,
    "defines_goal_symbol": 1,
    "types_goal_term": 1,
    "position_similarity": 0.5,
    "use_count": 0.2,
    "max_frequency": 1,
}
_EPSILON = 1e-3


class InvertedIndex:
    """One group of features (symbols or subterm patterns): the facts with each, and its weight."""

    def __init__(self, arrays: Mapping[str, np.ndarray], group: str) -> None:
        self.hashes = arrays[f"{group}_codes"]  # sorted; a feature's id is its index here
        self.feature_ids = arrays[f"{group}_ids"]
        self.row_offsets = arrays[f"{group}_starts"]  # of each fact in `feature_ids`
        self.feature_counts = np.diff(self.row_offsets)
        fact_count = len(self.feature_counts)
        fact_indices = np.repeat(np.arange(fact_count, dtype=np.int32), self.feature_counts)
        frequencies = np.bincount(self.feature_ids, minlength=len(self.hashes))
        order = np.argsort(self.feature_ids, kind="stable")
        self.postings = np.split(fact_indices[order], np.cumsum(frequencies)[:-1])
        # Inverse document frequency, scaled to [0, 1] so that one network suits any library size.
        self.idf = np.log((fact_count + 1) / np.maximum(frequencies, 1)) / np.log(fact_count + 2)
        squared_idf = self.idf[self.feature_ids] ** 2
        self.squared_norms = np.bincount(fact_indices, squared_idf, fact_count) + _EPSILON

    def find_ids(self, features: Iterable[str]) -> np.ndarray:
        """Return the ids of those `features` that occur in the library."""
        hashes = np.array(sorted(map(hash_feature, features)), dtype=np.uint32)
        ids = np.searchsorted(self.hashes, hashes)
        return ids[np.searchsorted(self.hashes, hashes, side="right") > ids]

    def get_fact_features(self, fact_indices: Iterable[int]) -> np.ndarray:
        """Return the concatenated feature ids of the facts."""
        offsets = self.row_offsets
        rows = [self.feature_ids[offsets[index] : offsets[index + 1]] for index in fact_indices]
        return np.concatenate([self.feature_ids[:0], *rows])

    def compute_overlap(self, ids: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return, for each fact, the sum of `weights` (default: idf squared) over its `ids`."""
        weights = self.idf[ids] ** 2 if weights is None else weights
        overlap = np.zeros(len(self.feature_counts))
        for feature_id, weight in zip(ids, weights, strict=True):
            np.add.at(overlap, self.postings[feature_id], weight)
        return overlap

    def compute_coverage(self, ids: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the overlap of each fact with `ids`, relative to the fact's squared norm."""
        return self.compute_overlap(ids, weights) / self.squared_norms

    def compute_squared_norm(self, ids: np.ndarray) -> float:
        return (self.idf[ids] ** 2).sum() + _EPSILON

    def count_missing(self, ids: np.ndarray) -> np.ndarray:
        """Return, for each fact, the number of its features that are not in `ids`."""
        return self.feature_counts - self.compute_overlap(ids, np.ones(len(ids)))


class FeatureExtractor:
    """Computes the ranker's input: the features of each fact of `library` relative to a goal."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.symbol_index = InvertedIndex(library.arrays, "symbols")
        self.pattern_index = InvertedIndex(library.arrays, "shapes")
        kinds = np.array(library.tables.fact_kinds, dtype=str)
        self.kind_masks = {kind: kinds == kind for kind in FACT_KINDS}
        self._constant_columns = {
            "symbol_count": np.log1p(self.symbol_index.feature_counts) / 3,
            "pattern_count": np.log1p(self.pattern_index.feature_counts) / 3,
            **{f"is_{kind}": mask for kind, mask in self.kind_masks.items()},
        }

    def compute_features(
        self,
        typer: Typer,
        goal: Term,
        allowed_mask: np.ndarray,
        usage_statistics: UsageStatistics | None,
    ) -> np.ndarray:
        """Return a (facts, features) matrix whose columns are `FEATURE_NAMES`."""
        return _stack_columns(self.compute_columns(typer, goal, allowed_mask, usage_statistics))

    def compute_columns(
        self,
        typer: Typer,
        goal: Term,
        allowed_mask: np.ndarray,
        usage_statistics: UsageStatistics | None,
    ) -> dict[str, np.ndarray]:
        """Return the values of each of `FEATURE_NAMES` for all facts."""
        symbols, patterns = self.symbol_index, self.pattern_index
        goal_features = extract_features(goal)
        symbol_ids = symbols.find_ids(goal_features["symbols"])
        pattern_ids = patterns.find_ids(goal_features["shapes"])
        symbol_overlap = symbols.compute_overlap(symbol_ids)
        pattern_overlap = patterns.compute_overlap(pattern_ids)
        goal_symbol_norm = symbols.compute_squared_norm(symbol_ids)
        goal_pattern_norm = patterns.compute_squared_norm(pattern_ids)
        symbol_cosine = symbol_overlap / np.sqrt(symbols.squared_norms * goal_symbol_norm)
        pattern_cosine = pattern_overlap / np.sqrt(patterns.squared_norms * goal_pattern_norm)
        similarity = (symbol_cosine + pattern_cosine) / 2 * allowed_mask
        neighbours = _find_largest(similarity, NEIGHBOUR_COUNT)

        # The goal's symbols are extended by those of its types, definitions and neighbours.
        type_symbols, types_goal_term = self._collect_typing(typer, goal)
        defines_goal_symbol = self._mark_definitions(goal_features["symbols"]) * allowed_mask
        ids_with_types = np.union1d(symbol_ids, symbols.find_ids(type_symbols))
        definition_ids = symbols.get_fact_features(np.flatnonzero(defines_goal_symbol))
        ids_with_definitions = np.union1d(ids_with_types, definition_ids)
        neighbour_ids, votes = np.unique(symbols.get_fact_features(neighbours), return_counts=True)
        vote_weights = np.sqrt(votes / NEIGHBOUR_COUNT) * symbols.idf[neighbour_ids] ** 2
        ids_with_neighbours = np.union1d(ids_with_definitions, neighbour_ids)

        return {
            "symbol_cosine": symbol_cosine,
            "pattern_cosine": pattern_cosine,
            "goal_coverage": symbol_overlap / goal_symbol_norm,
            "pattern_coverage": pattern_overlap / patterns.squared_norms,
            "similarity": similarity / (similarity.max() + _EPSILON),
            "unshared_norm": np.sqrt(np.maximum(symbols.squared_norms - symbol_overlap, 0)),
            "coverage_by_goal": symbol_overlap / symbols.squared_norms,
            "coverage_by_types": symbols.compute_coverage(ids_with_types),
            "coverage_by_definitions": symbols.compute_coverage(ids_with_definitions),
            "coverage_by_neighbours": symbols.compute_coverage(neighbour_ids, vote_weights),
            "symbols_outside_types": np.log1p(symbols.count_missing(ids_with_types)),
            "symbols_outside_neighbours": np.log1p(symbols.count_missing(ids_with_neighbours)),
            **self._constant_columns,
            "defines_goal_symbol": defines_goal_symbol,
            "defines_type_symbol": self._mark_definitions(type_symbols) * allowed_mask,
            "types_goal_term": types_goal_term,
            **self._compute_locality_features(neighbours, similarity[neighbours]),
            **self._compute_usage_features(symbol_ids, usage_statistics),
        }

    def _collect_typing(self, typer: Typer, goal: Term) -> tuple[set[str], np.ndarray]:
        """Return the symbols in the types of the goal's terms, and a mask of the rules applied."""
        symbols = set()
        rule_mask = np.zeros(len(self.library.facts))
        for term in collect_terms(typer, typer.intern_term(goal, {})):
            for literal, rule_index in typer.infer_types(term).justifications.items():
                symbols.update(logic.collect_symbols(literal.term))
                if rule_index is not None:
                    rule_mask[rule_index] = 1
        return symbols, rule_mask

    def _mark_definitions(self, symbols: Iterable[str]) -> np.ndarray:
        mask = np.zeros(len(self.library.facts))
        for symbol in symbols:
            mask[self.library.tables.definitions.get(symbol, [])] = 1
        return mask

    def _compute_locality_features(
        self, neighbours: np.ndarray, similarity: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the weight of the `neighbours` in each fact's article, and within 20 facts."""
        articles = self.library.arrays["articles"]
        weights = similarity**3 / ((similarity**3).sum() + 1e-9)
        article_weights = np.bincount(articles[neighbours], weights, articles.max() + 1)
        kernel = np.exp(-np.abs(np.arange(-20, 21)) / 5)
        position_weights = np.zeros(len(articles) + len(kernel) - 1)
        for neighbour, weight in zip(neighbours, weights, strict=True):
            position_weights[neighbour : neighbour + len(kernel)] += weight * kernel
        return {
            "article_similarity": np.sqrt(article_weights)[articles],
            "position_similarity": np.sqrt(position_weights[20:-20]),
        }

    def _compute_usage_features(
        self, symbol_ids: np.ndarray, statistics: UsageStatistics | None
    ) -> dict[str, np.ndarray]:
        fact_count = len(self.library.facts)
        if statistics is None:
            return dict.fromkeys(FEATURE_NAMES[-USAGE_FEATURE_COUNT:], np.zeros(fact_count))
        total_frequency = np.zeros(fact_count)
        max_frequency = np.zeros(fact_count)
        for symbol_id in symbol_ids:
            facts, frequencies = statistics.decode_row(symbol_id)
            total_frequency[facts] += frequencies * self.symbol_index.idf[symbol_id]
            max_frequency[facts] = np.maximum(max_frequency[facts], frequencies)
        return {
            "has_usage": np.ones(fact_count),
            "use_count": statistics.log_use_counts / 32,
            "total_frequency": np.sqrt(total_frequency),
            "max_frequency": np.sqrt(max_frequency),
        }


class PremiseSelector:
    """Ranks the facts of `library` with `ranker`, by default the shipped one."""

    def __init__(self, library: Library, ranker: Ranker | None = None) -> None:
        self.library = library
        self.ranker = ranker or load_shipped_ranker()
        self.extractor = FeatureExtractor(library)
        statistics = self.ranker.usage_statistics
        is_same_library = statistics.library_fingerprint == compute_library_fingerprint(library)
        self.usage_statistics = statistics if is_same_library else None

    def rank_facts(
        self, typer: Typer, goal: Term, allowed_mask: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the indices of the facts for which `allowed_mask` is True, best first."""
        if allowed_mask is None:
            allowed_mask = np.ones(len(self.library.facts), dtype=bool)
        indices = np.flatnonzero(allowed_mask)
        if not len(indices):
            return indices
        features = self.extractor.compute_features(typer, goal, allowed_mask, self.usage_statistics)
        scores = score_premises(self.ranker.weights, features[indices])
        return indices[np.argsort(-scores, kind="stable")]

    def rank_pool(
        self, typer: Typer, goal: Term, allowed_mask: np.ndarray | None = None
    ) -> np.ndarray:
        """Like `rank_facts`, but faster: rank only the `POOL_SIZE` best facts by a linear score."""
        if allowed_mask is None:
            allowed_mask = np.ones(len(self.library.facts), dtype=bool)
        if allowed_mask.sum() <= POOL_SIZE:
            return self.rank_facts(typer, goal, allowed_mask)
        columns = self.extractor.compute_columns(typer, goal, allowed_mask, self.usage_statistics)
        pool_scores = sum(weight * columns[name] for name, weight in _POOL_WEIGHTS.items())
        pool = _find_largest(np.where(allowed_mask, pool_scores, -np.inf), POOL_SIZE)
        features = _stack_columns({name: column[pool] for name, column in columns.items()})
        return pool[np.argsort(-score_premises(self.ranker.weights, features), kind="stable")]


def _stack_columns(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.array([columns[name] for name in FEATURE_NAMES], dtype=np.float32).T


def _find_largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` largest `values`, descending, and by index within a tie."""
    threshold = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    indices = np.flatnonzero(values >= threshold)
    return indices[np.argsort(-values[indices], kind="stable")[:count]]


def compute_library_fingerprint(library: Library) -> int:
    """Return a hash that is equal for libraries whose facts and symbols are numbered alike."""
    symbol_count = len(library.arrays["symbols_codes"])
    return hash_feature(" ".join(library.tables.fact_indices) + str(symbol_count))


def collect_terms(typer: Typer, formula: Node) -> list[Node]:
    """Return the distinct terms in `formula`, including variables, each after its arguments."""
    terms: dict[Node, None] = {}  # an ordered set

    def visit_node(node: Node) -> None:
        if node in terms:
            return
        for arg in node.args:
            visit_node(arg)
        is_leaf_term = node.declared_type or logic.is_numeral(node.head)
        if is_leaf_term or typer.library.get_kind(node.head) == "functor":
            terms[node] = None

    visit_node(formula)
    return list(terms)
