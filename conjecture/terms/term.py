"""A term is a symbol applied to terms: `n + 1` is `Term("add", (Term("n"), Term("1")))`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

# Equality, hashing and most passes are recursive, so parsers reject deeper terms.
MAX_DEPTH = 150


@dataclass(frozen=True, slots=True)
class Term:
    head: str
    args: tuple[Term, ...] = ()

    def iter_subterms(self) -> Iterator[Term]:
        """Yield this term and all its subterms, in prefix order."""
        stack = [self]
        while stack:
            term = stack.pop()
            yield term
            stack.extend(reversed(term.args))

    def compute_depth(self) -> int:
        """Return the number of levels, without recursion. A leaf has depth 1."""
        depth = 0
        level = [self]
        while level:
            depth += 1
            level = [arg for term in level for arg in term.args]
        return depth

    def substitute(self, leaves: Mapping[str, Term]) -> Term:
        """Replace the leaves named in `leaves` simultaneously. Variable capture is not avoided."""
        if not self.args:
            return leaves.get(self.head, self)
        return Term(self.head, tuple(arg.substitute(leaves) for arg in self.args))
