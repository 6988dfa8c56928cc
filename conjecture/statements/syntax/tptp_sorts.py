"""The sorts of monomorphic TFF, and the TPTP's numbers, distinct objects and arithmetic.

A sorted quantifier is stored with a guard: `! [X : s] : P` is `! [X] : (s(X) => P)`. A *signature*
is the list of a symbol's argument sorts followed by its result sort; a sort has `["$tType"]`.
"""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from conjecture.statements.core import logic
from conjecture.terms import Term

INDIVIDUAL = "$i"
BOOLEAN = "$o"
SORT_KIND = "$tType"
INTEGER, RATIONAL, REAL = NUMERIC_SORTS = ("$int", "$rat", "$real")
BUILTIN_SORTS = (INDIVIDUAL, *NUMERIC_SORTS)

_SAME = ""  # as a result sort: the sort of the arguments
_INTEGER_DIVISIONS = [f"${name}_{kind}" for name in ("quotient", "remainder") for kind in "etf"]
# Symbol -> its arity, the sorts that all of its arguments may share, and its result sort.
ARITHMETIC_SIGNATURES: dict[str, tuple[int, Sequence[str], str]] = {
    **dict.fromkeys(["$less", "$lesseq", "$greater", "$greatereq"], (2, NUMERIC_SORTS, BOOLEAN)),
    **dict.fromkeys(["$sum", "$difference", "$product"], (2, NUMERIC_SORTS, _SAME)),
    **dict.fromkeys(
        ["$uminus", "$abs", "$floor", "$ceiling", "$truncate"], (1, NUMERIC_SORTS, _SAME)
    ),
    **dict.fromkeys(_INTEGER_DIVISIONS, (2, [INTEGER], INTEGER)),
    "$quotient": (2, [RATIONAL, REAL], _SAME),
    "$is_int": (1, NUMERIC_SORTS, BOOLEAN),
    "$to_int": (1, NUMERIC_SORTS, INTEGER),
    "$to_rat": (1, [INTEGER, RATIONAL], RATIONAL),
    "$to_real": (1, NUMERIC_SORTS, REAL),
}
_NUMBER = re.compile(r"-?\d+([./]\d+)?")
_MAX_NUMBER_LENGTH = 4_000  # characters; Python refuses to convert longer digit strings

type Signatures = Mapping[str, Sequence[str]]


class SortError(Exception):
    """A formula is not well sorted. `symbol` locates the error."""

    def __init__(self, symbol: str, message: str) -> None:
        super().__init__(message)
        self.symbol = symbol


def is_arithmetic_symbol(head: str) -> bool:
    return head in ARITHMETIC_SIGNATURES or head in NUMERIC_SORTS


def get_literal_value(head: str) -> Fraction | str | None:
    """Return a key that differs between unequal numbers and distinct objects; else None."""
    if _NUMBER.fullmatch(head):
        return Fraction(head) if len(head) <= _MAX_NUMBER_LENGTH else head
    return head if head.startswith('"') else None


def get_number_sort(head: str) -> str | None:
    match = _NUMBER.fullmatch(head)
    return match and (INTEGER if not match[1] else RATIONAL if "/" in head else REAL)


def is_sort(name: str, signatures: Signatures) -> bool:
    return name in BUILTIN_SORTS or list(signatures.get(name, ())) == [SORT_KIND]


def split_guard(formula: Term, signatures: Signatures) -> tuple[str | None, Term]:
    """Return the sort of the variable of the universal `formula`, and its unguarded body."""
    variable, _, body = formula.args
    guard, *conjuncts = logic.get_conjuncts(logic.negate(body)) or [logic.TRUE]
    if guard.args == (variable,) and is_sort(guard.head, signatures):
        return guard.head, logic.negate(logic.conjoin(conjuncts))
    return None, body


def add_guard(variable: Term, sort: str, body: Term) -> Term:
    """Return the universal formula over `sort`: the inverse of `split_guard`."""
    guarded_body = logic.make_implication(Term(sort, (variable,)), body)
    return logic.make_forall([(variable, logic.SET)], guarded_body)


