"""Typed first-order formulas as Terms, with the connectives of Mizar's semantic correlates.

    formula  true | not(F) | and(F, F, ...) | iff(F, F) | for(x, T, F) | is(t, T) | p(t, ...)
    type     type(L, ...), where each L is a mode or an adjective without its subject, or not(L)
    term     ?x | 12 | f(t, ...) | the(T) | setof(x, T, ... such(t, F))

`A implies B` is `not(and(A, not(B)))`, and `ex` is `not for not`. The functions below build a
normal form, in which conjunctions are flat and double negations are cancelled. An adjective used
as an atom takes its subject first. In a library, the variable bound at depth n is `?n`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from conjecture.terms import Term

TRUE = Term("true")
FALSE = Term("not", (TRUE,))
SET = Term("type")
BINDER_HEADS = ("for", "setof")
LOGICAL_HEADS = frozenset({"true", "not", "and", "iff", "is", "type", "the", "such", *BINDER_HEADS})

Binder = tuple[Term, Term]  # a variable and its type


@cache
def make_variable(name: int | str) -> Term:
    return Term(f"?{name}")


def is_variable(term: Term) -> bool:
    return term.head[0] == "?"


def is_numeral(head: str) -> bool:
    return head.isdecimal()


def negate(formula: Term) -> Term:
    return formula.args[0] if formula.head == "not" else Term("not", (formula,))


def get_atom(literal: Term) -> Term:
    """Return `literal` without its negation, if it has one."""
    return literal.args[0] if literal.head == "not" else literal


def get_conjuncts(formula: Term) -> tuple[Term, ...]:
    """Return the operands of a conjunction, none for `true`, and otherwise `formula` alone."""
    if formula.head == "and":
        return formula.args
    return () if formula.head == "true" else (formula,)


def _make_flat_conjunction(formulas: Iterable[Term]) -> Term:
    conjuncts = tuple(conjunct for formula in formulas for conjunct in get_conjuncts(formula))
    if len(conjuncts) > 1:
        return Term("and", conjuncts)
    return conjuncts[0] if conjuncts else TRUE


def conjoin(formulas: Iterable[Term]) -> Term:
    """Return the flat conjunction of `formulas`, with adjacent converses merged into an `iff`."""
    conjuncts: list[Term] = []
    for conjunct in get_conjuncts(_make_flat_conjunction(formulas)):
        if conjuncts and (equivalence := _merge_converses(conjuncts[-1], conjunct)):
            conjuncts[-1] = equivalence
        else:
            conjuncts.append(conjunct)
    return _make_flat_conjunction(conjuncts)


def _merge_converses(forward: Term, backward: Term) -> Term | None:
    """Return `A iff B` if `forward` is `A implies B` and `backward` is `B implies A`."""
    if forward.head != "not" or backward.head != "not" or backward.args[0].head != "and":
        return None
    conjuncts = get_conjuncts(forward.args[0])
    converse = backward.args[0].args
    for split_index in {1, len(conjuncts) - 1} if len(conjuncts) > 1 else ():
        left = _make_flat_conjunction(conjuncts[:split_index])
        right = negate(_make_flat_conjunction(conjuncts[split_index:]))
        if get_conjuncts(right) + get_conjuncts(negate(left)) == converse:
            return Term("iff", (left, right))
    return None


def disjoin(formulas: Iterable[Term]) -> Term:
    return negate(conjoin(map(negate, formulas)))


def make_implication(hypothesis: Term, conclusion: Term) -> Term:
    return negate(conjoin([hypothesis, negate(conclusion)]))


def make_equivalence(left: Term, right: Term) -> Term:
    return Term("iff", (left, right))


def make_equation(left: Term, right: Term) -> Term:
    return Term("=", (left, right))


def make_forall(binders: Sequence[Binder], body: Term, head: str = "for") -> Term:
    """Return `body` under `binders`, outermost first. `head` is one of `BINDER_HEADS`."""
    for variable, type_ in reversed(binders):
        body = Term(head, (variable, type_, body))
    return body


def make_exists(binders: Sequence[Binder], body: Term) -> Term:
    return negate(make_forall(binders, negate(body)))


def split_binders(formula: Term, head: str = "for") -> tuple[list[Binder], Term]:
    """Return the leading binders of `formula` and their body: the inverse of `make_forall`."""
    binders = []
    while formula.head == head:
        variable, type_, formula = formula.args
        binders.append((variable, type_))
    return binders, formula


def make_numbered_binders(types: Iterable[Term]) -> list[Binder]:
    """Return binders that give `?1`, `?2`, ... the `types`."""
    return [(make_variable(number), type_) for number, type_ in enumerate(types, 1)]


def make_type(literals: Iterable[Term]) -> Term:
    """Return the type that has `literals`, deduplicated and sorted by head."""
    unique = dict.fromkeys(literals)
    return Term("type", tuple(sorted(unique, key=lambda literal: get_atom(literal).head)))


def apply_literal(literal: Term, subject: Term) -> Term:
    """Return the formula that `subject` satisfies `literal`, a literal of a type."""
    if literal.head == "not":
        return negate(apply_literal(literal.args[0], subject))
    return Term(literal.head, (subject, *literal.args))


def remove_subject(literal: Term) -> Term:
    """Return `literal` without its first argument: the inverse of `apply_literal`."""
    if literal.head == "not":
        return negate(remove_subject(literal.args[0]))
    return Term(literal.head, literal.args[1:])


def make_type_guard(type_: Term, subject: Term) -> Term:
    """Return the conjunction that states that `subject` has `type_`."""
    return _make_flat_conjunction(apply_literal(literal, subject) for literal in type_.args)


def build_normalized(head: str, args: Sequence[Term]) -> Term:
    """Return `head` applied to `args`, in normal form if `args` are."""
    if head == "not":
        return negate(args[0])
    if head == "and":
        return conjoin(args)
    return make_type(args) if head == "type" else Term(head, tuple(args))


def renumber_variables(
    term: Term, substitution: Mapping[str, Term] | None = None, depth: int = 0
) -> Term:
    """Name each bound variable by its depth, so that alpha-equivalent terms become equal.

    `substitution` replaces free variables, and `depth` counts the binders that enclose `term`.
    """
    substitution = substitution or {}
    if term.head in BINDER_HEADS:
        variable, type_, body = term.args
        renamed = make_variable(depth + 1)
        body = renumber_variables(body, {**substitution, variable.head: renamed}, depth + 1)
        return Term(term.head, (renamed, renumber_variables(type_, substitution, depth), body))
    if not term.args:
        return substitution.get(term.head, term)
    args = [renumber_variables(arg, substitution, depth) for arg in term.args]
    return build_normalized(term.head, args)


def iter_free_variables(term: Term) -> Iterator[str]:
    """Yield the head of each free occurrence of a variable in `term`, from left to right."""
    if term.head in BINDER_HEADS:
        variable, type_, body = term.args
        yield from iter_free_variables(type_)
        yield from (head for head in iter_free_variables(body) if head != variable.head)
    elif is_variable(term):
        yield term.head
    else:
        for arg in term.args:
            yield from iter_free_variables(arg)


def collect_symbols(term: Term) -> set[str]:
    """Return the constructors and numerals in `term`."""
    heads = {subterm.head for subterm in term.iter_subterms() if subterm.head[0] != "?"}
    return heads - LOGICAL_HEADS


def split_negation(formula: Term) -> tuple[list[Binder], list[Term]]:
    """Return the existential variables and the conjuncts of the negation of `formula`.

    `for x st P holds for y holds Q` gives `x, y` and `P, not Q`, so an assignment that satisfies
    the conjuncts is a counterexample. Variables that share a name are renamed with primes.
    """
    binders: list[Binder] = []
    conjuncts: list[Term] = []
    pending = [negate(formula)]
    while pending:
        subformula = pending.pop()
        if subformula.head in ("and", "true"):
            pending.extend(reversed(subformula.args))
        elif subformula.head == "not" and subformula.args[0].head == "for":
            variable, type_, body = subformula.args[0].args
            if any(variable == earlier for earlier, _ in binders):
                renamed = Term(variable.head + "'" * len(binders))
                body = body.substitute({variable.head: renamed})
                variable = renamed
            binders.append((variable, type_))
            pending.append(negate(body))
        else:
            conjuncts.append(subformula)
    return binders, conjuncts
