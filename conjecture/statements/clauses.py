"""The canonical form of a statement, computed from its clausal form, for detecting duplicates."""

import hashlib
from collections.abc import Mapping
from operator import itemgetter

from conjecture.statements.core import logic
from conjecture.statements.core.clausal_form import make_clause
from conjecture.statements.core.library import Library
from conjecture.statements.core.logic import negate
from conjecture.statements.core.properties import find_commuting_arguments
from conjecture.terms import Term

_get_text = itemgetter(1)


class Canonicaliser:
    """Maps statements to one form up to renaming, symmetry, and variable and hypothesis order.

    The form is a key for grouping. It treats a symbol as commutative if any redefinition is, as the
    join of lattices is, so use `Checker.check` where a verdict is needed.

    Variables are ordered by color refinement. A remaining tie is broken by individualizing the
    first variable, without backtracking, which can miss an equivalence but never reports a false
    one.
    """

    def __init__(self, library: Library) -> None:
        self.library = library
        self._commuting_indices: dict[str, tuple[int, int] | None] = {"=": (0, 1), "iff": (0, 1)}

    def __call__(self, formula: Term) -> Term:
        """Return the canonical form of `formula`."""
        clause = make_clause(*logic.split_negation(logic.renumber_variables(formula)))
        body = Term("and", clause.literals)
        types = {variable.head: type_ for variable, type_ in clause.binders}
        colors = self._refine_colors(dict.fromkeys(types, ""), types, body)
        while tied := [head for head in types if [*colors.values()].count(colors[head]) > 1]:
            chosen = min(tied, key=colors.__getitem__)
            colors = self._refine_colors(colors | {chosen: colors[chosen] + "!"}, types, body)
        body, _ = self._sort_arguments(body, colors)
        order: dict[str, None] = {}

        def add_with_dependencies(head: str) -> None:
            for dependency in logic.iter_free_variables(types[head]):
                add_with_dependencies(dependency)
            order.setdefault(head)

        for head in [*logic.iter_free_variables(body), *sorted(types, key=colors.__getitem__)]:
            add_with_dependencies(head)
        binders = [(Term(head), types[head]) for head in order]
        canonical = logic.make_forall(binders, negate(logic.conjoin(body.args)))
        return logic.renumber_variables(canonical)

    def _refine_colors(
        self, colors: dict[str, str], types: Mapping[str, Term], body: Term
    ) -> dict[str, str]:
        """Recolor each variable by its type and its occurrences until the partition is stable."""
        contexts = {head: Term("", (type_, body)) for head, type_ in types.items()}
        while True:
            refined = {}
            for head, context in contexts.items():
                _, text = self._sort_arguments(context, colors | {head: "*"})
                refined[head] = _hash_text(colors[head] + text)
            if len(set(refined.values())) in (len(types), len(set(colors.values()))):
                return refined
            colors = refined

    def _sort_arguments(self, term: Term, colors: Mapping[str, str]) -> tuple[Term, str]:
        """Return `term` with commuting arguments sorted, and its text with `colors` for names."""
        if not term.args:
            return term, f"<{colors[term.head]}>" if term.head in colors else term.head
        args = [self._sort_arguments(arg, colors) for arg in term.args]
        if term.head == "and":
            args.sort(key=_get_text)
        elif indices := self._get_commuting_indices(term.head):
            i, j = indices
            args[i], args[j] = sorted((args[i], args[j]), key=_get_text)
        sorted_term = Term(term.head, tuple(arg for arg, _ in args))
        return sorted_term, f"{term.head}({','.join(map(_get_text, args))})"

    def _get_commuting_indices(self, head: str) -> tuple[int, int] | None:
        if head not in self._commuting_indices:
            pairs = find_commuting_arguments(self.library, head)
            self._commuting_indices[head] = pairs[0][0] if pairs else None
        return self._commuting_indices[head]


def _hash_text(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
