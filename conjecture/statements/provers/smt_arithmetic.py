"""Translation of a statement about real numbers into SMT-LIB arithmetic, which needs no premises.

Mizar has arithmetic built in, so its library does not state that `x + 1 > x`. Any term or formula
outside arithmetic is abstracted to a fresh constant, which can lose a proof but cannot create one.
The constants for square roots, powers and factorials are constrained by lemmas.
"""

import math
from collections.abc import Collection, Iterator
from itertools import permutations

from conjecture.statements.core import logic
from conjecture.statements.semantics.interpretations import (
    ADDITION,
    COMPLEX,
    DIVIDES,
    ELEMENT,
    EMPTY,
    EMPTY_SET,
    INTEGER,
    LESS_EQUAL,
    MEMBER,
    NATURAL,
    REAL,
)
from conjecture.statements.syntax.export import GOAL_NAME
from conjecture.statements.types.inference import Node, Typer
from conjecture.terms import Term

MAX_EXPONENT = 12
MAX_SYMBOLIC_EXPONENT = 2  # of a base that is no numeral, in the lemmas about powers
MAX_TERM_LENGTH = 200_000  # characters; templates repeat their arguments

DIVISION = "k7_xcmplx_0"

# Constructor -> the templates of its numerator and denominator, for the arguments {0}/{1}, {2}/{3}.
_FRACTION_TEMPLATES = {
    ADDITION: ("(+ (* {0} {3}) (* {2} {1}))", "(* {1} {3})"),
    "k3_xcmplx_0": ("(* {0} {2})", "(* {1} {3})"),
    "k4_xcmplx_0": ("(- {0})", "{1}"),
    "k6_xcmplx_0": ("(- (* {0} {3}) (* {2} {1}))", "(* {1} {3})"),
    DIVISION: ("(* {0} {3})", "(* {1} {2})"),
    "k3_square_1": ("(* {0} {0})", "(* {1} {1})"),
}
# Constructor -> SMT-LIB template, in which {0} and {1} stand for the arguments.
POLYNOMIAL_TEMPLATES = {
    EMPTY_SET: "0",
    ADDITION: "(+ {0} {1})",
    "k3_xcmplx_0": "(* {0} {1})",
    "k4_xcmplx_0": "(- {0})",
    "k6_xcmplx_0": "(- {0} {1})",
    "k3_square_1": "(* {0} {0})",
}
# SMT-LIB's `div` is Euclidean, whereas Mizar's rounds down.
_FLOOR_DIVISION = "(ite (> {1} 0) (div {0} {1}) (div (- {0}) (- {1})))"
_FUNCTOR_TEMPLATES = POLYNOMIAL_TEMPLATES | {
    "k5_xcmplx_0": "(ite (= {0} 0) 0.0 (/ 1 {0}))",
    DIVISION: "(ite (= {1} 0) 0.0 (/ {0} {1}))",
    "k3_xxreal_0": "(ite (<= {0} {1}) {0} {1})",
    "k4_xxreal_0": "(ite (<= {0} {1}) {1} {0})",
    "k16_complex1": "(abs {0})",
    "k1_xreal_0": "(ite (<= {0} {1}) (- {0} {0}) (- {0} {1}))",
    "k1_int_1": "(to_int {0})",
    "k2_int_1": "(- (to_int (- {0})))",
    "k5_int_1": f"(ite (= {{1}} 0) 0 {_FLOOR_DIVISION})",
    "k6_int_1": f"(ite (= {{1}} 0) 0 (- {{0}} (* {{1}} {_FLOOR_DIVISION})))",
}
_PREDICATE_TEMPLATES = {
    "=": "(= {0} {1})",
    LESS_EQUAL: "(<= {0} {1})",
    DIVIDES: "(ite (= {0} 0) (= {1} 0) (= (mod {1} {0}) 0))",
    EMPTY: "(= {0} 0)",
    "v2_xxreal_0": "(> {0} 0)",
    "v3_xxreal_0": "(< {0} 0)",
    "v1_abian": "(= (mod {0} 2) 0)",
    NATURAL: "(and (is_int {0}) (>= {0} 0))",
    INTEGER: "(is_int {0})",
    REAL: "true",
}
INTEGER_CONSTRUCTORS = {"k5_int_1", "k6_int_1", DIVIDES, "v1_abian"}  # arguments of sort Int
MEMBERSHIP_ADJECTIVES = {"k4_ordinal1": NATURAL, "k4_numbers": INTEGER, "k1_numbers": REAL}
POWER = "k1_newton"
FACTORIAL = "k3_newton"
_SQUARE_ROOT = "k6_square_1"
# The templates for arguments of the sort Real.
REAL_TEMPLATES = {
    head: template.replace(" 0)", " 0.0)")
    for head, template in (_FUNCTOR_TEMPLATES | _PREDICATE_TEMPLATES).items()
    if head != "="
}

