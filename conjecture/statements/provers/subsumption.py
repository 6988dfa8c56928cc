"""Recognition of statements that are a library fact, an instance of one, or trivially true.

A clause here is a list of literals that cannot all hold: the hypotheses, then the negated
conclusion. A general clause *subsumes* a target clause if a well-typed substitution maps each of
its literals to a literal of the target, up to commutativity.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.clausal_form import Clause, split_clauses
from conjecture.statements.core.index import find_facts_by_symbols
from conjecture.statements.core.library import Fact, TypingRule, compute_type_keys
from conjecture.statements.core.properties import find_commuting_arguments
from conjecture.statements.types.inference import (
    Binding,
    Node,
    Typer,
    make_constraints,
    match_pattern,
)
from conjecture.terms import Term

MAX_STEPS = 20_000  # for matching one clause against another
MAX_ATOMS = 14  # whose truth values are enumerated
_CONNECTIVES = ("not", "and", "iff", "true")
_CLAUSE_VARIABLE_PREFIX = "?c"  # distinguishes a clause's variables from inner bound variables

type _Assignment = dict[Node, bool]  # atom -> truth value


@dataclass(frozen=True)
class Subsumption:
    fact: Fact
    is_equivalent: bool  # False if the statement is a proper instance of `fact`


class _MatchLimitError(Exception):
    """Matching took more than `MAX_STEPS` steps."""


def _substitute_equal_variables(literals: Sequence[Term]) -> Sequence[Term]:
    """Replace x by y throughout `literals`, for each literal `x = y` between two variables."""
    for index in range(len(literals)):
        if literals[index].head == "=" and all(map(logic.is_variable, literals[index].args)):
            variable, replacement = literals[index].args
            literals = [literal.substitute({variable.head: replacement}) for literal in literals]
    return literals


class Subsumer:
    """Matches statements against the facts of one library, and caches the facts' clauses."""

    def __init__(self, typer: Typer) -> None:
        self.typer = typer
        self.library = typer.library
        self._commuting_arguments: dict[str, list[tuple[tuple[int, int], TypingRule]]] = {}
        self._fact_clauses: dict[int, list[Clause]] = {}
        self._remaining_steps = 0

    def find_subsuming_fact(
        self, formula: Term, allowed_facts: Container[int] | None = None
    ) -> Subsumption | None:
        """Return the fact that `formula` restates, or else one of which it is an instance."""
        clauses = split_clauses(formula)
        targets = [self._intern_target(clause) for clause in clauses]
        generalizations = []
        for fact_index in find_facts_by_symbols(self.library, formula):
            if allowed_facts is not None and fact_index not in allowed_facts:
                continue
            fact_clauses = self._get_fact_clauses(fact_index)
            if self._subsumes_all(fact_clauses, targets):
                fact = self.library.facts[fact_index]
                if self._subsumes_all(clauses, list(map(self._intern_target, fact_clauses))):
                    return Subsumption(fact, is_equivalent=True)
                generalizations.append(fact)
        if not generalizations:
            return None
        # The fact with the most symbols in common is the one that a reader would cite.
        symbols = logic.collect_symbols(formula)
        closest = max(
            generalizations, key=lambda fact: len(symbols & logic.collect_symbols(fact.formula))
        )
        return Subsumption(closest, is_equivalent=False)

    def subsumes(self, general: Term, formula: Term) -> bool:
        """Return whether each clause of `formula` is an instance of a clause of `general`."""
        targets = [self._intern_target(clause) for clause in split_clauses(formula)]
        return self._subsumes_all(split_clauses(general), targets)

    def _get_fact_clauses(self, fact_index: int) -> list[Clause]:
        if fact_index not in self._fact_clauses:
            self._fact_clauses[fact_index] = split_clauses(self.library.facts[fact_index].formula)
        return self._fact_clauses[fact_index]

    def explain_triviality(self, formula: Term) -> str:
        """Return why `formula` holds by propositional logic and types alone, or else ""."""
        reasons = set()
        for clause in split_clauses(formula):
            scope = self.typer.bind_variables(clause.binders)
            literals = [self.typer.intern_term(literal, scope) for literal in clause.literals]
            rewritten = [
                self.typer.intern_term(literal, scope)
                for literal in _substitute_equal_variables(clause.literals)
            ]
            if any(self.typer.infer_types(node).is_contradictory() for node in scope.values()):
                reasons.add("vacuous: nothing has the type of one of its variables")
            elif any(self._is_unsatisfiable(x, use_types=False) for x in (literals, rewritten)):
                reasons.add("a tautology")
            elif self._is_unsatisfiable(literals[:-1], use_types=True):
                reasons.add("vacuous: its hypotheses contradict each other")
            elif self._is_unsatisfiable(literals, use_types=True):
                reasons.add("it follows from the types of its terms")
            else:
                return ""
        return max(reasons, default="a tautology")

    def _is_unsatisfiable(self, literals: Sequence[Node], *, use_types: bool) -> bool:
        """Return whether no assignment of truth values to the atoms makes all `literals` true."""
        conjunction = self.typer.make_node("and", tuple(literals))
        atoms = list(dict.fromkeys(self._iter_atoms(conjunction)))
        assignment: _Assignment = {}
        for atom in atoms:
            if atom.head == "=" and atom.args[0] is atom.args[1]:
                assignment[atom] = True
            elif use_types and self.library.get_kind(atom.head) in ("adjective", "mode"):
                for literal in filter(self._follows_from_types, (atom, self.typer.negate(atom))):
                    assignment[atom] = literal is atom
        free_atoms = [atom for atom in atoms if atom not in assignment][:MAX_ATOMS]
        return self._is_always_false(conjunction, assignment, free_atoms)

    def _iter_atoms(self, formula: Node) -> Iterator[Node]:
        if formula.head in _CONNECTIVES:
            for arg in formula.args:
                yield from self._iter_atoms(arg)
        else:
            yield self._orient_equation(formula)

    def _orient_equation(self, atom: Node) -> Node:
        """Return one node for both `x = y` and `y = x`, and any other `atom` unchanged."""
        if atom.head != "=":
            return atom
        return self.typer.make_node("=", tuple(sorted(atom.args, key=id)))

    def _is_always_false(
        self, formula: Node, assignment: _Assignment, free_atoms: Sequence[Node]
    ) -> bool:
        truth_value = self._evaluate_partially(formula, assignment)
        if truth_value is not None or not free_atoms:
            return truth_value is False
        return all(
            self._is_always_false(formula, assignment | {free_atoms[0]: value}, free_atoms[1:])
            for value in (True, False)
        )

    def _evaluate_partially(self, formula: Node, assignment: _Assignment) -> bool | None:
        if formula.head not in _CONNECTIVES:
            return assignment.get(self._orient_equation(formula))
        operands = [self._evaluate_partially(arg, assignment) for arg in formula.args]
        if formula.head == "and" and False in operands:
            return False
        if None in operands:
            return None
        if formula.head == "not":
            return not operands[0]
        return formula.head != "iff" or operands[0] == operands[1]

    def _follows_from_types(self, literal: Node) -> bool:
        subject_types = self.typer.infer_types(literal.atom.args[0])
        return self.typer.remove_subject(literal) in subject_types.justifications

    def _intern_target(self, clause: Clause) -> list[Node]:
        """Intern the literals, adding to each variable's type the adjectives assumed of it."""
        binders = []
        for variable, variable_type in clause.binders:
            adjectives = [
                logic.remove_subject(hypothesis)
                for hypothesis in clause.literals[:-1]
                if logic.get_atom(hypothesis).args == (variable,) and self._is_adjective(hypothesis)
            ]
            binders.append((variable, logic.make_type([*variable_type.args, *adjectives])))
        scope = self.typer.bind_variables(binders)
        return [self.typer.intern_term(literal, scope) for literal in clause.literals]

    def _is_adjective(self, literal: Term) -> bool:
        return self.library.get_kind(logic.get_atom(literal).head) == "adjective"

    def _subsumes_all(self, clauses: Sequence[Clause], targets: Sequence[list[Node]]) -> bool:
        return all(any(self._subsumes(clause, target) for clause in clauses) for target in targets)

    def _subsumes(self, clause: Clause, target: list[Node]) -> bool:
        self._remaining_steps = MAX_STEPS
        # Adjectives go last: one may hold by type alone, once its subject has been matched.
        patterns = list(reversed(clause.literals))
        patterns.sort(key=self._is_adjective)
        try:
            bindings = self._match_literals(patterns, target, {})
            return any(self._is_well_typed(clause, binding) for binding in bindings)
        except _MatchLimitError:
            return False

    def _is_well_typed(self, clause: Clause, binding: Binding) -> bool:
        """Return whether `binding` extends to a substitution that respects the clause's types."""
        used_names = set(binding)
        constraints = []
        for variable, variable_type in reversed(clause.binders):
            if variable.head in used_names:
                used_names.update(logic.iter_free_variables(variable_type))
                constraints += [
                    (variable.head, compute_type_keys(literal)[-1], literal)
                    for literal in variable_type.args
                ]
            elif variable_type.args and not self.library.tables.is_trusted:
                return False  # an unused variable's type may be empty
        solutions = self.typer.solve_constraints(tuple(constraints), dict(binding))
        return next(solutions, None) is not None

    def _match_literals(
        self, patterns: Sequence[Term], target: list[Node], binding: Binding
    ) -> Iterator[Binding]:
        if not patterns:
            yield binding
            return
        pattern, *remaining = patterns
        for node in target:
            for extended in self._match_term(pattern, node, binding):
                yield from self._match_literals(remaining, target, extended)
        if (
            binding
            and self._is_adjective(pattern)
            and binding.keys() >= set(logic.iter_free_variables(pattern))
            and self._follows_from_types(self.typer.intern_term(pattern, binding))
        ):
            yield from self._match_literals(remaining, target, binding)

    def _match_term(self, pattern: Term, node: Node, binding: Binding) -> Iterator[Binding]:
        self._remaining_steps -= 1
        if self._remaining_steps < 0:
            raise _MatchLimitError
        if pattern.head.startswith(_CLAUSE_VARIABLE_PREFIX):
            names = logic.iter_free_variables(node.term)
            avoids_capture = all(name.startswith(_CLAUSE_VARIABLE_PREFIX) for name in names)
            if avoids_capture and binding.get(pattern.head, node) is node:
                yield {**binding, pattern.head: node}
        elif pattern.head == node.head and len(pattern.args) == len(node.args):
            if pattern.head == "and":
                yield from self._match_in_any_order(pattern.args, node.args, binding)
                return
            for args in self._iter_argument_orders(node):
                yield from self._match_in_order(pattern.args, args, binding)

    def _match_in_order(
        self, patterns: Sequence[Term], nodes: Sequence[Node], binding: Binding
    ) -> Iterator[Binding]:
        if not patterns:
            yield binding
            return
        for extended in self._match_term(patterns[0], nodes[0], binding):
            yield from self._match_in_order(patterns[1:], nodes[1:], extended)

    def _match_in_any_order(
        self, patterns: Sequence[Term], nodes: Sequence[Node], binding: Binding
    ) -> Iterator[Binding]:
        if not patterns:
            yield binding
        for index, node in enumerate(nodes):
            for extended in self._match_term(patterns[0], node, binding):
                other_nodes = [*nodes[:index], *nodes[index + 1 :]]
                yield from self._match_in_any_order(patterns[1:], other_nodes, extended)

    def _iter_argument_orders(self, node: Node) -> Iterator[Sequence[Node]]:
        """Yield the arguments of `node`, and again with two swapped if those commute."""
        yield node.args
        if node.head in ("=", "iff"):
            yield node.args[::-1]
        if node.head not in self._commuting_arguments:
            self._commuting_arguments[node.head] = find_commuting_arguments(self.library, node.head)
        for (i, j), rule in self._commuting_arguments[node.head]:
            binding: Binding = {}
            if match_pattern(rule.subject, node, binding) and any(
                self.typer.solve_constraints(make_constraints(rule.loci), binding)
            ):
                args = list(node.args)
                args[i], args[j] = args[j], args[i]
                yield args
                return
