"""Normalisation of terms and formulas by conditional rewrite rules and free constructors."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.logic import FALSE, TRUE
from conjecture.terms import Term

MAX_STEPS = 20_000  # subterms visited in one normalisation
MAX_RECURSION_DEPTH = 120

type Substitution = dict[str, Term]
type _Assumptions = Mapping[Term, Term]  # atom -> TRUE or FALSE


class RewriteLimitError(Exception):
    """A normalisation exceeded `MAX_STEPS` or `MAX_RECURSION_DEPTH`."""


@dataclass(frozen=True)
class RewriteRule:
    """Where `condition` holds, `left` equals `right`. No part has a quantifier."""

    fact_name: str
    left: Term
    right: Term
    condition: Term = TRUE


def match_term(
    pattern: Term, term: Term, substitution: Substitution, variables: Collection[str] | None = None
) -> bool:
    """Extend `substitution` to map `pattern` to `term`, binding only `variables` if given."""
    if logic.is_variable(pattern) and (variables is None or pattern.head in variables):
        return substitution.setdefault(pattern.head, term) == term
    return (
        pattern.head == term.head
        and len(pattern.args) == len(term.args)
        and all(
            match_term(left, right, substitution, variables)
            for left, right in zip(pattern.args, term.args, strict=True)
        )
    )


def replace_subterm(term: Term, old: Term, new: Term) -> Term:
    """Return `term` with each occurrence of `old` replaced by `new`."""
    if term == old:
        return new
    return Term(term.head, tuple(replace_subterm(arg, old, new) for arg in term.args))


class Rewriter:
    """Rewrites innermost first by `rules`, which are indexed by the heads of their left sides.

    `constructor_modes` maps each free constructor to its inductive type. `evaluate_atom` returns
    TRUE or FALSE for an atom that it can decide, and otherwise the atom.
    """

    def __init__(
        self,
        rules: Mapping[str, Sequence[RewriteRule]],
        constructor_modes: Mapping[str, str],
        evaluate_atom: Callable[[Term], Term],
    ) -> None:
        self.rules = rules
        self.constructor_modes = constructor_modes
        self.evaluate_atom = evaluate_atom
        self.used_facts: dict[str, None] = {}  # an ordered set, over all normalisations
        self.blocking_conditions: list[Term] = []  # undecided, in the last normalisation
        self._step_count = 0

    def normalize(self, term: Term) -> Term:
        """Return the normal form of the well-typed `term`, or raise RewriteLimitError."""
        self._step_count = 0
        self.blocking_conditions = []
        return self._normalize(term, {}, 0)

    def _normalize(self, term: Term, assumptions: _Assumptions, depth: int) -> Term:
        self._step_count += 1
        if self._step_count > MAX_STEPS or depth > MAX_RECURSION_DEPTH:
            raise RewriteLimitError
        head = term.head
        if head in ("type", "the", "setof") or logic.is_variable(term):
            return term
        if head == "and":
            return self._normalize_conjunction(term.args, assumptions, depth + 1)
        args = tuple(self._normalize(arg, assumptions, depth + 1) for arg in term.args)
        match head, args:
            case "not", (operand,):
                return logic.negate(operand)
            case "for", (_, _, body) if body == TRUE:
                return TRUE
            case (("iff" | "="), (left, right)) if left == right:
                return TRUE
            case "iff", (left, right) if {left, right} & {TRUE, FALSE}:
                constant, other = (left, right) if left in (TRUE, FALSE) else (right, left)
                return other if constant == TRUE else logic.negate(other)
            case "=", (left, right) if self._have_same_type(left, right):
                if left.head != right.head:
                    return FALSE
                equations = tuple(map(logic.make_equation, left.args, right.args, strict=True))
                return self._normalize_conjunction(equations, assumptions, depth + 1)
        return self._rewrite_root(Term(head, args), assumptions, depth + 1)

    def _have_same_type(self, left: Term, right: Term) -> bool:
        """Return whether both are applications of constructors of one inductive type."""
        mode = self.constructor_modes.get(left.head)
        return mode is not None and mode == self.constructor_modes.get(right.head)

    def _normalize_conjunction(
        self, conjuncts: Sequence[Term], assumptions: _Assumptions, depth: int
    ) -> Term:
        """Normalise each conjunct under the assumption of those before it."""
        assumptions = dict(assumptions)
        literals = []
        for conjunct in conjuncts:
            for literal in logic.get_conjuncts(self._normalize(conjunct, assumptions, depth)):
                if literal == FALSE:
                    return FALSE
                atom = logic.get_atom(literal)
                assumptions[atom] = TRUE if atom is literal else FALSE
                if atom.head == "=":
                    assumptions[Term("=", atom.args[::-1])] = assumptions[atom]
                literals.append(literal)
        return logic.conjoin(literals)

    def _rewrite_root(self, term: Term, assumptions: _Assumptions, depth: int) -> Term:
        if assumptions and term in assumptions:
            return assumptions[term]
        for rule in self.rules.get(term.head, ()):
            substitution: Substitution = {}
            if not match_term(rule.left, term, substitution):
                continue
            condition = rule.condition
            if condition != TRUE:
                condition = self._normalize(condition.substitute(substitution), assumptions, depth)
            if condition == TRUE:
                self.used_facts[rule.fact_name] = None
                return self._normalize(rule.right.substitute(substitution), assumptions, depth)
            if condition != FALSE:
                self.blocking_conditions.append(condition)
        return self.evaluate_atom(term)