type _Scope = dict[Node, str]  # inner quantified variable -> its SMT-LIB name


class _UntranslatableError(Exception):
    """A term is too long, or cannot be abstracted because it has an inner quantified variable."""


def build_arithmetic_problem(
    typer: Typer, formula: Term, *, clear_denominators: bool = False
) -> str | None:
    """Return SMT-LIB that is unsatisfiable only if `formula` holds; None without arithmetic.

    The variables of `logic.split_negation(formula)` are named `v0`, `v1`, ... With
    `clear_denominators`, comparisons of quotients become polynomial, which the solver decides far
    more often, and nothing is known of them where a divisor is zero.
    """
    binders, literals = logic.split_negation(logic.renumber_variables(formula))
    variables = typer.bind_variables(binders)
    if REAL not in typer.library.tables.builtin_constructors:
        return None
    negation = typer.intern_term(logic.conjoin(literals), variables)
    is_identity = _is_complex_identity(negation, variables.values())
    translator = _Translator(
        typer,
        variables.values(),
        treat_complex_as_real=is_identity,
        clear_denominators=clear_denominators,
    )
    try:
        text = translator.translate_formula(negation, {})
    except _UntranslatableError:
        return None
    if not translator.has_arithmetic_atom:
        return None
    assertion = f"(assert (! {text} :named {GOAL_NAME}))"
    return "\n".join(["(set-logic ALL)", *translator.declarations, assertion])


def is_opaque_argument(variable: Term, formula: Term) -> bool:
    """Return whether `variable` occurs in `formula` under a symbol that is not arithmetic."""
    return any(
        variable in term.iter_subterms()
        for term in formula.iter_subterms()
        if term.args and term.head not in ("=", *logic.LOGICAL_HEADS, *REAL_TEMPLATES)
        if not (term.head == POWER and logic.is_numeral(term.args[1].head))
    )


def _is_complex_identity(negation: Node, variables: Collection[Node]) -> bool:
    """Return whether `negation` denies a polynomial identity in unconstrained complex `variables`.

    Such an identity holds for all complex numbers if it holds for all real numbers.
    """
    complex_type = logic.make_type([Term(COMPLEX)])
    symbols = {name for name in logic.collect_symbols(negation.term) if not logic.is_numeral(name)}
    return (
        negation.head == "not"
        and negation.args[0].head == "="
        and symbols <= {"=", *POLYNOMIAL_TEMPLATES}
        and all(x.declared_type and x.declared_type.term == complex_type for x in variables)
    )


