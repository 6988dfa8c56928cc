"""A prover's problem for one goal: the selected facts, and what Mizar assumes implicitly."""

from collections.abc import Collection, Iterator
from itertools import combinations, pairwise, product

import numpy as np

from conjecture.statements.core import logic
from conjecture.statements.core.library import decode_term
from conjecture.statements.provers.premise_selection import PremiseSelector, collect_terms
from conjecture.statements.semantics.interpretations import ADDITION, EMPTY_SET, LESS_EQUAL, REAL
from conjecture.statements.syntax.export import Problem, make_problem
from conjecture.statements.syntax.tptp_sorts import get_literal_value
from conjecture.statements.types.inference import Typer
from conjecture.terms import Term

NUMERALS_PREMISE = "numerals"  # the name of the premise that axiomatises the numerals
TYPING_FRACTION = 0.25  # of the premises, at most, give the result types of symbols in the others
MAX_NUMERALS = 12
MAX_PAIRWISE_LITERALS = 40  # more are made distinct by a strict order, in linear space
_PRECEDES = "$precedes"  # no parser accepts this name, so it is fresh


def iter_distinctness_axioms(symbols: Collection[str]) -> Iterator[Term]:
    """Yield axioms by which the numbers and TPTP distinct objects in `symbols` are unequal."""
    groups: dict[object, list[Term]] = {}  # `1` and `1.0` are neither equal nor unequal
    for symbol in sorted(symbols):
        if (value := get_literal_value(symbol)) is not None:
            groups.setdefault(value, []).append(Term(symbol))
    if len(groups) <= MAX_PAIRWISE_LITERALS:
        for first, second in combinations(groups.values(), 2):
            yield from (logic.negate(Term("=", pair)) for pair in product(first, second))
        return
    for first, second in pairwise(groups.values()):
        yield from (Term(_PRECEDES, pair) for pair in product(first, second))
    binders = logic.make_numbered_binders([logic.SET] * 3)
    x, y, z = (variable for variable, _ in binders)
    yield logic.make_forall(binders[:1], logic.negate(Term(_PRECEDES, (x, x))))
    chain = logic.conjoin([Term(_PRECEDES, (x, y)), Term(_PRECEDES, (y, z))])
    yield logic.make_forall(binders, logic.make_implication(chain, Term(_PRECEDES, (x, z))))


