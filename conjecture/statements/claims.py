"""Reading the user's input into *claims*: the statements to check, with their library."""

import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache, partial
from pathlib import Path

from lark import Tree

from conjecture.errors import InputError
from conjecture.files import is_file_argument
from conjecture.statements.core.index import build_index
from conjecture.statements.core.library import Library
from conjecture.statements.core.source import Source
from conjecture.statements.detection import has_tptp_connective, is_tptp
from conjecture.statements.handle import LIBRARY_CACHE_SIZE, LibraryHandle
from conjecture.statements.loaders.article import ARTICLE_KEYWORDS
from conjecture.statements.loaders.article_input import InputReader
from conjecture.statements.loading import read_source
from conjecture.statements.syntax import tptp
from conjecture.statements.syntax.articles import SkippedParts, is_article
from conjecture.statements.syntax.items import Item, split_items
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.tptp_problem import merge_negated_conjectures, resolve_sorts
from conjecture.statements.syntax.tptp_signature import add_entries
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term

_FILE_NAME = re.compile(r"[\w./~-]+\.(?:miz|txt|p|ax|tptp)(?:\.gz|\.xz)?", re.I)


class ClaimOrigin(Enum):
    """How a claim was given, which determines the SZS status that is reported with it."""

    STATEMENT = auto()  # outside a TPTP problem
    CONJECTURE = auto()
    NEGATED_CONJECTURE = auto()  # the claim is the negation of all the entries with this role
    AXIOM = auto()  # of a TPTP problem that has no conjecture


_ORIGINS = {
    **dict.fromkeys(tptp.GOAL_ROLES, ClaimOrigin.CONJECTURE),
    tptp.NEGATED_ROLE: ClaimOrigin.NEGATED_CONJECTURE,
}


@dataclass(frozen=True)
class Claim:
    id: str | None  # its label or TPTP name, or else its file and line
    source: Source
    formula: Term | IllTypedError
    origin: ClaimOrigin = ClaimOrigin.STATEMENT


type Claims = tuple[LibraryHandle, list[Claim]]  # the library includes any axioms of the input


def serialize_claim(claim: Claim) -> str:
    """Return the text that the `run` digest hashes for `claim`. Format 1 fixes every character."""
    source = claim.source
    source_text = f"Source(text={source.text!r}, file={source.file!r}, line={source.line!r})"
    if isinstance(claim.formula, IllTypedError):
        formula_text = f"IllTyped({str(claim.formula)!r})"
    else:
        formula_text = repr(claim.formula)
    return f"Claim(id={claim.id!r}, source={source_text}, meaning={formula_text})"


@dataclass(frozen=True)
class _LibraryRequest:
    """The `library` argument, which is loaded only if the claims need it."""

    name: str | Path | None  # None selects the starter library, for Mizar-like text only
    loader: Callable[[str | Path | None], LibraryHandle]

    def load_handle(self) -> LibraryHandle:
        return self.loader(self.name)


@dataclass(frozen=True)
class _SplitText:
    source: Source
    items: list[Item]
    skipped: SkippedParts


_load_cached_handle = lru_cache(LIBRARY_CACHE_SIZE)(LibraryHandle.load)


def read_claims(argument: str | Path, library: str | Path | None = None) -> Claims:
    """Read `argument`: the text of statements, the path of a file of them, or `-` for stdin."""
    is_file = (
        isinstance(argument, Path)
        or is_file_argument(argument)
        or bool(_FILE_NAME.fullmatch(argument))
    )
    source = read_source(argument) if is_file else Source(str(argument))
    path = Path(argument) if is_file and str(argument) != "-" else None
    reader = tptp.EntryReader(expand_sorts=library is not None)
    request = _LibraryRequest(library, LibraryHandle.load)
    return _read_source_claims(source, partial(reader.read_source, path=path), request)


