"""Code generation: writing a `ProgramSpec` in the language that a `Dialect` describes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from conjecture.errors import InputError
from conjecture.sequences.exports.cases import ProgramSpec
from conjecture.sequences.formulas.formula import BINDERS, INFINITY, find_free_variables
from conjecture.sequences.formulas.operators import (
    ATOM,
    LOGIC,
    OPERATORS,
    POWER,
    PRODUCT,
    RELATION,
    SIGN,
    SUM,
)
from conjecture.terms import Term

Columns = tuple[int, str] | None  # the first column of a triangle, and code for the last
Cases = list[tuple[str | None, str]]
_ARITHMETIC_OPERATORS = ("add", "sub", "mul", "div", "neg")
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


@dataclass(frozen=True)
class Dialect:
    """The syntax and library of a target language."""

    templates: Mapping[str, str]  # by operator; an operator without one calls its helper
    series_templates: Mapping[str, str]  # override `templates` for power series
    helpers: Mapping[str, str]  # function definitions by name, each included if it is used
    format_function: Callable[[str, list[str], Cases, bool], str]  # last argument: is_memoized
    format_program: Callable[[str, str, ProgramSpec, Columns], str]  # from formula, definitions


class ProgramWriter:
    """Writes programs in `dialect`. If `is_real`, they print decimals."""

    def __init__(self, dialect: Dialect, is_real: bool) -> None:
        self.dialect = dialect
        self.is_real = is_real

    def _fill_template(self, name: str, *parts: str, is_series: bool = False) -> str:
        dialect = self.dialect
        template = (
            dialect.series_templates.get(name) if is_series else None
        ) or dialect.templates.get(name)
        if template is None and name not in dialect.helpers:
            raise InputError(f"`{name}` cannot be exported as a program. Export a b-file instead.")
        return template.format(*parts) if template else f"{name}({', '.join(parts)})"

    def _format_call(self, name: str, *args: Term, is_series: bool = False) -> str:
        return self._fill_template(name, *map(self.format_value, args), is_series=is_series)

    def format_value(self, term: Term, min_precedence: int = LOGIC) -> str:
        """Return code for `term`, in brackets if its precedence is below `min_precedence`."""
        text, precedence = self._format_with_precedence(term)
        return text if precedence >= min_precedence else f"({text})"

    def _format_operand(self, term: Term, min_precedence: int, in_series: bool) -> str:
        """Return code for `term`. If `in_series`, a number is converted to a series scalar."""
        if in_series and not term.head.isdigit() and "x" not in find_free_variables(term):
            return self._fill_template("scalar", self.format_value(term))
        return self.format_value(term, min_precedence)

    def _format_exact(self, term: Term, min_precedence: int) -> str:
        """Return code for `term` whose quotients and powers are exact, not floating-point."""
        is_plain = not (_is_exact(term) or "x" in find_free_variables(term))
        needs_wrapper = is_plain and "number" in self.dialect.templates
        if needs_wrapper:
            return self._format_call("number", term)
        return self.format_value(term, min_precedence)

    def _format_with_precedence(self, term: Term) -> tuple[str, int]:
        is_series = "x" in find_free_variables(term)
        match term:
            case Term(name, ()) if name != "list":
                return self._fill_template(name) if name in OPERATORS else name, ATOM
            case Term("call", (name, *indices)):
                arguments = ", ".join(self._format_exact(index, LOGIC) for index in indices)
                return f"{name.head}({arguments})", ATOM
            case Term("coefficient", (_, power, body)):
                return self._format_call("coefficient", power, body), ATOM
            case Term(head, (variable, scope, body)) if head in BINDERS:
                return self._format_loop(head, variable.head, scope, body, is_series), ATOM
            case Term("list" | "substitution", items):
                return self._fill_template("list", ", ".join(map(self.format_value, items))), ATOM
            case Term("neg", (inner,)):
                return f"-{self._format_operand(inner, POWER, is_series)}", SIGN
            case Term("pow", (Term("E"), exponent)) if is_series:
                return self._format_with_precedence(Term("exp", (exponent,)))
            case Term("pow", (base, exponent)) if not is_series or exponent.head.isdigit():
                parts = self._format_exact(base, ATOM), self.format_value(exponent, ATOM)
                return self._fill_template("pow", *parts), POWER
            case Term("pow", args):
                return self._format_call("power", *args), ATOM
            case Term("div", (numerator, denominator)) if (
                not _is_exact(denominator) and not is_series
            ):
                dividend = self._format_exact(numerator, PRODUCT)
                return f"{dividend}/{self.format_value(denominator, POWER)}", PRODUCT
            case Term(head, (left, right)) if head in _ARITHMETIC_OPERATORS:
                precedence = OPERATORS[head].precedence
                right_precedence = PRODUCT if precedence == SUM and right.head != "neg" else POWER
                parts = (
                    self._format_operand(left, precedence, is_series),
                    self._format_operand(right, right_precedence, is_series),
                )
                symbol = OPERATORS[head].symbol
                return (f" {symbol} " if precedence == SUM else symbol).join(parts), precedence
            case Term("mod", (Term("pow", args), modulus)):
                return self._format_call("powmod", *args, modulus), ATOM
            case Term("ifelse", (guard, *args)):
                condition = self.format_condition(guard)
                return self._fill_template("ifelse", condition, *map(self.format_value, args)), ATOM
            case Term(head) if head in (*_COMPARISONS, "both", "either", "isprime"):
                return self._fill_template("iverson", self.format_condition(term)), ATOM
        return self._format_call(term.head, *term.args, is_series=is_series), ATOM

    def format_condition(self, term: Term) -> str:
        """Return a Boolean expression that is true if `term` is nonzero."""
        match term:
            case Term("both" | "either", args):
                sides = (
                    f"({self.format_condition(arg)})"
                    if arg.head == "either"
                    else self.format_condition(arg)
                    for arg in args
                )
                return self._fill_template(term.head, *sides)
            case Term("isprime", (inner,)):
                return f"isprime({self.format_value(inner)})"
            case Term(head, args) if head in _COMPARISONS:
                return f" {_COMPARISONS[head]} ".join(
                    self.format_value(a, RELATION + 1) for a in args
                )
        return f"{self.format_value(term, SUM)} != 0"

    def _format_loop(
        self, head: str, variable: str, scope: Term, body: Term, is_series: bool
    ) -> str:
        conditions: list[Term] = []
        while scope.head == "where":
            scope, conditions = scope.args[0], [scope.args[1], *conditions]
        while len(conditions) > 1:
            conditions[:2] = [Term("both", tuple(conditions[:2]))]
        if head == "least":
            low = self.format_value(scope.args[0])
            return self._fill_template("least", variable, low, self.format_condition(conditions[0]))
        if INFINITY in scope.args and not is_series:
            raise InputError("an infinite sum of numbers cannot be exported. Export a b-file.")
        endpoints = (
            self._fill_template("order") if e == INFINITY else self.format_value(e)
            for e in scope.args
        )
        domain = self._fill_template(scope.head, *endpoints)
        if conditions:
            domain += self._fill_template("where", self.format_condition(conditions[0]))
        return self._fill_template(
            head, self._format_operand(body, LOGIC, is_series), variable, domain
        )

    def _format_function(self, heading: Term, spec: ProgramSpec, is_memoized: bool) -> str:
        cases: Cases = []
        for guard, value in spec.functions[heading]:
            text = self._format_exact(value, LOGIC)
            text = self._fill_template("real", text) if self.is_real else text
            cases.append((self.format_condition(guard) if guard else None, text))
            if guard is None:
                break
        name, *parameters = (part.head for part in heading.args)
        return self.dialect.format_function(name, parameters, cases, is_memoized)

    def format_program(self, formula: str, spec: ProgramSpec) -> str:
        """Return the source code for `spec`, with the text `formula` as its first comment."""
        values = [value for cases in spec.functions.values() for _, value in cases]
        is_memoized = any(t.head == "call" for value in values for t in value.iter_subterms())
        parts = [self._format_function(heading, spec, is_memoized) for heading in spec.functions]
        for name, helper in reversed(list(self.dialect.helpers.items())):
            # A helper uses only those before it.
            if re.search(rf"(?<![\w.]){name}\(", "\n".join(parts)):
                parts.insert(0, helper)
        columns = spec.columns and (spec.columns[0], self.format_value(spec.columns[1], SUM))
        return self.dialect.format_program(formula, "\n\n".join(parts), spec, columns)


def _is_exact(term: Term) -> bool:
    """Return whether the code for `term` certainly gives an exact library number, not an `int`."""
    if term.head in _ARITHMETIC_OPERATORS:
        return term.head == "div" or any(map(_is_exact, term.args))
    return term.head in ("call", "pow") or not (term.args or term.head[0].isdigit())
