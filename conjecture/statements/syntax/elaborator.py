"""Elaboration: parse trees to typed formulas, resolving each symbol by its argument types."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lark import Token, Tree

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.logic import Binder
from conjecture.statements.core.source import Source
from conjecture.statements.syntax.precedence import (
    find_first_offset,
    format_arity_pattern,
    get_arguments,
)
from conjecture.statements.types.inference import Node
from conjecture.statements.types.overloads import Overload, OverloadResolver
from conjecture.statements.types.typecheck import (
    IllTypedError,
    TypeMismatchError,
    check_sethood,
    make_choice_term,
)
from conjecture.terms import Term

Scope = Mapping[str, Node]  # by the name as written


class Elaborator:
    """Elaborates one statement from `source`.

    `get_default_type` returns the parse tree of the type of a variable that is written without one.
    The methods raise IllTypedError if no overload fits, and InputError for other faults.
    """

    def __init__(
        self, overloads: OverloadResolver, source: Source, get_default_type: Callable[[str], Tree]
    ) -> None:
        self.overloads = overloads
        self.typer = overloads.typer
        self.source = source
        self.get_default_type = get_default_type
        self.free_variables: dict[str, Node] = {}  # in order of first occurrence
        # For each resolved symbol, the selected overload and all the candidates.
        self.resolutions: list[tuple[Overload, Sequence[Overload]]] = []
        self._used_heads: set[str] = set()
        self._declaration_stack: list[str] = []

    def elaborate_statement(self, tree: Tree) -> Term:
        """Return the closed formula of `tree`, with free variables quantified outermost.

        Each leading binder is placed after the variables that its type depends on.
        """
        prefix, body = logic.split_binders(self.elaborate_formula(tree, {}))
        binders: list[Binder] = []
        pending = [*map(make_binder, self.free_variables.values()), *prefix]
        while pending:
            bound_heads = {variable.head for variable, _ in binders}
            for variable, type_ in pending:
                if bound_heads.issuperset(logic.iter_free_variables(type_)):
                    pending.remove((variable, type_))
                    binders.append((variable, type_))
                    break
            else:
                name = pending[0][0].head[1:]
                raise IllTypedError(f"the type of `{name}` needs an inner variable")
        return logic.make_forall(binders, body)

    def elaborate_formula(self, tree: Tree, scope: Scope) -> Term:
        children: list[Any] = tree.children  # Trees and Tokens, as the grammar has them
        match tree.data:
            case "predicate":
                left, symbol, right = children
                return self.elaborate_application(
                    "predicate", symbol, _get_terms(left), _get_terms(right), scope
                ).term
            case "qualities":
                subject = self.elaborate_term(children[0], scope)
                return logic.conjoin(
                    self.elaborate_adjective(adjective, subject, scope).term
                    for adjective in children[1].children
                )
            case "membership":
                subject = self.elaborate_term(children[0], scope)
                type_ = self.elaborate_type(children[1], scope)
                return Term("is", (subject.term, type_.term))
            case "universal" | "existential":
                return self._elaborate_quantified(tree, scope)
            case "contradiction":
                return logic.FALSE
        formulas = [self.elaborate_formula(child, scope) for child in children]
        match tree.data:
            case "conjunction":
                return logic.conjoin(formulas)
            case "disjunction":
                return logic.disjoin(formulas)
            case "negation":
                return logic.negate(*formulas)
            case "implies":
                return logic.make_implication(*formulas)
        return logic.make_equivalence(*formulas)

    def _elaborate_quantified(self, tree: Tree, scope: Scope) -> Term:
        binders, scope = self._elaborate_binders(tree.children[0], scope)
        *hypothesis, body = (
            self.elaborate_formula(child, scope) for child in tree.children[1:] if child
        )
        if tree.data == "existential":
            return logic.make_exists(binders, body)
        if hypothesis:
            body = logic.make_implication(hypothesis[0], body)
        return logic.make_forall(binders, body)

    def elaborate_term(self, tree: Tree, scope: Scope) -> Node:
        children: list[Any] = tree.children  # Trees and Tokens, as the grammar has them
        match tree.data:
            case "name":
                return self.resolve_variable(str(children[0]), scope)
            case "numeral":
                digits = children[0].lstrip("0") or "0"
                if digits in self.typer.library.tables.notations_by_symbol:
                    return self.elaborate_application(
                        "functor", children[0].update(value=digits), [], [], scope
                    )
                return self.typer.make_node(digits)
            case "application":
                return self.elaborate_application(
                    "functor", children[0], children[1].children, children[2].children, scope
                )
            case "bracket":
                return self.elaborate_application(
                    "bracket", children[0], [], children[1].children, scope, children[2]
                )
            case "aggregate":
                return self.elaborate_application(
                    "aggregate", children[0], [], children[1].children, scope
                )
            case "selection":
                return self.elaborate_application("selector", children[0], [], children[1:], scope)
            case "qua":
                node = self.elaborate_term(children[0], scope)
                type_ = self.elaborate_type(children[1], scope)
                if not self.typer.has_type(node, type_):
                    raise TypeMismatchError("qua", 1, node, type_)
                return node
            case "choice":
                return make_choice_term(self.typer, self.elaborate_type(children[0], scope))
            case "comprehension":
                return self._elaborate_comprehension(tree, scope)
        if len(terms := get_arguments(tree)) > 1:
            message = "expected one term, found a list. A pair is written `[x, y]`."
            raise self.source.make_error(find_first_offset(tree), message)
        return self.elaborate_term(terms[0], scope)

    def _elaborate_comprehension(self, tree: Tree, scope: Scope) -> Node:
        _, value, binder_tree, condition, _ = tree.children
        binder_tree = binder_tree or self._make_implicit_binders(value, scope)
        binders, inner_scope = self._elaborate_binders(binder_tree, scope)
        value_node = self.elaborate_term(value, inner_scope)
        such = Term("such", (value_node.term, self.elaborate_formula(condition, inner_scope)))
        nodes = {
            node.head: node
            for node in (*self.free_variables.values(), *scope.values(), *inner_scope.values())
        }
        for variable, _ in binders:
            check_sethood(self.typer, nodes[variable.head])
        return self.typer.intern_term(logic.make_forall(binders, such, "setof"), nodes)

    def _make_implicit_binders(self, value: Tree, scope: Scope) -> Tree:
        """Return the binders of a comprehension without `where`: the new variables of `value`."""
        names = {
            str(name.children[0]): name
            for name in sorted(value.find_data("name"), key=find_first_offset)
        }
        segments = [
            Tree("segment", [tree, None])
            for name, tree in names.items()
            if tree is value or (name not in scope and name not in self.free_variables)
        ]
        if not segments:
            message = "a comprehension needs `where`, as in `{f.x where x is Element of X : ...}`."
            raise self.source.make_error(find_first_offset(value), message)
        return Tree("binders", segments)

    def elaborate_type(
        self, tree: Tree, scope: Scope, extra_arguments: Sequence[Tree] = ()
    ) -> Node:
        """`extra_arguments` are the mode's arguments that the grammar left outside `tree`."""
        adjectives, mode, arguments = list[Any](tree.children)
        base_type = self.elaborate_application(
            "mode", mode, [], [*_get_terms(arguments), *extra_arguments], scope
        )
        return self.add_adjectives(base_type, adjectives.children if adjectives else [], scope)

    def add_adjectives(self, base_type: Node, adjectives: Sequence[Tree], scope: Scope) -> Node:
        """Return `base_type` with `adjectives`, added right to left: one may need another."""
        pending = list(adjectives)
        while pending:
            subject = self.typer.make_node("?", (), base_type)
            errors = []
            for index in reversed(range(len(pending))):
                try:
                    literal = self.elaborate_adjective(pending[index], subject, scope)
                except IllTypedError as error:
                    errors.append(error)
                    continue
                base_type = self.typer.make_type(
                    [*base_type.args, self.typer.remove_subject(literal)]
                )
                del pending[index]
                break
            else:
                raise errors[0]
        return base_type

    def elaborate_adjective(self, tree: Tree, subject: Node, scope: Scope) -> Node:
        """Return the formula that `subject` has the adjective `tree`."""
        negation, operand, symbol = list[Any](tree.children)
        args = self._elaborate_arguments(get_arguments(operand) if operand else [], scope)
        literal = self._resolve_symbol("adjective", symbol, len(args) + 1, [*args, subject], "")
        return self.typer.negate(literal) if negation else literal

    def elaborate_application(
        self,
        kind: str,
        symbol: Token,
        left: Sequence[Tree],
        right: Sequence[Tree],
        scope: Scope,
        closing_symbol: str = "",
    ) -> Node:
        if kind in ("predicate", "mode") and len(right) == 1:
            right = get_arguments(right[0])
        args = self._elaborate_arguments([*left, *right], scope)
        return self._resolve_symbol(kind, symbol, len(left), args, str(closing_symbol))

    def _elaborate_arguments(self, terms: Sequence[Tree], scope: Scope) -> list[Node]:
        args = []
        for term in terms:
            node = self.elaborate_term(term, scope)
            if term.data == "qua":
                node = self.overloads.make_qua(node, self.elaborate_type(term.children[1], scope))
            args.append(node)
        return args

    def _resolve_symbol(
        self, kind: str, symbol: Token, left_arity: int, args: list[Node], closing_symbol: str
    ) -> Node:
        candidates = self.overloads.find_candidates(
            kind, str(symbol), left_arity, len(args) - left_arity, closing_symbol
        )
        if not candidates:
            raise self.source.make_error(
                symbol.start_pos or 0, self._describe_usage(kind, str(symbol), closing_symbol)
            )
        if not (resolved := self.overloads.resolve(candidates, args)):
            raise self.overloads.diagnose_mismatch(candidates, args)
        self.resolutions.append((resolved[0], candidates))
        return resolved[1]

    def _describe_usage(self, kind: str, symbol: str, closing_symbol: str) -> str:
        """Return the error message for a `symbol` that has no notation with the written syntax."""
        arities = sorted(self.overloads.get_overloads_by_arity(symbol))[:5]
        if not arities:
            return f"`{symbol}` has no meaning in this library."
        if kind == "predicate":
            patterns = [
                format_arity_pattern(symbol, *counts).replace("(", "").replace(")", "")
                for counts in arities
            ]
            return (
                f"`{symbol}` has the wrong number of arguments. Write `{'` or `'.join(patterns)}`."
            )
        counts = " or ".join(str(sum(pair) - (kind == "adjective")) for pair in arities)
        if closing_symbol:
            return (
                f"`{symbol} ... {closing_symbol}` has no meaning here. "
                f"`{symbol}` takes {counts} terms."
            )
        return f"`{symbol}` takes {counts} arguments."

    def resolve_variable(self, name: str, scope: Scope) -> Node:
        """Return the variable `name` from `scope`, or else as a free variable."""
        if name not in scope and name not in self.free_variables:
            self.free_variables[name] = self._declare_variable(
                name, self._elaborate_default_type(name, scope)
            )
        return scope.get(name) or self.free_variables[name]

    def _elaborate_default_type(self, name: str, scope: Scope) -> Node:
        if name in self._declaration_stack:
            raise IllTypedError(f"the type of `{name}` depends on `{name}` itself")
        self._declaration_stack.append(name)
        try:
            return self.elaborate_type(self.get_default_type(name), scope)
        finally:
            self._declaration_stack.pop()

    def _declare_variable(self, name: str, type_: Node) -> Node:
        """Return a new variable of `type_`, with primes added if `name` is already used."""
        head = logic.make_variable(name).head
        while head in self._used_heads:
            head += "'"
        self._used_heads.add(head)
        return self.typer.make_node(head, (), type_)

    def _elaborate_binders(self, tree: Tree, outer_scope: Scope) -> tuple[list[Binder], Scope]:
        """Return the binders that `tree` declares, and `outer_scope` extended with them."""
        scope = dict(outer_scope)
        binders = []
        segments = [tuple(segment.children) for segment in tree.children]
        while segments:
            count = next(
                (number for number, (_, type_) in enumerate(segments, 1) if type_), len(segments)
            )
            group = segments[:count]
            segments = segments[count:]
            declared_type = None
            if type_tree := group[-1][1]:
                declared_type, extra_count = self._elaborate_binder_type(type_tree, segments, scope)
                segments = segments[extra_count:]
            for term, _ in group:
                if term.data != "name":
                    message = "a variable is expected here, as in `for x being set holds ...`."
                    raise self.source.make_error(find_first_offset(term), message)
                name = str(term.children[0])
                scope[name] = self._declare_variable(
                    name, declared_type or self._elaborate_default_type(name, scope)
                )
                binders.append(make_binder(scope[name]))
        return binders, scope

    def _elaborate_binder_type(
        self, type_: Tree, following: list[tuple[Tree, ...]], scope: Scope
    ) -> tuple[Node, int]:
        """Return `type_`, and how many `following` segments are its arguments, not variables."""
        errors = []
        for count in self._list_extra_counts(type_, following, scope):
            state = dict(self.free_variables), set(self._used_heads), list(self.resolutions)
            try:
                arguments = [term for term, _ in following[:count]]
                return self.elaborate_type(type_, scope, arguments), count
            except (InputError, IllTypedError) as error:
                errors.append((error, self.resolutions))
                self.free_variables, self._used_heads, self.resolutions = state
        first_error, self.resolutions = errors[0]
        raise first_error

    def _list_extra_counts(
        self, type_: Tree, following: list[tuple[Tree, ...]], scope: Scope
    ) -> list[int]:
        """Return the possible counts for `_elaborate_binder_type`, most likely first."""
        _, mode, first_argument = type_.children
        if first_argument is None or first_argument.data == "terms":  # none, or in parentheses
            return [0]
        arities = {arity for _, arity in self.overloads.get_overloads_by_arity(str(mode))}
        untyped_count = next(
            (index for index, (_, segment_type) in enumerate(following) if segment_type),
            len(following),
        )
        candidates = [term for term, _ in following[: min(untyped_count, max(arities) - 1)]]
        min_count = max(
            (number for number, term in enumerate(candidates, 1) if term.data != "name"), default=0
        )
        count = min_count
        for term in candidates[min_count:]:
            name = str(term.children[0]) if term.data == "name" else ""
            is_new = name and name not in scope and name not in self.free_variables
            if is_new and count + 1 in arities and not (name.isupper() and count + 2 in arities):
                break
            count += 1
        others = (each for each in range(min_count, len(candidates) + 1) if each + 1 in arities)
        return list(dict.fromkeys([count, *others]))


def make_binder(variable: Node) -> Binder:
    assert variable.declared_type is not None
    return variable.term, variable.declared_type.term


def _get_terms(tree: Tree | None) -> Sequence[Tree]:
    if tree is None:
        return []
    return tree.children if tree.data == "terms" else [tree]
