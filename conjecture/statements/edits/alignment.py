"""Alignment: compute the edit between two similar statements by traversing both trees in step."""

from collections.abc import Sequence

from conjecture.statements.edits.edit import FRESH_PREFIX, Edit, Step
from conjecture.statements.edits.prefix_form import (
    HOLES,
    MAX_TEMPLATE_LENGTH,
    NOT,
    PrefixForm,
    Tokens,
    is_symbol,
    is_type,
    list_variables,
)
from conjecture.statements.edits.signature import Signature

MAX_STEPS = 7

_Change = tuple[int, str, str]  # site, pattern, replacement


def align_statements(
    source: PrefixForm,
    target: PrefixForm,
    variable_pairs: Sequence[tuple[str, str]],
    signature: Signature,
) -> Edit | None:
    """Return an edit of at most `MAX_STEPS` steps from `source` to `target`, or None.

    `variable_pairs` are the (source, target) variables that correspond. A change of type that no
    step can express is left out, for `retyping` to recompute.
    """
    names = _match_variables(source, target, variable_pairs)
    renamed = PrefixForm(map(names.get, target.tokens, target.tokens, strict=True), target.ends)
    aligner = _Aligner(source, renamed, {name for name, _ in variable_pairs}, signature)
    changes = aligner.align_subterms(0, 0)
    if changes is None:
        return None
    discarded: set[int] = set()  # indices that the edit drops, so a global step may match them
    for variable, start in source.type_starts.items():
        if variable in renamed.type_starts:
            changes += aligner.align_subterms(start, renamed.type_starts[variable]) or []
        else:
            discarded.update(range(start, source.ends[start]))
    sites_by_rule: dict[tuple[str, str], list[int]] = {}
    for site, pattern, replacement in changes:
        sites_by_rule.setdefault((pattern, replacement), []).append(site)
        discarded.update(range(site + 1, source.ends[site]) if " " in pattern else ())
    steps = []
    for (pattern, replacement), sites in sites_by_rule.items():
        all_sites = source.sites[pattern]
        if discarded.union(sites).issuperset(all_sites):
            steps.append(Step(pattern, replacement))
        else:
            steps += [Step(pattern, replacement, all_sites.index(site) + 1) for site in sites]
    return tuple(sorted(set(steps))) if 0 < len(steps) <= MAX_STEPS else None


