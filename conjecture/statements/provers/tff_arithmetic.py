"""Translation of a sorted TPTP problem with arithmetic into many-sorted SMT-LIB."""

from collections.abc import Mapping
from fractions import Fraction

from conjecture.statements.core import logic
from conjecture.statements.core.library import Library
from conjecture.statements.syntax import tptp_sorts
from conjecture.statements.syntax.export import GOAL_NAME
from conjecture.statements.syntax.tptp_sorts import (
    BOOLEAN,
    INDIVIDUAL,
    INTEGER,
    RATIONAL,
    REAL,
    SortChecker,
    SortError,
)
from conjecture.terms import Term

# Symbol -> its SMT-LIB definition, for integer arguments `a` and `b`.
_INTEGER_DEFINITIONS = {
    "$quotient_e": "(div a b)",
    "$quotient_f": "(ite (> b 0) (div a b) (div (- a) (- b)))",
    "$quotient_t": "(ite (>= a 0) (div a b) (- (div (- a) b)))",
    "$remainder_e": "(mod a b)",
    "$remainder_f": "(ite (> b 0) (mod a b) (- (mod (- a) b)))",
    "$remainder_t": "(ite (>= a 0) (mod a b) (- (mod (- a) b)))",
    **dict.fromkeys(["$floor", "$ceiling", "$truncate", "$to_int"], "a"),
    **dict.fromkeys(["$to_rat", "$to_real"], "(to_real a)"),
    "$is_int": "true",
}
_DEFINITIONS = {
    "$less": "(< a b)",
    "$lesseq": "(<= a b)",
    "$greater": "(> a b)",
    "$greatereq": "(>= a b)",
    "$sum": "(+ a b)",
    "$difference": "(- a b)",
    "$product": "(* a b)",
    "$quotient": "(/ a b)",
    "$uminus": "(- a)",
    "$abs": "(abs a)",
    "$floor": "(to_real (to_int a))",
    "$ceiling": "(- (to_real (to_int (- a))))",
    "$truncate": "(to_real (ite (>= a 0.0) (to_int a) (- (to_int (- a)))))",
    "$to_int": "(to_int a)",
    "$is_int": "(is_int a)",
    **dict.fromkeys(["$to_rat", "$to_real"], "a"),
}
_SMT_SORTS = {BOOLEAN: "Bool", INTEGER: "Int", RATIONAL: "Real", REAL: "Real"}


def uses_tff_arithmetic(library: Library, formula: Term) -> bool:
    """Return whether the untyped `library` or `formula` has an arithmetic symbol or sort."""
    symbols = (*logic.collect_symbols(formula), *library.tables.usage_counts)
    return not library.tables.is_typed and any(map(tptp_sorts.is_arithmetic_symbol, symbols))


def build_tff_problem(library: Library, goal: Term | None) -> str | None:
    """Return SMT-LIB that is satisfiable exactly if all facts and the negated `goal` are.

    The fact at index n is named `pn`. Return None if SMT-LIB cannot express the problem: it has
    no sort of rationals, and the reals stand in for them only in linear arithmetic.
    """
    translator = _Translator(library.tables.sort_signatures)
    formulas = {f"p{n}": x.formula for n, x in enumerate(library.facts) if x.kind != "existence"}
    if goal:
        formulas[GOAL_NAME] = logic.negate(goal)
    try:
        for formula in formulas.values():
            translator.checker.check_formula(formula, {})
        texts = {name: translator.translate(formula, {})[0] for name, formula in formulas.items()}
    except SortError:
        return None
    if RATIONAL in translator.sorts and (translator.is_nonlinear or REAL in translator.sorts):
        return None
    assertions = [f"(assert (! {text} :named {name}))" for name, text in texts.items()]
    if len(objects := [x for key, x in translator.names.items() if key[0] == '"']) > 1:
        assertions.append(f"(assert (distinct {' '.join(objects)}))")
    return "\n".join(["(set-logic ALL)", *translator.declarations, *assertions])