def guard_individuals(formula: Term, signatures: Signatures) -> Term:
    """Return `formula` with the guard `$i` on each variable that has no other sort."""
    if formula.head == "for":
        sort, body = split_guard(formula, signatures)
        return add_guard(formula.args[0], sort or INDIVIDUAL, guard_individuals(body, signatures))
    if formula.head in ("not", "and", "iff"):
        args = [guard_individuals(arg, signatures) for arg in formula.args]
        return logic.build_normalized(formula.head, args)
    return formula


def make_sort_axiom(symbol: str, signature: Sequence[str]) -> Term:
    """Return the axiom that the sort `symbol` is inhabited, or that a function has its sort."""
    *argument_sorts, result_sort = signature
    if result_sort == SORT_KIND:
        return logic.negate(add_guard(logic.make_variable(1), symbol, logic.FALSE))
    if result_sort == BOOLEAN:
        return logic.TRUE
    variables = tuple(logic.make_variable(index + 1) for index in range(len(argument_sorts)))
    axiom = Term(result_sort, (Term(symbol, variables),))
    for variable, sort in reversed(list(zip(variables, argument_sorts, strict=True))):
        axiom = add_guard(variable, sort, axiom)
    return axiom


class SortChecker:
    """Checks sorts, and adds TFF's default signature to `signatures` for an undeclared symbol."""

    def __init__(self, signatures: Signatures) -> None:
        self.signatures = dict(signatures)

    def check_formula(self, formula: Term, scope: Mapping[str, str]) -> None:
        """Raise SortError unless `formula` is well sorted. `scope` has its variables' sorts."""
        if formula.head == "for":
            sort, body = split_guard(formula, self.signatures)
            self.check_formula(body, {**scope, formula.args[0].head: sort or INDIVIDUAL})
        elif formula.head in ("true", "not", "and", "iff"):
            for operand in formula.args:
                self.check_formula(operand, scope)
        elif (sort := self.infer_sort(formula, scope, BOOLEAN)) != BOOLEAN:
            name = formula.head.lstrip("?")
            raise SortError(name, f"`{name}` has the sort `{sort}`, but stands for a formula.")

    def infer_sort(self, term: Term, scope: Mapping[str, str], default: str = INDIVIDUAL) -> str:
        """Return the sort of `term`, which is `default` if its head is undeclared."""
        head = term.head
        if head in scope or get_literal_value(head) is not None:
            return scope.get(head) or get_number_sort(head) or INDIVIDUAL
        if head in logic.LOGICAL_HEADS:
            raise SortError(head, "a formula stands where a term should.")
        if is_sort(head, self.signatures):
            raise SortError(head, f"`{head}` is a sort. Use it only after a variable's `:`.")
        if head[0] == "$" and head not in ARITHMETIC_SIGNATURES:
            raise SortError(head, f"`{head}` is not supported. See docs/tptp.md for the `$` words.")
        sorts = [self.infer_sort(arg, scope) for arg in term.args]
        if head == "=":
            if sorts[0] != sorts[1]:
                raise SortError(
                    head,
                    f"`=`, `!=` and `$distinct` compare terms of one sort, not `{sorts[0]}` and "
                    f"`{sorts[1]}`. Check the `type` entries and the sorts of the variables.",
                )
            expected, result = [sorts[0]] * 2, BOOLEAN
        elif head in ARITHMETIC_SIGNATURES:
            arity, allowed_sorts, result = ARITHMETIC_SIGNATURES[head]
            sort = next((sort for sort in sorts if sort in allowed_sorts), allowed_sorts[0])
            expected, result = [sort] * arity, result or sort
        else:
            *expected, result = self.signatures.setdefault(
                head, [INDIVIDUAL] * len(sorts) + [default]
            )
        if sorts != expected:
            raise SortError(
                head,
                f"`{head}` takes arguments of the sorts ({', '.join(expected)}), but has "
                f"({', '.join(sorts)}). Check the `type` entries and the sorts of the variables.",
            )
        return result
