"""Unfolding recurrences, so that a case of an induction becomes quantifier-free arithmetic.

For the term `(Partial_Sums s).(n + 1)`, the definition of `Partial_Sums` has the instance
`(Partial_Sums s).(n + 1) = (Partial_Sums s).n + s.(n + 1)`. It is added as a hypothesis, as are the
instances of the case's own quantified equations, such as `for k holds s.k = 2 * k + 1`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.library import Fact
from conjecture.statements.provers.induction.rewriting import Substitution, match_term
from conjecture.statements.provers.induction.schemes import FRESH_DEPTH
from conjecture.statements.provers.smt_arithmetic import FACTORIAL, POWER, REAL_TEMPLATES
from conjecture.statements.semantics.interpretations import ADDITION, EMPTY_SET
from conjecture.statements.types.inference import Typer
from conjecture.terms import Term

ROUND_COUNT = 2  # the instances of one round supply the terms of the next
MAX_INSTANCES = 24
_ARITHMETIC_HEADS = {POWER, FACTORIAL, *REAL_TEMPLATES}  # the solver has their laws already


@dataclass(frozen=True)
class _Equation:
    """For all values of `variables` that satisfy `conditions`, `law` holds."""

    fact_name: str  # empty for a hypothesis
    variables: frozenset[str]
    conditions: tuple[Term, ...]  # including the types of `variables`
    law: Term


def unfold_recurrences(typer: Typer, case: Term, facts: Sequence[Fact]) -> tuple[Term, list[str]]:
    """Return `case` with instances as further hypotheses, and the `facts` that they come from."""
    binders, literals = logic.split_negation(logic.renumber_variables(case))
    scope = typer.bind_variables(binders)
    sources = [("", literal) for literal in literals if literal.head == "for"]
    sources += [(fact.name, fact.formula) for fact in facts]
    equations = [
        equation
        for name, formula in sources
        for equation in _iter_equations(name, logic.renumber_variables(formula, depth=FRESH_DEPTH))
        if not name or _is_recurrence(equation.law)
    ]

    def is_implied_by_types(condition: Term) -> bool:
        subject_and_type = (typer.intern_term(arg, scope) for arg in condition.args)
        return condition.head == "is" and typer.has_type(*subject_and_type)

    instances: dict[Term, str] = {}
    for _ in range(ROUND_COUNT):
        terms = dict.fromkeys(Term("and", (*literals, *instances)).iter_subterms())
        closed_terms = [x for x in terms if scope.keys() >= set(logic.iter_free_variables(x))]
        for equation, substitution in _iter_matches(equations, closed_terms):
            if len(instances) < MAX_INSTANCES:
                conditions = (x.substitute(substitution) for x in equation.conditions)
                hypothesis = logic.conjoin(x for x in conditions if not is_implied_by_types(x))
                instance = logic.make_implication(hypothesis, equation.law.substitute(substitution))
                instances.setdefault(instance, equation.fact_name)
    negation = logic.conjoin([*instances, *literals])
    names = [name for name in dict.fromkeys(instances.values()) if name]
    return logic.make_forall(binders, logic.negate(negation)), names


def _iter_matches(
    equations: Sequence[_Equation], terms: Sequence[Term]
) -> Iterator[tuple[_Equation, Substitution]]:
    for equation in equations:
        for term in terms:
            substitution: Substitution = {}
            is_match = match_term(equation.law.args[0], term, substitution, equation.variables)
            if is_match and substitution.keys() == equation.variables:
                yield equation, substitution


def _iter_equations(
    name: str,
    formula: Term,
    variables: frozenset[str] = frozenset(),
    conditions: tuple[Term, ...] = (),
) -> Iterator[_Equation]:
    """Yield the equations that `formula` implies, whose left sides are not arithmetic."""
    match formula:
        case Term("for", (variable, type_, body)):
            guard = Term("is", (variable, type_))
            yield from _iter_equations(
                name, body, variables | {variable.head}, (*conditions, guard)
            )
        case Term("and", conjuncts):
            for conjunct in conjuncts:
                yield from _iter_equations(name, conjunct, variables, conditions)
        case Term("not", (Term("and", (*hypotheses, Term("not", (conclusion,)))),)):
            yield from _iter_equations(name, conclusion, variables, (*conditions, *hypotheses))
        case Term("iff", (Term("=", (it, defined_term)), body)) if it.head in variables:
            if it.head not in logic.iter_free_variables(defined_term):
                body, *rest = (x.substitute({it.head: defined_term}) for x in (body, *conditions))
                yield from _iter_equations(name, body, variables - {it.head}, tuple(rest))
        case Term("=", (left, _)) if left.args and left.head not in _ARITHMETIC_HEADS:
            yield _Equation(name, variables, conditions, formula)


def _is_recurrence(law: Term) -> bool:
    """Return whether an argument of the left side of `law` is a numeral or has one added to it."""
    offsets = (arg.args[1] if arg.head == ADDITION else arg for arg in law.args[0].args)
    return any(offset.head == EMPTY_SET or logic.is_numeral(offset.head) for offset in offsets)
