"""Overload resolution: selecting a symbol's notation by the types of its arguments.

Mizar takes the last applicable notation that an article imports. Here the whole library is in
scope, so one notation shadows another only if its argument types are strictly more specific, as
those of `g * f` for functions are than those of `P * R` for relations. Of the remaining notations,
the most used is selected.
"""

from collections.abc import Sequence
from typing import NamedTuple

from conjecture.statements.core.library import Notation
from conjecture.statements.core.logic import (
    get_atom,
    make_numbered_binders,
    make_type,
    make_variable,
    renumber_variables,
    split_binders,
)
from conjecture.statements.types.inference import (
    Binding,
    Constraints,
    Node,
    Typer,
    make_constraints,
)
from conjecture.statements.types.typecheck import IllTypedError, TypeMismatchError
from conjecture.terms import Term

_QUA = "qua"
_COMPOSITION = "k3_relat_1"
_FUNCTION_LIKE = Term("v1_funct_1")
_MAX_USAGE_RATIO = 20  # a type error cites no overload that is rarer than the commonest by more


class Overload(NamedTuple):
    notation_index: int  # in the library, or -1 for a constructor that is written by name
    notation: Notation
    constraints: Constraints
    usage_count: int


class OverloadResolver:
    """Resolves the symbols of the library of `typer`."""

    def __init__(self, typer: Typer) -> None:
        self.typer = typer
        self.clear_cache()

    def clear_cache(self) -> None:
        """Discard the cached overloads. Required after a notation is added to the library."""
        self._overloads: dict[str, dict[tuple[int, int], list[Overload]]] = {}
        self._specificity: dict[tuple[int, int], bool] = {}

    def get_overloads_by_arity(self, symbol: str) -> dict[tuple[int, int], list[Overload]]:
        """Return the overloads of `symbol` by left and right arity, most used first."""
        if symbol not in self._overloads:
            overloads = [
                Overload(
                    index, notation, make_constraints(notation.loci), self._count_uses(notation)
                )
                for index, notation in self._find_notations(symbol)
            ]
            overloads.sort(key=lambda overload: (-overload.usage_count, -overload.notation_index))
            by_arity = self._overloads[symbol] = {}
            for overload in overloads:
                left_arity = overload.notation.left_arity
                right_arity = len(overload.notation.visible_loci) - left_arity
                by_arity.setdefault((left_arity, right_arity), []).append(overload)
        return self._overloads[symbol]

    def _count_uses(self, notation: Notation) -> int:
        usage_counts = self.typer.library.tables.usage_counts
        literals = notation.form.args if notation.form.head == "type" else [notation.form]
        return min((usage_counts.get(get_atom(literal).head, 0) for literal in literals), default=0)

    def _find_notations(self, symbol: str) -> list[tuple[int, Notation]]:
        library = self.typer.library
        if indices := library.tables.notations_by_symbol.get(symbol):
            return [(index, library.notations[index]) for index in indices]
        # A constructor can also be written by its name, with all its loci visible.
        if not (constructor := library.get_constructor(symbol)):
            return []
        arity = len(constructor.loci)
        notation = Notation(
            constructor.kind,
            symbol,
            left_arity=arity if constructor.kind == "adjective" else 0,
            visible_loci=tuple(range(1, arity + 1)),
            loci=constructor.loci,
            form=make_type([constructor.form]) if constructor.kind == "mode" else constructor.form,
        )
        return [(-1, notation)]

    def find_candidates(
        self, kind: str, symbol: str, left_arity: int, right_arity: int, closing_symbol: str
    ) -> list[Overload]:
        """Return the overloads of `symbol` that have this syntax, most used first."""
        if kind == "selector" and (forgetful := self._find_forgetful_functors(symbol)):
            return forgetful
        kinds = ("mode", "structure") if kind == "mode" else (kind,)
        return [
            overload
            for overload in self.get_overloads_by_arity(symbol).get((left_arity, right_arity), [])
            if overload.notation.kind in kinds
            and overload.notation.closing_symbol == closing_symbol
        ]

    def _find_forgetful_functors(self, symbol: str) -> list[Overload]:
        """Return the overloads of `the RelStr of L`: the structure `symbol`, from fields of `L`."""
        library = self.typer.library
        overloads = []
        for index, aggregate in self._find_notations(symbol):
            if (name := f"abstractness_{aggregate.form.head}") not in library.tables.fact_indices:
                continue
            # The fact is `for parameters, L being strict RelStr holds L = RelStr(# ... #)`.
            binders, equation = split_binders(renumber_variables(library.get_fact(name).formula))
            *parameters, strict_type = (type_ for _, type_ in binders)
            modes = (each for each in strict_type.args if library.get_kind(each.head) == "mode")
            loci = (*parameters, make_type(modes))
            notation = Notation("selector", symbol, 0, (len(loci),), loci, equation.args[1])
            overloads.append(Overload(index, notation, make_constraints(loci), 0))
        return overloads

    def resolve(
        self, candidates: Sequence[Overload], args: Sequence[Node]
    ) -> tuple[Overload, Node] | None:
        """Return the best of `candidates` for `args` and its application, or None if none fits."""
        applicable = [
            (overload, node) for overload in candidates if (node := self._apply(overload, args))
        ]
        # As in Mizar, the input's own definitions override the library's, and the last one wins.
        if start := self.typer.library.tables.input_notation_start:
            own = [pair for pair in applicable if pair[0].notation_index >= start]
            applicable = sorted(own, key=lambda pair: pair[0].notation_index)[-1:] or applicable
        for overload, node in applicable:
            if not any(
                other_node is not node and self._shadows(other, overload)
                for other, other_node in applicable
            ):
                has_qua = any(arg.head == _QUA for arg in args)
                return overload, self._remove_qua(node) if has_qua else node
        return None

    def make_qua(self, node: Node, type_: Node) -> Node:
        """Return `node qua type_`: an argument that has only `type_` for `resolve`."""
        return self.typer.make_node(_QUA, (node,), type_)

    def _remove_qua(self, node: Node) -> Node:
        if not node.args:
            return node
        if node.head == _QUA:
            return node.args[0]
        return self.typer.make_node(node.head, tuple(map(self._remove_qua, node.args)))

    def _apply(self, overload: Overload, args: Sequence[Node]) -> Node | None:
        """Return the form of `overload` for the visible `args`, or None if they do not fit."""
        binding = _bind_visible_loci(overload, args)
        for solution in self.typer.solve_constraints(overload.constraints, binding):
            try:
                return self.typer.intern_term(overload.notation.form, solution)
            except KeyError:  # a hidden locus that no constraint determines
                return None
        return None

    def _shadows(self, specific: Overload, general: Overload) -> bool:
        """Return whether `specific` takes precedence over `general` where both apply."""
        if specific is general:
            return False
        # `g * f` on functions is f then g, even if they are also relations between given sets.
        if specific.notation.form.head == general.notation.form.head == _COMPOSITION:
            requirements = _requires_functions(specific), _requires_functions(general)
            if requirements[0] != requirements[1]:
                return requirements[0]
        # A point of `TOP-REAL n` is also a function, but only the vector `p - q` is a point.
        articles = {each.notation.form.head.partition("_")[2] for each in (specific, general)}
        if articles in ({"valued_1", "algstr_0"}, {"valued_1", "rlvect_1"}):
            return general.notation.form.head.endswith("_valued_1")
        if specific.usage_count < general.usage_count:
            # If they differed only in hidden loci, no `qua` could select `general`.
            if _get_visible_types(specific) == _get_visible_types(general):
                return False
            # `n / m` is the quotient of numbers, although the MML has a narrower one into RAT+.
            if general.notation.form.head.endswith("_xcmplx_0"):
                return False
        if not self._is_as_specific(specific, general):
            return False
        return not self._is_as_specific(general, specific)

    def _is_as_specific(self, first: Overload, second: Overload) -> bool:
        """Return whether `second` applies to all the arguments that `first` applies to."""
        key = first.notation_index, second.notation_index
        if key not in self._specificity:
            scope = self.typer.bind_variables(make_numbered_binders(first.notation.loci))
            args = [scope[make_variable(number).head] for number in first.notation.visible_loci]
            self._specificity[key] = self._apply(second, args) is not None
        return self._specificity[key]

    def diagnose_mismatch(
        self, candidates: Sequence[Overload], args: Sequence[Node]
    ) -> IllTypedError:
        """Return the error for `args` that fit none of `candidates`.

        It cites the common overload with the fewest mismatched arguments, and the first of those.
        """
        overload = min(
            (
                candidate
                for candidate in candidates
                if _MAX_USAGE_RATIO * candidate.usage_count >= candidates[0].usage_count
            ),
            key=lambda candidate: (
                len(self._find_mismatches(candidate, args)),
                -candidate.usage_count,
                candidate.notation_index,
            ),
        )
        notation = overload.notation
        if not args:
            return IllTypedError(f"`{notation.symbol}` needs arguments")
        index = min(self._find_mismatches(overload, args), default=len(args) - 1)
        binding = _bind_visible_loci(overload, args)
        scope = self.typer.bind_variables(make_numbered_binders(notation.loci)) | binding
        # Instantiate as many hidden loci as possible, so that the message uses the user's terms.
        for count in range(len(overload.constraints), 0, -1):
            solutions = self.typer.solve_constraints(overload.constraints[-count:], binding)
            if solution := next(solutions, None):
                scope |= solution
                break
        expected_type = self.typer.intern_term(_get_visible_types(overload)[index], scope)
        return TypeMismatchError(notation.symbol, index + 1, args[index], expected_type)

    def _find_mismatches(self, overload: Overload, args: Sequence[Node]) -> set[int]:
        """Return the indices of the `args` that lack a type key that `overload` requires."""
        indices = {
            make_variable(number).head: index
            for index, number in enumerate(overload.notation.visible_loci)
        }
        return {
            indices[locus]
            for locus, key, _ in overload.constraints
            if locus in indices
            and key not in self.typer.infer_types(args[indices[locus]]).literals_by_key
        }


def _get_visible_types(overload: Overload) -> list[Term]:
    return [overload.notation.loci[number - 1] for number in overload.notation.visible_loci]


def _requires_functions(overload: Overload) -> bool:
    return all(_FUNCTION_LIKE in type_.args for type_ in _get_visible_types(overload))


def _bind_visible_loci(overload: Overload, args: Sequence[Node]) -> Binding:
    pairs = zip(overload.notation.visible_loci, args, strict=True)
    return {make_variable(number).head: arg for number, arg in pairs}
