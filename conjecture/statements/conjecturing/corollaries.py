"""Corollaries: new conclusions for the prompt's variables and hypotheses, by forward chaining.

The variables are treated as constants, and the hypotheses as known literals. Each round applies
related facts to the known literals and terms, rewrites with the known equations, and keeps the
smallest results. So this proposer writes terms that neither the prompt nor any edit has. It is not
trusted: the search proves each result again, and looks for a proof with fewer steps.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from conjecture.statements.conjecturing.triviality import MAX_TRIVIAL_STEPS, STEP_KINDS
from conjecture.statements.conjecturing.variants import build_statement, filter_well_typed
from conjecture.statements.core import logic
from conjecture.statements.core.clausal_form import Clause, split_clauses
from conjecture.statements.core.library import compute_type_keys
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.prefix_form import encode_term, encode_token, is_symbol
from conjecture.statements.types.inference import Binding, Node, Typer, match_pattern
from conjecture.terms import Term

FACT_COUNT = 120  # theorems and definitions that are applied
ROUND_COUNT = 5
LITERALS_PER_ROUND = 40
MAX_LITERAL_SIZE = 16  # visible symbols and variables
MAX_INSTANCES = 24  # of one clause in one round
MAX_PARTIAL_MATCHES = 300  # likewise
MAX_HYPOTHESIS_COUNT = 4  # of a clause
MAX_COROLLARY_COUNT = 16
MAX_SPECIFIC_COUNT = 400  # theorems that use a symbol; `in`, `c=` and `dom` are not specific
_STEP_WEIGHT = 1  # of one fact in a derivation, relative to one symbol
_OVERLAP_WEIGHT = 1.5  # of each earlier corollary that is derived from the same fact

# What a literal is derived from: the indices of facts, and the Terms of the prompt's hypotheses.
type Support = frozenset[int | Term]


def _count_steps(support: Support) -> int:
    return sum(isinstance(item, int) for item in support)


def _get_token(node: Node) -> str:
    return encode_token(node.head, len(node.args))


def _is_atomic(literal: Term) -> bool:
    """Return whether `literal` is an atom or its negation, without a binder or a type."""
    return all(x.head not in logic.LOGICAL_HEADS for x in logic.get_atom(literal).iter_subterms())


def _iter_applications(node: Node) -> Iterator[Node]:
    """Yield the terms below `node` that are not variables."""
    for arg in node.args:
        if not arg.declared_type:
            yield arg
            yield from _iter_applications(arg)


class ForwardChainer:
    """Derives literals from the hypotheses of `prompt` and the first facts of `ranking`."""

    def __init__(
        self, typer: Typer, analogies: Analogies, prompt: Term, ranking: Sequence[int]
    ) -> None:
        self.typer = typer
        self.signature = analogies.signature
        self.usage = analogies.usage
        context = max(split_clauses(prompt), key=lambda clause: len(clause.binders))
        self.binders = context.binders
        self.supports: dict[Node, Support] = {}  # of the known literals
        self._literals_by_head: defaultdict[str, list[Node]] = defaultdict(list)
        self._terms_by_head: defaultdict[str, dict[Node, None]] = defaultdict(dict)
        self._derived: dict[Node, Support] = {}  # every result so far, known or not
        self._rewritten: set[tuple[Node, Node]] = set()  # pairs of an equation and a literal
        self._remaining_matches = 0
        self._get_size = cache(self._compute_size)
        library = typer.library
        indices = (x for x in ranking if library.tables.fact_kinds[x] in STEP_KINDS)
        self._clauses = [
            (index, clause)
            for index in islice(indices, FACT_COUNT)
            for clause in split_clauses(library.facts[index].formula)
            if 0 < len(clause.literals) <= MAX_HYPOTHESIS_COUNT + 1
            and all(map(_is_atomic, clause.literals))
            and any(map(self._has_specific_symbol, clause.literals))
        ]
        self._scope = typer.bind_variables(self.binders)
        self._hypotheses = [x for x in context.literals[:-1] if _is_atomic(x)]
        for hypothesis in self._hypotheses:
            self._add_literal(typer.intern_term(hypothesis, self._scope), frozenset([hypothesis]))
        for term in Term("and", context.literals).iter_subterms():
            is_in_scope = self._scope.keys() >= set(logic.iter_free_variables(term))
            if library.get_kind(term.head) == "functor" and is_in_scope and _is_atomic(term):
                node = typer.intern_term(term, self._scope)
                self._terms_by_head[node.head][node] = None

    def _has_specific_symbol(self, term: Term) -> bool:
        symbols = (x for x in filter(is_symbol, encode_term(term)) if x != "=/2")
        return any(self.usage.theorem_counts.get(x, 0) <= MAX_SPECIFIC_COUNT for x in symbols)

    def _list_visible_arguments(self, node: Node) -> Sequence[Node]:
        declaration = self.signature.get(_get_token(node))
        return [node.args[i] for i in declaration.visible_indices] if declaration else node.args

    def _compute_size(self, node: Node) -> int:
        return (node.head != "not") + sum(map(self._get_size, self._list_visible_arguments(node)))

    def _is_natural(self, node: Node) -> bool:
        """Return whether `node` repeats no argument, and nests symbols only as some theorem does.

        Most true literals fail this, such as `a \\/ a c= a` and `|.x.| in bool 0`.
        """
        args = self._list_visible_arguments(node)
        edges = ((_get_token(node), _get_token(x)) for x in args if not x.declared_type)
        return (
            len(set(args)) == len(args)
            and self.usage.symbol_edges.issuperset(edges)
            and all(map(self._is_natural, args))
        )

    def _add_literal(self, literal: Node, support: Support) -> None:
        self.supports[literal] = self._derived[literal] = support
        self._literals_by_head[literal.atom.head].append(literal)
        for term in _iter_applications(literal.atom):
            self._terms_by_head[term.head][term] = None

    def _orient_literal(self, literal: Node) -> Node:
        """Return `literal`, with the larger side first if it is an equation."""
        if literal.head != "=":
            return literal
        sides = sorted(literal.args, key=lambda x: (-self._get_size(x), repr(x.term)))
        return self.typer.make_node("=", tuple(sides))

    def _match_literal(self, pattern: Term, binding: Binding) -> Iterator[tuple[Binding, Support]]:
        """Yield the extensions of `binding` under which `pattern` is known to hold."""
        atom = logic.get_atom(pattern)
        patterns = [pattern]
        if pattern.head == "=":
            patterns.append(Term("=", atom.args[::-1]))
            for left, right in (x.args for x in patterns):  # as in a definition, `it = f(x)`
                for term in self._terms_by_head.get(right.head, ()):
                    extended = dict(binding)
                    if match_pattern(right, term, extended) and match_pattern(left, term, extended):
                        yield extended, frozenset()
        for literal in self._literals_by_head.get(atom.head, ()):
            for oriented in patterns:
                if match_pattern(oriented, literal, extended := dict(binding)):
                    yield extended, self.supports[literal]
        is_adjective = self.typer.library.get_kind(atom.head) == "adjective"
        if is_adjective and binding.keys() >= set(logic.iter_free_variables(pattern)):
            literal = self.typer.intern_term(pattern, binding)
            closure = self.typer.infer_types(literal.atom.args[0])
            if self.typer.remove_subject(literal) in closure.justifications:
                yield binding, frozenset()

    def _match_literals(
        self, patterns: Sequence[Term], binding: Binding
    ) -> Iterator[tuple[Binding, Support]]:
        if not patterns:
            yield binding, frozenset()
            return
        for partial, support in self._match_literal(patterns[0], binding):
            self._remaining_matches -= 1
            if self._remaining_matches < 0:
                return
            for complete, other_support in self._match_literals(patterns[1:], partial):
                yield complete, support | other_support

    def _iter_triggered(self, conclusion: Term) -> Iterator[Binding]:
        """Yield the bindings under which a subterm of `conclusion` is a known term."""
        for trigger in dict.fromkeys(conclusion.iter_subterms()):
            for term in self._terms_by_head.get(trigger.head, ()) if trigger.args else ():
                binding: Binding = {}
                if match_pattern(trigger, term, binding):
                    yield binding

    def _apply_clause(self, clause: Clause) -> Iterator[tuple[Node, Support]]:
        """Yield the well-typed instances of the conclusion of `clause` whose hypotheses hold."""
        *hypotheses, negated_conclusion = clause.literals
        conclusion = logic.negate(negated_conclusion)
        constraints = tuple(
            (variable.head, compute_type_keys(literal)[-1], literal)
            for variable, type_ in reversed(clause.binders)
            for literal in type_.args
        )
        self._remaining_matches = MAX_PARTIAL_MATCHES
        matches = (
            match
            for binding in ({}, *self._iter_triggered(conclusion))
            for match in self._match_literals(hypotheses, binding)
        )
        for binding, support in islice(matches, MAX_INSTANCES):
            for solution in islice(self.typer.solve_constraints(constraints, binding), 1):
                with suppress(KeyError):  # the conclusion has a variable that nothing determines
                    yield self.typer.intern_term(conclusion, solution), support

    def _replace_term(self, node: Node, old: Node, new: Node) -> Node:
        if node is old or not node.args:
            return new if node is old else node
        args = tuple(self._replace_term(arg, old, new) for arg in node.args)
        return self.typer.make_node(node.head, args)

    def _iter_rewrites(self) -> Iterator[tuple[Node, Support]]:
        """Yield the known literals, each with the larger side of a known equation replaced."""
        for equation in (x for x in self._literals_by_head["="] if x.head == "="):
            left, right = equation.args
            if not left.args:  # such as `0 = FALSE`, which only renames a constant
                continue
            for literal, support in self.supports.items():
                if literal is not equation and (equation, literal) not in self._rewritten:
                    self._rewritten.add((equation, literal))
                    if literal.contains(left):
                        rewritten = self._replace_term(literal, left, right)
                        yield rewritten, support | self.supports[equation]

    def run_round(self) -> None:
        """Apply each clause and equation, and add the best new results to the known literals."""
        results = list(self._iter_rewrites())
        for index, clause in self._clauses:
            results += [(x, support | {index}) for x, support in self._apply_clause(clause)]
        for literal, support in results:
            literal = self._orient_literal(literal)
            if self._get_size(literal) > MAX_LITERAL_SIZE or not self._is_natural(literal.atom):
                continue
            if _count_steps(support) < _count_steps(self._derived.setdefault(literal, support)):
                self._derived[literal] = support
                if literal in self.supports:
                    self.supports[literal] = support
        new_literals = (x for x in self._derived if x not in self.supports)
        for literal in heapq.nsmallest(LITERALS_PER_ROUND, new_literals, key=self._get_weight):
            self._add_literal(literal, self._derived[literal])

    def _get_weight(self, literal: Node) -> float:
        return self._get_size(literal) + _STEP_WEIGHT * _count_steps(self._derived[literal])

    def _is_about_topic(self, literal: Term, topic: Sequence[str]) -> bool:
        """Return whether `literal` has a symbol of `topic` that occurs with all others but one."""
        symbols = set(filter(is_symbol, encode_term(literal)))
        has_variable = not self.binders or any(logic.iter_free_variables(literal))
        contexts = (self.usage.cooccurrences.get(x, set()) for x in symbols.intersection(topic))
        return has_variable and any(len(symbols - context) <= 1 for context in contexts)

    def select_corollaries(self, topic: Sequence[str]) -> dict[Term, list[int]]:
        """Return results that took more steps than a trivial proof, and use a symbol of `topic`.

        Small ones come first, and those that share few facts with the earlier ones. Each maps to
        the indices of the facts that it is derived from.
        """
        remaining = {
            literal: support
            for literal, support in self._derived.items()
            if _count_steps(support) > MAX_TRIVIAL_STEPS
            and not (literal.head == "not" and literal.atom.head in ("=", "r2_hidden"))
            and self._is_about_topic(literal.term, topic)
        }
        use_counts: Counter[int | Term] = Counter()
        corollaries: dict[Term, list[int]] = {}
        while remaining and len(corollaries) < MAX_COROLLARY_COUNT:
            literal = min(
                remaining,
                key=lambda x: (
                    self._get_size(x)
                    + _OVERLAP_WEIGHT * sum(use_counts[item] for item in remaining[x])
                ),
            )
            support = remaining.pop(literal)
            hypotheses = [x for x in self._hypotheses if x in support]
            statement = build_statement(self.binders, [*hypotheses, logic.negate(literal.term)])
            premises = sorted(item for item in support if isinstance(item, int))
            corollaries |= dict.fromkeys(filter_well_typed([statement], self.typer), premises)
            use_counts.update(premises)
        return corollaries
