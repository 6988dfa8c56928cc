"""Pretty-printing formulas in the Mizar-like language.

A notation is used only if overload resolution maps it back to the same term. Otherwise arguments
are narrowed with `qua` or, as a last resort, the constructor's name is printed.
"""

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import chain, count, groupby
from typing import NamedTuple

from conjecture.statements.core.library import Notation
from conjecture.statements.core.logic import is_numeral, make_numbered_binders, make_variable
from conjecture.statements.syntax.lexer import WORD_PATTERN
from conjecture.statements.syntax.precedence import DEFAULT_PRIORITY
from conjecture.statements.types.inference import (
    Binding,
    Node,
    make_constraints,
    match_any,
    match_pattern,
)
from conjecture.statements.types.overloads import OverloadResolver

_NUMERIC_ADJECTIVES = ("natural", "integer", "rational", "real", "ext-real", "complex")
_NUMERIC_SYNONYMS = {"0", "zero", "number"}  # synonyms of `{}`, `empty` and `set`
# Synonyms that are better known than what they rename, with their left arities.
_PREFERRED_SYNONYMS = {("NAT", 0), ("dom", 0), ("rng", 0), ("*", 1)}
_ARITHMETIC_SYMBOLS = {"+", "-", "*", "/"}
# An antonym that is declared this many notations after its original is specific to some theory.
_MAX_ANTONYM_DISTANCE = 12
_LETTERS_BY_ADJECTIVE = {
    "natural": "nmk",
    "integer": "ijk",
    "Function-like": "fgh",
    "Relation-like": "RPQ",
}
_LOWEST_PRIORITY = -1  # of a fragment that is parenthesized next to any operator
_ATOM, _AND, _OR, _IMPLIES, _QUANTIFIER = range(5)  # precedence levels, tightest first


class PrintStyle(Enum):
    PLAIN = "few parentheses"
    PARENTHESIZED = "parentheses and spaces everywhere"
    NAMED = "constructor names only"


class _Fragment(NamedTuple):
    """The text of a term, with what is needed to decide whether to parenthesize it."""

    text: str
    priority: int | None = None  # of its outermost symbol; None where it needs no parentheses
    is_left_open: bool = False  # whether it starts with a symbol that could take a left argument
    is_right_open: bool = False
    is_prefix: bool = False
    symbol: str = ""


