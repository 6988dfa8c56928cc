"""Reading the declarations of a theory: constructors, notations and clusters (typing rules).

A declaration is a head followed by clauses, each of which starts with a keyword. In
`func twice n -> Nat equals n + n`, the head is `twice n` and the clauses are `->` and `equals`.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.library import TOKEN_TYPES, Constructor, Fact, Notation
from conjecture.statements.core.logic import SET, make_type, make_variable
from conjecture.statements.core.properties import (
    add_result_type,
    make_existence_formula,
    make_typing_rule,
)
from conjecture.statements.core.source import Source
from conjecture.statements.semantics.interpretations import accepts_arity
from conjecture.statements.syntax.articles import blank_text
from conjecture.statements.syntax.elaborator import Elaborator, make_binder
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.lexer import KEYWORDS, MAX_SYMBOL_LENGTH, WORD_PATTERN
from conjecture.statements.syntax.parser import parse_tree
from conjecture.statements.types.inference import Node
from conjecture.statements.types.typecheck import IllTypedError, TypeMismatchError
from conjecture.terms import Term

_CLAUSE_KEYWORD = re.compile(r"(?<!\S)(->|(?:means|equals|assuming|priority|builtin)(?=\s))")
_DEFINITION_LABEL = re.compile(r"\b(means|equals)(\s*:\s*\w+\s*:)")
# The first letters of the MML's constructor names. Generated names take the first.
_NAME_PREFIXES = {"functor": "kug", "predicate": "r", "adjective": "v", "mode": "ml"}


def _blank_label(match: re.Match[str]) -> str:
    return match[1] + blank_text(match[2])


def _split_cases(clause: Source) -> list[tuple[Source, Source | None]]:
    """Return the values and conditions of `a if P, b if Q otherwise c`. `c` has no condition."""
    cases: list[tuple[Source, Source | None]] = []
    start = 0
    value = None
    depth = 0
    for token in re.finditer(r"[][(){},]|\bif\b|\botherwise\b|\Z", clause.text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        has_next_case = token[0] == "," and not depth and " if" in clause.text[token.end() :]
        if token[0] == "if":
            value, start = clause.extract_span(start, token.start()), token.end()
        elif value and (has_next_case or token[0] in ("otherwise", "")):
            cases.append((value, clause.extract_span(start, token.start())))
            value, start = None, token.end()
        elif not token[0]:
            cases.append((clause.extract_span(start) if cases else clause, None))
    return cases


@dataclass(frozen=True)
class Pattern:
    """The parsed head of a declaration, such as `Element of X`. The fields are a Notation's."""

    kind: str
    symbol: str
    left_arity: int
    visible_loci: tuple[int, ...]
    closing_symbol: str = ""


@dataclass(frozen=True)
class DeclaredConstructor:
    constructor: Constructor
    pattern: Pattern


