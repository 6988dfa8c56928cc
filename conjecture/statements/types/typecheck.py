"""Type checking: a formula is well typed if every argument has the type of its locus.

Results files store a hash of each ill-typed claim's error (format version 1), so rewording an
IllTypedError stops such a run from resuming.
"""

from collections.abc import Mapping

from conjecture.statements.core.library import Constructor
from conjecture.statements.core.logic import (
    apply_literal,
    build_normalized,
    get_atom,
    is_numeral,
    split_binders,
)
from conjecture.statements.types.inference import Binding, Node, Typer, make_constraints, match_any
from conjecture.terms import Term

_Scope = Mapping[str, Node]  # by the head of a variable


class IllTypedError(Exception):
    """A statement is not well typed. The message gives the cause."""


class TypeMismatchError(IllTypedError):
    """`argument`, at the 1-based `position` of `symbol`, does not have `expected_type`.

    `Language.explain_error` formats it in the library's notation.
    """

    def __init__(self, symbol: str, position: int, argument: Node, expected_type: Node) -> None:
        super().__init__(f"argument {position} of `{symbol}` has the wrong type")
        self.symbol = symbol
        self.position = position
        self.argument = argument
        self.expected_type = expected_type


def type_check(typer: Typer, formula: Term) -> Term:
    """Return `formula`, which may be any Term, with redefinitions replaced by their originals.

    Raise IllTypedError unless it is a closed, well-typed formula.
    """
    typer.limit_cache_size()
    return _normalize(_TypeChecker(typer).check_formula(formula, {}).term)


def _normalize(term: Term) -> Term:
    if not term.args:
        return term
    return build_normalized(term.head, [_normalize(arg) for arg in term.args])


def check_sethood(typer: Typer, variable: Node) -> None:
    """Raise IllTypedError unless the values of a comprehension's `variable` form a set.

    A comprehension over all sets would allow Russell's paradox.
    """
    type_keys = typer.infer_types(variable).literals_by_key.keys()
    if type_keys.isdisjoint(typer.library.tables.sethood_types):
        raise IllTypedError(
            f"`{variable.head[1:]}` in a comprehension must range over a set, "
            "as in `where x is Element of X`"
        )


def make_choice_term(typer: Typer, type_: Node) -> Node:
    """Return `the type_`. Raise IllTypedError unless an existence fact shows it is inhabited."""
    library = typer.library
    existence_formulas = (
        library.facts[index].formula
        for index, kind in enumerate(library.tables.fact_kinds)
        if kind == "existence"
    )
    if type_.args and not any(
        _proves_inhabited(typer, formula, type_) for formula in existence_formulas
    ):
        raise IllTypedError("`the` needs a type that is known to have members")
    return typer.make_node("the", (type_,))


def _proves_inhabited(typer: Typer, existence_formula: Term, type_: Node) -> bool:
    """Return whether some instance of the witness of `existence_formula` has `type_`."""
    binders, body = split_binders(existence_formula)
    witness_type = body.args[0].args[1]
    binding: Binding = {}
    for literal in witness_type.args:
        match_any(literal, type_.args, binding)
    if not binding and witness_type.args:
        witness_heads = {get_atom(literal).head for literal in witness_type.args}
        if witness_heads.isdisjoint(literal.atom.head for literal in type_.args):
            return False
    constraints = make_constraints([locus for _, locus in binders])
    return any(
        typer.has_type(typer.make_node("?", (), typer.intern_term(witness_type, solution)), type_)
        for solution in typer.solve_constraints(constraints, binding)
        if len(solution) == len(binders)
    )