class ProblemBuilder:
    """Ranks the facts once for `goal`, and then builds problems with any number of premises.

    `allowed_mask`, if given, is True for the facts that may be premises.
    """

    def __init__(
        self,
        selector: PremiseSelector,
        typer: Typer,
        goal: Term,
        allowed_mask: np.ndarray | None = None,
    ) -> None:
        self.library = selector.library
        self.extractor = selector.extractor
        self.typer = typer
        self.goal = goal
        self.allowed_mask = allowed_mask
        self.ranked_facts = selector.rank_facts(typer, goal, allowed_mask)

    def build_problem(
        self, premise_count: int, background_count: int = 0, *, negate_goal: bool = False
    ) -> Problem:
        """Return a problem with at most `premise_count` facts of the library.

        `background_count` of them are reserved for rules and properties that add no new symbol.
        """
        if premise_count < len(self.ranked_facts):
            indices = self._select_top_facts(premise_count - background_count)
        else:
            indices = self.ranked_facts.tolist()
        indices += self._select_background_facts(indices)[: premise_count - len(indices)]
        facts = [self.library.facts[index] for index in indices]
        premises = [(fact.name, fact.formula) for fact in facts]
        symbols = logic.collect_symbols(Term("and", (self.goal, *(fact.formula for fact in facts))))
        if numeral_axioms := list(self._iter_numeral_axioms(symbols)):
            premises.append((NUMERALS_PREMISE, logic.conjoin(numeral_axioms)))
        goal = logic.negate(self.goal) if negate_goal else self._add_type_hypotheses(symbols)
        return make_problem(self.library, premises, goal)

    def _select_top_facts(self, count: int) -> list[int]:
        """Return the best `count` facts, each followed by the result types of its new symbols."""
        selected: dict[int, None] = {}  # an ordered set
        typing_budget = int(count * TYPING_FRACTION)
        seen_symbols = logic.collect_symbols(self.goal)
        for fact_index in self.ranked_facts[:count].tolist():
            selected[fact_index] = None
            symbols = logic.collect_symbols(self.library.facts[fact_index].formula)
            for symbol in sorted(symbols - seen_symbols):
                seen_symbols.add(symbol)
                rule_index = self.library.tables.fact_indices.get(f"dt_{symbol}")
                if typing_budget and rule_index is not None and self._is_allowed(rule_index):
                    typing_budget -= rule_index not in selected
                    selected[rule_index] = None
        return list(selected)[:count]

    def _is_allowed(self, fact_index: int) -> bool:
        return self.allowed_mask is None or bool(self.allowed_mask[fact_index])

    def _select_background_facts(self, selected: list[int]) -> list[int]:
        """Return, best first, the other rules and properties whose symbols all occur already."""
        index = self.extractor.symbol_index
        goal_ids = index.find_ids(logic.collect_symbols(self.goal))
        symbol_ids = np.union1d(goal_ids, index.get_fact_features(selected))
        mask = index.count_missing(symbol_ids) == 0
        mask &= self.extractor.kind_masks["rule"] | self.extractor.kind_masks["property"]
        mask[selected] = False
        return self.ranked_facts[mask[self.ranked_facts]].tolist()

    def _add_type_hypotheses(self, symbols: set[str]) -> Term:
        """Return the goal with, as hypotheses, the types of its terms that use only `symbols`."""
        if not self.library.tables.is_typed:
            return self.goal
        binders, literals = logic.split_negation(self.goal)
        scope = self.typer.bind_variables(binders)
        negation = self.typer.intern_term(Term("and", tuple(literals)), scope)
        declared_types = [node.declared_type for node in scope.values() if node.declared_type]
        root = self.typer.make_node("and", (*scope.values(), *declared_types, negation))
        outer_variables = set(scope.values())
        hypotheses = []
        for term in collect_terms(self.typer, root):
            variables = (node for node in collect_terms(self.typer, term) if node.declared_type)
            if not outer_variables.issuperset(variables):
                continue
            for literal, rule_index in self.typer.infer_types(term).justifications.items():
                is_declared = rule_index is None and term.declared_type
                if not is_declared and logic.collect_symbols(literal.term) <= symbols:
                    hypotheses.append(logic.apply_literal(literal.term, term.term))
        return logic.make_forall(binders, logic.negate(logic.conjoin([*hypotheses, *literals])))

    def _iter_numeral_axioms(self, symbols: set[str]) -> Iterator[Term]:
        """Yield the types of the numerals in `symbols`, their order, and successor equations."""
        tables = self.library.tables
        if not tables.builtin_constructors:
            yield from iter_distinctness_axioms(symbols)
        numerals = sorted(map(int, filter(logic.is_numeral, symbols)))[:MAX_NUMERALS]
        if not tables.is_typed or not (numeral_type := decode_term(tables.numeral_type)).args:
            return
        for numeral in map(str, numerals):
            inferred = self.typer.infer_types(self.typer.make_node(numeral)).justifications
            literals = [x.term for x in inferred if logic.collect_symbols(x.term) <= symbols]
            full_type = logic.make_type([*numeral_type.args, *literals])
            yield logic.make_type_guard(full_type, Term(numeral))
        if not {REAL, LESS_EQUAL, ADDITION, EMPTY_SET}.issubset(tables.builtin_constructors):
            return
        for low, high in pairwise([0, *numerals]):
            low_term = Term(str(low) if low else EMPTY_SET)
            high_term = Term(str(high))
            yield logic.negate(logic.make_equation(low_term, high_term))
            if LESS_EQUAL in symbols:
                converse = Term(LESS_EQUAL, (high_term, low_term))
                yield logic.conjoin(
                    [Term(LESS_EQUAL, (low_term, high_term)), logic.negate(converse)]
                )
            if ADDITION in symbols and high == low + 1:
                yield logic.make_equation(Term(ADDITION, (low_term, Term("1"))), high_term)