class Declaration:
    """One declaration, with the text `body` after its keyword.

    `types` has the parse tree of each reserved variable's type. The loci are the reserved variables
    that the declaration mentions, directly or through their types. Each `declare_` method adds the
    declaration to the library of `language`. A variable of `implicit_names` that is free in a
    definition is universally quantified there.
    """

    def __init__(
        self,
        language: Language,
        body: Source,
        article: str,
        types: Mapping[str, Tree],
        implicit_names: Collection[str] = (),
    ) -> None:
        body = replace(body, text=_DEFINITION_LABEL.sub(_blank_label, body.text))
        self.implicit_names = implicit_names
        self.language = language
        self.library = language.library
        self.typer = language.typer
        self.body = body
        self.article = article
        self.types = types
        self.elaborator = Elaborator(language.overloads, body, self._get_reserved_type)
        keywords = list(_CLAUSE_KEYWORD.finditer(body.text))
        head_end, *clause_ends = [*(keyword.start() for keyword in keywords), len(body.text)]
        self.head = body.extract_span(0, head_end)
        self.clauses = {
            keyword[1]: body.extract_span(keyword.end(), end)
            for keyword, end in zip(keywords, clause_ends, strict=True)
        }
        if len(self.clauses) < len(keywords):
            last = keywords[-1]
            raise body.make_error(last.start(), f"a second `{last[1]}`. Is a `;` missing?")

    def declare_constructor(self, kind: str) -> DeclaredConstructor:
        """Add a constructor of `kind`, with its notation, result type and definition."""
        pattern = self._parse_pattern(kind, self.head)
        loci = self._get_loci()
        name = self._choose_constructor_name(kind, len(loci))
        form = Term(name, Constructor(name, kind, loci, SET).parameters)
        constructor = Constructor(name, kind, loci, form)
        result_type = self._read_type(self.clauses.get("->"))
        is_subject_misplaced = kind == "adjective" and pattern.visible_loci[-1] != len(loci)
        if is_subject_misplaced or ("->" in self.clauses and kind not in ("functor", "mode")):
            raise self.body.make_start_error(f"this is not how a {kind} is declared.")
        definition = self._read_definition(constructor, result_type)
        self.library.add_constructor(constructor)
        self._add_notation(pattern, loci, make_type([form]) if kind == "mode" else form)
        add_result_type(
            self.library, constructor, self.article, self._number_loci(result_type.term, len(loci))
        )
        if definition:
            fact_index = self._add_fact(self.make_fresh_name("d"), "definition", definition)
            self.library.tables.definitions[name] = [fact_index]
        elif kind == "mode":
            existence = make_existence_formula(loci, make_type([form]))
            self._add_fact(f"existence_{name}", "existence", existence)
        return DeclaredConstructor(constructor, pattern)

    def declare_mode(self) -> DeclaredConstructor | None:
        """Add a mode constructor or, for `mode M is T`, only a notation that abbreviates `T`."""
        if not (separator := re.search(r"\sis\s", self.head.text)):
            return self.declare_constructor("mode")
        pattern = self._parse_pattern("mode", self.head.extract_span(0, separator.start()))
        loci = self._get_loci()
        expansion = self._read_type(self.head.extract_span(separator.end())).term
        self._add_notation(pattern, loci, self._number_loci(expansion, len(loci)))
        return None

    def declare_synonym(self, *, is_antonym: bool = False) -> None:
        """Add the notation of `NEW for OLD`: for the negation of `OLD` if `is_antonym`."""
        if not (separator := re.search(r"\sfor\s", self.head.text)):
            raise self.body.make_start_error("write `synonym NEW for OLD;`.")
        kind, form = self._read_original(self.head.extract_span(separator.end()))
        loci = self._get_loci()
        pattern = self._parse_pattern(kind, self.head.extract_span(0, separator.start()))
        if is_antonym:
            if kind not in ("predicate", "adjective"):
                raise self.body.make_start_error("only predicates and adjectives have antonyms.")
            form = logic.negate(form)
        self._add_notation(pattern, loci, self._number_loci(form, len(loci)))

    def declare_cluster(self) -> None:
        """Add a cluster: `TERM -> ADJECTIVES`, `A -> B for TYPE`, or `ADJECTIVES for TYPE`."""
        arrow_clause = self.clauses.get("->")
        tail = arrow_clause or self.head
        separator = re.search(r"(?<!\S)for\s", tail.text)
        if not separator:
            if not arrow_clause:
                raise self.body.make_start_error(
                    "write `cluster TERM -> ADJECTIVES;`, or add `for TYPE`."
                )
            self._add_functorial_cluster(arrow_clause)
            return
        base_type = self._read_type(tail.extract_span(separator.end()))
        adjectives = tail.extract_span(0, separator.start())
        if arrow_clause and self._is_term(self.head):
            self._add_functorial_cluster(adjectives, base_type)
        elif arrow_clause:
            self._add_conditional_cluster(base_type, adjectives)
        else:
            self._add_existential_cluster(base_type, adjectives)

    def make_fresh_name(self, prefix: str) -> str:
        """Return the first unused name of the form `{prefix}{number}_{article}`."""
        tables = self.library.tables
        names = (f"{prefix}{number}_{self.article}" for number in count(1))
        return next(
            name
            for name in names
            if name not in tables.fact_indices and name not in tables.constructor_indices
        )

    def read_closed_type(self, source: Source) -> Term:
        """Return the type in `source`. Raise InputError if it has variables."""
        type_ = self._read_type(source).term
        if self.elaborator.free_variables:
            raise source.make_start_error("this type cannot depend on variables.")
        return type_

    def _add_functorial_cluster(self, consequent: Source, base_type: Node | None = None) -> None:
        subject = self._read_term(self.head)
        if base_type and not self.typer.has_type(subject, base_type):
            raise TypeMismatchError("for", 1, subject, base_type)
        if "MODE" in self._collect_token_types(consequent):
            type_ = self._read_type(consequent).term
        else:
            literals = [
                self.elaborator.elaborate_adjective(tree, subject, {})
                for tree in self._parse_adjectives(consequent)
            ]
            type_ = make_type(self.typer.remove_subject(literal).term for literal in literals)
        loci = self._get_loci()
        rule = make_typing_rule(
            loci, self._number_loci(subject.term, len(loci)), self._number_loci(type_, len(loci))
        )
        self._add_fact(self.make_fresh_name("fc"), "rule", rule)

    def _add_conditional_cluster(self, base_type: Node, consequent: Source) -> None:
        required_type = self._add_adjectives(base_type, self.head)
        extended_type = self._add_adjectives(required_type, consequent)
        renaming = self._get_locus_renaming()
        inferred_type = make_type(
            literal.term.substitute(renaming)
            for literal in extended_type.args
            if literal not in required_type.args
        )
        loci = (*self._get_loci(), required_type.term.substitute(renaming))
        rule = make_typing_rule(loci, make_variable(len(loci)), inferred_type)
        self._add_fact(self.make_fresh_name("cc"), "rule", rule)

    def _add_existential_cluster(self, base_type: Node, adjectives: Source) -> None:
        type_ = self._add_adjectives(base_type, adjectives).term
        existence = make_existence_formula(
            self._get_loci(), type_.substitute(self._get_locus_renaming())
        )
        self._add_fact(self.make_fresh_name("rc"), "existence", existence)

    def _add_fact(self, name: str, kind: str, formula: Term) -> int:
        return self.library.add_fact(Fact(name, kind, self.article, formula))

    def _add_notation(self, pattern: Pattern, loci: tuple[Term, ...], form: Term) -> None:
        self.library.add_notation(
            Notation(
                pattern.kind,
                pattern.symbol,
                pattern.left_arity,
                pattern.visible_loci,
                loci,
                form,
                pattern.closing_symbol,
            )
        )
        if priority := self.clauses.get("priority"):
            if not re.fullmatch(r"\s*\d{1,3}\s*", priority.text):
                raise priority.make_start_error("a priority is a number, such as 64.")
            self.library.tables.priorities[pattern.symbol] = int(priority.text)
        if pattern.kind == "mode" and not loci:
            self.library.tables.nullary_modes.append(pattern.symbol)

    def _choose_constructor_name(self, kind: str, arity: int) -> str:
        """Return the MML name in the `builtin` clause, which is registered, or a fresh name."""
        if not (builtin := self.clauses.get("builtin")):
            return self.make_fresh_name(_NAME_PREFIXES[kind][0])
        name = builtin.text.strip()
        if not re.fullmatch(r"[a-z]\d+_\w+", name) or self.library.get_constructor(name):
            raise builtin.make_start_error("expected an unused MML name, such as `k2_xboole_0`.")
        if name[0] not in _NAME_PREFIXES[kind] or not accepts_arity(name, arity + (kind == "mode")):
            raise builtin.make_start_error(
                f"`{name}` is no {kind} of {arity} arguments. Check the name."
            )
        self.library.tables.builtin_constructors.append(name)
        return name

    def _read_definition(self, constructor: Constructor, result_type: Node) -> Term | None:
        """Return the closed formula of the `equals` or `means` clause, or None if there is none."""
        locus_count = len(constructor.loci)
        variables = list(self.elaborator.free_variables.values())[:locus_count]
        definiendum = constructor.form.substitute(
            {make_variable(number).head: node.term for number, node in enumerate(variables, 1)}
        )
        if not (clause := self.clauses.get("equals") or self.clauses.get("means")):
            return None
        is_equation = "equals" in self.clauses and constructor.kind == "functor"
        scope = {}
        if constructor.kind in ("functor", "mode") and not is_equation:
            it = scope["it"] = self.typer.make_node("?it", (), result_type)
            if constructor.kind == "functor":
                definiendum = logic.make_equation(it.term, definiendum)
            else:
                definiendum = Term("is", (it.term, make_type([definiendum])))
        laws = []
        conditions: list[Term] = []
        for value, condition in _split_cases(clause):
            if is_equation:
                law = logic.make_equation(definiendum, self._read_term(value).term)
            else:
                law = logic.make_equivalence(definiendum, self._read_definiens(value, scope))
            if condition:
                conditions.append(self._read_definiens(condition, {}))
                law = logic.make_implication(conditions[-1], law)
            elif conditions:
                law = logic.make_implication(logic.negate(logic.disjoin(conditions)), law)
            laws.append(law)
        law = logic.make_forall([make_binder(node) for node in scope.values()], logic.conjoin(laws))
        if assumption := self.clauses.get("assuming"):
            law = logic.make_implication(self._read_definiens(assumption, {}), law)
        binders = logic.make_numbered_binders(constructor.loci)
        return logic.make_forall(binders, self._number_loci(law, locus_count))

    def _read_definiens(self, source: Source, scope: Mapping[str, Node]) -> Term:
        """Return the formula in `source`, with its new `implicit_names` quantified."""
        variables = self.elaborator.free_variables
        locus_count = len(variables)
        formula = self._read_formula(source, scope)
        names = [name for name in list(variables)[locus_count:] if name in self.implicit_names]
        return logic.make_forall([make_binder(variables.pop(name)) for name in names], formula)

    def _read_original(self, source: Source) -> tuple[str, Term]:
        """Return the kind and the form of the `OLD` in `synonym NEW for OLD`."""
        token_types = self._collect_token_types(source)
        if "PREDICATE" in token_types:
            return "predicate", self._read_formula(source, {})
        if re.search(r"\sis\s", source.text):
            return "adjective", self._read_formula(source, {})
        if "MODE" in token_types:
            return "mode", self._read_type(source).term
        return "functor", self._read_term(source).term

    def _parse_pattern(self, kind: str, source: Source) -> Pattern:
        """Parse the new symbol of `kind` and its variables, and register those as loci."""
        text = " ".join(source.text.split())
        subject = []
        if kind == "functor" and (selector := re.fullmatch(r"the\s+(\S+)\s+of\s+(\S+)", text)):
            kind = "selector"
            text = f"{selector[1]} {selector[2]}"
        elif kind == "mode":
            text = re.sub(r"\s(?:of|over)\s", " ", text)
        elif kind == "adjective":
            name, _, text = text.partition(" is ")
            subject = [name.strip()]
        tokens = self._split_pattern(text, is_mode=kind == "mode")
        symbol_indices = [index for index, token in enumerate(tokens) if token not in self.types]
        closing_symbol = ""
        if kind == "functor" and len(tokens) > 2 and symbol_indices == [0, len(tokens) - 1]:
            kind = "bracket"
            closing_symbol = tokens.pop()
        elif len(symbol_indices) != 1 or not all(name in self.types for name in subject):
            raise source.make_start_error(
                "expected one new symbol among reserved variables. Is a `reserve` missing?"
            )
        symbol = tokens.pop(symbol_indices[0])
        names = tokens + subject
        if len(symbol) > MAX_SYMBOL_LENGTH:
            raise source.make_start_error(
                f"the symbol has over {MAX_SYMBOL_LENGTH} characters. Shorten it."
            )
        if not self._is_symbol_available(symbol, kind):
            raise source.make_start_error(f"`{symbol}` cannot name a {kind} here. Choose another.")
        if len(set(names)) < len(names):
            raise source.make_start_error("a variable occurs twice. Use a different one.")
        variables = [self.elaborator.resolve_variable(name, {}) for name in names]
        loci = list(self.elaborator.free_variables.values())
        visible_loci = tuple(loci.index(variable) + 1 for variable in variables)
        left_arity = len(names) if subject else symbol_indices[0]
        return Pattern(kind, symbol, left_arity, visible_loci, closing_symbol)

    def _split_pattern(self, text: str, *, is_mode: bool) -> list[str]:
        """Split `text` into variables and symbols: at spaces, or else around variable names."""
        words = [word for word in re.split(r"[\s,()]+", text) if word]
        if is_mode or (len(words) > 1 and any(word in self.types for word in words)):
            compound_count = sum(
                word not in self.types
                and not self.types.keys().isdisjoint(WORD_PATTERN.findall(word))
                for word in words
            )
            if compound_count < 2:  # a single compound, such as `T-valued`, is the new symbol
                return words
        names = "|".join(map(re.escape, self.types)) or "(?!)"
        variable_pattern = re.compile(rf"(?<![\w'])({names})(?![\w'])")
        return [token for word in words for token in variable_pattern.split(word) if token]

    def _is_symbol_available(self, symbol: str, kind: str) -> bool:
        token_type = TOKEN_TYPES[kind]
        return (
            self.library.tables.vocabulary.get(symbol, token_type) == token_type
            and (symbol not in KEYWORDS or symbol == "{")
            and len(symbol) <= MAX_SYMBOL_LENGTH
        )

    def _get_reserved_type(self, name: str) -> Tree:
        if name not in self.types:
            raise IllTypedError(f"`{name}` has no type; give it one with `reserve {name} for set;`")
        return self.types[name]

    def _get_locus_renaming(self) -> dict[str, Term]:
        """Return the map from the variables elaborated so far to `?1`, `?2`, ..."""
        variables = self.elaborator.free_variables.values()
        return {node.head: make_variable(number) for number, node in enumerate(variables, 1)}

    def _get_loci(self) -> tuple[Term, ...]:
        """Return the types of the variables elaborated so far, in terms of `?1`, `?2`, ..."""
        renaming = self._get_locus_renaming()
        return tuple(
            logic.renumber_variables(type_, renaming, len(renaming))
            for _, type_ in map(make_binder, self.elaborator.free_variables.values())
        )

    def _number_loci(self, term: Term, locus_count: int) -> Term:
        """Return `term` with numbered loci. Raise InputError if there are over `locus_count`."""
        if unbound := list(self.elaborator.free_variables)[locus_count:]:
            raise self.body.make_start_error(
                f"`{unbound[0]}` is not among the arguments. Bind it with `for` or `ex`."
            )
        return logic.renumber_variables(term, self._get_locus_renaming(), locus_count)

    def _is_term(self, source: Source) -> bool:
        try:
            self._parse_tree(source, "chain")
        except InputError:
            return False
        return True

    def _collect_token_types(self, source: Source) -> set[str | None]:
        words = [*source.text.split(), *re.split(r"[\s(),]+", source.text)]
        return {self.library.tables.vocabulary.get(word) for word in words}

    def _parse_tree(self, source: Source, start_rule: str) -> Tree:
        self.elaborator.source = source  # elaboration errors must point into this clause
        return parse_tree(source, self.language.overloads, start_rule, {*self.types, "it"})

    def _parse_adjectives(self, source: Source) -> Sequence[Tree]:
        return self._parse_tree(source, "adjectives").children if source.text.strip() else []

    def _add_adjectives(self, type_: Node, source: Source) -> Node:
        return self.elaborator.add_adjectives(type_, self._parse_adjectives(source), {})

    def _read_formula(self, source: Source, scope: Mapping[str, Node]) -> Term:
        return self.elaborator.elaborate_formula(self._parse_tree(source, "formula"), scope)

    def _read_term(self, source: Source) -> Node:
        return self.elaborator.elaborate_term(self._parse_tree(source, "chain"), {})

    def _read_type(self, source: Source | None) -> Node:
        """Return the type in `source`, or `set` if `source` is None."""
        if source is None:
            return self.typer.make_type([])
        return self.elaborator.elaborate_type(self._parse_tree(source, "type"), {})


# Keyword -> the function that adds such a declaration, and returns its constructor if it has one.
DECLARATION_HANDLERS: dict[str, Callable[[Declaration], DeclaredConstructor | None]] = {
    "func": partial(Declaration.declare_constructor, kind="functor"),
    "pred": partial(Declaration.declare_constructor, kind="predicate"),
    "attr": partial(Declaration.declare_constructor, kind="adjective"),
    "mode": Declaration.declare_mode,
    "synonym": Declaration.declare_synonym,
    "antonym": partial(Declaration.declare_synonym, is_antonym=True),
    "cluster": Declaration.declare_cluster,
}