class Printer:
    """Formats one statement or its parts. It keeps the names that it has given to variables."""

    def __init__(self, overloads: OverloadResolver, style: PrintStyle = PrintStyle.PLAIN) -> None:
        self.overloads = overloads
        self.typer = overloads.typer
        self.style = style
        self.library = overloads.typer.library
        self.variable_names: dict[Node, str] = {}  # of the variables in scope
        self.used_constructor_names = False  # set when no notation resolves to some term
        self._numeric_keys = {
            key for word in _NUMERIC_ADJECTIVES for key in self._get_adjective_keys(word)
        }

    def _get_adjective_keys(self, adjective: str) -> list[str]:
        indices = self.library.tables.notations_by_symbol.get(adjective, [])
        return [self.library.notations[index].form.head for index in indices[:1]]

    def is_number(self, node: Node) -> bool:
        return not self._numeric_keys.isdisjoint(self.typer.infer_types(node).literals_by_key)

    def get_variable_name(self, variable: Node) -> str:
        """Return the name of `variable`: its own if available, else a conventional letter."""
        if variable not in self.variable_names:
            self.variable_names[variable] = self._choose_name(variable)
        return self.variable_names[variable]

    def _choose_name(self, variable: Node) -> str:
        used_names = set(self.variable_names.values())
        vocabulary = self.library.tables.vocabulary
        letters = self._choose_letters(variable)
        original = variable.head[1:]
        is_named = original != "" and not original[0].isdecimal()
        shadows_symbol = self.style is PrintStyle.NAMED and original in vocabulary
        if is_named and original not in used_names and not shadows_symbol:
            return original
        names = (f"{letter}{suffix or ''}" for suffix in count() for letter in letters)
        return next(name for name in names if name not in used_names and name not in vocabulary)

    def _choose_letters(self, variable: Node) -> str:
        """Return the conventional letters for the type of `variable`, in order of preference."""
        keys = self.typer.infer_types(variable).literals_by_key
        for adjective, letters in _LETTERS_BY_ADJECTIVE.items():
            if any(key in keys for key in self._get_adjective_keys(adjective)):
                return letters
        if self.is_number(variable):
            return "xyz"
        literals = variable.declared_type.args if variable.declared_type else ()
        mode = next(filter(self._is_mode, literals), None)
        if mode is None:
            return "XYZW"
        if not mode.args:
            return self._get_reserved_letters(variable) + "LST"
        notations = self._get_notations(mode.args[0].head)
        return "ABC" if notations and notations[0].symbol == "bool" else "abcd"

    def _get_reserved_letters(self, variable: Node) -> str:
        """Return the one-letter names that the library reserves for the type of `variable`."""
        reservations = self.library.tables.reservations
        if not reservations or not variable.declared_type:
            return ""
        type_text = self.format_type(variable.declared_type)
        return "".join(
            name for name, type_ in reservations.items() if len(name) == 1 and type_ == type_text
        )

    def _is_mode(self, literal: Node) -> bool:
        return self.library.get_kind(literal.head) == "mode"

    def format_formula(self, node: Node, max_level: int = _QUANTIFIER) -> str:
        """Return the text of `node`, parenthesized if it binds more loosely than `max_level`."""
        text, level = self._format_with_level(node)
        return f"({text})" if level > max_level else text

    def _format_with_level(self, node: Node) -> tuple[str, int]:
        atom = node.atom
        match node.head, atom.head:
            case _, "true":
                return ("not contradiction" if atom is node else "contradiction"), _ATOM
            case _, "for":
                return self._format_quantified(atom, is_universal=atom is node), _QUANTIFIER
            case "and", _:
                return self._format_conjunction(node.args), _AND
            case "iff", _:
                return " iff ".join(self.format_formula(side, _OR) for side in node.args), _IMPLIES
            case "is", _:
                subject, type_ = node.args
                return f"{self.format_term(subject)} is {self.format_type(type_)}", _ATOM
            case "not", "and":
                hypotheses, conclusions = self._split_implication(atom.args)
                if not hypotheses:
                    return self._format_disjunction(conclusions, _AND), _OR
                conclusion = self._format_disjunction(conclusions, _QUANTIFIER)
                return f"{self._format_conjunction(hypotheses)} implies {conclusion}", _IMPLIES
            case "not", "iff" | "is":
                return f"not {self.format_formula(atom, _ATOM)}", _ATOM
        return self._format_literal(node), _ATOM

    def _format_conjunction(self, conjuncts: Sequence[Node]) -> str:
        return " & ".join(self.format_formula(conjunct, _ATOM) for conjunct in conjuncts)

    def _format_disjunction(self, disjuncts: Sequence[Node], max_level: int) -> str:
        if len(disjuncts) > 1:
            return " or ".join(self.format_formula(disjunct, _AND) for disjunct in disjuncts)
        text, level = self._format_with_level(disjuncts[0])
        return f"({text})" if level == _IMPLIES or level > max_level else text

    def _split_implication(self, conjuncts: Sequence[Node]) -> tuple[Sequence[Node], list[Node]]:
        """Return the hypotheses and the disjunctive conclusions of `not and(conjuncts)`."""
        split_index = len(conjuncts) - 1
        while (
            split_index
            and conjuncts[split_index].head == "not"
            and self._is_negated_conclusion(conjuncts[split_index - 1], split_index)
        ):
            split_index -= 1
        conclusions = [self.typer.negate(conjunct) for conjunct in conjuncts[split_index:]]
        return conjuncts[:split_index], conclusions

    def _is_negated_conclusion(self, conjunct: Node, split_index: int) -> bool:
        """Return whether `conjunct` reads better as a conclusion than as a negative hypothesis."""
        if conjunct.head != "not" or conjunct.args[0].head in ("for", "and"):
            return False
        has_antonym = any(n.form.head == "not" for n in self._get_notations(conjunct.args[0].head))
        return not has_antonym or (split_index > 1 and conjunct.args[0].head == "=")

    def _format_quantified(self, node: Node, *, is_universal: bool) -> str:
        outer_names = dict(self.variable_names)
        quantifier = "for" if is_universal else "ex"
        # A comma after `Element of X` could be parsed as starting another argument.
        group_separator = " for " if is_universal else " st ex "
        binder_text, body = self._format_binders(node, "being", group_separator)
        if not is_universal:
            text = f"st {self.format_formula(self.typer.negate(body))}"
        elif body.head == "not" and body.args[0].head == "and":
            hypotheses, conclusions = self._split_implication(body.args[0].args)
            condition = f"st {self._format_conjunction(hypotheses)} " if hypotheses else ""
            text = f"{condition}holds {self._format_disjunction(conclusions, _QUANTIFIER)}"
        else:
            text = f"holds {self.format_formula(body)}"
        self.variable_names = outer_names
        return f"{quantifier} {binder_text} {text}"

    def _format_binders(self, node: Node, keyword: str, group_separator: str) -> tuple[str, Node]:
        """Return the text of the consecutive binders at `node`, and their body."""
        variables = []
        head = node.head
        while node.head == head:
            variables.append(node.args[0])
            node = node.args[2]
        text = ""
        has_arguments = False
        for declared_type, group in groupby(variables, key=lambda variable: variable.declared_type):
            assert declared_type is not None
            type_ = self.format_type(declared_type)
            members = list(group)
            if text:
                text += group_separator if has_arguments and len(members) > 1 else ", "
            separator = (
                f" {keyword} {type_}, " if has_arguments and group_separator == ", " else ", "
            )
            text += f"{separator.join(map(self.get_variable_name, members))} {keyword} {type_}"
            has_arguments = " of " in type_ or " over " in type_
        return text, node

    def _get_notations(self, head: str) -> list[Notation]:
        indices = self.library.tables.notations_by_head.get(head, [])
        if self.style is PrintStyle.NAMED and head != "=":
            return []
        return [
            notation
            for index in indices
            if (notation := self.library.notations[index]).form.head != "not"
            or index < indices[0] + _MAX_ANTONYM_DISTANCE
        ]

    def _find_spelling(self, node: Node, is_numeric: bool) -> tuple[Notation, list[Node]] | None:
        """Return a notation and visible arguments that resolve to `node`, or None."""
        notations = self._get_notations(node.atom.head)
        notations.sort(
            key=lambda notation: (
                (notation.symbol, notation.left_arity) not in _PREFERRED_SYNONYMS,
                (notation.symbol in _NUMERIC_SYNONYMS) != is_numeric,
            )
        )
        matches = []
        for notation in notations:
            binding: Binding = {}
            if match_pattern(notation.form, node, binding):
                matches.append((notation, binding))
        for notation, binding in matches:
            args = _get_visible_arguments(notation, binding)
            if args is not None and self._resolve_notation(notation, args) is node:
                return notation, args
        for notation, binding in matches:
            for args in self._iter_qua_arguments(notation, binding):
                if self._resolve_notation(notation, args) is node:
                    return notation, args
        return None

    def _iter_qua_arguments(self, notation: Notation, binding: Binding) -> Iterator[list[Node]]:
        """Yield the visible arguments with one, then all, narrowed to their loci by `qua`."""
        solution = next(self.typer.solve_constraints(make_constraints(notation.loci), binding), {})
        args = _get_visible_arguments(notation, solution)
        if not args or len(solution) < len(notation.loci):
            return
        types = [
            self.typer.intern_term(notation.loci[n - 1], solution) for n in notation.visible_loci
        ]
        narrowed = list(map(self.overloads.make_qua, args, types, strict=True))
        qua_count = len(args) - (notation.kind == "adjective")  # a subject cannot take `qua`
        yield from ([*args[:n], narrowed[n], *args[n + 1 :]] for n in range(qua_count))
        yield narrowed[:qua_count] + args[qua_count:]

    def _resolve_notation(self, notation: Notation, args: list[Node]) -> Node | None:
        kind = "mode" if notation.kind == "structure" else notation.kind
        left_arity = notation.left_arity
        right_arity = len(args) - notation.left_arity
        candidates = self.overloads.find_candidates(
            kind, notation.symbol, left_arity, right_arity, notation.closing_symbol
        )
        resolved = self.overloads.resolve(candidates, args)
        return resolved[1] if resolved else None

    def _find_signed_spelling(
        self, literal: Node, is_numeric: bool
    ) -> tuple[bool, Notation | None, list[Node]]:
        """Return whether to negate, the notation (None for the name), and its arguments."""
        for is_negated, node in ((False, literal), (True, self.typer.negate(literal))):
            if spelling := self._find_spelling(node, is_numeric):
                return is_negated, *spelling
        self.used_constructor_names = True
        atom = literal.atom
        return atom is not literal, None, list(atom.args)

    def _format_literal(self, literal: Node) -> str:
        atom = literal.atom
        if self.library.get_kind(atom.head) == "adjective":
            return f"{self.format_term(atom.args[0])} is {self._format_adjective(literal)}"
        is_negated, notation, args = self._find_signed_spelling(literal, False)
        texts = [item.text for item in self._format_arguments(notation, args)]
        if notation is None:
            text = f"{atom.head}({', '.join(texts)})" if texts else atom.head
        else:
            sides = ", ".join(texts[: notation.left_arity]), ", ".join(texts[notation.left_arity :])
            text = f"{sides[0]} {notation.symbol} {sides[1]}".strip()
        return f"not {text}" if is_negated else text

    def _format_adjective(self, literal: Node) -> str:
        atom = literal.atom
        is_negated, notation, args = self._find_signed_spelling(
            literal, self.is_number(atom.args[0])
        )
        symbol = notation.symbol if notation else atom.head
        fragments = self._format_arguments(notation, args[:-1] if notation else args[1:])
        argument_text = (
            fragments[0].text
            if len(fragments) == 1 and WORD_PATTERN.fullmatch(fragments[0].text)
            else _format_list(fragments)
        )
        space = " " if argument_text and not symbol.startswith("-") else ""
        return f"{'non ' if is_negated else ''}{argument_text}{space}{symbol}"

    def format_type(self, type_: Node) -> str:
        is_numeric = any(literal.head in self._numeric_keys for literal in type_.args)
        text, base_type = self._format_mode(type_, is_numeric)
        order = self.library.tables.constructor_indices
        pending = [literal for literal in type_.args if literal not in base_type.args]
        pending.sort(key=lambda literal: order[literal.atom.head])
        while pending:  # an adjective goes to the left of those that it needs
            literals = [
                self.typer.apply_literal(literal, self.typer.make_node("?", (), base_type))
                for literal in pending
            ]
            index = next(
                (n for n, item in enumerate(literals) if self._find_spelling(item.atom, False)), 0
            )
            text = f"{self._format_adjective(literals[index])} {text}"
            base_type = self.typer.make_type([*base_type.args, pending.pop(index)])
        return text

    def _format_mode(self, type_: Node, is_numeric: bool) -> tuple[str, Node]:
        """Return the text and the type of the mode that covers the most literals of `type_`."""
        modes = [literal for literal in type_.args if self._is_mode(literal)]
        heads = dict.fromkeys(literal.atom.head for literal in type_.args)
        candidates = []
        for notation in chain.from_iterable(map(self._get_notations, heads)):
            if notation.form.head != "type":
                continue
            binding: Binding = {}
            if not all(match_any(literal, type_.args, binding) for literal in notation.form.args):
                continue
            args = _get_visible_arguments(notation, binding)
            base_type = None if args is None else self._resolve_notation(notation, args)
            if (
                base_type
                and args is not None
                and set(modes) <= set(base_type.args) <= set(type_.args)
            ):
                size = sum(1 for _ in notation.form.iter_subterms())
                candidates.append((len(base_type.args), size, notation, args, base_type))
        if candidates:
            *_, notation, args, base_type = max(candidates, key=lambda item: item[:2])
            keyword = " over " if notation.kind == "structure" else " of "
            argument_text = ", ".join(item.text for item in self._format_arguments(notation, args))
            return notation.symbol + (keyword + argument_text if args else ""), base_type
        if modes:
            self.used_constructor_names = True
            argument_text = ", ".join(map(self.format_term, modes[0].args))
            text = modes[0].head + (f" of {argument_text}" if argument_text else "")
            return text, self.typer.make_type(modes[:1])
        is_numeric = is_numeric and "number" in self.library.tables.notations_by_symbol
        return ("number" if is_numeric else "set"), self.typer.make_type([])

    def format_term(self, node: Node) -> str:
        return self._format_fragment(node, False).text

    def _format_arguments(self, notation: Notation | None, args: Sequence[Node]) -> list[_Fragment]:
        """Format `args`, writing `{}` as `0` in a numeric locus or next to other numbers."""
        all_numeric = len(set(args)) > 1 and all(map(self.is_number, args))
        has_constant = any(not arg.args and arg.head[0] != "?" for arg in args)
        numeric_loci = [False] * len(args)
        if notation and has_constant:
            loci = self.typer.bind_variables(make_numbered_binders(notation.loci))
            numeric_loci = [
                self.is_number(loci[make_variable(n).head]) for n in notation.visible_loci
            ]
        return [
            self._format_fragment(arg, all_numeric or is_numeric_locus)
            for arg, is_numeric_locus in zip(args, numeric_loci, strict=False)
        ]

    def _format_fragment(self, node: Node, is_numeric: bool) -> _Fragment:
        if node.head[0] == "?":
            return _Fragment(self.get_variable_name(node))
        if is_numeral(node.head):
            return _Fragment(node.head)
        if node.head == "qua" and node.declared_type:
            inner = self._format_fragment(node.args[0], is_numeric)
            text = f"({inner.text})" if inner.priority == _LOWEST_PRIORITY else inner.text
            return _Fragment(f"({text} qua {self.format_type(node.declared_type)})")
        if node.head == "the":
            return _Fragment(f"(the {self.format_type(node.args[0])})")
        if node.head == "setof":
            outer_names = dict(self.variable_names)
            binder_text, such = self._format_binders(node, "is", ", ")
            value_text = self.format_term(such.args[0])
            condition_text = self.format_formula(such.args[1])
            self.variable_names = outer_names
            return _Fragment(f"{{ {value_text} where {binder_text} : {condition_text} }}")
        if not (spelling := self._find_spelling(node, is_numeric)):
            self.used_constructor_names = True
            fragments = [self._format_fragment(arg, False) for arg in node.args]
            return _Fragment(node.head + _format_list(fragments), _LOWEST_PRIORITY)
        notation = spelling[0]
        args = self._format_arguments(*spelling)
        argument_text = ", ".join(arg.text for arg in args)
        padding = " " * (self.style is not PrintStyle.PLAIN)
        match notation.kind:
            case "bracket":
                return _Fragment(
                    f"{notation.symbol}{padding}{argument_text}{padding}{notation.closing_symbol}"
                )
            case "aggregate":
                return _Fragment(f"{notation.symbol}(# {argument_text} #)")
            case "selector":
                return _Fragment(f"the {notation.symbol} of {argument_text}", _LOWEST_PRIORITY)
        return self._format_operator(
            notation.symbol, args[: notation.left_arity], args[notation.left_arity :]
        )

    def _format_operator(
        self, symbol: str, left: list[_Fragment], right: list[_Fragment]
    ) -> _Fragment:
        priority = self.library.tables.priorities.get(symbol, DEFAULT_PRIORITY)
        arities = self.overloads.get_overloads_by_arity(symbol)
        is_plain = self.style is PrintStyle.PLAIN
        is_left_open = not left and any(arity for arity, _ in arities)
        is_right_open = not right and any(arity for _, arity in arities)
        if not left and not right:
            return _Fragment(
                symbol, None if is_plain else _LOWEST_PRIORITY, is_left_open, is_right_open
            )
        left_text = _format_list(left, pad=not is_plain)
        right_text = _format_list(right, pad=not is_plain)
        if len(left) == 1 and (
            left[0].priority is None
            or (is_plain and _binds_tighter(left[0], symbol, priority, True))
        ):
            left_text = left[0].text
            is_left_open = left[0].is_left_open
        if len(right) == 1 and (
            right[0].priority is None
            or (is_plain and _binds_tighter(right[0], symbol, priority, False))
        ):
            right_text = right[0].text
            is_right_open = right[0].is_right_open
        is_compact = symbol in (".", ".:") or not (left and right)
        is_call = not left and len(right) > 1
        ends_in_word = WORD_PATTERN.fullmatch(symbol[-1])
        if is_plain and ((is_compact and not ends_in_word) or is_call or symbol == "^2"):
            text = f"{left_text}{symbol}{right_text}"
        else:
            text = f"{left_text} {symbol} {right_text}".strip()
        if not is_plain and not left and symbol[0].isdecimal():  # `0* n` could be read as `0 * n`
            return _Fragment(f"( {text} )")
        return _Fragment(text, priority, is_left_open, is_right_open, not left, symbol)


def _binds_tighter(operand: _Fragment, symbol: str, priority: int, is_left: bool) -> bool:
    """Return whether `operand` needs no parentheses next to `symbol`, which has `priority`.

    Only arithmetic priorities are relied on, since few readers know those of the set operations.
    """
    assert operand.priority is not None
    if operand.is_right_open if is_left else operand.is_left_open:
        return False
    if operand.symbol == symbol or {operand.symbol, symbol} <= _ARITHMETIC_SYMBOLS:
        return operand.priority >= priority + (not is_left or operand.is_prefix)
    return operand.priority > max(priority, DEFAULT_PRIORITY) or (
        operand.is_prefix and operand.priority > priority
    )


def _format_list(args: Sequence[_Fragment], *, pad: bool = False) -> str:
    space = " " * pad
    return f"({space}{', '.join(arg.text for arg in args)}{space})" if args else ""


def _get_visible_arguments(notation: Notation, binding: Binding) -> list[Node] | None:
    heads = [make_variable(locus).head for locus in notation.visible_loci]
    return [binding[head] for head in heads] if all(head in binding for head in heads) else None
