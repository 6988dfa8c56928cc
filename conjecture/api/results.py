"""The iterator that `generate` and `verify` return."""

import itertools
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

from conjecture.api.routing import Subject

_MAX_DISPLAYED = 20


@dataclass(frozen=True)
class ResultStream[Result](Iterator[Result]):
    """Results that are computed as they are consumed. `subject` determines their type."""

    subject: Subject
    _results: Iterator[Result]
    _displayed: deque[Result] = field(default_factory=deque)  # computed, but not yet consumed

    def __next__(self) -> Result:
        return self._displayed.popleft() if self._displayed else next(self._results)

    def _repr_markdown_(self) -> str:
        """Show the first results in a notebook, and keep them for iteration."""
        missing_count = _MAX_DISPLAYED + 1 - len(self._displayed)
        self._displayed.extend(itertools.islice(self._results, missing_count))
        results: list[Any] = list(self._displayed)
        parts = [result._repr_markdown_() for result in results[:_MAX_DISPLAYED]]
        if len(results) > _MAX_DISPLAYED:
            parts.append("Iterate to get the further results.")
        return "\n\n".join(parts)

    def close(self) -> None:
        """Stop the workers and release the results file, without consuming the rest."""
        if isinstance(self._results, Generator):
            self._results.close()
