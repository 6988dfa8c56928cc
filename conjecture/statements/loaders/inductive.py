"""The declaration `inductive List = nil | cons;`, which makes a mode a free, inductive type.

Each member is built from the listed functors in exactly one way, in finitely many steps. The first
half becomes facts. The second is the induction scheme, which is not first-order, so the library
records the constructors in `tables.inductive_types`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor, Fact, Library, TypingRule
from conjecture.statements.core.logic import Binder
from conjecture.statements.loaders.declarations import Declaration
from conjecture.terms import Term

_USAGE = "Write `inductive List = nil | cons;`, after declaring the mode and the functors."


def declare_inductive_type(declaration: Declaration) -> None:
    """Add the inductive type that `declaration` describes to its library."""
    library, body = declaration.library, declaration.body
    if not (separator := re.search(r"\s=\s", body.text)):
        raise body.make_start_error(f"expected `=` and the constructors. {_USAGE}")
    type_ = declaration.read_closed_type(body.extract_span(0, separator.start()))
    mode = type_.args[0].head if len(type_.args) == 1 and not type_.args[0].args else ""
    tables = library.tables
    if f"existence_{mode}" not in tables.fact_indices or f"dt_{mode}" in tables.fact_indices:
        raise body.make_start_error(f"expected a mode without arguments, `->` or `means`. {_USAGE}")
    if mode in tables.inductive_types:
        raise body.make_start_error("this mode is already inductive. Remove one declaration.")
    constructors: list[Constructor] = []
    for alternative in re.split(r"\s\|\s", body.text[separator.end() :]):
        symbols = [
            x for x in re.split(r"[\s,()]+", alternative) if x and x not in declaration.types
        ]
        constructor = _find_constructor(library, " ".join(symbols), type_)
        if constructor is None or constructor in constructors:
            raise body.make_error(
                body.text.rfind(alternative.strip()),
                f"`{alternative.strip()}` must name one functor, once, whose result has this type "
                f"and whose argument types have no variables. {_USAGE}",
            )
        constructors.append(constructor)
    if all(type_ in constructor.loci for constructor in constructors):
        raise body.make_start_error("every constructor is recursive. Add one such as `nil`.")
    if error := _check_argument_types(mode, constructors):
        raise body.make_start_error(error)
    tables.inductive_types[mode] = [constructor.name for constructor in constructors]
    for name, formula in _iter_axioms(type_, constructors):
        fact_name = f"inductive_{name}_{mode}"
        formula = logic.renumber_variables(formula)
        library.add_fact(Fact(fact_name, "property", declaration.article, formula))


def _find_constructor(library: Library, symbol: str, type_: Term) -> Constructor | None:
    """Return the only functor that is written `symbol` and has the result type `type_`."""
    matches = []
    for notation_index in library.tables.notations_by_symbol.get(symbol, []):
        constructor = library.get_constructor(library.notations[notation_index].form.head)
        if constructor and f"dt_{constructor.name}" in library.tables.fact_indices:
            rule = TypingRule.from_formula(library.get_fact(f"dt_{constructor.name}").formula)
            is_dependent = any(logic.iter_free_variables(Term("and", constructor.loci)))
            if constructor.kind == "functor" and rule.inferred_type == type_ and not is_dependent:
                matches.append(constructor)
    return matches[0] if len(matches) == 1 else None


def _check_argument_types(mode: str, constructors: Sequence[Constructor]) -> str:
    """Return an error message if `mode` occurs in an argument type other than by itself."""
    for locus in (locus for constructor in constructors for locus in constructor.loci):
        if mode in logic.collect_symbols(locus) and locus != logic.make_type([Term(mode)]):
            return "a recursive argument must have exactly this mode. Remove its adjectives."
    return ""


def _make_application(constructor: Constructor, prefix: str) -> tuple[list[Binder], Term]:
    variables = [logic.make_variable(f"{prefix}{index}") for index in range(len(constructor.loci))]
    binders = list(zip(variables, constructor.loci, strict=True))
    return binders, Term(constructor.name, tuple(variables))


def _iter_axioms(type_: Term, constructors: Sequence[Constructor]) -> Iterator[tuple[str, Term]]:
    """Yield the named axioms: constructors are exhaustive, injective and pairwise distinct."""
    subject = logic.make_variable("it")
    applications = [_make_application(constructor, "x") for constructor in constructors]
    cases = (logic.make_exists(x, logic.make_equation(subject, value)) for x, value in applications)
    yield "cases", logic.make_forall([(subject, type_)], logic.disjoin(cases))
    for constructor, (binders, value) in zip(constructors, applications, strict=True):
        if binders:
            other_binders, other = _make_application(constructor, "y")
            equations = logic.conjoin(map(logic.make_equation, value.args, other.args, strict=True))
            law = logic.make_implication(logic.make_equation(value, other), equations)
            yield f"injective_{value.head}", logic.make_forall(binders + other_binders, law)
    for first, second in combinations(constructors, 2):
        binders, value = _make_application(first, "x")
        other_binders, other = _make_application(second, "y")
        law = logic.negate(logic.make_equation(value, other))
        yield (
            f"distinct_{first.name}_{second.name}",
            logic.make_forall(binders + other_binders, law),
        )
