"""Bounded equational reasoning, which drops a law that earlier laws give in a few small steps.

The bounds matter: with none, the axioms would imply every true law, and nothing would remain.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from conjecture.statements.core import logic
from conjecture.statements.exploration.signature import Equation
from conjecture.statements.provers.induction.rewriting import Substitution, match_term
from conjecture.terms import Term

_MAX_VISITED_TERMS = 150  # from each side
_MAX_GROWTH = 4  # symbols beyond the larger side, in an intermediate term


def count_symbols(term: Term) -> int:
    return 1 + sum(map(count_symbols, term.args))


class Pruner:
    """Holds the known equations, as rewrite rules in each direction that invents no variable."""

    def __init__(self, equations: Sequence[Equation]) -> None:
        self._rules: dict[str, list[Equation]] = {}
        for equation in equations:
            self.add_equation(equation)

    def add_equation(self, equation: Equation) -> None:
        for left, right in (equation, equation[::-1]):
            if not logic.is_variable(left):
                self._rules.setdefault(left.head, []).append((left, right))

    def is_implied(self, equation: Equation) -> bool:
        """Return whether rewriting leads from both sides of `equation` to a common term."""
        max_size = max(map(count_symbols, equation)) + _MAX_GROWTH
        visited: tuple[set[Term], set[Term]] = set(), set()
        searches = [self._iter_reachable(side, max_size) for side in equation]
        for _ in range(_MAX_VISITED_TERMS):
            for side, search in enumerate(searches):
                if (term := next(search, None)) is not None:
                    if term in visited[1 - side]:
                        return True
                    visited[side].add(term)
        return False

    def _iter_reachable(self, start: Term, max_size: int) -> Iterator[Term]:
        """Yield the terms that rewriting reaches from `start`, breadth first."""
        seen = {start}
        pending = deque(seen)
        yield start
        while pending:
            for term in self._iter_rewrites(pending.popleft()):
                if term not in seen and count_symbols(term) <= max_size:
                    seen.add(term)
                    pending.append(term)
                    yield term

    def _iter_rewrites(self, term: Term) -> Iterator[Term]:
        for left, right in self._rules.get(term.head, ()):
            substitution: Substitution = {}
            if match_term(left, term, substitution) and all(
                variable in substitution for variable in logic.iter_free_variables(right)
            ):
                yield right.substitute(substitution)
        for index, argument in enumerate(term.args):
            for rewritten in self._iter_rewrites(argument):
                yield Term(term.head, (*term.args[:index], rewritten, *term.args[index + 1 :]))
