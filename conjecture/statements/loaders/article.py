"""Adding the items of one article to a library, within the scopes of `reserve` and `let`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.library import Fact, encode_term
from conjecture.statements.core.properties import PROPERTIES, add_property, find_commutative_functor
from conjecture.statements.core.source import TOO_DEEP_MESSAGE, Source
from conjecture.statements.loaders.declarations import (
    DECLARATION_HANDLERS,
    Declaration,
    DeclaredConstructor,
)
from conjecture.statements.loaders.inductive import declare_inductive_type
from conjecture.statements.syntax.articles import SkippedParts
from conjecture.statements.syntax.items import Item
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.reservations import parse_reservations
from conjecture.statements.types.typecheck import IllTypedError

_CORRECTNESS_CONDITIONS = (
    *("existence", "uniqueness", "coherence", "compatibility", "consistency", "correctness"),
    "reducibility",
)
# Items that add nothing to a signature, or that are not supported.
_SKIPPED_KEYWORDS = (
    *("canceled", "identify", "reduce", "struct", "associativity", "transitivity"),
    *("set", "consider", "reconsider", "deffunc", "defpred"),
)
ARTICLE_KEYWORDS = (
    *DECLARATION_HANDLERS,
    *PROPERTIES,
    *_CORRECTNESS_CONDITIONS,
    *_SKIPPED_KEYWORDS,
    *("reserve", "let", "end", "assume", "given", "redefine", "sethood"),
)
_LABEL = re.compile(r"(?<![\w:\[])[A-Z][A-Za-z]*\d+\s*:(?!\])|\bthat\b")

_Reservations = dict[str, tuple[str, Tree]]  # variable -> the text and the parse tree of its type


def get_article_name(source: Source) -> str:
    """Return the suffix of the generated names of the facts and constructors of `source`."""
    return re.sub(r"^\d+[-_]|\W", "", Path(source.file).name.split(".")[0]).lower() or "theory"


class ArticleReader:
    """Adds the items of `article` to the library of `language`, and tracks their scopes."""

    def __init__(self, language: Language, article: str) -> None:
        self.language = language
        self.library = language.library
        self.article = article
        self.file_scope: _Reservations = {}  # by `reserve`
        self._block_scope: _Reservations = {}  # by `let`, until `end`
        self._assumptions: list[str] = []  # by `assume` and `such that`, until `end`
        self._last_declared: DeclaredConstructor | None = None  # the subject of a property item
        self._has_unread_loci = False  # until `end`
        self._skips_properties = False  # whether their subject was skipped or redefined

    @property
    def has_assumptions(self) -> bool:
        return bool(self._assumptions)

    @property
    def has_loci(self) -> bool:
        return bool(self._block_scope) or self._has_unread_loci

    def get_types(self) -> dict[str, Tree]:
        return {name: tree for name, (_, tree) in (self.file_scope | self._block_scope).items()}

    def read_theorem(self, item: Item, *, can_reuse_label: bool) -> None:
        name = item.label
        if not name or (can_reuse_label and name in self.library.tables.fact_indices):
            name = self._make_declaration(item.body).make_fresh_name("t")
        with self._locate_errors(item.body):
            self._add_theorem(name, item.body)

    def read_declaration(self, item: Item, skipped: SkippedParts) -> None:
        """Read `item`, which has a keyword, or add it to `skipped`."""
        with self._locate_errors(item.body):
            self._read_item(item, skipped)

    def reject_item(self, item: Item) -> None:
        """Record that `item` could not be read, so that the items that depend on it are not."""
        self._skips_properties = True
        if item.keyword == "let":
            self._has_unread_loci = True

    @contextmanager
    def _locate_errors(self, body: Source) -> Iterator[None]:
        try:
            yield
        except IllTypedError as error:
            raise body.make_start_error(
                f"{self.language.explain_error(error)}. Declare the type, or add a `cluster`."
            ) from None
        except RecursionError:
            raise body.make_start_error(TOO_DEEP_MESSAGE) from None

    def _make_declaration(self, body: Source) -> Declaration:
        implicit_names = self.file_scope.keys() - self._block_scope.keys() if self.has_loci else ()
        return Declaration(self.language, body, self.article, self.get_types(), implicit_names)

    def _read_item(self, item: Item, skipped: SkippedParts) -> None:
        keyword, body = item.keyword, item.body
        if keyword == "reserve":
            self._reserve(body, self.file_scope)
        elif keyword == "let":
            self._read_loci(body)
        elif keyword in ("assume", "given"):
            self._add_assumption(body.text if keyword == "assume" else f"ex {body.text}")
        elif keyword == "end":
            self._block_scope.clear()
            self._assumptions.clear()
            self._has_unread_loci = False
        elif self._has_unread_loci and keyword in (*DECLARATION_HANDLERS, "redefine"):
            raise body.make_start_error("it depends on a `let` that could not be read.")
        elif keyword in _CORRECTNESS_CONDITIONS:
            skipped.add("correctness condition")
        elif keyword in _SKIPPED_KEYWORDS:
            skipped.add(f"`{keyword}` item", body)
        elif keyword == "redefine":
            self._read_redefinition(body, skipped)
        elif keyword == "cluster" and self._assumptions:  # a cluster cannot be conditional on them
            skipped.add("`cluster` item", body)
        elif handler := DECLARATION_HANDLERS.get(keyword):
            if self._assumptions:
                assumption = " & ".join(f"({text})" for text in self._assumptions)
                body = replace(body, text=f"{body.text} assuming {assumption}")
            self._last_declared = handler(self._make_declaration(body)) or self._last_declared
            self._skips_properties = False
            self.language.clear_cache()
        elif keyword == "inductive":
            declare_inductive_type(self._make_declaration(body))
        elif keyword == "numerals":
            type_source = body.extract_span(body.text.find("->") + 2)
            numeral_type = self._make_declaration(body).read_closed_type(type_source)
            self.library.tables.numeral_type = encode_term(numeral_type)
            self.language.clear_cache()
        elif self._skips_properties or self._assumptions or body.text.split()[:1] == ["of"]:
            skipped.add(f"`{keyword}` item", body)
        else:
            self._add_property(item)

    def _reserve(self, body: Source, scope: _Reservations) -> None:
        reservations = parse_reservations(body, self.language.overloads, self.get_types())
        scope.update({name: (text, tree) for name, text, tree in reservations})

    def _read_loci(self, body: Source) -> None:
        """Read `let x, y be T, z such that F`, where `z` has its reserved type."""
        if condition := re.search(r"\bsuch\s+that\b", body.text):
            self._add_assumption(body.text[condition.end() :])
            body = body.extract_span(0, condition.start())
        names = [name.strip() for name in body.text.split(",")]
        if all(name in self.file_scope for name in names):
            self._block_scope |= {name: self.file_scope[name] for name in names}
            return
        try:
            self._reserve(body, self._block_scope)
        except InputError:
            if names[-1] not in self.file_scope:
                raise
            self._read_loci(body.extract_span(0, body.text.rindex(",")))
            self._block_scope[names[-1]] = self.file_scope[names[-1]]

    def _add_assumption(self, text: str) -> None:
        text = re.sub(r"\bsuch\s+that\b", "st", " ".join(text.split()))
        conjuncts = re.split(r"\band\b", _LABEL.sub("", text))
        self._assumptions.append(" & ".join(f"({conjunct})" for conjunct in conjuncts))

    def _read_redefinition(self, body: Source, skipped: SkippedParts) -> None:
        """Add the result type of a redefined functor as a cluster, and skip anything else."""
        self._skips_properties = True
        match = re.match(r"\s*func\b(.*?\s->\s.*?)(\b(?:means|equals)\b|\Z)", body.text, re.S)
        if match and not self._assumptions:
            self._make_declaration(body.extract_span(*match.span(1))).declare_cluster()
            self.language.clear_cache()
        if not match or match[2] or self._assumptions:
            skipped.add("redefinition", body)

    def _add_theorem(self, name: str, body: Source) -> None:
        tables = self.library.tables
        if name in tables.fact_indices:
            raise body.make_start_error(f"the label `{name}` is taken. Choose another.")
        formula = logic.renumber_variables(self.language.read_mizar(body, self.get_types()))
        fact_index = self.library.add_fact(Fact(name, "theorem", self.article, formula))
        if functor := find_commutative_functor(formula):
            tables.commutativity_facts.setdefault(functor, []).append(fact_index)

    def _add_property(self, item: Item) -> None:
        """Give the last declared constructor the property `item.keyword`, or `sethood`."""
        kind, arity = ("mode", 0) if item.keyword == "sethood" else PROPERTIES[item.keyword][:2]
        declared = self._last_declared
        if declared and declared.constructor.kind == kind and not item.body.text.strip():
            constructor = declared.constructor
            if kind == "mode":
                self.library.tables.sethood_types.append(constructor.name)
                return
            locus_numbers = sorted(declared.pattern.visible_loci)
            locus_types = {constructor.loci[number - 1] for number in locus_numbers}
            if len(locus_numbers) == arity and len(locus_types) == 1:
                add_property(self.library, constructor, self.article, item.keyword, locus_numbers)
                return
        expected = f"a {kind} with {arity} arguments of one type" if arity else "a mode"
        raise item.body.make_error(
            0, f"`{item.keyword};` must follow the declaration of {expected}."
        )
