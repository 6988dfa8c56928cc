"""Proof by structural induction, after the waterfall of Boyer and Moore (A Computational Logic).

A goal is simplified by the defining equations and split into cases. What remains is rewritten
with its equational hypotheses (*cross-fertilisation*), generalised by replacing a repeated subterm
with a variable, tested on constructor terms, and proved by another induction. In this way
`rev rev p = p` leads to the lemma `rev (q ++ cons(x, nil)) = cons(x, rev q)`.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice

from conjecture.statements.core import logic
from conjecture.statements.core.logic import FALSE, Binder, negate
from conjecture.statements.provers.induction.instances import InstanceTester
from conjecture.statements.provers.induction.rewriting import (
    RewriteLimitError,
    Substitution,
    match_term,
    replace_subterm,
)
from conjecture.statements.provers.induction.schemes import (
    FRESH_DEPTH,
    InductionCase,
    list_constructor_cases,
)
from conjecture.statements.provers.induction.theory import InductiveTheory
from conjecture.statements.types.typecheck import IllTypedError, type_check
from conjecture.terms import Term

MAX_INDUCTION_DEPTH = 4
MAX_SPLIT_DEPTH = 24  # nested simplification steps between two inductions
MAX_HYPOTHESIS_INSTANCES = 3
_PASSES = [(True, MAX_INDUCTION_DEPTH), *((False, n + 1) for n in range(MAX_INDUCTION_DEPTH))]
LEMMA_TRIALS = 40  # constructor terms on which a goal is tested before an induction


@dataclass(frozen=True)
class StructuralProof:
    variable: Term | None  # of the outermost induction; None if rewriting sufficed
    lemmas: Sequence[Term]  # proved by the inner inductions
    premises: Sequence[str]


@dataclass(frozen=True)
class _Goal:
    """No values of `binders` satisfy all `literals`: hypotheses, then the negated conclusion."""

    binders: tuple[Binder, ...]
    literals: tuple[Term, ...]

    @property
    def formula(self) -> Term:
        """The goal as a closed formula, without its unused variables."""
        body = negate(logic.conjoin(self.literals))
        used_heads = set(logic.iter_free_variables(body))
        binders: list[Binder] = []
        for variable, type_ in reversed(self.binders):
            if variable.head in used_heads:
                binders.insert(0, (variable, type_))
                used_heads.update(logic.iter_free_variables(type_))
        return logic.renumber_variables(logic.make_forall(binders, body))

    def replace_literal(self, index: int, *literals: Term) -> _Goal:
        before, after = self.literals[:index], self.literals[index + 1 :]
        return replace(self, literals=(*before, *literals, *after))


class _TimeoutError(Exception):
    """The search has spent its CPU time."""


class Waterfall:
    """Proves statements of `theory`. `discharge` may prove a simplified goal by other means."""

    def __init__(
        self, theory: InductiveTheory, discharge: Callable[[Term], bool] = lambda _: False
    ) -> None:
        self.theory = theory
        self.rewriter = theory.rewriter
        self.tester = InstanceTester(theory)
        self.discharge = discharge
        self._numbers = count()
        self._deadline = 0.0
        self._lemmas: dict[Term, None] = {}  # an ordered set of the goals proved by induction
        self._failed_depths: dict[Term, int] = {}  # goal -> the depth at which its proof failed
        self._plausibility: dict[Term, bool] = {}
        self._is_greedy = False  # whether to commit to the first plausible goal at each choice
        self._last_variable: Term | None = None

    def prove(self, formula: Term, seconds: float) -> StructuralProof | None:
        """Search for a proof of the well-typed `formula` for `seconds` of CPU time."""
        self._deadline = time.process_time() + seconds
        self._lemmas.clear()
        self.rewriter.used_facts.clear()
        self._last_variable = None
        binders, literals = logic.split_negation(formula)
        # Bound variables are renumbered, so that none of them shadows a variable of the goal.
        literals = [logic.renumber_variables(x, depth=FRESH_DEPTH) for x in literals]
        goal = _Goal(tuple(binders), tuple(literals))
        with suppress(_TimeoutError, RewriteLimitError, RecursionError):
            for is_greedy, depth in _PASSES:
                self._is_greedy = is_greedy
                self._failed_depths.clear()
                if self._prove_goal(goal, depth):
                    variables = dict(binders)
                    variable = self._last_variable if self._last_variable in variables else None
                    lemmas = list(self._lemmas)[: -1 if variable else None]
                    return StructuralProof(variable, lemmas, list(self.rewriter.used_facts))
        return None

    def _prove_goal(self, goal: _Goal, depth: int, split_depth: int = 0) -> bool:
        """Return whether `goal` is proved with at most `depth` nested inductions."""
        if time.process_time() > self._deadline:
            raise _TimeoutError
        negation = self.rewriter.normalize(Term("and", goal.literals))
        if negation == FALSE:
            return True
        if split_depth > MAX_SPLIT_DEPTH:
            return False
        goal = replace(goal, literals=logic.get_conjuncts(negation))
        if cases := self._split_goal(goal):
            return all(self._prove_goal(case, depth, split_depth + 1) for case in cases)
        fertilized = sorted(self._iter_fertilized(goal), key=self._measure_generalized_size)
        for variant in fertilized:
            if self._prove_goal(variant, depth, split_depth + 1):
                return True
            if self._is_greedy and self._is_plausible(variant.formula):
                return False
        if self.discharge(goal.formula):
            return True
        candidates: Iterator[_Goal] = (
            x for x in self._iter_generalizations(goal) if self._is_plausible(x.formula)
        )
        candidates = islice(candidates, 1 if self._is_greedy else None) if depth else iter(())
        return any(self._prove_by_induction(candidate, depth) for candidate in candidates)

    def _measure_generalized_size(self, goal: _Goal) -> int:
        general_goal = next(self._iter_generalizations(goal))
        return sum(1 for _ in Term("and", general_goal.literals).iter_subterms())

    def _make_variable(self) -> Term:
        return logic.make_variable(f"${next(self._numbers)}")

    def _split_goal(self, goal: _Goal) -> list[_Goal]:
        """Return simpler goals that together imply `goal`, which was normalised last; or none."""
        for index, literal in enumerate(goal.literals):
            for variable, value in (
                (literal.args, literal.args[::-1]) if literal.head == "=" else ()
            ):
                is_solved = logic.is_variable(variable) and variable not in value.iter_subterms()
                if is_solved and self._has_type(goal, value, dict(goal.binders)[variable]):
                    rest = goal.replace_literal(index).literals
                    literals = tuple(x.substitute({variable.head: value}) for x in rest)
                    return [replace(goal, literals=literals)]
        for index, literal in enumerate(goal.literals):
            match literal:
                case Term("not", (Term("and", conjuncts),)):
                    return [goal.replace_literal(index, negate(x)) for x in conjuncts]
                case Term("iff", (left, right)):
                    pairs = [(left, right), (negate(left), negate(right))]
                    return [goal.replace_literal(index, *pair) for pair in pairs]
                case Term("not", (Term("iff", (left, right)),)):
                    pairs = [(left, negate(right)), (right, negate(left))]
                    return [goal.replace_literal(index, *pair) for pair in pairs]
                case Term("not", (Term("for", (variable, type_, body)),)):
                    witness = self._make_variable()
                    opened = negate(body.substitute({variable.head: witness}))
                    binders = (*goal.binders, (witness, type_))
                    return [replace(goal.replace_literal(index, opened), binders=binders)]
        heads = {variable.head for variable, _ in goal.binders}
        for condition in self.rewriter.blocking_conditions:
            if heads.issuperset(logic.iter_free_variables(condition)):
                branches = condition, negate(condition)
                return [replace(goal, literals=(x, *goal.literals)) for x in branches]
        return []

    def _has_type(self, goal: _Goal, term: Term, type_: Term) -> bool:
        """Return whether `term` has `type_`. False if `goal` has a dependent type."""
        if any(any(logic.iter_free_variables(x)) for x in (type_, *dict(goal.binders).values())):
            return False
        typer = self.theory.typer
        scope = typer.bind_variables(goal.binders)
        return scope.keys() >= set(logic.iter_free_variables(term)) and typer.has_type(
            typer.intern_term(term, scope), typer.intern_term(type_, scope)
        )

    def _iter_fertilized(self, goal: _Goal) -> Iterator[_Goal]:
        """Yield `goal` with an equational hypothesis applied to the other literals, and dropped."""
        for index, literal in enumerate(goal.literals):
            rest = goal.replace_literal(index).literals
            for old, new in (literal.args, literal.args[::-1]) if literal.head == "=" else ():
                if not old.args and not logic.is_variable(old):
                    continue  # a constant is already the simpler side
                variants = [tuple(replace_subterm(x, old, new) for x in rest)]
                if rest and rest[-1].head == "not" and rest[-1].args[0].head == "=":
                    left, right = rest[-1].args[0].args
                    variants += [
                        (*rest[:-1], negate(Term("=", sides)))
                        for sides in (
                            (replace_subterm(left, old, new), right),
                            (left, replace_subterm(right, old, new)),
                        )
                    ]
                for literals in dict.fromkeys(variants):
                    if literals != rest:
                        yield replace(goal, literals=literals)

    def _iter_generalizations(self, goal: _Goal) -> Iterator[_Goal]:
        """Yield goals that imply `goal`, the most general first, and finally `goal` itself."""
        conclusion_only = replace(goal, literals=goal.literals[-1:])
        for base in dict.fromkeys([conclusion_only, goal]):
            subterms = Counter(Term("and", base.literals).iter_subterms())
            heads = {variable.head for variable, _ in base.binders}
            repeated = [
                (term, type_)
                for term, occurrence_count in subterms.items()
                if occurrence_count > 1 and term.args and term.head in self.theory.rules
                if (type_ := self.theory.get_result_type(term.head))
                if self.theory.library.get_kind(term.head) == "functor"
                if heads.issuperset(logic.iter_free_variables(term))
            ]
            if len(repeated) > 1:
                yield self._generalize(base, repeated)
            yield from (self._generalize(base, [binder]) for binder in repeated)
            yield base

    def _generalize(self, goal: _Goal, typed_terms: Sequence[tuple[Term, Term]]) -> _Goal:
        for term, type_ in typed_terms:
            variable = self._make_variable()
            literals = tuple(replace_subterm(x, term, variable) for x in goal.literals)
            goal = _Goal((*goal.binders, (variable, type_)), literals)
        return goal

    def _prove_by_induction(self, goal: _Goal, depth: int) -> bool:
        formula = goal.formula
        if formula in self._lemmas:
            return True
        if depth <= self._failed_depths.get(formula, 0):
            return False
        self._failed_depths[formula] = depth  # also stops a circular proof
        for variable in self._rank_variables(goal)[: 1 if self._is_greedy else None]:
            lemmas = dict(self._lemmas)
            type_ = dict(goal.binders)[variable]
            cases = list_constructor_cases(self.theory.library, type_, f"${next(self._numbers)}.")
            if all(self._prove_goal(self._make_case(goal, variable, x), depth - 1) for x in cases):
                self._lemmas[formula] = None
                self._last_variable = variable
                return True
            for lemma in self._lemmas.keys() - lemmas.keys():
                self._failed_depths[lemma] = 0
            self._lemmas = lemmas
        return False

    def _is_plausible(self, formula: Term) -> bool:
        """Return whether `formula` is well typed, which rewriting requires, and passes testing."""
        if formula not in self._plausibility:
            self._plausibility[formula] = False
            with suppress(IllTypedError):
                type_check(self.theory.typer, formula)
                self._plausibility[formula] = not self.tester.find_counterexample(
                    formula, LEMMA_TRIALS, assume_distinct=True
                )
        return self._plausibility[formula]

    def _rank_variables(self, goal: _Goal) -> list[Term]:
        """Return the variables of inductive types, first those that block the most definitions."""
        if any(any(logic.iter_free_variables(type_)) for _, type_ in goal.binders):
            return []
        scores = Counter[Term]()
        for term in Term("and", goal.literals).iter_subterms():
            scores[term] += 0
            for rule in self.theory.rules.get(term.head, ()):
                pairs = zip(term.args, rule.left.args, strict=True)
                scores.update(arg for arg, pattern in pairs if not logic.is_variable(pattern))
        variables = [
            variable
            for variable, type_ in goal.binders
            if variable in scores and list_constructor_cases(self.theory.library, type_, "")
        ]
        blocking = [variable for variable in variables if scores[variable]]
        return sorted(blocking or variables, key=lambda variable: -scores[variable])

    def _make_case(self, goal: _Goal, variable: Term, case: InductionCase) -> _Goal:
        """Return `case` of the induction on `variable`, with instances of its hypotheses."""
        other_binders = tuple(binder for binder in goal.binders if binder[0] != variable)
        negation = Term("and", goal.literals)
        conclusion = self.rewriter.normalize(negation.substitute({variable.head: case.value}))
        case_goal = _Goal((*other_binders, *case.binders), (conclusion,))
        hypotheses: list[Term] = []
        for predecessor in case.predecessors:
            hypothesis = negate(logic.conjoin(goal.literals)).substitute(
                {variable.head: predecessor}
            )
            substitutions = self._match_hypothesis(hypothesis, other_binders, case_goal)
            hypotheses += map(hypothesis.substitute, substitutions)
        return replace(case_goal, literals=(*hypotheses, conclusion))

    def _match_hypothesis(
        self, hypothesis: Term, binders: Sequence[Binder], goal: _Goal
    ) -> list[Substitution]:
        """Return values of `binders` at which a defined term of `hypothesis` occurs in `goal`."""
        types = {variable.head: type_ for variable, type_ in binders}
        goal_terms = dict.fromkeys(Term("and", goal.literals).iter_subterms())
        substitutions: list[Substitution] = []
        for pattern in hypothesis.iter_subterms():
            is_anchored = not types.keys() >= set(logic.iter_free_variables(pattern))
            for term in goal_terms if is_anchored and pattern.head in self.theory.rules else ():
                found: Substitution = {}
                if match_term(pattern, term, found, types) and found:
                    found = {head: value for head, value in found.items() if value.head != head}
                    is_well_typed = all(self._has_type(goal, found[x], types[x]) for x in found)
                    if is_well_typed and found not in substitutions:
                        substitutions.append(found)
        return substitutions[:MAX_HYPOTHESIS_INSTANCES] or [{}]
