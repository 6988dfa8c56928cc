"""`neighbours` and `analogy`: queries on the embeddings of a library's symbols and statements."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from conjecture.api.options import Option, check_options

if TYPE_CHECKING:
    from conjecture.statements.embeddings.queries import EmbeddingSpace, Neighbour

DEFAULT_COUNT = 10
Count = Annotated[int, Option("Number of results.", minimum=1, maximum=1000)]
Library = Annotated[str | Path | None, Option("The library to search.", accepts_name=True)]


def _load_embedding_space(library: str | Path | None) -> EmbeddingSpace:
    from conjecture.statements.embeddings.queries import EmbeddingSpace
    from conjecture.statements.loading import load_library

    return EmbeddingSpace(load_library(library))


def neighbours(
    query: str, *, library: Library = None, count: Count = DEFAULT_COUNT
) -> list[Neighbour]:
    """Return the `count` symbols nearest to a symbol, or theorems nearest to a statement.

    `query` is a symbol, a statement or the name of a theorem of `library`.
    """
    check_options(neighbours, locals())
    return _load_embedding_space(library).find_neighbours(query, count)


def analogy(
    query: str, *, library: Library = None, count: Count = DEFAULT_COUNT
) -> list[Neighbour]:
    """Return the `count` symbols that best complete `query`: `positive : negative :: <= : ?`."""
    check_options(analogy, locals())
    return _load_embedding_space(library).solve_analogy(query, count)