class _Translator:
    def __init__(self, signatures: tptp_sorts.Signatures) -> None:
        self.checker = SortChecker(signatures)
        self.declarations: list[str] = []
        self.names: dict[str, str] = {}  # numbered, so that no user text reaches the solver
        self.sorts: set[str] = set()
        self.is_nonlinear = False

    def translate(self, term: Term, scope: Mapping[str, str]) -> tuple[str, str]:
        """Return the text and the sort of the well-sorted `term`."""
        head = term.head
        if head == "for":
            variable = term.args[0].head
            sort, body = tptp_sorts.split_guard(term, self.checker.signatures)
            name = self.names.setdefault(variable, f"x{len(self.names)}")
            binder = f"({name} {self._translate_sort(sort or INDIVIDUAL)})"
            text, _ = self.translate(body, {**scope, variable: sort or INDIVIDUAL})
            return f"(forall ({binder}) {text})", BOOLEAN
        if head in scope:
            return self.names[head], scope[head]
        if sort := tptp_sorts.get_number_sort(head):
            self.sorts.add(sort)
            return _format_number(head, sort), sort
        operands = [self.translate(arg, scope) for arg in term.args]
        if head in ("true", "not", "and", "iff", "="):
            name, sort = "=" if head == "iff" else head, BOOLEAN
        elif head in tptp_sorts.ARITHMETIC_SIGNATURES:
            factors = {"$product": term.args, "$quotient": term.args[1:]}.get(head)
            if factors and not any(tptp_sorts.get_number_sort(x.head) for x in factors):
                self.is_nonlinear = True
            name, sort = self._define_operation(head, operands[0][1])
        else:
            name, sort = self._declare_symbol(head)
        return f"({name} {' '.join(text for text, _ in operands)})" if operands else name, sort

    def _translate_sort(self, sort: str) -> str:
        self.sorts.add(sort)
        if sort not in _SMT_SORTS and sort not in self.names:
            self.names[sort] = f"S{len(self.names)}"
            self.declarations.append(f"(declare-sort {self.names[sort]} 0)")
        return _SMT_SORTS.get(sort) or self.names[sort]

    def _declare_symbol(self, head: str) -> tuple[str, str]:
        signature = self.checker.signatures.get(head, [INDIVIDUAL])
        if head not in self.names:
            *arguments, result = map(self._translate_sort, signature)
            name = self.names[head] = f"s{len(self.names)}"
            self.declarations.append(f"(declare-fun {name} ({' '.join(arguments)}) {result})")
        return self.names[head], signature[-1]

    def _define_operation(self, head: str, argument_sort: str) -> tuple[str, str]:
        arity, _, result_sort = tptp_sorts.ARITHMETIC_SIGNATURES[head]
        result_sort = result_sort or argument_sort
        if (key := f"{head}:{argument_sort}") not in self.names:
            argument, result = map(self._translate_sort, (argument_sort, result_sort))
            name = self.names[key] = f"s{len(self.names)}"
            definitions = _DEFINITIONS | (_INTEGER_DEFINITIONS if argument_sort == INTEGER else {})
            body = definitions[head]
            if arity == 2 and head in _INTEGER_DEFINITIONS:
                # Each kind of division has its own unspecified values at zero.
                self.declarations.append(f"(declare-fun {name}z (Int) Int)")
                body = f"(ite (= b 0) ({name}z a) {body})"
            parameters = " ".join(f"({parameter} {argument})" for parameter in "ab"[:arity])
            self.declarations.append(f"(define-fun {name} ({parameters}) {result} {body})")
        return self.names[key], result_sort


def _format_number(head: str, sort: str) -> str:
    magnitude = head.removeprefix("-")
    if sort != INTEGER:
        value = Fraction(magnitude)
        magnitude = f"(/ {value.numerator}.0 {value.denominator}.0)"
    return f"(- {magnitude})" if head.startswith("-") else magnitude
