"""Lemmas that help an SMT solver, which instantiates quantifiers by matching existing terms.

Mizar defines a functor by `it = f(x) iff P(it)`. `P(f(x))` follows, but no term triggers the
instance `it := f(x)`, so it is added. Likewise no term of an equational goal triggers
extensionality. The goal therefore assumes a fresh *trigger* predicate of the equation's two sides,
and extensionality is restated with that predicate as a hypothesis. This is sound, because the
predicate may be interpreted as true.
"""

from collections.abc import Iterator

from conjecture.statements.core import logic
from conjecture.statements.syntax.export import Problem
from conjecture.terms import Term

_TRIGGER = "$sides"  # no parser accepts this name, so it is fresh


def add_instantiation_lemmas(problem: Problem) -> Problem:
    """Return a problem that is provable if and only if `problem` is, with the same axiom names."""
    goal = problem.goal
    triggers = []
    if goal:
        binders, literals = logic.split_negation(goal)
        outer_names = {variable.head for variable, _ in binders}
        for term in literals[-1].iter_subterms() if literals else ():
            if term.head == "=" and outer_names.issuperset(logic.iter_free_variables(term)):
                triggers += [Term(_TRIGGER, term.args), Term(_TRIGGER, term.args[::-1])]
        goal = logic.make_forall(binders, logic.negate(logic.conjoin([*triggers, *literals])))
    axioms = []
    for name, axiom in problem.axioms:
        lemmas = _iter_lemmas(logic.renumber_variables(axiom), has_triggers=bool(triggers))
        axioms.append((name, logic.conjoin([axiom, *lemmas])))
    return Problem(axioms, goal)


def _iter_lemmas(axiom: Term, *, has_triggers: bool) -> Iterator[Term]:
    if instance := _instantiate_definition(axiom):
        yield instance
    if has_triggers and (lemma := _add_extensionality_trigger(axiom)):
        yield lemma


def _add_extensionality_trigger(axiom: Term) -> Term | None:
    """Return `axiom` with a trigger hypothesis, if it is a criterion for an equation."""
    binders, literals = logic.split_negation(axiom)
    match literals[-1:]:
        case [Term("not", (Term("iff", (Term("=", sides), _)),))] if logic.is_variable(sides[0]):
            pass
        case [Term("not", (Term("=", sides),))] if all(map(logic.is_variable, sides)):
            subterms = (term for literal in literals for term in literal.iter_subterms())
            if not any(term.head == "for" for term in subterms):
                return None
        case _:
            return None
    negation = logic.conjoin([Term(_TRIGGER, sides), *literals])
    return logic.make_forall(binders, logic.negate(negation))


def _instantiate_definition(formula: Term) -> Term | None:
    """Return the consequence of `formula` in which the defined term replaces `it`, if any."""
    match formula:
        case Term("for", (variable, variable_type, body)):
            if defined_term := _find_defined_term(variable, body):
                return _drop_reflexive_equations(body.substitute({variable.head: defined_term}))
            instance = _instantiate_definition(body)
            return instance and Term("for", (variable, variable_type, instance))
        case Term("and", conjuncts):
            instances = list(filter(None, map(_instantiate_definition, conjuncts)))
            return logic.conjoin(instances) if instances else None
        case Term("not", (Term("and", (*hypotheses, Term("not", (conclusion,)))),)):
            instance = _instantiate_definition(conclusion)
            return instance and logic.make_implication(logic.conjoin(hypotheses), instance)
    return None


def _find_defined_term(variable: Term, formula: Term) -> Term | None:
    """Return t if the first conclusion of `formula` is `variable = t iff ...`."""
    match formula:
        case Term("iff", (Term("=", (left, right)), _)) if left == variable:
            return None if variable.head in logic.iter_free_variables(right) else right
        case Term("and", (first, *_)) | Term("not", (Term("and", (*_, Term("not", (first,)))),)):
            return _find_defined_term(variable, first)
    return None


def _drop_reflexive_equations(formula: Term) -> Term:
    """Rewrite `t = t iff P` to `P` under conjunctions and negations."""
    match formula:
        case Term("iff", (Term("=", (left, right)), body)) if left == right:
            return body
        case Term("and" | "not" as head, operands):
            return logic.build_normalized(head, list(map(_drop_reflexive_equations, operands)))
    return formula
