"""The recursive definitions of a theory with inductive types, as rewrite rules.

A fact is a *defining equation* if its left side applies a function or predicate to linear
constructor patterns, as in `rev cons(x, p) = (rev p) ++ cons(x, nil)`, and it overlaps no earlier
one. It may have a hypothesis.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations

from conjecture.files import get_packaged_path
from conjecture.statements.core import logic
from conjecture.statements.core.library import Fact, TypingRule
from conjecture.statements.core.logic import FALSE, TRUE
from conjecture.statements.provers.induction.rewriting import Rewriter, RewriteRule
from conjecture.statements.semantics.counterexamples import evaluates_to_true
from conjecture.statements.semantics.evaluator import Evaluator
from conjecture.terms import Term

MAX_ORDERED_ARGUMENTS = 5  # whose lexicographic orders the termination check tries


class InductiveTheory:
    """The inductive types of the library of `evaluator`, and the symbols that depend on them."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.typer = evaluator.typer
        self.library = library = evaluator.library
        self.constructor_modes = {
            name: mode for mode, names in library.tables.inductive_types.items() for name in names
        }
        self.symbols = self._collect_symbols()
        self.rules: dict[str, list[RewriteRule]] = {}
        self.rewriter = Rewriter(self.rules, self.constructor_modes, self._evaluate_atom)
        self.other_facts: list[Fact] = []  # about `symbols`, but neither rules nor declarations
        self.unrelated_axioms: list[Fact] = []  # without `symbols`; they may bound a type's size
        self._has_typed_results = True
        self._atom_values: dict[Term, Term] = {}
        starter_articles = _list_starter_articles() if library.tables.builtin_constructors else ()
        for fact in library.facts:
            if not self.symbols.isdisjoint(logic.collect_symbols(fact.formula)):
                self._add_fact(fact)
            elif fact.article not in starter_articles and not _is_declaration(fact):
                self.unrelated_axioms.append(fact)

    def get_result_type(self, functor: str) -> Term | None:
        """Return the declared result type of `functor`, if it has one without variables."""
        if f"dt_{functor}" not in self.library.tables.fact_indices:
            return None
        type_ = TypingRule.from_formula(
            self.library.get_fact(f"dt_{functor}").formula
        ).inferred_type
        return None if any(logic.iter_free_variables(type_)) else type_

    def _collect_symbols(self) -> set[str]:
        """Return the inductive modes, their element modes, and the symbols typed by these."""
        constructors = list(self.library.constructors)
        modes = {
            literal.head
            for constructor in constructors
            if constructor.name in self.constructor_modes
            for locus in constructor.loci
            for literal in locus.args
            if self.library.get_kind(literal.head) == "mode" and not literal.args
        }
        symbols = {*modes, *self.library.tables.inductive_types}
        for constructor in constructors:
            types = (*constructor.loci, self.get_result_type(constructor.name) or logic.SET)
            if not symbols.isdisjoint(logic.collect_symbols(Term("and", types))):
                symbols.add(constructor.name)
        return symbols

    def _add_fact(self, fact: Fact) -> None:
        declared_kind = self.library.get_kind(fact.name.partition("_")[2])
        if fact.name.startswith("dt_") and declared_kind == "functor":
            return
        if fact.name.startswith("existence_") and declared_kind == "mode":
            return
        if fact.name.startswith("inductive_") and fact.kind == "property":
            return
        binders, literals = logic.split_negation(fact.formula)
        conclusion = logic.negate(literals[-1]) if literals else FALSE
        is_definition = True
        for conjunct in logic.get_conjuncts(conclusion):
            rule = self._make_rule(fact.name, dict(binders), logic.conjoin(literals[:-1]), conjunct)
            if rule and not any(self._overlap(rule, x) for x in self.rules.get(rule.left.head, ())):
                self.rules.setdefault(rule.left.head, []).append(rule)
                self._has_typed_results &= self._has_result_type(binders, conjunct)
            else:
                is_definition = False
        # A predicate's `means` cannot be recursive, so it constrains no other symbol.
        if not is_definition and not (fact.kind == "definition" and self._defines_atom(conclusion)):
            self.other_facts.append(fact)

    def _has_result_type(self, binders: Sequence[logic.Binder], law: Term) -> bool:
        """Return whether the right side of `law` has the result type of its left side, if any."""
        if law.head != "=" or f"dt_{law.args[0].head}" not in self.library.tables.fact_indices:
            return True
        if not (type_ := self.get_result_type(law.args[0].head)):
            return False
        scope = self.typer.bind_variables(binders)
        return self.typer.has_type(
            *(self.typer.intern_term(x, scope) for x in (law.args[1], type_))
        )

    def _defines_atom(self, law: Term) -> bool:
        return law.head == "iff" and law.args[0].head in self.symbols - self.rules.keys()

    def _make_rule(
        self, name: str, types: dict[Term, Term], condition: Term, conclusion: Term
    ) -> RewriteRule | None:
        """Return `conclusion` as a rule, with each variable named by its path in the left side."""
        if conclusion.head in ("=", "iff"):
            left, right = conclusion.args
        else:
            left = logic.get_atom(conclusion)
            right = TRUE if left is conclusion else FALSE
        if left.head not in self.symbols or left.head in self.constructor_modes:
            return None
        renaming: dict[str, Term] = {}

        def is_pattern(term: Term, path: str) -> bool:
            constructor = self.library.get_constructor(term.head)
            assert constructor is not None
            loci = dict(logic.make_numbered_binders(constructor.loci))
            for index, arg in enumerate(term.args):
                # A variable of a narrower type than its locus would make matching unsound.
                if (
                    arg.head not in renaming
                    and types.get(arg) == loci[constructor.parameters[index]]
                ):
                    if any(logic.iter_free_variables(types[arg])):
                        return False
                    renaming[arg.head] = logic.make_variable(f"{path}.{index}")
                elif arg.head not in self.constructor_modes or not is_pattern(
                    arg, f"{path}.{index}"
                ):
                    return False
            return True

        heads = {term.head for term in Term("and", (right, condition)).iter_subterms()}
        if heads & {"for", "setof", "the"} or not is_pattern(left, "$r"):
            return None
        if len(renaming) < len(types) and not self._has_only_bound_variables(
            Term("and", (right, condition)), renaming, types
        ):
            return None
        return RewriteRule(name, *(x.substitute(renaming) for x in (left, right, condition)))

    def _has_only_bound_variables(
        self, term: Term, renaming: dict[str, Term], types: dict[Term, Term]
    ) -> bool:
        """Return whether `renaming` covers `term`, and the fact's other variables have values."""
        unbound_types = [type_ for x, type_ in types.items() if x.head not in renaming]
        return renaming.keys() >= set(logic.iter_free_variables(term)) and all(
            map(self.is_inhabited_mode, unbound_types)
        )

    def is_inhabited_mode(self, type_: Term) -> bool:
        """Return whether `type_` is `set`, or one mode that is declared to have members."""
        names = [f"existence_{literal.head}" for literal in type_.args if not literal.args]
        return len(names) == len(type_.args) <= 1 and all(
            name in self.library.tables.fact_indices for name in names
        )

    def _overlap(self, first: RewriteRule, second: RewriteRule) -> bool:
        """Return whether both rules may apply to one term."""
        if first.left == second.left:
            rewriter = Rewriter({}, self.constructor_modes, lambda atom: atom)
            return rewriter.normalize(Term("and", (first.condition, second.condition))) != FALSE
        return _are_unifiable(first.left, second.left)

    def _evaluate_atom(self, term: Term) -> Term:
        """Return the truth value of `term` if it is a closed atom that evaluation decides."""
        if term.head != "=" and self.library.get_kind(term.head) not in ("predicate", "adjective"):
            return term
        if any(logic.is_variable(x) or x.head in self.symbols for x in term.iter_subterms()):
            return term
        if term not in self._atom_values:
            self._atom_values[term] = term
            for literal, value in ((term, TRUE), (logic.negate(term), FALSE)):
                if evaluates_to_true(self.evaluator, literal):
                    self._atom_values[term] = value
                    break
        return self._atom_values[term]

    @cached_property
    def is_well_defined(self) -> bool:
        """Whether the rules define functions on constructor terms, over any set of elements."""
        return self._has_typed_results and self._is_terminating()

    def _is_terminating(self) -> bool:
        """Whether in each cycle of definitions, the arguments decrease in a lexicographic order."""
        callees = {head: {call.head for _, call in self._iter_calls([head])} for head in self.rules}
        for middle in callees:  # Warshall's transitive closure
            for reachable in callees.values():
                if middle in reachable:
                    reachable |= callees[middle]
        for head, reachable in callees.items():
            cycle = [other for other in reachable if head in callees[other]]
            calls = [(left, call) for left, call in self._iter_calls(cycle) if call.head in cycle]
            arity = min((len(left.args) for left, _ in calls), default=0)
            orders = permutations(range(min(arity, MAX_ORDERED_ARGUMENTS)))
            if not any(all(_decreases(*call, order) for call in calls) for order in orders):
                return False
        return True

    def _iter_calls(self, heads: Sequence[str]) -> Iterator[tuple[Term, Term]]:
        """Yield the left side of each rule for `heads`, with each defined term that it uses."""
        for rule in (rule for head in heads for rule in self.rules[head]):
            for term in Term("and", (rule.right, rule.condition)).iter_subterms():
                if term.head in self.rules:
                    yield rule.left, term


def _list_starter_articles() -> set[str]:
    return {path.stem for path in get_packaged_path("corpora/starter").glob("*.miz")}


def _is_declaration(fact: Fact) -> bool:
    return fact.kind == "definition" or fact.name.startswith(("dt_", "existence_"))


def _are_unifiable(first: Term, second: Term) -> bool:
    """Return whether two linear patterns have a common instance."""
    if logic.is_variable(first) or logic.is_variable(second):
        return True
    return first.head == second.head and all(
        map(_are_unifiable, first.args, second.args, strict=True)
    )


def _decreases(left: Term, call: Term, order: Sequence[int]) -> bool:
    """Return whether the first argument in `order` that differs is a proper subterm in `call`."""
    for index in order:
        if call.args[index] != left.args[index]:
            return call.args[index] in left.args[index].iter_subterms()
    return False
