"""Translating typed formulas to untyped first-order logic, and formatting TPTP and SMT-LIB.

Types become guards: `for x being T holds P` is `! [X] : (T(X) => P)`. A comprehension or a choice
term (`the T`) becomes a fresh function of its free variables, with a defining axiom.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from conjecture.statements.core import logic
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import SET, TRUE, Binder, negate
from conjecture.statements.syntax.tptp_sorts import split_guard
from conjecture.terms import Term

GOAL_NAME = "goal"


@dataclass(frozen=True)
class Problem:
    """Untyped formulas: every binder has the type `set`, and there is no `is`, `the` or `setof`."""

    axioms: Sequence[tuple[str, Term]]
    goal: Term | None  # None asks whether the axioms contradict each other


class FirstOrderTranslator:
    """Translates formulas, collecting the definitions of fresh functions in `auxiliary_axioms`."""

    def __init__(self, library: Library) -> None:
        notation_indices = library.tables.notations_by_symbol.get("in")
        self.membership_predicate = (
            library.notations[notation_indices[0]].form.head if notation_indices else "r2_hidden"
        )
        self.auxiliary_axioms: dict[str, Term] = {}

    def __call__(self, term: Term, scope: Sequence[Binder] = ()) -> Term:
        """Return the untyped form of `term`, whose free variables `scope` declares."""
        head, args = term.head, term.args
        if head == "for":
            variable, type_, body = args
            guard = self(logic.make_type_guard(type_, variable), scope)
            untyped_body = self(body, [*scope, (variable, type_)])
            return Term(
                head,
                (
                    variable,
                    SET,
                    logic.make_implication(guard, untyped_body) if type_.args else untyped_body,
                ),
            )
        if head == "is":
            return self(logic.make_type_guard(args[1], args[0]), scope)
        if head in ("the", "setof"):
            return self._name_term(term, scope)
        return logic.build_normalized(head, [self(arg, scope) for arg in args]) if args else term

    def _name_term(self, term: Term, scope: Sequence[Binder]) -> Term:
        """Return an application of the fresh function for `term`, a `the` or a `setof`."""
        dependencies = set(logic.iter_free_variables(term))
        binders: list[Binder] = []
        for variable, type_ in reversed(scope):  # with the variables that their types need
            if variable.head in dependencies and all(variable != other for other, _ in binders):
                binders.insert(0, (variable, type_))
                dependencies.update(logic.iter_free_variables(type_))
        # The name is a hash of the closed term, so equal terms in different facts share it.
        closure = logic.renumber_variables(logic.make_forall(binders, term))
        digest = hashlib.sha256(repr(closure).encode()).hexdigest()[:16]
        name = f"{'o' if term.head == 'the' else 'a'}_{digest}"
        if name not in self.auxiliary_axioms:
            parameters, body = logic.split_binders(closure)
            application = Term(name, tuple(variable for variable, _ in parameters))
            axiom = logic.make_forall(parameters, self._make_defining_axiom(application, body))
            self.auxiliary_axioms[name] = self(logic.renumber_variables(axiom))
        return Term(name, tuple(variable for variable, _ in binders))

    def _make_defining_axiom(self, application: Term, term: Term) -> Term:
        member = logic.make_variable("member")
        if term.head == "the":
            is_inhabited = logic.make_exists([(member, term.args[0])], TRUE)
            return logic.make_implication(is_inhabited, Term("is", (application, term.args[0])))
        binders, such = logic.split_binders(term, "setof")
        has_witness = logic.make_exists(
            binders, logic.conjoin([logic.make_equation(member, such.args[0]), such.args[1]])
        )
        return logic.make_forall(
            [(member, SET)],
            logic.make_equivalence(
                Term(self.membership_predicate, (member, application)), has_witness
            ),
        )


def make_problem(
    library: Library, premises: Sequence[tuple[str, Term]], goal: Term | None
) -> Problem:
    """Return the untyped problem of the named `premises` and `goal`, with auxiliary axioms."""
    translate = FirstOrderTranslator(library)
    axioms = [(name, translate(formula)) for name, formula in premises]
    untyped_goal = goal and translate(goal)
    axioms += [(f"about_{name}", axiom) for name, axiom in translate.auxiliary_axioms.items()]
    return Problem(axioms, untyped_goal)


def format_tptp_formula(formula: Term, library: Library) -> str:
    """Return the closed `formula` in TPTP. It can be read back unless it has `setof` or `the`."""
    return _format_tptp(FirstOrderTranslator(library)(formula), {}, {})


def quote_tptp_name(name: str) -> str:
    """Return `name` as a TPTP atomic word, quoted and escaped if necessary."""
    if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name):
        return name
    printable = name.encode("ascii", "backslashreplace").decode()
    return "'" + re.sub(r"(['\\])", r"\\\1", printable) + "'"


def format_tptp_problem(problem: Problem, *, number_axioms: bool = False) -> str:
    """Return `problem` as a TPTP file. `number_axioms` names the axioms `p0`, `p1`, ..."""
    formulas = [formula for _, formula in problem.axioms] + ([problem.goal] if problem.goal else [])
    heads = {subterm.head for formula in formulas for subterm in formula.iter_subterms()}
    numerals: dict[str, str] = {}  # E would give numbers and `$` words their arithmetic types
    for head in sorted(head for head in heads if re.match(r'[-\d$"]', head)):
        name = "n" + re.sub(r"\W", "_", head, flags=re.A)
        while name in heads or name in numerals.values():
            name += "_"
        numerals[head] = name
    lines = []
    for index, (name, formula) in enumerate(problem.axioms):
        label = f"p{index}" if number_axioms else quote_tptp_name(name)
        lines.append(f"fof({label}, axiom, {_format_tptp(formula, numerals, {})}).")
    if problem.goal:
        lines.append(f"fof({GOAL_NAME}, conjecture, {_format_tptp(problem.goal, numerals, {})}).")
    return "\n".join(lines) + "\n"


def _format_tptp(term: Term, numerals: Mapping[str, str], names: Mapping[str, str]) -> str:
    """Format `term`. `numerals` and `names` give the TPTP names of numerals and bound variables."""
    head, args = term.head, term.args
    atom = args[0] if head == "not" else term
    if atom.head == "for":
        binders, body = logic.split_binders(atom)
        scope = dict(names)
        variable_names = []
        for variable, _ in binders:
            name = variable.head[1:] if re.fullmatch(r"\?[A-Z]\w*", variable.head, re.A) else ""
            while not name or name in scope.values():
                name = f"X{len(scope) + 1}" if not name else name + "_"
            scope[variable.head] = name
            variable_names.append(name)
        sort, unguarded_body = split_guard(logic.make_forall(binders[-1:], body), {})
        if sort and sort not in numerals:
            variable_names[-1] += f" : {sort}"
            body = unguarded_body
        text = _format_tptp(body if atom is term else negate(body), numerals, scope)
        return f"{'!' if atom is term else '?'} [{', '.join(variable_names)}] : {text}"
    if atom.head == "true":
        return "$true" if atom is term else "$false"
    if atom.head == "and" and atom is not term:
        hypothesis = _format_tptp(logic.conjoin(atom.args[:-1]), numerals, names)
        return f"({hypothesis} => {_format_tptp(negate(atom.args[-1]), numerals, names)})"
    texts = [
        _format_tptp(arg, numerals, names) for arg in (atom.args if atom.head == "=" else args)
    ]
    if atom.head == "=":
        return f"({texts[0]} {'=' if atom is term else '!='} {texts[1]})"
    if head == "not":
        return f"~ {texts[0]}"
    if head in ("and", "iff"):
        return f"({(' & ' if head == 'and' else ' <=> ').join(texts)})"
    name = names.get(head) or numerals.get(head, head)
    return f"{name}({', '.join(texts)})" if args else name


@dataclass(frozen=True)
class SmtSymbol:
    name: str  # numbered, so that no user text reaches the solver
    arity: int
    is_predicate: bool


def name_smt_symbols(problem: Problem) -> dict[str, SmtSymbol]:
    """Return the SMT-LIB symbol of each function and predicate of `problem`."""
    symbols: dict[str, SmtSymbol] = {}
    pending = [(formula, True) for _, formula in reversed(_list_assertions(problem))]
    while pending:
        term, is_formula = pending.pop()
        is_connective = term.head in ("true", "not", "and", "iff", "for")
        if not (
            is_connective or term.head == "=" or term.head in symbols or logic.is_variable(term)
        ):
            symbols[term.head] = SmtSymbol(f"s{len(symbols)}", len(term.args), is_formula)
        args = term.args[2:] if term.head == "for" else term.args
        pending += [(arg, is_connective) for arg in reversed(args)]
    return symbols


def _list_assertions(problem: Problem) -> list[tuple[str, Term]]:
    axioms = [(f"p{index}", formula) for index, (_, formula) in enumerate(problem.axioms)]
    return [(GOAL_NAME, negate(problem.goal)), *axioms] if problem.goal else axioms


def format_smt_problem(problem: Problem, logic_name: str = "UF") -> str:
    """Return `problem` in the SMT-LIB logic `logic_name`, with the one sort `U`."""
    symbols = name_smt_symbols(problem)
    names = {head: symbol.name for head, symbol in symbols.items()} | {"iff": "="}

    def format_term(term: Term) -> str:
        if term.head == "for":
            binders, body = logic.split_binders(term)
            binder_text = "".join(f"({format_term(variable)} U)" for variable in dict(binders))
            return f"(forall ({binder_text}) {format_term(body)})"
        if logic.is_variable(term):
            return names.setdefault(term.head, f"x{len(names)}")
        name = names.get(term.head, term.head)
        return f"({name} {' '.join(map(format_term, term.args))})" if term.args else name

    lines = [f"(set-logic {logic_name})", "(declare-sort U 0)"]
    for symbol in symbols.values():
        sort = "Bool" if symbol.is_predicate else "U"
        lines.append(f"(declare-fun {symbol.name} ({'U ' * symbol.arity}) {sort})")
    for name, formula in _list_assertions(problem):
        lines.append(f"(assert (! {format_term(formula)} :named {name}))")
    return "\n".join(lines)
