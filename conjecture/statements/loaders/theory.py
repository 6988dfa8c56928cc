"""Reading a theory: a library written in the Mizar-like language, as items that end in `;`.

    mode Point;
    reserve a, b, c for Point;
    pred a sees b;  symmetry;
    theorem Chain: a sees b & b sees c implies a sees c;

docs/libraries.md describes every item. Nothing is proved here: the statements are the axioms.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from conjecture.files import get_packaged_path, read_lines
from conjecture.statements.core.library import Library
from conjecture.statements.core.source import Source
from conjecture.statements.loaders.article import ARTICLE_KEYWORDS, ArticleReader, get_article_name
from conjecture.statements.syntax.articles import SkippedParts, is_article
from conjecture.statements.syntax.items import split_items
from conjecture.statements.syntax.language import Language

MAX_INCLUDE_DEPTH = 200
# Stored digests hash these articles of the starter library, so they must not change.
_FORMAT_1_ARTICLES = ("sets", "relations", "functions", "numbers", "divisibility", "lattices")
_THEORY_KEYWORDS = (*ARTICLE_KEYWORDS, "include", "numerals", "inductive")


def read_theory(sources: Sequence[Source], title: str) -> tuple[Library, list[Path]]:
    """Return the library that has each of `sources` as an article, and the included files."""
    reader = _TheoryReader(Library.create_empty(title))
    for source in sources:
        reader.read_article(source)
    return reader.library, reader.included_paths


class _TheoryReader:
    """Adds articles to `library`, each at most once."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.language = Language(library)
        self.included_paths: list[Path] = []
        self._include_stack: list[Path] = []
        self._completed_paths: set[Path] = set()

    def read_article(self, source: Source) -> None:
        path = Path(source.file).resolve()
        if path in self._completed_paths:
            return
        self._include_stack.append(path)
        reader = ArticleReader(self.language, get_article_name(replace(source, file=str(path))))
        skipped = SkippedParts(source.file)
        tables = self.library.tables
        tables.reservations = {}
        initial_counts = self.library.count_records()
        has_sections = is_article(source.text)
        for item in split_items(source, _THEORY_KEYWORDS, skipped, tables.vocabulary):
            if item.keyword == "include":
                self._read_include(item.body)
            elif item.keyword:
                reader.read_declaration(item, skipped)
            elif reader.has_assumptions:
                skipped.add("local lemma", item.body)
            else:
                reader.read_theorem(item, can_reuse_label=has_sections)
        skipped.warn()
        tables.reservations = {name: text for name, (text, _) in reader.file_scope.items()}
        self._completed_paths.add(self._include_stack.pop())
        is_starter = path.parent == get_packaged_path("corpora/starter").resolve()
        if is_starter and reader.article not in _FORMAT_1_ARTICLES:
            ranges = zip(initial_counts, self.library.count_records(), strict=True)
            tables.extension_ranges.append(list(map(list, ranges)))

    def _read_include(self, body: Source) -> None:
        name = body.text.strip().strip("\"'")
        paths = [self._include_stack[-1].parent / name]
        if name == "starter":
            paths = sorted(get_packaged_path("corpora/starter").glob("*.miz"))
        for path in paths:
            if not path.is_file():
                raise body.make_start_error(f"cannot find `{name}`. Put it beside this file.")
            if len(self._include_stack) > MAX_INCLUDE_DEPTH:
                raise body.make_start_error(
                    f"includes nest over {MAX_INCLUDE_DEPTH} deep. Flatten them."
                )
            if path.resolve() in self._include_stack:
                raise body.make_start_error(
                    f"`{name}` includes itself, in a loop. Remove this line."
                )
            self.included_paths.append(path)
            self.read_article(Source("\n".join(line for _, line in read_lines(path)), str(path)))
        self.library.tables.reservations = {}