class _Translator:
    def __init__(
        self,
        typer: Typer,
        variables: Collection[Node],
        *,
        treat_complex_as_real: bool,
        clear_denominators: bool,
    ) -> None:
        self.typer = typer
        self.interpreted_symbols = {"=", *typer.library.tables.builtin_constructors}
        self.treat_complex_as_real = treat_complex_as_real
        self.clear_denominators = clear_denominators
        self.has_arithmetic_atom = False
        self.declarations: list[str] = []
        self._variable_names = {node: f"v{index}" for index, node in enumerate(variables)}
        self._constant_names: dict[Node, str] = {}

    def _get_sort(self, node: Node) -> str | None:
        type_keys = self.typer.infer_types(node).literals_by_key
        if INTEGER in type_keys or NATURAL in type_keys:
            return "Int"
        return "Real" if REAL in type_keys or self.treat_complex_as_real else None

    def _is_arithmetic(self, head: str, args: tuple[Node, ...]) -> bool:
        return head in self.interpreted_symbols and all(map(self._get_sort, args))

    def translate_formula(self, node: Node, scope: _Scope) -> str:
        head, args = node.head, node.args
        if head in ("not", "and", "iff", "true"):
            operands = " ".join(self.translate_formula(arg, scope) for arg in args)
            return f"({'=' if head == 'iff' else head} {operands})" if args else "true"
        if head == "is":
            subject, subject_type = args
            literals = (self.typer.apply_literal(literal, subject) for literal in subject_type.args)
            operands = " ".join(self.translate_formula(literal, scope) for literal in literals)
            return f"(and true true {operands})"  # `and` needs at least two operands
        if head == "for":
            return self._translate_universal(node, scope)
        if head in (ELEMENT, MEMBER):
            container = args[1].head
            if container in MEMBERSHIP_ADJECTIVES and container in self.interpreted_symbols:
                head = MEMBERSHIP_ADJECTIVES[container]
                args = args[:1]
        if head in _PREDICATE_TEMPLATES and self._is_arithmetic(head, args):
            self.has_arithmetic_atom = True
            if self.clear_denominators and head in ("=", LESS_EQUAL) and not scope:
                return self._translate_cleared(node)
            return self._fill_template(_PREDICATE_TEMPLATES[head], head, args, scope)[0]
        return self._abstract_to_constant(node, "Bool", scope)

    def _translate_cleared(self, comparison: Node) -> str:
        """Return `comparison` multiplied by its denominators, if they are not zero."""
        divisors: list[str] = []
        (a, b), (c, d) = (self._translate_fraction(side, divisors) for side in comparison.args)
        if not divisors:
            return _PREDICATE_TEMPLATES[comparison.head].format(a, c)
        difference = f"(- (* {a} {d}) (* {c} {b}))"
        cleared = f"(= {difference} 0.0)"
        if comparison.head == LESS_EQUAL:
            cleared = f"(ite (> (* {b} {d}) 0.0) (<= {difference} 0.0) (>= {difference} 0.0))"
        is_defined = " ".join(f"(distinct {divisor} 0.0)" for divisor in divisors)
        unknown = self._abstract_to_constant(comparison, "Bool", {})
        return f"(ite (and true {is_defined}) {cleared} {unknown})"

    def _translate_fraction(self, node: Node, divisors: list[str]) -> tuple[str, str]:
        """Return a numerator and a denominator of `node`, valid if no one of `divisors` is zero."""
        if node.head not in _FRACTION_TEMPLATES or not self._is_arithmetic(node.head, node.args):
            return self._translate_to_real(node), "1.0"
        parts = [part for arg in node.args for part in self._translate_fraction(arg, divisors)]
        if sum(map(len, parts)) > MAX_TERM_LENGTH:
            raise _UntranslatableError
        if node.head == DIVISION:
            divisors.append(parts[2])
        numerator, denominator = _FRACTION_TEMPLATES[node.head]
        return numerator.format(*parts), denominator.format(*parts)

    def _translate_universal(self, node: Node, scope: _Scope) -> str:
        variable, variable_type, body = node.args
        if sort := self._get_sort(variable):
            name = f"x{len(scope)}"
            inner_scope = {**scope, variable: name}
            type_guard = self.typer.make_node("is", (variable, variable_type))
            try:
                guard_text = self.translate_formula(type_guard, inner_scope)
                body_text = self.translate_formula(body, inner_scope)
                return f"(forall (({name} {sort})) (=> {guard_text} {body_text}))"
            except _UntranslatableError:
                pass
        return self._abstract_to_constant(node, "Bool", scope)

    def _translate_term(self, node: Node, scope: _Scope) -> tuple[str, bool]:
        """Return the text of the real term `node`, and whether its sort is Int."""
        head, args = node.head, node.args
        if logic.is_numeral(head):
            return head, True
        if self._is_arithmetic(head, args):
            if head in _FUNCTOR_TEMPLATES:
                return self._fill_template(_FUNCTOR_TEMPLATES[head], head, args, scope)
            exponent = int(args[1].head) if head == POWER and args[1].head.isdecimal() else 0
            if 0 < exponent <= MAX_EXPONENT:
                return self._fill_template(f"(* 1{' {0}' * exponent})", head, args[:1], scope)
        sort = self._get_sort(node)
        assert sort is not None
        return scope.get(node) or self._abstract_to_constant(node, sort, scope), sort == "Int"

    def _fill_template(
        self, template: str, head: str, args: tuple[Node, ...], scope: _Scope
    ) -> tuple[str, bool]:
        """Return `template` applied to `args` in a common sort, and whether the result is Int."""
        operands = [self._translate_term(arg, scope) for arg in args]
        if head in INTEGER_CONSTRUCTORS:
            uses_integers = True
            texts = [text if is_int else f"(to_int {text})" for text, is_int in operands]
        else:
            needs_reals = "/" in template or "_int" in template
            uses_integers = not needs_reals and all(is_int for _, is_int in operands)
            texts = [
                f"(to_real {text})" if is_int and not uses_integers else text
                for text, is_int in operands
            ]
            if not uses_integers:
                template = template.replace(" 0)", " 0.0)")
        if sum(map(len, texts)) > MAX_TERM_LENGTH:
            raise _UntranslatableError
        return template.format(*texts), uses_integers or "to_int" in template

    def _abstract_to_constant(self, node: Node, sort: str, scope: _Scope) -> str:
        """Return the name of a constant for `node`, declaring it and its type on first use."""
        if any(node.contains(variable) for variable in scope):
            raise _UntranslatableError
        if node not in self._constant_names:
            name = self._variable_names.get(node, f"c{len(self._constant_names)}")
            self._constant_names[node] = name
            self.declarations.append(f"(declare-const {name} {sort})")
            if sort != "Bool":
                self._assert_adjectives(node)
                for lemma in list(self._iter_lemmas(node)):
                    self.declarations.append(f"(assert {lemma})")
        return self._constant_names[node]

    def _assert_adjectives(self, node: Node) -> None:
        for literal in list(self.typer.infer_types(node).justifications):
            adjective = literal.atom.head
            if adjective in _PREDICATE_TEMPLATES and adjective not in (REAL, INTEGER):
                text = self.translate_formula(self.typer.apply_literal(literal, node), {})
                self.declarations.append(f"(assert (! {text} :named t{len(self.declarations)}))")

    def _translate_to_real(self, node: Node) -> str:
        text, is_int = self._translate_term(node, {})
        return f"(to_real {text})" if is_int else text

    def _iter_lemmas(self, node: Node) -> Iterator[str]:
        """Yield what is known of the abstracted `node`, alone and beside the earlier ones."""
        if node.head not in (_SQUARE_ROOT, POWER, FACTORIAL):
            return
        if not self._is_arithmetic(node.head, node.args):
            return
        value, *args = map(self._translate_to_real, (node, *node.args))
        # The last argument and the value of the terms that differ from `node` only in it.
        siblings = [
            (self._translate_to_real(other.args[-1]), self._translate_to_real(other))
            for other in list(self._constant_names)
            if other is not node and (other.head, other.args[:-1]) == (node.head, node.args[:-1])
            if self._is_arithmetic(other.head, other.args)
        ]
        if node.head == _SQUARE_ROOT:
            is_root = f"(and (>= {value} 0.0) (= (* {value} {value}) {args[0]}))"
            yield f"(=> (>= {args[0]} 0.0) {is_root})"
        elif node.head == FACTORIAL:
            yield from _iter_factorial_lemmas(args[0], value, siblings)
        else:
            is_constant = logic.is_numeral(node.args[0].head)
            max_step = MAX_EXPONENT if is_constant else MAX_SYMBOLIC_EXPONENT
            yield from _iter_power_lemmas(args[0], args[1], value, siblings, max_step)


