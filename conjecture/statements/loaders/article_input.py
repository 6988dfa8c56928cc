"""Reading Mizar-like input to check: its statements, in a library extended by its definitions."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.core.source import Source
from conjecture.statements.loaders.article import ArticleReader, get_article_name
from conjecture.statements.loaders.declarations import DECLARATION_HANDLERS
from conjecture.statements.syntax.articles import SkippedParts
from conjecture.statements.syntax.items import Item
from conjecture.statements.syntax.language import Language
from conjecture.statements.types.typecheck import IllTypedError

_SYMBOL_KEYWORDS = DECLARATION_HANDLERS.keys() - {"cluster"}
_CONSTANT_KEYWORDS = ("set", "consider", "reconsider", "deffunc", "defpred")
_PATTERN_END = re.compile(r"\s(?:->|means|equals|for|of|over|such|as)(?!\S)|\(#|$")
_LOCAL_NAME = re.compile(r"(?:^|,)\s*([A-Za-z][\w']*)\s*(?=[=(\[,]|be|such\b|as\b|$)")


@dataclass(frozen=True)
class InputStatement:
    item: Item
    types: dict[str, Tree]  # of the reserved variables
    error: IllTypedError | None  # if it uses a name whose declaration was skipped


class InputReader:
    """Reads the `items` of `source`. `library` is copied if they define a symbol that it lacks.

    If `is_lenient`, a declaration that cannot be read is skipped with a warning.
    """

    def __init__(
        self, source: Source, items: Sequence[Item], library: Library, *, is_lenient: bool
    ) -> None:
        self.items = items
        self.is_lenient = is_lenient
        article = get_article_name(source)
        self.is_library_article = is_lenient and any(
            f"{prefix}1_{article}" in library.tables.fact_indices for prefix in "td"
        )
        self.extends_library = not self.is_library_article and any(
            item.keyword in _SYMBOL_KEYWORDS for item in items
        )
        if self.extends_library:
            library = library.copy()
            library.tables.is_trusted = False
            library.tables.input_notation_start = len(library.notations)
        self.language = Language(library)
        self._reader = ArticleReader(self.language, article)
        self._skipped_names: dict[str, str] = {}  # -> the position of its declaration

    def iter_statements(self, skipped: SkippedParts) -> Iterator[InputStatement]:
        """Yield each statement while `language` has only the declarations that precede it."""
        for item in self.items:
            if item.keyword:
                self._read_declaration(item, skipped)
            elif self._reader.has_assumptions or (self.is_lenient and self._reader.has_loci):
                skipped.add("local lemma", item.body)
            else:
                yield InputStatement(item, self._reader.get_types(), self._find_skipped_name(item))

    def _read_declaration(self, item: Item, skipped: SkippedParts) -> None:
        is_in_scope = self.extends_library or item.keyword in ("reserve", "let", "end", "assume")
        if item.keyword in _CONSTANT_KEYWORDS:
            head = re.split(r"\b(?:such|means)\b", item.body.text)[0]
            while (stripped := re.sub(r"\([^()]+\)|\[[^][]+\]|\{[^{}]+\}", "", head)) != head:
                head = stripped
            self._skip(item, _LOCAL_NAME.findall(head), skipped)
        elif item.keyword == "struct" and not self.is_library_article:
            self._skip(item, self._list_symbols(item), skipped)
        elif not is_in_scope:
            skipped.add("declaration")
        else:
            try:
                if error := self._find_skipped_name(item):
                    raise item.body.make_start_error(f"{error}.")
                self._reader.read_declaration(item, skipped)
            except InputError as error:
                if not self.is_lenient:
                    raise
                warnings.warn(f"skipped a `{item.keyword}` item: {error}", stacklevel=1)
                self._reader.reject_item(item)
                self._skip(item, self._list_symbols(item), skipped)

    def _list_symbols(self, item: Item) -> list[str]:
        """Return the symbols or reserved variables that `item` would have declared."""
        text = item.body.text
        if item.keyword == "reserve":
            lists = re.findall(r"((?:[\w']+\s*,\s*)*[\w']+)\s+for\b", text)
            return re.findall(r"[\w']+", " ".join(lists))
        if item.keyword not in (*_SYMBOL_KEYWORDS, "struct"):
            return []
        if item.keyword == "struct":
            text = re.sub(r"^\s*\([^#)]*\)", "", text)  # its ancestors
        pattern = _PATTERN_END.split(text)[0]
        variables = "|".join(map(re.escape, [*self._reader.get_types(), "is"]))
        return re.sub(rf"(?<![\w'])(?:{variables})(?![\w'])|[(),]", " ", pattern).split()

    def _skip(self, item: Item, names: list[str], skipped: SkippedParts) -> None:
        skipped.add(f"`{item.keyword}` item", item.body)
        position = item.body.format_position(item.body.start_offset)
        self._skipped_names |= dict.fromkeys(names, position)

    def _find_skipped_name(self, item: Item) -> IllTypedError | None:
        """Return an error if `item` has a skipped name, which would get another meaning."""
        if item.keyword in ("reserve", "let"):
            return None
        text = item.body.text
        for name, position in self._skipped_names.items():
            if name not in text:
                continue
            word = rf"(?<![\w']){re.escape(name)}(?![\w'])"
            binder = rf"\b(?:for|ex|where)\s+(?:[\w']+\s*,\s*)*{word}|{word}[\w\s,']*\bbe(?:ing)?\b"
            if not name[0].isalpha() or (re.search(word, text) and not re.search(binder, text)):
                return IllTypedError(f"the declaration of `{name}` was skipped ({position})")
        return None
