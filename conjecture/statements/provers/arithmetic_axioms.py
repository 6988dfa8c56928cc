"""SMT-LIB axioms that give a first-order problem the arithmetic that Mizar has built in.

`value` maps the real numbers of the universe `U` injectively to the solver's sort `Real`, and each
arithmetic constructor is related to the solver's operation. The solver can then combine library
facts with its decision procedures, for example to see that `s.(1 + n)` is `s.(n + 1)`.
"""

from collections.abc import Iterator, Mapping

from conjecture.statements.core import logic
from conjecture.statements.provers.smt_arithmetic import (
    INTEGER_CONSTRUCTORS,
    MEMBERSHIP_ADJECTIVES,
    POLYNOMIAL_TEMPLATES,
    POWER,
    REAL_TEMPLATES,
)
from conjecture.statements.semantics.interpretations import (
    ADDITION,
    ELEMENT,
    INTEGER,
    LESS_EQUAL,
    MEMBER,
    NATURAL,
    REAL,
)
from conjecture.statements.syntax.export import SmtSymbol

# `integer` is uninterpreted: with the solver's `is_int`, branching starves instantiation.
_PREAMBLE = """
(declare-fun real (U) Bool)
(declare-fun integer (U) Bool)
(declare-fun value (U) Real)
(declare-fun number (Real) U)
(define-fun natural ((a U)) Bool (and (integer a) (>= (value a) 0.0)))
(assert (forall ((a U)) (! (=> (integer a) (real a)) :pattern ((integer a)))))
(assert (forall ((a U)) (! (=> (real a) (= a (number (value a)))) :pattern ((value a)))))"""
_NUMBER_PREDICATES = {REAL: "real", INTEGER: "integer", NATURAL: "natural"}


def format_arithmetic_axioms(symbols: Mapping[str, SmtSymbol]) -> str:
    """Return the axioms for `symbols`, which must have the meanings that they have in the MML."""
    return "\n".join([_PREAMBLE, *(f"(assert {axiom})" for axiom in _iter_axioms(symbols))])


def _iter_axioms(symbols: Mapping[str, SmtSymbol]) -> Iterator[str]:
    for head, symbol in symbols.items():
        variables = "ab"[: symbol.arity]
        application = f"({symbol.name} {' '.join(variables)})" if variables else symbol.name
        if laws := list(_iter_laws(head, symbol, application)):
            yield _quantify(variables, application, f"(and true {' '.join(laws)})")
    if POWER in symbols and ADDITION in symbols:
        power, plus = symbols[POWER].name, symbols[ADDITION].name
        application = f"({power} a ({plus} b c))"
        guard = "(and (real a) (natural b) (real c) (= (value c) 1.0))"
        recurrence = f"(= (value {application}) (* (value ({power} a b)) (value a)))"
        yield _quantify("abc", application, f"(=> {guard} {recurrence})")
    for relation in filter(None, map(symbols.get, (ELEMENT, MEMBER))):
        for container, adjective in MEMBERSHIP_ADJECTIVES.items():
            if container in symbols:
                atom = f"({relation.name} a {symbols[container].name})"
                yield _quantify("a", atom, f"(= {atom} ({_NUMBER_PREDICATES[adjective]} a))")


def _quantify(variables: str, pattern: str, law: str) -> str:
    binders = " ".join(f"({variable} U)" for variable in variables)
    return f"(forall ({binders}) (! {law} :pattern ({pattern})))" if variables else law


def _iter_laws(head: str, symbol: SmtSymbol, application: str) -> Iterator[str]:
    """Yield the laws of `application`, which applies `symbol` to the variables `a` and `b`."""
    if head in _NUMBER_PREDICATES:
        yield f"(= {application} ({_NUMBER_PREDICATES[head]} a))"
        return
    if head == POWER:
        is_one = f"(=> (= (value b) 0.0) (= (value {application}) 1.0))"
        yield f"(=> (and (real a) (natural b)) (and (real {application}) {is_one}))"
    template = f"{head}.0" if logic.is_numeral(head) else REAL_TEMPLATES.get(head)
    if template is None or head in INTEGER_CONSTRUCTORS or "_int" in template:
        return
    variables = "ab"[: symbol.arity]
    meaning = template.format(*(f"(value {variable})" for variable in variables))
    are_real, are_integer = (
        f"(and true true {' '.join(f'({predicate} {variable})' for variable in variables)})"
        for predicate in ("real", "integer")
    )
    if symbol.is_predicate:
        yield f"(=> {are_real} (= {application} {meaning}))"
    else:
        equation = f"(= (value {application}) (+ 0.0 {meaning}))"
        yield f"(=> {are_real} (and (real {application}) {equation}))"
    if head in POLYNOMIAL_TEMPLATES or logic.is_numeral(head):
        yield f"(=> {are_integer} (integer {application}))"
    if head == LESS_EQUAL:
        yield f"(=> {are_integer} (or {application} (>= (value a) (+ (value b) 1.0))))"
