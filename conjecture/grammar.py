"""LALR parsers for the files in `grammars/`, with their tables cached on disk between runs."""

from contextlib import suppress
from typing import Any

from lark import Lark

from conjecture.cache_directories import find_writable_cache_directory
from conjecture.files import get_packaged_path


def load_parser(name: str, **options: Any) -> Lark:
    """Return the parser of `grammars/{name}.lark`. `options` are those of `Lark`.

    Lark rebuilds a cached table if it is corrupt, or if the grammar or a version has changed.
    """
    grammar = get_packaged_path(f"grammars/{name}.lark").read_text(encoding="utf-8")
    if directory := find_writable_cache_directory():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            return Lark(grammar, parser="lalr", cache=str(directory / f"{name}.lalr"), **options)
    return Lark(grammar, parser="lalr", **options)