class _TypeChecker:
    """Each `check_` method returns the Node of its argument, or raises IllTypedError."""

    def __init__(self, typer: Typer) -> None:
        self.typer = typer

    def check_formula(self, formula: Term, scope: _Scope) -> Node:
        head, args = formula.head, formula.args
        if (head, len(args)) in (("true", 0), ("not", 1), ("iff", 2)) or (head == "and" and args):
            return self.typer.make_node(head, tuple(self.check_formula(arg, scope) for arg in args))
        if head == "for" and len(args) == 3:
            variable, type_ = self._check_binder(formula, scope)
            body = self.check_formula(args[2], {**scope, variable.head: variable})
            return self.typer.make_node(head, (variable, type_, body))
        if head == "is" and len(args) == 2:
            subject = self.check_term(args[0], scope)
            return self.typer.make_node(head, (subject, self.check_type(args[1], scope)))
        return self._check_application(formula, scope, ("predicate", "adjective"))

    def check_term(self, term: Term, scope: _Scope) -> Node:
        head, args = term.head, term.args
        if head[0] == "?" and not args:
            if head not in scope:
                raise IllTypedError(f"the variable `{head[1:]}` is not bound")
            return scope[head]
        if is_numeral(head) and not args:
            return self.typer.make_node(head)
        if head == "the" and len(args) == 1:
            return make_choice_term(self.typer, self.check_type(args[0], scope))
        if head == "setof" and len(args) == 3:
            return self._check_comprehension(term, scope)
        return self._check_application(term, scope, ("functor",))

    def check_type(self, type_: Term, scope: _Scope) -> Node:
        if type_.head != "type":
            raise IllTypedError(f"`{type_.head}` stands where a type should")
        checked = []
        pending = []
        for literal in type_.args:
            if self.typer.library.get_kind(literal.head) == "mode":
                checked.append(self._check_application(literal, scope, ("mode",)))
            else:
                pending.append(literal)
        # An adjective may require other adjectives of its subject, so iterate to a fixed point.
        while pending:
            subject = self.typer.make_node("?", (), self.typer.make_type(checked))
            errors: dict[Term, IllTypedError] = {}
            for literal in pending:
                try:
                    checked.append(self._check_adjective(literal, subject, scope))
                except IllTypedError as error:
                    errors[literal] = error
            if len(errors) == len(set(pending)):
                raise errors[pending[0]]
            pending = list(errors)
        return self.typer.make_type(checked)

    def _check_adjective(self, literal: Term, subject: Node, scope: _Scope) -> Node:
        if literal.head == "not" and len(literal.args) == 1:
            atom = self._check_adjective(literal.args[0], subject, scope)
            return self.typer.make_node("not", (atom,))
        formula = apply_literal(literal, subject.term)
        atom = self._check_application(formula, {**scope, "?": subject}, ("adjective",))
        return self.typer.remove_subject(atom)

    def _check_binder(self, term: Term, scope: _Scope) -> tuple[Node, Node]:
        """Return the variable that `term`, a `for` or a `setof`, binds, and its type."""
        head = term.args[0].head
        if head[0] != "?" or head in scope:
            raise IllTypedError(
                f"`{head}` cannot be bound here: it is bound already, or no variable"
            )
        type_ = self.check_type(term.args[1], scope)
        return self.typer.make_node(head, (), type_), type_

    def _check_comprehension(self, term: Term, scope: _Scope) -> Node:
        if term.head == "such" and len(term.args) == 2:
            value = self.check_term(term.args[0], scope)
            return self.typer.make_node("such", (value, self.check_formula(term.args[1], scope)))
        if term.head != "setof" or len(term.args) != 3:
            raise IllTypedError("a comprehension lacks its condition")
        variable, type_ = self._check_binder(term, scope)
        check_sethood(self.typer, variable)
        body = self._check_comprehension(term.args[2], {**scope, variable.head: variable})
        return self.typer.make_node("setof", (variable, type_, body))

    def _check_application(self, term: Term, scope: _Scope, kinds: tuple[str, ...]) -> Node:
        constructor = self.typer.library.get_constructor(term.head)
        if constructor is None or constructor.kind not in kinds:
            raise IllTypedError(f"`{term.head}` is no {' or '.join(kinds)} of this library")
        if len(term.args) != len(constructor.loci):
            raise IllTypedError(
                f"`{term.head}` takes {len(constructor.loci)} arguments, not {len(term.args)}"
            )
        args = [self.check_term(arg, scope) for arg in term.args]
        binding = {locus.head: arg for locus, arg in zip(constructor.parameters, args, strict=True)}
        self._check_argument_types(constructor, binding)
        return self.typer.intern_term(constructor.form, binding)

    def _check_argument_types(self, constructor: Constructor, binding: Binding) -> None:
        for position, (locus, argument) in enumerate(binding.items(), 1):
            locus_type = constructor.loci[int(locus[1:]) - 1]
            if not locus_type.args:
                continue
            expected_type = self.typer.intern_term(locus_type, binding)
            if not self.typer.has_type(argument, expected_type):
                raise TypeMismatchError(constructor.name, position, argument, expected_type)
