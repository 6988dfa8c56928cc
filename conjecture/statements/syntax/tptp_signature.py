"""Relating parsed TPTP formulas to a library's signature.

TPTP is untyped, and states types as guards: `! [X] : (T(X) => P)`. For a typed library, guards are
turned back into `for X being T holds P`. Symbols that a library lacks can be declared in it.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor, Fact, Library
from conjecture.statements.core.logic import SET, TRUE, negate
from conjecture.statements.core.source import Source, format_suggestions
from conjecture.statements.syntax import tptp_sorts
from conjecture.statements.syntax.tptp import (
    GOAL_ROLES,
    NEGATED_ROLE,
    TYPE_ROLE,
    Entry,
    find_word_offset,
)
from conjecture.terms import Term

_DEFINED_WORDS = {*tptp_sorts.BUILTIN_SORTS, *tptp_sorts.ARITHMETIC_SIGNATURES}


def _iter_applications(formula: Term, source: Source) -> Iterator[tuple[str, Term]]:
    """Yield each application in `formula`, after its role: `predicate` or `functor`."""
    pending = [("predicate", formula)]
    while pending:
        kind, subterm = pending.pop()
        if subterm.head in logic.LOGICAL_HEADS and kind == "predicate":
            pending += [(kind, arg) for arg in subterm.args[2 * (subterm.head == "for") :]]
        elif logic.is_variable(subterm) or logic.is_numeral(subterm.head):
            if kind == "predicate":
                name = subterm.head.lstrip("?")
                raise source.make_error(
                    find_word_offset(name, source), f"`{name}` is a term, not a formula."
                )
        elif subterm.head in logic.LOGICAL_HEADS or (subterm.head, kind) == ("=", "functor"):
            raise source.make_start_error("a formula stands where a term should.")
        elif kind == "predicate" and tptp_sorts.get_literal_value(subterm.head) is not None:
            raise source.make_start_error(f"`{subterm.head}` is a term, not a formula.")
        elif subterm.head == "$distinct":
            message = "`$distinct` needs arguments, as in `$distinct(a, b)`."
            raise source.make_error(find_word_offset(subterm.head, source), message)
        elif subterm.head.startswith("$") and subterm.head not in _DEFINED_WORDS:
            message = f"`{subterm.head}` is not supported here. See docs/tptp.md for the `$` words."
            raise source.make_error(find_word_offset(subterm.head, source), message)
        else:
            yield kind, subterm
            pending += [("functor", arg) for arg in subterm.args]


def declare_symbols(library: Library, formula: Term, source: Source) -> None:
    """Add to `library`, as untyped constructors, the symbols of `formula` that it lacks."""
    for kind, application in _iter_applications(formula, source):
        constructor = library.get_constructor(application.head)
        if constructor is None and not _parse_numeral_name(application, library):
            loci = (SET,) * len(application.args)
            form = Term(
                application.head,
                tuple(variable for variable, _ in logic.make_numbered_binders(loci)),
            )
            library.add_constructor(Constructor(application.head, kind, loci, form))
        elif constructor and (
            (constructor.kind == "functor") != (kind == "functor")
            or len(constructor.loci) != len(application.args)
        ):
            raise source.make_error(
                find_word_offset(application.head, source),
                f"`{application.head}` is a {kind} of {len(application.args)} arguments here, "
                f"but a {constructor.kind} of {len(constructor.loci)} elsewhere. "
                "Give each use its own name.",
            )


def _parse_numeral_name(term: Term, library: Library) -> str:
    """Return the digits of `term` if it is an exported numeral such as `n12`, else ""."""
    is_numeral_name = (
        library.tables.is_typed and not term.args and re.fullmatch(r"n(0|[1-9]\d*)", term.head)
    )
    return term.head[1:] if is_numeral_name and not library.get_constructor(term.head) else ""


def resolve_symbols(formula: Term, source: Source, library: Library) -> Term:
    """Return `formula` with guards as types. Raise InputError on a symbol that `library` lacks."""
    for _, application in _iter_applications(formula, source):
        if not library.get_constructor(application.head) and not _parse_numeral_name(
            application, library
        ):
            advice = (
                format_suggestions(application.head, library.tables.constructor_indices)
                or " Check the library."
            )
            raise source.make_error(
                find_word_offset(application.head, source),
                f"unknown symbol `{application.head}`.{advice}",
            )
    if signatures := library.tables.sort_signatures:
        formula = tptp_sorts.guard_individuals(formula, signatures)
    return _restore_types(formula, library, {})


def _restore_types(term: Term, library: Library, names: dict[str, Term]) -> Term:
    """Return `term` with guards as types. `names` renames the variables that are in scope."""
    if term.head == "for":
        binders, body = logic.split_binders(term)
        inner_names = dict(names)
        variables = []
        for variable, _ in binders:
            renamed = variable
            while renamed in inner_names.values() or renamed in variables:
                renamed = Term(renamed.head + "'")
            inner_names[variable.head] = renamed
            variables.append(renamed)
        shadowed = {f"{n}": v for n, v in enumerate([*names.values(), *variables])}
        return _move_guards_to_binders(
            variables, _restore_types(body, library, shadowed | inner_names), library
        )
    digits = term.head if logic.is_numeral(term.head) else _parse_numeral_name(term, library)
    if digits:
        notation_indices = library.tables.notations_by_symbol.get(digits)
        return library.notations[notation_indices[0]].form if notation_indices else Term(digits)
    if not term.args:
        return names.get(term.head, term)
    application = logic.build_normalized(
        term.head, [_restore_types(arg, library, names) for arg in term.args]
    )
    if library.get_kind(term.head) == "mode":
        return Term(
            "is", (application.args[0], logic.make_type([logic.remove_subject(application)]))
        )
    return _merge_types(application, library) if application.head == "and" else application


def _extract_type_literals(formula: Term, subject: Term, library: Library) -> Sequence[Term]:
    """Return the type literals of `subject` that are equivalent to `formula`, or none."""
    if formula.head == "is" and formula.args[0] == subject:
        return formula.args[1].args
    atom = logic.get_atom(formula)
    if library.get_kind(atom.head) == "adjective" and atom.args[:1] == (subject,):
        return [logic.remove_subject(formula)]
    return []


def _merge_types(conjunction: Term, library: Library) -> Term:
    """Merge into each `t is T` the preceding adjectives of `t`, which may require `T`."""
    conjuncts: list[Term] = []
    for conjunct in conjunction.args:
        while conjunct.head == "is" and conjuncts and conjuncts[-1].head != "is":
            if not (adjectives := _extract_type_literals(conjuncts[-1], conjunct.args[0], library)):
                break
            conjuncts.pop()
            conjunct = Term(
                "is", (conjunct.args[0], logic.make_type([*adjectives, *conjunct.args[1].args]))
            )
        conjuncts.append(conjunct)
    return logic.conjoin(conjuncts)


def _move_guards_to_binders(variables: list[Term], body: Term, library: Library) -> Term:
    """Return `for variables holds body`, with each variable's guards moved into its type."""
    conjuncts = list(logic.get_conjuncts(negate(body)))
    binders = []
    for index, variable in enumerate(variables):
        later_heads = {other.head for other in variables[index:]}
        literals: list[Term] = []
        # The last conjunct is the negated conclusion, which is never a guard.
        for conjunct in conjuncts[:-1] if body.head == "not" else []:
            guard_literals = _extract_type_literals(conjunct, variable, library)
            is_second_mode = conjunct.head == "is" and any(
                library.get_kind(literal.head) == "mode" for literal in literals
            )
            if (
                guard_literals
                and not is_second_mode
                and later_heads.isdisjoint(
                    logic.iter_free_variables(Term("and", tuple(guard_literals)))
                )
            ):
                literals += guard_literals
                conjuncts.remove(conjunct)
        binders.append((variable, logic.make_type(literals)))
    return logic.make_forall(binders, negate(logic.conjoin(conjuncts)))


