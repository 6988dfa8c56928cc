"""Other meanings of notation whose grouping or quantifier the text leaves open.

`Sum_{k=0..n} 2^k - 1` is parsed with the 1 outside the sum, but its author may mean it inside.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from conjecture.sequences.formulas.formula import Equation, Form, Formula, find_free_variables
from conjecture.terms import Term

SUMMAND_GUESS = "the last summand as outside the sum or product"
MODULUS_GUESS = "`mod` as applying to the whole sum or product"
QUOTIENT_GUESS = "`Product u / Product v` as `Product (u / Product v)`"
PRECEDENCE_GUESS = "`u + v mod m` as `(u + v) mod m`"
CONGRUENCE_GUESS = "`a(n) = v (mod m)` as an equality, and p as any integer"


def _move_operand_inside(term: Term) -> Term:
    match term:
        case Term(
            "add" | "sub" | "mod" as head,
            (Term("sum" | "product" as fold, (variable, scope, body)), Term(_, ()) as operand),
        ):
            return Term(fold, (variable, scope, Term(head, (body, operand))))
    return term


def _move_divisor_outside(term: Term) -> Term:
    match term:
        case Term("product", (variable, scope, Term("div", (body, Term("product") as divisor)))):
            if variable.head not in find_free_variables(divisor):
                return Term("div", (Term("product", (variable, scope, body)), divisor))
    return term


def _bind_modulus_tighter(term: Term) -> Term:
    match term:
        case Term("mod", (Term("add" | "sub" as head, (left, right)), modulus)):
            return Term(head, (left, Term("mod", (right, modulus))))
    return term


_REGROUPINGS = {
    PRECEDENCE_GUESS: _bind_modulus_tighter,
    SUMMAND_GUESS: _move_operand_inside,
    MODULUS_GUESS: _move_operand_inside,
    QUOTIENT_GUESS: _move_divisor_outside,
}


def _rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    return rule(Term(term.head, tuple(_rewrite(arg, rule) for arg in term.args)))


def _convert_to_congruence(formula: Formula) -> Formula | None:
    """Return `a(p) = v mod m` as the property `a(p) == v (mod m)`, for primes p if it has a p."""
    match formula.equations:
        case [Equation(left, Term("mod", (_, modulus)) as right, guard)]:
            if "p" in find_free_variables(left):
                is_prime = Term("isprime", (Term("p"),))
                guard = Term("both", (is_prime, guard)) if guard else is_prime
            body = Term("eq", (Term("mod", (left, modulus)), right))
            return Formula(Form.PROPERTY, body=body, condition=guard)
    return None


def iterate_other_meanings(formula: Formula, guesses: tuple[str, ...]) -> Iterator[Formula]:
    """Yield what `formula` would be if one of `guesses` had been decided the other way."""
    for rule in filter(None, map(_REGROUPINGS.get, guesses)):
        equations = tuple(replace(e, right=_rewrite(e.right, rule)) for e in formula.equations)
        yield replace(
            formula, equations=equations, body=formula.body and _rewrite(formula.body, rule)
        )
    if CONGRUENCE_GUESS in guesses and (congruence := _convert_to_congruence(formula)):
        yield congruence
