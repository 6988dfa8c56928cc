"""The entry point for parsing, type checking and printing the statements of one library.

language = Language(load_library())
formula = language.parse("n divides n * m")
language.show(formula)  # 'for n, m being Nat holds n divides n * m'
"""

from collections.abc import Mapping

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import renumber_variables
from conjecture.statements.core.source import TOO_DEEP_MESSAGE, Source
from conjecture.statements.detection import is_tptp, might_be_tptp
from conjecture.statements.syntax import tptp
from conjecture.statements.syntax.ambiguity import read_formula
from conjecture.statements.syntax.export import format_tptp_formula
from conjecture.statements.syntax.printer import Printer, PrintStyle
from conjecture.statements.syntax.tptp_signature import resolve_symbols
from conjecture.statements.types.inference import Typer
from conjecture.statements.types.overloads import OverloadResolver
from conjecture.statements.types.typecheck import IllTypedError, TypeMismatchError, type_check
from conjecture.terms import MAX_DEPTH, Term


class Language:
    """Parses, type-checks and prints the statements of `library`, sharing one cache of types."""

    def __init__(self, library: Library, typer: Typer | None = None) -> None:
        self.library = library
        self.typer = typer or Typer(library)
        self.overloads = OverloadResolver(self.typer)

    def parse(self, text: str) -> Term:
        """Return the formula of a Mizar-like or TPTP statement, with its variables numbered.

        Raise InputError if `text` cannot be parsed, and IllTypedError if it is not well typed.
        """
        return renumber_variables(self.read_statement(Source(text)))

    def read_statement(
        self, source: Source, reservations: Mapping[str, Tree] | None = None
    ) -> Term:
        """Like `parse`, but variables keep their names, and have the types in `reservations`."""
        read_likely, read_fallback = self.read_mizar, self.read_tptp
        if is_tptp(source.text) or not self.library.tables.is_typed:
            read_likely, read_fallback = read_fallback, read_likely
        try:
            return read_likely(source, reservations)
        except InputError as error:
            if self.library.tables.is_typed and not might_be_tptp(source.text):
                raise
            try:
                return read_fallback(source, reservations)
            except InputError:
                raise error from None

    def read_mizar(self, source: Source, reservations: Mapping[str, Tree] | None = None) -> Term:
        self.typer.limit_cache_size()
        try:
            formula = read_formula(self.overloads, source, reservations or {})
        except RecursionError:
            self.typer.clear_cache()
            raise source.make_start_error(TOO_DEEP_MESSAGE) from None
        except TypeMismatchError as error:
            raise self.explain_error(error) from None
        if formula.compute_depth() > MAX_DEPTH:
            raise source.make_start_error(TOO_DEEP_MESSAGE)
        return formula

    def read_tptp(self, source: Source, reservations: object = None) -> Term:
        return self.elaborate_tptp(tptp.parse_formula(source), source)

    def elaborate_tptp(self, formula: Term, source: Source) -> Term:
        """Return the TPTP `formula` with this library's symbols, and its guards as types."""
        return self.type_check(resolve_symbols(formula, source, self.library))

    def type_check(self, formula: Term) -> Term:
        """Return `formula` with redefinitions eliminated, or raise IllTypedError."""
        try:
            return type_check(self.typer, formula)
        except TypeMismatchError as error:
            raise self.explain_error(error) from None

    def is_well_typed(self, formula: Term) -> bool:
        """Return whether `type_check` accepts `formula`, without formatting any error."""
        try:
            type_check(self.typer, formula)
        except IllTypedError:
            return False
        return True

    def show(self, formula: Term) -> str:
        """Return text that `parse` maps back to `formula`, which must be well typed."""
        return self.format_statement(formula)[0]

    def format_statement(self, formula: Term) -> tuple[str, bool]:
        """Return the text of `show`, and whether it is free of constructor names."""
        if not self.library.tables.is_typed:
            return format_tptp_formula(formula, self.library), True
        expected = renumber_variables(formula)
        for style in PrintStyle:
            printer = Printer(self.overloads, style)
            text = printer.format_formula(self.typer.intern_term(formula, {}))
            try:
                if renumber_variables(self.read_mizar(Source(text))) == expected:
                    break
            except InputError, IllTypedError:
                continue
        return text, not printer.used_constructor_names

    def clear_cache(self) -> None:
        """Discard cached types and overloads. Required after the library gains a declaration."""
        self.typer.clear_cache()
        self.overloads.clear_cache()

    def explain_error(self, error: IllTypedError) -> IllTypedError:
        """Return `error` with its argument and both types in the library's notation."""
        if not isinstance(error, TypeMismatchError):
            return error
        printer = Printer(self.overloads)
        argument = error.argument
        actual = printer.format_type(
            argument.declared_type or self.typer.infer_principal_type(argument)
        )
        notation_indices = self.library.tables.notations_by_head.get(error.symbol, [])
        symbol = (
            self.library.notations[notation_indices[0]].symbol if notation_indices else error.symbol
        )
        expected = printer.format_type(error.expected_type)
        if argument.head == "?":
            return IllTypedError(f"`{symbol}` applies to the type `{expected}`, not to `{actual}`")
        return IllTypedError(
            f"argument {error.position} of `{symbol}`, `{printer.format_term(argument)}`, "
            f"has the type `{actual}`, but must have the type `{expected}`"
        )