def _iter_factorial_lemmas(
    argument: str, value: str, siblings: list[tuple[str, str]]
) -> Iterator[str]:
    yield f"(>= {value} 1.0)"
    for number in range(MAX_EXPONENT + 1):
        yield f"(=> (= {argument} {number}.0) (= {value} {math.factorial(number)}.0))"
    for sibling in siblings:
        for (n, low), (m, high) in permutations([sibling, (argument, value)]):
            yield f"(=> (= {m} (+ {n} 1.0)) (= {high} (* {m} {low})))"


def _iter_power_lemmas(
    base: str, exponent: str, value: str, siblings: list[tuple[str, str]], max_step: int
) -> Iterator[str]:
    """Yield the sign of a power, and `x^(n + k) = x^n * x^k` for each k up to `max_step`."""
    yield f"(=> (> {base} 0.0) (> {value} 0.0))"
    yield f"(=> (>= {base} 0.0) (>= {value} 0.0))"
    yield f"(=> (>= {base} 1.0) (>= {value} 1.0))"
    power = (exponent, value)
    pairs = [pair for sibling in siblings for pair in permutations([sibling, power])]
    for (n, low), (m, high) in [(("0.0", "1.0"), power), *pairs]:
        for step in range(max_step + 1):
            yield f"(=> (= {m} (+ {n} {step}.0)) (= {high} (* 1.0 {low}{f' {base}' * step})))"