def parse_claims(text: str, library: str | Path | None = None) -> Claims:
    """Read untrusted `text`, which cannot name or include a file. `library` stays cached."""
    source = Source(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    reader = tptp.EntryReader(allow_includes=False, expand_sorts=library is not None)
    request = _LibraryRequest(library, _load_cached_handle)
    return _read_source_claims(source, reader.read_source, request)


def _read_source_claims(
    source: Source, read_entries: Callable[[Source], list[tptp.Entry]], request: _LibraryRequest
) -> Claims:
    if tptp.has_entries(source.text):
        handle, claims = _elaborate_entries(read_entries(source), request)
    else:
        handle, claims = _read_items(source, request)
    if not claims:
        raise InputError(
            f"{source.file or 'the input'} contains no statement. Write one, such as `X c= X`."
        )
    return handle, claims


def _split_text(source: Source, symbols: Collection[str] = ()) -> _SplitText:
    skipped = SkippedParts(source.file)
    keywords = set(ARTICLE_KEYWORDS).difference(symbols) | {"reserve", "let", "set"}
    return _SplitText(source, list(split_items(source, keywords, skipped, symbols)), skipped)


def _read_items(source: Source, request: _LibraryRequest) -> Claims:
    if request.name is not None:
        handle = request.load_handle()
        tables = handle.get_library().tables
        symbols = () if is_article(source.text) else tables.vocabulary.keys()
        return _elaborate_items(_split_text(source, symbols), handle, Language.read_statement)
    text = _split_text(source)
    items = text.items
    # Without a named library, only Mizar-like text is interpreted in the starter library.
    if any(is_tptp(item.body.text) for item in items):
        return _read_tptp_items(text, request)
    try:
        return _elaborate_items(text, request.load_handle(), Language.read_mizar)
    except InputError as error:
        if not any(has_tptp_connective(item.body.text) for item in items):
            raise
        try:
            return _read_tptp_items(text, request)
        except InputError:
            raise error from None


def _read_tptp_items(text: _SplitText, request: _LibraryRequest) -> Claims:
    """Read each item of `text` as a bare TPTP formula whose symbols are uninterpreted."""
    formulas = {}
    for item in text.items:
        try:
            formulas[item.body] = tptp.parse_formula(item.body, expand_sorts=False)
        except InputError as error:
            if is_tptp(item.body.text):
                raise
            raise InputError(
                f"{error}\nTo mix TPTP with Mizar-like statements, give `--library starter`."
            ) from None
    goals = [
        tptp.Entry("", "conjecture", formula, body, is_sorted=tptp.has_arithmetic(formula))
        for body, formula in formulas.items()
    ]
    return _elaborate_items(
        text,
        _build_library(resolve_sorts(goals), request),
        lambda language, body, _: language.elaborate_tptp(formulas[body], body),
    )


def _elaborate_items(
    text: _SplitText,
    handle: LibraryHandle,
    read_item: Callable[[Language, Source, dict[str, Tree]], Term],
) -> Claims:
    """Return a claim for each statement, read with the declarations that precede it.

    In an article, a statement that cannot be read is an ill-typed claim, so the rest is checked.
    """
    is_lenient = is_article(text.source.text)
    reader = InputReader(text.source, text.items, handle.get_library(), is_lenient=is_lenient)
    claims = []
    for statement in reader.iter_statements(text.skipped):
        body = statement.item.body
        try:
            read_formula = partial(read_item, reader.language, body, statement.types)
            formula = statement.error or _catch_type_error(read_formula)
        except InputError as error:
            if not is_lenient:
                raise
            formula = IllTypedError(f"cannot be read: {str(error).splitlines()[0]}")
        file_and_line = body.format_position(body.start_offset).rpartition(": column")[0]
        claims.append(Claim(statement.item.label or file_and_line or None, body, formula))
    text.skipped.warn()
    if reader.extends_library:
        warnings.warn(
            f"{text.source.file or 'the input'}: its definitions and registrations are assumed; "
            "their correctness is not checked.",
            stacklevel=1,
        )
        build_index(reader.language.library)
        handle = LibraryHandle.from_library(reader.language.library)
    return handle, claims


def _catch_type_error(read_formula: Callable[[], Term]) -> Term | IllTypedError:
    try:
        return read_formula()
    except IllTypedError as error:
        return error


def _elaborate_entries(entries: Sequence[tptp.Entry], request: _LibraryRequest) -> Claims:
    """Return a claim for each TPTP conjecture in `entries`, or for every entry if there is none."""
    entries = merge_negated_conjectures(resolve_sorts(entries))
    goals = [entry for entry in entries if entry.role in _ORIGINS]
    if not goals:
        goals = [entry for entry in entries if entry.role != tptp.TYPE_ROLE]
        entries = [
            x if x.role == tptp.TYPE_ROLE else replace(x, role="conjecture") for x in entries
        ]
    handle = _build_library(entries, request)
    language = Language(handle.get_library())
    claims = []
    for goal in goals:
        formula = _catch_type_error(partial(language.elaborate_tptp, goal.formula, goal.source))
        claims.append(
            Claim(goal.name, goal.source, formula, _ORIGINS.get(goal.role, ClaimOrigin.AXIOM))
        )
    return handle, claims


def _build_library(entries: Sequence[tptp.Entry], request: _LibraryRequest) -> LibraryHandle:
    """Return the named library, or an untyped empty one, extended by the axioms in `entries`."""
    if request.name is None:
        library = Library.create_empty("the input", is_typed=False)
    elif all(entry.role in _ORIGINS for entry in entries):
        return request.load_handle()
    else:
        library = request.load_handle().get_library().copy()
    library.tables.is_trusted = False
    add_entries(library, entries)
    build_index(library)
    return LibraryHandle.from_library(library)
