"""Variants of a statement that keep its symbols: its converses and its generalizations.

`for x being positive Real st P holds Q` has the converse `... st Q holds P`, and generalizes by
dropping the hypothesis `P` or the adjective `positive`.
"""

from collections.abc import Iterable, Iterator, Sequence

from conjecture.statements.conjecturing.proposal import Derivation
from conjecture.statements.core import logic
from conjecture.statements.types.inference import Typer
from conjecture.statements.types.typecheck import IllTypedError, type_check
from conjecture.terms import Term


def build_statement(binders: Sequence[logic.Binder], literals: Sequence[Term]) -> Term:
    """Invert `logic.split_negation`, and omit the `binders` that nothing refers to."""
    body = logic.negate(logic.conjoin(literals))
    used_variables = set(logic.iter_free_variables(body))
    used_binders: list[logic.Binder] = []
    for variable, type_ in reversed(binders):
        if variable.head in used_variables:
            used_binders.insert(0, (variable, type_))
            used_variables.update(logic.iter_free_variables(type_))
    return logic.renumber_variables(logic.make_forall(used_binders, body))


def filter_well_typed(formulas: Iterable[Term], typer: Typer) -> Iterator[Term]:
    for formula in formulas:
        try:
            yield type_check(typer, formula)
        except IllTypedError:
            continue


def iter_converses(formula: Term, typer: Typer) -> Iterator[Term]:
    """Yield `formula` with its conclusion and one hypothesis exchanged, for each hypothesis."""
    binders, literals = logic.split_negation(formula)
    for index, hypothesis in enumerate(literals[:-1]):
        exchanged = [logic.negate(literals[-1]), logic.negate(hypothesis)]
        yield build_statement(binders, [*literals[:index], *literals[index + 1 : -1], *exchanged])


def drop_hypotheses(formula: Term, typer: Typer) -> Iterator[Term]:
    """Yield `formula` without one hypothesis, for each hypothesis."""
    binders, literals = logic.split_negation(formula)
    for index in range(len(literals) - 1):
        yield build_statement(binders, [*literals[:index], *literals[index + 1 :]])


def drop_adjectives(formula: Term, typer: Typer) -> Iterator[Term]:
    """Yield `formula` without one adjective in a variable's type, wherever that is well typed."""
    binders, literals = logic.split_negation(formula)
    for index, (variable, type_) in enumerate(binders):
        weaker_binders = (
            (variable, logic.make_type(other for other in type_.args if other != literal))
            for literal in type_.args
            if typer.library.get_kind(logic.get_atom(literal).head) == "adjective"
        )
        statements = (
            build_statement([*binders[:index], binder, *binders[index + 1 :]], literals)
            for binder in weaker_binders
        )
        yield from filter_well_typed(statements, typer)


VARIANT_GENERATORS = {
    Derivation.CONVERSE: iter_converses,
    Derivation.DROPPED_HYPOTHESIS: drop_hypotheses,
    Derivation.DROPPED_ADJECTIVE: drop_adjectives,
}
