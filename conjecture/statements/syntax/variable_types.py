"""Inferring the types of variables that a statement does not declare.

A variable gets `set` if that type-checks. Otherwise it gets the conventional type of its letter
(`n` is a Nat, `f` a Function), or else the first common type under which the symbols have their
usual meanings. The search is hill climbing: each step gives one type to one variable or group.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core.logic import collect_symbols, iter_free_variables
from conjecture.statements.core.source import Source
from conjecture.statements.syntax.elaborator import Elaborator
from conjecture.statements.syntax.lexer import Tokenization
from conjecture.statements.syntax.parser import parse_tree
from conjecture.statements.types.overloads import Overload, OverloadResolver
from conjecture.statements.types.typecheck import IllTypedError, TypeMismatchError
from conjecture.terms import Term

# Type -> the letters that conventionally have it. Types that a library lacks are skipped.
CONVENTIONAL_TYPES = {
    "real number": "xyzabcdrstuvw",
    "Integer": "ij",
    "Nat": "nmkl",
    "Relation": "RPQS",
    "Function": "fgh",
    "finite set": "ABCXYZ",
    "FinSequence": "pq",
    "Lattice": "L",
    "Ordinal": "",
    "complex number": "",
    "Element of L": "",
    "Subset of E": "",
}
MAX_ASSIGNMENTS = 600  # assignments tried for one statement

Assignment = Mapping[str, str]  # variable -> its type, as written


@dataclass(frozen=True)
class _Candidate:
    assignment: Assignment
    outcome: Term | IllTypedError
    resolved_count: int  # symbols that were resolved before any error
    cost: int

    @property
    def rank(self) -> tuple[int, int, int]:
        """The sort key: well typed first, then the most symbols resolved, then the lowest cost."""
        has_failed = isinstance(self.outcome, IllTypedError)
        return has_failed, -self.resolved_count * has_failed, self.cost


class VariableTypeSearch:
    """Searches the type assignments of the statement in `source`.

    The types in `reservations` are mandatory, and the library's own reservations are preferred.
    """

    def __init__(
        self,
        overloads: OverloadResolver,
        source: Source,
        reservations: Mapping[str, Tree],
        tokenization: Tokenization,
    ) -> None:
        self.overloads = overloads
        self.source = source
        self.reservations = reservations
        self.library_reservations = overloads.typer.library.tables.reservations
        self.tree = parse_tree(
            source, overloads, "formula", {*reservations, *self.library_reservations}, tokenization
        )
        self.names = sorted({str(part.children[0]) for part in self.tree.find_data("name")})
        self.untyped_names: dict[str, None] = {}
        self._type_trees: dict[str, Tree | None] = {}
        self._candidates: dict[frozenset[tuple[str, str]], _Candidate] = {}

    def find_best_formula(self) -> tuple[Term, int]:
        """Return the formula, and the cost of the types and overloads that it needed."""
        best = self._evaluate({})
        if self.untyped_names and best.rank != (0, 0, 0):
            best = min(
                map(self._hill_climb, self._iter_initial_candidates()),
                key=lambda candidate: candidate.rank,
            )
        if isinstance(best.outcome, IllTypedError):
            raise best.outcome
        self._check_unambiguous(best, best.outcome)
        return best.outcome, best.cost

    def _check_unambiguous(self, best: _Candidate, formula: Term) -> None:
        """Raise InputError if a candidate that ties with `best` resolves to other symbols."""
        for other in self._candidates.values():
            if other.rank != best.rank or isinstance(other.outcome, IllTypedError):
                continue
            if collect_symbols(other.outcome) != collect_symbols(formula):
                assignments = best.assignment, other.assignment
                name = next(
                    n for n in self.untyped_names if assignments[0].get(n) != assignments[1].get(n)
                )
                first, second = (assignment.get(name, "set") for assignment in assignments)
                raise self.source.make_start_error(
                    f"the type of `{name}` is ambiguous: it may be `{first}` or `{second}`. "
                    f"Say which, as in `for {name} being {first} holds ...`."
                )

    def _parse_type(self, type_text: str) -> Tree | None:
        """Return the parse tree of `type_text`, or None if the library lacks its symbols."""
        if type_text not in self._type_trees:
            try:
                self._type_trees[type_text] = parse_tree(
                    Source(type_text), self.overloads, "type", self.library_reservations
                )
            except InputError:
                self._type_trees[type_text] = None
        return self._type_trees[type_text]

    def _list_type_options(self) -> list[str]:
        elements = [f"Element of {name}" for name in self.names if name[0].isupper()][:3]
        nullary_modes = self.overloads.typer.library.tables.nullary_modes
        type_texts = [
            "set",
            *CONVENTIONAL_TYPES,
            *elements,
            *self.library_reservations.values(),
            *nullary_modes,
        ]
        return [text for text in dict.fromkeys(type_texts) if self._parse_type(text)]

    def _get_conventional_type(self, name: str) -> str:
        by_letter = (type_ for type_, letters in CONVENTIONAL_TYPES.items() if name[0] in letters)
        return next((type_ for type_ in by_letter if self._parse_type(type_)), "set")

    def _compute_type_cost(self, name: str, type_text: str) -> int:
        if type_text == "set":
            return 0
        if type_text == self._get_conventional_type(name):
            return 3
        if type_text == self.library_reservations.get(name):
            return 2
        return 6 + (
            list(CONVENTIONAL_TYPES).index(type_text) if type_text in CONVENTIONAL_TYPES else 9
        )

    def _evaluate(self, assignment: Assignment) -> _Candidate:
        """Return the result of elaborating the statement under `assignment`, memoized."""
        key = frozenset(item for item in assignment.items() if item[1] != "set")
        if key in self._candidates:
            return self._candidates[key]
        used_names: set[str] = set()

        def get_default_type(name: str) -> Tree:
            if name in self.reservations:
                return self.reservations[name]
            if name in self.names:
                self.untyped_names[name] = None
            used_names.add(name)
            tree = self._parse_type(get_type_text(name))
            assert tree is not None
            return tree

        def get_type_text(name: str) -> str:
            if name in self.names:
                return assignment.get(name, "set")
            # `name` occurs only in an inferred type, as `L` does in `Element of L`.
            return self.library_reservations.get(name, self._get_conventional_type(name))

        elaborator = Elaborator(self.overloads, self.source, get_default_type)
        outcome: Term | IllTypedError
        try:
            outcome = elaborator.elaborate_statement(self.tree)
        except IllTypedError as error:
            outcome = error
        except InputError:
            if not key:
                raise
            outcome = IllTypedError("the types do not fit")
        resolutions = [pair for pair in elaborator.resolutions if pair[0].notation.kind != "mode"]
        type_cost = sum(self._compute_type_cost(name, get_type_text(name)) for name in used_names)
        cost = type_cost + _compute_overload_cost(resolutions)
        self._candidates[key] = _Candidate(dict(key), outcome, len(resolutions), cost)
        return self._candidates[key]

    def _iter_initial_candidates(self) -> Iterator[_Candidate]:
        yield self._evaluate({name: self._get_conventional_type(name) for name in self.names})
        yield self._evaluate({})
        if not self.overloads.typer.library.tables.builtin_constructors:  # a user's own theory
            yield self._evaluate({x: self.library_reservations.get(x, "set") for x in self.names})

    def _hill_climb(self, current: _Candidate) -> _Candidate:
        options = self._list_type_options()
        while True:
            best = current
            for names in self._list_variable_groups(current):
                for option in options:
                    if len(self._candidates) >= MAX_ASSIGNMENTS:
                        return best
                    candidate = self._evaluate(
                        {**current.assignment, **dict.fromkeys(names, option)}
                    )
                    best = candidate if candidate.rank < best.rank else best
            if best is current:
                return best
            current = best

    def _list_variable_groups(self, current: _Candidate) -> list[list[str]]:
        """Return the groups of variables whose types one step may change together."""
        names = list(self.untyped_names)
        groups = [[n for n in names if n[0].islower() == is_lower] for is_lower in (True, False)]
        if isinstance(current.outcome, TypeMismatchError):
            mismatched_names = {
                head[1:].rstrip("'") for head in iter_free_variables(current.outcome.argument.term)
            }
            groups.append([name for name in names if name.rstrip("'") in mismatched_names])
        return [group for group in (names, *groups, *([name] for name in names)) if group]


def _compute_overload_cost(resolutions: Sequence[tuple[Overload, Sequence[Overload]]]) -> int:
    """Return 4 for each factor of 10 by which a selected overload is rarer than the commonest."""
    magnitudes = set()
    for selected, candidates in resolutions:
        usage_ratio = (candidates[0].usage_count + 1) / (selected.usage_count + 1)
        magnitudes.add((selected.notation_index, int(math.log10(usage_ratio))))
    return 4 * sum(magnitude for _, magnitude in magnitudes)