def add_entries(library: Library, entries: Sequence[Entry]) -> None:
    """Add the symbols of all `entries`, and those that are not goals as facts."""
    for entry in entries:
        declare_symbols(library, entry.formula, entry.source)
        if entry.role == TYPE_ROLE:
            library.tables.sort_signatures[entry.symbol] = list(entry.signature)
        if entry.role in (*GOAL_ROLES, NEGATED_ROLE) or entry.formula == TRUE:
            continue
        formula = entry.formula
        name = entry.name
        formula = logic.renumber_variables(
            _restore_types(formula, library, {}) if library.tables.is_typed else formula
        )
        while name in library.tables.fact_indices and library.get_fact(name).formula != formula:
            name += "_"
        if name not in library.tables.fact_indices:
            library.add_fact(Fact(name, *_classify_entry(entry), formula))


def _classify_entry(entry: Entry) -> tuple[str, str]:
    """Return the fact kind and article of `entry`: from an MPTP name, or else its role and file."""
    if entry.role == TYPE_ROLE:
        return "existence", Path(entry.source.file).stem
    if match := re.fullmatch(r"([tdl])\d+_([a-z]\w*)", entry.name):
        return ("definition" if match[1] == "d" else "theorem"), match[2]
    is_background = re.match(
        r"(dt|[cfr]c\d+|s\d+|spc\d+|redefinition|existence|fraenkel)_|rq[A-Z]", entry.name
    )
    kind = (
        "definition" if entry.role == "definition" else "property" if is_background else "theorem"
    )
    return kind, Path(entry.source.file).stem
