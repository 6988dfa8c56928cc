"""Retyping: turn edited tokens into a formula, recomputing the types that no longer fit.

After `X \\/ Y` becomes `X "\\/" Y`, both variables take the most frequent type at those arguments,
`Element of L`, and the lattice `L` is quantified before them.
"""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from conjecture.statements.core import logic
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.prefix_form import (
    HOLES,
    PrefixForm,
    Tokens,
    decode_terms,
    fill_template,
    list_variables,
)
from conjecture.statements.types.inference import Typer
from conjecture.statements.types.typecheck import IllTypedError, type_check
from conjecture.terms import MAX_DEPTH, Term

_SET_TYPE = "type/0"


def find_well_typed_formula(
    tokens: Sequence[str], prompt: PrefixForm, analogies: Analogies, typer: Typer
) -> Term | None:
    """Return the first formula of `enumerate_typings` that type-checks, or None."""
    for formula in enumerate_typings(tokens, prompt, analogies):
        try:
            if formula.compute_depth() <= MAX_DEPTH:
                return type_check(typer, formula)
        except IllTypedError:
            continue
    return None


def enumerate_typings(
    tokens: Sequence[str], prompt: PrefixForm, analogies: Analogies
) -> Iterator[Term]:
    """Yield formulas for `tokens`, an edit of `prompt`: with the old types first, then new ones."""
    form = PrefixForm(tokens)
    existing = {name: form.get_subterm(start) for name, start in form.type_starts.items()}
    inferred = _infer_types(form, form.symbols - prompt.symbols, analogies)
    # A variable under no new symbol changes type along with those that had the same type.
    substitution = {existing[name]: new for name, new in inferred.items() if name in existing}
    propagated = {name: substitution.get(old, old) for name, old in existing.items()}
    typings = [inferred | existing, propagated | inferred, existing | inferred]
    for index, types in enumerate(typings):
        if types not in typings[:index] and (formula := _quantify_body(form, types)):
            yield formula


def _infer_types(
    form: PrefixForm, new_symbols: frozenset[str], analogies: Analogies
) -> dict[str, Tokens]:
    """Return each variable's default type under the rarest of `new_symbols` applied to it."""
    starts = [start for start in range(form.ends[0]) if form.tokens[start] in new_symbols]
    starts.sort(key=lambda start: -analogies.usage.theorem_counts.get(form.tokens[start], 0))
    types = {}
    for start in starts:
        symbol = form.tokens[start]
        if (declaration := analogies.signature.get(symbol)) is None:
            continue
        arguments = list(map(form.get_subterm, form.get_argument_starts(start)))
        bindings = dict(zip(HOLES, arguments, strict=False))
        default_types = dict(enumerate(analogies.default_types.get(symbol, ())))
        for index, (argument, declared_type) in enumerate(
            zip(arguments, declaration.argument_types, strict=False)
        ):
            if argument[0][0] == "?" and declared_type != _SET_TYPE:
                template = default_types.get(index) or declared_type
                types[argument[0]] = tuple(fill_template(template.split(), bindings))
    return types


def _quantify_body(form: PrefixForm, types: dict[str, Tokens]) -> Term | None:
    """Return the universal closure of `form`, or None if `types` have a dependency cycle."""
    # An edit may have made two hypotheses equal. The last literal is the negated conclusion.
    literals = logic.get_conjuncts(decode_terms(form.get_subterm(0))[0])
    body = logic.conjoin([*dict.fromkeys(literals[:-1]), *literals[-1:]])
    variables = list(dict.fromkeys(logic.iter_free_variables(body)))
    type_terms = {}
    dependencies = {}
    for variable in variables:
        type_terms[variable] = decode_terms(types.get(variable, (_SET_TYPE,)))[0]
        dependencies[variable] = list_variables(logic.iter_free_variables(type_terms[variable]))
        variables += [name for name in dependencies[variable] if name not in variables]
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError:
        return None
    # Depth-first order keeps the prompt's order of quantifiers wherever the types allow it.
    order: dict[str, None] = {}

    def visit_variable(variable: str) -> None:
        for dependency in dependencies[variable]:
            visit_variable(dependency)
        order.setdefault(variable)

    for variable in [*(name for name in form.type_starts if name in dependencies), *variables]:
        visit_variable(variable)
    binders = [(Term(variable), type_terms[variable]) for variable in order]
    return logic.renumber_variables(logic.make_forall(binders, logic.negate(body)))
