"""The facts that a declaration implies: result types, existence, and algebraic properties."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from conjecture.statements.core.library import Constructor, Fact, Library, TypingRule
from conjecture.statements.core.logic import (
    SET,
    TRUE,
    disjoin,
    make_equation,
    make_exists,
    make_forall,
    make_implication,
    make_numbered_binders,
    make_type,
    make_variable,
    negate,
    split_binders,
)
from conjecture.terms import Term

BinaryApplication = Callable[[Term, Term], Term]  # a constructor's form, with two loci replaced


class Property(NamedTuple):
    """A property that a constructor can be declared to have, such as commutativity."""

    kind: str  # of the constructor
    arity: int  # how many loci it concerns; a unary constructor is applied as `f(x, x)`
    make_law: Callable[[BinaryApplication, Term, Term], Term]


PROPERTIES = {
    "commutativity": Property("functor", 2, lambda f, x, y: make_equation(f(x, y), f(y, x))),
    "idempotence": Property("functor", 2, lambda f, x, y: make_equation(f(x, x), x)),
    "involutiveness": Property("functor", 1, lambda f, x, y: make_equation(f(f(x, x), f(x, x)), x)),
    "projectivity": Property(
        "functor", 1, lambda f, x, y: make_equation(f(f(x, x), f(x, x)), f(x, x))
    ),
    "symmetry": Property("predicate", 2, lambda p, x, y: make_implication(p(x, y), p(y, x))),
    "asymmetry": Property(
        "predicate", 2, lambda p, x, y: make_implication(p(x, y), negate(p(y, x)))
    ),
    "reflexivity": Property("predicate", 2, lambda p, x, y: p(x, x)),
    "irreflexivity": Property("predicate", 2, lambda p, x, y: negate(p(x, x))),
    "connectedness": Property("predicate", 2, lambda p, x, y: disjoin([p(x, y), p(y, x)])),
}


def add_property(
    library: Library,
    constructor: Constructor,
    article: str,
    name: str,
    locus_numbers: Sequence[int],
) -> None:
    """Add the fact that `constructor` has the property `name` in the loci `locus_numbers`."""
    x = make_variable(locus_numbers[0])
    y = make_variable(locus_numbers[-1])
    law = PROPERTIES[name].make_law(
        lambda first, second: constructor.form.substitute({x.head: first, y.head: second}), x, y
    )
    binders = make_numbered_binders(constructor.loci)
    if name in ("idempotence", "reflexivity", "irreflexivity") and binders[-1][0] == y:
        binders.pop()  # these laws do not mention `y`
    fact = Fact(f"{name}_{constructor.name}", "property", article, make_forall(binders, law))
    fact_index = library.add_fact(fact)
    if name in ("commutativity", "symmetry"):
        library.tables.commutativity_facts.setdefault(constructor.form.head, []).append(fact_index)


def find_commutative_functor(formula: Term) -> str | None:
    """Return the functor whose last two arguments commute, if `formula` states exactly that."""
    binders, law = split_binders(formula)
    if law.head != "=" or len(binders) < 2 or binders[-1][1] != binders[-2][1]:
        return None
    left, right = law.args
    variables = tuple(variable for variable, _ in binders)
    swapped = Term(left.head, (*variables[:-2], variables[-1], variables[-2]))
    return left.head if left.args == variables and right == swapped else None


def find_commuting_arguments(
    library: Library, head: str
) -> list[tuple[tuple[int, int], TypingRule]]:
    """Return the index pairs of the arguments of `head` that commute.

    Each comes with a rule whose `loci` are the types that `subject` needs for them to commute.
    """
    pairs = []
    for fact_index in library.tables.commutativity_facts.get(head, []):
        binders, law = split_binders(library.facts[fact_index].formula)
        left, right = [subterm for subterm in law.iter_subterms() if subterm.head == head][:2]
        indices = [index for index, arg in enumerate(left.args) if arg != right.args[index]]
        if len(indices) == 2:
            loci = tuple(type_ for _, type_ in binders)
            pairs.append(((indices[0], indices[1]), TypingRule(loci, left, SET, SET)))
    return pairs


def make_typing_rule(
    loci: Sequence[Term], subject: Term, inferred_type: Term, required_type: Term = SET
) -> Term:
    """Return the formula of the `TypingRule` that has these fields."""
    body = Term("is", (subject, inferred_type))
    if required_type.args:
        body = make_implication(Term("is", (subject, required_type)), body)
    return make_forall(make_numbered_binders(loci), body)


def add_result_type(library: Library, constructor: Constructor, article: str, type_: Term) -> None:
    """Add the rule that a functor's values, or a mode's members, have `type_`."""
    if not type_.args:
        return
    if constructor.kind == "mode":
        loci = (*constructor.loci, make_type([constructor.form]))
        rule = make_typing_rule(loci, make_variable(len(loci)), type_)
    else:
        rule = make_typing_rule(constructor.loci, constructor.form, type_)
    library.add_fact(Fact(f"dt_{constructor.name}", "rule", article, rule))


def make_existence_formula(loci: Sequence[Term], type_: Term) -> Term:
    """Return the formula that `type_` is inhabited for all values of `loci`."""
    witness = make_variable(len(loci) + 1)
    return make_forall(make_numbered_binders(loci), make_exists([(witness, type_)], TRUE))