def _match_variables(
    source: PrefixForm, target: PrefixForm, variable_pairs: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """Map each variable of `target` to one of `source`: by `variable_pairs`, type, then order."""
    worklist = list(variable_pairs)
    names = {target_name: source_name for source_name, target_name in worklist}
    for source_name, target_name in worklist:
        if source_name in source.type_starts and target_name in target.type_starts:
            in_source_type = list_variables(source.get_subterm(source.type_starts[source_name]))
            in_target_type = list_variables(target.get_subterm(target.type_starts[target_name]))
            for source_variable, target_variable in zip(
                in_source_type, in_target_type, strict=False
            ):
                if target_variable not in names and source_variable not in names.values():
                    names[target_variable] = source_variable
                    worklist.append((source_variable, target_variable))
    unused = [name for name in list_variables(source.tokens) if name not in names.values()]
    unmatched = [name for name in list_variables(target.tokens) if name not in names]
    unused += [f"{FRESH_PREFIX}{number}" for number in range(1, len(unmatched) + 1)]
    return names | dict(zip(unmatched, unused, strict=False))


class _Aligner:
    """The alignment methods return the changes from source subterm `i` to target subterm `j`.

    None means that the method does not apply. `negation` is `[NOT]` if the sign changes, else `[]`.
    """

    def __init__(
        self,
        source: PrefixForm,
        target: PrefixForm,
        shared_variables: set[str],
        signature: Signature,
    ) -> None:
        self.source = source
        self.target = target
        self.shared_variables = shared_variables
        self.signature = signature

    def align_subterms(self, i: int, j: int) -> list[_Change] | None:
        if self.source.get_subterm(i) == self.target.get_subterm(j):
            return []
        is_source_negated = self.source.tokens[i] == NOT
        is_target_negated = self.target.tokens[j] == NOT
        negation = [NOT] * (is_source_negated != is_target_negated)
        i += is_source_negated
        j += is_target_negated
        source_head = self.source.tokens[i]
        target_head = self.target.tokens[j]
        if is_type(source_head) and is_type(target_head):
            return self._align_type_literal(i, j) or self._align_as_template(i, j, [])
        has_same_head = source_head == target_head and not negation
        if not is_symbol(source_head) or (target_head[0] != "?" and not is_symbol(target_head)):
            return self._align_arguments(i, j) if has_same_head else None
        changes = self._align_by_renaming(i, j, negation)
        if changes is None and has_same_head:
            changes = self._align_arguments(i, j)
        if changes is not None:
            return changes
        return self._align_as_context(i, j, negation) or self._align_as_template(i, j, negation)

    def _align_arguments(self, i: int, j: int) -> list[_Change] | None:
        """Keep the head, and align the arguments pairwise."""
        changes: list[_Change] = []
        for starts in zip(
            self.source.get_argument_starts(i), self.target.get_argument_starts(j), strict=True
        ):
            if (argument_changes := self.align_subterms(*starts)) is None:
                return None
            changes += argument_changes
        return changes

    def _align_type_literal(self, i: int, j: int) -> list[_Change] | None:
        """Align two types that differ in exactly one literal."""
        old = {self.source.get_subterm(x): x for x in self.source.get_argument_starts(i)}
        new = {self.target.get_subterm(x): x for x in self.target.get_argument_starts(j)}
        removed = old.keys() - new.keys()
        added = new.keys() - old.keys()
        if len(removed) != 1 or len(added) != 1:
            return None
        return self.align_subterms(old[removed.pop()], new[added.pop()])

    def _get_visible_starts(self, form: PrefixForm, start: int) -> list[int]:
        starts = form.get_argument_starts(start)
        declaration = self.signature.get(form.tokens[start])
        if declaration is None or declaration.kind in ("mode", "adjective"):
            return starts
        return [starts[index] for index in declaration.visible_indices]

    def _match_visible_arguments(self, i: int, j: int) -> dict[int, int] | None:
        """Map target argument starts to source ones with the same variables, reversed if needed."""
        source_starts = self._get_visible_starts(self.source, i)
        target_starts = self._get_visible_starts(self.target, j)
        if len(source_starts) != len(target_starts):
            return None
        source_terms = list(map(self.source.get_subterm, source_starts))
        target_terms = list(map(self.target.get_subterm, target_starts))
        source_variables = list(map(self.shared_variables.intersection, source_terms))
        target_variables = list(map(self.shared_variables.intersection, target_terms))
        is_swapped = len(source_terms) == 2 and source_terms[::-1] == target_terms
        if source_variables != target_variables or is_swapped:
            source_starts.reverse()
            source_variables.reverse()
        if source_variables != target_variables:
            return None
        return dict(zip(target_starts, source_starts, strict=True))

    def _align_by_renaming(self, i: int, j: int, negation: list[str]) -> list[_Change] | None:
        """Replace the head symbol, and align the visible arguments recursively."""
        source_head = self.source.tokens[i]
        target_head = self.target.tokens[j]
        if target_head[0] == "?" or (visible := self._match_visible_arguments(i, j)) is None:
            return None
        source_starts = self.source.get_argument_starts(i)
        target_starts = self.target.get_argument_starts(j)
        partners = dict(visible)
        if len(source_starts) == len(target_starts):
            target_hidden = [start for start in target_starts if start not in visible]
            source_hidden = [start for start in source_starts if start not in visible.values()]
            partners.update(zip(target_hidden, source_hidden, strict=True))
        replacement = [*negation, target_head]
        changes: list[_Change] = []
        for start in target_starts:
            nested = self.align_subterms(partners[start], start) if start in partners else None
            if nested is not None:
                replacement.append(HOLES[source_starts.index(partners[start])])
                changes += nested
            elif start in visible or not _is_closed(template := self._abstract_arguments(i, start)):
                return None
            else:
                replacement += template
        declaration = self.signature.get(target_head)
        if declaration and declaration.is_commutative and set(replacement[-2:]) <= set(HOLES):
            replacement[-2:] = sorted(replacement[-2:])
        if replacement == [source_head, *HOLES[: len(source_starts)]]:
            return changes
        return [*changes, (i, source_head, " ".join(replacement))]

    def _abstract_arguments(self, i: int, j: int) -> list[str]:
        """Return target subterm `j` with holes for the arguments of source subterm `i`."""
        holes: dict[Tokens, str] = {}
        for start, hole in zip(self.source.get_argument_starts(i), HOLES, strict=False):
            holes.setdefault(self.source.get_subterm(start), hole)
        template = []
        stop = self.target.ends[j]
        while j < stop:
            matching_hole = holes.get(self.target.get_subterm(j))
            template.append(matching_hole or self.target.tokens[j])
            j = self.target.ends[j] if matching_hole else j + 1
        return template

    def _align_as_context(self, i: int, j: int, negation: list[str]) -> list[_Change] | None:
        """Replace the head symbol by any term that contains all its visible arguments."""
        template = self._abstract_arguments(i, j)
        starts = self.source.get_argument_starts(i)
        uses_all_arguments = all(
            HOLES[starts.index(start)] in template
            for start in self._get_visible_starts(self.source, i)
        )
        if not uses_all_arguments or not _is_closed(template):
            return None
        if len(template) > MAX_TEMPLATE_LENGTH:
            return None
        return [(i, self.source.tokens[i], " ".join(negation + template))]

    def _align_as_template(self, i: int, j: int, negation: list[str]) -> list[_Change] | None:
        """Replace the whole subterm, with holes for its variables."""
        pattern = self.source.get_template(i)
        holes = dict(zip(list_variables(self.source.get_subterm(i)), HOLES, strict=False))
        template = [holes.get(token, token) for token in self.target.get_subterm(j)]
        if i not in self.source.sites.get(pattern, ()) or not _is_closed(template):
            return None
        if len(template) > 2 * MAX_TEMPLATE_LENGTH:
            return None
        return [(i, pattern, " ".join(negation + template))]


def _is_closed(template: list[str]) -> bool:
    """Return whether `template` has only holes and fresh variables, so it is valid anywhere."""
    return all(name.startswith(FRESH_PREFIX) for name in list_variables(template))
